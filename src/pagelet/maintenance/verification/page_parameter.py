"""Finds a chain's next page by its learned page parameter, whatever the link's text now is."""

from contextlib import suppress

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.maintenance.verification.value_context import ANCHOR
from pagelet.page import Page
from pagelet.wrapper.catalog import Pager


def next_page_tags(pager: Pager, page: Page) -> list[int]:
    """The links on a chain's first page that lead to its second."""
    from pagelet.pagination import urls

    current, found = page.url or "", []
    name = pager.parameter if pager.means == "link" else None
    for tag in ANCHOR.finditer(page.folded) if name else ():
        target = page.absolute(page.attribute(tag.start(), b"href") or "")
        value = urls.parameters(target).get(name or "")
        if not value or not urls.same_list(current, target) or value == urls.parameters(current).get(name or ""):
            continue
        is_later = not value.isdigit() or urls.advance(current, target) == 1
        opening = page.folded[max(0, tag.start() - 200) : page.folded.find(b">", tag.start())]
        if is_later and b"disabled" not in opening.rpartition(b"</")[2]:
            found.append(tag.start())
    return found


def is_cut_short(pager: Pager, page: Page) -> bool:
    """Whether the pager ends the chain on a first page that has a link to a second."""
    if not pager.parameter or pager.parameter.lower().encode() + b"=" not in page.folded:
        return False
    from pagelet.pagination.next_page import next_request

    return bool(next_page_tags(pager, page)) and next_request(pager, page) is None


def pager_by_parameter(old: Pager, page: Page) -> Pager | None:
    from pagelet.pagination.learn import pager_for_control

    for tag in reversed(next_page_tags(old, page)):  # Next stands after the number that it equals.
        with suppress(LearningError):
            return replace(pager_for_control(page, tag), parameter=old.parameter)
    return None
