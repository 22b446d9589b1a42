"""Learns a list iteration rule from a few of the list's items, which are known only by their values."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from math import log
from statistics import fmean
from typing import NamedTuple

from pagelet.errors import LearningError
from pagelet.learning.candidates.iteration_rules import excluding, iteration_rules
from pagelet.learning.candidates.start_rules import Refiner, StartRule
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import ExampleLocation, occurrences_by_field
from pagelet.learning.record_similarity import (
    LARGEST,
    ExampleRecord,
    RecordScore,
    Structure,
    straddles,
    structure_of,
)
from pagelet.learning.shapes.item_places import (
    NON_RECORD,
    ScoredItems,
    has_one_value,
    with_neighbours,
    without_boilerplate,
    without_menus,
    without_other_columns,
)
from pagelet.learning.shapes.outer_values import OuterValues, outer_values
from pagelet.learning.weights import score
from pagelet.page.data.nodes import path_of
from pagelet.rules import Rule, Span

SAME_CONTAINER = 0.15  # How much an item's ancestors may differ from those of the examples.
MAX_LAYOUTS = 4  # Examples, and other parents, in which to look for group headings.
RARE_LINK = 3  # Items that have it. A link that more have is to an author or a category.
MAX_SCORED_ITEMS = 150  # Items to score in one parent.
LAST = 12  # Of those, to judge the rest by.
# For the items of an earlier round's rule, when there is no example to compare them with.
TRUSTED = RecordScore(fields=1, likeness=1, merged=False, elsewhere=0)


class IterationRule(NamedTuple):
    score: float
    rule: Rule
    signals: dict[str, float]
    items: list[ScoredItems]  # For each parent.
    owners: dict[ExampleLocation, Span]  # The item of each example that it covers.

    def spans(self, records: bool) -> set[tuple[int, Span]]:
        """The items that resemble the example records, or else those that do not, each with its parent's index."""
        return {
            (index, span)
            for index, found in enumerate(self.items)
            for span, scored in found
            if scored.is_record == records
        }

    def swallows(self, earlier: Sequence["IterationRule"]) -> bool:
        """Whether one of its items holds several records of earlier disjuncts, which would be lost in it."""
        records = [record for iteration in earlier for record in iteration.spans(records=True)]
        return any(
            sum(index == own and item.start <= span.start < item.end for own, span in records) > 1
            for index, item in self.spans(records=True)
        )

    def without(self, unwanted: Collection[tuple[int, Span]]) -> "IterationRule":
        """The same rule, with these items scored as no records."""
        items = [
            [(span, NON_RECORD if (index, span) in unwanted else scored) for span, scored in found]
            for index, found in enumerate(self.items)
        ]
        return self._replace(items=items)


@dataclass
class ListCovering:
    chosen: list[IterationRule]
    rivals: list[IterationRule]
    groups: OuterValues
    rejected: list[Parent] = field(default_factory=list)  # The items that examples say are not records.
    unlike: list[Parent] = field(default_factory=list)  # Those that are kept, though built unlike the examples.


def cover_list(name: str, evaluator: Evaluator, known: Sequence[Rule] = ()) -> ListCovering:
    """Sequential covering for a list. An earlier round's `known` rules stay, refined to drop rejected items."""
    parents = evaluator.parents
    examples = [(index, item) for index, parent in enumerate(parents) for item in parent.example.lists.get(name, ())]
    layouts = [_layout(parents, index, item) for index, item in examples[:MAX_LAYOUTS]]
    outer = {field for layout in layouts for field in layout.fields}
    locations = [ExampleLocation(index, parents[index], item, outer) for index, item in examples]
    first_columns = {index: layout.first_column for (index, _), layout in zip(examples, layouts, strict=False)}
    uncovered = [location for location in locations if not location.example.rejected]
    covering = ListCovering([], [], max(layouts, key=lambda layout: len(layout.headings), default=OuterValues()))
    scorer = _ListScorer(evaluator, locations, covering.groups)
    for rule in known:
        start_rule = StartRule(rule, (), 0, evaluator.land(evaluator.start, rule))
        scored = (
            scorer.score(variant, None, uncovered)
            for variant in (start_rule, *excluding(evaluator, locations, [start_rule]))
        )
        if kept := next(filter(None, scored), None):
            covering.chosen.append(kept)
            uncovered = [location for location in uncovered if location not in kept.owners]
    if not uncovered and not covering.chosen:
        raise LearningError(f"no example shows an item of {name!r}. Add one.")
    while uncovered:
        seed = max(uncovered, key=lambda location: len(location.places))
        layout = covering.groups._replace(first_column=first_columns.get(seed.index))
        start_rules = iteration_rules(Refiner(evaluator, seed.index, ""), seed, layout)
        start_rules += excluding(evaluator, locations, start_rules)
        scored = (scorer.score(start_rule, seed, uncovered) for start_rule in _with_needless_guards(start_rules))
        fitting = filter(None, scored)
        ranked = sorted(fitting, key=lambda iteration: (iteration.swallows(covering.chosen), -iteration.score))
        if not ranked:
            shown = ", ".join(f"{key}={mark.text[:30]!r}" for key, mark in seed.example.locating_texts()[:3])
            raise LearningError(
                f"no list on {seed.parent.page.name} has the {name} with {shown} as one of its items. "
                "Check that these values belong together."
            )
        covering.rivals = covering.rivals or ranked
        covering.chosen.append(ranked[0])
        uncovered = [location for location in uncovered if location not in ranked[0].owners]
    for location in (location for location in locations if location.example.rejected and covering.chosen):
        whole = [step for step in covering.chosen[0].rule if step.verb != "Lacking"]
        if span := location.owner(evaluator.land(evaluator.start, tuple(whole)).spans[location.index]):
            covering.rejected.append(Parent(location.parent.outline, span))
    return covering


