"""The pages of a site that the studio can display, each fetched once."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Self

import msgspec

from pagelet.api.discovery import discover
from pagelet.api.session import SiteSession
from pagelet.api.site import Site
from pagelet.errors import PageletError
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.forms.fill import has_password_input
from pagelet.studio.draft import Draft, Kind
from pagelet.studio.edit_catalog import chained
from pagelet.studio.matches import matched_items
from pagelet.wrapper.catalog import Catalog, Fanout, Pager, Record
from pagelet.wrapper.storage import WrapperFile

FEWEST_BESIDE_A_LOGIN = 6  # A shorter list on a page with a login form is taken to be its rows or its menu.
MAX_RESULT_PAGES = 3  # To learn from.
MAX_PAGES = 12  # For each page type, to display and to learn from.


class SitePages:
    def __init__(self, site: Site) -> None:
        self.session = SiteSession(site)
        self.page_cache = self.session.cache
        self.pager = Pager()
        self.pages: dict[Kind, list[Page]] = {}
        self._resources = AsyncExitStack()
        self._probes: dict[bytes, asyncio.Task[WrapperFile | None]] = {}

    @classmethod
    async def begin(cls, site: Site) -> Self:
        self = cls(site)
        async with AsyncExitStack() as resources:
            await resources.enter_async_context(self.session)
            pages, self.pager = await self.session.first_pages()
            self.pages[None] = pages[:MAX_PAGES]
            self._resources = resources.pop_all()
        return self

    @property
    def first(self) -> Page:
        return self.pages[None][0]

    async def close(self) -> None:
        for task in self._probes.values():
            task.cancel()
        await asyncio.gather(*self._probes.values(), return_exceptions=True)
        await self._resources.aclose()

    def probe(self, catalog: Catalog) -> asyncio.Task[WrapperFile | None]:
        """Learns in the background what only further requests can show, such as the site's no-results page."""

        async def learned() -> WrapperFile | None:
            with suppress(PageletError):  # The rules work without it.
                return await self.session.wrapper_for(catalog)
            return None

        if (key := msgspec.json.encode(catalog)) not in self._probes:
            self._probes[key] = asyncio.create_task(learned())
        return self._probes[key]

    async def rechain(self, pager: Pager, page: Page) -> None:
        """Replaces the result pages after `page` with the one that `pager` finds."""
        pages = self.pages[None][: self.pages[None].index(page) + 1]
        if following := await self.session.web.turn(pager, page):
            self.pages[None] = [*pages, following]
        self.pager = pager

    async def discovered(self, choice: int | None = None) -> Draft:
        """The fields that discovery suggests. A result with no record list counts only if there are several sources."""
        try:
            wrapper = await asyncio.to_thread(discover, self.pages[None], choice=choice)
        except PageletError:  # A login or search page has no records.
            return Draft()
        found = Draft.of(wrapper.blueprint.catalog)
        if has_password_input(self.first) and len(self.sample(found.catalog())) < FEWEST_BESIDE_A_LOGIN:
            return Draft()
        if found.records:
            return chained(found, None, self.pager)
        return found if self.session.web.starts[1:] else Draft()

    def outline(self, page: Page) -> Outline:
        return self.page_cache.parent(page).outline

    def outlines(self, draft: Draft, kind: Kind) -> list[Outline]:
        """The pages to learn from: those with picks, and others of their kind."""
        most = MAX_RESULT_PAGES if kind is None and draft.records else MAX_PAGES
        picked = [pick.page for pick in draft.picks if draft.kind(pick.part) == kind]
        return list(map(self.outline, dict.fromkeys([*picked, *self.pages.get(kind, [])[:most]])))

    async def follow(self, url: str, referrer: Page) -> Page:
        """Fetches a link that the user chose, which may therefore lead to another host."""
        page = await self.page_cache.fetch(url, referrer, anywhere=True)
        if page is None:
            raise self.page_cache.failures[url]
        return page

    async def fetch_details(self, draft: Draft, kind: Kind, pages: Sequence[Page]) -> None:
        """Fetches the first few detail pages of each fanout on these pages."""
        fanouts = [part.id for part in draft.parts if isinstance(part.node, Fanout) and draft.kind(part.id) == kind]
        for id in fanouts:
            found = ((page, matched_items(draft, kind, page).all_hits()) for page in pages)
            links = {hit.value: page for page, hits in found for part, hit in hits if part == id}
            fetched = await self.page_cache.fetch_all(list(links.items())[:MAX_PAGES])
            detail_pages = [page for page in fetched if page]
            self.keep(id, detail_pages)
            await self.fetch_details(draft, id, detail_pages)

    def keep(self, kind: int, pages: Iterable[Page]) -> None:
        self.pages[kind] = list(dict.fromkeys([*self.pages.get(kind, ()), *pages]))

    def sample(self, catalog: Catalog) -> list[Record]:
        """The records whose detail pages have all been fetched, or else all records."""
        rows = [row for page in self.pages[None] for row in self.session.records(catalog, page)]
        return [record for record, is_complete in rows if is_complete] or [record for record, _ in rows]
