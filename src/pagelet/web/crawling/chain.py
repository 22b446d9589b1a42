"""Follows one chain of result pages, past those that the journal already has, and again if its list has moved."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.chain_cursor import ChainCursor
from pagelet.web.crawling.chain_evidence import ChainAuditor
from pagelet.web.crawling.completeness import ChainCount
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader, UnexpectedPageError
from pagelet.web.crawling.report import Evidence, Skip
from pagelet.web.crawling.resume_journal import Journal, ResultPage
from pagelet.web.crawling.search_probe import carries_search
from pagelet.web.errors import FetchError, StatusError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import PageResult

MAX_READINGS = 3  # Of a list that keeps moving.
_SEARCHES = 3  # For one page, where logins keep lapsing.


class ChainPage(NamedTuple):
    result_page: ResultPage
    records: list[Record] | None = None  # None if the journal has the page.
    page_result: PageResult | None = None  # With the links still to be followed.
    written: Collection[int] = ()  # The indexes of the records that earlier pages showed too.
    skipped: tuple[Skip, ...] = ()
    can_resume: bool = True  # A resumed run may rely on the chain's pages up to this one.
    page: Page | None = None


class ChainReader:
    def __init__(
        self,
        session: Session,
        reader: PageReader,
        journal: Journal | None,
        index: int,
        start: Start,
        referrer: str | None = None,
    ) -> None:
        """A start with a `referrer` is a link on that page, and not one of the run's sources."""
        self._referrer = referrer
        self.opening: asyncio.Task[Page] | None = None  # The first page, if it is already on its way.
        self.index, self.start = index, start
        self.count: ChainCount | None = None  # Known once the last page is read.
        self.first_page: Page | None = None  # Once it has come, even if it proves to be no result page.
        self._session = session
        self._reader = reader
        self._journal = journal
        self._cursor: ChainCursor | None = None
        self._seen: set[int] = set()
        self.is_listed_as_empty = False  # The list of categories that links to the chain counts no records in it.
        self.has_reached_known = False  # Once it is set, the chain ends with its current page.

    async def open(self) -> Page:
        if self._referrer is not None:
            render = self._session.entry.browser
            return await self._session.fetch(Request(self.start.source), self._referrer, render=render)
        opening, self.opening = self.opening, None
        self.first_page = await (opening or self._session.open(self.start))
        return self.first_page

    async def pages(self) -> AsyncGenerator[ChainPage, None]:
        """Each record once. Afterwards, `count` says whether they are all."""
        auditor = ChainAuditor(self._session, self._reader, self.start)
        await self._check_journal(auditor)
        async for chain_page in self._read(auditor):
            yield chain_page
        self.count = auditor.count
        # If a later reading fails, the earlier one's verdict stands.
        with suppress(FetchError):
            for _ in range(MAX_READINGS - 1):
                if self._journal or not auditor.should_read_again:
                    return
                before, self._seen, self._cursor, auditor = self._seen, set(), None, auditor.next_reading()
                async for chain_page in self._read(auditor):
                    yield chain_page
                self.count = auditor.count
                if self._seen == before:
                    return

    async def _read(self, auditor: ChainAuditor) -> AsyncIterator[ChainPage]:
        length = self._journal.length(self.index) if self._journal else None
        chain_page: ChainPage | None = self._from_journal(1, auditor) or await self._first(auditor)
        while chain_page:
            yield chain_page
            if self.has_reached_known:
                ending = Evidence(auditor.count.url, "known records", "a page has only known records")
                auditor.count = ChainCount(ending.url, ending=ending, blocks=auditor.count.blocks)
                return
            result_page = chain_page.result_page
            if result_page.number == length or (result_page.number == 1 and not result_page.size):
                break
            self._seen.add(result_page.digest)
            chain_page = self._from_journal(result_page.number + 1, auditor) or await self._after(result_page, auditor)
        await auditor.finish(self._cursor, is_resumed=self._journal is not None)

    async def _check_journal(self, auditor: ChainAuditor) -> None:
        """If the journal's last page now has other records, the list has moved, and is read from its start."""
        pages = self._journal.pages(self.index) if self._journal else []
        has_holes = bool(pages) and pages[-1].number > len(pages)
        if self._journal and self._journal.length(self.index) == len(pages):
            return
        if pages and not self.start.is_standalone:
            with suppress(FetchError):
                cursor = ChainCursor(self._session, self._reader, await self.open())
                await cursor.catch_up(pages[-1])
                if cursor.digest(cursor.read()) == pages[-1].digest:
                    if not has_holes:
                        self._cursor = cursor
                        auditor.resume_after(cursor.read())
                    return
            pages = []
        self._journal = self._journal if pages else None

    def _from_journal(self, number: int, auditor: ChainAuditor) -> ChainPage | None:
        result_page = self._journal.page(self.index, number) if self._journal else None
        if not (self._journal and result_page):
            return None
        auditor.add_resumed(result_page, len(self._journal.records(self.index, number)))
        return ChainPage(result_page)

    async def _first(self, auditor: ChainAuditor) -> ChainPage:
        try:
            page = await self.open()
        except StatusError as error:
            await auditor.end_at_first_error(error)
            return ChainPage(ResultPage(self.index, 1, error.url, 0, 0, None), [])
        cursor = self._cursor = await auditor.verified(partial(ChainCursor, self._session, self._reader, page), page)
        if not cursor.first.records and self._reader.extractor.subpages(cursor.page):  # A folder of folders.
            more = Skip(cursor.page.name, "it lists only further pages, and its Next was not followed")
            return self._accepted(cursor, cursor.first._replace(gaps=(more,) * bool(await cursor.peek())), auditor)
        extracted = await auditor.begin(cursor.first, self.is_listed_as_empty)
        return self._accepted(cursor, extracted, auditor)

    async def _after(self, previous: ResultPage, auditor: ChainAuditor) -> ChainPage | None:
        """A site may keep the search in its session. What it shows after a new login may then be nothing, or wrong."""
        for _ in range(_SEARCHES):
            cursor = self._cursor = self._cursor or ChainCursor(self._session, self._reader, await self.open())
            try:
                await cursor.catch_up(previous)
                before = cursor.read()
                if not await cursor.turn():
                    return None
                if cursor.login == self._session.logins or self._carries_search(cursor):
                    return await self._chain_page(cursor, before, previous, auditor)
            except FetchError as error:
                if cursor.login == self._session.logins:
                    await self._raise_unless_ended(error, cursor, auditor)
                    return None
            self._cursor = None
        advice = f"Try {option('concurrency', 1)}."
        raise FetchError(previous.url, "the login lapses before the next page is reached", advice)

    async def _raise_unless_ended(self, error: FetchError, cursor: ChainCursor, auditor: ChainAuditor) -> None:
        """Some sites offer Next on their last page too, and it may lead to anything."""
        is_missing = isinstance(error, StatusError) and error.status in (400, 404, 410, 416, 422)
        if isinstance(error, UnexpectedPageError) and error.is_empty and auditor.has_ended(cursor):
            if await self._has_later_records(cursor, auditor):
                raise error
            self._reader.verifier.withdraw(error.problem)
        elif not (is_missing and auditor.has_ended(cursor)):
            raise error

    async def _chain_page(
        self, cursor: ChainCursor, before: ExtractedPage, previous: ResultPage, auditor: ChainAuditor
    ) -> ChainPage | None:
        """What the page that was just turned to adds. None if the chain ends with the page `before`."""
        extracted, page = await auditor.verified(cursor.read, cursor.first.page), cursor.page
        auditor.check_redirect(page, before.page)
        records, digest = extracted.records or [], cursor.digest(extracted)
        if not records:
            self._session.raise_script_failure(page)
            if await self._has_later_records(cursor, auditor):
                gap = Skip(page.name, "no records were found on it, though the next page has some", "Run it again.")
                return ChainPage(
                    ResultPage(self.index, cursor.number, page.url or "", digest, 0, None), [], skipped=(gap,)
                )
            await auditor.end_at_empty_page(cursor)
            return None
        if digest in self._seen or auditor.repeats_latest(extracted):
            self._session.raise_script_failure(page)
            auditor.end_at_repeated_page(cursor)
            return None
        if len(records) > previous.size and cursor.digest(extracted, previous.size) == previous.digest:
            # "Load more" keeps the earlier records.
            return self._accepted(cursor, extracted, auditor, old=previous.size)
        if isinstance(page, RenderedPage) and page.is_scrolled:
            return self._scrolled(cursor, extracted, before.page, auditor)
        return self._accepted(cursor, extracted, auditor)

    def _accepted(
        self, cursor: ChainCursor, extracted: ExtractedPage, auditor: ChainAuditor, old: int = 0
    ) -> ChainPage:
        records, total = extracted.records or [], auditor.count.total
        stated = total.value if total and total.is_exact and cursor.number == 1 else None
        url, digest = extracted.page.url or "", cursor.digest(extracted)
        written, gaps = auditor.add(extracted, old)
        result_page = ResultPage(self.index, cursor.number, url, digest, len(records), stated)
        return ChainPage(result_page, records, extracted.page_result, written, gaps, auditor.can_resume, extracted.page)

    def _scrolled(
        self, cursor: ChainCursor, extracted: ExtractedPage, before: Page, auditor: ChainAuditor
    ) -> ChainPage:
        """The list drops the rows that are out of sight. Only an overlap shows that none was passed over."""
        was, now = (self._reader.extractor.extract(page) for page in (before, extracted.page))
        old = next((size for size in range(min(len(was), len(now)), 0, -1) if was[-size:] == now[:size]), 0)
        gaps = () if old else (Skip(extracted.page.name, "scrolling may have passed over some records"),)
        return self._accepted(cursor, extracted._replace(gaps=extracted.gaps + gaps), auditor, old)

    async def _has_later_records(self, cursor: ChainCursor, auditor: ChainAuditor) -> bool:
        """Whether new records come after an empty page, which a site may send in a bad moment."""
        probes, before = self._reader.probes, auditor.last
        if not before or auditor.count.has_all or probes.has_empty_last_pages or cursor.pager.means == "parameter":
            return False
        with suppress(FetchError):
            probes.spare -= bool(page := await cursor.peek())
            if page := page or await cursor.guess(before.page, len(before.records or ())):
                extracted = self._reader.read_unverified(page)
                if extracted.records and cursor.digest(extracted) not in self._seen:
                    return True
        probes.has_empty_last_pages = True
        return False

    def _carries_search(self, cursor: ChainCursor) -> bool:
        """Whether the request for the current page said by itself what is searched for, and it has records."""
        if not cursor.read().records:
            return False
        if self._session.entry.browser or cursor.pager.means == "form":
            return True
        return carries_search(cursor.page.url or "", self._session.search_of(self.start).values())
