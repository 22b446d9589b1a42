"""Reading what lies behind links: detail pages, with their own chains and fanouts."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from pagelet.page import Page, Request
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.crawling.page_reader import PageReader
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.errors import FetchError
from pagelet.web.session import Session
from pagelet.wrapper.catalog import Fanout, Record
from pagelet.wrapper.extraction import PageResult, PendingLink

_REMEMBERED = 512  # Detail pages. Many records may link to one, such as their author's.


class DetailResult(NamedTuple):
    values: Record
    skipped: list[Skip]


async def detail_result(detail: asyncio.Task[DetailResult] | DetailResult) -> DetailResult:
    return detail if isinstance(detail, DetailResult) else await detail


def skip_for(error: FetchError, url: str | None = None) -> Skip:
    """Name the page that was asked for, rather than where its redirects ended."""
    return Skip(url or error.url, error.reason, error.advice)


class DetailFetcher:
    def __init__(self, session: Session, reader: PageReader, report: Report) -> None:
        self._session = session
        self._reader = reader
        self._report = report
        self._recent: dict[tuple[int, str], asyncio.Task[DetailResult]] = {}
        self._running: set[asyncio.Task[DetailResult]] = set()

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def begin(self, link: PendingLink, referrer: str | None) -> asyncio.Task[DetailResult]:
        key = id(link.fanout), link.url
        task = self._recent.get(key)
        if task is None:
            task = self._recent[key] = asyncio.create_task(self._fetch(link, referrer))
            self._running.add(task)
            task.add_done_callback(self._ended)
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return task

    async def follow(self, links: Sequence[PendingLink], referrer: str | None) -> list[Skip]:
        """Fill in each link's record."""
        skipped = []
        for link, task in [(link, self.begin(link, referrer)) for link in links]:
            detail = await task
            link.into.update(detail.values)
            skipped += detail.skipped
        return skipped

    async def read_all(self, page: Page, node: Fanout | None) -> DetailResult:
        """The values of one page, of the pages that continue it, and of those that it links to."""
        reading = self._reader.read(page, node).reading
        skipped = await self.follow(reading.links, page.url) if reading.links else []
        if reading.chain:
            try:
                await self._join_chain(page, reading, skipped)
            except FetchError as error:
                skipped.append(skip_for(error))
        return DetailResult(reading.values, skipped)

    def _ended(self, task: asyncio.Task[DetailResult]) -> None:
        """The first fault ends the run, and asyncio must not print those of the tasks that nobody came to."""
        self._running.discard(task)
        if not task.cancelled():
            task.exception()

    async def _fetch(self, link: PendingLink, referrer: str | None) -> DetailResult:
        try:
            page = await self._session.fetch(Request(link.url), referrer)
            self._report.detail_pages += 1
            return await self.read_all(page, link.fanout)
        except FetchError as error:
            return DetailResult({}, [skip_for(error, link.url)])

    async def _join_chain(self, page: Page, first: PageResult, skipped: list[Skip]) -> None:
        chain = first.chain
        assert chain is not None
        seen = {_lists_digest(self._reader.extractor.read(page, chain))}
        while following := await self._session.turn(chain.pager, page, in_detail=True):
            page = following
            reading = self._reader.read(page, chain).reading
            mark = _lists_digest(reading)
            if mark in seen or not any(_lists(reading).values()):
                return
            seen.add(mark)
            self._report.detail_pages += 1
            skipped += await self.follow(reading.links, page.url)
            for name, value in reading.values.items():
                earlier = first.values[name]
                first.values[name] = earlier + value if isinstance(value, list) else earlier or value


def _lists(reading: PageResult) -> Record:
    return {name: value for name, value in reading.values.items() if isinstance(value, list)}


def _lists_digest(reading: PageResult) -> int:
    return digest([_lists(reading), [link.url for link in reading.links]])
