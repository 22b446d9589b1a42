"""The writers' base classes, and atomic replacement of a file once the new one is complete."""

import glob
import os
import shutil
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from pagelet.errors import PageletError, UsageError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import with_keys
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
def replacing(path: Path | None) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` if the block raises nothing. None is standard output."""
    if path is None:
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
    """Writes records one by one. An existing file is not replaced until `finish`."""

    stream: BinaryIO

    def __init__(self, path: Path | None, schema: Schema) -> None:
        self.path = path
        self.schema = schema
        self.count = 0
        self.resources = ExitStack()
        self._is_ended = False
        self._held = b""

    def __enter__(self) -> Self:
        self.stream = self.resources.enter_context(replacing(self.path))
        self._is_terminal = self.stream.isatty()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if self.count and not self._is_ended and _is_stream(self.path):
                # What has gone out cannot be taken back, so it has to say that it is partial.
                with suppress(OSError, ValueError, PageletError):
                    self.end([STOPPED])
                    self.stream.flush()
        finally:
            # The caller's own errors must not be reported as a failure to write.
            self.resources.__exit__(_UnfinishedError, _UnfinishedError(), None)

    def write(self, record: Record) -> None:
        try:
            if not self.count:
                self.begin(record)
            self.add(record)
        except OSError:
            self._is_ended = True
            with self.resources:
                raise
        self.count += 1
        if self.path is None:
            self.stream.flush()

    def finish(self, reasons_why_partial: Iterable[object] = ()) -> None:
        """Ends the file and moves it into place. With reasons, the file says that its run was partial."""
        self._is_ended = True
        with self.resources:
            if not self.count:
                self.begin({})
            self.end([str(reason) for reason in reasons_why_partial])

    def write_line(self, line: bytes) -> None:
        """Holds back the last two bytes until the next line, so that a killed run's output never looks finished."""
        cut = len(line) if self._is_terminal else -2
        self.stream.write(self._held + line[:cut])
        self._held = line[cut:]

    def end_last_line(self) -> None:
        self.stream.write(self._held)

    @abstractmethod
    def begin(self, first: Record) -> None:
        """Write what comes before the first record."""

    @abstractmethod
    def add(self, record: Record) -> None:
        """Write one record."""

    @abstractmethod
    def end(self, reasons: Sequence[str]) -> None:
        """Write what comes after the last record."""


class BatchWriter(Writer):
    """A writer for a binary format, which receives records in batches, with their keys added."""

    def __enter__(self) -> Self:
        if self.path is None and sys.stdout.isatty():
            raise UsageError("This format is binary, and a terminal cannot show it. Name a file with -o.")
        self.pending: list[Record] = []
        return super().__enter__()

    def add(self, record: Record) -> None:
        self.pending.append(with_keys(self.schema.record, record))
        if len(self.pending) == BATCH:
            self.add_batch(self.pending)
            self.pending = []

    def end(self, reasons: Sequence[str]) -> None:
        if self.pending:
            self.add_batch(self.pending)
        self.finalise(reasons)

    @abstractmethod
    def add_batch(self, records: Sequence[Record]) -> None:
        """Write some records."""

    @abstractmethod
    def finalise(self, reasons: Sequence[str]) -> None:
        """End the file, after the last batch."""
