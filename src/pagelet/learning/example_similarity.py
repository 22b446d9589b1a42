"""Compares the values that a rule extracts with the examples' values, as signals for ranking the rule."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from math import log
from typing import NamedTuple

from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import FeatureCache, ValueFeatures, kind_of, pattern_of, place_of, stem_of
from pagelet.page.features import overlap, shape_of
from pagelet.page.semantics import ends_with_colon
from pagelet.rules import Hit, Span

MAX_COMPARED_EXAMPLES = 8
AT_EACH_END = 5  # Values to compare at each end of a repeated field.
SHORT = 30  # Characters of a name, a code or a number, as opposed to prose.
TEMPLATE_SHARE = 0.3  # Text in this share of the parents is the template's, not a record's.
_MARKUP = ("other_tag", "other_path", "other_classes", "other_ancestors")


class _Inventory(NamedTuple):
    """The elements that have text in one parent."""

    kinds: Counter[str]  # Of those with a class.
    places: set[tuple[str, ...]]


def _inventory(parent: Parent) -> _Inventory:
    nodes = {run.parent for run in parent.runs}
    kinds = Counter(kind_of(node) for node in nodes if node.classes)
    return _Inventory(kinds, {place_of(node, parent) for node in nodes})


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

    def under_another_label(self, index: int, examples: ExampleFeatures) -> Hit | None:
        """A text that is placed and shaped as an example is, after what may be another wording of its label."""
        parent, example = self.parents[index], examples[0]
        for run in parent.runs if example.has_own_label else ():
            is_alike = run.parent.name == example.node.name and shape_of(run.text) == example.shape
            if is_alike and place_of(run.parent, parent) == example.place:
                hit = Hit(run.text, Span(run.parent.tag, run.start, run.end))
                found = self._features.of(parent, hit, visible=True)
                if found.has_own_label and self._are_never_together(found.before, example.before):
                    return hit
        return None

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
        signals |= self._label_signals(values[0].before, values[-1].after, examples, parent)
        signals |= self._other_field_signals(values[0], examples)
        if self._has_its_own_class(values[0], examples):
            signals["other_label_before"] = signals["other_own_label"] = 0.0
        if values[0].has_own_label and signals["same_text_before"]:  # The markup after a label often varies.
            markup = [signals.pop(name) for name in _MARKUP]
            signals["other_markup_after_its_label"] = sum(markup) / len(markup)
        if self.are_items:
            signals |= _item_signals(values[0], examples, signals)
        return signals

    def _has_its_own_class(self, found: ValueFeatures, examples: ExampleFeatures) -> bool:
        """Whether only this field has the value's class. That is stronger evidence than the preceding text."""
        kind = kind_of(found.node)
        count = sum(self._inventory(parent).kinds[kind] for parent in {example.parent for example in examples})
        return 0 < count <= sum(kind_of(example.node) == kind for example in examples)

    def _is_label(self, text: str) -> bool:
        return self.is_template(text) and text not in self._example_values

    @cached_property
    def _example_values(self) -> set[str]:
        return {mark.text for parent in self.parents for _, mark in parent.example.marks()}

    def _other_field_signals(self, found: ValueFeatures, examples: ExampleFeatures) -> dict[str, float]:
        """Signals that the value resembles another part of the examples more than this field."""
        kind, pattern = kind_of(found.node), found.pattern
        shown = [self._inventory(example.parent) for example in examples]
        own_labels = {
            stem_of(example.before) for example in examples if example.has_own_label and self._is_label(example.before)
        }
        return {
            "other_own_label": bool(own_labels) and found.has_own_label and stem_of(found.before) not in own_labels,
            "worded_as_another_field": pattern in self._field_patterns
            and not found.has_own_label
            and all(pattern != example.pattern for example in examples),
            "placed_as_another": any(found.place in inventory.places for inventory in shown)
            and all(found.place != example.place for example in examples),
            "built_as_another": any(kind in inventory.kinds for inventory in shown)
            and all(kind != kind_of(example.node) for example in examples),
        }

    def _are_never_together(self, label: str, other: str) -> bool:
        """Whether each record has at most one of two labels, as with two wordings for one field."""
        have = [(label in parent.texts, other in parent.texts) for parent in self.parents]
        return (True, False) in have and (False, True) in have and (True, True) not in have

    @cached_property
    def _field_patterns(self) -> set[str]:
        return {pattern_of(value) for value in self._example_values if any(map(str.isdigit, value))}

    def _label_signals(self, before: str, after: str, examples: ExampleFeatures, parent: Parent) -> dict[str, float]:
        missing_before = self._missing_labels(before, {example.before for example in examples})
        missing_after = self._missing_labels(after, {example.after for example in examples})
        return {
            "same_text_before": self._is_label(before) and any(before == example.before for example in examples),
            "other_label_before": bool(missing_before) and self.is_template(before),
            "other_label_after": bool(missing_after) and self.is_template(after),
            "no_label_after": bool(missing_after) and not self.is_template(after),
            "label_elsewhere_after": not missing_after.isdisjoint(parent.texts),
        }

    def _missing_labels(self, text: str, beside_examples: set[str]) -> set[str]:
        """The labels on one side of the examples' values, unless this text is a form of one of those texts."""
        return set() if stem_of(text) in map(stem_of, beside_examples) else set(filter(self._is_label, beside_examples))


def _item_signals(found: ValueFeatures, examples: ExampleFeatures, signals: dict[str, float]) -> dict[str, float]:
    """Signals for a list's items. Some offset usual differences, since a first record is often marked up specially."""
    is_same_element = bool(found.element) and any(found.element == example.element for example in examples)
    is_prose = all(len(example.value) > SHORT for example in examples)
    return {
        "items_filled": 1.0,
        "varies_inside_its_element": is_same_element * sum(signals.get(name, 0.0) for name in _MARKUP) / len(_MARKUP),
        "prose_of_other_shape": is_prose * signals["other_shape"],
        "under_another_caption": all(example.has_caption for example in examples) and signals["label_elsewhere_after"],
        "template_in_items": signals["is_template"],
        "leaves_a_twin_in_its_item": signals["leaves_a_twin"],
    }


def _is_truncated(value: str) -> bool:
    return "…" in value[-15:] or "..." in value[-15:]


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
        "truncated": _is_truncated(found.value) and not any(_is_truncated(example.value) for example in examples),
        "new_parts": bool(found.parts.difference(*(example.parts for example in examples))),
        "more_runs": len(found.runs) > max(len(example.runs) for example in examples),
        "same_value": any(found.value == example.value for example in examples),
    }
