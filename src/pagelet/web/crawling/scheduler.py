"""Follows the chains and starts the requests for detail pages, ahead of the records that are being written."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Container, Iterable, Mapping, Sequence
from contextlib import aclosing
from typing import NamedTuple

from pagelet.option_names import command, option
from pagelet.web.crawling.chain import ChainPage, ChainReader
from pagelet.web.crawling.chain_end import counted_as_empty
from pagelet.web.crawling.completeness import ChainCount
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader
from pagelet.web.crawling.fanout import DetailFetcher, DetailResult
from pagelet.web.crawling.report import Skip
from pagelet.web.crawling.resume_journal import Journal, ResultPage
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import cancel_all
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import PendingLink
from pagelet.wrapper.trace_spans import LINK

MAX_DEPTH = 40  # Of a tree of pages.
_BATCH_SIZE = 32  # Records that are awaited, journalled and handed on together.
_OPENED_AHEAD = 16
IsKnown = Callable[[Record, bool], bool]
"""Is given a record as its result page shows it, and whether it has its own page."""
IsVolatile = Callable[[str, object], bool]
"""Whether a field's value on a result page changes without the record changing, as "3 hours ago" does."""


class PendingDetail(NamedTuple):
    """A detail page that a record is waiting for."""

    record_index: int
    into: Record  # The record, or an item inside it.
    task: asyncio.Task[DetailResult]


class RecordBatch(NamedTuple):
    """Some records of one page."""

    result_page: ResultPage
    position: int
    records: list[Record]
    listing_digests: dict[int, int]  # For the records that have links, by index: of what the result page showed.
    pending: Sequence[PendingDetail]
    is_last: bool
    is_resumed: bool  # It came from the journal.
    skipped: tuple[Skip, ...]
    can_resume: bool
    incomplete: Container[int] = ()  # The indexes of the records that lack some details.

    @property
    def is_ready(self) -> bool:
        return all(detail.task.done() for detail in self.pending)

    async def with_details(self) -> "RecordBatch":
        """The batch with nothing pending."""
        skipped, incomplete = list(self.skipped), set()
        for index, into, task in self.pending:
            values, gaps = await task
            into.update(values)
            if gaps:
                incomplete.add(index)
                skipped += gaps
        return self._replace(pending=(), skipped=tuple(skipped), incomplete=incomplete) if self.pending else self


class ChainEnd(NamedTuple):
    """The end of one start's chain."""

    start_index: int
    start: Start
    pages: int
    error: FetchError | None
    chain_count: ChainCount | None


Step = RecordBatch | ChainEnd | Skip


