"""Induces rules for a discovered list and its columns.

The discovered values go to the learner as examples. Records that the resulting rules get wrong are added as further
examples, and the rules that agree best with the discovered table are kept.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.discovered_table import DiscoveredTable
from pagelet.discovery.table_shapes import stray_items
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.errors import LearningError
from pagelet.learning.candidates.landmarks import label_landmarks
from pagelet.learning.covering import with_counterexamples
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import learn_level
from pagelet.learning.learner import RECORD
from pagelet.learning.list_rules import TRUSTED, IterationRule, cover_list
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.non_records import HEADER_ROWS, stricter_rule
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.page.text import squeeze
from pagelet.rules import Span, Step, Words, parse, written
from pagelet.rules.matcher import items
from pagelet.subsample import even_sample
from pagelet.wrapper.catalog import Element, List
from pagelet.wrapper.extraction import compile_rules
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.trace_spans import CompiledNode

MAX_FIELD_ROUNDS = 3  # Rounds of adding a counterexample, for one field.
UNLABELLED = 12  # Records given to the learner besides the examples. The rules are tested on all records.
GOOD_ENOUGH = 0.98  # Agreement between the rules and the table.
FAIR = 0.85
MIN_FIELD_AGREEMENT = 0.6
MAX_LIST_ROUNDS = 3  # Each shows the learner one record that the rules so far miss.
EARLY = 500  # An example is among its page's first records, since the learner looks only so far down a list.
MAX_CANDIDATES = 30
RULE_COST = 0.015  # The agreement that a further or a lower-ranked rule must add.
MIN_LIST_AGREEMENT = 0.5  # Below it, a wrapper would silently lose too many records.
USUAL = 0.95  # The share of the records that have a usual field.

Items = dict[Outline, list[Span]]


class _ColumnFit(NamedTuple):
    element: Element
    agreement: float
    examples: set[int]
    wrong: list[int]  # The records in which the rules do not give what the table has.

    def counterexamples(self) -> list[int]:
        """The one in the middle, since a list's first records are often unusual. More seldom help."""
        middle = len(self.wrong) // 2
        rows = self.wrong[middle:] + self.wrong[:middle] if self.agreement <= GOOD_ENOUGH else []
        return [row for row in rows if row not in self.examples][:1]


def learn_fields(table: DiscoveredTable, parents: Mapping[int, Parent]) -> tuple[Element, ...]:
    """`parents` are the table's records, by number. A column that no rule gives is left out."""
    fits = (_ColumnLearner(name, column, parents).best() for name, column in table.columns.items())
    return tuple(fit.element for fit in fits if fit and fit.agreement >= MIN_FIELD_AGREEMENT)


