"""STALKER's sequential covering (Kovalev et al., section 2.2): perfect disjuncts, until every example is covered.

A perfect disjunct is right on at least one example and wrong on none that is still uncovered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from pagelet.errors import LearningError
from pagelet.learning.candidates.generate import CandidateRule, candidate_rules
from pagelet.learning.candidates.start_rules import Refiner
from pagelet.learning.evaluation import Evaluator, ValuesByParent, contradicts
from pagelet.learning.examples import Annotation
from pagelet.learning.generalise import late_images, other_labels, spare, with_a_number, without_badges
from pagelet.learning.ranking import OtherFieldSpans, RankedRule, RuleRanker
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.rules import Rule

MOST_GUIDES = 2  # Examples that candidates are made from, for each disjunct.


@dataclass
class Covering:
    """A field's ordered disjunction, what it extracts from each parent, and the rules that it beat."""

    rules: list[Rule]
    column: ValuesByParent
    rivals: list[RankedRule]

    def add(self, rule: Rule, trials: Evaluator, labels: list[Annotation]) -> None:
        """Put the rule last, unless an example contradicts it there."""
        found = trials.column(rule, any(label.repeated for label in labels))
        column = tuple(earlier or hits for earlier, hits in zip(self.column, found, strict=True))
        if rule not in self.rules and not _errors(column, trials, labels, range(len(labels))):
            self.rules.append(rule)
            self.column = column


def cover(
    name: str,
    repeated: bool,
    trials: Evaluator,
    likeness: ExampleSimilarity,
    known: Sequence[Rule] = (),
    claims: OtherFieldSpans | None = None,
) -> Covering:
    """The `known` rules of an earlier round stay in front, unless an example contradicts them."""
    labels = [replace(parent.example.labels.get(name, Annotation()), repeated=repeated) for parent in trials.parents]
    optional = any(label.marks == () for label in labels)
    attempt = partial(
        _cover, name, trials, RuleRanker(likeness, claims or OtherFieldSpans(trials.parents), optional), known
    )
    if not repeated:
        return attempt(labels)
    # People tire of typing a long list, and leave out what it shows twice. `doubts` reports the values that they left.
    unfinished = [replace(label, partial=True) for label in labels]
    try:
        exact = attempt(labels)
    except LearningError:
        return attempt(unfinished)
    if exact.rivals and "own_words" in exact.rivals[0].signals:  # It stops at the first value that was left out.
        return max(exact, attempt(unfinished), key=lambda one: one.rivals[0].score)
    return exact


def _cover(
    name: str, trials: Evaluator, ranking: RuleRanker, known: Sequence[Rule], labels: list[Annotation]
) -> Covering:
    covering = Covering([], ((),) * len(labels), [])
    for rule in known:
        covering.add(rule, trials, labels)
    uncovered = [index for index, label in enumerate(labels) if label.marks and not covering.column[index]]
    if not uncovered and not covering.rules:
        raise LearningError(f"no example has a value for {name!r}. Add a record that has one.")
    pools: dict[int, list[CandidateRule]] = {}
    while uncovered:
        still_open = [index for index, hits in enumerate(covering.column) if not hits]
        pool: list[CandidateRule] = []
        for tried, guide in enumerate(sorted(uncovered, key=lambda index: -len(labels[index].marks or ())), 1):
            if guide not in pools:
                pools[guide] = candidate_rules(Refiner(trials, guide, name), labels[guide])
            pool += [one for one in pools[guide] if not _errors(one.column, trials, labels, still_open)]
            if (tried >= MOST_GUIDES and pool) or any(all(one.column[index] for index in uncovered) for one in pool):
                break
        if not pool:
            raise _no_rule(name, trials, labels, pools[uncovered[0]], uncovered[0], still_open)
        ranked = ranking.rank(pool, uncovered, [index for index in still_open if labels[index].marks is None])
        covering.rivals = covering.rivals or ranked
        for rule in _varied(ranked[0], trials, labels, still_open):
            covering.add(rule, trials, labels)
        if not any(covering.column[index] for index in uncovered):
            raise _no_rule(name, trials, labels, [], uncovered[0], still_open)
        uncovered = [index for index in uncovered if not covering.column[index]]
    for rule in spare(covering.rivals, trials):
        covering.add(rule, trials, labels)
    return covering


def _varied(best: RankedRule, trials: Evaluator, labels: list[Annotation], still_open: list[int]) -> list[Rule]:
    examples = [index for index, label in enumerate(labels) if label.marks]
    rule = without_badges(with_a_number(best.rule, best.column, trials), best.column, trials, examples)
    column = trials.column(rule, labels[0].repeated)
    if _errors(column, trials, labels, still_open) or any(
        best.column[index] and not column[index] for index in examples
    ):
        rule = best.rule
    heads_a_list = labels[0].repeated and "unbounded" not in best.signals
    return [*late_images(rule, best.column, trials), *other_labels(rule, best.column, trials, heads_a_list)]


def _errors(column: ValuesByParent, trials: Evaluator, labels: list[Annotation], indices: Sequence[int]) -> list[int]:
    return [index for index in indices if contradicts(trials.parents[index].page, column[index], labels[index])]


def _no_rule(
    name: str, trials: Evaluator, labels: list[Annotation], pool: list[CandidateRule], guide: int, indices: list[int]
) -> LearningError:
    shown = " | ".join(mark.text for mark in labels[guide].marks or ())
    if not pool:
        return LearningError(
            f"no rule gives {name}={shown[:80]!r} on {trials.parents[guide].page.name}. "
            "Give the whole value, and a list's values in their order."
        )
    closest = min(pool, key=lambda one: len(_errors(one.column, trials, labels, indices)))
    index = _errors(closest.column, trials, labels, indices)[0]
    return LearningError(
        f"the examples of {name!r} disagree: where one has {shown[:60]!r}, another on "
        f"{trials.parents[index].page.name} has {closest.column[index][0].value[:60]!r}, "
        "which was not given as its value. Correct that example."
    )
