"""Finds a list's items and their values together: by the layouts of earlier items, or else by the matcher."""

from collections.abc import Mapping, Sequence
from threading import Lock

from pagelet.page import Page, tags
from pagelet.page.byte_search import startswith
from pagelet.page.element_end import end_of
from pagelet.rules.columns import Column, ItemBatch
from pagelet.rules.landmark_search import in_markup
from pagelet.rules.language import Rule, StartTag
from pagelet.rules.layout_tree import CompiledLayouts, LayoutTree
from pagelet.rules.layouts import Layout, Mark, layout_of
from pagelet.rules.matcher import Matcher, Span, chain, items, lone_tag, tag_name
from pagelet.rules.rule_dependencies import Dependencies, RuleTracer, TagDependency

# Compiling a layout takes as long as the matcher needs for about 50 items, so short jobs compile none.
ITEMS_BEFORE_LAYOUTS = 30
LONGEST_SEPARATOR = 2000  # Bytes.
MAX_SAMPLES = 128  # Items whose layout is worked out.
PATTERN_BYTES_A_SAMPLE = 2000  # A longer pattern is compiled again less often, which bounds the time for compiling.

_SAMPLING = Lock()  # Threads may share a wrapper.
_FILTERS = ("Having", "Lacking")
_WITHOUT_END_TAG = tags.VOID | tags.SELF_CLOSING | tags.ENDLESS | tags.OPAQUE


class ListReader:
    def __init__(self, matchers: Sequence[Matcher], columns: Sequence[Column], wildcards: Mapping[str, str]) -> None:
        self._matchers = matchers
        self._wildcards = wildcards
        self._columns = [column for column in columns if column.located is not None]
        self._tracers: list[RuleTracer] = []
        self._misses = self._compile_budget = 0
        self._tree = LayoutTree()
        self._layouts = self._tree.compiled()
        self._name = b""  # Of the items' element, if a layout can tell where it ends.
        if len(matchers) == 1:
            self._split_at_each(matchers[0].rule)

    def _split_at_each(self, rule: Rule) -> None:
        each = max((index for index, step in enumerate(rule) if step.verb not in _FILTERS), default=-1)
        name = tag_name(rule[each].landmark) if each >= 0 and rule[each].verb == "Each" else b""
        if name and name not in _WITHOUT_END_TAG:
            self._name, self._token = name, lone_tag(rule[each].landmark)
            self._containers = Matcher(rule[:each], self._wildcards).spans
            self._search = in_markup(rule[each].landmark, self._wildcards)
            self._filter = rule[each + 1 :] and chain(rule[each + 1 :], self._wildcards, lambda *_: True)

    def read(self, page: Page, parent: Span) -> ItemBatch:
        found: list[Span] = []
        offsets: list[int] = []  # For each item: where its content starts, then each column's start and end.
        if self._name:
            for _, start, end in self._containers(page, parent):
                self._read_elements(page, start, end, found, offsets)
        else:
            found = items(self._matchers, page, parent)
            self._read_spans(page, found, offsets)
        width = 1 + 2 * len(self._columns)
        located = {
            column: (offsets[1 + 2 * index :: width], offsets[2 + 2 * index :: width])
            for index, column in enumerate(self._columns)
        }
        return ItemBatch(page, found, located)

    def _read_elements(self, page: Page, start: int, end: int, found: list[Span], offsets: list[int]) -> None:
        """`Each`, with the layouts giving the elements' ends."""
        folded, search, passes, new = page.folded, self._search, self._filter, tuple.__new__
        match, groups = self._layouts
        separator = tags.NEVER  # Between the last two items. No item begins in it, so it can be skipped.
        while True:
            if startswith(folded, separator, start) and (matched := match(folded, tag := start + len(separator), end)):
                content = matched.start(groups[matched.lastindex][0])
            elif place := search(page, start, end):
                _, tag, content = place
                separator = folded[start:tag] if self._token and tag - start < LONGEST_SEPARATOR else tags.NEVER
                matched = match(folded, tag, end)
            else:
                return
            start = matched.end() if matched else end_of(self._name)(page, content, end)
            if passes and not passes(page, tag, content, start, None):
                continue
            found.append(item := new(Span, (tag, content, start)))
            if matched:
                offsets += map(matched.start, groups[matched.lastindex])
            else:
                match, groups = self._read_unmatched(page, item, offsets, may_sample=start < end)

    def _read_spans(self, page: Page, spans: list[Span], offsets: list[int]) -> None:
        match, groups = self._layouts
        for item in spans:
            tag, start, end = item
            matched = match(page.folded, start if tag < 0 else tag, end)
            if matched and matched.start(groups[matched.lastindex][0]) == start:
                offsets += map(matched.start, groups[matched.lastindex])
            else:
                match, groups = self._read_unmatched(page, item, offsets, may_sample=bool(self._columns))

    def _read_unmatched(self, page: Page, item: Span, offsets: list[int], may_sample: bool) -> CompiledLayouts:
        tag, start, end = item
        offsets.append(start)
        for column in self._columns:
            offsets += column.locate(page, tag, start, end, None) or (0, 0)
        self._misses += may_sample
        samples = self._misses - ITEMS_BEFORE_LAYOUTS
        if may_sample and 0 < samples <= MAX_SAMPLES:
            with _SAMPLING:
                if layout := self._layout(page, item):
                    self._tree.add(layout)
                self._compile_budget += PATTERN_BYTES_A_SAMPLE
                if self._compile_budget >= self._tree.size or samples == MAX_SAMPLES:
                    self._layouts, self._compile_budget = self._tree.compiled(), 0
        return self._layouts

    def _layout(self, page: Page, item: Span) -> Layout | None:
        self._tracers = self._tracers or [RuleTracer(column.located or (), self._wildcards) for column in self._columns]
        dependencies = Dependencies()
        marks: list[Mark | None] = [Mark(item.start, is_end=False)]
        for column, tracer in zip(self._columns, self._tracers, strict=True):
            marks += _value_marks(page, column, tracer.trace(page, item, dependencies), dependencies)
        ending = rb"\Z"
        if self._name:
            if not (next_tag := tags.TAG.match(page.folded, item.end)):
                return None
            dependencies.tags.append(TagDependency(item.tag, item.tag, None, self._token))
            dependencies.add_end(self._name, item.start, item.end)
            ending = b"(?=<%b%b)" % (next_tag[1], tags.any_of({next_tag[2]}))
        return layout_of(page, item, ending, dependencies, marks)


def _value_marks(
    page: Page, column: Column, span: Span | None, dependencies: Dependencies
) -> tuple[Mark | None, Mark | None]:
    if span and column.attribute:
        dependencies.tags.append(TagDependency(span.tag, span.tag, None, StartTag("*", column.attribute.decode())))
    start, end = (span and column.source(page, *span, None)) or (0, 0)
    is_absent = not end or (column.attribute and start == end and page.folded[start - 1] not in b"\"'")
    return (None, None) if is_absent else (Mark(start, is_end=False), Mark(end, is_end=True))
