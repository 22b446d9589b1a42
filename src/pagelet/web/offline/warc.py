"""Reads and writes WARC records (ISO 28500). Extra headers say how each page of a recording was reached.

The only module that imports warcio.
"""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha1
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

from pagelet.errors import MissingExtraError, PageletError
from pagelet.file_path import FilePath
from pagelet.page import Page, Request
from pagelet.page.data.documents import looks_like_json
from pagelet.page.urls import as_sent, resolve
from pagelet.web.content_encoding import decompress
from pagelet.web.errors import FetchError
from pagelet.web.offline.saved_pages import is_page_name
from pagelet.web.response_body_checks import charset_in, partial_content_error, readable, too_large

try:
    from warcio.archiveiterator import WARCIterator
    from warcio.bufferedreaders import ChunkedDataReader
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
    from warcio.warcwriter import WARCWriter
except ImportError as error:
    raise MissingExtraError("A WARC file", "warc") from error

FORMAT = "1"
VERSION, START, REQUEST, AFTER = "Pagelet-Format", "Pagelet-Start", "Pagelet-Request", "Pagelet-After"
_WRITTEN_URL = "Pagelet-URL"  # As JSON, where the page's URL is not a valid URI.
_URI_DELIMITERS = ":/?#[]@!$&'()*+,;=%"
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_DECODED = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?A-Za-z][ -~\s]{8}")
_PAGE_TYPE = re.compile(r"(?i)html|^(?:text|application)/(?:[\w.-]+\+)?(?:json|xml)\b")
_GZIP = b"\x1f\x8b\x08"
_LONGEST_REQUEST = 10_000_000  # Bytes of a request's body that tell it from others.
_SEARCH_BYTES = 1_000_000  # How far to search for the start of a record.


class ArchiveError(PageletError):
    """A WARC file cannot be written or read."""


class ArchiveEntry(NamedTuple):
    """A record that matters. A revisit is a page whose body is in an earlier record (WARC 1.1, section 6.7)."""

    kind: Literal["page", "revisit", "redirect", "request"]
    offset: int
    url: str  # In its `canonical` form.
    id: str
    concurrent: str | None  # The id of a request's response, or of a response's request.
    target: str | None = None  # Where a redirect leads, or the `request_key` of a request that is no GET.
    payload: tuple[str, ...] = ()  # What a revisit may know a page's body by: its record's id, digest or URL.
    headers: Mapping[str, str] = {}  # The Pagelet-* headers.


class ByteRange(NamedTuple):
    """The records that begin in this part of a file."""

    path: str
    begin: int
    end: int


def encode(page: Page, headers: Mapping[str, str], *, compressed: bool) -> bytes:
    kind = "text/html" if not page.is_document else "application/json" if looks_like_json(page.body) else "text/xml"
    described = {"Content-Type": f"{kind}; charset={page.encoding}", "Content-Length": str(len(page.body))}
    fields = list((page.headers | described).items())
    writer = WARCWriter(buffer := BytesIO(), gzip=compressed)
    uri = quote(page.url or "", _URI_DELIMITERS)
    if uri != page.url:
        headers = {**headers, _WRITTEN_URL: json.dumps(page.url)}
    record = writer.create_warc_record(
        uri,
        "response",
        payload=BytesIO(page.body),
        length=len(page.body),
        http_headers=StatusAndHeaders("200 OK", fields, protocol="HTTP/1.1"),
        warc_headers_dict={VERSION: FORMAT, **headers},
    )
    writer.write_record(record)
    return buffer.getvalue()


def canonical(url: str) -> str:
    """One spelling for the ways in which links and crawlers escape the same URL (RFC 3986, section 6.2.2)."""
    with suppress(ValueError):
        url = as_sent(url)
    escaped = quote(url, _URI_DELIMITERS.replace("'", "").replace("[]", ""))
    return _ESCAPE.sub(lambda found: quote(unquote(found[0], "latin-1"), "", "latin-1"), escaped)


def request_key(request: Request) -> str:
    return sha1(f"{request.method} {request.url}\n".encode() + (request.body or b"")).hexdigest()


def url_at(path: str, offset: int) -> str:
    with _record_at(path, offset) as record:
        return _url_of(record)


