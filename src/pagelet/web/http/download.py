"""One file's transfer: where its bytes go, and what the response said of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pagelet.errors import PageletError


class Download:
    def __init__(self, folder: Path, conditions: Mapping[str, str]) -> None:
        self.conditions = conditions
        self.headers: Mapping[str, str] = {}
        self.is_unchanged = False
        self.head = b""  # The file's first bytes.
        self._temporary = folder / f".{os.urandom(8).hex()}.part"
        self._file: BinaryIO | None = None

    def write(self, chunk: bytes) -> None:
        self.head += chunk[: 1024 - len(self.head)]
        with saving_in(self._temporary.parent):
            self._file = self._file or self._temporary.open("xb")
            self._file.write(chunk)

    def save_as(self, path: Path) -> None:
        self.write(b"")
        assert self._file is not None
        with saving_in(path.parent):
            self._file.flush()
            os.fsync(self._file.fileno())
            self._file.close()
            self._temporary.replace(path)

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):  # A full disk has been reported already.
                self._file.close()
            self._temporary.unlink(missing_ok=True)
        self._file, self.head = None, b""


@contextmanager
def saving_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PageletError(f"Cannot save files in {folder}: {error.strerror}. Check the path and the space.") from error
