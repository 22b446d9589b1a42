"""Learns a wrapper from examples and a site, one round at a time."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

from msgspec.structs import replace

from pagelet.discovery.page_type import is_listed, is_sole_result
from pagelet.errors import LearningError, UsageError
from pagelet.learning.cotesting import Doubt, doubts
from pagelet.learning.embedded_values import is_in_a_payload_list
from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.learner import RECORD, chained, pager_of
from pagelet.learning.record_regions import occurrences_by_field
from pagelet.maintenance.verification import profiled
from pagelet.maintenance.verification.known_text import with_no_results_page
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.forms.fill import has_password_input
from pagelet.page.text_lines import TextAround
from pagelet.pagination.urls import same_list
from pagelet.subsample import spread
from pagelet.teaching.assemble import assemble
from pagelet.teaching.doubt_answers import answered
from pagelet.teaching.find_examples import ExampleFinder, LocatedExample, merged
from pagelet.teaching.learn_catalog import FIRST_RECORDS, UNLABELLED_PAGES, CatalogLearner
from pagelet.teaching.levels.category_lists import split_example
from pagelet.teaching.levels.empty_category import empty_category
from pagelet.teaching.levels.page_tree import PageTree, find_tree, learn_subpages
from pagelet.teaching.own_link import own_link_rules
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.preview import preview
from pagelet.teaching.probe_site import with_probes
from pagelet.teaching.training_set import SourcedExample, TrainingSet
from pagelet.teaching.truncated_values import truncated_fields
from pagelet.web import FetchError, Session
from pagelet.wrapper.catalog import Catalog, Element, Fanout, List, Node, Record, fields, reads_data, walk
from pagelet.wrapper.entry import variable_in
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.list_levels import joined_catalog, levels_of, split_catalog
from pagelet.wrapper.storage import FORMAT, WrapperFile
from pagelet.wrapper.trace_spans import LINK

CATEGORIES = "category_list"
MAX_CATEGORIES = 6  # Whose lists are fetched.


@dataclass
class LearnResult:
    blueprint: WrapperFile
    records: list[Record]  # The records of the training pages whose detail pages were fetched.
    doubts: list[Doubt]
    notes: list[str]


class _Learned(NamedTuple):
    catalog: Catalog
    pages: Sequence[Page]  # The first pages.
    record_pages: Sequence[Page]  # The same, unless those only list categories.
    chain: Sequence[Page]  # The first pages of one list of records.


class SiteLearner:
    """Caches pages between rounds, so that answering a doubt needs no fetching."""

    def __init__(self, session: Session) -> None:
        self.page_cache = PageCache(session)
        self._catalog_learner = CatalogLearner(self.page_cache, {})
        self._records: str | None = None  # The list whose items are the records. None if each page is one.
        self._learners: list[tuple[CatalogLearner, str | None]] = []  # With its list, for each level of categories.
        self._notes: list[str] = []

    async def teach(self, training_set: TrainingSet) -> LearnResult:
        base = training_set.base
        if not training_set.examples and not base.children:
            raise UsageError(
                f"there is no example to learn from. Give FIELD=VALUE for one record, or {option('examples')} FILE."
            )
        mask = self.page_cache.session.mask
        typed = self.page_cache.session.settings.secrets.keys() & map(variable_in, mask.entry.login.values())
        secrets = " and ".join([*sorted(typed), *mask.references.secrets])
        self._notes = [f"The wrapper keeps no secret. To run it, set {secrets}."] if secrets else []
        training_set = training_set.masked(mask.masked)
        self._learners = []
        starts = await self.page_cache.starts()
        examples = [sourced.example for sourced in training_set.examples]
        self._require_login(starts[0], examples)
        self.page_cache.example_texts |= {mark.text for example in examples for _, mark in example.marks()}
        self.page_cache.reads_payloads |= bool(reads_data(base.children)) or is_in_a_payload_list(starts[0], examples)
        if len(starts) == 1 and (base.subpages or not base.children):
            unplaced = [taught.example for taught in training_set.examples if not taught.source]
            if tree := await find_tree(self.page_cache, starts[0], unplaced):
                return await self._teach_tree(training_set, tree)
        return await self._finish(training_set, await self._learn_levels(training_set, starts, []))

    def _require_login(self, start: Page, examples: Sequence[Example]) -> None:
        """Otherwise the examples would be looked for behind the login page's links."""
        is_elsewhere = start.redirected_from and not same_list(start.redirected_from, start.url or "")
        if is_elsewhere and has_password_input(start) and not self.page_cache.session.entry.login:
            parent = self.page_cache.parent(start)
            if examples and not any(occurrences_by_field(parent, example) for example in examples):
                raise UsageError(
                    f"{start.redirected_from} leads to a login page. "
                    f"Give a user and a password with {option('login')}, or a session with {option('cookies')}."
                )

    async def _teach_tree(self, training_set: TrainingSet, tree: PageTree) -> LearnResult:
        given = training_set.examples
        # The rows of folders are stored as examples too, so that a crawl does not take them for missed records.
        others = [SourcedExample(example, page=page) for page, example in tree.non_records()]
        training_set = dataclasses.replace(training_set, examples=[*given, *others], pages_are="results")
        learned = await self._learn_pages(training_set, tree.pages, await self._locate(training_set, tree.pages))
        records = next(node for node in fields(learned.catalog.children) if isinstance(node, List))
        catalog = replace(learned.catalog, subpages=learn_subpages(self.page_cache, tree, records.rules))
        self._notes.append("The list goes on in the pages below this one, to any depth.")
        stored = [
            *given,
            *(example for example in others[:1] + others[-1:] if example.record not in [old.record for old in given]),
        ]
        return await self._finish(dataclasses.replace(training_set, examples=stored), learned._replace(catalog=catalog))

    async def _learn_levels(
        self, training_set: TrainingSet, starts: Sequence[Page], located: list[LocatedExample]
    ) -> _Learned:
        """Learns the first pages and, if those only list categories, the lists behind them. `located` are known."""
        base, known = training_set.base, split_catalog(training_set.base)
        inner_names = [node.name for node in walk(known[1].children) if isinstance(node, Element)] if known else []
        later = [taught for taught in training_set.examples if known and not _is_about(taught, known[0])]
        if not base.children:  # A row that is no record may be in a category's list.
            first = self.page_cache.parent(starts[0])
            rejected = (taught for taught in training_set.examples if taught.example.rejected)
            later = [taught for taught in rejected if not occurrences_by_field(first, taught.example)]
        given = [taught for taught in training_set.examples if taught not in later]
        located = located + await self._locate(dataclasses.replace(training_set, examples=given), starts)
        may_split = known or not (base.children or training_set.pages_are == "records")
        splits = [await split_example(self.page_cache, taught, inner_names) for taught in located] if may_split else []
        if not known and not (
            any(splits)
            and (training_set.pages_are or is_listed(self.page_cache.parent(located[0].page), located[0].example))
        ):
            located += await self._locate(dataclasses.replace(training_set, examples=later), starts)
            return await self._learn_pages(training_set, starts, located)
        outer_base, inner_base = known or (replace(base, records=CATEGORIES + "_sub" * len(self._learners)), base)
        outer_names = {name for split in splits if split for name in split.outer.example.names} or None
        outer_examples = [
            split.outer
            if split
            else LocatedExample(
                placed.page, placed.example.only(outer_names or set(placed.example.names) - set(inner_names))
            )
            for split, placed in zip(splits, located, strict=True)
        ]
        outer_examples = [placed for placed in outer_examples if placed.example.locating_texts()]
        outer = await self._learn_pages(dataclasses.replace(training_set, base=outer_base), starts, outer_examples)
        categories = [(record[LINK], page) for page in outer.pages for record in Extractor(outer.catalog).extract(page)]
        sample = await self.page_cache.fetch_all(spread([pair for pair in categories if pair[0]], MAX_CATEGORIES))
        firsts = list(dict.fromkeys([*(split.first_page for split in splits if split), *filter(None, sample)]))
        if not firsts:
            raise LearningError(f"no category on {starts[0].name} leads to a page that can be read.")
        inner_set = dataclasses.replace(training_set, examples=later, base=inner_base, pages_are="results")
        inner = await self._learn_levels(inner_set, firsts, [split.inner for split in splits if split])
        return _Learned(joined_catalog(outer.catalog, inner.catalog), outer.pages, inner.record_pages, inner.chain)

    async def _learn_pages(
        self, training_set: TrainingSet, starts: Sequence[Page], located: Sequence[LocatedExample]
    ) -> _Learned:
        """Learns one kind of page, with its chain and its detail pages."""
        base = training_set.base
        self._records = base.records or (RECORD if self._are_results(training_set, located) else None)
        model = located[0].page if located else starts[0]
        alike = self._similar_pages(model, starts)
        if self._records:
            chain, pager = await self.page_cache.chain(model if model in starts else starts[0])
            level = await self._learn_results(located, [*chain, *alike], base, self._records)
            items, node = _items(level, self._records), level.nodes.get(self._records)
            if isinstance(node, List) and not any(name.startswith((FANOUT, LINK)) for name in items.nodes):
                level.nodes[self._records] = replace(node, link=own_link_rules(items) or node.link)
            known = pager_of(base.children)
            children = chained(level, self._records, known if known and known.means else pager)
        else:
            self._catalog_learner = CatalogLearner(self.page_cache, base.wildcards)
            chain, level = [], await self._catalog_learner.learn(located, alike, base.children)
            children = await self._catalog_learner.with_chain(level)
        pages = [parent.page for parent in level.parents]
        self._learners.append((self._catalog_learner, self._records))
        return _Learned(replace(base, records=self._records, children=children), pages, pages, chain)

    def answer(self, doubt: Doubt, value: Any) -> SourcedExample:
        """The example that settles a doubt of the latest round. `value` is as for `Doubt.answer`."""
        learner, records = next(
            (
                pair
                for pair in self._learners
                if any(parent.page is doubt.page for level in pair[0].levels for parent in level.parents)
            ),
            self._learners[-1],
        )
        return answered(doubt, value, learner, records)

    async def _locate(self, training_set: TrainingSet, starts: Sequence[Page]) -> list[LocatedExample]:
        finder = ExampleFinder(self.page_cache, starts)
        later = [await finder.locate(sourced) for sourced in training_set.examples if not sourced.earlier]
        earlier = [
            await self._locate_earlier(finder, sourced, training_set.base)
            for sourced in training_set.examples
            if sourced.earlier
        ]
        if gone := earlier.count(None):
            self._notes.append(f"Earlier examples that are no longer on the site as given: {gone}. The rules are kept.")
        return merged(self.page_cache, list(filter(None, earlier)), later)

    async def _locate_earlier(
        self, finder: ExampleFinder, given: SourcedExample, base: Catalog
    ) -> LocatedExample | None:
        """Locates an earlier round's example. None if it can no longer be learned alone, because the site changed."""
        learner = CatalogLearner(self.page_cache, base.wildcards, samples=False)
        try:
            page, example = await finder.locate(given)
            located = _as_page_example(example, base.children, base.records) if base.records else example
            await learner.learn([LocatedExample(page, located)], (), base.children)
        except (LearningError, FetchError):
            return None
        return None if learner.misplaced else LocatedExample(page, example)

    def _are_results(self, training_set: TrainingSet, located: Sequence[LocatedExample]) -> bool:
        if training_set.pages_are or training_set.base.children:
            return training_set.pages_are == "results"
        page, example = located[0]
        share_a_page = len({found.page for found in located}) < len(located)
        parent = self.page_cache.parent(page)
        if share_a_page or example.near or is_listed(parent, example):
            return True
        if is_sole_result(parent, example, searched=bool(self.page_cache.session.entry.fill)):
            self._notes.append("The page is taken as a list of one. A search with more results is safer to learn from.")
            return True
        self._notes.append(
            f"Each page is taken as one record. If it is a list of them, add {option('pages_are', 'results')}."
        )
        return False

    def _similar_pages(self, model: Page, starts: Sequence[Page]) -> list[Page]:
        """Other sources of the examples' page type. A folder may hold result and detail pages together."""
        sample = starts[:: ceil(len(starts) / (4 * UNLABELLED_PAGES))]
        return [page for page in sample if self.page_cache.are_alike(model, page)][:UNLABELLED_PAGES]

    async def _learn_results(
        self, located: Sequence[LocatedExample], pages: Sequence[Page], base: Catalog, name: str
    ) -> LearnedLevel:
        """Learns once more if the unlabelled records show that the list has only excerpts of some field."""
        located = [LocatedExample(page, _as_page_example(example, base.children, name)) for page, example in located]
        self._catalog_learner = CatalogLearner(self.page_cache, base.wildcards)
        level = await self._catalog_learner.learn(located, pages, base.children)
        items = _items(level, name)
        if self._catalog_learner.misplaced and len({item.page for item in items.parents}) == len(items.parents):
            raise LearningError(
                f"the example's {self._catalog_learner.misplaced[0]!r} is in another record than its other values. "
                f"Give the values of one record or, if the whole page is one, add {option('pages_are', 'records')}."
            )
        known = {node.name for node in fields(base.children)}
        shared = [field for field in level.columns if field not in known and not field.startswith(FANOUT)]
        self._notes += [f"{field} stands outside the list, so each record gets its page's value." for field in shared]
        if located and (excerpts := truncated_fields(self.page_cache, items)):
            self._catalog_learner = CatalogLearner(self.page_cache, base.wildcards, truncated=excerpts)
            level = await self._catalog_learner.learn(located, pages, base.children)
            moved = [field for field in excerpts if field not in _items(level, name).nodes]
            self._notes += [f"{field} is read on each detail page, since the results cut it short." for field in moved]
        return level

    async def _finish(self, training_set: TrainingSet, learned: _Learned) -> LearnResult:
        """Adds what is inferred from the extracted records: types, keys, site markers and the profile."""
        catalog, pages, record_pages, chain = learned
        followed = [url for learner, _ in self._learners for url in learner.followed]
        entry_to_store = self.page_cache.session.entry_to_store(followed)
        draft = WrapperFile(
            format=FORMAT,
            entry=replace(entry_to_store, browser_details=self.page_cache.renders_details),
            catalog=catalog,
            examples=tuple(sourced.record for sourced in training_set.examples),
        )
        blueprint, notes = assemble(draft, pages, training_set.field_options, self.page_cache)
        *outer, inner = levels_of(blueprint)
        if outer:  # The markers describe the pages with records. The home page may well be the list of categories.
            inner = await with_probes(
                profiled(replace(inner, entry=draft.entry), record_pages, self.page_cache.seen), chain, self.page_cache
            )
            markers = replace(inner.entry.signs, home=())
            if not outer[1:] and (empty := empty_category(outer[0], inner, pages, self.page_cache.seen)):
                page, terms = empty
                markers = with_no_results_page(markers, TextAround.of(page), terms)
                notes.append(f"{page.name} is taken for an empty category, and so is any page with its notice.")
            entry = replace(inner.entry, signs=markers)
            blueprint = replace(blueprint, entry=entry, profile=blueprint.profile[: len(outer)] + inner.profile)
        else:
            blueprint = await with_probes(blueprint, chain, self.page_cache)
        if catalog.subpages:  # A folder's count includes its subfolders.
            entry = replace(blueprint.entry, signs=replace(blueprint.entry.signs, total=None))
            blueprint = replace(blueprint, entry=entry)
        records = preview(blueprint.catalog, pages, self.page_cache)
        _require_distinct(records, catalog)
        unsure = [doubt for learner, _ in self._learners for level in learner.levels for doubt in doubts(level)]
        return LearnResult(
            blueprint=blueprint,
            records=records,
            doubts=sorted(unsure, key=lambda doubt: -doubt.doubt),
            notes=self._notes + notes,
        )


