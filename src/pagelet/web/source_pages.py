"""The sources' own pages, with no links followed."""

import asyncio
from collections.abc import AsyncGenerator, Generator

from pagelet.page import Page
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import iterate_sync
from pagelet.web.session import Session, Start

_TOGETHER = 8  # Addresses asked for at once. The client still sets each host's pace.


def pages_of(session: Session, report: Report) -> Generator[Page, None, None]:
    """In the sources' order. A page that cannot be had goes into the report, and is an error only if all are."""

    async def attempt(start: Start) -> Page | FetchError:
        try:
            return await session.open(start)
        except FetchError as error:
            return error

    async def pages() -> AsyncGenerator[Page, None]:
        first_error = None
        async with session:
            step = _TOGETHER if all(map(session.is_plain, session.starts)) else 1
            for at in range(0, len(session.starts), step):
                for outcome in await asyncio.gather(*map(attempt, session.starts[at : at + step])):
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
