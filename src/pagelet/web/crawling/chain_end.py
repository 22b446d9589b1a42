"""Examines a chain's end: whether its pager promised more, its last page is an empty search, or the site caps it."""

from collections.abc import Sequence

from msgspec.structs import replace

from pagelet.maintenance.verification import known_text
from pagelet.page import Page
from pagelet.page.text_lines import Line, TextAround, without, words_in
from pagelet.pagination.totals import NEAR, numbers_in, stated_total
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader
from pagelet.web.crawling.report import Skip
from pagelet.web.crawling.search_probe import NONSENSE, SearchProbe
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Pager

REMARK = 5  # Words. A count alone is shorter than a remark that only so many results are shown.
_YEARS = range(1900, 2100)


def pages_ahead(pager: Pager, page: Page) -> int | None:
    """How many more pages the page's row of numbers shows. None if it has no such row."""
    from pagelet.pagination.next_page import read_block
    from pagelet.pagination.scoring import pager_candidates

    if page.is_document:
        return None
    found = read_block(pager, page) or pager_candidates(page.parse(), page, pager)
    rows = (row for row in found.rows if row.shown and row.numbering)
    return max((max(0, max(row.linked) - row.shown.start) // len(row.shown) for row in rows if row.shown), default=None)


class EndChecker:
    """One chain's. It makes at most two requests, and those only where the learned markers leave a doubt."""

    def __init__(self, session: Session, reader: PageReader, start: Start, first: ExtractedPage) -> None:
        self._session, self._reader, self._start, self._first = session, reader, start, first
        self._values = list(session.search_of(start).values())

    async def is_empty_search(self, page: Page) -> bool:
        """Whether a page with no records is the site's no-results page."""
        classifier = self._reader.results
        if self._first.records:
            self._add_result_text(self._first.page, self._values)
        if classifier.is_empty_search(page, self._values, by_phrase=False):
            return True
        has_probed, self._reader.has_probed = self._reader.has_probed, True
        if (
            not has_probed
            and (empty := await self._probe.search(NONSENSE))
            and not self._reader.extractor.extract(empty)
        ):
            # In an outage every search gets the same page, so another one must be seen to give records.
            word = self._probe.rare_word(self._reader.examples) or ""
            if (control := await self._probe.search(word)) and self._reader.extractor.extract(control):
                self._add_result_text(control, [word])
                terms = known_text.search_terms(empty, [NONSENSE, *self._values])
                classifier.markers = known_text.with_no_results_page(classifier.markers, TextAround.of(empty), terms)
        return classifier.is_empty_search(page, self._values, by_phrase=True)

    def _add_result_text(self, page: Page, values: Sequence[str | Sequence[str]]) -> None:
        classifier = self._reader.results
        lines = known_text.line_digests(self._text(page).lines, known_text.search_terms(page, values))
        known = " ".join(lines.union(classifier.markers.result_text.split()))
        classifier.markers = replace(classifier.markers, result_text=known)

    async def cap(self, found: int, texts: Sequence[TextAround], phrase: str | None) -> Skip | None:
        """A remark beside a list that ends on a full page, if it is about this search and a narrower one lacks it."""
        terms, markers = known_text.search_terms(self._first.page, self._values), self._reader.results.markers
        near = dict.fromkeys(line for text in texts for line in text.nearest(NEAR))
        lines = known_text.unknown_lines(near, terms, set(markers.static_text.split()))
        # A site may state its limit on every search. The page size is no limit.
        limits = [line for line in near if found != markers.page_size and _states_limit(line, found)]
        remarks = [
            line for line in (*limits, *lines) if _may_be_cap(line, found) and not _is_total(line, phrase, found)
        ]
        if not remarks:
            return None
        from rapidfuzz.fuzz import ratio
        from rapidfuzz.process import extractOne

        word = self._probe.rare_word()
        page = await self._probe.search(word) if word else None
        records = self._reader.extractor.extract(page) if page else []
        if page and word and len(records) > 0 and records != self._reader.extractor.extract(self._first.page):
            other = self._text(page).lines
            wordings = [_wording(line, [word]) for line in other]
            absent = [
                line
                for line in remarks
                if not extractOne(_wording(line, terms), wordings, scorer=ratio, score_cutoff=75)
            ]
            remarks = [
                line
                for line in remarks
                if line in absent or (line in limits if line in other else _exceeds(line, found))
            ]
        else:
            remarks = [line for line in remarks if line in limits or _exceeds(line, found)]
        if not remarks:
            return None
        reason = f"the site seems to show only {found:,} of the results: {remarks[0].text[:100]!r}"
        return Skip(self._first.page.name, reason, "Narrow the search.", "total")

    @property
    def _probe(self) -> SearchProbe:
        page = self._first.page
        return SearchProbe(self._session, self._start, page, self._reader.extractor.extract(page))

    def _text(self, page: Page) -> TextAround:
        return known_text.text_around(page, self._reader.extractor.read(page))


def _may_be_cap(line: Line, found: int) -> bool:
    numbers, words = numbers_in(line.text), len(words_in(line.text))
    if found in numbers:
        return len(numbers) < 3 and (words >= REMARK or is_round(found))
    return is_round(found) and (_exceeds(line, found) or (words > REMARK and not numbers))


def _wording(line: Line, terms: Sequence[str]) -> str:
    return " ".join(words_in(without(line.text, terms)))


def _states_limit(line: Line, found: int) -> bool:
    return found in numbers_in(line.text) and len(words_in(line.text)) >= REMARK


def is_round(count: int) -> bool:
    return count % 10 == 0 or count % 25 == 0


def _exceeds(line: Line, found: int) -> bool:
    is_short = len(words_in(line.text)) <= 3 * REMARK
    return is_short and any(number > found and number not in _YEARS for number in numbers_in(line.text))


def _is_total(line: Line, phrase: str | None, found: int) -> bool:
    total = stated_total(phrase, TextAround([line], [])) if phrase else None
    return total is not None and not (total.value == found and _exceeds(line, found))
