"""A page's bytes, with its URL and HTTP charset if known."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from frostwork.encoding import decode, detect_encoding

from pagelet.errors import PageError
from pagelet.page import tags
from pagelet.page.byte_search import find, translate
from pagelet.page.data.documents import Document as DataDocument
from pagelet.page.data.documents import parse_document
from pagelet.page.data.markup import as_markup, header_markup
from pagelet.page.data.payloads import find_payloads
from pagelet.page.displayed import unmasked
from pagelet.page.markup_context import MarkupContext
from pagelet.page.request import Request
from pagelet.page.text import attribute_text
from pagelet.page.urls import BaseUrl

if TYPE_CHECKING:
    from turbohtml import Document

_PAGING_HEADER = re.compile(r"\b(?:Total|Next|Cursor|Continuation)\b")
_BINARY = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])  # MIME Sniffing Standard, section 3.


class Page:
    """One page.

    `data` is its body as UTF-8 with masked e-mail addresses restored, and every offset counts in it. `folded` is the
    same with ASCII letters in lower case and all white space as spaces, which is what landmarks are looked for in.

    A body that is JSON or XML is parsed into `document`, and `data` is then that document as markup.
    """

    __slots__ = (
        *("_base", "_is_settled", "body", "container", "data", "document", "encoding", "folded", "headers"),
        *("is_document", "markup_context", "redirected_from", "request", "unmasked", "url"),
    )

    def __init__(
        self,
        body: bytes | str,
        url: str | None = None,
        encoding: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """`headers` are the response's, which may have a document's type, its next page and its total."""
        self.body = body.encode(errors="replace") if isinstance(body, str) else bytes(body)
        self.url = url
        self.redirected_from: str | None = None  # The URL that was asked for, if it led here by redirects.
        self.request: Request | None = None  # The one that it answers, if it was fetched.
        self.unmasked: Page | None = None  # The page as it came, if secrets were replaced in this one.
        self.container: Page | None = None  # The JSON that held this page as a string.
        self.document: DataDocument | None = None
        self.headers: dict[str, str] = {}  # Those that matter to a document.
        self.is_document = self._is_settled = False
        self._base: BaseUrl | None = None
        content_type = headers.get("Content-Type", "") if headers else ""
        if parsed := parse_document(self.body, "utf-8" if isinstance(body, str) else encoding, content_type):
            self.headers = _document_headers(headers or {})
            with suppress(RecursionError):
                self._set_data(b"<html><body>%b%b</body></html>" % (header_markup(self.headers), as_markup(parsed[0])))
                (self.document, self.encoding), self.is_document = parsed, True
                return
        self.encoding = detect_encoding(body, encoding)
        self._set_data(self._decoded())

    def use_data(self, is_wanted: bool) -> None:
        """Settles whether rules read the page by paths. Only the first call counts, since offsets depend on it.

        If they do, an HTML page's payloads are added to its markup. If not, a document is read as the text that it is.
        """
        if self._is_settled:
            return
        self._is_settled = True
        if self.is_document and not is_wanted:
            self.document, self.is_document = None, False
            self._set_data(self._decoded())
        elif is_wanted and not self.is_document:
            with suppress(RecursionError):
                self._add_payloads()

    def _add_payloads(self) -> None:
        values, shown = find_payloads(self.data, self.folded)
        ends = (self.folded.rfind(closer) for closer in (b"</body", b"</html"))
        at = next((end for end in ends if end >= 0), len(self.data))
        data = bytearray(self.data)
        for start, end in shown:
            data[start:end] = b" " * (end - start)
        if values:
            data[at:at] = as_markup(values)
            self.document = values
            self._set_data(bytes(data))

    def _decoded(self) -> bytes:
        is_utf8 = self.encoding == "UTF-8" or (self.encoding.startswith("windows-") and self.body.isascii())
        return unmasked(self.body if is_utf8 else decode(self.body, self.encoding).encode())

    def _set_data(self, data: bytes) -> None:
        self.data = data
        self.folded: bytes = translate(data, tags.FOLD)
        self.markup_context = MarkupContext(self.folded)

    def __repr__(self) -> str:
        return f"<Page {self.name}, {len(self.body):,} bytes of {self.encoding}>"

    @property
    def name(self) -> str:
        """The page's name in messages."""
        return self.url or "the page"

    def require_text(self) -> None:
        """Raise `PageError` if the page is empty or binary."""
        head = self.data[:1024].removeprefix(BOM_UTF8)
        if not head.strip() and not self.data[1024:].strip():
            raise PageError(f"{self.name} is empty. Check the address, or save the page again.")
        if head.startswith(b"%PDF-") or len(head.translate(None, _BINARY)) < 0.98 * len(head):
            raise PageError(f"{self.name} is a binary file, not HTML. Give the page that shows the results.")

    def parse(self) -> "Document":
        """A new HTML5 tree, for work that needs one. Extraction does not."""
        from turbohtml import parse

        return parse(self.data.decode("utf-8-sig", errors="replace"))

    def attribute(self, tag: int, name: bytes) -> str | None:
        """An attribute of the start tag at this offset."""
        found = tags.with_attribute(name).match(self.folded, tag)
        if not found:
            return None
        start, end = found.span(found.lastindex or 0)
        return attribute_text(self.data[start:end])

    @property
    def base(self) -> BaseUrl:
        if self._base is None:
            self._base = self._find_base()
        return self._base

    def absolute(self, href: str) -> str:
        """The URL that a browser would follow."""
        return self.base.resolve(href)

    def _find_base(self) -> BaseUrl:
        page_base, start = BaseUrl(self.url or "", self.encoding), 0
        while (at := find(self.folded, b"<base ", start)) >= 0:
            if hidden := self.markup_context.until(start, at):
                start = hidden
            elif (href := self.attribute(at, b"href")) is not None:
                return BaseUrl(page_base.resolve(href), self.encoding)
            else:
                start = tags.tag_end(self.folded, at)
        return page_base


def _document_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The type, the links, and any total or cursor. Repeated headers are joined."""
    kept: dict[str, str] = {}
    for name, value in headers.items():
        if (name := name.title()) in ("Content-Type", "Link") or _PAGING_HEADER.search(name):
            kept[name] = f"{kept[name]}, {value}" if name == "Link" and name in kept else value
    return kept
