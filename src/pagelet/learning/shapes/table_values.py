"""Finds an example's values in a table's other rows: in cells that span rows, or in a column that is a record."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from statistics import fmean

from pagelet.learning.parent_spans import Occurrence
from pagelet.page.element_tree import ElementNode, common_ancestor
from pagelet.page.features import bigrams, mask_numbers, overlap, shape_of
from pagelet.page.table_grid import TableGrid, enclosing
from pagelet.page.text import markup_text
from pagelet.rules.context_steps import grid_of

MAX_ROWS = 50  # To compare with the example's.


def in_spanning_cells(places: Mapping[str, Occurrence]) -> set[str]:
    """The fields in cells of earlier rows that reach down into the row of the last value."""
    row = enclosing(list(places.values())[-1].node, "tr")
    if not row or not (grid := grid_of(row)) or row not in grid.row_number:
        return set()
    above = {cell for cell in grid.slots[grid.row_number[row]] if cell and cell.tag < row.tag}
    return {name for name, place in places.items() if not above.isdisjoint(place.node.lineage())}


def in_one_column(
    closest: Mapping[str, Occurrence], seen: Mapping[str, Sequence[Occurrence]]
) -> tuple[frozenset[str], ElementNode | None] | None:
    """If the table's records are its columns: the fields below the example's top row, and that row's first record.

    They are if the values are in one column, and the rows, not the columns, hold values of one kind.
    """
    top = reduce(common_ancestor, (place.node for place in closest.values()))
    if top.name not in ("table", "thead", "tbody", "tfoot") or not (grid := grid_of(top)):
        return None
    # A value such as "Yes" is in several columns, and the closest may be another record's.
    slots = {name: dict(_slots(grid, places, closest[name])) for name, places in seen.items()}
    shared = [column for column in min(slots.values(), key=len) if all(column in found for found in slots.values())]
    if not shared or len(rows := sorted({found[shared[0]] for found in slots.values()})) < 2:
        return None
    own = shared[0]
    if any(len(set(grid.slots[row])) < 2 for row in rows):  # A cell across the table is in no column.
        return None

    def likeness(others: Iterable[tuple[int, tuple[int, int]]]) -> float:
        pairs = ((grid.cell(row, own), grid.cell(*slot)) for row, slot in others)
        return fmean([_likeness(cell, other) for cell, other in pairs if cell and cell is not other] or [0])

    columns = [column for column in range(1, len(grid.slots[rows[0]])) if column != own]
    along = likeness((row, (row, column)) for row in rows for column in columns)
    down = likeness((row, (other, own)) for row in rows for other in range(min(len(grid.rows), MAX_ROWS)))
    has_row_headers = own > 0 and all((head := grid.cell(row, 0)) and head.name == "th" for row in rows[1:])
    in_header = len(rows) == 2 and (cell := grid.cell(rows[0], own)) and cell.name == "th"
    if along < 0.5 or (not has_row_headers and (along <= down or (in_header and along < 0.8))):
        return None
    is_data = not own or (not has_row_headers and likeness((row, (row, 0)) for row in rows) >= 0.9 * along)
    return frozenset(name for name in slots if slots[name][own] != rows[0]), grid.cell(rows[0], 0 if is_data else 1)


def _slots(grid: TableGrid, places: Sequence[Occurrence], closest: Occurrence) -> Iterator[tuple[int, int]]:
    """The columns that the occurrences' cells cover, each with its row. The closest come last."""
    for place in sorted(places, key=lambda place: -abs(place.start - closest.start)):
        if cell := next((node for node in place.node.lineage() if node in grid.origin), None):
            row = grid.origin[cell][0]
            yield from ((column, row) for column, covering in enumerate(grid.slots[row]) if covering is cell)


def _likeness(cell: ElementNode, other: ElementNode | None) -> float:
    if other is None or cell.name != other.name:
        return 0.0
    texts = [markup_text(node.page.data[node.start : node.end]) for node in (cell, other)]
    units = overlap(*(bigrams(mask_numbers(text[:40])) for text in texts))
    # Amounts with the same unit are more alike than other amounts.
    are_amounts = all(any(map(str.isdigit, text)) for text in texts)
    return fmean([overlap(*map(shape_of, texts)), *[units] * are_amounts])
