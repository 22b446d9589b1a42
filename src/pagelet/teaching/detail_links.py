"""Ranks a record's links, and follows them to find the example values that the record itself does not show."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urldefrag, urlsplit

from rapidfuzz import fuzz, process

from pagelet.learning.examples import Example
from pagelet.learning.fuzzy_match import TYPO, ExampleNotFoundError, spelling
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.record_regions import OccurrencesByField, occurrences_by_field
from pagelet.page import Page
from pagelet.page.element_tree import ElementNode, elements_in
from pagelet.page.semantics import BOILERPLATE_TAGS
from pagelet.teaching.data_links import data_links, seen_links
from pagelet.teaching.link_guard import DetailLink, link_guard
from pagelet.teaching.page_cache import PageCache

WEIGHTS = {
    "on the same site": 8,
    "its text is one of the values": 4,
    "promises more": 2,
    "below this page's path": 2,
    "to another path": 1,
    "in boilerplate": -6,
}
_PROMISES_MORE = re.compile(r"(?i)detail|view|more|info|show|read")
MAX_RECORD_LINKS = 8  # Links of one record to open.
MAX_PAGE_LINKS = 20  # Links of a record's own page to open.
LIKELY_LINKS = 2  # Links to open for a value that the record also shows, and to render in a browser.
LONGEST_CONTEXT = 30  # Characters around a value. More make it a snippet, which other records may truncate.
NEAR_MISS = 70  # Similarity, out of 100, from which a text is probably what the user meant to type.


def candidate_links(record: Parent, shown: Sequence[str] = (), fields: Collection[str] = ()) -> list[DetailLink]:
    """The record's safe links, one for each URL, likeliest first. The arguments are those of `LinkGuard.allows`."""

    def score(link: DetailLink) -> int:
        return sum(WEIGHTS[signal] for signal in _signals(link, record, shown))

    best = {link.target: link for link in data_links(record)}
    for link in sorted(_safe_links(record, shown, fields), key=score, reverse=True):
        best.setdefault(link.target, link)
    for own in (record.page.url or "", urldefrag(record.page.url or "").url):
        best.pop(own, None)
    return list(best.values())


def main_links(page: Parent) -> list[DetailLink]:
    """Guesses each record's detail link without an example: the links with one tag path that have the most text."""
    by_tag_path: defaultdict[tuple[str, ...], list[DetailLink]] = defaultdict(list)
    for link in _safe_links(page, ()):
        signals = set(_signals(link, page, ()))
        if "on the same site" in signals and "in boilerplate" not in signals:
            by_tag_path[tuple(node.name for node in link.node.lineage())].append(link)
    lists = [links for links in by_tag_path.values() if len(links) > 1]
    return max(lists, key=lambda links: sum(len(link.text) for link in links), default=[])


def _safe_links(record: Parent, shown: Sequence[str], fields: Collection[str] = ()) -> Iterator[DetailLink]:
    guard = link_guard(record.outline)
    links = (guard.links[node] for node in record.nodes if node in guard.links)
    return (link for link in links if guard.allows(link, shown, fields))


def _signals(link: DetailLink, record: Parent, shown: Sequence[str]) -> Iterator[str]:
    source, target = urlsplit(record.page.url or ""), urlsplit(link.url)
    if target.netloc == source.netloc:
        yield "on the same site"
    if any(value in link.text for value in shown[:2]):
        yield "its text is one of the values"
    if _PROMISES_MORE.search(f"{link.text[:30]} {link.node.get('title')} {target.path}"):
        yield "promises more"
    if target.path != source.path:
        yield "to another path"
    if len(source.path) > 1 and target.path.startswith(source.path.rstrip("/") + "/"):
        yield "below this page's path"
    if any(node.name in BOILERPLATE_TAGS for node in link.node.lineage(record.node)):
        yield "in boilerplate"


LinksByField = dict[str, DetailLink]
"""For each field, the link in the record that leads to it, directly or through further pages."""


