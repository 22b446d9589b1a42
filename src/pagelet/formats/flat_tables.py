"""Formats of flat tables. A list of items is a table of its own, whose `_parent` is a `_row` of the parent table."""

import shutil
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pagelet.formats.typed_columns import Lineage, OutputColumn, columns_of, each_repeated
from pagelet.formats.writer_base import Writer
from pagelet.wrapper.catalog import Record

ROW, PARENT = "_row", "_parent"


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


class TableWriter(Writer):
    """Its library needs a file of its own, which is copied to the output at the end."""

    is_binary = True

    def begin(self, first: Record) -> None:
        self.file = Path(self.resources.enter_context(TemporaryDirectory(prefix="pagelet-")), "records")
        self.root = FlatTable(self.schema.name, columns_of(self.schema.record, self.schema.about))

    def add(self, records: Sequence[Record]) -> None:
        self._add_items(self.root, [records], ())

    def end(self, reasons: Sequence[str]) -> None:
        with self.file.open("rb") as file:
            shutil.copyfileobj(file, self.stream)

    def _add_items(self, table: FlatTable, lineage: Lineage, parents: Sequence[int]) -> None:
        numbers = range(table.count + 1, table.count + 1 + len(lineage[-1]))
        table.count += len(numbers)
        self.add_rows(table, lineage, numbers, parents)
        for column, inner_table in table.lists:
            lengths, inner = column.inner(lineage)
            self._add_items(inner_table, inner, each_repeated(numbers, lengths))

    @abstractmethod
    def add_rows(self, table: FlatTable, lineage: Lineage, numbers: range, parents: Sequence[int]) -> None:
        """Write some items of one table, with their numbers and those of their parents."""
