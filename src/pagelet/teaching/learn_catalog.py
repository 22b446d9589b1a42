"""Learns the catalog one page type at a time: the result pages first, then the pages behind each fanout."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace as change
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.hierarchy import LearnedLevel, learn_level
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import occurrences_by_field
from pagelet.page import Page
from pagelet.teaching.find_examples import LocatedExample
from pagelet.teaching.link_guard import link_guard
from pagelet.teaching.locate_detail_fields import FanoutFinder
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, List, Node
from pagelet.wrapper.extraction import Extractor

MAX_LINK_DEPTH = 3
UNLABELLED_PAGES = 12  # Pages to sample behind each fanout.
FIRST_RECORDS = 5  # The sample always has the detail pages of the first records, for the preview.


class LinkOrigin(NamedTuple):
    """The item that links to a detail page."""

    item: Parent
    lists: tuple[str, ...]  # The names of the lists that contain it, outermost first.


class CatalogLearner:
    """Makes one top-down pass over the catalog, and keeps what it found on the way."""

    def __init__(
        self,
        page_cache: PageCache,
        wildcards: Mapping[str, str],
        *,
        truncated: Collection[str] = (),
        samples: bool = True,
    ) -> None:
        self.page_cache = page_cache
        self.wildcards = dict(wildcards)
        self.truncated = truncated  # Fields to look for behind a link, although the list shows them.
        self.samples = samples  # Whether to fetch unlabelled detail pages.
        self.levels: list[LearnedLevel] = []  # One for each page type.
        self.followed: list[str] = []  # The URLs that the examples led to.
        self.misplaced: list[str] = []
        self.details: list[Page] = []  # The pages one link away from the results.
        self.origins: dict[Page, LinkOrigin] = {}

    async def learn(
        self,
        located: Iterable[LocatedExample],
        unlabelled: Iterable[Page],
        base: Sequence[Node],
        depth: int = MAX_LINK_DEPTH,
    ) -> LearnedLevel:
        examples = dict.fromkeys(unlabelled, Example())
        for page, example in located:
            examples[page] = examples.get(page, Example()).plus(await self._on_first_page(page, example))
        parents = [self.page_cache.parent(page) for page in examples]
        finder = FanoutFinder(self.page_cache, base, depth, self.truncated if depth == MAX_LINK_DEPTH else ())
        placed = await finder.place(list(zip(parents, examples.values(), strict=True)))
        for parent, example in zip(parents, placed, strict=True):
            parent.example = example
        self.followed += finder.followed
        self.misplaced += finder.misplaced
        level = self._learn_level(parents, finder.nodes)
        self.levels.append(level)
        await self._learn_fanouts(level, (), depth)
        return level

    def _learn_level(self, parents: list[Parent], nodes: Sequence[Node]) -> LearnedLevel:
        """Learns once more if a link rule finds a command, as it may in a row that lacks the record's link."""
        level = learn_level(parents, self.wildcards, nodes)
        if not (commands := dict(_commands_found(level))):
            return level
        for parent in parents:
            parent.example = parent.example.plus(commands.get(parent.page, Example()))
        with suppress(LearningError):
            if not any(_commands_found(level := learn_level(parents, self.wildcards, nodes))):
                return level
        raise LearningError(
            f"the rule for the records' links also finds links on {next(iter(commands)).name} that may change "
            "something. Add another value that the list shows for the same record, or a second record."
        )

    async def with_chain(self, level: LearnedLevel) -> tuple[Node, ...]:
        """Puts a detail page's lists in a chain if its next page continues them for the same record."""
        children = level.children()
        lists = tuple(node for node in children if isinstance(node, List))
        for parent in level.parents if lists else ():
            pages, pager = await self.page_cache.chain(parent.page)
            if len(pages) == 1:
                continue
            if self._continues_lists(children, pages[0], pages[1]):
                return (*(node for node in children if node not in lists), Chain(pager=pager, children=lists))
            break
        return children

    async def _on_first_page(self, page: Page, example: Example) -> Example:
        """The example without the list items that are on the following pages."""
        parent, lists = self.page_cache.parent(page), {}
        for name, items in example.lists.items():
            counts = [len(occurrences_by_field(parent, item)) for item in items]
            if len(set(counts)) > 1 and len((await self.page_cache.chain(page))[0]) > 1:
                lists[name] = tuple(item for item, count in zip(items, counts, strict=True) if count == max(counts))
        return change(example, lists=example.lists | lists)

    def _continues_lists(self, nodes: tuple[Node, ...], first: Page, second: Page) -> bool:
        extractor = Extractor(Catalog(children=nodes, wildcards=self.wildcards))
        before, after = extractor.read(first).values, extractor.read(second).values
        changed = {name for name, value in after.items() if value and value != before[name]}
        return bool(changed) and all(isinstance(after[name], list) for name in changed)

    async def _learn_fanouts(self, level: LearnedLevel, lists: tuple[str, ...], depth: int) -> None:
        _merge_duplicate_fanouts(level)
        for name, node in level.nodes.items():
            if isinstance(node, List):
                await self._learn_fanouts(level.lists[name][1], (*lists, name), depth)
            elif isinstance(node, Fanout) and (located := await self._pages_behind(name, level, lists)):
                if depth == MAX_LINK_DEPTH:
                    self.details += [page for page, _ in located]
                inner = await self.learn(located, (), node.children, depth - 1)
                level.nodes[name] = replace(node, children=await self.with_chain(inner))

    async def _pages_behind(self, link: str, level: LearnedLevel, lists: tuple[str, ...]) -> list[LocatedExample]:
        """The examples' detail pages, and an even sample of the others'."""
        urls = {item: url for item, url in zip(level.parents, _urls(level, link), strict=True) if url}
        items = list(urls)
        stride = ceil(len(items) / (UNLABELLED_PAGES - FIRST_RECORDS)) or 1
        examples = [item for item in items if link in item.example.behind]
        others = items[:FIRST_RECORDS] + items[FIRST_RECORDS::stride] if self.samples else []
        chosen = list(dict.fromkeys(examples + others))
        pages = await self.page_cache.fetch_all(
            ((urls[item], item.page) for item in chosen), anywhere=bool(self.followed)
        )
        located = []
        for item, page in zip(chosen, pages, strict=True):
            if page:
                located.append(LocatedExample(page, item.example.behind.get(link, Example())))
                self.origins.setdefault(page, LinkOrigin(item, lists))
            elif item in examples:
                raise self.page_cache.failures[urls[item]]
        return located


