"""Whether a page is a list of records like the example, or the example's own page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote_plus, urlsplit

from pagelet.learning.examples import Example
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.rows import Sights, is_one_of_many, sights
from pagelet.page.outline import Node, Run
from pagelet.page.text import attribute_text

WEIGHTS = {
    "all its values are in one element that repeats": 3,
    "most are": 2,
    "half are": 1,
    "that element is one of a row of look-alikes": 1,
    "that element repeats many times": 1,
    "that element has a link": 1,
    "those elements fill the page": 1,
    "those elements are a corner of the page": -2,
    "a value is the page's heading or title": -4,
    "a value has a label that the page has only once": -5,
}
ENOUGH = 3
MANY = 5
FILLS, CORNER = 0.4, 0.1  # Shares of the page's text.
MOST_PLACES = 10  # Of one value.
MOST_LEVELS = 8  # Between a value and the element that may be its record.
LONGEST_LABEL = 30
SHORTEST_TITLE = 8  # Characters. A shorter value in the page's title may be a make or a town that was searched for.

_UNSEEN = frozenset({"script", "meta", "link", "title", "option"})
_Path = tuple[str, ...]


class _Unit(NamedTuple):
    """An element that holds some of the values, and the elements that hold the like of them."""

    node: Node
    places: list[Occurrence]
    peers: set[Node]


def is_listed(page: Parent, example: Example) -> bool:
    return sum(WEIGHTS[signal] for signal in signals(page, example)) >= ENOUGH


def signals(page: Parent, example: Example) -> Iterator[str]:
    seen = {name: shown for name, places in sights(page, example).items() if (shown := _in_the_body(places))}
    units = [unit for unit in _units(page, seen) if len(unit.peers) > 1]
    if not units:
        return
    unit = max(units, key=lambda one: (len(one.places), len(one.peers), one.node.end - one.node.tag))
    yield from _of_the_unit(page, unit, len(seen))
    if is_one_of_many(page, example):
        yield "that element is one of a row of look-alikes"
    if _is_the_heading(page, seen) or _is_in_the_title(page, example):
        yield "a value is the page's heading or title"
    if _has_a_lone_label(page, unit):
        yield "a value has a label that the page has only once"


def _of_the_unit(page: Parent, unit: _Unit, values: int) -> Iterator[str]:
    if len(unit.places) == values:
        yield "all its values are in one element that repeats"
    elif 2 * len(unit.places) >= values:
        yield "most are" if 2 * len(unit.places) > values else "half are"
    if len(unit.peers) >= MANY:
        yield "that element repeats many times"
    inside = page.outline.nodes_in(unit.node.start, unit.node.end)
    if any(node.name == "a" for node in (*unit.node.lineage(), *inside)):
        yield "that element has a link"
    length = sum(len(run.text) for peer in unit.peers for run in page.outline.runs_in(peer.start, peer.end))
    share = length / max(1, sum(len(run.text) for run in page.runs))
    if share >= FILLS:
        yield "those elements fill the page"
    elif share < CORNER:
        yield "those elements are a corner of the page"


def _in_the_body(places: Sequence[Occurrence]) -> list[Occurrence]:
    """Those that stand alone first."""
    shown = [one for one in places if one.node.name not in _UNSEEN]
    return sorted(shown, key=lambda one: (one.partial, not one.runs))[:MOST_PLACES]


def _units(page: Parent, seen: Sights) -> Iterator[_Unit]:
    by_path: defaultdict[_Path, list[Node]] = defaultdict(list)
    for node in page.nodes:
        by_path[_path(node)].append(node)
    holders = (node for places in seen.values() for one in places for node in list(one.node.lineage())[:MOST_LEVELS])
    for holder in dict.fromkeys(holders):
        inside = ([one for one in places if holder.tag <= one.start <= holder.end] for places in seen.values())
        places = [own[0] for own in inside if own and holder in own[0].node.lineage()]
        if places:
            yield _Unit(holder, places, _peers(holder, [by_path[_path(one.node)] for one in places]))


def _path(node: Node) -> _Path:
    """Rows are striped and pinned by their class, so only the innermost element's class counts."""
    return (*node.classes[:1], *(one.name for one in node.lineage()))


def _peers(holder: Node, columns: Sequence[Sequence[Node]]) -> set[Node]:
    """The elements as deep as the holder that have something of more than half of the columns."""
    depth = len(list(holder.lineage()))
    votes = Counter(peer for column in columns for peer in {list(node.lineage())[-depth] for node in column})
    return {peer for peer, count in votes.items() if 2 * count > len(columns)}


def _is_the_heading(page: Parent, seen: Sights) -> bool:
    whole = (one for places in seen.values() for one in places if not one.partial)
    is_in_h1 = any(node.name == "h1" for one in whole for node in one.node.lineage())
    return is_in_h1 and len(page.outline.named["h1"]) <= 2


def _is_in_the_title(page: Parent, example: Example) -> bool:
    """What was searched for is in a result page's title too, and in its address."""
    title = next((node for node in page.nodes if node.name == "title"), None)
    text = attribute_text(page.page.data[title.start : title.end]).casefold() if title else ""
    query = unquote_plus(urlsplit(page.page.url or "").query).casefold()
    values = (mark.text.casefold() for _, mark in example.marks())
    return any(len(value) >= SHORTEST_TITLE and value in text and value not in query for value in values)


def _has_a_lone_label(page: Parent, unit: _Unit) -> bool:
    """In a list, each record has the same labels."""
    counts = Counter(run.text for run in page.runs)
    before = (page.run(place.runs[0].index - 1) for place in unit.places if place.runs)
    return any(run and run.start > unit.node.tag and _is_label(run) and counts[run.text] == 1 for run in before)


def _is_label(run: Run) -> bool:
    return len(run.text) <= LONGEST_LABEL and (run.text.endswith((":", "：")) or run.parent.name in ("th", "dt"))
