"""Records as flat tables. A list of items is a table of its own, whose `_parent` is a `_row` of the table above."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagelet.formats.columns import Column
from pagelet.wrapper.catalog import Record

ROW, PARENT = "_row", "_parent"


class Rows(NamedTuple):
    """Some items of one table, with their numbers and those of their parents."""

    table: "Table"
    items: Sequence[Record]
    numbers: range
    parents: Sequence[int]


class Table:
    def __init__(self, name: str, columns: Sequence[Column], parent: "Table | None" = None) -> None:
        self.name = name
        self.parent = parent
        self.columns = [column for column in columns if not column.columns]
        self.lists = [(column, Table(column.name, column.columns, self)) for column in columns if column.columns]
        self.count = 0

    def walk(self) -> Iterator["Table"]:
        """It and the tables below it, parents first."""
        yield self
        for _, table in self.lists:
            yield from table.walk()

    def spread(self, items: Sequence[Record], parents: Sequence[int] = ()) -> Iterator[Rows]:
        """The next rows of this table, and those that they bring to the tables below."""
        numbers = range(self.count + 1, self.count + 1 + len(items))
        self.count += len(items)
        yield Rows(self, items, numbers, parents)
        for column, table in self.lists:
            lists = column.cells(items)
            owners = [number for number, inner in zip(numbers, lists, strict=True) for _ in inner]
            yield from table.spread([item for inner in lists for item in inner], owners)