class _ColumnLearner:
    def __init__(self, name: str, column: DiscoveredColumn, parents: Mapping[int, Parent]) -> None:
        self.name = name
        self.column = column
        self.parents = parents
        self.filled = [row for row in parents if row in column.cells]
        self.empty = [row for row in parents if row not in column.cells]

    def best(self) -> _ColumnFit | None:
        if not self.filled:
            return None
        typical = self.filled[len(self.filled) // 3]
        fullest = max(reversed(self.filled), key=lambda row: min(len(self.column.cells[row]), 3))
        rounds = 1 if self.column.repeated else MAX_FIELD_ROUNDS  # Each takes many times as long with several values.
        best = self._fit({typical, fullest, *self.empty[:1]})
        if best:
            best = with_counterexamples(
                best, _ColumnFit.counterexamples, self._fit_with, lambda fit: -fit.agreement, rounds
            )
        if best and best.agreement >= FAIR:
            return best
        # The table may be wrong about a record, above all about an absent value, so other examples are tried.
        other = self._fit({self.filled[len(self.filled) // 2], self.filled[0]}) or self._fit({typical})
        return max(filter(None, (best, other)), key=attrgetter("agreement"), default=None)

    def _fit_with(self, fit: _ColumnFit, row: int) -> _ColumnFit | None:
        return self._fit(fit.examples | {row}, even_sample(fit.wrong, UNLABELLED // 3))

    def _fit(self, examples: set[int], hard: Iterable[int] = ()) -> _ColumnFit | None:
        unlabelled = *even_sample(self.filled, UNLABELLED), *even_sample(self.empty, UNLABELLED // 3)
        rows = sorted({*examples, *hard, *unlabelled})
        for row in rows:
            self.parents[row].example = Example({self.name: self.column.example_of(row)} if row in examples else {})
        every = list(self.parents.values())
        try:
            (element,) = learn_level([self.parents[row] for row in rows], {}, every=every).children()
        except LearningError:
            return None
        assert isinstance(element, Element)
        element = replace(element, heading_level=self.column.heading_level)
        node = CompiledNode(element, element.name, {})
        found = {row: [squeeze(hit.value) for hit in node.hits(at.page, at.span)] for row, at in self.parents.items()}
        compared = [row for row in self.parents if found[row] or row in self.column.cells]
        wanted = {row: [squeeze(value.text) for value in cell] for row, cell in self.column.cells.items()}
        wrong = [row for row in compared if found[row] != wanted.get(row)]
        # A further rule that is right for only one record is overfitted.
        return _ColumnFit(element, 1 - (len(wrong) + len(element.rules) - 1) / len(compared), examples, wrong)


def learn_list(table: DiscoveredTable, records: Sequence[VisibleNode], outlines: Sequence[Outline]) -> List | None:
    """`records` are all of the list's, of which the table may have only a sample."""
    rules = _guarded(_iteration_rules(table, records, outlines), table, records, outlines)
    found = _items(rules, outlines)
    spans = ((row, record.outline, _item_of(record, found)) for row, record in enumerate(table.records))
    elements = learn_fields(table, {row: Parent(outline, span) for row, outline, span in spans if span})
    if not elements:
        return None
    own = [element.name for element in elements if not element.heading_level]
    filled = [name for name in own if len(table.columns[name].cells) >= USUAL * len(table.records)]
    # A link and its text are one piece of evidence, not two.
    usual = tuple(name for name in filled if table.columns[name].form == "text") or tuple(filled)
    return List(name=RECORD, rules=rules, children=elements, usual=usual, quorum=max(1, ceil(len(usual) / 2)))


def _iteration_rules(
    table: DiscoveredTable, records: Sequence[VisibleNode], outlines: Sequence[Outline]
) -> Disjunction:
    chosen: Disjunction = ()
    best = 0.0
    by_page = groupby(records, attrgetter("outline"))
    positions = {record: at for _, group in by_page for at, record in enumerate(group)}
    early = [row for row, record in enumerate(table.records) if positions[record] < EARLY] or [0]
    missed = sorted(early, key=lambda row: -sum(row in column.cells for column in table.columns.values()))
    unlabelled = outlines if outlines[1:] else [_with_other_values(table)]
    for _ in range(MAX_LIST_ROUNDS):
        candidates = _candidate_rules(table, missed.pop(len(missed) // 4), unlabelled)
        for rules in [*((rule,) for rule in candidates), *((*chosen, rule) for rule in candidates if chosen)]:
            if (agreement := _agreement(records, _items(rules, outlines))) > best + RULE_COST * (len(rules) - 0.7):
                chosen, best = rules, agreement
            if best == 1:
                return chosen
        found = _items(chosen, outlines)
        if not (missed := [row for row in missed if not _item_of(table.records[row], found)]):
            break
    return chosen if best >= MIN_LIST_AGREEMENT else ()


def _guarded(
    rules: Disjunction, table: DiscoveredTable, records: Sequence[VisibleNode], outlines: Sequence[Outline]
) -> Disjunction:
    """The rules, made to drop the rows of headings, page links and totals that they take in."""
    found = _items(rules, outlines)
    typical = table.records[len(table.records) // 3]
    if not (span := _item_of(typical, found)):
        return rules
    matched = {(record.outline, _item_of(record, found)) for record in records}
    lists = ([Parent(outline, span) for span in spans] for outline, spans in found.items())
    unwanted = {
        (index, item.span)
        for index, listed in enumerate(lists)
        if (extra := {item for item in listed if (item.outline, item.span) not in matched})
        for item in extra & stray_items(listed, Parent(typical.outline, span))
    }
    evaluator = Evaluator(list(map(Parent.of, outlines)), {})
    data = {text for record in records for text in record.texts}

    def stricter(rule: str) -> str:
        scored = [[(span, TRUSTED) for span in spans] for spans in _items((rule,), outlines).values()]
        chosen = IterationRule(0, parse(rule), {}, scored, {}).without(unwanted)
        chosen = stricter_rule(chosen, (), lambda *item: item in unwanted, unwanted, evaluator)
        # Headings that are built exactly like a record are known by a whole text, the longest.
        left = (Parent(outlines[index], span) for index, span in sorted(chosen.spans(records=False)))
        longest = (max(item.runs[:-1] or item.runs, key=lambda run: len(run.text)) for item in left if item.runs)
        runs = (run for run in longest if run.text not in data)
        labels = (
            label
            for run in runs
            for label in label_landmarks(run.parent.page, run)
            if "part_of_run" not in label.signals
        )
        guards = dict.fromkeys(Step("Lacking", label.landmark) for label in labels)
        return written((*chosen.rule, *list(guards)[:HEADER_ROWS]))

    return tuple(map(stricter, rules)) if unwanted else rules


def _with_other_values(table: DiscoveredTable) -> Outline:
    """The page with its values reversed. It stands in for a second page, so that no value becomes a landmark."""
    outline = table.records[0].outline
    cells = (cell for column in table.columns.values() if column.variety for cell in column.cells.values())
    chunks, at = [], 0
    for run in (
        outline.runs[index] for index in sorted({index for cell in cells for value in cell for index in value.box.runs})
    ):
        chunks += [outline.page.data[at : run.start], escape(run.text[::-1]).encode()]
        at = run.end
    return Outline(Page(b"".join([*chunks, outline.page.data[at:]]), outline.page.url, "utf-8"))


def _candidate_rules(table: DiscoveredTable, row: int, outlines: Sequence[Outline]) -> list[str]:
    """The learner's best rules for a list that has this record: two for each set of items, none that quotes a value."""
    page = Parent.of(table.records[row].outline)
    own = {name: column.example_of(row) for name, column in table.columns.items() if not column.heading_level}
    own = {name: given for name, given in own.items() if given.marks and occurrences(page, given.marks[0])}
    # Fields with several values take long to locate, and add nothing where there are others.
    single = {name: given for name, given in own.items() if not given.repeated}
    page.example = Example(lists={RECORD: (Example(single or own),)})
    others = [Parent.of(outline) for outline in outlines if outline is not page.outline]
    try:
        covering = cover_list(RECORD, Evaluator([page, *others[-1:]], {}))
    except LearningError:
        return []
    by_items: dict[tuple[Span, ...], list[str]] = {}
    data = {text for column in table.columns.values() if column.variety for text in column.texts}
    for candidate in covering.rivals:
        words = (token.text for step in candidate.rule for token in step.landmark if isinstance(token, Words))
        if data.isdisjoint(words):
            spans = tuple(span for found in candidate.items for span, _ in found)
            by_items.setdefault(spans, []).append(written(candidate.rule))
    return [rule for rules in by_items.values() for rule in rules[:2]][:MAX_CANDIDATES]


def _items(rules: Disjunction, outlines: Sequence[Outline]) -> Items:
    matchers = compile_rules(rules, {})
    return {outline: items(matchers, outline.page, Parent.of(outline).span) for outline in outlines}


def _agreement(records: Sequence[VisibleNode], found: Items) -> float:
    matched = {(record.outline, span) for record in records if (span := _item_of(record, found))}
    extra = sum(map(len, found.values())) - len(matched)
    return len(matched) / (len(records) + extra / 4)  # An extra item may be a record with other markup.


def _item_of(record: VisibleNode, found: Items) -> Span | None:
    """The item that has this record's text and not much else."""
    spans = found[record.outline]
    middle = record.outline.runs[record.runs[len(record.runs) // 2]].start
    if not (index := bisect_right(spans, middle, key=lambda span: span.start)):
        return None
    span = spans[index - 1]
    # Both ranges include any hidden text.
    runs, own = record.outline.run_range(span.start, span.end), record.outline.run_range(record.start, record.end)
    shared = len(range(max(runs.start, record.runs.start), min(runs.stop, record.runs.stop)))
    return span if shared >= 0.7 * len(record.runs) and len(runs) < 2 * len(own) else None
