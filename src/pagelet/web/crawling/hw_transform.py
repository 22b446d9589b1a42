"""HW-Transform (Kovalev et al., section 4): every record, through chains and fanouts, in the site's order.

The paper builds the whole tree and then writes it. Here records stream, so its steps are spread over these places:

    Figure 11, HW-Transform
      lines 8-11   extract each child of the root   `Run._batches`
      line 12      AssignAttributes (Figure 13)     `wrapper.key_assignment`, for each record as it is written
      line 13      GenerateXML                      `formats.xml_writer.XmlWriter`
    Figure 12, ExtractNode
      lines 3-6    an element: ExtractElement       `wrapper.extraction`
      lines 7-10   a list: ExtractList              `wrapper.extraction`
      lines 11-19  a chain: each of its pages       `chain.ChainReader`; inside a record, `fanout.DetailFetcher`
      lines 20-26  a fanout: the linked page        `fanout.DetailFetcher`

`scheduler` runs the chains and fanouts ahead of the output, and `result_collector` puts their records back in order.
"""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterable, MutableMapping, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from os import PathLike, fspath
from pathlib import Path

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.maintenance.verification import Health, Problem
from pagelet.option_names import option
from pagelet.web.crawling.dupefilter import DupeFilter, RecordObserver, digest
from pagelet.web.crawling.extract_and_verify import PageReader, merge_healths
from pagelet.web.crawling.fanout import DetailFetcher
from pagelet.web.crawling.multicore_offline import ParallelScheduler
from pagelet.web.crawling.report import Report
from pagelet.web.crawling.result_collector import ResultCollector
from pagelet.web.crawling.resume_journal import Journal
from pagelet.web.crawling.scheduler import IsKnown, IsVolatile, RecordBatch, Scheduler, Step
from pagelet.web.entry_secrets import with_sources
from pagelet.web.errors import RequestChangedError
from pagelet.web.event_loop import cancel_all, iterate_sync
from pagelet.web.http.conditional import HttpCache
from pagelet.web.offline.sources import Start
from pagelet.web.queries_file import Query
from pagelet.web.session import Session
from pagelet.web.settings import Settings
from pagelet.wrapper.catalog import Catalog, Fanout, List, Record, walk
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.list_levels import levels_of
from pagelet.wrapper.storage import WrapperFile

_Queue = asyncio.Queue[Step | Exception | None]
_BATCH = 256  # Records that are handed on together, if they are ready together.