def _commands_found(level: LearnedLevel) -> Iterator[tuple[Page, Example]]:
    """Negative examples for the links that a fanout's rule finds though they may change something.

    Only the examples' links have passed the guard, and a crawl opens every link that the rule finds.
    """
    for name, node in level.nodes.items():
        if isinstance(node, List):
            yield from ((page, Example(lists={name: (item,)})) for page, item in _commands_found(level.lists[name][1]))
        elif isinstance(node, Fanout):
            urls = {item: url for item, url in zip(level.parents, _urls(level, name), strict=True) if url}
            commands = [item for item, url in urls.items() if url in link_guard(item.outline).command_urls]
            is_meant = any(name in item.example.behind for item in commands)
            if not is_meant and any(name in item.example.behind for item in urls):
                yield from ((item.page, Example({name: Annotation(wrong=(Mark(urls[item]),))})) for item in commands)


def _urls(level: LearnedLevel, link: str) -> list[str | None]:
    return [hits[0].value if hits else None for hits in level.columns[link].column]


def _merge_duplicate_fanouts(level: LearnedLevel) -> None:
    """Merges fanouts that extract the same URLs, which examples with no common field cannot reveal."""
    kept: dict[tuple[str | None, ...], tuple[str, Fanout]] = {}
    for name, node in list(level.nodes.items()):
        if not isinstance(node, Fanout):
            continue
        if not node.children and not any(name in item.example.behind for item in level.parents):
            del level.nodes[name], level.columns[name]  # Its fields have moved.
            continue
        urls = tuple(_urls(level, name))
        if urls not in kept:
            kept[urls] = name, node
            continue
        first, fanout = kept[urls]
        level.nodes[first] = fanout = replace(fanout, children=fanout.children + node.children)
        kept[urls] = first, fanout
        del level.nodes[name], level.columns[name]
        for item in (item for item in level.parents if name in item.example.behind):
            item.example = item.example.plus(Example(behind={first: item.example.behind[name]}))
