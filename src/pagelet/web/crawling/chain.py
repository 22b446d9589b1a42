"""Follows one chain of result pages, past those that the journal already has."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_plus

from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.dupefilter import page_digest
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader
from pagelet.web.crawling.report import Skip
from pagelet.web.crawling.resume_journal import Journal, ResultPage
from pagelet.web.errors import FetchError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.site_markers import page_text, stated_total
from pagelet.wrapper.soft_errors import says_no_results

_IDLE_SCROLLS = 50  # Screens in a row with no new record.
_SEARCHES = 3  # For one page, where logins keep lapsing.


class ChainCursor:
    """The current page of a chain, and moving on from it."""

    def __init__(self, session: Session, reader: PageReader, page: Page) -> None:
        """`page` is the chain's first."""
        self.login = session.logins  # The login under which the search was made.
        self.first = reader.read(page, None, is_results=True)
        self.page, self.number = page, 1
        self._session = session
        self._reader = reader
        self._chain = self.first.page_result.chain
        self._next: Page | None = None  # If it is fetched already.

    @property
    def means(self) -> str | None:
        return self._chain.pager.means if self._chain else None

    def read(self, page: Page | None = None) -> ExtractedPage:
        extracted = self._reader.read(page or self.page, self._chain, is_results=True)
        values, at_first = extracted.page_result.values, self.first.page_result.values
        if len(values) < len(at_first):  # Fields outside the chain hold for all of its pages.
            values.update({name: value for name, value in at_first.items() if name not in values})
            self._reader.extractor.records(values)
        return extracted

    def digest(self, extracted: ExtractedPage, size: int | None = None) -> int:
        """The digest of the page's records, or of the first `size` of them."""
        return page_digest((extracted.records or [])[:size], extracted.page_result.links, self._reader.identifier)

    async def peek(self) -> Page | None:
        """The next page, without moving on to it."""
        if self._next is None and self._chain:
            following = await self._session.turn(self._chain.pager, self.page)
            for _ in range(_IDLE_SCROLLS):
                if not (following and self._scrolled_to_nothing_new(following)):
                    break
                following = await self._session.turn(self._chain.pager, following)
            self._next = following
        return self._next

    async def turn(self) -> bool:
        if following := await self.peek():
            self.page, self.number, self._next = following, self.number + 1, None
        return following is not None

    async def catch_up(self, goal: ResultPage) -> None:
        """Go straight to the last page that was read if its URL still gives it, and else page by page."""
        if not self._session.entry.browser and goal.number > self.number + 1:
            with suppress(FetchError):
                extracted = self.read(await self._session.fetch(Request(goal.url)))
                if self.digest(extracted) == goal.digest:
                    self.page, self.number, self._next = extracted.page, goal.number, None
        while self.number < goal.number:
            if not await self.turn():
                raise FetchError(
                    goal.url, "the chain no longer reaches this page", f"Run again without {option('resume')}."
                )

    def _scrolled_to_nothing_new(self, page: Page) -> bool:
        """What left the page was a slide or an advertisement, and the list goes on further down."""
        extract = self._reader.extractor.extract
        is_midway = isinstance(page, RenderedPage) and page.is_scrolled and page.tab.has_more_below
        return is_midway and extract(page) == extract(self.page)


