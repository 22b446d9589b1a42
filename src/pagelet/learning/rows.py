"""A first look at a page: is the example one of a row of look-alikes, and which of its values are in there?"""

from typing import NamedTuple

from pagelet.learning.examples import Example
from pagelet.learning.looks import overlap, shape_of
from pagelet.learning.occurrences import Occurrence, occurrences
from pagelet.learning.parents import Parent
from pagelet.learning.resemblance import build_of
from pagelet.learning.sightings import obscurity
from pagelet.learning.spelling import spelling
from pagelet.page.outline import Node
from pagelet.rules import Span

MOST_OCCURRENCES = 25
MOST_LEVELS = 9
NEAR_SIBLINGS = 8
ALIKE = 0.55  # The share of their parts that two records have in common, at least.

Sights = dict[str, list[Occurrence]]
"""For each field whose values are all there, the occurrences of its first."""


class Row(NamedTuple):
    """An element with look-alike siblings, and what follows it up to the next of them."""

    node: Node
    twin: Node
    span: Span
    sights: Sights


def sights(parent: Parent, example: Example) -> Sights:
    found: Sights = {}
    for name in example.names:
        marks = [spelling(parent, mark) for _, mark in _first_item_only(example.only([name])).marks()]
        # A list's items may have fields behind their own links.
        if any(marks) and (all(marks) or name in example.lists):
            found[name] = occurrences(parent, next(filter(None, marks)))
    for name, mark in example.clues() if not found or example.near else ():
        if (name == "_near" or not example.marks()) and (spelled := spelling(parent, mark)):
            found[name] = occurrences(parent, spelled)
    return found


def _first_item_only(example: Example) -> Example:
    return Example(example.labels, {name: items[:1] for name, items in example.lists.items()})


def row_of(parent: Parent, seen: Sights) -> Row | None:
    """The row that shows the most of the values; of those, the outermost that is not the whole list's peer."""
    nodes = dict.fromkeys(
        node
        for places in seen.values()
        for one in sorted(places, key=obscurity)[:MOST_OCCURRENCES]
        for node in list(one.node.lineage(parent.node))[:MOST_LEVELS]
    )

    def merit(inside: Sights) -> float:
        return sum(1 / (1 + min(map(obscurity, places))) for places in inside.values())

    rows = [row for node in nodes if (row := _row_at(parent, node, seen))]
    return max(rows, key=lambda row: (merit(row.sights), _peers(row)), default=None)


def _peers(row: Row) -> int:
    brood = row.node.parent.children if row.node.parent else []
    return sum(isinstance(one, Node) and one.name == row.node.name for one in brood) * _links_on(row.node, row.span)


def _links_on(node: Node, span: Span) -> int:
    """Cells, too, have look-alike siblings, but a record has a link and is longer."""
    return (span.end - node.tag).bit_length() ** 2 * (1 + (node.page.folded.find(b"href", node.tag, span.end) >= 0))


def _row_at(parent: Parent, node: Node, seen: Sights) -> Row | None:
    if not node.parent or (node.name in ("td", "th") and not _is_grid_cell(parent, node)):
        return None
    brood = [one for one in node.parent.children if isinstance(one, Node) and one.name == node.name]
    index = brood.index(node)
    later, earlier = brood[index + 1 : index + 1 + NEAR_SIBLINGS], brood[max(0, index - NEAR_SIBLINGS) : index][::-1]
    twin = next((one for one in later + earlier if _alike(parent, node, one)), None)
    if twin is None:
        return None
    # The last row runs on only as far as the one before it did.
    end = twin.tag if twin.tag > node.tag else min(node.parent.end, node.end + 2 * (node.tag - twin.end))
    inside = {name: [one for one in places if node.tag <= one.start < end] for name, places in seen.items()}
    return Row(node, twin, Span(-1, node.tag, end), {name: places for name, places in inside.items() if places})


def _is_grid_cell(parent: Parent, node: Node) -> bool:
    return len(parent.outline.run_range(node.start, node.end)) > 1


def _alike(parent: Parent, one: Node, other: Node) -> bool:
    sizes = sorted(node.end - node.tag for node in (one, other))
    if sizes[1] > 5 * sizes[0] + 200 or not parent.outline.run_range(other.start, other.end):
        return False
    first, second = (build_of(Parent(parent.outline, Span(node.tag, node.start, node.end))) for node in (one, other))
    return overlap(first.parts, second.parts) >= ALIKE


def is_one_of_many(parent: Parent, example: Example) -> bool:
    """Whether the page is a list of records like this one, and not this record's own page."""
    seen = sights(parent, example)
    row = row_of(parent, seen)
    if row is None:
        return False
    plain = [name for name, places in seen.items() if min(map(obscurity, places)) == 0] or list(seen)
    if 2 * sum(name in row.sights for name in plain) <= len(plain) and len(row.sights) < 2:
        return False
    if len(row.sights) > 1:
        return True
    # One value in a row could be a line of a label/value table, or a step of a breadcrumb trail.
    (places,) = row.sights.values()
    if any(one.node.name == "h1" for found in seen.values() for one in found if one not in places):
        return False
    own, other = (parent.outline.runs_in(node.start, node.end) for node in (row.node, row.twin))
    labelled = (
        len(own) == 2 and places[0].runs is not None and places[0].runs[0] is own[1] and own[0].parent.name != "a"
    )
    return not labelled or (own[0].parent.name == "td" and shape_of(own[1].text) == shape_of(other[-1].text))
