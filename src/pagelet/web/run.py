"""HW-Transform (Kovalev et al., section 4), streaming: every record, through chain and fanout, in the site's order."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from os import PathLike, fspath
from pathlib import Path

from msgspec.structs import replace

from pagelet.web.fanout import Details
from pagelet.web.heap import Heap
from pagelet.web.inspection import Reader, merged
from pagelet.web.journal import Journal
from pagelet.web.ledger import Ledger
from pagelet.web.loop import iterate_sync
from pagelet.web.queries import Query
from pagelet.web.repeats import Seen, digest
from pagelet.web.report import Report, Skip
from pagelet.web.schedule import End, Piece, Schedule
from pagelet.web.settings import FilePath, Settings
from pagelet.web.shelf import Start
from pagelet.web.visit import Visit
from pagelet.web.ways import starting_at
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Fanout, Record, walk

_Queue = asyncio.Queue[Piece | End | Skip | Exception | None]
_BATCH = 256  # Records that are handed on together, if they are ready together.


class Run:
    """Iterate over it, sync or async, for the records. Then `report` says whether they were all."""

    def __init__(
        self,
        blueprint: Blueprint,
        settings: Settings,
        queries: Sequence[Query],
        journal: Path | None,
        resume: bool,
    ) -> None:
        self.report = Report()
        self.blueprint = blueprint
        self._settings = settings
        self._queries = queries
        self._journal, self._resume = journal, resume

    def __iter__(self) -> Generator[Record, None, None]:
        with closing(iterate_sync(self._batches())) as batches:
            for batch in batches:
                yield from batch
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
        reader = Reader(self.blueprint, verify=self._settings.verify)
        async with AsyncExitStack() as stack:
            visit = await stack.enter_async_context(Visit(self.blueprint.entry, self._settings, self._queries))
            journal = stack.enter_context(closing(self._open(self._journal, visit))) if self._journal else None
            seen = stack.enter_context(closing(Seen(reader.identifier, across_queries=bool(self._queries))))
            details = await stack.enter_async_context(aclosing(Details(visit, reader, report)))
            heap = Heap(self.blueprint, visit, report) if self._is_for_several_cores(visit) else None
            starts, earlier = _starts(visit, reader, heap), journal if self._resume else None
            schedule = Schedule(visit, reader, details, earlier)
            steps = heap.steps(starts, schedule, earlier) if heap else schedule.steps(starts)
            # The queue's size bounds memory, and is how far the chain may run ahead.
            queue: _Queue = asyncio.Queue(max(32, 4 * (self._settings.concurrency or 0)))
            stack.push_async_callback(_stop, asyncio.create_task(_fill(queue, steps)))
            ledger = Ledger(report, seen, journal)
            async for batch in await stack.enter_async_context(aclosing(_drain(queue, ledger))):
                if journal and (heap or reader).is_withholding:
                    journal.forget()
                yield batch
            report.health = merged([reader.health(), *(heap.healths() if heap else ())])
            if journal and report.health.needs_repair:
                journal.forget()
            report.notes += visit.notes
            ledger.conclude()

    def _open(self, path: Path, visit: Visit) -> Journal:
        identity = digest((self.blueprint.catalog, visit.entry.fill, visit.starts))
        return Journal(path, identity, resume=self._resume)

    def _is_for_several_cores(self, visit: Visit) -> bool:
        """A trial run is too short to gain from them."""
        limits = self._settings
        is_trial = limits.max_pages is not None or limits.max_records is not None
        return limits.jobs > 1 and visit.is_heap and not is_trial


def crawl(
    blueprint: Blueprint,
    sources: FilePath | Iterable[FilePath] = (),
    settings: Settings | None = None,
    *,
    queries: Sequence[Query] = (),
    journal: FilePath | None = None,
    resume: bool = False,
) -> Run:
    """Every record, from `sources` or else by the wrapper's own way in. Nothing is fetched until it is iterated.

    If not one result page can be read, iterating raises. Any later failure makes the report partial.
    Progress is kept in the file `journal`, and `resume` goes on from there.
    """
    given = [sources] if isinstance(sources, str | PathLike) else sources
    blueprint = replace(blueprint, entry=starting_at(blueprint.entry, [fspath(one) for one in given]))
    return Run(blueprint, settings or Settings(), queries, Path(journal) if journal else None, resume)


def _starts(visit: Visit, reader: Reader, heap: Heap | None) -> list[tuple[int, Start]]:
    """A folder or an archive may hold the detail pages beside the result pages. Those are no starts.

    Each keeps its number, by which the journal knows it.
    """
    extractor, starts, numbered = reader.extractor, visit.starts, list(enumerate(visit.starts))
    if len(starts) < 2 or not any(isinstance(node, Fanout) for node in walk(extractor.catalog.children)):
        return numbered
    linked = heap.linked(starts) if heap else visit.shelf.linked(starts, extractor)
    return [(index, start) for index, start in numbered if start.place not in linked] or numbered


async def _fill(queue: _Queue, steps: AsyncGenerator[Piece | End | Skip, None]) -> None:
    try:
        async with aclosing(steps):
            async for step in steps:
                await queue.put(step)
    except Exception as error:  # noqa: BLE001 (raised again by the reader of the queue)
        await queue.put(error)
    else:
        await queue.put(None)


async def _drain(queue: _Queue, ledger: Ledger) -> AsyncGenerator[list[Record], None]:
    """No finished record is held back while there is something to wait for."""
    ready: list[Record] = []
    while (step := await queue.get()) is not None:
        if isinstance(step, Exception):
            raise step
        if ready and isinstance(step, Piece) and not step.is_settled:
            yield ready
            ready = []
        ready += await ledger.enter(step)
        if ready and (queue.empty() or len(ready) >= _BATCH):
            yield ready
            ready = []
    yield ready


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
