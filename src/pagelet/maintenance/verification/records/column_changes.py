"""Compares the columns of two pages of one list, for faults that neither page shows by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from pagelet.maintenance.verification.fill_rate import LONG_STREAK, FillRate
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import skeleton_of
from pagelet.maintenance.verification.value_patterns import USUAL
from pagelet.page import Page
from pagelet.rules import Span
from pagelet.wrapper.catalog import Record

HEADING_BYTES = 2_000  # Before the first record.
BLANK = 0.75  # The share of a page's records. In the others, the rules may take a neighbouring text.

_TEXT = re.compile(rb"> *+([^<>]+)")
_UNLINKED_TEXT = re.compile(rb"<(?!a )[^<>]*+> *+([^<>]+)")  # Links may be shuffled.


class Rows(NamedTuple):
    page: Page
    records: Sequence[Record]
    spans: Sequence[Span]

    def skeletons(self) -> list[bytes]:
        return [skeleton_of(self.page.folded[span.start : span.end]) for span in self.spans]

    def is_built_like(self, other: "Rows") -> bool:
        return 2 * sum(map(set(other.skeletons()).__contains__, self.skeletons())) > len(self.spans)

    def headings(self) -> list[bytes]:
        """The texts right before the first record, about as many as it has itself."""
        folded, first = self.page.folded, self.spans[0]
        before = _UNLINKED_TEXT.findall(folded, max(0, first.opening - HEADING_BYTES), first.opening)
        return before[-1 - len(_TEXT.findall(folded, first.opening, first.end)) :]


def column_changes(rates: Sequence[FillRate], before: Rows, now: Rows) -> Iterator[str]:
    """`before` is the page that led to `now`."""
    fields = [rate.expected for rate in rates]
    for field, rate in zip(fields, rates, strict=True):
        earlier_blanks = rate.seen - rate.filled - len(now.records)  # The rate's counts include this page.
        blank = _stand_in(field, now)
        is_blanked = earlier_blanks < LONG_STREAK and _is_blanked(field, before, now, blank)
        # A record that is built otherwise may lack a field, unless every earlier record had it.
        if is_blanked and (now.is_built_like(before) or (earlier_blanks == 0 and rate.streak > 0)):
            shown = repr(blank[:40]) if blank else "blank"
            yield f"{field.node.name} is {shown} in most of its records, unlike on the page before"
    if any(field.is_unmarked and not field.profile.heading for field in fields):
        old, new = before.headings(), now.headings()
        if old != new and sorted(old) == sorted(new) and now.is_built_like(before):
            yield "its column headings are in another order than on the page before, so fields may be exchanged"


def _stand_in(field: ExpectedField, rows: Rows) -> str | None:
    """A text of another category that fills the column, as "Members only" may in place of prices."""
    name = field.node.name
    text = rows.records[0].get(name) if field.is_text else None
    is_constant = text and all(record.get(name) == text for record in rows.records)
    return text if text and is_constant and field.is_foreign(text) else None


def _is_blanked(field: ExpectedField, before: Rows, now: Rows, stand_in: str | None) -> bool:
    """Records that lack a value may all come last, but they seldom begin just where a page does."""
    name = field.node.name
    if not field.is_usual or getattr(field.node.definition, "heading_level", None):
        return False
    blank = [record for record in now.records if record.get(name) == stand_in]
    if len(blank) < max(LONG_STREAK, BLANK * len(now.records)) or before.records[-1].get(name) in (None, stand_in):
        return False
    pinned = takewhile(lambda record: record is not blank[0], now.records)
    if not all(any(record.items() <= earlier.items() for earlier in before.records) for record in pinned):
        return False
    values = [value for record in before.records if (value := record.get(name)) not in (None, stand_in)]
    return len(values) >= USUAL * len(before.records) and not _is_sorted(values)


def _is_sorted(values: Sequence[object]) -> bool:
    """As text, or by their digits. A list that is sorted by a field puts the records without it last."""
    texts = [f"{value:.2f}" if isinstance(value, float) else str(value).casefold() for value in values]
    numbers = ["".join(filter(str.isdecimal, text)).zfill(20) for text in texts]
    return any(
        all(a <= b for a, b in pairwise(keys)) or all(a >= b for a, b in pairwise(keys))
        for keys in (texts, numbers)
        if len(set(keys)) > 1 or keys is texts
    )
