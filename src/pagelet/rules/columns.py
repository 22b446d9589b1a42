"""Runs rules on all the items of a list at once, which costs far fewer calls than item by item.

Steps that several rules begin with run once, and a column's texts are decoded together.
"""

from collections.abc import Callable, Mapping
from itertools import islice

from pagelet.page import Page, tags
from pagelet.page.text import attribute_texts, read_texts
from pagelet.rules.language import Rule
from pagelet.rules.matcher import Matcher, parts
from pagelet.rules.reader import narrower
from pagelet.rules.stages import Sheet, Spans, stage

_ITERATING = frozenset({"Each", "EachChild", "EachFrom", "Split", "Around"})
"""The steps that may find several spans in one."""


class Column:
    """One compiled rule."""

    def __init__(self, rule: Rule, wildcards: Mapping[str, str]) -> None:
        finding, reading = parts(rule)
        single = next((index for index, step in enumerate(finding) if step.verb in _ITERATING), len(finding))
        beginnings = [finding[:length] for length in range(1, single + 1)]
        self._stages = [(str(beginning), stage(beginning, wildcards)) for beginning in beginnings]
        self._iterate = Matcher(finding[single:], wildcards).spans if finding[single:] else None
        self._is_link = bool(reading) and reading[-1].verb == "Link"
        reading = reading[:-1] if self._is_link else reading
        self._read = _texts(reading[:1], wildcards)
        self._narrow = narrower(reading[1:], wildcards) if reading[1:] else None
        self._json = Matcher(rule, wildcards) if reading and reading[0].verb == "Json" else None

    def first(self, sheet: Sheet) -> list[str | None]:
        """Each item's first value."""
        if self._iterate or self._narrow or self._json:
            return [values[0] if values else None for values in self.every(sheet)]
        texts = self._read(sheet.page, self._spans(sheet))
        if self._is_link:
            resolve = sheet.page.base.resolve
            return [resolve(text) if text else None for text in texts]
        return [text or None for text in texts]

    def every(self, sheet: Sheet) -> list[list[str]]:
        """Each item's values."""
        page = sheet.page
        if self._json:
            return [self._json.values(page, item) for item in sheet.items]
        spans = self._spans(sheet)
        if self._iterate:
            groups = [self._iterate(page, span) for span in spans]
            texts = iter(self._read(page, [span for group in groups for span in group]))
            found = [list(filter(None, islice(texts, len(group)))) for group in groups]
        else:
            found = [[text] if text else [] for text in self._read(page, spans)]
        if self._narrow:
            found = list(map(self._narrow, found))
        return [list(map(page.base.resolve, texts)) for texts in found] if self._is_link else found

    def _spans(self, sheet: Sheet) -> Spans:
        spans = sheet.items
        for key, run in self._stages:
            if key not in sheet.reached:
                sheet.reached[key] = run(sheet, spans)
            spans = sheet.reached[key]
        return spans


def _texts(opening: Rule, wildcards: Mapping[str, str]) -> Callable[[Page, Spans], list[str]]:
    """One text for each span, which may be empty."""
    if not opening or opening[0].verb == "Text":
        return lambda page, spans: read_texts([page.data[start:end] for _, start, end in spans])
    if opening[0].verb == "Attribute":
        return _attributes(str(opening[0].argument).encode().lower())
    first = Matcher(opening, wildcards).first
    return lambda page, spans: [first(page, tag, start, end, None) for tag, start, end in spans]


def _attributes(name: bytes) -> Callable[[Page, Spans], list[str]]:
    match = tags.with_attribute(name).match

    def read(page: Page, spans: Spans) -> list[str]:
        data, folded = page.data, page.folded
        sources = []
        for tag, _, _ in spans:
            found = match(folded, tag) if tag >= 0 else None
            start, end = found.span(found.lastindex or 0) if found else (0, 0)
            sources.append(data[start:end])
        return attribute_texts(sources)

    return read
