"""Explains why a field has its value on a page, or has none."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pagelet.page import Page
from pagelet.rules import Matcher, Rule, Span, Step, parse
from pagelet.rules.read_values import READING_VERBS
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, fields, walk
from pagelet.wrapper.output_schema import unknown_field
from pagelet.wrapper.trace_spans import NodeMatch, compile_nodes, trace

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # Of UTF-8.


@dataclass(frozen=True)
class RuleAttempt:
    """The outcome of running one of a node's rules."""

    rule: str
    line: int  # Where the value is, or where the last landmark that was found is.
    column: int
    failure: str | None  # None if it fired.


@dataclass(frozen=True)
class Explanation:
    """How one field of one record was read: its values, and what each rule did."""

    where: str  # The record, as in "car 3"; a skipped item; or "" for the page itself.
    field: str
    values: tuple[str, ...]
    attempts: tuple[RuleAttempt, ...]


class _Positions:
    """Lines and columns, counted from the last offset, so that a page of one long line is not read again for each."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", data))]
        self._offset = self._column = 0

    def of(self, at: int) -> tuple[int, int]:
        """The line and column of a byte offset, counted from 1."""
        line = bisect_right(self._line_starts, at)
        if bisect_right(self._line_starts, self._offset) != line:
            self._offset, self._column = self._line_starts[line - 1], 0
        self._column += self._characters(self._offset, at) - self._characters(at, self._offset)
        self._offset = at
        return line, self._column + 1

    def _characters(self, start: int, end: int) -> int:
        return len(self._data[start:end].translate(None, _CONTINUATION_BYTES))


def explain(catalog: Catalog, page: Page, field: str | None = None) -> list[Explanation]:
    """The page may be of any of the catalog's page types: the one whose nodes find the most on it is explained."""
    names = [node.name for node in walk(catalog.children) if isinstance(node, Element | List)]
    if field is not None and field not in names:
        raise unknown_field(field, names)
    page_types = [catalog.children, *(node.children for node in walk(catalog.children) if isinstance(node, Fanout))]
    positions = _Positions(page.data)
    candidates = (
        list(_explanations(trace(compile_nodes(nodes, catalog.wildcards), page), "", positions))
        for nodes in page_types
        if field is None or field in _names_here(nodes)
    )
    best = max(candidates, key=lambda explanations: sum(bool(entry.values) for entry in explanations))
    # A list that was not found is why its fields have no value.
    lists = _lists(catalog)
    return [entry for entry in best if field in (None, entry.field) or (not entry.values and entry.field in lists)]


def _lists(catalog: Catalog) -> set[str]:
    return {node.name for node in walk(catalog.children) if isinstance(node, List)}


def _names_here(nodes: tuple[Node, ...]) -> set[str]:
    here = tuple(node for node in nodes if not isinstance(node, Fanout))
    inner = [_names_here(node.children) for node in here if isinstance(node, Chain | List)]
    return {node.name for node in here if isinstance(node, Element | List)}.union(*inner)


def _explanations(matches: Sequence[NodeMatch], where: str, positions: _Positions) -> Iterator[Explanation]:
    for match in matches:
        if isinstance(match.node.definition, List):
            yield from _list(match, where, positions)
        else:
            yield _leaf(match, where, positions)


def _list(match: NodeMatch, where: str, positions: _Positions) -> Iterator[Explanation]:
    """Only records are numbered. Skipped items are explained too, since a failing rule may be the cause."""
    node, page, parent, records, items = match
    attempts = tuple(
        _attempt(rule, page, positions, parent, node.wildcards, is_list=True) for rule in node.definition.rules
    )
    summary = f"{len(records)} items"
    if skipped := len(items) - len(records):
        summary += f", and {skipped} skipped for too few fields"
    yield Explanation(where, node.name, (summary,) if items else (), attempts)
    number = 0
    for item in items:
        if item.is_record:
            number += 1
            label = f"{node.name} {number}"
        else:
            line, column = positions.of(item.span.opening)
            label = f"skipped item at line {line}, column {column}"
        yield from _explanations(item.matches, f"{where} {label}".strip(), positions)


def _leaf(match: NodeMatch, where: str, positions: _Positions) -> Explanation:
    node, page, parent, hits, _ = match
    name = node.name
    if isinstance(node.definition, Fanout):
        name = f"link to {', '.join(field.name for field in fields(node.definition.children))}"
    attempts = []
    for rule, matcher in zip(node.definition.rules, node.matchers, strict=True):
        attempts.append(_attempt(rule, page, positions, parent, node.wildcards, is_list=False))
        if matcher.hits(page, parent, False):
            break
    return Explanation(where, name, tuple(hit.value for hit in hits), tuple(attempts))


def _attempt(
    written: str, page: Page, positions: _Positions, span: Span, wildcards: Mapping[str, str], is_list: bool
) -> RuleAttempt:
    """Runs ever longer prefixes of the rule, to find the step that fails."""
    rule, at, failure = parse(written), span.start, None
    for count in range(1, len(rule) + 1):
        matcher = Matcher(rule[:count], wildcards)
        reads = any(step.verb in READING_VERBS for step in rule[:count])
        spans = [hit.span for hit in matcher.hits(page, span, False)] if reads else matcher.spans(page, span)
        if not spans:
            failure = _failure(rule[:count])
            break
        at = spans[0].start
    else:
        if not is_list and not Matcher(rule, wildcards).value(page, span):
            failure = "its place is there, and empty"
    return RuleAttempt(written, *positions.of(at), failure)


def _failure(rule: Rule) -> str:
    step: Step = rule[-1]
    if step.verb == "Attribute":
        return f"the tag has no {step.argument}"
    if step.verb == "Lacking":
        return f"{' '.join(map(str, step.landmark))} is there"
    return f"{step} found nothing" if step.landmark else "its place is there, and empty"
