"""Where sources and output lie: on this machine, or where every machine reaches them through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import Any

from fsspec.core import split_protocol, url_to_fs

from pagelet.errors import PageletError, UsageError


class ClusterError(PageletError):
    """The cluster or its storage cannot be used."""


class Location:
    """A plain path is on this machine, and its bytes travel. Workers open a URL, such as s3://, themselves."""

    def __init__(self, name: str | PathLike[str]) -> None:
        self.name = fspath(name)
        self.is_shared = split_protocol(self.name)[0] is not None
        try:
            located: tuple[Any, str] = url_to_fs(self.name)
        except (ImportError, ValueError) as error:
            raise UsageError(f"Cannot open {self.name}: {error}.") from error
        self.fs, self.path = located


@contextmanager
def reporting(verb: str, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClusterError(
            f"Cannot {verb} {name}: {error.strerror or error}. Check the path and its rights."
        ) from error
