"""Orders the perfect disjuncts by their own signals and by what they do on unlabelled parents.

Two fields are two things on the page. Where their rules read the same one, one of the rules has strayed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pagelet.learning.candidates.generate import CandidateRule
from pagelet.learning.evaluation import ValuesByParent
from pagelet.learning.parents import Parent
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.learning.weights import score
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Rule

_Place = tuple[int, str]
MOST_MODELS = 8  # Examples that values are compared with.
CONTENDERS = 8.0  # Another occurrence's best rule is a witness if it scores within this of the best of all.


class OtherFieldSpans:
    """What the other fields read in each parent."""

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

    def share(self, column: ValuesByParent) -> float:
        """Of the parents, those in which this column has another field's value, from the same place."""
        taken = (
            hits and hits[0].value in self._values[index] and self._place(index, hits[0]) in self._places[index]
            for index, hits in enumerate(column)
        )
        return sum(map(bool, taken)) / len(column)


class RankedRule(NamedTuple):
    score: float
    rule: Rule
    column: ValuesByParent
    signals: dict[str, float]


class RuleRanker(NamedTuple):
    likeness: ExampleSimilarity
    claims: OtherFieldSpans
    optional: bool  # An example says that the field is absent.

    def rank(
        self, pool: Sequence[CandidateRule], uncovered: Sequence[int], unlabelled: Sequence[int]
    ) -> list[RankedRule]:
        """Best first. `uncovered` are the examples that still need a rule."""
        behaviours: dict[tuple[ValuesByParent, bool], dict[str, float]] = {}
        ranked = []
        for candidate in pool:
            seen = candidate.column, bool(candidate.source.runs)
            if (behaviour := behaviours.get(seen)) is None:
                behaviour = behaviours[seen] = _behaviour(*seen, self.likeness, uncovered, unlabelled)
                behaviour["filled_though_optional"] = behaviour.get("filled", 0.0) * self.optional
                behaviour["anothers_value"] = self.claims.share(candidate.column)
            signals: dict[str, float] = {**Counter(candidate.signals), **behaviour}
            if "label" not in signals:
                signals.pop("missed_like_label", None)
            ranked.append(RankedRule(score(signals), candidate.rule, candidate.column, signals))
        return sorted(_cross_checked(pool, ranked, unlabelled), key=lambda one: (-one.score, len(one.rule)))


def _cross_checked(
    pool: Sequence[CandidateRule], ranked: Sequence[RankedRule], unlabelled: Sequence[int]
) -> Iterator[RankedRule]:
    witnesses = _witnesses(pool, ranked)
    agreements: dict[tuple[int, ValuesByParent], dict[str, float]] = {}
    for candidate, one in zip(pool, ranked, strict=True):
        key = id(candidate.source), one.column
        if key not in agreements:
            others = [values for source, values in witnesses.items() if source != key[0]]
            agreements[key] = _agreement(_values(one.column), others, unlabelled)
        yield one._replace(score=one.score + score(agreements[key]), signals=one.signals | agreements[key])


def _behaviour(
    column: ValuesByParent,
    visible: bool,
    likeness: ExampleSimilarity,
    uncovered: Sequence[int],
    unlabelled: Sequence[int],
) -> dict[str, float]:
    covered = [index for index in uncovered if column[index]]
    models = tuple(look for index in covered[:MOST_MODELS] for look in likeness.looks(index, column[index], visible))
    signals: defaultdict[str, float] = defaultdict(float)
    for index in unlabelled:
        for name, amount in likeness.signals(index, column[index], models, visible).items():
            signals[name] += amount / (len(unlabelled) + 1)  # Few parents are weak evidence.
    signals["examples_left"] = len(uncovered) - len(covered)
    values = [column[index][0].value for index in unlabelled if column[index]]
    # A text that only some records have, as "Free shipping", is data though it is always the same.
    signals["constant"] = float(len(values) > max(2, 0.9 * len(unlabelled)) and set(values) == {models[0].value})
    signals["always_filled"] = float(len(values) == len(unlabelled) > 2)
    signals["never_filled"] = float(not values and len(unlabelled) > 2)
    return signals


def _values(column: ValuesByParent) -> list[tuple[str, ...]]:
    return [tuple(squeeze(hit.value) for hit in hits) for hits in column]


def _witnesses(pool: Sequence[CandidateRule], ranked: Sequence[RankedRule]) -> dict[int, list[tuple[str, ...]]]:
    """What the best rule of each occurrence extracts. A value that a page shows twice confirms itself."""
    best: dict[int, RankedRule] = {}
    for candidate, one in zip(pool, ranked, strict=True):
        if id(candidate.source) not in best or one.score > best[id(candidate.source)].score:
            best[id(candidate.source)] = one
    top = max((one.score for one in best.values()), default=0.0)
    return {source: _values(one.column) for source, one in best.items() if one.score > top - CONTENDERS}


def _agreement(
    values: list[tuple[str, ...]], others: list[list[tuple[str, ...]]], unlabelled: Sequence[int]
) -> dict[str, float]:
    signals = {"confirmed": 0.0, "outvoted": 0.0}
    for index in unlabelled:
        votes = Counter(other[index] for other in others if other[index])
        signals["confirmed"] += (values[index] in votes) / (len(unlabelled) + 1)
        signals["outvoted"] += (max(votes.values(), default=0) > votes[values[index]] + 1) / (len(unlabelled) + 1)
    return signals
