"""A table as a grid of slots, by the HTML Standard's table model (section 4.9.12)."""

import re

from pagelet.page.element_tree import ElementNode

MAX_COLSPAN, MAX_ROWSPAN = 1000, 65534  # The standard's limits.
_INTEGER = re.compile(r"\s*\+?0*([0-9]{1,9})")
_CELLS = ("td", "th")


class TableGrid:
    """Rows are in source order. Rows and columns count from 0."""

    def __init__(self, table: ElementNode) -> None:
        self.rows = _parts(table, ("tr",))
        self.slots: list[list[ElementNode | None]] = []  # For each row, the cell that covers each column.
        self.row_number = {row: number for number, row in enumerate(self.rows)}
        self.origin: dict[ElementNode, tuple[int, int]] = {}  # Each cell's first row and column.
        reaching: dict[int, tuple[ElementNode, int]] = {}  # By column: a cell from above, and its last row.
        for number, row in enumerate(self.rows):
            if number and _row_group(row) is not _row_group(self.rows[number - 1]):
                reaching = {}
            reaching = {column: above for column, above in reaching.items() if above[1] >= number}
            column = 0
            for cell in cells_of(row):
                while column in reaching:
                    column += 1
                if column >= MAX_COLSPAN:  # Bounds the memory that a page can claim.
                    break
                self.origin[cell] = number, column
                last_row = number + rowspan(cell) - 1
                for covered in range(column, column + colspan(cell)):
                    reaching.setdefault(covered, (cell, last_row))
                column += colspan(cell)
            width = max(reaching, default=-1) + 1
            self.slots.append([reaching[column][0] if column in reaching else None for column in range(width)])

    def cell(self, row: int, column: int) -> ElementNode | None:
        """The cell that covers this slot."""
        return self.slots[row][column] if 0 <= row < len(self.slots) and 0 <= column < len(self.slots[row]) else None


def cells_of(row: ElementNode) -> list[ElementNode]:
    return _parts(row, _CELLS)


def enclosing(node: ElementNode, *names: str) -> ElementNode | None:
    """The element itself or its nearest ancestor that has one of these names."""
    return next((ancestor for ancestor in node.lineage() if ancestor.name in names), None)


def colspan(cell: ElementNode) -> int:
    found = _INTEGER.match(cell.attributes.get("colspan", ""))
    return min(int(found[1]) or 1, MAX_COLSPAN) if found else 1


def rowspan(cell: ElementNode) -> int:
    """A value of 0 reaches to the end of the row group."""
    found = _INTEGER.match(cell.attributes.get("rowspan", ""))
    return min(int(found[1]) or MAX_ROWSPAN, MAX_ROWSPAN) if found else 1


def _row_group(row: ElementNode) -> ElementNode | None:
    return enclosing(row, "thead", "tbody", "tfoot", "table")


def _parts(node: ElementNode, names: tuple[str, ...]) -> list[ElementNode]:
    """The outermost elements with these names, also inside row groups or a stray `form`, but not in inner tables."""
    found, waiting = [], node.children[::-1]
    while waiting:
        if isinstance(child := waiting.pop(), ElementNode):
            if child.name in names:
                found.append(child)
            elif child.name != "table":
                waiting += child.children[::-1]
    return found
