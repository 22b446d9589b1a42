"""Co-testing (Muslea, Minton and Knoblock): where rules that all fit the examples disagree, one of them is wrong.

A contention point is a record on which the chosen rule and a rival differ. The rivals are the forward, backward,
label and position rules that the ranking saw, and each counts by how nearly it won.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from math import exp
from typing import Any

from pagelet.learning.covering import Covering
from pagelet.learning.examples import Annotation, Example, Mark, example_of
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.list_rules import ListCovering
from pagelet.learning.parents import Parent
from pagelet.page import Page
from pagelet.page.text import squeeze
from pagelet.rules import Span

TEMPERATURE = 1.0  # Of the softmax over rules' scores.
WORTH_ASKING = 0.2  # The rivals' share of the belief, from which a doubt is shown.

Value = str | list[str] | None


@dataclass(frozen=True)
class Doubt:
    """A value that the learner is unsure of. With no `field`, the doubt is whether this is a record at all."""

    page: Page
    span: Span  # Of the record.
    lists: tuple[str, ...]  # The lists that the record is in, from the page down.
    near: Mark | None  # Text that shows which record it is.
    field: str | None
    readings: tuple[Value, ...]  # The wrapper's first, then its rivals'.
    doubt: float  # From 0 to 1.

    def answer(self, value: Any) -> Example:
        """The example that says what is true, for this page: the field's value, or True or False for a record."""
        told = Example(rejected=not value) if self.field is None else example_of({self.field: value})
        return wrapped(told, self.near, self.lists)

    def rejection(self) -> Example:
        """The example that says that this is no record at all."""
        return wrapped(Example(rejected=True), self.near, self.lists)


def wrapped(example: Example, near: Mark | None, lists: tuple[str, ...]) -> Example:
    """What is said of the item near this text, as said of its page."""
    if near and lists:
        example = replace(example, near=(near,))
    for name in reversed(lists):
        example = Example(lists={name: (example,)})
    return example


def doubts(level: LearnedLevel, least: float = WORTH_ASKING) -> list[Doubt]:
    """The most doubtful first, and only the worst record of each disagreement."""
    return sorted((one for one in _doubts(level, ()) if one.doubt >= least), key=lambda one: -one.doubt)


def _doubts(level: LearnedLevel, lists: tuple[str, ...]) -> Iterator[Doubt]:
    for name, covering in level.columns.items():
        if not name.startswith(FANOUT):
            yield from _of_field(name, getattr(level.nodes[name], "repeated", False), covering, level.parents, lists)
    for name, (iterations, inner) in level.lists.items():
        yield from nlargest(2, _of_items(iterations, level.parents, (*lists, name)), key=lambda one: one.doubt)
        yield from _doubts(inner, (*lists, name))


def _of_field(
    name: str, repeated: bool, covering: Covering, parents: Sequence[Parent], lists: tuple[str, ...]
) -> Iterator[Doubt]:
    views: dict[tuple[tuple[str, ...], ...], float] = {}
    for rival in covering.rivals:
        view = tuple(tuple(hit.value for hit in hits) for hits in rival.column)
        views.setdefault(view, exp((rival.score - covering.rivals[0].score) / TEMPERATURE))
    asked = set()
    for index, parent in enumerate(parents):
        own = tuple(hit.value for hit in covering.column[index])
        label = parent.example.labels.get(name, Annotation())
        if label.marks and len(own) > len(label.marks):
            given = [mark.text for mark in label.marks]
            yield Doubt(parent.page, parent.span, lists, near_of(parent), name, (list(own), given), WORTH_ASKING)
        against = [view for view in views if _squeezed(view[index]) != _squeezed(own)]
        if not against or label.marks is not None or against[0] in asked:
            continue
        asked.add(against[0])
        belief: defaultdict[tuple[str, ...], float] = defaultdict(float)
        for view in against:
            belief[view[index]] += views[view]
        others = sorted(belief, key=lambda values: -belief[values])[:3]
        readings = tuple(list(values) if repeated else next(iter(values), None) for values in (own, *others))
        doubt = sum(belief.values()) / sum(views.values())
        yield Doubt(parent.page, parent.span, lists, near_of(parent), name, readings, doubt)


def _squeezed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(squeeze, values))


def _of_items(covering: ListCovering, parents: Sequence[Parent], lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Items that some of the likely iteration rules take for records, and others do not."""
    if not covering.rivals:
        return
    weights = [exp((rival.score - covering.rivals[0].score) / TEMPERATURE) for rival in covering.rivals]
    for index, parent in enumerate(parents):
        settled = [span for one in covering.chosen for owner, span in one.owners.items() if owner.index == index]
        chosen = [span for one in covering.chosen for span, _ in one.items[index]]
        records = [
            [span for span, verdict in rival.items[index] if verdict.is_record] for rival in covering.rivals[:12]
        ]
        seen: set[tuple[bool, ...]] = set()
        for span in dict.fromkeys(span for spans in records for span in spans):
            votes = tuple(_touches(span, spans) for spans in records)
            if votes in seen or _touches(span, settled):
                continue
            seen.add(votes)
            taken = _touches(span, chosen)
            doubt = sum(weight for weight, vote in zip(weights, votes, strict=False) if vote != taken) / sum(weights)
            if doubt and (near := near_of(Parent(parent.outline, span))):
                yield Doubt(parent.page, span, lists, near, None, ("yes", "no") if taken else ("no", "yes"), doubt)


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(other.start < span.end and span.start < other.end for other in others)


def near_of(parent: Parent) -> Mark | None:
    """The longest of its first texts, which is mostly its title."""
    run = max(parent.runs[:6], key=lambda run: min(len(run.text), 40), default=None)
    return Mark(run.text, run.start) if run else None
