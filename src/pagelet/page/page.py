"""A page's bytes, with its URL and HTTP charset if known."""

from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from frostwork.encoding import decode, detect_encoding

from pagelet.errors import PageError
from pagelet.page import tags
from pagelet.page.byte_search import find, translate
from pagelet.page.displayed import unmasked
from pagelet.page.markup_context import MarkupContext
from pagelet.page.text import attribute_text
from pagelet.page.urls import BaseUrl

if TYPE_CHECKING:
    from turbohtml import Document

_BINARY = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])  # MIME Sniffing Standard, section 3.


class Page:
    """One page.

    `data` is its body as UTF-8 with masked e-mail addresses restored, and every offset counts in it. `folded` is the
    same with ASCII letters in lower case and all white space as spaces, which is what landmarks are looked for in.
    """

    __slots__ = ("_base", "body", "data", "encoding", "folded", "markup_context", "redirected_from", "unmasked", "url")

    def __init__(self, body: bytes | str, url: str | None = None, encoding: str | None = None) -> None:
        self.encoding = detect_encoding(body, encoding)
        self.body = body.encode(errors="replace") if isinstance(body, str) else bytes(body)
        self.url = url
        self.redirected_from: str | None = None  # The URL that was asked for, if it led here by redirects.
        self.unmasked: Page | None = None  # The page as it came, if secrets were replaced in this one.
        is_utf8 = self.encoding == "UTF-8" or (self.encoding.startswith("windows-") and self.body.isascii())
        self.data = unmasked(self.body if is_utf8 else decode(self.body, self.encoding).encode())
        self.folded: bytes = translate(self.data, tags.FOLD)
        self.markup_context = MarkupContext(self.folded)
        self._base: BaseUrl | None = None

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
