"""Whether one field still reads what it did.

Another query changes the values, and a harmless redesign changes their surroundings. It takes both to raise an alarm,
or a label that now stands beside something else.
"""

import re
from collections import deque
from collections.abc import Sequence
from math import exp, lgamma
from typing import NamedTuple

from pagelet.page import Page
from pagelet.page.text import read_text
from pagelet.rules import Span
from pagelet.upkeep.patterns import Expectation, novelty
from pagelet.upkeep.surroundings import Surroundings, Surveyor, label_form, names_in
from pagelet.upkeep.survey import Find, Slot
from pagelet.wrapper.profile import Counts, FieldProfile

RECENT = 24  # Values that are judged together, so that a change late in a run shows.
SUSPECT = 0.35  # The share of them that must be suspect.
VARIABLE = 0.5  # A trait with more chance than this of being new says nothing.
ENOUGH = 4  # Values in a profile, to tell how a trait varies.
MOST_EVIDENCE = 20  # Records come in like groups, so more than these are not that many trials.
UNLIKELY = 0.002  # The chance of so few values, below which they are lost.
UNLIKELY_IF_CHANGED = 0.25  # The same, when there are other signs of a change.
NAMED_PAGES = 20


class Look(NamedTuple):
    """One value, held against the profile."""

    page: str
    value: str
    is_odd: bool  # Its pattern or length is new.
    strangeness: int  # How many traits of its surroundings are new.
    is_confirmed: bool  # Its label, heading, class or very text is the field's.
    under: str | None  # The label or heading that it has, when its own stands elsewhere.


class Symptom(NamedTuple):
    reason: str
    pages: tuple[str, ...]


class Watch:
    """What has been seen of one field."""

    def __init__(self, slot: Slot, profile: FieldProfile, labels: set[str]) -> None:
        """`labels` are those of all the fields."""
        self.slot = slot
        self.profile = profile
        self.expected = Expectation(profile)
        self.seen = self.filled = 0
        self.looks: deque[Look] = deque(maxlen=RECENT)
        self.gaps: deque[bool] = deque(maxlen=RECENT)  # For each parent: its label is there, and no value.
        self.empty_on: dict[str, None] = {}
        self._labels = labels

    def count(self, page: Page, seen: int, filled: int) -> None:
        self.seen += seen
        self.filled += filled
        if filled < seen and len(self.empty_on) < NAMED_PAGES:
            self.empty_on[page.name] = None

    def look(self, find: Find, surveyor: Surveyor) -> None:
        _, page, parent, hits = find
        self.gaps.append(not hits and self._is_stranded(page, parent))
        if not hits or not self.profile.filled:
            return
        profile, value = self.profile, hits[0].value
        around = surveyor.around(parent, hits[0].span, hits[-1].span)
        is_odd = self.expected.is_odd(value) or len(hits) > 4 * profile.most + 4
        has_label = profile.label in around.before
        traits = ((around.holder, profile.holders), (around.lead, profile.leads), (around.tail, profile.tails))
        strangeness = sum(_is_new(*trait) for trait in traits) + (profile.label is not None and not has_label)
        is_confirmed = (
            has_label
            or around.heading == profile.heading
            or any(names_in(around.holder) & names_in(holder) for holder in profile.holders)
            or self.expected.knows(value)
        )
        under = self._under(around, page, parent, is_odd)
        self.looks.append(Look(page.name, value, is_odd, strangeness, is_confirmed, under))

    def _under(self, around: Surroundings, page: Page, parent: Span, is_odd: bool) -> str | None:
        heading, label = self.profile.heading, self.profile.label
        if heading and around.heading != heading and heading in around.headings:
            return around.heading
        if label is None or label in around.before:
            return None
        if around.label in self._labels:
            return around.label
        is_telling = around.is_labelled or is_odd
        return around.label if is_telling and _after_label(page, parent, label) is not None else None

    def _is_stranded(self, page: Page, parent: Span) -> bool:
        """Its label is there, and so is a value that the rule did not find."""
        text = _after_label(page, parent, self.profile.label) if self.profile.label else None
        return bool(text) and label_form(text or "") not in self._labels and not self.expected.is_odd(text or "")

    @property
    def has_moved(self) -> bool:
        """Its surroundings have changed, harmlessly or not."""
        return len(self.looks) > 1 and all(look.strangeness for look in self.looks)

    def misread(self, is_changed: bool) -> Symptom | None:
        """`is_changed` says that there are other signs of a redesign."""
        name, looks = self.slot.name, self.looks
        if self._are_many(moved := [look for look in looks if look.under is not None], True):
            own = self.profile.heading or self.profile.label
            return _symptom(f"{name} is now read under {moved[-1].under or 'no label'!r}, not {own!r}", moved)
        is_stuck = len(looks) > 2 and len(self.expected.vocabulary) > 0.8 * min(self.profile.filled, RECENT)
        is_stuck = is_stuck and len({look.value for look in looks}) == 1 and not self.expected.knows(looks[0].value)
        least = 1 if is_changed or self.profile.filled >= ENOUGH else 2
        odd = [look for look in looks if (look.is_odd or is_stuck) and look.strangeness >= least + look.is_confirmed]
        if self._are_many(odd, is_changed):
            return _symptom(f"{name} now reads {odd[-1].value[:40]!r}, which is unlike its values", odd)
        adrift = [look for look in looks if look.strangeness > least and not look.is_confirmed]
        if len(adrift) > 0.7 * len(looks) and self._are_many(adrift, is_changed):
            return _symptom(f"{name} is read from a new place, and may be wrong: {adrift[-1].value[:40]!r}", adrift)
        return None

    def _are_many(self, suspects: Sequence[Look], is_sure: bool) -> bool:
        least = 1 if is_sure and len(self.gaps) == 1 else 2 if is_sure else 3
        return len(suspects) >= max(least, SUSPECT * len(self.looks))

    def swapped_with(self, other: "Watch") -> Symptom | None:
        """Two fields each have the other's values, whatever their surroundings say."""
        if other is not self and self._has_values_of(other) and other._has_values_of(self):
            return _symptom(f"{self.slot.name} now has values like those of {other.slot.name}", self.looks)
        return None

    def _has_values_of(self, other: "Watch") -> bool:
        values = {look.value: look.is_odd for look in self.looks}
        if len(values) < 3:
            return False
        by_pattern = sum(is_odd and not other.expected.is_odd(value) for value, is_odd in values.items())
        by_text = sum(other.expected.knows(value) - self.expected.knows(value) for value in values)
        return by_pattern >= 0.7 * len(values) or by_text >= max(2, 0.4 * len(values))

    def lost(self, is_changed: bool) -> Symptom | None:
        profile = self.profile
        if not profile.filled or self.filled == self.seen:
            return None
        usual = (profile.filled + 1) / (profile.seen + 2)
        stranded = sum(self.gaps)
        is_stranded = stranded >= min(2, self.seen) and stranded >= (1 - usual + SUSPECT) * len(self.gaps)
        chance, share = _chance_of_so_few(self.filled, self.seen, profile), self.filled / self.seen
        if is_changed or stranded > 1:
            is_lost = chance < UNLIKELY_IF_CHANGED * (1 if not self.filled else 0.2) or (is_changed and not self.filled)
        else:
            # In an unchanged template, only a field that was always there and now never is. Other data has other gaps.
            is_lost = chance < UNLIKELY and share <= 0.1 and profile.filled >= 0.9 * profile.seen
        if not is_lost and not is_stranded:
            return None
        was = f"{profile.filled:,} of {profile.seen:,}"
        reason = f"{self.slot.name} has a value in {self.filled:,} of {self.seen:,} places, and had one in {was}"
        return Symptom(reason, tuple(self.empty_on))


