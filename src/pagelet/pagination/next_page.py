"""From a page to the next one.

A Next control that the user pointed at. It is found by its place and its label, whatever the signals say.
"""

import re
from functools import lru_cache

from turbohtml import parse as parse_html

from pagelet.errors import PageletError
from pagelet.page import Page, Request
from pagelet.pagination import urls
from pagelet.pagination.controls import PagerControl
from pagelet.pagination.numbering import rows
from pagelet.pagination.postback import request_for_click
from pagelet.pagination.scoring import CERTAIN, NextCandidate, PagerCandidates, pager_candidates
from pagelet.rules import Matcher, Span, parse
from pagelet.wrapper.catalog import Pager

_OF_A_PAGER = frozenset({"says previous", "says next", "says next page", "the learned label", "beside page numbers"})
_TABLE_PARTS = (b"<td", b"<th", b"<tr", b"<tb", b"<tf")


def pointed_request(selector: str, pager: Pager, page: Page) -> Request | None:
    found = [PagerControl(element, page) for element in page.parse().select(selector)]
    if pager.label is None:
        chosen = [row.following for row in rows(found, page.url or "") if row.following]
    else:
        chosen = [control for control in found if _wording(control.label) == _wording(pager.label)]
    return next(filter(None, (request_for_click(control) for control in chosen if _leads_on(control))), None)


def _wording(label: str) -> str:
    """A count may change, as from Next 10 to Next 7."""
    return re.sub(r"\d+", "0", label)


def _leads_on(control: PagerControl) -> bool:
    here, there = control.page.url or "", control.address
    if control.disabled or there is None:
        return not control.disabled
    return not urls.same_page(here, there) and (urls.advance(here, there) or 0) >= 0


class ScriptedChainError(PageletError):
    """There is a next page, but only a browser can get there."""


def next_link(page: Page) -> str | None:
    """The address of the next page of results, or None on the last page and on a page with no pager."""
    return _link(pager_candidates(page.parse(), page, Pager()), Pager())


def next_control(page: Page) -> str | None:
    """A CSS path to the enabled Next or "load more" control, for a browser to click."""
    controls = (candidate.control for candidate in pager_candidates(page.parse(), page, Pager()).likely)
    return next((one.element.css_path() for one in controls if one.element.tag != "link" and not one.hidden), None)


def next_request(pager: Pager, page: Page) -> Request | None:
    """What to ask the site for to get the chain's next page, or None at its end."""
    if pager.selector:
        return pointed_request(pager.selector, pager, page)
    if pager.means == "parameter":
        return _counted(pager, page)
    if pager.means == "link" and (block := read_block(pager, page)):
        if address := _link(block, pager):
            return Request(address)
        if block.rows or any(candidate.signals & _OF_A_PAGER for candidate in block.candidates):
            return None
    return _search(pager, page)


def read_block(pager: Pager, page: Page) -> PagerCandidates | None:
    """The pager block alone, found by its landmarks: the rest of the page is not parsed, and cannot mislead."""
    for rule in pager.block:
        if spans := _matcher(rule).spans(page, Span.of(page)):
            blocks = "".join(_standing_alone(page, span) for span in spans)
            return pager_candidates(parse_html(blocks), page, pager)
    return None


@lru_cache(maxsize=64)
def _matcher(rule: str) -> Matcher:
    return Matcher(parse(rule))


def _standing_alone(page: Page, span: Span) -> str:
    markup = page.data[span.opening : span.end].decode(errors="replace")
    if page.folded.startswith(_TABLE_PARTS, span.opening):
        markup = f"<table>{markup}</table>"
    return f'<section class="pager">{markup}</section>'


def _link(found: PagerCandidates, pager: Pager) -> str | None:
    links = (one.control.address for one in found.likely if _is_like_the_learned(one, pager))
    return next(filter(None, links), None) or _elided(found)


def _elided(found: PagerCandidates) -> str | None:
    paged = (row for row in found.rows if not row.following and row.numbering)
    addresses_left_out = (row.elided_target() for row in paged)
    return next((address for address in addresses_left_out if address and urls.positions(address)), None)


def _search(pager: Pager, page: Page) -> Request | None:
    """Look all over the page."""
    found = pager_candidates(page.parse(), page, pager)
    likely = [candidate for candidate in found.likely if _is_like_the_learned(candidate, pager)]
    if request := next(filter(None, (request_for_click(candidate.control) for candidate in likely)), None):
        return request
    if address := _elided(found):
        return Request(address)
    if pager.means in (None, "script") and any(map(_surely_goes_on, likely)):
        raise ScriptedChainError(f"The next page after {page.name} is reached by a script. Try --browser.")
    return None


def _is_like_the_learned(candidate: NextCandidate, pager: Pager) -> bool:
    """A last page may lack its pager, and then some other link must not stand in for Next."""
    if pager.means is None or (candidate.score >= CERTAIN and "address of something else" not in candidate.signals):
        return True
    address = candidate.control.address
    if pager.means != "link":
        return address is None
    if pager.parameter:
        return address is not None and pager.parameter in urls.parameters(address)
    return not pager.label or bool(candidate.signals & {"the learned label", "number after the current"})


def _surely_goes_on(candidate: NextCandidate) -> bool:
    row = candidate.row
    if row and row.current:
        return row.following is not None and candidate.score >= CERTAIN
    return candidate.signals >= {"in a pager"} and candidate.score >= CERTAIN


def _counted(pager: Pager, page: Page) -> Request | None:
    """Nothing on the page leads on, so count on. The chain ends with the first page that has nothing new."""
    if not (page.url and pager.parameter):
        return None
    stated = urls.parameters(page.url).get(pager.parameter, "")
    value = int(stated) if stated.isdecimal() else int(pager.step == 1)
    return Request(urls.with_parameter(page.url, pager.parameter, value + pager.step))
