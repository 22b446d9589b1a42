"""The records that a learned wrapper reads on the first result pages, for comparing the browser's with a replay's."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from pagelet.learning.assign_types_and_keys import as_text
from pagelet.page import Page
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.teaching.preview import fill_from_cache
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, Record, on_page, walk
from pagelet.wrapper.extraction import Extractor, PendingLink
from pagelet.wrapper.output_schema import record_nodes


class ShownRecords:
    def __init__(self, page_cache: PageCache, catalog: Catalog, pages: Sequence[Page]) -> None:
        self.page_cache, self.pages = page_cache, pages
        self.extractor = Extractor(as_text(catalog))
        self.listed_fields = _listed_fields(catalog)
        self.added: list[list[Record]] = []  # For each page, the records that the page before it lacks.
        self.details: dict[Page, Record] = {}  # The detail pages that are cached.
        self.placeholders: dict[str, str] = {}  # In a replay: what the browser showed for each field's nulls.
        self._links: dict[int, list[tuple[PendingLink, Page]]] = {}  # By the `id` of their record.
        before: list[Record] = []
        for page in pages:
            result, listed = self.extractor.read(page), self.extractor.extract(page)
            # "Load more" and scrolling keep some or all of the earlier records.
            old = next((size for size in range(len(before), 0, -1) if before[-size:] == listed[:size]), 0)
            self.added.append(self.extractor.records(result.values)[old:] if listed else [])
            before = listed
            for link in result.links:
                self._links.setdefault(id(link.into), []).append((link, page))
                if fill_from_cache(self.extractor, link, page_cache) and (detail := page_cache.seen(link.url)):
                    self.details[detail] = link.into
        self.records = [record for records in self.added for record in records]

    @classmethod
    async def of(cls, page_cache: PageCache, catalog: Catalog) -> Self:
        first = (await page_cache.starts())[0]
        has_chain = any(isinstance(node, Chain) for node in catalog.children)
        return cls(page_cache, catalog, (await page_cache.chain(first))[0] if has_chain else [first])

    @property
    def is_whole(self) -> bool:
        return len(self.pages) < CHAIN_PAGES or not self.added[-1]

    def has_details(self, record: Record) -> bool:
        return all(self.page_cache.seen(link.url) for link, _ in self._links.get(id(record), ()))

    def example(self, record: Record) -> Record:
        """Without the fields of a detail page that was not opened."""
        names = record if self.has_details(record) else self.listed_fields
        return {name: value for name, value in record.items() if name in names and not name.startswith("_")}

    async def difference(self, replay: "ShownRecords") -> Record | None:
        """None if the replay has these records in this order. It may go on where one of its pages ends with them.

        Otherwise the first record that differs, as an example. It is empty if the lists differ in length.
        """
        ours, theirs = self.records, replay.records
        ends = {sum(map(len, replay.added[:count])) for count in range(1, len(replay.added) + 1)}
        if not theirs or (len(theirs) < len(ours) and replay.is_whole):
            return {}
        if self.is_whole and len(theirs) > len(ours) and len(ours) not in ends:
            return {}
        for record, other in zip(ours, theirs, strict=False):
            wanted = self.example(record)
            if id(record) in self._links and not self.has_details(record):
                wanted = {name: value for name, value in wanted.items() if name in replay.listed_fields}
            for link, page in replay._links.get(id(other), ()) if wanted.keys() - replay.listed_fields else ():
                await replay.page_cache.fetch(link.url, page)
                fill_from_cache(replay.extractor, link, replay.page_cache)
            if not all(replay._is_same(name, value, other.get(name)) for name, value in wanted.items()):
                return self.example(record)
        return None

    def _is_same(self, name: str, shown: object, value: object) -> bool:
        """For a null, a script may show a text of its own, such as a dash. A field has only one, with no digit."""
        if value is not None or not isinstance(shown, str) or any(map(str.isdigit, shown)):
            return shown == value
        if name not in self.placeholders:
            pages = self.pages if name in self.listed_fields else self.page_cache.fetched()
            has_letters = any(map(str.isalpha, shown))
            if has_letters and any(shown in text for page in pages for text in self.page_cache.parent(page).texts):
                return False
        return self.placeholders.setdefault(name, shown) == shown

    def agree_on(self, page: Page, replay: "ShownRecords", other: Page) -> bool:
        """Whether the first pages of another search show the same records. The replay's page may be a longer one."""
        names = self.listed_fields & replay.listed_fields
        ours, theirs = (shown.extractor.extract(first) for shown, first in ((self, page), (replay, other)))
        is_full = len(ours) == len(self.added[0]) < min(len(replay.added[0]), len(theirs))
        return (is_full or len(ours) == len(theirs)) and all(
            replay._is_same(name, record.get(name), again.get(name))
            for record, again in zip(ours, theirs, strict=False)
            for name in names
        )


def texts_of(values: Iterable[object]) -> Iterator[str]:
    """Every text in these records, at any depth. URLs are left out, since a script may put them together."""
    for value in values:
        if isinstance(value, dict | list):
            yield from texts_of(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and "://" not in value:
            yield value


def _listed_fields(catalog: Catalog) -> set[str]:
    """The fields that need no detail page."""
    here = set(map(id, on_page(catalog.children)))
    own = (node for node in record_nodes(catalog) if id(node) in here)
    return {node.name for node in own if not any(isinstance(inner, Fanout) for inner in walk((node,)))}
