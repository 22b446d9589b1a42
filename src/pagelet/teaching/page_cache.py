"""The pages that teaching has seen. Each is fetched and outlined once, however often the learner starts over."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress

from pagelet.errors import PageError
from pagelet.learning.examples import Example
from pagelet.learning.parents import Parent
from pagelet.page import Page, Request
from pagelet.page.outline import Outline
from pagelet.pagination.learn import learn_pager
from pagelet.web import FetchError, Session
from pagelet.wrapper.catalog import Pager

MOST_STARTS = 500  # Of a large folder or archive, to look for the examples in.
CHAIN_PAGES = 3
MOST_TURNS = 50  # Further result pages, to find a record whose address is known.
ALIKE = 0.6


class PageCache:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.renders_details = session.entry.browser_details
        self.failures: dict[str, FetchError] = {}
        self._starts: list[Page] = []
        self._fetched: dict[tuple[str, bool], Page | None] = {}
        self._chains: dict[Page, tuple[list[Page], Pager]] = {}
        self._later: dict[Page, Page | None] = {}
        self._outlines: dict[Page, Outline] = {}

    def parent(self, page: Page, example: Example | None = None) -> Parent:
        if page not in self._outlines:
            self._outlines[page] = Outline(page)
        return Parent.of(self._outlines[page], example)

    async def starts(self) -> list[Page]:
        """The sources' first pages. Among several, one that is empty or binary is passed over."""
        if not self._starts:
            refusals: list[PageError | FetchError] = []
            for start in self.session.starts[:MOST_STARTS]:
                try:
                    page = await self.session.open(start)
                    page.require_text()
                except (PageError, FetchError) as error:
                    if not start.is_standalone:
                        raise
                    refusals.append(error)
                else:
                    self._starts.append(page)
            if not self._starts:
                raise refusals[0]
        return self._starts

    async def chain(self, first: Page) -> tuple[list[Page], Pager]:
        """The chain's first pages, from this one on, and its pager."""
        if first not in self._chains:
            pages = [first]
            with suppress(FetchError):  # The pages so far will do.
                while len(pages) < CHAIN_PAGES:
                    following = await self.session.turn(learn_pager(pages), pages[-1])
                    if following is None or any(self._is_same(following, page) for page in pages):
                        break
                    pages.append(following)
            self._chains[first] = pages, learn_pager(pages)
        return self._chains[first]

    async def result_pages(self, first: Page) -> AsyncIterator[Page]:
        """The chain's first pages, and then further ones for as long as they are asked for."""
        pages, pager = await self.chain(first)
        for page in pages:
            yield page
        for _ in range(MOST_TURNS):
            if page not in self._later:
                self._later[page] = None
                with suppress(FetchError):
                    self._later[page] = await self.session.turn(pager, page)
            following = self._later[page]
            if following is None or self._is_same(following, page):
                return
            page = following
            yield page

    def _is_same(self, one: Page, other: Page) -> bool:
        return self.parent(one).texts == self.parent(other).texts

    async def fetch(self, url: str, referrer: Page, *, anywhere: bool = False, render: bool = False) -> Page | None:
        """None for a page that cannot be had; `failures` says why."""
        key = url, render or self.renders_details
        if key not in self._fetched or (anywhere and url in self.failures):
            try:
                page = await self.session.fetch(Request(url), referrer.url, anywhere=anywhere, render=key[1])
            except FetchError as error:
                self.failures[url] = error
                self._fetched[key] = None
            else:
                self.failures.pop(url, None)
                self._fetched[key] = page
        return self._fetched[key]

    async def fetch_all(self, links: Iterable[tuple[str, Page]], *, anywhere: bool = False) -> list[Page | None]:
        """Several records may share a page, which is then fetched once."""
        pairs = list(links)
        await asyncio.gather(*(self.fetch(url, page, anywhere=anywhere) for url, page in dict(pairs).items()))
        return [self.seen(url) for url, _ in pairs]

    def result_page(self, url: str) -> Page | None:
        """A first page, or one of a chain, that is already at hand."""
        at_hand = [*self._starts, *(page for pages, _ in self._chains.values() for page in pages)]
        return next((page for page in at_hand if page.url == url), None)

    def fetched(self) -> list[Page]:
        return [page for page in self._fetched.values() if page]

    def are_alike(self, model: Page, other: Page) -> bool:
        """Whether the other page has most of the model's kinds of element."""
        own, others = ({(node.name, node.get("class")) for node in self.parent(page).nodes} for page in (model, other))
        return len(own & others) >= ALIKE * len(own)

    def seen(self, url: str) -> Page | None:
        return self._fetched.get((url, self.renders_details))
