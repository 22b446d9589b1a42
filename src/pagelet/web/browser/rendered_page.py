"""A page as a browser showed it."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from pagelet.page import Page
from pagelet.web.errors import FetchError, StatusError

if TYPE_CHECKING:
    from pagelet.web.browser.tab import Tab


class RenderedPage(Page):
    def __init__(self, html: str, url: str, tab: "Tab", trouble: FetchError | None) -> None:
        super().__init__(html, url, "utf-8")
        self.tab = tab
        self.trouble = trouble  # A request of its scripts that failed, so that it may lack records.
        self.is_scrolled = False  # It is the page before, further down.
        self.turns = 0  # Since the first page of its chain, which `reopen` gives again.
        self.reopen: Callable[[], Awaitable[Page]] | None = None

    @property
    def is_denied(self) -> bool:
        return isinstance(self.trouble, StatusError) and self.trouble.status in (401, 403)
