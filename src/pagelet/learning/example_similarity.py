"""Compares the values that a rule extracts with the examples' values, as signals for ranking the rule."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cache, cached_property
from math import log
from typing import NamedTuple

from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import (
    PROSE,
    FeatureCache,
    ValueFeatures,
    has_similar_next,
    kind_of,
    like_siblings,
    opening_of,
    place_of,
    stem_of,
)
from pagelet.page.element_tree import TextNode
from pagelet.page.features import mask_numbers, overlap, shape_of
from pagelet.page.semantics import ends_with_colon
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Span

MAX_COMPARED_EXAMPLES = 8
AT_EACH_END = 5  # Values to compare at each end of a repeated field.
SHORT = 30  # Characters of a name, a code or a number, as opposed to prose.
MAX_NEIGHBOURS = 12
LONGEST_WORDING = 200
TEMPLATE_SHARE = 0.3  # Text in this share of the parents is the template's, not a record's.
_MARKUP = ("other_tag", "other_path", "other_classes", "other_ancestors")


class _Inventory(NamedTuple):
    """The elements that have text in one parent."""

    kinds: Counter[str]  # Of those with a class.
    places: dict[tuple[str, ...], list[TextNode]]


def _inventory(parent: Parent) -> _Inventory:
    nodes = {run.parent for run in parent.runs}
    kinds = Counter(kind_of(node) for node in nodes if node.classes)
    boxes = {node.parent for node in nodes if node.parent and node.parent.children[1:]}
    place = {node: place_of(node, parent) for node in nodes | boxes}
    places: dict[tuple[str, ...], list[TextNode]] = {names: [] for names in place.values()}
    for run in parent.runs:
        places[place[run.parent]].append(run)
    return _Inventory(kinds, places)


ExampleFeatures = tuple[ValueFeatures, ...]
"""The features of the values that a rule extracts from the examples."""


class ExampleSimilarity:
    def __init__(self, parents: Sequence[Parent]) -> None:
        self.parents = parents
        self.are_items = any(parent.span != Parent.of(parent.outline).span for parent in parents[:1])
        self._counts = Counter(text for parent in parents for text in parent.texts)
        self._features = FeatureCache()
        self._inventory = cache(_inventory)
        self._known: dict[tuple[int, tuple[Hit, ...], ExampleFeatures, bool], dict[str, float]] = {}

    def is_template(self, text: str) -> bool:
        """Whether the text is a label or repeats across parents, and so is not data (Hedley et al.)."""
        common = self._counts[text] >= max(2, TEMPLATE_SHARE * len(self.parents))
        return (common or ends_with_colon(text)) and any(map(str.isalpha, text))

    def features_of(self, index: int, hits: tuple[Hit, ...], visible: bool) -> list[ValueFeatures]:
        ends = hits[:AT_EACH_END] + hits[AT_EACH_END:][-AT_EACH_END:]
        return [self._features.of(self.parents[index], hit, visible) for hit in ends]

    def of_examples(self, column: Sequence[tuple[Hit, ...]], indices: Sequence[int], visible: bool) -> ExampleFeatures:
        compared = indices[:MAX_COMPARED_EXAMPLES]
        return tuple(features for index in compared for features in self.features_of(index, column[index], visible))

    def signals(self, index: int, hits: tuple[Hit, ...], examples: ExampleFeatures, visible: bool) -> dict[str, float]:
        """Signals for what a rule extracts from one parent."""
        key = index, hits, examples, visible
        if key not in self._known:
            parent, values = self.parents[index], self.features_of(index, hits, visible)
            found = self._hit_signals(values, examples, parent) if hits else self._miss_signals(examples, parent)
            self._known[key] = {name: amount for name, amount in found.items() if amount}
        return self._known[key]

    def missed_value(self, index: int, examples: ExampleFeatures) -> Hit | None:
        """A text that is shaped as an example is, and has a label or an element that stands in for the example's."""
        parent, example = self.parents[index], examples[0]
        for run in parent.runs if example.has_own_label or example.digits else ():
            if (run.parent.classes or run.parent.name == example.node.name) and shape_of(run.text) == example.shape:
                hit = Hit(run.text, Span(run.parent.tag, run.start, run.end))
                if self._stands_in(self._features.of(parent, hit, visible=True), example):
                    return hit
        return None

    def _stands_in(self, found: ValueFeatures, example: ValueFeatures) -> bool:
        if found.has_own_label and (not self.are_items or self._is_label(found.before)):
            labels = [parent.texts for parent in self.parents]
            is_placed_alike = example.has_own_label and found.place == example.place
            return is_placed_alike and _are_never_together(labels, found.before, example.before)
        if not (example.digits and (found.far & example.far or (self.are_items and found.path == example.path))):
            return False
        kinds = [self._inventory(parent).kinds for parent in self.parents]
        return _are_never_together(kinds, kind_of(found.node), kind_of(example.node))

    def share_of_badges(self, column: Sequence[tuple[Hit, ...]], examples: ExampleFeatures) -> float:
        """The share of the parents in which a badge with the value's markup seems to stand in its place.

        They have one more such element. The value recurs as others do not, or the next is a usual value of the field.
        """
        if not has_similar_next(examples[0].parent.outline, examples[0].node) or examples[0].node.name == "td":
            return 0.0
        found = [self.features_of(index, hits, True)[0] for index, hits in enumerate(column) if len(hits) == 1]
        most = max(len(like_siblings(example.node)) for example in examples)
        longer = [seen for seen in found if not seen.digits and len(like_siblings(seen.node)) > most]
        usual, odd = Counter(seen.value for seen in found if seen not in longer), Counter(seen.value for seen in longer)
        badges = (seen for seen in longer if not usual[seen.value] and (usual[seen.after] or odd[seen.value] > 1))
        return sum(1 for _ in badges) / len(column)

    def _miss_signals(self, examples: ExampleFeatures, parent: Parent) -> dict[str, float]:
        label, classes = examples[0].before, examples[0].node.attributes.get("class", "").encode()
        return {
            "missed_after_label": self.is_template(label) and label in parent.texts,
            "missed_its_class": len(classes) > 3 and parent.page.data.find(classes, *parent.span[1:]) >= 0,
        }

    def _hit_signals(self, values: list[ValueFeatures], examples: ExampleFeatures, parent: Parent) -> dict[str, float]:
        each = [_differences(found, examples) for found in values]
        signals = {name: max(differences[name] for differences in each) for name in each[0]}
        signals["filled"], signals["several"] = 1.0, len(values) > 1
        signals["in_the_same_place"] = not (signals["other_path"] or signals["other_ancestors"])
        signals["is_template"] = self.is_template(values[0].value) and not self.is_template(examples[0].value)
        signals["leaves_a_twin"] = values[-1].has_similar_next and not any(seen.has_similar_next for seen in examples)
        signals["leaves_a_like_value"] = values[-1].has_like_value_later and all(
            not last.has_like_value_later for last in {example.parent: example for example in examples}.values()
        )
        signals |= self._label_signals(values[0].before, values[-1].after, examples, parent)
        signals |= self._other_field_signals(values[0], examples)
        labelled = (value for value in values if value is values[0] or ends_with_colon(value.before))
        signals["other_own_label"] = any(self._has_another_label(value, examples) for value in labelled)
        if self._has_its_own_class(values[0], examples):
            signals["other_label_before"] = signals["other_own_label"] = 0.0
        if values[0].has_own_label and signals["same_text_before"]:  # The markup after a label often varies.
            markup = [signals.pop(name) for name in _MARKUP]
            signals["other_markup_after_its_label"] = sum(markup) / len(markup)
            signals |= dict.fromkeys(
                ("placed_as_another", "in_another_box", "built_as_another", "leaves_a_like_value"), 0.0
            )
        else:
            signals |= self._neighbour_signals(values[0], examples)
        signals["leaves_a_paragraph"] = values[-1].goes_on and all(
            len(example.value) > PROSE and not example.goes_on for example in examples
        )
        if self.are_items:
            signals |= _item_signals(values[0], examples, signals)
        return signals

    def _has_its_own_class(self, found: ValueFeatures, examples: ExampleFeatures) -> bool:
        """Whether only this field has the value's class. That is stronger evidence than the preceding text."""
        kind = kind_of(found.node)
        count = sum(self._inventory(parent).kinds[kind] for parent in {example.parent for example in examples})
        return 0 < count <= sum(kind_of(example.node) == kind for example in examples)

    def _has_another_label(self, found: ValueFeatures, examples: ExampleFeatures) -> bool:
        labels = {stem_of(seen.before) for seen in examples if seen.has_own_label and self._is_label(seen.before)}
        return bool(labels) and found.has_own_label and stem_of(found.before) not in labels

    def _is_label(self, text: str) -> bool:
        return self.is_template(text) and text not in self._example_values

    @cached_property
    def _example_values(self) -> set[str]:
        return {mark.text for parent in self.parents for _, mark in parent.example.marks()}

    def _other_field_signals(self, found: ValueFeatures, examples: ExampleFeatures) -> dict[str, float]:
        """Signals that the value resembles another part of the examples more than this field."""
        kind = kind_of(found.node)
        shown = [self._inventory(example.parent) for example in examples]
        is_placed = any(found.place in inventory.places for inventory in shown) and all(
            found.place != seen.place for seen in examples
        )
        has_its_kind = any(kind == kind_of(example.node) for example in examples)
        return {
            "placed_as_another": is_placed,
            # As in a box of related items, which a rule reaches where the record lacks the value.
            "in_another_box": is_placed and has_its_kind and bool(found.near),
            "built_as_another": any(kind in inventory.kinds for inventory in shown) and not has_its_kind,
        }

    def _neighbour_signals(self, found: ValueFeatures, examples: ExampleFeatures) -> dict[str, float]:
        """Signals that the value is another of those that an example has in this markup, and has moved up."""
        parent = examples[0].parent
        own = [parent.outline.runs[index] for example in examples if example.parent is parent for index in example.runs]
        is_in_a_column = self.are_items and "td" in found.path[:3]
        placed = [] if is_in_a_column else self._inventory(parent).places.get(found.place, [])
        beside = [run for run in placed[:MAX_NEIGHBOURS] if run not in own]
        closest = max((overlap(found.shape, shape_of(run.text)) for run in beside), default=0.0)
        has_label = found.has_own_label and all(seen.has_own_label and seen.before != found.before for seen in examples)
        has_caption = found.has_caption and all(seen.has_caption and seen.after != found.after for seen in examples)
        return {
            **_wording_signals(found, examples, own[:MAX_NEIGHBOURS], beside),
            "shaped_as_another": max(0.0, closest - max(overlap(found.shape, example.shape) for example in examples)),
            "marked_as_another": all(found.opening != example.opening for example in examples)
            and any(found.opening == opening_of(parent.outline, run.index) for run in beside),
            "labelled_as_another": has_label and self._are_two_labels(found, examples[0], "before"),
            "captioned_as_another": has_caption and self._are_two_labels(found, examples[0], "after"),
        }

    def _are_two_labels(self, found: ValueFeatures, example: ValueFeatures, side: str) -> bool:
        """Whether the texts on this side of two values are labels of two fields: one of the records has both."""
        labels = {getattr(found, side), getattr(example, side)}
        return all(map(self._is_label, labels)) and any(labels <= value.parent.texts for value in (found, example))

    def _label_signals(self, before: str, after: str, examples: ExampleFeatures, parent: Parent) -> dict[str, float]:
        missing_before = self._missing_labels(before, {example.before for example in examples})
        missing_after = self._missing_labels(after, {example.after for example in examples})
        return {
            "same_text_before": self._is_label(before) and any(before == example.before for example in examples),
            "other_label_before": bool(missing_before) and self.is_template(before),
            "other_label_after": bool(missing_after) and self.is_template(after),
            "label_elsewhere_after": not missing_after.isdisjoint(parent.texts),
        }

    def _missing_labels(self, text: str, beside_examples: set[str]) -> set[str]:
        """The labels on one side of the examples' values, unless this text is a form of one of those texts."""
        return set() if stem_of(text) in map(stem_of, beside_examples) else set(filter(self._is_label, beside_examples))


