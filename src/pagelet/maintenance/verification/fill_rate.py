"""Checks whether a field has lost its values: by the profile's fill rate, and by signs that they are still there."""

import re
from collections import deque
from collections.abc import Iterator
from math import exp, lgamma

from msgspec.structs import replace

from pagelet.maintenance.verification.fingerprint import names_in
from pagelet.maintenance.verification.nesting import (
    LIKE_NESTING,
    SAME_NESTING,
    Nesting,
    nesting_around,
    nesting_similarity,
)
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import ContextReader, after_label, label_form
from pagelet.maintenance.verification.value_patterns import digest, is_usual
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.text import markup_text
from pagelet.rules import Span, StartTag, Step, parse, written
from pagelet.wrapper.profile import FieldProfile
from pagelet.wrapper.trace_spans import CompiledNode

MAX_EVIDENCE = 20  # Neighbouring records are correlated, so at most this many count as independent trials.
NAMED_PAGES = 20
LONG_STREAK = 8  # This many consecutive records without a usual field raise an alarm by themselves.
LONG_STREAK_IF_ALWAYS = 5  # The same, for a field that was never absent.

# Values count as lost if so few are less likely than this: with no other sign of a change, and with one.
UNLIKELY, UNLIKELY_IF_CHANGED = 0.025, 0.25

_NEXT_TEXT = re.compile(rb"[^<>]*+>(?><[^<>]*+>| )*+([^<]*)")


class FillRate:
    """How often a field has had a value, and the latest pages or items where it had none."""

    def __init__(self, expected: ExpectedField) -> None:
        self.seen = self.filled = 0
        self.streak = 0  # The number of consecutive latest records that lack it.
        self.empty_on: dict[str, None] = {}
        self.gaps: deque[tuple[Page, Span]] = deque(maxlen=4)
        self.expected = expected
        self._node, self._profile, self.is_usual = expected.node, expected.profile, expected.is_usual

    def count(self, page: Page, seen: int, filled: int) -> None:
        self.seen += seen
        self.filled += filled
        self.streak = 0 if filled else self.streak + seen
        if filled and self.filled > self.seen / 2:
            self.empty_on.clear()
        elif filled < seen and len(self.empty_on) < NAMED_PAGES:
            self.empty_on[page.name] = None

    @property
    def seems_moved(self) -> bool:
        """Whether a usual field has had no value, though a like one follows its label."""
        return self.is_usual and not self.filled and any(self._is_labelled(*gap) for gap in self.gaps)

    def loss(self, is_changed: bool) -> str | None:
        """Describes the loss of values, if any. `is_changed` says that there are other signs of a redesign."""
        profile = self._profile
        if not profile.filled or not self.empty_on:
            return None
        if is_too_few(self.filled, self.seen, profile, is_changed) or self.has_signs_of_loss():
            return described_loss(self.filled, self.seen, profile)
        if (
            self.streak >= LONG_STREAK
            and chance_of_so_few(0, self.streak, profile) < UNLIKELY
            and self._is_still_there()
        ):
            return f"has no value in the last {self.streak:,} places, {_usual_share(profile)}"
        return None

    def has_signs_of_loss(self) -> bool:
        """Whether values are scarce, and the pages show some that the rules miss."""
        chance = chance_of_so_few(self.filled, self.seen, self._profile)
        if self.filled:
            return chance < UNLIKELY / 10 and self._is_still_there()
        if self._profile.patterns and any(self._is_retagged(*gap) for gap in self.gaps):
            return True
        # Its label has other words.
        if chance < UNLIKELY and self.gaps and all(any(self._in_place(*gap)) for gap in self.gaps):
            return True
        return chance < (UNLIKELY_IF_CHANGED if self.seen > 1 else 0.1) and self._is_still_there()

    def _is_still_there(self) -> bool:
        """Whether the pages show a value that the rules miss: after its label, or in markup that is new."""
        shown = [self._is_labelled(page, parent) or self._is_in_new_markup(page, parent) for page, parent in self.gaps]
        return sum(shown) >= max(min(2, len(shown)), 1)

    def _is_retagged(self, page: Page, parent: Span) -> bool:
        """Whether a like value is in the field's place under another tag. Data cannot cause that."""
        definition, expected = self._node.definition, self.expected
        rules = tuple(written(tuple(map(_with_any_tag, parse(rule)))) for rule in definition.rules)
        hits = CompiledNode(replace(definition, rules=rules), self._node.path, self._node.wildcards).hits(page, parent)
        if hits and not expected.is_odd(hits[0].value):
            known, nesting = self._profile.nestings, nesting_around(page, parent, hits[0].span)
            return nesting_similarity(nesting, known) > LIKE_NESTING if known else self.is_usual
        holders = self._profile.holders
        names = {holder.partition(".")[2] for holder in holders}
        return any(tag not in holders and tag.partition(".")[2] in names for tag in self._in_place(page, parent))

    def _in_place(self, page: Page, parent: Span) -> Iterator[str]:
        """The containers of the like values that have a usual field's nesting."""
        if not self.is_usual or not self._profile.nestings:
            return
        nesting, context_reader = Nesting(page, parent.opening, parent.end), ContextReader(page)
        outline = Outline(page, parent.start, parent.end)
        elements = (Span.of_element(node) for node in outline.nodes)
        for span in (*elements, *(Span(-1, run.start, run.end) for run in outline.runs if run.parent.children[1:])):
            if nesting_similarity(nesting.around(span), self._profile.nestings) > SAME_NESTING:
                text = markup_text(page.data[span.start : span.end])
                if text and not self.expected.is_odd(text):
                    yield context_reader.container(
                        span.tag if span.tag >= 0 else page.folded.rfind(b"<", 0, span.start)
                    )

    def _is_labelled(self, page: Page, parent: Span) -> bool:
        text = after_label(page, parent, self._profile.label) if self._profile.label else None
        return bool(text and label_form(text) not in self.expected.all_labels and not self.expected.is_odd(text))

    def _is_in_new_markup(self, page: Page, parent: Span) -> bool:
        known = self.expected.known_names
        for name, at in names_in(page, parent).items() if known else ():
            if digest(name) not in known and (found := _NEXT_TEXT.match(page.folded, at, parent.end)):
                text = markup_text(page.data[slice(*found.span(1))])
                if text and not self.expected.is_odd(text) and self._is_on_every_gap(name):
                    return True
        return False

    def _is_on_every_gap(self, name: str) -> bool:
        """A whole page has many classes that depend on its data, so one page is no evidence."""
        pages = [page for page, parent in self.gaps if not parent.start]
        return len(pages) != 1 and all(name.partition(".")[2].encode() in page.folded for page in pages)


