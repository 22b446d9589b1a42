"""The last steps of a candidate, which read the matched spans, cut a value out of their text, or split it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from pagelet.learning.candidates.start_rules import Refinement, Refiner
from pagelet.learning.evaluate_rules import TEXT, gives
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.occurrences import unsqueezed
from pagelet.learning.weights import weigh
from pagelet.page.displayed import may_differ
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Landmark, Rule, Span, Step, Wildcard, Words
from pagelet.rules.read_values import narrower

MAX_PLACES = 3  # Of the value in one text.
MAX_TOKENS = 3  # In a landmark.
LONGEST_PATTERN = 9
MAX_CUTS = 6
MAX_EMPTY = 20  # Items that a list iteration rule may find beside the values.
MAX_CUT_AWAY = 400  # Characters. A value in more text than this has a better start rule, unless it is in a script.

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
_NEXT_LABEL = re.compile(r" [^\W\d_]+ ?([:：])")
_NOTHING = Refinement((), ())


def value_steps(refiner: Refiner, spans: tuple[Span, ...], opening: Rule, annotation: Annotation) -> list[Refinement]:
    """The best steps that read the annotated values from these spans, with their hidden text only if that is needed."""
    found = _steps_after(opening, refiner, spans, annotation)
    if found or opening or not any(may_differ(refiner.parent.page.data[start:end]) for _, start, end in spans[:3]):
        return found
    return _steps_after((Step("FullText"),), refiner, spans, annotation)


def _steps_after(opening: Rule, refiner: Refiner, spans: tuple[Span, ...], annotation: Annotation) -> list[Refinement]:
    page, marks = refiner.parent.page, annotation.marks or ()

    def hits(steps: Rule) -> tuple[Hit, ...]:
        return refiner.evaluator.hits(refiner.seed, spans, steps, annotation.repeated)

    if annotation.repeated and not annotation.partial and not opening[1:] and len(spans) > MAX_EMPTY + 2 * len(marks):
        return []
    if not (uncut := hits(opening)):
        return []
    exact = gives(page, uncut, annotation)
    extensions = [Refinement((), ())] if exact else []
    if not (opening and opening[-1].verb in ("Link", "Lookup")) and _can_be_cut(uncut, marks, opening):
        text = next((hit.value for hit in uncut if marks[0].text in hit.value), uncut[0].value)
        if not exact:
            extensions += text_cuts(text, marks[0].text, marks[0].text, refiner.evaluator.wildcards)
        if annotation.repeated and len(uncut) == 1:
            extensions += _splits(refiner, text, marks)
    kept = []
    for refinement in sorted(dict.fromkeys(extensions), key=lambda refinement: -weigh(refinement.signals)):
        steps = (*(opening or (TEXT,)), *refinement.steps) if refinement.steps else opening
        if gives(page, hits(steps), annotation):
            kept.append(Refinement(steps, refinement.signals))
            if len(kept) == MAX_CUTS:
                break
    return kept


def _can_be_cut(uncut: Sequence[Hit], marks: Sequence[Mark], opening: Rule) -> bool:
    if opening and opening[0].verb not in ("Without", "FullText"):
        return True
    texts = [hit.value for hit in uncut]
    own_run = len(uncut) == 1 and uncut[0].span.end - uncut[0].span.start < 3 * len(texts[0].encode())
    return own_run or sum(map(len, texts)) - sum(len(mark.text) for mark in marks) < MAX_CUT_AWAY + 40 * len(marks)


def _splits(refiner: Refiner, text: str, marks: Sequence[Mark]) -> Iterator[Refinement]:
    bounds = text_cuts(text, marks[0].text, marks[-1].text, refiner.evaluator.wildcards)
    splits = separators(text, marks[0].text, marks[1].text if marks[1:] else None)
    for bound, split in product(bounds, splits):
        yield Refinement(bound.steps + split.steps, bound.signals + split.signals)
    yield from patterns(marks[0].text, refiner.evaluator.wildcards)


def text_cuts(text: str, first: str, last: str, wildcards: Mapping[str, str]) -> Iterator[Refinement]:
    """Candidate steps that cut the text to the range from the value `first` to the value `last`. Some will fail."""
    for start, end in _places(text, squeeze(first), squeeze(last)):
        before, value, after = text[:start], text[start:end], text[end:]
        starts = list(_starts(before, value, wildcards)) if before else [_NOTHING]
        stops = list(_stops(after, wildcards)) if after else [_NOTHING]
        for start_cut, stop_cut in product(starts, stops):
            yield Refinement(start_cut.steps + stop_cut.steps, start_cut.signals + stop_cut.signals)
        if first == last and (before or after):
            yield from _takes(value, starts, stops, wildcards)


def further_stop(text: str, value: str, wildcards: Mapping[str, str]) -> Refinement | None:
    """The likeliest step that ends the text after this value, with which it begins."""
    stops = _stops(text[len(value) :], wildcards) if text.startswith(value) else ()
    fitting = (stop for stop in stops if narrower(stop.steps, wildcards)([text]) == [value])
    return max(fitting, key=lambda stop: weigh(stop.signals), default=None)


def separators(text: str, first: str, second: str | None) -> Iterator[Refinement]:
    """Steps that split a text into its values. Given only one value, the usual separators are tried."""
    if second is None:
        yield from (
            Refinement((Step("Split", (Words(mark),)),), ("guessed_separator",))
            for mark in (",", " / ", "、", ";", "|")
        )
        return
    for start, end in _places(text, squeeze(first), squeeze(second)):
        between = text[start + unsqueezed(text[start:], len(squeeze(first))) : end - len(second)]
        if between:
            yield Refinement(
                (Step("Split", (Words(between if len(between) > 2 else between.strip() or " "),)),), ("separator",)
            )


def patterns(value: str, wildcards: Mapping[str, str]) -> Iterator[Refinement]:
    """Steps that take every match of this value's token pattern from a text, as for telephone numbers."""
    pattern = _pattern(value, wildcards)
    if 2 < len(pattern) <= LONGEST_PATTERN and any(map(str.isdigit, value)):
        yield Refinement((Step("EachFrom", pattern), Step("Take", pattern)), ("take", "take_each"))


