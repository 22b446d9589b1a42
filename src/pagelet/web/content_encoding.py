"""Decompresses a response's body, and tells a whole stream from an unfinished one (RFC 9110, section 8.4)."""

import sys
import zlib
from collections.abc import Callable
from io import SEEK_CUR, BytesIO
from typing import Any

import brotli

from pagelet.web.response_body_checks import broken_stream, too_large

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_CHUNK_BYTES = 16_384  # Each member copies the rest of its chunk, so small chunks keep many members linear.
_ZSTD_MAGIC = (b"\x28", *(bytes([first]) for first in range(0x50, 0x60)))  # A frame, or a skippable one (RFC 8878).


def decompress(body: bytes, content_encoding: str, url: str, max_bytes: int) -> bytes:
    """Undo the codings of a Content-Encoding header. As in browsers, an unknown one, such as `utf-8`, is ignored."""
    for coding in reversed(content_encoding.lower().split(",")):
        if body and (decoder := _DECODERS.get(coding.strip())):
            try:
                body = decoder(body, max_bytes + 1)
            except (EOFError, zlib.error, brotli.error, zstd.ZstdError):
                raise broken_stream(url) from None
            if len(body) > max_bytes:
                raise too_large(url, max_bytes)
    return body


def gunzipped(body: bytes, url: str, max_bytes: int) -> bytes:
    """A file such as sitemap.xml.gz is compressed itself, and no header says so."""
    return decompress(body, "gzip", url, max_bytes) if body.startswith(b"\x1f\x8b") else body


def _members(data: bytes, limit: int, new_decoder: Callable[[], Any], magic: tuple[bytes, ...]) -> bytes:
    """Decode streams for as long as the next starts with a `magic`. Browsers ignore other trailing bytes."""
    output, stream = bytearray(), BytesIO(data)
    while True:
        decoder = new_decoder()
        while not decoder.eof:
            if not (chunk := stream.read(_CHUNK_BYTES)):
                raise EOFError
            output += decoder.decompress(chunk, limit - len(output))
            if len(output) >= limit:
                return bytes(output)
        if not data.startswith(magic, stream.seek(-len(decoder.unused_data), SEEK_CUR)):
            return bytes(output)


def _gzip(data: bytes, limit: int) -> bytes:
    return _members(data, limit, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), (b"\x1f",))


def _deflate(data: bytes, limit: int) -> bytes:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0  # Some servers omit it (RFC 1950).
    return _members(data, limit, lambda: zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS), ())


def _zstd(data: bytes, limit: int) -> bytes:
    return _members(data, limit, zstd.ZstdDecompressor, _ZSTD_MAGIC)


def _brotli(data: bytes, limit: int) -> bytes:
    decoder = brotli.Decompressor()
    output: bytes = decoder.process(data, output_buffer_limit=limit)
    if len(output) < limit and not decoder.is_finished():
        raise EOFError
    return output


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
