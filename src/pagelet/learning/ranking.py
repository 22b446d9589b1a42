"""Ranks the perfect disjuncts by their own signals and by what they extract from unlabelled parents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pagelet.learning.candidates.generate import CandidateRule
from pagelet.learning.evaluate_rules import ValuesByParent
from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.learning.weights import score
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Rule

_Place = tuple[int, str]
MAX_COMPARED_EXAMPLES = 8  # Examples that values are compared with.
BY_POSITION = frozenset(
    {"first_of_several", "counted", "backward", "later_child", "after_tag", "unbounded", "own_element_unused"}
)
VOTING_MARGIN = 8.0  # Another occurrence's best rule gets a vote if its score is within this of the top score.


class OtherFieldSpans:
    """What the other fields extract from each parent. Two fields should not extract the same span."""

    def __init__(self, parents: Sequence[Parent], columns: Iterable[ValuesByParent] = ()) -> None:
        self._parents = parents
        self._places: list[set[_Place]] = [set() for _ in parents]
        for column in columns:
            for index, hits in enumerate(column):
                self._places[index].update(self._place(index, hit) for hit in hits)
        self._values = [{value for _, value in places} for places in self._places]

    def _place(self, index: int, hit: Hit) -> _Place:
        outline = self._parents[index].outline
        runs = outline.runs_in(hit.span.start, hit.span.end)[:50]
        return next((run.start for run in runs if hit.value in run.text), hit.span.start), hit.value

    def signals(self, column: ValuesByParent) -> dict[str, float]:
        """In what share of the parents this column has another field's value from the same place, and if in any."""
        taken = (
            hits and hits[0].value in self._values[index] and self._place(index, hits[0]) in self._places[index]
            for index, hits in enumerate(column)
        )
        count = sum(map(bool, taken))
        return {"anothers_value": count / len(column), "ever_anothers_value": count > 0}


class RankedRule(NamedTuple):
    score: float
    rule: Rule
    column: ValuesByParent
    signals: dict[str, float]


class RuleRanker(NamedTuple):
    similarity: ExampleSimilarity
    other_fields: OtherFieldSpans
    optional: bool  # An example says that the field is absent.

    def rank(
        self, candidates: Sequence[CandidateRule], uncovered: Sequence[int], unlabelled: Sequence[int]
    ) -> list[RankedRule]:
        """Best first. `uncovered` are the examples that still need a rule."""
        behaviours: dict[tuple[ValuesByParent, bool], dict[str, float]] = {}
        ranked = []
        for candidate in candidates:
            seen = candidate.column, bool(candidate.source.runs)
            if (behaviour := behaviours.get(seen)) is None:
                behaviour = behaviours[seen] = _behaviour(*seen, self.similarity, uncovered, unlabelled)
                behaviour["filled_though_optional"] = behaviour.get("filled", 0.0) * self.optional
                behaviour |= self.other_fields.signals(candidate.column)
            signals: dict[str, float] = {**Counter(candidate.signals), **behaviour}
            signals["steps"] = sum(bool(step.landmark) for step in candidate.rule)
            if filled := signals.get("items_filled"):
                # A table's columns stay in place. Elsewhere, a position finds a neighbour when the field is absent.
                signals["filled_by_column"] = filled * ("cell" in signals)
                signals["filled_by_position"] = filled * (not BY_POSITION.isdisjoint(signals))
            if "label" not in signals:
                signals.pop("missed_like_label", None)
            ranked.append(RankedRule(score(signals), candidate.rule, candidate.column, signals))
        return sorted(
            _cross_checked(candidates, ranked, unlabelled), key=lambda scored: (-scored.score, len(scored.rule))
        )


def _cross_checked(
    candidates: Sequence[CandidateRule], ranked: Sequence[RankedRule], unlabelled: Sequence[int]
) -> Iterator[RankedRule]:
    """Adds signals for agreement with the rules that read the value from its other occurrences."""
    voters = _best_by_occurrence(candidates, ranked)
    agreements: dict[tuple[int, ValuesByParent], dict[str, float]] = {}
    for candidate, scored in zip(candidates, ranked, strict=True):
        key = id(candidate.source), scored.column
        if key not in agreements:
            others = [values for source, values in voters.items() if source != key[0]]
            agreements[key] = _agreement(_values(scored.column), others, unlabelled)
        yield scored._replace(score=scored.score + score(agreements[key]), signals=scored.signals | agreements[key])


def _behaviour(
    column: ValuesByParent,
    visible: bool,
    similarity: ExampleSimilarity,
    uncovered: Sequence[int],
    unlabelled: Sequence[int],
) -> dict[str, float]:
    covered = [index for index in uncovered if column[index]]
    examples = tuple(
        features
        for index in covered[:MAX_COMPARED_EXAMPLES]
        for features in similarity.features_of(index, column[index], visible)
    )
    signals: defaultdict[str, float] = defaultdict(float)
    for index in unlabelled:
        for name, amount in similarity.signals(index, column[index], examples, visible).items():
            signals[name] += amount / (len(unlabelled) + 1)  # Few parents are weak evidence.
    signals["ever_worded_as_another_field"] = signals["worded_as_another_field"] > 0
    signals["examples_left"] = len(uncovered) - len(covered)
    values = [column[index][0].value for index in unlabelled if column[index]]
    # A text that only some records have, such as "Free shipping", is data although it is constant.
    signals["constant"] = float(len(values) > max(2, 0.9 * len(unlabelled)) and set(values) == {examples[0].value})
    signals["always_filled"] = float(len(values) == len(unlabelled) > 2)
    signals["never_filled"] = float(not values and len(unlabelled) > 2)
    if similarity.are_items and len(unlabelled) > 2:
        # A long list would hide a fault that shows in only a few items.
        signals["ever_splits_a_word"] = signals["splits_a_word"] > 0
        found = (similarity.features_of(index, column[index], visible)[0] for index in unlabelled if column[index])
        places = Counter((features.path, features.near) for features in found)
        signals["items_agree"] = max(places.values(), default=0) / len(unlabelled)
    return signals


def _values(column: ValuesByParent) -> list[tuple[str, ...]]:
    return [tuple(squeeze(hit.value) for hit in hits) for hits in column]


def _best_by_occurrence(
    candidates: Sequence[CandidateRule], ranked: Sequence[RankedRule]
) -> dict[int, list[tuple[str, ...]]]:
    """What the best rule of each occurrence extracts. Rules for a value that is shown twice should agree."""
    best: dict[int, RankedRule] = {}
    for candidate, scored in zip(candidates, ranked, strict=True):
        if id(candidate.source) not in best or scored.score > best[id(candidate.source)].score:
            best[id(candidate.source)] = scored
    top = max((scored.score for scored in best.values()), default=0.0)
    return {source: _values(scored.column) for source, scored in best.items() if scored.score > top - VOTING_MARGIN}


def _agreement(
    values: list[tuple[str, ...]], others: list[list[tuple[str, ...]]], unlabelled: Sequence[int]
) -> dict[str, float]:
    signals = {"confirmed": 0.0, "outvoted": 0.0}
    for index in unlabelled:
        votes = Counter(other[index] for other in others if other[index])
        signals["confirmed"] += (values[index] in votes) / (len(unlabelled) + 1)
        signals["outvoted"] += (max(votes.values(), default=0) > votes[values[index]] + 1) / (len(unlabelled) + 1)
    return signals
