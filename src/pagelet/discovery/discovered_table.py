"""Records with their named columns: the result of discovery before any rule is learned."""

from collections.abc import Sequence
from dataclasses import dataclass

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.columns.extraction import columns_of
from pagelet.discovery.columns.merging import merge_columns
from pagelet.discovery.columns.naming import names_for
from pagelet.discovery.columns.pruning import link_of, pruned, title_of
from pagelet.discovery.table_headers import header_of, plain_headers
from pagelet.discovery.table_shapes import COLUMN, heading_columns
from pagelet.discovery.visible_tree import VisibleNode

MAX_RECORDS = 120  # Records to align. More take longer and rarely add a field.
MAX_COLUMNS = 13  # Columns that the page itself labels may exceed this.


@dataclass(frozen=True)
class DiscoveredTable:
    records: Sequence[VisibleNode]  # The keys of each column's `cells` are indexes into this.
    columns: dict[str, DiscoveredColumn]


def table_of(records: Sequence[VisibleNode]) -> DiscoveredTable:
    every, records = records, records[:: -(-len(records) // MAX_RECORDS)]
    columns = columns_of(records)
    plain = plain_headers(columns, records)
    for column in columns:
        column.header = header_of(column, in_row=records[0].tag == COLUMN) or plain.get(column)
    columns = merge_columns(columns)
    title = title_of(columns, len(records))
    link = link_of(columns, title, len(records))
    first = [column for column in (title, link) if column]
    kept = pruned(columns, len(records), first, MAX_COLUMNS)
    kept.sort(key=lambda column: (column.form != "text", column is not title or bool(column.header)))
    kept += heading_columns(every, records)
    return DiscoveredTable(records, dict(zip(names_for(kept, title, link), kept, strict=True)))
