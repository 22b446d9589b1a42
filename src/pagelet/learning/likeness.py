"""How much what a rule extracts from unlabelled parents resembles the examples, in its text and in its place."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import log

from pagelet.learning.looks import Look, Looks, kind_of, overlap, stem_of, wording_of
from pagelet.learning.parents import Parent
from pagelet.page.outline import Run
from pagelet.rules import Hit

AT_EACH_END = 5  # Values of a repeated field in one parent, to look at.
SHORT = 30  # Characters of a name, a code or a number, as opposed to prose.
TEMPLATE_SHARE = 0.3  # Text in this share of the parents is the template's, not a record's.

Models = tuple[Look, ...]
"""The examples, as a rule found them."""


class Likeness:
    def __init__(self, parents: Sequence[Parent]) -> None:
        self.parents = parents
        self._counts = Counter(text for parent in parents for text in parent.texts)
        self._looks = Looks()
        self._known: dict[tuple[int, tuple[Hit, ...], Models, bool], dict[str, float]] = {}

    def is_template(self, text: str) -> bool:
        """Hedley et al.'s insight: what repeats from one parent to the next is not data."""
        common = self._counts[text] >= max(2, TEMPLATE_SHARE * len(self.parents))
        return (common or text.endswith((":", "："))) and any(map(str.isalpha, text))

    def looks(self, index: int, hits: tuple[Hit, ...], visible: bool) -> list[Look]:
        ends = hits[:AT_EACH_END] + hits[AT_EACH_END:][-AT_EACH_END:]
        return [self._looks.of(self.parents[index], hit, visible) for hit in ends]

    def signals(self, index: int, hits: tuple[Hit, ...], models: Models, visible: bool) -> dict[str, float]:
        """Signals for what a rule extracts from one parent."""
        key = index, hits, models, visible
        if key not in self._known:
            parent, looks = self.parents[index], self.looks(index, hits, visible)
            found = self._found(looks, models, parent) if hits else self._missed(models, parent)
            self._known[key] = {name: amount for name, amount in found.items() if amount}
        return self._known[key]

    def _missed(self, models: Models, parent: Parent) -> dict[str, float]:
        label, classes = models[0].before, models[0].node.attributes.get("class", "").encode()
        if self.is_template(label) and label not in parent.texts and _has_like_label(parent, label):
            return {"missed_like_label": 1.0}  # `variations` will give the rule that wording too.
        return {
            "missed_after_label": self.is_template(label) and label in parent.texts,
            "missed_its_class": len(classes) > 3 and parent.page.data.find(classes, *parent.span[1:]) >= 0,
        }

    def _found(self, looks: list[Look], models: Models, parent: Parent) -> dict[str, float]:
        each = [_unlikeness(look, models) for look in looks]
        signals = {name: max(one[name] for one in each) for name in each[0]}
        signals["filled"] = 1.0
        signals["in_the_same_place"] = not (signals["other_path"] or signals["other_ancestors"])
        signals["is_template"] = self.is_template(looks[0].value) and not self.is_template(models[0].value)
        signals["leaves_a_twin"] = looks[-1].has_twin and not any(model.has_twin for model in models)
        signals |= self._labels("before", looks[0].before, {model.before for model in models}, parent)
        signals |= self._labels("after", looks[-1].after, {model.after for model in models}, parent)
        signals |= self._rivals(looks[0], models)
        if self._has_its_own_class(looks[0], models):
            conflicts = [signals.pop(name, 0.0) for name in ("other_label_before", "other_own_label")]
            signals["other_label_before_its_class"] = max(conflicts)
        if len(looks) > 1:
            gaps = [later.runs.start - earlier.runs.stop for earlier, later in pairwise(looks[:AT_EACH_END])]
            signals["several"] = 1.0
            signals["uneven_gaps"] = max(gaps) - min(gaps) > 1
            signals["duplicates"] = len({look.value for look in looks}) < len(looks)
        elif not any(model.lead for model in models):
            signals["holds_a_separator"] = _separates(looks[0].value) and not any(_separates(m.value) for m in models)
        return signals

    def _has_its_own_class(self, look: Look, models: Models) -> bool:
        """A class that nothing else in the examples has says more than the text that happens to come before."""
        kind = kind_of(look.node)
        return 0 < self._kinds[kind] <= sum(kind_of(model.node) == kind for model in models)

    def _is_label(self, text: str) -> bool:
        return self.is_template(text) and text not in self._example_values

    @cached_property
    def _example_values(self) -> set[str]:
        return {mark.text for parent in self.parents for _, mark in parent.example.marks()}

    def _rivals(self, look: Look, models: Models) -> dict[str, float]:
        """Whether the value is more like something else in the examples than like theirs."""
        wording, kind = wording_of(look.value), kind_of(look.node)
        own_labels = {stem_of(one.before) for one in models if one.has_own_label and self._is_label(one.before)}
        return {
            "other_own_label": bool(own_labels) and look.has_own_label and stem_of(look.before) not in own_labels,
            "worded_as_another": wording in self._wordings and all(wording != wording_of(one.value) for one in models),
            "built_as_another": kind in self._kinds and all(kind != kind_of(one.node) for one in models),
        }

    @cached_property
    def _example_runs(self) -> list[Run]:
        return [run for parent in self.parents if parent.example.labels for run in parent.runs]

    @cached_property
    def _wordings(self) -> set[str]:
        """Of the examples' texts that have both words and numbers. Either alone is as likely another record's value."""
        wordings = {wording_of(run.text) for run in self._example_runs}
        return {text for text in wordings if ("9" in text or ":" in text) and sum(map(str.isalpha, text)) > 3}

    @cached_property
    def _kinds(self) -> Counter[str]:
        return Counter(kind_of(node) for node in {run.parent for run in self._example_runs} if node.classes)

    def _labels(self, side: str, text: str, wanted: set[str], parent: Parent) -> dict[str, float]:
        labels = set(filter(self._is_label, wanted))
        if text in wanted or not labels:
            return {f"same_text_{side}": text in labels}
        if stem_of(text) in map(stem_of, labels):
            return {f"like_label_{side}": 1.0}
        return {
            f"other_label_{side}" if self.is_template(text) else f"no_label_{side}": 1.0,
            f"label_elsewhere_{side}": not labels.isdisjoint(parent.texts),
        }


