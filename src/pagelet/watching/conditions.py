"""Conditions that select the changes to report: `new`, `price fell by 10%`, `new and price < 5000`."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from pagelet.changes import Change, Diff, Kind
from pagelet.changes.models import LABELS
from pagelet.errors import UsageError
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.numbers import MARKS, DecimalMark, number_in
from pagelet.wrapper.output_schema import text_of

_KINDS: dict[str, Kind] = {word: kind for kind, label in LABELS.items() for word in (kind, label)}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_AND = re.compile(r'\s+and\s+(?=(?:[^"]*"[^"]*")*[^"]*$)', re.I)  # Outside quotes.
_FIELD = r'(?P<field>"[^"]+"|.+?)'
_FORMS = [
    re.compile(form, re.I)
    for form in (
        rf"{_FIELD}\s*(?P<verb><=|>=|!=|<|>|=)=?\s*(?P<value>.+)",
        rf"{_FIELD}\s+(?P<verb>contains)\s+(?P<value>.+)",
        rf"{_FIELD}\s+(?P<verb>fell|rose)(?:\s+(?:by\s+)?(?P<value>.+))?",
        rf"{_FIELD}\s+(?P<verb>changed)(?P<value>)",
    )
]
_USAGE = (
    "Write new, gone, changed, 'FIELD changed', 'FIELD fell', 'FIELD rose by 10%', 'FIELD < 500', 'FIELD = TEXT'"
    " or 'FIELD contains TEXT', and join them with 'and'."
)


class NumberReader:
    """Reads a column's values as numbers, so that `$999` is less than `$1,299`. A date becomes its day number.

    `1.299` groups thousands, unless other values show that the point marks decimals.
    """

    def __init__(self, column: Iterable[object] = ()) -> None:
        readings = (_readings(value) for value in column if isinstance(value, str))
        votes = Counter(mark for marks in readings if len(marks) == 1 for mark in marks)
        self._mark = max(votes, key=votes.__getitem__, default=None)

    def of(self, value: object) -> Decimal | None:
        if isinstance(value, int | Decimal):
            return Decimal(value)
        if not isinstance(value, str | date):
            return None
        text = text_of(value)
        with suppress(ValueError):
            if text[4:5] == "-":
                return Decimal(date.fromisoformat(text).toordinal())
        readings = _readings(text)
        if self._mark in readings:
            return readings[self._mark]
        return max(readings.values(), key=abs, default=None)


def _readings(text: str) -> dict[DecimalMark, Decimal]:
    numeral = number_in(text)
    return {mark: value for mark in MARKS if numeral and (value := numeral.value(mark)) is not None}


@dataclass(frozen=True)
class Term:
    verb: str
    field: str | None = None
    value: str = ""

    @property
    def needs_numbers(self) -> bool:
        return self.verb in ("fell", "rose", *_COMPARISONS)

    def holds(self, change: Change, reader: NumberReader) -> bool:
        if self.field is None:
            return change.change == _KINDS[self.verb]
        edits = [edit for name, edit in change.edits() if name == self.field]
        if self.verb == "changed":
            return bool(edits)
        if self.verb in ("fell", "rose"):
            return any(self._has_moved(reader.of(edit.old), reader.of(edit.new)) for edit in edits)
        found = any(self._matches_value(value, reader) for value in values_of(change.item, self.field))
        return not found if self.verb == "!=" else found

    def _has_moved(self, old: Decimal | None, new: Decimal | None) -> bool:
        if old is None or new is None:
            return False
        threshold = NumberReader().of(self.value) or Decimal(0)
        distance = old - new if self.verb == "fell" else new - old
        return distance > 0 and distance >= (abs(old) * threshold / 100 if self.value.endswith("%") else threshold)

    def _matches_value(self, value: Any, reader: NumberReader) -> bool:
        text, wanted = text_of(value).casefold(), self.value.casefold()
        if self.verb == "contains":
            return wanted in text
        number, limit = reader.of(value), NumberReader().of(self.value)
        if self.verb in _COMPARISONS:
            return number is not None and limit is not None and bool(_COMPARISONS[self.verb](number, limit))
        # Compare as numbers only if there are no letters: `model = A4` must not match Q4.
        return text == wanted or (number is not None and number == limit and not any(map(str.isalpha, wanted)))


Condition = tuple[Term, ...]
"""A condition holds when all its terms do."""


def parse(text: str) -> Condition:
    return tuple(map(_term, _AND.split(text.strip())))


def matching_changes(diff: Diff, conditions: Sequence[Condition]) -> Diff:
    """The changes that meet any of the conditions. With none, all of them."""
    if not conditions:
        return diff
    readers = {term.field: NumberReader(_column(diff, term.field)) for terms in conditions for term in terms}

    def is_wanted(change: Change) -> bool:
        return any(all(term.holds(change, readers[term.field]) for term in terms) for terms in conditions)

    return replace(diff, changes=list(filter(is_wanted, diff)))


def warnings(diff: Diff, conditions: Sequence[Condition]) -> Iterator[str]:
    """Warns of each numeric condition that can never hold, because its field has no numbers."""
    for field in dict.fromkeys(term.field for terms in conditions for term in terms if term.needs_numbers):
        column = _column(diff, field)
        if column and all(NumberReader().of(value) is None for value in column):
            example = text_of(column[0])[:60]
            yield f"{field!r} has values such as {example!r}, which are not one number, so its condition cannot hold."


def values_of(record: Any, field: str) -> list[Any]:
    return values_at([record], (field,) if field in record else tuple(field.split(".")))


def _column(diff: Diff, field: str | None) -> list[Any]:
    sides = (side for change in diff for side in (change.old, change.new) if side)
    return [value for side in sides for value in values_of(side, field)] if field else []


def _term(text: str) -> Term:
    if text.lower() in _KINDS:
        return Term(text.lower())
    matches = [match for form in _FORMS if (match := form.fullmatch(text))]
    if not matches:
        raise UsageError(f"{text!r} is not a condition. {_USAGE}")
    match = min(matches, key=lambda match: match.start("verb"))
    term = Term(match["verb"].lower(), match["field"].strip('"'), (match["value"] or "").strip('"'))
    if term.needs_numbers and term.value and NumberReader().of(term.value) is None:
        raise UsageError(f"In {text!r}, {term.value!r} is not a number or a date. Write it like 1500.50 or 2025-01-31.")
    return term
