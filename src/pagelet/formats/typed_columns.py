"""Lays records out in typed columns, for the formats in which a column has one type.

In flat formats, a list of items is a table of its own, whose `_parent` is a `_row` of the parent table.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, count
from typing import Any, Literal, NamedTuple

from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import binding_keys
from pagelet.wrapper.output_schema import Field, as_list, text_of

FORMAT = 1
ROW, PARENT = "_row", "_parent"
ColumnType = Literal["text", "integer", "number", "date"]

_COLUMN_TYPES: dict[str | None, ColumnType] = {
    "integer": "integer",
    "decimal": "number",
    "price": "number",
    "date": "date",
}
_DIGITS = 15
_INTEGERS = range(-(2**63), 2**63)


class OutputColumn(NamedTuple):
    """A value, a list of values (`repeated`), or a list of items (`columns`)."""

    name: str
    field: str  # The record's key for the value.
    kind: ColumnType = "text"
    repeated: bool = False
    columns: tuple["OutputColumn", ...] = ()
    rest_of: ColumnType | None = None  # If set, this column has the text of the values that do not fit that type.

    def cells(self, items: Sequence[Record]) -> list[Any]:
        """The column's value in each item, converted to its type. A list of items is left as it is."""
        values = [item.get(self.field) for item in items]
        if self.columns:
            return list(map(as_list, values))
        cell = _fallback_text(self.rest_of) if self.rest_of else _CELLS[self.kind]
        return [list(map(cell, as_list(value))) for value in values] if self.repeated else list(map(cell, values))


def columns_of(shape: Field, about: Sequence[str] = ()) -> tuple[OutputColumn, ...]:
    """The fields, then the metadata named in `about`, then the keys. A typed field is followed by `NAME_text`."""
    extra = dict.fromkeys([*about, *(f"_{key.name}" for key in binding_keys(shape))])
    names = UniqueNames([*(field.name for field in shape.fields), *extra])
    columns = []
    for field in shape.fields:
        kind = _COLUMN_TYPES.get(field.type, "text")
        columns.append(
            OutputColumn(field.name, field.name, kind, field.repeated, columns_of(field) if field.fields else ())
        )
        if kind != "text":
            columns.append(
                OutputColumn(names.new(f"{field.name}_text"), field.name, repeated=field.repeated, rest_of=kind)
            )
        extra.pop(field.name, None)
    return (*columns, *(OutputColumn(name, name) for name in extra))


class UniqueNames:
    """Makes names that differ by more than letter case, as SQLite and spreadsheets require."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def new(self, wanted: str) -> str:
        candidates = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        name = next(candidate for candidate in candidates if candidate.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def text_cell(value: object) -> str | None:
    if value is None or (isinstance(value, str) and value.isascii()):
        return value
    return text_of(value).encode(errors="replace").decode()  # UTF-8 has no lone surrogates.


def is_exact(number: int | Decimal) -> bool:
    """Whether a double gives back the same digits."""
    return len(str(number)) <= _DIGITS or Decimal(f"{float(Decimal(number)):.{_DIGITS}g}") == number


def _integer(value: object) -> int | None:
    return value if type(value) is int and value in _INTEGERS else None


def _number(value: object) -> float | None:
    return float(Decimal(value)) if isinstance(value, (Decimal, int, float)) else None


def _date(value: object) -> date | None:
    return value if isinstance(value, date) else None


def _fallback_text(kind: ColumnType) -> Callable[[object], str | None]:
    typed = _CELLS[kind]

    def fallback(value: object) -> str | None:
        is_rounded = kind == "number" and isinstance(value, (Decimal, int)) and not is_exact(value)
        return text_cell(value) if is_rounded or typed(value) is None else None

    return fallback


_CELLS: dict[ColumnType, Callable[[object], Any]] = {
    "text": text_cell,
    "integer": _integer,
    "number": _number,
    "date": _date,
}


class TableRows(NamedTuple):
    """Some items of one table, with their numbers and those of their parents."""

    table: "FlatTable"
    items: Sequence[Record]
    numbers: range
    parents: Sequence[int]


class FlatTable:
    def __init__(self, name: str, columns: Sequence[OutputColumn], parent: "FlatTable | None" = None) -> None:
        self.name = name
        self.parent = parent
        self.columns = [column for column in columns if not column.columns]
        self.lists = [(column, FlatTable(column.name, column.columns, self)) for column in columns if column.columns]
        self.count = 0

    def walk(self) -> Iterator["FlatTable"]:
        """This table and its descendants, parents first."""
        yield self
        for _, table in self.lists:
            yield from table.walk()

    def flatten(self, items: Sequence[Record], parents: Sequence[int] = ()) -> Iterator[TableRows]:
        """Numbers the items as this table's next rows, and yields them and their rows in the child tables."""
        numbers = range(self.count + 1, self.count + 1 + len(items))
        self.count += len(items)
        yield TableRows(self, items, numbers, parents)
        for column, table in self.lists:
            lists = column.cells(items)
            parent_numbers = [number for number, inner in zip(numbers, lists, strict=True) for _ in inner]
            yield from table.flatten([item for inner in lists for item in inner], parent_numbers)
