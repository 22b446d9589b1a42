"""Reads one rule's values in all the items of a list, so that their texts are decoded in one call."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.page.text import attribute_texts, read_texts
from pagelet.rules.context_steps import CONTEXT_VERBS
from pagelet.rules.matcher import Matcher, Span, chain, split_rule
from pagelet.rules.read_values import EMBEDDED_VERBS, narrower
from pagelet.rules.steps import CompiledStep
from pagelet.rules.tag_dependencies import depends_only_on_tags

_ITERATING = frozenset({"Each", "EachChild", "EachFrom", "Split", "Around"}) | CONTEXT_VERBS
"""The steps that may find several spans in one."""


class ItemBatch(NamedTuple):
    """The items of one list on one page."""

    page: Page
    items: Sequence[Span]
    located: Mapping["Column", tuple[list[int], list[int]]] = {}  # Where values start and end, if that is known.


class Column:
    """`source` gives the range of a found span that holds the value, and `locate` that range in an item."""

    def __init__(self, matcher: Matcher, wildcards: Mapping[str, str]) -> None:
        self._matcher = matcher
        self.finding, reading = split_rule(matcher.rule)
        self._is_link = bool(reading) and reading[-1].verb == "Link"
        opening, *rest = reading[: -1 if self._is_link else None] or [None]
        verb = opening.verb if opening else "Text"
        self._is_plain = verb in ("Text", "Attribute") and not any(step.verb in EMBEDDED_VERBS for step in rest if step)
        self._iterates = any(step.verb in _ITERATING for step in self.finding)
        self.depends_only_on_tags = self._is_plain and depends_only_on_tags(self.finding)
        self.attribute = str(opening.argument).encode().lower() if opening and verb == "Attribute" else b""
        self.source = _attribute_source(self.attribute) if self.attribute else _text_source
        self.locate = chain(self.finding, wildcards, self.source)
        self._decode = attribute_texts if self.attribute else read_texts
        self._narrow = narrower(tuple(filter(None, rest)), wildcards) if rest and self._is_plain else None

    def first(self, batch: ItemBatch) -> list[str | None]:
        """Each item's first value."""
        if self._iterates or not self._is_plain:
            first, page = self._matcher.first, batch.page
            return [first(page, tag, start, end, None) or None for tag, start, end in batch.items]
        if self._narrow:
            return [values[0] if values else None for values in self.every(batch)]
        if self._is_link:
            resolve = batch.page.base.resolve
            return [resolve(text) if text else None for text in self._texts(batch)]
        return [text or None for text in self._texts(batch)]

    def every(self, batch: ItemBatch) -> list[list[str]]:
        """Each item's values."""
        page = batch.page
        if not self._is_plain:
            return [self._matcher.values(page, item) for item in batch.items]
        if self._iterates:
            groups = [self._matcher.spans(page, item) for item in batch.items]
            ranges = (self.source(page, *span, None) or (0, 0) for group in groups for span in group)
            texts = iter(self._decode([page.data[start:end] for start, end in ranges]))
            found = [list(filter(None, islice(texts, len(group)))) for group in groups]
        else:
            found = [[text] if text else [] for text in self._texts(batch)]
        if self._narrow:
            found = list(map(self._narrow, found))
        return [list(map(page.base.resolve, texts)) for texts in found] if self._is_link else found

    def _texts(self, batch: ItemBatch) -> list[str]:
        page, data, locate = batch.page, batch.page.data, self.locate
        if known := batch.located.get(self):
            return self._decode([data[start:end] for start, end in zip(*known, strict=True)])
        ranges = [locate(page, tag, start, end, None) or (0, 0) for tag, start, end in batch.items]
        return self._decode([data[start:end] for start, end in ranges])


def _text_source(page: Page, tag: int, start: int, end: int, out: None) -> tuple[int, int]:
    return start, end


def _attribute_source(name: bytes) -> CompiledStep:
    match = tags.with_attribute(name).match
    return lambda page, tag, start, end, out: (
        tag >= 0 and (found := match(page.folded, tag)) and found.span(found.lastindex or 0)
    )
