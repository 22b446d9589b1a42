"""The front of a crawl: it runs down the chains, and sets detail pages going, ahead of what is written."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing
from typing import NamedTuple

from pagelet.web.crawling.chain import ChainPage, ChainReader
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.crawling.fanout import DetailFetcher, DetailResult, detail_result
from pagelet.web.crawling.journal import Journal, ResultPage
from pagelet.web.crawling.page_reader import PageReader
from pagelet.web.crawling.report import Skip
from pagelet.web.errors import FetchError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import PendingLink

_PIECE = 32  # Records that are awaited, journalled and handed on together.
_OPENED_AHEAD = 16


class PendingDetails(NamedTuple):
    """What a record's links lead to."""

    mark: int  # Stands for what the result page showed of the record.
    details: Sequence[tuple[Record, asyncio.Task[DetailResult] | DetailResult]] = ()  # What to fill in, and with what.


class RecordBatch(NamedTuple):
    """Some records of one page."""

    leaf: ResultPage
    position: int
    records: list[Record]
    behind: dict[int, PendingDetails]  # For the records that have links, by their index.
    is_last: bool
    is_kept: bool = False  # It came from the journal.
    skipped: tuple[Skip, ...] = ()

    @property
    def is_settled(self) -> bool:
        return all(
            isinstance(one, DetailResult) or one.done() for _, details in self.behind.values() for _, one in details
        )

    async def settled(self) -> "RecordBatch":
        """The same, once no detail page is still on its way."""
        for at, (mark, details) in self.behind.items():
            self.behind[at] = PendingDetails(mark, [(into, await detail_result(one)) for into, one in details])
        return self


class ChainEnd(NamedTuple):
    """The end of one start's chain."""

    place: int  # Of the start among the others.
    start: Start
    pages: int
    error: FetchError | None


