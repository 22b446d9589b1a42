"""Learns a field whose value is outside its item, or in a table whose cells span.

Context steps first lead from each item to the cell or heading that holds the value. The rest of the rule is then
learned inside those elements, as any field is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product, takewhile
from typing import NamedTuple

from pagelet.learning.candidates.landmarks import label_landmarks, tag_landmarks
from pagelet.learning.covering import Covering, cover
from pagelet.learning.evaluate_rules import INSIDE, TEXT, Evaluator, ValuesByParent, gives
from pagelet.learning.example_similarity import ExampleSimilarity
from pagelet.learning.examples import Annotation, Example
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.ranking import OtherFieldSpans
from pagelet.learning.record_regions import match_penalty
from pagelet.learning.shapes.outer_values import column_of, similar_headings, wrappers
from pagelet.learning.weights import weigh
from pagelet.page.data.nodes import path_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.page.semantics import RANKED_HEADINGS
from pagelet.page.table_grid import TableGrid, cells_of, enclosing
from pagelet.rules import Landmark, Rule, Span, StartTag, Step
from pagelet.rules.context_steps import grid_of

BEFORE = Step("Before")
MAX_LANDMARKS = 4  # To try for one element.


class Context(NamedTuple):
    """How a field's rules leave the item."""

    openings: list[Rule]  # The first that finds an element is used.
    level: int = 0  # If the field is a group's heading. The outermost is 1.


def contexts(
    known: Mapping[str, Sequence[Rule]], evaluator: Evaluator, all_items: Sequence[Parent] = ()
) -> dict[str, Context]:
    """The context of each field that needs one. A field whose `known` rules still fit needs none."""
    found: dict[str, Context] = {}
    headings: dict[str, tuple[Parent, ElementNode]] = {}
    for name, rules in known.items():
        examples = [item for item in evaluator.parents if item.example.marks_of(name)]
        if not examples or (rules and _fit(name, rules, evaluator)):
            continue
        item = next((item for item in examples if not _inside(item, name)), examples[0])
        inside = _inside(item, name)
        places = inside or _inside(Parent.of(item.outline, item.example), name)
        if path_of(item.node):
            around = (common_ancestor(place.node, item.node) for place in places if not inside)
            if group := max(around, key=lambda node: (node.name == "div", node.tag), default=None):
                found[name] = Context([(Step("Ancestor", (StartTag(group.name, "class", "=", path_of(group)),)),)])
        elif opening := _to_a_cell(name, [item, *examples], all_items or evaluator.parents):
            found[name] = Context([opening])
        elif not inside and (earlier := [place for place in places if place.start < item.span.start]):
            headings[name] = item, max(earlier, key=lambda place: (bool(place.runs), place.start)).node
    outer: list[tuple[Outline, ElementNode]] = []
    for name, (item, heading) in sorted(headings.items(), key=lambda pair: pair[1][1].tag):
        above = [pair for pair in outer if not _is_same_heading(item.outline, pair[1], heading)]
        found[name] = Context(_to_a_heading(item, heading, above[-1:], evaluator), len(above) + 1)
        outer = [*above, (item.outline, heading)]
    return found


def cover_in_context(
    name: str, repeated: bool, evaluator: Evaluator, context: Context, other_fields: OtherFieldSpans | None = None
) -> Covering:
    """As `cover`. `other_fields` is not needed, since the context already tells this field's place from theirs."""
    holders: dict[tuple[Outline, Span], Parent] = {}
    own: list[Parent | None] = []
    for item, span in zip(evaluator.parents, _located(context.openings, evaluator), strict=True):
        own.append(span and holders.setdefault((item.outline, span), Parent(item.outline, span)))
        if (holder := own[-1]) and name in item.example.labels:
            holder.example = holder.example.plus(Example({name: item.example.labels[name]}))
    parents = list(holders.values())
    inner = cover(name, repeated, Evaluator(parents, evaluator.wildcards), ExampleSimilarity(parents))

    def by_item(column: ValuesByParent) -> ValuesByParent:
        values = dict(zip(parents, column, strict=True))
        return tuple(values[holder] if holder else () for holder in own)

    rules = [opening + rule * (rule != (TEXT,)) for opening, rule in product(context.openings, inner.rules)]
    rivals = [rival._replace(column=by_item(rival.column)) for rival in inner.rivals]
    return replace(inner, rules=rules, column=by_item(inner.column), rivals=rivals)


def _fit(name: str, rules: Sequence[Rule], evaluator: Evaluator) -> bool:
    columns = [evaluator.column(rule, repeated=True) for rule in rules]
    return all(
        any(gives(item.page, column[index], replace(annotation, partial=True)) for column in columns)
        for index, item in enumerate(evaluator.parents)
        if (annotation := item.example.labels.get(name, Annotation())).marks
    )


