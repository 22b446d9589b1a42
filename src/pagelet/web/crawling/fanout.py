"""Fetches and extracts detail pages, with their own chains and fanouts."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from pagelet.maintenance.verification.known_text import has_new_sentence
from pagelet.page import Page, Request
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.crawling.extract_and_verify import PageReader
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import cancel_all
from pagelet.web.session import Session
from pagelet.wrapper.catalog import Fanout, Record
from pagelet.wrapper.extraction import PageResult, PendingLink

_CACHE_SIZE = 512  # Detail pages. Many records may link to one, such as their author's.


class DetailResult(NamedTuple):
    values: Record
    skipped: list[Skip]


def skip_for(error: FetchError, url: str | None = None) -> Skip:
    """Name the page that was asked for, rather than where its redirects ended."""
    return Skip(url or error.url, error.reason, error.advice, is_host_closed=error.is_host_closed)


class DetailFetcher:
    def __init__(self, session: Session, reader: PageReader, report: Report) -> None:
        self._session = session
        self._reader = reader
        self._report = report
        self._recent: dict[tuple[int, str], asyncio.Task[DetailResult]] = {}
        self._unfinished: set[asyncio.Task[Any]] = set()  # One that has raised stays, so that its error is retrieved.

    async def aclose(self) -> None:
        await cancel_all(self._unfinished)

    def begin(self, link: PendingLink, referrer: str | None) -> asyncio.Task[DetailResult]:
        key = id(link.fanout), link.url
        task = self._recent.get(key)
        if task is None:
            task = self._recent[key] = asyncio.create_task(self._fetch(link, referrer))
            self._unfinished.add(task)
            if len(self._recent) > _CACHE_SIZE:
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

    async def read_all(self, page: Page, node: Fanout | None, listed: Record | None = None) -> DetailResult:
        """The values of one page, of the pages that continue it, and of those that it links to."""
        _, page_result, _, gaps = self._reader.read(page, node, listed=listed)
        skipped = [*gaps, *(await self.follow(page_result.links, page.url) if page_result.links else ())]
        if page_result.chain:
            try:
                await self._join_chain(page, page_result, skipped)
            except FetchError as error:
                skipped.append(skip_for(error))
        return DetailResult(page_result.values, skipped)

    async def _fetch(self, link: PendingLink, referrer: str | None) -> DetailResult:
        try:
            page = await self._session.fetch(Request(link.url), referrer)
            self._report.detail_pages += 1
            result = await self.read_all(page, link.fanout, link.into)
        except FetchError as error:
            result = DetailResult({}, [skip_for(error, link.url)])
        self._unfinished.discard(asyncio.current_task())
        return result

    async def _join_chain(self, page: Page, first: PageResult, skipped: list[Skip]) -> None:
        chain = first.chain
        assert chain is not None
        extract = partial(self._reader.extractor.read, node=chain)
        pages = self._session.next_pages(chain.pager, page, lambda page: _lists_digest(extract(page)), in_detail=True)
        before = page
        async for page in pages:
            page_result = self._reader.read(page, chain).page_result
            if not any(_lists(page_result).values()):
                if has_new_sentence(page, [before]):
                    raise FetchError(
                        page.name, "Next led to a page that has no items and another text", "Run it again."
                    )
                return
            before = page
            self._report.detail_pages += 1
            skipped += await self.follow(page_result.links, page.url)
            for name, value in page_result.values.items():
                earlier = first.values[name]
                first.values[name] = earlier + value if isinstance(value, list) else earlier or value


def _lists(page_result: PageResult) -> Record:
    return {name: value for name, value in page_result.values.items() if isinstance(value, list)}


def _lists_digest(page_result: PageResult) -> int:
    return digest([_lists(page_result), [link.url for link in page_result.links]])