def pattern_tests(value: str, wildcards: Mapping[str, str]) -> list[Rule]:
    """Steps that pass a text only if it has this value's pattern: with its very words, or with any words."""
    pattern = _pattern(value[:100], wildcards)
    if len(pattern) > LONGEST_PATTERN or not any(map(str.isdigit, value)):
        return []
    worded = tuple(Wildcard("Number") if token[0].isdigit() else Words(token) for token in _TOKEN.findall(value))
    no_words = () if any(map(str.isalpha, value)) else (Step("Lacking", (Wildcard("Alphabetic"),)),)
    return [(Step("Having", landmark), *no_words) for landmark in dict.fromkeys((worded, pattern))]


def _places(text: str, first: str, last: str) -> Iterator[tuple[int, int]]:
    squeezed, at = squeeze(text), -1
    for _ in range(MAX_PLACES):
        if (at := squeezed.find(first, at + 1)) < 0:
            return
        if (final := at if first == last else squeezed.find(last, at + len(first))) >= 0:
            yield unsqueezed(text, at + 1) - 1, unsqueezed(text, final + len(last))


def _starts(before: str, value: str, wildcards: Mapping[str, str]) -> Iterator[Refinement]:
    tokens = list(_TOKEN.finditer(before[-200:]))
    for count in range(1, min(MAX_TOKENS, len(tokens)) + 1):
        for landmark, signals in _landmarks(before[-200:][tokens[-count].start() :], wildcards):
            yield Refinement((Step("SkipTo", landmark),), signals)
            yield Refinement((Step("BackTo", landmark),), (*signals, "cut_backward"))
    if before.endswith(" "):
        yield Refinement((Step("SkipTo", (Words(" "),)),), ("cut_at_space",))
        yield Refinement((Step("BackTo", (Words(" "),)),), ("cut_at_space", "cut_backward"))
    if not value[0].isalpha():
        yield Refinement((Step("SkipUntil", _pattern(value, wildcards)[:1]),), ("cut_by_kind",))


def _stops(after: str, wildcards: Mapping[str, str]) -> Iterator[Refinement]:
    tokens = list(_TOKEN.finditer(after[:200]))
    for token in tokens[:MAX_TOKENS]:
        for landmark, signals in _landmarks(after[: token.end()], wildcards):
            yield Refinement((Step("StopAt", landmark),), signals)
            yield Refinement((Step("StopAtLast", landmark),), (*signals, "cut_backward"))
    if colon := _NEXT_LABEL.match(after):
        yield Refinement((Step("StopAt", (Wildcard("Alphabetic"), Words(colon[1]))),), ("cut_at_any_label",))
    if after.startswith(" "):
        yield Refinement((Step("StopAt", (Words(" "),)),), ("cut_at_space",))
        yield Refinement((Step("StopAtLast", (Words(" "),)),), ("cut_at_space", "cut_backward"))


def _landmarks(text: str, wildcards: Mapping[str, str]) -> Iterator[tuple[Landmark, tuple[str, ...]]]:
    """The text itself, with wildcards for its numbers. A lone dash keeps its spaces, since words have dashes too."""
    longer = ("cut_longer",) * (len(_TOKEN.findall(text)) - 1)
    if custom := _custom_wildcard(text.strip(), wildcards):
        yield custom, ("own_wildcard",)
    if any(map(str.isdigit, text)):
        tokens = _TOKEN.findall(text)
        yield (
            tuple(Wildcard("Number") if token[0].isdigit() else Words(token) for token in tokens),
            ("cut_by_kind", *longer),
        )
    elif any(map(str.isalpha, text)):
        yield (Words(text.strip()),), ("cut_at_words", *longer)
    else:
        yield (Words(text if text.strip() in ("-", "/", ".", ",") else text.strip()),), ("cut_at_punctuation", *longer)


def _takes(
    value: str, starts: list[Refinement], stops: list[Refinement], wildcards: Mapping[str, str]
) -> Iterator[Refinement]:
    pattern = _pattern(value, wildcards)
    is_custom = isinstance(pattern[0], Wildcard) and pattern[0].name in wildcards
    if len(pattern) > LONGEST_PATTERN or not (is_custom or any(map(str.isdigit, value))):
        return
    take = Refinement((Step("Take", pattern),), ("own_wildcard" if is_custom else "take",))
    yield take
    for start in starts:
        yield Refinement(start.steps + take.steps, start.signals + take.signals)
    for stop in stops:
        if stop.steps and stop.steps[0].verb == "StopAt":
            steps = (Step("Take", pattern + stop.steps[0].landmark), Step("StopAtLast", stop.steps[0].landmark))
            yield Refinement(steps, take.signals + stop.signals)


def _custom_wildcard(text: str, wildcards: Mapping[str, str]) -> Landmark:
    return tuple(Wildcard(name) for name, pattern in wildcards.items() if re.fullmatch(pattern, text))[:1]


def _pattern(value: str, wildcards: Mapping[str, str]) -> Landmark:
    return _custom_wildcard(value, wildcards) or tuple(
        Wildcard("Number") if token[0].isdigit() else Wildcard("Alphabetic") if token.isalpha() else Words(token)
        for token in _TOKEN.findall(value)
    )
