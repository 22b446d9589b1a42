"""Merges columns that are one field in two record layouts: no record has both, and their features are similar."""

from dataclasses import replace
from typing import NamedTuple

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.page.features import overlap, shape_of
from pagelet.page.semantics import RANKED_HEADINGS, is_struck_out
from pagelet.page.table_grid import enclosing

WEIGHTS = {
    "same_label": 1.0,
    "same_classes": 0.5,
    "same_ancestors": 0.8,
    "same_shape": 0.3,
    "specific_type": 0.4,
    "both_headings": 0.75,  # Of any rank, since a featured record has a larger one.
}
MIN_FIT = 1.0
MAX_COMPARED = 60  # The fullest columns of each kind to compare. A portal's front page has thousands.


class _ColumnFeatures(NamedTuple):
    element: tuple[str, ...]
    ancestors: frozenset[str]
    shape: frozenset[str]
    is_heading: bool


def merge_columns(columns: list[DiscoveredColumn]) -> list[DiscoveredColumn]:
    kinds: dict[object, dict[DiscoveredColumn, _ColumnFeatures]] = {}
    kept: dict[DiscoveredColumn, DiscoveredColumn] = {}  # Each column, with what it has become.
    for column in sorted(columns, key=lambda column: -len(column.cells)):
        peers = kinds.setdefault((column.form, column.label, column.header, column.kind, _is_struck(column)), {})
        features = _features_of(column)
        fits = {
            peer: _fit(column, features, other)
            for peer, other in peers.items()
            if kept[peer].cells.keys().isdisjoint(column.cells)
        }
        best = max(fits, key=fits.__getitem__, default=None)
        if best and fits[best] >= MIN_FIT:
            kept[best] = replace(best, cells=dict(sorted((kept[best].cells | column.cells).items())))
            continue
        kept[column] = column
        if len(peers) < MAX_COMPARED:
            peers[column] = features
    return list(kept.values())


def _is_struck(column: DiscoveredColumn) -> bool:
    return any(map(is_struck_out, list(column.values[0].box.node.lineage())[:4]))


def _features_of(column: DiscoveredColumn) -> _ColumnFeatures:
    node = column.values[0].box.node
    above = list(node.lineage())[:3]
    ancestors = frozenset(f"{ancestor.name}.{name}" for ancestor in above for name in (*ancestor.classes, ""))
    shape = frozenset[str]().union(*map(shape_of, column.texts[:5]))
    return _ColumnFeatures((node.name, *node.classes), ancestors, shape, bool(enclosing(node, *RANKED_HEADINGS)))


def _fit(column: DiscoveredColumn, features: _ColumnFeatures, other: _ColumnFeatures) -> float:
    signals = {
        "same_label": bool(column.label or column.header),
        "same_classes": features.element == other.element and len(features.element) > 1,
        "same_ancestors": overlap(features.ancestors, other.ancestors),
        "same_shape": overlap(features.shape, other.shape),
        "specific_type": column.kind in ("price", "date"),
        "both_headings": features.is_heading and other.is_heading,
    }
    return sum(WEIGHTS[name] * amount for name, amount in signals.items())
