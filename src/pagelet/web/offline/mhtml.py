"""Reads the page in an MHTML file (RFC 2557)."""

import re

from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.web.errors import FetchError

_HEADER = re.compile(rb"(?i)(?=[\w-]+:)(?:[^\r\n]+(?:\r\n?|\n))*?(?:mime-version:|content-type:\s*multipart/related)")
_CR_LINE_END = re.compile(rb"[^\r\n]*+\r(?![\r\n])")
_BOUNDARY = re.compile(rb"""(?i)boundary="?([^"\r\n;]+)""")
_RESOURCE = re.compile(rb"(?i)\s*(?:[^\r\n]+\r?\n)*?content-type:\s*(?:image/|font/|text/css)")
# Spaces that an editor or a mail relay left after a soft line break or an encoding's name (RFC 2045, section 6.7).
_PADDING = re.compile(rb"(?:(?<==)|(?<=quoted-printable)|(?<=base64))[ \t]+(?=\r?\n)")


def is_mhtml(head: bytes) -> bool:
    return _HEADER.match(head) is not None


def page_in(data: bytes, name: str) -> Page:
    """The root part, under the URL that it was saved from. Frames, styles and images are left out."""
    from email import message_from_bytes

    if _CR_LINE_END.match(data):
        data = data.replace(b"\r", b"\n")
    message = message_from_bytes(_PADDING.sub(b"", _without_resources(data)))
    parts = [part for part in message.walk() if not part.is_multipart()]
    pages = [part for part in parts if "html" in part.get_content_subtype()]
    if not pages:
        raise FetchError(name, "the MHTML file holds no page", "Save it again.")
    start = message.get_param("start")
    root = next((part for part in pages if start and part["Content-ID"] == start), pages[0])
    body = root.get_payload(decode=True)
    if not isinstance(body, bytes) or (root is parts[-1] and message.defects):
        raise FetchError(name, "the MHTML file breaks off", "Save it again.")
    url = "".join(str(root["Content-Location"] or message["Snapshot-Content-Location"]).split())
    return Page(body, url if is_web(url) else name, root.get_content_charset())


def _without_resources(data: bytes) -> bytes:
    """Images are most of a file, and parsing them would take most of the time."""
    if not (boundary := _BOUNDARY.search(data)):
        return data
    *parts, last = data.split(delimiter := b"\n--" + boundary[1])
    return delimiter.join([*(part for part in parts if not _RESOURCE.match(part)), last])
