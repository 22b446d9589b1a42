"""Scores how closely an item that a list iteration rule found resembles the example records in structure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations, repeat
from typing import NamedTuple

from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import kind_of, names_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.page.features import overlap
from pagelet.page.semantics import EMPHASIS

LARGEST = 25  # Times the examples' size. A larger item is not a record.
NUMBER_SHARE = 0.3  # A text with this share of digits is a number, a price or a date.
_LABEL = re.compile(r"[^\d:：]{2,20}[:：]")
_DIGIT = re.compile(r"\d")


class Structure(NamedTuple):
    parts: frozenset[str]  # Each tag with its parent's, and each class.
    paths: Counter[tuple[str, ...]]  # Tag names from each element up to the item.
    kinds: Counter[tuple[str, str]]  # Each element's tag with each of its classes.
    context: frozenset[str]  # The tag and class names of the item's ancestors.
    numbered: frozenset[tuple[str, ...]]  # The paths of elements with a digit in their text.
    runs: int
    holder: str  # Its parent's kind.
    links: frozenset[str]


class RecordScore(NamedTuple):
    fields: float  # The share of the example's fields that have a matching element in the item.
    likeness: float
    merged: bool  # It holds several records.
    elsewhere: float  # How much its ancestors differ from the example's, from 0 to 1.
    unequal: float = 0.0  # The relative difference in the number of texts.
    other_holder: bool = False  # Its parent is of another kind.
    astray: bool = False  # It is only a link, and its parent is of another kind.
    links: frozenset[str] = frozenset()

    @property
    def is_record(self) -> bool:
        return self.fields + self.likeness >= 0.9 and self.fields > 0.3


def is_number(text: str) -> bool:
    return sum(map(str.isdigit, text)) > NUMBER_SHARE * len(text)


def structure_of(item: Parent) -> Structure:
    paths: dict[ElementNode | None, tuple[str, ...]] = {}
    for node in item.nodes:
        paths[node] = () if node is item.node else (*paths.get(node.parent, ()), node.name)
    kinds = Counter(chain.from_iterable(map(_kinds_of, item.nodes)))
    parts = {name for _, name in kinds}
    parts.update(">".join(path[-2:]) for path in set(paths.values()) if EMPHASIS.isdisjoint(path[-1:]))
    if any(run.parent is item.node for run in item.runs):  # A run of siblings has no element for its bare text.
        paths[item.node] = ()
    parts.update(label[0] for run in item.runs if (label := _LABEL.match(run.text)))
    digits = {paths.get(run.parent, ()) for run in item.runs if _DIGIT.search(run.text)}
    numbered = frozenset(path[:length] for path in digits for length in range(1, len(path) + 1))
    around = item.node.parent if item.span.tag >= 0 else item.node
    for first in item.nodes[:1]:  # Items that lack their end tags are nested in each other.
        while around and around.end == first.end and kind_of(around) == kind_of(first):
            around = around.parent
    links = frozenset(node.attributes.get("href", "") for node in item.nodes if node.name == "a")
    holder = kind_of(around) if around else ""
    return Structure(
        frozenset(parts), Counter(paths.values()), kinds, _context_of(around), numbered, len(item.runs), holder, links
    )


def _kinds_of(node: ElementNode) -> Iterator[tuple[str, str]]:
    return zip(repeat(node.name), names_of(node))


@lru_cache(8)
def _context_of(holder: ElementNode | None) -> frozenset[str]:
    ancestors = enumerate(holder.lineage() if holder else ())
    return frozenset(f"{depth} {name}" for depth, node in ancestors for name in (node.name, *names_of(node)))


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
            kinds = chain.from_iterable(map(_kinds_of, ancestors[:2]))
            unique = [kind for kind in kinds if self.structure.kinds[kind] == 1]
            text = "".join(run.text for run in item.outline.runs_in(node.start, node.end)[:3])
            path = tuple(ancestor.name for ancestor in reversed(ancestors))
            self._places.append((path, unique, bool(path) and is_number(text)))

    def compare(self, structure: Structure) -> RecordScore:
        ratios = []
        for path, kinds, is_numeric in self._places:
            by_path = structure.paths[path] / max(1, self.structure.paths[path])
            if is_numeric and path not in structure.numbered:  # A table's heading has the cells, but not the numbers.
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
            elsewhere=1 - overlap(structure.context, self.structure.context),
            unequal=abs(structure.runs - self.structure.runs) / max(1, structure.runs, self.structure.runs),
            other_holder=other_holder,
            astray=is_astray,
            links=structure.links,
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
