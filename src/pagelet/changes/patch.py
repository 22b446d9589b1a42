"""Applies changes to the old version that they were computed from."""

from collections.abc import Iterable, Sequence
from typing import Any

from pagelet.changes.comparable_records import ComparisonTable
from pagelet.changes.models import Change, FieldChange
from pagelet.errors import PageletError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import as_list


class DeltaError(PageletError):
    """Changes do not belong to the records that they are applied to."""

    def __init__(self, position: int | None) -> None:
        super().__init__(f"The change at position {position} does not fit these records. Apply it to its own OLD.")


def patched(items: Sequence[Any], changes: Iterable[Change]) -> list[Any]:
    """The new version, in the old one's order and with the inserts last."""
    kept = dict(enumerate(item for item in items if item is not None))
    inserted = []
    for change in changes:
        if change.change == "insert":
            inserted.append(change.new)
            continue
        if change.position not in kept:
            raise DeltaError(change.position)
        item = kept[change.position]
        if change.change == "delete" and _same(item, change.old):
            del kept[change.position]
        elif change.change == "update" and _applies_to(item, change.fields):
            kept[change.position] = edited(item, change.fields, change.new)
        else:
            raise DeltaError(change.position)
    return [*kept.values(), *inserted]


def edited(record: Record, edits: Iterable[FieldChange], new: Record) -> Record:
    """`record` after `edits`, with the keys and other `_` entries of `new`."""
    values = {edit.field: _edited_value(record.get(edit.field), edit) for edit in edits}
    return record | values | {name: value for name, value in new.items() if name.startswith("_")}


def _edited_value(value: Any, edit: FieldChange) -> Any:
    if not edit.items:
        return edit.new
    items = patched(as_list(value), edit.items)
    return items[0] if isinstance(value, dict) and len(items) == 1 else items


def _applies_to(item: object, edits: Iterable[FieldChange]) -> bool:
    return isinstance(item, dict) and all(edit.items or _same(item.get(edit.field), edit.old) for edit in edits)


def _same(left: object, right: object) -> bool:
    if left == right:
        return True
    table = ComparisonTable([left, right], 1)
    return all(first == second for first, second in table.columns.values())
