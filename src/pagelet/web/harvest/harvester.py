"""Makes the planner's searches, and hands each record to the crawl the first time that a search shows it."""

from collections import Counter
from collections.abc import AsyncGenerator, Collection, Iterable, Sequence
from contextlib import aclosing

import msgspec

from pagelet.errors import UsageError
from pagelet.maintenance.verification import known_text
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.pagination.totals import ListPage, stated_total, total_candidates
from pagelet.web.crawling.chain import ChainPage, ChainReader
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.crawling.extract_and_verify import PageReader, UnexpectedPageError
from pagelet.web.crawling.fanout import skip_for
from pagelet.web.crawling.report import Evidence, Report, Skip
from pagelet.web.crawling.resume_journal import Journal
from pagelet.web.crawling.scheduler import RecordBatch, Scheduler
from pagelet.web.errors import FetchError, RequestChangedError, StatusError
from pagelet.web.harvest.models import FormValues, Row, SearchRequest, SearchResult, SearchState
from pagelet.web.harvest.planner import Planner
from pagelet.web.harvest.search_form import request_form, search_form
from pagelet.web.harvest.seen_records import Listing, SeenRecords, listings_of
from pagelet.web.queries_file import Query
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Record

MAX_SEARCHES = 10_000
_MAX_UNANSWERED = 60  # Searches in a row that get neither a list nor the no-results page.
_REFUSALS = (400, 404, 413, 422)  # Statuses by which a site answers the search itself.


class StoredSearch(msgspec.Struct):
    """What the journal keeps, so that a resumed run plans the same searches without making them."""

    result: SearchResult  # Without its rows.
    pages: int
    listings: list[Listing]
    new: list[int]  # The keys of the records that it was the first to show.


