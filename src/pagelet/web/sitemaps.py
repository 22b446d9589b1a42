"""Follows a site's sitemap, or its index of sitemaps, to the pages that it lists."""

from collections.abc import Awaitable, Callable

from pagelet.page import Page
from pagelet.web.errors import FetchError, RefusedError
from pagelet.web.url_lists import UrlList, served_list

MAX_URLS = 1_000_000
MAX_DEPTH = 3  # The protocol allows no index in an index, but sites have them.


class Sitemaps:
    def __init__(self, fetch: Callable[[str, str], Awaitable[Page]]) -> None:
        """`fetch` takes a URL, and that of the sitemap that lists it."""
        self.listed_in: dict[str, str] = {}  # For each URL, its sitemap's.
        self.failures: dict[str, FetchError] = {}
        self._fetch = fetch

    async def urls(self, name: str, listed: UrlList, depth: int = 1) -> list[str]:
        """Each page once. A sitemap that cannot be read stands in place of its pages, and is among the `failures`."""
        if len(self.listed_in) + len(listed.urls) > MAX_URLS or (listed.is_index and depth > MAX_DEPTH):
            reason = f"the sitemaps have over {MAX_URLS:,} URLs or over {MAX_DEPTH} levels of indexes"
            raise RefusedError(name, reason, "Give some of the sitemaps by themselves.")
        new = [url for url in dict.fromkeys(listed.urls) if url not in self.listed_in]
        self.listed_in |= dict.fromkeys(new, name)
        return [page for url in new for page in await self._part(url, name, depth + 1)] if listed.is_index else new

    async def _part(self, url: str, index: str, depth: int) -> list[str]:
        try:
            if listed := served_list(await self._fetch(url, index)):
                return await self.urls(url, listed, depth)
            self.failures[url] = FetchError(url, "it is not a sitemap", "Check what a browser shows there.")
        except FetchError as error:
            self.failures[url] = error
        return [url]
