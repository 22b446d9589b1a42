"""Whether one field still reads what it did.

Another query changes the values, and a harmless redesign changes their surroundings. It takes both to raise an alarm,
or a label that now stands beside something else.

Whether a field's values are lost, or the records just have none.
"""

import re
from collections import deque
from collections.abc import Sequence
from itertools import islice
from math import exp, lgamma
from typing import NamedTuple

from pagelet.maintenance.verification.fingerprint import names_in
from pagelet.maintenance.verification.value_context import (
    ANCHOR,
    ContextReader,
    ValueContext,
    after_label,
    classes_of,
    label_form,
)
from pagelet.maintenance.verification.value_patterns import ValueModel, digest, novelty, pattern_of
from pagelet.page import Page
from pagelet.page.text import markup_text
from pagelet.rules import Span
from pagelet.wrapper.profile import Counts, FieldProfile, PageProfile
from pagelet.wrapper.trace import CompiledNode, NodeMatch

MOST_EVIDENCE = 20  # Records come in like groups, so more than these are not that many trials.
NAMED_PAGES = 20
USUAL = 0.85  # The fill rate of a field that records are expected to have.
LONG = 8  # Records in a row without such a field, to be an alarm by themselves.
LONG_IF_ALWAYS = 5  # The same, for a field that was never absent.

# The chance of so few values below which they are lost: by itself, and with some other sign of a change.
UNLIKELY, UNLIKELY_IF_CHANGED = 0.025, 0.25

_NEXT_TEXT = re.compile(rb"[^<>]*+>(?><[^<>]*+>| )*+([^<]*)")
RECENT = 24  # Values that are judged together, so that a change late in a run shows.
SOME, MOST = 0.35, 0.75  # The shares of them that must be suspect, on strong and on weak evidence.
VARIABLE = 0.5  # A trait with more chance than this of being new says nothing.
ENOUGH = 4  # Values in a profile, to tell how a trait varies.


class FillRate:
    """How often a field has had a value, and the latest places where it had none."""

    def __init__(self, expected: ValueModel, kind: PageProfile) -> None:
        self.seen = self.filled = 0
        self.streak = 0  # The latest records that all lack it.
        self.empty_on: dict[str, None] = {}
        self.gaps: deque[tuple[Page, Span]] = deque(maxlen=4)
        self._expected = expected
        self._profile = expected.profile
        self._kind = kind

    def count(self, page: Page, seen: int, filled: int) -> None:
        self.seen += seen
        self.filled += filled
        self.streak = 0 if filled else self.streak + seen
        if filled and self.filled > self.seen / 2:
            self.empty_on.clear()
        elif filled < seen and len(self.empty_on) < NAMED_PAGES:
            self.empty_on[page.name] = None

    @property
    def is_usual(self) -> bool:
        return self._profile.filled >= USUAL * self._profile.seen > 0

    def loss(self, is_changed: bool) -> str | None:
        """What is lost, in words. `is_changed` says that there are other signs of a redesign."""
        profile = self._profile
        if not profile.filled or not self.empty_on:
            return None
        was = f"and had one in {profile.filled:,} of {profile.seen:,}"
        if self._is_scarce(is_changed):
            return f"has a value in {self.filled:,} of {self.seen:,} places, {was}"
        if self.streak >= LONG and chance_of_so_few(0, self.streak, profile) < UNLIKELY and self._is_still_there():
            return f"has no value in the last {self.streak:,} places, {was}"
        return None

    def _is_scarce(self, is_changed: bool) -> bool:
        chance = chance_of_so_few(self.filled, self.seen, self._profile)
        if self.filled:
            is_few = self.filled < 0.1 * self.seen and self.is_usual and self._profile.seen >= LONG
            return chance < UNLIKELY and (is_changed or is_few or (chance < UNLIKELY / 10 and self._is_still_there()))
        least = LONG_IF_ALWAYS if self._profile.filled == self._profile.seen >= LONG else LONG
        if is_changed or (self.is_usual and self.seen >= least and chance < UNLIKELY):
            return True
        return chance < (UNLIKELY_IF_CHANGED if self.seen > 1 else 0.1) and self._is_still_there()

    def _is_still_there(self) -> bool:
        """Whether the pages show a value that the rules miss: after its label, or in markup that is new."""
        shown = [self._is_labelled(page, parent) or self._has_successor(page, parent) for page, parent in self.gaps]
        return sum(shown) >= max(min(2, len(shown)), 1)

    def _is_labelled(self, page: Page, parent: Span) -> bool:
        text = after_label(page, parent, self._profile.label) if self._profile.label else None
        if not text or any(field.label == label_form(text) for field in self._kind.fields.values()):
            return False
        return not self._expected.is_odd(text)

    def _has_successor(self, page: Page, parent: Span) -> bool:
        known = set(self._kind.names.split())
        for name, at in names_in(page, parent).items() if known else ():
            if digest(name) not in known and (found := _NEXT_TEXT.match(page.folded, at, parent.end)):
                text = markup_text(page.data[slice(*found.span(1))])
                if text and not self._expected.is_odd(text) and self._is_on_every_gap(name):
                    return True
        return False

    def _is_on_every_gap(self, name: str) -> bool:
        """A whole page has many classes that come and go with its data."""
        pages = [page for page, parent in self.gaps if not parent.start]
        return len(pages) != 1 and all(name.partition(".")[2].encode() in page.folded for page in pages)


