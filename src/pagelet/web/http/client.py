"""The HTTP client. It applies the scope, robots.txt, throttling, retries and redirects to each request."""

import asyncio
import logging
from collections.abc import Mapping
from functools import lru_cache
from http.client import responses
from time import monotonic
from typing import NamedTuple

from yarl import URL

from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.data.documents import looks_like_json
from pagelet.page.urls import is_web
from pagelet.web.content_encoding import gunzipped
from pagelet.web.errors import FetchError, NetworkError, NoContentError, StalledError, StatusError
from pagelet.web.event_loop import cancel_all
from pagelet.web.http import retry
from pagelet.web.http.conditional import HttpCache
from pagelet.web.http.download import Download
from pagelet.web.http.host_state import HostState
from pagelet.web.http.login_lock import LoginLock
from pagelet.web.http.redirects import redirect_loop_error, redirected
from pagelet.web.http.robots import Robots
from pagelet.web.http.throttle import Throttle
from pagelet.web.http.transport import Response, Transport, parse_url
from pagelet.web.response_body_checks import partial_content_error, readable
from pagelet.web.scope import Scope, host_of, is_private, require_web
from pagelet.web.settings import Settings

log = logging.getLogger("pagelet")
_PUBLIC_CONCURRENCY, _PRIVATE_CONCURRENCY = 4, 8
_ROBOTS_REDIRECTS = 5  # RFC 9309, section 2.3.1.2.


class _PreparedRequest(NamedTuple):
    request: Request
    url: URL
    headers: Mapping[str, str]
    urgent: bool
    is_for_robots: bool = False
    once: bool = False
    into: Download | None = None


