"""Tells the cells of a row, which are one record's fields, from those of a grid, which are a record each.

An example with one value leaves that open, since any cell has an element for it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from math import log, sqrt
from statistics import fmean, pvariance

from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.sibling_runs import period_of
from pagelet.learning.value_features import url_prefix
from pagelet.page.element_tree import ElementNode, Outline, elements_in
from pagelet.page.table_grid import cells_of
from pagelet.rules.context_steps import grid_of

MAX_LEVELS = 4  # From an item up to its row.
LEAST_ROWS = 3
DIFFERENT = 4  # Welch's t from which two columns hold different things.
LEAST_VARIANCE = 0.05  # A few equal values prove little.
FILLED = 0.8  # The share of a table's rows that have an item in a field's column.

_Columns = dict[tuple[int, ...], list[Parent]]


def in_other_columns(example: Parent, items: Sequence[Parent]) -> set[Parent]:
    """The items that are further fields of the example's list. None are if its columns are all alike."""
    for levels, node in enumerate(islice(example.node.lineage(), MAX_LEVELS), 1):
        if node.parent is None:
            break
        columns: _Columns = defaultdict(list)
        for item in items:
            columns[_position(item, levels)].append(item)
        own = columns.pop(_position(example, levels), [])
        others = [column for column in columns.values() if 2 * len(column) >= len(own) > 1]
        different = sum(_differ(example, own, column) for column in others) if len(own) >= LEAST_ROWS else 0
        if others and (2 * different >= len(others) or _has_headings(node, own)):
            return {item for column in columns.values() for item in column}
    return set()


def _position(item: Parent, levels: int) -> tuple[int, ...]:
    """Where the item stands in the element that is this many levels above it."""
    lineage = islice(item.node.lineage(), levels)
    return tuple(_indices(item.outline, node.parent)[node] for node in lineage if node.parent)


@lru_cache(1024)
def _indices(outline: Outline, row: ElementNode) -> dict[ElementNode, int]:
    """Each child's column. They begin again with each record, if there are several."""
    grid, period = grid_of(row) if row.name == "tr" else None, period_of(outline, row)
    indices = {
        node: grid.origin[node][1] if grid and node in grid.origin else index
        for index, node in enumerate(elements_in(row))
    }
    return {node: index % period for node, index in indices.items()} if period else indices


def _has_headings(cell: ElementNode, column: Sequence[Parent]) -> bool:
    """Whether the cell's table has column headings. A calendar has too, but few of its cells have one item."""
    if cell.name != "td" or not (grid := grid_of(cell)):
        return False
    is_headed = any(sum(other.name == "th" for other in cells_of(row)) > 1 for row in grid.rows[:2])
    return is_headed and len(column) >= FILLED * (len(grid.rows) - 2)


def _differ(example: Parent, first: Sequence[Parent], second: Sequence[Parent]) -> bool:
    for own, other in zip(_features(example, first), _features(example, second), strict=True):
        error = sqrt(sum(max(pvariance(values), LEAST_VARIANCE) / len(values) for values in (own, other)))
        if abs(fmean(own) - fmean(other)) >= DIFFERENT * error:
            return True
    return False


def _features(example: Parent, column: Sequence[Parent]) -> list[list[float]]:
    """The items' lengths, and whether each has digits, recurs, and links where the example does."""
    texts = [" ".join(run.text for run in item.runs) for item in column]
    counts = Counter(texts)
    return [
        [log(1 + len(text)) for text in texts],
        [float(any(map(str.isdigit, text))) for text in texts],
        [float(counts[text] > 1) for text in texts],
        [float(link_prefix(item) == link_prefix(example)) for item in column],
    ]


def link_prefix(item: Parent) -> str:
    return next((url_prefix(node) for node in item.nodes if node.name == "a"), "")
