"""Candidate rules inside a text, for a value that is only a part of it."""

import re
from collections.abc import Iterator, Mapping
from itertools import product

from pagelet.learning.occurrences import unsqueezed
from pagelet.learning.routes import Hop
from pagelet.page.text import squeeze
from pagelet.rules import Landmark, Step, Wildcard, Words

MOST_PLACES = 3  # Of the value in one text.
MOST_TOKENS = 3  # In a landmark.
LONGEST_PATTERN = 9

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
_NOTHING = Hop((), ())


def cuts(text: str, first: str, last: str, wildcards: Mapping[str, str]) -> Iterator[Hop]:
    """Steps that may leave just the stretch from the value `first` to the value `last`. Not all of them will."""
    for start, end in _places(text, squeeze(first), squeeze(last)):
        before, value, after = text[:start], text[start:end], text[end:]
        starts = list(_starts(before, value, wildcards)) if before else [_NOTHING]
        stops = list(_stops(after, wildcards)) if after else [_NOTHING]
        for one, other in product(starts, stops):
            yield Hop(one.steps + other.steps, one.signals + other.signals)
        if first == last and (before or after):
            yield from _takes(value, starts, stops, wildcards)


def separators(text: str, first: str, second: str | None) -> Iterator[Hop]:
    """Steps that split a text into its values. With only one value to go by, the usual separators are tried."""
    if second is None:
        yield from (
            Hop((Step("Split", (Words(mark),)),), ("guessed_separator",)) for mark in (",", " / ", "、", ";", "|")
        )
        return
    for start, end in _places(text, squeeze(first), squeeze(second)):
        between = text[start + unsqueezed(text[start:], len(squeeze(first))) : end - len(second)]
        if between:
            yield Hop(
                (Step("Split", (Words(between if len(between) > 2 else between.strip() or " "),)),), ("separator",)
            )


def patterns(value: str, wildcards: Mapping[str, str]) -> Iterator[Hop]:
    """Steps that pick from a text all that is built like this value, as telephone numbers are."""
    pattern = _pattern(value, wildcards)
    if 2 < len(pattern) <= LONGEST_PATTERN and any(map(str.isdigit, value)):
        yield Hop((Step("EachFrom", pattern), Step("Take", pattern)), ("take", "take_each"))


def _places(text: str, first: str, last: str) -> Iterator[tuple[int, int]]:
    squeezed, at = squeeze(text), -1
    for _ in range(MOST_PLACES):
        if (at := squeezed.find(first, at + 1)) < 0:
            return
        if (final := at if first == last else squeezed.find(last, at + len(first))) >= 0:
            yield unsqueezed(text, at + 1) - 1, unsqueezed(text, final + len(last))


def _starts(before: str, value: str, wildcards: Mapping[str, str]) -> Iterator[Hop]:
    tokens = list(_TOKEN.finditer(before[-200:]))
    for count in range(1, min(MOST_TOKENS, len(tokens)) + 1):
        for landmark, signals in _landmarks(before[-200:][tokens[-count].start() :], wildcards):
            yield Hop((Step("SkipTo", landmark),), signals)
            yield Hop((Step("BackTo", landmark),), (*signals, "cut_backward"))
    if before.endswith(" "):
        yield Hop((Step("SkipTo", (Words(" "),)),), ("cut_at_space",))
        yield Hop((Step("BackTo", (Words(" "),)),), ("cut_at_space", "cut_backward"))
    if not value[0].isalpha():
        yield Hop((Step("SkipUntil", _pattern(value, wildcards)[:1]),), ("cut_by_kind",))


def _stops(after: str, wildcards: Mapping[str, str]) -> Iterator[Hop]:
    tokens = list(_TOKEN.finditer(after[:200]))
    for token in tokens[:MOST_TOKENS]:
        for landmark, signals in _landmarks(after[: token.end()], wildcards):
            yield Hop((Step("StopAt", landmark),), signals)
            yield Hop((Step("StopAtLast", landmark),), (*signals, "cut_backward"))
    if after.startswith(" "):
        yield Hop((Step("StopAt", (Words(" "),)),), ("cut_at_space",))
        yield Hop((Step("StopAtLast", (Words(" "),)),), ("cut_at_space", "cut_backward"))


def _landmarks(text: str, wildcards: Mapping[str, str]) -> Iterator[tuple[Landmark, tuple[str, ...]]]:
    """The text itself, with wildcards for its numbers. A lone dash keeps its spaces, since words have dashes too."""
    longer = ("cut_longer",) * (len(_TOKEN.findall(text)) - 1)
    if own := _own_wildcard(text.strip(), wildcards):
        yield own, ("own_wildcard",)
    if any(map(str.isdigit, text)):
        tokens = _TOKEN.findall(text)
        yield tuple(Wildcard("Number") if one[0].isdigit() else Words(one) for one in tokens), ("cut_by_kind", *longer)
    elif any(map(str.isalpha, text)):
        yield (Words(text.strip()),), ("cut_at_words", *longer)
    else:
        yield (Words(text if text.strip() in ("-", "/", ".", ",") else text.strip()),), ("cut_at_punctuation", *longer)


def _takes(value: str, starts: list[Hop], stops: list[Hop], wildcards: Mapping[str, str]) -> Iterator[Hop]:
    pattern = _pattern(value, wildcards)
    own = isinstance(pattern[0], Wildcard) and pattern[0].name in wildcards
    if len(pattern) > LONGEST_PATTERN or not (own or any(map(str.isdigit, value))):
        return
    take = Hop((Step("Take", pattern),), ("own_wildcard" if own else "take",))
    yield take
    for start in starts:
        yield Hop(start.steps + take.steps, start.signals + take.signals)
    for stop in stops:
        if stop.steps and stop.steps[0].verb == "StopAt":
            steps = (Step("Take", pattern + stop.steps[0].landmark), Step("StopAtLast", stop.steps[0].landmark))
            yield Hop(steps, take.signals + stop.signals)


def _own_wildcard(text: str, wildcards: Mapping[str, str]) -> Landmark:
    return tuple(Wildcard(name) for name, pattern in wildcards.items() if re.fullmatch(pattern, text))[:1]


def _pattern(value: str, wildcards: Mapping[str, str]) -> Landmark:
    return _own_wildcard(value, wildcards) or tuple(
        Wildcard("Number") if token[0].isdigit() else Wildcard("Alphabetic") if token.isalpha() else Words(token)
        for token in _TOKEN.findall(value)
    )
