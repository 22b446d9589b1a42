"""The SQLite file: opening it, migrating it, and its transactions."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pagelet.errors import PageletError
from pagelet.option_names import command
from pagelet.repository.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"PGLT")
LONGEST_WAIT = 120  # Seconds, for another process to finish writing.

_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another process is writing to it. Try again",
    sqlite3.SQLITE_FULL: "Free some space",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup",
}


class RepositoryError(PageletError):
    """The repository cannot be used, or lacks what was asked for."""


class Database:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
            raise RepositoryError(
                f"A repository needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
                "Upgrade the system's SQLite, or use a newer build of Python."
            )
        if not create and not path.exists():
            raise RepositoryError(f"There is no repository {path}. Make one with {command('watch')}, or name another.")
        with self._translating_errors():
            # A crawl's thread uses the fetch cache while the thread that opened the file waits for the crawl.
            self._connection = sqlite3.connect(
                path.absolute(), timeout=LONGEST_WAIT, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._translating_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first row's first column, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def for_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._translating_errors():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[None]:
        """Runs the block atomically, on one snapshot of the file. A nested transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.rows("BEGIN IMMEDIATE" if writes else "BEGIN")
        with self._translating_errors(), self._connection:
            yield

    def _prepare(self) -> None:
        self.rows("PRAGMA foreign_keys = ON")
        if self._version() == len(MIGRATIONS):
            return
        self._use_write_ahead_log()
        with self.transaction(writes=True):
            self.rows("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, applied TEXT NOT NULL)")
            self._migrate(self.value("PRAGMA user_version"))  # Another process may have migrated it already.

    def _migrate(self, version: int) -> None:
        for name, script in list(MIGRATIONS.items())[version:]:
            for statement in script.split(";"):  # `executescript` would commit.
                self.rows(statement)
            self.rows("INSERT INTO migrations VALUES (?, datetime())", name)
        self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
        self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        with self.transaction():
            application, version = self.value("PRAGMA application_id"), int(self.value("PRAGMA user_version"))
            is_blank = not (application or version or self.value("SELECT count(*) FROM sqlite_schema"))
        if application != APPLICATION_ID and not is_blank:
            raise RepositoryError(f"{self.path} is a database, but not a pagelet repository. Name another file.")
        if version > len(MIGRATIONS):
            raise RepositoryError(
                f"{self.path} has schema version {version}, and this pagelet reads up to {len(MIGRATIONS)}. Upgrade it."
            )
        return version

    def _use_write_ahead_log(self) -> None:
        """Switches to WAL, so that readers do not block the writer. SQLite's busy timeout does not cover this."""
        deadline = time.monotonic() + LONGEST_WAIT
        with self._translating_errors():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.01)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = _ADVICE.get(_code(error), "Check the path, or name another file")
            raise RepositoryError(f"Cannot use the repository {self.path}: {error}. {advice}.") from error


def _code(error: sqlite3.Error) -> int:
    """The primary result code is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
