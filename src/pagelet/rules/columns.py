"""Reads one rule's values in all the items of a list, so that their texts are decoded in one call."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.page.text import attribute_texts, hrefs, read_texts
from pagelet.rules.language import Rule, Step
from pagelet.rules.matcher import Matcher, Span, chain, split_rule
from pagelet.rules.read_values import EMBEDDED_VERBS, narrower, reads_href
from pagelet.rules.rule_dependencies import traceable_prefix
from pagelet.rules.steps import CompiledStep

_NEEDING_NO_TAG = frozenset({"SkipTo", "BackTo", "Each", "EachChild", "Child", "Without"})
"""The steps that read only a span's content, and find nothing in an empty one."""


class ItemBatch(NamedTuple):
    """The items of one list on one page."""

    page: Page
    items: Sequence[Span]
    located: Mapping["Column", tuple[list[int], list[int]]] = {}  # Where values start and end, if that is known.


class _Reading(NamedTuple):
    """What a rule's reading steps do."""

    is_batched: bool  # Whether they begin with a span's text or attribute, which can be decoded with the others.
    attribute: bytes
    narrowing: Rule
    is_link: bool

    @classmethod
    def of(cls, steps: Rule) -> "_Reading":
        is_link = bool(steps) and steps[-1].verb == "Link"
        opening, *narrowing = (steps[:-1] if is_link else steps) or [Step("Text")]
        is_embedded = any(step.verb in EMBEDDED_VERBS for step in narrowing)
        is_batched = opening.verb in ("Text", "Attribute") and not is_embedded
        attribute = str(opening.argument).encode().lower() if opening.verb == "Attribute" else b""
        return cls(is_batched, attribute, tuple(narrowing) if is_batched else (), is_link)


def _split_at_prefix(
    matcher: Matcher, is_batched: bool, wildcards: Mapping[str, str]
) -> tuple[Rule | None, Matcher | None]:
    """The first steps, if a layout can stand in for them, and the rest, unless only a batched reading is left."""
    finding, _ = split_rule(matcher.rule)
    prefix = traceable_prefix(finding)
    if prefix == finding and is_batched:
        return prefix, None
    rest = matcher.rule[len(prefix) :]
    return (prefix, Matcher(rest, wildcards)) if prefix and rest[0].verb in _NEEDING_NO_TAG else (None, matcher)


class Column:
    """`locate` runs the `prefix`, and `source` gives the part of its span that is read: content or `attribute`."""

    def __init__(self, matcher: Matcher, wildcards: Mapping[str, str]) -> None:
        _, reading = split_rule(matcher.rule)
        self._is_batched, attribute, narrowing, self._is_link = _Reading.of(reading)
        self._narrow = narrower(narrowing, wildcards) if narrowing else None
        self._read = _attribute_source(attribute) if attribute else _content
        self._decode = hrefs if reads_href(reading) else attribute_texts if attribute else read_texts
        self.prefix, self._rest = _split_at_prefix(matcher, self._is_batched, wildcards)
        self.attribute, self.source = (b"", _content) if self._rest else (attribute, self._read)
        self.locate = chain(self.prefix or (), wildcards, self.source)

    def first(self, batch: ItemBatch) -> list[str | None]:
        """Each item's first value."""
        if self._rest:
            first, page = self._rest.first, batch.page
            return [first(page, tag, start, end, None) or None for tag, start, end in self._parents(batch)]
        if self._narrow:
            return [values[0] if values else None for values in self.every(batch)]
        texts = self._texts(batch.page, self._ranges(batch))
        if self._is_link:
            resolve = batch.page.base.resolve
            return [resolve(text) if text else None for text in texts]
        return [text or None for text in texts]

    def every(self, batch: ItemBatch) -> list[list[str]]:
        """Each item's values."""
        page = batch.page
        if not self._rest:
            found = [[text] if text else [] for text in self._texts(page, self._ranges(batch))]
        elif self._is_batched:
            groups = [self._rest.spans(page, parent) for parent in self._parents(batch)]
            ranges = [self._read(page, *span, None) or (0, 0) for group in groups for span in group]
            texts = iter(self._texts(page, ranges))
            found = [list(filter(None, islice(texts, len(group)))) for group in groups]
        else:
            return [self._rest.values(page, parent) for parent in self._parents(batch)]
        if self._narrow:
            found = list(map(self._narrow, found))
        return [list(map(page.base.resolve, texts)) for texts in found] if self._is_link else found

    def _parents(self, batch: ItemBatch) -> Sequence[tuple[int, int, int]]:
        return batch.items if self.prefix is None else [(-1, start, end) for start, end in self._ranges(batch)]

    def _ranges(self, batch: ItemBatch) -> Iterable[tuple[int, int]]:
        if known := batch.located.get(self):
            return zip(*known, strict=True)
        return [self.locate(batch.page, *item, None) or (0, 0) for item in batch.items]

    def _texts(self, page: Page, ranges: Iterable[tuple[int, int]]) -> list[str]:
        data = page.data
        return self._decode([data[start:end] for start, end in ranges])


def _content(page: Page, tag: int, start: int, end: int, out: None) -> tuple[int, int]:
    return start, end


def _attribute_source(name: bytes) -> CompiledStep:
    match = tags.with_attribute(name).match
    return lambda page, tag, start, end, out: (
        tag >= 0 and (found := match(page.folded, tag)) and found.span(found.lastindex or 0)
    )
