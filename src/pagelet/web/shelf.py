"""The sources that need no network: saved pages, folders and WARC files."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pagelet.page import Page, Request
from pagelet.web.errors import FetchError
from pagelet.web.queries import Query
from pagelet.web.saved import STDIN, NotSavedError, SavedPages
from pagelet.wrapper.pager import Pager

if TYPE_CHECKING:
    from pagelet.web.archive import Archives


class Start(NamedTuple):
    """Where one chain begins."""

    source: str  # A web address, a file's address, or an archive's path.
    query: Query | None = None
    offset: int | None = None  # Of the page in the archive.
    is_loose: bool = False  # One page of a heap, rather than the beginning of a search.


class Shelf:
    def __init__(self, max_bytes: int) -> None:
        self.has_loose_end = False  # Some Next link led to no page.
        self._max_bytes = max_bytes
        self._saved = SavedPages(max_bytes)
        self._archives: Archives | None = None
        self._loose: set[tuple[str, int | None]] = set()  # Pages that have, or had, a turn of their own.
        self._recordings: set[str] = set()

    def add(self, source: str) -> list[Start]:
        if not source.lower().endswith((".warc", ".warc.gz")):
            starts = [Start(address, is_loose=True) for address in self._saved.add(source)]
        else:
            from pagelet.web.archive import Archives

            self._archives = self._archives or Archives(self._max_bytes)
            places, is_recording = self._archives.add(source)
            starts = [Start(source, query, place.offset, not is_recording) for place, query in places]
            self._recordings.update([source] if is_recording else [])
        self._loose.update((start.source, start.offset) for start in starts if start.is_loose)
        return starts

    def open(self, start: Start) -> Page:
        return self._read((start.source, start.offset))

    def fetch(self, request: Request) -> Page:
        place = self.locate(request)
        if place is None:
            raise NotSavedError(request.url)
        return self._read(place)

    def locate(self, request: Request) -> tuple[str, int | None] | None:
        if self._archives and (stored := self._archives.locate(request)):
            return stored
        path = self._saved.locate(request.url) if request.method == "GET" else None
        return (path.as_uri(), None) if path else None

    def turn(self, pager: Pager, page: Page) -> Page | None:
        """A recording must hold its whole chain. Among saved pages, the user chose which there are."""
        from pagelet.wrapper.paging.turning import ScriptedChainError, next_request

        if self._archives and (stored := self._archives.after(page)):
            return self._read(stored)
        try:
            request = next_request(pager, page)
        except ScriptedChainError:
            request = Request(page.url or "", "CLICK")
        if request is None:
            return None
        place = self.locate(request)
        if place is None and pager.means == "parameter":  # It only guessed that there is more.
            return None
        if place is None and self._recordings:
            raise NotSavedError(request.url)
        self.has_loose_end |= place is None
        if place is None or place in self._loose:
            return None
        if not self._recordings:
            self._loose.add(place)
        return self._read(place)

    def without_linked(self, starts: list[Start], links_of: Callable[[Page], Iterable[str]]) -> list[Start]:
        """Leave out the detail pages. One that looks like a result page can only link to itself or to its kind."""
        targets: dict[tuple[str, int | None], set[object]] = {}
        for start in starts:
            if start.is_loose and start.source != STDIN:
                with suppress(FetchError):
                    targets[start.source, start.offset] = {self.locate(Request(u)) for u in links_of(self.open(start))}
        linked = {target for place, own in targets.items() for target in own if target != place}
        return [start for start in starts if (start.source, start.offset) not in linked] or starts

    def _read(self, place: tuple[str, int | None]) -> Page:
        source, offset = place
        if offset is None or self._archives is None:
            return self._saved.open(source)
        return self._archives.read(source, offset)
