"""Reinduction of one field: mark its values on a few new pages, learn from those, and test on the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.hierarchy import learn_level
from pagelet.learning.occurrences import Occurrence, address_form, occurrences
from pagelet.learning.parents import Parent
from pagelet.maintenance.repair.known_records import Sample, known_values
from pagelet.maintenance.repair.locate_fields import FieldLocator, ValueColumn, sure_column
from pagelet.maintenance.repair.rename_landmarks import LandmarkRenamer
from pagelet.maintenance.repair.result import RepairError, RuleChange
from pagelet.maintenance.verification.field_checks import FieldChecker, chance_of_so_few
from pagelet.rules import Hit, Span, parse, written
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Element
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.schema import text_of
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.trace import CompiledNode, NodeMatch

FIRST_EXAMPLES = 3
MOST_ROUNDS = 4  # Of adding a known value that the rules miss.
MOST_OCCURRENCES = 6  # Of a known value, to lead an old rule to.
MOST_LOCATED = 10  # Parents that are searched for the field by its profile.
MOST_ODD = 0.35  # The share of new values that may be unlike the old.
AGREEMENT = 0.8  # The share of the known values on the pages that the rules must give.
BY_HEART = 1.1  # Known values that a disjunct more than before must gain.
PLAUSIBLE = 0.7  # The likeness from which a value is better than none.
SHOWN = 3

_ORIGIN = re.compile(r"^https?://[^/]+")

Marks = dict[Sample, tuple[Mark, ...]]


@dataclass
class TestedRules:
    """Rules, and how they fare."""

    rules: Disjunction
    hits: dict[Sample, list[Hit]]
    learned: frozenset[Sample]
    missed: list[Sample]  # Where they give something other than the known value.
    fit: float  # How like the profile's their values are.
    familiar: int  # Their values that the profile has seen.
    is_old: bool = False  # They are the old rules, if need be with new names.
    evidence: str = ""


class FieldRepairer:
    def __init__(self, node: CompiledNode, kind: PageProfile, cases: Sequence[Sample]) -> None:
        self.node = node
        self.cases = cases
        self._kind = kind
        self._locator = FieldLocator(node, kind)
        self._profile = self._locator.profile
        known = {case: values for case in cases if (values := known_values(node, case.known)) is not None}
        self.valued = [case for case, values in known.items() if values]
        # A known value that is no longer on its page has changed, and says nothing.
        self.told: Marks = {case: marks for case in self.valued if (marks := self._marks(case, known[case]))}
        self._absent = [case for case, values in known.items() if not values]
        self.old = self._attempt(node.definition.rules, frozenset())

    def trust_absences(self) -> None:
        """For when the data has not changed, so that a record without the field still has none."""
        self.told |= dict.fromkeys(self._absent, ())
        self.old = self._attempt(self.node.definition.rules, frozenset())

    @property
    def is_steady(self) -> bool:
        """Most known values are still there, so the few that are cannot be there by chance."""
        return 0 < len(self.valued) <= 2 * sum(map(bool, self.told.values()))

    def still_fits(self, is_changed: bool) -> bool:
        """`is_changed` says that other fields have been broken."""
        watch = FieldChecker(self.node, self._kind)
        for case, hits in self.old.hits.items():
            watch.tally.count(case.parent.page, 1, bool(hits))
            watch.look(NodeMatch(self.node, case.parent.page, case.parent.span, hits), case.surveyor)
        if self.is_steady and not self.old.missed and len(self.told) >= min(FIRST_EXAMPLES, len(self.cases)):
            return not watch.lost(is_changed=False)
        if self.is_steady and self.old.missed:
            return False
        if not self._profile.seen and self.cases:
            return any(self.old.hits.values())
        return not (watch.misread(is_changed) or watch.lost(is_changed))

    def by_known_values(self) -> TestedRules | None:
        if not self.is_steady:
            return None
        attempts = self._translated()
        if not any(map(self._is_flawless, attempts)):
            attempts += filter(None, map(self._converge, (True, False)))
        attempts += [self.old] if len(self.old.missed) < (1 - AGREEMENT) * len(self.told) else []
        passing = [attempt for attempt in attempts if self._verifies(attempt)]
        if not passing:
            return None
        # A rule is only replaced, or given a further disjunct, for a gain.
        best = min(passing, key=lambda one: (self._cost(one), -one.familiar, not one.is_old, -one.fit, len(one.rules)))
        agreed = sum(bool(marks) and case not in best.missed for case, marks in self.told.items())
        best.evidence = f"gives {agreed} known value{'s' * (agreed != 1)}, and {self._held_out(best)}"
        return best

    def by_profile(self, taken: set[tuple[Sample, str]]) -> TestedRules | None:
        column = sure_column(self.columns(taken))
        return self.by_column(column) if column else None

    def columns(self, taken: set[tuple[Sample, str]]) -> list[ValueColumn]:
        return self._locator.columns(spread(self.cases, MOST_LOCATED), taken) if self._profile.patterns else []

    def links(self) -> list[ValueColumn]:
        """The columns of links that differ from record to record and from one another, the likeliest first."""
        distinct: list[ValueColumn] = []
        for column in self.columns(set()):
            is_varied = len({hits[0].value for hits in column.hits.values()}) > 1
            if is_varied and all(map(column.differs_from, distinct)):
                distinct.append(column)
        return distinct

    def by_column(self, column: ValueColumn, *, is_link: bool = False) -> TestedRules | None:
        """The rules must find the column's other values by themselves. A link is tested by where it leads."""
        found = list(column.hits)
        for count in range(min(2, len(found) - 1) or 1, min(len(found), 5) + (len(found) == 1)):
            attempt = self._learn({case: column.marks(case) for case in found[:count]})
            if attempt is None:
                return None
            if not (wrong := [case for case in found if not _are_same(attempt.hits[case], column.marks(case))]):
                attempt.evidence = f"found by its label, markup and pattern, and {self._held_out(attempt)}"
                return attempt if is_link or self._verifies(attempt) else None
            found.insert(count, found.pop(found.index(wrong[0])))
        return None

    @property
    def may_be_absent(self) -> bool:
        """Whether it is so rare that these records may just not have it."""
        if self.valued or any(self.old.hits.values()):
            return False
        unknown = len(self.cases) - len(self._absent)
        return not self._profile.filled or not unknown or chance_of_so_few(0, unknown, self._profile) >= 0.05

    def refusal(self) -> RepairError:
        if len(self.cases) < 2:
            why = "one record cannot both teach new rules and test them"
            return RepairError(f"cannot repair {self.node.name}: {why}. Give more pages.", self.node.name)
        why = "the rules that give its known values fail elsewhere" if self.is_steady else "it is not found for sure"
        return RepairError.of_field(self.node.name, why)

    def change(self, attempt: TestedRules) -> RuleChange:
        pairs = [(_shown(self.old.hits[case]), _shown(hits)) for case, hits in attempt.hits.items()]
        differing = tuple(pair for pair in pairs if pair[0] != pair[1])
        return RuleChange(self.node.name, self.old.rules, attempt.rules, attempt.evidence, differing[:SHOWN])

    def _marks(self, case: Sample, values: list[str]) -> tuple[Mark, ...]:
        conversion = getattr(self.node.definition, "conversion", None)
        if conversion and conversion.type != "url":
            hits = (hit for _, _, own in self._locator.readings(case) for hit in own if _may_spell(hit.value, values))
            spellings = {text_of(conversion.apply(hit.value)): hit.value for hit in hits}
            values = [spellings.get(value, value) for value in values]
        if self.node.is_link and not occurrences(case.parent, Mark(values[0])):  # The site may be a saved copy.
            values = [case.parent.page.absolute(_ORIGIN.sub("", value)) for value in values]
        marks = tuple(map(Mark, values if self.node.repeated else values[:1]))
        return marks if all(occurrences(case.parent, mark) for mark in marks) else ()

    def _is_flawless(self, attempt: TestedRules) -> bool:
        """It gives enough known values, and has one wherever the profile leads one to expect it."""
        filled = sum(map(bool, attempt.hits.values()))
        is_full = filled >= AGREEMENT * len(self.cases) * self._profile.filled / max(1, self._profile.seen)
        agreed = sum(map(bool, self.told.values()))
        return not attempt.missed and agreed >= FIRST_EXAMPLES and is_full and self._verifies(attempt)

    def _translated(self) -> list[TestedRules]:
        """Each old rule in turn is led to a known value that the rules before it do not give."""
        best = self.old
        for index, old in enumerate(self.old.rules):
            attempts = [best]
            for case in [case for case in best.missed if self.told[case]][:2]:
                for occurrence in occurrences(case.parent, self.told[case][0])[:MOST_OCCURRENCES]:
                    for rule in LandmarkRenamer(case.parent, occurrence, self.node.wildcards).translations(parse(old)):
                        rules = (*best.rules[:index], written(rule), *best.rules[index + 1 :])
                        attempts.append(self._attempt(rules, best.learned | {case}))
            best = min(attempts, key=lambda one: (len(one.missed), -one.familiar))
        best.is_old = True
        return [] if best is self.old else [best]

    def _converge(self, pinned: bool) -> TestedRules | None:
        """Learn from a few known values, then also from each that the rules miss, for as long as that helps."""
        valued = [case for case, marks in self.told.items() if marks]
        first = valued[: max(1, min(FIRST_EXAMPLES, len(valued) - 1))]
        best = self._learn(self._examples(first, pinned))
        for one in valued[:MOST_ROUNDS] if best is None else ():  # One of them may be there by chance.
            if best := self._learn(self._examples([one], pinned)):
                break
        tried: set[Sample] = set()
        while best and len(tried) < MOST_ROUNDS and (case := _first(best.missed, tried | best.learned)):
            tried.add(case)
            fuller = self._learn(self._examples([*(one for one in self.cases if one in best.learned), case], pinned))
            if fuller and self._cost(fuller) < self._cost(best):
                best = fuller
        return best

    def _cost(self, attempt: TestedRules) -> float:
        """A further disjunct that gains only its own example has learned that example by heart."""
        return len(attempt.missed) + BY_HEART * max(0, len(attempt.rules) - len(self.old.rules))

    def _examples(self, cases: Sequence[Sample], pinned: bool) -> Marks:
        """`pinned` marks the very occurrence that stands as the field did, where the page has several."""
        return {case: self._pinned(case) if pinned else self.told[case] for case in cases}

    def _pinned(self, case: Sample) -> tuple[Mark, ...]:
        marks = self.told[case]
        if len(marks) != 1:
            return marks

        def merit(one: Occurrence) -> float:
            is_whole = not one.runs or one.node.children == [one.runs[0]] or one.runs[0] is not one.runs[1]
            span = Span(one.node.tag, one.node.start, one.node.end) if is_whole else Span(-1, one.start, one.end)
            return self._locator.score(marks[0].text, case.surveyor.around(case.parent.span, span, span))

        return (Mark(marks[0].text, max(occurrences(case.parent, marks[0])[:50], key=merit).start),)

    def _learn(self, examples: Marks) -> TestedRules | None:
        name, parents = self.node.path.rpartition(".")[2], []
        for case in self.cases:
            labels = {name: Annotation(examples[case], repeated=self.node.repeated)} if case in examples else {}
            parents.append(Parent(case.parent.outline, case.parent.span, Example(labels)))
        try:
            level = learn_level(parents, self.node.wildcards, [Element(name=name, repeated=self.node.repeated)])
        except LearningError:
            return None
        return self._attempt(level.nodes[name].rules, frozenset(examples))

    def _attempt(self, rules: Disjunction, learned: frozenset[Sample]) -> TestedRules:
        node = CompiledNode(replace(self.node.definition, rules=rules), self.node.path, self.node.wildcards)
        hits = {case: node.hits(case.parent.page, case.parent.span) for case in self.cases}
        missed = [case for case, marks in self.told.items() if not _are_same(hits[case], marks)]
        expected = self._locator.expected
        fit = sum(fmean(expected.likeness(hit.value) - PLAUSIBLE for hit in own) for own in hits.values() if own)
        familiar = sum(expected.knows(own[0].value) for own in hits.values() if own)
        return TestedRules(
            rules, hits, learned, missed, round(fit, 3), familiar, is_old=rules == self.node.definition.rules
        )

    def _verifies(self, attempt: TestedRules) -> bool:
        """On the records that it was not learned from."""
        others = [case for case in self.cases if case not in attempt.learned]
        if not others or (self.is_steady and len(attempt.missed) > max(1, (1 - AGREEMENT) * len(self.told))):
            return False
        unknown = [case for case in others if case not in self.told or case in attempt.missed]
        values = [attempt.hits[case][0].value for case in unknown if attempt.hits[case]]
        agreed = sum(bool(self.told[case]) for case in others if case not in unknown)
        odd = sum(map(self._locator.expected.is_odd, values)) if self._profile.filled > 1 else 0
        if odd > max(1, MOST_ODD * (len(values) + agreed)) or (odd and odd == len(values) + agreed):
            return False
        asked = len(unknown) + agreed
        return not asked or chance_of_so_few(len(values) + agreed, asked, self._profile) > 0.002 or agreed > 1

    def _held_out(self, attempt: TestedRules) -> str:
        count = sum(bool(hits) for case, hits in attempt.hits.items() if case not in attempt.learned)
        return f"reads {count} record{'s' * (count != 1)} that it was not learned from"


def _first(cases: Sequence[Sample], excluded: set[Sample]) -> Sample | None:
    return next((case for case in cases if case not in excluded), None)


def _are_same(hits: Sequence[Hit], marks: Sequence[Mark]) -> bool:
    return [address_form(hit.value) for hit in hits] == [address_form(mark.text) for mark in marks]


def _may_spell(text: str, typed: list[str]) -> bool:
    """Converting is slow, and a number or date keeps its last digit however it is written."""
    return len(text) < 60 and any(value.rstrip("0.")[-1:] in text for value in typed) and any(map(str.isdigit, text))


def _shown(hits: Sequence[Hit]) -> str | None:
    return " | ".join(hit.value for hit in hits) or None
