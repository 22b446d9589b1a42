"""Finds a list's items again: by its old rules, by known records, or by the profile of one of its fields."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.list_rules import cover_list
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import match_penalty
from pagelet.maintenance.repair.known_records import KnownRecords, Sample, known_values
from pagelet.maintenance.repair.locate_fields import SURE, FieldLocator, mark_of
from pagelet.maintenance.repair.result import RuleChange
from pagelet.rules import written
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.trace_spans import CompiledNode

EXAMPLES = 3
MAX_ITEMS = 200  # Of one parent.
MERGED = 4
COVERAGE = 0.8  # The share of the known records on the pages that must each be in an item of its own.


class RepairedList(NamedTuple):
    rules: Disjunction
    items: list[Sample]
    evidence: str


class ListRepairer:
    def __init__(
        self, node: CompiledNode, page_profile: PageProfile, samples: Sequence[Sample], known: Sequence[Record] | None
    ) -> None:
        """`known` are the records, if these are result pages. A list inside a record is known from that record."""
        self.node = node
        self.samples = samples
        self._page_profile = page_profile
        self.candidate = cache(self._candidate)
        self._are_records = known is not None and page_profile.record > 0
        self._paths = {inner.path for inner in node.children}
        self._sizes = {sample.parent.page: sum(len(run.text) for run in sample.parent.runs) for sample in samples}
        shared = None if known is None else KnownRecords(node.children, known)
        self._shown = {
            sample: (shared or KnownRecords(node.children, _items_of(node, sample))).shown_on(sample)
            for sample in samples
        }

    def candidates(self, has_non_records: bool) -> Iterator[RepairedList]:
        """The likeliest first. `has_non_records` says that the old rules find more than the records."""
        old = self.candidate(self.node.definition.rules)
        is_suspect = has_non_records or self._lacks(old)
        learned = list(map(self.candidate, dict.fromkeys(self._by_known_records()))) if is_suspect else []
        # A known record may also appear in a sidebar, so a further disjunct comes last.
        most = max(map(_recognised, (old, *learned)))
        first = sorted((old, *learned), key=lambda found: (len(found.rules) > len(old.rules), -_recognised(found)))
        tried = {old.rules} if has_non_records else set()
        short = []
        for candidate in chain(first, map(self.candidate, chain(self._by_known_records(), self._by_profile()))):
            if candidate.rules in tried or not candidate.items or _recognised(candidate) < COVERAGE * most:
                continue
            tried.add(candidate.rules)
            if self._is_short(candidate):
                short.append(candidate)
            else:
                yield candidate
        yield from sorted(short, key=lambda found: -len(found.items))

    def _is_short(self, candidate: RepairedList) -> bool:
        """Whether no page has half the usual number of records. The rules may be finding only some of them."""
        usual = max((field.seen for path, field in self._page_profile.fields.items() if path in self._paths), default=0)
        most = max(Counter(item.parent.page for item in candidate.items).values())
        return self._are_records and 2 * most * self._page_profile.seen <= usual

    def _candidate(self, rules: Disjunction) -> RepairedList:
        node = CompiledNode(replace(self.node.definition, rules=rules), self.node.path, self.node.wildcards)
        items = []
        for sample in self.samples:
            parent = sample.parent
            sample_items = [
                Sample(Parent(parent.outline, span)) for span in node.spans(parent.page, parent.span)[:MAX_ITEMS]
            ]
            sample_items = [item for item in sample_items if not self._is_merged(item)]
            KnownRecords(node.children, self._shown[sample]).recognise(sample_items)
            items += sample_items
        count = sum(item.known is not None for item in items)
        return RepairedList(rules, items, f"finds {len(items)} items, {count} of them known records")

    def change(self, candidate: RepairedList, name: str) -> RuleChange:
        old = self.candidate(self.node.definition.rules)
        counts = f"{len(old.items)} items", f"{len(candidate.items)} items"
        return RuleChange(f"the list of {name}", old.rules, candidate.rules, candidate.evidence, (counts,))

    def _is_merged(self, item: Sample) -> bool:
        """Whether it is several records: far longer than one was, and much of its parent."""
        if not self._are_records:
            return False
        size = sum(len(run.text) for run in item.parent.runs)
        return size > MERGED * self._page_profile.record + 20 and MERGED * size > self._sizes[item.parent.page]

    def _lacks(self, candidate: RepairedList) -> bool:
        return _recognised(candidate) < min(MAX_ITEMS, sum(map(len, self._shown.values()))) or not candidate.items

    def _by_known_records(self) -> Iterator[Disjunction]:
        """Learned on one page, and then also on a page where those rules miss the known records."""
        richest = max(self.samples, key=lambda sample: len(self._shown[sample]))
        examples = self._examples(richest)
        middle = len(examples) // 2
        for subset in (spread(examples, EXAMPLES), examples[middle : middle + 2]):
            if not subset or not (rules := self._learn({richest: subset})):
                continue
            yield from (rules, *((rule,) for rule in rules))
            found = Counter(item.parent.page for item in self.candidate(rules).items if item.known)
            missed = [sample for sample in self.samples if 2 * found[sample.parent.page] < len(self._shown[sample])]
            more = {sample: spread(self._examples(sample), 2) for sample in missed[:2]}
            if more and (fuller := self._learn(more | {richest: subset})):
                yield fuller

    def _examples(self, sample: Sample) -> list[Example]:
        """The known records of a page, in its order, each with those of its values that still stand together."""
        placed = []
        for record in self._shown[sample][:40]:
            values = {node.path: known_values(node, record) for node in self.node.children if not node.children}
            places = {path: occurrences(sample.parent, Mark(texts[0])) for path, texts in values.items() if texts}
            plain = {path: [at for at in found if not match_penalty(at)] or found for path, found in places.items()}
            if found := {path: field_places for path, field_places in plain.items() if field_places}:
                rarest = min(found, key=lambda path: (len(found[path]), match_penalty(found[path][0])))
                starts = {path: [at.start for at in field_places] for path, field_places in found.items()}
                placed.append((starts[rarest][0], starts, values))
        placed.sort(key=lambda entry: entry[0])
        edges = [-1, *(at for at, _, _ in placed), len(sample.parent.page.data)]
        return [
            Example(
                {
                    path: Annotation((Mark((values[path] or [""])[0]),))
                    for path, field_places in starts.items()
                    if any(before < start < after for start in field_places)
                }
            )
            for (_, starts, values), before, after in zip(placed, edges, edges[2:], strict=False)
        ]

    def _by_profile(self) -> Iterator[Disjunction]:
        """The fields that every record had show where the records are."""
        columns = []
        for node in self.node.children:
            profile = self._page_profile.fields.get(node.path)
            if profile and profile.patterns and not node.repeated and profile.filled >= 0.9 * profile.seen:
                columns += FieldLocator(node, self._page_profile).columns(self.samples[:2], many=True)[:1]
        columns = sorted((column for column in columns if column.score >= SURE), key=lambda column: -column.score)
        for column in columns[:EXAMPLES]:
            sample, hits = max(column.hits.items(), key=lambda pair: len(pair[1]))
            # One value could be an item by itself, so those of other fields that come as often go with it.
            peers = [other_hits for other in columns if len(other_hits := other.hits.get(sample, [])) == len(hits)]
            rows = spread(list(zip(*peers, strict=True)), EXAMPLES)
            marks = [
                {str(number): Annotation((mark_of(hit, sample),)) for number, hit in enumerate(row)} for row in rows
            ]
            if rules := self._learn({sample: list(map(Example, marks))}):
                yield rules

    def _learn(self, examples: dict[Sample, list[Example]]) -> Disjunction | None:
        labels = {sample: Example(lists={self.node.name: tuple(examples.get(sample, ()))}) for sample in self.samples}
        parents = [Parent(sample.parent.outline, sample.parent.span, example) for sample, example in labels.items()]
        try:
            covering = cover_list(self.node.name, Evaluator(parents, self.node.wildcards))
        except LearningError:
            return None
        return tuple(written(chosen.rule) for chosen in covering.chosen)


def _recognised(candidate: RepairedList) -> int:
    return sum(item.is_certain for item in candidate.items)


def _items_of(node: CompiledNode, sample: Sample) -> list[Record]:
    return [item for item in values_at([sample.known], (node.name,)) if isinstance(item, dict)]
