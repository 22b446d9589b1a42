"""Fetching a page under every policy: scope, robots.txt, pace, retries and redirects."""

import asyncio
import logging
from collections.abc import Mapping
from functools import lru_cache
from http.client import responses
from time import monotonic
from typing import NamedTuple

from yarl import URL

from pagelet.page import Page, Request
from pagelet.web.content_checks import readable
from pagelet.web.errors import FetchError, NetworkError, StalledError, StatusError
from pagelet.web.http import retry
from pagelet.web.http.host_state import HostState
from pagelet.web.http.login_lock import LoginLock
from pagelet.web.http.redirects import endless, redirected
from pagelet.web.http.robots import Robots
from pagelet.web.http.throttle import Throttle
from pagelet.web.http.transport import Response, Transport, parse_url
from pagelet.web.scope import Scope, host_of, is_private, is_web, require_web
from pagelet.web.settings import Settings

log = logging.getLogger("pagelet")
_PUBLIC_CONCURRENCY, _PRIVATE_CONCURRENCY = 4, 8
_ROBOTS_REDIRECTS = 5  # RFC 9309, section 2.3.1.2.
_ADVICE = {
    401: "The site wants a login: use --login, --cookies or --header.",
    403: "The site may want a login (--login, --cookies), or may not want robots.",
    404: "Check the address.",
    429: "Try again later, with a longer --delay.",
}


class _PreparedRequest(NamedTuple):
    """A request that is ready to go out."""

    request: Request
    url: URL
    headers: Mapping[str, str]
    urgent: bool
    is_for_robots: bool = False


