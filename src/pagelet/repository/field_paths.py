"""The fields of a search's records, by the dotted names that users give them, and their types."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from pagelet.changes import Change
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Field, as_list, unknown_field


def named_fields(shape: Field, prefix: str = "") -> Iterator[tuple[str, Field]]:
    for field in shape.fields:
        yield prefix + field.name, field
        yield from named_fields(field, f"{prefix}{field.name}.")


def check_names(names: Iterable[str], *shapes: Field) -> None:
    """Rejects a misspelt field name, which would otherwise be silently ignored."""
    known = {name: None for shape in shapes for name, _ in named_fields(shape)}
    for name in names:
        if name not in known:
            raise unknown_field(name, list(known))


def retyped(shape: Field, records: Sequence[Record]) -> Sequence[Record]:
    """Restores dates and decimals in place. JSON has no dates, and reads a round price as an integer."""
    for field in shape.fields:
        if field.fields:
            retyped(
                field,
                [item for record in records for item in as_list(record.get(field.name)) if isinstance(item, dict)],
            )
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
        with suppress(ValueError, TypeError):
            day = date.fromisoformat(value)
            return day if day.isoformat() == value else value
    return Decimal(value) if isinstance(value, int) else value
