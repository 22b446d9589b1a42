"""HW-Transform (Kovalev et al., section 4), streaming: every record, through chain and fanout, in the site's order."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from os import PathLike, fspath
from pathlib import Path

from msgspec.structs import replace

from pagelet.web.fanout import Details
from pagelet.web.inspection import Gatekeeper, Inspector, Reader
from pagelet.web.journal import Journal
from pagelet.web.ledger import Ledger
from pagelet.web.loop import iterate_sync
from pagelet.web.queries import Query
from pagelet.web.repeats import Seen, digest
from pagelet.web.report import Report, Skip
from pagelet.web.schedule import End, Piece, Schedule
from pagelet.web.settings import FilePath, Settings
from pagelet.web.visit import Visit
from pagelet.web.ways import starting_at
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.extraction import Extractor

_Step = Piece | End | Skip | Exception | None


class Run:
    """Iterate over it, sync or async, for the records. Then `report` says whether they were all."""

    def __init__(
        self,
        blueprint: Blueprint,
        settings: Settings,
        queries: Sequence[Query],
        journal: Path | None,
        resume: bool,
        inspectors: Sequence[Inspector],
    ) -> None:
        self.report = Report()
        self._blueprint = blueprint
        self._settings = settings
        self._queries = queries
        self._journal, self._resume = journal, resume
        self._inspectors = inspectors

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
        vars(self.report).update(vars(Report()))
        entry = self._blueprint.entry
        reader = Reader(Extractor(self._blueprint.catalog), [Gatekeeper(entry.signs), *self._inspectors])
        async with AsyncExitStack() as stack:
            visit = await stack.enter_async_context(Visit(entry, self._settings, self._queries))
            journal = None
            if self._journal:
                identity = digest((self._blueprint.catalog, entry.fill, visit.starts))
                journal = stack.enter_context(closing(Journal(self._journal, identity, resume=self._resume)))
            seen = stack.enter_context(closing(Seen(reader.identifier, across_queries=bool(self._queries))))
            details = await stack.enter_async_context(aclosing(Details(visit, reader, self.report)))
            # The queue's size bounds memory, and is how far the chain may run ahead.
            steps: asyncio.Queue[_Step] = asyncio.Queue(max(32, 4 * (self._settings.concurrency or 0)))
            front = asyncio.create_task(
                _fill(steps, Schedule(visit, reader, details, journal if self._resume else None))
            )
            stack.push_async_callback(_stop, front)
            ledger = Ledger(self.report, seen, journal)
            while (step := await steps.get()) is not None:
                if isinstance(step, Piece):
                    yield await ledger.finish(step)
                elif isinstance(step, End):
                    ledger.end(step)
                elif isinstance(step, Skip):
                    self.report.skipped.append(step)
                else:
                    raise step
            if ledger.first_error and not self.report.result_pages:
                raise ledger.first_error
            self.report.notes += visit.notes


def crawl(
    blueprint: Blueprint,
    sources: FilePath | Iterable[FilePath] = (),
    settings: Settings | None = None,
    *,
    queries: Sequence[Query] = (),
    journal: FilePath | None = None,
    resume: bool = False,
    inspectors: Sequence[Inspector] = (),
) -> Run:
    """Every record, from `sources` or else by the wrapper's own way in. Nothing is fetched until it is iterated.

    If not one result page can be read, iterating raises. Any later failure makes the report partial.
    Progress is kept in the file `journal`, and `resume` goes on from there.
    """
    given = [sources] if isinstance(sources, str | PathLike) else sources
    blueprint = replace(blueprint, entry=starting_at(blueprint.entry, [fspath(one) for one in given]))
    return Run(blueprint, settings or Settings(), queries, Path(journal) if journal else None, resume, inspectors)


async def _fill(steps: asyncio.Queue[_Step], schedule: Schedule) -> None:
    try:
        async with aclosing(schedule.steps()) as scheduled:
            async for step in scheduled:
                await steps.put(step)
    except Exception as error:  # noqa: BLE001 (raised again by the reader of the queue)
        await steps.put(error)
    else:
        await steps.put(None)


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
