"""Learns a field's rules by STALKER's sequential covering (Kovalev et al., section 2.2).

While some examples are uncovered: select a seed example to guide the search, generate candidates from it by landmark
and topology refinement (`candidates/start_rules`), append a perfect disjunct to the rules, and remove the examples
that it covers. A perfect disjunct covers at least one example, and is correct on every example that it matches.

Departures from the paper:

- STALKER refines one candidate at a time and stops at the first perfect disjunct. Here a bounded set of refinements is
  generated at once, and `ranking` chooses among all the perfect disjuncts, also by their results on unlabelled parents.
- A further seed is tried if the simplest candidate from the first fails on it.
- A candidate includes its end rule, so start and end rules are not learned separately.
- The rules of an earlier round stay in front, unless an example contradicts them.
- `generalise` adjusts each disjunct, and may add more, for variations that no example shows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from pagelet.errors import LearningError
from pagelet.learning import generalise
from pagelet.learning.candidates.generate import CandidateRule, candidate_rules
from pagelet.learning.candidates.start_rules import Refiner
from pagelet.learning.candidates.text_rules import further_stop
from pagelet.learning.evaluate_rules import TEXT, Evaluator, ValuesByParent, contradicts
from pagelet.learning.example_similarity import ExampleSimilarity
from pagelet.learning.examples import Annotation
from pagelet.learning.ranking import OtherFieldSpans, RankedRule, RuleRanker
from pagelet.learning.weights import weigh
from pagelet.rules import Rule

MAX_SEEDS = 2  # Seed examples to try for each disjunct. More are tried only until one gives a perfect disjunct.
MAX_REFINED = 5  # Candidates of a seed that are refined by the examples on which they fail.


@dataclass
class Covering:
    """A field's ordered disjunction, and what it extracts from each parent."""

    rules: list[Rule]
    column: ValuesByParent
    rivals: list[RankedRule]  # The perfect disjuncts of the first iteration, best first.


def cover(
    name: str,
    repeated: bool,
    evaluator: Evaluator,
    similarity: ExampleSimilarity,
    known: Sequence[Rule] = (),
    other_fields: OtherFieldSpans | None = None,
) -> Covering:
    """Learns the field from the examples on the evaluator's parents. `known` are the rules of an earlier round."""
    annotations = [
        replace(parent.example.labels.get(name, Annotation()), repeated=repeated) for parent in evaluator.parents
    ]
    ranker = RuleRanker(similarity, other_fields or OtherFieldSpans(evaluator.parents))

    def learn(given: list[Annotation]) -> Covering:
        return _SequentialCovering(name, evaluator, given).learn(ranker, known)

    if not repeated:
        return learn(annotations)
    # Users often give only part of a long list, or skip its duplicates. `doubts` reports the values that they left out.
    partial_lists = [replace(annotation, partial=not annotation.exact) for annotation in annotations]
    try:
        exact = learn(annotations)
    except LearningError:
        return learn(partial_lists)
    if exact.rivals and "own_words" in exact.rivals[0].signals:  # The rule stops at the first value that was left out.
        return max(exact, learn(partial_lists), key=lambda covering: covering.rivals[0].score)
    return exact


