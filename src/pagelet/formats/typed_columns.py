"""Lays records out in typed columns, for the formats in which a column has one type."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, count, repeat
from types import NoneType
from typing import Any, Literal, NamedTuple

from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import binding_keys, key_column
from pagelet.wrapper.output_schema import Field, Key, as_list, text_of

FORMAT = 1
ColumnType = Literal["text", "integer", "number", "date"]

Lineage = Sequence[Sequence[Record]]
"""For each level from the records down to some items, each item's ancestor on that level."""

_COLUMN_TYPES: dict[str, ColumnType] = {"integer": "integer", "decimal": "number", "price": "number", "date": "date"}
_DIGITS = 15
_INTEGERS = range(-(2**63), 2**63)


class OutputColumn(NamedTuple):
    """A value, a list of values (`repeated`), or a list of items (`columns`)."""

    name: str
    kind: ColumnType = "text"
    repeated: bool = False
    columns: tuple["OutputColumn", ...] = ()
    rest: str | None = None  # The name of a second column, with the text of the values that do not fit the type.
    key: Key | None = None

    def values(self, lineage: Lineage) -> list[Any]:
        if self.key:
            return key_column(self.key, lineage[-1 - self.key.up])
        return list(map(dict.get, lineage[-1], repeat(self.name)))

    def flattened(self, lineage: Lineage) -> tuple[list[int], list[Any]]:
        """The length of each item's list, and the values of all those lists."""
        lists = list(map(as_list, self.values(lineage)))
        return list(map(len, lists)), list(chain.from_iterable(lists))

    def inner(self, lineage: Lineage) -> tuple[list[int], Lineage]:
        """The length of each item's list, and the lineage of those lists' items."""
        lengths, items = self.flattened(lineage)
        return lengths, [*(each_repeated(level, lengths) for level in lineage), items]

    @property
    def parts(self) -> list[tuple[str, ColumnType]]:
        """The name and type of each column that `cells` gives."""
        return [(self.name, self.kind), (self.rest, "text")] if self.rest else [(self.name, self.kind)]

    def cells(self, values: list[Any]) -> list[list[Any]]:
        """The values in the column's type, and for a typed column the texts of those that it cannot hold."""
        if self.kind == "text":
            return [text_cells(values)]
        if _all_fit(self.kind, values):
            typed = [None if value is None else float(value) for value in values] if self.kind == "number" else values
            return [typed, [None] * len(values)]
        typed = list(map(_CELLS[self.kind], values))
        rest = (value if _is_lost(value, cell) else None for value, cell in zip(values, typed, strict=True))
        return [typed, list(map(text_cell, rest))]


def columns_of(shape: Field, about: Sequence[str] = ()) -> tuple[OutputColumn, ...]:
    """The fields, then the metadata named in `about`, then the keys. A typed field is followed by `NAME_text`."""
    extra: dict[str, Key | None] = dict.fromkeys(about) | {f"_{key.name}": key for key in binding_keys(shape)}
    names = UniqueNames([*(field.name for field in shape.fields), *extra])
    columns = []
    for field in shape.fields:
        kind = _COLUMN_TYPES.get(field.type or "", "text")
        rest = None if kind == "text" else names.new(f"{field.name}_text")
        columns.append(OutputColumn(field.name, kind, field.repeated, columns_of(field), rest))
        extra.pop(field.name, None)
    return (*columns, *(OutputColumn(name, key=key) for name, key in extra.items()))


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


def text_cells(values: list[Any]) -> list[Any]:
    return values if _all_fit("text", values) else list(map(text_cell, values))


def is_exact(number: int | Decimal) -> bool:
    """Whether a double gives back the same digits."""
    return len(str(number)) <= _DIGITS or Decimal(f"{float(Decimal(number)):.{_DIGITS}g}") == number


def _all_fit(kind: ColumnType, values: list[Any]) -> bool:
    """A test of the whole column, which is several times as fast as converting each value. False if it is not sure."""
    types = set(map(type, values)) - {NoneType}
    if kind == "text":
        return types <= {str} and not _has_surrogate("".join(filter(None, values)))
    if kind == "number":
        return types <= {Decimal, int, float} and max(map(len, map(str, values)), default=0) <= _DIGITS
    if kind == "integer":
        return types <= {int} and max(map(abs, filter(None, values)), default=0) in _INTEGERS
    return types <= {date}


def _has_surrogate(text: str) -> bool:
    return not text.isascii() and text_cell(text) != text


def _is_lost(value: object, cell: object) -> bool:
    return cell is None or (type(cell) is float and isinstance(value, Decimal | int) and not is_exact(value))


_CELLS: dict[ColumnType, Callable[[object], Any]] = {
    "integer": lambda value: value if type(value) is int and value in _INTEGERS else None,
    "number": lambda value: float(Decimal(value)) if isinstance(value, Decimal | int | float) else None,
    "date": lambda value: value if isinstance(value, date) else None,
}


def each_repeated(values: Iterable[Any], counts: Iterable[int]) -> list[Any]:
    return list(chain.from_iterable(map(repeat, values, counts)))
