"""A page as discovery sees it: only what shows something, with each element's build and its place in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pagelet.page.outline import ElementNode, Outline, TextNode
from pagelet.page.text import markup_text

TEXT = "#text"
DEEPEST = 100  # Anything nested further is one piece of text.

_UNSHOWN = frozenset({"head", "title", "script", "style", "template", "textarea", "select", "svg", "iframe", "option"})
_SHOWN_EMPTY = frozenset({"img", "br", "hr", "td", "th"})
_DIGITS = re.compile(r"\d+")

NodeKind = tuple[str, frozenset[str]]
"""A tag with its classes."""


@dataclass(eq=False)
class VisibleNode:
    """An element, a stretch of text, or (with no tag) the siblings that make up one record."""

    outline: Outline
    tag: str
    node: ElementNode  # For text, the element around it.
    start: int
    end: int
    runs: range  # Indices in `outline.runs`.
    children: Sequence[VisibleNode] = ()
    classes: frozenset[str] = frozenset()
    build: frozenset[str] = field(default=frozenset(), repr=False)  # The tags and classes of all that is in it.

    @cached_property
    def text(self) -> str:
        if len(self.runs) < 2:
            return self.outline.runs[self.runs[0]].text if self.runs else ""
        page, first, last = self.outline.page, self.outline.runs[self.runs[0]], self.outline.runs[self.runs[-1]]
        return markup_text(page.data[first.start : last.end])

    @property
    def kind(self) -> NodeKind:
        return self.tag, self.classes

    def walk(self) -> Iterator[VisibleNode]:
        """This box and all below it, parents first."""
        waiting = [self]
        while waiting:
            yield (box := waiting.pop())
            waiting += reversed(box.children)


def visible_tree(outline: Outline) -> VisibleNode:
    return _element(outline, outline.root, 0) or VisibleNode(outline, "", outline.root, 0, 0, range(0))


def joined(boxes: Sequence[VisibleNode], tag: str = "") -> VisibleNode:
    """Siblings as one box."""
    first, last = boxes[0], boxes[-1]
    node = first.node if first.tag == TEXT else first.node.parent or first.node
    build = frozenset[str]().union(*(box.build for box in boxes))
    return VisibleNode(first.outline, tag, node, first.start, last.end, _runs_of(boxes), boxes, build=build)


def classes_of(node: ElementNode) -> frozenset[str]:
    """What its author calls it, less the numbers that tell one record from another."""
    attributes = node.attributes
    names = f"{attributes.get('class', '')} {attributes.get('itemprop', '')} {attributes.get('data-testid', '')}"
    return frozenset(_DIGITS.sub("", names).split())


def _element(outline: Outline, node: ElementNode, depth: int) -> VisibleNode | None:
    if node.name in _UNSHOWN:
        return None
    if depth == DEEPEST:
        return VisibleNode(outline, TEXT, node, node.start, node.end, outline.run_range(node.start, node.end))
    found = (
        _text(outline, child) if isinstance(child, TextNode) else _element(outline, child, depth + 1)
        for child in node.children
    )
    children = [box for box in found if box]
    if not children and node.name not in _SHOWN_EMPTY and not (node.name == "a" and "href" in node.attributes):
        return None
    classes = classes_of(node)
    nesting = {f"{node.name}>{child.tag}" for child in children if child.tag != "br"}
    if node.name == "tr":
        nesting.add(f"{len(children)} cells")
    build = classes.union(nesting, (node.name,), *(child.build for child in children))
    return VisibleNode(outline, node.name, node, node.tag, node.end, _runs_of(children), children, classes, build)


def _text(outline: Outline, run: TextNode) -> VisibleNode:
    return VisibleNode(outline, TEXT, run.parent, run.start, run.end, range(run.index, run.index + 1))


def _runs_of(boxes: Sequence[VisibleNode]) -> range:
    filled = [box.runs for box in boxes if box.runs]
    return range(filled[0].start, filled[-1].stop) if filled else range(0)