class Client:
    def __init__(self, settings: Settings, scope: Scope, user_sites: list[str]) -> None:
        self.transport: Transport = (settings.transport or Transport)(settings, scope)
        self.scope = scope
        self.login_lock = LoginLock()
        self.cache: HttpCache | None = None
        self._settings = settings
        self._user_headers = {_site(url): dict(settings.headers) for url in user_sites if settings.headers}
        self._hosts: dict[tuple[str, str], asyncio.Task[HostState]] = {}

    async def aclose(self) -> None:
        await cancel_all(self._hosts.values())
        await self.transport.close()

    async def fetch(
        self,
        request: Request,
        referrer: str | None = None,
        *,
        urgent: bool = False,
        anywhere: bool = False,
        once: bool = False,
        into: Download | None = None,
    ) -> Page:
        """With `once` the request is not retried, as a repeated login can lock the account.

        With `into` the body goes there, and the page is empty unless the body is HTML.
        """
        first = request.url
        for _ in range(self._settings.max_redirects + 1):
            self.scope.admit(request.url, anywhere=anywhere)
            url = parse_url(request.url)
            host = await self.admit(url)
            headers = self._headers(request, url, referrer)
            cache = self.cache if request.method == "GET" and not self.login_lock.is_held else None
            if stored := cache.get(request.url, is_detail=not urgent) if cache else None:
                headers |= stored.conditions
            if into:
                headers |= {"Accept": "*/*", "Accept-Encoding": "identity", **into.conditions}
            prepared = _PreparedRequest(request, url, headers, urgent, once=once, into=into)
            response = await self._send_with_retries(host, prepared)
            redirect = redirected(request, response)
            if redirect is None:
                if into:
                    return _downloaded(request.url, response, into)
                if cache and stored and response.status == 304:
                    cache.not_modified += 1
                    page = _page(request.url, Response(200, {"Content-Type": stored.content_type}, stored.body))
                else:
                    body = gunzipped(response.body, request.url, self._settings.max_bytes)
                    page = readable(_page(request.url, Response(response.status, response.headers, body)))
                    if cache:
                        cookies = self.transport.cookies.add_to(headers, url).get("Cookie", "")
                        cache.put(page, response.headers, cookies, is_detail=not urgent)
                page.request = request
                page.redirected_from = first if request.url != first else None
                return page
            request, once = redirect, once and redirect.body is not None
        raise redirect_loop_error(first)

    async def resource(self, resource_url: str, referrer: str) -> Response:
        """Fetch a page's style sheet, image or font. As in a browser, it may be on any public host."""
        request = Request(resource_url)
        for _ in range(self._settings.max_redirects + 1):
            require_web(request.url)
            url = parse_url(request.url)
            host = await self.locate(url)
            response = await self.transport.send(request, url, self._headers(request, url, referrer), host.proxy)
            if response.status >= 400:
                raise status_error(Page(b"", request.url), response.status)
            if (redirect := redirected(request, response)) is None:
                return response
            request = redirect
        raise redirect_loop_error(resource_url)

    async def admit(self, url: URL) -> HostState:
        """Return the state of the URL's host, if its IP address and its robots.txt allow the request."""
        key = url.scheme, url.raw_authority
        task = self._hosts.get(key)
        if task is None:
            task = self._hosts[key] = asyncio.create_task(self._init_host(url))
        try:
            host = task.result() if task.done() else await asyncio.shield(task)
        except FetchError as error:
            raise error.at(str(url)) from None
        host.robots.admit(url)
        return host

    async def locate(self, url: URL) -> HostState:
        """Resolve the host and create its state. A private IP address that is out of scope is refused."""
        settings, proxy = self._settings, self.transport.proxy_for(url)
        try:
            addresses = await self.scope.resolve(url.raw_host or "", proxied=proxy is not None)
        except (OSError, UnicodeError):  # The request itself reports the failure, after its retries.
            addresses = []
        private = any(map(is_private, addresses))
        ceiling = settings.concurrency or (_PRIVATE_CONCURRENCY if private else _PUBLIC_CONCURRENCY)
        return HostState(url.raw_host or "", Throttle(ceiling, settings.delay, warm=private), proxy, settings)

    def user_headers(self, url: str) -> Mapping[str, str]:
        """The user's headers for this URL. They go only to the user's sites, and never over http to an https one."""
        if not self._user_headers:
            return {}
        host, is_secure = _site(url)
        return self._user_headers.get((host, is_secure)) or self._user_headers.get((host, False), {})

    def authorize(self, url: str, authorization: str) -> None:
        self._user_headers[_site(url)] = {**self.user_headers(url), "Authorization": authorization}

    def _headers(self, request: Request, url: URL, referrer: str | None) -> dict[str, str]:
        headers = dict(request.headers)
        if referrer and (referer := _referer(referrer, host_of(request.url))):
            headers["Referer"] = referer
        if request.method == "POST":
            headers.setdefault("Origin", str(url.origin()))
            headers["Content-Type"] = request.content_type or "application/x-www-form-urlencoded"
        headers.update(self.user_headers(request.url))
        return headers

    async def _init_host(self, url: URL) -> HostState:
        host = await self.locate(url)
        if self._settings.obey_robots:
            host.obey(await self._fetch_robots(host, url))
        return host

    async def _fetch_robots(self, host: HostState, site: URL) -> Robots:
        """A missing file allows everything, and an unreachable one forbids everything (RFC 9309, section 2.3.1)."""
        request = Request(str(site.origin().with_path("/robots.txt")))
        for _ in range(_ROBOTS_REDIRECTS + 1):
            url = parse_url(request.url)
            target_host = host if url.raw_authority == site.raw_authority else await self.locate(url)
            prepared = _PreparedRequest(request, url, self.user_headers(request.url), urgent=True, is_for_robots=True)
            response = await self._send_with_retries(target_host, prepared)
            if response.status >= 500 or response.status == 429:
                reason = f"the site's robots.txt answers {response.status}, which forbids everything"
                raise FetchError(request.url, reason, "Try again later.")
            redirect = redirected(request, response)
            if redirect is None or not is_web(redirect.url):
                return Robots(response.body if response.status < 300 else b"")
            request = redirect
        return Robots()

    async def _send_with_retries(self, host: HostState, prepared: _PreparedRequest) -> Response:
        attempt, stalls, previous_size = 0, 0, None
        while True:
            is_last = prepared.once or attempt >= self._settings.retries
            try:
                response = await self._attempt(host, prepared)
            except NetworkError as error:
                self._log(prepared, error.reason)
                # A dead host or a silent page should not take minutes to report.
                stalls += isinstance(error, StalledError)
                if is_last or stalls > (2 if host.has_answered else 1):
                    raise
            else:
                if response.status in retry.TRANSIENT:
                    if is_last:
                        return response
                elif not host.is_cut_short(response, previous_size):
                    return response
                elif is_last and host.closes_html:
                    raise NetworkError(prepared.request.url, "the page broke off before its end", "Try again later.")
                elif is_last:
                    return response
                else:
                    previous_size = len(response.body)
            await asyncio.sleep(retry.backoff(attempt))
            attempt += 1

    async def _attempt(self, host: HostState, prepared: _PreparedRequest) -> Response:
        request = prepared.request
        began = await host.throttle.acquire(urgent=prepared.urgent)
        # The login itself may be waiting for robots.txt.
        while self.login_lock.is_held_by_other and not prepared.is_for_robots:
            host.throttle.release()
            await self.login_lock.wait()
            began = await host.throttle.acquire(urgent=prepared.urgent)
        try:
            host.require_open(request.url)
            if prepared.into:
                prepared.into.discard()
            with self.login_lock:
                response = await self.transport.send(request, prepared.url, prepared.headers, host.proxy, prepared.into)
            if log.isEnabledFor(logging.INFO):
                self._log(prepared, f"{response.status}, {len(response.body):,} bytes, {monotonic() - began:.2f} s")
            host.record_response(request.url, began, response)
            if error := partial_content_error(request.url, response.status, response.headers.get("Content-Range", "")):
                raise error
            return response
        except StalledError:
            host.back_off(began)
            raise
        finally:
            host.throttle.release()

    def _log(self, prepared: _PreparedRequest, outcome: str) -> None:
        """A login form that uses GET puts the password into the query."""
        url = prepared.url.with_query(None) if self.login_lock.is_held else prepared.url
        log.info("%s %s → %s", prepared.request.method, url.with_user(None), outcome)


