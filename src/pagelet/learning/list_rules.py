"""Learns a list iteration rule from a few of the list's items, which are known only by their values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import log
from statistics import fmean
from typing import NamedTuple

from pagelet.errors import LearningError
from pagelet.learning.candidates.start_rules import Refinement, Refiner, StartRule
from pagelet.learning.evaluation import Evaluator, Matches
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import ExampleLocation
from pagelet.learning.record_similarity import LARGEST, ExampleRecord, RecordScore, Structure, straddles, structure_of
from pagelet.learning.weights import Signals, score, weigh
from pagelet.page.outline import ElementNode
from pagelet.rules import Rule, Span, Step

MOST_LEVELS = 7  # Ancestors of a record's values that may be the record.
MOST_LEADERS = 4  # Siblings at or before a value that may open a record with no element of its own.
AT_HOME = 0.15  # How much what is around an item may differ from what is around the examples.
MOST_JUDGED = 150  # Items of one parent.
_NAMES_AN_ITEM = re.compile(r"(item|result|row|card|post|product|entry|listing|hit)$", re.IGNORECASE)
_STRANGER = RecordScore(fields=0, likeness=0, merged=False, elsewhere=0)
_TRUSTED = RecordScore(
    fields=1, likeness=1, merged=False, elsewhere=0
)  # An earlier round's item, with no example here.


class IterationRule(NamedTuple):
    score: float
    rule: Rule
    signals: dict[str, float]
    items: list[list[tuple[Span, RecordScore]]]  # For each parent.
    owners: dict[ExampleLocation, Span]  # The item of each example that it covers.

    def spans(self, records: bool) -> set[tuple[int, Span]]:
        """The items that are built like records, or the others, each with its parent's index."""
        return {
            (index, span) for index, found in enumerate(self.items) for span, one in found if one.is_record == records
        }


@dataclass
class ListCovering:
    chosen: list[IterationRule]
    rivals: list[IterationRule]


def cover_list(name: str, trials: Evaluator, known: Sequence[Rule] = ()) -> ListCovering:
    """Sequential covering for a list. The `known` rules of an earlier round stay, guarded if they must be."""
    examples = [parent.example.lists.get(name, ()) for parent in trials.parents]
    sightings = [
        ExampleLocation(index, trials.parents[index], one) for index, group in enumerate(examples) for one in group
    ]
    uncovered = [one for one in sightings if not one.example.rejected]
    judge = _ListScorer(trials, sightings)
    covering = ListCovering([], [])
    for rule in known:
        route = StartRule(rule, (), 0, trials.land(trials.start, rule))
        scored = (judge.score(one, None, uncovered) for one in (route, *_excluding(trials, sightings, [route])))
        if kept := next(filter(None, scored), None):
            covering.chosen.append(kept)
            uncovered = [one for one in uncovered if one not in kept.owners]
    if not uncovered and not covering.chosen:
        raise LearningError(f"no example shows an item of {name!r}. Add one.")
    while uncovered:
        guide = max(uncovered, key=lambda one: len(one.places))
        routes = _routes(Refiner(trials, guide.index, ""), guide)
        routes += _excluding(trials, sightings, routes)
        ranked = sorted(
            filter(None, (judge.score(route, guide, uncovered) for route in routes)), key=lambda one: -one.score
        )
        if not ranked:
            shown = ", ".join(f"{field}={mark.text[:30]!r}" for field, mark in guide.example.clues()[:3])
            raise LearningError(
                f"no list on {trials.parents[guide.index].page.name} has the {name} with {shown} as one of its items. "
                "Check that these values belong together."
            )
        covering.rivals = covering.rivals or ranked
        covering.chosen.append(ranked[0])
        uncovered = [one for one in uncovered if one not in ranked[0].owners]
    return covering


def _routes(router: Refiner, guide: ExampleLocation) -> list[StartRule]:
    found: dict[Matches, list[StartRule]] = {}
    top = router.parent.node
    for core, anchor in guide.cores():
        plans = [_with_an_element(router, item) for item in list(core.lineage(top))[:MOST_LEVELS]]
        for plan in (*plans, _without_an_element(router, core, anchor)):
            for route in router.best(plan):
                found.setdefault(route.landing, []).append(route)
    routes = [route for alike in found.values() for route in alike]
    return list({route.rule: route for route in routes + _guarded(router, guide, routes)}.values())


