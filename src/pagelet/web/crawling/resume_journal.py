"""What a crawl has read so far, in SQLite, so that a broken run can be resumed.

It holds records and page URLs, and never a cookie, a form's data or a secret.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from pagelet.errors import PageletError, UsageError
from pagelet.option_names import option
from pagelet.wrapper.catalog import Record

FORMAT = 1
_COMMIT_EVERY = 0.25  # Seconds: about the most work that a kill can undo.
_TABLES = """
    create table run (identity integer);
    create table pieces (start, number, position, content, primary key (start, number, position));
    create table pages (start, number, url, digest, size, total, primary key (start, number));
    create table ends (start primary key, pages);
"""


class JournalError(PageletError):
    """The journal cannot be read or written."""

    advises_resume = True


class ResultPage(NamedTuple):
    """What the journal keeps of one result page, apart from its records."""

    start: int  # Which source or query's chain.
    number: int  # From 1.
    url: str
    digest: int
    size: int  # The records that it shows.
    total: int | None  # The results that it says there are.


class Journal:
    def __init__(self, path: Path, identity: int, *, resume: bool) -> None:
        """`identity` stands for the wrapper, the sources and the queries: a journal fits no other run."""
        self._path = path
        self._committed = 0.0
        self._is_discarded = False
        with self._reporting():
            self._db = sqlite3.connect(path, timeout=0)
            try:
                self._prepare(identity, resume)
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        try:
            with self._reporting():
                self._db.commit()
        finally:
            self._db.close()

    def page(self, start: int, number: int) -> ResultPage | None:
        """The page, if all of its records are here and none lacks anything."""
        row = self._db.execute("select * from pages where start = ? and number = ?", (start, number)).fetchone()
        return ResultPage(*row) if row else None

    def pages(self, start: int) -> list[ResultPage]:
        rows = self._db.execute("select * from pages where start = ? order by number", (start,))
        return [ResultPage(*row) for row in rows]

    def length(self, start: int) -> int | None:
        """The number of pages in a chain that was followed to its end."""
        row = self._db.execute("select pages from ends where start = ?", (start,)).fetchone()
        return int(row[0]) if row else None

    def records(self, start: int, number: int) -> list[tuple[int | None, Record]]:
        """A page's finished records, each after the digest of what its result page showed of it."""
        query = "select content from pieces where start = ? and number = ? order by position"
        pieces = self._db.execute(query, (start, number)).fetchall()
        return [
            (listing_digest, record)
            for (batch,) in pieces
            for listing_digest, record in json.loads(batch, object_hook=_typed)
        ]

    def search(self, start: int) -> bytes | None:
        """What a harvest noted of one of its searches. It is kept as that chain's page 0."""
        row = self._db.execute("select content from pieces where start = ? and number = 0", (start,)).fetchone()
        return bytes(row[0]) if row else None

    def add_search(self, start: int, content: bytes) -> None:
        self._write("replace into pieces values (?, 0, 0, ?)", (start, content))

    def add_records(self, result_page: ResultPage, position: int, records: list[tuple[int | None, Record]]) -> None:
        self._write(
            "replace into pieces values (?, ?, ?, ?)",
            (result_page.start, result_page.number, position, _encode(records)),
        )

    def add_page(self, result_page: ResultPage, end: int) -> None:
        """The page is whole, with `end` records. An earlier attempt at it may have had more."""
        self._write("delete from pieces where start = ? and number = ? and position >= ?", (*result_page[:2], end))
        self._write("replace into pages values (?, ?, ?, ?, ?, ?)", result_page)

    def add_end(self, start: int, pages: int) -> None:
        self._write("replace into ends values (?, ?)", (start, pages))

    def drop_pages(self, start: int | None = None) -> None:
        """Have one chain, or all, read again. The records stay, so that their detail pages need not be."""
        for table in ("pages", "ends"):
            self._write(f"delete from {table} where start = coalesce(?, start)", (start,))

    def discard(self) -> None:
        """Drop everything, and keep nothing more: a resumed run would take misread records for finished ones."""
        if not self._is_discarded:
            for table in ("pieces", "pages", "ends"):
                self._write(f"delete from {table}", ())
            with self._reporting():
                self._db.commit()
            self._is_discarded = True

    def checkpoint(self) -> None:
        if self._db.in_transaction and monotonic() - self._committed > _COMMIT_EVERY:
            with self._reporting():
                self._db.commit()
            self._committed = monotonic()

    def _write(self, statement: str, values: tuple[object, ...]) -> None:
        if not self._is_discarded:
            with self._reporting():
                self._db.execute(statement, values)

    def _prepare(self, identity: int, resume: bool) -> None:
        # The lock keeps a second run off this journal, and lets the write-ahead log do without shared memory.
        self._db.executescript("pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = 1")
        version = self._db.execute("pragma user_version").fetchone()[0]
        if resume and version:
            if version != FORMAT or self._db.execute("select identity from run").fetchone() != (identity,):
                advice = f"Run without {option('resume')}."
                raise UsageError(f"{self._path} is from another wrapper, source or query. {advice}")
            return
        drops = "".join(f"drop table if exists {table};" for table in ("run", "pieces", "pages", "ends"))
        header = f"insert into run values ({identity}); pragma user_version = {FORMAT};"
        self._db.executescript(f"begin; {drops} {_TABLES} {header} commit")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            advice = {
                sqlite3.SQLITE_BUSY: "Another run is writing the same output: let it end first.",
                sqlite3.SQLITE_CANTOPEN: "Check that its folder exists and can be written to.",
                sqlite3.SQLITE_NOTADB: "Delete it and run again.",
                sqlite3.SQLITE_CORRUPT: "Delete it and run again.",
            }.get(error.sqlite_errorcode & 0xFF, f"Free some space, then run again with {option('resume', True)}.")
            raise JournalError(f"Cannot use the journal {self._path}: {error}. {advice}") from error


def _tagged(value: Decimal | date) -> dict[str, str]:
    return {"_decimal" if isinstance(value, Decimal) else "_date": str(value)}


def _typed(item: dict[str, Any]) -> object:
    if "_decimal" in item:
        return Decimal(item["_decimal"])
    return date.fromisoformat(item["_date"]) if "_date" in item else item


_encode = json.JSONEncoder(default=_tagged, check_circular=False, separators=(",", ":")).encode
