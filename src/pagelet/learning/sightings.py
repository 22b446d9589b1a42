"""Where the values of one example record stand together on a page."""

from bisect import bisect_left
from collections.abc import Sequence

from pagelet.learning.examples import Example
from pagelet.learning.occurrences import Occurrence, occurrences
from pagelet.learning.parents import Parent
from pagelet.page.outline import Node
from pagelet.rules import Span

MOST_CORES = 3
MOST_ANCHORS = 30


class Sighting:
    """One example item, with every occurrence of each of its values in the parent that has this index."""

    def __init__(self, index: int, parent: Parent, example: Example) -> None:
        self.index = index
        self.parent = parent
        self.example = example
        marks = example.clues()
        self._fields = [name for name, _ in marks]
        self.places = [sorted(occurrences(parent, mark), key=lambda one: one.start) for _, mark in marks]

    def _within(self, start: int, end: int) -> list[list[Occurrence]] | None:
        """Each value's occurrences in this stretch, if all are there."""
        found = []
        for places in self.places:
            first, stop = (bisect_left(places, at, key=lambda one: one.start) for at in (start, end))
            if first == stop:
                return None
            found.append(places[first:stop])
        return found

    def cores(self) -> list[tuple[Node, int]]:
        """The smallest elements that hold all the values, each with the offset of the rarest value in it."""
        found: dict[Node, int] = {}
        for anchor in min(self.places, key=len, default=[])[:MOST_ANCHORS]:
            lineage = [*anchor.node.lineage(self.parent.node), self.parent.node]
            if core := next((node for node in lineage if self._within(node.tag, max(node.end, node.start))), None):
                found.setdefault(core, anchor.start)
        return sorted(found.items(), key=lambda pair: self._doubt(pair[0].tag, max(pair[0].end, pair[0].start)))[
            :MOST_CORES
        ]

    def _doubt(self, start: int, end: int) -> tuple[int, int]:
        """Values that stand alone and close together are the likelier record."""
        found = self._within(start, end) or []
        return sum(min(map(obscurity, places)) for places in found), (end - start).bit_length()

    def owner(self, items: Sequence[Span]) -> Span | None:
        """The item that holds all the values."""
        holding = [item for item in items if self._within(item.opening, item.end)]
        return min(holding, key=lambda item: self._doubt(item.opening, item.end)[0], default=None)

    def is_same_record(self, other: "Sighting", item: Span) -> bool:
        """Whether two examples in one item can be about the same record, as two rounds of examples may be."""
        mine, theirs = ({name: mark.text for name, mark in reversed(one.example.clues())} for one in (self, other))
        shared = [mine[name] == theirs[name] for name in mine if name in theirs and name != "_near"]
        smallest = min((core.end - core.start for one in (self, other) for core, _ in one.cores()), default=0)
        return 2 * sum(shared) > len(shared) or (not shared and item.end - item.start < 50 * max(smallest, 200))

    def holders(self, item: Span) -> list[Node]:
        """The element that shows each field in this item."""
        nodes: dict[str, Node] = {}
        for name, places in zip(self._fields, self._within(item.opening, item.end) or [], strict=False):
            nodes.setdefault(name, min(places, key=obscurity).node)
        return list(nodes.values())


def obscurity(one: Occurrence) -> int:
    """0 for a value that a reader sees standing by itself."""
    return one.partial + (not one.runs and one.reading[-1].verb != "Link")
