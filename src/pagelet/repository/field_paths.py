"""The fields of a search's records, by the dotted names that users give them, and their types."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from pagelet.changes import Change
from pagelet.changes.value_types import parsed
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.output_schema import Field, unknown_field


def _dotted_names(shape: Field, prefix: str = "") -> Iterator[str]:
    for field in shape.fields:
        yield prefix + field.name
        yield from _dotted_names(field, f"{prefix}{field.name}.")


def check_names(names: Iterable[str], *shapes: Field) -> None:
    """Rejects a misspelt field name, which would otherwise be silently ignored."""
    known = {name: None for shape in shapes for name in _dotted_names(shape)}
    for name in names:
        if name not in known:
            raise unknown_field(name, list(known))


def retyped(shape: Field, records: Sequence[Record]) -> Sequence[Record]:
    """Restores dates and decimals in place. JSON has no dates, and reads a round price as an integer."""
    for field in shape.fields:
        if field.fields:
            retyped(field, [item for item in values_at(records, (field.name,)) if isinstance(item, dict)])
        elif field.type in ("date", "price", "decimal"):
            for record in records:
                if field.name in record:
                    record[field.name] = _typed(field, record[field.name])
    return records


def retyped_change(shape: Field, change: Change) -> Change:
    retyped(shape, [side for side in (change.old, change.new) if side])
    edits = (replace(edit, old=change.old.get(edit.field), new=change.new.get(edit.field)) for edit in change.fields)
    return replace(change, fields=tuple(edits))


def _typed(field: Field, value: Any) -> Any:
    if isinstance(value, list):
        return [_typed(field, item) for item in value]
    if field.type == "date":
        return parsed(value, "date") if isinstance(value, str) else value
    return Decimal(value) if isinstance(value, int) else value
