"""Recording a visit's pages, and finding them again. A recording has no cookies, credentials or form data."""

import json
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from pagelet.errors import UsageError
from pagelet.page import Page, Request
from pagelet.web.offline import warc
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.saved_pages import is_archive
from pagelet.web.offline.warc import AFTER, REQUEST, START, ArchiveEntry, ArchiveError, ByteRange, reporting
from pagelet.web.queries import Query
from pagelet.web.settings import FilePath

STRETCH = 4_000_000  # Bytes of an archive that one process indexes at a time.


class Recorder:
    def __init__(self, path: FilePath) -> None:
        """It appends, so that a resumed run adds to its recording and none is ever overwritten."""
        self._path = Path(path)
        if not is_archive(self._path.name):
            raise UsageError(f"The name of the recording {path} must end in .warc or .warc.gz.")
        with reporting("write", self._path):
            self._file = self._path.open("ab", buffering=0)

    def close(self) -> None:
        self._file.close()

    def start(self, page: Page, source: str, query: Query | None) -> None:
        self._write(page, {START: json.dumps([source, query and dict(query.values)])})

    def answer(self, page: Page, request: Request) -> None:
        self._write(page, {REQUEST: _key(request)})

    def turn(self, page: Page, previous: Page) -> None:
        self._write(page, {AFTER: _page_key(previous)})

    def _write(self, page: Page, how: dict[str, str]) -> None:
        """All of a record or none: half of one would spoil those that a resumed run puts after it."""
        record = warc.encode(page, how, compressed=self._path.suffix.lower() == ".gz")
        with reporting("write", self._path):
            end = self._file.tell()
            try:
                while record:
                    record = record[self._file.write(record) :]
            except OSError:
                self._file.truncate(end)
                self._file.seek(end)
                raise


class Archives:
    """Our own recordings, and those of wget, Heritrix and the like. Only their index is in memory."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._places: dict[str, tuple[str, int]] = {}  # By address, by request and by the page before.
        self._redirects: dict[str, str] = {}

    def add(self, path: str, pool: ProcessPool) -> tuple[list[tuple[int, Query | None]], bool]:
        """Index a file. Returns where its recorded run started and True, or else each of its pages and False."""
        starts: dict[str, tuple[int, Query | None]] = {}
        pages: dict[str, tuple[int, Query | None]] = {}
        for offset, url, redirect, how in _items(path, pool):
            if redirect:
                self._redirects[url] = redirect
                continue
            self._places.update({key: (path, offset) for key in (url, how.get(REQUEST), how.get(AFTER)) if key})
            pages[url] = offset, None
            if start := how.get(START):
                values = json.loads(start)[1]
                starts[start] = offset, values and Query(values)
        if not pages:
            raise ArchiveError(f"{path} holds no pages. Record one with --warc.")
        return list((starts or pages).values()), bool(starts)

    def locate(self, request: Request) -> tuple[str, int] | None:
        url = request.url.partition("#")[0]
        for _ in range(20):
            if url in self._places or url not in self._redirects:
                break
            url = self._redirects[url]
        return self._places.get(_key(request)) or (self._places.get(url) if request.method == "GET" else None)

    def after(self, page: Page) -> tuple[str, int] | None:
        return self._places.get(_page_key(page))

    def read(self, path: str, offset: int) -> Page:
        return warc.read_page(path, offset, self._max_bytes)


def _items(path: str, pool: ProcessPool) -> list[ArchiveEntry]:
    """On several cores if the file is large, and each stretch turns out to end where the next begins."""
    stretches = warc.byte_ranges(path, STRETCH)
    if pool.size > 1 and len(stretches) > 2:
        with suppress(ArchiveError):
            scanned = list(pool.map(warc.scan, stretches))
            if [end for _, end in scanned] == [stretch.end for stretch in stretches]:
                return [item for items, _ in scanned for item in items]
    return warc.scan(ByteRange(path, 0, stretches[-1].end))[0]


def _key(request: Request) -> str:
    return sha1(f"{request.method} {request.url}\n".encode() + (request.body or b"")).hexdigest()


def _page_key(page: Page) -> str:
    return sha1(page.body).hexdigest()
