"""The last steps of a candidate: how the spans that a route leads to are read, cut and split into values."""

from collections.abc import Iterator, Sequence
from itertools import product

from pagelet.learning.cuts import cuts, patterns, separators
from pagelet.learning.examples import Label, Mark
from pagelet.learning.routes import Hop, Router
from pagelet.learning.signals import weigh
from pagelet.learning.verdicts import gives
from pagelet.rules import Hit, Rule, Span, Step

MOST_CUTS = 6
MOST_EMPTY = 20  # Items that a list iteration rule may find beside the values.
MOST_CUT_AWAY = 400  # Characters. A value in more text than that has a better route, unless it is in a script.

TEXT = Step("Text")


def readings(router: Router, spans: tuple[Span, ...], opening: Rule, label: Label) -> list[Hop]:
    """The best ways to read these spans that give the label's values."""
    page, marks = router.parent.page, label.marks or ()

    def hits(steps: Rule) -> list[Hit]:
        read = router.trials.matcher(steps).read
        return [Hit(text, span) for span in spans for text in read(page, *span)][: None if label.repeated else 1]

    if label.repeated and not label.partial and not opening[1:] and len(spans) > MOST_EMPTY + 2 * len(marks):
        return []
    if not (opened := hits(opening)):
        return []
    exact = gives(page, opened, label)
    plans = [Hop((), ())] if exact else []
    if opening[-1:] != (Step("Link"),) and _can_be_cut(opened, marks, opening):
        text = next((hit.value for hit in opened if marks[0].text in hit.value), opened[0].value)
        if not exact:
            plans += cuts(text, marks[0].text, marks[0].text, router.trials.wildcards)
        if label.repeated and len(opened) == 1:
            plans += _splits(router, text, marks)
    kept = []
    for hop in sorted(dict.fromkeys(plans), key=lambda hop: -weigh(hop.signals)):
        steps = (*(opening or (TEXT,)), *hop.steps) if hop.steps else opening
        if gives(page, hits(steps), label):
            kept.append(Hop(steps, hop.signals))
            if len(kept) == MOST_CUTS:
                break
    return kept


def _can_be_cut(opened: list[Hit], marks: Sequence[Mark], opening: Rule) -> bool:
    if opening and opening[0].verb != "Without":
        return True
    texts = [hit.value for hit in opened]
    own_run = len(opened) == 1 and opened[0].span.end - opened[0].span.start < 3 * len(texts[0].encode())
    return own_run or sum(map(len, texts)) - sum(len(mark.text) for mark in marks) < MOST_CUT_AWAY + 40 * len(marks)


def _splits(router: Router, text: str, marks: Sequence[Mark]) -> Iterator[Hop]:
    bounds = cuts(text, marks[0].text, marks[-1].text, router.trials.wildcards)
    splits = separators(text, marks[0].text, marks[1].text if marks[1:] else None)
    for bound, split in product(bounds, splits):
        yield Hop(bound.steps + split.steps, bound.signals + split.signals)
    yield from patterns(marks[0].text, router.trials.wildcards)
