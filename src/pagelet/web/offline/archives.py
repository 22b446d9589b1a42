"""Records a session's pages to a WARC file, and reads them back. Cookies, credentials and form data are left out."""

import json
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.web.offline import warc
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.saved_pages import is_archive
from pagelet.web.offline.warc import AFTER, REQUEST, START, ArchiveEntry, ArchiveError, ByteRange, translating_errors
from pagelet.web.queries_file import Query
from pagelet.web.settings import FilePath

RANGE_BYTES = 4_000_000  # Bytes of an archive that one process indexes at a time.


class Recorder:
    def __init__(self, path: FilePath) -> None:
        """Open the file for appending, so that a resumed run adds to its recording and none is overwritten."""
        self._path = Path(path)
        if not is_archive(self._path.name):
            raise UsageError(f"The name of the recording {path} must end in .warc or .warc.gz.")
        with translating_errors("write", self._path):
            self._file = self._path.open("ab", buffering=0)

    def close(self) -> None:
        self._file.close()

    def start(self, page: Page, source: str, query: Query | None) -> None:
        self._write(page, {START: json.dumps([source, query and dict(query.values)])})

    def answer(self, page: Page, request: Request) -> None:
        self._write(page, {REQUEST: _key(request)})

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

    def add(self, path: str, pool: ProcessPool) -> tuple[list[tuple[int, Query | None]], bool]:
        """Index a file. Returns the start pages and True for a pagelet recording, or else all pages and False."""
        starts: dict[str, tuple[int, Query | None]] = {}
        pages: dict[str, tuple[int, Query | None]] = {}
        for offset, url, redirect, headers in _scan(path, pool):
            if redirect:
                self._redirects[url] = redirect
                continue
            self._locations.update(
                {key: (path, offset) for key in (url, headers.get(REQUEST), headers.get(AFTER)) if key}
            )
            pages[url] = offset, None
            if start := headers.get(START):
                values = json.loads(start)[1]
                starts[start] = offset, values and Query(values)
        if not pages:
            raise ArchiveError(f"{path} holds no pages. Record one with {option('warc')}.")
        return list((starts or pages).values()), bool(starts)

    def locate(self, request: Request) -> tuple[str, int] | None:
        url = request.url.partition("#")[0]
        for _ in range(20):
            if url in self._locations or url not in self._redirects:
                break
            url = self._redirects[url]
        return self._locations.get(_key(request)) or (self._locations.get(url) if request.method == "GET" else None)

    def after(self, page: Page) -> tuple[str, int] | None:
        return self._locations.get(_page_key(page))

    def read(self, path: str, offset: int) -> Page:
        return warc.read_page(path, offset, self._max_bytes)


def _scan(path: str, pool: ProcessPool) -> list[ArchiveEntry]:
    """Scan a large file in parallel. If a range does not end where the next begins, scan it serially instead."""
    ranges = warc.byte_ranges(path, RANGE_BYTES)
    if pool.size > 1 and len(ranges) > 2:
        with suppress(ArchiveError):
            scanned = list(pool.map(warc.scan, ranges))
            if [end for _, end in scanned] == [byte_range.end for byte_range in ranges]:
                return [entry for entries, _ in scanned for entry in entries]
    return warc.scan(ByteRange(path, 0, ranges[-1].end))[0]


def _key(request: Request) -> str:
    return sha1(f"{request.method} {request.url}\n".encode() + (request.body or b"")).hexdigest()


def _page_key(page: Page) -> str:
    return sha1(page.body).hexdigest()
