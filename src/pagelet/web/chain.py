"""Following the chain of result pages from one start, past those that the journal already has."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_plus

from pagelet.page import Page
from pagelet.web.cursor import Cursor
from pagelet.web.errors import FetchError
from pagelet.web.inspection import Reader, Sighting
from pagelet.web.journal import Journal, Leaf
from pagelet.web.rendered import Rendered
from pagelet.web.report import Skip
from pagelet.web.visit import Start, Visit
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import Reading
from pagelet.wrapper.obstacles import says_no_results
from pagelet.wrapper.signs import stated_total, words

_SEARCHES = 3  # For one page, where logins keep lapsing.


class Turned(NamedTuple):
    leaf: Leaf
    records: list[Record] | None = None  # None if the journal has the page.
    reading: Reading | None = None  # With the links still to be followed.
    old: int = 0  # Records that the page before showed too. "Load more" keeps them all, and scrolling some.
    skipped: tuple[Skip, ...] = ()


class ChainWalk:
    def __init__(self, visit: Visit, reader: Reader, journal: Journal | None, index: int, start: Start) -> None:
        self.opening: asyncio.Task[Page] | None = None  # The first page, if it is already on its way.
        self.index, self.start = index, start
        self._visit = visit
        self._reader = reader
        self._journal = journal
        self._cursor: Cursor | None = None
        self._seen: set[int] = set()

    async def open(self) -> Page:
        opening, self.opening = self.opening, None
        return await (opening or self._visit.open(self.start))

    async def pages(self) -> AsyncIterator[Turned]:
        """Each page once. The chain ends with no next page, empty ones, or one that repeats an earlier one."""
        length = self._journal.length(self.index) if self._journal else None
        turned: Turned | None = self._kept(1) or await self._first()
        while turned:
            yield turned
            leaf = turned.leaf
            if leaf.number == length or (leaf.number == 1 and not leaf.size):
                return
            self._seen.add(leaf.digest)
            turned = self._kept(leaf.number + 1) or await self._after(leaf)

    def _kept(self, number: int) -> Turned | None:
        leaf = self._journal.leaf(self.index, number) if self._journal else None
        return Turned(leaf) if leaf else None

    async def _first(self) -> Turned:
        cursor = self._cursor = Cursor(self._visit, self._reader, await self.open())
        page, _, reading, records = cursor.first
        if not records:
            self._visit.vouch_for(page)
            _refuse_if_paged(page)
        phrase = self._visit.entry.signs.total
        total = stated_total(phrase, words(page)) if phrase and not self.start.is_loose else None
        leaf = Leaf(self.index, 1, page.url or "", cursor.digest(cursor.first), len(records or ()), total)
        return Turned(leaf, records, reading)

    async def _after(self, previous: Leaf) -> Turned | None:
        """A site may keep the search in its session. What it shows after a new login may then be nothing, or wrong."""
        for _ in range(_SEARCHES):
            cursor = self._cursor = self._cursor or Cursor(self._visit, self._reader, await self.open())
            try:
                await cursor.catch_up(previous)
                before = cursor.page
                if not await cursor.turn():
                    return None
                turned = await self._judge(cursor, before, previous)
                if cursor.session == self._visit.sessions or (turned and self._carries_search(cursor, turned.leaf)):
                    return turned
            except FetchError:
                if cursor.session == self._visit.sessions:
                    raise
            self._cursor = None
        raise FetchError(previous.url, "the login lapses before the next page is reached", "Try --concurrency 1.")

    async def _judge(self, cursor: Cursor, before: Page, previous: Leaf) -> Turned | None:
        """What the page that was just turned to adds. None if it shows that the chain had ended."""
        sighting, page = cursor.read(), cursor.page
        records = sighting.records or []
        leaf = Leaf(self.index, cursor.number, page.url or "", cursor.digest(sighting), len(records), None)
        if not records or leaf.digest in self._seen:
            self._visit.vouch_for(page)
            if records or not await self._goes_on(cursor):
                return None
            gap = Skip(page.name, "no records were found on it, though the next page has some", "Run it again.")
            return Turned(leaf, [], skipped=(gap,))
        if leaf.size > previous.size and cursor.digest(sighting, previous.size) == previous.digest:
            return Turned(leaf, records, sighting.reading, old=previous.size)
        if isinstance(page, Rendered) and page.is_scrolled:
            return self._scrolled(leaf, sighting, before)
        return Turned(leaf, records, sighting.reading)

    def _scrolled(self, leaf: Leaf, sighting: Sighting, before: Page) -> Turned:
        """The list drops the rows that are out of sight. Only an overlap shows that none was passed over."""
        was, now = (self._reader.extractor.extract(page) for page in (before, sighting.page))
        old = next((size for size in range(min(len(was), len(now)), 0, -1) if was[-size:] == now[:size]), 0)
        skipped = () if old else (Skip(leaf.url, "scrolling may have passed over some records"),)
        return Turned(leaf, sighting.records, sighting.reading, old, skipped)

    async def _goes_on(self, cursor: Cursor) -> bool:
        """Whether new records come after an empty page. Some sites offer Next for ever, and some have a bad moment."""
        with suppress(FetchError):
            if cursor.means != "parameter" and (page := await cursor.peek()):
                sighting = cursor.read(page)
                return bool(sighting.records) and cursor.digest(sighting) not in self._seen
        return False

    def _carries_search(self, cursor: Cursor, leaf: Leaf) -> bool:
        """Whether the request for this page said by itself what is searched for."""
        if self._visit.entry.browser or cursor.means == "form":
            return True
        address, values = unquote_plus(leaf.url), self._visit.search_of(self.start).values()
        return bool(leaf.size) and all(value in address for value in values if isinstance(value, str))


def _refuse_if_paged(page: Page) -> None:
    """A search with no results has no second page."""
    from pagelet.wrapper.paging import next_link

    if not says_no_results(words(page)) and next_link(page):
        advice = "If the site has changed, learn the wrapper again."
        raise FetchError(page.name, "no records were found on it, though it has a next page", advice)
