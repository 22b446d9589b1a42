"""An SQLite database: a table of records, and one for each list of items. A list of values is a JSON array.

A partial run has one more table, `_partial`, with a row for each reason.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self

from pagelet.formats.flat_tables import PARENT, ROW, FlatTable, TableWriter
from pagelet.formats.json_records import PARTIAL, encode
from pagelet.formats.typed_columns import FORMAT, Lineage, OutputColumn, UniqueNames, text_cell
from pagelet.formats.writer_base import FormatError, LimitError
from pagelet.wrapper.catalog import Record

APPLICATION_ID = int.from_bytes(b"PGLR")
MAX_COLUMNS = 2_000  # SQLite's default limit.

_MAGIC = b"SQLite format 3\0"
_MARKER = "/* pagelet */"  # Kept in a table's definition, to tell our tables from those added later.
_TYPES = {"text": "TEXT", "integer": "INTEGER", "number": "REAL", "date": "DATE"}


class SqliteWriter(TableWriter):
    def __enter__(self) -> Self:
        if self.path and self.path.is_file():
            _refuse_to_replace_other_data(self.path)
        return super().__enter__()

    def begin(self, first: Record) -> None:
        super().begin(first)
        names = UniqueNames([PARTIAL])
        self.names = {table: _quoted(names.new(_unreserved(table.name))) for table in self.root.walk()}
        with _as_os_error():
            self.database = self.resources.enter_context(closing(sqlite3.connect(self.file)))
            # The file is temporary, so it needs no protection from a crash.
            self.database.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
            )
            for table in self.root.walk():
                self._create(table)

    def add_rows(self, table: FlatTable, lineage: Lineage, numbers: range, parents: Sequence[int]) -> None:
        cells = [part for column in table.columns for part in _cells(column, lineage)]
        cells += [numbers, parents] if table.parent else [numbers]
        insert = f"INSERT INTO {self.names[table]} VALUES ({', '.join('?' * len(cells))})"
        with _as_os_error():
            self.database.executemany(insert, zip(*cells, strict=True))

    def end(self, reasons: Sequence[str]) -> None:
        with _as_os_error():
            for number, table in enumerate(self.root.walk()):
                if table.parent:
                    self.database.execute(f"CREATE INDEX {PARENT}_{number} ON {self.names[table]} ({PARENT})")
            if reasons:
                self.database.execute(f"CREATE TABLE {PARTIAL} ({_MARKER} reason TEXT)")
                self.database.executemany(f"INSERT INTO {PARTIAL} VALUES (?)", zip(map(text_cell, reasons)))
            self.database.commit()
        super().end(reasons)

    def _create(self, table: FlatTable) -> None:
        names = UniqueNames([ROW, PARENT])
        columns = [
            f"{_quoted(names.new(name))} {'TEXT' if column.repeated else _TYPES[kind]}"
            for column in table.columns
            for name, kind in column.parts
        ]
        columns.append(f"{ROW} INTEGER PRIMARY KEY")
        if table.parent:
            columns.append(f"{PARENT} INTEGER NOT NULL REFERENCES {self.names[table.parent]} ({ROW})")
        if len(columns) > MAX_COLUMNS:
            raise LimitError(f"{table.name!r} has {len(columns):,} columns, and an SQLite table holds {MAX_COLUMNS:,}")
        self.database.execute(f"CREATE TABLE {self.names[table]} ({_MARKER} {', '.join(columns)})")


def _cells(column: OutputColumn, lineage: Lineage) -> list[Sequence[Any]]:
    if column.repeated:
        lengths, values = column.flattened(lineage)
        bounds = list(pairwise(accumulate(lengths, initial=0)))
        return [[encode(part[start:end]).decode() for start, end in bounds] for part in column.cells(values)]
    typed, *rest = column.cells(column.values(lineage))
    return [[day and day.isoformat() for day in typed] if column.kind == "date" else typed, *rest]


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""').replace("\0", " "))


def _unreserved(name: str) -> str:
    return f"_{name}" if name.lower().startswith("sqlite_") else name


@contextmanager
def _as_os_error() -> Iterator[None]:
    """A full disk is then reported as it is for any other format."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from error


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _refuse_to_replace_other_data(path: Path) -> None:
    """Raises if the database has other tables, because users expect it to gain a table and not be replaced."""
    try:
        if not is_sqlite(path):
            return
        with closing(sqlite3.connect(path)) as database:
            tables = database.execute("SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view')").fetchall()
    except (OSError, sqlite3.Error) as error:
        raise FormatError(f"Cannot tell what {path} holds: {error}. Remove it, or name another file.") from error
    for name, sql in tables:
        if _MARKER not in sql and not name.startswith("sqlite_"):
            raise FormatError(f"{path} is a database whose table {name!r} would be lost. Name another file.")
    if Path(f"{path}-wal").exists():  # SQLite would apply the old log to the new file.
        raise FormatError(f"{path} is open in another program. Close it there, or name another file.")