def _inside(item: Parent, name: str) -> list[Occurrence]:
    return occurrences(item, item.example.marks_of(name)[0])


def _located(openings: Sequence[Rule], evaluator: Evaluator) -> list[Span | None]:
    matchers = [evaluator.matcher(opening) for opening in openings]
    return [
        next((span for matcher in matchers for span in matcher.spans(item.page, item.span)), None)
        for item in evaluator.parents
    ]


def _to_a_cell(name: str, examples: Sequence[Parent], items: Sequence[Parent]) -> Rule | None:
    """The step to the value's cell, if counting an item's own cells would not find it in every item."""
    item, node = examples[0], examples[0].node
    if item.span.tag < 0 or not (grid := grid_of(node)) or not (lines := _lines_with(item, name)):
        return None
    lines = [line for line in lines if all(line in _lines_with(other, name) for other in examples)] or lines
    # Fields with equal examples take the cells that show them, or the columns of a spanning cell, in turn.
    earlier = takewhile(lambda field: field != name, item.example.labels)
    turn = sum(
        all(other.example.marks_of(field) == other.example.marks_of(name) for other in examples) for field in earlier
    )
    line = lines[min(turn, len(lines) - 1)]
    if node in grid.origin:
        cell = grid.cell(line, grid.origin[node][1])
        has_labels = all(grid.origin.get(other.node, (0, 1))[1] for other in items)
        return (_row_step(item, grid, cell, has_labels),) if cell and cell is not node else None
    positions = {_position(row, line) for row in items} - {None}
    return (Step("Column", argument=line + 1),) if len(positions) > 1 or -1 in positions else None


def _lines_with(item: Parent, name: str) -> list[int]:
    """The columns that show the value if the item is a row, and the rows that do if it is a column's cell."""
    node, grid = item.node, grid_of(item.node)
    if grid and node in grid.origin:
        slots = [grid.cell(row, grid.origin[node][1]) for row in range(len(grid.rows))]
    elif grid and node in grid.row_number:
        slots = grid.slots[grid.row_number[node]]
    else:
        return []
    outline, cells = item.outline, list(filter(None, slots))
    if not cells:
        return []
    around = Span(-1, min(cell.tag for cell in cells), max(cell.end for cell in cells))
    places = _inside(Parent(outline, around, item.example), name)
    found = [
        (match_penalty(place), line)
        for place in places
        for line, cell in enumerate(slots)
        if cell and cell in place.node.lineage()
    ]
    lines = sorted({line for penalty, line in found if penalty == min(found)[0]})
    own = grid.origin[node][0] if node in grid.origin else -1
    return lines[lines.index(own) :] if own in lines else lines  # The cells above may be other records.


def _position(item: Parent, column: int) -> int | None:
    """Which of the row's own cells covers the column. It is -1 for a cell of an earlier row."""
    row, grid = item.node, grid_of(item.node)
    if not grid or row not in grid.row_number or not (cell := grid.cell(grid.row_number[row], column)):
        return None
    return cells_of(row).index(cell) if cell.tag > row.tag else -1


def _row_step(item: Parent, grid: TableGrid, cell: ElementNode, has_labels: bool) -> Step:
    """By the row's label if it has one, since rows may come and go."""
    row = grid.origin[cell][0]
    head = grid.cell(row, 0)
    is_label = head and head is not cell and (head.name == "th" or has_labels)
    runs = item.outline.runs_in(head.start, head.end) if head and is_label else []
    labels = label_landmarks(item.page, runs[0]) if runs else []
    return Step("Row", labels[0].landmark) if labels else Step("Row", argument=row - grid.origin[item.node][0])


def _is_same_heading(outline: Outline, first: ElementNode, second: ElementNode) -> bool:
    """Whether two values are in one heading, as a group's name and its code are."""
    shared = common_ancestor(first, second)
    between = outline.run_range(shared.start, shared.end)
    return first.page is second.page and (first is second or len(between) <= 3 or shared.name in RANKED_HEADINGS)


