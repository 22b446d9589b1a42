"""Caches the pages used for learning, so that each is fetched and parsed once however often the learner restarts."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pagelet.errors import PageError
from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.page import Page, Request
from pagelet.page.element_tree import Outline, TextNode
from pagelet.page.urls import is_web
from pagelet.pagination import data_pager
from pagelet.pagination.learn import learn_pager, possible_pagers
from pagelet.pagination.urls import without_parameter
from pagelet.web import FetchError, Session
from pagelet.wrapper.catalog import Pager

MAX_START_PAGES = 500  # Pages of a large folder or archive to search for the examples.
MAX_START_URLS = 50  # The same for a list of URLs or a sitemap.
FEW_URLS = 5  # Each of so few was chosen, and must work.
CHAIN_PAGES = 3
MAX_PAGER_TRIALS = 40  # Requests to find how a JSON or XML list goes on.
MAX_CONTROL_TRIALS = 3  # The same for a page.
MIN_ROWS = 3
MAX_LATER_PAGES = 50  # Further result pages to search for a record whose URL is known.
MIN_SHARED_ELEMENTS = 0.6


class RequestHints(NamedTuple):
    """What a browser was seen to do on this site."""

    pagers: tuple[Pager, ...] = ()
    detail_urls: tuple[str, ...] = ()


class PageCache:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.renders_details = session.entry.browser_details
        self.reads_payloads = False  # Whether the result pages' records are in the JSON that they embed.
        self.example_texts: set[str] = set()  # They tell a document's records from its other lists.
        self.hints = RequestHints()
        self.failures: dict[str, FetchError] = {}
        self.probes: dict[str, Page | None] = {}  # Other searches and the home page, by keyword or URL.
        self._starts: list[Page] = []
        self._fetched: dict[tuple[str, bool], Page | None] = {}
        self._chains: dict[Page, tuple[list[Page], Pager]] = {}
        self._later: dict[Page, Page | None] = {}
        self._outlines: dict[Page, Outline] = {}

    def parent(self, page: Page, example: Example | None = None) -> Parent:
        if page not in self._outlines:
            page.use_data(page.is_document or (self.reads_payloads and page in self._starts))
            self._outlines[page] = Outline(page)
        return Parent.of(self._outlines[page], example)

    async def starts(self) -> list[Page]:
        """The sources' first pages. Among several, an empty or binary one is skipped."""
        if not self._starts:
            errors: list[PageError | FetchError] = []
            await self.session.read_sitemaps()
            starts = self.session.starts
            for start in starts[: MAX_START_URLS if is_web(starts[0].source) else MAX_START_PAGES]:
                try:
                    page = await self.session.open(start)
                    page.require_text()
                except (PageError, FetchError) as error:
                    if not start.is_standalone and len(starts) <= FEW_URLS:
                        raise
                    errors.append(error)
                else:
                    self._starts.append(page)
            if not self._starts:
                raise errors[0]
        return self._starts

    async def chain(self, first: Page) -> tuple[list[Page], Pager]:
        """The chain's first pages, from this one on, and its pager."""
        if first not in self._chains:
            pages, tried = [first], await self._data_pager(first) or await self._tried_pager(first)
            with suppress(FetchError):  # The pages fetched so far are enough.
                async for page in self.session.next_pages(lambda: tried or learn_pager(pages), first, self._texts):
                    pages.append(page)
                    if len(pages) == CHAIN_PAGES:
                        break
            self._chains[first] = pages, tried or learn_pager(pages)
        return self._chains[first]

    async def _data_pager(self, first: Page) -> Pager | None:
        """The first candidate that is seen to continue a JSON or XML list. Parameters are guessed only on a search."""
        for pager in self.hints.pagers if first in self._starts else ():
            with suppress(FetchError):
                if (following := await self.session.try_turn(pager, first)) and self._goes_on(pager, first, following):
                    return pager
        if self.parent(first).page.document is None or (not first.is_document and learn_pager([first]).means):
            return None
        may_guess = first in self._starts and is_web(first.url or "") and is_web(self.session.starts[0].source)
        lists = data_pager.likely_lists(first, self.example_texts)
        for pager in islice(data_pager.candidates(first, lists), MAX_PAGER_TRIALS):
            with suppress(FetchError):
                if (may_guess or pager.means == "link") and (following := await self.session.try_turn(pager, first)):
                    following.use_data(True)
                    goes_on = data_pager.continues(pager, lists, first, following)
                    if goes_on and await self._is_paging(pager, first, following):
                        return data_pager.aligned(pager, first, following)
        evident = data_pager.evident_pager(first)
        return data_pager.stated_position(first, lists[0]) if may_guess and lists and not evident.means else None

    async def _tried_pager(self, first: Page) -> Pager | None:
        """Where no control looks like Next: one that is seen to give other rows of the same list."""
        if first.is_document or self.session.entry.browser or learn_pager([first]).means:
            return None
        for pager in islice(dict.fromkeys(possible_pagers(first)), MAX_CONTROL_TRIALS):
            with suppress(FetchError):
                if (following := await self.session.try_turn(pager, first)) and self._has_other_rows(first, following):
                    return pager
        return None

    def _has_other_rows(self, first: Page, following: Page) -> bool:
        """Whether most of the new text is where the first page has rows: ones that have gone, or most of its text."""
        before, after = self._texts(first), self._texts(following)
        new = Counter(_tag_path(run) for run in self.parent(following).runs if run.text not in before)
        runs = self.parent(first).runs
        gone = Counter(_tag_path(run) for run in runs if run.text not in after)
        has_replaced = 2 * sum(count for path, count in new.items() if gone[path] >= MIN_ROWS) > new.total()
        is_longer = 2 * sum(len(run.text) for run in runs if _tag_path(run) in new) > sum(len(run.text) for run in runs)
        return has_replaced or (is_longer and new.total() >= MIN_ROWS)

    def _goes_on(self, pager: Pager, first: Page, following: Page) -> bool:
        if first.is_document:
            return data_pager.continues(pager, data_pager.likely_lists(first, self.example_texts), first, following)
        return self._texts(following) != self._texts(first)

    async def _is_paging(self, pager: Pager, first: Page, following: Page) -> bool:
        """With no page number, a list begins as it does with the first. With no filter, it has other records."""
        if not data_pager.may_be_a_filter(pager, first, following):
            return True
        url = without_parameter(first.url or "", pager.parameter or "")
        bare = await self.fetch(url, first) if url != first.url else None
        return bare is not None and data_pager.has_same_list(first, bare)

    async def result_pages(self, first: Page) -> AsyncIterator[Page]:
        """Yields the chain's first pages, and then fetches further ones on demand."""
        pages, pager = await self.chain(first)
        for page in pages:
            yield page
        for _ in range(MAX_LATER_PAGES):
            if page not in self._later:
                self._later[page] = None
                with suppress(FetchError):
                    self._later[page] = await self.session.turn(pager, page)
            following = self._later[page]
            if following is None or self._texts(following) == self._texts(page):
                return
            page = following
            yield page

    def _texts(self, page: Page) -> frozenset[str]:
        page.use_data(page.is_document or self.reads_payloads)
        return self.parent(page).texts

    async def fetch(self, url: str, referrer: Page, *, anywhere: bool = False, render: bool = False) -> Page | None:
        """Returns None if the page cannot be fetched; `failures` has the reason."""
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
        """The start page or chain page with this URL, if it is cached."""
        cached = [*self._starts, *(page for pages, _ in self._chains.values() for page in pages)]
        return next((page for page in cached if page.url == url), None)

    def fetched(self) -> list[Page]:
        return [page for page in self._fetched.values() if page]

    def are_alike(self, model: Page, other: Page) -> bool:
        """Whether the other page has most of the model's kinds of element."""
        model_kinds, other_kinds = (
            {(node.name, node.get("class")) for node in self.parent(page).nodes} for page in (model, other)
        )
        return len(model_kinds & other_kinds) >= MIN_SHARED_ELEMENTS * len(model_kinds)

    def seen(self, url: str) -> Page | None:
        return self._fetched.get((url, self.renders_details))


def _tag_path(run: TextNode) -> tuple[str, ...]:
    return run.parent.get("class"), *(node.name for node in run.parent.lineage())
