"""Co-testing (Muslea, Minton and Knoblock): where rules that all fit the examples disagree, one of them is wrong.

A contention point is a record on which the chosen rule and a rival differ. The rivals are the forward, backward, label
and position rules that were ranked, each weighted by how close its score is to the winner's.

Rules that agree may all be wrong, so the learner also asks about outliers: odd values and gaps on pages that show one
record, and items of a list that lack most fields.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import groupby, islice, pairwise
from math import exp
from typing import Any

from pagelet.learning.covering import Covering
from pagelet.learning.evaluate_rules import ValuesByParent
from pagelet.learning.example_similarity import SHORT, ExampleSimilarity
from pagelet.learning.examples import Annotation, Example, Mark, example_of
from pagelet.learning.generalise import LABELLED
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.list_rules import MAX_SCORED_ITEMS, ListCovering
from pagelet.learning.parent_spans import Parent
from pagelet.learning.ranking import BY_POSITION, SHORTEST_INCLUDED
from pagelet.learning.record_similarity import RecordScore
from pagelet.learning.shapes.self_checks import misfits, same_columns, swapped_values, values_left_out
from pagelet.learning.value_features import MAX_PARTS
from pagelet.learning.weights import score
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.features import mask_tokens, shape_of
from pagelet.page.semantics import is_struck_out
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Span
from pagelet.wrapper.catalog import List, Node
from pagelet.wrapper.extraction import is_record

TEMPERATURE = 1.0  # Of the softmax over the scores of a list's rules.
CLOSENESS = 2.1  # A field's rival counts for 1/e with this much less score than the winner.
MIN_DOUBT = 0.2  # From which a doubt is reported. A tie between two rules is 0.5.
IN_A_LIST = 1.5  # Times that. Among many items, some rival nearly always differs on one.
SUSPECT_GAP, PLAIN_GAP = 1.4, 0.4  # How much a rival counts where the wrapper has no value.
FAILED_CHECK = 0.9
SPARSE_ITEM = 0.5
PLAINLY_ALIKE = 0.7  # An item with this likeness to an example is a record, wherever it stands.
RIGID = 0.7  # The share of a field's values that have the examples' patterns, from which any other is an outlier.
LONGEST_PATTERN = 80
RARE = 2  # Values with one pattern. More of them are a usual form of the field.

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
        if self.field is None:
            return wrapped(Example(rejected=not value), self.near, self.lists)
        labels = {name: replace(label, exact=True) for name, label in example_of({self.field: value}).labels.items()}
        return wrapped(Example(labels), self.near, self.lists)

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
    similarity = ExampleSimilarity(level.parents)
    for name, covering in level.columns.items():
        if not name.startswith(FANOUT):
            repeated = getattr(level.nodes[name], "repeated", False)
            yield from _FieldReview(name, repeated, covering, similarity, lists).doubts(level.columns.values())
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
    failures += swapped_values(columns, level.parents)
    for index, name, other in failures:
        parent, value = level.parents[index], columns[name].column[index][0].value
        yield Doubt(parent.page, parent.span, lists, identifying_text(parent), name, (value, other), FAILED_CHECK)


class _FieldReview:
    """Finds the doubts about one field."""

    def __init__(
        self, name: str, repeated: bool, covering: Covering, similarity: ExampleSimilarity, lists: tuple[str, ...]
    ) -> None:
        self.name, self.repeated, self.lists = name, repeated, lists
        self.column, self.rivals, self.similarity = covering.column, covering.rivals, similarity
        self.given = [parent.example.labels.get(name, Annotation()).marks for parent in similarity.parents]
        self.unlabelled = [index for index, marks in enumerate(self.given) if marks is None]
        self.visible = bool(self.rivals) and self.rivals[0].visible
        shown = [index for index, marks in enumerate(self.given) if marks and self._is_inside(index)]
        self.examples = similarity.of_examples(self.column, shown, self.visible)

    def doubts(self, fields: Collection[Covering]) -> Iterator[Doubt]:
        for index, marks in enumerate(self.given):
            if marks and len(self.column[index]) > len(marks):
                yield self._doubt(index, [tuple(mark.text for mark in marks)], _least(self.lists))
        others = [field.column for field in fields if field.column is not self.column]
        contested = self._contention_points(others)
        yield from contested
        yield from islice(self._shared_values(others), 1)
        if all(doubt.doubt < _least(self.lists) for doubt in contested):
            yield from islice(self._outliers(others), 1)

    def _doubt(self, index: int, others: Sequence[tuple[str, ...]], doubt: float) -> Doubt:
        parent, values = self.similarity.parents[index], (_texts(self.column[index]), *others)
        readings = tuple(list(texts) if self.repeated else next(iter(texts), None) for texts in values)
        return Doubt(parent.page, parent.span, self.lists, identifying_text(parent), self.name, readings, doubt)

    def _is_inside(self, index: int) -> bool:
        """Whether the parent has the value, and not a heading or another row."""
        _, start, end = self.similarity.parents[index].span
        return bool(hits := self.column[index]) and start <= hits[0].span.start <= end

    def _contention_points(self, others: Sequence[ValuesByParent]) -> list[Doubt]:
        """For each rival that is the strongest somewhere, the record on which it raises the most doubt."""
        views: dict[ValuesByParent, float] = {}
        for rival in self.rivals:
            views.setdefault(rival.column, exp((rival.score - self.rivals[0].score) / CLOSENESS) / 2)
        strongest: dict[ValuesByParent, Doubt] = {}
        for index in self.unlabelled if views else ():
            # `generalise` and later disjuncts overrule the winner, and so every rival that agrees with it.
            # In a list, what they take for a badge is part of the value about as often as not.
            winner = self.column if self.lists else self.rivals[0].column
            settled = _squeezed(self.column[index]), _squeezed(winner[index])
            against = [view for view in views if _squeezed(view[index]) not in settled]
            if not against:
                continue
            for_another_value, for_none = self._oddness(index)
            doubts = {view: views[view] * (for_another_value if view[index] else for_none) for view in against}
            doubts = {view: doubt * self._is_plausible(view, index, others) for view, doubt in doubts.items()}
            first, *_ = against = sorted(against, key=lambda view: -doubts[view])
            if first not in strongest or doubts[first] > strongest[first].doubt:
                readings = list(dict.fromkeys(_texts(view[index]) for view in against))
                strongest[first] = self._doubt(index, readings[:3], doubts[first])
        return list(strongest.values())

    def _is_plausible(self, rival: ValuesByParent, index: int, others: Sequence[ValuesByParent]) -> bool:
        """Whether a rival's value is worth a question.

        It is not if it takes in another field's value, a label or an old price, or joins values that have elements of
        their own. For a number in a list, it must be one, and may be none only where the wrapper's value is no number
        or has the wording of another value.
        """
        own, value = ("".join(_texts(column[index])) for column in (self.column, rival))
        is_numeric = all(_has_digit(mark.text) for marks in self.given for mark in marks or ())
        if self.lists and (not value or (is_numeric and not _has_digit(value))):
            return not value and is_numeric and (not _has_digit(own) or self._is_worded_as_another(index))
        hits, outline = self.column[index], self.similarity.parents[index].outline
        if own and own in value and LABELLED.match(value.replace(own, "", 1).lstrip()):
            return False
        if len(rival[index]) == 1 < len({hit.span for hit in hits}) and all(hit.value in value for hit in hits):
            return False
        if self.visible and _has_struck_text(outline, rival[index], own):
            return False
        taken = (hit.value for column in others for hit in column[index] if hit.value not in own)
        return not any(text == value or (len(text) >= SHORTEST_INCLUDED and text in value) for text in taken)

    def _is_worded_as_another(self, index: int) -> bool:
        if not self.examples or not self._is_inside(index):
            return False
        return "worded_as_another" in self.similarity.signals(index, self.column[index], self.examples, self.visible)

    def _oddness(self, index: int) -> tuple[float, float]:
        """How much a rival counts here if it has another value, and if it has none.

        A value with markup that no example has may have run on. One that is just like an example is hardly absent.
        A gap on a page of one record is suspect only if it has the field's label or class.
        """
        if not self.examples or ((self.lists or self.column[index]) and not self._is_inside(index)):
            return 1.0, 1.0
        signals = self.similarity.signals(index, self.column[index], self.examples, self.visible)
        if not self.column[index]:
            return SUSPECT_GAP if signals else PLAIN_GAP, 1.0
        unlikeness = 1 - score(signals) / score({name: signals.get(name, 0) for name in ("filled", "items_filled")})
        return 1 + signals.get("new_parts", 0.0), min(1.0, 0.5 + max(0.0, unlikeness))

    def _shared_values(self, others: Sequence[ValuesByParent]) -> Iterator[Doubt]:
        """Values that another field reads too, from the same text, as it does in no example. One of them is absent."""
        for column in others:
            same = [index for index, hits in enumerate(self.column) if hits and hits == column[index]]
            if same and not any(self.given[index] for index in same) and same[0] in self.unlabelled:
                yield self._doubt(same[0], [()], _least(self.lists))

    def _outliers(self, others: Sequence[ValuesByParent]) -> Iterator[Doubt]:
        """Gaps where a like value stands in and, outside lists, values that break the pattern or have a twin."""
        odd = set() if self.lists else self._odd_patterns()
        for index in self.unlabelled if self.examples else ():
            if index in odd or (not self.lists and self._has_a_twin(index)):
                values = (_texts(rival.column[index]) for rival in self.rivals)
                other = next((texts for texts in values if texts not in ((), _texts(self.column[index]))), ())
                yield self._doubt(index, [other], MIN_DOUBT)
            elif not self.column[index] and () not in self.given:
                hit = self.similarity.missed_value(index, self.examples)
                if hit and all(hit.value not in _texts(column[index]) for column in others):
                    yield self._doubt(index, [(hit.value,)], _least(self.lists))

    def _odd_patterns(self) -> set[int]:
        """For a field of codes, where one has words beside it, or where a position gives a value of a rare pattern."""
        patterns = {at: mask_tokens(hits[0].value[:LONGEST_PATTERN]) for at, hits in enumerate(self.column) if hits}
        known = {pattern for at, pattern in patterns.items() if self.given[at]}
        if not all("9" in pattern for pattern in known) or any(len(seen.value) >= SHORT for seen in self.examples):
            return set()
        code = f"(?:{'|'.join(map(re.escape, sorted(known)))})"
        with_code = {at for at, pattern in patterns.items() if re.search(rf"(?<!\w){code}(?!\w)", pattern)}
        if len(with_code) < RIGID * len(patterns):
            return set()
        # A range or a list of codes is usual. Words beside one may be a label or a note.
        odd = {at: text for at, text in patterns.items() if not re.fullmatch(rf"{code}(?:[^9]{{1,3}}{code})*", text)}
        counts = Counter(odd.values())
        may_move = bool(self.rivals) and not BY_POSITION.isdisjoint(self.rivals[0].signals)
        worded = {at for at in with_code.intersection(odd) if "a" in re.sub(code, "", odd[at])}
        return worded | {at for at, pattern in odd.items() if may_move and counts[pattern] <= RARE}

    def _has_a_twin(self, index: int) -> bool:
        """Whether a like element with a like text follows the value, as none does in the examples."""
        if not self._is_inside(index) or any(example.has_similar_next for example in self.examples):
            return False
        found = self.similarity.features_of(index, self.column[index], self.visible)[-1]
        return found.has_similar_next and shape_of(found.after) == found.shape


def _has_struck_text(outline: Outline, hits: tuple[Hit, ...], other: str) -> bool:
    """Whether a value has a struck-out text that the other value, which is not empty, lacks."""
    runs = (run for hit in hits for run in outline.runs_in(*hit.span[1:])[:MAX_PARTS] if run.text in hit.value)
    return bool(other) and any(run.text not in other and any(map(is_struck_out, run.parent.lineage())) for run in runs)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _texts(hits: tuple[Hit, ...]) -> tuple[str, ...]:
    return tuple(hit.value for hit in hits)


def _squeezed(hits: tuple[Hit, ...]) -> tuple[str, ...]:
    return tuple(squeeze(hit.value) for hit in hits)


def _sparse_items(node: Node, level: LearnedLevel, lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Items that lack fields which nearly all others have, as a link to more results does."""
    for index in misfits(level.columns, level.parents):
        values = {name: bool(covering.column[index]) or None for name, covering in level.columns.items()}
        readings = ("no", "yes") if isinstance(node, List) and not is_record(node, values, False) else ("yes", "no")
        if near := identifying_text(parent := level.parents[index]):
            yield Doubt(parent.page, parent.span, lists, near, None, readings, SPARSE_ITEM)