class LinkSearch:
    """Searches linked pages for one example's values, and remembers the pages that it opened."""

    def __init__(self, page_cache: PageCache, example: Example) -> None:
        self.page_cache = page_cache
        self.example = example
        self._opened: dict[str, Parent | None] = {}
        self._shut: dict[str, None] = {}  # The texts of links that were not opened, since they may act.
        self._ancestor_urls: set[str] = set()  # The URLs of the pages that led here, and of their links.

    async def search(
        self, record: Parent, required: Sequence[str], optional: Sequence[str], depth: int
    ) -> LinksByField:
        """Searches up to `depth` links away for `required` fields. An `optional` one counts only outside a snippet."""
        if not depth or not (required or optional):
            return {}
        links = self._links_to_try(record)
        self._shut |= dict.fromkeys(link_guard(record.outline).doubtful_labels(record.nodes))
        found = await self._search_links(links, record, required, optional)
        if set(required) <= set(found):
            return found
        self._ancestor_urls |= {
            record.page.name,
            *(link.url for link in candidate_links(self.page_cache.parent(record.page))),
        }
        for link in dict.fromkeys([*found.values(), *links[:1]]):
            left = [name for name in required if name not in found]
            if left and not self._was_mistyped(left) and (page := await self.open(link, record)):
                found |= dict.fromkeys(await self.search(page, left, (), depth - 1), link)
        return found

    async def open(self, link: DetailLink, record: Parent, render: bool = False) -> Parent | None:
        """Fetches a link. A record's link may lead to another host, but the links of a whole page may not."""
        page = await self.page_cache.fetch(link.url, record.page, anywhere=not _is_whole_page(record), render=render)
        self._opened[link.url] = self.page_cache.parent(page) if page else None
        return self._opened[link.url]

    async def occurrences_behind(
        self, link: DetailLink, record: Parent, names: Collection[str], render: bool = False
    ) -> OccurrencesByField:
        """The fields' occurrences on the linked page, except those that the template repeats from the linking page."""
        page = await self.open(link, record, render)
        if page is None or page.page.body == record.page.body:  # Some sites answer every URL with the list.
            return {}
        wanted = replace(self.example.only(names), near=())
        origin = occurrences_by_field(self.page_cache.parent(record.page), wanted)
        specific: OccurrencesByField = {}
        for name, places in occurrences_by_field(page, wanted).items():
            template_paths = {_path(place) for place in origin.get(name, ()) if not record.holds(place.node)}
            specific[name] = [place for place in places if _path(place) not in template_paths]
        return {name: places for name, places in specific.items() if places}

    def not_found(self, page: Parent, name: str) -> ExampleNotFoundError:
        """Builds the error, which names the page with the most similar text and any page that failed to load."""
        name, value = self._missing_from(page, name)
        pages = [page, *(opened for opened in self._opened.values() if opened and opened.page is not page.page)]
        nearest = max(pages, key=lambda opened: _best_similarity(opened, value))
        if _best_similarity(nearest, value) < NEAR_MISS:
            nearest = page
        also = f" or on {len(pages) - 1} other page{'s' * (len(pages) > 2)}" if pages[1:] else ""
        if failure := next(
            (self.page_cache.failures[url] for url in self._opened if url in self.page_cache.failures), None
        ):
            also += f" ({failure.url}: {failure.reason})"
        if self._shut:
            shut = ", ".join(map(repr, list(self._shut)[:MAX_RECORD_LINKS]))
            also += f" (not opened, as they may change something: {shut}; to open one, give its text as a field)"
        return ExampleNotFoundError(nearest, name, value, also)

    def add_searched(self, pages: Iterable[Page]) -> None:
        """Adds pages to those that `not_found` reports as searched."""
        self._opened |= {page.name: self.page_cache.parent(page) for page in pages}

    @property
    def had_fetch_failure(self) -> bool:
        return None in self._opened.values()

    def _links_to_try(self, record: Parent) -> list[DetailLink]:
        """The links to try. Those that an earlier page also has are skipped: they are boilerplate, or lead back."""
        shown = [mark.text for _, mark in self.example.locating_texts() if spelling(record, mark)]
        links = [
            link for link in candidate_links(record, shown, self.example.names) if link.url not in self._ancestor_urls
        ]
        links = seen_links(record, self.page_cache.hints.detail_urls) or links
        return links[: MAX_PAGE_LINKS if _is_whole_page(record) else MAX_RECORD_LINKS]

    async def _search_links(
        self, links: list[DetailLink], record: Parent, required: Sequence[str], optional: Sequence[str]
    ) -> LinksByField:
        """Opens links until every required value is found, then prefers the links that show the most fields."""
        fields_by_link: dict[DetailLink, list[str]] = {}
        attempts = [(link, False) for link in (links if required else links[:LIKELY_LINKS])]
        if self.page_cache.session.entry.browser:
            attempts += [(link, True) for link in links[:LIKELY_LINKS]]
        for link, render in attempts:
            there = await self.occurrences_behind(link, record, [*required, *optional], render)
            names = [
                name for name in there if name in required or not is_inside_snippet(there[name], self.example, name)
            ]
            if len(names) > len(fields_by_link.get(link, ())):
                fields_by_link[link] = names
                self.page_cache.renders_details |= render
            if fields_by_link and set(required) <= set().union(*fields_by_link.values()):
                break
        found: LinksByField = {}
        for link in sorted(fields_by_link, key=lambda link: -len(fields_by_link[link])):
            found = dict.fromkeys(fields_by_link[link], link) | found
        return found

    def _was_mistyped(self, names: Sequence[str]) -> bool:
        """Whether the opened pages have a near match for every value, so that searching deeper is pointless."""
        pages = list(filter(None, self._opened.values()))
        values = [mark.text for _, mark in self.example.only(names).marks()]
        return all(any(_best_similarity(page, value) >= TYPO for page in pages) for value in values)

    def _missing_from(self, page: Parent, name: str) -> tuple[str, str]:
        """The field and value to report as missing. For a list, that may be a value of any item."""
        clues = self.example.only([name]).marks() or self.example.locating_texts()
        pages = [page, *filter(None, self._opened.values())]
        missing = [(field, mark) for field, mark in clues if not any(spelling(opened, mark) for opened in pages)]
        field, mark = (missing or clues)[0]
        return field, mark.text


