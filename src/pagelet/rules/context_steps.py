"""The steps that may leave the parent's span: to a table's other cells, to an ancestor, or to what stands before it.

All but `Before` need the page's outline. It is built on first use, so a wrapper without these steps never pays for it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from pagelet.page import Page
from pagelet.page.element_tree import ElementNode, Outline
from pagelet.page.table_grid import TableGrid, cells_of, enclosing
from pagelet.rules.landmark_search import Search
from pagelet.rules.steps import CompiledStep
from pagelet.rules.token_search import Place

CONTEXT_VERBS = frozenset({"Before", "Ancestor", "Column", "Row", "EachColumn"})
CACHED_PAGES = 2  # The items of one page are read together, so few pages are in use at once.

_Select = Callable[[Page, ElementNode], Iterable[ElementNode | None]]
_outline = lru_cache(CACHED_PAGES)(Outline)
_grid = lru_cache(8 * CACHED_PAGES)(TableGrid)


def grid_of(node: ElementNode) -> TableGrid | None:
    """The grid of the innermost table that holds the element."""
    table = enclosing(node, "table")
    return _grid(table) if table else None


def before(then: CompiledStep) -> CompiledStep:
    """Everything on the page before the span."""
    return lambda page, tag, start, end, out: then(page, -1, 0, start if tag < 0 else tag, out)


def indexed_back_to(search: Search, then: CompiledStep) -> CompiledStep:
    """`BackTo` after `Before`. The page is searched once, since a search for each item would take quadratic time."""

    @lru_cache(CACHED_PAGES)
    def places(page: Page) -> list[Place]:
        found: list[Place] = []
        while place := search(page, found[-1][2] if found else 0, len(page.data)):
            found.append(place)
        return found

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        found = places(page)
        index = bisect_left(found, end + 1, key=lambda place: place[2]) - 1
        return index >= 0 and found[index][0] >= start and then(page, found[index][1], found[index][2], end, out)

    return run


def ancestor(match: Callable[[Page, int], int], then: CompiledStep) -> CompiledStep:
    """The nearest matching element around the span."""

    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        around = _outline(page).holder(start if tag < 0 else tag, end).lineage()
        node = next((node for node in around if node.tag >= 0 and match(page, node.tag) >= 0), None)
        return node and then(page, node.tag, node.start, node.end, out)

    return run


def column(number: int, then: CompiledStep) -> CompiledStep:
    """The cell that covers this column in the span's row."""

    def select(page: Page, node: ElementNode) -> Iterable[ElementNode | None]:
        if (row := enclosing(node, "tr")) and (grid := grid_of(row)) and row in grid.row_number:
            yield grid.cell(grid.row_number[row], number - 1)

    return _step(select, then)


def each_column(number: int, then: CompiledStep) -> CompiledStep:
    """List iteration for records in columns: the cells of the span's row, from this column on."""

    def select(page: Page, node: ElementNode) -> Iterable[ElementNode | None]:
        if (row := enclosing(node, "tr")) and (grid := grid_of(row)):
            yield from (cell for cell in cells_of(row) if cell in grid.origin and grid.origin[cell][1] >= number - 1)

    return _step(select, then)


def row(search: Search | None, offset: int, then: CompiledStep) -> CompiledStep:
    """The cell in the span's column, in the row whose first cell has the landmark, or else `offset` rows further on."""

    def select(page: Page, node: ElementNode) -> Iterable[ElementNode | None]:
        if (cell := enclosing(node, "td", "th")) and (grid := grid_of(cell)) and cell in grid.origin:
            own_row, own_column = grid.origin[cell]
            if search is None:
                yield grid.cell(own_row + offset, own_column)
                return
            for number in range(len(grid.rows)):
                # The landmark may end with the cell's end tag.
                if (head := grid.cell(number, 0)) and search(page, head.tag, head.end + len(b"</td>")):
                    yield grid.cell(number, own_column)
                    return

    return _step(select, then)


def _step(select: _Select, then: CompiledStep) -> CompiledStep:
    def run(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
        outline = _outline(page)
        own = outline.node_at(start if tag < 0 else tag) or outline.holder(start, end)
        for node in filter(None, select(page, own)):
            if result := then(page, node.tag, node.start, node.end, out):
                return result
        return None

    return run
