"""Collects finished records in the site's order, journals and counts them, and drops duplicates."""

from pagelet.web.crawling.dupefilter import DupeFilter, DuplicateStatus
from pagelet.web.crawling.fanout import detail_result, skip_for
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.crawling.resume_journal import Journal, ResultPage
from pagelet.web.crawling.scheduler import ChainEnd, RecordBatch
from pagelet.web.errors import FetchError
from pagelet.wrapper.catalog import Record


class ResultCollector:
    def __init__(self, report: Report, dupefilter: DupeFilter, journal: Journal | None) -> None:
        self._first_error: FetchError | None = None
        self._report = report
        self._dupefilter = dupefilter
        self._journal = journal
        self._missing: set[Skip] = set()
        self._first: ResultPage | None = None  # The current chain's first page.
        self._found = 0  # Its distinct records.
        self._is_whole = True  # The current page lacks nothing so far.

    async def add(self, step: RecordBatch | ChainEnd | Skip) -> list[Record]:
        """The records that this step finishes."""
        if isinstance(step, RecordBatch):
            return await self._finish_batch(step)
        if isinstance(step, ChainEnd):
            self._end(step)
        else:
            self._add_skips([step])
        return []

    def finish(self) -> None:
        """A field that no longer fits makes the run partial. With not one result page read, it has failed."""
        problems = (problem for problem in self._report.health.problems if problem.field)
        self._add_skips([Skip(url, problem.reason, problem.advice) for problem in problems for url in problem.pages])
        if self._first_error and not self._report.result_pages:
            raise self._first_error

    async def _finish_batch(self, batch: RecordBatch) -> list[Record]:
        """The batch's records, with their details, less those that were written before."""
        if batch.position == 0:
            self._open(batch)
        incomplete = set()
        for index, (_, details) in batch.pending.items():
            for into, detail in details:
                values, skipped = await detail_result(detail)
                into.update(values)
                if skipped:
                    incomplete.add(index)
                    self._add_skips(skipped)
        if self._journal and not batch.is_resumed:
            digests = {index: pending.listing_digest for index, pending in batch.pending.items()}
            finished = [
                (digests.get(index), record) for index, record in enumerate(batch.records) if index not in incomplete
            ]
            self._journal.add_records(batch.result_page, batch.position, finished)
            if batch.is_last and self._is_whole:
                self._journal.add_page(batch.result_page, batch.position + 1)
            self._journal.checkpoint()
        return self._count(batch)

    def _end(self, end: ChainEnd) -> None:
        first, found = self._first, self._found
        self._first, self._found = None, 0
        if end.error:
            self._first_error = self._first_error or end.error
            skip = skip_for(end.error)
            after = f" after result page {end.pages}" if end.pages else ""
            query = f" for {end.start.query.tag}" if end.start.query else ""
            self._add_skips([skip._replace(reason=f"{skip.reason}{query}{after}")])
        elif first and found < (first.total or 0):
            reason = f"the site states {first.total:,} results, and its pages gave {found:,}"
            self._add_skips([Skip(first.url, reason, "If it shows no more than that, narrow the search.", "total")])
        elif self._journal:
            self._journal.add_end(end.start_index, end.pages)

    def _open(self, batch: RecordBatch) -> None:
        self._report.result_pages += 1
        self._is_whole = True
        if batch.skipped:
            self._add_skips(list(batch.skipped))
        if self._first is None:
            self._first = batch.result_page
            if batch.result_page.total is not None:
                self._report.total = (self._report.total or 0) + batch.result_page.total

    def _add_skips(self, skipped: list[Skip]) -> None:
        self._is_whole = False
        self._report.skipped += [skip for skip in skipped if skip not in self._missing]
        self._missing.update(skipped)

    def _count(self, batch: RecordBatch) -> list[Record]:
        fresh = []
        statuses = self._dupefilter.note(batch.records, batch.result_page.start, with_own_page=batch.pending)
        for record, status in zip(batch.records, statuses, strict=True):
            self._found += status is not DuplicateStatus.MOVED
            if status is DuplicateStatus.NEW:
                fresh.append(record)
        report = self._report
        report.records += len(fresh)
        report.resumed += len(fresh) if batch.is_resumed else 0
        report.duplicates += len(batch.records) - len(fresh)
        report.filled.update(
            [name for record in fresh for name, value in record.items() if (value or value == 0) and name[0] != "_"]
        )
        return fresh
