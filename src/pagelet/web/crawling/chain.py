"""Following the chain of result pages from one start, past those that the journal already has.

Where a crawl stands in one chain, and getting to another place in it.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_plus

from pagelet.page import Page, Request
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.dupefilter import page_digest
from pagelet.web.crawling.journal import Journal, ResultPage
from pagelet.web.crawling.page_reader import ExtractedPage, PageReader
from pagelet.web.crawling.report import Skip
from pagelet.web.errors import FetchError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.site_markers import page_text, stated_total
from pagelet.wrapper.soft_errors import says_no_results

_IDLE_SCROLLS = 50  # Screens in a row with no new record.
_SEARCHES = 3  # For one page, where logins keep lapsing.


class ChainCursor:
    def __init__(self, session: Session, reader: PageReader, page: Page) -> None:
        """`page` is the chain's first."""
        self.login = session.logins  # The login under which the search was made.
        self.first = reader.read(page, None, is_results=True)
        self.page, self.number = page, 1
        self._session = session
        self._reader = reader
        self._chain = self.first.reading.chain
        self._next: Page | None = None  # If it is fetched already.

    @property
    def means(self) -> str | None:
        return self._chain.pager.means if self._chain else None

    def read(self, page: Page | None = None) -> ExtractedPage:
        sighting = self._reader.read(page or self.page, self._chain, is_results=True)
        values, at_first = sighting.reading.values, self.first.reading.values
        if len(values) < len(at_first):  # Fields outside the chain hold for all of its pages.
            values.update({name: value for name, value in at_first.items() if name not in values})
            self._reader.extractor.records(values)
        return sighting

    def digest(self, sighting: ExtractedPage, size: int | None = None) -> int:
        """Of the page's records, or of its first so many."""
        return page_digest((sighting.records or [])[:size], sighting.reading.links, self._reader.identifier)

    async def peek(self) -> Page | None:
        """The next page, without moving on to it."""
        if self._next is None and self._chain:
            following = await self._session.turn(self._chain.pager, self.page)
            for _ in range(_IDLE_SCROLLS):
                if not (following and self._is_scrolled_in_vain(following)):
                    break
                following = await self._session.turn(self._chain.pager, following)
            self._next = following
        return self._next

    async def turn(self) -> bool:
        if following := await self.peek():
            self.page, self.number, self._next = following, self.number + 1, None
        return following is not None

    async def catch_up(self, goal: ResultPage) -> None:
        """Go straight to the last page that was read if its address still gives it, and else page by page."""
        if not self._session.entry.browser and goal.number > self.number + 1:
            with suppress(FetchError):
                sighting = self.read(await self._session.fetch(Request(goal.url)))
                if self.digest(sighting) == goal.digest:
                    self.page, self.number, self._next = sighting.page, goal.number, None
        while self.number < goal.number:
            if not await self.turn():
                raise FetchError(goal.url, "the chain no longer reaches this page", "Run again without --resume.")

    def _is_scrolled_in_vain(self, page: Page) -> bool:
        """What left the page was a slide or an advertisement, and the list goes on further down."""
        extract = self._reader.extractor.extract
        is_midway = isinstance(page, RenderedPage) and page.is_scrolled and page.tab.has_more_below
        return is_midway and extract(page) == extract(self.page)


class ChainPage(NamedTuple):
    leaf: ResultPage
    records: list[Record] | None = None  # None if the journal has the page.
    reading: PageResult | None = None  # With the links still to be followed.
    old: int = 0  # Records that the page before showed too. "Load more" keeps them all, and scrolling some.
    skipped: tuple[Skip, ...] = ()


