"""Finds the table heading above a column."""

import re

from pagelet.discovery.columns import DiscoveredColumn
from pagelet.page.element_tree import ElementNode
from pagelet.page.table_grid import cells_of, colspan, enclosing
from pagelet.page.text import markup_text
from pagelet.rules.context_steps import grid_of

HEADER_ROWS = 5  # How far down a table its header may be.

_BOLD = re.compile(rb"<(?:b|strong)[ >]")


def header_of(column: DiscoveredColumn, *, in_row: bool = False) -> str | None:
    """The heading above a field's values, if they are in a table that has one, or with `in_row` the one before them."""
    visible = column.values[len(column.values) // 2].box
    cell = enclosing(visible.node, "td", "th")
    grid = cell and grid_of(cell)
    if not cell or not grid or cell not in grid.origin:
        return None
    number, at = grid.origin[cell]
    if in_row:
        return text_of(cells_of(grid.rows[number])[0]) or None
    if _is_header(grid.rows[number]) or len(cells_of(grid.rows[number])) == 1 < colspan(cell):
        return None
    for above in reversed(range(min(number, HEADER_ROWS))):
        heading = grid.cell(above, at)
        is_aligned = len(grid.slots[above]) == len(grid.slots[number])
        if heading and is_aligned and _is_header(grid.rows[above]) and (text := text_of(heading)):
            return text
    return None


def text_of(node: ElementNode) -> str:
    return markup_text(node.page.data[node.start : node.end])


def _is_header(row: ElementNode) -> bool:
    cells = cells_of(row)
    names = " ".join(node.attributes.get("class", "") for node in (row, *cells[:1]))
    is_named = row.parent is not None and (row.parent.name == "thead" or "head" in names.lower())
    bold = sum(cell.name == "th" or bool(_BOLD.search(cell.page.folded, cell.start, cell.end)) for cell in cells)
    return len(cells) > 1 and (is_named or bold > 0.7 * len(cells))
