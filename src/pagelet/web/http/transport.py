"""Sends one HTTP request, within the limits on time and size. The only module that imports aiohttp."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from importlib.metadata import version
from time import monotonic
from typing import NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from pagelet.option_names import option
from pagelet.page import Request
from pagelet.page.urls import as_sent
from pagelet.web.content_encoding import ACCEPT_ENCODING, decompress
from pagelet.web.errors import FetchError, NetworkError, RefusedError, StalledError
from pagelet.web.http.cookies import CookieStore
from pagelet.web.http.download import Download
from pagelet.web.http.proxies import proxy_for
from pagelet.web.http.robots import PRODUCT
from pagelet.web.response_body_checks import charset_in, too_large
from pagelet.web.scope import Scope, look_up
from pagelet.web.settings import Settings

USER_AGENT = f"{PRODUCT}/{version('pagelet')}"
TRUST_ADVICE = "To trust a private authority, set SSL_CERT_FILE."
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_HEADER_BYTES = 65_536


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def charset(self) -> str | None:
        return charset_in(self.headers.get("Content-Type", ""))


def parse_url(url: str) -> URL:
    try:
        parsed = URL(as_sent(url), encoded=True)  # Requoting would break signed and legacy-encoded parameters.
        if parsed.port and parsed.raw_host:
            return parsed
    except ValueError:
        pass
    raise RefusedError(url, "it is not a valid address", "Check its spelling.")


class Transport:
    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._settings = settings
        self.cookies = CookieStore()
        self._resolver = _GuardedResolver(scope)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=self._resolver, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": USER_AGENT, "Accept": _ACCEPT, "Accept-Encoding": ACCEPT_ENCODING},
            auto_decompress=False,  # aiohttp takes an unfinished stream for a whole one.
            timeout=aiohttp.ClientTimeout(total=None),
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            read_bufsize=2**18,
        )

    async def close(self) -> None:
        await self._session.close()

    def proxy_for(self, url: URL) -> str | None:
        if proxy := proxy_for(url, self._settings.proxy):
            self._resolver.proxies.add(URL(proxy).raw_host)
        return proxy

    async def send(
        self, request: Request, url: URL, headers: Mapping[str, str], proxy: str | None, into: Download | None = None
    ) -> Response:
        """A file's bytes go `into` it as they come, unless they must first be decompressed or seen as a page."""
        chunks: list[bytes] = []
        limits, reads, size, last_chunk_at = self._settings, 0, 0, None
        headers = self.cookies.add_to(headers, url)
        try:
            async with (
                asyncio.timeout(limits.timeout),
                self._session.request(
                    request.method, url, data=request.body, headers=headers, proxy=proxy, allow_redirects=False
                ) as response,
            ):
                self.cookies.receive(response.headers.getall("Set-Cookie", ()), url)
                codings = ",".join(response.headers.getall("Content-Encoding", ()))
                keep: Callable[[bytes], None] = chunks.append
                if into and response.status == 200 and "html" not in response.content_type and not codings:
                    keep = into.write
                while chunk := await response.content.readany():
                    keep(chunk)
                    reads += 1
                    size, last_chunk_at = size + len(chunk), monotonic()
                    if size > limits.max_bytes:
                        raise too_large(request.url, limits.max_bytes)
        except TimeoutError:
            advice = f"If the site is just slow, raise {option('timeout')}."
            if last_chunk_at and reads > 2 and monotonic() - last_chunk_at < limits.timeout / 2:
                raise RefusedError(request.url, f"it was still arriving after {limits.timeout:g} s", advice) from None
            raise StalledError(request.url, f"no answer within {limits.timeout:g} s", advice) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            # Not chained: aiohttp's errors carry the request's headers, and with them its secrets.
            raise _translate(request.url, error) from None
        try:
            body = decompress(b"".join(chunks), codings, request.url, limits.max_bytes)
        except NetworkError:
            if response.status < 300:
                raise
            body = b""  # The status and the headers of a redirect or an error still count.
        return Response(response.status, response.headers, body)


def _translate(url: str, error: Exception) -> FetchError:
    check = "Check the address and your connection."
    match error:
        case aiohttp.ClientConnectorCertificateError():
            problem = getattr(error.certificate_error, "verify_message", "unknown")
            return RefusedError(url, f"its certificate is not valid ({problem})", TRUST_ADVICE)
        case aiohttp.ClientSSLError():
            return RefusedError(url, "no secure connection could be made", "Check whether the site speaks https.")
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return NetworkError(url, "the proxy did not connect", "Check the proxy's address and password.")
        case aiohttp.ClientConnectorDNSError():
            return NetworkError(url, "the host's name was not found", check)
        case aiohttp.ClientConnectorError():
            return NetworkError(url, "the host does not accept connections", check)
        case ValueError():
            return RefusedError(url, "the address or a header is not valid", "Check their spelling.")
    return NetworkError(url, "the answer broke off or was garbled", "Try again later.")


class _GuardedResolver(AbstractResolver):
    """Resolves through the scope, so that the IP addresses that are checked are the ones connected to."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.proxies: set[str | None] = set()

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        addresses = await (look_up(host) if host in self.proxies else self._scope.resolve(host))
        families = [socket.AF_INET6 if ":" in address else socket.AF_INET for address in addresses]
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=socket.AI_NUMERICHOST)
            for address, kind in zip(addresses, families, strict=True)
        ]

    async def close(self) -> None:
        """There is nothing to release."""
