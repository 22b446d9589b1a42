"""Keeps a watched search's pages for conditional requests, but none that may hold a secret."""

import re
from collections.abc import Mapping

from pagelet.page import Page
from pagelet.repository.fetch_cache import FetchCache, PageRow
from pagelet.repository.redaction import redacted_text
from pagelet.web.http.conditional import StoredPage, conditions_for
from pagelet.web.secret_mask import SecretMask
from pagelet.wrapper.secret_references import is_secret, looks_random

_BATCH = 100  # Pages that are written in one transaction.
_SHORTEST_TOKEN = 12
_FORM_TOKEN = re.compile(rb"""<(?:input (?=[^<>]*type *= *["']?hidden)|meta (?=[^<>]*(?:[cx]srf|token)))[^<>]*>""")
_MEMBER = re.compile(r'"([\w-]{3,40})" *: *"([^"\s]{8,})"')  # Of JSON, in a script too.
_VALUE = re.compile(rb"""(?:value|content) *= *["']?([\w+/=.:-]{%d,})""" % _SHORTEST_TOKEN)


class StoredPages:
    """An `HttpCache`. A stored page is extracted and verified like any other, so it suits an edited wrapper too."""

    def __init__(self, cache: FetchCache, mask: SecretMask) -> None:
        self.not_modified = 0
        self.asked: set[str] = set()
        self.outdated: set[str] = set()
        self._cache, self._mask = cache, mask
        self._unwritten: dict[str, PageRow] = {}

    def get(self, url: str) -> StoredPage | None:
        self.asked.add(url)
        row = None if url in self.outdated else self._unwritten.get(url) or self._cache.page(url)
        return StoredPage(*row) if row else None

    def put(self, page: Page, headers: Mapping[str, str], cookies: str) -> None:
        conditions = conditions_for(headers)
        is_forbidden = "no-store" in headers.get("Cache-Control", "").lower()
        # A next page or a total that is stated in a header may change while the body does not.
        has_paging_headers = any(name.lower() != "content-type" for name in page.headers)
        if not conditions or is_forbidden or has_paging_headers or self._may_hold_secret(page, cookies):
            self.outdated.add(page.name)
            return
        self.outdated.discard(page.name)
        self._unwritten[page.name] = conditions, page.body, headers.get("Content-Type", "")
        if len(self._unwritten) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        self._cache.put_pages(self._unwritten)
        self._unwritten = {}

    def _may_hold_secret(self, page: Page, cookies: str) -> bool:
        """A form's token is a secret too, and an old one would be refused."""
        text = f"{page.url} {(page.body if page.is_document else page.data).decode(errors='replace')}"
        values = (pair.partition("=")[2].strip('" ') for pair in cookies.split(";"))
        tokens = (value for tag in _FORM_TOKEN.findall(page.folded) for value in _VALUE.findall(tag))
        return (
            any(len(value) >= _SHORTEST_TOKEN and value in text for value in values)
            or any(looks_random(token.decode()) for token in tokens)
            or any(is_secret(name, value) or "srf" in name.lower() for name, value in _MEMBER.findall(text))
            or redacted_text(self._mask.masked(text)) != text
        )
