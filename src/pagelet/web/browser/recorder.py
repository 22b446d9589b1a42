"""Records a tab's requests and their answers while a page is learned."""

import asyncio
from contextlib import suppress
from typing import Literal

from playwright.async_api import Error
from playwright.async_api import Request as BrowserRequest

from pagelet.page import Page, Request
from pagelet.page.urls import is_web
from pagelet.pagination.urls import same_origin
from pagelet.web.browser.exchange import Exchange
from pagelet.web.settings import Settings

MAX_EXCHANGES = 300
_KINDS: dict[str, Literal["document", "script", "data"]] = {
    "document": "document",
    "script": "script",
    "xhr": "data",
    "fetch": "data",
}


class ExchangeRecorder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._reads: list[asyncio.Task[Exchange | None]] = []

    def add(self, request: BrowserRequest) -> None:
        """The body is read at once, since the browser drops it when the tab goes on."""
        if request.resource_type in _KINDS and is_web(request.url) and len(self._reads) < MAX_EXCHANGES:
            self._reads.append(asyncio.create_task(self._read(request)))

    def clear(self) -> None:
        self._reads = []

    async def exchanges(self) -> list[Exchange]:
        """Those that succeeded, in the order in which they ended."""
        return list(filter(None, await asyncio.gather(*self._reads)))

    async def _read(self, sent: BrowserRequest) -> Exchange | None:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self._settings.timeout):
                kind = _KINDS[sent.resource_type]
                if kind == "script" and "?" not in sent.url and not same_origin(sent.url, sent.frame.url):
                    return None
                response = await sent.response()
                if response is None or not response.ok:
                    return None
                body = b"" if response.status == 204 else await response.body()
                set_cookies = await response.header_values("set-cookie")
                headers = {name.title(): value for name, value in response.headers.items()}
                content_type = sent.headers.get("content-type")
                request = Request(
                    sent.url, sent.method, sent.post_data_buffer, content_type, tuple(sent.headers.items())
                )
                page = Page(body[: self._settings.max_bytes], sent.url, "utf-8", headers)
                kind = "data" if kind == "script" and page.is_document else kind  # JSONP.
                return Exchange(kind, request, page, frozenset(line.partition("=")[0] for line in set_cookies))
        return None