def _with_needless_guards(start_rules: Sequence[StartRule]) -> list[StartRule]:
    """Marks a test for a field's element if another rule finds the same items without one. A record may lack it."""
    unguarded = {start_rule.matches for start_rule in start_rules if "guarded" not in start_rule.signals}
    return [
        start_rule._replace(signals=(*start_rule.signals, "needless_guard"))
        if start_rule.rule[-1].verb == "Having" and start_rule.matches in unguarded
        else start_rule
        for start_rule in start_rules
    ]


def _layout(parents: Sequence[Parent], index: int, example: Example) -> OuterValues:
    others = [*parents[:index], *parents[index + 1 :]][:MAX_LAYOUTS]
    return outer_values(parents[index], example, occurrences_by_field(parents[index], example), others)


class _ListScorer:
    def __init__(self, evaluator: Evaluator, locations: list[ExampleLocation], groups: OuterValues) -> None:
        self.parents = evaluator.parents
        self._groups = groups
        self._locations = locations
        self._structures: dict[tuple[int, Span], Structure] = {}
        self._example_records: dict[tuple[ExampleLocation, Span], ExampleRecord] = {}
        self._scores: dict[tuple[ExampleRecord, int, Span], RecordScore] = {}

    def score(
        self, start_rule: StartRule, seed: ExampleLocation | None, uncovered: list[ExampleLocation]
    ) -> IterationRule | None:
        """None unless the seed example has an item to itself, and no rejected example is in an item."""
        spans = start_rule.matches.spans
        owners = {location: span for location in self._locations if (span := location.owner(spans[location.index]))}
        apart = all(
            location.is_same_record(other, span)
            for (location, span), (other, other_span) in combinations(owners.items(), 2)
            if (location.index, span) == (other.index, other_span)
        )
        if (seed and (seed not in owners or not apart)) or any(location.example.rejected for location in owners):
            return None
        is_alone = seed and len(spans[seed.index]) == 1 and not _is_data(seed.parent, owners[seed])
        if seed and is_alone and straddles(seed.parent.outline, seed.value_nodes(owners[seed])):
            return None
        examples = [self._example_record(location, span) for location, span in owners.items()][:4]
        items = [
            [(span, self._score_item(examples, index, span)) for span in found[:MAX_SCORED_ITEMS]]
            for index, found in enumerate(spans)
        ]
        items = list(map(with_neighbours, self.parents, map(without_menus, self.parents, items)))
        if seed and not _is_data(seed.parent, owners[seed]) and has_one_value(seed.value_nodes(owners[seed])):
            example = Parent(seed.parent.outline, owners[seed])
            items = [without_other_columns(example, *pair) for pair in zip(self.parents, items, strict=True)]
        items = without_boilerplate(self.parents, items, owners.values())
        signals: dict[str, float] = {
            **Counter(start_rule.signals),
            **_list_signals(self.parents, items, spans),
        }
        signals["records_left"] = sum(location not in owners for location in uncovered)
        for parent, found in zip(self.parents, spans, strict=True):
            if parent.outline is self._groups.outline and parent.holds(self._groups.headings[-1]):
                signals["not_the_groups_items"] = self._groups.misfit(found)
        if seed:
            signals["only_a_value"] = len(Parent(seed.parent.outline, owners[seed]).runs) <= 1
            signals["not_outermost"] = _is_inner(seed.parent, owners[seed], spans[seed.index])
        return IterationRule(score(signals), start_rule.rule, signals, items, owners)

    def _example_record(self, location: ExampleLocation, span: Span) -> ExampleRecord:
        if (location, span) not in self._example_records:
            self._example_records[location, span] = ExampleRecord(
                Parent(location.parent.outline, span), location.value_nodes(span)
            )
        return self._example_records[location, span]

    def _score_item(self, examples: list[ExampleRecord], index: int, span: Span) -> RecordScore:
        if not examples or _is_data(self.parents[index], span):
            return TRUSTED
        if span.end - span.start > LARGEST * max(example_record.size for example_record in examples) + 2000:
            return NON_RECORD
        if (index, span) not in self._structures:
            self._structures[index, span] = structure_of(Parent(self.parents[index].outline, span))
        for example_record in examples:
            if (example_record, index, span) not in self._scores:
                self._scores[example_record, index, span] = example_record.compare(self._structures[index, span])
        scores = [self._scores[example_record, index, span] for example_record in examples]
        return max(scores, key=lambda scored: scored.fields + scored.likeness)


