"""A page's elements and text nodes, with their byte offsets. Extraction builds one only for context steps."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from pagelet.page import tags
from pagelet.page.displayed import is_hiding_tag, raised_cents
from pagelet.page.page import Page
from pagelet.page.text import attribute_text, plain_text, squeeze

MIN_UNCLOSED = 4  # Elements of one kind, to be taken for siblings.


class ElementNode:
    """An element. Its start tag begins at `tag`, and its content runs from `start` to `end`."""

    __slots__ = ("_attributes", "children", "end", "name", "page", "parent", "start", "tag")

    def __init__(self, page: Page, name: str, tag: int, start: int, parent: ElementNode | None) -> None:
        self.page = page
        self.name = name
        self.tag = tag
        self.start = self.end = start
        self.parent = parent
        self.children: list[ElementNode | TextNode] = []
        self._attributes: dict[str, str] | None = None

    def __repr__(self) -> str:
        return self.page.data[max(self.tag, 0) : self.start].decode(errors="replace")[:120]

    @property
    def attributes(self) -> dict[str, str]:
        """Undecoded values, as they are in the source and in landmarks."""
        if self._attributes is None:
            self._attributes = {}
            if self.tag >= 0:
                for found in tags.ATTRIBUTE.finditer(self.page.folded, self.tag + 1 + len(self.name), self.start):
                    value = self.page.data[slice(*found.span(found.lastindex))] if found.lastindex != 1 else b""  # type: ignore[arg-type]
                    self._attributes.setdefault(found[1].decode(errors="replace"), value.decode(errors="replace"))
        return self._attributes

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    def get(self, attribute: str) -> str:
        """An attribute's decoded value, or the empty string."""
        return attribute_text(self.attributes.get(attribute, "").encode())

    def lineage(self, top: ElementNode | None = None) -> Iterator[ElementNode]:
        """This element and its ancestors, up to and excluding `top`."""
        node: ElementNode | None = self
        while node is not None and node is not top:
            yield node
            node = node.parent


class TextNode:
    """A run of text between two tags that is more than white space. `index` is its position in `Outline.runs`."""

    __slots__ = ("end", "index", "parent", "start", "text")

    def __init__(self, text: str, start: int, end: int, parent: ElementNode, index: int) -> None:
        self.text = text
        self.start = start
        self.end = end
        self.parent = parent
        self.index = index

    def __repr__(self) -> str:
        return repr(self.text)


