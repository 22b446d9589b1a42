"""Fetching a page under every policy: scope, robots.txt, pace, retries and redirects."""

import asyncio
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import unescape
from http.client import responses
from time import monotonic
from urllib.parse import urljoin

from yarl import URL

from pagelet.page import Page, Request
from pagelet.web import retry
from pagelet.web.errors import FetchError, NetworkError, RefusedError, StalledError, StatusError
from pagelet.web.floor import Floor
from pagelet.web.pace import Pace
from pagelet.web.readable import readable
from pagelet.web.robots import Robots
from pagelet.web.scope import Scope, host_of, is_private, is_web
from pagelet.web.settings import Settings
from pagelet.web.transport import Response, Transport, parse_url

log = logging.getLogger("pagelet")
_PUBLIC_CONCURRENCY, _PRIVATE_CONCURRENCY = 4, 8
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_REFRESH = re.compile(rb"""(?i)<meta\s[^<>]*\bcontent=["']\s*[0-5]\s*;\s*url\s*=\s*'?([^"'<>]+)""")
_STUB_BYTES = 2_000  # Only so small a page is no more than its refresh.
_ADVICE = {
    401: "The site wants a login: use --login, --cookies or --header.",
    403: "The site may want a login (--login, --cookies), or may not want robots.",
    404: "Check the address.",
    429: "Try again later, with a longer --delay.",
}


@dataclass
class Host:
    """What is known of one scheme, name and port."""

    pace: Pace
    proxy: str | None
    robots: Robots = field(default_factory=Robots)
    has_answered: bool = False
    closes_html: bool | None = None  # Whether its pages end with </html>.
    closed_until: float = 0  # Set by a Retry-After too long to wait out.


class Client:
    def __init__(self, settings: Settings, scope: Scope, own_sites: list[str]) -> None:
        self.transport = Transport(settings, scope)
        self.scope = scope
        self.floor = Floor()
        self._settings = settings
        self._own_headers = {_site(url): dict(settings.headers) for url in own_sites}
        self._hosts: dict[tuple[str, str], asyncio.Task[Host]] = {}

    async def close(self) -> None:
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
            response = await self._persist(host, request, url, self._headers(request, url, referrer), urgent)
            following = _redirect(request, response)
            if following is None:
                return _page(request.url, response)
            request = following
        raise RefusedError(first, "it redirects in a loop", "It may need cookies or a login.")

    async def admit(self, url: URL) -> Host:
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

    def own_headers(self, url: str) -> Mapping[str, str]:
        """The user's headers go to the user's site alone, and not in the clear if that was named with https."""
        host, is_secure = _site(url)
        return self._own_headers.get((host, is_secure)) or self._own_headers.get((host, False), {})

    def authorize(self, url: str, authorization: str) -> None:
        self._own_headers[_site(url)] = {**self.own_headers(url), "Authorization": authorization}

    def _headers(self, request: Request, url: URL, referrer: str | None) -> dict[str, str]:
        headers = {}
        if referrer and is_web(referrer) and host_of(referrer) == host_of(request.url):
            headers["Referer"] = str(parse_url(referrer.partition("#")[0]))
        if request.method == "POST":
            headers["Origin"] = str(url.origin())
            headers["Content-Type"] = request.content_type or "application/x-www-form-urlencoded"
        headers.update(self.own_headers(request.url))
        return headers

    async def locate(self, url: URL) -> Host:
        """Refuse a private address that is out of bounds."""
        settings, proxy = self._settings, self.transport.proxy_for(url)
        try:
            addresses = await self.scope.resolve(url.raw_host or "", proxied=proxy is not None)
        except (OSError, UnicodeError):  # The request will say so, after its retries.
            addresses = []
        private = any(map(is_private, addresses))
        ceiling = settings.concurrency or (_PRIVATE_CONCURRENCY if private else _PUBLIC_CONCURRENCY)
        return Host(Pace(ceiling, settings.delay, warm=private), proxy)

    async def _meet(self, url: URL) -> Host:
        host = await self.locate(url)
        if self._settings.obey_robots:
            host.robots = await self._robots(host, url)
            host.pace.least_gap = max(host.pace.least_gap, host.robots.delay)
            if host.robots.delay >= 5:
                log.warning("%s asks for %g s between requests.", url.host, host.robots.delay)
        return host

    async def _robots(self, host: Host, site: URL) -> Robots:
        """A missing file allows everything, and one that cannot be reached nothing (RFC 9309, section 2.3.1)."""
        request = Request(str(site.origin().with_path("/robots.txt")))
        for _ in range(6):
            url = parse_url(request.url)
            holder = host if url.raw_authority == site.raw_authority else await self.locate(url)
            response = await self._persist(holder, request, url, self.own_headers(request.url), urgent=True)
            if response.status >= 500 or response.status == 429:
                reason = f"the site's robots.txt answers {response.status}, which forbids everything"
                raise FetchError(request.url, reason, "Try again later.")
            following = _redirect(request, response)
            if following is None or not is_web(following.url):
                return Robots(response.body if response.status < 300 else b"")
            request = following
        return Robots()

    async def _persist(
        self, host: Host, request: Request, url: URL, headers: Mapping[str, str], urgent: bool
    ) -> Response:
        attempt, stalls, doubted = 0, 0, None
        while True:
            is_last = attempt >= self._settings.retries
            try:
                response = await self._attempt(host, request, url, headers, urgent)
            except NetworkError as error:
                # A dead host or a silent page should not take minutes to report.
                stalls += isinstance(error, StalledError)
                if is_last or stalls > (2 if host.has_answered else 1):
                    raise
            else:
                if response.status in retry.PASSING:
                    if is_last:
                        return response
                elif not _is_cut_short(host, response, doubted):
                    return response
                elif is_last and host.closes_html:
                    raise NetworkError(request.url, "the page broke off before its end", "Try again later.")
                elif is_last:
                    return response
                else:
                    doubted = len(response.body)
            await asyncio.sleep(retry.backoff(attempt))
            attempt += 1

    async def _attempt(
        self, host: Host, request: Request, url: URL, headers: Mapping[str, str], urgent: bool
    ) -> Response:
        began = await host.pace.enter(urgent=urgent)
        while self.floor.is_taken and url.raw_path != "/robots.txt":  # A login may be waiting for that file.
            host.pace.leave()
            await self.floor.wait()
            began = await host.pace.enter(urgent=urgent)
        try:
            if host.closed_until > began:
                raise self._sent_away(request)
            with self.floor:
                response = await self.transport.send(request, url, headers, host.proxy)
            host.has_answered = True
            if response.status in retry.OVERLOADED:
                pause = retry.retry_after(response.headers.get("Retry-After"), response.headers.get("Date"))
                if pause > self._settings.max_wait:
                    host.closed_until = monotonic() + pause
                    raise self._sent_away(request)
                if pause >= 5:
                    log.warning("%s asks for a pause of %.0f s.", url.host, pause)
                host.pace.strained(began, pause)
            else:
                host.pace.answered(began)
            return response
        except StalledError:
            host.pace.strained(began)
            raise
        finally:
            host.pace.leave()

    def _sent_away(self, request: Request) -> RefusedError:
        reason = f"the site asks for a pause of over {self._settings.max_wait:g} s (Retry-After)"
        return RefusedError(request.url, reason, "Try again later, or raise --max-wait.")


