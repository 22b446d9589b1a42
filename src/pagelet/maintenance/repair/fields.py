"""Reinduction of one field: mark its values on a few new pages, learn from those, and test on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from statistics import fmean

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.covering import with_counterexamples
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.hierarchy import learn_level
from pagelet.learning.occurrences import normalised_url, occurrences
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.maintenance.repair.known_records import Sample
from pagelet.maintenance.repair.known_values import FIRST_EXAMPLES, MAX_OCCURRENCES, KnownValues, Marks
from pagelet.maintenance.repair.locate_fields import (
    MARGIN,
    SURE,
    WEIGHTS,
    FieldLocator,
    ValueColumn,
    mark_of,
    sure_column,
)
from pagelet.maintenance.repair.rename_landmarks import LandmarkRenamer, RenamedRule
from pagelet.maintenance.repair.result import RepairError, RuleChange
from pagelet.maintenance.verification.field_checks import ENOUGH_VALUES, FieldChecker
from pagelet.maintenance.verification.fill_rate import chance_of_so_few
from pagelet.rules import Hit, Span, parse, written
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Element
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.trace_spans import CompiledNode, NodeMatch

MAX_ROUNDS = 4  # Rounds of adding a known value that the rules miss.
MAX_LOCATED = 10  # Parents that are searched for the field by its profile.
MAX_ODD = 0.35  # The share of new values that may be unlike the old.
AGREEMENT = 0.8  # The share of the known values on the pages that the rules must give.
DISJUNCT_COST = 1.1  # The known values that each additional disjunct must gain.
PLAUSIBLE = 0.7  # The similarity above which a value is better than none.
UNLIKE = 0.5  # The similarity below which an odd value is taken for a neighbour's.
KNOWN_TEXT = 0.5  # What a value in the profile's vocabulary adds to the fit.
CHANGE_COST = 0.2  # The fit that each renamed tag or class must gain.
OLD_RULES = 0.75  # The fit that new rules must gain over renamed ones.
BEYOND_DOUBT = 6.0  # The score of a column with the field's pattern, and its nesting, label or known text.
SHOWN = 3


@dataclass
class TestedRules:
    """Rules, with their results on the samples."""

    rules: Disjunction
    hits: dict[Sample, list[Hit]]
    learned: frozenset[Sample]
    missed: list[Sample]  # Where they give something other than the known value.
    fit: float  # How similar their values, and the markup around them, are to the profile's.
    is_old: bool = False  # They are the old rules, perhaps with renamed landmarks.
    evidence: str = ""


class FieldRepairer:
    def __init__(self, node: CompiledNode, page_profile: PageProfile, samples: Sequence[Sample]) -> None:
        self.node = node
        self.samples = samples
        self._page_profile = page_profile
        self._locator = FieldLocator(node, page_profile)
        self._profile = self._locator.profile
        self.known = KnownValues(self._locator, samples)
        self.old = self._attempt(node.definition.rules, frozenset())

    def trust_absences(self) -> None:
        """Treat known absences as examples too. Call it only if the data has not changed."""
        self.known.marks |= dict.fromkeys(self.known.absent, ())
        self.old = self._attempt(self.node.definition.rules, frozenset())

    def still_fits(self, is_changed: bool) -> bool:
        """`is_changed` says that other fields have been broken."""
        checker = self._checked(self.old)
        if checker.outdated() or (self.known.are_stable and self.old.missed):
            return False
        if self.known.are_stable and len(self.known.marks) >= min(FIRST_EXAMPLES, len(self.samples)):
            return not checker.lost(is_changed=False)
        if not self._profile.seen and self.samples:
            return any(self.old.hits.values())
        return not (checker.misread(is_changed) or checker.lost(is_changed))

    def by_known_values(self) -> TestedRules | None:
        if not self.known.are_stable:
            return None
        attempts = self._with_renamed_landmarks(self.known.marks)
        if not any(map(self._is_flawless, attempts)):
            attempts += filter(None, map(self._converge, (True, False)))
        attempts += [self.old] if len(self.old.missed) < (1 - AGREEMENT) * len(self.known.marks) else []
        passing = [attempt for attempt in attempts if self._verifies(attempt)]
        if not passing:
            return None
        # A rule is only replaced, or given a further disjunct, for a gain.
        best = min(passing, key=lambda new: (self._cost(new), -new.fit - OLD_RULES * new.is_old, len(new.rules)))
        agreed = sum(bool(marks) and sample not in best.missed for sample, marks in self.known.marks.items())
        best.evidence = f"gives {agreed} known value{'s' * (agreed != 1)}, and {self._held_out(best)}"
        return best

    def by_profile(self) -> TestedRules | None:
        """Where the known values are in doubt, a likely place is not enough: it takes the field's label or class."""
        likely = (column for column in self.columns() if column.score > SURE - WEIGHTS["its class"])
        columns = [column for column in likely if not self._is_withdrawn(column.hits)]
        is_gone = any(display.is_withdrawn(self._profile) for found in self.known.doubted.values() for display in found)
        margin = WEIGHTS["its class"] if self.known.doubted else MARGIN if self.samples[1:] else 2 * MARGIN
        column = sure_column(columns, SURE + WEIGHTS["its class"] * is_gone, margin)
        return self.by_column(column) if column and (column.is_identified or not self.known.are_gone) else None

    def columns(self) -> list[ValueColumn]:
        return self._locator.columns(spread(self.samples, MAX_LOCATED)) if self._profile.patterns else []

    def links(self) -> list[ValueColumn]:
        """The columns of links that differ from record to record and from one another, the likeliest first."""
        distinct: list[ValueColumn] = []
        for column in self.columns():
            is_varied = len({hits[0].value for hits in column.hits.values()}) > 1
            if is_varied and all(map(column.differs_from, distinct)):
                distinct.append(column)
        return distinct

    def by_column(self, column: ValueColumn, *, is_link: bool = False) -> TestedRules | None:
        """The rules must find the column's other values by themselves. A link is tested by where it leads."""
        found = list(column.hits)
        # The old rules know better than the column where a list of values ends.
        for renamed in self._with_renamed_landmarks({sample: column.marks(sample) for sample in found}, most=1):
            is_right = all(_are_same(renamed.hits[sample][:1], column.marks(sample)[:1]) for sample in found)
            if is_right and (is_link or self._verifies(renamed, column)):
                renamed.evidence = f"found by its label, markup and pattern, and {self._held_out(renamed)}"
                return renamed
        for count in range(min(2, len(found) - 1) or 1, min(len(found), 5) + (len(found) == 1)):
            attempt = self._learn({sample: column.marks(sample) for sample in found[:count]})
            if attempt is None:
                return None
            if not (wrong := [sample for sample in found if not _are_same(attempt.hits[sample], column.marks(sample))]):
                attempt.evidence = f"found by its label, markup and pattern, and {self._held_out(attempt)}"
                return attempt if is_link or self._verifies(attempt, column) else None
            found.insert(count, found.pop(found.index(wrong[0])))
        return None

    def without_neighbours(self, attempt: TestedRules) -> TestedRules | None:
        """Where the field is absent, new rules may read a neighbour. Those records become examples of its absence."""
        wrong = [] if attempt is self.old else self._misread(attempt)
        if not wrong:
            return attempt
        right = {sample: hits for sample, hits in attempt.hits.items() if hits and sample not in wrong}
        examples = {sample: tuple(mark_of(hit, sample) for hit in hits) for sample, hits in right.items()}
        chosen = {sample: examples[sample] for sample in spread(list(right), FIRST_EXAMPLES)}
        new = self._learn(chosen | dict.fromkeys(wrong[:FIRST_EXAMPLES], ())) if right else None
        if not new or self._misread(new) or not all(_are_same(new.hits[own], marks) for own, marks in examples.items()):
            return None
        new.evidence = attempt.evidence
        return new

    def _misread(self, attempt: TestedRules) -> list[Sample]:
        """Where an odd value is another field's, or is wholly unlike those of a field that is often absent."""
        expected = self._locator.expected
        is_optional = expected.is_rigid and not expected.is_usual and not attempt.is_old
        return [
            sample
            for sample, hits in attempt.hits.items()
            if hits
            and (sample in attempt.missed or sample not in self.known.marks)
            and expected.is_odd(value := hits[0].value)
            and (sample.is_taken(hits[0], self.node.path) or (is_optional and expected.similarity(value) < UNLIKE))
        ]

    @property
    def may_be_absent(self) -> bool:
        """Whether it is so rare that these records may just not have it."""
        if self.known.with_values or any(self.old.hits.values()):
            return False
        unknown = len(self.samples) - len(self.known.absent)
        if unknown and self._profile.filled == self._profile.seen >= ENOUGH_VALUES:
            return False
        return not self._profile.filled or not unknown or chance_of_so_few(0, unknown, self._profile) >= 0.05

    def refusal(self) -> RepairError:
        if len(self.samples) < 2:
            why = "one record does not show for sure where it is"
            return RepairError(f"cannot repair {self.node.name}: {why}. Give more pages.", self.node.name)
        if self.known.doubted:
            state = next(iter(self.known.doubted.values()))[0].state
            return RepairError.of_field(self.node.name, f"its known values are now {state}, and may be outdated")
        if self.known.are_stable:
            return RepairError.of_field(self.node.name, "the rules that give its known values fail elsewhere")
        if self.known.are_gone:
            return RepairError.of_field(self.node.name, "its known values are gone, so the site may have dropped it")
        return RepairError.of_field(self.node.name, "it is not found for sure")

    def change(self, attempt: TestedRules) -> RuleChange:
        pairs = [(_shown(self.old.hits[sample]), _shown(hits)) for sample, hits in attempt.hits.items()]
        differing = tuple(pair for pair in pairs if pair[0] != pair[1])
        return RuleChange(self.node.name, self.old.rules, attempt.rules, attempt.evidence, differing[:SHOWN])

    def _is_withdrawn(self, hits: dict[Sample, list[Hit]]) -> bool:
        """Whether most of these values are struck out or hidden, unlike the field's."""
        displays = [sample.display_of(found[0].span, found[0].value) for sample, found in hits.items() if found]
        return 2 * sum(display.is_withdrawn(self._profile) for display in displays) > len(displays)

    def _checked(self, attempt: TestedRules) -> FieldChecker:
        checker = FieldChecker(self.node, self._page_profile)
        for sample, hits in attempt.hits.items():
            checker.fill_rate.count(sample.parent.page, 1, bool(hits))
            match = NodeMatch(self.node, sample.parent.page, sample.parent.span, hits)
            checker.check(match, sample.context_reader, sample.texts)
        return checker

    def _is_flawless(self, attempt: TestedRules) -> bool:
        """Whether the rules give enough known values, and a value about as often as the profile expects."""
        filled = sum(map(bool, attempt.hits.values()))
        is_full = filled >= AGREEMENT * len(self.samples) * self._profile.filled / max(1, self._profile.seen)
        agreed = sum(map(bool, self.known.marks.values()))
        return not attempt.missed and agreed >= FIRST_EXAMPLES and is_full and self._verifies(attempt)

    def _with_renamed_landmarks(self, wanted: Marks, most: int | None = None) -> list[TestedRules]:
        """Renames each old rule in turn to reach a wanted value that the rules before it do not give.

        Only the first `most` values of a repeated field are compared.
        """

        def missed(attempt: TestedRules) -> list[Sample]:
            return [
                sample for sample, marks in wanted.items() if not _are_same(attempt.hits[sample][:most], marks[:most])
            ]

        best = self.old
        for index, old in enumerate(self.old.rules):
            changes = {best.rules: (best, 0)}
            for sample in [sample for sample in missed(best) if wanted[sample]][:2]:
                for count, rule in self._renamed_rules(sample, wanted[sample][0], old):
                    if (rules := (*best.rules[:index], written(rule), *best.rules[index + 1 :])) not in changes:
                        changes[rules] = self._attempt(rules, best.learned | {sample}), count
            best, _ = min(
                changes.values(), key=lambda pair: (len(missed(pair[0])), CHANGE_COST * pair[1] - pair[0].fit)
            )
        best.is_old = True
        return [] if best is self.old else [best]

    def _renamed_rules(self, sample: Sample, mark: Mark, rule: str) -> Iterator[RenamedRule]:
        places = occurrences(sample.parent, mark)
        for place in nlargest(MAX_OCCURRENCES, places, lambda at: self._locator.nesting_fit(sample, _span_of(at))):
            yield from LandmarkRenamer(sample.parent, place, self.node.wildcards).renamed_rules(parse(rule))

    def _converge(self, pinned: bool) -> TestedRules | None:
        """Learn from a few known values, then also from each that the rules miss, for as long as that helps."""
        with_values = [sample for sample, marks in self.known.marks.items() if marks]
        first = with_values[: max(1, min(FIRST_EXAMPLES, len(with_values) - 1))]
        best = self._learn(self._examples(first, pinned))
        for single in with_values[:MAX_ROUNDS] if best is None else ():  # One of them may be there by chance.
            if best := self._learn(self._examples([single], pinned)):
                break

        def missed(attempt: TestedRules) -> list[Sample]:
            return [sample for sample in attempt.missed if sample not in attempt.learned]

        def with_example(attempt: TestedRules, sample: Sample) -> TestedRules | None:
            earlier = [other for other in self.samples if other in attempt.learned]
            return self._learn(self._examples([*earlier, sample], pinned))

        return best and with_counterexamples(best, missed, with_example, self._cost, MAX_ROUNDS)

    def _cost(self, attempt: TestedRules) -> float:
        """A further disjunct that gains only its own example is overfitted."""
        return len(attempt.missed) + DISJUNCT_COST * max(0, len(attempt.rules) - len(self.old.rules))

    def _examples(self, samples: Sequence[Sample], pinned: bool) -> Marks:
        """Where a value occurs several times, `pinned` marks the occurrence whose context fits the profile best."""
        return {sample: self._pinned(sample) if pinned else self.known.marks[sample] for sample in samples}

    def _pinned(self, sample: Sample) -> tuple[Mark, ...]:
        marks = self.known.marks[sample]
        if len(marks) != 1:
            return marks

        def score(occurrence: Occurrence) -> float:
            span = _span_of(occurrence)
            context = sample.context_reader.context_of(sample.parent.span, span, span)
            return self._locator.score(marks[0].text, context) + self._locator.nesting_score(sample, span, context)

        return (Mark(marks[0].text, max(occurrences(sample.parent, marks[0])[:50], key=score).start),)

    def _learn(self, examples: Marks) -> TestedRules | None:
        name, parents = self.node.path.rpartition(".")[2], []
        for sample in self.samples:
            labels = {name: Annotation(examples[sample], repeated=self.node.repeated)} if sample in examples else {}
            parents.append(Parent(sample.parent.outline, sample.parent.span, Example(labels)))
        try:
            level = learn_level(parents, self.node.wildcards, [Element(name=name, repeated=self.node.repeated)])
        except LearningError:
            return None
        return self._attempt(level.nodes[name].rules, frozenset(examples))

    def _attempt(self, rules: Disjunction, learned: frozenset[Sample]) -> TestedRules:
        node = CompiledNode(replace(self.node.definition, rules=rules), self.node.path, self.node.wildcards)
        hits = {sample: node.hits(sample.parent.page, sample.parent.span) for sample in self.samples}
        missed = [sample for sample, marks in self.known.marks.items() if not _are_same(hits[sample], marks)]
        expected, filled = self._locator.expected, {sample: found for sample, found in hits.items() if found}
        fits = {sample: self._locator.nesting_fit(sample, found[0].span) for sample, found in filled.items()}
        # Where a redesign has changed the nesting, the nesting says nothing of any value.
        has_nesting = any(fit > 0.5 for fit in fits.values())
        fit = sum(
            fmean(expected.similarity(hit.value) - PLAUSIBLE for hit in found) * min(len(found), 2)
            + KNOWN_TEXT * expected.knows(found[0].value)
            + fits[sample] * has_nesting
            for sample, found in filled.items()
        )
        return TestedRules(rules, hits, learned, missed, round(fit, 3), is_old=rules == self.node.definition.rules)

    def _verifies(self, attempt: TestedRules, column: ValueColumn | None = None) -> bool:
        """Whether the rules hold up on the records that they were not learned from.

        With no such record, the `column` that they were learned from must be beyond doubt.
        """
        others = [sample for sample in self.samples if sample not in attempt.learned]
        if not (others or (column and column.score >= BEYOND_DOUBT)) or (
            self.known.are_stable and len(attempt.missed) > max(1, (1 - AGREEMENT) * len(self.known.marks))
        ):
            return False
        # If most known records lack the field, a column with a value in all of those is another field's.
        is_rare = len(self.known.absent) > max(1, len(self.known.with_values))
        is_too_full = column and is_rare and all(attempt.hits[sample] for sample in self.known.absent)
        if is_too_full or self._checked(attempt).outdated():
            return False
        unknown = [sample for sample in others if sample not in self.known.marks or sample in attempt.missed]
        values = [attempt.hits[sample][0].value for sample in unknown if attempt.hits[sample]]
        agreed = sum(bool(self.known.marks[sample]) for sample in others if sample not in unknown)
        odd = sum(map(self._locator.expected.is_odd, values)) if self._profile.filled > 1 else 0
        if odd > max(1, MAX_ODD * (len(values) + agreed)) or (odd and odd == len(values) + agreed):
            return False
        asked = len(unknown) + agreed
        return not asked or chance_of_so_few(len(values) + agreed, asked, self._profile) > 0.002 or agreed > 1

    def _held_out(self, attempt: TestedRules) -> str:
        count = sum(bool(hits) for sample, hits in attempt.hits.items() if sample not in attempt.learned)
        return f"reads {count} record{'s' * (count != 1)} that it was not learned from"


def _span_of(place: Occurrence) -> Span:
    is_whole = not place.runs or place.node.children == [place.runs[0]] or place.runs[0] is not place.runs[1]
    return Span(place.node.tag, place.node.start, place.node.end) if is_whole else Span(-1, place.start, place.end)


def _are_same(hits: Sequence[Hit], marks: Sequence[Mark]) -> bool:
    return [normalised_url(hit.value) for hit in hits] == [normalised_url(mark.text) for mark in marks]


def _shown(hits: Sequence[Hit]) -> str | None:
    return " | ".join(hit.value for hit in hits) or None