def _site(url: str) -> tuple[str, bool]:
    return host_of(url), url[:6].lower() == "https:"


@lru_cache(maxsize=64)
def _referer(page: str, host: str) -> str | None:
    """The Referer header, which is sent only to the page's own host."""
    return str(parse_url(page.partition("#")[0])) if is_web(page) and host_of(page) == host else None


def _page(url: str, response: Response) -> Page:
    page = Page(response.body, url, response.charset, response.headers)
    if response.status >= 300:
        raise status_error(page, response.status, response.headers.get("WWW-Authenticate", ""))
    if response.status == 204:
        raise NoContentError(url, "the page is empty", "Check what a browser shows there.")
    if not page.is_document and "json" in response.headers.get("Content-Type", "") and looks_like_json(page.body):
        raise NetworkError(url, "its JSON breaks off or is not valid", "Try again later.")
    return page


def _downloaded(url: str, response: Response, into: Download) -> Page:
    into.headers, into.is_unchanged = response.headers, response.status == 304 and bool(into.conditions)
    if response.status >= 300 and not into.is_unchanged:
        return _page(url, response)
    if response.body:
        into.write(response.body)
    return Page(response.body if "html" in response.headers.get("Content-Type", "") else b"", url, response.charset)


def status_error(page: Page, status: int, challenge: str = "") -> StatusError:
    reason = f"the site answered {status} {responses.get(status, '')}".rstrip()
    advice = {
        401: f"The site wants a login: use {option('login')}, {option('cookies')} or {option('headers')}.",
        403: f"The site may want a login ({option('login')}, {option('cookies')}), or may not want robots.",
        404: "Check the address.",
        429: f"Try again later, with a longer {option('delay')}.",
    }.get(status, "Try again later.")
    return StatusError(page.url or "", reason, advice, status, page, challenge)
