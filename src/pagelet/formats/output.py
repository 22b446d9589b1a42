"""What all writers share: a file that takes its place only once it is whole."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from pagelet.errors import PageletError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.schema import Schema


class FormatError(PageletError):
    """A file of records cannot be written or read."""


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
        draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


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
