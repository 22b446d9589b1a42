"""Reads saved pages and folders. Links resolve to other saved files, never to the network."""

import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.web.errors import FetchError
from pagelet.web.offline import mhtml
from pagelet.web.response_body_checks import readable, too_large

STDIN = "-"
_HEAD_BYTES = 8192  # How much of a file is searched for its original URL.
_PAGE_NAME = re.compile(
    r"(?i)[^.]+|[^.?@]*[?@].*=.*|.*\.(?:[sx]?html?|mht(?:ml)?|php|aspx?|jsp|cfm|cgi|do|action)(?:[?@].*)?"
)
_HOST_FOLDER = re.compile(r"(?i)(?:localhost|[\w-]+(?:\.[\w-]+)+)(?:[:+]\d+)?")
_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body)")
# What wget leaves escaped in a name, on Unix and on Windows (`--restrict-file-names`).
_NOT_IN_NAMES = (re.compile(r"[/\0-\x1f]"), re.compile(r'[/\0-\x1f\\|:?"*<>]'))
_CONTENT_LOCATION = re.compile(rb"(?i)content-location:\s*(\S+)")
_NUMBER = re.compile(r"([0-9]+)")
_ORIGINAL_URL = re.compile(rb"""saved from url=\(\d+\)(\S+)|<link\s+rel=["']?canonical["']?\s+href=["']?([^"'\s>]+)""")


class NotSavedError(FetchError):
    def __init__(self, url: str) -> None:
        advice = "Save the linked pages too, or give the site's address in place of the files."
        super().__init__(url, "it is not among the saved pages", advice)


def is_archive(name: str) -> bool:
    return name.lower().endswith((".warc", ".warc.gz", ".wacz"))


def is_page_name(name: str) -> bool:
    """wget adds a URL's query to the name, after `?` or, on Windows, `@`."""
    return _PAGE_NAME.fullmatch(name) is not None


def is_source(name: str) -> bool:
    """Whether the name is that of a source, rather than of a wrapper or another file."""
    is_page = "." in name and is_page_name(name)
    return name == STDIN or is_web(name) or is_archive(name) or is_page or Path(name).is_dir()


def is_ignored_folder(name: str) -> bool:
    """A hidden folder, or NAME_files, in which a browser keeps a saved page's frames and images."""
    return name.startswith(".") or name.endswith("_files")


