"""The position of a crawl in one chain of result pages."""

from contextlib import suppress

from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.dupefilter import page_digest
from pagelet.web.crawling.extract_and_verify import ExtractedPage, PageReader
from pagelet.web.crawling.page_guess import guess_next
from pagelet.web.crawling.resume_journal import ResultPage
from pagelet.web.errors import FetchError
from pagelet.web.session import Session
from pagelet.wrapper.catalog import Pager

_IDLE_SCROLLS = 50  # Screens in a row with no new record.


class ChainCursor:
    """The current page of a chain, and moving on from it."""

    def __init__(self, session: Session, reader: PageReader, page: Page) -> None:
        """`page` is the chain's first."""
        self.login = session.logins  # The login under which the search was made.
        self.first = self._extracted = reader.read(page, None, is_results=True)
        self.page, self.number = page, 1
        self._session = session
        self._reader = reader
        self._chain = self.first.page_result.chain
        self._next: Page | None = None  # If it is fetched already.

    @property
    def pager(self) -> Pager:
        return self._chain.pager if self._chain else Pager()

    def read(self, page: Page | None = None) -> ExtractedPage:
        """The current page's records, or another's. The latest page is not extracted and verified twice."""
        if (page or self.page) is self._extracted.page:
            return self._extracted
        extracted = self._extracted = self._reader.read(page or self.page, self._chain, is_results=True)
        values, at_first = extracted.page_result.values, self.first.page_result.values
        if len(values) < len(at_first):  # Fields outside the chain hold for all of its pages.
            values.update({name: value for name, value in at_first.items() if name not in values})
            self._reader.extractor.records(values)
        return extracted

    def digest(self, extracted: ExtractedPage, size: int | None = None) -> int:
        """The digest of the page's records, or of the first `size` of them."""
        return page_digest((extracted.records or [])[:size], extracted.page_result.links, self._reader.identifier)

    async def peek(self) -> Page | None:
        """The next page, without moving on to it."""
        if self._next is None and self._chain:
            following = await self._session.turn(self._chain.pager, self.page)
            for _ in range(_IDLE_SCROLLS):
                if not (following and self._scrolled_to_nothing_new(following)):
                    break
                following = await self._session.turn(self._chain.pager, following)
            self._next = following
        return self._next

    async def guess(self, before: Page | None, size: int) -> Page | None:
        """The next page, if the requests for this one and the one `before` tell its number. `size` is a page's."""
        is_rendered = isinstance(self.page, RenderedPage)
        if self._next is None and not is_rendered and (request := guess_next(self.pager, before, self.page, size)):
            self._reader.probes.spare -= 1
            self._next = await self._session.probe_request(request, self.page.url or "")
        return self._next

    async def turn(self) -> bool:
        if following := await self.peek():
            self.page, self.number, self._next = following, self.number + 1, None
        return following is not None

    async def catch_up(self, goal: ResultPage) -> None:
        """Go straight to the last page that was read if its URL still gives it, and else page by page."""
        if not self._session.entry.browser and goal.number > self.number + 1:
            with suppress(FetchError):
                extracted = self.read(await self._session.fetch(Request(goal.url)))
                if self.digest(extracted) == goal.digest:
                    self.page, self.number, self._next = extracted.page, goal.number, None
        while self.number < goal.number:
            if not await self.turn():
                raise FetchError(
                    goal.url, "the chain no longer reaches this page", f"Run again without {option('resume')}."
                )

    def _scrolled_to_nothing_new(self, page: Page) -> bool:
        """What left the page was a slide or an advertisement, and the list goes on further down."""
        extract = self._reader.extractor.extract
        is_midway = isinstance(page, RenderedPage) and page.is_scrolled and page.tab.has_more_below
        return is_midway and extract(page) == extract(self.page)
