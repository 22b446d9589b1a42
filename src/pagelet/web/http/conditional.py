"""Conditional requests (RFC 9110, section 13), and the stored pages that a 304 stands for."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from pagelet.page import Page


class StoredPage(NamedTuple):
    conditions: Mapping[str, str]
    body: bytes
    content_type: str


class HttpCache(Protocol):
    not_modified: int  # The 304s so far.

    def get(self, url: str, *, is_detail: bool) -> StoredPage | None:
        """No form of a detail page is sent, so it may lack its tokens."""

    def put(self, page: Page, headers: Mapping[str, str], cookies: str, *, is_detail: bool) -> None:
        """`headers` are the response's, and `cookies` is the Cookie header for the page's URL."""


def conditions_for(headers: Mapping[str, str]) -> dict[str, str]:
    """The request headers that ask whether a response with these headers is still current."""
    tag, modified = headers.get("ETag", ""), headers.get("Last-Modified", "")
    varies = set(re.findall(r"[^\s,]+", headers.get("Vary", "").lower())) - {"accept-encoding"}
    # A date does not tell variants apart, nor two changes within the second in which it was sent (section 8.8.2.2).
    if varies or modified == headers.get("Date"):
        modified = ""
    found = {"If-None-Match": "" if "*" in varies else tag, "If-Modified-Since": modified}
    return {name: value for name, value in found.items() if value and value.isascii()}
