"""A page as the browser rendered it. This module can be imported without Playwright."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Self

from pagelet.page import Page
from pagelet.web.browser.exchange import Exchange
from pagelet.web.errors import FetchError, StatusError

if TYPE_CHECKING:
    from pagelet.web.browser.tab import Tab


class RenderedPage(Page):
    def __init__(self, html: str, url: str, tab: "Tab", trouble: FetchError | None) -> None:
        super().__init__(html, url, "utf-8")
        self.tab = tab
        self.trouble = trouble  # A failed script request, because of which records may be missing.
        self.is_scrolled = False  # Whether it is the previous page, scrolled further down.
        self.exchanges: Sequence[Exchange] = ()  # Since its tab was opened, if requests are recorded.
        self.cookies: dict[str, str] = {}
        self.turns = 0  # Pages since the first of its chain, which `reopen` loads again.
        self.reopen: Callable[[], Awaitable[Page]] | None = None

    @classmethod
    async def capture(cls, tab: "Tab") -> Self:
        """The tab's current page. Raises the error of a navigation that failed."""
        error = tab.interceptor.navigation_error
        if error and not isinstance(error, StatusError):
            raise error
        page = cls(await tab.html(), tab.window.url, tab, tab.interceptor.script_error)
        page.redirected_from = tab.interceptor.redirected_from
        if isinstance(error, StatusError):
            error.page = page
            raise error
        return page

    @property
    def is_denied(self) -> bool:
        return isinstance(self.trouble, StatusError) and self.trouble.status in (401, 403)
