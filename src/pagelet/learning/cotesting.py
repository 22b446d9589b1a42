"""Co-testing (Muslea, Minton and Knoblock): where rules that all fit the examples disagree, one of them is wrong.

A contention point is a record on which the chosen rule and a rival differ. The rivals are the forward, backward, label
and position rules that were ranked, each weighted by how close its score is to the winner's.

Rules that agree may all be wrong, so the learner also asks about outliers: odd values on pages that show one record,
and items of a list that lack most fields.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import islice
from math import exp
from typing import Any

from pagelet.learning.covering import Covering
from pagelet.learning.examples import Annotation, Example, Mark, example_of
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.list_rules import ListCovering
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.self_checks import misfits, same_columns, values_left_out
from pagelet.page import Page
from pagelet.page.features import mask_tokens
from pagelet.page.text import squeeze
from pagelet.rules import Span
from pagelet.wrapper.catalog import List, Node
from pagelet.wrapper.extraction import is_record

TEMPERATURE = 1.0  # Of the softmax over rules' scores.
MIN_DOUBT = 0.2  # The rivals' share of the probability from which a doubt is reported.
IN_A_LIST = 1.5  # Times that share. Among many items, some rival nearly always differs on one.
FAILED_CHECK = 0.9
SPARSE_ITEM = 0.5
GAP_MARGIN = 8.0  # A rule whose score is within this of the winner's may be right about an outlier.
RIGID = 0.7  # The share of a field's values with the examples' patterns from which any other pattern is an outlier.
LONGEST_PATTERN = 80

Value = str | list[str] | None


@dataclass(frozen=True)
class Doubt:
    """A value that the learner is unsure of. With no `field`, the doubt is whether this is a record at all."""

    page: Page
    span: Span  # Of the record.
    lists: tuple[str, ...]  # The lists that the record is in, from the page down.
    near: Mark | None  # Text that shows which record it is.
    field: str | None
    readings: tuple[Value, ...]  # The wrapper's value, then the values of rival rules.
    doubt: float  # From 0 to 1.

    def answer(self, value: Any) -> Example:
        """The page example that resolves the doubt. `value` is the field's value, or whether this is a record."""
        example = Example(rejected=not value) if self.field is None else example_of({self.field: value})
        return wrapped(example, self.near, self.lists)

    def rejection(self) -> Example:
        """The page example that says that this is not a record."""
        return wrapped(Example(rejected=True), self.near, self.lists)


def wrapped(example: Example, near: Mark | None, lists: tuple[str, ...]) -> Example:
    """Nests an item's example in its lists to make a page example. `near` identifies the item."""
    if near and lists:
        example = replace(example, near=(near,))
    for name in reversed(lists):
        example = Example(lists={name: (example,)})
    return example


def doubts(level: LearnedLevel, least: float = MIN_DOUBT) -> list[Doubt]:
    """The doubts, strongest first, with one record for each disagreement."""
    found = (doubt for doubt in _doubts(level, ()) if doubt.doubt >= _least(doubt.lists, least))
    return sorted(found, key=lambda doubt: -doubt.doubt)


def _least(lists: tuple[str, ...], least: float = MIN_DOUBT) -> float:
    return least * IN_A_LIST if lists else least


def _doubts(level: LearnedLevel, lists: tuple[str, ...]) -> Iterator[Doubt]:
    for name, covering in level.columns.items():
        if not name.startswith(FANOUT):
            repeated = getattr(level.nodes[name], "repeated", False)
            found = list(_field_doubts(name, repeated, covering, level.parents, lists))
            yield from found
            if not lists and all(doubt.doubt < MIN_DOUBT for doubt in found):
                yield from islice(_outliers(name, repeated, covering, level.parents), 1)
    yield from _failed_checks(level, lists)
    for name, (iterations, inner) in level.lists.items():
        yield from nlargest(2, _item_doubts(iterations, level.parents, (*lists, name)), key=lambda doubt: doubt.doubt)
        yield from islice(_sparse_items(level.nodes[name], inner, (*lists, name)), 1)
        yield from _doubts(inner, (*lists, name))


