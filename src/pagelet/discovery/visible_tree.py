"""The tree of a page's visible nodes, each with its structure and its range of text runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import ElementNode, Outline, TextNode, unclosed_run
from pagelet.page.semantics import NOT_TEXT, ends_with_colon, hides
from pagelet.page.table_grid import TableGrid, enclosing, rowspan
from pagelet.page.text import markup_text
from pagelet.rules import Span

TEXT = "#text"
DEEPEST = 100  # Anything nested deeper is treated as one text.

_VISIBLE_WHEN_EMPTY = frozenset({"img", "br", "hr", "td", "th"})
_DIGITS = re.compile(r"\d+")
_SECTION = re.compile(r"(?:(?:https?:)?//[^/]+)?+[./]*([A-Za-z]+)(?:/|\.\w+\?|\?)")

NodeKind = tuple[str, frozenset[str]]
"""A tag with its classes."""


@dataclass(eq=False)
class VisibleNode:
    """An element, a text, or (with no tag) the siblings that make up one record."""

    outline: Outline
    tag: str
    node: ElementNode  # For text, the element around it.
    start: int
    end: int
    runs: range  # Indices in `outline.runs`.
    children: Sequence[VisibleNode] = ()
    classes: frozenset[str] = frozenset()
    structure: frozenset[str] = field(default=frozenset(), repr=False)  # The tags and classes of everything in it.

    @cached_property
    def text(self) -> str:
        if len(self.runs) < 2:
            return self.outline.runs[self.runs[0]].text if self.runs else ""
        page, first, last = self.outline.page, self.outline.runs[self.runs[0]], self.outline.runs[self.runs[-1]]
        return markup_text(page.data[first.start : last.end])

    @property
    def text_nodes(self) -> list[TextNode]:
        return self.outline.runs[self.runs.start : self.runs.stop]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(run.text for run in self.text_nodes)

    @property
    def kind(self) -> NodeKind:
        return self.tag, self.classes

    @property
    def links(self) -> list[VisibleNode]:
        return [visible for visible in self.walk() if visible.tag == "a" and "href" in visible.node.attributes]

    def as_parent(self) -> Parent:
        """A record as the learner takes it."""
        node = self.children[0].node
        span = Span(-1, self.start, self.end) if self.children[1:] else Span(node.tag, node.start, self.end)
        return Parent(self.outline, span)

    def walk(self) -> Iterator[VisibleNode]:
        """This node and its descendants, parents first."""
        stack = [self]
        while stack:
            yield (visible := stack.pop())
            stack += reversed(visible.children)


def visible_tree(outline: Outline) -> VisibleNode:
    return visible_element(outline, outline.root) or VisibleNode(outline, "", outline.root, 0, 0, range(0))


def joined(visibles: Sequence[VisibleNode], tag: str = "") -> VisibleNode:
    """Siblings as one node."""
    first, last = visibles[0], visibles[-1]
    node = first.node if first.tag == TEXT else first.node.parent or first.node
    structure = frozenset[str]().union(*(visible.structure for visible in visibles))
    runs = _runs_of(visibles)
    return VisibleNode(first.outline, tag, node, first.start, last.end, runs, visibles, structure=structure)


def link_section(node: ElementNode) -> str:
    """The first word of a link's path, which often tells what the link leads to, as in `/author/7`."""
    found = _SECTION.match(node.attributes.get("href", ""))
    return found[1].lower() if found else ""


def _classes_of(node: ElementNode) -> frozenset[str]:
    """Its classes, `itemprop` and `data-testid`, without digits, which differ from record to record."""
    attributes = node.attributes
    names = f"{attributes.get('class', '')} {attributes.get('itemprop', '')} {attributes.get('data-testid', '')}"
    return frozenset(_DIGITS.sub("", names).split())


def visible_element(outline: Outline, node: ElementNode, depth: int = 0, stop: int | None = None) -> VisibleNode | None:
    """The element, or the part of it before the offset `stop`."""
    end = node.end if stop is None else min(stop, node.end)
    if node.name in NOT_TEXT:
        return None
    if depth == DEEPEST:
        return VisibleNode(outline, TEXT, node, node.start, end, outline.run_range(node.start, end))
    found: list[VisibleNode | None] = []
    for child in node.children:
        if isinstance(child, TextNode):
            runs = range(child.index, child.index + 1)
            found += [VisibleNode(outline, TEXT, node, child.start, child.end, runs)] * (child.start < end)
        elif child.tag < end:
            chain = unclosed_run(child) if stop is None and child.end == node.end else [child]
            stops = [*(inner.tag for inner in chain[1:]), end if chain[1:] else stop]
            found += (visible_element(outline, inner, depth + 1, at) for inner, at in zip(chain, stops, strict=True))
    children = _as_read(outline, node, [visible for visible in found if visible])
    if not children and node.name not in _VISIBLE_WHEN_EMPTY and not (node.name == "a" and "href" in node.attributes):
        return None
    classes = _classes_of(node)
    # A cell that heads a group of rows does not make its first row differ from the others.
    own = [child for child in children if not _heads_rows(child.node)] if node.name == "tr" else children
    nesting = {f"{node.name}>{child.tag}" for child in own if child.tag != "br"}
    if node.name == "tr":
        nesting.add(f"{len(own)} cells")
    structure = classes.union(nesting, (node.name,), *(child.structure for child in own))
    return VisibleNode(outline, node.name, node, node.tag, end, _runs_of(children), children, classes, structure)


def _heads_rows(cell: ElementNode) -> bool:
    """Cells that all span as many rows are part of records of that many rows."""
    return "rowspan" in cell.attributes and (table := enclosing(cell, "table")) is not None and _has_groups(table)


@lru_cache(1)
def _has_groups(table: ElementNode) -> bool:
    cells = (cell for cell in TableGrid(table).origin if not enclosing(cell, "thead"))
    return len({rowspan(cell) for cell in cells if "rowspan" in cell.attributes}) > 1


def _as_read(outline: Outline, node: ElementNode, children: list[VisibleNode]) -> list[VisibleNode]:
    """Drops what is hidden within a text, and joins the texts on either side of it, or a price and its raised cents.

    A label for screen readers stays, since it names the value.
    """
    has_text = any(child.tag == TEXT for child in children)
    kept: list[VisibleNode] = []
    is_after_hidden = False
    for child in children:
        if has_text and child.tag != TEXT and hides(child.node.attributes) and not ends_with_colon(child.text):
            is_after_hidden = True
            continue
        is_cents = child.runs and child.runs.start in outline.decimal_marks
        if kept and kept[-1].runs and (is_cents or (is_after_hidden and child.tag == kept[-1].tag == TEXT)):
            before = kept.pop()
            child = VisibleNode(outline, TEXT, node, before.start, child.end, _runs_of((before, child)))
        kept.append(child)
        is_after_hidden = False
    return kept


def _runs_of(visibles: Sequence[VisibleNode]) -> range:
    filled = [visible.runs for visible in visibles if visible.runs]
    return range(filled[0].start, filled[-1].stop) if filled else range(0)
