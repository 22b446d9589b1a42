"""Opens a record's links, and theirs, to see which of an example's values are behind them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process

from pagelet.learning.examples import Example
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.rows import Sights, sights
from pagelet.learning.spelling import ExampleNotFoundError, spelling
from pagelet.page import Page
from pagelet.page.outline import Node
from pagelet.teaching.library import Library
from pagelet.teaching.links import Door, doors

MOST_DOORS = 8  # Links of one record to open.
MOST_PAGE_DOORS = 20  # Links of a record's own page to open.
LIKELY_DOORS = 2  # For a value that the record may show after all, and for pages that need a browser.
LONGEST_COMPANY = 30  # Characters around a value. With more, it stands in a snippet, which other records may cut short.
NEAR_MISS = 70  # Of 100, from which a text is probably what the user meant to type.

Found = dict[str, Door]
"""For each field, the record's own link that leads to it, at whatever depth."""


class Seeker:
    """Seeks one example's values, and remembers where it looked."""

    def __init__(self, library: Library, example: Example) -> None:
        self.library = library
        self.example = example
        self._opened: dict[str, Parent | None] = {}
        self._passed: set[str] = set()  # The links of the pages on the way here.

    async def seek(self, record: Parent, needed: Sequence[str], hoped: Sequence[str], depth: int) -> Found:
        """The `needed` fields are sought up to `depth` links away. The `hoped` ones count only outside a snippet."""
        if not depth or not (needed or hoped):
            return {}
        ways = self._ways(record)
        found = await self._behind(ways, record, needed, hoped)
        if set(needed) <= set(found):
            return found
        self._passed |= {record.page.name, *(door.url for door in doors(self.library.parent(record.page)))}
        for door in dict.fromkeys([*found.values(), *ways[:1]]):
            left = [name for name in needed if name not in found]
            if left and not self._was_mistyped(left) and (page := await self.open(door, record)):
                found |= dict.fromkeys(await self.seek(page, left, (), depth - 1), door)
        return found

    async def open(self, door: Door, record: Parent, render: bool = False) -> Parent | None:
        """A result may lead to another host; the many links of a whole page are followed only on its own."""
        page = await self.library.fetch(door.url, record.page, anywhere=not _is_whole_page(record), render=render)
        self._opened[door.url] = self.library.parent(page) if page else None
        return self._opened[door.url]

    async def sights(self, door: Door, record: Parent, names: Collection[str], render: bool = False) -> Sights:
        """What is behind a link, less what the site puts in the same place on every page."""
        page = await self.open(door, record, render)
        if page is None:
            return {}
        wanted = replace(self.example.only(names), near=())
        origin = sights(self.library.parent(record.page), wanted)
        own: Sights = {}
        for name, places in sights(page, wanted).items():
            frame = {_path(one) for one in origin.get(name, ()) if not record.holds(one.node)}
            own[name] = [one for one in places if _path(one) not in frame]
        return {name: places for name, places in own.items() if places}

    def not_found(self, page: Parent, name: str) -> ExampleNotFoundError:
        """It names the page that has the nearest text, and a page that could not be had."""
        name, value = self._missing_from(page, name)
        pages = [page, *(one for one in self._opened.values() if one and one.page is not page.page)]
        nearest = max(pages, key=lambda one: _nearness(one, value))
        if _nearness(nearest, value) < NEAR_MISS:
            nearest = page
        also = f" or on {len(pages) - 1} other page{'s' * (len(pages) > 2)}" if pages[1:] else ""
        if failure := next((self.library.failures[url] for url in self._opened if url in self.library.failures), None):
            also += f" ({failure.url}: {failure.reason})"
        return ExampleNotFoundError(nearest, name, value, also)

    def recall(self, pages: Iterable[Page]) -> None:
        """Count these among the pages that were looked at."""
        self._opened |= {page.name: self.library.parent(page) for page in pages}

    @property
    def met_a_failure(self) -> bool:
        return None in self._opened.values()

    def _ways(self, record: Parent) -> list[Door]:
        """Links that an earlier page also has are the site's frame, or lead back."""
        shown = [mark.text for _, mark in self.example.clues() if spelling(record, mark)]
        ways = [door for door in doors(record, shown) if door.url not in self._passed]
        return ways[: MOST_PAGE_DOORS if _is_whole_page(record) else MOST_DOORS]

    async def _behind(self, ways: list[Door], record: Parent, needed: Sequence[str], hoped: Sequence[str]) -> Found:
        """Opens links until every needed value is seen, then takes as few of them as will do."""
        shows: dict[Door, list[str]] = {}
        tries = [(door, False) for door in (ways if needed else ways[:LIKELY_DOORS])]
        if self.library.visit.entry.browser:
            tries += [(door, True) for door in ways[:LIKELY_DOORS]]
        for door, render in tries:
            there = await self.sights(door, record, [*needed, *hoped], render)
            names = [name for name in there if name in needed or not in_company(there[name], self.example, name)]
            if len(names) > len(shows.get(door, ())):
                shows[door] = names
                self.library.renders_details |= render
            if shows and set(needed) <= set().union(*shows.values()):
                break
        found: Found = {}
        for door in sorted(shows, key=lambda door: -len(shows[door])):
            found = dict.fromkeys(shows[door], door) | found
        return found

    def _was_mistyped(self, names: Sequence[str]) -> bool:
        """Then there is no point in going deeper, page after page."""
        pages = list(filter(None, self._opened.values()))
        values = [mark.text for _, mark in self.example.only(names).marks()]
        return all(any(_nearness(page, value) >= 90 for page in pages) for value in values)

    def _missing_from(self, page: Parent, name: str) -> tuple[str, str]:
        """The field and the value to blame, which in a list may be any."""
        clues = self.example.only([name]).marks() or self.example.clues()
        pages = [page, *filter(None, self._opened.values())]
        missing = [(field, mark) for field, mark in clues if not any(spelling(one, mark) for one in pages)]
        field, mark = (missing or clues)[0]
        return field, mark.text


def in_company(places: Sequence[Occurrence], example: Example, name: str) -> bool:
    """Whether the field's value stands only amid much other text."""
    _, mark = example.only([name]).marks()[0]
    longest = len(mark.text) + LONGEST_COMPANY
    return all(one.partial and one.runs and _text_length(one.node) > longest for one in places)


def _text_length(node: Node) -> int:
    return sum(_text_length(child) if isinstance(child, Node) else len(child.text) for child in node.children)


def _is_whole_page(record: Parent) -> bool:
    return record.span.start == 0


def _path(one: Occurrence) -> tuple[tuple[str, str], ...]:
    return tuple((node.name, node.get("class")) for node in one.node.lineage() if node.name not in ("body", "html"))


def _nearness(page: Parent, value: str) -> float:
    nearest = process.extractOne(value, page.texts, scorer=fuzz.ratio, processor=str.casefold)
    return nearest[1] if nearest else 0
