"""Extracts and verifies each page of a crawl."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.maintenance.verification import Health, Problem, Verifier
from pagelet.maintenance.verification.health import FieldHealth
from pagelet.maintenance.verification.known_text import text_around
from pagelet.maintenance.verification.records.column_changes import Rows
from pagelet.page import Page
from pagelet.page.text_lines import TextAround
from pagelet.web.crawling.dupefilter import identifier_of
from pagelet.web.crawling.report import Skip
from pagelet.web.errors import FetchError
from pagelet.wrapper.catalog import Chain, Fanout, Record
from pagelet.wrapper.extraction import Extractor, PageResult
from pagelet.wrapper.storage import WrapperFile


class ExtractedPage(NamedTuple):
    """A page as it was read, before any of its links is followed."""

    page: Page
    page_result: PageResult
    records: list[Record] | None  # None unless it is a result page.
    gaps: tuple[Skip, ...] = ()  # What is wrong with single records. The rest of the page can be used.

    def text(self) -> TextAround:
        return text_around(self.page, self.page_result)

    def rows(self, start: int = 0) -> Rows:
        records = (self.records or [])[start:]
        return Rows(self.page, records, list(filter(None, map(self.page_result.spans.get, map(id, records)))))


class UnexpectedPageError(FetchError):
    """The page is not whole, or not of the kind that was asked for."""

    def __init__(self, problem: Problem, is_empty: bool) -> None:
        super().__init__(problem.pages[0], problem.reason, problem.advice)
        self.problem = problem
        self.is_empty = is_empty  # It has no records, as a page past the end of a list would not either.


@dataclass
class ProbeLog:
    """The requests that a run has made only for evidence."""

    spare: int = 2  # How many it may still make where nothing is in doubt.
    searches: dict[str, Page | None] = field(default_factory=dict)  # By keyword.
    not_found: Page | None = None  # The answer to nonsense, if it had the status 404.
    word: str = ""  # The keyword of the narrower search.
    page_sizes: list[int] = field(default_factory=list)  # Of that search's pages, if more than the first were read.
    has_empty_last_pages: bool = False  # A Next has led to an empty page, and nothing came after that.


class PageReader:
    def __init__(self, blueprint: WrapperFile, *, verify: bool = True) -> None:
        self.extractor = Extractor(blueprint.catalog)
        self.identifier = identifier_of(blueprint.catalog)
        self.examples, self.verifies = blueprint.examples, verify
        self.probes = ProbeLog()
        self.verifier = Verifier(blueprint if verify else replace(blueprint, profile=()), each_record=verify)
        self.results = self.verifier.start_pages

    def read(
        self, page: Page, node: Fanout | Chain | None, *, is_results: bool = False, listed: Record | None = None
    ) -> ExtractedPage:
        """Fields that are known to be misread come back empty. `listed` is the record that links to the page."""
        page_result = self.extractor.read(page, node)
        records = self.extractor.records(page_result.values) if is_results else None
        problem, gaps = self.verifier.verify(page, node, page_result, listed, records)
        if problem:
            error = UnexpectedPageError(problem, is_results and not page_result.spans)
            if page.redirected_from and not is_results:  # In a list of URLs, this tells which one has gone.
                error.url = page.redirected_from
            raise error
        skips = tuple(Skip(page.name, gap.reason, gap.advice, gap.kind) for gap in gaps if not gap.is_corrected)
        return ExtractedPage(page, page_result, records, skips)

    def read_unverified(self, page: Page) -> ExtractedPage:
        """A result page that only serves as evidence."""
        result = self.extractor.read(page)
        return ExtractedPage(page, result, self.extractor.records(result.values))


def merge_healths(healths: Sequence[Health]) -> Health:
    """One verdict from those of several readers."""
    if len(healths) == 1:
        return healths[0]
    fields: dict[str, FieldHealth] = {}
    for added in (own for health in healths for own in health.fields):
        if other := fields.get(added.name):
            seen, filled = other.seen + added.seen, other.filled + added.filled
            added = replace(
                other, seen=seen, filled=filled, changed=other.changed + added.changed, ok=other.ok and added.ok
            )
        fields[added.name] = added
    found = sorted((problem for health in healths for problem in health.problems), key=lambda own: not own.is_by_count)
    problems = {problem.field or problem.reason: problem for problem in found}  # One with other evidence wins.
    pages, empty_pages = sum(part.pages for part in healths), sum(part.empty_pages for part in healths)
    return Health(pages, empty_pages, tuple(fields.values()), tuple(problems.values()))
