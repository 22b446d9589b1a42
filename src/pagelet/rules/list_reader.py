"""Finds a list's items and their values together: by the layouts of earlier items, or else by the matcher."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.page.byte_search import startswith
from pagelet.page.element_end import end_of
from pagelet.rules.columns import Column, ItemBatch
from pagelet.rules.landmark_search import Search, in_markup
from pagelet.rules.language import Rule
from pagelet.rules.layout_sampler import ItemElement, LayoutSampler
from pagelet.rules.matcher import Matcher, Span, chain, items, lone_tag, tag_name
from pagelet.rules.steps import CompiledStep

LONGEST_SEPARATOR = 2000  # Bytes.

_FILTERS = ("Having", "Lacking")
_WITHOUT_END_TAG = tags.VOID | tags.SELF_CLOSING | tags.ENDLESS | tags.OPAQUE


class _EachRule(NamedTuple):
    """A list rule in three parts: the steps before its last `Each`, that step, and the filters after it."""

    containers: Matcher
    element: ItemElement
    search: Search
    passes: CompiledStep | None


def _each_rule(rule: Rule, wildcards: Mapping[str, str]) -> _EachRule | None:
    """None if the rule has another form, or a layout cannot tell where its elements end."""
    last = max((index for index, step in enumerate(rule) if step.verb not in _FILTERS), default=-1)
    if last < 0 or rule[last].verb != "Each":
        return None
    landmark, filters = rule[last].landmark, rule[last + 1 :]
    if not (name := tag_name(landmark)) or name in _WITHOUT_END_TAG:
        return None
    element = ItemElement(name, lone_tag(landmark))
    passes = chain(filters, wildcards, lambda *_: True) if filters else None
    return _EachRule(Matcher(rule[:last], wildcards), element, in_markup(landmark, wildcards), passes)


class ListReader:
    def __init__(self, matchers: Sequence[Matcher], columns: Sequence[Column], wildcards: Mapping[str, str]) -> None:
        self._matchers = matchers
        self._columns = [column for column in columns if column.prefix is not None]
        self._each = _each_rule(matchers[0].rule, wildcards) if len(matchers) == 1 else None
        self.sampler = LayoutSampler(self._columns, wildcards, self._each.element if self._each else None)

    def read(self, page: Page, parent: Span) -> ItemBatch:
        found: list[Span] = []
        offsets: list[int] = []  # For each item: where its content starts, then each column's start and end.
        if self._each:
            for container in self._each.containers.spans(page, parent):
                found += self._read_elements(self._each, page, container, offsets)
        else:
            found = items(self._matchers, page, parent)
            if self._columns:
                self._read_spans(page, found, offsets)
        width = 1 + 2 * len(self._columns)
        located = {
            column: (offsets[1 + 2 * index :: width], offsets[2 + 2 * index :: width])
            for index, column in enumerate(self._columns)
        }
        return ItemBatch(page, found, located)

    def _read_elements(self, each: _EachRule, page: Page, container: Span, offsets: list[int]) -> list[Span]:
        """`Each`, with the layouts giving the elements' ends."""
        _, start, end = container
        _, (name, token), search, passes = each
        folded, new = page.folded, tuple.__new__
        match, groups = self.sampler.layouts
        found: list[Span] = []
        separator = tags.NEVER  # Between the last two items. No item begins in it, so it can be skipped.
        while True:
            if startswith(folded, separator, start) and (matched := match(folded, tag := start + len(separator), end)):
                content = matched.start(groups[matched.lastindex][0])
            elif place := search(page, start, end):
                _, tag, content = place
                separator = folded[start:tag] if token and tag - start < LONGEST_SEPARATOR else tags.NEVER
                matched = match(folded, tag, end)
            else:
                return found
            start = matched.end() if matched else end_of(name)(page, content, end)
            if passes and not passes(page, tag, content, start, None):
                continue
            found.append(item := new(Span, (tag, content, start)))
            if matched:
                offsets += map(matched.start, groups[matched.lastindex])
                continue
            self._read_by_matcher(page, item, offsets)
            if start < end:  # Else the container ended the item, and no tag shows that.
                self.sampler.add_miss(page, item)
                match, groups = self.sampler.layouts

    def _read_spans(self, page: Page, spans: list[Span], offsets: list[int]) -> None:
        match, groups = self.sampler.layouts
        for item in spans:
            tag, start, end = item
            matched = match(page.folded, start if tag < 0 else tag, end)
            if matched and matched.start(groups[matched.lastindex][0]) == start:
                offsets += map(matched.start, groups[matched.lastindex])
            else:
                self._read_by_matcher(page, item, offsets)
                self.sampler.add_miss(page, item)
                match, groups = self.sampler.layouts

    def _read_by_matcher(self, page: Page, item: Span, offsets: list[int]) -> None:
        tag, start, end = item
        offsets.append(start)
        for column in self._columns:
            offsets += column.locate(page, tag, start, end, None) or (0, 0)
