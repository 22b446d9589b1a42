"""Examines a chain's end with further requests: is the last page the last, an empty search, or the end of a cap?"""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from pagelet.maintenance.verification import known_text
from pagelet.maintenance.verification.fingerprint import share_of
from pagelet.maintenance.verification.page_kinds import WHOLE_TEMPLATE
from pagelet.maintenance.verification.value_context import ANCHOR
from pagelet.maintenance.verification.value_patterns import pattern_of
from pagelet.page import Page
from pagelet.page.text_lines import TextAround, text_lines, without
from pagelet.pagination.totals import NEAR, ListPage, numbers_in, stated_total, total_candidates
from pagelet.pagination.urls import difference, parameters
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.cap_remarks import YEARS, CapRemarks, is_round, wording
from pagelet.web.crawling.completeness import cap_advice
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader
from pagelet.web.crawling.report import Skip
from pagelet.web.crawling.search_probe import (
    FEW_PAGES,
    MORE_NONSENSE,
    NONSENSE,
    SearchProbe,
    carries_search,
    sizes_after,
)
from pagelet.web.errors import FetchError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Pager

MAX_ADVERTS = 2  # On one result page.


def pages_ahead(pager: Pager, page: Page, *, is_first: bool) -> int | None:
    """How many more pages the page's row of numbers, or else its link to the last page, shows. None with neither."""
    from pagelet.pagination.next_page import read_block
    from pagelet.pagination.scoring import pager_candidates

    if page.is_document:
        return None
    found = read_block(pager, page) or pager_candidates(page.parse(), page, pager)
    rows = (
        row for row in found.rows if row.numbering or (row.following and (row.following.url or pager.means == "form"))
    )
    ahead = [
        max(0, max(row.linked) - row.shown.start) // len(row.shown)
        for row in rows
        if row.shown and (is_first or row.shown.start > 1)  # A row that stays at 1 belongs to another list.
    ]
    next_url = found.likely[0].control.url if found.likely else None
    if not ahead and next_url and (step := difference(page.url or "", next_url)) and step[1] < step[2]:
        template, own, following = step
        numbers = (template.read(candidate.control.url or "") or 0 for candidate in found.candidates)
        ahead = [(number - own) // (following - own) for number in numbers if number > following]
    return max(ahead, default=None)


def stated_page_count(before: TextAround, now: TextAround, number: int) -> int | None:
    """The 8 of "page 4 of 8", if page `number` has such a line and the page `before` has it with one less."""
    earlier, pairs = ([numbers_in(line.text) for line in text.nearest(NEAR)] for text in (before, now))
    counts = (pair[1] for pair in pairs if pair[:-1] == [number] and [number - 1, pair[1]] in earlier)
    return next((count for count in counts if count not in YEARS), None)


def counted_as_empty(categories: ExtractedPage) -> set[int]:
    """The indexes of the categories whose only number is 0, in a list that gives others a higher one."""
    page, _, spans = categories.rows()
    numbers = [
        [number for line in text_lines(page.data[span.start : span.end]) for number in numbers_in(line.text)]
        for span in spans
    ]
    has_counts = 2 * sum(map(bool, numbers)) > len(numbers) and any(map(any, numbers))
    return {index for index, own in enumerate(numbers) if own and not any(own)} if has_counts else set()


def _link_patterns(page: Page, start: int = 0, end: int | None = None) -> set[str]:
    anchors = ANCHOR.finditer(page.folded, start, len(page.folded) if end is None else end)
    hrefs = (page.attribute(anchor.start(), b"href") for anchor in anchors)
    return {pattern_of(page.absolute(href), is_link=True) for href in hrefs if href}


class EndChecker:
    """One chain's. The searches that it makes are kept for the whole run."""

    def __init__(self, session: Session, reader: PageReader, start: Start, first: Page) -> None:
        self._session, self._reader, self._start, self._first = session, reader, start, first
        self._values = list(session.search_of(start).values())
        self._terms = known_text.search_terms(first, self._values)
        self._records = reader.extractor.extract(first)
        self._probe = SearchProbe(session, start, first, self._records)
        self._log = reader.probes

    async def is_empty_search(self, page: Page) -> bool:
        """Whether a page with no records is the site's no-results page."""
        classifier = self._reader.results
        if self._records:
            self._add_result_text(self._first, self._values)
        # Rows of only links and numbers add no wording, so a page with such links must say that it is empty.
        if not classifier.markers.no_results and self._has_record_links(page):
            await self.learn_no_results_page()
            return bool(classifier.markers.no_results) and classifier.is_empty_search(
                page, self._values, by_phrase=True
            )
        if classifier.is_empty_search(page, self._values, by_phrase=False):
            return not await self._is_outage(page)
        await self.learn_no_results_page()
        return classifier.is_empty_search(page, self._values, by_phrase=True)

    def is_empty_list(self, page: Page) -> bool:
        """Whether it is a whole result page without its rows, which many sites send past the end of a list."""
        classifier = self._reader.results
        frame, markers = classifier.page_type.profile.frame, classifier.markers
        is_silent = len(frame) > 2 and not known_text.own_lines(markers, TextAround.of(page), self._terms)
        return is_silent and share_of(frame, page) >= WHOLE_TEMPLATE and not self._has_record_links(page)

    async def _is_outage(self, page: Page) -> bool:
        """Whether the no-results page has a new remark that nonsense gets too, while no search gives records."""
        markers = self._reader.results.markers
        remarks = known_text.other_remarks(markers, TextAround.of(page), self._terms) if markers.no_results else []
        if len(remarks) <= markers.rotating_lines or not (empty := await self._search(NONSENSE)):
            return False
        return not set(remarks).isdisjoint(TextAround.of(empty).lines) and await self._narrower() is None

    async def is_empty_search_error(self) -> bool:
        """Whether the first page, which has the status 404, is what nonsense gets while another search works."""
        await self._search(NONSENSE)
        if not (empty := self._log.not_found):
            return False
        own = known_text.line_digests(TextAround.of(empty).lines, [NONSENSE])
        is_same = not known_text.unknown_lines(TextAround.of(self._first).lines, self._terms, own)
        return is_same and await self._narrower() is not None

    def _has_record_links(self, page: Page) -> bool:
        """Whether it has links of a pattern that the first page has only among its records."""
        first = self._first
        if not (spans := self._reader.extractor.read(first).spans.values()):
            return False
        start, end = min(span.opening for span in spans), max(span.end for span in spans)
        own = _link_patterns(first, start, end) - _link_patterns(first, 0, start) - _link_patterns(first, end)
        return not own.isdisjoint(_link_patterns(page))

    async def learn_no_results_page(self) -> None:
        """In an outage every search gets the same page, so another search must be seen to give records."""
        empty, classifier = await self._search(NONSENSE), self._reader.results
        if empty and not self._reader.extractor.extract(empty) and (control := await self._narrower()):
            self._add_result_text(control.page, [self._log.word])
            markers, terms = (
                classifier.markers,
                known_text.search_terms(empty, [NONSENSE, MORE_NONSENSE, *self._values]),
            )
            again = await self._search(MORE_NONSENSE) if markers.rotating_lines else None
            second = TextAround.of(again) if again else None
            classifier.markers = known_text.with_no_results_page(markers, TextAround.of(empty), terms, second)

    async def suggestions(self, text: TextAround) -> Skip | None:
        """Where the no-results page is unknown: rows that lack the keyword, under the text that nonsense gets too."""
        rows = str(self._records).casefold()
        typed = [term for term in self._terms if term.casefold() not in rows]
        remarks = [line for line in text.nearest(NEAR) if "\n" in without(line.text, typed)]
        page = await self._search(NONSENSE) if remarks else None
        if not (page and self._reader.extractor.extract(page)):
            return None
        wordings = {wording(line, [NONSENSE]) for line in self._text(page).lines if NONSENSE in line.text.casefold()}
        if wordings.isdisjoint(wording(line, typed) for line in remarks):
            return None
        reason = "a search for nonsense gets rows under the same text, so these are probably suggestions"
        return Skip(self._first.name, reason, "Check the search.")

    async def first_page_again(self) -> ExtractedPage | None:
        """None if the run has no requests to spare. A form takes two."""
        url, values = self._first.url or "", self._session.search_of(self._start)
        url, values = (url, {}) if carries_search(url, self._values) else (self._start.source, values)
        is_sent = bool(self._first.request and self._first.request.body and self._session.entry.request)
        if self._log.spare <= bool(values) or is_sent or isinstance(self._first, RenderedPage):
            return None
        self._log.spare -= 1 + bool(values)
        with suppress(FetchError):
            if page := await self._session.probe(url, values, self._first.url):
                return self._reader.read_unverified(page)
        return None

    async def read_again(self, page: Page) -> ExtractedPage | None:
        if page.request and not isinstance(page, RenderedPage):
            with suppress(FetchError):
                if again := await self._session.probe_request(page.request, page.url or ""):
                    return self._reader.read_unverified(again)
        return None

    async def proven_total(self, pager: Pager, text: TextAround, found: int, lower: Container[int]) -> str | None:
        """The phrase of a total other than the count, if a narrower search states its own count so.

        No facet is above the count. Below it, only the `lower` numbers are tried, which advertisements would explain.
        """
        static = set(self._reader.results.markers.static_text.split())
        lines = known_text.unknown_lines(text.nearest(NEAR), self._terms, static)
        is_stated = any(found in numbers_in(line.text) for line in text.lines)
        # A footer's year is not worth a search, unless the list looks cut off.
        candidates = [
            candidate
            for candidate in total_candidates([ListPage(text, 1)], self._terms)
            if candidate.line in lines
            and (candidate.value not in YEARS or is_round(found))
            and (candidate.value > found or (candidate.value in lower and not is_stated))
        ]
        other = await self._narrower() if candidates else None
        if not (other and other.records and other.records != self._records):
            return None
        text = other.text()
        for candidate in candidates:
            total = stated_total(candidate.phrase, text)
            if total and 0 < total.value < candidate.value:
                sizes = await self._page_sizes(pager, other, total.value)
                adverts = min(MAX_ADVERTS * len(sizes), max(0, found - candidate.value))
                is_cut_alike = sum(sizes) == found < total.value
                if is_cut_alike or 0 <= sum(sizes) - total.value <= adverts:
                    return candidate.phrase
        return None

    async def is_rounding(self, pager: Pager, phrase: str, text: TextAround, found: int) -> bool:
        """Whether an estimate's wording also states a narrower search's very count, as "more than" never would."""
        if not ((other := await self._narrower()) and (total := stated_total(phrase, narrow := other.text()))):
            return False
        is_alike = total.value < found and _total_wording(phrase, narrow) == _total_wording(phrase, text)
        return is_alike and sum(await self._page_sizes(pager, other, total.value)) == total.value

    async def _page_sizes(self, pager: Pager, first: ExtractedPage, total: int) -> list[int]:
        """The records on each page of a narrower search, if a few pages would hold its `total`. Read once a run."""
        size, sizes = len(first.records or ()), self._log.page_sizes
        if not sizes and size < total <= FEW_PAGES * size:
            rest = await sizes_after(self._session, pager, first.page, self._reader.extractor.extract, FEW_PAGES)
            sizes += [size, *filter(None, rest)]
            self._log.spare -= len(sizes) - 1
        return sizes or [size]

    async def cap(self, found: int, pages: Mapping[Page, TextAround], phrase: str | None) -> Skip | None:
        """A lasting remark beside a list that ends on a full page, unless a narrower search explains it."""
        markers, learned = self._reader.results.markers, self._session.entry.signs
        asked = [*map(str, self._values), *parameters(self._first.url or "").values()]
        signs = CapRemarks(found, pages.values(), phrase, self._terms, markers, learned, numbers_in(" | ".join(asked)))
        other = await self._narrower() if signs.are_present else None
        if other and other.records != self._records:
            remarks = signs.compared_with(other.text(), self._log.word, len(other.records or ()) < markers.page_size)
        else:
            remarks = signs.beside_list(self._reader.read_unverified(self._first)) if signs.are_present else []
        for page, text in pages.items():
            again = None if set(text.lines).isdisjoint(remarks) else await self.read_again(page)
            if again and again.records == self._reader.extractor.extract(page):
                remarks = [line for line in remarks if line not in text.lines or signs.lasts(line, again.text())]
        if not remarks:
            return None
        reason = f"the site seems to show only {found:,} of the results: {remarks[0].text[:100]!r}"
        return Skip(self._first.name, reason, cap_advice(), "total")

    async def _narrower(self) -> ExtractedPage | None:
        """A search that should find a few records. None if it finds none."""
        word = self._log.word = self._log.word or self._probe.rare_word(self._reader.examples) or ""
        page = await self._search(word)
        extracted = self._reader.read_unverified(page) if page else None
        return extracted if extracted and extracted.records else None

    async def _search(self, keyword: str) -> Page | None:
        if keyword not in self._log.searches:
            self._log.searches[keyword] = await self._probe.search(keyword)
            self._log.not_found = self._probe.not_found if keyword == NONSENSE else self._log.not_found
            self._log.spare -= self._probe.requests(keyword)
        return self._log.searches[keyword]

    def _add_result_text(self, page: Page, values: Sequence[str | Sequence[str]]) -> None:
        classifier = self._reader.results
        lines = known_text.line_digests(self._text(page).lines, known_text.search_terms(page, values))
        known = " ".join(lines.union(classifier.markers.result_text.split()))
        classifier.markers = replace(classifier.markers, result_text=known)

    def _text(self, page: Page) -> TextAround:
        return known_text.text_around(page, self._reader.extractor.read(page))


def _total_wording(phrase: str, text: TextAround) -> list[str]:
    """The lines that state the total, without their digits."""
    lines = (line.text for line in text.lines if stated_total(phrase, TextAround([line], [])))
    return ["".join(char for char in line if not char.isdigit()) for line in lines]
