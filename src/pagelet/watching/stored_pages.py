"""Keeps a watched search's pages for conditional requests, but no secret that they hold."""

import re
from collections.abc import Mapping

from pagelet.page import Page
from pagelet.repository.fetch_cache import FetchCache, PageRow
from pagelet.repository.redaction import HIDDEN, redacted_text
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.http.conditional import StoredPage, conditions_for
from pagelet.web.secret_mask import SecretMask, spellings_of
from pagelet.wrapper.catalog import Catalog, Fanout, walk
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.secret_references import is_secret, looks_random

_BATCH = 100  # Pages that are written in one transaction.
_BLANKED = "; blanked-for="  # After a stored content type, and before the digest of a catalog.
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
        self._extractor: Extractor | None = None
        self._mark = ""

    def blank_secrets_for(self, catalog: Catalog) -> None:
        """A detail page is then stored without its secrets, for only this catalog, if that reads none of them."""
        # A tree's folders are fetched as detail pages are, but are read as result pages.
        self._extractor = Extractor(catalog) if _fanouts(catalog) and not catalog.subpages else None
        self._mark = f"{_BLANKED}{digest(catalog)}"

    def get(self, url: str, *, is_detail: bool) -> StoredPage | None:
        self.asked.add(url)
        row = None if url in self.outdated else self._unwritten.get(url) or self._cache.page(url)
        is_usable = row and (_BLANKED not in row[2] or (is_detail and self._mark and row[2].endswith(self._mark)))
        return StoredPage(*row) if row and is_usable else None

    def put(self, page: Page, headers: Mapping[str, str], cookies: str, *, is_detail: bool) -> None:
        self.outdated.add(page.name)
        conditions, content_type = conditions_for(headers), headers.get("Content-Type", "")
        # A next page or a total that is stated in a header may change while the body does not.
        has_paging_headers = any(name.lower() != "content-type" for name in page.headers)
        if not conditions or has_paging_headers or "no-store" in headers.get("Cache-Control", "").lower():
            return
        if secrets := self._secrets(page, cookies):
            blanked = self._blanked(page, secrets) if is_detail else None
            if blanked is None or self._secrets(blanked, cookies):
                return
            page, content_type = blanked, content_type + self._mark
        self.outdated.discard(page.name)
        self._unwritten[page.name] = conditions, page.body, content_type
        if len(self._unwritten) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        self._cache.put_pages(self._unwritten)
        self._unwritten = {}

    def _secrets(self, page: Page, cookies: str) -> set[str]:
        """A form's token is one too, and an old one would be refused. The empty string stands for any other kind."""
        text = f"{page.url} {(page.body if page.is_document else page.data).decode(errors='replace')}"
        values = (pair.partition("=")[2].strip('" ') for pair in cookies.split(";"))
        tokens = (value.decode() for tag in _FORM_TOKEN.findall(page.folded) for value in _VALUE.findall(tag))
        return {
            *(value for value in values if len(value) >= _SHORTEST_TOKEN and value in text),
            *filter(looks_random, tokens),
            *(value for name, value in _MEMBER.findall(text) if is_secret(name, value) or "srf" in name.lower()),
            *[""] * (redacted_text(self._mask.masked(text)) != text),
        }

    def _blanked(self, page: Page, secrets: set[str]) -> Page | None:
        """The page without these secrets. None if it would then give other values, or if it has a chain."""
        if not (extractor := self._extractor) or "" in secrets:
            return None
        spellings = sorted(set().union(*map(spellings_of, secrets)), key=len, reverse=True)
        body = re.sub(b"|".join(map(re.escape, spellings)), HIDDEN.encode(), page.body, flags=re.IGNORECASE)
        pages = [Page(each, page.url, page.encoding, page.headers) for each in (page.body, body)]
        for fanout in _fanouts(extractor.catalog):
            whole, blanked = (extractor.read(each, fanout) for each in pages)
            if whole.chain or (whole.values, whole.links) != (blanked.values, blanked.links):
                return None
        return pages[1]


def _fanouts(catalog: Catalog) -> list[Fanout]:
    return [node for node in walk(catalog.children) if isinstance(node, Fanout)]