def _symptom(reason: str, looks: Sequence[Look]) -> Symptom:
    return Symptom(reason, tuple(dict.fromkeys(look.page for look in looks))[:NAMED_PAGES])


def _is_new(trait: str, counts: Counts) -> bool:
    return trait not in counts and (sum(counts.values()) < ENOUGH or novelty(counts) <= VARIABLE)


def _after_label(page: Page, parent: Span, label: str) -> str | None:
    """The text that follows where the label stands by itself. None if it does not."""
    words = b"[^<>a-z]{1,8}".join(re.escape(word.encode()) for word in label.split())
    found = re.compile(rb">[^<>a-z]*+" + words + rb"(?:[^<>a-z0-9]|&nbsp;)*+((?:<[^<>]*+>| |:)++[^<]*)").search(
        page.folded, max(0, parent.start - 1), parent.end
    )
    return read_text(page.data, page.folded, *found.span(1)).strip(": ") if found else None


def _chance_of_so_few(filled: int, seen: int, profile: FieldProfile) -> float:
    """The beta-binomial tail: the fill rate itself is only known from the profile's sample."""
    weight, trials = min(1, MOST_EVIDENCE / profile.seen), min(seen, MOST_EVIDENCE)
    yes, no = profile.filled * weight + 1, (profile.seen - profile.filled) * weight + 1

    def log_beta(one: float, other: float) -> float:
        return lgamma(one) + lgamma(other) - lgamma(one + other)

    return sum(
        exp(log_beta(some + yes, trials - some + no) - log_beta(yes, no) - log_beta(some + 1, trials - some + 1))
        for some in range(round(filled * trials / seen) + 1)
    ) / (trials + 1)
