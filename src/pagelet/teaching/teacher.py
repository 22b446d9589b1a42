"""One round of teaching: from examples and a site to a whole wrapper."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from msgspec.structs import replace

from pagelet.errors import LearningError, UsageError
from pagelet.learning.doubts import Doubt, doubts
from pagelet.learning.examples import Example
from pagelet.learning.finishing import as_text, finish
from pagelet.learning.hierarchy import FANOUT, Level
from pagelet.learning.learner import RECORD, chained, pager_of
from pagelet.learning.signs import learn_signs
from pagelet.page import Page
from pagelet.teaching.answers import answered
from pagelet.teaching.course import Course, Given
from pagelet.teaching.descent import UNLABELLED_PAGES, Descent
from pagelet.teaching.excerpts import cut_short
from pagelet.teaching.kinds import is_listed, is_sole_result
from pagelet.teaching.library import Library
from pagelet.teaching.locating import Located, Locator, merged
from pagelet.teaching.preview import preview
from pagelet.upkeep import profiled
from pagelet.web import FetchError, Visit
from pagelet.wrapper.blueprint import FORMAT, Blueprint
from pagelet.wrapper.catalog import Catalog, List, Node, Record, fields, walk
from pagelet.wrapper.extraction import Extractor


@dataclass
class Taught:
    blueprint: Blueprint
    records: list[Record]  # Those of the pages that it was learned from, and whose links were followed.
    doubts: list[Doubt]
    notes: list[str]


class Teacher:
    """Keeps the pages between rounds, so that an answer to a doubt costs no fetching."""

    def __init__(self, visit: Visit) -> None:
        self.library = Library(visit)
        self._descent = Descent(self.library, {})
        self._records: str | None = None  # The list whose items are the records. None if each page is one.
        self._notes: list[str] = []

    async def teach(self, course: Course) -> Taught:
        base = course.base
        if not course.examples and not base.children:
            raise UsageError("there is no example to learn from. Give FIELD=VALUE for one record, or --examples FILE.")
        self._notes = []
        starts = await self.library.starts()
        told = await self._locate(course, starts)
        self._records = base.records or (RECORD if self._are_results(course, told) else None)
        model = told[0].page if told else starts[0]
        alike = self._alike(model, starts)
        if self._records:
            chain, pager = await self.library.chain(model if model in starts else starts[0])
            level = await self._learn_results(told, [*chain, *alike], base, self._records)
            known = pager_of(base.children)
            children = chained(level, self._records, known if known and known.means else pager)
        else:
            self._descent = Descent(self.library, base.wildcards)
            chain, level = [], await self._descent.learn(told, alike, base.children)
            children = await self._descent.with_chain(level)
        pages = [parent.page for parent in level.parents]
        return self._finish(course, replace(base, records=self._records, children=children), pages, chain)

    def answer(self, doubt: Doubt, value: Any) -> Given:
        """The example that settles a doubt of the latest round. `value` is as for `Doubt.answer`."""
        return answered(doubt, value, self._descent, self._records)

    async def _locate(self, course: Course, starts: Sequence[Page]) -> list[Located]:
        locator = Locator(self.library, starts)
        later = [await locator.locate(one) for one in course.examples if not one.earlier]
        earlier = [await self._if_it_holds(locator, one, course.base) for one in course.examples if one.earlier]
        if gone := earlier.count(None):
            self._notes.append(f"Earlier examples that are no longer on the site as given: {gone}. The rules are kept.")
        return merged(self.library, list(filter(None, earlier)), later)

    async def _if_it_holds(self, locator: Locator, given: Given, base: Catalog) -> Located | None:
        """An earlier round's example, if it can still be learned by itself. If not, the site has changed it."""
        trial = Descent(self.library, base.wildcards, samples=False)
        try:
            page, example = await locator.locate(given)
            told = _of_the_page(example, base.children, base.records) if base.records else example
            await trial.learn([Located(page, told)], (), base.children)
        except (LearningError, FetchError):
            return None
        return None if trial.strays else Located(page, example)

    def _are_results(self, course: Course, told: Sequence[Located]) -> bool:
        if course.pages_are or course.base.children:
            return course.pages_are == "results"
        page, example = told[0]
        share_a_page = len({one.page for one in told}) < len(told)
        parent = self.library.parent(page)
        if share_a_page or example.near or is_listed(parent, example):
            return True
        if is_sole_result(parent, example, searched=bool(self.library.visit.entry.fill)):
            self._notes.append("The page is taken as a list of one. A search with more results is safer to learn from.")
            return True
        self._notes.append("Each page is taken as one record. If it is a list of them, add --pages-are results.")
        return False

    def _alike(self, model: Page, starts: Sequence[Page]) -> list[Page]:
        """Other sources of the examples' kind. A folder may hold result and detail pages together."""
        sample = starts[:: ceil(len(starts) / (4 * UNLABELLED_PAGES))]
        return [page for page in sample if self.library.are_alike(model, page)][:UNLABELLED_PAGES]

    async def _learn_results(self, told: Sequence[Located], pages: Sequence[Page], base: Catalog, name: str) -> Level:
        """Learns once more if the unlabelled records show that the list has only excerpts of some field."""
        told = [Located(page, _of_the_page(example, base.children, name)) for page, example in told]
        self._descent = Descent(self.library, base.wildcards)
        level = await self._descent.learn(told, pages, base.children)
        items = _items(level, name)
        if self._descent.strays and len({item.page for item in items.parents}) == len(items.parents):
            raise LearningError(
                f"the example's {self._descent.strays[0]!r} is in another record than its other values. "
                "Give the values of one record or, if the whole page is one, add --pages-are records."
            )
        known = {node.name for node in fields(base.children)}
        shared = [field for field in level.columns if field not in known and not field.startswith(FANOUT)]
        self._notes += [f"{field} stands outside the list, so each record gets its page's value." for field in shared]
        if told and (excerpts := cut_short(self.library, items)):
            self._descent = Descent(self.library, base.wildcards, cut_short=excerpts)
            level = await self._descent.learn(told, pages, base.children)
            moved = [field for field in excerpts if field not in _items(level, name).nodes]
            self._notes += [f"{field} is read on each detail page, since the results cut it short." for field in moved]
        return level

    def _finish(self, course: Course, catalog: Catalog, pages: Sequence[Page], chain: Sequence[Page]) -> Taught:
        """Adds what the rules' own results settle: types, keys, and the signs of a healthy run."""
        catalog, notes = finish(catalog, preview(as_text(catalog), pages, self.library), course.wishes)
        counts = [len(records) for records in map(Extractor(catalog).extract, chain)]
        signs = learn_signs(chain, counts, self._descent.details or ([] if self._records else pages))
        way_in = self.library.visit.way_in(self._descent.followed)
        blueprint = Blueprint(
            format=FORMAT,
            entry=replace(way_in, browser_details=self.library.renders_details, signs=signs),
            catalog=catalog,
            examples=tuple(one.record for one in course.examples),
        )
        unsure = [doubt for level in self._descent.levels for doubt in doubts(level)]
        return Taught(
            blueprint=profiled(blueprint, pages, self.library.seen),
            records=preview(catalog, pages, self.library),
            doubts=sorted(unsure, key=lambda one: -one.doubt),
            notes=self._notes + notes,
        )


def _of_the_page(example: Example, nodes: tuple[Node, ...], records: str) -> Example:
    """A record's example as one of its page: each field goes up to where the catalog has it."""
    for node in fields(nodes):
        if isinstance(node, List) and records in (getattr(one, "name", None) for one in walk((node,))):
            beside = {one.name for one in fields(nodes)} - {node.name}
            item = example.only(set(example.names) - beside)
            if node.name != records:
                item = _of_the_page(item, node.children, records)
            outer = example.only(beside)
            return Example(outer.labels, outer.lists | ({node.name: (item,)} if item.clues() else {}))
    return Example(lists={records: (example,)})


def _items(level: Level, records: str) -> Level:
    return next(one.lists[records][1] for one in level.levels() if records in one.lists)
