"""Opens a record's links, and theirs, to see which of an example's values are behind them.

Which links to open when a value is not in the record itself.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlsplit

from rapidfuzz import fuzz, process

from pagelet.learning.examples import Example
from pagelet.learning.fuzzy_match import ExampleNotFoundError, spelling
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import OccurrencesByField, occurrences_by_field
from pagelet.page import Page
from pagelet.page.outline import ElementNode
from pagelet.teaching.page_cache import PageCache

WEIGHTS = {
    "on the same site": 8,
    "its text is one of the values": 4,
    "promises more": 2,
    "below this page's path": 2,
    "to another path": 1,
    "in the page's frame": -6,
}
LONGEST_COMMAND = 25  # Characters. A longer text is a title, which may well have a word such as "delete" in it.

# Opening one of these could change something, and none leads to a record's details.
_ACTS = re.compile(
    r"(?i)(?<![a-z])(log.?(out|off)|sign.?(out|off)|delete|remove|destroy|unsubscribe|add.?to|vote|upvote|downvote"
    r"|cancel|approve|checkout|toggle)(?![a-z])"
)
_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|csv)$")
_PROMISES_MORE = re.compile(r"(?i)detail|view|more|info|show|read")
_FRAME = frozenset({"nav", "header", "footer", "aside"})
MOST_DOORS = 8  # Links of one record to open.
MOST_PAGE_DOORS = 20  # Links of a record's own page to open.
LIKELY_DOORS = 2  # For a value that the record may show after all, and for pages that need a browser.
LONGEST_COMPANY = 30  # Characters around a value. With more, it stands in a snippet, which other records may cut short.
NEAR_MISS = 70  # Of 100, from which a text is probably what the user meant to type.


class DetailLink(NamedTuple):
    """A link that may lead to more of a record."""

    url: str
    node: ElementNode
    text: str


def candidate_links(record: Parent, shown: Sequence[str] = ()) -> list[DetailLink]:
    """One for each address, the likeliest first. `shown` are the values that the record is known to show."""

    def merit(door: DetailLink) -> int:
        return sum(WEIGHTS[signal] for signal in _signals(door, record, shown))

    best: dict[str, DetailLink] = {}
    for door in sorted(_harmless(record, shown), key=merit, reverse=True):
        best.setdefault(urldefrag(door.url).url, door)
    best.pop(urldefrag(record.page.url or "").url, None)
    return list(best.values())


def main_links(page: Parent) -> list[DetailLink]:
    """Each record's likeliest link, with no example to go by: the links of one build that have the most text."""
    families: defaultdict[tuple[str, ...], list[DetailLink]] = defaultdict(list)
    for door in _harmless(page, ()):
        signals = set(_signals(door, page, ()))
        if "on the same site" in signals and "in the page's frame" not in signals:
            families[tuple(node.name for node in door.node.lineage())].append(door)
    lists = [family for family in families.values() if len(family) > 1]
    return max(lists, key=lambda family: sum(len(door.text) for door in family), default=[])


def _harmless(record: Parent, shown: Sequence[str]) -> Iterator[DetailLink]:
    for node in record.nodes:
        href = node.get("href") if node.name in ("a", "area") else node.get("data-href") or node.get("data-url")
        if not href.strip() or href.startswith("#"):
            continue
        text = " ".join(run.text for run in record.outline.runs_in(node.start, node.end))
        door = DetailLink(record.page.absolute(href), node, text)
        if _leads_to_a_page(door) and not _acts(door, shown):
            yield door


def _leads_to_a_page(door: DetailLink) -> bool:
    try:
        address = urlsplit(door.url)
    except ValueError:
        return False
    return address.scheme in ("http", "https", "file") and not _FILE.search(address.path)


def _acts(door: DetailLink, shown: Sequence[str]) -> bool:
    if door.text in shown:
        return False
    address = urlsplit(door.url)
    if len(door.text) > LONGEST_COMMAND:  # A title's words may be in its address too, but not as a step of their own.
        steps = [*address.path.split("/"), *(part for pair in parse_qsl(address.query) for part in pair)]
        return any(_ACTS.fullmatch(step.partition(".")[0]) for step in steps)
    captions = " ".join(map(door.node.get, ("title", "aria-label")))
    return bool(_ACTS.search(f"{door.text} {captions} {address.path}?{address.query}"))