def _wording_signals(
    found: ValueFeatures, examples: ExampleFeatures, own: list[TextNode], beside: list[TextNode]
) -> dict[str, float]:
    """Signals that the words in the value's text are those of another value, beside the example's or in its text."""
    text = _wording(found.parent.outline.runs[found.runs[0]].text) if found.runs else ""
    own_texts = {_wording(run.text) for run in own}
    others = {_wording(run.text) for run in beside} - own_texts
    lead = text.partition(value := _wording(found.value))[0]
    has_other_lead = any(map(str.isalpha, found.lead)) and all(found.lead != example.lead for example in examples)
    return {
        "worded_as_another": "9" in text and text in others,
        "cut_as_another": has_other_lead
        and (any(found.lead + value in own for own in own_texts) or any(other.startswith(lead) for other in others)),
    }


def _are_never_together(records: Sequence[Container[str]], first: str, second: str) -> bool:
    """Whether each record has at most one of two labels or kinds of element, as with two forms of one field."""
    have = [(first in record, second in record) for record in records]
    return (True, False) in have and (False, True) in have and (True, True) not in have


def _item_signals(found: ValueFeatures, examples: ExampleFeatures, signals: dict[str, float]) -> dict[str, float]:
    """Signals for a list's items. Some offset usual differences, since a first record is often marked up specially."""
    is_same_element = bool(found.element) and any(found.element == example.element for example in examples)
    is_prose = all(len(example.value) > SHORT for example in examples)
    return {
        "items_filled": 1.0,
        "varies_inside_its_element": is_same_element * sum(signals.get(name, 0.0) for name in _MARKUP) / len(_MARKUP),
        "prose_of_other_shape": is_prose * signals["other_shape"],
        "template_in_items": signals["is_template"],
        "leaves_a_twin_in_its_item": signals["leaves_a_twin"],
    }