class _SequentialCovering:
    """One run of the algorithm. An example is identified by its parent's index, which also indexes `annotations`."""

    def __init__(self, name: str, evaluator: Evaluator, annotations: list[Annotation]) -> None:
        self.name = name
        self.evaluator = evaluator
        self.annotations = annotations
        self.repeated = any(annotation.repeated for annotation in annotations)
        self.examples = [index for index, annotation in enumerate(annotations) if annotation.marks]
        self.covering = Covering([], ((),) * len(annotations), [])
        self._candidates: dict[int, list[CandidateRule]] = {}  # By seed example.

    def learn(self, ranker: RuleRanker, known: Sequence[Rule]) -> Covering:
        self._append(known)
        if not self.examples and not self.covering.rules:
            raise LearningError(f"no example has a value for {self.name!r}. Add a record that has one.")
        while uncovered := self._uncovered():
            perfect = self._perfect_disjuncts(uncovered)
            if not perfect:
                raise self._no_rule_error(uncovered[0], self._candidates[uncovered[0]])
            unlabelled = [index for index in self._unmatched() if self.annotations[index].marks is None]
            ranked = ranker.rank(perfect, uncovered, unlabelled)
            self.covering.rivals = self.covering.rivals or ranked
            self._append(self._generalised(ranked))
            if self._uncovered() == uncovered:
                raise self._no_rule_error(uncovered[0], [])
        self._append(generalise.fallback_rules(self.covering.rivals, self.evaluator))
        self._append(islice(self._rules_of_other_links(), 1))
        return self.covering

    def _rules_of_other_links(self) -> Iterator[Rule]:
        """Where some records lack the link that was marked, rules for another that always has the same URL."""
        known = [[hit.value for hit in hits] for hits in self.covering.column]
        is_link = all(rule[-1].verb == "Link" for rule in self.covering.rules)
        for seed in self.examples[:1] if is_link and not all(known) and sum(map(bool, known)) > 2 else ():
            marks = self.annotations[seed].marks or ()
            anywhere = replace(self.annotations[seed], marks=tuple(replace(mark, at=None) for mark in marks))
            if anywhere.marks != marks:
                candidates = candidate_rules(Refiner(self.evaluator, seed, self.name), anywhere)
                for rule, _, column, _ in sorted(candidates, key=lambda candidate: -weigh(candidate.signals)):
                    urls = ([hit.value for hit in hits] for hits in column)
                    if all(column) and all(own in ([], other) for own, other in zip(known, urls, strict=True)):
                        yield rule

    def _perfect_disjuncts(self, uncovered: list[int]) -> list[CandidateRule]:
        """The seeds' candidates that no example contradicts. The example with the most values is the first seed."""
        seeds = sorted(uncovered, key=lambda index: -len(self.annotations[index].marks or ()))
        unmatched = self._unmatched()
        perfect: list[CandidateRule] = []
        for tried in range(1, len(uncovered) + 1):
            if (seed := seeds.pop(0)) not in self._candidates:
                refiner = Refiner(self.evaluator, seed, self.name)
                self._candidates[seed] = candidate_rules(refiner, self.annotations[seed])
            likeliest = sorted(self._candidates[seed], key=lambda rule: -weigh(rule.signals))
            refined = filter(None, (self._with_further_stops(rule, unmatched) for rule in likeliest[:MAX_REFINED]))
            perfect += [rule for rule in (*likeliest, *refined) if not self._errors(rule.column, unmatched)]
            # An example on which the simplest rule fails shows what this seed does not, such as a text to cut off.
            column = likeliest[0].column if likeliest else ((),) * len(self.annotations)
            failing = [index for index in seeds if not column[index] or self._errors(column, [index])]
            if perfect and (not failing or tried >= MAX_SEEDS):
                break
            seeds.sort(key=lambda index: index not in failing)
        return perfect

    def _with_further_stops(self, candidate: CandidateRule, indices: list[int]) -> CandidateRule | None:
        """Refines a rule that runs on in other examples. A stop changes nothing where its landmark is absent."""
        rule, signals, column, source = candidate
        for index in self._errors(column, indices) if source.runs and not self.repeated else ():
            marks, hits = self.annotations[index].marks, column[index]
            if marks and hits and (stop := further_stop(hits[0].value, marks[0].text, self.evaluator.wildcards)):
                rule, signals = generalise.with_cut(rule, (TEXT, *stop.steps)), signals + stop.signals
                column = self.evaluator.column(rule, repeated=False)
        return CandidateRule(rule, signals, column, source) if rule != candidate.rule else None

    def _uncovered(self) -> list[int]:
        return [index for index in self.examples if not self.covering.column[index]]

    def _unmatched(self) -> list[int]:
        """The parents in which no rule so far finds a value. A further disjunct runs only on these."""
        return [index for index, hits in enumerate(self.covering.column) if not hits]

    def _errors(self, column: ValuesByParent, indices: Iterable[int]) -> list[int]:
        """Those of the parents whose example contradicts the extracted values."""
        parents = self.evaluator.parents
        return [index for index in indices if contradicts(parents[index].page, column[index], self.annotations[index])]

    def _append(self, rules: Iterable[Rule]) -> None:
        """Puts each rule at the end of the disjunction, unless an example contradicts it there."""
        for rule in rules:
            found = self.evaluator.column(rule, self.repeated)
            column = tuple(earlier or hits for earlier, hits in zip(self.covering.column, found, strict=True))
            if rule not in self.covering.rules and not self._errors(column, range(len(column))):
                self.covering.rules.append(rule)
                self.covering.column = column

    def _generalised(self, ranked: Sequence[RankedRule]) -> list[Rule]:
        """The best disjunct, adjusted to the unlabelled parents if the examples allow it, and its variants."""
        best = ranked[0]
        if "exact_path" in best.signals or best.rule[-1].verb in ("Payload", "Lookup"):
            return [best.rule]
        rule = generalise.with_number_guard(best.rule, best.column, self.evaluator)
        rule = generalise.without_badges(rule, best.column, self.evaluator, self.examples)
        rules = [rule]
        if not self.repeated:
            rule = generalise.with_inflected_stops(generalise.cut_from_the_end(rule, self.evaluator), self.evaluator)
            rules = generalise.without_additions(rule, self.evaluator.column(rule, repeated=False), self.evaluator)
            rules[:0] = generalise.untruncated_rules(rules[0], ranked, self.evaluator)
            rules[-1:] = generalise.own_element_rules(rules[-1], ranked, self.evaluator, self.examples[0])
        column = self.evaluator.first_of(rules, self.repeated)
        loses_an_example = any(best.column[index] and not column[index] for index in self.examples)
        if loses_an_example or self._errors(column, self._unmatched()):
            rules = [best.rule]
        heads_a_list = self.repeated and "unbounded" not in best.signals
        rules[-1:] = (
            *generalise.lazy_image_rules(rules[-1], best.column, self.evaluator),
            *generalise.label_variants(rules[-1], best.column, self.evaluator, heads_a_list),
            *generalise.class_variants(rules[-1], best.column, self.evaluator),
        )
        return [whole for rule in rules for whole in generalise.whole_item_rules(rule, self.evaluator)]

    def _no_rule_error(self, seed: int, candidates: list[CandidateRule]) -> LearningError:
        """Says that the seed gave no candidate, or else which example contradicts the closest one."""
        parents, unmatched = self.evaluator.parents, self._unmatched()
        shown = " | ".join(mark.text for mark in self.annotations[seed].marks or ())
        if not candidates:
            return LearningError(
                f"no rule gives {self.name}={shown[:80]!r} on {parents[seed].page.name}. "
                "Give the whole value, and a list's values in their order."
            )
        closest = min(candidates, key=lambda candidate: len(self._errors(candidate.column, unmatched)))
        index = self._errors(closest.column, unmatched)[0]
        return LearningError(
            f"the examples of {self.name!r} disagree: where one has {shown[:60]!r}, another on "
            f"{parents[index].page.name} has {closest.column[index][0].value[:60]!r}, "
            "which was not given as its value. Correct that example."
        )


Case = TypeVar("Case")
Fit = TypeVar("Fit")


def with_counterexamples(
    best: Fit,
    missed: Callable[[Fit], Iterable[Case]],
    learn: Callable[[Fit, Case], Fit | None],
    cost: Callable[[Fit], float],
    rounds: int,
) -> Fit:
    """Adds missed cases to the examples, one a round. Known values can be wrong, so a case stays only if it helps.

    `missed` gives the cases to try, in order, and `learn` learns and tests again with one more.
    """
    tried: list[Case] = []
    while len(tried) < rounds and (untried := [case for case in missed(best) if case not in tried]):
        tried.append(untried[0])
        fuller = learn(best, untried[0])
        if fuller and cost(fuller) < cost(best):
            best = fuller
    return best