def _require_distinct(records: Sequence[Record], catalog: Catalog) -> None:
    """An example from a later page may be found behind a link that all the rows share, such as their category's."""
    values = {repr([value for name, value in record.items() if not name.startswith("_")]) for record in records}
    has_fanout = any(isinstance(node, Fanout) for node in walk(catalog.children))
    if has_fanout and len(values) == 1 and len(records) >= FIRST_RECORDS:
        raise LearningError(
            "the examples make every record the same. Give a value that tells the records apart or, "
            "if the example is on a later page of the results, add _page=URL to it."
        )


def _is_about(given: SourcedExample, catalog: Catalog) -> bool:
    """Whether the example has a value of one of the catalog's fields."""
    return any(isinstance(node, Element) and node.name in given.example.names for node in walk(catalog.children))


def _as_page_example(example: Example, nodes: tuple[Node, ...], records: str) -> Example:
    """Converts a record's example to a page's example, with each field at its level in the catalog."""
    for node in fields(nodes):
        if isinstance(node, List) and records in (getattr(child, "name", None) for child in walk((node,))):
            beside = {child.name for child in fields(nodes)} - {node.name}
            item = example.only(set(example.names) - beside)
            if node.name != records:
                item = _as_page_example(item, node.children, records)
            outer = example.only(beside)
            return Example(outer.labels, outer.lists | ({node.name: (item,)} if item.locating_texts() else {}))
    return Example(lists={records: (example,)})


def _items(level: LearnedLevel, records: str) -> LearnedLevel:
    return next(nested.lists[records][1] for nested in level.levels() if records in nested.lists)
