"""Where a crawl stands in one chain, and getting to another place in it."""

from contextlib import suppress

from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.inspection import Reader, Sighting
from pagelet.web.journal import Leaf
from pagelet.web.rendered import Rendered
from pagelet.web.repeats import page_digest
from pagelet.web.visit import Visit

_IDLE_SCROLLS = 50  # Screens in a row with no new record.


class Cursor:
    def __init__(self, visit: Visit, reader: Reader, page: Page) -> None:
        """`page` is the chain's first."""
        self.session = visit.sessions  # The login under which the search was made.
        self.first = reader.read(page, None, is_results=True)
        self.page, self.number = page, 1
        self._visit = visit
        self._reader = reader
        self._chain = self.first.reading.chain
        self._next: Page | None = None  # If it is fetched already.

    @property
    def means(self) -> str | None:
        return self._chain.pager.means if self._chain else None

    def read(self, page: Page | None = None) -> Sighting:
        sighting = self._reader.read(page or self.page, self._chain, is_results=True)
        values, at_first = sighting.reading.values, self.first.reading.values
        if len(values) < len(at_first):  # Fields outside the chain hold for all of its pages.
            values.update({name: value for name, value in at_first.items() if name not in values})
            self._reader.extractor.records(values)
        return sighting

    def digest(self, sighting: Sighting, size: int | None = None) -> int:
        """Of the page's records, or of its first so many."""
        return page_digest((sighting.records or [])[:size], sighting.reading.links, self._reader.identifier)

    async def peek(self) -> Page | None:
        """The next page, without moving on to it."""
        if self._next is None and self._chain:
            following = await self._visit.turn(self._chain.pager, self.page)
            for _ in range(_IDLE_SCROLLS):
                if not (following and self._is_scrolled_in_vain(following)):
                    break
                following = await self._visit.turn(self._chain.pager, following)
            self._next = following
        return self._next

    async def turn(self) -> bool:
        if following := await self.peek():
            self.page, self.number, self._next = following, self.number + 1, None
        return following is not None

    async def catch_up(self, goal: Leaf) -> None:
        """Go straight to the last page that was read if its address still gives it, and else page by page."""
        if not self._visit.entry.browser and goal.number > self.number + 1:
            with suppress(FetchError):
                sighting = self.read(await self._visit.fetch(Request(goal.url)))
                if self.digest(sighting) == goal.digest:
                    self.page, self.number, self._next = sighting.page, goal.number, None
        while self.number < goal.number:
            if not await self.turn():
                raise FetchError(goal.url, "the chain no longer reaches this page", "Run again without --resume.")

    def _is_scrolled_in_vain(self, page: Page) -> bool:
        """What left the page was a slide or an advertisement, and the list goes on further down."""
        extract = self._reader.extractor.extract
        is_midway = isinstance(page, Rendered) and page.is_scrolled and page.tab.has_more_below
        return is_midway and extract(page) == extract(self.page)
