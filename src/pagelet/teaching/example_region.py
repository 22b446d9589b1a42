"""Finds the part of a page that is an example's record, before any rule is learned.

Most records are found as similar siblings. Cards that differ a lot, or that each have a wrapper element, are found by
their values instead: the tag paths of those values repeat across the page.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.record_regions import OccurrencesByField, SiblingGroup, sibling_group_of
from pagelet.page.element_tree import ElementNode
from pagelet.rules import Span

MIN_PEERS = 3  # Peers that a region needs to be preferred to a sibling group.
MAX_OCCURRENCES = 10  # Occurrences to consider for one value.
MAX_ANCESTORS = 12  # Ancestors of a value to consider as its record.

_INVISIBLE_TAGS = frozenset({"script", "meta", "link", "title", "option"})
_Path = tuple[str, ...]


class RecordRegion(NamedTuple):
    """An element that contains some of the values, and its peers, which have elements at the same tag paths."""

    node: ElementNode
    places: list[Occurrence]
    peers: set[ElementNode]


def record_row(page: Parent, seen: OccurrencesByField) -> SiblingGroup | None:
    """The example's record among similar siblings, unless a repeating region contains more of the values."""
    row = sibling_group_of(page, seen)
    if row and len(row.occurrences) == len(seen):
        return row
    region = best_region(page, visible_occurrences(seen))
    if region is None or len(region.peers) < MIN_PEERS or (row and len(row.occurrences) >= len(region.places)):
        return row
    node, peer_node = region.node, min(region.peers - {region.node}, key=lambda peer: peer.tag)
    inside = {name: [place for place in places if node.tag <= place.start <= node.end] for name, places in seen.items()}
    return SiblingGroup(
        node, peer_node, Span(-1, node.tag, node.end), {name: places for name, places in inside.items() if places}
    )


def best_region(page: Parent, seen: OccurrencesByField) -> RecordRegion | None:
    repeating = (region for region in _regions(page, seen) if len(region.peers) > 1)
    return max(
        repeating,
        key=lambda region: (len(region.places), len(region.peers), region.node.end - region.node.tag),
        default=None,
    )


def visible_occurrences(seen: OccurrencesByField) -> OccurrencesByField:
    """The occurrences in visible elements, with whole values before partial ones."""
    shown = {
        name: [place for place in places if place.node.name not in _INVISIBLE_TAGS] for name, places in seen.items()
    }
    return {
        name: sorted(places, key=lambda place: (place.partial, not place.runs))[:MAX_OCCURRENCES]
        for name, places in shown.items()
        if places
    }


def is_unique(page: Parent, node: ElementNode) -> bool:
    """Whether too few elements share the node's tag path for it to be part of a record."""
    path = _path(node)
    return sum(other.name == node.name and _path(other) == path for other in page.nodes) < MIN_PEERS


def _regions(page: Parent, seen: OccurrencesByField) -> Iterator[RecordRegion]:
    names = {place.node.name for places in seen.values() for place in places}
    ancestors_by_path: defaultdict[_Path, list[list[ElementNode]]] = defaultdict(list)
    for node in page.nodes:
        if node.name in names:
            ancestors_by_path[_path(node)].append(list(node.lineage()))
    contents: defaultdict[ElementNode, dict[str, Occurrence]] = defaultdict(dict)
    for name, places in seen.items():
        for place in places:
            for container in list(place.node.lineage())[:MAX_ANCESTORS]:
                contents[container].setdefault(name, place)
    for container, by_field in contents.items():
        columns = [ancestors_by_path[_path(place.node)] for place in by_field.values()]
        yield RecordRegion(container, list(by_field.values()), _peers(container, columns))


def _path(node: ElementNode) -> _Path:
    """The node's tag path. Only its own class counts, because classes of ancestors mark striped and pinned rows."""
    return (*node.classes[:1], *(ancestor.name for ancestor in node.lineage()))


def _peers(container: ElementNode, columns: Sequence[Sequence[list[ElementNode]]]) -> set[ElementNode]:
    """The elements at the container's depth that have a descendant in more than half of the columns."""
    depth = len(list(container.lineage()))
    votes = Counter(peer for column in columns for peer in {ancestors[-depth] for ancestors in column})
    return {peer for peer, count in votes.items() if 2 * count > len(columns)}
