"""The writers' base class, and atomic replacement of a file once the new one is complete."""

import glob
import os
import shutil
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Self

from pagelet.errors import PageletError, UsageError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema

BATCH = 1_000  # Records.
STOPPED = "the run was stopped, or failed, before its end"
_GRACE_PERIOD = 2  # Seconds.


class FormatError(PageletError):
    """A file of records cannot be written or read."""


class LimitError(FormatError):
    """The records exceed a limit of the format."""

    def __init__(self, excess: str) -> None:
        super().__init__(f"{excess}. Write Parquet or JSON Lines instead.")


def file_named(path: str | PathLike[str] | None) -> Path | None:
    """None for standard output, which None and "-" stand for."""
    return None if path is None or path == "-" else Path(path)


def _is_stream(path: Path | None) -> bool:
    """Standard output, a pipe or a device, which is written to and not replaced."""
    return path is None or (path.exists() and not path.is_file())


@contextmanager
def replacing(name: str | PathLike[str] | None) -> Iterator[BinaryIO]:
    """A stream whose bytes replace this file if the block raises nothing. None or "-" is standard output."""
    if (path := file_named(name)) is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with _translating_errors(path):
        if _is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        stem = f".{target.name[:40]}."
        _delete_abandoned(target.parent, stem)
        temporary = target.with_name(f"{stem}{os.urandom(4).hex()}.part")
        try:
            with temporary.open("xb") as stream:
                with suppress(OSError):  # Some file systems have no locks.
                    _lock(stream)
                if target.exists():
                    shutil.copymode(target, temporary)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _delete_abandoned(folder: Path, stem: str) -> None:
    """Deletes killed processes' temporary files. A recent file is kept, since its writer may not hold the lock."""
    for temporary in folder.glob(f"{glob.escape(stem)}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if time.time() - temporary.stat().st_mtime > _GRACE_PERIOD:
                with temporary.open("rb+") as stream:
                    _lock(stream)
                temporary.unlink()


def _lock(stream: BinaryIO) -> None:
    """Locks the file, or raises if another process has. Windows needs no lock: it never deletes an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _translating_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


class _UnfinishedError(Exception):
    """Makes `replacing` delete its temporary file."""


class Writer(ABC):
    """Writes records a batch at a time. An existing file is not replaced until `finish`."""

    is_binary = False
    stream: BinaryIO

    def __init__(self, path: Path | None, schema: Schema) -> None:
        self.path = path
        self.schema = schema
        self.count = 0
        self.resources = ExitStack()
        self._pending: list[Record] = []
        self._is_ended = False
        self._is_terminal = False
        self._held = b""

    def __enter__(self) -> Self:
        if self.is_binary and self.path is None and sys.stdout.isatty():
            raise UsageError("This format is binary, and a terminal cannot show it. Name a file with -o.")
        self.stream = self.resources.enter_context(replacing(self.path))
        self._is_terminal = self.stream.isatty()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if (self.count or self._pending) and not self._is_ended and _is_stream(self.path):
                # What has gone out cannot be taken back, so it has to say that it is partial.
                with suppress(OSError, ValueError, PageletError):
                    self._add_pending()
                    self.end([STOPPED])
                    self.stream.flush()
        finally:
            # The caller's own errors must not be reported as a failure to write.
            self.resources.__exit__(_UnfinishedError, _UnfinishedError(), None)

    def write(self, records: Iterable[Record]) -> None:
        """Text goes out at once. A binary format waits for a full batch, since nobody can read along."""
        self._pending += records
        if self.is_binary and len(self._pending) < BATCH:
            return
        try:
            self._add_pending()
        except OSError:
            self._is_ended = True
            with self.resources:
                raise
        if self.path is None:
            self.stream.flush()

    def finish(self, reasons_why_partial: Iterable[object] = ()) -> None:
        """Ends the file and moves it into place. With reasons, the file says that its run was partial."""
        self._is_ended = True
        with self.resources:
            self._add_pending()
            if not self.count:
                self.begin({})
            self.end([str(reason) for reason in reasons_why_partial])

    def _add_pending(self) -> None:
        records, self._pending = self._pending, []
        if records and not self.count:
            self.begin(records[0])
        for batch in batched(records):
            self.add(batch)
            self.count += len(batch)

    def write_lines(self, lines: bytes) -> None:
        """Holds back the last two bytes until the next line, so that a killed run's output never looks finished."""
        cut = len(lines) if self._is_terminal else -2
        self.stream.write(self._held + lines[:cut])
        self._held = lines[cut:]

    def end_last_line(self) -> None:
        self.stream.write(self._held)

    @abstractmethod
    def begin(self, first: Record) -> None:
        """Write what comes before the first record."""

    @abstractmethod
    def add(self, records: Sequence[Record]) -> None:
        """Write one or more records."""

    @abstractmethod
    def end(self, reasons: Sequence[str]) -> None:
        """Write what comes after the last record."""


def batched(records: Iterable[Record]) -> Iterator[list[Record]]:
    remaining = iter(records)
    return iter(lambda: list(islice(remaining, BATCH)), [])
