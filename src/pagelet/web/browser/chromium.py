"""Chromium, through Playwright, for pages that scripts build. It shares its cookies with plain HTTP."""

import asyncio
import os
import re
import shutil
from collections import deque
from contextlib import AsyncExitStack, suppress
from importlib.resources import files
from typing import Any, cast
from urllib.parse import unquote, urldefrag, urlsplit

from pagelet.errors import MissingExtraError, PageletError

try:
    from playwright.async_api import BrowserContext, Error, ProxySettings, WebSocketRoute, async_playwright
except ImportError as error:
    raise MissingExtraError("--browser", "browser") from error

from pagelet.page import Page
from pagelet.page.forms import Values
from pagelet.pagination import next_control, next_request
from pagelet.pagination.next_page import ScriptedChainError
from pagelet.web.browser.forms import send_form
from pagelet.web.browser.interception import RequestInterceptor
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.browser.tab import Tab
from pagelet.web.errors import FetchError, NetworkError, StatusError
from pagelet.web.form_submission import FormStep
from pagelet.web.http import retry
from pagelet.web.http.client import Client
from pagelet.web.http.cookies import Cookie
from pagelet.web.http.transport import USER_AGENT, parse_url
from pagelet.web.settings import Settings
from pagelet.wrapper.catalog import Pager

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--disable-site-isolation-trials",  # Frames stay in their tab's process, where `Traffic` sees their requests.
)
_OPEN_TABS = 8
_GLANCES = 4  # Detail pages rendered at once.


class BrowserError(PageletError):
    """Chromium cannot be found or started."""


def find_browser() -> str | None:
    return os.environ.get("PAGELET_BROWSER") or next(filter(None, map(shutil.which, (*_NAMES, _MAC))), None)