def _to_a_heading(
    item: Parent, heading: ElementNode, outer: Sequence[tuple[Outline, ElementNode]], evaluator: Evaluator
) -> list[Rule]:
    """The openings that find the expected heading for the most items. Ties go to the earlier, stricter one."""
    outline, scope = item.outline, common_ancestor(heading, item.node)
    limits = list(outer)
    if not limits and (rank := enclosing(heading, *RANKED_HEADINGS)):
        higher = [node for node in outline.nodes_in(scope.tag, heading.tag) if node.name in RANKED_HEADINGS[1:]]
        limits = [(outline, node) for node in higher if node.name < rank.name][-1:]
    peers = similar_headings(outline, heading, outline)
    is_in_items = any(
        other.outline is outline and other.span.tag >= 0 and any(map(other.holds, peers)) for other in evaluator.parents
    )
    inside: list[Rule] = [(Step("SkipTo", landmark), INSIDE) for landmark in _landmarks([heading])[:is_in_items]]
    expected = [_expected(other, outline, heading, scope, limits) for other in evaluator.parents]

    def agreement(openings: list[Rule]) -> tuple[bool, int]:
        right = [
            bool(span and span.opening <= node.tag < span.end) if node else not span
            for span, node in zip(_located(openings, evaluator), expected, strict=True)
        ]
        return right[evaluator.parents.index(item)], sum(right)

    return inside + max(_heading_openings(item, heading, scope, limits), key=agreement)


def _expected(
    item: Parent, home: Outline, heading: ElementNode, scope: ElementNode, limits: Sequence[tuple[Outline, ElementNode]]
) -> ElementNode | None:
    """The item's heading: the last before it, unless an outer heading or the end of their element comes between."""
    earlier = [node for node in similar_headings(item.outline, heading, home) if node.tag < item.span.opening]
    if not earlier:
        return None
    own_scope = list(earlier[-1].lineage())[len(list(heading.lineage(scope)))]
    between = (node.tag for page, limit in limits for node in similar_headings(item.outline, limit, page))
    is_ended = own_scope.end < item.span.end or any(earlier[-1].tag < at < item.span.opening for at in between)
    return None if is_ended else earlier[-1]


def _heading_openings(
    item: Parent, heading: ElementNode, scope: ElementNode, limits: Sequence[tuple[Outline, ElementNode]]
) -> Iterator[list[Rule]]:
    outline = item.outline
    own = _landmarks([node for node in _holders(outline, heading) if node not in scope.lineage()])
    peers = similar_headings(outline, heading, outline)
    if (
        sum(scope.tag <= node.tag < scope.end for node in peers) < 2 <= len(peers) or scope is heading
    ):  # Each group has an element of its own.
        above = list(outline.holder(item.span.opening, item.span.end).lineage(scope.parent))
        for landmark in _landmarks([scope]):
            name = landmark[0].name if isinstance(landmark[0], StartTag) else ""
            for count in dict.fromkeys((1, sum(node.name == name for node in above) or 1)):
                up: Rule = (Step("Ancestor", landmark),) * count
                yield from ([(*up, Step("SkipTo", inner), INSIDE)] for inner in own)
                if scope is heading:
                    yield [up]
    named = [
        landmark for landmark in _landmarks([scope]) if scope.name == "table" or landmark != (StartTag(scope.name),)
    ]
    for landmark in own:
        last: Rule = (Step("BackTo", landmark), INSIDE)
        for limit in (found for page, node in limits for found in _landmarks(_holders(page, node))):
            # The second is for a page that begins inside a group of the outer level.
            yield [(BEFORE, Step("BackTo", limit), *last), (BEFORE, Step("Lacking", limit), *last)]
        yield from ([(BEFORE, Step("BackTo", container), *last)] for container in named[:1])
        yield [(BEFORE, *last)]
    yield [(BEFORE,)]


def _holders(outline: Outline, heading: ElementNode) -> list[ElementNode]:
    """The elements that may stand for the heading: those with its text alone, and a heading or row around it."""
    around = enclosing(heading, *RANKED_HEADINGS, "caption", "summary", "legend", "dt", "th")
    return list(dict.fromkeys([*wrappers(outline, heading), *(wrappers(outline, around) if around else ())]))


def _landmarks(nodes: Sequence[ElementNode]) -> list[Landmark]:
    """The likeliest landmarks of these elements. A cell is also known by spanning columns, or by being first."""
    found = [
        candidate
        for node in nodes
        if node.tag >= 0
        for candidate in sorted(tag_landmarks(node), key=lambda found: -weigh(found.signals))[:MAX_LANDMARKS]
    ]
    ranked = [candidate.landmark for candidate in sorted(found, key=lambda candidate: -weigh(candidate.signals))]
    spanning: list[Landmark] = [(StartTag(node.name, "colspan"),) for node in nodes if "colspan" in node.attributes]
    first: list[Landmark] = [(StartTag("tr"), StartTag(node.name)) for node in nodes if column_of(node) == 0]
    return list(
        dict.fromkeys([*spanning, *ranked, *first, *((StartTag(node.name),) for node in nodes if node.tag >= 0)])
    )