def _is_inner(parent: Parent, item: Span, items: Sequence[Span]) -> bool:
    """Whether the element around the item holds no other."""
    outer = (node := parent.outline.node_at(item.tag)) and node.parent
    return outer is not None and sum(outer.start <= other.start < outer.end for other in items) == 1


def _is_data(parent: Parent, span: Span) -> bool:
    """Every item at a path of JSON or XML is a record, however few values it has."""
    node = parent.outline.node_at(span.tag)
    return bool(node and path_of(node))


def _list_signals(
    parents: Sequence[Parent], items: Sequence[ScoredItems], spans: Sequence[Sequence[Span]]
) -> dict[str, float]:
    """`spans` has all the items. Those past the scored ones are taken to be like the last of them."""
    scores = [scored for found in items for _, scored in found] or [NON_RECORD]
    by_parent = [{span: scored for span, scored in found if scored.is_record} for found in items]
    near = [_relative_to_closest(found) for found in by_parent]
    records = [record for found in near for record in found.values()] or [NON_RECORD]
    counted = [(record, 1.0) for record in records]
    for found, every, known in zip(items, spans, near, strict=True):
        counted += [(known[span], (len(every) - len(found)) / LAST) for span, _ in found[-LAST:] if span in known]
    at_home = (
        n * record.likeness * record.fields
        for record, n in counted
        if record.elsewhere < SAME_CONTAINER and not record.astray
    )
    return {
        "records": log(sum(count for _, count in counted)),
        "records_at_home": log(1 + sum(at_home)),
        "other_holder": fmean(record.other_holder for record in records),
        "lead_item": any(record.lead for record in records)
        and all(record.elsewhere < SAME_CONTAINER for record in records),
        "alone": len(records) <= 2,
        "strangers": 1 - len(records) / len(scores),
        "any_stranger": len(records) < len(scores),
        "merged": fmean(scored.merged for scored in scores),
        "elsewhere": fmean(record.elsewhere for record in records),
        "unlike": 1 - fmean(record.likeness for record in records),
        "fields_lacking": 1 - fmean(record.fields for record in records),
        "unequal": fmean(record.unequal for record in records),
        "split": fmean(_split([record.links for record in found.values()]) for found in by_parent),
        "gaps": fmean(map(_gaps, parents, by_parent)),
    }


def _relative_to_closest(records: dict[Span, RecordScore]) -> dict[Span, RecordScore]:
    """Measures ancestor distance from the page's closest record, since another page may wrap its list differently."""
    if not (nearest := min((record.elsewhere for record in records.values()), default=0.0)):
        return records
    return {span: record._replace(elsewhere=record.elsewhere - nearest) for span, record in records.items()}


def _gaps(parent: Parent, records: Collection[Span]) -> float:
    """The share of the text between the first and last record that is in no record. A good rule leaves little."""
    runs = [parent.outline.run_range(span.start, span.end) for span in records]
    return 1 - sum(map(len, runs)) / max(1, runs[-1].stop - runs[0].start) if len(runs) > 1 else 0.0


def _split(links: Sequence[frozenset[str]]) -> float:
    """The share of the records that have a rare link in common with the one before, as two parts of one record do."""
    counts = Counter(link for found in links for link in found)
    shared = (any(counts[link] <= RARE_LINK for link in first & second) for first, second in pairwise(links))
    return sum(shared) / len(links) if len(links) > RARE_LINK else 0.0
