"""Learns a list iteration rule from a few of the list's items, which are known only by their values."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from math import log
from statistics import fmean
from typing import NamedTuple

from pagelet.errors import LearningError
from pagelet.learning.candidates.data_paths import item_rule
from pagelet.learning.candidates.landmarks import LandmarkCandidate, tag_at
from pagelet.learning.candidates.start_rules import Refinement, Refiner, StartRule
from pagelet.learning.evaluate_rules import Evaluator, Matches
from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import ExampleLocation, occurrences_by_field
from pagelet.learning.record_similarity import LARGEST, ExampleRecord, RecordScore, Structure, straddles, structure_of
from pagelet.learning.shapes.outer_values import RANKED_HEADINGS, OuterValues, outer_values
from pagelet.learning.weights import Signals, score, weigh
from pagelet.page import Page
from pagelet.page.data.nodes import path_of
from pagelet.page.element_tree import ElementNode, TextNode
from pagelet.page.table_grid import enclosing
from pagelet.rules import Rule, Span, StartTag, Step, Words
from pagelet.rules.context_steps import grid_of

MAX_LEVELS = 7  # Ancestors of a record's values that may be the record.
MAX_LEADERS = 4  # Siblings at or before a value that may open a record with no element of its own.
SAME_CONTAINER = 0.15  # How much an item's ancestors may differ from those of the examples.
MAX_LAYOUTS = 4  # Examples, and other parents, in which to look for group headings.
MAX_SCORED_ITEMS = 150  # Items to score in one parent.
_NAMES_AN_ITEM = re.compile(r"(item|result|row|card|post|product|entry|listing|hit)$", re.IGNORECASE)
_NON_RECORD = RecordScore(fields=0, likeness=0, merged=False, elsewhere=0)
# For the items of an earlier round's rule, when there is no example to compare them with.
TRUSTED = RecordScore(fields=1, likeness=1, merged=False, elsewhere=0)


class IterationRule(NamedTuple):
    score: float
    rule: Rule
    signals: dict[str, float]
    items: list[list[tuple[Span, RecordScore]]]  # For each parent.
    owners: dict[ExampleLocation, Span]  # The item of each example that it covers.

    def spans(self, records: bool) -> set[tuple[int, Span]]:
        """The items that resemble the example records, or else those that do not, each with its parent's index."""
        return {
            (index, span)
            for index, found in enumerate(self.items)
            for span, record_score in found
            if record_score.is_record == records
        }

    def without(self, unwanted: Collection[tuple[int, Span]]) -> "IterationRule":
        """The same rule, with these items scored as no records."""
        items = [
            [(span, _NON_RECORD if (index, span) in unwanted else record_score) for span, record_score in found]
            for index, found in enumerate(self.items)
        ]
        return self._replace(items=items)


@dataclass
class ListCovering:
    chosen: list[IterationRule]
    rivals: list[IterationRule]
    groups: OuterValues
    rejected: list[Parent] = field(default_factory=list)  # The items that examples say are not records.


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
            for variant in (start_rule, *_excluding(evaluator, locations, [start_rule]))
        )
        if kept := next(filter(None, scored), None):
            covering.chosen.append(kept)
            uncovered = [location for location in uncovered if location not in kept.owners]
    if not uncovered and not covering.chosen:
        raise LearningError(f"no example shows an item of {name!r}. Add one.")
    while uncovered:
        seed = max(uncovered, key=lambda location: len(location.places))
        refiner, first_column = Refiner(evaluator, seed.index, ""), first_columns.get(seed.index)
        start_rules = _column_items(refiner, first_column) if first_column else _candidates(refiner, seed, bool(outer))
        start_rules += _up_to_headings(refiner, start_rules, covering.groups.headings)
        start_rules += _excluding(evaluator, locations, start_rules)
        ranked = sorted(
            filter(None, (scorer.score(start_rule, seed, uncovered) for start_rule in start_rules)),
            key=lambda iteration: -iteration.score,
        )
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


def _layout(parents: Sequence[Parent], index: int, example: Example) -> OuterValues:
    others = [*parents[:index], *parents[index + 1 :]][:MAX_LAYOUTS]
    return outer_values(parents[index], example, occurrences_by_field(parents[index], example), others)


def _column_items(refiner: Refiner, first: ElementNode) -> list[StartRule]:
    """The candidates for a table with a record in each column. The items are the cells of one row, from `first` on."""
    row, grid = enclosing(first, "tr"), grid_of(first)
    assert row
    assert grid
    each = Refinement((Step("EachColumn", argument=grid.origin[first][1] + 1),), ())
    return refiner.best((base, each) for base in refiner.start_rules(row))


