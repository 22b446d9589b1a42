"""From a page to the next one."""

from pagelet.page import Page, Request
from pagelet.wrapper.pager import Pager
from pagelet.wrapper.paging.signals import ENOUGH, Candidate, candidates


def _likely(page: Page) -> list[Candidate]:
    return [candidate for candidate in candidates(page.parse(), page) if candidate.score >= ENOUGH]


def next_link(page: Page) -> str | None:
    """The address of the next page of results, or None on the last page and on a page with no pager."""
    return next((one.control.address for one in _likely(page) if one.control.address), None)


def next_request(pager: Pager, page: Page) -> Request | None:
    """What to ask the site for to get the chain's next page, or None at its end."""
    address = next_link(page)
    return Request(address) if address else None


def next_control(page: Page) -> str | None:
    """A CSS path to the enabled Next or "load more" control, for a browser to click."""
    shown = (one.control for one in _likely(page) if one.control.element.tag != "link" and not one.control.hidden)
    return next((control.element.css_path() for control in shown), None)
