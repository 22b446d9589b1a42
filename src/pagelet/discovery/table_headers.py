"""Finds the headings above columns, in a table or in a list that is laid out as one."""

import re
from collections import Counter
from collections.abc import Sequence

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.non_records import HEADER_ROWS, may_be_headings
from pagelet.page.element_tree import ElementNode, common_ancestor
from pagelet.page.table_grid import cells_of, colspan, enclosing
from pagelet.page.text import markup_text
from pagelet.rules import Span
from pagelet.rules.context_steps import grid_of
from pagelet.subsample import even_sample

_BOLD = re.compile(rb"<(?:b|strong)[ >]")


def header_of(column: DiscoveredColumn, *, in_row: bool = False) -> str | None:
    """The heading above a field's values, if they are in a table that has one, or with `in_row` the one before them."""
    cells = {enclosing(value.box.node, "td", "th") for value in even_sample(column.values, 5)}
    headers = Counter(_header(cell, in_row) for cell in cells).most_common()
    return headers[0][0] if 2 * headers[0][1] > len(cells) else None


def _header(cell: ElementNode | None, in_row: bool) -> str | None:
    if not cell or not (grid := grid_of(cell)) or cell not in grid.origin:
        return None
    number, at = grid.origin[cell]
    if in_row:
        return text_of(cells_of(grid.rows[number])[0]) or None
    if is_header_row(grid.rows[number]) or len(cells_of(grid.rows[number])) == 1 < colspan(cell):
        return None
    for above in reversed(range(min(number, HEADER_ROWS))):
        heading = grid.cell(above, at)
        is_aligned = len(grid.slots[above]) == len(grid.slots[number])
        if heading and is_aligned and is_header_row(grid.rows[above]) and (text := text_of(heading)):
            group = grid.cell(above - 1, at) if above and is_header_row(grid.rows[above - 1]) else None
            return f"{text_of(group)} {text}" if group and colspan(group) > colspan(heading) else text
    return None


def plain_headers(columns: Sequence[DiscoveredColumn], records: Sequence[VisibleNode]) -> dict[DiscoveredColumn, str]:
    """The texts of an unmarked row of headings. It is just before the list, and has as many texts as a record."""
    outline, first = records[0].outline, records[0]
    width, times = Counter(len(record.runs) for record in records).most_common(1)[0]
    runs = outline.runs[max(0, first.runs.start - width) : first.runs.start]
    if width < 2 or len(runs) < width or 2 * times < len(records):
        return {}
    row = common_ancestor(runs[0].parent, runs[-1].parent)
    item = Parent(outline, Span.of_element(row))
    if item.runs != runs or row.parent is not first.node or not may_be_headings(item):
        return {}
    full = {at: record.runs.start for at, record in enumerate(records) if len(record.runs) == width}
    positions = {
        column: {cell[0].box.runs.start - full[at] for at, cell in column.cells.items() if at in full}
        for column in columns
        if column.form == "text"
    }
    return {column: runs[min(at)].text for column, at in positions.items() if len(at) == 1 and 0 <= min(at) < width}


def text_of(node: ElementNode) -> str:
    return markup_text(node.page.data[node.start : node.end])


def is_header_row(row: ElementNode) -> bool:
    cells = cells_of(row)
    names = " ".join(node.attributes.get("class", "") for node in (row, *cells[:1]))
    is_named = row.parent is not None and (row.parent.name == "thead" or "head" in names.lower())
    bold = sum(cell.name == "th" or bool(_BOLD.search(cell.page.folded, cell.start, cell.end)) for cell in cells)
    return len(cells) > 1 and (is_named or bold > 0.7 * len(cells))
