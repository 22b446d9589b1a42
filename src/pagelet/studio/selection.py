"""What was pointed at, read from the page's own bytes."""

from typing import Literal

from msgspec import Struct

from pagelet.errors import UsageError
from pagelet.learning.examples import Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parents import Parent
from pagelet.page.outline import ElementNode, Outline, common_ancestor
from pagelet.page.text import markup_text, tidy
from pagelet.rules import Hit, Span
from pagelet.studio.sanitise import image_source

MOST_LEVELS = 3  # From a value up to the element that repeats.


class Selection(Struct, frozen=True):
    """For text, where its first and last runs begin. For a link or an image, where its tag does."""

    kind: Literal["text", "link", "image"]
    at: int
    last: int = 0
    selected: str | None = None  # If it is only a part of those runs.


def mark_at(outline: Outline, spot: Selection) -> Mark:
    page = outline.page
    if spot.kind == "text":
        runs = outline.runs_in(spot.at, max(spot.at, spot.last) + 1)
        whole = markup_text(page.data[runs[0].start : runs[-1].end]) if runs else ""
        mark = Mark(whole if spot.selected is None else tidy(spot.selected), spot.at)
        if not occurrences(Parent.of(outline), mark):
            raise UsageError("That cannot be a value. Select whole words and numbers.")
        return mark
    node = outline.node_at(spot.at)
    address = node and (node.get("href") if spot.kind == "link" else image_source(node))
    if not address:
        raise UsageError(f"That {spot.kind} has no address. Pick another.")
    return Mark(page.absolute(address), spot.at)


def mark_of(outline: Outline, hit: Hit) -> Mark:
    """A match as if it had been pointed at."""
    return mark_within(outline, hit.span, hit.value)


def mark_within(outline: Outline, span: Span, value: str) -> Mark:
    found = occurrences(Parent(outline, span), Mark(value))
    return Mark(value, max(found[0].start, span.opening) if found else None)


def marks_like(outline: Outline, spot: Selection, within: Span) -> list[Mark]:
    """The spot and its look-alikes, such as the other items of a bulleted list. Table cells are not alike."""
    node = _element(outline, spot)
    if node is None or spot.selected is not None:
        return []
    way: list[ElementNode] = []
    for step in list(node.lineage())[:MOST_LEVELS]:
        if step.parent is None or step.name in ("td", "th") or step.tag <= within.opening:
            break
        way.insert(0, step)
        alike = [step.parent]
        for model in way:
            alike = [child for holder in alike for child in holder.children if isinstance(child, ElementNode)]
            alike = [one for one in alike if (one.name, one.classes[:1]) == (model.name, model.classes[:1])]
        spots = [
            found for one in alike if within.start <= one.tag < within.end and (found := _like(outline, spot, one))
        ]
        if len(spots) > 1:
            return [mark_at(outline, one) for one in spots]
    return []


def _element(outline: Outline, spot: Selection) -> ElementNode | None:
    """The element that is the spot and no more."""
    if spot.kind != "text":
        return outline.node_at(spot.at)
    runs = outline.runs_in(spot.at, max(spot.at, spot.last) + 1)
    node = common_ancestor(runs[0].parent, runs[-1].parent)
    return node if outline.runs_in(node.start, node.end) == runs else None


def _like(outline: Outline, spot: Selection, node: ElementNode) -> Selection | None:
    if spot.kind != "text":
        return Selection(spot.kind, node.tag) if node.get("href") or image_source(node) else None
    runs = outline.runs_in(node.start, node.end)
    return Selection("text", runs[0].start, runs[-1].start) if runs else None
