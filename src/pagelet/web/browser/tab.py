"""One browser tab: acting on it as a person would, and waiting until it has finished answering."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from playwright.async_api import Error, Locator
from playwright.async_api import Page as Window

from pagelet.page.forms import FormControl
from pagelet.web.browser.interception import RequestInterceptor
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.content_checks import too_large
from pagelet.web.errors import FetchError, NetworkError, StalledError, StatusError
from pagelet.web.settings import Settings

_PATIENCE = 3.0  # Seconds after the last news from the network, for a page that never rests or never reacts.
_CONTENT = "[location.href, document.body?.innerText, ...[...document.links].map(link => link.href)].join()"


class Tab:
    def __init__(self, window: Window, traffic: RequestInterceptor, settings: Settings) -> None:
        self.window = window
        self.traffic = traffic
        self.has_more_below = False  # The last scroll stopped early, since rows were leaving the page.
        self._settings = settings

    async def close(self) -> None:
        with suppress(Error):
            await self.window.close()

    async def go(self, url: str) -> None:
        self.traffic.pending.clear()
        self.traffic.begin()
        try:
            await self.window.goto(url, wait_until="commit")
        except Error as error:
            if self.traffic.refusal is None:
                raise NetworkError(
                    url, f"the browser could not load it ({_brief(error)})", "Try again later."
                ) from None
        await self.settle()

    async def snapshot(self) -> RenderedPage:
        refusal = self.traffic.refusal
        if refusal and not isinstance(refusal, StatusError):
            raise refusal
        with self.reporting():
            async with asyncio.timeout(self._settings.timeout):
                html = await self.window.content()
        if len(html) > self._settings.max_bytes:
            raise too_large(self.window.url, self._settings.max_bytes)
        page = RenderedPage(html, self.window.url, self, self.traffic.trouble)
        if isinstance(refusal, StatusError):
            refusal.page = page
            raise refusal
        return page

    async def settle(self, before: str | None = None) -> None:
        """Wait until no request, short timer or change is under way, and the content is no longer `before`."""
        traffic, timeout = self.traffic, self._settings.timeout
        deadline = monotonic() + timeout
        while not self.window.is_closed():
            requests, was_busy = traffic.requests, bool(traffic.pending)
            is_idle = await self._ask("window.__pagelet?.isIdle() ?? true")
            if monotonic() > deadline:
                return traffic.give_up(timeout)
            if was_busy or traffic.pending or requests != traffic.requests:
                continue
            if monotonic() - traffic.last_news > _PATIENCE or traffic.refusal:
                return None
            if is_idle and (before is None or requests or await self.content() != before):
                return None
        return None

    async def content(self) -> str:
        return str(await self._ask(_CONTENT))

    async def click(self, selector: str) -> bool:
        """Whether there was such a control to be seen, and pressing it changed the page."""
        with self.reporting():
            target = self.window.locator(selector).first
            if not await target.is_visible():
                return False
            before = await self.content()
            self.traffic.begin()
            await self.press(target)
        await self.settle(before)
        return await self._has_moved_on(before)

    async def scroll(self) -> bool:
        """Whether scrolling down changed the page."""
        before = await self.content()
        self.traffic.begin()
        self.has_more_below = bool(await self._ask("window.__pagelet?.scrollOn()"))
        await self.settle()
        return await self._has_moved_on(before)

    async def press(self, target: Locator) -> None:
        try:
            await target.click(timeout=1000, trial=True)
        except Error:  # A consent banner or a styled label covers it.
            await target.dispatch_event("click")
        else:
            await target.click(no_wait_after=True)

    async def put(self, group: list[FormControl], values: list[str]) -> None:
        """Make the controls hold these values, with the events that a person's doing so would fire."""
        first = self.find(group[0])
        if group[0].kind == "select":
            await first.select_option(values, force=True)
        elif group[0].is_tick:
            for control in group:
                is_wanted = control.value in values
                if await self.find(control).is_checked() != is_wanted and (is_wanted or control.kind == "checkbox"):
                    await self.find(control).dispatch_event("click")
        elif await first.is_visible() and await first.is_editable():
            await first.fill(values[0])
            await first.press("End")  # Some pages listen for keys, not for input.
        else:
            await first.evaluate("(input, value) => { input.value = value }", values[0])

    def find(self, control: FormControl) -> Locator:
        return self.window.locator(control.element.css_path()).first

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Playwright's errors are not chained: their log quotes what was typed."""
        try:
            yield
        except Error as error:
            raise FetchError(self.window.url, f"the browser failed ({_brief(error)})", "Try again.") from None
        except TimeoutError:
            raise StalledError(self.window.url, "its scripts never let go", "Raise --timeout.") from None

    async def _has_moved_on(self, before: str) -> bool:
        if self.traffic.refusal or self.traffic.trouble or self.window.is_closed():
            return True
        return await self.content() != before

    async def _ask(self, expression: str) -> object:
        """None while the tab is between two documents."""
        with self.reporting(), suppress(Error):
            async with asyncio.timeout(self._settings.timeout):
                return await self.window.evaluate(expression)
        return None


def _brief(error: Error) -> str:
    return error.message.splitlines()[0].partition(": ")[2].partition(" at ")[0]
