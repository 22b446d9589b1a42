"""Collects finished records in the site's order, journals and counts them, and drops duplicates."""

from collections.abc import MutableMapping, Sequence

from pagelet.web.crawling.dupefilter import DupeFilter, DuplicateStatus
from pagelet.web.crawling.fanout import skip_for
from pagelet.web.crawling.report import Evidence, Report, Skip, skips_for
from pagelet.web.crawling.resume_journal import Journal
from pagelet.web.crawling.scheduler import ChainEnd, RecordBatch, Step
from pagelet.web.errors import FetchError
from pagelet.wrapper.catalog import Record


class ResultCollector:
    def __init__(
        self,
        report: Report,
        dupefilter: DupeFilter,
        journal: Journal | None,
        known_details: MutableMapping[int, Record] | None,
    ) -> None:
        self._known_details = known_details
        self._first_error: FetchError | None = None
        self._report = report
        self._dupefilter = dupefilter
        self._journal = journal
        self._missing: set[Skip] = set()
        self._stated = 0  # The current chain's share of the report's total.
        self._moved = 0  # Its records that came twice.
        self._is_whole = True  # The current page lacks nothing so far.

    async def add(self, step: Step) -> list[Record]:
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
        self._add_skips(skips_for(problem for problem in self._report.health.problems if problem.field))
        if self._first_error and not self._report.result_pages:
            raise self._first_error

    async def _finish_batch(self, batch: RecordBatch) -> list[Record]:
        """The batch's records, with their details, less those that were written before."""
        if batch.position == 0:
            self._open(batch)
        batch = await batch.with_details()
        records, digests, incomplete = batch.records, batch.listing_digests, batch.incomplete
        if batch.skipped:
            self._add_skips(batch.skipped)
        if self._known_details is not None:
            self._known_details.update({digests[index]: records[index] for index in digests if index not in incomplete})
        if self._journal and not batch.is_resumed:
            finished = [(digests.get(index), record) for index, record in enumerate(records) if index not in incomplete]
            self._journal.add_records(batch.result_page, batch.position, finished)
            if batch.is_last and self._is_whole:
                self._journal.add_page(batch.result_page, batch.position + 1)
            self._journal.checkpoint()
        return self._count(batch)

    def _end(self, end: ChainEnd) -> None:
        report, count, moved, stated = self._report, end.chain_count, self._moved, self._stated
        self._moved = self._stated = 0
        if end.error:
            self._first_error = self._first_error or end.error
            skip = skip_for(end.error)
            after = f", so the list was read only up to its page {end.pages}" if end.pages else ""
            query = f" for {end.start.query.tag}" if end.start.query else ""
            return self._add_skips([skip._replace(reason=f"{skip.reason}{query}{after}")])
        verdict: Sequence[Skip | Evidence] = ()
        if count and not end.start.is_standalone:
            count.add_duplicates(moved)
            verdict = count.verdict()
            report.duplicates += count.duplicates
            report.notes += count.notes
            if count.total and count.total.is_exact:
                report.total = (report.total or 0) - stated + count.total.value
            if count.readings > 1:
                report.notes.append(f"The list moved while it was read, so it was read {count.readings} times.")
        elif not report.evidence:
            verdict = [Evidence(end.start.source, "page structure", "each page is whole and of the learned kind")]
        report.evidence += [evidence for evidence in verdict if isinstance(evidence, Evidence)]
        if gaps := [gap for gap in verdict if isinstance(gap, Skip)]:
            self._add_skips(gaps)
        if self._journal and count and gaps and (count.has_moved or count.total):
            self._journal.drop_pages(end.start_index)
        elif self._journal and not gaps:
            self._journal.add_end(end.start_index, end.pages)
        return None

    def _open(self, batch: RecordBatch) -> None:
        self._report.result_pages += 1
        self._is_whole = batch.can_resume
        if self._journal and not batch.can_resume:
            self._journal.drop_pages(batch.result_page.start)
        if (total := batch.result_page.total) is not None:
            self._report.total = (self._report.total or 0) - self._stated + total
            self._stated = total

    def _add_skips(self, skipped: Sequence[Skip]) -> None:
        self._is_whole = False
        self._report.skipped += [skip for skip in skipped if skip not in self._missing]
        self._missing.update(skipped)

    def _count(self, batch: RecordBatch) -> list[Record]:
        statuses = self._dupefilter.note(batch.records, batch.result_page.start, with_own_page=batch.listing_digests)
        new = DuplicateStatus.NEW
        fresh = [record for record, status in zip(batch.records, statuses, strict=True) if status is new]
        self._moved += statuses.count(DuplicateStatus.MOVED)
        report = self._report
        report.records += len(fresh)
        report.resumed += len(fresh) if batch.is_resumed else 0
        report.duplicates += len(batch.records) - len(fresh)
        report.filled.update(
            [name for record in fresh for name, value in record.items() if (value or value == 0) and name[0] != "_"]
        )
        return fresh