def chance_of_so_few(filled: int, seen: int, profile: FieldProfile) -> float:
    """The beta-binomial tail: the fill rate itself is only known from the profile's sample."""
    weight, trials = MOST_EVIDENCE / max(profile.seen, MOST_EVIDENCE), min(seen, MOST_EVIDENCE)
    yes, no = profile.filled * weight + 1, (profile.seen - profile.filled) * weight + 1

    def log_beta(one: float, other: float) -> float:
        return lgamma(one) + lgamma(other) - lgamma(one + other)

    return sum(
        exp(log_beta(some + yes, trials - some + no) - log_beta(yes, no) - log_beta(some + 1, trials - some + 1))
        for some in range(round(filled * trials / seen) + 1)
    ) / (trials + 1)


class ValueCheck(NamedTuple):
    """One value, held against the profile."""

    page: str
    value: str
    digest: str
    is_odd: bool  # Its pattern or length is new.
    strangeness: int  # How many traits of its surroundings are new.
    is_confirmed: bool  # Its label, heading, class or very text is the field's.
    has_rival: bool  # It is an odd address, and its record also has one of the usual pattern.
    under: str | None  # The label or heading that it has, when its own stands elsewhere.

    @property
    def is_doubtful(self) -> bool:
        return self.is_odd or self.under is not None or self.strangeness > self.is_confirmed


class FieldProblem(NamedTuple):
    reason: str
    pages: tuple[str, ...]


