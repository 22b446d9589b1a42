"""Reads and writes WARC records (ISO 28500). Extra headers say how each page of a recording was reached.

The only module that imports warcio.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from pagelet.errors import MissingExtraError, PageletError
from pagelet.page import Page
from pagelet.page.urls import resolve
from pagelet.web.errors import FetchError
from pagelet.web.response_body_checks import charset_in, readable, too_large
from pagelet.web.settings import FilePath

try:
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
    from warcio.warcwriter import WARCWriter
except ImportError as error:
    raise MissingExtraError("A WARC file", "warc") from error

FORMAT = "1"
VERSION, START, REQUEST, AFTER = "Pagelet-Format", "Pagelet-Start", "Pagelet-Request", "Pagelet-After"
_GZIP = b"\x1f\x8b\x08"
_SEARCH_BYTES = 1_000_000  # How far to search for the start of a record.


class ArchiveError(PageletError):
    """A WARC file cannot be written or read."""


class ArchiveEntry(NamedTuple):
    """A page or a redirect in an archive."""

    offset: int
    url: str
    redirect: str | None
    headers: dict[str, str]  # The Pagelet-* headers.


class ByteRange(NamedTuple):
    """The records that begin in this part of a file."""

    path: str
    begin: int
    end: int


def encode(page: Page, headers: Mapping[str, str], *, compressed: bool) -> bytes:
    fields = [("Content-Type", f"text/html; charset={page.encoding}"), ("Content-Length", str(len(page.body)))]
    writer = WARCWriter(buffer := BytesIO(), gzip=compressed)
    record = writer.create_warc_record(
        page.url,
        "response",
        payload=BytesIO(page.body),
        length=len(page.body),
        http_headers=StatusAndHeaders("200 OK", fields, protocol="HTTP/1.1"),
        warc_headers_dict={VERSION: FORMAT, **headers},
    )
    writer.write_record(record)
    return buffer.getvalue()


def read_page(path: str, offset: int, max_bytes: int) -> Page:
    with translating_errors("read", path), Path(path).open("rb") as file:
        file.seek(offset)
        record: Any = next(iter(WARCIterator(file)))
        url, body = record.rec_headers.get_header("WARC-Target-URI"), record.content_stream().read(max_bytes + 1)
        if len(body) > max_bytes:
            raise too_large(url, max_bytes)
        record.raw_stream.read()
        if record.raw_stream.limit:
            raise FetchError(url, "the archive breaks off inside it", "Record it again.")
        return readable(Page(body, url, charset_in(record.http_headers.get_header("Content-Type", ""))))


def scan(byte_range: ByteRange) -> tuple[list[ArchiveEntry], int]:
    """Return the range's pages and redirects, and the offset of the first record after them."""
    path = byte_range.path
    entries: list[ArchiveEntry] = []
    with translating_errors("read", path), Path(path).open("rb") as file:
        file.seek(byte_range.begin)
        for record in (records := WARCIterator(file)):
            if (offset := records.get_record_offset()) >= byte_range.end:
                return entries, offset
            if record.rec_type == "response" and record.http_headers and (entry := _entry(record, offset)):
                if entry.headers.get(VERSION, FORMAT) != FORMAT:
                    raise ArchiveError(f"{path} was recorded by a later pagelet. Upgrade to read it.")
                entries.append(entry)
        return entries, file.tell()


def byte_ranges(path: str, length: int) -> list[ByteRange]:
    """Split a file into ranges of about this length. `scan` reveals a cut inside a page that quotes a record."""
    with translating_errors("read", path), Path(path).open("rb") as file:
        size, cuts = file.seek(0, 2), [0]
        for offset in range(length, size, length):
            file.seek(offset)
            if (at := _first_record(file.read(min(length, _SEARCH_BYTES)))) is not None:
                cuts.append(offset + at)
    return [ByteRange(path, begin, end) for begin, end in zip(cuts, [*cuts[1:], size], strict=True)]


def _first_record(data: bytes) -> int | None:
    if (at := data.find(b"\r\n\r\nWARC/1.")) >= 0:
        return at + 4
    while (at := data.find(_GZIP, at + 1)) >= 0:
        try:
            if zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data[at : at + 4096], 7) == b"WARC/1.":
                return at
        except zlib.error:
            continue
    return None


def _entry(record: Any, offset: int) -> ArchiveEntry | None:
    http, url = record.http_headers, record.rec_headers.get_header("WARC-Target-URI")
    if http.get_statuscode().startswith("3") and http.get_header("Location"):
        return ArchiveEntry(offset, url, resolve(url, http.get_header("Location")), {})
    if http.get_statuscode() != "200" or "html" not in http.get_header("Content-Type", "html").lower():
        return None
    return ArchiveEntry(
        offset, url, None, {name: value for name, value in record.rec_headers.headers if name[:8] == "Pagelet-"}
    )


@contextmanager
def translating_errors(verb: str, path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"Cannot {verb} {path}: {error.strerror}. Check the path and the free space.") from error
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, zlib.error) as error:
        raise ArchiveError(f"{path} is not a sound WARC file. Check it with `warcio check`.") from error
