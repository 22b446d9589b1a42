"""Works out the layouts of the items that no layout has matched, and decides when to compile them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.rules.columns import Column
from pagelet.rules.language import StartTag
from pagelet.rules.layout_tree import LayoutTree
from pagelet.rules.layouts import ItemLayout, OffsetMark, layout_of
from pagelet.rules.matcher import Span
from pagelet.rules.rule_dependencies import Dependencies, RuleTracer, TagDependency

# Compiling a layout takes as long as the matcher needs for about 50 items, so short jobs compile none.
ITEMS_BEFORE_LAYOUTS = 30
MAX_SAMPLES = 128  # Items whose layout is worked out. This also bounds how deep the pattern's groups nest.
PATTERN_BYTES_A_SAMPLE = 2000  # A longer pattern is compiled again less often, which bounds the time for compiling.


class ItemElement(NamedTuple):
    """The element of each item, if the layouts also have to find where it ends."""

    name: bytes
    token: StartTag | None  # If the list rule's landmark is only this start tag.


class LayoutSampler:
    """A layout's marks are where the item's content starts, and then each column's start and end."""

    def __init__(self, columns: Sequence[Column], wildcards: Mapping[str, str], element: ItemElement | None) -> None:
        self._columns = columns
        self._wildcards = wildcards
        self._element = element
        self._tree = LayoutTree()
        self._compile_budget = 0  # Bytes.
        self._lock = Lock()  # Threads may share a wrapper.
        self.misses = 0
        self.layouts = self._tree.compiled()

    def add_miss(self, page: Page, item: Span) -> None:
        with self._lock:
            self.misses += 1
            samples = self.misses - ITEMS_BEFORE_LAYOUTS
            if not 0 < samples <= MAX_SAMPLES or self._tree.is_full:
                return
            if layout := self._layout(page, item):
                self._tree.add(layout)
            self._compile_budget += PATTERN_BYTES_A_SAMPLE
            if self._compile_budget >= self._tree.size or samples == MAX_SAMPLES or self._tree.is_full:
                self.layouts, self._compile_budget = self._tree.compiled(), 0

    @cached_property
    def _tracers(self) -> list[RuleTracer]:
        return [RuleTracer(column.prefix or (), self._wildcards) for column in self._columns]

    def _layout(self, page: Page, item: Span) -> ItemLayout | None:
        dependencies = Dependencies()
        marks: list[OffsetMark | None] = [OffsetMark(item.start, is_end=False)]
        for column, tracer in zip(self._columns, self._tracers, strict=True):
            marks += _value_marks(page, column, tracer.trace(page, item, dependencies), dependencies)
        ending = rb"\Z"
        if self._element:
            if not (next_tag := tags.TAG.match(page.folded, item.end)):
                return None
            if next_tag[1] and next_tag[2] in tags.HEADINGS - {self._element.name}:
                return None  # It ends the item or not, depending on the markup before the item.
            dependencies.tags.append(TagDependency(item.tag, item.tag, None, self._element.token))
            dependencies.add_end(self._element.name, item.start, item.end)
            ending = b"(?=<%b%b)" % (next_tag[1], tags.any_of({next_tag[2]}))
        return layout_of(page, item, ending, dependencies, marks)


def _value_marks(
    page: Page, column: Column, span: Span | None, dependencies: Dependencies
) -> tuple[OffsetMark | None, OffsetMark | None]:
    if span and column.attribute:
        dependencies.tags.append(TagDependency(span.tag, span.tag, None, StartTag("*", column.attribute.decode())))
    start, end = (span and column.source(page, *span, None)) or (0, 0)
    is_absent = not end or (column.attribute and start == end and page.folded[start - 1] not in b"\"'")
    return (None, None) if is_absent else (OffsetMark(start, is_end=False), OffsetMark(end, is_end=True))
