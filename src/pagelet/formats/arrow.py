"""Records as Arrow batches, and Parquet files of them. Lists stay lists, to any depth.

The metadata key `pagelet` has the format version and the reasons why the run was partial.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any

from pagelet.errors import MissingExtraError
from pagelet.formats.json_records import encode
from pagelet.formats.typed_columns import FORMAT, Lineage, OutputColumn, columns_of
from pagelet.formats.writer_base import Writer, batched
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise MissingExtraError("A Parquet file or a data frame", "parquet") from error

_TYPES = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64(), "date": pa.date32()}
_ROW_GROUP = 32_000_000  # Bytes before compression.


def _batch_of(columns: Sequence[OutputColumn], lineage: Lineage) -> Any:
    return pa.record_batch({name: array for column in columns for name, array in _arrays(column, lineage).items()})


def table_of(records: Iterable[Record], schema: Schema, reasons: Callable[[], Sequence[str]]) -> Any:
    columns = columns_of(schema.record, schema.about)
    batches = [_batch_of(columns, [batch]) for batch in batched(records)] or [_batch_of(columns, [[]])]
    return pa.Table.from_batches(batches).replace_schema_metadata(_metadata(reasons()))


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


def _arrays(column: OutputColumn, lineage: Lineage) -> dict[str, Any]:
    if column.columns:
        lengths, inner = column.inner(lineage)
        return {column.name: _lists(lengths, _batch_of(column.columns, inner).to_struct_array())}
    lengths, values = column.flattened(lineage) if column.repeated else ([], column.values(lineage))
    parts = zip(column.parts, column.cells(values), strict=True)
    arrays = {name: pa.array(cells, _TYPES[kind]) for (name, kind), cells in parts}
    return {name: _lists(lengths, array) for name, array in arrays.items()} if column.repeated else arrays


def _lists(lengths: Sequence[int], values: Any) -> Any:
    return pa.ListArray.from_arrays(pa.array(list(accumulate(lengths, initial=0)), pa.int32()), values)


class ParquetWriter(Writer):
    is_binary = True

    def begin(self, first: Record) -> None:
        self.columns = columns_of(self.schema.record, self.schema.about)
        self.group: list[Any] = []
        self.size = 0
        # A stored Arrow schema would hide the metadata that is added at the end from `read_table`.
        file = pq.ParquetWriter(
            self.stream, _batch_of(self.columns, [[]]).schema, compression="zstd", store_schema=False
        )
        self.file = self.resources.enter_context(file)

    def add(self, records: Sequence[Record]) -> None:
        self.group.append(_batch_of(self.columns, [records]))
        self.size += self.group[-1].get_total_buffer_size()
        if self.size >= _ROW_GROUP:
            self._write_group()

    def end(self, reasons: Sequence[str]) -> None:
        if self.group:
            self._write_group()
        self.file.add_key_value_metadata(_metadata(reasons))

    def _write_group(self) -> None:
        self.file.write_table(pa.Table.from_batches(self.group))
        self.group, self.size = [], 0
