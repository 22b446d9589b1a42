"""A Next control that the user pointed at. It is found by its place and its label, whatever the signals say."""

import re

from pagelet.page import Page, Request
from pagelet.wrapper.pager import Pager
from pagelet.wrapper.paging import addresses
from pagelet.wrapper.paging.controls import Control
from pagelet.wrapper.paging.numbering import rows
from pagelet.wrapper.paging.pressing import press


def pointed_request(selector: str, pager: Pager, page: Page) -> Request | None:
    found = [Control(element, page) for element in page.parse().select(selector)]
    if pager.label is None:
        chosen = [row.following for row in rows(found, page.url or "") if row.following]
    else:
        chosen = [control for control in found if _wording(control.label) == _wording(pager.label)]
    return next(filter(None, (press(control) for control in chosen if _leads_on(control))), None)


def _wording(label: str) -> str:
    """A count may change, as from Next 10 to Next 7."""
    return re.sub(r"\d+", "0", label)


def _leads_on(control: Control) -> bool:
    here, there = control.page.url or "", control.address
    if control.disabled or there is None:
        return not control.disabled
    return not addresses.same_page(here, there) and (addresses.advance(here, there) or 0) >= 0
