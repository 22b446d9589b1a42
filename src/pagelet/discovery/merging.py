"""Joins columns that are one field in two builds of record: no record has both, and they look alike."""

from dataclasses import replace
from math import log
from typing import NamedTuple

from pagelet.discovery.columns import Column
from pagelet.learning.looks import overlap, shape_of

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


class _Look(NamedTuple):
    element: tuple[str, ...]
    ancestors: frozenset[str]
    shape: frozenset[str]
    length: float
    is_varied: bool


def merged(columns: list[Column]) -> list[Column]:
    kinds: dict[object, dict[Column, _Look]] = {}
    kept: dict[Column, Column] = {}  # Each column, with what it has become.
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


def _look(column: Column) -> _Look:
    node = column.values[0].box.node
    ancestors = frozenset(f"{one.name}.{name}" for one in list(node.lineage())[:3] for name in (*one.classes, ""))
    shape = frozenset[str]().union(*map(shape_of, column.texts[:5]))
    return _Look((node.name, *node.classes), ancestors, shape, column.length, column.variety > 0.8)


def _fit(column: Column, one: _Look, other: _Look) -> float:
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
