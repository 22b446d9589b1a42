"""Decides whether a page is whole and of the kind that was asked for, by its structure.

A page needs evidence for it. Phrases such as "Access denied" only word the reason.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from pagelet.maintenance.verification.data_pages import has_empty_list, stated_error
from pagelet.maintenance.verification.fingerprint import (
    frame_of,
    has_records,
    has_template,
    is_familiar,
    names_in,
    phrases_in,
    share_of,
)
from pagelet.maintenance.verification.health import Cause, Problem
from pagelet.maintenance.verification.known_text import (
    has_new_sentence,
    own_lines,
    says_no_results,
    search_terms,
    unknown_lines,
)
from pagelet.maintenance.verification.listed_values import OTHER_RECORD, ListedValues
from pagelet.maintenance.verification.soft_errors import has_alarming_title, has_no_results_phrase, soft_error_in
from pagelet.maintenance.verification.value_context import after_label, label_form
from pagelet.maintenance.verification.value_patterns import digest, is_usual
from pagelet.maintenance.verification.wrapper_page_types import PageType
from pagelet.page import Page
from pagelet.page.byte_search import find, rfind
from pagelet.page.data.documents import json_fault
from pagelet.page.data.structure import main_list
from pagelet.page.forms.fill import has_password_input
from pagelet.page.tags import name_at
from pagelet.page.text_lines import TextAround, page_text
from pagelet.pagination.totals import stated_total
from pagelet.pagination.urls import same_list
from pagelet.rules import Span
from pagelet.wrapper.catalog import Fanout, Record, reads_data
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.site_markers import SiteMarkers

OWN_TEMPLATE = 0.6  # The share of the markup that only its kind has, on a page of that kind.
WHOLE_TEMPLATE = 0.85  # The same, where it is not known which markup the other kinds have too.
HOME = 0.8  # The share of the home page's own markup that shows a page to be it.
SHORT = 0.7  # A page with a smaller share of the shortest learned page's text is no redesign of it.

_END_TAG = re.compile(rb"</[a-z][a-z0-9]*")
_CONTAINER = re.compile(rb"<(?:ul|ol|dl|table|div|section|main)\b")
_CONTAINER_END = re.compile(rb"</(?:ul|ol|dl|table|div|section|main)\b")
_URL_TOKEN = re.compile(r"[^\W_]+")

Fault = tuple[Cause, str]
_CUT_OFF: Fault = "blocked", "the page breaks off before its end"
_UNREAD: Fault = "redesign", "the page seems to have results, and no record is found on it"
_HOME: Fault = "blocked", "the site sent its home page"
_FOREIGN: Fault = "foreign", "the page has neither the markup nor the words of the wrapper's site"


class PageClassifier:
    """One page type's. What the wrapper does not know is gathered from the good pages of the run."""

    def __init__(self, page_type: PageType, markers: SiteMarkers, has_usual_values: Callable[[Page], bool]) -> None:
        """`has_usual_values` tells whether a page's values stand in their usual context."""
        self.page_type = page_type
        self.latest: Page | None = None  # The latest page that was plainly of this type.
        self.referrers: PageClassifier | None = None  # That of the start pages, if these are behind a link.
        self.records: deque[Record] = deque(maxlen=500)  # The latest, if they link to detail pages.
        self._profile = page_type.profile
        self.markers = markers
        self._has_usual_values = has_usual_values
        self._closing = self._profile.closing.encode()
        self.listed = ListedValues(*(markers.listed_field, markers.verbatim_fields) if page_type.index == 1 else ())
        values = (node for node in page_type.nodes if not isinstance(node.definition, Fanout))
        fields = {node: self._profile.fields.get(node.path) for node in values}
        self._usual = [node for node, field in fields.items() if (is_usual(field) if field else not self._profile.seen)]
        self._new_templates = 0  # Usable pages that lack the learned template.

    def fault(self, page: Page, result: PageResult, listed: Record | None = None) -> Problem | None:
        """Why the page must not be used. `listed` is the record that links to it."""
        results = self.page_type.results
        fault: Fault | None
        if error := stated_error(page):
            fault = "blocked", f"the site sent an error: {error[:100]}"
        elif results and not result.values.get(results.name):
            fault = self._empty_document_fault(page) if page.is_document else self._empty_fault(page)
        elif not (fault := self._damage(page, result)):
            fault = self._foreign_fault(page) if results else self._detail_fault(page, result, listed)
            if results and not fault:
                self._accept(page)
                self.records.extend(result.values[results.name] if result.links else ())
        return Problem(*fault, (page.name,)) if fault else None

    def cut_off(self, page: Page) -> Problem | None:
        """For a page of no known type, which can only be expected to end as the site's other pages do."""
        is_cut_off = self._closing == b"</html" and b"<html" in page.folded and self._is_cut_off(page, ())
        return Problem(*_CUT_OFF, (page.name,)) if is_cut_off else None

    def is_empty_search(self, page: Page, values: Sequence[str | Sequence[str]], *, by_phrase: bool) -> bool:
        """Whether a page with no records shows that the search for these form `values` has none.

        `by_phrase` accepts a phrase such as "No results", for a site whose no-results page cannot be seen.
        """
        text, terms, markers = TextAround.of(page), search_terms(page, values), self.markers
        if self._is_cut_off(page, ()) or self._is_home(page) or _is_redirected_home(page):
            return False
        if page.is_document:
            return self._is_empty_document(page, text, terms)
        if says_no_results(markers, text, terms):
            return markers.no_results is not None or has_template(self._profile, page)
        if markers.no_results is not None or soft_error_in(page, text, markers):
            return False
        new_lines = unknown_lines(text.lines, terms, set(markers.result_text.split()))
        total = stated_total(markers.total, text) if markers.total else None
        return total.value == 0 if total else by_phrase and any(has_no_results_phrase(line.text) for line in new_lines)

    def _is_empty_document(self, page: Page, text: TextAround, terms: Sequence[str]) -> bool:
        """It has an empty list where the records were, or a total of 0, and no remark that the site's answers lack."""
        markers, results = self.markers, self.page_type.results
        total = stated_total(markers.total, text) if markers.total else None
        is_empty = bool(total and not total.value) or bool(results and has_empty_list(page, results))
        if markers.no_results and says_no_results(markers, text, terms):
            return True
        return is_empty and all(has_no_results_phrase(line.text) for line in own_lines(markers, text, terms))

    def _empty_document_fault(self, page: Page) -> Fault | None:
        results = self.page_type.results
        if self.is_empty_search(page, (), by_phrase=True) or (results and has_empty_list(page, results)):
            return None
        if main_list(page.document or {}).items[1:]:
            return _UNREAD
        return "blocked", f"the site sent no list of records, but {page.body[:100].decode(errors='replace')!r}"

    def _empty_fault(self, page: Page) -> Fault | None:
        """A page with no records that passes here is only no sign of a change. A crawl also asks `is_empty_search`."""
        profile, text = self._profile, TextAround.of(page)
        if says_no_results(self.markers, text, search_terms(page)) and self.markers.no_results:
            return None
        if self._is_home(page):
            return _HOME
        results = self.page_type.results
        if (
            results
            and reads_data((results.definition,))
            and b"<" not in page.body.lstrip()[:20]
            and (fault := json_fault(page.body))
        ):
            return "blocked", f"it is not well-formed JSON: {fault}"
        has_rows = has_records(profile, page)
        size = sum(len(line.text) + 1 for line in text.lines)
        is_full = has_rows or (profile.seen and size > profile.bare + 2 * profile.record)
        if not has_rows and (soft_error := soft_error_in(page, text, self.markers, profile.size if is_full else 0)):
            return "blocked", f"the site sent {soft_error}"
        if not is_familiar(profile, page):
            return None if not is_full and self.is_empty_search(page, (), by_phrase=True) else _FOREIGN
        if (is_full or not has_template(profile, page)) and not self.is_empty_search(page, (), by_phrase=True):
            return _UNREAD
        return None

    def _damage(self, page: Page, result: PageResult) -> Fault | None:
        if self._is_cut_off(page, list(result.spans.values()) if self.page_type.results else ()):
            return self._described(page, _CUT_OFF)
        is_unlike = _is_redirected_home(page) and share_of(self._profile.frame, page) < WHOLE_TEMPLATE
        return _HOME if is_unlike or self._is_home(page) else None

    def _foreign_fault(self, page: Page) -> Fault | None:
        # A new template that has proved harmless is not tested on every page.
        is_data_list = page.is_document and self.page_type.results
        if self._new_templates > 8 or is_data_list or has_template(self._profile, page):
            return None
        if is_familiar(self._profile, page) or self._has_usual_values(page):
            self._new_templates += 1
            return None
        return self._described(page, _FOREIGN)

    def _detail_fault(self, page: Page, result: PageResult, listed: Record | None) -> Fault | None:
        found = sum(value is not None and value != [] for value in result.values.values()) + bool(result.links)
        is_sparse = not found or (found < len(result.values) and self._lacks_usual_fields(page, result))
        is_redirected = page.redirected_from is not None and _leads_elsewhere(page)
        self.listed.result_page = self.referrers.latest if self.referrers else None
        shows = self.listed.is_shown(listed, page) if listed else None
        if (not shows or found < len(result.values)) and (fault := self._foreign_fault(page)):
            return fault
        if is_redirected and (is_sparse or shows is False or self._is_start_page(page)):
            return "blocked", f"the site redirected to another page, {page.name}"
        if shows is False and listed and (found < 2 or self.listed.is_another(listed, page)):
            return self._described(page, ("blocked", OTHER_RECORD))
        if listed and not is_sparse and self.listed.repeats_another(listed, page, result.values):
            return "blocked", OTHER_RECORD
        if not self._profile.seen and has_alarming_title(page) and not (listed and self.listed.shows_any(listed, page)):
            return self._described(page, _FOREIGN)  # With no profile, there is no structure to hold it against.
        if is_sparse:
            return self._sparse_fault(page, found, listed, shows)
        self._accept(page)
        if listed:
            self.listed.observe(listed, page)
        return None

    def _sparse_fault(self, page: Page, found: int, listed: Record | None, shows: bool | None) -> Fault | None:
        """A record may have few values. Its page then has the detail template, or its name and no other remark."""
        referrer = self.referrers.latest if self.referrers else None
        frame = self._profile.frame or (frame_of([self.latest]) if self.latest else ())
        own = tuple(part for part in frame if not referrer or part.encode() not in referrer.data)
        # With no result page to compare, the template may be the whole site's, and one value an error's heading.
        is_doubtful = not referrer and found < 2 and self._has_remark(page, {}, None)
        if len(own) > 1 and shows is not False and not is_doubtful:
            is_whole = len(page_text(page)) >= SHORT * self._profile.size
            if share_of(own, page) >= (OWN_TEMPLATE if referrer else WHOLE_TEMPLATE) and (referrer or is_whole):
                return None
        if shows and referrer and self._lacks_one_field_only(page, own, referrer):
            return None
        if not found and own and not share_of(own, page) and self._has_new_markup(page) and shows:
            return "redesign", "the page has other markup than those that were learned, and no field is found on it"
        if listed and (shows or self.listed.shows_any(listed, page)) and not self._has_remark(page, listed, referrer):
            return None
        # With no profile, nothing says that these fields are usual.
        if not self._profile.seen and (not listed or (not self.latest and self.listed.shows_any(listed, page))):
            return None
        if not referrer and found and self._has_usual_values(page) and not self._has_remark(page, {}, None):
            return None
        reason = "most of the fields are missing from the page" if found else "none of the fields is on the page"
        is_long = self._profile.seen and len(page_text(page)) >= SHORT * self._profile.size
        return self._described(page, ("redesign" if is_long else "blocked", reason))

    def _lacks_one_field_only(self, page: Page, own: tuple[str, ...], referrer: Page) -> bool:
        """One absent field is little evidence, if the page is as long as usual and has parts that only its kind has."""
        profile = self._profile
        if len(self._usual) > 1 or len(page_text(page)) < SHORT * profile.size or self._has_new_markup(page):
            return False
        phrases = set(profile.phrases.split()).difference(map(digest, phrases_in(referrer)))
        is_of_its_kind = (own and share_of(own, page)) or len(phrases.intersection(map(digest, phrases_in(page)))) > 1
        return bool(is_of_its_kind) and not soft_error_in(page, TextAround.of(page), self.markers, profile.size)

    def _has_new_markup(self, page: Page) -> bool:
        """One new class may only be a badge."""
        known = set(self._profile.names.split())
        return bool(known) and len(set(map(digest, names_in(page, Span.of(page)))) - known) > 1

    def _has_remark(self, page: Page, listed: Record, referrer: Page | None) -> bool:
        """Whether the page has a sentence that is neither the template's nor one of the record's values."""
        values = [value for value in listed.values() if isinstance(value, str)]
        labels = {field.label for field in self._profile.fields.values()}
        values += [line.text for line in TextAround.of(page).lines if label_form(line.text) in labels]
        return has_new_sentence(page, filter(None, (self.latest, referrer)), values, self.markers.static_text.split())

    def _lacks_usual_fields(self, page: Page, result: PageResult) -> bool:
        """Whether at least half of them have neither a value nor their label."""
        missing = [node for node in self._usual if result.values.get(node.name) in (None, [])]
        if not missing or 2 * len(missing) < len(self._usual):
            return False
        profiles = (self._profile.fields.get(node.path) for node in missing)
        labels = (profile.label for profile in profiles if profile and profile.label)
        labelled = sum(after_label(page, Span.of(page), label) is not None for label in labels)
        return 2 * (len(missing) - labelled) >= len(self._usual)

    def _is_start_page(self, page: Page) -> bool:
        referrer = self.referrers.latest if self.referrers else None
        is_list = referrer and referrer.url and same_list(referrer.url, page.url or "")
        return _is_redirected_home(page) or bool(is_list and not same_list(page.redirected_from or "", page.url or ""))

    def _is_home(self, page: Page) -> bool:
        """Whether it is the home page, though another page was asked for."""
        spare = len(self.markers.home) * (1 - HOME) + 1e-9
        for fragment in self.markers.home:
            spare -= find(page.data, fragment.encode()) < 0
            if spare < 0:
                return False
        if self.markers.home and not urlsplit(page.redirected_from or page.url or "").path.strip("/"):
            self.markers = replace(self.markers, home=())  # The home page is itself the list that is being read.
        return bool(self.markers.home)

    def _is_cut_off(self, page: Page, spans: Sequence[Span]) -> bool:
        """Whether it lacks the end that the site's other pages have."""
        closing, folded = self._closing, page.folded
        tag, start, end = spans[-1] if spans else (-1, 0, 0)
        if closing in (b"</html", b"</body"):  # A last record that lacks its end tag includes these.
            return rfind(folded, closing, start, len(folded)) < 0
        last = end if tag >= 0 else start  # A record with no element may run to the end of the page.
        # A site with no </html> may close its last page differently, so the end of the list's element will do.
        if closing and rfind(folded, closing, last, len(folded)) < 0 and len(_END_TAG.findall(folded, last)) < 2:
            return True
        has_end_tag = tag >= 0 and name_at(folded, end) == name_at(folded, tag)
        is_open = bool(spans) and not _CONTAINER_END.search(folded, end + has_end_tag)
        return is_open and len(_CONTAINER.findall(folded)) > len(_CONTAINER_END.findall(folded))

    def _accept(self, page: Page) -> None:
        if self.latest is None and not self._closing and closing_of([page]) in ("</html", "</body"):
            self._closing = closing_of([page]).encode()
        self.latest = page

    def _described(self, page: Page, fault: Fault) -> Fault:
        soft_error = soft_error_in(page, TextAround.of(page), self.markers, self._profile.size)
        if not soft_error and self.latest and has_password_input(page) and not has_password_input(self.latest):
            soft_error = "a page with a login form"
        return ("blocked", f"the site sent {soft_error}") if soft_error else fault


def closing_of(pages: Sequence[Page]) -> str:
    """The end tag that closes each of these pages, or "" if they have none in common."""
    for tag in (b"</html", b"</body"):
        if all(tag in page.folded for page in pages):
            return tag.decode()
    last = {tag for page in pages for tag in _END_TAG.findall(page.folded[-300:])[-1:] or [b""]}
    return last.pop().decode() if len(last) == 1 else ""


def _is_redirected_home(page: Page) -> bool:
    """Whether a request for some other path ended at the site's root."""
    if not page.redirected_from:
        return False
    asked, got = urlsplit(page.redirected_from), urlsplit(page.url or "")
    return bool(asked.path.strip("/")) and not got.path.strip("/") and not got.query


def _leads_elsewhere(page: Page) -> bool:
    """Whether a redirect lost a part of the URL. One that adds a slash, a language or a title loses none."""
    asked, got = (
        set(_URL_TOKEN.findall(unquote(" ".join(urlsplit(url or "")[2:4])).casefold()))
        for url in (page.redirected_from, page.url)
    )
    return not asked <= got
