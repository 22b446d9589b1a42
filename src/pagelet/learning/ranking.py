"""Ranks the perfect disjuncts by their own signals and by what they extract from unlabelled parents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pagelet.learning.candidates.generate import CandidateRule
from pagelet.learning.evaluate_rules import ValuesByParent
from pagelet.learning.example_similarity import ExampleSimilarity
from pagelet.learning.parent_spans import Parent
from pagelet.learning.weights import score
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Rule

_Place = tuple[int, str]
BY_POSITION = frozenset(
    {"first_of_several", "counted", "backward", "later_child", "after_tag", "unbounded", "own_element_unused"}
)
# Rules that find something where the field is absent: metadata has defaults, and any text has a space or a number.
_FILL_ANYWAY = {
    "filled_from_metadata": {"in_meta", "in_attribute", "in_head"},
    "filled_by_a_loose_cut": {"cut_at_space", "cut_by_kind", "take"},
}
# Signals that also count in full if they hold in one parent, since a fault may show in few.
_DECISIVE = (
    "placed_as_another",
    "marked_as_another",
    "labelled_as_another",
    "captioned_as_another",
    "reads_a_badge",
    "struck_out",
    "worded_as_another",
    "cut_as_another",
    "leaves_a_paragraph",
)
_LABELLED = frozenset({"label", "adjacent", "same_text_before"})
SHORTEST_INCLUDED = 3  # Characters. A shorter value is in another by chance.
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
        whole = runs[0].start if runs else hit.span.start
        return next((run.start for run in runs if hit.value in run.text), whole), hit.value

    def signals(self, column: ValuesByParent) -> dict[str, float]:
        """In what share of the parents this column has another field's value from the same place, and if in any.

        A value that runs on over another field's counts too, unless it does so in an example.
        """
        firsts = {index: hits[0] for index, hits in enumerate(column) if hits}
        taken = {
            index
            for index, hit in firsts.items()
            if hit.value in self._values[index] and self._place(index, hit) in self._places[index]
        }
        around = {index for index, hit in firsts.items() if self._includes_another(index, hit)}
        if not any(self._parents[index].example.labels for index in around):
            taken |= around
        return {"anothers_value": len(taken) / len(column), "ever_anothers_value": bool(taken)}

    def _includes_another(self, index: int, hit: Hit) -> bool:
        inside = (value for start, value in self._places[index] if hit.span.start <= start < hit.span.end)
        return any(value != hit.value and value in hit.value and len(value) >= SHORTEST_INCLUDED for value in inside)


class RankedRule(NamedTuple):
    score: float
    rule: Rule
    column: ValuesByParent
    signals: dict[str, float]
    visible: bool  # It reads text that the page shows.


class RuleRanker(NamedTuple):
    similarity: ExampleSimilarity
    other_fields: OtherFieldSpans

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
                behaviour |= self.other_fields.signals(candidate.column)
            signals: dict[str, float] = {**Counter(candidate.signals), **behaviour}
            signals["steps"] = sum(bool(step.landmark) for step in candidate.rule)
            for name, causes in _FILL_ANYWAY.items():
                signals[name] = signals.get("filled", 0.0) * (not causes.isdisjoint(signals))
            if filled := signals.get("items_filled"):
                # A table's columns stay in place. Elsewhere, a position finds a neighbour when the field is absent.
                signals["filled_by_column"] = filled * ("cell" in signals)
                signals["filled_by_position"] = filled * (not BY_POSITION.isdisjoint(signals))
                # A record seldom lacks its link, and an empty cell gives no value by any rule.
                is_sure = "address_for_a_link" in signals or "cell" in signals
                signals["link_or_cell_always_filled"] = signals["always_filled"] * is_sure
                signals["shown_earlier_in_its_item"] = signals.get("shown_earlier", 0.0)
            ranked.append(RankedRule(score(signals), candidate.rule, candidate.column, signals, seen[1]))
        return sorted(
            _cross_checked(candidates, ranked, unlabelled), key=lambda scored: (-scored.score, len(scored.rule))
        )


def _cross_checked(
    candidates: Sequence[CandidateRule], ranked: Sequence[RankedRule], unlabelled: Sequence[int]
) -> Iterator[RankedRule]:
    """Adds a signal for agreement with the best rule of another occurrence, since a value shown twice should agree."""
    best: dict[int, RankedRule] = {}
    for candidate, scored in sorted(zip(candidates, ranked, strict=True), key=lambda pair: -pair[1].score):
        best.setdefault(id(candidate.source), scored)
    least = max(scored.score for scored in ranked) - VOTING_MARGIN
    values = cache(lambda column: [tuple(squeeze(hit.value) for hit in hits) for hits in column])

    @cache
    def agreement(source: int, column: ValuesByParent) -> dict[str, float]:
        own = values(column)
        others = [values(voter.column) for key, voter in best.items() if key != source and voter.score > least]
        count = sum(any(other[index] == own[index] for other in others) for index in unlabelled if own[index])
        # Where the label of the value's other occurrence is missing, the record probably lacks the field.
        labelled = [voter.column for key, voter in best.items() if key != source and voter.signals.keys() >= _LABELLED]
        unlabelled_here = sum(
            not any(other[index] for other in labelled) for index in unlabelled if own[index] and labelled
        )
        return {
            "confirmed": count / (len(unlabelled) + 1),
            "filled_without_its_label": unlabelled_here / (len(unlabelled) + 1),
        }

    for candidate, scored in zip(candidates, ranked, strict=True):
        signals = agreement(id(candidate.source), scored.column)
        yield scored._replace(score=scored.score + score(signals), signals=scored.signals | signals)


def _behaviour(
    column: ValuesByParent,
    visible: bool,
    similarity: ExampleSimilarity,
    uncovered: Sequence[int],
    unlabelled: Sequence[int],
) -> dict[str, float]:
    covered = [index for index in uncovered if column[index]]
    examples = similarity.of_examples(column, covered, visible)
    signals: defaultdict[str, float] = defaultdict(float)
    for index in unlabelled:
        for name, amount in similarity.signals(index, column[index], examples, visible).items():
            signals[name] += amount / (len(unlabelled) + 1)  # Few parents are weak evidence.
    signals["reads_a_badge"] = similarity.share_of_badges(column, examples) if visible else 0.0
    for name in _DECISIVE:
        signals[f"ever_{name}"] = signals[name] > 0
    signals["examples_left"] = len(uncovered) - len(covered)
    values = [column[index][0].value for index in unlabelled if column[index]]
    # A text that only some records have, such as "Free shipping", is data although it is constant.
    signals["constant"] = float(len(values) > max(2, 0.9 * len(unlabelled)) and set(values) == {examples[0].value})
    signals["always_filled"] = float(len(values) == len(unlabelled) > 2)
    if similarity.are_items and len(unlabelled) > 2:
        found = (similarity.features_of(index, column[index], visible)[0] for index in unlabelled if column[index])
        places = Counter((features.path, features.near) for features in found)
        signals["items_agree"] = max(places.values(), default=0) / len(unlabelled)
    return signals
