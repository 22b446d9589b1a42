"""Follows HTTP redirects, and refreshes (HTML Standard, "shared declarative refresh steps")."""

import re
from urllib.parse import quote

from turbohtml import parse

from pagelet.page import Page, Request
from pagelet.page.byte_search import find, translate
from pagelet.page.tags import FOLD
from pagelet.page.urls import is_web, resolve
from pagelet.pagination.urls import same_origin
from pagelet.web.errors import RefusedError
from pagelet.web.http.transport import Response
from pagelet.web.scope import host_of

_STATUSES = frozenset({301, 302, 303, 307, 308})
_META_REFRESH = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
_REFRESH = re.compile(
    r"""(?isx) \s* (?=[\d.]) (?P<seconds>\d{0,9}) (?:\.[\d.]*)? (?:$|(?=[;,\s])) \s* [;,]? \s* (?:url\s*=\s*)?
    (?: '(?P<single>[^']*) | "(?P<double>[^"]*) | (?P<bare>.*) )"""
)
_HEAD_BYTES = 16_384  # How far into a page a meta refresh is looked for.
# A larger page, or one that is shown for longer, has content of its own. Only a refresh with no delay leaves it.
_MAX_NOTICE_BYTES, _MAX_NOTICE_SECONDS = 2_000, 5


def redirected(request: Request, response: Response) -> Request | None:
    """The request to make next, or None if `response` is not a redirect."""
    if response.status not in _STATUSES:
        return _refreshed(request, response) if response.status == 200 else None
    if not (location := response.headers.get("Location")):
        return None
    url = resolve(request.url, _escaped(location))
    headers = request.headers if same_origin(url, request.url) else ()
    if response.status not in (307, 308):
        return Request(url, headers=headers)
    is_downgraded = request.url.startswith("https:") and not url.startswith("https:")
    if request.body and (host_of(url) != host_of(request.url) or is_downgraded):
        raise RefusedError(request.url, f"it sends the form on to {host_of(url)}", "Start from that address.")
    return request._replace(url=url, headers=headers)


def redirect_loop_error(url: str) -> RefusedError:
    return RefusedError(url, "it redirects in a loop", "It may need cookies or a login.")


def _refreshed(request: Request, response: Response) -> Request | None:
    if (header := response.headers.get("Refresh")) and (refresh := _REFRESH.match(_escaped(header))):
        url = resolve(request.url, refresh[refresh.lastgroup or 0])
    elif find(head := translate(response.body[:_HEAD_BYTES], FOLD), b"refresh") >= 0 and _META_REFRESH.search(head):
        page = Page(response.body[:_HEAD_BYTES], request.url, response.charset)
        if not (refresh := _meta_refresh(page)):
            return None
        url = page.absolute(target) if (target := refresh[refresh.lastgroup or 0]) else request.url
    else:
        return None
    if int(refresh["seconds"] or 0) > (_MAX_NOTICE_SECONDS if len(response.body) < _MAX_NOTICE_BYTES else 0):
        return None
    # Loading the same page again is of use only with a cookie that it has just set.
    is_reload = request.method == "GET" and url.partition("#")[0] == request.url.partition("#")[0]
    is_cookie_check = "Set-Cookie" in response.headers and bool(refresh[refresh.lastgroup or 0])
    return Request(url) if is_web(url) and (is_cookie_check or not is_reload) else None


def _meta_refresh(page: Page) -> re.Match[str] | None:
    """The first valid one. One in a `noscript` leads to a page that asks for JavaScript, so it does not count."""
    document = parse(page.data.decode("utf-8-sig", errors="replace"), scripting=True)
    tags = (tag for tag in document.select('meta[http-equiv="refresh" i]') if tag.closest("template") is None)
    return next(filter(None, (_REFRESH.match(tag.attr("content") or "") for tag in tags)), None)


def _escaped(header: str) -> str:
    """Percent-encode the bytes of a header that are not UTF-8, which arrive as surrogates."""
    return re.sub("[\udc80-\udcff]+", lambda run: quote(run[0], errors="surrogateescape"), header)
