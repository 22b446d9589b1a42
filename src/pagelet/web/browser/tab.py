"""One browser tab: navigates, clicks, scrolls and types, and waits for the page to settle."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from playwright.async_api import Error, Locator
from playwright.async_api import Page as Window

from pagelet.option_names import option
from pagelet.page.forms.form import FormControl
from pagelet.web.browser.exchange import SentControl
from pagelet.web.browser.interception import RequestInterceptor
from pagelet.web.browser.recorder import ExchangeRecorder
from pagelet.web.errors import FetchError, NetworkError, StalledError
from pagelet.web.response_body_checks import too_large
from pagelet.web.settings import Settings

_QUIET_TIMEOUT = 3.0  # Seconds without network activity after which a busy or unchanged page counts as settled.
_LONGEST_POLL = 0.3  # Seconds. In a longer poll the machine was held up, and the page's scripts with it.


class Tab:
    def __init__(self, window: Window, interceptor: RequestInterceptor, settings: Settings) -> None:
        self.window = window
        self.interceptor = interceptor
        self.has_more_below = False  # The last scroll stopped early, since rows were leaving the page.
        self.recorder = ExchangeRecorder(settings)
        self.sent: dict[str, SentControl] = {}  # What the search's controls were set to, by the user's names.
        self.click_control: dict[str, object] | None = None
        self.details: list[str] = []  # The markup that a click brought up, for each of the `detail_records`.
        self.detail_records: list[str] = []
        self._settings = settings

    async def close(self) -> None:
        with suppress(Error):
            await self.window.close()

    async def navigate(self, url: str) -> None:
        self.interceptor.pending.clear()
        self.recorder.clear()
        self.click_control, self.details, self.detail_records = None, [], []
        self.interceptor.begin_action()
        try:
            await self.window.goto(url, wait_until="commit")
        except Error as error:
            if self.interceptor.navigation_error is None:
                raise NetworkError(
                    url, f"the browser could not load it ({_summary(error)})", "Try again later."
                ) from None
        await self.settle()

    async def html(self) -> str:
        """With the content of open shadow roots, and the details that clicks brought up."""
        html: str | None = await self.call("html", {"click": self.click_control, "details": self.details})
        with self.translating_errors():
            async with asyncio.timeout(self._settings.timeout):
                html = html or await self.window.content()
        if len(html) > self._settings.max_bytes:
            raise too_large(self.window.url, self._settings.max_bytes)
        return html

    async def settle(self, before: str | None = None) -> None:
        """Wait until no request, short timer or change is under way, and the content is no longer `before`."""
        interceptor, timeout = self.interceptor, self._settings.timeout
        deadline, quiet = monotonic() + timeout, 0.0
        while not self.window.is_closed():
            began, requests, was_busy = monotonic(), interceptor.requests, bool(interceptor.pending)
            is_idle = await self._evaluate("window.__pagelet?.isIdle() ?? true")
            if monotonic() > deadline:
                return interceptor.abandon_pending(timeout)
            quiet = min(quiet + min(monotonic() - began, _LONGEST_POLL), monotonic() - interceptor.last_activity)
            if was_busy or interceptor.pending or requests != interceptor.requests:
                continue
            if quiet > _QUIET_TIMEOUT or interceptor.navigation_error:
                return None
            if is_idle and (before is None or requests or await self.content() != before):
                return None
        return None

    async def content(self) -> str:
        return str(await self._evaluate("window.__pageletContent?.text()"))

    async def click(self, selector: str) -> bool:
        """Click the control. Returns whether it was visible and the click changed the page."""
        with self.translating_errors():
            target = self.window.locator(selector).first
            if not await target.is_visible():
                return False
            before = await self.content()
            self.interceptor.begin_action()
            await self.press(target)
        await self.settle(before)
        return await self._has_changed(before)

    async def try_for_more(self, selector: str) -> bool:
        """Click a control that may do anything, allowing only scripts' requests that read. True if the page grew."""
        path, before = self.window.url.partition("?")[0], await self.content()
        self.interceptor.is_read_only = self.interceptor.stays = True
        try:
            await self.click(selector)
        finally:
            self.interceptor.is_read_only = self.interceptor.stays = False
        return self.window.url.partition("?")[0] == path and len(await self.content()) > len(before)

    async def scroll(self) -> bool:
        """Scroll down. Returns whether that changed the page."""
        before = await self.content()
        self.interceptor.begin_action()
        self.has_more_below = bool(await self._evaluate("window.__pagelet?.scrollOn()"))
        await self.settle()
        return await self._has_changed(before)

    async def press(self, target: Locator) -> None:
        try:
            await target.click(timeout=1000, trial=True)
        except Error:  # A consent banner or a styled label covers it.
            await target.dispatch_event("click")
        else:
            await target.click(no_wait_after=True)

    async def set_values(self, group: list[FormControl], values: list[str]) -> None:
        """Set the controls' values, firing the events that a user's input would."""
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

    async def call(self, function: str, argument: object = None) -> Any:
        """Call a function of page_content.js."""
        with self.translating_errors():
            async with asyncio.timeout(self._settings.timeout):
                return await self.window.evaluate(f"value => window.__pageletContent?.{function}(value)", argument)

    def find(self, control: FormControl) -> Locator:
        return self.window.locator(control.element.css_path()).first

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Playwright's errors are not chained: their log quotes what was typed."""
        try:
            yield
        except Error as error:
            raise FetchError(self.window.url, f"the browser failed ({_summary(error)})", "Try again.") from None
        except TimeoutError:
            raise StalledError(self.window.url, "its scripts never let go", f"Raise {option('timeout')}.") from None

    async def _has_changed(self, before: str) -> bool:
        if self.interceptor.navigation_error or self.interceptor.script_error or self.window.is_closed():
            return True
        return await self.content() != before

    async def _evaluate(self, expression: str) -> object:
        """Evaluate JavaScript. Returns None while the tab is between two documents."""
        with self.translating_errors(), suppress(Error):
            async with asyncio.timeout(self._settings.timeout):
                return await self.window.evaluate(expression)
        return None


def _summary(error: Error) -> str:
    return error.message.splitlines()[0].partition(": ")[2].partition(" at ")[0]
