"""Reads many saved pages on several cores. Each process runs the ordinary scheduler on its share."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from itertools import chain
from typing import NamedTuple, TypeVar

from pagelet.maintenance.verification import Health
from pagelet.web.crawling.extract_and_verify import PageReader
from pagelet.web.crawling.fanout import DetailFetcher
from pagelet.web.crawling.report import Report
from pagelet.web.crawling.resume_journal import Journal
from pagelet.web.crawling.scheduler import ChainEnd, RecordBatch, Scheduler, Step
from pagelet.web.offline.sources import OfflineSources, PageLocation, Start
from pagelet.web.session import Session
from pagelet.web.settings import Settings
from pagelet.wrapper.storage import WrapperFile

T = TypeVar("T")
_BATCH = 100  # Pages.


class _WorkerSetup(NamedTuple):
    blueprint: WrapperFile
    settings: Settings
    offline: OfflineSources


class _BatchResult(NamedTuple):
    """Some starts, with everything behind their links."""

    steps: list[list[Step]]  # For each start.
    detail_pages: int
    is_withholding: bool


class ParallelScheduler:
    def __init__(self, blueprint: WrapperFile, session: Session, report: Report) -> None:
        self.is_withholding = False  # Some process empties a field that it finds misread.
        self._pool = session.pool
        self._report = report
        self._pool.each(_set_up_worker, _WorkerSetup(blueprint, session.settings, session.offline))

    def linked(self, starts: Sequence[Start]) -> set[PageLocation]:
        """The pages that these lead to."""
        return set(chain.from_iterable(self._pool.map(_linked, _batches(starts))))

    async def steps(
        self, starts: Sequence[tuple[int, Start]], scheduler: Scheduler, journal: Journal | None
    ) -> AsyncGenerator[Step, None]:
        """The steps that `scheduler` would give. It still handles the starts that `journal` has."""
        kept = {index for index, _ in starts if journal and journal.length(index) is not None}
        due = [(index, start) for index, start in starts if index not in kept]
        done = self._read(due)
        for index, start in starts:
            for step in [step async for step in scheduler.steps([(index, start)])] if index in kept else next(done):
                yield step

    def _read(self, starts: Sequence[tuple[int, Start]]) -> Iterator[list[Step]]:
        for steps, detail_pages, is_withholding in self._pool.map(_read, _batches(starts)):
            self.is_withholding |= is_withholding
            self._report.detail_pages += detail_pages
            yield from steps

    def healths(self) -> list[Health]:
        return self._pool.each(_health, None)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + _BATCH] for at in range(0, len(items), _BATCH))


# The rest runs in the worker processes, which keep these from task to task.
_session: Session
_reader: PageReader


def _set_up_worker(setup: _WorkerSetup) -> None:
    global _session, _reader
    _session = Session(setup.blueprint.entry, setup.settings)
    _session.offline = setup.offline
    _reader = PageReader(setup.blueprint, verify=setup.settings.verify)


def _linked(starts: Sequence[Start]) -> set[PageLocation]:
    return _session.offline.linked(starts, _reader.extractor)


def _health(_: None) -> Health:
    return _reader.verifier.health()


def _read(starts: Sequence[tuple[int, Start]]) -> _BatchResult:
    async def read_all() -> None:
        async with aclosing(DetailFetcher(_session, _reader, report)) as details:
            async for step in Scheduler(_session, _reader, details, None).steps(starts):
                if isinstance(step, ChainEnd):  # No count is kept of a saved page that stands alone.
                    steps[-1].append(step._replace(chain_count=None))
                    steps.append([])
                else:
                    steps[-1].append(await step.with_details() if isinstance(step, RecordBatch) else step)

    report = Report()
    steps: list[list[Step]] = [[]]
    asyncio.run(read_all())
    return _BatchResult(steps[:-1], report.detail_pages, _reader.verifier.is_withholding)
