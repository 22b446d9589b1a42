"""Guesses the request for the page after one that has no Next, from the numbers in the requests so far."""

from pagelet.page import Page, Request
from pagelet.pagination import urls
from pagelet.wrapper.catalog import Pager


def guess_next(pager: Pager, before: Page | None, page: Page, size: int) -> Request | None:
    """`before` is None for a first page. A full page has `size` records."""
    from pagelet.pagination.next_page import next_request

    url = page.url or ""
    if pager.means == "form" and before and (request := next_request(pager, before)) and request.body:
        body = _advanced(f"?{request.body.decode('latin-1')}", pager, size)
        return request._replace(body=body[1:].encode("latin-1")) if body else None
    if page.is_document:  # It says by itself whether it goes on, and its request may have a body.
        return None
    if before and (numbered := urls.difference(before.url or "", url)):
        template, earlier, current = numbered
        return Request(template.fill(2 * current - earlier))
    if pager.means == "link" and pager.parameter and not before and pager.parameter not in urls.parameters(url):
        url = urls.with_parameter(url, pager.parameter, 0)
        is_offset = any(position.is_offset for position in _positions(url, pager))
        return Request(urls.with_parameter(url, pager.parameter, size if is_offset else 2))
    advanced = _advanced(url, pager, size)
    return Request(advanced) if advanced else None


def _positions(url: str, pager: Pager) -> list[urls.ListPosition]:
    return [position for position in urls.positions(url) if position.name == pager.parameter]


def _advanced(url: str, pager: Pager, size: int) -> str | None:
    """The URL with its page number or offset one page further."""
    found = _positions(url, pager) or urls.positions(url)
    if len(found) != 1:
        return None
    name, value, is_offset = found[0]
    return urls.with_parameter(url, name, value + (size if is_offset else 1))
