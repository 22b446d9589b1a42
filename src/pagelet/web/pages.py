"""The sources' own pages, with no links followed."""

import asyncio
from collections.abc import AsyncGenerator, Generator

from pagelet.page import Page
from pagelet.web.errors import FetchError
from pagelet.web.loop import iterate_sync
from pagelet.web.report import Report, Skip
from pagelet.web.visit import Start, Visit

_TOGETHER = 8  # Addresses asked for at once. The client still sets each host's pace.


def pages_of(visit: Visit, report: Report) -> Generator[Page, None, None]:
    """In the sources' order. A page that cannot be had goes into the report, and is an error only if all are."""

    async def attempt(start: Start) -> Page | FetchError:
        try:
            return await visit.open(start)
        except FetchError as error:
            return error

    async def pages() -> AsyncGenerator[Page, None]:
        first_error = None
        async with visit:
            step = _TOGETHER if all(map(visit.is_plain, visit.starts)) else 1
            for at in range(0, len(visit.starts), step):
                for outcome in await asyncio.gather(*map(attempt, visit.starts[at : at + step])):
                    if isinstance(outcome, FetchError):
                        first_error = first_error or outcome
                        report.skipped.append(Skip(outcome.url, outcome.reason, outcome.advice))
                    else:
                        report.result_pages += 1
                        yield outcome
        if first_error and not report.pages:
            raise first_error
        report.finished = True

    return iterate_sync(pages())
