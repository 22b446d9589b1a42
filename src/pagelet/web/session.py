"""The one source of pages for crawling and learning: a live site, or saved pages and archives."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.page import Page, Request
from pagelet.page.urls import is_web
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.entry_secrets import storable
from pagelet.web.errors import FetchError
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.saved_pages import STDIN, NotSavedError
from pagelet.web.offline.sources import OfflineSources, Start
from pagelet.web.queries_file import Query
from pagelet.web.scope import host_of
from pagelet.web.secret_mask import SecretMask
from pagelet.web.settings import Settings
from pagelet.web.sitemaps import Sitemaps
from pagelet.web.url_lists import has_list_name, served_list
from pagelet.wrapper.catalog import Pager
from pagelet.wrapper.entry import Entry

if TYPE_CHECKING:
    from pagelet.page.forms.form import Values
    from pagelet.web.http.conditional import HttpCache
    from pagelet.web.http.download import Download
    from pagelet.web.http.transport import Response
    from pagelet.web.live_site import LiveSite
    from pagelet.web.offline.archives import Recorder

__all__ = ["Session", "Start"]

_log = logging.getLogger("pagelet")


class Session:
    """Use it with `async with`. A page that cannot be had raises a FetchError."""

    def __init__(self, entry: Entry, settings: Settings | None = None, queries: Sequence[Query] = ()) -> None:
        self.cache: HttpCache | None = None  # Set it before entering, to make requests conditional.
        self.entry = entry
        self.settings = settings or Settings()
        self.starts: list[Start] = []
        self.offline = OfflineSources(self.settings.max_bytes)
        self.pool = ProcessPool(self.settings.jobs)
        self.mask = SecretMask(entry, self.settings, queries)
        self._queries = self.mask.queries
        self._live: LiveSite | None = None
        self._recorder: Recorder | None = None
        self._resources = AsyncExitStack()
        self._sitemaps = Sitemaps(self._fetch_sitemap)
        self._opened: dict[str, Page] = {}  # The sources that `read_sitemaps` found to be pages.

    async def __aenter__(self) -> Self:
        if not self.entry.sources:
            raise UsageError("There is nowhere to start. Give a URL, a saved page, a folder or a WARC file.")
        async with AsyncExitStack() as resources:
            resources.callback(self.offline.close)
            resources.callback(self.pool.close)
            self.starts = [start for source in self.mask.entry.sources for start in self._starts_of(source)]
            if any(map(is_web, self.entry.sources)):
                from pagelet.web.live_site import LiveSite

                _log.addFilter(self.mask)
                resources.callback(_log.removeFilter, self.mask)
                login_url = self.entry.login_url and self.mask.unmasked_url(self.entry.login_url)
                with self.mask:
                    live = LiveSite(replace(self.entry, login_url=login_url), self.settings, self.cache)
                self._live = await resources.enter_async_context(aclosing(live))
                if self.settings.warc:
                    from pagelet.web.offline.archives import Recorder

                    self._recorder = resources.enter_context(closing(Recorder(self.settings.warc)))
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        # A caller that stops early may cancel the run just as it ends. The connections must still be closed.
        closed = asyncio.create_task(self._resources.aclose())
        try:
            await asyncio.shield(closed)
        finally:
            await closed

    async def read_sitemaps(self) -> None:
        """Replaces each start that is a sitemap by its pages. It looks at a lone URL, and at those named like one."""
        starts: list[Start] = []
        for start in self.starts:
            source, urls = start.source, None
            is_url = is_web(source) and not (start.query or self.entry.fill or source in self._sitemaps.listed_in)
            if is_url and (has_list_name(source) or (len(self.starts) == 1 and self.is_plain(start))):
                try:
                    page = await (self._open(start) if self.is_plain(start) else self._fetch_sitemap(source))
                    if listed := served_list(page):
                        if not (urls := await self._sitemaps.urls(source, listed)) and not starts:
                            raise FetchError(source, "the sitemap lists no pages")
                    elif self.is_plain(start):
                        self._opened[source] = page
                except FetchError as error:
                    urls = None
                    if self.is_plain(start):
                        self._sitemaps.failures[source] = error
            starts += [start] if urls is None else map(Start, urls)
        self.starts = starts

    async def _fetch_sitemap(self, url: str, index: str | None = None) -> Page:
        return await self._fetch_live(Request(url), index, anywhere=index is None)

    async def _fetch_live(
        self, request: Request, origin: str | None, referrer: str | None = None, *, anywhere: bool, render: bool = False
    ) -> Page:
        """`origin` is the URL of the page that the request was made from, and `referrer` is sent with it."""
        assert self._live is not None
        url = self.mask.unmasked_link(request.url, origin)
        referrer = referrer and self.mask.unmasked_link(referrer, referrer)
        sent = request if url == request.url else request._replace(url=url)
        with self.mask:
            return self.mask.page(await self._live.fetch(sent, referrer, anywhere=anywhere, render=render))

    async def open(self, start: Start, *, fills: bool = True) -> Page:
        """The start's first result page or, without `fills`, the page that has its form."""
        if failure := self._sitemaps.failures.get(start.source):
            if start.source not in self._sitemaps.listed_in:
                del self._sitemaps.failures[start.source]
            raise failure
        page = self._opened.pop(start.source, None) or await self._open(start, fills=fills)
        if self._recorder and is_web(start.source):
            self._recorder.start(page, start.source, start.query)
        return page

    async def _open(self, start: Start, *, fills: bool = True) -> Page:
        if self._live and (sitemap := self._sitemaps.listed_in.get(start.source)):
            # The site wrote this URL, so it is held to the rules for links.
            self._live.scope.admit(start.source)
            url = self.mask.unmasked_link(start.source, sitemap)
        elif self._live and is_web(start.source):
            url = self.mask.unmasked_url(start.source)
        else:
            return self.offline.open(start.location)
        return await self._search(url, self.search_of(start) if fills else {}, is_one_of_many=start.query is not None)

    async def _search(self, url: str, values: "Values", *, is_one_of_many: bool) -> Page:
        assert self._live is not None
        sent = {name: self.mask.unmasked_value(value) for name, value in values.items()}
        with self.mask:
            return self.mask.page(await self._live.open(url, sent, is_one_of_many=is_one_of_many))

    async def fetch(
        self, request: Request, referrer: str | None = None, *, anywhere: bool = False, render: bool = False
    ) -> Page:
        """A page that the one at `referrer` links to.

        `anywhere` lets it be on another public host. `render` runs its scripts, as the entry may also ask.
        """
        is_from_web = referrer is not None and is_web(referrer)
        if self._live is None or not (is_from_web or is_web(request.url)):
            return self.offline.fetch(request)
        render = render or self.entry.browser_details
        page = await self._fetch_live(request, referrer, referrer, anywhere=anywhere, render=render)
        if self._recorder:
            self._recorder.answer(page, request)
        return page

    async def probe(self, url: str, values: "Values", origin: str | None = None) -> Page | None:
        """A page that only serves as evidence, so it is not recorded. None if the sources are saved.

        `origin` is the URL of the page that `url` may have been taken from.
        """
        if self._live is None or not is_web(url):
            return None
        return await self._search(self.mask.unmasked_link(url, origin), values, is_one_of_many=True)

    async def probe_request(self, request: Request, referrer: str) -> Page | None:
        """As `probe`, for a request that the page at `referrer` could make."""
        if self._live is None or not is_web(referrer):
            return None
        return await self._fetch_live(request, referrer, anywhere=False)

    async def resource(self, url: str, referrer: str) -> "Response":
        """A style sheet, image or font of the page at `referrer`, from its own host or any public one."""
        if self._live is None:
            raise NotSavedError(url)
        with self.mask:
            return await self._live.resource(self.mask.unmasked_link(url, referrer), referrer)

    async def download(self, url: str, referrer: str, into: "Download") -> None:
        """A file that the page at `referrer` links to."""
        if self._live is None or not is_web(referrer):
            raise NotSavedError(url)
        if self.entry.login and not self.logins:  # A resumed run may have needed no page.
            await self._open(self.starts[0], fills=False)
        with self.mask:
            await self._live.download(self.mask.unmasked_link(url, referrer), referrer, into)

    async def turn(self, pager: Pager, page: Page, *, in_detail: bool = False) -> Page | None:
        """The chain's next page, which may repeat an earlier one. In a browser, only the latest page can be turned."""
        if self._live is None or not is_web(page.url or ""):
            return self.offline.turn(pager, page, in_detail=in_detail)
        following = await self.try_turn(pager, page)
        if self._recorder and following:
            self._recorder.turn(following, page)
        return following

    async def try_turn(self, pager: Pager, page: Page) -> Page | None:
        """As `turn`, for a pager that may be wrong, so nothing is recorded. None if the sources are saved."""
        if self._live is None or not is_web(page.url or ""):
            return None
        with self.mask:
            following = await self._live.turn(pager, page.unmasked or page)
        return following and self.mask.page(following)

    async def next_pages(
        self, pager: Pager | Callable[[], Pager], first: Page, key: Callable[[Page], object], *, in_detail: bool = False
    ) -> AsyncIterator[Page]:
        """The pages after `first`, until there is none or one has the `key` of an earlier page.

        While the pager is still being learned, it is given as a function.
        """
        page, seen = first, [key(first)]
        while following := await self.turn(pager() if callable(pager) else pager, page, in_detail=in_detail):
            if (following_key := key(following)) in seen:
                return
            seen.append(following_key)
            yield (page := following)

    def entry_to_store(self, followed: Iterable[str] = ()) -> Entry:
        """The entry for a wrapper to keep, with the hosts of the URLs that the examples were `followed` to."""
        own = {host_of(source) for source in self.entry.sources}
        hosts = {*self.entry.hosts, *(host_of(url) for url in followed if is_web(url))} - own
        return replace(self.entry, sources=tuple(map(storable, self.entry.sources)), hosts=tuple(sorted(hosts)))

    def raise_script_failure(self, page: Page) -> None:
        """Raise if a script's failed request may be why `page` has nothing new."""
        if isinstance(page, RenderedPage) and page.trouble:
            with self.mask:
                raise page.trouble

    def keep_forms(self) -> None:
        """From now on, a form that holds no token is fetched once, however many searches are made with it."""
        if self._live:
            self._live.forms = {}

    def record_requests(self) -> None:
        """Give each page that the browser shows from now on its `exchanges`."""
        if self._live:
            self._live.records_requests = True

    @property
    def tokens(self) -> set[str]:
        """Those that the site has given for the entry's request."""
        return self._live.sender.issued if self._live and self._live.sender else set()

    def search_of(self, start: Start) -> "Values":
        return {**self.mask.entry.fill, **(start.query.values if start.query else {})}

    @property
    def logins(self) -> int:
        """The number of logins so far."""
        return self._live.logins if self._live else 0

    def is_plain(self, start: Start) -> bool:
        """Whether it can be opened ahead, since it sends no form and so changes no state of the session."""
        return is_web(start.source) and not (start.query or self.entry.fill or self.entry.browser or self.entry.request)

    @property
    def is_parallelisable(self) -> bool:
        """Whether there are many saved pages and nothing else, and each can be read without the others."""
        return self.offline.has_many and all(start.is_standalone and start.source != STDIN for start in self.starts)

    @property
    def notes(self) -> list[str]:
        return ["The results go on past the saved pages."] if self.offline.has_unsaved_next_page else []

    def _starts_of(self, source: str) -> list[Start]:
        if is_web(source):
            return [Start(storable(source), query) for query in self._queries] or [Start(storable(source))]
        if self._queries:
            raise UsageError(f"Queries need a site's search form, and {source} is saved. Give a URL.")
        return self.offline.add(source, self.pool)
