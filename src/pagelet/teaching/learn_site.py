"""One round of teaching: from examples and a site to a whole wrapper."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from msgspec.structs import replace

from pagelet.errors import LearningError, UsageError
from pagelet.learning.cotesting import Doubt, doubts
from pagelet.learning.examples import Example
from pagelet.learning.field_options import apply_field_options, as_text
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.learner import RECORD, chained, pager_of
from pagelet.maintenance.verification import profiled
from pagelet.maintenance.verification.learn_markers import learn_site_markers
from pagelet.page import Page
from pagelet.teaching.doubt_answers import answered
from pagelet.teaching.examples_file import SourcedExample, TrainingSet
from pagelet.teaching.find_examples import ExampleFinder, LocatedExample, merged
from pagelet.teaching.learn_catalog import UNLABELLED_PAGES, CatalogLearner
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.page_type import is_listed, is_sole_result
from pagelet.teaching.preview import preview
from pagelet.teaching.truncated_values import truncated_fields
from pagelet.web import FetchError, Session
from pagelet.wrapper.catalog import Catalog, List, Node, Record, fields, walk
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import FORMAT, WrapperFile


@dataclass
class LearnResult:
    blueprint: WrapperFile
    records: list[Record]  # Those of the pages that it was learned from, and whose links were followed.
    doubts: list[Doubt]
    notes: list[str]


class SiteLearner:
    """Keeps the pages between rounds, so that an answer to a doubt costs no fetching."""

    def __init__(self, session: Session) -> None:
        self.page_cache = PageCache(session)
        self._descent = CatalogLearner(self.page_cache, {})
        self._records: str | None = None  # The list whose items are the records. None if each page is one.
        self._notes: list[str] = []

    async def teach(self, training_set: TrainingSet) -> LearnResult:
        base = training_set.base
        if not training_set.examples and not base.children:
            raise UsageError("there is no example to learn from. Give FIELD=VALUE for one record, or --examples FILE.")
        self._notes = []
        starts = await self.page_cache.starts()
        told = await self._locate(training_set, starts)
        self._records = base.records or (RECORD if self._are_results(training_set, told) else None)
        model = told[0].page if told else starts[0]
        alike = self._alike(model, starts)
        if self._records:
            chain, pager = await self.page_cache.chain(model if model in starts else starts[0])
            level = await self._learn_results(told, [*chain, *alike], base, self._records)
            known = pager_of(base.children)
            children = chained(level, self._records, known if known and known.means else pager)
        else:
            self._descent = CatalogLearner(self.page_cache, base.wildcards)
            chain, level = [], await self._descent.learn(told, alike, base.children)
            children = await self._descent.with_chain(level)
        pages = [parent.page for parent in level.parents]
        return self._finish(training_set, replace(base, records=self._records, children=children), pages, chain)

    def answer(self, doubt: Doubt, value: Any) -> SourcedExample:
        """The example that settles a doubt of the latest round. `value` is as for `Doubt.answer`."""
        return answered(doubt, value, self._descent, self._records)

    async def _locate(self, training_set: TrainingSet, starts: Sequence[Page]) -> list[LocatedExample]:
        locator = ExampleFinder(self.page_cache, starts)
        later = [await locator.locate(one) for one in training_set.examples if not one.earlier]
        earlier = [
            await self._if_it_holds(locator, one, training_set.base) for one in training_set.examples if one.earlier
        ]
        if gone := earlier.count(None):
            self._notes.append(f"Earlier examples that are no longer on the site as given: {gone}. The rules are kept.")
        return merged(self.page_cache, list(filter(None, earlier)), later)

    async def _if_it_holds(self, locator: ExampleFinder, given: SourcedExample, base: Catalog) -> LocatedExample | None:
        """An earlier round's example, if it can still be learned by itself. If not, the site has changed it."""
        trial = CatalogLearner(self.page_cache, base.wildcards, samples=False)
        try:
            page, example = await locator.locate(given)
            told = _of_the_page(example, base.children, base.records) if base.records else example
            await trial.learn([LocatedExample(page, told)], (), base.children)
        except (LearningError, FetchError):
            return None
        return None if trial.strays else LocatedExample(page, example)

    def _are_results(self, training_set: TrainingSet, told: Sequence[LocatedExample]) -> bool:
        if training_set.pages_are or training_set.base.children:
            return training_set.pages_are == "results"
        page, example = told[0]
        share_a_page = len({one.page for one in told}) < len(told)
        parent = self.page_cache.parent(page)
        if share_a_page or example.near or is_listed(parent, example):
            return True
        if is_sole_result(parent, example, searched=bool(self.page_cache.session.entry.fill)):
            self._notes.append("The page is taken as a list of one. A search with more results is safer to learn from.")
            return True
        self._notes.append("Each page is taken as one record. If it is a list of them, add --pages-are results.")
        return False

    def _alike(self, model: Page, starts: Sequence[Page]) -> list[Page]:
        """Other sources of the examples' kind. A folder may hold result and detail pages together."""
        sample = starts[:: ceil(len(starts) / (4 * UNLABELLED_PAGES))]
        return [page for page in sample if self.page_cache.are_alike(model, page)][:UNLABELLED_PAGES]

    async def _learn_results(
        self, told: Sequence[LocatedExample], pages: Sequence[Page], base: Catalog, name: str
    ) -> LearnedLevel:
        """Learns once more if the unlabelled records show that the list has only excerpts of some field."""
        told = [LocatedExample(page, _of_the_page(example, base.children, name)) for page, example in told]
        self._descent = CatalogLearner(self.page_cache, base.wildcards)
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
        if told and (excerpts := truncated_fields(self.page_cache, items)):
            self._descent = CatalogLearner(self.page_cache, base.wildcards, cut_short=excerpts)
            level = await self._descent.learn(told, pages, base.children)
            moved = [field for field in excerpts if field not in _items(level, name).nodes]
            self._notes += [f"{field} is read on each detail page, since the results cut it short." for field in moved]
        return level

    def _finish(
        self, training_set: TrainingSet, catalog: Catalog, pages: Sequence[Page], chain: Sequence[Page]
    ) -> LearnResult:
        """Adds what the rules' own results settle: types, keys, and the signs of a healthy run."""
        catalog, notes = apply_field_options(
            catalog, preview(as_text(catalog), pages, self.page_cache), training_set.field_options
        )
        counts = [len(records) for records in map(Extractor(catalog).extract, chain)]
        signs = learn_site_markers(chain, counts, self._descent.details or ([] if self._records else pages))
        entry_to_store = self.page_cache.session.entry_to_store(self._descent.followed)
        blueprint = WrapperFile(
            format=FORMAT,
            entry=replace(entry_to_store, browser_details=self.page_cache.renders_details, signs=signs),
            catalog=catalog,
            examples=tuple(one.record for one in training_set.examples),
        )
        unsure = [doubt for level in self._descent.levels for doubt in doubts(level)]
        return LearnResult(
            blueprint=profiled(blueprint, pages, self.page_cache.seen),
            records=preview(catalog, pages, self.page_cache),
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


def _items(level: LearnedLevel, records: str) -> LearnedLevel:
    return next(one.lists[records][1] for one in level.levels() if records in one.lists)