def _item_doubts(covering: ListCovering, parents: Sequence[Parent], lists: tuple[str, ...]) -> Iterator[Doubt]:
    """Doubts about items that only some of the likely iteration rules treat as records."""
    if not covering.rivals:
        return
    for item in (*covering.unlike[:1], *islice(_items_apart(covering, parents), 1)):
        if near := identifying_text(item):
            yield Doubt(item.page, item.span, lists, near, None, ("yes", "no"), SPARSE_ITEM)
    weights = [exp((rival.score - covering.rivals[0].score) / TEMPERATURE) for rival in covering.rivals]
    for index, parent in enumerate(parents):
        owners = (owner for iteration in covering.chosen for owner in iteration.owners.items())
        settled = [span for location, span in owners if location.index == index]
        chosen = {span: scored for iteration in covering.chosen for span, scored in iteration.items[index]}
        own = [span for span, scored in chosen.items() if scored.is_record]
        records = [[span for span, scored in rival.items[index] if scored.is_record] for rival in covering.rivals[:12]]
        # A rival with as many records has other parts of the same ones.
        records = [own if len(spans) == len(own) else spans for spans in records]
        end = max(chosen).end if len(chosen) >= MAX_SCORED_ITEMS else parent.span.end
        seen: set[tuple[bool, ...]] = set()
        for span in dict.fromkeys(span for spans in records for span in spans if span.start < end):
            votes, taken = tuple(_overlaps_any(span, spans) for spans in records), _overlaps_any(span, chosen)
            item = Parent(parent.outline, span)
            if votes in seen or _overlaps_any(span, settled) or (taken and not _is_unclear(item, chosen.get(span))):
                continue
            seen.add(votes)
            doubt = sum(weight for weight, vote in zip(weights, votes, strict=False) if vote != taken) / sum(weights)
            if doubt and (near := identifying_text(item)):
                yield Doubt(parent.page, span, lists, near, None, ("yes", "no") if taken else ("no", "yes"), doubt)