def _signals(door: DetailLink, record: Parent, shown: Sequence[str]) -> Iterator[str]:
    here, there = urlsplit(record.page.url or ""), urlsplit(door.url)
    if there.netloc == here.netloc:
        yield "on the same site"
    if any(value in door.text for value in shown[:2]):
        yield "its text is one of the values"
    if _PROMISES_MORE.search(f"{door.text[:30]} {door.node.get('title')} {there.path}"):
        yield "promises more"
    if there.path != here.path:
        yield "to another path"
    if len(here.path) > 1 and there.path.startswith(here.path.rstrip("/") + "/"):
        yield "below this page's path"
    if any(node.name in _FRAME for node in door.node.lineage(record.node)):
        yield "in the page's frame"


Found = dict[str, DetailLink]
"""For each field, the record's own link that leads to it, at whatever depth."""


class LinkSearch:
    """Seeks one example's values, and remembers where it looked."""

    def __init__(self, page_cache: PageCache, example: Example) -> None:
        self.page_cache = page_cache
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
        self._passed |= {record.page.name, *(door.url for door in candidate_links(self.page_cache.parent(record.page)))}
        for door in dict.fromkeys([*found.values(), *ways[:1]]):
            left = [name for name in needed if name not in found]
            if left and not self._was_mistyped(left) and (page := await self.open(door, record)):
                found |= dict.fromkeys(await self.seek(page, left, (), depth - 1), door)
        return found

    async def open(self, door: DetailLink, record: Parent, render: bool = False) -> Parent | None:
        """A result may lead to another host; the many links of a whole page are followed only on its own."""
        page = await self.page_cache.fetch(door.url, record.page, anywhere=not _is_whole_page(record), render=render)
        self._opened[door.url] = self.page_cache.parent(page) if page else None
        return self._opened[door.url]

    async def sights(
        self, door: DetailLink, record: Parent, names: Collection[str], render: bool = False
    ) -> OccurrencesByField:
        """What is behind a link, less what the site puts in the same place on every page."""
        page = await self.open(door, record, render)
        if page is None:
            return {}
        wanted = replace(self.example.only(names), near=())
        origin = occurrences_by_field(self.page_cache.parent(record.page), wanted)
        own: OccurrencesByField = {}
        for name, places in occurrences_by_field(page, wanted).items():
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
        if failure := next(
            (self.page_cache.failures[url] for url in self._opened if url in self.page_cache.failures), None
        ):
            also += f" ({failure.url}: {failure.reason})"
        return ExampleNotFoundError(nearest, name, value, also)

    def recall(self, pages: Iterable[Page]) -> None:
        """Count these among the pages that were looked at."""
        self._opened |= {page.name: self.page_cache.parent(page) for page in pages}

    @property
    def met_a_failure(self) -> bool:
        return None in self._opened.values()

    def _ways(self, record: Parent) -> list[DetailLink]:
        """Links that an earlier page also has are the site's frame, or lead back."""
        shown = [mark.text for _, mark in self.example.clues() if spelling(record, mark)]
        ways = [door for door in candidate_links(record, shown) if door.url not in self._passed]
        return ways[: MOST_PAGE_DOORS if _is_whole_page(record) else MOST_DOORS]

    async def _behind(
        self, ways: list[DetailLink], record: Parent, needed: Sequence[str], hoped: Sequence[str]
    ) -> Found:
        """Opens links until every needed value is seen, then takes as few of them as will do."""
        shows: dict[DetailLink, list[str]] = {}
        tries = [(door, False) for door in (ways if needed else ways[:LIKELY_DOORS])]
        if self.page_cache.session.entry.browser:
            tries += [(door, True) for door in ways[:LIKELY_DOORS]]
        for door, render in tries:
            there = await self.sights(door, record, [*needed, *hoped], render)
            names = [name for name in there if name in needed or not is_inside_snippet(there[name], self.example, name)]
            if len(names) > len(shows.get(door, ())):
                shows[door] = names
                self.page_cache.renders_details |= render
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


def is_inside_snippet(places: Sequence[Occurrence], example: Example, name: str) -> bool:
    """Whether the field's value stands only amid much other text."""
    _, mark = example.only([name]).marks()[0]
    longest = len(mark.text) + LONGEST_COMPANY
    return all(one.partial and one.runs and _text_length(one.node) > longest for one in places)


def _text_length(node: ElementNode) -> int:
    return sum(_text_length(child) if isinstance(child, ElementNode) else len(child.text) for child in node.children)


def _is_whole_page(record: Parent) -> bool:
    return record.span.start == 0


def _path(one: Occurrence) -> tuple[tuple[str, str], ...]:
    return tuple((node.name, node.get("class")) for node in one.node.lineage() if node.name not in ("body", "html"))


def _nearness(page: Parent, value: str) -> float:
    nearest = process.extractOne(value, page.texts, scorer=fuzz.ratio, processor=str.casefold)
    return nearest[1] if nearest else 0
