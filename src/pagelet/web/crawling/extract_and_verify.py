"""Extracts and verifies each page of a crawl."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.maintenance.verification import Health, Verifier
from pagelet.maintenance.verification.health import FieldHealth
from pagelet.maintenance.verification.record_checks import RecordChecker
from pagelet.page import Page
from pagelet.web.crawling.dupefilter import identifier_of
from pagelet.web.crawling.report import Skip
from pagelet.web.errors import FetchError
from pagelet.wrapper.catalog import Chain, Fanout, Record
from pagelet.wrapper.extraction import Extractor, PageResult
from pagelet.wrapper.site_markers import SiteMarkers, apparent_soft_errors, frame_of, has_frame, page_text
from pagelet.wrapper.soft_errors import has_alarming_title, says_no_results, soft_errors_in_markup, soft_errors_in_text
from pagelet.wrapper.storage import WrapperFile

_SHORT = 1_500  # Characters of text. An obstacle has little to say.


class ExtractedPage(NamedTuple):
    """A page as it was read, before any of its links is followed."""

    page: Page
    node: Fanout | Chain | None  # Whose children were read. None is the root.
    page_result: PageResult
    records: list[Record] | None  # None unless it is a result page.
    gaps: tuple[Skip, ...] = ()  # What is wrong with single records. The rest of the page can be used.


class PageReader:
    def __init__(self, blueprint: WrapperFile, *, verify: bool = True) -> None:
        self.extractor = Extractor(blueprint.catalog)
        self.identifier = identifier_of(blueprint.catalog)
        self._verifier = Verifier(blueprint) if verify else None
        self._record_checker = RecordChecker(blueprint) if verify else None
        self._gatekeeper = Gatekeeper(blueprint.entry.signs)

    def read(self, page: Page, node: Fanout | Chain | None, *, is_results: bool = False) -> ExtractedPage:
        page_result = self.extractor.read(page, node)
        # The verifier blanks a field that is misread. Pages that stand in the way are left to the gatekeeper.
        problem = self._verifier.see(page, node, page_result) if self._verifier else None
        if problem and problem.cause != "blocked":
            raise FetchError(page.name, problem.reason, problem.advice)
        extracted = ExtractedPage(
            page, node, page_result, self.extractor.records(page_result.values) if is_results else None
        )
        self._gatekeeper.inspect(extracted)
        gaps = self._record_checker.check(page, node, page_result, extracted.records) if self._record_checker else ()
        return (
            extracted._replace(gaps=tuple(Skip(page.name, gap.reason, gap.advice, gap.kind) for gap in gaps))
            if gaps
            else extracted
        )

    @property
    def is_withholding(self) -> bool:
        return self._verifier is not None and self._verifier.is_withholding

    def health(self) -> Health:
        return self._verifier.health() if self._verifier else Health()


class Gatekeeper:
    """Tells a search with no results, or a record with few values, from a page that stands in the way."""

    def __init__(self, signs: SiteMarkers) -> None:
        self._signs = signs
        self._good: dict[int | None, Page] = {}  # The latest full page of each node; None is for result pages.

    def inspect(self, extracted: ExtractedPage) -> None:
        page, values = extracted.page, extracted.page_result.values
        if extracted.records is None:
            kind, found, sought = id(extracted.node), sum(map(bool, values.values())), len(values)
            found += bool(extracted.page_result.links)
        else:
            kind, found, sought = None, bool(extracted.records), 1
        if 2 * found > sought and not has_alarming_title(page):
            self._good[kind] = page
        elif what := self._what_else(page, kind, found):
            advice = "Open it in a browser. The site may want --login, --cookies, --browser or a longer --delay."
            raise FetchError(page.name, f"the site sent {what}", advice)

    def _what_else(self, page: Page, kind: int | None, found: int) -> str | None:
        good = self._good.get(kind)
        familiar = self._is_familiar(page, kind)
        text = page_text(page)
        if found and (len(text) > _SHORT and not has_alarming_title(page)):
            return None
        in_words, in_markup = soft_errors_in_text(text), soft_errors_in_markup(page)
        if kind is None and not found and says_no_results(text) and (familiar is not False or not in_words):
            return None
        suspects = in_markup if found and familiar else in_words + in_markup
        if suspects and familiar is not False:
            harmless = {*self._signs.harmless, *(apparent_soft_errors(good) if good else ())}
            suspects = [name for name in suspects if name not in harmless]
        if suspects:
            return suspects[0]
        if not found and (familiar is False or (familiar is None and good is not None and kind is None)):
            return f"a page unlike its {'result' if kind is None else 'detail'} pages, with none of the fields"
        return None

    def _is_familiar(self, page: Page, kind: int | None) -> bool | None:
        """Whether it has the frame of the pages that taught the wrapper, or of this run's. None if neither is known."""
        good = self._good.get(kind)
        learned = self._signs.result_frame if kind is None else self._signs.detail_frame
        if learned and has_frame(page, learned):
            return True
        if good is None and not learned:
            good = self._good.get(None)
        seen = frame_of([good]) if good else ()
        return has_frame(page, seen) if seen else (False if learned else None)


def merge_healths(healths: Sequence[Health]) -> Health:
    """One verdict from those of several readers."""
    if len(healths) == 1:
        return healths[0]
    fields: dict[str, FieldHealth] = {}
    for one in (field for health in healths for field in health.fields):
        if other := fields.get(one.name):
            one = replace(other, seen=other.seen + one.seen, filled=other.filled + one.filled, ok=other.ok and one.ok)
        fields[one.name] = one
    problems = {problem.field or problem.reason: problem for health in healths for problem in health.problems}
    pages, empty_pages = sum(one.pages for one in healths), sum(one.empty_pages for one in healths)
    return Health(pages, empty_pages, tuple(fields.values()), tuple(problems.values()))
