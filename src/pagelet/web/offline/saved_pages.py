"""Saved pages and folders. There is no network behind them: a link leads to a file beside them, or nowhere."""

import os
import re
import sys
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.web.content_checks import readable, too_large
from pagelet.web.errors import FetchError
from pagelet.web.scope import is_web

STDIN = "-"
_HEAD = 8192  # Bytes in which a page says where it is from.
_PAGE_NAME = re.compile(r"(?i)[^.]+|.*\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi)(?:[?@].*)?")
_NUMBER = re.compile(r"([0-9]+)")
_OWN_ADDRESS = re.compile(rb"""saved from url=\(\d+\)(\S+)|<link\s+rel=["']?canonical["']?\s+href=["']?([^"'\s>]+)""")


class NotSavedError(FetchError):
    def __init__(self, url: str) -> None:
        advice = "Save the linked pages too, or give the site's address in place of the files."
        super().__init__(url, "it is not among the saved pages", advice)


def is_archive(name: str) -> bool:
    return name.lower().endswith((".warc", ".warc.gz"))


def is_source(name: str) -> bool:
    """As against a wrapper, say."""
    is_page = "." in name and _PAGE_NAME.fullmatch(name) is not None
    return name == STDIN or is_web(name) or is_archive(name) or is_page or Path(name).is_dir()


def is_ignored_folder(name: str) -> bool:
    """A hidden folder, or NAME_files, in which a browser keeps a saved page's frames and images."""
    return name.startswith(".") or name.endswith("_files")


class SavedPages:
    """Pages go by their `file:` addresses."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._roots: dict[Path, None] = {}
        self._listed: list[str] = []
        self._by_address: dict[str, str] | None = None

    def add(self, source: str) -> list[str]:
        """The pages in a file or folder, in the order that a person would number them."""
        if source == STDIN:
            return [STDIN]
        path = Path(_path_of(source) if source.startswith("file:") else source).expanduser().resolve()
        if not path.exists():
            raise UsageError(f"There is no file or folder {source}. {_what_was_meant(source)}".rstrip())
        pages = list(_pages_under(path)) if path.is_dir() else [path.as_uri()]
        if not pages:
            raise UsageError(f"The folder {source} holds no pages. Their names should end in .html.")
        self._roots[path if path.is_dir() else path.parent] = None
        self._listed += pages
        return pages

    def open(self, address: str) -> Page:
        """A page that `add` listed or `locate` found."""
        if address == STDIN:
            if len(body := sys.stdin.buffer.read(self._max_bytes + 1)) > self._max_bytes:
                raise too_large("standard input", self._max_bytes)
            return readable(Page(body, _own_address(body[:_HEAD])))
        path = _path_of(address)
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much as the reading)
                if os.fstat(file.fileno()).st_size > self._max_bytes:
                    raise too_large(path, self._max_bytes)
                return readable(Page(file.read(), address))
        except OSError as error:
            raise FetchError(path, f"it cannot be read ({error.strerror})", "Check the file.") from error

    def locate(self, url: str) -> str | None:
        """The page for a link, under the names that browsers and wget give. It is never outside the sources."""
        for root in self._roots:
            for name in _names(url, root):
                if os.path.isfile(name) and _PAGE_NAME.fullmatch(name.name):  # noqa: PTH113 (names may be too long)
                    path = name.resolve()
                    if path.is_relative_to(root) and not any(p.startswith(".") for p in path.relative_to(root).parts):
                        return path.as_uri()
        if self._by_address is None:
            heads = ((page, _head(Path(_path_of(page)))) for page in self._listed)
            self._by_address = {address: page for page, head in heads if (address := _own_address(head))}
        return self._by_address.get(url.partition("#")[0])


def _what_was_meant(source: str) -> str:
    if re.fullmatch(r"(?i)[^:]*\.(?:xml|jsonl?|csv|xlsx|parquet|sqlite)", source):
        return "To write that file, put -o before it."
    site = re.match(r"(localhost|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:[/?]|$)", source)
    if site is None or site[1].endswith(("html", "htm", "warc", "gz")):
        return ""
    is_local = site[2] or site[1] == "localhost" or site[1][-1].isdigit()
    return f"For a site, write {'http' if is_local else 'https'}://{source}."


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


def _pages_under(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filterfalse(is_ignored_folder, folders), key=_natural)
        address = Path(parent).as_uri().removesuffix("/")
        for name in sorted(names, key=_natural):
            if name[0] != "." and _PAGE_NAME.fullmatch(name) and ("." in name or _head(Path(parent, name))[:1] == b"<"):
                yield f"{address}/{quote(os.fsencode(name))}"


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD).lstrip()
    except OSError:
        return b""


def _own_address(head: bytes) -> str | None:
    match = _OWN_ADDRESS.search(head)
    address = (match[1] or match[2]).decode(errors="replace").replace("&amp;", "&") if match else ""
    return address if is_web(address) else None


def _natural(name: str) -> tuple[list[str | int], str]:
    pieces = _NUMBER.split((name.rpartition(".")[0] or name).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
