"""Follows HTTP redirects and meta refreshes."""

import re
from html import unescape
from urllib.parse import urljoin

from pagelet.page import Request
from pagelet.web.errors import RefusedError
from pagelet.web.http.transport import Response
from pagelet.web.scope import host_of

_STATUSES = frozenset({301, 302, 303, 307, 308})
_REFRESH = re.compile(rb"""(?i)<meta\s[^<>]*\bcontent=["']\s*[0-5]\s*;\s*url\s*=\s*'?([^"'<>]+)""")
_MAX_REFRESH_PAGE_BYTES = 2_000  # A larger page has content of its own, so its refresh is not followed.


def redirected(request: Request, response: Response) -> Request | None:
    """The request to make next, or None if `response` is not a redirect."""
    target = _target(response)
    if not target:
        return None
    try:
        url = urljoin(request.url, target.strip())
    except ValueError:
        raise RefusedError(request.url, "it redirects to an address that is not valid") from None
    if response.status not in (307, 308):
        return Request(url)
    is_downgraded = request.url.startswith("https:") and not url.startswith("https:")
    if request.body and (host_of(url) != host_of(request.url) or is_downgraded):
        raise RefusedError(request.url, f"it sends the form on to {host_of(url)}", "Start from that address.")
    return request._replace(url=url)


def redirect_loop_error(url: str) -> RefusedError:
    return RefusedError(url, "it redirects in a loop", "It may need cookies or a login.")


def _target(response: Response) -> str | None:
    body = response.body
    if response.status in _STATUSES:
        return response.headers.get("Location")
    if len(body) < _MAX_REFRESH_PAGE_BYTES and b"noscript" not in body and (refresh := _REFRESH.search(body)):
        return unescape(refresh[1].decode(errors="replace"))
    return None
