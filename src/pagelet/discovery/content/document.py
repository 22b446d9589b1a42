"""A page as a list of text segments (Hedley et al., section 2.1)."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from turbohtml import Document as Tree
from turbohtml import Element, Node, Text

from pagelet.page import Page
from pagelet.page.tags import BREAKS

_BLOCKS = ",".join(sorted(name.decode() for name in BREAKS))
_NOT_TEXT = "script, style, template, noscript, iframe, object, embed, svg, canvas, select, textarea, datalist"
_HIDDEN = (
    "[hidden]:not([hidden=until-found]), dialog:not([open]), .sr-only, .visually-hidden, .screen-reader-text,"
    "[style*='display:none' i], [style*='display: none' i],"
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
_FIRST_NAME = re.compile(r"[A-Za-z_-]*")
_PATH_LENGTH = 3

Key = tuple[str, str]
"""A segment's context and its text: what must be equal on two pages for them to match."""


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


class Segment(NamedTuple):
    context: str  # The paper's adjacent tags, or a block's tag path.
    text: str
    nodes: list[Node]
    region: Region
    element: Element  # Its own, or its region's if it lies loose there.

    @property
    def key(self) -> Key:
        return self.context, self.text


@dataclass(eq=False)
class Document:
    page: Page
    tree: Tree
    title: str
    segments: list[Segment] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)  # Parents first.


def _open(page: Page) -> tuple[Document, Region]:
    tree = page.parse()
    title = tree.select_one("title")
    body = tree.select_one("body") or Element("body")
    if head := tree.select_one("head"):
        head.extend(body.select("style"))
    body.remove(_NOT_TEXT)
    root = Region(body, None, (), 0)
    return Document(page, tree, " ".join(title.text.split()) if title else "", regions=[root]), root


def _name(element: Element) -> str:
    """A tag with its first class, short of any digits, which may number the page."""
    named = _FIRST_NAME.match(element.attr("class") or "")
    return f"{element.tag}.{named[0]}" if named and named[0] else element.tag


def text_segments(page: Page) -> Document:
    """The paper's representation: each text between two tags, with those tags."""
    document, root = _open(page)
    for node in root.element.descendants:
        if isinstance(node, Text) and (text := " ".join(node.data.split())):
            before, after, parent = node.previous_sibling, node.next_sibling, node.parent
            holder = parent if isinstance(parent, Element) else root.element
            opening = f"</{before.tag}>" if isinstance(before, Element) else f"<{_name(holder)}>"
            closing = f"<{_name(after)}>" if isinstance(after, Element) else f"</{holder.tag}>"
            document.segments.append(Segment(opening + closing, text, [node], root, holder))
    root.last = len(document.segments)
    return document


def blocks(page: Page) -> Document:
    """Whole visible blocks with their tag paths, so that a link or a bold word does not cut a sentence up."""
    document, root = _open(page)
    _drop_hidden(root.element)
    breaks = set(root.element.select(_BLOCKS))
    holders: set[Node] = set()
    for element in breaks:
        parent = element.parent
        while parent is not None and parent not in holders:
            holders.add(parent)
            parent = parent.parent
    _cut(document, root, breaks, holders)
    return document


def _drop_hidden(body: Element) -> None:
    """Some pages hide everything until a script has run, so an element with most of the text stays."""
    half = len(body.text) / 2
    for element in body.select(_HIDDEN):
        if len(element.text) < half:
            element.extract()


def _cut(document: Document, root: Region, breaks: set[Element], holders: set[Node]) -> None:
    segments = document.segments

    def add(nodes: list[Node], region: Region, own: Element | None = None) -> None:
        if text := " ".join("".join([node.text for node in nodes]).split()):
            context = " ".join((*region.path, own.tag) if own else region.path)
            segments.append(Segment(context, text, nodes, region, own or region.element))

    stack = [(root, iter(root.element.children))]
    while stack:
        region, children = stack[-1]
        inline: list[Node] = []
        for child in children:
            if isinstance(child, Text):
                if inline or not child.data.isspace():
                    inline.append(child)
            elif isinstance(child, Element):
                if child not in breaks and child not in holders:
                    inline.append(child)
                    continue
                if inline:
                    add(inline, region)
                    inline = []
                if child in holders and child.tag != "pre":
                    inner = Region(child, region, (*region.path[1 - _PATH_LENGTH :], _name(child)), len(segments))
                    inner.is_link = region.is_link or (child.tag == "a" and child.attr("href") is not None)
                    document.regions.append(inner)
                    stack.append((inner, iter(child.children)))
                    break
                add([child], region, child)
        else:
            if inline:
                add(inline, region)
            region.last = len(segments)
            stack.pop()
