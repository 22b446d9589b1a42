"""Whether an item that a list iteration rule found is built like the example records."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pagelet.learning.looks import EMPHASIS, kind_of, names_of, overlap
from pagelet.learning.parents import Parent
from pagelet.page.outline import Node, Outline, common_ancestor

LARGEST = 25  # Times the examples' size. A larger item is not looked into.


class Build(NamedTuple):
    """An item's structure."""

    parts: frozenset[str]  # Each tag with its parent's, and each class.
    paths: Counter[tuple[str, ...]]  # Tag names from each element up to the item.
    kinds: Counter[tuple[str, ...]]  # Each element's tag with each of its classes.
    home: frozenset[str]  # The names of what is around the item.


class Verdict(NamedTuple):
    fields: float  # The share of the examples' fields that have their place in it.
    likeness: float
    merged: bool  # It holds several records.
    elsewhere: float

    @property
    def is_record(self) -> bool:
        return not self.merged and self.fields + self.likeness >= 0.9 and self.fields > 0.3


def build_of(item: Parent) -> Build:
    parts: set[str] = set()
    paths: dict[Node | None, tuple[str, ...]] = {}
    kinds: Counter[tuple[str, ...]] = Counter()
    for node in item.nodes:
        paths[node] = () if node is item.node else (*paths.get(node.parent, ()), node.name)
        names = names_of(node)
        kinds.update((node.name, name) for name in names)
        parts.update(names)
        if node.name not in EMPHASIS:
            parts.add(">".join(paths[node][-2:]))
    around = item.node.parent if item.span.tag >= 0 else item.node
    home = [
        f"{depth} {name}"
        for depth, one in enumerate(around.lineage() if around else ())
        for name in (one.name, *names_of(one))
    ]
    return Build(frozenset(parts), Counter(paths.values()), kinds, frozenset(home))


class Model:
    """An example item, and the elements that hold its values."""

    def __init__(self, item: Parent, holders: Sequence[Node]) -> None:
        self.size = item.span.end - item.span.start
        self.build = build_of(item)
        self._places = []
        for node in holders:
            lineage = list(node.lineage(item.node))
            while len(lineage) > 1 and lineage[0].name in EMPHASIS and not lineage[0].classes:
                del lineage[0]
            kinds = [(one.name, name) for one in lineage[:2] for name in names_of(one)]
            unique = [kind for kind in kinds if self.build.kinds[kind] == 1]
            self._places.append((tuple(one.name for one in reversed(lineage)), unique))

    def judge(self, build: Build) -> Verdict:
        ratios = []
        for path, kinds in self._places:
            by_path = build.paths[path] / max(1, self.build.paths[path])
            by_class = max((build.kinds[kind] for kind in kinds), default=0)
            ratios.append(by_class or by_path * (0.5 if kinds else 1))
        return Verdict(
            fields=sum(min(1, ratio) for ratio in ratios) / len(ratios),
            likeness=overlap(build.parts, self.build.parts),
            merged=min(ratios) >= 2,
            elsewhere=1 - overlap(build.home, self.build.home),
        )


def straddles(outline: Outline, holders: Sequence[Node]) -> bool:
    """Whether two of an example's values stand in two rows, each of which has a place for both."""
    for pair in combinations(holders, 2):
        top = common_ancestor(*pair)
        first, second = (list(node.lineage(top)) for node in pair)
        if first and second and first[-1].name == second[-1].name and kind_of(first[0]) != kind_of(second[0]):
            kinds = [set(map(kind_of, outline.nodes_in(row.start, row.end))) for row in (first[-1], second[-1])]
            if all(kinds[0] & kinds[1] >= {kind_of(node)} for node in pair):
                return True
    return False
