"""Fields whose changes say nothing about the records, and that the user may want to ignore."""

from collections import Counter
from collections.abc import Collection, Sequence

from pagelet.changes.comparable_records import ComparisonTable
from pagelet.changes.models import Change
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import changes_by_itself
from pagelet.wrapper.output_schema import text_of

NOISY_SHARE = 0.8
MIN_RECORDS = 3  # For a share of them to mean anything.
SAMPLE = 50  # Edits of a field whose values are looked at.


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
                    ticking[name] += changes_by_itself(name, text_of(edit.old)) and changes_by_itself(
                        name, text_of(edit.new)
                    )

    def is_noisy(name: str, count: int) -> bool:
        filled = len(kept) - list(map(table.columns[top_fields[name]].__getitem__, kept)).count(None)
        return count >= max(MIN_RECORDS, NOISY_SHARE * filled) or ticking[name] >= NOISY_SHARE * min(count, SAMPLE)

    return tuple(name for name, count in edited_in.items() if is_noisy(name, count))


def unshared_fields(old: Sequence[Record], new: Sequence[Record], names: Collection[str]) -> tuple[str, ...]:
    """The fields that only one version has. Such a field makes every record differ."""

    def is_only_in(records: Sequence[Record], other: Sequence[Record], name: str) -> bool:
        return not any(name in record for record in other) and all(name in record for record in records)

    if min(len(old), len(new)) < MIN_RECORDS:
        return ()
    return tuple(name for name in names if is_only_in(old, new, name) or is_only_in(new, old, name))
