"""Sends the request that a wrapper's entry holds, with its tokens read afresh from the site."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from html import unescape
from urllib.parse import quote, unquote

from pagelet.page import Page, Request
from pagelet.page.data.markup import scalars
from pagelet.page.forms.form import Values
from pagelet.pagination.urls import parameters, same_origin
from pagelet.web.errors import EmptyPageError, RequestChangedError, StatusError
from pagelet.web.http.client import Client
from pagelet.web.http.transport import parse_url
from pagelet.web.response_body_checks import readable
from pagelet.wrapper.entry import EntryRequest, Token

TOKEN_CHARACTERS = r"[\w.~+/=%:|-]"
_REFUSALS = (400, 401, 403, 419, 422)  # How sites answer a token that has expired.
_EMPTY_FRAGMENT = "<p>The answer is empty.</p>"  # With a text, it can be learned as the no-results page.
_GONE = (*_REFUSALS, 404, 405, 410)


def token_text(page: Page) -> str:
    """The text in which tokens are looked for: the source, without the escapes of HTML and JSON."""
    return unescape(page.body.decode(errors="replace")).replace("\\/", "/").replace('\\"', '"')


def read_token(token: Token, text: str) -> str | None:
    found = re.search(f"{re.escape(token.before)}({TOKEN_CHARACTERS}++){re.escape(token.after)}", text)
    return found[1] if found else None


def _html_in(response: Page, html_path: str | None) -> Page:
    """The HTML at this path, as a page. A response that has none stays as it is."""
    parts = [text for path, _, text in scalars(response.document or {}) if path == html_path] if html_path else []
    if not parts:
        return response
    page = Page("".join(parts), response.url)
    page.request, page.container = response.request, response
    return readable(page)


class DataRequestSender:
    def __init__(self, client: Client, stored: EntryRequest, source: str) -> None:
        """`source` is the page whose script makes the request."""
        self._client, self._stored, self._source = client, stored, source
        self._tokens: dict[str, str] | None = None if stored.url else {}  # By placeholder.
        self.issued: set[str] = set()  # Every token that was read.
        self._paths = {stored.path}  # With those that had a token in them.
        self._lock = asyncio.Lock()

    def _first(self, url: str, fill: Values, *, is_source: bool) -> Request:
        """`url` is a source, whose query may hold the search, or in a probe another query of the request's URL."""
        stored = self._stored
        if not stored.url:
            return stored.filled(url, fill)
        if not is_source and same_origin(url, stored.url) and url.partition("?")[0] in self._paths:
            return stored.filled(url, fill)._replace(url=url)
        in_url = {name: value for name, value in parameters(url).items() if name in stored.parameters}
        return stored.filled(url, {**in_url, **fill})

    async def open(self, url: str, fill: Values, *, is_source: bool) -> Page:
        if self._tokens is None and url.partition("?")[0] == self._source.partition("?")[0]:
            self._source = url  # With its secrets put back.
        try:
            page = await self._send(self._first(url, fill, is_source=is_source), url, urgent=True)
        except EmptyPageError as error:
            if not self._stored.url:
                raise
            return Page(_EMPTY_FRAGMENT, error.url)
        except StatusError as error:
            if self._stored.url and error.status in _GONE and error.status != 401:
                raise RequestChangedError(error.url, error.reason) from error
            raise
        self._paths.add((page.url or "").partition("?")[0])
        return page

    async def fetch(
        self, request: Request, referrer: str | None, *, urgent: bool = False, anywhere: bool = False
    ) -> Page:
        """A later page or a detail page. On the request's own origin, it gets the same headers."""
        detail = self._stored.detail
        if detail and request.method == "GET" and request.url.partition("?")[0] == detail.path:
            values = parameters(request.url)
            if values and values.keys() == detail.parameters.keys():
                page = await self._send(detail.filled("", values), referrer, urgent=urgent)
                page.url, page.request = request.url, request
                return page
        if same_origin(request.url, self._stored.url or self._source):
            request = request._replace(headers=tuple(self._stored.headers.items()))
            return await self._send(request, referrer, urgent=urgent, anywhere=anywhere)
        return await self._client.fetch(request, referrer, urgent=urgent, anywhere=anywhere)

    async def _send(self, request: Request, referrer: str | None, *, urgent: bool, anywhere: bool = False) -> Page:
        async def send(tokens: Mapping[str, str]) -> Page:
            page = await self._client.fetch(self._with(tokens, request), referrer, urgent=urgent, anywhere=anywhere)
            for placeholder, value in tokens.items():  # The URL goes into records and the journal.
                page.url = re.sub(f"{re.escape(quote(value, ''))}|{re.escape(value)}", placeholder, page.url or "")
                page.request = page.request and page.request._replace(url=page.url)
            return _html_in(page, self._stored.html_path)

        tokens = self._tokens if self._tokens is not None else await self._renew(None)
        try:
            return await send(tokens)
        except StatusError as error:
            fresh = tokens
            if tokens and error.status in _REFUSALS:
                with suppress(RequestChangedError):  # After a login has lapsed, the source gives no token.
                    fresh = await self._renew(tokens)
            if fresh == tokens:
                raise
        return await send(fresh)

    def _with(self, tokens: Mapping[str, str], request: Request) -> Request:
        """A later page's request has the earlier token itself, so parameters are found by their names."""
        if not tokens:
            return request
        url, headers, present = request.url, dict(request.headers), request.parameters()
        for placeholder, value in tokens.items():
            url = url.replace(placeholder, quote(value, ""))
            headers = {name: text.replace(placeholder, value) for name, text in headers.items()}
        request = request._replace(url=url, headers=tuple(headers.items()))
        for stored in filter(None, (self._stored, self._stored.detail)):
            for name, text in stored.filled("", {}).parameters().items():
                if text in tokens and present.get(name) in (text, *self.issued):
                    request = request.with_parameter(name, tokens[text])
        return request

    async def _renew(self, expired: dict[str, str] | None) -> dict[str, str]:
        """The source is opened even if it has no token, since it may set a cookie that the request needs."""
        async with self._lock:
            if self._tokens is None or self._tokens is expired:
                pages: dict[str | None, Page] = {}
                pages[None] = await self._client.fetch(Request(self._source), urgent=True, anywhere=True)
                tokens = {name: await self._read(token, pages) for name, token in self._stored.tokens.items()}
                self._tokens = tokens
                self.issued.update(tokens.values())
            return self._tokens

    async def _read(self, token: Token, pages: dict[str | None, Page]) -> str:
        if token.url not in pages:
            try:
                pages[token.url] = await self._client.fetch(Request(token.url or ""), self._source, urgent=True)
            except StatusError as error:
                raise RequestChangedError(error.url, error.reason) if error.status in _GONE else error from None
        if token.cookie:
            # Only a cookie that the request carries anyway, so that a wrapper cannot send one to another host.
            sent = self._client.transport.cookies.add_to({}, parse_url(self._stored.url or "")).get("Cookie", "")
            value = unquote(dict(pair.partition("=")[::2] for pair in sent.split("; ")).get(token.cookie, ""))
        else:
            value = read_token(token, token_text(pages[token.url])) or ""
        if not re.fullmatch(f"{TOKEN_CHARACTERS}+", value):
            raise RequestChangedError(token.url or self._source, "it no longer gives the token that the request needs")
        return value
