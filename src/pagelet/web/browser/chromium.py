"""Drives Chromium through Playwright, for pages that scripts build. Its cookies are shared with the HTTP client."""

import asyncio
import json
import os
import re
import shutil
from collections import deque
from contextlib import AsyncExitStack, suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast
from urllib.parse import unquote, urldefrag

from pagelet.errors import MissingExtraError
from pagelet.option_names import option

try:
    from playwright.async_api import BrowserContext, Error, async_playwright
except ImportError as error:
    raise MissingExtraError(option("browser", True), "browser") from error

from pagelet.page import Page
from pagelet.page.forms.form import Values
from pagelet.pagination import next_control, next_request
from pagelet.pagination.next_page import ScriptedChainError, button_after_list
from pagelet.web.browser.click_details import open_details
from pagelet.web.browser.forms import send_form
from pagelet.web.browser.guard_proxy import GuardProxy
from pagelet.web.browser.interception import RequestInterceptor
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.browser.tab import Tab
from pagelet.web.errors import BrowserError, NetworkError, StatusError
from pagelet.web.form_submission import FormStep
from pagelet.web.http import retry
from pagelet.web.http.client import Client
from pagelet.web.http.cookies import Cookie
from pagelet.web.http.transport import USER_AGENT, parse_url
from pagelet.web.settings import Settings
from pagelet.wrapper.catalog import Pager
from pagelet.wrapper.entry import DetailClick

_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MACOS_PATH = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--autofill-server-url=file:///",  # Otherwise each page's forms are described to Google.
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--disable-site-isolation-trials",  # Keeps frames in their tab's process, where requests are intercepted.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # Only the guard proxy resolves names.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # The headless shell's name for the same.
)
_MAX_OPEN_TABS = 8
_CONCURRENT_RENDERS = 4  # Detail pages rendered at once.


def find_browser() -> str | None:
    return os.environ.get("PAGELET_BROWSER") or next(
        filter(None, map(shutil.which, (*_EXECUTABLES, _MACOS_PATH))), None
    )