def _site(url: str) -> tuple[str, bool]:
    return host_of(url), url[:6].lower() == "https:"


def _is_cut_short(host: Host, response: Response, doubted: int | None) -> bool:
    """With no stated length, a broken connection looks like the end. A second fetch tells the two apart."""
    headers, body = response.headers, response.body
    if "Content-Length" in headers or "Transfer-Encoding" in headers or response.status != 200:
        return False
    if host.closes_html is False or b"<html" not in body[:1000].lower():
        return False
    if b"</html" in body[-200:].lower() or b"</html" in body.lower():
        host.closes_html = True
        return False
    if doubted is not None and host.closes_html is None:
        host.closes_html = False
        return False
    return doubted != len(body)


def _redirect(request: Request, response: Response) -> Request | None:
    target = None
    if response.status in _REDIRECTS:
        target = response.headers.get("Location")
    elif len(body := response.body) < _STUB_BYTES and b"noscript" not in body and (stub := _REFRESH.search(body)):
        target = unescape(stub[1].decode(errors="replace"))
    if not target:
        return None
    try:
        url = urljoin(request.url, target.strip())
    except ValueError:
        raise RefusedError(request.url, "it redirects to an address that is not valid") from None
    if response.status not in (307, 308):
        return Request(url)
    if request.body and (host_of(url) != host_of(request.url) or url[:6] != "https:" == request.url[:6]):
        raise RefusedError(request.url, f"it sends the form on to {host_of(url)}", "Start from that address.")
    return request._replace(url=url)


def _page(url: str, response: Response) -> Page:
    page = Page(response.body, url, response.charset)
    if response.status < 300:
        return readable(page)
    raise status_error(page, response.status, response.headers.get("WWW-Authenticate", ""))


def status_error(page: Page, status: int, challenge: str = "") -> StatusError:
    reason = f"the site answered {status} {responses.get(status, '')}".rstrip()
    return StatusError(page.url or "", reason, _ADVICE.get(status, "Try again later."), status, page, challenge)
