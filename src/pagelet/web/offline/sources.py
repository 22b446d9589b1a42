"""The sources that need no network: saved pages, folders and WARC files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.offline.process_pool import ProcessPool
from pagelet.web.offline.saved_pages import STDIN, NotSavedError, SavedPages, is_archive
from pagelet.web.queries import Query
from pagelet.wrapper.catalog import Chain, Fanout, Pager, walk
from pagelet.wrapper.extraction import Extractor, PendingLink

if TYPE_CHECKING:
    from pagelet.web.offline.archives import Archives

MANY = 1_000  # So many loose pages are taken as they are: none is searched for a next page.
PageLocation = tuple[str, int | None]
"""A file's address, or an archive's path and an offset in it."""


class Start(NamedTuple):
    """Where one chain begins."""

    source: str  # A web address, a file's address, or an archive's path.
    query: Query | None = None
    offset: int | None = None  # Of the page in the archive.
    is_standalone: bool = False  # One page of a heap, rather than the beginning of a search.

    @property
    def place(self) -> PageLocation:
        return self.source, self.offset


class OfflineSources:
    def __init__(self, max_bytes: int) -> None:
        self.has_unsaved_next_page = False  # Some Next link led to no page.
        self._max_bytes = max_bytes
        self._saved = SavedPages(max_bytes)
        self._archives: Archives | None = None
        self._loose: set[PageLocation] = set()  # Pages that have a turn of their own.
        self._reached: set[PageLocation] = set()  # Other pages, that a loose one's chain has led to.
        self._has_recording = False

    @property
    def has_many(self) -> bool:
        return len(self._loose) >= MANY

    def add(self, source: str, pool: ProcessPool) -> list[Start]:
        if not is_archive(source):
            starts = [Start(address, is_standalone=True) for address in self._saved.add(source)]
        else:
            from pagelet.web.offline.archives import Archives

            self._archives = self._archives or Archives(self._max_bytes)
            offsets, is_recording = self._archives.add(source, pool)
            starts = [Start(source, query, offset, not is_recording) for offset, query in offsets]
            self._has_recording |= is_recording
        self._loose.update(start.place for start in starts if start.is_standalone)
        return starts

    def open(self, place: PageLocation) -> Page:
        source, offset = place
        if offset is None or self._archives is None:
            return self._saved.open(source)
        return self._archives.read(source, offset)

    def fetch(self, request: Request) -> Page:
        place = self.locate(request)
        if place is None:
            raise NotSavedError(request.url)
        return self.open(place)

    def locate(self, request: Request) -> PageLocation | None:
        if self._archives and (stored := self._archives.locate(request)):
            return stored
        address = self._saved.locate(request.url) if request.method == "GET" else None
        return (address, None) if address else None

    def turn(self, pager: Pager, page: Page, *, in_detail: bool = False) -> Page | None:
        """A recording or a record needs its whole chain. Among loose result pages, the user chose which there are."""
        if in_detail or self._has_recording:
            place = self._following(pager, page)
            return self.open(place) if place and (in_detail or place not in self._loose) else None
        try:
            place = None if self.has_many else self._following(pager, page)
        except NotSavedError:
            self.has_unsaved_next_page, place = True, None
        if place is None or place in self._loose or place in self._reached:
            return None
        self._reached.add(place)
        return self.open(place)

    def linked(self, starts: Iterable[Start], extractor: Extractor) -> set[PageLocation]:
        """The detail pages behind these. One that looks like a result page can only link to itself or to its kind."""
        found: set[PageLocation] = set()
        for start in starts:
            if start.is_standalone and start.source != STDIN:
                with suppress(FetchError):
                    links = extractor.read(self.open(start.place)).links
                    found.update(place for place in self._behind(links, extractor) if place != start.place)
        return found

    def _behind(self, links: list[PendingLink], extractor: Extractor) -> Iterator[PageLocation]:
        for link in links:
            if place := self.locate(Request(link.url)):
                yield place
                if any(isinstance(node, Chain | Fanout) for node in walk(link.fanout.children)):
                    with suppress(FetchError):
                        yield from self._further(place, link.fanout, extractor)

    def _further(self, first: PageLocation, fanout: Fanout, extractor: Extractor) -> Iterator[PageLocation]:
        """What a detail page's own chain and links lead to."""
        node: Fanout | Chain = fanout
        place, seen = first, {first}
        while True:
            page = self.open(place)
            reading = extractor.read(page, node)
            yield from self._behind(reading.links, extractor)
            if not reading.chain or not (following := self._following(reading.chain.pager, page)) or following in seen:
                return
            node, place = reading.chain, following
            seen.add(place)
            yield place

    def _following(self, pager: Pager, page: Page) -> PageLocation | None:
        from pagelet.pagination.next_page import ScriptedChainError, next_request

        if self._archives and (stored := self._archives.after(page)):
            return stored
        try:
            request = next_request(pager, page)
        except ScriptedChainError:
            request = Request(page.url or "", "CLICK")
        place = self.locate(request) if request else None
        if request and place is None and pager.means != "parameter":  # That one only guesses that there is more.
            raise NotSavedError(request.url)
        return place
