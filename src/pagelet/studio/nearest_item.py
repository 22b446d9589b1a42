"""Finds the item that a click belongs to, when the list's items so far cover only a part of each record."""

from bisect import bisect_right
from functools import reduce

from pagelet.learning.value_features import kind_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.studio.matches import MatchedItem

_RECORD_TAGS = ("li", "tr", "article")
MAX_LEVELS = 3  # From a lone item up to its record's element.


def item_beside(outline: Outline, parent: MatchedItem, owner: int | None, at: int) -> MatchedItem | None:
    """The one of a list's items that has a value at this offset beside it, as a row's label has its value."""
    items = [item for item in parent.items if item.owner == owner]
    nodes, clicked = [node_at(outline, item.span.opening) for item in items], node_at(outline, at)
    if len(items) == 1:
        above = (node for node in list(nodes[0].lineage())[: MAX_LEVELS + 1] if node.tag > parent.span.opening)
        record = next((node for node in above if node.name in _RECORD_TAGS), None)
        return items[0] if record and _holds(record, at) else None
    if not items or not _holds(container := reduce(common_ancestor, nodes), at):
        return None
    starts = [item.span.opening for item in items]
    for node in clicked.lineage(container):
        inside = [item for item in items if _holds(node, item.span.opening)]
        if not inside and items[0].span.tag >= 0 and node.classes and is_peer(node, nodes[0]):  # A dropped record.
            return None
        if len(inside) == 1:
            return inside[0]
    # The records have no element of their own, or the value heads a group of them.
    peers = [node.tag for node in outline.nodes_in(container.start, container.end) if is_peer(node, clicked)]
    if not any(starts[0] < tag < starts[-1] for tag in (at, *peers)):
        return None
    comes_first = min([at, *peers]) < starts[0]
    return items[min(max(bisect_right(starts, at) - (not comes_first), 0), len(items) - 1)]


def are_in_one_record(outline: Outline, picked: int, at: int) -> bool:
    """Whether the markup shows that two values of different fields belong together, whatever the list's rules say.

    They do if neither has its like between them, or in the other's branch of the element that holds both.
    """
    earlier, later = sorted((node_at(outline, picked), node_at(outline, at)), key=lambda node: node.tag)
    top = common_ancestor(earlier, later)
    if top in (earlier, later):
        return True
    first, last = (list(node.lineage(top))[-1] for node in (earlier, later))
    return not any(
        is_peer(node, value) and node is not value
        for value, start, end in ((earlier, first.end, last.end), (later, first.tag, last.tag))
        for node in outline.nodes_in(start, end)
    )


def node_at(outline: Outline, at: int) -> ElementNode:
    """The element whose tag is at the offset, or else the one that contains it."""
    return outline.node_at(at) or outline.holder(at, at)


def _holds(node: ElementNode, at: int) -> bool:
    return node.tag <= at < node.end


def is_peer(node: ElementNode, other: ElementNode) -> bool:
    return node.name == other.name and kind_of(node) == kind_of(other) and _path(node) == _path(other)


def _path(node: ElementNode) -> list[tuple[str, int]]:
    """Its ancestors' names, and each cell's column. Their classes are left out, since rows often alternate them."""
    return [
        (step.name, step.parent.children.index(step) if step.parent and step.name in ("td", "th") else 0)
        for step in node.lineage()
    ]