class Client:
    def __init__(self, settings: Settings, scope: Scope, own_sites: list[str]) -> None:
        self.transport = (settings.transport or Transport)(settings, scope)
        self.scope = scope
        self.floor = LoginLock()
        self._settings = settings
        self._own_headers = {_site(url): dict(settings.headers) for url in own_sites if settings.headers}
        self._hosts: dict[tuple[str, str], asyncio.Task[HostState]] = {}

    async def aclose(self) -> None:
        for task in self._hosts.values():
            task.cancel()
        await asyncio.gather(*self._hosts.values(), return_exceptions=True)
        await self.transport.close()

    async def fetch(
        self, request: Request, referrer: str | None = None, *, urgent: bool = False, anywhere: bool = False
    ) -> Page:
        first = request.url
        for _ in range(self._settings.max_redirects + 1):
            self.scope.admit(request.url, anywhere=anywhere)
            url = parse_url(request.url)
            host = await self.admit(url)
            response = await self._persist(
                host, _PreparedRequest(request, url, self._headers(request, url, referrer), urgent)
            )
            following = redirected(request, response)
            if following is None:
                return readable(_page(request.url, response))
            request = following
        raise endless(first)

    async def resource(self, address: str, referrer: str) -> Response:
        """A page's style sheet, image or font. As in a browser, it may be on any host that is not a private one."""
        request = Request(address)
        for _ in range(self._settings.max_redirects + 1):
            require_web(request.url)
            url = parse_url(request.url)
            host = await self.locate(url)
            response = await self.transport.send(request, url, self._headers(request, url, referrer), host.proxy)
            if response.status >= 400:
                raise status_error(Page(b"", request.url), response.status)
            if (following := redirected(request, response)) is None:
                return response
            request = following
        raise endless(address)

    async def admit(self, url: URL) -> HostState:
        """The host of `url`, if its address and its robots.txt allow a visit."""
        key = url.scheme, url.raw_authority
        meeting = self._hosts.get(key)
        if meeting is None:
            meeting = self._hosts[key] = asyncio.create_task(self._meet(url))
        try:
            host = meeting.result() if meeting.done() else await asyncio.shield(meeting)
        except FetchError as error:
            raise FetchError(str(url), error.reason, error.advice) from None
        host.robots.admit(str(url))
        return host

    async def locate(self, url: URL) -> HostState:
        """Refuse a private address that is out of bounds."""
        settings, proxy = self._settings, self.transport.proxy_for(url)
        try:
            addresses = await self.scope.resolve(url.raw_host or "", proxied=proxy is not None)
        except (OSError, UnicodeError):  # The request will say so, after its retries.
            addresses = []
        private = any(map(is_private, addresses))
        ceiling = settings.concurrency or (_PRIVATE_CONCURRENCY if private else _PUBLIC_CONCURRENCY)
        return HostState(url.raw_host or "", Throttle(ceiling, settings.delay, warm=private), proxy, settings)

    def own_headers(self, url: str) -> Mapping[str, str]:
        """The user's headers go to the user's site alone, and not in the clear if that was named with https."""
        if not self._own_headers:
            return {}
        host, is_secure = _site(url)
        return self._own_headers.get((host, is_secure)) or self._own_headers.get((host, False), {})

    def authorize(self, url: str, authorization: str) -> None:
        self._own_headers[_site(url)] = {**self.own_headers(url), "Authorization": authorization}

    def _headers(self, request: Request, url: URL, referrer: str | None) -> dict[str, str]:
        headers = {}
        if referrer and (referer := _referer(referrer, host_of(request.url))):
            headers["Referer"] = referer
        if request.method == "POST":
            headers["Origin"] = str(url.origin())
            headers["Content-Type"] = request.content_type or "application/x-www-form-urlencoded"
        headers.update(self.own_headers(request.url))
        return headers

    async def _meet(self, url: URL) -> HostState:
        host = await self.locate(url)
        if self._settings.obey_robots:
            host.obey(await self._robots(host, url))
        return host

    async def _robots(self, host: HostState, site: URL) -> Robots:
        """A missing file allows everything, and one that cannot be reached nothing (RFC 9309, section 2.3.1)."""
        request = Request(str(site.origin().with_path("/robots.txt")))
        for _ in range(_ROBOTS_REDIRECTS + 1):
            url = parse_url(request.url)
            holder = host if url.raw_authority == site.raw_authority else await self.locate(url)
            errand = _PreparedRequest(request, url, self.own_headers(request.url), urgent=True, is_for_robots=True)
            response = await self._persist(holder, errand)
            if response.status >= 500 or response.status == 429:
                reason = f"the site's robots.txt answers {response.status}, which forbids everything"
                raise FetchError(request.url, reason, "Try again later.")
            following = redirected(request, response)
            if following is None or not is_web(following.url):
                return Robots(response.body if response.status < 300 else b"")
            request = following
        return Robots()

    async def _persist(self, host: HostState, errand: _PreparedRequest) -> Response:
        attempt, stalls, doubted = 0, 0, None
        while True:
            is_last = attempt >= self._settings.retries
            try:
                response = await self._attempt(host, errand)
            except NetworkError as error:
                self._log(errand, error.reason)
                # A dead host or a silent page should not take minutes to report.
                stalls += isinstance(error, StalledError)
                if is_last or stalls > (2 if host.has_answered else 1):
                    raise
            else:
                if response.status in retry.PASSING:
                    if is_last:
                        return response
                elif not host.is_cut_short(response, doubted):
                    return response
                elif is_last and host.closes_html:
                    raise NetworkError(errand.request.url, "the page broke off before its end", "Try again later.")
                elif is_last:
                    return response
                else:
                    doubted = len(response.body)
            await asyncio.sleep(retry.backoff(attempt))
            attempt += 1

    async def _attempt(self, host: HostState, errand: _PreparedRequest) -> Response:
        request = errand.request
        began = await host.pace.enter(urgent=errand.urgent)
        while self.floor.is_taken and not errand.is_for_robots:  # The login itself may be waiting for robots.txt.
            host.pace.leave()
            await self.floor.wait()
            began = await host.pace.enter(urgent=errand.urgent)
        try:
            host.require_open(request.url)
            with self.floor:
                response = await self.transport.send(request, errand.url, errand.headers, host.proxy)
            if log.isEnabledFor(logging.INFO):
                self._log(errand, f"{response.status}, {len(response.body):,} bytes, {monotonic() - began:.2f} s")
            host.answered(request.url, began, response)
            return response
        except StalledError:
            host.strained(began)
            raise
        finally:
            host.pace.leave()

    def _log(self, errand: _PreparedRequest, outcome: str) -> None:
        """A login form that uses GET puts the password into the query."""
        url = errand.url.with_query(None) if self.floor.is_held else errand.url
        log.info("%s %s → %s", errand.request.method, url.with_user(None), outcome)


def _site(url: str) -> tuple[str, bool]:
    return host_of(url), url[:6].lower() == "https:"


@lru_cache(maxsize=64)
def _referer(page: str, host: str) -> str | None:
    """Only the page's own host is told where a request came from."""
    return str(parse_url(page.partition("#")[0])) if is_web(page) and host_of(page) == host else None


def _page(url: str, response: Response) -> Page:
    page = Page(response.body, url, response.charset)
    if response.status >= 300:
        raise status_error(page, response.status, response.headers.get("WWW-Authenticate", ""))
    return page


def status_error(page: Page, status: int, challenge: str = "") -> StatusError:
    reason = f"the site answered {status} {responses.get(status, '')}".rstrip()
    return StatusError(page.url or "", reason, _ADVICE.get(status, "Try again later."), status, page, challenge)
