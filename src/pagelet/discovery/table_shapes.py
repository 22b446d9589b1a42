"""Reads lists with stray rows, cells that span, group headings, or a record in each column."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from pagelet.discovery.columns import Cell, DiscoveredColumn
from pagelet.discovery.table_headers import text_of
from pagelet.discovery.visible_tree import VisibleNode, joined, visible_element
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.non_records import non_records
from pagelet.page.element_tree import ElementNode
from pagelet.page.features import overlap, shape_of
from pagelet.page.table_grid import TableGrid, cells_of, colspan, enclosing
from pagelet.rules import Span
from pagelet.rules.context_steps import grid_of

COLUMN = "#column"
"""The tag of a record that is a column of a table."""

MAX_LEVELS = 3
LONGEST_HEADING = 100  # Characters.
MAX_COMPARED = 12  # Rows and columns of a table that are compared to tell which way its records run.

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary")


def records_of(items: Sequence[VisibleNode]) -> Sequence[VisibleNode]:
    return _as_columns(items) or _on_the_grid(_without_non_records(items))


def _without_non_records(records: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The list without its rows of headings, page links and totals."""
    elements = [record.children[0] for record in records]
    if any(record.children[1:] for record in records):
        return list(records)
    items = [
        Parent(element.outline, Span(element.node.tag, element.node.start, element.node.end)) for element in elements
    ]
    counts = Counter(element.structure for element in elements)
    typical = max(range(len(items)), key=lambda at: (counts[elements[at].structure], at == len(items) // 3))
    pages = groupby(items, attrgetter("outline"))
    unwanted = {item for _, group in pages for item in non_records(list(group), [items[typical]], ())}
    return [record for record, item in zip(records, items, strict=True) if item not in unwanted]


def _on_the_grid(records: Sequence[VisibleNode]) -> Sequence[VisibleNode]:
    """If the records are rows whose cells span, each gets one cell for each of the table's columns."""
    rows = [record.children[0] for record in records if len(record.children) == 1 and record.children[0].tag == "tr"]
    if len(rows) < len(records) or len({len(row.children) for row in rows}) == 1:
        return records

    def filled(row: VisibleNode) -> VisibleNode:
        grid = grid_of(row.node)
        if not grid or row.node not in grid.row_number:
            return row
        cells = (visible_element(row.outline, cell) for cell in grid.slots[grid.row_number[row.node]] if cell)
        return replace(row, children=list(filter(None, cells)))

    return [replace(record, children=[filled(record.children[0])]) for record in records]


def heading_columns(records: Sequence[VisibleNode], sample: Sequence[VisibleNode]) -> list[DiscoveredColumn]:
    """A column for each level of headings that divides the records into groups, outermost first."""
    by_level: defaultdict[tuple[str, ...], dict[VisibleNode, ElementNode]] = defaultdict(dict)
    for record, headings in _with_headings(records):
        for level, heading in headings.items():
            by_level[level][record] = heading
    columns: list[DiscoveredColumn] = []
    for found in by_level.values():
        groups = set(found.values())
        divides = len(groups) > len({heading.page for heading in groups}) and len(set(map(text_of, groups))) > 1
        if divides and 1.5 * len(groups) <= len(found) >= 0.8 * len(records):
            cells = {row: _cell(record, found[record]) for row, record in enumerate(sample) if record in found}
            columns.append(DiscoveredColumn("text", cells=cells, heading_level=len(columns) + 1))
    return columns[:MAX_LEVELS]


def _with_headings(records: Sequence[VisibleNode]) -> Iterator[tuple[VisibleNode, dict[tuple[str, ...], ElementNode]]]:
    """Each record with the latest heading of each kind before it. A heading ends the groups of the kinds below it."""
    for outline, group in groupby(records, attrgetter("outline")):
        on_page = list(group)
        gaps = [outline.nodes_in(record.end, following.start) for record, following in pairwise(on_page)]
        gaps = [list(filter(_is_heading, nodes)) for nodes in gaps]
        levels = {_level(node) for nodes in gaps for node in nodes}
        first = [node for node in outline.nodes_in(0, on_page[0].start) if _is_heading(node) and _level(node) in levels]
        current: dict[tuple[str, ...], ElementNode] = {}
        for record, nodes in zip(on_page, [first, *gaps], strict=True):
            for node in nodes:
                current = {level: above for level, above in current.items() if level < _level(node)}
                current[_level(node)] = node
            yield record, current


def _is_heading(node: ElementNode) -> bool:
    is_a_full_row = node.name in ("th", "td") and colspan(node) > 1 and node.parent and cells_of(node.parent) == [node]
    if not is_a_full_row and (node.name not in _HEADINGS or colspan(enclosing(node, "th", "td") or node) > 1):
        return False
    return 0 < len(text_of(node)) <= LONGEST_HEADING


def _level(heading: ElementNode) -> tuple[str, ...]:
    """Sorts outer headings first."""
    rank = str(_HEADINGS.index(heading.name)) if heading.name in _HEADINGS else "9"
    return rank, str(len(list(heading.lineage()))), *heading.classes[:1]


def _cell(record: VisibleNode, heading: ElementNode) -> list[Cell]:
    visible = visible_element(record.outline, heading) or record
    return [Cell(text_of(heading), visible, record.outline.runs[visible.runs[-1]].start)]


def _as_columns(records: Sequence[VisibleNode]) -> list[VisibleNode]:
    """The columns of the rows' table as records, if each row holds one kind of value and each column several."""
    grids = [grid_of(record.node) if record.children[0].tag in ("tr", "td", "th") else None for record in records]
    tables = {record.outline: grid for record, grid in zip(records, grids, strict=True) if grid}
    if set(grids) != set(tables.values()) or not all(map(_is_transposed, tables.values())):
        return []
    columns = [
        [cell for row in grid.slots if (node := row[at]) and (cell := visible_element(outline, node))]
        for outline, grid in tables.items()
        for at in range(1, len(grid.slots[0]))
    ]
    # A record's extent is its top cell, from which the rules reach the others.
    return [replace(joined(cells[:1], COLUMN), children=cells) for cells in columns if cells[0].runs]


def _is_transposed(grid: TableGrid) -> bool:
    if (
        len(grid.rows) < 3
        or len({*map(len, grid.slots)}) > 1
        or len(grid.slots[0]) < 3
        or not all(map(all, grid.slots))
    ):
        return False
    # The first row is left out, since a heading differs from its column in any table.
    shapes = [
        [shape_of(text_of(cell)) for cell in row[1:MAX_COMPARED] if cell] for row in grid.slots[1 : MAX_COMPARED + 1]
    ]
    along, down = (
        [overlap(*pair) for line in lines for pair in pairwise(line)] for lines in (shapes, zip(*shapes, strict=True))
    )
    return sum(along) / len(along) > max(0.7, sum(down) / len(down) + 0.4)
