"""Scores how closely an item that a list iteration rule found resembles the example records in structure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import kind_of, names_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.page.features import overlap
from pagelet.page.semantics import EMPHASIS

LARGEST = 25  # Times the examples' size. A larger item is not a record.
NUMBER_SHARE = 0.3  # A text with this share of digits is a number, a price or a date.
ASTRAY = 0.5
_LABEL = re.compile(r"[^\d:：]{2,20}[:：]")
_DIGIT = re.compile(r"\d")


class Structure(NamedTuple):
    parts: frozenset[str]  # Each tag with its parent's, and each class.
    paths: Counter[tuple[str, ...]]  # Tag names from each element up to the item.
    kinds: Counter[tuple[str, ...]]  # Each element's tag with each of its classes.
    context: frozenset[str]  # The tag and class names of the item's ancestors.
    numbered: frozenset[tuple[str, ...]]  # The paths of elements with a digit in their text.
    runs: int
    holder: str  # Its parent's kind.


class RecordScore(NamedTuple):
    fields: float  # The share of the example's fields that have a matching element in the item.
    likeness: float
    merged: bool  # It holds several records.
    elsewhere: float  # How much its ancestors differ from the example's, from 0 to 1.
    unequal: float = 0.0  # The relative difference in the number of texts.
    other_holder: bool = False  # Its parent is of another kind.

    @property
    def is_record(self) -> bool:
        return not self.merged and self.fields + self.likeness >= 0.9 and self.fields > 0.3


def structure_of(item: Parent) -> Structure:
    parts: set[str] = set()
    paths: dict[ElementNode | None, tuple[str, ...]] = {}
    kinds: Counter[tuple[str, ...]] = Counter()
    for node in item.nodes:
        paths[node] = () if node is item.node else (*paths.get(node.parent, ()), node.name)
        names = names_of(node)
        kinds.update((node.name, name) for name in names)
        parts.update(names)
        if node.name not in EMPHASIS:
            parts.add(">".join(paths[node][-2:]))
    if any(run.parent is item.node for run in item.runs):  # A run of siblings has no element for its bare text.
        paths[item.node] = ()
    parts.update(label[0] for run in item.runs if (label := _LABEL.match(run.text)))
    digits = {node for run in item.runs if _DIGIT.search(run.text) for node in run.parent.lineage(item.node)}
    numbered = frozenset(paths[node] for node in digits if node in paths)
    around = item.node.parent if item.span.tag >= 0 else item.node
    context = [
        f"{depth} {name}"
        for depth, ancestor in enumerate(around.lineage() if around else ())
        for name in (ancestor.name, *names_of(ancestor))
    ]
    holder = kind_of(around) if around else ""
    return Structure(
        frozenset(parts), Counter(paths.values()), kinds, frozenset(context), numbered, len(item.runs), holder
    )


class ExampleRecord:
    """An example item, and the elements that hold its values."""

    def __init__(self, item: Parent, value_nodes: Sequence[ElementNode]) -> None:
        self.size = item.span.end - item.span.start
        self.structure = structure_of(item)
        self._places = []
        for node in value_nodes:
            ancestors = list(node.lineage(item.node))
            while len(ancestors) > 1 and ancestors[0].name in EMPHASIS and not ancestors[0].classes:
                del ancestors[0]
            kinds = [(ancestor.name, name) for ancestor in ancestors[:2] for name in names_of(ancestor)]
            unique = [kind for kind in kinds if self.structure.kinds[kind] == 1]
            text = "".join(run.text for run in item.outline.runs_in(node.start, node.end)[:3])
            is_number = bool(ancestors) and sum(map(str.isdigit, text)) > NUMBER_SHARE * len(text)
            self._places.append((tuple(ancestor.name for ancestor in reversed(ancestors)), unique, is_number))

    def compare(self, structure: Structure) -> RecordScore:
        ratios = []
        for path, kinds, is_number in self._places:
            by_path = structure.paths[path] / max(1, self.structure.paths[path])
            if is_number and path not in structure.numbered:  # A table's heading has the cells, but not the numbers.
                by_path = 0
            by_class = max((structure.kinds[kind] for kind in kinds), default=0)
            ratios.append(by_class or by_path * (0.5 if kinds else 1))
        is_heading = _is_plain(structure) and not _is_plain(self.structure) and structure.runs > 1
        lacks_text = self.structure.runs and not structure.runs
        other_holder = structure.holder != self.structure.holder
        # An item that is only a link has no structure of its own, so its parent must tell it from other links.
        is_astray = other_holder and not any(path for path, _, _ in self._places)
        return RecordScore(
            fields=0 if is_heading or lacks_text else sum(min(1, ratio) for ratio in ratios) / len(ratios),
            likeness=overlap(structure.parts, self.structure.parts),
            merged=min(ratios) >= 2,
            elsewhere=max(ASTRAY * is_astray, 1 - overlap(structure.context, self.structure.context)),
            unequal=abs(structure.runs - self.structure.runs) / max(1, structure.runs, self.structure.runs),
            other_holder=other_holder,
        )


def _is_plain(structure: Structure) -> bool:
    """Whether the item is a row of cells with only words: no link and no number."""
    return ("td",) in structure.paths and not structure.numbered and not any("a" in path for path in structure.paths)


def straddles(outline: Outline, value_nodes: Sequence[ElementNode]) -> bool:
    """Whether two of an example's values are in different rows, each of which has an element for both."""
    for pair in combinations(value_nodes, 2):
        top = common_ancestor(*pair)
        first, second = (list(node.lineage(top)) for node in pair)
        if first and second and first[-1].name == second[-1].name and kind_of(first[0]) != kind_of(second[0]):
            kinds = [set(map(kind_of, outline.nodes_in(row.start, row.end))) for row in (first[-1], second[-1])]
            if all(kinds[0] & kinds[1] >= {kind_of(node)} for node in pair):
                return True
    return False