class Scheduler:
    def __init__(
        self,
        session: Session,
        reader: PageReader,
        details: DetailFetcher,
        journal: Journal | None,
        known_details: Mapping[int, Record] | None = None,
        is_known: IsKnown | None = None,
        outer_readers: Sequence[PageReader] = (),
        is_volatile: IsVolatile | None = None,
    ) -> None:
        """Pages that `journal` has are not fetched again, nor are the detail pages of `known_details`.

        `outer_readers` read the lists of categories that lead to the records, the outermost first.
        """
        self._readers = [*outer_readers, reader]
        self._known_details = {} if known_details is None else known_details
        self._is_known, self._is_volatile = is_known, is_volatile
        self._session = session
        self._reader = reader
        self._details = details
        self._journal = journal
        self._subpages = reader.extractor.catalog.subpages
        self._pages = self._records = 0

    async def steps(self, starts: Iterable[tuple[int, Start]]) -> AsyncGenerator[Step, None]:
        """`starts` are numbered. The steps come in the site's order. The Skip of a limit is the last."""
        async with aclosing(self._chain_readers(starts)) as chain_readers:
            async for chain in chain_readers:
                async for step in self._steps_from(chain, 0, {}):
                    yield step
                    if isinstance(step, Skip) and step.kind == "limit":
                        return

    def _steps_from(self, chain: ChainReader, level: int, inherited: Record) -> AsyncIterator[Step]:
        """`inherited` has the values of the categories that led to the chain."""
        if level < len(self._readers) - 1:
            return self._categories(chain, level, inherited)
        return self._tree(chain, inherited) if self._subpages else self._steps_of(chain, inherited)

    async def _categories(self, chain: ChainReader, level: int, inherited: Record) -> AsyncIterator[Step]:
        """The steps of each list that the chain's categories lead to."""
        pages, previous = 0, Record()
        try:
            async for result_page, categories, page_result, written, skipped, _, page in chain.pages():
                empty = counted_as_empty(ExtractedPage(page, page_result, categories)) if page and page_result else ()
                for gap in skipped:
                    yield gap
                self._readers[level].extractor.continue_groups(categories or [], previous)
                for index, previous in enumerate(categories or []):
                    values = inherited | {name: value for name, value in previous.items() if name != LINK}
                    if not previous[LINK]:
                        yield Skip(result_page.url, f"its category {index + 1} has no link")
                    elif index not in written:
                        inner = self._linked_chain(chain, level + 1, previous[LINK], result_page.url, values)
                        inner.is_listed_as_empty = index in empty
                        async for step in self._steps_from(inner, level + 1, values):
                            yield step
                pages += 1
        except FetchError as failure:
            yield ChainEnd(chain.index, chain.start, pages, failure, None)
            return
        for verdict in chain.count.verdict() if chain.count else ():
            if isinstance(verdict, Skip):
                yield verdict

    async def _tree(self, root: ChainReader, inherited: Record) -> AsyncIterator[Step]:
        """The steps of the root's chain, and depth first those of the pages below it, each once."""
        waiting, seen = [(root, 0)], {digest(root.start.source)}
        while waiting:
            chain, depth = waiting.pop()
            links: dict[str, str] = {}
            async for step in self._steps_of(chain, inherited, links):
                yield step
            seen.update(map(digest, links.values()))
            new = [url for url in links if digest(url) not in seen]
            seen.update(map(digest, new))
            if new and depth == MAX_DEPTH:
                yield Skip(new[0], f"it is more than {MAX_DEPTH} pages deep, so the tree probably has a loop")
                continue
            level = len(self._readers) - 1
            waiting += [(self._linked_chain(chain, level, url, links[url], inherited), depth + 1) for url in new[::-1]]

    def _linked_chain(self, parent: ChainReader, level: int, url: str, referrer: str, values: Record) -> ChainReader:
        """Its index in the journal stays the same when other categories come and go."""
        start = Start(url, parent.start.query)
        index = digest((parent.index, url, values))
        return ChainReader(self._session, self._readers[level], self._journal_at(level), index, start, referrer)

    def _journal_at(self, level: int) -> Journal | None:
        """The journal does not keep links to further lists, so a page that may have some is read again."""
        return self._journal if level == len(self._readers) - 1 and not self._subpages else None

    async def _steps_of(
        self, chain: ChainReader, inherited: Record, subpages: dict[str, str] | None = None
    ) -> AsyncIterator[Step]:
        """The steps of one list of records. It adds to `subpages` the links down the tree, each with its page's URL."""
        pages, error, extractor = 0, None, self._reader.extractor
        previous: Record = {}
        try:
            async for chain_page in chain.pages() if extractor.catalog.records else self._single_record(chain):
                page, records = chain_page.page, chain_page.records or []
                extractor.continue_groups(records, previous)
                for record in records if inherited else ():
                    record.update(inherited)
                if page and self._subpages and subpages is not None:
                    subpages |= dict.fromkeys(extractor.links_down(page), page.name)
                known: list[bool] = []
                async for step in self.batches(chain_page, chain.start):
                    if isinstance(step, RecordBatch) and step.records:
                        previous = step.records[-1]
                    if self._is_known and isinstance(step, RecordBatch):
                        linked = step.listing_digests
                        known += (self._is_known(record, at in linked) for at, record in enumerate(step.records))
                    yield step
                chain.has_reached_known = bool(known) and all(known)
                pages += 1
        except FetchError as failure:
            error = failure
        yield ChainEnd(chain.index, chain.start, pages, error, chain.count)

    async def _chain_readers(self, starts: Iterable[tuple[int, Start]]) -> AsyncGenerator[ChainReader, None]:
        """Plain URLs are opened ahead. Forms are not: a site may keep one search for each session."""
        ahead: deque[ChainReader] = deque()
        most = max(_OPENED_AHEAD, 2 * (self._session.settings.concurrency or 0))
        try:
            for index, start in starts:
                journal = self._journal_at(0)
                ahead.append(chain := ChainReader(self._session, self._readers[0], journal, index, start))
                is_due = self._session.is_plain(start) and not (journal and journal.page(index, 1))
                if is_due:
                    chain.opening = asyncio.create_task(self._session.open(start))
                while len(ahead) > (most if is_due else 0):
                    yield ahead[0]
                    ahead.popleft()
            while ahead:
                yield ahead[0]
                ahead.popleft()
        finally:
            await cancel_all([chain.opening for chain in ahead if chain.opening])

    async def _single_record(self, chain: ChainReader) -> AsyncIterator[ChainPage]:
        """With no list of records, each start is one record."""
        if kept := self._journal and self._journal.page(chain.index, 1):
            yield ChainPage(kept)
            return
        page = await chain.open()
        values, skipped = await self._details.read_all(page, None)
        if not any(values.values()):
            raise FetchError(page.name, "none of the fields is on it", f"Check it with {command('explain')}.")
        yield ChainPage(ResultPage(chain.index, 1, page.url or "", 0, 1, None), [values], skipped=tuple(skipped))

    async def batches(self, chain_page: ChainPage, start: Start) -> AsyncIterator[RecordBatch | Skip]:
        result_page, limits = chain_page.result_page, self._session.settings
        if self._pages == limits.max_pages or (self._records == limits.max_records and result_page.size):
            yield self._limit(result_page)
            return
        self._pages += 1
        kept = self._journal.records(result_page.start, result_page.number) if self._journal else []
        page, page_result, is_resumed = chain_page.page, chain_page.page_result, chain_page.records is None
        records = [record for _, record in kept] if is_resumed else chain_page.records or []
        own, shared = _links_by_record(page_result.links if page_result else [], records)
        if chain_page.written:
            records = [record for index, record in enumerate(records) if index not in chain_page.written]
        skipped = chain_page.skipped
        if shared and page_result:
            skipped += tuple(await self._details.follow(shared, result_page.url))
            self._reader.extractor.records(page_result.values)
        wanted = len(records) if limits.max_records is None else min(len(records), limits.max_records - self._records)
        self._records += wanted
        known = {listing_digest: record for listing_digest, record in kept if listing_digest is not None}
        for at in range(0, wanted or 1, _BATCH_SIZE):
            some = records[at : min(at + _BATCH_SIZE, wanted)]
            if is_resumed:
                stored = enumerate(kept[at : at + len(some)])
                digests = {index: found for index, (found, _) in stored if found is not None}
                pending: list[PendingDetail] = []
            else:
                digests, pending = self._begin(some, own, result_page, start, known)
            if page and page_result and (urls := self._reader.extractor.own_links(page, page_result, some)):
                for record in some:
                    if id(record) in urls:
                        record[LINK] = urls[id(record)]
            is_last, can_resume = at + len(some) == len(records), chain_page.can_resume
            yield RecordBatch(result_page, at, some, digests, pending, is_last, is_resumed, skipped, can_resume)
            skipped = ()
        if wanted < len(records):
            yield self._limit(result_page)

    def _begin(
        self,
        records: list[Record],
        own: dict[int, list[PendingLink]],
        result_page: ResultPage,
        start: Start,
        known: dict[int, Record],
    ) -> tuple[dict[int, int], list[PendingDetail]]:
        """Sets each record's `_url`, and requests its detail pages unless the journal has them."""
        digests, pending = {}, []
        about = {"_url": result_page.url} | ({"_query": start.query.tag} if start.query else {})
        for index, record in enumerate(records):
            links = own.get(id(record))
            if not links:
                record.update(about)
                continue
            volatile = dict(pair for pair in record.items() if self._is_volatile(*pair)) if self._is_volatile else {}
            stable = record | dict.fromkeys(volatile, True)
            listing_digest = digests[index] = digest((stable, [link.url for link in links]))
            if finished := known.get(listing_digest) or self._known_details.get(listing_digest):
                record.update(finished | volatile, **{name: value for name, value in about.items() if name != "_url"})
            else:
                record.update(about, _url=next((link.url for link in links if link.into is record), result_page.url))
                for link in links:
                    pending.append(PendingDetail(index, link.into, self._details.begin(link, result_page.url)))
        return digests, pending

    def _limit(self, result_page: ResultPage) -> Skip:
        limits = self._session.settings
        limit = option("max_pages", limits.max_pages)
        if self._records == limits.max_records:
            limit = option("max_records", limits.max_records)
        return Skip(result_page.url, f"the run stopped here, at {limit}", kind="limit")


def _links_by_record(
    links: list[PendingLink], records: list[Record]
) -> tuple[dict[int, list[PendingLink]], list[PendingLink]]:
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
