"""How a page displays a value: struck out, hidden, or beside a rival, which is another value of the same form.

A site keeps an outdated value in these ways, as it keeps the price from before a sale. Such a value has the right
pattern and may have the right markup, so nothing else gives it away.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pagelet.page import Page
from pagelet.page.byte_search import count, find
from pagelet.page.element_tree import Outline, TextNode
from pagelet.page.semantics import hides, is_struck_out
from pagelet.page.style_rules import StyleRules, is_selected, style_rules
from pagelet.page.text import squeeze
from pagelet.rules import Span
from pagelet.wrapper.profile import FieldProfile

PLAIN, STRUCK_OUT, HIDDEN, RIVALLED = "plain", "struck out", "hidden", "beside a rival"
WINDOW = 500  # Bytes to each side. A hidden tab or panel is larger, and its values are not outdated.
NEAR_RUNS = 5  # Text nodes to each side.
NEAR_CHARACTERS = 30  # The most text between a value and its rival.
LONGEST_VALUE = 80  # Longer text is prose, and may have struck or hidden words of its own.
LONGEST_UNIT = 8  # Characters beside the number of an amount.
MAX_RATIO = 5  # Of an amount and the one that replaces it.
USUAL_RIVALS = 0.25  # A field with this share of values beside a rival has them by design.

_NUMBER = r"\d+(?:[.,'’]\d+| \d{3}(?!\d))*"
_MONEY = re.compile(r"[$€£¥₹₩]|\d[.,]\d\d(?![.,]?\d)")
_STRIKING = (b"<del", b"<s>", b"<s ", b"<strike", b"line-through")
_TOKEN = re.compile(rf"({_NUMBER})|([^\W\d_]+)|\S")


class Rival(NamedTuple):
    text: str
    runs: Sequence[TextNode]
    between: str  # The displayed text between it and the value.


class ValueDisplay(NamedTuple):
    state: str = PLAIN
    rivals: tuple[Rival, ...] = ()  # The nearest on each side, if it is displayed and no other field's value.
    successor: Rival | None = None  # The only rival, if it could be the value's replacement.
    is_undercut: bool = False  # The successor is a lower amount.

    def is_withdrawn(self, profile: FieldProfile) -> bool:
        """Whether the value is struck out or hidden, and the field's values were not."""
        if self.state == HIDDEN and not profile.displays:  # A profile of format 1 does not say.
            return bool(self.rivals)
        return self.state in (STRUCK_OUT, HIDDEN) and self.state not in profile.displays

    def is_unusual(self, profile: FieldProfile) -> bool:
        """Whether the value may be outdated, since the field's values were not displayed like this."""
        if self.state == RIVALLED:
            return bool(self.rivals) and profile.displays.get(RIVALLED, 0) < USUAL_RIVALS * profile.filled
        return self.is_withdrawn(profile)

    def is_outdated(self, value: str, profile: FieldProfile, is_in_new_markup: bool) -> bool:
        """Trackers strike out the titles and numbers of closed issues, so being struck out is not enough."""
        if self.is_withdrawn(profile):
            return bool(self.rivals or (self.state == STRUCK_OUT and _MONEY.search(value)))
        if self.state != RIVALLED or RIVALLED in profile.displays or not self.is_undercut:
            return False
        # A linked style sheet may strike it out. A lower amount after words may be a fee, unless the markup is new too.
        return is_in_new_markup or not any(map(str.isalnum, self.rivals[0].between))


def display_keys(page: Page, spans: Sequence[Span]) -> list[tuple[int, ...]]:
    """Are cheap, and differ when a record gains an old value. On a whole page the number of tags says nothing."""
    folded, first, last = page.folded, spans[0].start, spans[-1].end
    keys: list[tuple[int, ...]] = [(start and count(folded, b"<", start, end),) for _, start, end in spans]
    for index, sign in enumerate(_STRIKING):
        if find(folded, sign, first, last) >= 0:
            counts = (count(folded, sign, start, end) for _, start, end in spans)
            keys = [(*key, index, times) if times else key for key, times in zip(keys, counts, strict=True)]
    return keys


