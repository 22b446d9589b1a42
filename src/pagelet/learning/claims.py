"""Two fields are two things on the page. Where their rules read the same one, one of the rules has strayed."""

from collections.abc import Iterable, Sequence

from pagelet.learning.parents import Parent
from pagelet.learning.trials import Column
from pagelet.rules import Hit

_Place = tuple[int, str]


class Claims:
    """What the other fields read in each parent."""

    def __init__(self, parents: Sequence[Parent], columns: Iterable[Column] = ()) -> None:
        self._parents = parents
        self._places: list[set[_Place]] = [set() for _ in parents]
        for column in columns:
            for index, hits in enumerate(column):
                self._places[index].update(self._place(index, hit) for hit in hits)
        self._values = [{value for _, value in places} for places in self._places]

    def _place(self, index: int, hit: Hit) -> _Place:
        outline = self._parents[index].outline
        runs = outline.runs_in(hit.span.start, hit.span.end)[:50]
        return next((run.start for run in runs if hit.value in run.text), hit.span.start), hit.value

    def share(self, column: Column) -> float:
        """Of the parents, those in which this column has another field's value, from the same place."""
        taken = (
            hits and hits[0].value in self._values[index] and self._place(index, hits[0]) in self._places[index]
            for index, hits in enumerate(column)
        )
        return sum(map(bool, taken)) / len(column)