class Run:
    """The base class of `Crawl`. Iterate over it, sync or async, for the records, and then read its `report`."""

    def __init__(
        self, blueprint: WrapperFile, settings: Settings, queries: Sequence[Query], journal: Path | None, resume: bool
    ) -> None:
        self.report = Report()
        self.blueprint = blueprint
        self.observer: RecordObserver | None = None  # For a caller that joins several runs.
        # Finished records by the digest of what their result page shows. Their detail pages are not fetched again.
        self.known_details: MutableMapping[int, Record] | None = None
        self.is_volatile: IsVolatile | None = None  # Such values are left out of that digest.
        self.is_known: IsKnown | None = None  # Each chain ends at its first page that has only known records.
        self.cache: HttpCache | None = None
        self.downloads: tuple[Sequence[str], Path] | None = None  # The fields that link to files, and their folder.
        # With a value, the form is searched until it is covered, and only these of the entry's values are kept.
        self.pinned: Sequence[str] | None = None
        self.settings = settings
        self.queries = queries
        self.journal, self._resume = journal, resume

    def __iter__(self) -> Generator[Record, None, None]:
        with closing(self.batches()) as batches:
            for batch in batches:
                yield from batch

    def batches(self) -> Generator[list[Record], None, None]:
        """The records in lists of those that are ready together."""
        yield from iterate_sync(self._batches())
        self.report.finished = True

    async def __aiter__(self) -> AsyncGenerator[Record, None]:
        async with aclosing(self._batches()) as batches:
            async for batch in batches:
                for record in batch:
                    yield record
        self.report.finished = True

    async def _batches(self) -> AsyncGenerator[list[Record], None]:
        report = self.report
        vars(report).update(vars(Report()))
        *outer, reader = (PageReader(level, verify=self.settings.verify) for level in levels_of(self.blueprint))
        verifiers = [level.verifier for level in (*outer, reader)]
        async with AsyncExitStack() as stack:
            stack.push(self._note_changed_request)
            session = Session(self.blueprint.entry, self.settings, self.queries)
            session.cache = self.cache
            await stack.enter_async_context(session)
            downloader = None
            if self.downloads:
                from pagelet.web.crawling.downloads import Downloader

                downloader = Downloader(session, report, *self.downloads)
            await session.read_sitemaps()
            journal = stack.enter_context(closing(self._open_journal(self.journal, session))) if self.journal else None
            dupefilter = stack.enter_context(closing(DupeFilter(reader.identifier, self.observer)))
            details = await stack.enter_async_context(aclosing(DetailFetcher(session, reader, report)))
            is_parallel = not outer and self._can_run_in_parallel(session)
            parallel = ParallelScheduler(self.blueprint, session, report) if is_parallel else None
            starts, earlier = _starts(session, self.blueprint.catalog, parallel), journal if self._resume else None
            scheduler = Scheduler(
                session, reader, details, earlier, self.known_details, self.is_known, outer, self.is_volatile
            )
            steps = parallel.steps(starts, scheduler, earlier) if parallel else scheduler.steps(starts)
            if self.pinned is not None:
                from pagelet.web.harvest.harvester import Harvester

                if outer or self.blueprint.catalog.subpages or self.is_known:
                    others = f"{option('new_only')}, nor with a wrapper that goes through categories"
                    raise UsageError(f"{option('all')} does not work with {others}.")
                steps = Harvester(session, reader, scheduler, journal, report).steps(self.pinned)
            # The queue's size bounds memory, and is how far the chain may run ahead.
            queue: _Queue = asyncio.Queue(max(32, 4 * (self.settings.concurrency or 0)))
            stack.push_async_callback(cancel_all, [asyncio.create_task(_produce(queue, steps))])
            collector = ResultCollector(report, dupefilter, journal, self.known_details)
            async for batch in await stack.enter_async_context(aclosing(_consume(queue, collector))):
                if journal and any(source.is_withholding for source in ([parallel] if parallel else verifiers)):
                    journal.discard()
                yield await downloader.with_files(batch) if downloader else batch
            healths = [verifier.health() for verifier in verifiers]
            report.health = merge_healths(healths + parallel.healths() if parallel else healths)
            if journal and report.health.needs_repair:
                journal.discard()
            if report.total is None or report.records < report.total:
                report.notes += session.notes
            collector.finish()

    def _note_changed_request(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """A run that fails like this has read no page, so no verifier knows that the wrapper needs a repair."""
        if isinstance(error, RequestChangedError):
            self.report.health = Health(problems=(Problem("redesign", error.reason, (error.url,)),))

    def _open_journal(self, path: Path, session: Session) -> Journal:
        identity = digest((self.blueprint.catalog, session.entry.fill, session.starts))
        identity = identity if self.pinned is None else digest((identity, sorted(self.pinned)))
        return Journal(path, identity, resume=self._resume)

    def _can_run_in_parallel(self, session: Session) -> bool:
        """A run with a page or record limit is too short to gain from several processes."""
        limits = self.settings
        is_trial = limits.max_pages is not None or limits.max_records is not None
        return limits.jobs > 1 and session.is_parallelisable and not is_trial and not self.blueprint.catalog.subpages


def crawl(
    blueprint: WrapperFile,
    sources: FilePath | Iterable[FilePath] = (),
    settings: Settings | None = None,
    *,
    queries: Sequence[Query] = (),
    journal: FilePath | None = None,
    resume: bool = False,
) -> Run:
    """Every record, from `sources` or else by the wrapper's own entry. Nothing is fetched until it is iterated.

    If not one result page can be read, iterating raises. Any later failure makes the report partial.
    Progress is kept in the file `journal`, and `resume` goes on from there.
    """
    given = [sources] if isinstance(sources, str | PathLike) else sources
    blueprint = replace(blueprint, entry=with_sources(blueprint.entry, [fspath(source) for source in given]))
    return Run(blueprint, settings or Settings(), queries, Path(journal) if journal else None, resume)


def _starts(session: Session, catalog: Catalog, parallel: ParallelScheduler | None) -> list[tuple[int, Start]]:
    """A folder or an archive may hold the detail pages beside the result pages. Those are left out.

    Each start keeps its index, which identifies it in the journal.
    """
    starts, numbered = session.starts, list(enumerate(session.starts))
    nodes = list(walk(catalog.children))
    # Reading a large folder twice is too slow for a wrapper that needs no detail page.
    has_own_links = not session.offline.has_many and any(isinstance(node, List) and node.link for node in nodes)
    if len(starts) < 2 or not (has_own_links or any(isinstance(node, Fanout) for node in nodes)):
        return numbered
    linked = parallel.linked(starts) if parallel else session.offline.linked(starts, Extractor(catalog))
    return [(index, start) for index, start in numbered if start.location not in linked] or numbered


async def _produce(queue: _Queue, steps: AsyncGenerator[Step, None]) -> None:
    try:
        async with aclosing(steps):
            async for step in steps:
                await queue.put(step)
    except Exception as error:  # noqa: BLE001 (raised again by the reader of the queue)
        await queue.put(error)
    else:
        await queue.put(None)


async def _consume(queue: _Queue, collector: ResultCollector) -> AsyncGenerator[list[Record], None]:
    """Yields the finished records before it waits for anything, so that output is never delayed."""
    ready: list[Record] = []
    while (step := await queue.get()) is not None:
        if isinstance(step, Exception):
            raise step
        if ready and isinstance(step, RecordBatch) and not step.is_ready:
            yield ready
            ready = []
        ready += await collector.add(step)
        if ready and (queue.empty() or len(ready) >= _BATCH):
            yield ready
            ready = []
    yield ready
