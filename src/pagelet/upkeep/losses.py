"""Whether a field's values are lost, or the records just have none."""

import re
from collections import deque
from math import exp, lgamma

from pagelet.page import Page
from pagelet.page.text import markup_text
from pagelet.rules import Span
from pagelet.upkeep.familiarity import names_in
from pagelet.upkeep.patterns import Expectation, digest
from pagelet.upkeep.surroundings import after_label, label_form
from pagelet.wrapper.profile import FieldProfile, PageProfile

MOST_EVIDENCE = 20  # Records come in like groups, so more than these are not that many trials.
NAMED_PAGES = 20
USUAL = 0.85  # The fill rate of a field that records are expected to have.
LONG = 8  # Records in a row without such a field, to be an alarm by themselves.
LONG_IF_ALWAYS = 5  # The same, for a field that was never absent.

# The chance of so few values below which they are lost: by itself, and with some other sign of a change.
UNLIKELY, UNLIKELY_IF_CHANGED = 0.025, 0.25

_NEXT_TEXT = re.compile(rb"[^<>]*+>(?><[^<>]*+>| )*+([^<]*)")


class Tally:
    """How often a field has had a value, and the latest places where it had none."""

    def __init__(self, expected: Expectation, kind: PageProfile) -> None:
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
