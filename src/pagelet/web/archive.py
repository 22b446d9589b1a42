"""Recording pages to a WARC file (ISO 28500), and reading them back. The only module that knows warcio.

A recording has no cookies, credentials or form data. Headers of ours say how each page was reached.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha1
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from pagelet.errors import MissingExtraError, PageletError
from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.queries import Query
from pagelet.web.readable import charset_in, readable, too_large
from pagelet.web.settings import FilePath

try:
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
    from warcio.warcwriter import WARCWriter
except ImportError as error:
    raise MissingExtraError("A WARC file", "warc") from error

FORMAT = "1"
_VERSION, _START, _REQUEST, _AFTER = "Pagelet-Format", "Pagelet-Start", "Pagelet-Request", "Pagelet-After"


class ArchiveError(PageletError):
    """A WARC file cannot be written or read."""


class Recorder:
    def __init__(self, path: FilePath) -> None:
        """It appends, so that a resumed run adds to its recording and none is ever overwritten."""
        self._path = Path(path)
        with _reporting("write", self._path):
            self._file = self._path.open("ab")
        self._writer = WARCWriter(self._file, gzip=self._path.suffix == ".gz")

    def close(self) -> None:
        with _reporting("write", self._path):
            self._file.close()

    def start(self, page: Page, source: str, query: Query | None) -> None:
        self._write(page, {_START: json.dumps([source, query and dict(query.values)])})

    def answer(self, page: Page, request: Request) -> None:
        self._write(page, {_REQUEST: _key(request)})

    def turn(self, page: Page, previous: Page) -> None:
        self._write(page, {_AFTER: _page_key(previous)})

    def _write(self, page: Page, how: dict[str, str]) -> None:
        fields = [("Content-Type", f"text/html; charset={page.encoding}"), ("Content-Length", str(len(page.body)))]
        record = self._writer.create_warc_record(
            page.url,
            "response",
            payload=BytesIO(page.body),
            length=len(page.body),
            http_headers=StatusAndHeaders("200 OK", fields, protocol="HTTP/1.1"),
            warc_headers_dict={_VERSION: FORMAT, **how},
        )
        with _reporting("write", self._path):
            self._writer.write_record(record)


class Stored(NamedTuple):
    """Where a page is."""

    path: str
    offset: int


class Archives:
    """Our own recordings, and those of wget, Heritrix and the like. Only their index is in memory."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._places: dict[str, Stored] = {}  # By address, by request and by the page before.
        self._redirects: dict[str, str] = {}

    def add(self, path: str) -> tuple[list[tuple[Stored, Query | None]], bool]:
        """Index a file. Returns where its recorded run started and True, or else each of its pages and False."""
        starts: dict[str, tuple[Stored, Query | None]] = {}
        pages: dict[str, tuple[Stored, Query | None]] = {}
        with _reporting("read", path), Path(path).open("rb") as file:
            for record in (records := WARCIterator(file)):
                if record.rec_type != "response" or not record.http_headers:
                    continue
                header, http = record.rec_headers.get_header, record.http_headers
                if header(_VERSION, FORMAT) != FORMAT:
                    raise ArchiveError(f"{path} was recorded by a later pagelet. Upgrade to read it.")
                url, place = header("WARC-Target-URI"), Stored(path, records.get_record_offset())
                if http.get_statuscode().startswith("3") and http.get_header("Location"):
                    self._redirects[url] = Page(b"", url).absolute(http.get_header("Location"))
                elif http.get_statuscode() == "200" and "html" in http.get_header("Content-Type", "html"):
                    self._places.update({key: place for key in (url, header(_REQUEST), header(_AFTER)) if key})
                    pages[url] = place, None
                    if start := header(_START):
                        values = json.loads(start)[1]
                        starts[start] = place, values and Query(values)
        if not pages:
            raise ArchiveError(f"{path} holds no pages. Record one with --warc.")
        return list((starts or pages).values()), bool(starts)

    def locate(self, request: Request) -> Stored | None:
        url = request.url.partition("#")[0]
        for _ in range(20):
            if url in self._places or url not in self._redirects:
                break
            url = self._redirects[url]
        return self._places.get(_key(request)) or (self._places.get(url) if request.method == "GET" else None)

    def after(self, page: Page) -> Stored | None:
        return self._places.get(_page_key(page))

    def read(self, path: str, offset: int) -> Page:
        with _reporting("read", path), Path(path).open("rb") as file:
            file.seek(offset)
            record: Any = next(iter(WARCIterator(file)))
            url, body = (
                record.rec_headers.get_header("WARC-Target-URI"),
                record.content_stream().read(self._max_bytes + 1),
            )
            if len(body) > self._max_bytes:
                raise too_large(url, self._max_bytes)
            record.raw_stream.read()
            if record.raw_stream.limit:
                raise FetchError(url, "the archive breaks off inside it", "Record it again.")
            return readable(Page(body, url, charset_in(record.http_headers.get_header("Content-Type", ""))))


def _key(request: Request) -> str:
    return sha1(f"{request.method} {request.url}\n".encode() + (request.body or b"")).hexdigest()


def _page_key(page: Page) -> str:
    return sha1(page.body).hexdigest()


@contextmanager
def _reporting(verb: str, path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"Cannot {verb} {path}: {error.strerror}. Check the path and the free space.") from error
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, zlib.error) as error:
        raise ArchiveError(f"{path} is not a sound WARC file. Check it with `warcio check`.") from error