class FieldChecker:
    """What has been seen of one field."""

    def __init__(self, node: CompiledNode, kind: PageProfile) -> None:
        self.node = node
        self.profile = kind.fields.get(node.path, FieldProfile(seen=0))
        self.expected = ValueModel(self.profile, node.is_link)
        self.tally = FillRate(self.expected, kind)
        self.looks: deque[ValueCheck] = deque(maxlen=RECENT)
        self._labels = {field.label for field in kind.fields.values()}
        self._classes = {name for holder in self.profile.holders for name in classes_of(holder)}

    def look(self, find: NodeMatch, surveyor: ContextReader) -> ValueCheck | None:
        _, page, parent, hits, _ = find
        if not hits:
            self.tally.gaps.append((page, parent))
        if not hits or not self.profile.patterns:
            return None
        profile, value = self.profile, hits[0].value
        around = surveyor.around(parent, hits[0].span, hits[-1].span)
        is_odd, mark = self.expected.is_odd(value), digest(value)
        has_label = profile.label in around.before
        traits = ((around.holder, profile.holders), (around.lead, profile.leads), (around.tail, profile.tails))
        strangeness = sum(_is_new(*trait) for trait in traits) + (profile.label is not None and not has_label)
        strangeness += profile.heading is not None and not around.heading
        is_confirmed = (
            has_label
            or around.heading == profile.heading
            or not self._classes.isdisjoint(classes_of(around.holder))
            or mark in self.expected.vocabulary
        )
        has_rival = is_odd and self.node.is_link and self._has_usual_link(find)
        under = self._under(around, find, is_odd)
        self.looks.append(ValueCheck(page.name, value, mark, is_odd, strangeness, is_confirmed, has_rival, under))
        return self.looks[-1]

    def _has_usual_link(self, find: NodeMatch) -> bool:
        page, parent = find.page, find.parent
        hrefs = (page.attribute(tag.start(), b"href") for tag in ANCHOR.finditer(page.folded, *parent[1:]))
        patterns = (pattern_of(page.absolute(href)) for href in islice(hrefs, 50) if href)
        return self.expected.is_rigid and any(pattern in self.profile.patterns for pattern in patterns)

    def _under(self, around: ValueContext, find: NodeMatch, is_odd: bool) -> str | None:
        heading, label = self.profile.heading, self.profile.label
        if heading and around.heading != heading and heading in around.headings:
            return around.heading
        if label is None or label in around.before:
            return None
        if around.label in self._labels:
            return around.label
        is_telling = around.is_labelled or is_odd
        return around.label if is_telling and after_label(find.page, find.parent, label) is not None else None

    @property
    def has_moved(self) -> bool:
        """Its surroundings have changed, harmlessly or not."""
        return len(self.looks) > 1 and all(look.strangeness for look in self.looks)

    def misread(self, is_changed: bool) -> FieldProblem | None:
        """`is_changed` says that there are other signs of a redesign."""
        name, looks = self.node.name, self.looks
        moved = [look for look in looks if look.under is not None]
        # From a page or two, what was taken for a label may be data.
        is_sure = is_changed or self.profile.filled >= ENOUGH or all(look.under in self._labels for look in moved)
        if self._are_many(moved, SOME if is_sure else MOST, is_sure):
            own = self.profile.heading or self.profile.label
            return _symptom(f"{name} is now read under {moved[-1].under or 'no label'!r}, not {own!r}", moved)
        least = 1 if is_changed or self.profile.filled >= ENOUGH else 2
        odd = [look for look in looks if look.is_odd and look.strangeness >= least + look.is_confirmed]
        if self._are_many(odd, SOME, is_changed) or self._are_many(odd := self._absurd(), MOST, is_changed):
            return _symptom(f"{name} now reads {odd[-1].value[:40]!r}, which is unlike its values", odd)
        adrift = [look for look in looks if look.strangeness > least and not look.is_confirmed]
        if self._are_many(adrift, MOST, is_changed):
            return _symptom(f"{name} is read from a new place, and may be wrong: {adrift[-1].value[:40]!r}", adrift)
        return None

    def _absurd(self) -> list[ValueCheck]:
        """Values so unlike the field's that less is asked of their surroundings."""
        expected, looks = self.expected, self.looks
        was_varied = len(expected.vocabulary) > 0.8 * min(self.profile.filled, RECENT)
        if was_varied and len(looks) > 2 and len({look.value for look in looks}) == 1:
            return [look for look in looks if look.strangeness and not look.is_confirmed]
        if not expected.is_rigid:
            return []
        return [
            look
            for look in looks
            if look.has_rival
            or (look.strangeness and expected.is_overlong(look.value))
            or (look.is_odd and not look.is_confirmed and expected.likeness(look.value) < 0.3)
        ]

    def _are_many(self, suspects: Sequence[ValueCheck], share: float, is_sure: bool) -> bool:
        least = 1 if is_sure and self.tally.seen == 1 else 2 if is_sure else 3
        return len(suspects) >= max(least, share * len(self.looks))

    def swapped_with(self, other: "FieldChecker") -> FieldProblem | None:
        """Two fields each have the other's values, whatever their surroundings say."""
        if other is not self and self._has_values_of(other) and other._has_values_of(self):
            return _symptom(f"{self.node.name} now has values like those of {other.node.name}", self.looks)
        return None

    def _has_values_of(self, other: "FieldChecker") -> bool:
        values = {look.value: look.is_odd for look in self.looks}
        if len(values) < 3:
            return False
        by_pattern = sum(is_odd and not other.expected.is_odd(value) for value, is_odd in values.items())
        by_text = sum(other.expected.knows(value) - self.expected.knows(value) for value in values)
        return by_pattern >= 0.7 * len(values) or by_text >= max(2, 0.4 * len(values))

    def lost(self, is_changed: bool) -> FieldProblem | None:
        loss = self.tally.loss(is_changed)
        return FieldProblem(f"{self.node.name} {loss}", tuple(self.tally.empty_on)) if loss else None


def is_stray(looks: Sequence[ValueCheck]) -> bool:
    """Whether the values of one item say that it is no record."""
    amiss = sum(look.is_odd for look in looks) + sum(look.strangeness > 0 for look in looks)
    return amiss >= len(looks) > 1 and not any(look.is_confirmed for look in looks)


def _symptom(reason: str, looks: Sequence[ValueCheck]) -> FieldProblem:
    return FieldProblem(reason, tuple(dict.fromkeys(look.page for look in looks))[:NAMED_PAGES])


def _is_new(trait: str, counts: Counts) -> bool:
    return trait not in counts and (sum(counts.values()) < ENOUGH or novelty(counts) <= VARIABLE)