def _candidates(refiner: Refiner, seed: ExampleLocation, grouped: bool) -> list[StartRule]:
    """The candidate iteration rules for the seed example."""
    if in_data := [core for core, _ in seed.cores() if path_of(core)]:
        return [item_rule(refiner, core) for core in in_data]
    found: dict[Matches, list[StartRule]] = {}
    top = refiner.parent.node
    for core, anchor in seed.cores():
        extensions = [_element_items(refiner, item) for item in list(core.lineage(top))[:MAX_LEVELS]]
        for extension in (*extensions, _sibling_run_items(refiner, core, anchor, grouped and core is not top)):
            for candidate in refiner.best(extension):
                found.setdefault(candidate.matches, []).append(candidate)
    candidates = [candidate for alike in found.values() for candidate in alike]
    return list({candidate.rule: candidate for candidate in candidates + _guarded(refiner, seed, candidates)}.values())


def _element_items(refiner: Refiner, item: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that are each one element."""
    above = [*item.lineage(refiner.parent.node), refiner.parent.node][1:]
    for landmark, tag_signals in refiner.landmarks(item):
        signals = (*tag_signals, *_item_signals(item, tag_signals))
        each, each_child = Step("Each", landmark), Step("EachChild", landmark)
        yield refiner.origin, Refinement((each,), (*signals, "whole_page"))
        for base in refiner.start_rules(above[0])[:2]:
            yield base, Refinement((each_child,), (*signals, "children_only"))
        for container in above[:-1][:4]:
            yield from ((base, Refinement((each,), signals)) for base in refiner.start_rules(container)[:1])
            for outer, more in refiner.landmarks(container)[:2]:
                step = each_child if container is above[0] else each
                yield refiner.origin, Refinement((Step("Each", outer), step), (*signals, *more, "several_holders"))


def _item_signals(item: ElementNode, tag_signals: Signals) -> Signals:
    """With one result on the page, only tag and class names show which element would repeat."""
    named = item.name in ("li", "tr", "article") or any(map(_NAMES_AN_ITEM.search, item.classes))
    return ("named_as_an_item",) * named + ("id_as_an_item",) * ("id" in tag_signals)


def _sibling_run_items(
    refiner: Refiner, container: ElementNode, anchor: int, grouped: bool
) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that are each a run of siblings. If `grouped`, each group may have a container."""
    leaders = [child for child in container.children if isinstance(child, ElementNode) and child.tag <= anchor][
        -MAX_LEADERS:
    ]
    rules = sum(isinstance(child, ElementNode) and child.name == "hr" for child in container.children)
    for leader in leaders:
        landmarks = [*refiner.landmarks(leader)[:4], *refiner.openings(leader)]
        for base, (landmark, signals) in product(refiner.start_rules(container)[:2], landmarks):
            yield base, Refinement((Step("EachFrom", landmark),), (*signals, "no_own_element"))
            if rules > 1:  # What follows a horizontal rule, such as a banner, is not part of the item above it.
                steps = Step("EachFrom", landmark), Step("StopAt", (StartTag("hr"),))
                yield base, Refinement(steps, (*signals, "no_own_element", "ends_at_a_separator"))
            yield base, Refinement((Step("Split", landmark),), (*signals, "no_own_element", "guarded"))
        for (outer, more), (landmark, signals) in product(refiner.landmarks(container)[:2] * grouped, landmarks[:2]):
            steps = Step("Each", outer), Step("EachFrom", landmark)
            yield refiner.origin, Refinement(steps, (*signals, *more, "no_own_element", "several_holders"))


def _up_to_headings(refiner: Refiner, start_rules: list[StartRule], headings: Sequence[ElementNode]) -> list[StartRule]:
    """Refinements for runs of siblings, so that a group's last item does not take in the next group's heading."""
    names = dict.fromkeys(found.name for node in headings if (found := enclosing(node, *RANKED_HEADINGS)))
    stops = Refinement(tuple(Step("StopAt", (StartTag(name),)) for name in names), ("ends_at_a_separator",))
    return refiner.best((base, stops) for base in start_rules if names and base.rule[-1].verb == "EachFrom")


def _guarded(refiner: Refiner, seed: ExampleLocation, start_rules: list[StartRule]) -> list[StartRule]:
    """Topology refinements that keep only the items with one of the example's own landmarks."""
    found = []
    for base in sorted(start_rules, key=lambda base: -base.weight)[:12]:
        if len(base.matches.spans[refiner.seed]) > 2 and (span := seed.owner(base.matches.spans[refiner.seed])):
            near = [
                node
                for container in seed.value_nodes(span)
                for node in list(container.lineage())[:2]
                if node.tag >= span.start
            ]
            landmarks = dict.fromkeys(candidate for node in near for candidate in refiner.landmarks(node)[:1])
            refinements = [Refinement((Step("Having", landmark),), ("guarded",)) for landmark, _ in landmarks]
            found += [
                guarded
                for guarded in refiner.best((base, refinement) for refinement in refinements)
                if guarded.matches is not base.matches
            ]
    return found


def _excluding(evaluator: Evaluator, locations: list[ExampleLocation], start_rules: list[StartRule]) -> list[StartRule]:
    """Topology refinements that drop the items that the user rejected, each by one of its landmarks."""
    start_rules = sorted(start_rules, key=lambda start_rule: -start_rule.weight)[:12]
    for rejected in (location for location in locations if location.example.rejected):
        refiner = Refiner(evaluator, rejected.index, "")
        start_rules = [
            refined for start_rule in start_rules for refined in _dropping(refiner, rejected, start_rule, locations)
        ]
    return start_rules


def _dropping(
    refiner: Refiner, rejected: ExampleLocation, start_rule: StartRule, locations: list[ExampleLocation]
) -> list[StartRule]:
    if not (span := rejected.owner(start_rule.matches.spans[rejected.index])):
        return [start_rule]
    item = Parent(rejected.parent.outline, span)
    landmarks = [candidate for node in item.nodes[:40] for candidate in refiner.landmarks(node)[:3]]
    landmarks += [
        candidate for run in item.runs[:6] for candidate in (*refiner.labels(run), *symbol_landmarks(item.page, run))
    ]
    # Another record may have the same title, but then its link differs.
    titles = (run for run in item.runs for mark in rejected.example.near if mark.at == run.start)
    links = (link.get("href") for run in titles if (link := enclosing(run.parent, "a")))
    landmarks += [LandmarkCandidate((StartTag("a", "href", "=", href),), ("numbered_value",)) for href in links if href]
    accepted = [
        location
        for location in locations
        if not location.example.rejected and location.owner(start_rule.matches.spans[location.index])
    ]
    refined = []
    for landmark, signals in dict.fromkeys(landmarks):
        step = Step("Lacking", landmark)
        matches = refiner.evaluator.land(start_rule.matches, (step,))
        if span not in matches.spans[rejected.index] and all(
            location.owner(matches.spans[location.index]) for location in accepted
        ):
            refined.append(
                StartRule(
                    (*start_rule.rule, step),
                    (*start_rule.signals, *signals),
                    start_rule.weight + weigh(signals),
                    matches,
                )
            )

    def rank(rule: StartRule) -> tuple[int, int, float]:
        """The best drops the most rejected items, which is no accident, and then the fewest others."""
        left = sum(bool(other.owner(rule.matches.spans[other.index])) for other in locations if other.example.rejected)
        return left, -sum(map(len, rule.matches.spans)), -rule.weight

    return sorted(refined, key=rank)[:2]


def symbol_landmarks(page: Page, run: TextNode) -> list[LandmarkCandidate]:
    """A text's punctuation as a landmark: the `/` that ends a folder's name, or all of a text such as `../`."""
    source, ending = page.data[run.start : run.end].decode(errors="replace").strip(), tag_at(page, run.end)
    if not ending or not source.endswith(run.text[-1]) or run.text[-1].isalnum():
        return []
    last = LandmarkCandidate((Words(source[-1]), ending), ("label", "marked_label"))
    whole = LandmarkCandidate((Words(source, leading=True), ending), ("label",))
    return [last, whole] if len(source) < 10 and not any(map(str.isalnum, run.text)) else [last]


class _ListScorer:
    def __init__(self, evaluator: Evaluator, locations: list[ExampleLocation], groups: OuterValues) -> None:
        self.parents = evaluator.parents
        self._groups = groups
        self.sightings = locations
        self._structures: dict[tuple[int, Span], Structure] = {}
        self._example_records: dict[tuple[ExampleLocation, Span], ExampleRecord] = {}
        self._scores: dict[tuple[ExampleRecord, int, Span], RecordScore] = {}

    def score(
        self, start_rule: StartRule, seed: ExampleLocation | None, uncovered: list[ExampleLocation]
    ) -> IterationRule | None:
        """None unless the seed example has an item to itself, and no rejected example is in an item."""
        spans = start_rule.matches.spans
        owners = {location: span for location in self.sightings if (span := location.owner(spans[location.index]))}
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
        signals: dict[str, float] = {**Counter(start_rule.signals), **_list_signals(self.parents, items, spans)}
        signals["records_left"] = sum(location not in owners for location in uncovered)
        for parent, found in zip(self.parents, spans, strict=True):
            if parent.outline is self._groups.outline and parent.holds(self._groups.headings[-1]):
                signals["not_the_groups_items"] = self._groups.misfit(found)
        if seed:
            seed_spans = spans[seed.index]
            first = min(span for location, span in owners.items() if location.index == seed.index)
            signals["only_a_value"] = len(Parent(seed.parent.outline, owners[seed]).runs) <= 1
            signals["not_outermost"] = self._is_inner(seed.index, owners[seed], seed_spans)
            signals["records_before"] = log(
                1 + sum(record_score.is_record for span, record_score in items[seed.index] if span < first)
            )
        return IterationRule(score(signals), start_rule.rule, signals, items, owners)

    def _is_inner(self, index: int, span: Span, spans: Sequence[Span]) -> bool:
        node = self.parents[index].outline.node_at(span.tag)
        outer = node and node.parent
        return bool(outer) and sum(outer.start <= item.start < outer.end for item in spans if outer) == 1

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
            return _NON_RECORD
        if (index, span) not in self._structures:
            self._structures[index, span] = structure_of(Parent(self.parents[index].outline, span))
        for example_record in examples:
            if (example_record, index, span) not in self._scores:
                self._scores[example_record, index, span] = example_record.compare(self._structures[index, span])
        scores = [self._scores[example_record, index, span] for example_record in examples]
        return max(scores, key=lambda record_score: record_score.fields + record_score.likeness)


def _is_data(parent: Parent, span: Span) -> bool:
    """Every item at a path of JSON or XML is a record, however few values it has."""
    node = parent.outline.node_at(span.tag)
    return bool(node and path_of(node))


def _list_signals(
    parents: Sequence[Parent], items: list[list[tuple[Span, RecordScore]]], spans: Sequence[Sequence[Span]]
) -> dict[str, float]:
    scores = [
        record_score
        for found in items
        for record_score in _relative_to_closest([record_score for _, record_score in found])
    ] or [_NON_RECORD]
    records = [record_score for record_score in scores if record_score.is_record] or [_NON_RECORD]
    at_home = [record_score for record_score in records if record_score.elsewhere < SAME_CONTAINER]
    scale = max(1, sum(map(len, spans)) / len(scores))  # The items of a long list that were not scored count too.
    return {
        "records": log(scale * len(records)),
        "records_at_home": log(1 + scale * sum(record_score.likeness for record_score in at_home)),
        "other_holder": fmean(record_score.other_holder for record_score in records),
        "alone": len(records) <= 2,
        "strangers": 1 - len(records) / len(scores),
        "any_stranger": len(records) < len(scores),
        "merged": fmean(record_score.merged for record_score in scores),
        "elsewhere": fmean(record_score.elsewhere for record_score in records),
        "unlike": 1 - fmean(record_score.likeness for record_score in records),
        "fields_lacking": 1 - fmean(record_score.fields for record_score in records),
        "unequal": fmean(record_score.unequal for record_score in records),
        "gaps": fmean(_gaps(parent, found) for parent, found in zip(parents, items, strict=True)),
    }


def _relative_to_closest(scores: list[RecordScore]) -> list[RecordScore]:
    """Measures ancestor distance from the page's closest record, since another page may wrap its list differently."""
    nearest = min((record_score.elsewhere for record_score in scores if record_score.is_record), default=0.0)
    return (
        [record_score._replace(elsewhere=record_score.elsewhere - nearest) for record_score in scores]
        if nearest
        else scores
    )


def _gaps(parent: Parent, items: list[tuple[Span, RecordScore]]) -> float:
    """The share of the text between the first and last record that is in no record. A good rule leaves little."""
    runs = [parent.outline.run_range(span.start, span.end) for span, record_score in items if record_score.is_record]
    return 1 - sum(map(len, runs)) / max(1, runs[-1].stop - runs[0].start) if len(runs) > 1 else 0.0
