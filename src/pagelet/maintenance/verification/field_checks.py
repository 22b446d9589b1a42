"""Checks whether one field still reads the same kind of value.

Another query changes the values, and a harmless redesign changes their surroundings. It takes both to raise an alarm,
or a label that now stands beside something else.
"""

from collections import deque
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pagelet.maintenance.verification.fill_rate import NAMED_PAGES, FillRate, is_too_few
from pagelet.maintenance.verification.nesting import LIKE_NESTING, SAME_NESTING, nesting_around, nesting_similarity
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import ANCHOR, ContextReader, ValueContext, after_label, classes_of
from pagelet.maintenance.verification.value_display import RIVALLED, ValueDisplay
from pagelet.maintenance.verification.value_patterns import digest, novelty, pattern_of
from pagelet.rules import Span
from pagelet.wrapper.profile import Counts, PageProfile
from pagelet.wrapper.trace_spans import CompiledNode, NodeMatch

RECENT = 24  # The latest values, which are checked together so that a change late in a run shows.
STRONG_SHARE, WEAK_SHARE = 0.35, 0.75  # The shares of them that must be suspect, on strong and on weak evidence.
VARIABLE = 0.5  # A trait with more chance than this of being new says nothing.
ENOUGH_VALUES = 4  # The fewest values in a profile that show how a trait varies.


class ValueCheck(NamedTuple):
    """The result of comparing one value with the profile."""

    page: str
    value: str
    digest: str
    is_odd: bool  # Its pattern or length is new.
    new_traits: int  # How many traits of its context are new.
    is_confirmed: bool  # Its label, heading, class or exact text matches the profile.
    has_better_link: bool  # It is an odd URL, and its record also has one of the usual pattern.
    is_displaced: bool  # It is in a new place, and the rules also match later, in the usual one.
    other_label: str | None  # The label or heading that it has, if the field's own is elsewhere.
    is_outdated: bool  # It is displayed as if another value had replaced it.

    @property
    def is_doubtful(self) -> bool:
        return self.is_odd or self.other_label is not None or self.new_traits > self.is_confirmed or self.is_outdated


class FieldProblem(NamedTuple):
    reason: str
    pages: tuple[str, ...]
    is_by_count: bool = False


