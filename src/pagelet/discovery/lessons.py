"""Hands each column to the learner as marked examples, and goes on with the records that its rules get wrong."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pagelet.discovery.columns import Column
from pagelet.discovery.tables import Table
from pagelet.errors import LearningError
from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import learn_level
from pagelet.learning.parents import Parent
from pagelet.page.text import squeeze
from pagelet.wrapper.catalog import Element
from pagelet.wrapper.extraction import compile_rules
from pagelet.wrapper.samples import thinned

MOST_ROUNDS = 3  # Of counterexamples, for one field.
UNLABELLED = 12  # Records beside the examples. The table judges the rules on all the others.
GOOD_ENOUGH = 0.98  # Agreement between the rules and the table.
FAIR = 0.85
LEAST_AGREEMENT = 0.6


class _Fit(NamedTuple):
    element: Element
    agreement: float
    wrong: list[int]  # The records in which the rules do not give what the table has.


def learn_fields(table: Table, parents: Mapping[int, Parent]) -> tuple[Element, ...]:
    """`parents` are the table's records, by number. A column that no rule gives is left out."""
    fits = (_Lesson(name, column, parents).best() for name, column in table.columns.items())
    return tuple(fit.element for fit in fits if fit and fit.agreement >= LEAST_AGREEMENT)


class _Lesson:
    def __init__(self, name: str, column: Column, parents: Mapping[int, Parent]) -> None:
        self.name = name
        self.column = column
        self.parents = parents
        self.filled = [row for row in parents if row in column.cells]
        self.empty = [row for row in parents if row not in column.cells]

    def best(self) -> _Fit | None:
        if not self.filled:
            return None
        typical = self.filled[len(self.filled) // 3]
        fullest = max(reversed(self.filled), key=lambda row: min(len(self.column.cells[row]), 3))
        # The table may be wrong about a record, above all in calling a value absent, so there are other ways to start.
        starts = ({typical, fullest, *self.empty[:1]}, {self.filled[len(self.filled) // 2], self.filled[0]}, {typical})
        best: _Fit | None = None
        for shown in starts:
            if fit := self._fit(shown):
                fit = self._corrected(fit, shown)
                best = fit if not best or fit.agreement > best.agreement else best
            if best and (best.agreement >= FAIR or shown is starts[1]):
                break
        return best

    def _corrected(self, best: _Fit, shown: set[int]) -> _Fit:
        tried = set(shown)
        for _ in range(MOST_ROUNDS):
            untried = [row for row in best.wrong if row not in tried]
            if not untried or best.agreement > GOOD_ENOUGH:
                break
            tried.add(row := untried[len(untried) // 2])
            fit = self._fit(shown | {row}, thinned(best.wrong, UNLABELLED // 3))
            if fit and fit.agreement > best.agreement:
                best, shown = fit, shown | {row}
        return best

    def _fit(self, shown: set[int], hard: Iterable[int] = ()) -> _Fit | None:
        rows = sorted({*shown, *hard, *thinned(self.filled, UNLABELLED), *thinned(self.empty, UNLABELLED // 3)})
        for row in rows:
            self.parents[row].example = Example({self.name: self.column.example_of(row)} if row in shown else {})
        try:
            (element,) = learn_level([self.parents[row] for row in rows], {}).children()
        except LearningError:
            return None
        assert isinstance(element, Element)
        found = self._extracted(element)
        judged = [row for row in self.parents if found[row] or row in self.column.cells]
        wrong = [row for row in judged if found[row] != [squeeze(one.text) for one in self.column.cells.get(row, ())]]
        # A further rule that is right for one record only has learned that record by heart.
        return _Fit(element, 1 - (len(wrong) + len(element.rules) - 1) / len(judged), wrong)

    def _extracted(self, element: Element) -> dict[int, list[str]]:
        matchers = compile_rules(element.rules, {})
        found = {}
        for row, parent in self.parents.items():
            values = next(filter(None, (one.values(parent.page, parent.span) for one in matchers)), [])
            found[row] = list(map(squeeze, values if element.repeated else values[:1]))
        return found