def _has_like_label(parent: Parent, label: str) -> bool:
    return any(text[:3] == label[:3] and stem_of(text) == stem_of(label) for text in parent.texts)


def _separates(value: str) -> bool:
    return any(mark in value for mark in (", ", " / ", " | ", "、"))


def _unlikeness(look: Look, models: Models) -> dict[str, float]:
    longer = min((log((len(look.value) + 2) / (len(model.value) + 2)) for model in models), key=abs)
    return {
        "other_shape": 1 - max(overlap(look.shape, model.shape) for model in models),
        "other_digits": min(abs(look.digits - model.digits) for model in models),
        "longer": min(3.0, max(0.0, longer)),
        "shorter": min(3.0, max(0.0, -longer)),
        "other_tag": all(look.path[:1] != model.path[:1] for model in models),
        "other_path": all(look.path != model.path for model in models),
        "other_classes": 1 - max(overlap(look.near, model.near) for model in models),
        "other_ancestors": 1 - max(overlap(look.far, model.far) for model in models),
        "other_depth": min(2.0, *(abs(log((look.depth + 5) / (model.depth + 5))) for model in models)),
        "other_address": all(look.address != model.address for model in models),
        "other_lead": all(look.lead != model.lead for model in models),
        "other_tail": all(look.tail != model.tail for model in models),
        "cut_short": bool(look.tail or look.lead) and not any(model.tail or model.lead for model in models),
        "splits_a_word": look.splits_a_word and not any(model.splits_a_word for model in models),
        "runs_on": not look.is_one_line and all(model.is_one_line and len(model.value) < SHORT for model in models),
        "other_type": all(bool(look.digits) != bool(model.digits) and len(model.value) < SHORT for model in models),
        "new_parts": bool(look.parts.difference(*(model.parts for model in models))),
        "more_runs": len(look.runs) > max(len(model.runs) for model in models),
        "same_value": any(look.value == model.value for model in models),
    }
