"""Records a session's pages to a WARC file, and reads them back. Cookies, credentials and form data are left out."""

import json
import shutil
from collections import defaultdict, deque
from contextlib import suppress
from hashlib import sha1
from pathlib import Path
from tempfile import mkdtemp

from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.offline import wacz, warc
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.warc import (
    AFTER,
    REQUEST,
    START,
    ArchiveEntry,
    ArchiveError,
    ByteRange,
    request_key,
    translating_errors,
)
from pagelet.web.queries_file import Query

RANGE_BYTES = 4_000_000  # Bytes of an archive that one process indexes at a time.
ArchivedPage = tuple[str, int, Query | None]
"""A file, an offset in it, and the query that found the page."""


class Recorder:
    def __init__(self, path: FilePath) -> None:
        """Open the file for appending, so that a resumed run adds to its recording and none is overwritten."""
        self._path = Path(path)
        if not self._path.name.lower().endswith((".warc", ".warc.gz")):
            raise UsageError(f"The name of the recording {path} must end in .warc or .warc.gz.")
        with translating_errors("write", self._path):
            self._file = self._path.open("ab", buffering=0)

    def close(self) -> None:
        self._file.close()

    def start(self, page: Page, source: str, query: Query | None) -> None:
        self._write(page, {START: json.dumps([source, query and dict(query.values)])})

    def answer(self, page: Page, request: Request) -> None:
        self._write(page, {REQUEST: request_key(request)})

    def turn(self, page: Page, previous: Page) -> None:
        self._write(page, {AFTER: _page_key(previous)})

    def _write(self, page: Page, headers: dict[str, str]) -> None:
        """Write a whole record or nothing, since a partial one would corrupt those that a resumed run appends."""
        record = warc.encode(page, headers, compressed=self._path.suffix.lower() == ".gz")
        with translating_errors("write", self._path):
            end = self._file.tell()
            try:
                while record:
                    record = record[self._file.write(record) :]
            except OSError:
                self._file.truncate(end)
                self._file.seek(end)
                raise


class Archives:
    """Reads WARC files from pagelet, wget, Heritrix and the like. Only their index is held in memory."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._locations: dict[str, tuple[str, int]] = {}  # By URL, by request and by previous page.
        self._redirects: dict[str, str] = {}
        self._payloads: dict[str, tuple[str, int]] = {}  # Where a body is, by `ArchiveEntry.payload`.
        self._revisits: dict[tuple[str, int], tuple[str, ...]] = {}  # Resolved on reading: any file may have the body.
        self._unpacked: dict[str, str] = {}  # The temporary files of WACZ files' members.
        self._folder = ""

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def add(self, path: str, pool: ProcessPool) -> tuple[list[ArchivedPage], bool]:
        """Index a file. Returns the start pages and True for a pagelet recording, or else all pages and False."""
        starts: dict[str, ArchivedPage] = {}
        pages: dict[str, ArchivedPage] = {}
        members = {path: path}
        if path.lower().endswith(".wacz"):
            self._folder = self._folder or mkdtemp(prefix="pagelet-")
            members = wacz.unpack(path, self._folder)
            self._unpacked |= members
        for name, file in members.items():
            self._index(name, _scan(file, pool), starts, pages)
        if not pages:
            raise ArchiveError(f"{path} holds no pages. Record one with {option('warc')}.")
        return list((starts or pages).values()), bool(starts)

    def _index(
        self, path: str, entries: list[ArchiveEntry], starts: dict[str, ArchivedPage], pages: dict[str, ArchivedPage]
    ) -> None:
        posted = _posted(entries)
        for entry in entries:
            location, key = (path, entry.offset), posted.get(entry.offset, entry.url)
            if entry.kind == "redirect" and entry.target:
                self._redirects[key] = entry.target
            if entry.kind in ("redirect", "request"):
                continue
            if entry.kind == "revisit":
                self._revisits[location] = entry.payload
            else:
                self._payloads |= dict.fromkeys([*entry.payload, entry.url], location)
            keys = (key, entry.headers.get(REQUEST), entry.headers.get(AFTER))
            self._locations |= dict.fromkeys(filter(None, keys), location)
            pages[key] = path, entry.offset, None
            if start := entry.headers.get(START):
                values = json.loads(start)[1]
                starts[start] = path, entry.offset, values and Query(values)

    def locate(self, request: Request) -> tuple[str, int] | None:
        key = warc.canonical(request.url)
        if request.method != "GET":
            key = request_key(request._replace(url=key))
        for _ in range(20):
            if key in self._locations or key not in self._redirects:
                break
            key = self._redirects[key]
        return self._locations.get(request_key(request)) or self._locations.get(key)

    def after(self, page: Page) -> tuple[str, int] | None:
        return self._locations.get(_page_key(page))

    def read(self, path: str, offset: int) -> Page:
        file = self._unpacked.get(path, path)
        if (path, offset) not in self._revisits:
            return warc.read_page(file, offset, self._max_bytes)
        url = warc.url_at(file, offset)
        for key in self._revisits[path, offset]:
            if key in self._payloads:
                path, offset = self._payloads[key]
                return warc.read_page(self._unpacked.get(path, path), offset, self._max_bytes, url)
        raise FetchError(
            url, "the archive only refers to an earlier copy of it", "Give the earlier crawl's archive too."
        )


def _posted(entries: list[ArchiveEntry]) -> dict[int, str]:
    """The keys of the requests that are no GET, by their responses' offsets.

    Either record may name the other. Where neither does, a URL's requests and responses are paired in order.
    """
    urls = {entry.url for entry in entries if entry.kind == "request" and entry.target}
    requests = {entry.id: entry for entry in entries if entry.kind == "request" and entry.url in urls}
    responses = [entry for entry in entries if entry.kind != "request" and entry.url in urls]
    by_response = {request.concurrent: request for request in requests.values()}
    named = {response.concurrent for response in responses}
    unpaired: defaultdict[str, deque[ArchiveEntry]] = defaultdict(deque)
    for request in requests.values():
        if not request.concurrent and request.id not in named:
            unpaired[request.url].append(request)
    keys = {}
    for response in responses:
        paired = requests.get(response.concurrent or "") or by_response.get(response.id)
        if paired is None and unpaired[response.url]:
            paired = unpaired[response.url].popleft()
        if paired and paired.target:
            keys[response.offset] = paired.target
    return keys


def _scan(path: str, pool: ProcessPool) -> list[ArchiveEntry]:
    """Scan a large file in parallel. If a range does not end where the next begins, scan it serially instead."""
    ranges = warc.byte_ranges(path, RANGE_BYTES)
    if pool.size > 1 and len(ranges) > 2:
        with suppress(ArchiveError):
            scanned = list(pool.map(warc.scan, ranges))
            if [end for _, end in scanned] == [byte_range.end for byte_range in ranges]:
                return [entry for entries, _ in scanned for entry in entries]
    return warc.scan(ByteRange(path, 0, ranges[-1].end))[0]


def _page_key(page: Page) -> str:
    return sha1(page.body).hexdigest()
