"""Bytes, with their address and HTTP charset if known."""

from typing import TYPE_CHECKING
from urllib.parse import urljoin

from frostwork.encoding import decode, detect_encoding

if TYPE_CHECKING:
    from turbohtml import Document


class Page:
    """One page. `data` is its body as UTF-8, which rules run on and which every offset counts in."""

    def __init__(self, body: bytes | str, url: str | None = None, encoding: str | None = None) -> None:
        self.encoding = detect_encoding(body, encoding)
        self.body = body.encode(errors="replace") if isinstance(body, str) else body
        self.url = url
        self.data = self.body if self.encoding == "UTF-8" else decode(self.body, self.encoding).encode()

    def parse(self) -> "Document":
        """A new HTML5 tree, for work that needs one. Extraction does not."""
        from turbohtml import parse

        return parse(self.data.decode(errors="replace"))

    def absolute(self, href: str) -> str:
        """The address that a browser would follow."""
        return urljoin(self.url or "", href.strip())