class Outline:
    """Nests the tags as the matcher does, so that an element here is what `Inside` finds there."""

    def __init__(self, page: Page, start: int = 0, end: int | None = None) -> None:
        self.page = page
        self.root = ElementNode(page, "", -1, start, None)
        self.root.end = len(page.data) if end is None else end
        self.nodes: list[ElementNode] = []
        self.runs: list[TextNode] = []
        self._read()
        self._node_offsets = [node.tag for node in self.nodes]
        self._run_offsets = [run.start for run in self.runs]

    def _read(self) -> None:
        page, folded, at, end = self.page, self.page.folded, self.root.start, self.root.end
        stack, opened = [self.root], list[bytes]()
        while tag := tags.MARKUP.search(folded, at, end):
            if tag.start() > at and not folded[at : tag.start()].isspace():
                self._add_run(at, tag.start(), stack[-1])
            at = tag.end()
            closing, name = tag.groups()
            if not name:
                continue
            depth = tags.left_open_by_end(name, opened) if closing else tags.left_open_by_start(name, opened)
            if 0 <= depth < len(opened):
                for node in stack[depth + 1 :]:
                    node.end = tag.start()
                del stack[depth + 1 :], opened[depth:]
            if closing:
                continue
            node = ElementNode(page, name.decode(errors="replace"), tag.start(), at, stack[-1])
            stack[-1].children.append(node)
            self.nodes.append(node)
            if name in tags.OPAQUE:
                at = node.end = min(tags.opaque_end(name, folded, at), end)
            elif not tags.is_empty(name, folded, at) and len(opened) < tags.DEEPEST:
                stack.append(node)
                opened.append(name)
        self._add_run(at, end, stack[-1])
        for node in stack:
            node.end = end

    def _add_run(self, start: int, end: int, parent: ElementNode) -> None:
        if text := plain_text(self.page.data[start:end]):
            self.runs.append(TextNode(text, start, end, parent, len(self.runs)))
            parent.children.append(self.runs[-1])

    def nodes_in(self, start: int, end: int) -> list[ElementNode]:
        return self.nodes[bisect_left(self._node_offsets, start) : bisect_left(self._node_offsets, end)]

    def node_at(self, tag: int) -> ElementNode | None:
        """The element whose start tag begins at this offset."""
        return next(iter(self.nodes_in(tag, tag + 1)), None)

    def holder(self, start: int, end: int) -> ElementNode:
        """The innermost element whose content contains this range."""
        index = bisect_left(self._node_offsets, start)
        ancestors = self.nodes[index - 1].lineage() if index else ()
        return next((node for node in ancestors if node.start <= start and end <= node.end), self.root)

    def run_range(self, start: int, end: int) -> range:
        """The indices of the runs that overlap this range."""
        first = bisect_right(self._run_offsets, start)
        if first and self.runs[first - 1].end > start:
            first -= 1
        return range(first, bisect_left(self._run_offsets, end))

    def runs_in(self, start: int, end: int) -> list[TextNode]:
        indices = self.run_range(start, end)
        return self.runs[indices.start : indices.stop]

    @cached_property
    def named(self) -> dict[str, list[int]]:
        """The offsets of the start tags, by tag name."""
        offsets: dict[str, list[int]] = {}
        for node in self.nodes:
            offsets.setdefault(node.name, []).append(node.tag)
        return offsets

    @cached_property
    def squeezed(self) -> tuple[str, list[int]]:
        """All the text without white space, and where in it each run begins; the last entry is its length."""
        return _joined([squeeze(run.text) for run in self.runs])

    @cached_property
    def decimal_marks(self) -> dict[int, str]:
        """The mark that a reader supplies before raised cents, by the index of their run."""
        found = raised_cents(self.page.folded)
        return {index: mark.decode() for _, end, mark in found for index in self.run_range(end, end + 1)}

    @cached_property
    def displayed(self) -> tuple[str, list[int]]:
        """The same as `squeezed` for the text that a reader sees, in which hidden runs are empty."""
        texts = [self.decimal_marks.get(run.index, "") + squeeze(run.text) for run in self.runs]
        for node in self.nodes:
            if node.children and is_hiding_tag(self.page.folded[node.tag : node.start]):
                for index in self.run_range(node.start, node.end):
                    texts[index] = ""
        return _joined(texts)


def _joined(texts: list[str]) -> tuple[str, list[int]]:
    return "".join(texts), [0, *accumulate(map(len, texts))]


def elements_in(container: ElementNode) -> list[ElementNode]:
    return [child for child in container.children if isinstance(child, ElementNode)]


def unclosed_run(node: ElementNode) -> list[ElementNode]:
    """The element and those of its kind that are nested in it only because each lacks its end tag."""
    chain, inner = [node], node
    while inner.children and isinstance(last := inner.children[-1], ElementNode) and last.end == node.end:
        inner = last
        chain += [inner] * (inner.name == node.name and inner.classes[:1] == node.classes[:1])
    return chain if len(chain) >= MIN_UNCLOSED else [node]


def unclosed_run_around(node: ElementNode) -> list[ElementNode]:
    """The `unclosed_run` that the element or a near ancestor is part of, or none."""
    around = list(node.lineage())
    for near in around[:MIN_UNCLOSED]:
        first = [other for other in around if other.name == near.name and other.end == near.end][-1]
        if near in (run := unclosed_run(first)) and run[1:]:
            return run
    return []


def common_ancestor(first: ElementNode, second: ElementNode) -> ElementNode:
    above = set(first.lineage())
    return next(node for node in second.lineage() if node in above)