def _with_any_tag(step: Step) -> Step:
    tokens = (
        replace(token, name="*") if isinstance(token, StartTag) and token.value else token for token in step.landmark
    )
    return Step(step.verb, tuple(tokens), step.argument)


def is_too_few(filled: int, seen: int, profile: FieldProfile, is_changed: bool) -> bool:
    """Whether the counts say that a field has lost its values. `is_changed` says that there are signs of a redesign."""
    is_unlikely = chance_of_so_few(filled, seen, profile) < UNLIKELY
    if is_changed:
        return profile.filled > 0 and (is_unlikely or not filled)
    if not (is_unlikely and is_usual(profile)):
        return False
    if filled:
        return filled < 0.1 * seen and profile.seen >= LONG_STREAK
    return seen >= (LONG_STREAK_IF_ALWAYS if profile.filled == profile.seen >= LONG_STREAK else LONG_STREAK)


def described_loss(filled: int, seen: int, profile: FieldProfile) -> str:
    return f"has a value in {filled:,} of {seen:,} places, {_usual_share(profile)}"


def _usual_share(profile: FieldProfile) -> str:
    return f"and had one in {profile.filled:,} of {profile.seen:,}"


def chance_of_so_few(filled: int, seen: int, profile: FieldProfile) -> float:
    """The beta-binomial tail: the fill rate itself is only known from the profile's sample."""
    weight, trials = MAX_EVIDENCE / max(profile.seen, MAX_EVIDENCE), min(seen, MAX_EVIDENCE)
    yes, no = profile.filled * weight + 1, (profile.seen - profile.filled) * weight + 1

    def log_beta(a: float, b: float) -> float:
        return lgamma(a) + lgamma(b) - lgamma(a + b)

    return sum(
        exp(log_beta(k + yes, trials - k + no) - log_beta(yes, no) - log_beta(k + 1, trials - k + 1))
        for k in range(round(filled * trials / seen) + 1)
    ) / (trials + 1)
