"""From a page to the next one."""

from functools import lru_cache

from turbohtml import parse as parse_html

from pagelet.errors import PageletError
from pagelet.page import Page, Request
from pagelet.rules import Matcher, Span, parse
from pagelet.wrapper.pager import Pager
from pagelet.wrapper.paging import addresses
from pagelet.wrapper.paging.pointing import pointed_request
from pagelet.wrapper.paging.pressing import press
from pagelet.wrapper.paging.signals import CERTAIN, Candidate, Survey, survey

_OF_A_PAGER = frozenset({"says previous", "says next", "says next page", "the learned label", "beside page numbers"})
_TABLE_PARTS = (b"<td", b"<th", b"<tr", b"<tb", b"<tf")


class ScriptedChainError(PageletError):
    """There is a next page, but only a browser can get there."""


def next_link(page: Page) -> str | None:
    """The address of the next page of results, or None on the last page and on a page with no pager."""
    return _link(survey(page.parse(), page, Pager()), Pager())


def next_control(page: Page) -> str | None:
    """A CSS path to the enabled Next or "load more" control, for a browser to click."""
    controls = (candidate.control for candidate in survey(page.parse(), page, Pager()).likely)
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


def read_block(pager: Pager, page: Page) -> Survey | None:
    """The pager block alone, found by its landmarks: the rest of the page is not parsed, and cannot mislead."""
    for rule in pager.block:
        if spans := _matcher(rule).spans(page, Span.of(page)):
            blocks = "".join(_standing_alone(page, span) for span in spans)
            return survey(parse_html(blocks), page, pager)
    return None


@lru_cache(maxsize=64)
def _matcher(rule: str) -> Matcher:
    return Matcher(parse(rule))


def _standing_alone(page: Page, span: Span) -> str:
    markup = page.data[span.opening : span.end].decode(errors="replace")
    if page.folded.startswith(_TABLE_PARTS, span.opening):
        markup = f"<table>{markup}</table>"
    return f'<section class="pager">{markup}</section>'


def _link(found: Survey, pager: Pager) -> str | None:
    links = (one.control.address for one in found.likely if _is_like_the_learned(one, pager))
    return next(filter(None, links), None) or _elided(found)


def _elided(found: Survey) -> str | None:
    paged = (row for row in found.rows if not row.following and row.numbering)
    addresses_left_out = (row.elided_target() for row in paged)
    return next((address for address in addresses_left_out if address and addresses.positions(address)), None)


def _search(pager: Pager, page: Page) -> Request | None:
    """Look all over the page."""
    found = survey(page.parse(), page, pager)
    likely = [candidate for candidate in found.likely if _is_like_the_learned(candidate, pager)]
    if request := next(filter(None, (press(candidate.control) for candidate in likely)), None):
        return request
    if address := _elided(found):
        return Request(address)
    if pager.means in (None, "script") and any(map(_surely_goes_on, likely)):
        raise ScriptedChainError(f"The next page after {page.name} is reached by a script. Try --browser.")
    return None


def _is_like_the_learned(candidate: Candidate, pager: Pager) -> bool:
    """A last page may lack its pager, and then some other link must not stand in for Next."""
    if pager.means is None or (candidate.score >= CERTAIN and "address of something else" not in candidate.signals):
        return True
    address = candidate.control.address
    if pager.means != "link":
        return address is None
    if pager.parameter:
        return address is not None and pager.parameter in addresses.parameters(address)
    return not pager.label or bool(candidate.signals & {"the learned label", "number after the current"})


def _surely_goes_on(candidate: Candidate) -> bool:
    row = candidate.row
    if row and row.current:
        return row.following is not None and candidate.score >= CERTAIN
    return candidate.signals >= {"in a pager"} and candidate.score >= CERTAIN


def _counted(pager: Pager, page: Page) -> Request | None:
    """Nothing on the page leads on, so count on. The chain ends with the first page that has nothing new."""
    if not (page.url and pager.parameter):
        return None
    stated = addresses.parameters(page.url).get(pager.parameter, "")
    value = int(stated) if stated.isdecimal() else int(pager.step == 1)
    return Request(addresses.with_parameter(page.url, pager.parameter, value + pager.step))
