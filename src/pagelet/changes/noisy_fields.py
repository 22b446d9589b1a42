"""Fields whose changes say nothing about the records, and that the user may want to ignore."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import islice
from math import isclose

from pagelet.changes.comparable_records import ComparisonTable
from pagelet.changes.models import Change
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import changes_by_itself
from pagelet.wrapper.numbers import MARKS, number_in
from pagelet.wrapper.output_schema import text_of

NOISY_SHARE = 0.8
MIN_RECORDS = 3  # For a share of them to mean anything.
SAMPLE = 50  # Edits of a field whose values are looked at.

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_EXPONENT = re.compile(r"-?[0-9](?:[.,][0-9]+)?E[+-][0-9]{1,2}")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def noisy_fields(table: ComparisonTable, changes: Sequence[Change], kept: Sequence[int]) -> tuple[str, ...]:
    """The fields that changed in nearly all the `kept` records that have them, or that are clocks or counters."""
    edited_in: Counter[str] = Counter()
    ticking: Counter[str] = Counter()
    top_fields = {}
    for change in changes:
        for top in change.fields:
            edits = dict(Change("update", None, None, (top,)).edits()) if top.items else {top.field: top}
            for name, edit in edits.items():
                # Skip a field that was added or removed, and a list whose change is in a field of its items.
                if edit.old is None or edit.new is None or any(item.fields for item in edit.items):
                    continue
                top_fields[name] = top.field
                edited_in[name] += 1
                if edited_in[name] <= SAMPLE and not edit.items:
                    ticking[name] += all(changes_by_itself(name, text_of(side)) for side in (edit.old, edit.new))

    def is_noisy(name: str, count: int) -> bool:
        filled = len(kept) - list(map(table.columns[top_fields[name]].__getitem__, kept)).count(None)
        return count >= max(MIN_RECORDS, NOISY_SHARE * filled) or ticking[name] >= NOISY_SHARE * min(count, SAMPLE)

    return tuple(name for name, count in edited_in.items() if is_noisy(name, count))


def respelled_fields(changes: Sequence[Change]) -> tuple[str, ...]:
    """The fields in which most changes leave a number or a date as it was, as saving a file in a spreadsheet does."""
    edits = defaultdict(list)
    for change in islice((change for change in changes if change.fields), SAMPLE):
        for edit in change.fields:
            old, new = text_of(edit.old), text_of(edit.new)
            edits[edit.field].append(_respells(old, new) or _respells(new, old))
    return tuple(name for name, are_same in edits.items() if 2 * sum(are_same) >= len(are_same))


def _respells(plain: str, other: str) -> bool:
    """Whether `plain` is a number or a date as pagelet writes it, and `other` may be the same in another notation."""
    if _NUMBER.fullmatch(plain):
        if _EXPONENT.fullmatch(other):
            return isclose(float(plain), float(other.replace(",", ".")), rel_tol=0.01)
        number = number_in(other)
        return number is not None and Decimal(plain) in map(number.value, MARKS)
    if not _DAY.fullmatch(plain) or _DAY.fullmatch(other):
        return False
    numbers = set(map(int, re.findall(r"\d{1,9}", other)))
    with suppress(ValueError):
        day = date.fromisoformat(plain)
        is_serial = numbers == {(day - _SPREADSHEET_EPOCH).days}
        return is_serial or (len(numbers) > 1 and day.day in numbers <= {day.year, day.year % 100, day.month, day.day})
    return False


def unshared_fields(old: Sequence[Record], new: Sequence[Record], names: Collection[str]) -> tuple[str, ...]:
    """The fields that only one version has. Such a field makes every record differ."""

    def is_only_in(records: Sequence[Record], other: Sequence[Record], name: str) -> bool:
        return not any(name in record for record in other) and all(name in record for record in records)

    if min(len(old), len(new)) < MIN_RECORDS:
        return ()
    return tuple(name for name in names if is_only_in(old, new, name) or is_only_in(new, old, name))
