"""Following the chain of result pages from one start, past those that the journal already has."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_plus

from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.inspection import Reader, Sighting
from pagelet.web.journal import Journal, Leaf
from pagelet.web.repeats import page_digest
from pagelet.web.report import Skip
from pagelet.web.visit import Start, Visit
from pagelet.wrapper.catalog import Chain, Record
from pagelet.wrapper.extraction import Reading
from pagelet.wrapper.obstacles import says_no_results
from pagelet.wrapper.signs import stated_total, words

_SEARCHES = 3  # For one page, where logins keep lapsing.


class Turned(NamedTuple):
    leaf: Leaf
    records: list[Record] | None = None  # None if the journal has the page.
    reading: Reading | None = None  # With the links still to be followed.
    old: int = 0  # Records that the page before showed too: "load more" keeps them.
    skipped: tuple[Skip, ...] = ()


class ChainWalk:
    def __init__(self, visit: Visit, reader: Reader, journal: Journal | None, index: int, start: Start) -> None:
        self.opening: asyncio.Task[Page] | None = None  # The first page, if it is already on its way.
        self.index, self.start = index, start
        self._visit = visit
        self._reader = reader
        self._journal = journal
        self._identifier = reader.identifier
        self._chain: Chain | None = None
        self._first_values: Record = {}
        self._page: Page | None = None
        self._glimpsed: Page | None = None  # The page after it, if that is fetched already.
        self._session = 0  # Of the login, when the search was made.
        self._at = 0  # The number of `_page`.

    async def open(self) -> Page:
        opening, self.opening = self.opening, None
        return await (opening or self._visit.open(self.start))

    async def pages(self) -> AsyncIterator[Turned]:
        """Each page once. The chain ends with no next page, empty ones, or one that repeats an earlier one."""
        seen: set[int] = set()
        previous: Leaf | None = None
        length = self._journal.length(self.index) if self._journal else None
        while True:
            number = previous.number + 1 if previous else 1
            if length is not None and number > length:
                return
            kept = self._journal.leaf(self.index, number) if self._journal else None
            turned = Turned(kept) if kept else await self._fetch_in_session(number, previous, seen)
            if turned is None:
                return
            yield turned
            previous = turned.leaf
            seen.add(previous.digest)
            if not previous.size and number == 1:
                return

    async def _fetch_in_session(self, number: int, previous: Leaf | None, seen: set[int]) -> Turned | None:
        """A site may keep the search in its session. What it shows after a new login may then be nothing, or wrong."""
        for _ in range(_SEARCHES):
            try:
                turned = await self._fetch(number, previous, seen)
            except FetchError:
                if previous is None or self._session == self._visit.sessions:
                    raise
            else:
                is_last = turned is None and previous is not None and self._at == previous.number
                if self._session == self._visit.sessions or is_last or (turned and self._carries_search(turned.leaf)):
                    return turned
            self._page = self._glimpsed = None
        assert previous is not None
        raise FetchError(previous.url, "the login lapses before the next page is reached", "Try --concurrency 1.")

    def _carries_search(self, leaf: Leaf) -> bool:
        """Whether the request for this page said by itself what is searched for."""
        if leaf.number == 1 or self._visit.entry.browser or (self._chain and self._chain.pager.means == "form"):
            return True
        address = unquote_plus(leaf.url)
        values = self._visit.search_of(self.start).values()
        return bool(leaf.size) and all(value in address for value in values if isinstance(value, str))

    async def _fetch(self, number: int, previous: Leaf | None, seen: set[int]) -> Turned | None:
        if self._page is None:
            page = await self.open()
            self._session = self._visit.sessions
            first = self._reader.read(page, None, is_results=True)
            self._page, self._at, self._chain = page, 1, first.reading.chain
            self._first_values = first.reading.values
            if previous is None:
                return self._first(first)
        assert previous is not None
        if self._at < previous.number:
            await self._catch_up(previous)
        if not await self._turn():
            return None
        sighting = self._read(self._page)
        records, links = sighting.records or [], sighting.reading.links
        mark = page_digest(records, links, self._identifier)
        if not records or mark in seen:
            self._visit.vouch_for(self._page)
            if records or not await self._goes_on(seen):
                return None
            gap = Skip(self._page.name, "no records were found on it, though the next page has some", "Run it again.")
            return Turned(Leaf(self.index, number, self._page.url or "", mark, 0, None), [], skipped=(gap,))
        size = previous.size
        grew = len(records) > size and page_digest(records[:size], links, self._identifier) == previous.digest
        leaf = Leaf(self.index, number, self._page.url or "", mark, len(records), None)
        return Turned(leaf, records, sighting.reading, old=size if grew else 0)

    def _first(self, sighting: Sighting) -> Turned:
        page, records = sighting.page, sighting.records or []
        if not records:
            self._visit.vouch_for(page)
            _refuse_if_paged(page)
        phrase = self._visit.entry.signs.total
        total = stated_total(phrase, words(page)) if phrase and not self.start.is_loose else None
        mark = page_digest(records, sighting.reading.links, self._identifier)
        return Turned(Leaf(self.index, 1, page.url or "", mark, len(records), total), records, sighting.reading)

    def _read(self, page: Page) -> Sighting:
        sighting = self._reader.read(page, self._chain, is_results=True)
        values = sighting.reading.values
        if len(values) < len(self._first_values):  # Fields outside the chain hold for all of its pages.
            values.update({name: value for name, value in self._first_values.items() if name not in values})
            self._reader.extractor.records(values)
        return sighting

    async def _turn(self) -> bool:
        assert self._page is not None
        following, self._glimpsed = self._glimpsed, None
        if following is None and self._chain:
            following = await self._visit.turn(self._chain.pager, self._page)
        if following is not None:
            self._page, self._at = following, self._at + 1
        return following is not None

    async def _goes_on(self, seen: set[int]) -> bool:
        """Whether new records come after an empty page. Some sites offer Next for ever, and some have a bad moment."""
        assert self._page is not None and self._chain is not None
        extractor = self._reader.extractor
        with suppress(FetchError):
            if self._chain.pager.means != "parameter" and (
                page := await self._visit.turn(self._chain.pager, self._page)
            ):
                self._glimpsed, reading = page, extractor.read(page, self._chain)
                records = extractor.records(reading.values)
                return bool(records) and page_digest(records, reading.links, self._identifier) not in seen
        return False

    async def _catch_up(self, goal: Leaf) -> None:
        """Go straight to the last page that was read if its address still gives it, and else page by page."""
        if not self._visit.entry.browser and goal.number > self._at + 1:
            with suppress(FetchError):
                sighting = self._read(await self._visit.fetch(Request(goal.url)))
                if page_digest(sighting.records or [], sighting.reading.links, self._identifier) == goal.digest:
                    self._page, self._at = sighting.page, goal.number
        while self._at < goal.number:
            if not await self._turn():
                raise FetchError(goal.url, "the chain no longer reaches this page", "Run again without --resume.")


def _refuse_if_paged(page: Page) -> None:
    """A search with no results has no second page."""
    from pagelet.wrapper.paging import next_link

    if not says_no_results(words(page)) and next_link(page):
        advice = "If the site has changed, learn the wrapper again."
        raise FetchError(page.name, "no records were found on it, though it has a next page", advice)
