"""Joins columns that are one field in two builds of record: no record has both, and they look alike.

The headings of a table's columns.

One field's values in each record, and where on the page they are.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import log
from statistics import fmean
from typing import Literal, NamedTuple

from pagelet.discovery.value_types import value_type_of
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.value_features import overlap, shape_of
from pagelet.page.outline import ElementNode
from pagelet.page.text import markup_text

HEADER_ROWS = 5  # How far down a table its header may be.

_BOLD = re.compile(rb"<(?:b|strong)[ >]")
WEIGHTS = {
    "same_label": 1.0,
    "same_classes": 0.5,
    "same_ancestors": 0.8,
    "same_shape": 0.3,
    "same_place": 0.3,  # The very same elements around values that all differ, as titles do.
    "telling_kind": 0.4,
    "other_length": -0.2,
}
LEAST_FIT = 1.0
MOST_COMPARED = 60  # The fullest columns of a kind. A portal's front page has thousands.


class Cell(NamedTuple):
    text: str
    box: VisibleNode
    at: int


@dataclass(eq=False)
class DiscoveredColumn:
    form: Literal["text", "link", "image"]
    label: str | None = None
    cells: dict[int, list[Cell]] = field(default_factory=dict)  # By record.
    header: str | None = None

    @cached_property
    def values(self) -> list[Cell]:
        """The first of each cell."""
        return [cell[0] for cell in self.cells.values()]

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(value.text for value in cell) for cell in self.cells.values()]

    @cached_property
    def kind(self) -> str | None:
        return value_type_of([value.text for value in self.values]) if self.form == "text" else self.form

    @cached_property
    def variety(self) -> float:
        """0 if all its values are the same, as `vote` and `votes` are; 1 if all differ."""
        return (len({text.removesuffix("s") for text in self.texts}) - 1) / max(1, len(self.texts) - 1)

    @cached_property
    def length(self) -> float:
        return fmean(map(len, self.texts))

    @cached_property
    def repeated(self) -> bool:
        return any(cell[1:] for cell in self.cells.values())

    def example_of(self, row: int) -> Annotation:
        """One record's values, as the learner takes them."""
        return Annotation(
            tuple(Mark(value.text, value.at) for value in self.cells.get(row, ())), repeated=self.repeated
        )


def header_of(column: DiscoveredColumn) -> str | None:
    """The heading above a column's values, if they are in a table that has one."""
    box = column.values[len(column.values) // 2].box
    cell = next((node for node in box.node.lineage() if node.name in ("td", "th")), None)
    table = cell and next((node for node in cell.lineage() if node.name == "table"), None)
    if not cell or not cell.parent or not table or _is_header(cell.parent):
        return None
    cells = _cells(cell.parent)
    rows = (node for node in box.outline.nodes_in(table.start, cell.parent.tag) if node.name == "tr")
    for row in reversed(list(filter(_is_header, islice(rows, HEADER_ROWS)))):
        headings = [one for one in _cells(row) for _ in range(_span(one))]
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
    return [one for one in row.children if isinstance(one, ElementNode) and one.name in ("td", "th")]


def _span(cell: ElementNode) -> int:
    span = cell.attributes.get("colspan", "")
    return min(max(int(span), 1), 100) if span.isdecimal() and len(span) < 5 else 1


class _ColumnFeatures(NamedTuple):
    element: tuple[str, ...]
    ancestors: frozenset[str]
    shape: frozenset[str]
    length: float
    is_varied: bool


def merge_columns(columns: list[DiscoveredColumn]) -> list[DiscoveredColumn]:
    kinds: dict[object, dict[DiscoveredColumn, _ColumnFeatures]] = {}
    kept: dict[DiscoveredColumn, DiscoveredColumn] = {}  # Each column, with what it has become.
    for column in sorted(columns, key=lambda column: -len(column.cells)):
        peers = kinds.setdefault((column.form, column.label, column.header, column.kind), {})
        look = _look(column)
        fits = {
            one: _fit(column, look, other)
            for one, other in peers.items()
            if kept[one].cells.keys().isdisjoint(column.cells)
        }
        twin = max(fits, key=fits.__getitem__, default=None)
        if twin and fits[twin] >= LEAST_FIT:
            kept[twin] = replace(twin, cells=dict(sorted((kept[twin].cells | column.cells).items())))
            continue
        kept[column] = column
        if len(peers) < MOST_COMPARED:
            peers[column] = look
    return list(kept.values())


def _look(column: DiscoveredColumn) -> _ColumnFeatures:
    node = column.values[0].box.node
    ancestors = frozenset(f"{one.name}.{name}" for one in list(node.lineage())[:3] for name in (*one.classes, ""))
    shape = frozenset[str]().union(*map(shape_of, column.texts[:5]))
    return _ColumnFeatures((node.name, *node.classes), ancestors, shape, column.length, column.variety > 0.8)


def _fit(column: DiscoveredColumn, one: _ColumnFeatures, other: _ColumnFeatures) -> float:
    same_element = one.element == other.element
    signals = {
        "same_label": bool(column.label or column.header),
        "same_classes": same_element and len(one.element) > 1,
        "same_ancestors": overlap(one.ancestors, other.ancestors),
        "same_shape": overlap(one.shape, other.shape),
        "same_place": same_element and one.ancestors == other.ancestors and one.is_varied and other.is_varied,
        "telling_kind": column.kind in ("price", "date"),
        "other_length": abs(log(one.length / other.length)),
    }
    return sum(WEIGHTS[name] * amount for name, amount in signals.items())