class Browser:
    def __init__(self, settings: Settings, client: Client, cookies: list[Cookie]) -> None:
        self._settings = settings
        self._client = client
        self._cookies = cookies
        self._context: BrowserContext | None = None
        self._starting = asyncio.Lock()
        self._glances = asyncio.Semaphore(min(_GLANCES, settings.concurrency or _GLANCES))
        self._tabs: deque[Tab] = deque()
        self._spare: list[Tab] = []
        self._resources = AsyncExitStack()

    async def close(self) -> None:
        with suppress(Exception):  # Ctrl-C reaches Playwright's driver too, and it may be gone.
            await self._resources.aclose()

    async def open(self, url: str, *, anywhere: bool = False) -> Page:
        """The page, in a tab that stays open for its form and its chain."""
        tab = await self._new_tab(url, anywhere)
        self._tabs.append(tab)
        if len(self._tabs) > _OPEN_TABS:
            await self._tabs.popleft().close()
        return await self._load(tab, url, anywhere)

    async def glance(self, url: str, *, anywhere: bool = False) -> Page:
        """The page, in a tab that is then free for another: a new tab costs more than a page."""
        async with self._glances:
            tab = await self._spare_tab(url, anywhere)
            try:
                page = await self._load(tab, url, anywhere)
            except BaseException:
                await tab.close()
                raise
            self._spare.append(tab)
        if page.trouble:
            raise FetchError(url, f"its script got no data ({page.trouble.reason})", page.trouble.advice)
        return page

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        assert isinstance(page, RenderedPage)
        page.tab.traffic.anywhere, page.tab.traffic.secret = True, secret
        used = await send_form(page, values, self._client.scope, secret=secret)
        return FormStep(await self._look(page.tab), used) if used else None

    async def turn(self, pager: Pager, page: RenderedPage) -> RenderedPage | None:
        """Press Next or "load more"; or else scroll for more; or else go to the next address."""
        tab = page.tab
        if tab.window.is_closed():
            tab = await self._new_tab(page.url or "", anywhere=False)
            self._tabs.append(tab)
            await self._load(tab, page.url or "", anywhere=False)
        tab.traffic.anywhere = False
        control = next_control(page)
        is_clicked = control is not None and await tab.click(control)
        if is_clicked or await tab.scroll():
            following = await self._look(tab)
            following.is_scrolled = not is_clicked
        elif not control and (url := _next_address(pager, page)):
            following = await self._load(tab, url, anywhere=False)
        else:
            return None
        following.turns, following.reopen = page.turns + 1, page.reopen
        return following

    async def _load(self, tab: Tab, url: str, anywhere: bool) -> RenderedPage:
        tab.traffic.anywhere = anywhere
        attempt = 0
        while True:
            try:
                await tab.go(url)
                return await self._look(tab)
            except (NetworkError, StatusError) as error:
                pause = error.pause if isinstance(error, StatusError) else 0
                is_lasting = isinstance(error, StatusError) and error.status not in retry.PASSING
                if is_lasting or attempt >= self._settings.retries or pause > self._settings.max_wait:
                    raise
            await asyncio.sleep(max(pause, retry.backoff(attempt)))
            attempt += 1

    async def _look(self, tab: Tab) -> RenderedPage:
        page = await tab.snapshot()
        with tab.reporting():
            cookies = await tab.window.context.cookies()
        self._client.transport.add_cookies(
            Cookie(one["name"], one["value"], one["domain"], one["path"], one["secure"]) for one in cookies
        )
        return page

    async def _spare_tab(self, url: str, anywhere: bool) -> Tab:
        if self._spare:
            tab = self._spare.pop()
            # Going to another fragment of the same address would load nothing.
            if not tab.window.is_closed() and urldefrag(tab.window.url).url != urldefrag(url).url:
                return tab
            await tab.close()
        return await self._new_tab(url, anywhere)

    async def _new_tab(self, url: str, anywhere: bool) -> Tab:
        self._client.scope.admit(url, anywhere=anywhere)
        host = await self._client.admit(parse_url(url))
        try:
            async with self._starting:
                self._context = self._context or await self._launch(host.proxy)
            window = await self._context.new_page()
            traffic = RequestInterceptor(window, self._client)
            await traffic.attach()
        except Error as error:
            cause = error.message.splitlines()[0]
            raise BrowserError(
                f"The browser did not start ({cause}). Install Chromium, or set PAGELET_BROWSER."
            ) from None
        # A window that a page opens would escape `Traffic`.
        window.on("popup", lambda popup: popup.close())
        return Tab(window, traffic, self._settings)

    async def _launch(self, proxy: str | None) -> BrowserContext:
        playwright = await self._resources.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(
            executable_path=os.fspath(self._settings.browser_path or "") or find_browser(),
            args=_FLAGS,
            proxy=_proxy_settings(proxy) if proxy else None,
            handle_sigint=False,
        )
        self._resources.push_async_callback(browser.close)
        context = await browser.new_context(
            user_agent=f"Mozilla/5.0 (compatible; {USER_AGENT}) HeadlessChrome/{browser.version}",
            viewport={"width": 1600, "height": 1000},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        context.set_default_timeout(self._settings.timeout * 1000)
        await context.add_init_script(files(__package__).joinpath("page_activity.js").read_text("utf-8"))
        await context.route_web_socket(re.compile(""), self._vet_socket)
        for one in self._cookies:
            with suppress(Error):  # One odd cookie, likely another site's, spoils no others.
                await context.add_cookies([cast(Any, one._asdict())])
        return context

    async def _vet_socket(self, socket: WebSocketRoute) -> None:
        """`Traffic` does not see WebSockets, and they too must stay away from private addresses."""
        with suppress(Error):
            try:
                await self._client.locate(parse_url(socket.url))
            except FetchError:
                await socket.close()
            else:
                socket.connect_to_server()


def _next_address(pager: Pager, page: Page) -> str | None:
    with suppress(ScriptedChainError):
        if (request := next_request(pager, page)) and request.method == "GET":
            return request.url
    return None


def _proxy_settings(proxy: str) -> ProxySettings:
    parts = urlsplit(proxy)
    server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return {"server": server, "username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
