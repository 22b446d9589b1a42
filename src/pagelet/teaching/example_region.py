"""The part of a page that is an example's record, before any rule is learned.

Look-alike siblings show most records. Cards that differ much, or that each have a wrapper of their own, are shown by
their values instead: the page has the like of those at the same path, again and again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import OccurrencesByField, SiblingGroup, sibling_group_of
from pagelet.page.outline import ElementNode
from pagelet.rules import Span

FEWEST_PEERS = 3  # For a unit to overrule a row.
MOST_PLACES = 10  # Of one value.
MOST_LEVELS = 12  # Between a value and the element that may be its record.

_UNSEEN = frozenset({"script", "meta", "link", "title", "option"})
_Path = tuple[str, ...]


class RecordRegion(NamedTuple):
    """An element that holds some of the values, and the elements that hold the like of them."""

    node: ElementNode
    places: list[Occurrence]
    peers: set[ElementNode]


def record_row(page: Parent, seen: OccurrencesByField) -> SiblingGroup | None:
    """The row of look-alikes, unless a unit holds more of the values."""
    row = sibling_group_of(page, seen)
    if row and len(row.sights) == len(seen):
        return row
    unit = best_region(page, in_the_body(seen))
    if unit is None or len(unit.peers) < FEWEST_PEERS or (row and len(row.sights) >= len(unit.places)):
        return row
    node, twin = unit.node, min(unit.peers - {unit.node}, key=lambda peer: peer.tag)
    inside = {name: [one for one in places if node.tag <= one.start <= node.end] for name, places in seen.items()}
    return SiblingGroup(
        node, twin, Span(-1, node.tag, node.end), {name: places for name, places in inside.items() if places}
    )


def best_region(page: Parent, seen: OccurrencesByField) -> RecordRegion | None:
    repeating = (unit for unit in _units(page, seen) if len(unit.peers) > 1)
    return max(repeating, key=lambda one: (len(one.places), len(one.peers), one.node.end - one.node.tag), default=None)


def in_the_body(seen: OccurrencesByField) -> OccurrencesByField:
    """The occurrences that are part of the page's layout, those that stand alone first."""
    shown = {name: [one for one in places if one.node.name not in _UNSEEN] for name, places in seen.items()}
    return {
        name: sorted(places, key=lambda one: (one.partial, not one.runs))[:MOST_PLACES]
        for name, places in shown.items()
        if places
    }


def is_unique(page: Parent, node: ElementNode) -> bool:
    """Whether hardly another element has its path, as a record's would."""
    path = _path(node)
    return sum(one.name == node.name and _path(one) == path for one in page.nodes) < FEWEST_PEERS


def _units(page: Parent, seen: OccurrencesByField) -> Iterator[RecordRegion]:
    names = {one.node.name for places in seen.values() for one in places}
    lineages: defaultdict[_Path, list[list[ElementNode]]] = defaultdict(list)
    for node in page.nodes:
        if node.name in names:
            lineages[_path(node)].append(list(node.lineage()))
    held: defaultdict[ElementNode, dict[str, Occurrence]] = defaultdict(dict)
    for name, places in seen.items():
        for one in places:
            for holder in list(one.node.lineage())[:MOST_LEVELS]:
                held[holder].setdefault(name, one)
    for holder, own in held.items():
        columns = [lineages[_path(one.node)] for one in own.values()]
        yield RecordRegion(holder, list(own.values()), _peers(holder, columns))


def _path(node: ElementNode) -> _Path:
    """Rows are striped and pinned by their class, so only the innermost element's class counts."""
    return (*node.classes[:1], *(one.name for one in node.lineage()))


def _peers(holder: ElementNode, columns: Sequence[Sequence[list[ElementNode]]]) -> set[ElementNode]:
    """The elements as deep as the holder that have something of more than half of the columns."""
    depth = len(list(holder.lineage()))
    votes = Counter(peer for column in columns for peer in {lineage[-depth] for lineage in column})
    return {peer for peer, count in votes.items() if 2 * count > len(columns)}
