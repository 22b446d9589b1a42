"""One stay at a site, or among its saved pages. Whatever needs pages gets them here."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.page import Page, Request
from pagelet.web.crew import Crew
from pagelet.web.queries import Query
from pagelet.web.rendered import Rendered
from pagelet.web.saved import STDIN, NotSavedError
from pagelet.web.scope import host_of, is_web
from pagelet.web.settings import Settings
from pagelet.web.shelf import Shelf, Start
from pagelet.web.ways import storable
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.pager import Pager

if TYPE_CHECKING:
    from pagelet.page.forms import Values
    from pagelet.web.archive import Recorder
    from pagelet.web.live import Live
    from pagelet.web.transport import Response

__all__ = ["Start", "Visit"]


class Visit:
    """Use it with `async with`. A page that cannot be had raises a FetchError."""

    def __init__(self, entry: Entry, settings: Settings | None = None, queries: Sequence[Query] = ()) -> None:
        self.entry = entry
        self.settings = settings or Settings()
        self.starts: list[Start] = []
        self.shelf = Shelf(self.settings.max_bytes)
        self.crew = Crew(self.settings.jobs)
        self._queries = queries
        self._live: Live | None = None
        self._recorder: Recorder | None = None
        self._resources = AsyncExitStack()

    async def __aenter__(self) -> Self:
        if not self.entry.sources:
            raise UsageError("There is nowhere to start. Give a URL, a saved page, a folder or a WARC file.")
        async with AsyncExitStack() as resources:
            resources.callback(self.crew.close)
            self.starts = [start for source in self.entry.sources for start in self._starts_of(source)]
            if any(map(is_web, self.entry.sources)):
                from pagelet.web.live import Live

                self._live = await resources.enter_async_context(aclosing(Live(self.entry, self.settings)))
                if self.settings.warc:
                    from pagelet.web.archive import Recorder

                    self._recorder = resources.enter_context(closing(Recorder(self.settings.warc)))
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def start(self) -> AsyncIterator[Page]:
        """Each first page: through the login and the form, or from a file."""
        for start in self.starts:
            yield await self.open(start)

    async def open(self, start: Start) -> Page:
        if self._live is None or not is_web(start.source):
            return self.shelf.open(start.place)
        page = await self._live.open(start.source, self.search_of(start), is_one_of_many=start.query is not None)
        if self._recorder:
            self._recorder.start(page, start.source, start.query)
        return page

    async def fetch(
        self, request: Request, referrer: str | None = None, *, anywhere: bool = False, render: bool = False
    ) -> Page:
        """A page that the one at `referrer` links to.

        `anywhere` lets it be on another public host. `render` runs its scripts, as the entry may also ask.
        """
        is_from_web = referrer is not None and is_web(referrer)
        if self._live is None or not (is_from_web or is_web(request.url)):
            return self.shelf.fetch(request)
        render = render or self.entry.browser_details
        page = await self._live.fetch(request, referrer, anywhere=anywhere, render=render)
        if self._recorder:
            self._recorder.answer(page, request)
        return page

    async def resource(self, url: str, referrer: str) -> "Response":
        """A style sheet, image or font of the page at `referrer`, from its own host or any public one."""
        if self._live is None:
            raise NotSavedError(url)
        return await self._live.resource(url, referrer)

    async def turn(self, pager: Pager, page: Page, *, in_detail: bool = False) -> Page | None:
        """The chain's next page, which may repeat an earlier one. In a browser, only the latest page can be turned."""
        if self._live is None or not is_web(page.url or ""):
            return self.shelf.turn(pager, page, in_detail=in_detail)
        following = await self._live.turn(pager, page)
        if self._recorder and following:
            self._recorder.turn(following, page)
        return following

    def way_in(self, followed: Iterable[str] = ()) -> Entry:
        """The entry for a wrapper to keep, with the hosts of the addresses that the examples were `followed` to."""
        own = {host_of(source) for source in self.entry.sources}
        hosts = {*self.entry.hosts, *(host_of(url) for url in followed if is_web(url))} - own
        return replace(self.entry, sources=tuple(map(storable, self.entry.sources)), hosts=tuple(sorted(hosts)))

    def vouch_for(self, page: Page) -> None:
        """Raise if a script's failed request may be why `page` has nothing new."""
        if isinstance(page, Rendered) and page.trouble:
            raise page.trouble

    def search_of(self, start: Start) -> "Values":
        return {**self.entry.fill, **(start.query.values if start.query else {})}

    @property
    def sessions(self) -> int:
        """How often it has logged in."""
        return self._live.sessions if self._live else 0

    def is_plain(self, start: Start) -> bool:
        """Opening it changes nothing for other starts."""
        return is_web(start.source) and not (start.query or self.entry.fill or self.entry.browser)

    @property
    def is_heap(self) -> bool:
        """There are many saved pages and nothing else, and each can be read without the others."""
        return self.shelf.has_many and all(start.is_loose and start.source != STDIN for start in self.starts)

    @property
    def notes(self) -> list[str]:
        return ["The results go on past the saved pages."] if self.shelf.has_loose_end else []

    def _starts_of(self, source: str) -> list[Start]:
        if is_web(source):
            return [Start(storable(source), query) for query in self._queries] or [Start(storable(source))]
        if self._queries:
            raise UsageError(f"Queries need a site's search form, and {source} is saved. Give a URL.")
        return self.shelf.add(source, self.crew)
