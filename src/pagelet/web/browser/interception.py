"""A tab's requests: each is held to the crawl's policies before it leaves, and watched until it ends."""

import re
from contextlib import suppress
from time import monotonic
from typing import Any

from playwright.async_api import CDPSession, Error, Request, Response
from playwright.async_api import Page as Window

from pagelet.page import Page
from pagelet.web.errors import FetchError, NetworkError, StalledError
from pagelet.web.http import retry
from pagelet.web.http.client import Client, status_error
from pagelet.web.http.transport import parse_url
from pagelet.web.scope import host_of

_UNREAD = ("Image", "Media", "Font", "Ping")  # Resource types as the DevTools protocol names them.
_CARRY_DATA = ("Document", "XHR", "Fetch")


class RequestInterceptor:
    def __init__(self, window: Window, client: Client) -> None:
        self.anywhere = False  # Whether the tab may now move to a host that is new.
        self.secret = False  # Whether a login is being sent.
        self.trouble: FetchError | None = None  # Since `begin`, as are the next two.
        self.refusal: FetchError | None = None  # Why the tab's own page did not load.
        self.requests = 0
        self.last_news = monotonic()
        self.pending: set[Request] = set()
        self._kinds: set[str] = set()
        self._window = window
        self._client = client

    async def attach(self) -> None:
        """Playwright's own routing does not see redirects, and would carry our headers along them."""
        window = self._window
        session = await window.context.new_cdp_session(window)
        main = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", lambda event: self._decide(session, event, event["frameId"] == main))
        await session.send("Fetch.enable")
        window.on("request", self._began)
        window.on("response", self._answered)
        window.on("requestfinished", self._ended)
        window.on("requestfailed", self._failed)

    def begin(self) -> None:
        """An action is about to be taken."""
        self.trouble = self.refusal = None
        self.requests = 0
        self.last_news = monotonic()
        self._kinds.clear()

    def give_up(self, seconds: float) -> None:
        """What is still pending is a long poll or has stalled. Only the page's content can tell which."""
        for request in self.pending:
            self._note(request, StalledError(request.url, f"no answer within {seconds:g} s", "Raise --timeout."))
        self.pending.clear()

    async def _decide(self, session: CDPSession, event: dict[str, Any], is_main: bool) -> None:
        url, kind = event["request"]["url"], event["resourceType"]
        verdict: dict[str, Any] = {"requestId": event["requestId"]}
        with suppress(Error):  # The tab may have closed meanwhile.
            if kind in _UNREAD or not await self._admits(event["request"], kind, is_main and kind == "Document"):
                await session.send("Fetch.failRequest", verdict | {"errorReason": "Aborted"})
                return
            if own := self._client.own_headers(url):
                headers = {**event["request"]["headers"], **own}
                verdict["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
            await session.send("Fetch.continueRequest", verdict)

    async def _admits(self, request: dict[str, Any], kind: str, is_navigation: bool) -> bool:
        """Scripts and their data may come from any public host. The tab itself keeps to the crawl's hosts."""
        url, scope = request["url"], self._client.scope
        if self.secret and request.get("hasPostData") and is_navigation and not scope.is_named(url):
            self.refusal = FetchError(url, "the login is sent on to another host", "Name it with --allow-host.")
            return False
        try:
            if is_navigation:
                scope.admit(url, anywhere=self.anywhere)
            if is_navigation or (kind in _CARRY_DATA and self._is_own(url)):
                pace = (await self._client.admit(parse_url(url))).pace
                await pace.enter(urgent=True)
                pace.leave()
            else:
                await self._client.locate(parse_url(url))
        except FetchError as error:
            if is_navigation:
                self.refusal = error
            elif kind in _CARRY_DATA and self._is_own(url):
                self.trouble = error
            return False
        return True

    def _is_own(self, url: str) -> bool:
        return host_of(url) == host_of(self._window.url)

    def _began(self, request: Request) -> None:
        if request.resource_type in ("document", "xhr", "fetch", "script", "stylesheet"):
            self.pending.add(request)
            self.requests += 1

    def _answered(self, response: Response) -> None:
        request, status = response.request, response.status
        is_navigation = request.is_navigation_request() and request.frame == self._window.main_frame
        if status >= 400 and (is_navigation or status in retry.PASSING or status in (401, 403)):
            error = status_error(Page(b"", request.url), status, response.headers.get("www-authenticate", ""))
            error.pause = retry.retry_after(response.headers.get("retry-after"), response.headers.get("date"))
            if is_navigation:
                self.refusal = error
            else:
                self._note(request, error)
        elif is_navigation:
            self.refusal = None

    def _failed(self, request: Request) -> None:
        if "ERR_ABORTED" not in (request.failure or ""):
            error = NetworkError(request.url, f"the browser could not load it ({request.failure})", "Try again later.")
            if request.is_navigation_request() and request.frame == self._window.main_frame:
                self.refusal = self.refusal or error
            else:
                self._note(request, error)
        self._ended(request)

    def _ended(self, request: Request) -> None:
        self.pending.discard(request)
        kind = re.sub(r"\d+", "", request.url)
        if kind not in self._kinds:  # The same request again is polling.
            self._kinds.add(kind)
            self.last_news = monotonic()

    def _note(self, request: Request, error: FetchError) -> None:
        """Other sites' trackers fail all the time. The site's own data, even on a sister host, matters."""
        domains = {tuple(host_of(url).partition(":")[0].split(".")[-2:]) for url in (request.url, self._window.url)}
        if len(domains) == 1 and request.resource_type != "stylesheet":
            self.trouble = self.trouble or error