def read_page(path: str, offset: int, max_bytes: int, url: str | None = None) -> Page:
    """`url` is that of a revisit record that refers to this one."""
    with _record_at(path, offset) as record:
        url, http, warc = url or _url_of(record), record.http_headers, record.rec_headers
        if warc.get_header("WARC-Truncated") or warc.get_header("WARC-Segment-Number"):
            raise FetchError(url, "the archive has only a part of it", "Record it again with a higher size limit.")
        if error := partial_content_error(url, int(http.get_statuscode()), http.get_header("Content-Range", "")):
            raise error
        is_chunked = "chunked" in http.get_header("Transfer-Encoding", "").lower()
        body = (ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream).read(max_bytes + 1)
        if len(body) > max_bytes:
            raise too_large(url, max_bytes)
        record.raw_stream.read()
        if record.raw_stream.limit:
            raise FetchError(url, "the archive breaks off inside it", "Record it again.")
        # Some crawlers store the decoded body, and keep the header.
        if not _DECODED.match(body):
            body = decompress(body, http.get_header("Content-Encoding", ""), url, max_bytes)
        headers = {name.title(): value for name, value in http.headers}
        return readable(Page(body, url, charset_in(headers.get("Content-Type", "")), headers))


@contextmanager
def _record_at(path: str, offset: int) -> Iterator[Any]:
    with translating_errors("read", path), Path(path).open("rb") as file:
        file.seek(offset)
        yield next(iter(WARCIterator(file)))


def _url_of(record: Any) -> str:
    written = record.rec_headers.get_header(_WRITTEN_URL)
    return str(json.loads(written) if written else record.rec_headers.get_header("WARC-Target-URI"))


def scan(byte_range: ByteRange) -> tuple[list[ArchiveEntry], int]:
    """Return the range's entries, and the offset of the first record after them."""
    path = byte_range.path
    entries: list[ArchiveEntry] = []
    with translating_errors("read", path), Path(path).open("rb") as file:
        file.seek(byte_range.begin)
        for record in (records := WARCIterator(file)):
            body = record.raw_stream.read(_LONGEST_REQUEST) if record.rec_type == "request" else b""
            if (offset := records.get_record_offset()) >= byte_range.end:
                return entries, offset
            if entry := _entry(record, offset, body):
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


def _entry(record: Any, offset: int, request_body: bytes) -> ArchiveEntry | None:
    http, field = record.http_headers, record.rec_headers.get_header
    if record.rec_type not in ("request", "response", "revisit") or not field("WARC-Target-URI"):
        return None
    url = canonical(field("WARC-Target-URI"))
    entry = ArchiveEntry("page", offset, url, field("WARC-Record-ID", ""), field("WARC-Concurrent-To"))
    status = http.get_statuscode() if http else ""
    if record.rec_type == "request":
        is_get = not http or http.protocol == "GET"
        return entry._replace(
            kind="request", target=None if is_get else request_key(Request(url, http.protocol, request_body))
        )
    if status.startswith("3") and http.get_header("Location"):
        return entry._replace(kind="redirect", target=canonical(resolve(url, http.get_header("Location"))))
    content_type = http.get_header("Content-Type") if http else None
    if content_type and not _PAGE_TYPE.search(content_type):
        return None
    digest = field("WARC-Payload-Digest")
    if record.rec_type == "response":
        own = {name: value for name, value in record.rec_headers.headers if name[:8] == "Pagelet-"}
        payload = tuple(filter(None, [entry.id, digest]))
        return entry._replace(payload=payload, headers=own) if status in ("200", "206") else None
    if status not in ("", "200", "304") or not (content_type or is_page_name(url.rpartition("/")[2] or "index")):
        return None
    # With a digest, another copy of the URL would be the wrong one. A 304's digest is that of its empty body.
    earlier = canonical(field("WARC-Refers-To-Target-URI", url)) if status == "304" or not digest else None
    return entry._replace(kind="revisit", payload=tuple(filter(None, [field("WARC-Refers-To"), digest, earlier])))


@contextmanager
def translating_errors(verb: str, path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"Cannot {verb} {path}: {error.strerror}. Check the path and the free space.") from error
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, zlib.error) as error:
        raise ArchiveError(f"{path} is not a sound WARC file. Check it with `warcio check`.") from error