class DisplayReader:
    """Reads how the values on one page are displayed."""

    def __init__(self, page: Page) -> None:
        self._page = page

    @cached_property
    def _rules(self) -> StyleRules:
        return style_rules(self._page)

    def display_of(self, parent: Span, span: Span, value: str, others: Collection[str] = ()) -> ValueDisplay:
        """`others` are the values of the record's other fields."""
        if len(value) > LONGEST_VALUE or "://" in value or span.end - span.start > 2 * WINDOW:
            return ValueDisplay()
        folded = self._page.folded
        start = folded.find(b"<", max(parent.opening, span.start - WINDOW), span.start)
        end = parent.end if parent.end <= span.end + WINDOW else folded.rfind(b"<", span.end, span.end + WINDOW)
        outline = Outline(self._page, span.start if start < 0 else start, max(end, span.end))
        inside = outline.run_range(span.start, span.end)
        own = [run for run in outline.runs[inside.start : inside.stop] if _overlaps(run.text, value)]
        if not own:  # It is read from an attribute or a script.
            return ValueDisplay()
        states = [self._state(run) for run in own]
        state = STRUCK_OUT if STRUCK_OUT in states else PLAIN if PLAIN in states else HIDDEN
        if state == STRUCK_OUT and PLAIN in states:  # The rule reads the old value and the new one together.
            rivals = _replacements(own, states)
            return ValueDisplay(state, rivals, rivals[0] if rivals else None)
        if not (form := _form_of(value, is_outdated=state != PLAIN)):
            return ValueDisplay(state)
        first, last = own[0].index, own[-1].index
        sides = outline.runs[max(0, first - NEAR_RUNS) : first], outline.runs[last + 1 : last + 1 + NEAR_RUNS]
        if state == PLAIN and not any(_rivals(form, value, *sides)):
            return ValueDisplay()
        taken = [squeeze(other) for other in others if other != value]
        displayed = ([run for run in side if self._state(run) == PLAIN] for side in sides)
        rivals = tuple(
            rival
            for rival in _rivals(form, value, *displayed)
            if not any(squeeze(rival.text) in text for text in taken)
        )
        ratio = _ratio(rivals[0].text, value) if len(rivals) == 1 and len(rivals[0].runs) == len(own) else 0
        successor = rivals[0] if 1 / MAX_RATIO <= ratio <= MAX_RATIO else None
        return ValueDisplay(RIVALLED if state == PLAIN else state, rivals, successor, bool(successor) and ratio < 1)

    def _state(self, run: TextNode) -> str:
        nodes = list(run.parent.lineage())
        if any(is_struck_out(node) or is_selected(node, self._rules.striking) for node in nodes):
            return STRUCK_OUT
        is_hidden = any(hides(node.attributes) or is_selected(node, self._rules.hiding) for node in nodes)
        return HIDDEN if is_hidden else PLAIN


def _overlaps(text: str, value: str) -> bool:
    text, value = squeeze(text), squeeze(value)
    return text in value or value in text


def _replacements(runs: list[TextNode], states: list[str]) -> tuple[Rival, ...]:
    """The displayed part of a value that has the form of its struck-out part."""
    old = " ".join(run.text for run, state in zip(runs, states, strict=True) if state == STRUCK_OUT)
    displayed = [run for run, state in zip(runs, states, strict=True) if state == PLAIN]
    form = _form_of(old, is_outdated=True)
    return tuple(_rivals(form, old, [], displayed)) if form else ()


def _form_of(value: str, is_outdated: bool) -> re.Pattern[str] | None:
    """A pattern for the value with other numbers: an amount keeps its unit, and a date may have other words."""
    tokens = list(_TOKEN.finditer(value))
    numbers = sum(bool(token[1]) for token in tokens)
    is_amount = numbers == 1 and sum(len(token[0]) for token in tokens if not token[1]) <= LONGEST_UNIT
    if bare := re.fullmatch(r"[\d.,]+([.,])(\d+)", value):  # With no unit, only its decimals give it a form.
        return re.compile(rf"\d[\d.,]*[{bare[1]}]\d{{{len(bare[2])}}}(?![.,]?\d|\s*%)")
    # Whole numbers stand side by side for many reasons.
    if (not is_amount and numbers < 2) or (value.isdigit() and not is_outdated):
        return None
    parts = (
        _NUMBER if token[1] else r"[^\W\d_]+" if token[2] and not is_amount else re.escape(token[0]) for token in tokens
    )
    return re.compile(r"(?<![\d.,])" + r"\s*".join(parts) + r"(?![.,]?\d|\s*%)")


def _rivals(form: re.Pattern[str], value: str, before: list[TextNode], after: list[TextNode]) -> Iterator[Rival]:
    for runs, is_before in ((before, True), (after, False)):
        text = " ".join(run.text for run in runs)
        matches = [found for found in form.finditer(text) if squeeze(found[0]) != squeeze(value)]
        if not matches:
            continue
        found = matches[-is_before]
        between = text[found.end() :] if is_before else text[: found.start()]
        if len(between) <= NEAR_CHARACTERS:
            yield Rival(found[0], list(_runs_of(found, runs)), between)


def _runs_of(found: re.Match[str], runs: list[TextNode]) -> Iterator[TextNode]:
    start = 0
    for run in runs:
        if start < found.end() and found.start() < start + len(run.text):
            yield run
        start += len(run.text) + 1


def _ratio(rival: str, value: str) -> float:
    """Of two amounts. It is 1 for dates and other values with several numbers."""
    new, old = (re.findall(_NUMBER, text) for text in (rival, value))
    return _amount(new[0]) / (_amount(old[0]) or 1) if len(old) == 1 else 1


def _amount(number: str) -> float:
    """One or two digits after the last separator are decimals."""
    whole, *decimals = re.split(r"[.,](?=\d{1,2}$)", number)
    return float(".".join([re.sub(r"\D", "", whole), *decimals]))
