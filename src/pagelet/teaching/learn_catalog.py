"""Learns the catalog one kind of page at a time: the result pages first, then the pages behind each fanout."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace as change
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import LearnedLevel, learn_level
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import occurrences_by_field
from pagelet.page import Page
from pagelet.teaching.find_examples import LocatedExample
from pagelet.teaching.find_fanouts import FanoutFinder
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, List, Node
from pagelet.wrapper.extraction import Extractor

MOST_LINKS_DEEP = 3
UNLABELLED_PAGES = 12  # Behind each fanout.
FIRST_RECORDS = 5  # Their detail pages are always among those, to be shown.


class LinkOrigin(NamedTuple):
    """The item that links to a detail page."""

    item: Parent
    lists: tuple[str, ...]  # Those that it is in, from its page down.


class CatalogLearner:
    """One pass down the catalog, and what it came by."""

    def __init__(
        self,
        page_cache: PageCache,
        wildcards: Mapping[str, str],
        *,
        cut_short: Collection[str] = (),
        samples: bool = True,
    ) -> None:
        self.page_cache = page_cache
        self.wildcards = dict(wildcards)
        self.cut_short = cut_short  # Fields to look for behind a link, although the list shows them.
        self.samples = samples  # Whether to fetch unlabelled detail pages.
        self.levels: list[LearnedLevel] = []  # One for each kind of page.
        self.followed: list[str] = []  # The addresses that the examples led to.
        self.strays: list[str] = []
        self.details: list[Page] = []  # Those one link away from the results.
        self.origins: dict[Page, LinkOrigin] = {}

    async def learn(
        self,
        told: Iterable[LocatedExample],
        unlabelled: Iterable[Page],
        base: Sequence[Node],
        depth: int = MOST_LINKS_DEEP,
    ) -> LearnedLevel:
        examples = dict.fromkeys(unlabelled, Example())
        for page, example in told:
            examples[page] = examples.get(page, Example()).plus(await self._on_first_page(page, example))
        parents = [self.page_cache.parent(page) for page in examples]
        placer = FanoutFinder(self.page_cache, base, depth, self.cut_short if depth == MOST_LINKS_DEEP else ())
        placed = await placer.place(list(zip(parents, examples.values(), strict=True)))
        for parent, example in zip(parents, placed, strict=True):
            parent.example = example
        self.followed += placer.followed
        self.strays += placer.strays
        level = learn_level(parents, self.wildcards, placer.nodes)
        self.levels.append(level)
        await self._learn_fanouts(level, (), depth)
        return level

    async def with_chain(self, level: LearnedLevel) -> tuple[Node, ...]:
        """The lists on a record's own page are in a chain if a next page goes on with them, for the same record."""
        children = level.children()
        lists = tuple(node for node in children if isinstance(node, List))
        for parent in level.parents if lists else ():
            pages, pager = await self.page_cache.chain(parent.page)
            if len(pages) == 1:
                continue
            if self._goes_on(children, pages[0], pages[1]):
                return (*(node for node in children if node not in lists), Chain(pager=pager, children=lists))
            break
        return children

    async def _on_first_page(self, page: Page, example: Example) -> Example:
        """The example less those items of its lists that are on the page's following pages."""
        parent, lists = self.page_cache.parent(page), {}
        for name, items in example.lists.items():
            counts = [len(occurrences_by_field(parent, item)) for item in items]
            if len(set(counts)) > 1 and len((await self.page_cache.chain(page))[0]) > 1:
                lists[name] = tuple(item for item, count in zip(items, counts, strict=True) if count == max(counts))
        return change(example, lists=example.lists | lists)

    def _goes_on(self, nodes: tuple[Node, ...], first: Page, second: Page) -> bool:
        extractor = Extractor(Catalog(children=nodes, wildcards=self.wildcards))
        before, after = extractor.read(first).values, extractor.read(second).values
        changed = {name for name, value in after.items() if value and value != before[name]}
        return bool(changed) and all(isinstance(after[name], list) for name in changed)

    async def _learn_fanouts(self, level: LearnedLevel, lists: tuple[str, ...], depth: int) -> None:
        _join_twin_fanouts(level)
        for name, node in level.nodes.items():
            if isinstance(node, List):
                await self._learn_fanouts(level.lists[name][1], (*lists, name), depth)
            elif isinstance(node, Fanout) and (told := await self._pages_behind(name, level, lists)):
                if depth == MOST_LINKS_DEEP:
                    self.details += [page for page, _ in told]
                inner = await self.learn(told, (), node.children, depth - 1)
                level.nodes[name] = replace(node, children=await self.with_chain(inner))

    async def _pages_behind(self, link: str, level: LearnedLevel, lists: tuple[str, ...]) -> list[LocatedExample]:
        """The examples' detail pages, and an even sample of the others'."""
        urls = {item: url for item, url in zip(level.parents, _addresses(level, link), strict=True) if url}
        items = list(urls)
        stride = ceil(len(items) / (UNLABELLED_PAGES - FIRST_RECORDS)) or 1
        examples = [item for item in items if link in item.example.behind]
        others = items[:FIRST_RECORDS] + items[FIRST_RECORDS::stride] if self.samples else []
        chosen = list(dict.fromkeys(examples + others))
        pages = await self.page_cache.fetch_all(
            ((urls[item], item.page) for item in chosen), anywhere=bool(self.followed)
        )
        told = []
        for item, page in zip(chosen, pages, strict=True):
            if page:
                told.append(LocatedExample(page, item.example.behind.get(link, Example())))
                self.origins.setdefault(page, LinkOrigin(item, lists))
            elif item in examples:
                raise self.page_cache.failures[urls[item]]
        return told


def _addresses(level: LearnedLevel, link: str) -> list[str | None]:
    return [hits[0].value if hits else None for hits in level.columns[link].column]


def _join_twin_fanouts(level: LearnedLevel) -> None:
    """Examples with no field in common cannot show that they took the same link. The addresses do."""
    kept: dict[tuple[str | None, ...], tuple[str, Fanout]] = {}
    for name, node in list(level.nodes.items()):
        if not isinstance(node, Fanout):
            continue
        if not node.children and not any(name in item.example.behind for item in level.parents):
            del level.nodes[name], level.columns[name]  # Its fields have moved.
            continue
        addresses = tuple(_addresses(level, name))
        if addresses not in kept:
            kept[addresses] = name, node
            continue
        first, fanout = kept[addresses]
        level.nodes[first] = fanout = replace(fanout, children=fanout.children + node.children)
        kept[addresses] = first, fanout
        del level.nodes[name], level.columns[name]
        for item in (item for item in level.parents if name in item.example.behind):
            item.example = item.example.plus(Example(behind={first: item.example.behind[name]}))
