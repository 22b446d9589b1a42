"""Converts a selection in the browser to a mark on the page's source bytes."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from pagelet.errors import UsageError
from pagelet.learning.examples import Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.page.text import markup_text, tidy
from pagelet.rules import Hit, Span
from pagelet.studio.nearest_item import is_peer
from pagelet.studio.sanitise import image_source

MAX_LEVELS = 3  # From a value up to the element that repeats.


class Selection(Struct, frozen=True):
    """What the user clicked: the offsets of the first and last text nodes, or of a link's or image's tag."""

    kind: Literal["text", "link", "image"]
    at: int
    last: int = 0
    selected: str | None = None  # The selected text, if it is only a part of those text nodes.


def mark_at(outline: Outline, selection: Selection) -> Mark:
    page = outline.page
    if selection.kind == "text":
        runs = outline.runs_in(selection.at, max(selection.at, selection.last) + 1)
        whole = markup_text(page.data[runs[0].start : runs[-1].end]) if runs else ""
        mark = Mark(whole if selection.selected is None else tidy(selection.selected), selection.at)
        holder = outline.holder(runs[0].start, runs[-1].end) if runs else None
        if not (holder and occurrences(Parent(outline, Span.of_element(holder)), mark)):
            raise UsageError("That cannot be a value. Select whole words and numbers.")
        return mark
    node = outline.node_at(selection.at)
    url = node and (node.get("href") if selection.kind == "link" else image_source(node))
    if not url:
        raise UsageError(f"That {selection.kind} has no address. Pick another.")
    return Mark(page.absolute(url), selection.at)


def mark_of(outline: Outline, hit: Hit) -> Mark:
    """The mark that a click on this match would give."""
    return mark_within(outline, hit.span, hit.value)


def mark_within(outline: Outline, span: Span, value: str) -> Mark:
    found = occurrences(Parent(outline, span), Mark(value))
    return Mark(value, max(found[0].start, span.opening) if found else None)


def commonest_link(outline: Outline, selection: Selection, items: Sequence[Span]) -> Selection:
    """A record often links to its page several times, and few records may have the link that was clicked.

    Another link stands in for it if more records have that one, and the two lead to one page wherever both are.
    """
    clicked = outline.node_at(selection.at)
    links = [[node for node in outline.nodes_in(item.opening, item.end) if node.get("href")] for item in items]
    own = next((nodes for nodes in links if clicked in nodes), None)
    if clicked is None or own is None:
        return selection

    def targets(link: ElementNode) -> list[set[str]]:
        alike = ([node for node in nodes if _are_in_one_place(node, link)] for nodes in links)
        return [{outline.page.absolute(node.get("href")) for node in nodes} for nodes in alike]

    known, url = targets(clicked), outline.page.absolute(clicked.get("href"))
    copies = {link: targets(link) for link in (clicked, *own) if outline.page.absolute(link.get("href")) == url}
    agreeing = (link for link in copies if all(a & b for a, b in zip(known, copies[link], strict=True) if a))
    return Selection("link", max(agreeing, key=lambda link: sum(map(bool, copies[link]))).tag)


def _are_in_one_place(node: ElementNode, other: ElementNode) -> bool:
    return is_peer(node, other) and is_peer(node.parent or node, other.parent or other)


def marks_like(outline: Outline, selection: Selection, within: Span) -> list[Mark]:
    """Marks for the selection and similar elements, such as a bulleted list's other items. Table cells are excluded."""
    node = _element(outline, selection)
    if node is None or selection.selected is not None:
        return []
    path: list[ElementNode] = []
    for step in list(node.lineage())[:MAX_LEVELS]:
        if step.parent is None or step.name in ("td", "th") or step.tag <= within.opening:
            break
        path.insert(0, step)
        alike = [step.parent]
        for path_node in path:
            alike = [child for parent in alike for child in parent.children if isinstance(child, ElementNode)]
            alike = [child for child in alike if _role(child) == _role(path_node)]
        selections = [
            found
            for child in alike
            if within.start <= child.tag < within.end and (found := _selection_of(outline, selection, child))
        ]
        if len(selections) > 1:
            return [mark_at(outline, found) for found in selections]
    return []


def _role(node: ElementNode) -> tuple[object, ...]:
    return node.name, node.classes[:1], node.get("rel"), node.get("itemprop")


def _element(outline: Outline, selection: Selection) -> ElementNode | None:
    """The element that contains the selection and nothing else."""
    if selection.kind != "text":
        return outline.node_at(selection.at)
    runs = outline.runs_in(selection.at, max(selection.at, selection.last) + 1)
    node = common_ancestor(runs[0].parent, runs[-1].parent)
    return node if outline.runs_in(node.start, node.end) == runs else None


def _selection_of(outline: Outline, selection: Selection, node: ElementNode) -> Selection | None:
    if selection.kind != "text":
        return Selection(selection.kind, node.tag) if node.get("href") or image_source(node) else None
    runs = outline.runs_in(node.start, node.end)
    return Selection("text", runs[0].start, runs[-1].start) if runs else None
