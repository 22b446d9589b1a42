"""How much what a rule extracts from unlabelled parents resembles the examples, in its text and in its place."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log

from pagelet.learning.parents import Parent
from pagelet.page.outline import Node, common_ancestor
from pagelet.rules import Hit

MOST_ITEMS = 12  # Of a repeated field in one parent, to look at.
TEMPLATE_SHARE = 0.3  # Text in this share of the parents is the template's, not a record's.

_DIGITS = re.compile(r"\d+")
_KINDS = re.compile(r"(\d+)|([^\W\d_]+(?:[ '’-]+[^\W\d_]+)*)|\s+")


@dataclass(frozen=True, slots=True)
class Look:
    """One extracted value, as far as likeness goes."""

    value: str
    shape: frozenset[str]  # Pairs of neighbouring kinds of token.
    digits: float
    node: Node
    path: tuple[str, ...]  # Tag names up to the parent.
    near: frozenset[str]  # Classes of the nearest elements.
    far: frozenset[str]  # Classes and ids of all its ancestors.
    before: str
    after: str
    runs: range
    has_twin: bool  # The next element is of the same kind.


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def shape_of(value: str) -> frozenset[str]:
    kinds = "^" + _KINDS.sub(lambda found: "9" if found[1] else "a" if found[2] else "", value[:120]) + "$"
    return frozenset(kinds[index : index + 2] for index in range(len(kinds) - 1))


def names_of(node: Node) -> list[str]:
    """Its classes and the like, less the numbers that tell one record from another."""
    attributes = node.attributes
    words = [*node.classes, attributes.get("id"), attributes.get("itemprop")]
    return [_DIGITS.sub("", word) for word in words if word]


class Likeness:
    def __init__(self, parents: Sequence[Parent]) -> None:
        self.parents = parents
        self._counts = Counter(text for parent in parents for text in parent.texts)
        self._looks: dict[tuple[int, Hit], Look] = {}
        self._names: dict[Node, list[str]] = {}
        self._known: dict[tuple[int, tuple[Hit, ...], tuple[int, ...]], dict[str, float]] = {}

    def is_template(self, text: str) -> bool:
        """Hedley et al.'s insight: what repeats from one parent to the next is not data."""
        common = self._counts[text] >= max(2, TEMPLATE_SHARE * len(self.parents))
        return (common or text.endswith((":", "："))) and any(map(str.isalpha, text))

    def look(self, index: int, hit: Hit) -> Look:
        if (index, hit) not in self._looks:
            self._looks[index, hit] = self._look(self.parents[index], hit)
        return self._looks[index, hit]

    def _look(self, parent: Parent, hit: Hit) -> Look:
        outline = parent.outline
        runs = outline.run_range(hit.span.start, hit.span.end)
        node = outline.node_at(hit.span.tag) or outline.holder(hit.span.start, hit.span.end)
        if runs and hit.value[:1] in "".join(outline.runs[index].text for index in runs[:3]) and "://" not in hit.value:
            inner = common_ancestor(outline.runs[runs[0]].parent, outline.runs[runs[-1]].parent)
            node = inner if inner.name not in ("b", "em", "strong", "mark", "font") else node
        lineage = list(node.lineage(parent.node))
        names = [self._names.get(one) or self._names.setdefault(one, names_of(one)) for one in lineage]
        before, after = parent.run(runs.start - 1), parent.run(max(runs.stop, runs.start))
        return Look(
            hit.value,
            shape_of(hit.value),
            sum(map(str.isdigit, hit.value[:120])) / len(hit.value[:120]),
            node,
            tuple(one.name for one in lineage),
            frozenset(name for level in names[:2] for name in level),
            frozenset(name for level in names for name in level),
            before.text if before else "",
            after.text if after else "",
            runs,
            _has_twin(outline.nodes_in(node.end, node.end + 40), node),
        )

    def signals(
        self, index: int, hits: tuple[Hit, ...], models: Sequence[Look], key: tuple[int, ...]
    ) -> dict[str, float]:
        """Signals for one parent. `key` stands for the `models`, which are the examples as this rule found them."""
        if (index, hits, key) not in self._known:
            looks = [
                self.look(index, hit) for hit in hits[: MOST_ITEMS // 2] + hits[MOST_ITEMS // 2 :][-MOST_ITEMS // 2 :]
            ]
            texts = self.parents[index].texts
            self._known[index, hits, key] = self._found(looks, models, texts) if hits else self._missed(models, texts)
        return self._known[index, hits, key]

    def _missed(self, models: Sequence[Look], texts: frozenset[str]) -> dict[str, float]:
        return {"missed_after_label": float(self.is_template(models[0].before) and models[0].before in texts)}

    def _found(self, looks: list[Look], models: Sequence[Look], texts: frozenset[str]) -> dict[str, float]:
        each = [_unlikeness(look, models) for look in looks]
        signals = {name: max(one[name] for one in each) for name in each[0]}
        signals["filled"] = 1.0
        signals["is_template"] = float(self.is_template(looks[0].value) and not self.is_template(models[0].value))
        signals["leaves_a_twin"] = float(looks[-1].has_twin and not any(model.has_twin for model in models))
        for side, text, wanted in (
            ("before", looks[0].before, {model.before for model in models}),
            ("after", looks[-1].after, {model.after for model in models}),
        ):
            labels = set(filter(self.is_template, wanted))
            signals[f"same_text_{side}"] = float(text in labels)
            if labels and text not in wanted:
                signals[f"other_label_{side}" if self.is_template(text) else f"no_label_{side}"] = 1.0
                signals[f"label_elsewhere_{side}"] = float(not labels.isdisjoint(texts))
        if len(looks) > 1:
            signals["several"] = 1.0
            gaps = [later.runs.start - earlier.runs.stop for earlier, later in pairwise(looks[:4])]
            signals["uneven_gaps"] = float(max(gaps) - min(gaps) > 1)
            signals["duplicates"] = float(len({look.value for look in looks}) < len(looks))
        return signals


def _unlikeness(look: Look, models: Sequence[Look]) -> dict[str, float]:
    return {
        "other_shape": 1 - max(overlap(look.shape, model.shape) for model in models),
        "other_digits": min(abs(look.digits - model.digits) for model in models),
        "other_length": min(3.0, *(abs(log((len(look.value) + 2) / (len(model.value) + 2))) for model in models)),
        "other_tag": float(all(look.path[:1] != model.path[:1] for model in models)),
        "other_path": float(all(look.path != model.path for model in models)),
        "other_classes": 1 - max(overlap(look.near, model.near) for model in models),
        "other_ancestors": 1 - max(overlap(look.far, model.far) for model in models),
        "more_runs": float(len(look.runs) > max(len(model.runs) for model in models)),
    }


def _has_twin(following: list[Node], node: Node) -> bool:
    return any(
        one.parent is node.parent and (one.name, one.classes) == (node.name, node.classes) for one in following[:1]
    )
