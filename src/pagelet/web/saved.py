"""Saved pages and folders. There is no network behind them: a link leads to a file beside them, or nowhere."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.web.errors import FetchError
from pagelet.web.readable import readable, too_large

STDIN = "-"
_PAGE_NAME = re.compile(r"(?i)[^.]+|.*\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi)(?:[?@].*)?")
_OWN_ADDRESS = re.compile(rb"""saved from url=\(\d+\)(\S+)|<link\s+rel=["']?canonical["']?\s+href=["']?([^"'\s>]+)""")


class NotSavedError(FetchError):
    def __init__(self, url: str) -> None:
        advice = "Save the linked pages too, or give the site's address in place of the files."
        super().__init__(url, "it is not among the saved pages", advice)


class SavedPages:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._roots: dict[Path, None] = {}
        self._listed: list[Path] = []
        self._by_address: dict[str, Path] | None = None

    def add(self, source: str) -> list[str]:
        """The addresses of the pages in a file or folder, in the order that a person would number them."""
        if source == STDIN:
            return [STDIN]
        path = Path(_path_of(source) if source.startswith("file:") else source).expanduser().resolve()
        if not path.exists():
            hint = f" For a site, write https://{source}." if re.match(r"[\w-]+(\.[\w-]+)+(/|:|$)", source) else ""
            raise UsageError(f"There is no file or folder {source}.{'' if source.endswith('html') else hint}")
        files = sorted(_pages_under(path), key=_natural) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"The folder {source} holds no pages. Their names should end in .html.")
        self._roots[path if path.is_dir() else path.parent] = None
        self._listed += files
        return [file.as_uri() for file in files]

    def open(self, address: str) -> Page:
        """A page that `add` listed or `locate` found."""
        if address == STDIN:
            return readable(Page(sys.stdin.buffer.read()))
        return self._read(Path(_path_of(address)))

    def locate(self, url: str) -> Path | None:
        """The file for a link, under the names that browsers and wget give. It is never outside the sources."""
        for root in self._roots:
            for name in _names(url, root):
                if os.path.isfile(name) and _PAGE_NAME.fullmatch(name.name):  # noqa: PTH113 (names may be too long)
                    path = name.resolve()
                    if path.is_relative_to(root) and not any(p.startswith(".") for p in path.relative_to(root).parts):
                        return path
        if self._by_address is None:
            self._by_address = {address: path for path in self._listed if (address := _own_address(path))}
        return self._by_address.get(url.partition("#")[0])

    def _read(self, path: Path) -> Page:
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size > self._max_bytes:
                    raise too_large(str(path), self._max_bytes)
                return readable(Page(file.read(), path.as_uri()))
        except OSError as error:
            raise FetchError(str(path), f"it cannot be read ({error.strerror})", "Check the file.") from error


def _path_of(url: str) -> str:
    path = unquote(urlsplit(url).path, errors="surrogateescape")
    return path[1:] if re.match(r"/[A-Za-z]:/", path) else path


def _names(url: str, root: Path) -> Iterator[Path]:
    try:
        parts, path = urlsplit(url), _path_of(url)
    except ValueError:
        return
    inside = path.lstrip("/")
    places = [Path(path), root / inside] if parts.scheme == "file" else [root / inside, root / parts.netloc / inside]
    for place in places:
        if not parts.query:
            yield from (place, Path(f"{place}.html"), place / "index.html")
            continue
        for stem in (place, place / "index.html"):
            yield from (Path(f"{stem}{mark}{unquote(parts.query)}{end}") for mark in "?@" for end in ("", ".html"))


def _pages_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # A browser keeps a saved page's frames and images in NAME_files.
        folders[:] = [name for name in folders if not name.startswith(".") and not name.endswith("_files")]
        for name in names:
            path = Path(parent, name)
            if not name.startswith(".") and _PAGE_NAME.fullmatch(name) and ("." in name or _head(path)[:1] == b"<"):
                yield path


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(8192).lstrip()
    except OSError:
        return b""


def _own_address(path: Path) -> str | None:
    match = _OWN_ADDRESS.search(_head(path))
    return (match[1] or match[2]).decode(errors="replace").replace("&amp;", "&") if match else None


def _natural(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", str(path.with_suffix("")).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