class FieldChecker:
    """Collects the evidence about one field, and reports whether it is misread or lost."""

    def __init__(self, node: CompiledNode, page_profile: PageProfile) -> None:
        self.node = node
        self.expected = ExpectedField(node, page_profile)
        self.profile = self.expected.profile
        self.fill_rate = FillRate(self.expected)
        self.checks: deque[ValueCheck] = deque(maxlen=RECENT)
        self._outdated: list[tuple[str, str, ValueDisplay]] = []  # Each with its page and value.

    def check(self, match: NodeMatch, context_reader: ContextReader, others: Collection[str] = ()) -> ValueCheck | None:
        """`others` are the values of the record's other fields."""
        _, page, parent, hits, _ = match
        if not hits:
            self.fill_rate.gaps.append((page, parent))
        if not hits or not self.profile.patterns:
            return None
        profile, value = self.profile, hits[0].value
        context = context_reader.context_of(parent, hits[0].span, hits[-1].span)
        is_odd, value_digest = self.expected.is_odd(value), digest(value)
        new_traits = self._new_traits(context)
        is_confirmed = (
            profile.label in context.before
            or context.heading == profile.heading
            or not self.expected.classes.isdisjoint(classes_of(context.container))
            or value_digest in self.expected.vocabulary
        )
        has_better_link = is_odd and self.node.is_link and self._has_usual_link(match)
        other_label = self._other_label(context, match, is_odd)
        check = ValueCheck(
            page.name,
            value,
            value_digest,
            is_odd,
            new_traits,
            is_confirmed,
            has_better_link,
            bool(new_traits) and not is_confirmed and self._is_displaced(match),
            other_label,
            self.check_display(match, context_reader, others),
        )
        self.checks.append(check)
        return check

    def _new_traits(self, context: ValueContext) -> int:
        profile = self.profile
        traits = ((context.container, profile.holders), (context.lead, profile.leads), (context.tail, profile.tails))
        lacks_label = profile.label is not None and profile.label not in context.before
        return sum(_is_new(*trait) for trait in traits) + lacks_label + bool(profile.heading and not context.heading)

    def _is_displaced(self, match: NodeMatch) -> bool:
        _, page, parent, hits, _ = match
        later = self.node.hits(page, Span(-1, hits[-1].span.end, parent.end))
        if not later or later[0].value == hits[0].value or self.expected.is_odd(later[0].value):
            return False
        first, second = (
            nesting_similarity(nesting_around(page, parent, hit.span), self.profile.nestings)
            for hit in (hits[0], later[0])
        )
        return first < LIKE_NESTING and second > SAME_NESTING

    def check_display(self, match: NodeMatch, context_reader: ContextReader, others: Collection[str]) -> bool:
        """Whether the value is displayed as if another had replaced it."""
        _, page, parent, (hit, *_), _ = match
        display = context_reader.display_of(parent, hit.span, hit.value, others)
        if not display.is_unusual(self.profile):
            return False
        context = context_reader.context_of(parent, hit.span, hit.span)
        if not (self.profile.displays or self._new_traits(context)):  # A profile of format 1 has no displays.
            return False
        is_outdated = display.is_outdated(hit.value, self.profile, context.container not in self.profile.holders)
        if is_outdated and len(self._outdated) < RECENT:
            self._outdated.append((page.name, hit.value, display))
        return is_outdated

    def outdated(self) -> FieldProblem | None:
        """One value that is struck out or hidden beside its replacement is enough. Weaker signs need several."""
        displays = [display for _, _, display in self._outdated]
        rivals = {rival.text for display in displays for rival in display.rivals}
        if not (
            any(display.rivals and display.state != RIVALLED for display in displays)
            or len(rivals) > 1
            or self._are_many([check for check in self.checks if check.is_outdated and not rivals], WEAK_SHARE, True)
        ):
            return None
        _, value, display = self._outdated[-1]
        beside = "".join(f": {rival.text[:40]!r} may have replaced it" for rival in display.rivals[:1])
        pages = tuple(dict.fromkeys(page for page, _, _ in self._outdated))
        return FieldProblem(f"{self.node.name} now reads {value[:40]!r}, which is {display.state}{beside}", pages)

    def _has_usual_link(self, match: NodeMatch) -> bool:
        page, parent = match.page, match.parent
        hrefs = (page.attribute(tag.start(), b"href") for tag in ANCHOR.finditer(page.folded, *parent[1:]))
        patterns = (pattern_of(page.absolute(href)) for href in islice(hrefs, 50) if href)
        return self.expected.is_rigid and any(pattern in self.profile.patterns for pattern in patterns)

    def _other_label(self, context: ValueContext, match: NodeMatch, is_odd: bool) -> str | None:
        heading, label = self.profile.heading, self.profile.label
        if heading and context.heading != heading and heading in context.headings:
            return context.heading
        if label is None or label in context.before:
            return None
        if context.label in self.expected.all_labels:
            return context.label
        is_conclusive = context.is_labelled or is_odd
        return context.label if is_conclusive and after_label(match.page, match.parent, label) is not None else None

    @property
    def has_moved(self) -> bool:
        """Whether the values' context has changed, harmlessly or not."""
        return len(self.checks) > 1 and all(check.new_traits for check in self.checks)

    def misread(self, is_changed: bool) -> FieldProblem | None:
        """`is_changed` says that there are other signs of a redesign."""
        if problem := self.outdated():
            return problem
        name, checks = self.node.name, self.checks
        moved = [check for check in checks if check.other_label is not None]
        # From a page or two, what was taken for a label may be data.
        is_sure = (
            is_changed
            or self.profile.filled >= ENOUGH_VALUES
            or all(check.other_label in self.expected.all_labels for check in moved)
        )
        if self._are_many(moved, STRONG_SHARE if is_sure else WEAK_SHARE, is_sure):
            expected = self.profile.heading or self.profile.label
            return _problem(
                f"{name} is now read under {moved[-1].other_label or 'no label'!r}, not {expected!r}", moved
            )
        least = 1 if is_changed or self.profile.filled >= ENOUGH_VALUES else 2
        odd = [check for check in checks if check.is_odd and check.new_traits >= least + check.is_confirmed]
        for suspects, share in ((odd, STRONG_SHARE), (self._implausible(), WEAK_SHARE)):
            if self._are_many(suspects, share, is_changed):
                return _problem(f"{name} now reads {suspects[-1].value[:40]!r}, which is unlike its values", suspects)
        unplaced = [check for check in checks if check.new_traits > least and not check.is_confirmed]
        displaced = [check for check in checks if check.is_displaced]
        for suspects, share, is_sure in ((unplaced, WEAK_SHARE, is_changed), (displaced, STRONG_SHARE, True)):
            if self._are_many(suspects, share, is_sure):
                value = suspects[-1].value[:40]
                return _problem(f"{name} is read from a new place, and may be wrong: {value!r}", suspects)
        return None

    def _implausible(self) -> list[ValueCheck]:
        """Values so unlike the profile's that less evidence from their context is needed."""
        expected, checks = self.expected, self.checks
        was_varied = len(expected.vocabulary) > 0.8 * min(self.profile.filled, RECENT)
        if was_varied and len(checks) > 2 and len({check.value for check in checks}) == 1:
            return [check for check in checks if check.new_traits and not check.is_confirmed]
        if not expected.is_rigid:
            return []
        return [
            check
            for check in checks
            if check.has_better_link
            or (check.new_traits and expected.is_overlong(check.value))
            or (check.is_odd and not check.is_confirmed and expected.similarity(check.value) < 0.3)
        ]

    def _are_many(self, suspects: Sequence[ValueCheck], share: float, is_sure: bool) -> bool:
        least = 1 if is_sure and self.fill_rate.seen == 1 else 2 if is_sure else 3
        return len(suspects) >= max(least, share * len(self.checks))

    def swapped_with(self, other: "FieldChecker") -> FieldProblem | None:
        """Reports two fields that each have the other's values, whatever their context is."""
        if other is not self and self._has_values_of(other) and other._has_values_of(self):
            return _problem(f"{self.node.name} now has values like those of {other.node.name}", self.checks)
        return None

    def _has_values_of(self, other: "FieldChecker") -> bool:
        values = {check.value: check.is_odd for check in self.checks}
        if len(values) < 3:
            return False
        by_pattern = sum(is_odd and not other.expected.is_odd(value) for value, is_odd in values.items())
        by_text = sum(other.expected.knows(value) - self.expected.knows(value) for value in values)
        return by_pattern >= 0.7 * len(values) or by_text >= max(2, 0.4 * len(values))

    def lost(self, is_changed: bool) -> FieldProblem | None:
        rate = self.fill_rate
        if not (loss := rate.loss(is_changed)):
            return None
        is_by_count = is_too_few(rate.filled, rate.seen, self.profile, is_changed) and not rate.has_signs_of_loss()
        return FieldProblem(f"{self.node.name} {loss}", tuple(rate.empty_on), is_by_count)


def is_non_record(checks: Sequence[ValueCheck]) -> bool:
    """Whether an item's values suggest that it is not a record."""
    faults = sum(check.is_odd for check in checks) + sum(check.new_traits > 0 for check in checks)
    return faults >= len(checks) > 1 and not any(check.is_confirmed for check in checks)


def _problem(reason: str, checks: Sequence[ValueCheck]) -> FieldProblem:
    return FieldProblem(reason, tuple(dict.fromkeys(check.page for check in checks))[:NAMED_PAGES])


def _is_new(trait: str, counts: Counts) -> bool:
    return trait not in counts and (sum(counts.values()) < ENOUGH_VALUES or novelty(counts) <= VARIABLE)