def is_inside_snippet(places: Sequence[Occurrence], example: Example, name: str) -> bool:
    """Whether every occurrence of the field's value is inside a much longer text, the other values aside."""
    _, mark = example.only([name]).marks()[0]
    texts = [place.runs[0].text for place in places if place.runs]
    beside = {other.text for _, other in example.marks() if any(other.text in text for text in texts)}
    longest = sum(map(len, beside | {mark.text})) + LONGEST_CONTEXT
    return all(place.partial and _length_around(place) > longest for place in places)


def _length_around(place: Occurrence) -> int:
    """The length of its element's text or, if that has several lines, of its own."""
    has_lines = place.node.name == "pre" or any(child.name == "br" for child in elements_in(place.node))
    return 0 if not place.runs else len(place.runs[0].text) if has_lines else _text_length(place.node)


def _text_length(node: ElementNode) -> int:
    return sum(_text_length(child) if isinstance(child, ElementNode) else len(child.text) for child in node.children)


def _is_whole_page(record: Parent) -> bool:
    return record.span.start == 0


def _path(place: Occurrence) -> tuple[tuple[str, str], ...]:
    return tuple((node.name, node.get("class")) for node in place.node.lineage() if node.name not in ("body", "html"))


def _best_similarity(page: Parent, value: str) -> float:
    nearest = process.extractOne(value, page.texts, scorer=fuzz.ratio, processor=str.casefold)
    return nearest[1] if nearest else 0
