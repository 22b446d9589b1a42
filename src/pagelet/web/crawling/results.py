"""The back of a crawl: records are finished in the site's order, journalled, counted and written once."""

from pagelet.web.crawling.dupefilter import DupeFilter, DuplicateStatus
from pagelet.web.crawling.fanout import detail_result, skip_for
from pagelet.web.crawling.journal import Journal, ResultPage
from pagelet.web.crawling.report import Report, Skip
from pagelet.web.crawling.scheduler import ChainEnd, RecordBatch
from pagelet.web.errors import FetchError
from pagelet.wrapper.catalog import Record


class ResultCollector:
    def __init__(self, report: Report, seen: DupeFilter, journal: Journal | None) -> None:
        self._first_error: FetchError | None = None
        self._report = report
        self._seen = seen
        self._journal = journal
        self._missing: set[Skip] = set()
        self._first: ResultPage | None = None  # Of the chain in hand.
        self._found = 0  # Its distinct records.
        self._is_whole = True  # The page in hand lacks nothing so far.

    async def enter(self, step: RecordBatch | ChainEnd | Skip) -> list[Record]:
        """The records that this step finishes."""
        if isinstance(step, RecordBatch):
            return await self._finish(step)
        if isinstance(step, ChainEnd):
            self._end(step)
        else:
            self._miss([step])
        return []

    def conclude(self) -> None:
        """A field that no longer fits makes the run partial. With not one result page read, it has failed."""
        problems = (problem for problem in self._report.health.problems if problem.field)
        self._miss([Skip(url, problem.reason, problem.advice) for problem in problems for url in problem.pages])
        if self._first_error and not self._report.result_pages:
            raise self._first_error

    async def _finish(self, piece: RecordBatch) -> list[Record]:
        """The piece's records, with their details, less those that were written before."""
        if piece.position == 0:
            self._open(piece)
        lacking = set()
        for index, (_, details) in piece.behind.items():
            for into, detail in details:
                values, skipped = await detail_result(detail)
                into.update(values)
                if skipped:
                    lacking.add(index)
                    self._miss(skipped)
        if self._journal and not piece.is_kept:
            marks = {index: behind.mark for index, behind in piece.behind.items()}
            finished = [(marks.get(index), one) for index, one in enumerate(piece.records) if index not in lacking]
            self._journal.add_records(piece.leaf, piece.position, finished)
            if piece.is_last and self._is_whole:
                self._journal.add_leaf(piece.leaf, piece.position + 1)
            self._journal.checkpoint()
        return self._count(piece)

    def _end(self, end: ChainEnd) -> None:
        first, found = self._first, self._found
        self._first, self._found = None, 0
        if end.error:
            self._first_error = self._first_error or end.error
            skip = skip_for(end.error)
            after = f" after result page {end.pages}" if end.pages else ""
            query = f" for {end.start.query.tag}" if end.start.query else ""
            self._miss([skip._replace(reason=f"{skip.reason}{query}{after}")])
        elif first and found < (first.total or 0):
            reason = f"the site states {first.total:,} results, and its pages gave {found:,}"
            self._miss([Skip(first.url, reason, "If it shows no more than that, narrow the search.", "total")])
        elif self._journal:
            self._journal.add_end(end.place, end.pages)

    def _open(self, piece: RecordBatch) -> None:
        self._report.result_pages += 1
        self._is_whole = True
        if piece.skipped:
            self._miss(list(piece.skipped))
        if self._first is None:
            self._first = piece.leaf
            if piece.leaf.total is not None:
                self._report.total = (self._report.total or 0) + piece.leaf.total

    def _miss(self, skipped: list[Skip]) -> None:
        self._is_whole = False
        self._report.skipped += [skip for skip in skipped if skip not in self._missing]
        self._missing.update(skipped)

    def _count(self, piece: RecordBatch) -> list[Record]:
        fresh = []
        novelties = self._seen.note(piece.records, piece.leaf.start, with_own_page=piece.behind)
        for record, novelty in zip(piece.records, novelties, strict=True):
            self._found += novelty is not DuplicateStatus.MOVED
            if novelty is DuplicateStatus.NEW:
                fresh.append(record)
        report = self._report
        report.records += len(fresh)
        report.resumed += len(fresh) if piece.is_kept else 0
        report.duplicates += len(piece.records) - len(fresh)
        report.filled.update(
            [name for one in fresh for name, value in one.items() if (value or value == 0) and name[0] != "_"]
        )
        return fresh
