"""One round of teaching: from examples and a site to a whole wrapper."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from pagelet.errors import LearningError, UsageError
from pagelet.learning.doubts import Doubt, doubts, near_of, wrapped
from pagelet.learning.examples import Example, record_of
from pagelet.learning.finishing import as_text, finish
from pagelet.learning.hierarchy import Level, learn_level
from pagelet.learning.learner import RECORD, chained, pager_of
from pagelet.learning.parents import Parent
from pagelet.learning.rows import is_one_of_many, row_of, sights
from pagelet.learning.signs import learn_signs
from pagelet.page import Page
from pagelet.teaching.course import Course, Given
from pagelet.teaching.library import Library
from pagelet.teaching.placing import Placer
from pagelet.web import Visit
from pagelet.wrapper.blueprint import FORMAT, Blueprint
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, List, Node, Record
from pagelet.wrapper.extraction import Extractor, Link

MOST_LINKS_DEEP = 3
UNLABELLED_PAGES = 12
FIRST_RECORDS = 5  # Their detail pages are always fetched, to be shown.

Told = list[tuple[Page, Example]]


@dataclass
class Taught:
    blueprint: Blueprint
    records: list[Record]  # Those of the pages that it was learned from, and whose links were followed.
    doubts: list[Doubt]
    notes: list[str]


@dataclass
class _Round:
    wildcards: dict[str, str]
    levels: list[Level] = field(default_factory=list)
    followed: list[str] = field(default_factory=list)
    details: list[Page] = field(default_factory=list)
    came_from: dict[Page, tuple[Parent, tuple[str, ...]]] = field(default_factory=dict)


class Teacher:
    """Keeps the pages between rounds, so that an answer to a doubt costs no fetching."""

    def __init__(self, visit: Visit) -> None:
        self.library = Library(visit)
        self._round = _Round({})
        self._records: str | None = None

    async def teach(self, course: Course) -> Taught:
        if not course.examples and not course.base.children:
            raise UsageError("there is no example to learn from. Give FIELD=VALUE for one record, or --examples FILE.")
        base, library = course.base, self.library
        self._round = _Round(base.wildcards)
        starts = await library.starts()
        told = await self._with_pages(course, starts)
        self._records = records = base.records or (RECORD if self._are_results(course, told) else None)
        chain, pager = (
            await library.chain(told[0][0] if told and told[0][0] in starts else starts[0]) if records else ([], None)
        )
        pages = list(dict.fromkeys(chain + self._like(told, starts)))
        level = await self._learn(_by_page(self._as_pages(told), pages), base.children, MOST_LINKS_DEEP)
        known = pager_of(base.children)
        catalog = replace(
            base, records=records, children=chained(level, records, known if known and known.means else pager)
        )
        catalog, notes = finish(catalog, self._sample(as_text(catalog), level), course.wishes)
        entry = replace(library.visit.way_in(self._round.followed), browser_details=library.renders_details)
        counts = [len(Extractor(catalog).extract(page)) for page in chain]
        signs = learn_signs(
            chain, counts, self._round.details or ([] if records else [one.page for one in level.parents])
        )
        examples = tuple(
            record_of(one.example) | ({"_page": one.source} if one.source else {}) for one in course.examples
        )
        blueprint = Blueprint(format=FORMAT, entry=replace(entry, signs=signs), catalog=catalog, examples=examples)
        unsure = sorted((one for level in self._round.levels for one in doubts(level)), key=lambda one: -one.doubt)
        return Taught(blueprint, self._sample(catalog, level), unsure, notes)

    def answer(self, doubt: Doubt, value: Any) -> Given:
        """The example that settles a doubt of the latest round. `value` is as for `Doubt.answer`."""
        example, page = doubt.answer(value), doubt.page
        while page in self._round.came_from:
            parent, lists = self._round.came_from[page]
            example, page = wrapped(example, near_of(parent), lists), parent.page
        if self._records and self._records in example.lists:
            (example,) = example.lists[self._records]
        return Given(example, page.url if not example.clues() or not self._records else None)

    async def _with_pages(self, course: Course, starts: list[Page]) -> Told:
        """Each example with the page that shows the most of it. The chain's next pages are looked at if need be."""
        told = []
        for example, source, earlier in course.examples:
            pages = [await self._page_at(source, starts)] if source else starts
            page, merit = self._best_page(pages, example)
            if not source and merit < 1.5 and len(starts) == 1 and (merit == 0 or len(example.names) > 1):
                page, merit = self._best_page((await self.library.chain(starts[0]))[0], example)
            if not earlier or await self._still_holds(page, example, course):
                told.append((page, example))
        return told

    async def _page_at(self, source: str, starts: list[Page]) -> Page:
        url = starts[0].absolute(source)
        page = next((one for one in starts if one.url == url), None) or await self.library.fetch(url, starts[0])
        if page is None:
            raise self.library.failures[url]
        return page

    def _best_page(self, pages: Sequence[Page], example: Example) -> tuple[Page, float]:
        def merit(page: Page) -> float:
            parent = self.library.parent(page)
            seen = sights(parent, example)
            row = row_of(parent, seen) if len(pages) > 1 or len(seen) > 1 else None
            # A result page wins over the record's own page, if both are given: it leads to the other.
            return len(seen) / 100 + (
                len(row.sights) if row and len(row.sights) > 1 else min(len(seen), 1) + len(seen) / 2 - 0.5
            ) * bool(seen)

        merits = {page: merit(page) for page in pages}
        best = max(merits, key=merits.__getitem__)
        return best, merits[best]

    async def _still_holds(self, page: Page, example: Example, course: Course) -> bool:
        """Whether an earlier round's example is still on the site as it was."""
        base = course.base
        told = Example(lists={base.records: (example,)}) if base.records else example
        try:
            await Placer(self.library, base.children, 1).place([(self.library.parent(page), told)], as_items=False)
        except (LearningError, UsageError):
            return False
        return True

    def _are_results(self, course: Course, told: Told) -> bool:
        if course.pages_are or course.base.children:
            return course.pages_are == "results"
        pages = [page for page, _ in told]
        return len(set(pages)) < len(pages) or is_one_of_many(self.library.parent(pages[0]), told[0][1])

    def _as_pages(self, told: Told) -> Told:
        return [(page, Example(lists={self._records: (example,)})) for page, example in told] if self._records else told

    def _like(self, told: Told, starts: list[Page]) -> list[Page]:
        """The other sources that are of the examples' kind. A folder may hold result and detail pages together."""
        model = self.library.parent(told[0][0] if told else starts[0])
        frame = {node.name + node.attributes.get("class", "") for node in model.nodes}
        alike: list[Page] = []
        for page in starts[:: -(-len(starts) // (4 * UNLABELLED_PAGES))]:
            own = {node.name + node.attributes.get("class", "") for node in self.library.parent(page).nodes}
            if len(frame & own) >= 0.6 * len(frame) and len(alike) < UNLABELLED_PAGES:
                alike.append(page)
        return alike

    async def _learn(self, told: dict[Page, Example], base: Sequence[Node], depth: int) -> Level:
        """Learn the nodes of one kind of page, then those behind each of its fanouts."""
        placer = Placer(self.library, base, depth)
        parents = [self.library.parent(page) for page in told]
        for parent, example in zip(
            parents, await placer.place(list(zip(parents, told.values(), strict=True)), as_items=False), strict=True
        ):
            parent.example = example
        self._round.followed += placer.followed
        level = learn_level(parents, self._round.wildcards, base)
        self._round.levels.append(level)
        await self._learn_fanouts(level, (), depth)
        return level

    async def _learn_fanouts(self, level: Level, lists: tuple[str, ...], depth: int) -> None:
        for name, node in level.nodes.items():
            if isinstance(node, List):
                await self._learn_fanouts(level.lists[name][1], (*lists, name), depth)
            elif isinstance(node, Fanout):
                level.nodes[name] = replace(node, children=await self._behind(name, node, level, lists, depth))

    async def _behind(
        self, name: str, node: Fanout, level: Level, lists: tuple[str, ...], depth: int
    ) -> tuple[Node, ...]:
        linking = [
            (parent, hits[0].value)
            for parent, hits in zip(level.parents, level.columns[name].column, strict=True)
            if hits
        ]
        examples = [pair for pair in linking if name in pair[0].example.behind]
        others = (
            linking[:FIRST_RECORDS]
            + linking[FIRST_RECORDS :: -(-len(linking) // (UNLABELLED_PAGES - FIRST_RECORDS)) or 1]
        )
        chosen = list(dict.fromkeys(examples + others))
        pages = await self.library.fetch_all(
            ((url, parent.page) for parent, url in chosen), anywhere=bool(self._round.followed)
        )
        told: Told = []
        for (parent, url), page in zip(chosen, pages, strict=True):
            if page is None and name in parent.example.behind:
                raise self.library.failures[url]
            if page is not None:
                told.append((page, parent.example.behind.get(name, Example())))
                self._round.came_from[page] = parent, lists
        if not told:
            return node.children
        if depth == MOST_LINKS_DEEP:
            self._round.details += [page for page, _ in told]
        inner = await self._learn(_by_page(told, []), node.children, depth - 1)
        return await self._with_chain(inner)

    async def _with_chain(self, level: Level) -> tuple[Node, ...]:
        """A detail page's list is in a chain if a next page goes on with it, for the same record."""
        children = level.children()
        lists = tuple(node for node in children if isinstance(node, List))
        own = tuple(node for node in children if not isinstance(node, List))
        extractor = Extractor(Catalog(children=children, wildcards=self._round.wildcards))
        for parent in level.parents if lists else ():
            pages, pager = await self.library.chain(parent.page)
            if len(pages) > 1:
                first, second = (extractor.read(page).values for page in pages[:2])
                goes_on = any(second[node.name] and second[node.name] != first[node.name] for node in lists)
                differing = [name for name, value in second.items() if isinstance(value, str) and value != first[name]]
                if goes_on and not differing:
                    return (*own, Chain(pager=pager, children=lists))
                break
        return children

    def _sample(self, catalog: Catalog, level: Level) -> list[Record]:
        """The records of the pages at hand, less those whose detail page was not fetched."""
        extractor, records = Extractor(catalog), []
        for parent in level.parents:
            values, links, _ = extractor.read(parent.page)
            unread = {id(link.into) for link in links if not self._follow(extractor, link)}
            records += [record for record in extractor.records(values) if id(record) not in unread]
        return records

    def _follow(self, extractor: Extractor, link: Link) -> bool:
        if (page := self.library.seen(link.url)) is None:
            return False
        values, links, _ = extractor.read(page, link.fanout)
        for further in links:
            self._follow(extractor, further)
        link.into.update(values)
        return True


def _by_page(told: Told, unlabelled: Sequence[Page]) -> dict[Page, Example]:
    examples = dict.fromkeys(unlabelled, Example())
    for page, example in told:
        examples[page] = examples.get(page, Example()).plus(example)
    return examples
