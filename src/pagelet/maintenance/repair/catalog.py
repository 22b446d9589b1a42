"""Mending a catalog from the top down: lists before their fields, and links before the pages behind them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from pagelet.learning.parents import Parent
from pagelet.maintenance.repair.fields import FieldRepairer, TestedRules
from pagelet.maintenance.repair.known_records import KnownRecords, Sample
from pagelet.maintenance.repair.lists import ListRepairer, RepairedList
from pagelet.maintenance.repair.result import RepairError, RuleChange
from pagelet.maintenance.verification.fingerprint import is_surely_familiar
from pagelet.maintenance.verification.health import Health
from pagelet.maintenance.verification.page_checks import soft_error_on
from pagelet.maintenance.verification.page_types import PageType
from pagelet.page import Page
from pagelet.page.outline import Outline
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Chain, Fanout, List, Node, Record
from pagelet.wrapper.trace import CompiledNode, trace_item

MOST_PAGES = 16  # Of one kind, to learn from and test on.
MOST_ITEMS = 60
MOST_LINKS = 3  # Columns of links to try, for the one that leads to the details.
UNCHANGED = 0.97  # With this share of the known values still there, the data has not changed.

Fetch = Callable[[Sequence[tuple[str, Parent]]], Sequence[Page | None]]
"""The page behind each link, given with the record that has it. None for one that is not to be had."""


@dataclass
class RepairedNodes:
    """What mending some nodes came to."""

    nodes: dict[int, Node] = field(default_factory=dict)  # By the id of the old node.
    changes: list[RuleChange] = field(default_factory=list)
    unseen: list[tuple[PageType, CompiledNode]] = field(default_factory=list)
    pages: dict[int, list[Page]] = field(default_factory=dict)  # By the kind's index.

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
        kinds: list[PageType],
        loose: Sequence[Sequence[Page]],
        known: Sequence[Record],
        fetch: Fetch,
        health: Health,
        is_live: bool,
    ) -> None:
        """`loose` are the pages of each kind that are at hand without following a link."""
        self._kinds = {id(kind.fanout): kind for kind in kinds}
        self._loose = loose
        self._known = known
        self._fetch = fetch
        self._is_changed = not health.ok
        self._is_live = is_live  # So a link that leads to no page is a wrong one.
        self._suspects = {problem.field for problem in health.problems}
        self._outlines: dict[Page, Outline] = {}

    def pages(self, kind: PageType, linked: Sequence[Sample] = ()) -> RepairedNodes:
        """Mend all that is read on one kind of page, and behind its links."""
        fetched = {case.parent.page for case in linked}
        loose = [self._case(page) for page in spread(self._loose[kind.index], 3 * MOST_PAGES) if page not in fetched]
        cases = [case for case in (*linked, *loose) if not soft_error_on(case.parent.page, kind.profile)]
        if not kind.results:
            KnownRecords(kind.nodes, self._known).recognise(cases)
        elif kind.nodes[1:]:  # Any of a page's records has the page's own fields.
            memory = KnownRecords(kind.record_lists[-1].children, self._known)
            for case in cases:
                case.known = next(iter(memory.shown_on(case)), None)
        cases = _sample(cases, MOST_PAGES)
        is_new = _are_new(cases, kind)
        if is_new and not kind.results and not linked:  # The site's own links vouch for their pages.
            _require_known(cases)
        work = self._nodes(kind, kind.nodes, cases, is_new or self._is_changed)
        work.pages[kind.index] = [case.parent.page for case in cases]
        return work

    def _case(self, page: Page, known: Record | None = None) -> Sample:
        if page not in self._outlines:
            self._outlines[page] = Outline(page)
        return Sample(Parent.of(self._outlines[page]), known)

    def _nodes(
        self, kind: PageType, nodes: Sequence[CompiledNode], cases: Sequence[Sample], is_changed: bool
    ) -> RepairedNodes:
        work = RepairedNodes()
        leaves = [FieldRepairer(node, kind.profile, cases) for node in nodes if not node.children]
        if sum(len(one.told) for one in leaves) >= UNCHANGED * sum(len(one.valued) for one in leaves) > 0:
            for leaf in leaves:
                leaf.trust_absences()
        is_changed = is_changed or not all(leaf.still_fits(False) for leaf in leaves)
        found = {leaf: leaf.old if leaf.still_fits(is_changed) else leaf.by_known_values() for leaf in leaves}
        for leaf, attempt in found.items():
            found[leaf] = attempt = attempt or leaf.by_profile(_values_of(filter(None, found.values())))
            if isinstance(leaf.node.definition, Fanout):
                continue
            if attempt is None and not leaf.may_be_absent:
                raise leaf.refusal()
            self._keep(work, kind, leaf, attempt)
        for node in nodes:
            if isinstance(node.definition, List):
                self._list(work, kind, node, cases, is_changed)
        for leaf, attempt in found.items():
            if isinstance(leaf.node.definition, Fanout):
                self._fanout(work, kind, leaf, attempt)
        return work

    def _keep(self, work: RepairedNodes, kind: PageType, leaf: FieldRepairer, attempt: TestedRules | None) -> None:
        node = leaf.node.definition
        work.nodes[id(node)] = replace(node, rules=attempt.rules) if attempt else node
        if attempt is None or not any(attempt.hits.values()):
            work.unseen.append((kind, leaf.node))
        elif attempt.rules != node.rules:
            work.changes.append(leaf.change(attempt))

    def _list(
        self, work: RepairedNodes, kind: PageType, node: CompiledNode, cases: Sequence[Sample], is_changed: bool
    ) -> None:
        holds_records = node in kind.record_lists
        needs_known = node in kind.record_lists[-1:] and _are_new(cases, kind)
        relister = ListRepairer(node, kind.profile, cases, self._known if holds_records else None)
        has_strays = node is kind.results and node.name in self._suspects
        refusals = []
        for listing in relister.listings(has_strays) if cases else [RepairedList(node.definition.rules, [], "")]:
            try:
                if needs_known:
                    _require_known(listing.items)
                repaired, inner = self._items(kind, node, listing, is_changed)
            except RepairError as refusal:
                refusals.append(refusal)
                continue
            if listing.rules != node.definition.rules:
                work.changes.append(
                    relister.change(listing, "records" if node in kind.record_lists[-1:] else node.name)
                )
            work.add(inner)
            work.nodes[id(node.definition)] = repaired
            return
        if refusals:
            raise refusals[0]
        if needs_known:
            _require_known([])
        profile = kind.profile.fields.get(node.path)
        if holds_records or (profile and 2 * profile.filled > profile.seen):
            raise RepairError.of_field(node.name, "its items are not found")
        work.nodes[id(node.definition)] = node.definition
        work.unseen.append((kind, node))

    def _items(
        self, kind: PageType, node: CompiledNode, listing: RepairedList, is_changed: bool
    ) -> tuple[List, RepairedNodes]:
        """The list with these items, and its fields mended inside them."""
        assert isinstance(node.definition, List)
        items = _records(listing.items)
        inner = self._nodes(kind, node.children, items, is_changed or listing.rules != node.definition.rules)
        repaired = replace(node.definition, rules=listing.rules, children=inner.rebuilt(node.definition.children))
        mended = CompiledNode(repaired, node.path, node.wildcards)
        if items and not any(trace_item(mended, item.parent.page, item.parent.span).is_record for item in items):
            raise RepairError.of_field(node.name, "its items are not found")
        return repaired, inner

    def _fanout(self, work: RepairedNodes, kind: PageType, leaf: FieldRepairer, attempt: TestedRules | None) -> None:
        """A link that was not found for sure is the one behind which the fields are."""
        node, refusals = leaf.node.definition, []
        assert isinstance(node, Fanout)
        behind = self._kinds[id(node)]
        for link in _links(leaf, attempt):
            linked = self._follow(link, behind)
            if not linked and (link is not attempt or (self._is_live and any(link.hits.values()))):
                continue
            try:
                inner = self.pages(behind, linked)
            except RepairError as refusal:
                refusals.append(refusal)
                continue
            if link is attempt or len(inner.unseen) < len(behind.nodes):
                self._keep(work, kind, leaf, link)
                work.add(inner)
                work.nodes[id(node)] = replace(node, rules=link.rules, children=inner.rebuilt(node.children))
                return
        raise refusals[0] if refusals else leaf.refusal()

    def _follow(self, link: TestedRules, kind: PageType) -> list[Sample]:
        holders = list({hits[0].value: case for case, hits in link.hits.items() if hits}.values())
        # First a few that between them have every field, since a rare one needs examples too.
        rich = [
            case
            for node in kind.nodes
            for case in [one for one in holders if (one.known or {}).get(node.name) not in (None, [], "")][:4]
        ]
        holders = list(dict.fromkeys(rich + _sample(holders, MOST_PAGES)))[:MOST_PAGES]
        pages = self._fetch([(link.hits[case][0].value, case.parent) for case in holders])
        return [self._case(page, case.known) for case, page in zip(holders, pages, strict=True) if page]


def _values_of(attempts: Iterable[TestedRules]) -> set[tuple[Sample, str]]:
    return {(case, hit.value) for attempt in attempts for case, hits in attempt.hits.items() for hit in hits}


def _links(leaf: FieldRepairer, attempt: TestedRules | None) -> Iterator[TestedRules]:
    if attempt:
        yield attempt
    if attempt is None or (not leaf.is_steady and any(attempt.hits.values())):
        yield from filter(None, (leaf.by_column(column, is_link=True) for column in leaf.links()[:MOST_LINKS]))


def _records(items: list[Sample]) -> list[Sample]:
    """A sample, less the items that are probably headings or banners: those with far less markup than a record."""
    sizes = sorted(len(item.parent.nodes) for item in [one for one in items if one.known] or items)
    least = sizes[len(sizes) // 2] / 2 if sizes else 0
    return _sample([item for item in items if item.known or len(item.parent.nodes) >= least], MOST_ITEMS)


def _sample(cases: Sequence[Sample], most: int) -> list[Sample]:
    """Known records first, but with room for others to test on."""
    others = [case for case in cases if not case.known]
    known = spread([case for case in cases if case.known], max(most - len(others), 2 * most // 3))
    chosen = {*known, *spread(others, most - len(known))}
    return [case for case in cases if case in chosen]


def _are_new(cases: Sequence[Sample], kind: PageType) -> bool:
    return bool(cases) and not any(is_surely_familiar(kind.profile, case.parent.page) for case in cases)


def _require_known(cases: Sequence[Sample]) -> None:
    """Pages with new markup and new words are only taken for the same site if they show its records."""
    if sum(case.is_certain for case in cases) < 2:
        raise RepairError(
            "cannot repair: the pages have neither the markup, the words nor the known records of the wrapper's site. "
            "Check the address, or give an earlier output with --known."
        )
