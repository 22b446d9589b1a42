"""The sources that need no network: saved pages, folders and WARC files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.saved_pages import STDIN, NotSavedError, SavedPages, is_archive
from pagelet.web.queries_file import Query
from pagelet.wrapper.catalog import Chain, Fanout, Pager, walk
from pagelet.wrapper.extraction import Extractor, PendingLink

if TYPE_CHECKING:
    from pagelet.web.offline.archives import Archives

MANY = 1_000  # So many standalone pages are taken as they are: none is searched for a next page.
PageLocation = tuple[str, int | None]
"""A file's URL, or an archive's path and an offset in it."""


class Start(NamedTuple):
    """Where one chain begins."""

    source: str  # A web URL, a file's URL, or an archive's path.
    query: Query | None = None
    offset: int | None = None  # Of the page in the archive.
    is_standalone: bool = False  # One saved page among others, rather than the beginning of a search.

    @property
    def location(self) -> PageLocation:
        return self.source, self.offset


class OfflineSources:
    def __init__(self, max_bytes: int) -> None:
        self._next_pages: set[Literal["saved", "unsaved", "none"]] = set()  # What the result pages' Next links led to.
        self._max_bytes = max_bytes
        self._saved = SavedPages(max_bytes)
        self._archives: Archives | None = None
        self._standalone: set[PageLocation] = set()  # Pages that are starts themselves.
        self._reached: set[PageLocation] = set()  # Other pages, that a standalone page's chain has led to.
        self._has_recording = False

    @property
    def has_many(self) -> bool:
        return len(self._standalone) >= MANY

    @property
    def has_unsaved_next_page(self) -> bool:
        """If the last page is saved and no Next link leads to a file, the files are only named unlike their URLs."""
        return "unsaved" in self._next_pages and self._next_pages != {"unsaved", "none"}

    def close(self) -> None:
        if self._archives:
            self._archives.close()

    def add(self, source: str, pool: ProcessPool) -> list[Start]:
        if not is_archive(source):
            starts = [Start(url, is_standalone=True) for url in self._saved.add(source)]
        else:
            from pagelet.web.offline.archives import Archives

            self._archives = self._archives or Archives(self._max_bytes)
            pages, is_recording = self._archives.add(source, pool)
            starts = [Start(path, query, offset, not is_recording) for path, offset, query in pages]
            self._has_recording |= is_recording
        self._standalone.update(start.location for start in starts if start.is_standalone)
        return starts

    def open(self, location: PageLocation) -> Page:
        source, offset = location
        if offset is None or self._archives is None:
            return self._saved.open(source)
        return self._archives.read(source, offset)

    def fetch(self, request: Request) -> Page:
        location = self.locate(request)
        if location is None:
            raise NotSavedError(request.url)
        page = self.open(location)
        page.redirected_from = request.url if location[1] is not None and page.url != request.url else None
        return page

    def locate(self, request: Request) -> PageLocation | None:
        if self._archives and (stored := self._archives.locate(request)):
            return stored
        url = self._saved.locate(request.url) if request.method == "GET" else None
        return (url, None) if url else None

    def turn(self, pager: Pager, page: Page, *, in_detail: bool = False) -> Page | None:
        """A recording or a record needs its whole chain. Saved result pages are those that the user chose."""
        if in_detail or self._has_recording:
            location = self._next_location(pager, page)
            return self.open(location) if location and (in_detail or location not in self._standalone) else None
        try:
            location = None if self.has_many else self._next_location(pager, page)
        except NotSavedError:
            self._next_pages.add("unsaved")
            return None
        self._next_pages.add("saved" if location else "none")
        if location is None or location in self._standalone or location in self._reached:
            return None
        self._reached.add(location)
        return self.open(location)

    def linked(self, starts: Iterable[Start], extractor: Extractor) -> set[PageLocation]:
        """The detail pages behind these. One that looks like a result page can only link to itself or to its kind."""
        found: set[PageLocation] = set()
        for start in starts:
            if start.is_standalone and start.source != STDIN:
                with suppress(FetchError):
                    result = extractor.read(page := self.open(start.location))
                    own = extractor.own_links(page, result, extractor.records(result.values)).values()
                    behind = (*self._linked_locations(result.links, extractor), *map(self.locate, map(Request, own)))
                    found.update(location for location in behind if location and location != start.location)
        return found

    def _linked_locations(self, links: list[PendingLink], extractor: Extractor) -> Iterator[PageLocation]:
        for link in links:
            if location := self.locate(Request(link.url)):
                yield location
                if any(isinstance(node, Chain | Fanout) for node in walk(link.fanout.children)):
                    with suppress(FetchError):
                        yield from self._deeper_locations(location, link.fanout, extractor)

    def _deeper_locations(self, first: PageLocation, fanout: Fanout, extractor: Extractor) -> Iterator[PageLocation]:
        """What a detail page's own chain and links lead to."""
        node: Fanout | Chain = fanout
        location, seen = first, {first}
        while True:
            page = self.open(location)
            page_result = extractor.read(page, node)
            yield from self._linked_locations(page_result.links, extractor)
            following = page_result.chain and self._next_location(page_result.chain.pager, page)
            if not (page_result.chain and following) or following in seen:
                return
            node, location = page_result.chain, following
            seen.add(location)
            yield location

    def _next_location(self, pager: Pager, page: Page) -> PageLocation | None:
        from pagelet.pagination.next_page import ScriptedChainError, next_request

        if self._archives and (stored := self._archives.after(page)):
            return stored
        try:
            request = next_request(pager, page)
        except ScriptedChainError:
            request = Request(page.url or "", "CLICK")
        location = self.locate(request) if request else None
        if request and location is None and pager.means != "parameter":  # That one only guesses that there is more.
            raise NotSavedError(request.url)
        return location