def _with_an_element(router: Refiner, item: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
    above = [*item.lineage(router.parent.node), router.parent.node][1:]
    for landmark, own in router.offers(item):
        signals = (*own, *_item_signals(item, own))
        each, each_child = Step("Each", landmark), Step("EachChild", landmark)
        yield router.origin, Refinement((each,), (*signals, "whole_page"))
        for route in router.routes(above[0])[:2]:
            yield route, Refinement((each_child,), (*signals, "children_only"))
        for holder in above[:-1][:4]:
            yield from ((route, Refinement((each,), signals)) for route in router.routes(holder)[:1])
            for outer, more in router.offers(holder)[:2]:
                step = each_child if holder is above[0] else each
                yield router.origin, Refinement((Step("Each", outer), step), (*signals, *more, "several_holders"))


def _item_signals(item: ElementNode, own: Signals) -> Signals:
    """With one result on the page, only its names say which element would repeat."""
    named = item.name in ("li", "tr", "article") or any(map(_NAMES_AN_ITEM.search, item.classes))
    return ("named_as_an_item",) * named + ("id_as_an_item",) * ("id" in own)


def _without_an_element(router: Refiner, holder: ElementNode, anchor: int) -> Iterator[tuple[StartRule, Refinement]]:
    leaders = [child for child in holder.children if isinstance(child, ElementNode) and child.tag <= anchor][
        -MOST_LEADERS:
    ]
    for leader in leaders:
        offers = [*router.offers(leader)[:4], *router.openings(leader)]
        for route, (landmark, signals) in product(router.routes(holder)[:2], offers):
            yield route, Refinement((Step("EachFrom", landmark),), (*signals, "no_own_element"))
            yield route, Refinement((Step("Split", landmark),), (*signals, "no_own_element", "guarded"))


def _guarded(router: Refiner, guide: ExampleLocation, routes: list[StartRule]) -> list[StartRule]:
    """Topology refinements that keep only the items with one of the example's own landmarks."""
    found = []
    for route in sorted(routes, key=lambda route: -route.weight)[:12]:
        if len(route.landing.spans[router.guide]) > 2 and (span := guide.owner(route.landing.spans[router.guide])):
            near = [
                node for holder in guide.holders(span) for node in list(holder.lineage())[:2] if node.tag >= span.start
            ]
            offers = dict.fromkeys(offer for node in near for offer in router.offers(node)[:1])
            hops = [Refinement((Step("Having", landmark),), ("guarded",)) for landmark, _ in offers]
            found += [one for one in router.best((route, hop) for hop in hops) if one.landing is not route.landing]
    return found


def _excluding(trials: Evaluator, sightings: list[ExampleLocation], routes: list[StartRule]) -> list[StartRule]:
    """Topology refinements that drop the items that the user rejected, each by one of its landmarks."""
    routes = sorted(routes, key=lambda route: -route.weight)[:12]
    for rejected in (one for one in sightings if one.example.rejected):
        router = Refiner(trials, rejected.index, "")
        routes = [refined for route in routes for refined in _dropping(router, rejected, route, sightings)]
    return routes


def _dropping(
    router: Refiner, rejected: ExampleLocation, route: StartRule, sightings: list[ExampleLocation]
) -> list[StartRule]:
    if not (span := rejected.owner(route.landing.spans[rejected.index])):
        return [route]
    item = Parent(rejected.parent.outline, span)
    offers = [offer for node in item.nodes[:40] for offer in router.offers(node)[:3]]
    offers += [offer for run in item.runs[:6] for offer in router.labels(run)]
    accepted = [one for one in sightings if not one.example.rejected and one.owner(route.landing.spans[one.index])]
    refined = []
    for landmark, signals in dict.fromkeys(offers):
        step = Step("Lacking", landmark)
        landing = router.trials.land(route.landing, (step,))
        if span not in landing.spans[rejected.index] and all(one.owner(landing.spans[one.index]) for one in accepted):
            refined.append(
                StartRule((*route.rule, step), (*route.signals, *signals), route.weight + weigh(signals), landing)
            )
    return sorted(refined, key=lambda one: (-sum(map(len, one.landing.spans)), -one.weight))[:2]


class _ListScorer:
    def __init__(self, trials: Evaluator, sightings: list[ExampleLocation]) -> None:
        self.parents = trials.parents
        self.sightings = sightings
        self._builds: dict[tuple[int, Span], Structure] = {}
        self._models: dict[tuple[ExampleLocation, Span], ExampleRecord] = {}
        self._verdicts: dict[tuple[ExampleRecord, int, Span], RecordScore] = {}

    def score(
        self, route: StartRule, guide: ExampleLocation | None, uncovered: list[ExampleLocation]
    ) -> IterationRule | None:
        """None unless the guide is in an item of its own, and nothing that the user rejected is in one."""
        spans = route.landing.spans
        owners = {one: span for one in self.sightings if (span := one.owner(spans[one.index]))}
        apart = all(
            one.is_same_record(other, span)
            for (one, span), (other, its) in combinations(owners.items(), 2)
            if (one.index, span) == (other.index, its)
        )
        if (guide and (guide not in owners or not apart)) or any(one.example.rejected for one in owners):
            return None
        if guide and len(spans[guide.index]) == 1 and straddles(guide.parent.outline, guide.holders(owners[guide])):
            return None
        models = [self._model(one, span) for one, span in owners.items()][:4]
        items = [
            [(span, self._verdict(models, index, span)) for span in found[:MOST_JUDGED]]
            for index, found in enumerate(spans)
        ]
        signals: dict[str, float] = {**Counter(route.signals), **_list_signals(self.parents, items)}
        signals["records_left"] = sum(one not in owners for one in uncovered)
        if guide:
            own = spans[guide.index]
            first = min(span for one, span in owners.items() if one.index == guide.index)
            signals["not_outermost"] = self._is_inner(guide.index, owners[guide], own)
            signals["records_before"] = log(1 + sum(one.is_record for span, one in items[guide.index] if span < first))
        return IterationRule(score(signals), route.rule, signals, items, owners)

    def _is_inner(self, index: int, span: Span, spans: Sequence[Span]) -> bool:
        node = self.parents[index].outline.node_at(span.tag)
        outer = node and node.parent
        return bool(outer) and sum(outer.start <= one.start < outer.end for one in spans if outer) == 1

    def _model(self, sighting: ExampleLocation, span: Span) -> ExampleRecord:
        if (sighting, span) not in self._models:
            self._models[sighting, span] = ExampleRecord(Parent(sighting.parent.outline, span), sighting.holders(span))
        return self._models[sighting, span]

    def _verdict(self, models: list[ExampleRecord], index: int, span: Span) -> RecordScore:
        if not models:
            return _TRUSTED
        if span.end - span.start > LARGEST * max(model.size for model in models) + 2000:
            return _STRANGER
        if (index, span) not in self._builds:
            self._builds[index, span] = structure_of(Parent(self.parents[index].outline, span))
        for model in models:
            if (model, index, span) not in self._verdicts:
                self._verdicts[model, index, span] = model.judge(self._builds[index, span])
        verdicts = [self._verdicts[model, index, span] for model in models]
        return max(verdicts, key=lambda verdict: verdict.fields + verdict.likeness)


def _list_signals(parents: Sequence[Parent], items: list[list[tuple[Span, RecordScore]]]) -> dict[str, float]:
    verdicts = [verdict for found in items for verdict in _at_home([verdict for _, verdict in found])] or [_STRANGER]
    records = [verdict for verdict in verdicts if verdict.is_record] or [_STRANGER]
    return {
        "records": log(len(records)),
        "records_at_home": log(1 + sum(verdict.likeness for verdict in records if verdict.elsewhere < AT_HOME)),
        "whole_records": log(1 + sum(verdict.fields == 1 and verdict.elsewhere < AT_HOME for verdict in records)),
        "alone": len(records) <= 2,
        "strangers": 1 - len(records) / len(verdicts),
        "any_stranger": len(records) < len(verdicts),
        "merged": fmean(verdict.merged for verdict in verdicts),
        "elsewhere": fmean(verdict.elsewhere for verdict in records),
        "farthest": max(verdict.elsewhere for verdict in records),
        "unlike": 1 - fmean(verdict.likeness for verdict in records),
        "most_unlike": 1 - min(verdict.likeness for verdict in records),
        "fields_lacking": 1 - fmean(verdict.fields for verdict in records),
        "most_fields_lacking": 1 - min(verdict.fields for verdict in records),
        "unequal": fmean(verdict.unequal for verdict in records),
        "gaps": fmean(_gaps(parent, found) for parent, found in zip(parents, items, strict=True)),
    }


def _at_home(verdicts: list[RecordScore]) -> list[RecordScore]:
    """Another page may wrap its list otherwise. Its home is where its records come nearest to the examples'."""
    nearest = min((verdict.elsewhere for verdict in verdicts if verdict.is_record), default=0.0)
    return [verdict._replace(elsewhere=verdict.elsewhere - nearest) for verdict in verdicts] if nearest else verdicts


def _gaps(parent: Parent, items: list[tuple[Span, RecordScore]]) -> float:
    """The share of the text from the first record to the last that is in none. Records tile their list."""
    runs = [parent.outline.run_range(span.start, span.end) for span, verdict in items if verdict.is_record]
    return 1 - sum(map(len, runs)) / max(1, runs[-1].stop - runs[0].start) if len(runs) > 1 else 0.0
