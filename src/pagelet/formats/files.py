"""What all writers share: a file that takes its place only once it is whole."""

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
from pagelet.wrapper.keys import with_keys
from pagelet.wrapper.schema import Schema

BATCH = 1_000  # Records.
_JUST_NOW = 2  # Seconds.


class FormatError(PageletError):
    """A file of records cannot be written or read."""


class LimitError(FormatError):
    """The records are more than the format can hold."""

    def __init__(self, excess: str) -> None:
        super().__init__(f"{excess}. Write Parquet or JSON Lines instead.")


def file_named(path: str | PathLike[str] | None) -> Path | None:
    """None for standard output, which None and "-" stand for."""
    return None if path is None or path == "-" else Path(path)


@contextmanager
def replacing(path: Path | None) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` if the block ends well. None is standard output."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with _reporting(path):
        if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        stem = f".{target.name[:40]}."
        _drop_abandoned(target.parent, stem)
        draft = target.with_name(f"{stem}{os.urandom(4).hex()}.part")
        try:
            with draft.open("xb") as stream:
                with suppress(OSError):  # Some file systems have no locks.
                    _hold(stream)
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _drop_abandoned(folder: Path, stem: str) -> None:
    """The drafts of processes that were killed. One that was written just now may be about to get or lose its lock."""
    for draft in folder.glob(f"{glob.escape(stem)}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _JUST_NOW:
                with draft.open("rb+") as stream:
                    _hold(stream)
                draft.unlink()


def _hold(stream: BinaryIO) -> None:
    """Raises if another process has it. Windows needs no lock, since it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FormatError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


class _UnfinishedError(Exception):
    """Makes `replacing` drop its draft."""


class Writer(ABC):
    """Writes records one by one. Nothing takes the place of an earlier file until `finish`."""

    stream: BinaryIO

    def __init__(self, path: Path | None, schema: Schema) -> None:
        self.path = path
        self.schema = schema
        self.count = 0
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        self.stream = self.resources.enter_context(replacing(self.path))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        # The caller's own errors must not be reported as a failure to write.
        self.resources.__exit__(_UnfinishedError, _UnfinishedError(), None)

    def write(self, record: Record) -> None:
        try:
            if not self.count:
                self.begin(record)
            self.add(record)
        except OSError:
            with self.resources:
                raise
        self.count += 1
        if self.path is None:
            self.stream.flush()

    def finish(self, reasons_why_partial: Iterable[object] = ()) -> None:
        """End the file and put it in its place. With reasons, the file says that its run was partial."""
        with self.resources:
            if not self.count:
                self.begin({})
            self.end([str(reason) for reason in reasons_why_partial])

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
    """For a binary format, which takes records many at a time. They come with their keys."""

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
        self.conclude(reasons)

    @abstractmethod
    def add_batch(self, records: Sequence[Record]) -> None:
        """Write some records."""

    @abstractmethod
    def conclude(self, reasons: Sequence[str]) -> None:
        """End the file, which has all its records."""