class ChainPage(NamedTuple):
    result_page: ResultPage
    records: list[Record] | None = None  # None if the journal has the page.
    page_result: PageResult | None = None  # With the links still to be followed.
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
        chain_page: ChainPage | None = self._from_journal(1) or await self._first()
        while chain_page:
            yield chain_page
            result_page = chain_page.result_page
            if result_page.number == length or (result_page.number == 1 and not result_page.size):
                return
            self._seen.add(result_page.digest)
            chain_page = self._from_journal(result_page.number + 1) or await self._after(result_page)

    def _from_journal(self, number: int) -> ChainPage | None:
        result_page = self._journal.page(self.index, number) if self._journal else None
        return ChainPage(result_page) if result_page else None

    async def _first(self) -> ChainPage:
        cursor = self._cursor = ChainCursor(self._session, self._reader, await self.open())
        page, _, page_result, records, gaps = cursor.first
        if not records:
            self._session.raise_script_failure(page)
            _refuse_if_paged(page)
        phrase = self._session.entry.signs.total
        total = stated_total(phrase, page_text(page)) if phrase and not self.start.is_standalone else None
        result_page = ResultPage(self.index, 1, page.url or "", cursor.digest(cursor.first), len(records or ()), total)
        return ChainPage(result_page, records, page_result, skipped=gaps)

    async def _after(self, previous: ResultPage) -> ChainPage | None:
        """A site may keep the search in its session. What it shows after a new login may then be nothing, or wrong."""
        for _ in range(_SEARCHES):
            cursor = self._cursor = self._cursor or ChainCursor(self._session, self._reader, await self.open())
            try:
                await cursor.catch_up(previous)
                before = cursor.page
                if not await cursor.turn():
                    return None
                chain_page = await self._chain_page(cursor, before, previous)
                if cursor.login == self._session.logins or (
                    chain_page and self._carries_search(cursor, chain_page.result_page)
                ):
                    return chain_page
            except FetchError:
                if cursor.login == self._session.logins:
                    raise
            self._cursor = None
        raise FetchError(
            previous.url, "the login lapses before the next page is reached", f"Try {option('concurrency', 1)}."
        )

    async def _chain_page(self, cursor: ChainCursor, before: Page, previous: ResultPage) -> ChainPage | None:
        """What the page that was just turned to adds. None if it shows that the chain had ended."""
        extracted, page = cursor.read(), cursor.page
        records = extracted.records or []
        result_page = ResultPage(
            self.index, cursor.number, page.url or "", cursor.digest(extracted), len(records), None
        )
        if not records or result_page.digest in self._seen:
            self._session.raise_script_failure(page)
            if records or not await self._has_later_records(cursor):
                return None
            gap = Skip(page.name, "no records were found on it, though the next page has some", "Run it again.")
            return ChainPage(result_page, [], skipped=(gap,))
        if result_page.size > previous.size and cursor.digest(extracted, previous.size) == previous.digest:
            return ChainPage(result_page, records, extracted.page_result, old=previous.size)
        if isinstance(page, RenderedPage) and page.is_scrolled:
            return self._scrolled(result_page, extracted, before)
        return ChainPage(result_page, records, extracted.page_result, skipped=extracted.gaps)

    def _scrolled(self, result_page: ResultPage, extracted: ExtractedPage, before: Page) -> ChainPage:
        """The list drops the rows that are out of sight. Only an overlap shows that none was passed over."""
        was, now = (self._reader.extractor.extract(page) for page in (before, extracted.page))
        old = next((size for size in range(min(len(was), len(now)), 0, -1) if was[-size:] == now[:size]), 0)
        skipped = () if old else (Skip(result_page.url, "scrolling may have passed over some records"),)
        return ChainPage(result_page, extracted.records, extracted.page_result, old, skipped)

    async def _has_later_records(self, cursor: ChainCursor) -> bool:
        """Whether new records come after an empty page. Some sites offer Next for ever, and some have a bad moment."""
        with suppress(FetchError):
            if cursor.means != "parameter" and (page := await cursor.peek()):
                extracted = cursor.read(page)
                return bool(extracted.records) and cursor.digest(extracted) not in self._seen
        return False

    def _carries_search(self, cursor: ChainCursor, result_page: ResultPage) -> bool:
        """Whether the request for this page said by itself what is searched for."""
        if self._session.entry.browser or cursor.means == "form":
            return True
        url, values = unquote_plus(result_page.url), self._session.search_of(self.start).values()
        return bool(result_page.size) and all(value in url for value in values if isinstance(value, str))


def _refuse_if_paged(page: Page) -> None:
    """A search with no results has no second page."""
    from pagelet.pagination import next_link

    if not says_no_results(page_text(page)) and next_link(page):
        advice = "If the site has changed, learn the wrapper again."
        raise FetchError(page.name, "no records were found on it, though it has a next page", advice)
