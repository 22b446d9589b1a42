"""Whether an item that a list iteration rule found is built like the example records."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pagelet.learning.candidates.landmarks import EMPHASIS
from pagelet.learning.parents import Parent
from pagelet.learning.value_features import kind_of, names_of, overlap
from pagelet.page.outline import ElementNode, Outline, common_ancestor

LARGEST = 25  # Times the examples' size. A larger item is not looked into.
NUMBER_SHARE = 0.3  # A text with this share of digits is a number, a price or a date.
_LABEL = re.compile(r"[^\d:：]{2,20}[:：]")
_DIGIT = re.compile(r"\d")


class Structure(NamedTuple):
    """An item's structure."""

    parts: frozenset[str]  # Each tag with its parent's, and each class.
    paths: Counter[tuple[str, ...]]  # Tag names from each element up to the item.
    kinds: Counter[tuple[str, ...]]  # Each element's tag with each of its classes.
    home: frozenset[str]  # The names of what is around the item.
    numbered: frozenset[tuple[str, ...]]  # The paths of elements with a digit in their text.
    runs: int


class RecordScore(NamedTuple):
    fields: float  # The share of the examples' fields that have their place in it.
    likeness: float
    merged: bool  # It holds several records.
    elsewhere: float
    unequal: float = 0.0  # In the number of its texts.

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
    parts.update(label[0] for run in item.runs if (label := _LABEL.match(run.text)))
    digits = {node for run in item.runs if _DIGIT.search(run.text) for node in run.parent.lineage(item.node)}
    numbered = frozenset(paths[node] for node in digits if node in paths)
    around = item.node.parent if item.span.tag >= 0 else item.node
    home = [
        f"{depth} {name}"
        for depth, one in enumerate(around.lineage() if around else ())
        for name in (one.name, *names_of(one))
    ]
    return Structure(frozenset(parts), Counter(paths.values()), kinds, frozenset(home), numbered, len(item.runs))


class ExampleRecord:
    """An example item, and the elements that hold its values."""

    def __init__(self, item: Parent, holders: Sequence[ElementNode]) -> None:
        self.size = item.span.end - item.span.start
        self.build = structure_of(item)
        self._places = []
        for node in holders:
            lineage = list(node.lineage(item.node))
            while len(lineage) > 1 and lineage[0].name in EMPHASIS and not lineage[0].classes:
                del lineage[0]
            kinds = [(one.name, name) for one in lineage[:2] for name in names_of(one)]
            unique = [kind for kind in kinds if self.build.kinds[kind] == 1]
            text = "".join(run.text for run in item.outline.runs_in(node.start, node.end)[:3])
            is_number = bool(lineage) and sum(map(str.isdigit, text)) > NUMBER_SHARE * len(text)
            self._places.append((tuple(one.name for one in reversed(lineage)), unique, is_number))

    def judge(self, build: Structure) -> RecordScore:
        ratios = []
        for path, kinds, is_number in self._places:
            by_path = build.paths[path] / max(1, self.build.paths[path])
            if is_number and path not in build.numbered:  # A table's heading has the cells, but not the numbers.
                by_path = 0
            by_class = max((build.kinds[kind] for kind in kinds), default=0)
            ratios.append(by_class or by_path * (0.5 if kinds else 1))
        is_heading = _is_plain(build) and not _is_plain(self.build) and build.runs > 1
        return RecordScore(
            fields=0 if is_heading else sum(min(1, ratio) for ratio in ratios) / len(ratios),
            likeness=overlap(build.parts, self.build.parts),
            merged=min(ratios) >= 2,
            elsewhere=1 - overlap(build.home, self.build.home),
            unequal=abs(build.runs - self.build.runs) / max(1, build.runs, self.build.runs),
        )


def _is_plain(build: Structure) -> bool:
    """Cells of words alone, with no link and no number."""
    return ("td",) in build.paths and not build.numbered and not any("a" in path for path in build.paths)


def straddles(outline: Outline, holders: Sequence[ElementNode]) -> bool:
    """Whether two of an example's values stand in two rows, each of which has a place for both."""
    for pair in combinations(holders, 2):
        top = common_ancestor(*pair)
        first, second = (list(node.lineage(top)) for node in pair)
        if first and second and first[-1].name == second[-1].name and kind_of(first[0]) != kind_of(second[0]):
            kinds = [set(map(kind_of, outline.nodes_in(row.start, row.end))) for row in (first[-1], second[-1])]
            if all(kinds[0] & kinds[1] >= {kind_of(node)} for node in pair):
                return True
    return False
