"""Whether one field still reads what it did.

Another query changes the values, and a harmless redesign changes their surroundings. It takes both to raise an alarm,
or a label that now stands beside something else.
"""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pagelet.upkeep.losses import NAMED_PAGES, Tally
from pagelet.upkeep.patterns import Expectation, digest, novelty, pattern_of
from pagelet.upkeep.surroundings import ANCHOR, Surroundings, Surveyor, after_label, classes_of
from pagelet.upkeep.survey import Find, Slot
from pagelet.wrapper.profile import Counts, FieldProfile, PageProfile

RECENT = 24  # Values that are judged together, so that a change late in a run shows.
SOME, MOST = 0.35, 0.75  # The shares of them that must be suspect, on strong and on weak evidence.
VARIABLE = 0.5  # A trait with more chance than this of being new says nothing.
ENOUGH = 4  # Values in a profile, to tell how a trait varies.


class Look(NamedTuple):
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


class Symptom(NamedTuple):
    reason: str
    pages: tuple[str, ...]


class Watch:
    """What has been seen of one field."""

    def __init__(self, slot: Slot, kind: PageProfile) -> None:
        self.slot = slot
        self.profile = kind.fields.get(slot.path, FieldProfile(seen=0))
        self.expected = Expectation(self.profile, slot.is_link)
        self.tally = Tally(self.expected, kind)
        self.looks: deque[Look] = deque(maxlen=RECENT)
        self._labels = {field.label for field in kind.fields.values()}
        self._classes = {name for holder in self.profile.holders for name in classes_of(holder)}

    def look(self, find: Find, surveyor: Surveyor) -> Look | None:
        _, page, parent, hits = find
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
        has_rival = is_odd and self.slot.is_link and self._has_usual_link(find)
        under = self._under(around, find, is_odd)
        self.looks.append(Look(page.name, value, mark, is_odd, strangeness, is_confirmed, has_rival, under))
        return self.looks[-1]

    def _has_usual_link(self, find: Find) -> bool:
        page, parent = find.page, find.parent
        hrefs = (page.attribute(tag.start(), b"href") for tag in ANCHOR.finditer(page.folded, *parent[1:]))
        patterns = (pattern_of(page.absolute(href)) for href in islice(hrefs, 50) if href)
        return self.expected.is_rigid and any(pattern in self.profile.patterns for pattern in patterns)

    def _under(self, around: Surroundings, find: Find, is_odd: bool) -> str | None:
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

    def misread(self, is_changed: bool) -> Symptom | None:
        """`is_changed` says that there are other signs of a redesign."""
        name, looks = self.slot.name, self.looks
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

    def _absurd(self) -> list[Look]:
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

    def _are_many(self, suspects: Sequence[Look], share: float, is_sure: bool) -> bool:
        least = 1 if is_sure and self.tally.seen == 1 else 2 if is_sure else 3
        return len(suspects) >= max(least, share * len(self.looks))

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
        loss = self.tally.loss(is_changed)
        return Symptom(f"{self.slot.name} {loss}", tuple(self.tally.empty_on)) if loss else None


def is_stray(looks: Sequence[Look]) -> bool:
    """Whether the values of one item say that it is no record."""
    amiss = sum(look.is_odd for look in looks) + sum(look.strangeness > 0 for look in looks)
    return amiss >= len(looks) > 1 and not any(look.is_confirmed for look in looks)


def _symptom(reason: str, looks: Sequence[Look]) -> Symptom:
    return Symptom(reason, tuple(dict.fromkeys(look.page for look in looks))[:NAMED_PAGES])


def _is_new(trait: str, counts: Counts) -> bool:
    return trait not in counts and (sum(counts.values()) < ENOUGH or novelty(counts) <= VARIABLE)