class ChainReader:
    def __init__(self, session: Session, reader: PageReader, journal: Journal | None, index: int, start: Start) -> None:
        self.opening: asyncio.Task[Page] | None = None  # The first page, if it is already on its way.
        self.index, self.start = index, start
        self._session = session
        self._reader = reader
        self._journal = journal
        self._cursor: ChainCursor | None = None
        self._seen: set[int] = set()

    async def open(self) -> Page:
        opening, self.opening = self.opening, None
        return await (opening or self._session.open(self.start))

    async def pages(self) -> AsyncIterator[ChainPage]:
        """Each page once. The chain ends with no next page, empty ones, or one that repeats an earlier one."""
        length = self._journal.length(self.index) if self._journal else None
        turned: ChainPage | None = self._kept(1) or await self._first()
        while turned:
            yield turned
            leaf = turned.leaf
            if leaf.number == length or (leaf.number == 1 and not leaf.size):
                return
            self._seen.add(leaf.digest)
            turned = self._kept(leaf.number + 1) or await self._after(leaf)

    def _kept(self, number: int) -> ChainPage | None:
        leaf = self._journal.leaf(self.index, number) if self._journal else None
        return ChainPage(leaf) if leaf else None

    async def _first(self) -> ChainPage:
        cursor = self._cursor = ChainCursor(self._session, self._reader, await self.open())
        page, _, reading, records = cursor.first
        if not records:
            self._session.raise_script_failure(page)
            _refuse_if_paged(page)
        phrase = self._session.entry.signs.total
        total = stated_total(phrase, page_text(page)) if phrase and not self.start.is_standalone else None
        leaf = ResultPage(self.index, 1, page.url or "", cursor.digest(cursor.first), len(records or ()), total)
        return ChainPage(leaf, records, reading)

    async def _after(self, previous: ResultPage) -> ChainPage | None:
        """A site may keep the search in its session. What it shows after a new login may then be nothing, or wrong."""
        for _ in range(_SEARCHES):
            cursor = self._cursor = self._cursor or ChainCursor(self._session, self._reader, await self.open())
            try:
                await cursor.catch_up(previous)
                before = cursor.page
                if not await cursor.turn():
                    return None
                turned = await self._judge(cursor, before, previous)
                if cursor.login == self._session.logins or (turned and self._carries_search(cursor, turned.leaf)):
                    return turned
            except FetchError:
                if cursor.login == self._session.logins:
                    raise
            self._cursor = None
        raise FetchError(previous.url, "the login lapses before the next page is reached", "Try --concurrency 1.")

    async def _judge(self, cursor: ChainCursor, before: Page, previous: ResultPage) -> ChainPage | None:
        """What the page that was just turned to adds. None if it shows that the chain had ended."""
        sighting, page = cursor.read(), cursor.page
        records = sighting.records or []
        leaf = ResultPage(self.index, cursor.number, page.url or "", cursor.digest(sighting), len(records), None)
        if not records or leaf.digest in self._seen:
            self._session.raise_script_failure(page)
            if records or not await self._goes_on(cursor):
                return None
            gap = Skip(page.name, "no records were found on it, though the next page has some", "Run it again.")
            return ChainPage(leaf, [], skipped=(gap,))
        if leaf.size > previous.size and cursor.digest(sighting, previous.size) == previous.digest:
            return ChainPage(leaf, records, sighting.reading, old=previous.size)
        if isinstance(page, RenderedPage) and page.is_scrolled:
            return self._scrolled(leaf, sighting, before)
        return ChainPage(leaf, records, sighting.reading)

    def _scrolled(self, leaf: ResultPage, sighting: ExtractedPage, before: Page) -> ChainPage:
        """The list drops the rows that are out of sight. Only an overlap shows that none was passed over."""
        was, now = (self._reader.extractor.extract(page) for page in (before, sighting.page))
        old = next((size for size in range(min(len(was), len(now)), 0, -1) if was[-size:] == now[:size]), 0)
        skipped = () if old else (Skip(leaf.url, "scrolling may have passed over some records"),)
        return ChainPage(leaf, sighting.records, sighting.reading, old, skipped)

    async def _goes_on(self, cursor: ChainCursor) -> bool:
        """Whether new records come after an empty page. Some sites offer Next for ever, and some have a bad moment."""
        with suppress(FetchError):
            if cursor.means != "parameter" and (page := await cursor.peek()):
                sighting = cursor.read(page)
                return bool(sighting.records) and cursor.digest(sighting) not in self._seen
        return False

    def _carries_search(self, cursor: ChainCursor, leaf: ResultPage) -> bool:
        """Whether the request for this page said by itself what is searched for."""
        if self._session.entry.browser or cursor.means == "form":
            return True
        address, values = unquote_plus(leaf.url), self._session.search_of(self.start).values()
        return bool(leaf.size) and all(value in address for value in values if isinstance(value, str))


def _refuse_if_paged(page: Page) -> None:
    """A search with no results has no second page."""
    from pagelet.pagination import next_link

    if not says_no_results(page_text(page)) and next_link(page):
        advice = "If the site has changed, learn the wrapper again."
        raise FetchError(page.name, "no records were found on it, though it has a next page", advice)
