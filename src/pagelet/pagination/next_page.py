"""Finds the request for a chain's next page, by a learned pager or by scoring the page's controls."""

import re
from collections import Counter
from functools import lru_cache

from turbohtml import parse as parse_html

from pagelet.errors import PageletError
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.commands import may_act
from pagelet.pagination import data_pager, urls
from pagelet.pagination.click_request import request_for_click
from pagelet.pagination.controls import PagerControl
from pagelet.pagination.link_cache import NextLinkCache
from pagelet.pagination.numbering import rows
from pagelet.pagination.scoring import CERTAIN, NextCandidate, PagerCandidates, pager_candidates
from pagelet.pagination.vocabulary import LabelKind
from pagelet.rules import Matcher, Span, parse
from pagelet.wrapper.catalog import Pager

_PAGER_SIGNALS = frozenset({"says previous", "says next", "says next page", "the learned label", "beside page numbers"})
_ONWARD = {LabelKind.NEXT_THING, LabelKind.MORE, LabelKind.MORE_THINGS, LabelKind.OLDER}
_TABLE_PARTS = (b"<td", b"<th", b"<tr", b"<tb", b"<tf")


class ScriptedChainError(PageletError):
    """There is a next page, but only a browser can reach it."""


def next_link(page: Page) -> str | None:
    """The URL of the next page of results, or None on the last page and on a page with no pager."""
    if page.is_document:
        return request.url if (request := data_pager.next_request(Pager(), page)) else None
    return _link(pager_candidates(page.parse(), page, Pager()), Pager())


def next_control(page: Page) -> str | None:
    """A CSS path to the enabled Next or "load more" control, for a browser to click."""
    controls = (candidate.control for candidate in pager_candidates(page.parse(), page, Pager()).likely)
    shown = (control for control in controls if control.element.tag != "link" and not control.hidden)
    return next((control.element.css_path() for control in shown), None)


def button_after_list(page: Page) -> str | None:
    """A CSS path to a lone button below a list. Only a click can tell if its label means "load more"."""
    buttons = [PagerControl(element, page) for element in page.parse().select("button:not(form *, nav *, footer *)")]
    labels = Counter(button.label for button in buttons)
    lone = (button for button in buttons if labels[button.label] == 1 and button.label and not may_act(button.element))
    usable = (button for button in lone if button.label_kinds <= _ONWARD and not (button.numbers or button.disabled))
    return next((button.element.css_path() for button in usable if button.follows_a_list and not button.hidden), None)


def next_request(pager: Pager, page: Page, cache: NextLinkCache | None = None) -> Request | None:
    """The request for the chain's next page, or None at its end."""
    if pager.path or page.is_document:
        return data_pager.next_request(pager, page)
    if pager.selector:
        return _pointed_request(pager.selector, pager, page)
    if pager.means == "parameter":  # The chain ends at the first page with no new records.
        return data_pager.incremented(pager, page, pager.step) if page.url and pager.parameter else None
    if pager.means == "link" and (spans := _block_spans(pager, page)):
        if cache and (url := cache.get(page, spans)):
            return Request(url)
        block = _candidates_in(spans, pager, page)
        if url := _link(block, pager):
            if cache:
                cache.put(page, spans, url)
            return Request(url)
        if block.rows or any(candidate.signals & _PAGER_SIGNALS for candidate in block.candidates):
            return None
    return _search(pager, page)


def read_block(pager: Pager, page: Page) -> PagerCandidates | None:
    """The candidates in the pager block, found by its landmarks. The rest is not parsed, so it cannot mislead."""
    spans = _block_spans(pager, page)
    return _candidates_in(spans, pager, page) if spans else None


def _block_spans(pager: Pager, page: Page) -> list[Span]:
    return next(filter(None, (_matcher(rule).spans(page, Span.of(page)) for rule in pager.block)), [])


def _candidates_in(spans: list[Span], pager: Pager, page: Page) -> PagerCandidates:
    return pager_candidates(parse_html("".join(_block_html(page, span) for span in spans)), page, pager)


@lru_cache(maxsize=64)
def _matcher(rule: str) -> Matcher:
    return Matcher(parse(rule))


def _block_html(page: Page, span: Span) -> str:
    markup = page.data[span.opening : span.end].decode(errors="replace")
    if page.folded.startswith(_TABLE_PARTS, span.opening):
        markup = f"<table>{markup}</table>"
    return f'<section class="pager">{markup}</section>'


def _link(found: PagerCandidates, pager: Pager) -> str | None:
    links = (candidate.control.url for candidate in found.likely if _matches_pager(candidate, pager))
    return next(filter(None, links), None) or _elided_url(found)


def _elided_url(found: PagerCandidates) -> str | None:
    paged = (row for row in found.rows if not row.following and row.numbering)
    elided_urls = (row.elided_target() for row in paged)
    return next((url for url in elided_urls if url and urls.positions(url)), None)


def _search(pager: Pager, page: Page) -> Request | None:
    """Searches the whole page for the next control."""
    found = pager_candidates(page.parse(), page, pager)
    likely = [candidate for candidate in found.likely if _matches_pager(candidate, pager)]
    if request := next(filter(None, (request_for_click(candidate.control) for candidate in likely)), None):
        return request
    if url := _elided_url(found):
        return Request(url)
    if pager.means in (None, "script") and any(map(_surely_has_next, likely)):
        raise ScriptedChainError(
            f"The next page after {page.name} is reached by a script. Try {option('browser', True)}."
        )
    return None


def _matches_pager(candidate: NextCandidate, pager: Pager) -> bool:
    """A last page may have no pager, and then another link must not be taken for Next."""
    if pager.means is None or (candidate.score >= CERTAIN and "URL of something else" not in candidate.signals):
        return True
    url = candidate.control.url
    if pager.means != "link":
        return url is None
    if pager.parameter:
        return url is not None and pager.parameter in urls.parameters(url)
    return not pager.label or bool(candidate.signals & {"the learned label", "number after the current"})


def _surely_has_next(candidate: NextCandidate) -> bool:
    row = candidate.row
    if row and row.current:
        return row.following is not None and candidate.score >= CERTAIN
    return candidate.signals >= {"in a pager"} and candidate.score >= CERTAIN


def _pointed_request(selector: str, pager: Pager, page: Page) -> Request | None:
    """Finds a Next control that the user or a trial chose by its selector and label, ignoring the signals."""
    found = [PagerControl(element, page) for element in page.parse().select(selector)]
    if pager.label is None:
        chosen = [row.following for row in rows(found, page.url or "") if row.following]
    else:
        chosen = [control for control in found if _masked_label(control.label) == _masked_label(pager.label)]
    requests = filter(None, (request_for_click(control) for control in chosen if not control.disabled))
    return next((request for request in requests if _leads_forward(request, pager, page.url or "")), None)


def _masked_label(label: str) -> str:
    """The label with its numbers masked, since a count may change, as from "Next 10" to "Next 7"."""
    return re.sub(r"\d+", "0", label)


def _leads_forward(request: Request, pager: Pager, page_url: str) -> bool:
    if pager.means == "link" and pager.parameter and pager.parameter not in request.parameters():
        return False
    is_onward = not urls.same_page(page_url, request.url) and (urls.advance(page_url, request.url) or 0) >= 0
    return request.method == "POST" or is_onward
