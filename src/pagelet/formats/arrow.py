"""Records as Arrow batches, and Parquet files of them. Lists stay lists, to any depth.

The metadata key `pagelet` has the format version and the reasons why the run was partial.
"""

from collections.abc import Collection, Sequence
from itertools import accumulate, chain
from typing import Any

from pagelet.errors import MissingExtraError
from pagelet.formats.json_records import encode
from pagelet.formats.typed_columns import FORMAT, OutputColumn, columns_of
from pagelet.formats.writer_base import BatchWriter
from pagelet.wrapper.catalog import Record

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise MissingExtraError("A Parquet file or a data frame", "parquet") from error

_TYPES = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64(), "date": pa.date32()}
_ROW_GROUP = 32_000_000  # Bytes before compression.


def batch_of(columns: Sequence[OutputColumn], items: Sequence[Record]) -> Any:
    return pa.record_batch({column.name: _array(column, items) for column in columns})


def table_of(batches: Sequence[Any], reasons: Sequence[str]) -> Any:
    return pa.Table.from_batches(batches).replace_schema_metadata(_metadata(reasons))


def without_rows(file: bytes, rows: Collection[int], count: int) -> bytes | None:
    """A Parquet file less some of its rows, or None if it does not have `count` rows."""
    table = pq.ParquetFile(pa.BufferReader(file)).read()
    if len(table) != count:
        return None
    output = pa.BufferOutputStream()
    pq.write_table(table.filter([row not in rows for row in range(count)]), output, compression="zstd")
    return bytes(output.getvalue())


def _metadata(reasons: Sequence[str]) -> dict[str, bytes]:
    return {"pagelet": encode({"format": FORMAT, "partial": reasons})}


def _array(column: OutputColumn, items: Sequence[Record]) -> Any:
    cells = column.cells(items)
    if not column.columns:
        return pa.array(cells, pa.list_(_TYPES[column.kind]) if column.repeated else _TYPES[column.kind])
    offsets = pa.array(accumulate(map(len, cells), initial=0), pa.int32())
    return pa.ListArray.from_arrays(offsets, batch_of(column.columns, list(chain(*cells))).to_struct_array())


class ParquetWriter(BatchWriter):
    def begin(self, first: Record) -> None:
        self.columns = columns_of(self.schema.record, self.schema.about)
        self.group: list[Any] = []
        # A stored Arrow schema would hide the metadata that is added at the end from `read_table`.
        file = pq.ParquetWriter(self.stream, batch_of(self.columns, []).schema, compression="zstd", store_schema=False)
        self.file = self.resources.enter_context(file)

    def add_batch(self, records: Sequence[Record]) -> None:
        self.group.append(batch_of(self.columns, records))
        if sum(batch.nbytes for batch in self.group) >= _ROW_GROUP:
            self._write_group()

    def finalise(self, reasons: Sequence[str]) -> None:
        if self.group:
            self._write_group()
        self.file.add_key_value_metadata(_metadata(reasons))

    def _write_group(self) -> None:
        self.file.write_table(pa.Table.from_batches(self.group))
        self.group = []
