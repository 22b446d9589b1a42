"""Gathers the evidence that one reading of a chain is whole: its counts, its stated totals and how it ended."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TypeVar

from pagelet.maintenance.verification import known_text
from pagelet.maintenance.verification.page_parameter import is_cut_short
from pagelet.option_names import command, option
from pagelet.page import Page
from pagelet.page.text_lines import Line, TextAround
from pagelet.page.urls import is_web
from pagelet.pagination import urls
from pagelet.pagination.data_pager import flag_of_more, reached_limit, sign_of_more
from pagelet.pagination.totals import NEAR, ListPage, Total, evident_total, numbers_in, stated_total, total_candidates
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.cap_remarks import is_round
from pagelet.web.crawling.chain_cursor import ChainCursor
from pagelet.web.crawling.chain_end import MAX_ADVERTS, EndChecker, pages_ahead, stated_page_count
from pagelet.web.crawling.completeness import ChainCount, PageSizes, cap_advice
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader, UnexpectedPageError
from pagelet.web.crawling.repeated_records import PageKeys, RepeatFinder, shows_same_records
from pagelet.web.crawling.report import Evidence, EvidenceKind, Skip
from pagelet.web.crawling.resume_journal import ResultPage
from pagelet.web.crawling.search_probe import carries_search, not_found_page
from pagelet.web.errors import FetchError
from pagelet.web.guest_view import check_still_logged_in, check_still_member
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Pager, Record

T = TypeVar("T")
_EVIDENCE: dict[EvidenceKind, str] = {
    "no next page": "the last page links to no further page",
    "short page": "the last page is not full",
    "empty page": "the page after the last is the site's no-results page",
    "no new records": "the list grows no further",
    "no results": "the site says that nothing was found",
    "resumed": "the earlier run reached the last page",
}
_CAPPED = "Narrow the search or, if the results have further pages, learn again from this search."


class ChainAuditor:
    def __init__(self, session: Session, reader: PageReader, start: Start, finder: RepeatFinder | None = None) -> None:
        """A later reading has the `finder` that knows what the earlier ones wrote."""
        self.count = ChainCount(start.source)
        self.can_resume = finder is None
        self._session, self._reader, self._start = session, reader, start
        self._finder = finder or RepeatFinder()
        self._has_credentials = bool(session.entry.login or session.settings.cookies or session.settings.headers)
        self._is_reread = finder is not None
        self._phrase = reader.results.markers.total
        self._first: ExtractedPage | None = None
        self._first_text = TextAround([], [])
        self._latest: list[ExtractedPage] = []  # The last two pages that had records.
        self._latest_values: list[Record] = []  # The last one's, before details are added to them.
        self._resumed = 0
        self._sizes = PageSizes(reader.results.markers.page_size)
        self._shortest: ExtractedPage | None = None  # Of the pages before the last.

    @property
    def should_read_again(self) -> bool:
        """Records need names, or else those that were written could not be told from new ones."""
        is_live = is_web(self._start.source)
        return self.count.has_moved and self._finder.has_names and is_live and not self.count.cap

    @property
    def last(self) -> ExtractedPage | None:
        """The last page that had records."""
        return self._latest[-1] if self._latest else None

    def next_reading(self) -> "ChainAuditor":
        auditor = ChainAuditor(self._session, self._reader, self._start, self._finder.next_reading())
        auditor.count.duplicates, auditor.count.readings = self.count.duplicates, self.count.readings + 1
        return auditor

    async def verified(self, read: Callable[[], T], first: Page) -> T:
        """An empty page that is taken for a redesign may be a no-results page that the wrapper does not know."""
        try:
            return read()
        except UnexpectedPageError as error:
            is_past_end = self._sizes.pages and (self._sizes.is_last_short or self.count.has_all)
            if not error.is_empty or error.problem.cause != "redesign" or is_past_end:
                raise
            await self._end_checker(first).learn_no_results_page()
            self._reader.verifier.withdraw(error.problem)
            return read()

    async def end_at_first_error(self, error: FetchError) -> None:
        """Raises the first page's error, unless it is how the site answers a search with no results."""
        page = None if self._start.is_standalone else not_found_page(error)
        if not (page and await self._end_checker(page).is_empty_search_error()):
            raise error
        self._end("no results")

    async def begin(self, first: ExtractedPage, is_listed_as_empty: bool) -> ExtractedPage:
        """Reads the first page's total. Returns the page without its rows if they are only suggestions."""
        self._first, page, self.count.url = first, first.page, first.page.name
        if not first.records:
            self._session.raise_script_failure(page)
        elif self._start.is_standalone:
            return first
        text = self._first_text = first.text()
        total = self.count.total = stated_total(self._phrase, text) if self._phrase else None
        markers, terms = self._reader.results.markers, known_text.search_terms(page, self._values)
        is_tested = self._session.entry.signs.result_text  # `markers` also has what this run has gathered.
        self.count.may_be_rounded = bool(total and total.value % 10 == 0) and not is_tested
        if first.records:
            # Some sites show that wording by mistake, above rows that do have what was searched for.
            rows = (str(record).casefold() for record in first.records)
            are_matches = bool(terms) and all(term.casefold() in row for row in rows for term in terms)
            has_wording = not are_matches and known_text.has_no_results_wording(markers, text, terms)
            if self._has_credentials and not self._session.entry.login:
                check_still_member(self._reader.examples, page, first.records)
            if total.value if total else not has_wording:
                return first
            if not (total and has_wording):
                reason = "the site says that it found nothing, and shows rows that look like results"
                raise FetchError(page.name, reason, "They are probably suggestions. Check the search.")
        elif total and total.value:
            reason = f"no records were found on it, though it states {total.value:,}"
            raise FetchError(page.name, reason, f"If the site has changed, run {command('repair')}.")
        elif not (is_listed_as_empty or await self._end_checker(page).is_empty_search(page)):
            raise self._unknown_page(page)
        self._end("no results")
        return first._replace(records=[], page_result=first.page_result._replace(links=[]), gaps=())

    def add(self, extracted: ExtractedPage, old: int) -> tuple[Collection[int], tuple[Skip, ...]]:
        """Counts a page. Returns the indexes of its records that are written already, and its gaps."""
        records, count = extracted.records or [], self.count
        if self._start.is_standalone or not records:
            return range(old), extracted.gaps
        if self._latest and self._has_credentials:
            check_still_logged_in(self._latest[-1].page, self._latest_values, extracted.page, records)
        written = self._finder.add(PageKeys.of(extracted, self._reader.identifier), old)
        if not self._is_reread:
            count.duplicates += len(written) - old
        elif 2 * len(written) < len(records) > 2:
            raise FetchError(extracted.page.name, "its links differ from those of the first reading")
        count.blocks += [gap for gap in extracted.gaps if gap.kind == "block"]
        gaps = tuple(gap for gap in extracted.gaps if gap.kind != "block")
        if self._latest and not gaps:
            changes = self._reader.verifier.compare(self._latest[-1].rows(), extracted.rows(old))
            gaps = tuple(Skip(extracted.page.name, change, "Open it in a browser.") for change in changes)
        if self._latest and not old and (not self._shortest or self._sizes.last < len(self._shortest.records or ())):
            self._shortest = self._latest[-1]
        self._add_page(len(records) - old)
        if self._sizes.pages == 2 and self._first and not old:
            if count.total and count.total.value == self._sizes.full and self._states_own_size(extracted):
                self._state(None)
            if not count.total:
                self._find_total(self._first, extracted)
        self._latest = [*self._latest[-1:], extracted]
        self._latest_values = list(map(dict.copy, records)) if len(records) < 500 else []
        self.can_resume &= not (count.repeats or count.blocks)
        return set(written), gaps

    def add_resumed(self, result_page: ResultPage, records: int) -> None:
        if result_page.number == 1:
            self.count.url = result_page.url
            self.count.total = None if result_page.total is None else Total(result_page.total)
        self._resumed += records
        self._add_page(records)

    def resume_after(self, extracted: ExtractedPage) -> None:
        self._finder.remember(PageKeys.of(extracted, self._reader.identifier))
        self._latest = [extracted]

    def repeats_latest(self, extracted: ExtractedPage) -> bool:
        return shows_same_records(self._latest_values, extracted.records or [])

    def check_redirect(self, page: Page, before: Page) -> None:
        """Raises if the request for a next page was redirected out of the list, or past some of its pages."""
        asked, url = page.redirected_from, page.url or ""
        if asked is None or isinstance(page, RenderedPage):
            return
        is_in_list = urls.same_list(asked, url) or urls.same_list(before.url or "", url)
        if not is_in_list or (urls.advance(asked, url) or 0) > 0:
            raise FetchError(asked, f"the site redirected to another page, {url}", "Run it again.")

    def has_ended(self, cursor: ChainCursor) -> bool:
        """Whether the pages so far are known to be all, whatever their Next leads to."""
        if self.count.has_all or self._start.is_standalone:
            return True
        if self._sizes.is_last_short and not self._promised(cursor, -1):
            self._end("short page")
        return isinstance(self.count.ending, Evidence)

    async def end_at_empty_page(self, cursor: ChainCursor) -> None:
        if self.has_ended(cursor):
            return
        if self._promised(cursor, -1) or self._states_more_pages():
            advice = f"Run it again. {cap_advice()}" if is_round(self.count.found) else "Run it again."
            raise FetchError(cursor.page.name, "no records were found on it, though the pager lists it", advice)
        # Many APIs say that there is more whenever a page is full, so the records or pages must be a round number too.
        found = self.count.found
        is_limit = found % 50 == 0 or (found > 50 and self._sizes.pages % 5 == 0)
        if is_limit and self.last and self.last.page.is_document and (path := flag_of_more(self.last.page)):
            reason = f"no records were found on it, though {path} said that there are more"
            raise FetchError(cursor.page.name, reason, f"Run it again. {cap_advice()}")
        checker = self._end_checker(cursor.first.page)
        if not (checker.is_empty_list(cursor.page) or await checker.is_empty_search(cursor.page)):
            raise self._unknown_page(cursor.page)
        self._end("empty page")

    def end_at_repeated_page(self, cursor: ChainCursor) -> None:
        """A page number that was only guessed, or a click that loads nothing more, may well give the same page."""
        if self.has_ended(cursor):
            return
        is_guess = cursor.pager.means == "parameter" or isinstance(cursor.page, RenderedPage)
        if not is_guess or self._promised(cursor, -1):
            raise FetchError(
                cursor.page.redirected_from or cursor.page.name, "it repeats an earlier page", "Run it again."
            )
        self._end("no new records")

    async def finish(self, cursor: ChainCursor | None, *, is_resumed: bool) -> None:
        count = self.count
        if self._start.is_standalone or not count.found:
            return
        if cursor is None or not self._latest or cursor.number < self._sizes.pages:  # The journal had the last page.
            self._end("resumed")
            return
        first, last = self._first or cursor.first, self._latest[-1]
        markers, checker = self._reader.results.markers, self._end_checker(first.page)
        # If learning searched several pages for a total in vain, the numbers on a single page agree by chance.
        has_no_total = markers.no_results is not None and markers.page_size and not markers.total
        if self._sizes.pages == 1 and not (count.total or is_resumed or has_no_total):
            self._find_total(first)
        text = last.text() if self._sizes.pages > 1 or is_resumed else self._first_text
        if self._sizes.pages > 2 and not (count.total or count.has_copies):
            self._find_total_among_adverts(text)
        if self._phrase and count.total:
            count.last_total = stated_total(self._phrase, text)
        # A site may keep the search in its session, so the later page is asked for before any other search.
        if not (count.ending or count.reaches_total):
            count.ending = await self._missing_pages(cursor)
        if not (count.reaches_total or count.has_moved):
            await self._check_shortest_page(checker)
        self._end("no next page")
        await self._check_cap(checker, cursor.pager, first.page, text)
        # A record that leaves an earlier page moves another onto a page that was read, and that repeats nothing.
        may_shift = self._sizes.pages > 1 and not (count.has_moved or count.cap or is_resumed)
        if may_shift and self._session.starts == [self._start] and (now := await checker.first_page_again()):
            count.has_shifted = self._finder.has_shifted(PageKeys.of(now, self._reader.identifier))

    async def _check_cap(self, checker: EndChecker, pager: Pager, first: Page, text: TextAround) -> None:
        """`text` is the last page's."""
        count = self.count
        if self._session.entry.signs.no_results is None and not count.total:  # Learning could make no searches.
            may_suggest = self._sizes.pages == 1 and self._reader.results.markers.no_results is None
            count.cap = await checker.suggestions(text) if may_suggest else None
            lower = self._counts_without_adverts()
            self._state(await checker.proven_total(pager, self._first_text, count.found, lower))
        count.may_be_capped = is_round(count.found) or self._sizes.is_last_full
        if count.may_be_capped and not (count.cap or (count.total and count.total.value > count.found)):
            count.cap = await checker.cap(
                count.found, {first: self._first_text, self._latest[-1].page: text}, self._phrase
            )
            if self._phrase and count.total == (count.found, False) and not count.cap:
                count.may_be_capped = not await checker.is_rounding(pager, self._phrase, text, count.found)

    def _add_page(self, size: int) -> None:
        count, finder = self.count, self._finder
        self._sizes.add(size)
        count.found, count.same_page, count.repeats = self._resumed + finder.found, finder.same_page, finder.repeats
        count.has_copies = finder.has_copies and not finder.same_page
        count.written = finder.written if self._is_reread else None

    def _counts_without_adverts(self) -> set[int]:
        """A round number may be an estimate, unless some page has extra rows. The page size is no total."""
        found, has_extra_rows = self.count.found, self._sizes.is_uneven or self._finder.has_pinned
        counts = range(found - min(MAX_ADVERTS * self._sizes.pages, 1 + found // 4), found)
        return {count for count in counts if count > self._sizes.full and (count % 10 or has_extra_rows)}

    def _states_own_size(self, extracted: ExtractedPage) -> bool:
        """A search of one page does not show learning whether a number counts the page's records or the list's."""
        total = stated_total(self._phrase, extracted.text()) if self._phrase else None
        return total is not None and total.value == len(extracted.records or ())

    def _find_total(self, *pages: ExtractedPage) -> None:
        """A total that was not learned counts only if the pages prove it."""
        if self._reader.extractor.catalog.subpages:  # A folder's count includes its subfolders.
            return
        texts = [self._first_text, *(later.text() for later in pages[1:])]
        sizes = (len(page.records or ()) for page in pages)
        phrase = evident_total(list(map(ListPage, texts, sizes)))
        # Beside a cursor, a key such as `result_count` may count the page.
        counts_page = phrase and not pages[1:] and re.search("(?i)(?<!total)(?<!total_)count$", phrase)
        self._state(None if counts_page and sign_of_more(pages[0].page) else phrase)

    def _find_total_among_adverts(self, last: TextAround) -> None:
        """Advertisements hide the total from learning. They repeat results, or each page has equally many."""
        count, pages = self.count, [ListPage(text, self._sizes.full) for text in (self._first_text, last)]
        if count.repeats > MAX_ADVERTS * self._sizes.pages or not self._first:
            return
        less_adverts = self._counts_without_adverts() & {
            count.found - n * self._sizes.pages for n in range(MAX_ADVERTS + 1)
        }
        # A round number may be an estimate that the count meets by chance.
        totals = {total for total in ([count.found - count.same_page] if count.repeats else less_adverts) if total % 10}
        terms, markers = known_text.search_terms(self._first.page, self._values), self._reader.results.markers
        lines = known_text.unknown_lines(self._first_text.nearest(NEAR), terms, set(markers.static_text.split()))
        if any(totals.intersection(numbers_in(line.text)) for line in lines):
            candidates = total_candidates(pages, terms)
            self._state(next((near.phrase for near in candidates if near.line in lines and near.value in totals), None))

    def _state(self, phrase: str | None) -> None:
        self._phrase, self.count.total = phrase, stated_total(phrase, self._first_text) if phrase else None

    async def _missing_pages(self, cursor: ChainCursor) -> Skip | None:
        """Why the page that has no Next may not be the last."""
        page = self._latest[-1].page
        if page.is_document and (path := sign_of_more(page)):
            return Skip(page.name, f"{path} says that there are more results, and no next page was found", _CAPPED)
        if page.is_document and not cursor.pager.means and (limit := reached_limit(page, self.count.found)):
            return Skip(page.name, f"it has just as many records as {limit!r} asks for, and no next page", _CAPPED)
        if not self._sizes.is_last_short and self._sizes.pages > 1 and is_cut_short(cursor.pager, page):
            return Skip(page.name, "the results go on, and its Next was not recognised", f"Try {command('repair')}.")
        if self._latest[1:] and (self._promised(cursor, -2) or 0) > 1 and self._promised(cursor, -1) != 0:
            return Skip(page.name, "it has no Next, though the page before it lists later pages", "Run it again.")
        if not self._sizes.is_last_short and self._states_more_pages():
            return Skip(page.name, "it has no Next, though it states a greater number of pages", "Run it again.")
        # A sign-up wall may show a few rows of each page.
        may_go_on = not self.count.total and (not self._sizes.is_last_short or self._new_sentences(self._latest[-1]))
        if may_go_on and (after := await self._unlinked_page(cursor)):
            return Skip(page.name, f"it has no Next, though {after.name} has more records", "Run it again.")
        return None

    async def _check_shortest_page(self, checker: EndChecker) -> None:
        """A short page has lost rows if it now has more, or is the only one: a site that hides rows has several."""
        usual, shortest = self._sizes.usual, self._shortest
        if not (usual and shortest) or (size := len(shortest.records or ())) >= usual:
            return
        page, now = shortest.page, await checker.read_again(shortest.page)
        if now and len(now.records or ()) > size:
            self.count.has_shifted = self._finder.has_new(PageKeys.of(now, self._reader.identifier))
        sentences = [line for line in self._new_sentences(shortest) if now and line in now.text().lines]
        if (usual - size <= MAX_ADVERTS and not sentences) or shortest is self._first or self.count.has_shifted:
            return
        remark = f"shows only {size:,} of the usual {usual:,} records"
        remark += f", and says {sentences[0].text[:100]!r}" if sentences else ""
        if self._sizes.has_one_exception and self._reader.verifies and not isinstance(page, RenderedPage):
            advice = f"Open it in a browser. If the site only hides some rows, add {option('verify', False)}."
            self.count.blocks.append(Skip(page.name, f"it {remark}", advice))
        else:
            self.count.notes.append(f"{page.name} {remark}.")

    def _new_sentences(self, later: ExtractedPage) -> list[Line]:
        """Those beside a later page's records that the first page lacks."""
        if not self._first or later is self._first:
            return []
        terms = known_text.search_terms(self._first.page, self._values)
        known = known_text.line_digests(self._first_text.lines, terms)
        lines = known_text.unknown_lines(later.text().nearest(NEAR), terms, known)
        return [line for line in lines if known_text.is_sentence(line, terms)]

    async def _unlinked_page(self, cursor: ChainCursor) -> Page | None:
        """The page after the last, if its number can be guessed and it has new records."""
        before = self._latest[0].page if self._latest[1:] else None
        if self._reader.probes.spare < 1 or not (before or carries_search(cursor.page.url or "", self._values)):
            return None
        with suppress(FetchError):
            page = await cursor.guess(before, max(self._sizes.last, self._sizes.full))
            after = self._reader.read_unverified(page) if page else None
            if page and after and self._finder.has_new(PageKeys.of(after, self._reader.identifier)):
                text, markers = after.text(), self._reader.results.markers
                terms = known_text.search_terms(page, self._values)
                return None if known_text.has_no_results_wording(markers, text, terms) else page
        return None

    def _states_more_pages(self) -> bool:
        """The number beside the page's own may also be the page size, or the total."""
        if not self._latest[1:]:
            return False
        stated = stated_page_count(self._latest[0].text(), self._latest[1].text(), self._sizes.pages) or 0
        return stated > self._sizes.pages and stated not in (self._sizes.full, self.count.found)

    def _promised(self, cursor: ChainCursor, index: int) -> int | None:
        if not self._latest:
            return None
        return pages_ahead(cursor.pager, self._latest[index].page, is_first=self._sizes.pages + index <= 0)

    @property
    def _values(self) -> list[str | Sequence[str]]:
        return list(self._session.search_of(self._start).values())

    def _end_checker(self, first: Page) -> EndChecker:
        return EndChecker(self._session, self._reader, self._start, first)

    def _end(self, kind: EvidenceKind) -> None:
        self.count.ending = self.count.ending or Evidence(self.count.url, kind, _EVIDENCE[kind])

    def _unknown_page(self, page: Page) -> FetchError:
        if page.redirected_from and not (self._sizes.pages or urls.same_list(page.redirected_from, page.url or "")):
            advice = "Some sites open a search's only result. Then widen the search, since the wrapper needs a list."
            return FetchError(page.name, "the search was redirected to this page, which has no records", advice)
        reason = "the site sent a page with no records that is not known as its no-results page"
        advice = f"Open it in a browser. If it only says that nothing was found, run {command('check --accept')} on it."
        return FetchError(page.name, reason, advice)
