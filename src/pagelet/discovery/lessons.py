"""Hands a table to the learner as marked examples, and goes on with those records that its rules get wrong."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from typing import NamedTuple

from pagelet.discovery.boxes import Box
from pagelet.discovery.columns import Column
from pagelet.discovery.tables import Table
from pagelet.errors import LearningError
from pagelet.learning.examples import Example, Label
from pagelet.learning.hierarchy import learn_level
from pagelet.learning.learner import RECORD
from pagelet.learning.lists import cover_list
from pagelet.learning.parents import Parent
from pagelet.learning.trials import Trials
from pagelet.page.outline import Outline
from pagelet.page.text import squeeze
from pagelet.rules import Rule, Span, written
from pagelet.wrapper.catalog import Element, List
from pagelet.wrapper.extraction import compile_rules, items

MOST_ROUNDS = 4
MOST_RIVALS = 40
GOOD_ENOUGH = 0.98  # Agreement between the rules and the table.
LEAST_AGREEMENT = 0.5
USUAL = 0.95  # The share of the records that have a field that is usual.


class _Fit(NamedTuple):
    agreement: float
    element: Element
    wrong: list[int]  # The records in which the rules do not give what the table has.


def learn_list(table: Table, records: Sequence[Box], outlines: Sequence[Outline]) -> List | None:
    """`records` are all of the list's, of which the table may have only a sample."""
    rules = _iteration(table, records, outlines)
    spans = _spans(rules, outlines)
    parents = {
        row: Parent(record.outline, span)
        for row, record in enumerate(table.records)
        if (span := _owner(record, spans[record.outline]))
    }
    elements = learn_fields(table, parents)
    if not elements:
        return None
    columns = {element.name: table.columns[element.name] for element in elements}
    usual = [name for name, column in columns.items() if len(column.cells) >= USUAL * len(table.records)]
    usual = [name for name in usual if columns[name].form == "text"] or usual
    return List(
        name=RECORD,
        rules=tuple(map(written, rules)),
        children=elements,
        usual=tuple(usual),
        quorum=max(1, ceil(len(usual) / 2)),
    )


def learn_fields(table: Table, parents: dict[int, Parent]) -> tuple[Element, ...]:
    """`parents` are the table's records, by number. A column that no rule gives is left out."""
    fits = (_field(name, column, parents) for name, column in table.columns.items())
    return tuple(fit.element for fit in fits if fit and fit.agreement >= LEAST_AGREEMENT)


def _field(name: str, column: Column, parents: dict[int, Parent]) -> _Fit | None:
    filled = [row for row in column.cells if row in parents]
    if not filled:
        return None
    shown = {filled[len(filled) // 3], max(reversed(filled), key=lambda row: min(len(column.cells[row]), 3))}
    shown |= set([row for row in parents if row not in column.cells][:1])
    best = _fit(name, column, parents, shown)
    if best is None:
        shown = {filled[len(filled) // 2]}
        best = _fit(name, column, parents, shown)
    tried = set(shown)
    for _ in range(MOST_ROUNDS):
        untried = [row for row in best.wrong if row not in tried] if best else []
        if not best or not untried or best.agreement >= GOOD_ENOUGH:
            break
        tried.add(row := untried[len(untried) // 2])
        fit = _fit(name, column, parents, shown | {row})
        if fit and fit.agreement >= best.agreement:
            best, shown = fit, shown | {row}
    return best


def _fit(name: str, column: Column, parents: dict[int, Parent], shown: set[int]) -> _Fit | None:
    for row, parent in parents.items():
        parent.example = Example({name: _label(column, row)} if row in shown else {})
    try:
        level = learn_level(list(parents.values()), {})
    except LearningError:
        return None
    (element,) = level.children()
    assert isinstance(element, Element)
    found = dict(zip(parents, level.columns[name].column, strict=True))
    rows = [row for row in parents if found[row] or row in column.cells]
    wrong = [
        row
        for row in rows
        if _plain(hit.value for hit in found[row]) != _plain(one.text for one in column.cells.get(row, ()))
    ]
    return _Fit(1 - len(wrong) / len(rows), element, wrong)


def _plain(texts: Iterable[str]) -> list[str]:
    return list(map(squeeze, texts))


def _label(column: Column, row: int) -> Label:
    return Label(tuple(value.mark for value in column.cells.get(row, ())), repeated=column.repeated)


def _iteration(table: Table, records: Sequence[Box], outlines: Sequence[Outline]) -> list[Rule]:
    """Of the learner's rules, those whose items are most nearly the discovered records."""
    chosen: list[Rule] = []
    agreement = 0.0
    rows = sorted(range(len(table.records)), key=lambda row: -sum(row in one.cells for one in table.columns.values()))
    shown = [rows[len(rows) // 4]]
    for _ in range(MOST_ROUNDS):
        rivals = list(_rivals(table, shown, outlines))
        for rules in [*([rule] for rule in rivals), *([*chosen, rule] for rule in rivals if chosen)]:
            if (fit := _agreement(records, _spans(rules, outlines))) > agreement + 0.015 * len(rules):
                chosen, agreement = rules, fit
            if agreement == 1:
                return chosen
        spans = _spans(chosen, outlines)
        missed = [row for row in rows if not _owner(table.records[row], spans[table.records[row].outline])]
        rows = [row for row in rows if row not in shown]
        if not (shown := [row for row in missed if row in rows][:1]):
            break
    return chosen


def _rivals(table: Table, rows: Sequence[int], outlines: Sequence[Outline]) -> Iterator[Rule]:
    examples: dict[Outline, list[Example]] = {outline: [] for outline in outlines}
    for row in rows:
        labels = {name: _label(column, row) for name, column in table.columns.items() if row in column.cells}
        examples[table.records[row].outline].append(Example(labels))
    parents = [Parent.of(outline, Example(lists={RECORD: tuple(told)})) for outline, told in examples.items()]
    try:
        covering = cover_list(RECORD, Trials(parents, {}))
    except LearningError:
        return
    distinct = {tuple(span for found in one.items for span, _ in found): one.rule for one in reversed(covering.rivals)}
    rules = set(distinct.values())
    yield from [one.rule for one in covering.rivals if one.rule in rules][:MOST_RIVALS]


def _spans(rules: Sequence[Rule], outlines: Sequence[Outline]) -> dict[Outline, list[Span]]:
    matchers = compile_rules(tuple(map(written, rules)), {})
    return {one: items(matchers, one.page, Span(-1, 0, len(one.page.data))) for one in outlines}


def _agreement(records: Sequence[Box], spans: dict[Outline, list[Span]]) -> float:
    owned = {(record.outline, span) for record in records if (span := _owner(record, spans[record.outline]))}
    extra = sum(map(len, spans.values())) - len(owned)
    return len(owned) / (len(records) + 0.25 * extra)  # An extra item may be a record of another build.


def _owner(record: Box, spans: Sequence[Span]) -> Span | None:
    """The item that has this record's text and not much else."""
    middle = record.outline.runs[record.runs[len(record.runs) // 2]].start
    if not (index := bisect_right(spans, middle, key=lambda span: span.start)):
        return None
    span = spans[index - 1]
    runs = record.outline.run_range(span.start, span.end)
    shared = len(range(max(runs.start, record.runs.start), min(runs.stop, record.runs.stop)))
    return span if shared >= 0.7 * len(record.runs) and len(runs) < 2 * len(record.runs) else None
