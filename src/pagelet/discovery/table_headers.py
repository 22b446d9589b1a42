"""Finds the table heading above a column."""

import re
from itertools import islice

from pagelet.discovery.columns import DiscoveredColumn
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import markup_text

HEADER_ROWS = 5  # How far down a table its header may be.

_BOLD = re.compile(rb"<(?:b|strong)[ >]")


def header_of(column: DiscoveredColumn) -> str | None:
    """The heading above a column's values, if they are in a table that has one."""
    visible = column.values[len(column.values) // 2].box
    cell = next((node for node in visible.node.lineage() if node.name in ("td", "th")), None)
    table = cell and next((node for node in cell.lineage() if node.name == "table"), None)
    if not cell or not cell.parent or not table or _is_header(cell.parent):
        return None
    cells = _cells(cell.parent)
    rows = (node for node in visible.outline.nodes_in(table.start, cell.parent.tag) if node.name == "tr")
    for row in reversed(list(filter(_is_header, islice(rows, HEADER_ROWS)))):
        headings = [child for child in _cells(row) for _ in range(_span(child))]
        if len(headings) == sum(map(_span, cells)):
            heading = headings[sum(map(_span, cells[: cells.index(cell)]))]
            if text := markup_text(heading.page.data[heading.start : heading.end]):
                return text
    return None


def _is_header(row: ElementNode) -> bool:
    cells = _cells(row)
    names = " ".join(node.attributes.get("class", "") for node in (row, *cells[:1]))
    is_named = row.parent is not None and (row.parent.name == "thead" or "head" in names.lower())
    bold = sum(cell.name == "th" or bool(_BOLD.search(cell.page.folded, cell.start, cell.end)) for cell in cells)
    return len(cells) > 1 and (is_named or bold > 0.7 * len(cells))


def _cells(row: ElementNode) -> list[ElementNode]:
    return [child for child in row.children if isinstance(child, ElementNode) and child.name in ("td", "th")]


def _span(cell: ElementNode) -> int:
    span = cell.attributes.get("colspan", "")
    return min(max(int(span), 1), 100) if span.isdecimal() and len(span) < 5 else 1