def _wording(text: str) -> str:
    return mask_numbers(squeeze(text[:LONGEST_WORDING]))


def _differences(found: ValueFeatures, examples: ExampleFeatures) -> dict[str, float]:
    longer = min((log((len(found.value) + 2) / (len(example.value) + 2)) for example in examples), key=abs)
    return {
        "other_shape": 1 - max(overlap(found.shape, example.shape) for example in examples),
        "other_digits": min(abs(found.digits - example.digits) for example in examples),
        "longer": min(3.0, max(0.0, longer)),
        "shorter": min(3.0, max(0.0, -longer)),
        "other_tag": all(found.path[:1] != example.path[:1] for example in examples),
        "other_path": all(found.path != example.path for example in examples),
        "other_classes": 1 - max(overlap(found.near, example.near) for example in examples),
        "other_ancestors": 1 - max(overlap(found.far, example.far) for example in examples),
        "other_depth": min(2.0, *(abs(log((found.depth + 5) / (example.depth + 5))) for example in examples)),
        "other_address": all(found.url_prefix != example.url_prefix for example in examples),
        "other_lead": all(found.lead != example.lead for example in examples),
        "other_tail": all(found.tail != example.tail for example in examples),
        "splits_a_word": found.splits_a_word and not any(example.splits_a_word for example in examples),
        "runs_on": not found.is_one_line
        and all(example.is_one_line and len(example.value) < SHORT for example in examples),
        "other_type": all(
            bool(found.digits) != bool(example.digits) and len(example.value) < SHORT for example in examples
        ),
        "struck_out": bool(found.digits) and all(found.is_struck_out != example.is_struck_out for example in examples),
        "new_parts": bool(found.parts.difference(*(example.parts for example in examples))),
        "more_runs": len(found.runs) > max(len(example.runs) for example in examples),
        "same_value": any(found.value == example.value for example in examples),
    }
