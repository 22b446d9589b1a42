"""Fetches the first page of each source, without following links."""

import asyncio
from collections.abc import AsyncGenerator, Generator

from pagelet.page import Page
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.errors import FetchError
from pagelet.web.event_loop import iterate_sync
from pagelet.web.session import Session, Start

_BATCH_SIZE = 8  # URLs requested at once. The client still throttles each host.


def pages_of(session: Session, report: Report) -> Generator[Page, None, None]:
    """Yield the pages in the sources' order. Failures go into the report, and raise only if every page fails."""

    async def attempt(start: Start) -> Page | FetchError:
        try:
            return await session.open(start)
        except FetchError as error:
            return error

    async def pages() -> AsyncGenerator[Page, None]:
        first_error = None
        async with session:
            await session.read_sitemaps()
            step = _BATCH_SIZE if all(map(session.is_plain, session.starts)) else 1
            for index in range(0, len(session.starts), step):
                for outcome in await asyncio.gather(*map(attempt, session.starts[index : index + step])):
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
