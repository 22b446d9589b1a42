"""Repairs a catalog from the top down: lists before their fields, and links before the pages behind them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from msgspec.structs import replace

from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.repair.fields import FieldRepairer, TestedRules
from pagelet.maintenance.repair.known_records import KnownRecords, Sample
from pagelet.maintenance.repair.lists import ListRepairer, RepairedList
from pagelet.maintenance.repair.result import RepairError, RuleChange
from pagelet.maintenance.verification.fingerprint import is_surely_familiar
from pagelet.maintenance.verification.health import Health
from pagelet.maintenance.verification.soft_errors import soft_error_on
from pagelet.maintenance.verification.wrapper_page_types import PageType
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Chain, Fanout, List, Node, Record
from pagelet.wrapper.output_schema import as_list
from pagelet.wrapper.trace_spans import CompiledNode, trace_item

MAX_PAGES = 16  # Of one page type, to learn from and test on.
MAX_ITEMS = 60
MAX_LINKS = 3  # Columns of links to try, for the one that leads to the details.
UNCHANGED = 0.97  # With this share of the known values still there, the data has not changed.

Fetch = Callable[[Sequence[tuple[str, Parent]]], Sequence[Page | None]]
"""Fetches the page behind each link, given with the record that has it. None for a page that is unavailable."""


@dataclass
class RepairedNodes:
    """The result of repairing some nodes."""

    nodes: dict[int, Node] = field(default_factory=dict)  # By the id of the old node.
    changes: list[RuleChange] = field(default_factory=list)
    unseen: list[tuple[PageType, CompiledNode]] = field(default_factory=list)
    pages: dict[int, list[Page]] = field(default_factory=dict)  # By the page type's index.

    def add(self, other: "RepairedNodes") -> None:
        self.changes += other.changes
        self.unseen += other.unseen
        self.pages |= other.pages

    def rebuilt(self, nodes: Sequence[Node]) -> tuple[Node, ...]:
        return tuple(
            replace(node, children=self.rebuilt(node.children)) if isinstance(node, Chain) else self.nodes[id(node)]
            for node in nodes
        )


class CatalogRepairer:
    def __init__(
        self,
        types: list[PageType],
        given: Sequence[Sequence[Page]],
        known: Sequence[Record],
        fetch: Fetch,
        health: Health,
        is_live: bool,
    ) -> None:
        """`given` are the pages of each page type that are available without following a link."""
        self._types = {id(page_type.fanout): page_type for page_type in types}
        self._given = given
        self._known = known
        self._fetch = fetch
        self._is_changed = not health.ok
        self._is_live = is_live  # If so, a link that leads to no page is a wrong one.
        self._suspects = {problem.field for problem in health.problems}
        self._outline_of = cache(Outline)

    def pages(self, page_type: PageType, linked: Sequence[Sample] = ()) -> RepairedNodes:
        """Repair every node that is read on one page type, and behind its links."""
        fetched = {sample.parent.page for sample in linked}
        given = [
            self._sample_of(page) for page in spread(self._given[page_type.index], 3 * MAX_PAGES) if page not in fetched
        ]
        samples = [sample for sample in (*linked, *given) if not soft_error_on(sample.parent.page, page_type.profile)]
        if not page_type.results:
            KnownRecords(page_type.nodes, self._known).recognise(samples)
        elif page_type.nodes[1:]:  # Any of a page's records has the page's own fields.
            known_records = KnownRecords(page_type.record_lists[-1].children, self._known)
            for sample in samples:
                sample.known = next(iter(known_records.shown_on(sample)), None)
        samples = _select(samples, MAX_PAGES)
        is_new = _are_new(samples, page_type)
        if is_new and not page_type.results and not linked:  # Pages that the site links to are known to be its own.
            _require_known(samples)
        result = self._nodes(page_type, page_type.nodes, samples, is_new or self._is_changed)
        result.pages[page_type.index] = [sample.parent.page for sample in samples]
        return result

    def _sample_of(self, page: Page, known: Record | None = None) -> Sample:
        return Sample(Parent.of(self._outline_of(page)), known)

    def _nodes(
        self, page_type: PageType, nodes: Sequence[CompiledNode], samples: Sequence[Sample], is_changed: bool
    ) -> RepairedNodes:
        result = RepairedNodes()
        repairers = [FieldRepairer(node, page_type.profile, samples) for node in nodes if not node.children]
        still_there = sum(len(repairer.known.marks) for repairer in repairers)
        if still_there >= UNCHANGED * sum(len(repairer.known.with_values) for repairer in repairers) > 0:
            for repairer in repairers:
                repairer.trust_absences()
        is_changed = is_changed or not all(repairer.still_fits(False) for repairer in repairers)
        found = _find_fields(repairers, is_changed)
        for repairer, attempt in found.items():
            if isinstance(repairer.node.definition, Fanout):
                continue
            checked = attempt and repairer.without_neighbours(attempt)
            if checked is None and (attempt or not repairer.may_be_absent):
                raise repairer.refusal()
            self._keep(result, page_type, repairer, checked)
        for node in nodes:
            if isinstance(node.definition, List):
                self._list(result, page_type, node, samples, is_changed)
        for repairer, attempt in found.items():
            if isinstance(repairer.node.definition, Fanout):
                self._fanout(result, page_type, repairer, attempt)
        return result

    def _keep(
        self, result: RepairedNodes, page_type: PageType, repairer: FieldRepairer, attempt: TestedRules | None
    ) -> None:
        node = repairer.node.definition
        result.nodes[id(node)] = replace(node, rules=attempt.rules) if attempt else node
        if attempt is None or not any(attempt.hits.values()):
            result.unseen.append((page_type, repairer.node))
        elif attempt.rules != node.rules:
            result.changes.append(repairer.change(attempt))

    def _list(
        self,
        result: RepairedNodes,
        page_type: PageType,
        node: CompiledNode,
        samples: Sequence[Sample],
        is_changed: bool,
    ) -> None:
        holds_records, are_records = node in page_type.record_lists, node in page_type.record_lists[-1:]
        needs_known = are_records and _are_new(samples, page_type)
        list_repairer = ListRepairer(node, page_type.profile, samples, self._known if holds_records else None)
        has_non_records = node is page_type.results and node.name in self._suspects
        refusals = []
        unchanged = [RepairedList(node.definition.rules, [], "")]
        for candidate in list_repairer.candidates(has_non_records) if samples else unchanged:
            try:
                if needs_known:
                    _require_known(candidate.items)
                repaired, inner = self._items(page_type, node, candidate, is_changed)
            except RepairError as refusal:
                refusals.append(refusal)
                continue
            if candidate.rules != node.definition.rules:
                result.changes.append(list_repairer.change(candidate, "records" if are_records else node.name))
            result.add(inner)
            result.nodes[id(node.definition)] = repaired
            return
        if refusals:
            raise refusals[0]
        if needs_known:
            _require_known([])
        profile = page_type.profile.fields.get(node.path)
        if holds_records or (profile and 2 * profile.filled > profile.seen):
            raise RepairError.of_field(node.name, "its items are not found")
        result.nodes[id(node.definition)] = node.definition
        result.unseen.append((page_type, node))

    def _items(
        self, page_type: PageType, node: CompiledNode, candidate: RepairedList, is_changed: bool
    ) -> tuple[List, RepairedNodes]:
        """The list with these items, and its fields repaired inside them."""
        assert isinstance(node.definition, List)
        items = _records(candidate.items)
        inner = self._nodes(page_type, node.children, items, is_changed or candidate.rules != node.definition.rules)
        repaired = replace(node.definition, rules=candidate.rules, children=inner.rebuilt(node.definition.children))
        compiled = CompiledNode(repaired, node.path, node.wildcards)
        if items and not any(trace_item(compiled, item.parent.page, item.parent.span).is_record for item in items):
            raise RepairError.of_field(node.name, "its items are not found")
        return repaired, inner

    def _fanout(
        self, result: RepairedNodes, page_type: PageType, repairer: FieldRepairer, attempt: TestedRules | None
    ) -> None:
        """Repair a fanout. If its link is uncertain, choose the link whose pages have the fields."""
        node, refusals = repairer.node.definition, []
        assert isinstance(node, Fanout)
        detail_type = self._types[id(node)]
        for link in _links(repairer, attempt):
            linked = self._follow(link, detail_type)
            if not linked and (link is not attempt or (self._is_live and any(link.hits.values()))):
                continue
            try:
                inner = self.pages(detail_type, linked)
            except RepairError as refusal:
                refusals.append(refusal)
                continue
            if link is attempt or len(inner.unseen) < len(detail_type.nodes):
                self._keep(result, page_type, repairer, link)
                result.add(inner)
                result.nodes[id(node)] = replace(node, rules=link.rules, children=inner.rebuilt(node.children))
                return
        raise refusals[0] if refusals else repairer.refusal()

    def _follow(self, link: TestedRules, page_type: PageType) -> list[Sample]:
        sources = list({hits[0].value: sample for sample, hits in link.hits.items() if hits}.values())
        # First a few that between them have every field, since a rare one needs examples too.
        covering: list[Sample] = []
        for node in page_type.nodes:
            covering += [source for source in sources if as_list((source.known or {}).get(node.name))][:4]
        sources = list(dict.fromkeys(covering + _select(sources, MAX_PAGES)))[:MAX_PAGES]
        pages = self._fetch([(link.hits[sample][0].value, sample.parent) for sample in sources])
        return [self._sample_of(page, sample.known) for sample, page in zip(sources, pages, strict=True) if page]


def _find_fields(repairers: Sequence[FieldRepairer], is_changed: bool) -> dict[FieldRepairer, TestedRules | None]:
    """The surest means first, so that each field is looked for among the values that the others have left."""
    means: list[Callable[[FieldRepairer], TestedRules | None]] = [
        lambda repairer: repairer.old if repairer.still_fits(is_changed) else repairer.by_known_values(),
        FieldRepairer.by_known_values,  # A value that seemed to have replaced the field's may now be another's.
        FieldRepairer.by_profile,
    ]
    found: dict[FieldRepairer, TestedRules | None] = dict.fromkeys(repairers)
    for find, repairer in product(means, repairers):
        if not found[repairer] and (attempt := find(repairer)):
            found[repairer] = attempt
            for sample, hits in attempt.hits.items():
                sample.hits[repairer.node.path] = hits
    return found


def _links(repairer: FieldRepairer, attempt: TestedRules | None) -> Iterator[TestedRules]:
    if attempt:
        yield attempt
    if attempt is None or (not repairer.known.are_stable and any(attempt.hits.values())):
        yield from filter(None, (repairer.by_column(column, is_link=True) for column in repairer.links()[:MAX_LINKS]))


def _records(items: list[Sample]) -> list[Sample]:
    """A sample, less the items that are probably headings or banners: those with far less markup than a record."""
    sizes = sorted(len(item.parent.nodes) for item in [item for item in items if item.known] or items)
    least = sizes[len(sizes) // 2] / 2 if sizes else 0
    return _select([item for item in items if item.known or len(item.parent.nodes) >= least], MAX_ITEMS)


def _select(samples: Sequence[Sample], most: int) -> list[Sample]:
    """Known records first, but with room for others to test on."""
    others = [sample for sample in samples if not sample.known]
    known = spread([sample for sample in samples if sample.known], max(most - len(others), 2 * most // 3))
    chosen = {*known, *spread(others, most - len(known))}
    return [sample for sample in samples if sample in chosen]


def _are_new(samples: Sequence[Sample], page_type: PageType) -> bool:
    return bool(samples) and not any(is_surely_familiar(page_type.profile, sample.parent.page) for sample in samples)


def _require_known(samples: Sequence[Sample]) -> None:
    """Pages with new markup and new words are only taken for the same site if they show its records."""
    if sum(sample.is_certain for sample in samples) < 2:
        raise RepairError(
            "cannot repair: the pages have neither the markup, the words nor the known records of the wrapper's site. "
            f"Check the address, or give an earlier output with {option('known')}."
        )