class Browser:
    def __init__(self, settings: Settings, client: Client, cookies: list[Cookie]) -> None:
        self.tries_buttons = True  # Whether a button of unknown meaning may be clicked, to see if the list grows.
        self.records_requests = False  # Whether each page gets its `exchanges`.
        self._settings = settings
        self._client = client
        self._cookies = cookies
        self._guard = GuardProxy(client)
        self._context: BrowserContext | None = None
        self._starting = asyncio.Lock()
        self._renders = asyncio.Semaphore(min(_CONCURRENT_RENDERS, settings.concurrency or _CONCURRENT_RENDERS))
        self._tabs: deque[Tab] = deque()
        self._idle_tabs: list[Tab] = []
        self._resources = AsyncExitStack()

    async def close(self) -> None:
        with suppress(Exception):  # Ctrl-C reaches Playwright's driver too, and it may be gone.
            await self._resources.aclose()

    async def open(self, url: str, *, anywhere: bool = False) -> Page:
        """Load the page in a tab that stays open for its form and its chain."""
        tab = await self._new_tab(url, anywhere)
        self._tabs.append(tab)
        if len(self._tabs) > _MAX_OPEN_TABS:
            await self._tabs.popleft().close()
        return await self._load(tab, url, anywhere)

    async def render_once(self, url: str, *, anywhere: bool = False) -> Page:
        """Load the page in a tab that is then reused, since opening a tab costs more than loading a page."""
        async with self._renders:
            tab = await self._reuse_tab(url, anywhere)
            try:
                page = await self._load(tab, url, anywhere)
            except BaseException:
                await tab.close()
                raise
            self._idle_tabs.append(tab)
        if page.trouble:
            raise page.trouble.at(url, f"its script got no data ({page.trouble.reason})")
        return page

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        assert isinstance(page, RenderedPage)
        page.tab.interceptor.anywhere, page.tab.interceptor.secret = True, secret
        used = await send_form(page, values, self._client.scope, secret=secret)
        return FormStep(await self._capture(page.tab), used) if used else None

    async def with_details(self, page: RenderedPage, click: DetailClick) -> RenderedPage:
        """The same page, with what each record's control brings up written into the record."""
        await open_details(page.tab, click)
        opened = await self._capture(page.tab)
        opened.redirected_from, opened.is_scrolled = page.redirected_from, page.is_scrolled
        opened.turns, opened.reopen = page.turns, page.reopen
        return opened

    async def turn(self, pager: Pager, page: RenderedPage) -> RenderedPage | None:
        """Click Next or "load more", or else scroll for more, or go to the next URL, or try a button below the list."""
        tab = page.tab
        if tab.window.is_closed():
            tab = await self._new_tab(page.url or "", anywhere=False)
            self._tabs.append(tab)
            await self._load(tab, page.url or "", anywhere=False)
        tab.interceptor.anywhere = False
        control = next_control(page)
        is_clicked = control is not None and await tab.click(control)
        if is_clicked or await tab.scroll():
            next_page = await self._capture(tab)
            next_page.is_scrolled = not is_clicked
        elif not control and (url := _next_url(pager, page)):
            next_page = await self._load(tab, url, anywhere=False)
        elif not control and await self._try_button(tab, page):
            next_page = await self._capture(tab)
        else:
            return None
        next_page.turns, next_page.reopen = page.turns + 1, page.reopen
        return next_page

    async def _try_button(self, tab: Tab, page: Page) -> bool:
        button = button_after_list(page) if self.tries_buttons else None
        return button is not None and await tab.try_for_more(button)

    async def _load(self, tab: Tab, url: str, anywhere: bool) -> RenderedPage:
        tab.interceptor.anywhere = anywhere
        attempt = 0
        while True:
            try:
                await tab.navigate(url)
                return await self._capture(tab)
            except (NetworkError, StatusError) as error:
                pause = error.pause if isinstance(error, StatusError) else 0
                is_permanent = isinstance(error, StatusError) and error.status not in retry.TRANSIENT
                if is_permanent or attempt >= self._settings.retries or pause > self._settings.max_wait:
                    raise
            await asyncio.sleep(max(pause, retry.backoff(attempt)))
            attempt += 1

    async def _capture(self, tab: Tab) -> RenderedPage:
        page = await RenderedPage.capture(tab)
        with tab.translating_errors():
            cookies = await tab.window.context.cookies()
        if self.records_requests:
            page.exchanges = await tab.recorder.exchanges()
            page.cookies = {cookie["name"]: unquote(cookie["value"]) for cookie in cookies}
        self._client.transport.cookies.add(
            Cookie(cookie["name"], cookie["value"], cookie["domain"], cookie["path"], cookie["secure"])
            for cookie in cookies
        )
        return page

    async def _reuse_tab(self, url: str, anywhere: bool) -> Tab:
        if self._idle_tabs:
            tab = self._idle_tabs.pop()
            # Navigating to another fragment of the same URL would load nothing.
            if not tab.window.is_closed() and urldefrag(tab.window.url).url != urldefrag(url).url:
                return tab
            await tab.close()
        return await self._new_tab(url, anywhere)

    async def _new_tab(self, url: str, anywhere: bool) -> Tab:
        self._client.scope.admit(url, anywhere=anywhere)
        await self._client.admit(parse_url(url))
        try:
            async with self._starting:
                self._context = self._context or await self._launch()
            window = await self._context.new_page()
            interceptor = RequestInterceptor(window, self._client)
            await interceptor.attach(self._guard.password)
        except Error as error:
            cause = error.message.splitlines()[0]
            raise BrowserError(
                f"The browser did not start ({cause}). Install Chromium, or set PAGELET_BROWSER."
            ) from None
        # A popup's requests pass the guard proxy, but not the tab's checks of scope and robots.txt.
        window.on("popup", lambda popup: popup.close())
        tab = Tab(window, interceptor, self._settings)
        if self.records_requests:
            window.on("requestfinished", tab.recorder.add)
        return tab

    async def _launch(self) -> BrowserContext:
        profile = Path(self._resources.enter_context(TemporaryDirectory(prefix="pagelet-", ignore_cleanup_errors=True)))
        _trust_authorities(profile)
        guard = await self._resources.enter_async_context(self._guard)
        playwright = await self._resources.enter_async_context(async_playwright())
        # The profile only holds preferences. Pages load in a context of their own, which keeps cookies off the disk.
        launched = await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=os.fspath(self._settings.browser_path or "") or find_browser(),
            args=[*_FLAGS, f"--proxy-server={guard}"],  # Its own requests, as for updates, stop at the guard.
            handle_sigint=False,
        )
        self._resources.push_async_callback(launched.close)
        browser = launched.browser
        assert browser is not None
        context = await browser.new_context(
            proxy={"server": guard, "bypass": "<-loopback>"},
            user_agent=f"Mozilla/5.0 (compatible; {USER_AGENT}) HeadlessChrome/{browser.version}",
            viewport={"width": 1600, "height": 1000},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        context.set_default_timeout(self._settings.timeout * 1000)
        for script in ("page_activity.js", "page_content.js"):
            await context.add_init_script(files(__package__).joinpath(script).read_text("utf-8"))
        for cookie in self._cookies:
            with suppress(Error):  # Skip an invalid cookie, which is likely another site's.
                await context.add_cookies([cast(Any, cookie._asdict())])
        return context


def _next_url(pager: Pager, page: Page) -> str | None:
    with suppress(ScriptedChainError):
        if (request := next_request(pager, page)) and request.method == "GET":
            return request.url
    return None


def _trust_authorities(profile: Path) -> None:
    """Put the certificates of SSL_CERT_FILE into the preference behind Chromium's CACertificates policy."""
    with suppress(OSError):  # OpenSSL ignores a missing file too.
        text = Path(os.environ.get("SSL_CERT_FILE", "")).read_text("latin-1")
        certificates = ["".join(body.split()) for body in re.findall("-BEGIN CERTIFICATE-----([^-]+)", text)]
        (profile / "Default").mkdir()
        (profile / "Default" / "Preferences").write_text(
            json.dumps({"certificates": {"ca_certificates": certificates}})
        )
