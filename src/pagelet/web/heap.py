"""A large heap of saved pages, read on several cores. Each process runs the ordinary schedule on its share."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from itertools import chain
from typing import NamedTuple, TypeVar

from pagelet.upkeep import Health
from pagelet.web.fanout import Details
from pagelet.web.inspection import Reader
from pagelet.web.journal import Journal
from pagelet.web.report import Report, Skip
from pagelet.web.schedule import End, Piece, Schedule
from pagelet.web.settings import Settings
from pagelet.web.shelf import Place, Shelf, Start
from pagelet.web.visit import Visit
from pagelet.wrapper.blueprint import Blueprint

T = TypeVar("T")
_BATCH = 100  # Pages.


class _Brief(NamedTuple):
    blueprint: Blueprint
    settings: Settings
    shelf: Shelf


class _Done(NamedTuple):
    """One start, with everything behind its links."""

    steps: list[Piece | End | Skip]
    detail_pages: int
    is_withholding: bool


class Heap:
    def __init__(self, blueprint: Blueprint, visit: Visit, report: Report) -> None:
        self.is_withholding = False  # Some process empties a field that it finds misread.
        self._crew = visit.crew
        self._report = report
        self._crew.each(_take_brief, _Brief(blueprint, visit.settings, visit.shelf))

    def linked(self, starts: Sequence[Start]) -> set[Place]:
        """The pages that these lead to."""
        return set(chain.from_iterable(self._crew.map(_linked, _batches(starts))))

    async def steps(
        self, starts: Sequence[tuple[int, Start]], schedule: Schedule, journal: Journal | None
    ) -> AsyncGenerator[Piece | End | Skip, None]:
        """As `schedule` would give them. It is left with the starts that `journal` has."""
        kept = {index for index, _ in starts if journal and journal.length(index) is not None}
        due = [(index, start) for index, start in starts if index not in kept]
        done = chain.from_iterable(self._crew.map(_read, _batches(due)))
        for index, start in starts:
            if index in kept:
                steps = [step async for step in schedule.steps([(index, start)])]
            else:
                steps, detail_pages, is_withholding = next(done)
                self.is_withholding |= is_withholding
                self._report.detail_pages += detail_pages
            for step in steps:
                yield step

    def healths(self) -> list[Health]:
        return self._crew.each(_health, None)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + _BATCH] for at in range(0, len(items), _BATCH))


# The rest runs in the crew's processes, which keep these from task to task.
_visit: Visit
_reader: Reader


def _take_brief(brief: _Brief) -> None:
    global _visit, _reader
    _visit = Visit(brief.blueprint.entry, brief.settings)
    _visit.shelf = brief.shelf
    _reader = Reader(brief.blueprint, verify=brief.settings.verify)


def _linked(starts: Sequence[Start]) -> set[Place]:
    return _visit.shelf.linked(starts, _reader.extractor)


def _health(_: None) -> Health:
    return _reader.health()


def _read(starts: Sequence[tuple[int, Start]]) -> list[_Done]:
    async def read_all() -> None:
        report, steps = Report(), []
        async with aclosing(Details(_visit, _reader, report)) as details:
            async for step in Schedule(_visit, _reader, details, None).steps(starts):
                steps.append(await step.settled() if isinstance(step, Piece) else step)
                if isinstance(step, End):
                    done.append(_Done(steps, report.detail_pages, _reader.is_withholding))
                    report.detail_pages, steps = 0, []

    done: list[_Done] = []
    asyncio.run(read_all())
    return done
