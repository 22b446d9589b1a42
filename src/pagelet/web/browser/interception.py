"""Applies the crawl's policies to each request of a tab, and tracks the request until it ends."""

import re
from contextlib import suppress
from time import monotonic
from typing import Any

from playwright.async_api import CDPSession, Error, Request, Response
from playwright.async_api import Page as Window

from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page import Request as PlainRequest
from pagelet.page.data.documents import looks_like_json
from pagelet.page.urls import is_web
from pagelet.web.browser.guard_proxy import REALM, USER
from pagelet.web.errors import FetchError, NetworkError, RefusedError, StalledError
from pagelet.web.http import retry
from pagelet.web.http.client import Client, status_error
from pagelet.web.http.transport import TRUST_ADVICE, parse_url
from pagelet.web.response_body_checks import broken_stream, partial_content_error
from pagelet.web.scope import host_of

_BLOCKED_TYPES = ("Image", "Media", "Font", "Ping")  # Resource types as the DevTools protocol names them.
_END_TAG = re.compile(rb"(?i)</html")
_DATA_TYPES = ("Document", "XHR", "Fetch")


class RequestInterceptor:
    def __init__(self, window: Window, client: Client) -> None:
        self.anywhere = False  # Whether the tab may navigate to a host that is not yet in scope.
        self.secret = False  # Whether a login is being sent.
        self.is_read_only = False  # Whether requests that may change something are refused.
        self.stays = False  # Whether the tab may go to no other page.
        self.held: set[str] = set()  # URLs that the tab must not go to. It stays on its page.
        self.script_error: FetchError | None = None  # `begin_action` resets this and the next four.
        self.navigation_error: FetchError | None = None  # Why the tab's own page did not load.
        self.redirected_from: str | None = None  # The action's first URL, if the tab then went on to another.
        self.requests = 0
        self._first_url: str | None = None
        self.last_activity = monotonic()
        self.pending: set[Request] = set()
        self._url_patterns: set[str] = set()
        self._compressed: dict[Request, Response] = {}  # Pages and data that are still loading.
        self._omits_end_tag = False
        self._window = window
        self._client = client

    async def attach(self, proxy_password: str) -> None:
        """Intercept through DevTools: Playwright's routing misses redirects, and would send our headers along them."""
        window = self._window
        session = await window.context.new_cdp_session(window)
        main = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", lambda event: self._on_paused(session, event, event["frameId"] == main))
        session.on("Fetch.authRequired", lambda event: _answer_challenge(session, event, proxy_password))
        await session.send("Fetch.enable", {"handleAuthRequests": True})
        window.on("request", self._on_request)
        window.on("response", self._on_response)
        window.on("requestfinished", self._on_loaded)
        window.on("requestfailed", self._on_failed)

    def begin_action(self) -> None:
        """Reset the errors and counts before a navigation, click or scroll."""
        self.script_error = self.navigation_error = self.redirected_from = self._first_url = None
        self.requests = 0
        self.last_activity = monotonic()
        self._url_patterns.clear()

    def abandon_pending(self, seconds: float) -> None:
        """Record pending requests as timed out. They may be long polls: only the page's content can tell."""
        for request in self.pending:
            error = StalledError(request.url, f"no answer within {seconds:g} s", f"Raise {option('timeout')}.")
            self._record_script_error(request, error)
        self.pending.clear()

    async def _on_paused(self, session: CDPSession, event: dict[str, Any], is_main: bool) -> None:
        url, kind = event["request"]["url"], event["resourceType"]
        params: dict[str, Any] = {"requestId": event["requestId"]}
        with suppress(Error):  # The tab may have closed meanwhile.
            if kind in _BLOCKED_TYPES or not await self._admits(event["request"], kind, is_main and kind == "Document"):
                await session.send("Fetch.failRequest", params | {"errorReason": "Aborted"})
                return
            if user_headers := self._client.user_headers(url):
                headers = {**event["request"]["headers"], **user_headers}
                params["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
            await session.send("Fetch.continueRequest", params)

    async def _admits(self, request: dict[str, Any], kind: str, is_navigation: bool) -> bool:
        """Scripts and their data may come from any public host. Navigation must stay in the crawl's scope."""
        url, scope = request["url"], self._client.scope
        if self.secret and request.get("hasPostData") and is_navigation and not scope.is_named(url):
            advice = f"Name it with {option('allow_hosts')}."
            self.navigation_error = FetchError(url, "the login is sent on to another host", advice)
            return False
        if (self.is_read_only and not _only_reads(request)) or (is_navigation and (self.stays or url in self.held)):
            return False
        try:
            if is_navigation:
                scope.admit(url, anywhere=self.anywhere)
            if is_navigation or (kind in _DATA_TYPES and self._is_same_host(url)):
                throttle = (await self._client.admit(parse_url(url))).throttle
                await throttle.acquire(urgent=True)
                throttle.release()
            else:
                await self._client.locate(parse_url(url))
        except FetchError as error:
            if is_navigation:
                self.navigation_error = error
            elif kind in _DATA_TYPES and self._is_same_host(url):
                self.script_error = error
            return False
        return True

    def _is_same_host(self, url: str) -> bool:
        return host_of(url) == host_of(self._window.url)

    def _is_navigation(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._window.main_frame

    def _on_request(self, request: Request) -> None:
        if self._is_navigation(request):
            self._first_url = self._first_url or request.url
            # A login form that uses GET puts the password into the query.
            first = self._first_url.partition("?")[0] if self.secret else self._first_url
            self.redirected_from = first if request.url != self._first_url else None
        # The end of a shared worker's `blob:` script is never reported.
        if is_web(request.url) and request.resource_type in ("document", "xhr", "fetch", "script", "stylesheet"):
            self.pending.add(request)
            self.requests += 1

    def _on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        is_navigation = self._is_navigation(request)
        error: FetchError | None = None
        if status >= 400 and (is_navigation or status in retry.TRANSIENT or status in (401, 403)):
            error = status_error(Page(b"", request.url), status, response.headers.get("www-authenticate", ""))
            error.pause = retry.retry_after(response.headers.get("retry-after"), response.headers.get("date"))
        elif "range" not in request.headers:
            error = partial_content_error(request.url, status, response.headers.get("content-range", ""))
        if is_navigation:
            self.navigation_error = error
        elif error:
            self._record_script_error(request, error)
        is_data = "json" in response.headers.get("content-type", "") and self._is_same_host(request.url)
        if status == 200 and "content-encoding" in response.headers and (is_navigation or is_data):
            self._compressed[request] = response

    async def _on_loaded(self, request: Request) -> None:
        """Chromium takes a compressed stream that breaks off for a whole one."""
        with suppress(Error):
            if (response := self._compressed.get(request)) and await self._is_cut_off(request, await response.body()):
                self._record_error(request, broken_stream(request.url))
        self._on_finished(request)

    async def _is_cut_off(self, request: Request, body: bytes) -> bool:
        """A page may lack its end tag. The HTTP client, which checks the stream, then tells whether that is all."""
        if not self._is_navigation(request):
            return looks_like_json(body) and not Page(body).is_document
        if self._omits_end_tag or self.secret or request.method != "GET" or _END_TAG.search(body):
            return False
        try:
            self._omits_end_tag = not _END_TAG.search((await self._client.fetch(PlainRequest(request.url))).body)
        except FetchError as error:
            return isinstance(error, NetworkError)
        return not self._omits_end_tag

    def _on_failed(self, request: Request) -> None:
        if "ERR_ABORTED" not in (request.failure or ""):
            is_certificate = "ERR_CERT_" in (request.failure or "")
            kind, advice = (RefusedError, TRUST_ADVICE) if is_certificate else (NetworkError, "Try again later.")
            error = kind(request.url, f"the browser could not load it ({request.failure})", advice)
            self._record_error(request, error)
        self._on_finished(request)

    def _record_error(self, request: Request, error: FetchError) -> None:
        if self._is_navigation(request):
            self.navigation_error = self.navigation_error or error
        else:
            self._record_script_error(request, error)

    def _on_finished(self, request: Request) -> None:
        self.pending.discard(request)
        self._compressed.pop(request, None)
        pattern = re.sub(r"\d+", "", request.url)
        if pattern not in self._url_patterns:  # A repeated request is polling, and does not count as activity.
            self._url_patterns.add(pattern)
            self.last_activity = monotonic()

    def _record_script_error(self, request: Request, error: FetchError) -> None:
        """Record a failure only on the site's own domain, since third-party trackers fail often."""
        domains = {tuple(host_of(url).partition(":")[0].split(".")[-2:]) for url in (request.url, self._window.url)}
        if len(domains) == 1 and request.resource_type != "stylesheet":
            self.script_error = self.script_error or error


async def _answer_challenge(session: CDPSession, event: dict[str, Any], proxy_password: str) -> None:
    """Chromium then sends the password by itself, from workers too. Playwright would also give it to sites that ask."""
    answer = {"response": "CancelAuth"}
    if (event["authChallenge"].get("source"), event["authChallenge"]["realm"]) == ("Proxy", REALM):
        answer = {"response": "ProvideCredentials", "username": USER, "password": proxy_password}
    with suppress(Error):  # The tab may have closed meanwhile.
        await session.send("Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer})


def _only_reads(request: dict[str, Any]) -> bool:
    """A safe method (RFC 9110, section 9.2.1), or a GraphQL query."""
    is_query = re.search(r'"query"\s*:\s*"(?:\s|\\n)*(?:query\b|\{)', request.get("postData", "")) is not None
    return request["method"] in ("GET", "HEAD", "OPTIONS") or is_query
