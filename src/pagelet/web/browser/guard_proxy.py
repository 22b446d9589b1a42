"""The proxy on loopback that carries all of Chromium's traffic, so that it passes the HTTP client's address check.

Chromium thus resolves no name itself, and popups, workers and WebSockets have no other way out.
"""

import asyncio
from contextlib import closing, suppress
from secrets import compare_digest, token_hex

from aiohappyeyeballs import addr_to_addr_infos, start_connection
from yarl import URL

from pagelet.errors import PageletError
from pagelet.web.event_loop import cancel_all
from pagelet.web.http.client import Client
from pagelet.web.http.proxies import basic_authorization
from pagelet.web.http.transport import parse_url

USER = REALM = "pagelet"
_HEAD_END = b"\r\n\r\n"
_CHALLENGE = (
    f'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="{REALM}"\r\n'
    "Content-Length: 0\r\nConnection: close"
).encode()
_MAX_HEAD_BYTES = 2**21  # Chromium's limit on a URL.
_FAILURES = (PageletError, OSError, ValueError, EOFError, asyncio.LimitOverrunError)
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class GuardProxy:
    """Use it with `async with`, which gives its URL. Other local processes lack its password, which is new each run."""

    def __init__(self, client: Client) -> None:
        self.password = token_hex(16)
        self._client = client
        self._connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> str:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_MAX_HEAD_BYTES)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await cancel_all(self._connections)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Carry one tunnel or one request. A refusal closes the connection, which Chromium reports as a failure."""
        with suppress(*_FAILURES):
            line, *headers = (await reader.readuntil(_HEAD_END)).decode("latin-1").split("\r\n")[:-2]
            expected = f"Proxy-Authorization: {basic_authorization(USER, self.password)}".encode()
            if not any(compare_digest(header.encode(), expected) for header in headers):
                writer.write(_CHALLENGE + _HEAD_END)
                return
            method, target, version = line.split(" ")
            is_tunnel = method == "CONNECT"
            url = parse_url(f"https://{target}" if is_tunnel else target)
            proxy = self._client.transport.proxy_for(url)
            from_site, to_site = await self._connect(url, proxy)
            with closing(to_site):
                if is_tunnel and not proxy:
                    writer.write(b"HTTP/1.1 200 OK" + _HEAD_END)
                else:
                    target = target if proxy else "/" + target.split("/", 3)[-1]
                    headers = [header for header in headers if not header.lower().startswith("proxy-")]
                    headers += _proxy_authorization(proxy) + ([] if is_tunnel else ["Connection: close"])
                    to_site.write("\r\n".join([f"{method} {target} {version}", *headers]).encode("latin-1") + _HEAD_END)
                upload = asyncio.create_task(_copy(reader, to_site))
                try:
                    if not is_tunnel:
                        await _copy_head(from_site, writer)
                    await _copy(from_site, writer)
                finally:
                    upload.cancel()

    async def _connect(self, url: URL, proxy: str | None) -> _Streams:
        """Connect to the addresses that were checked, or to the user's proxy."""
        addresses = await self._client.scope.resolve(url.raw_host or "", proxied=proxy is not None)
        if proxy:
            via = URL(proxy)
            return await asyncio.open_connection(via.raw_host, via.port, ssl=via.scheme == "https" or None)
        candidates = [info for address in addresses for info in addr_to_addr_infos((address, url.port or 0)) or ()]
        connected = await start_connection(candidates, happy_eyeballs_delay=0.25)
        return await asyncio.open_connection(sock=connected, limit=_MAX_HEAD_BYTES)


def _proxy_authorization(proxy: str | None) -> list[str]:
    if not proxy or not (via := URL(proxy)).user:
        return []
    return [f"Proxy-Authorization: {basic_authorization(via.user or '', via.password or '')}"]


async def _copy_head(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Mark the response as the connection's last. Chromium would else reuse it for a request to any other host."""
    is_interim = True  # Such as 103 Early Hints, which another head follows.
    while is_interim:
        status = await reader.readuntil(b"\n")
        writer.write(status + b"Connection: close\r\n")
        is_interim = status.partition(b" ")[2].startswith(b"1")
        while is_interim and (line := await reader.readuntil(b"\n")):
            writer.write(line)
            if not line.strip():
                break


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