class Scheduler:
    def __init__(self, session: Session, reader: PageReader, details: DetailFetcher, journal: Journal | None) -> None:
        """Pages that `journal` has are not fetched again."""
        self._session = session
        self._reader = reader
        self._details = details
        self._journal = journal
        self._pages = self._records = 0

    async def steps(self, starts: Iterable[tuple[int, Start]]) -> AsyncGenerator[RecordBatch | ChainEnd | Skip, None]:
        """`starts` are numbered. The steps come in the site's order. A Skip is last: a limit has stopped the run."""
        async with aclosing(self._walks(starts)) as walks:
            async for chain in walks:
                async for step in self._steps_of(chain):
                    yield step
                    if isinstance(step, Skip):
                        return

    async def _steps_of(self, chain: ChainReader) -> AsyncIterator[RecordBatch | ChainEnd | Skip]:
        pages, error = 0, None
        try:
            async for turned in chain.pages() if self._reader.extractor.catalog.records else self._alone(chain):
                async for step in self._pieces(turned, chain.start):
                    yield step
                pages += 1
        except FetchError as failure:
            error = failure
        yield ChainEnd(chain.index, chain.start, pages, error)

    async def _walks(self, starts: Iterable[tuple[int, Start]]) -> AsyncGenerator[ChainReader, None]:
        """Plain addresses are opened ahead. Forms are not: a site may keep one search for each session."""
        ahead: deque[ChainReader] = deque()
        most = max(_OPENED_AHEAD, 2 * (self._session.settings.concurrency or 0))
        try:
            for index, start in starts:
                ahead.append(chain := ChainReader(self._session, self._reader, self._journal, index, start))
                is_due = self._session.is_plain(start) and not (self._journal and self._journal.leaf(index, 1))
                if is_due:
                    chain.opening = asyncio.create_task(self._session.open(start))
                while len(ahead) > (most if is_due else 0):
                    yield ahead[0]
                    ahead.popleft()
            while ahead:
                yield ahead[0]
                ahead.popleft()
        finally:
            unused = [chain.opening for chain in ahead if chain.opening]
            for task in unused:
                task.cancel()
            await asyncio.gather(*unused, return_exceptions=True)

    async def _alone(self, chain: ChainReader) -> AsyncIterator[ChainPage]:
        """With no list of records, each start is one record."""
        if kept := self._journal and self._journal.leaf(chain.index, 1):
            yield ChainPage(kept)
            return
        page = await chain.open()
        values, skipped = await self._details.read_all(page, None)
        if not any(values.values()):
            raise FetchError(page.name, "none of the fields is on it", "Check it with `pagelet explain`.")
        yield ChainPage(ResultPage(chain.index, 1, page.url or "", 0, 1, None), [values], skipped=tuple(skipped))

    async def _pieces(self, turned: ChainPage, start: Start) -> AsyncIterator[RecordBatch | Skip]:
        leaf, limits = turned.leaf, self._session.settings
        if self._pages == limits.max_pages or (self._records == limits.max_records and leaf.size):
            yield self._limit(leaf)
            return
        self._pages += 1
        kept = self._journal.records(leaf.start, leaf.number) if self._journal else []
        records = [record for _, record in kept] if turned.records is None else turned.records[turned.old :]
        own, shared = _assign(turned.reading.links if turned.reading else [], turned.records or [])
        skipped = turned.skipped
        if shared and turned.reading:
            skipped += tuple(await self._details.follow(shared, leaf.url))
            self._reader.extractor.records(turned.reading.values)
        wanted = len(records) if limits.max_records is None else min(len(records), limits.max_records - self._records)
        self._records += wanted
        known = {mark: record for mark, record in kept if mark is not None}
        for at in range(0, wanted or 1, _PIECE):
            some = records[at : min(at + _PIECE, wanted)]
            if turned.records is None:
                marks = (mark for mark, _ in kept[at : at + len(some)])
                behind = {index: PendingDetails(mark) for index, mark in enumerate(marks) if mark is not None}
            else:
                behind = self._begin(some, own, leaf, start, known)
            yield RecordBatch(leaf, at, some, behind, at + len(some) == len(records), turned.records is None, skipped)
            skipped = ()
        if wanted < len(records):
            yield self._limit(leaf)

    def _begin(
        self,
        records: list[Record],
        own: dict[int, list[PendingLink]],
        leaf: ResultPage,
        start: Start,
        known: dict[int, Record],
    ) -> dict[int, PendingDetails]:
        """Say where each record is from, and send for its details unless the journal has them."""
        behind = {}
        about = {"_url": leaf.url} | ({"_query": start.query.tag} if start.query else {})
        for index, record in enumerate(records):
            links = own.get(id(record))
            if not links:
                record.update(about)
                continue
            mark = digest((record, [link.url for link in links]))
            if mark in known:
                record.update(known[mark])
                behind[index] = PendingDetails(mark)
            else:
                record.update(about, _url=next((link.url for link in links if link.into is record), leaf.url))
                behind[index] = PendingDetails(
                    mark, [(link.into, self._details.begin(link, leaf.url)) for link in links]
                )
        return behind

    def _limit(self, leaf: ResultPage) -> Skip:
        limits = self._session.settings
        limit = f"--max-pages {limits.max_pages}"
        if self._records == limits.max_records:
            limit = f"--max-records {limits.max_records}"
        return Skip(leaf.url, f"the run stopped here, at {limit}", kind="limit")


def _assign(links: list[PendingLink], records: list[Record]) -> tuple[dict[int, list[PendingLink]], list[PendingLink]]:
    """Each record's links, by the record's id, and those that belong to the whole page."""
    owners = {id(record): record for record in records} if links else {}
    if any(id(link.into) not in owners for link in links):
        owners = {id(item): record for record in records for item in _items_in(record)}
    own: dict[int, list[PendingLink]] = {}
    shared = []
    for link in links:
        if (owner := owners.get(id(link.into))) is None:
            shared.append(link)
        else:
            own.setdefault(id(owner), []).append(link)
    return own, shared


def _items_in(record: Record) -> list[Record]:
    lists = (value for value in record.values() if isinstance(value, list))
    return [
        record,
        *(inner for items in lists for item in items if isinstance(item, dict) for inner in _items_in(item)),
    ]
