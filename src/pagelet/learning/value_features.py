"""How much what a rule extracts from unlabelled parents resembles the examples, in its text and in its place.

How an extracted value looks: its text, its element and what stands around it.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import log
from typing import NamedTuple

from pagelet.learning.candidates.landmarks import EMPHASIS, LONGEST_LABEL
from pagelet.learning.parents import Parent
from pagelet.page import tags
from pagelet.page.outline import ElementNode, Outline, TextNode, common_ancestor
from pagelet.page.text import squeeze
from pagelet.rules import Hit

MOST_PARTS = 30
EDGE = 4  # Characters beside a value that say whether it was cut at the right place.

_DIGITS = re.compile(r"\d+")
_KINDS = re.compile(r"(\d+)|([^\W\d_]+(?:[ '’-]+[^\W\d_]+)*)|\s+")
_ENDING = re.compile(r"(?<=\w{3})(\(s\)|ies|es|en|[seyn])?\W*$")
_BREAK = re.compile(b"</?" + tags.any_of(tags.BREAKS))
_ADDRESS_STEM = re.compile(r"(?:(?:https?:)?//[^/]*)?/?[^/?\d]*")
AT_EACH_END = 5  # Values of a repeated field in one parent, to look at.
SHORT = 30  # Characters of a name, a code or a number, as opposed to prose.
TEMPLATE_SHARE = 0.3  # Text in this share of the parents is the template's, not a record's.


@dataclass(frozen=True, slots=True, eq=False)
class ValueFeatures:
    value: str
    shape: frozenset[str]  # Pairs of neighbouring kinds of token.
    digits: float
    node: ElementNode
    path: tuple[str, ...]  # Tag names up to the parent.
    near: frozenset[str]  # Classes of the nearest elements.
    far: frozenset[str]  # Classes and ids of all its ancestors.
    parts: frozenset[str]  # The kinds of element in it.
    address: str  # How the link that it stands in begins.
    before: str  # The text before it, and after it.
    after: str
    lead: str  # What shares its first run, and its last.
    tail: str
    runs: range
    depth: int  # Runs of the parent that come before it.
    has_own_label: bool  # The text before it is there for it alone.
    splits_a_word: bool
    is_one_line: bool
    has_twin: bool  # The next element is of the same kind.


class _VisibleText(NamedTuple):
    node: ElementNode
    runs: range
    lead: str = ""
    tail: str = ""


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def shape_of(value: str) -> frozenset[str]:
    kinds = "^" + _KINDS.sub(lambda found: "9" if found[1] else "a" if found[2] else "", value[:120]) + "$"
    return frozenset(kinds[index : index + 2] for index in range(len(kinds) - 1))


def names_of(node: ElementNode) -> list[str]:
    """Its classes and the like, less the numbers that tell one record from another."""
    attributes = node.attributes
    words = [*node.classes, attributes.get("id"), attributes.get("itemprop")]
    return [_DIGITS.sub("", word) for word in words if word]


def wording_of(text: str) -> str:
    return _DIGITS.sub("9", text[:LONGEST_LABEL])


def stem_of(label: str) -> str:
    """A label less its case, its colon and its plural ending."""
    return _ENDING.sub("", label.casefold()) if len(label) <= LONGEST_LABEL else label


def kind_of(node: ElementNode) -> str:
    return " ".join((node.name, *node.classes))


class FeatureCache:
    """Makes each look once."""

    def __init__(self) -> None:
        self._looks: dict[tuple[Parent, Hit, bool], ValueFeatures] = {}
        self._places: dict[tuple[Parent, ElementNode | None], tuple[tuple[str, ...], frozenset[str]]] = {}

    def of(self, parent: Parent, hit: Hit, visible: bool) -> ValueFeatures:
        key = parent, hit, visible
        if key not in self._looks:
            self._looks[key] = self._look(parent, hit, visible)
        return self._looks[key]

    def _place(self, parent: Parent, node: ElementNode | None) -> tuple[tuple[str, ...], frozenset[str]]:
        """The tag names and the classes from an element up to the parent."""
        if node is None or node is parent.node:
            return (), frozenset()
        if (parent, node) not in self._places:
            path, names = self._place(parent, node.parent)
            self._places[parent, node] = (node.name, *path), names.union(names_of(node))
        return self._places[parent, node]

    def _look(self, parent: Parent, hit: Hit, visible: bool) -> ValueFeatures:
        outline = parent.outline
        node, runs, lead, tail = _in_text(outline, hit) if visible else _in_markup(outline, hit)
        path, far = self._place(parent, node)
        nearest = [one for one in (node, node.parent) if one][: len(path)]
        inner = outline.nodes_in(outline.runs[runs[0]].start - 200, outline.runs[runs[-1]].end) if runs else []
        link = next((one for one in nearest if one.name == "a"), None) if visible else None
        stem = _ADDRESS_STEM.match(link.attributes.get("href", "")) if link else None
        before, after = parent.run(runs.start - 1), parent.run(max(runs.stop, runs.start))
        first_end = outline.runs[runs[0]].end if runs else 0
        return ValueFeatures(
            value=hit.value,
            shape=shape_of(hit.value),
            digits=sum(map(str.isdigit, hit.value[:120])) / len(hit.value[:120]),
            node=node,
            path=path,
            near=frozenset(name for one in nearest for name in names_of(one)),
            far=far,
            parts=frozenset(kind_of(one) for one in inner[:MOST_PARTS] if one.tag >= node.start) - EMPHASIS,
            address=stem[0] if stem else "",
            before=lead if lead.endswith((":", "：")) else before.text if before else "",
            after=after.text if after else "",
            lead=wording_of(lead[-40:])[-EDGE:],
            tail=wording_of(tail)[:EDGE],
            runs=runs,
            depth=runs.start - parent.indices.start,
            has_own_label=lead.endswith((":", "：")) or (not lead and _labels_it(outline, before, node, runs)),
            splits_a_word=bool(lead or tail) and _splits_a_word(outline.runs[runs[0]].text, hit.value),
            is_one_line=len(runs) < 2 or not _BREAK.search(parent.page.folded, first_end, outline.runs[runs[-1]].start),
            has_twin=_has_twin(outline, node),
        )


def _in_markup(outline: Outline, hit: Hit) -> _VisibleText:
    node = outline.node_at(hit.span.tag) or outline.holder(hit.span.start, hit.span.end)
    return _VisibleText(node, outline.run_range(node.start, node.end))


def _in_text(outline: Outline, hit: Hit) -> _VisibleText:
    """A rule may read a long text and cut the value out. What counts is where the value itself stands."""
    runs = outline.run_range(hit.span.start, hit.span.end)
    if not runs:
        return _in_markup(outline, hit)
    text, offsets = outline.squeezed
    wanted, lead, tail = squeeze(hit.value), "", ""
    if (start := text.find(wanted, offsets[runs.start], offsets[runs.stop])) >= 0:
        end = start + len(wanted)
        runs = range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1))
        lead, tail = text[offsets[runs.start] : start], text[end : offsets[runs.stop]]
    node = common_ancestor(outline.runs[runs[0]].parent, outline.runs[runs[-1]].parent)
    # Search engines wrap the query's words, and at times those are the whole value.
    while node.name in EMPHASIS and node.tag >= hit.span.start and node.parent:
        node = node.parent
    return _VisibleText(node, runs, lead, tail)


def _labels_it(outline: Outline, before: TextNode | None, node: ElementNode, runs: range) -> bool:
    if before is None or len(before.text) > LONGEST_LABEL or not any(map(str.isalpha, before.text)):
        return False
    pair = common_ancestor(before.parent, node)
    alone = outline.run_range(pair.start, pair.end) == range(before.index, runs.stop)
    alone = alone and not any(map(str.isdigit, before.text))
    return alone or before.text.endswith((":", "：")) or before.parent.name in ("dt", "th")


def _splits_a_word(text: str, value: str) -> bool:
    start = text.find(value)
    pairs = (text[at - 1 : at + 1] for at in (start, start + len(value)) if start >= 0 and 0 < at < len(text))
    return any(pair.isascii() and pair.isalnum() for pair in pairs)


def _has_twin(outline: Outline, node: ElementNode) -> bool:
    following = outline.nodes_in(node.end, node.end + 80)[:1]
    return any(one.parent is node.parent and kind_of(one) == kind_of(node) for one in following)


ExampleFeatures = tuple[ValueFeatures, ...]
"""The examples, as a rule found them."""


class ExampleSimilarity:
    def __init__(self, parents: Sequence[Parent]) -> None:
        self.parents = parents
        self._counts = Counter(text for parent in parents for text in parent.texts)
        self._looks = FeatureCache()
        self._known: dict[tuple[int, tuple[Hit, ...], ExampleFeatures, bool], dict[str, float]] = {}

    def is_template(self, text: str) -> bool:
        """Hedley et al.'s insight: what repeats from one parent to the next is not data."""
        common = self._counts[text] >= max(2, TEMPLATE_SHARE * len(self.parents))
        return (common or text.endswith((":", "："))) and any(map(str.isalpha, text))

    def looks(self, index: int, hits: tuple[Hit, ...], visible: bool) -> list[ValueFeatures]:
        ends = hits[:AT_EACH_END] + hits[AT_EACH_END:][-AT_EACH_END:]
        return [self._looks.of(self.parents[index], hit, visible) for hit in ends]

    def signals(self, index: int, hits: tuple[Hit, ...], models: ExampleFeatures, visible: bool) -> dict[str, float]:
        """Signals for what a rule extracts from one parent."""
        key = index, hits, models, visible
        if key not in self._known:
            parent, looks = self.parents[index], self.looks(index, hits, visible)
            found = self._found(looks, models, parent) if hits else self._missed(models, parent)
            self._known[key] = {name: amount for name, amount in found.items() if amount}
        return self._known[key]

    def _missed(self, models: ExampleFeatures, parent: Parent) -> dict[str, float]:
        label, classes = models[0].before, models[0].node.attributes.get("class", "").encode()
        if self.is_template(label) and label not in parent.texts and _has_like_label(parent, label):
            return {"missed_like_label": 1.0}  # `variations` will give the rule that wording too.
        return {
            "missed_after_label": self.is_template(label) and label in parent.texts,
            "missed_its_class": len(classes) > 3 and parent.page.data.find(classes, *parent.span[1:]) >= 0,
        }

    def _found(self, looks: list[ValueFeatures], models: ExampleFeatures, parent: Parent) -> dict[str, float]:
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

    def _has_its_own_class(self, look: ValueFeatures, models: ExampleFeatures) -> bool:
        """A class that nothing else in the examples has says more than the text that happens to come before."""
        kind = kind_of(look.node)
        return 0 < self._kinds[kind] <= sum(kind_of(model.node) == kind for model in models)

    def _is_label(self, text: str) -> bool:
        return self.is_template(text) and text not in self._example_values

    @cached_property
    def _example_values(self) -> set[str]:
        return {mark.text for parent in self.parents for _, mark in parent.example.marks()}

    def _rivals(self, look: ValueFeatures, models: ExampleFeatures) -> dict[str, float]:
        """Whether the value is more like something else in the examples than like theirs."""
        wording, kind = wording_of(look.value), kind_of(look.node)
        own_labels = {stem_of(one.before) for one in models if one.has_own_label and self._is_label(one.before)}
        return {
            "other_own_label": bool(own_labels) and look.has_own_label and stem_of(look.before) not in own_labels,
            "worded_as_another": wording in self._wordings and all(wording != wording_of(one.value) for one in models),
            "built_as_another": kind in self._kinds and all(kind != kind_of(one.node) for one in models),
        }

    @cached_property
    def _example_runs(self) -> list[TextNode]:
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


def _unlikeness(look: ValueFeatures, models: ExampleFeatures) -> dict[str, float]:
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