class SavedPages:
    """Pages are identified by their `file:` URLs."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._roots: dict[Path, None] = {}
        self._sites: dict[Path, Path] = {}  # The folders that wget named after a host, with their sources' folders.
        self._listed: list[str] = []
        self._by_original_url: dict[str, str] | None = None

    def add(self, source: str) -> list[str]:
        """List the pages in a file or folder, in natural sort order."""
        if source == STDIN:
            return [STDIN]
        path = Path(_path_of(source) if source.startswith("file:") else source).expanduser().resolve()
        if not path.exists():
            raise UsageError(f"There is no file or folder {source}. {_suggestion(source)}".rstrip())
        pages = list(_pages_under(path)) or _documents_in(path) if path.is_dir() else [path.as_uri()]
        if not pages:
            raise UsageError(f"The folder {source} holds no pages. Their names should end in .html, .json or .xml.")
        self._roots[path if path.is_dir() else path.parent] = None
        self._listed += pages
        for folder in {page.rpartition("/")[0] for page in pages} if path.is_dir() else ():
            inside = Path(_path_of(folder))
            above = [site for site in (inside, *inside.parents) if site != path and site.is_relative_to(path)]
            self._sites |= {site: path for site in above if _HOST_FOLDER.fullmatch(site.name)}
        return pages

    def open(self, page_url: str) -> Page:
        """Read a page that `add` listed or `locate` found."""
        if page_url == STDIN:
            if len(body := sys.stdin.buffer.read(self._max_bytes + 1)) > self._max_bytes:
                raise too_large("standard input", self._max_bytes)
            return _page(body, _original_url(body[:_HEAD_BYTES]))
        path = _path_of(page_url)
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much as the reading)
                if os.fstat(file.fileno()).st_size > self._max_bytes:
                    raise too_large(path, self._max_bytes)
                return _page(file.read(), page_url)
        except OSError as error:
            raise FetchError(path, f"it cannot be read ({error.strerror})", "Check the file.") from error

    def locate(self, url: str) -> str | None:
        """Find a link's file under the names that browsers and wget save it as, only inside the sources' folders."""
        for root in self._roots:
            if found := _first_page(_candidate_paths(url, root), root):
                return found
        # A link from the root of a site does not say of which, so it must be found in only one.
        in_sites = {_first_page(_candidate_paths(url, site, is_site=True), root) for site, root in self._sites.items()}
        if len(pages := list(filter(None, in_sites))) == 1:
            return pages[0]
        if self._by_original_url is None:
            heads = ((page, _head(Path(_path_of(page)))) for page in self._listed)
            self._by_original_url = {page_url: page for page, head in heads if (page_url := _original_url(head))}
        return self._by_original_url.get(url.partition("#")[0])


def _page(body: bytes, url: str | None) -> Page:
    is_mhtml = mhtml.is_mhtml(body[:_HEAD_BYTES])
    return readable(mhtml.page_in(body, url or "standard input") if is_mhtml else Page(body, url))


def _suggestion(source: str) -> str:
    if re.fullmatch(r"(?i)[^:]*\.(?:xml|jsonl?|csv|xlsx|parquet|sqlite)", source):
        return "To write that file, put -o before it."
    site = re.match(r"(localhost|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:[/?]|$)", source)
    if site is None or site[1].endswith(("html", "htm", "warc", "gz", "wacz", "mht", "txt")):
        return ""
    is_local = site[2] or site[1] == "localhost" or site[1][-1].isdigit()
    return f"For a site, write {'http' if is_local else 'https'}://{source}."


def _path_of(url: str) -> str:
    path = unquote(urlsplit(url).path, errors="surrogateescape")
    return path[1:] if re.match(r"/[A-Za-z]:/", path) else path


def _first_page(names: Iterator[Path], root: Path) -> str | None:
    for name in filter(os.path.isfile, names):  # Unlike `Path.is_file`, it accepts a name that is too long.
        path = name.resolve()
        is_inside = path.is_relative_to(root) and not any(part[0] == "." for part in path.relative_to(root).parts)
        if is_inside and (is_page_name(name.name) or _HTML.search(_head(path))):
            return path.as_uri()
    return None


def _candidate_paths(url: str, root: Path, *, is_site: bool = False) -> Iterator[Path]:
    try:
        parts, path = urlsplit(url), _path_of(url)
    except ValueError:
        return
    inside, host = path.lstrip("/"), parts.netloc.lower()
    if is_site:
        bases = [root / inside] if host in ("", root.name.replace("+", ":")) else []
    else:
        bases = [root / inside, root / host / inside] if host else [Path(path), root / inside]
    query = unquote(parts.query, errors="surrogateescape")
    queries = [escaped.sub(lambda found: quote(found[0], safe=""), query) for escaped in _NOT_IN_NAMES]
    for base in bases:
        if not query:
            yield from (base, Path(f"{base}.html"), base / "index.html")
            continue
        for stem in (base, base / "index.html"):
            for mark, written in zip("?@", queries, strict=True):
                yield from (Path(f"{stem}{mark}{written}{end}") for end in ("", ".html"))


def _pages_under(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filterfalse(is_ignored_folder, folders), key=_natural_key)
        page_url = Path(parent).as_uri().removesuffix("/")
        for name in sorted(names, key=_natural_key):
            has_ending = "." in re.split("[?@]", name)[0] or name.endswith(".html")
            if name[0] != "." and is_page_name(name) and (has_ending or _head(Path(parent, name))[:1] == b"<"):
                yield f"{page_url}/{quote(os.fsencode(name))}"


def _documents_in(folder: Path) -> list[str]:
    """They count only in a folder with no HTML, since beside it they are more likely wrappers and results."""
    found = (path for path in folder.iterdir() if path.suffix in (".json", ".xml", ".rss", ".atom"))
    return [path.as_uri() for path in sorted(found, key=lambda path: _natural_key(path.name))]


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).removeprefix(BOM_UTF8).lstrip()
    except OSError:
        return b""


def _original_url(head: bytes) -> str | None:
    match = (_CONTENT_LOCATION if mhtml.is_mhtml(head) else _ORIGINAL_URL).search(head)
    page_url = match[match.lastindex or 0].decode(errors="replace").replace("&amp;", "&") if match else ""
    return page_url if is_web(page_url) else None


def _natural_key(name: str) -> tuple[list[str | int], str]:
    parts = _NUMBER.split((name.rpartition(".")[0] or name).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