class Harvester:
    def __init__(
        self, session: Session, reader: PageReader, scheduler: Scheduler, journal: Journal | None, report: Report
    ) -> None:
        if len(session.starts) > 1 or session.starts[0].query or not is_web(session.starts[0].source):
            raise UsageError(f"{option('all')} makes its own searches in one live form. Give one URL, and no queries.")
        if not reader.extractor.catalog.records:
            raise UsageError(
                f"{option('all')} needs a wrapper for a list of results, and this one is for single pages."
            )
        self._session, self._reader, self._scheduler = session, reader, scheduler
        self._journal, self._report = journal, report
        self._start = session.starts[0]
        self._seen = SeenRecords()
        self._made: Counter[int] = Counter()  # How often each search was made.
        self._result = SearchResult(self._start.source, "failed")  # The latest search's.
        self._first_error: FetchError | None = None
        self._empty_pages: list[UnexpectedPageError] = []
        session.keep_forms()

    async def steps(self, pinned: Collection[str]) -> AsyncGenerator[RecordBatch | Skip, None]:
        """`pinned` are the names of the entry's form values that every search keeps."""
        session, report, unanswered = self._session, self._report, 0
        fill, limit = session.search_of(self._start), session.settings.max_searches
        if session.entry.request or (page := await session.open(self._start, fills=False)).is_document:
            form = request_form(fill, pinned, session.entry.request.choices if session.entry.request else {})
        else:
            form = search_form(page, fill, pinned, in_browser=session.entry.browser)
        planner = Planner(
            form, knows_no_results=self._reader.results.markers.no_results is not None, is_thorough=limit is not None
        )
        plan, limit = planner.plan(), limit or MAX_SEARCHES
        request = next(plan)
        while report.searches < limit:
            report.searches += 1
            async with aclosing(self._search(request)) as steps:
                async for step in steps:
                    yield step
                    if isinstance(step, Skip):
                        return
            planner.observe(request.values, result := self._result)
            while self._seen and self._empty_pages:  # The wrapper reads other pages, so these are no sign of a change.
                self._reader.verifier.withdraw(self._empty_pages.pop().problem)
            unanswered = unanswered + 1 if result.state in ("no list", "failed") else 0
            if unanswered == _MAX_UNANSWERED or any(gap.is_host_closed for gap in result.gaps):
                verdict: Sequence[Skip | Evidence] = result.gaps
                break
            try:
                request = plan.send(result)
            except StopIteration as end:
                verdict = end.value
                break
            finally:
                report.total = planner.total
        else:
            reason = f"the run stopped at {option('max_searches', limit)}, before it had covered the form"
            verdict = [Skip(self._start.source, reason, kind="limit")]
        if self._first_error and not self._seen:
            raise self._first_error
        report.evidence += [evidence for evidence in verdict if isinstance(evidence, Evidence)]
        for gap in verdict:
            if isinstance(gap, Skip):
                yield gap

    async def _search(self, request: SearchRequest) -> AsyncGenerator[RecordBatch | Skip, None]:
        """Afterwards `_result` is this search's."""
        self._made[name := digest(request.values)] += 1
        number = digest((name, self._made[name]))
        resumed = self._resumed(number)
        async with aclosing(self._fetched(request, number) if resumed is None else _each(resumed)) as pages:
            async for chain_page in pages:
                async for step in self._scheduler.batches(chain_page, self._start):
                    yield step

    def _resumed(self, number: int) -> list[ChainPage] | None:
        """The journal's pages hold only the records that were new, so they serve only if just those are new again."""
        if not (self._journal and (content := self._journal.search(number))):
            return None
        stored, pages = msgspec.json.decode(content, type=StoredSearch), self._journal.pages(number)
        rows = self._rows(stored.listings, set())
        if len(pages) != stored.pages or [row.key for row in rows if row.key not in self._seen] != stored.new:
            return None
        for row in rows:
            self._seen.add(row)
        self._result = stored.result._replace(rows=tuple(rows))
        return [ChainPage(page) for page in pages]

    async def _fetched(self, request: SearchRequest, number: int) -> AsyncGenerator[ChainPage, None]:
        chain = ChainReader(self._session, self._reader, None, number, Start(self._start.source, Query(request.values)))
        stored = StoredSearch(SearchResult(self._start.source, "failed"), 0, [], [])
        rows: list[Row] = []
        taken: set[int] = set()
        previous: Record = {}
        if self._journal:
            self._journal.drop_pages(number)
        try:
            async with aclosing(chain.pages()) as pages:
                async for chain_page in pages:
                    self._reader.extractor.continue_groups(records := chain_page.records or [], previous)
                    previous = records[-1] if records else previous
                    listings = listings_of(chain_page, self._reader.identifier, request.values)
                    on_page = dict(zip(listings, self._rows(listings.values(), taken), strict=True))
                    new = {index: row for index, row in on_page.items() if row.key not in self._seen}
                    for row in new.values():
                        self._seen.add(row)
                    rows += on_page.values()
                    stored.listings += listings.values()
                    stored.new += [row.key for row in new.values()]
                    stored.pages += 1
                    if stored.pages == 1 and chain.first_page:
                        stored.result = self._described(chain.first_page, request.values, "read")
                    yield chain_page._replace(
                        result_page=chain_page.result_page._replace(total=None),
                        written=set(range(len(records))) - new.keys(),
                    )
                    is_open = stored.pages == 1 and rows and stored.result.total != len(rows)
                    if is_open and not request.reads_on(stored.result._replace(state="first page", rows=tuple(rows))):
                        stored.result = stored.result._replace(state="first page")
                        break
        except FetchError as error:
            stored.result = self._after_error(error, stored.result, chain.first_page, request.values)
        if count := chain.count:
            has_remark, count.cap = count.cap is not None, None
            gaps = tuple(gap for gap in count.verdict() if isinstance(gap, Skip))
            total = count.total.value if count.total and count.total.is_exact else None
            stored.result = stored.result._replace(gaps=gaps, has_cap_remark=has_remark, total=total)
        self._result = stored.result._replace(rows=tuple(rows))
        # A resumed run tries again what has failed.
        if self._journal and (chain.count or stored.result.state in ("first page", "no list")):
            self._journal.add_search(number, msgspec.json.encode(stored))

    def _after_error(
        self, error: FetchError, result: SearchResult, page: Page | None, values: FormValues
    ) -> SearchResult:
        self._first_error = self._first_error or error
        is_misread = isinstance(error, UnexpectedPageError) and not error.is_empty
        if isinstance(error, UnexpectedPageError) and error.is_empty:
            self._empty_pages.append(error)
        answer = error.__cause__ if isinstance(error, RequestChangedError) else error
        if isinstance(answer, StatusError) and answer.status in _REFUSALS:
            page = page or answer.page
        if result.state == "failed" and page and not is_misread:
            result = self._described(page, values, "no list")
        return result._replace(gaps=(skip_for(error),))

    def _described(self, page: Page, values: FormValues, state: SearchState) -> SearchResult:
        read, terms = self._reader.extractor.read(page), known_text.search_terms(page, values.values())
        text = known_text.text_around(page, read)
        result = SearchResult(page.name, state, lines=frozenset(known_text.line_digests(text.lines, terms)))
        phrase = self._reader.results.markers.total
        if (total := stated_total(phrase, text) if phrase else None) and total.is_exact:
            return result._replace(total=total.value)
        candidates = total_candidates([ListPage(text, len(self._reader.extractor.records(read.values)))], terms)
        totals = {found.phrase: stated_total(found.phrase, text) for found in candidates}
        numbers = {key: total.value for key, total in totals.items() if total and total.is_exact}
        return result._replace(numbers=numbers, estimate=total.value if total else None)

    def _rows(self, listings: Iterable[Listing], taken: set[int]) -> list[Row]:
        return [self._seen.row(listing, taken) for listing in listings]


async def _each(pages: list[ChainPage]) -> AsyncGenerator[ChainPage, None]:
    for page in pages:
        yield page