def _failed_checks(level: LearnedLevel, lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Doubts about results on which all rules may agree, but which the user cannot have meant."""
    columns = {name: covering for name, covering in level.columns.items() if not name.startswith(FANOUT)}
    failures: list[tuple[int, str, Value]] = [
        (index, name, None) for _, name, index in same_columns(columns, level.parents)
    ]
    failures += values_left_out(columns, level.parents)[:1] if lists else []
    for index, name, other in failures:
        parent, value = level.parents[index], columns[name].column[index][0].value
        yield Doubt(parent.page, parent.span, lists, identifying_text(parent), name, (value, other), FAILED_CHECK)


def _field_doubts(
    name: str, repeated: bool, covering: Covering, parents: Sequence[Parent], lists: tuple[str, ...]
) -> Iterator[Doubt]:
    views: dict[tuple[tuple[str, ...], ...], float] = {}
    for rival in covering.rivals:
        view = tuple(tuple(hit.value for hit in hits) for hits in rival.column)
        views.setdefault(view, exp((rival.score - covering.rivals[0].score) / TEMPERATURE))
    asked = set()
    for index, parent in enumerate(parents):
        extracted = tuple(hit.value for hit in covering.column[index])
        annotation = parent.example.labels.get(name, Annotation())
        if annotation.marks and len(extracted) > len(annotation.marks):
            given = [mark.text for mark in annotation.marks]
            yield Doubt(
                parent.page, parent.span, lists, identifying_text(parent), name, (list(extracted), given), _least(lists)
            )
        against = [view for view in views if _squeezed(view[index]) != _squeezed(extracted)]
        if not against or annotation.marks is not None or against[0] in asked:
            continue
        asked.add(against[0])
        support: defaultdict[tuple[str, ...], float] = defaultdict(float)
        for view in against:
            support[view[index]] += views[view]
        others = sorted(support, key=lambda values: -support[values])[:3]
        readings = tuple(list(values) if repeated else next(iter(values), None) for values in (extracted, *others))
        doubt = sum(support.values()) / sum(views.values())
        yield Doubt(parent.page, parent.span, lists, identifying_text(parent), name, readings, doubt)


def _outliers(name: str, repeated: bool, covering: Covering, parents: Sequence[Parent]) -> Iterator[Doubt]:
    """Values that break the field's pattern, and gaps that another rule would fill if no example has a gap."""
    given = [parent.example.labels.get(name, Annotation()).marks for parent in parents]
    patterns = [mask_tokens(hits[0].value[:LONGEST_PATTERN]) if hits else None for hits in covering.column]
    known = {pattern for pattern, marks in zip(patterns, given, strict=True) if marks is not None}
    usual = sum(pattern in known for pattern in patterns if pattern)
    is_rigid = all("9" in pattern for pattern in known if pattern) and usual >= RIGID * sum(map(bool, patterns))
    rivals = [rival for rival in covering.rivals if rival.score > covering.rivals[0].score - GAP_MARGIN]
    word_counts = {len(hits[0].value.split()) for hits in covering.column if hits}
    for index, parent in enumerate(parents):
        if patterns[index] in known or (patterns[index] and not is_rigid):
            continue
        extracted = covering.column[index]
        others = (rival.column[index] for rival in rivals if rival.column[index])
        if not extracted and len(word_counts) == 1:  # A code's gap is not filled by a phrase.
            others = (hits for hits in others if len(hits[0].value.split()) in word_counts)
        other = next((hits for hits in others if not extracted or hits[0].value != extracted[0].value), ())
        if extracted or other:
            texts = ([hit.value for hit in hits] for hits in (extracted, other))
            readings = tuple(values if repeated else next(iter(values), None) for values in texts)
            yield Doubt(parent.page, parent.span, (), identifying_text(parent), name, readings, MIN_DOUBT)


def _sparse_items(node: Node, level: LearnedLevel, lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Items that lack fields which nearly all others have, as a link to more results does."""
    for index in misfits(level.columns, level.parents):
        values = {name: bool(covering.column[index]) or None for name, covering in level.columns.items()}
        readings = ("no", "yes") if isinstance(node, List) and not is_record(node, values, False) else ("yes", "no")
        if near := identifying_text(parent := level.parents[index]):
            yield Doubt(parent.page, parent.span, lists, near, None, readings, SPARSE_ITEM)


def _squeezed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(squeeze, values))


def _item_doubts(covering: ListCovering, parents: Sequence[Parent], lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Doubts about items that only some of the likely iteration rules treat as records."""
    if not covering.rivals:
        return
    for item in covering.unlike[:1]:
        if near := identifying_text(item):
            yield Doubt(item.page, item.span, lists, near, None, ("yes", "no"), SPARSE_ITEM)
    weights = [exp((rival.score - covering.rivals[0].score) / TEMPERATURE) for rival in covering.rivals]
    for index, parent in enumerate(parents):
        settled = [
            span
            for iteration in covering.chosen
            for location, span in iteration.owners.items()
            if location.index == index
        ]
        chosen = [span for iteration in covering.chosen for span, _ in iteration.items[index]]
        records = [
            [span for span, record_score in rival.items[index] if record_score.is_record]
            for rival in covering.rivals[:12]
        ]
        seen: set[tuple[bool, ...]] = set()
        for span in dict.fromkeys(span for spans in records for span in spans):
            votes = tuple(_overlaps_any(span, spans) for spans in records)
            if votes in seen or _overlaps_any(span, settled):
                continue
            seen.add(votes)
            taken = _overlaps_any(span, chosen)
            doubt = sum(weight for weight, vote in zip(weights, votes, strict=False) if vote != taken) / sum(weights)
            if doubt and (near := identifying_text(Parent(parent.outline, span))):
                yield Doubt(parent.page, span, lists, near, None, ("yes", "no") if taken else ("no", "yes"), doubt)


def _overlaps_any(span: Span, others: Sequence[Span]) -> bool:
    return any(other.start < span.end and span.start < other.end for other in others)


def identifying_text(parent: Parent) -> Mark | None:
    """A text that identifies the record: the longest of its first texts, which is usually its title."""
    run = max(parent.runs[:6], key=lambda run: min(len(run.text), 40), default=None)
    return Mark(run.text, run.start) if run else None