def _items_apart(covering: ListCovering, parents: Sequence[Parent]) -> Iterator[Parent]:
    """Records that may be of another list, such as recommendations.

    They are in a second kind of container (several kinds are groups), or in one where all lack half of the values.
    """
    for iteration in covering.chosen:
        for parent, items in zip(parents, iteration.items, strict=True):
            records = {Parent(parent.outline, span): scored for span, scored in items if scored.is_record}
            if len(kinds := {scored.apart for scored in records.values()}) == 2 and None in kinds:
                for first, second in pairwise(records):
                    if records[first].apart != records[second].apart and first.indices.stop < second.indices.start:
                        yield first if records[first].apart else second
            for _, group in groupby(records, key=lambda item: item.node.parent):
                if 1 < len(own := list(group)) < len(records) / 2 and all(records[item].fields <= 0.5 for item in own):
                    yield own[0]


def _is_unclear(item: Parent, scored: RecordScore | None) -> bool:
    """Whether a chosen item could be no record: it differs from the examples, or is too small for that to tell."""
    return scored is not None and (scored.fields < 1 or scored.likeness < PLAINLY_ALIKE or len(item.runs) <= 3)


def _overlaps_any(span: Span, others: Iterable[Span]) -> bool:
    return any(other.start < span.end and span.start < other.end for other in others)


def identifying_text(parent: Parent) -> Mark | None:
    """A text that identifies the record: the longest of its first texts, which is usually its title."""
    run = max(parent.runs[:6], key=lambda run: min(len(run.text), 40), default=None)
    return Mark(run.text, run.start) if run else None
