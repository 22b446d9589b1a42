"""Finding a list's items again: by its old rules, by known records, or by the profile of one of its fields."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.evaluation import Evaluator
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.list_rules import cover_list
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import match_penalty
from pagelet.maintenance.repair.known_records import KnownRecords, Sample, known_values
from pagelet.maintenance.repair.locate_fields import SURE, FieldLocator, mark_of
from pagelet.maintenance.repair.result import RuleChange
from pagelet.rules import written
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.trace import CompiledNode

EXAMPLES = 3
MOST_ITEMS = 200  # Of one parent.
MERGED = 4
COVERAGE = 0.8  # The share of the known records on the pages that must each be in an item of its own.


class RepairedList(NamedTuple):
    rules: Disjunction
    items: list[Sample]
    evidence: str


class ListRepairer:
    def __init__(
        self, node: CompiledNode, kind: PageProfile, cases: Sequence[Sample], known: Sequence[Record] | None
    ) -> None:
        """`known` are the records, if these are result pages. A list inside a record is known from that record."""
        self.node = node
        self.cases = cases
        self._kind = kind
        self._listings: dict[Disjunction, RepairedList] = {}
        self._are_records = known is not None and kind.record > 0
        self._paths = {inner.path for inner in node.children}
        self._sizes = {case.parent.page: sum(len(run.text) for run in case.parent.runs) for case in cases}
        shared = None if known is None else KnownRecords(node.children, known)
        self._shown = {
            case: (shared or KnownRecords(node.children, _items_of(node, case))).shown_on(case) for case in cases
        }

    def listings(self, has_strays: bool) -> Iterator[RepairedList]:
        """The likeliest first. With `has_strays`, the old rules are known to find more than the records."""
        old = self.listing(self.node.definition.rules)
        learned = (
            [self.listing(rules) for rules in dict.fromkeys(self._by_known_records())]
            if has_strays or self._lacks(old)
            else []
        )
        # A known record may also stand in a box beside the list, so a further disjunct comes last.
        most = max(map(_recognised, (old, *learned)))
        first = sorted((old, *learned), key=lambda one: (len(one.rules) > len(old.rules), -_recognised(one)))
        tried = {old.rules} if has_strays else set()
        short = []
        for listing in chain(first, map(self.listing, chain(self._by_known_records(), self._by_profile()))):
            if listing.rules in tried or not listing.items or _recognised(listing) < COVERAGE * most:
                continue
            tried.add(listing.rules)
            if self._is_short(listing):
                short.append(listing)
            else:
                yield listing
        yield from sorted(short, key=lambda one: -len(one.items))

    def _is_short(self, listing: RepairedList) -> bool:
        """No page has half of the records that one used to have. It may be so, or the rules find only some."""
        usual = max((field.seen for path, field in self._kind.fields.items() if path in self._paths), default=0)
        most = max(Counter(item.parent.page for item in listing.items).values())
        return self._are_records and 2 * most * self._kind.seen <= usual

    def listing(self, rules: Disjunction) -> RepairedList:
        if rules not in self._listings:
            self._listings[rules] = self._listing(rules)
        return self._listings[rules]

    def _listing(self, rules: Disjunction) -> RepairedList:
        node = CompiledNode(replace(self.node.definition, rules=rules), self.node.path, self.node.wildcards)
        items = []
        for case in self.cases:
            parent = case.parent
            own = [Sample(Parent(parent.outline, span)) for span in node.spans(parent.page, parent.span)[:MOST_ITEMS]]
            own = [item for item in own if not self._is_merged(item)]
            KnownRecords(node.children, self._shown[case]).recognise(own)
            items += own
        count = sum(item.known is not None for item in items)
        return RepairedList(rules, items, f"finds {len(items)} items, {count} of them known records")

    def change(self, listing: RepairedList, name: str) -> RuleChange:
        before, after = (f"{len(one.items)} items" for one in (self.listing(self.node.definition.rules), listing))
        return RuleChange(
            f"the list of {name}", self.node.definition.rules, listing.rules, listing.evidence, ((before, after),)
        )

    def _is_merged(self, item: Sample) -> bool:
        """Whether it is several records: far longer than one was, and much of its parent."""
        if not self._are_records:
            return False
        size = sum(len(run.text) for run in item.parent.runs)
        return size > MERGED * self._kind.record + 20 and MERGED * size > self._sizes[item.parent.page]

    def _lacks(self, listing: RepairedList) -> bool:
        return _recognised(listing) < min(MOST_ITEMS, sum(map(len, self._shown.values()))) or not listing.items

    def _by_known_records(self) -> Iterator[Disjunction]:
        """Learned on one page, and then also on a page where those rules miss the known records."""
        guide = max(self.cases, key=lambda case: len(self._shown[case]))
        examples = self._examples(guide)
        middle = len(examples) // 2
        for some in (spread(examples, EXAMPLES), examples[middle : middle + 2]):
            if not some or not (rules := self._learn({guide: some})):
                continue
            yield from (rules, *((rule,) for rule in rules))
            found = Counter(item.parent.page for item in self.listing(rules).items if item.known)
            missed = [case for case in self.cases if 2 * found[case.parent.page] < len(self._shown[case])]
            more = {case: spread(self._examples(case), 2) for case in missed[:2]}
            if more and (fuller := self._learn(more | {guide: some})):
                yield fuller

    def _examples(self, case: Sample) -> list[Example]:
        """The known records of a page, in its order, each with those of its values that still stand together."""
        placed = []
        for record in self._shown[case][:40]:
            values = {node.path: known_values(node, record) for node in self.node.children if not node.children}
            places = {path: occurrences(case.parent, Mark(texts[0])) for path, texts in values.items() if texts}
            plain = {path: [one for one in found if not match_penalty(one)] or found for path, found in places.items()}
            if found := {path: own for path, own in plain.items() if own}:
                rarest = min(found, key=lambda path: (len(found[path]), match_penalty(found[path][0])))
                starts = {path: [one.start for one in own] for path, own in found.items()}
                placed.append((starts[rarest][0], starts, values))
        placed.sort(key=lambda one: one[0])
        edges = [-1, *(at for at, _, _ in placed), len(case.parent.page.data)]
        return [
            Example(
                {
                    path: Annotation((Mark((values[path] or [""])[0]),))
                    for path, own in starts.items()
                    if any(before < start < after for start in own)
                }
            )
            for (_, starts, values), before, after in zip(placed, edges, edges[2:], strict=False)
        ]

    def _by_profile(self) -> Iterator[Disjunction]:
        """The fields that every record had show where the records are."""
        columns = []
        for node in self.node.children:
            profile = self._kind.fields.get(node.path)
            if profile and profile.patterns and not node.repeated and profile.filled >= 0.9 * profile.seen:
                columns += FieldLocator(node, self._kind).columns(self.cases[:2], set(), many=True)[:1]
        columns = sorted((column for column in columns if column.score >= SURE), key=lambda column: -column.score)
        for column in columns[:EXAMPLES]:
            case, hits = max(column.hits.items(), key=lambda pair: len(pair[1]))
            # One value could be an item by itself, so those of other fields that come as often go with it.
            peers = [own for one in columns if len(own := one.hits.get(case, [])) == len(hits)]
            rows = spread(list(zip(*peers, strict=True)), EXAMPLES)
            marks = [{str(number): Annotation((mark_of(hit, case),)) for number, hit in enumerate(row)} for row in rows]
            if rules := self._learn({case: list(map(Example, marks))}):
                yield rules

    def _learn(self, examples: dict[Sample, list[Example]]) -> Disjunction | None:
        parents = [
            Parent(
                case.parent.outline, case.parent.span, Example(lists={self.node.name: tuple(examples.get(case, ()))})
            )
            for case in self.cases
        ]
        try:
            covering = cover_list(self.node.name, Evaluator(parents, self.node.wildcards))
        except LearningError:
            return None
        return tuple(written(one.rule) for one in covering.chosen)


def _recognised(listing: RepairedList) -> int:
    return sum(item.is_certain for item in listing.items)


def _items_of(node: CompiledNode, case: Sample) -> list[Record]:
    items = (case.known or {}).get(node.name)
    return [item for item in (items if isinstance(items, list) else [items]) if isinstance(item, dict)]
