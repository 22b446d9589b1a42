"""A page as a list of text segments (Hedley et al., section 2.1)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate

from turbohtml import Document as Tree
from turbohtml import Element, Node, Text

from pagelet.page import Page
from pagelet.page.semantics import HIDDEN_SELECTOR
from pagelet.page.tags import BREAKS

_BLOCKS = frozenset(name.decode() for name in BREAKS)
_UNSPLIT = ("pre", "nav")  # Not split: `pre` keeps its lines, and `nav` has many blocks that are never content.
_NOT_TEXT = "script, style, title, template, iframe, object, embed, svg, canvas, select, textarea, datalist"
_HIDDEN = f"{HIDDEN_SELECTOR}, noscript, dialog:not([open]), [role=dialog], [role=tooltip]"
_PERMALINK = "h1 > a[href^='#'], h2 > a[href^='#'], h3 > a[href^='#'], h4 > a[href^='#'], dt > a[href^='#']"
_FIRST_NAME = re.compile(r"[A-Za-z_-]*")
_PATH_LENGTH = 3

SegmentKey = tuple[str, str]
"""A segment's context and its text: what must be equal on two pages for them to match."""
Totals = list[float]
"""Prefix sums of a measure of the segments, so that a region's total is one subtraction."""


def running_total(measures: Iterable[float]) -> Totals:
    return list(accumulate(measures, initial=0))


@dataclass(slots=True, eq=False)
class Region:
    """An element that holds blocks. Its segments are `first` to `last`, exclusive."""

    element: Element
    parent: "Region | None"
    path: tuple[str, ...]
    first: int
    last: int = 0
    is_link: bool = False

    @property
    def span(self) -> range:
        return range(self.first, self.last)

    def sum(self, totals: Totals) -> float:
        return totals[self.last] - totals[self.first]


@dataclass(slots=True, eq=False)
class Segment:
    context: str  # The paper's adjacent tags, or a block's tag path.
    text: str
    nodes: Sequence[Node]
    region: Region
    element: Element  # Its own element, or its region's if it is inline content directly in the region.


@dataclass(eq=False)
class SegmentedPage:
    page: Page
    tree: Tree
    titles: list[str]  # As the head states them.
    segments: list[Segment] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)  # Parents first.

    @cached_property
    def keys(self) -> list[SegmentKey]:
        return [(segment.context, segment.text) for segment in self.segments]


def _open(page: Page) -> tuple[SegmentedPage, Region]:
    tree = page.parse()
    title = tree.select_one("title")
    titles = [title.text] if title else []
    body = tree.select_one("body") or Element("body")
    if head := tree.select_one("head"):
        titles += [meta.attr("content") or "" for meta in head.select("meta[property='og:title']")]
        head.extend(body.select("style"))
    body.remove(_NOT_TEXT)
    root = Region(body, None, (), 0)
    return SegmentedPage(page, tree, titles, regions=[root]), root


def _name(element: Element) -> str:
    return _tag_with_class(element.tag, element.attr("class"))


@lru_cache(maxsize=4096)
def _tag_with_class(tag: str, classes: str | None) -> str:
    """The tag and its first class, cut before any digits, which may differ from page to page."""
    named = _FIRST_NAME.match(classes or "")
    return f"{tag}.{named[0]}" if named and named[0] else tag


def text_segments(page: Page) -> SegmentedPage:
    """The paper's representation: each text between two tags, with those tags."""
    document, root = _open(page)
    root.element.remove("noscript")
    for node in root.element.descendants:
        if isinstance(node, Text) and (text := " ".join(node.data.split())):
            before, after, parent = node.previous_sibling, node.next_sibling, node.parent
            container = parent if isinstance(parent, Element) else root.element
            opening = f"</{before.tag}>" if isinstance(before, Element) else f"<{_name(container)}>"
            closing = f"<{_name(after)}>" if isinstance(after, Element) else f"</{container.tag}>"
            document.segments.append(Segment(opening + closing, text, [node], root, container))
    root.last = len(document.segments)
    return document


def blocks(page: Page) -> SegmentedPage:
    """Whole visible blocks with their tag paths, so that a link or a bold word does not split a sentence."""
    document, root = _open(page)
    _drop_hidden(root.element)
    for link in root.element.select(_PERMALINK):
        if link.text.strip() in ("¶", "#", "§"):
            link.extract()
    containers: set[Node] = set()
    for element in root.element.iter_elements(_BLOCKS):
        parent = element.parent
        while parent is not None and parent not in containers:
            containers.add(parent)
            parent = parent.parent
    _add_blocks(document, root, containers)
    return document


def _drop_hidden(body: Element) -> None:
    """Removes hidden elements, except one with most of the text: some pages hide it all until a script has run."""
    hidden = body.select(_HIDDEN)
    half = len(body.text) / 2 if hidden else 0
    for element in hidden:
        if len(element.text) < half:
            element.extract()


def _add_blocks(document: SegmentedPage, root: Region, containers: set[Node]) -> None:
    segments = document.segments
    stack = [(root, "", iter(root.element.children))]
    while stack:
        region, context, children = stack[-1]
        inline: list[Node] = []
        for child in children:
            if not isinstance(child, Element):
                if isinstance(child, Text) and (inline or not child.data.isspace()):
                    inline.append(child)
                continue
            tag, is_container = child.tag, child in containers
            if not is_container and tag not in _BLOCKS:
                inline.append(child)
                continue
            if inline:
                segments += _inline_segments(inline, region, context)
                inline = []
            if is_container and tag not in _UNSPLIT:
                inner = Region(child, region, (*region.path[1 - _PATH_LENGTH :], _name(child)), len(segments))
                inner.is_link = region.is_link or (tag == "a" and child.attr("href") is not None)
                document.regions.append(inner)
                stack.append((inner, " ".join(inner.path), iter(child.children)))
                break
            if text := " ".join(child.text.split()):
                segments.append(Segment(f"{context} {tag}", text, (child,), region, child))
        else:
            if inline:
                segments += _inline_segments(inline, region, context)
            region.last = len(segments)
            stack.pop()


def _inline_segments(nodes: list[Node], region: Region, context: str) -> list[Segment]:
    """The segment, if any, that inline nodes make between two blocks."""
    text = " ".join("".join([node.text for node in nodes]).split())
    return [Segment(context, text, nodes, region, region.element)] if text else []
