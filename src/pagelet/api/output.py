"""Writes records to files and data frames."""

import warnings
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from importlib import import_module
from itertools import chain
from typing import Any

from msgspec.structs import replace

from pagelet import formats
from pagelet.api.crawling import Crawl
from pagelet.api.wrapper import Wrapper
from pagelet.changes import Diff
from pagelet.errors import PageletError
from pagelet.file_path import FilePath
from pagelet.formats.writer_base import batched
from pagelet.web import Run
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import values_at
from pagelet.wrapper.output_schema import Field, Schema, schema_of
from pagelet.wrapper.type_conversion import ValueType

_TYPES: dict[type, ValueType] = {Decimal: "decimal", float: "decimal", int: "integer", date: "date"}


class PartialRunWarning(UserWarning):
    """Some records or values are missing."""


def write(
    records: Iterable[Record] | Diff, path: FilePath, format: str | None = None, wrapper: Wrapper | None = None
) -> None:
    """Write a run, or any records, in the format that the file's ending names.

    A run knows its fields, keys and types. Other records get them from `wrapper`, or else from their values.
    A diff is written as a report of changes: text, JSON Lines, an XML delta or HTML.
    """
    if isinstance(records, Diff):
        from pagelet.formats.reports import write_report

        write_report(records, path, format)
        return
    if isinstance(records, Crawl):
        records.write(path, format)
    else:
        records, schema = _with_schema(records, wrapper)
        formats.write_records(batched(records), path, format, schema, lambda: _reasons(records))
    warn_if_partial(_reasons(records), stacklevel=3)


def to_arrow(records: Iterable[Record], wrapper: Wrapper | None = None) -> Any:
    """A `pyarrow.Table` with the columns that a Parquet file would have. A partial run gives a warning."""
    return _table(records, wrapper)


def to_pandas(records: Iterable[Record], wrapper: Wrapper | None = None) -> Any:
    """As `to_arrow`, a `pandas.DataFrame`. Integers stay integers where some are missing."""
    pandas = _library("pandas")
    integers = {"int64": pandas.Int64Dtype()}
    return _table(records, wrapper).to_pandas(date_as_object=False, types_mapper=lambda kind: integers.get(str(kind)))


def to_polars(records: Iterable[Record], wrapper: Wrapper | None = None) -> Any:
    """As `to_arrow`, a `polars.DataFrame`."""
    return _library("polars").DataFrame(_table(records, wrapper))


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise PageletError(f"This needs {name}, which is not installed. Run: pip install {name} pyarrow") from error


def _table(records: Iterable[Record], wrapper: Wrapper | None) -> Any:
    from pagelet.formats import arrow

    records, schema = _with_schema(records, wrapper)
    table = arrow.table_of(records, schema, lambda: _reasons(records))
    warn_if_partial(_reasons(records), stacklevel=4)
    return table


def _with_schema(records: Iterable[Record], wrapper: Wrapper | None) -> tuple[Iterable[Record], Schema]:
    if isinstance(records, Run):
        return records, records.schema if isinstance(records, Crawl) else schema_of(records.blueprint.catalog)
    records = list(records)
    about = tuple(name for name in dict.fromkeys(chain.from_iterable(records)) if name.startswith("_"))
    schema = (
        schema_of(wrapper.blueprint.catalog)
        if wrapper
        else Schema(record=Field(name="record", fields=_fields_in(records)))
    )
    return records, replace(schema, about=about)


def _fields_in(items: Sequence[Record]) -> tuple[Field, ...]:
    """The shape of records that came with no catalog."""
    found = []
    for name in (name for name in dict.fromkeys(chain.from_iterable(items)) if not name.startswith("_")):
        values, inner = [item.get(name) for item in items], list[Record]()
        if repeated := any(issubclass(kind, list) for kind in set(map(type, values))):
            values = values_at(items, (name,))
            inner = [value for value in values if isinstance(value, dict)]
        types = set() if inner else set(map(type, values))
        kind = next((kind for python_type, kind in _TYPES.items() if python_type in types), None)
        found.append(Field(name=name, repeated=repeated, type=kind, fields=_fields_in(inner)))
    return tuple(found)


def _reasons(records: Iterable[Record]) -> list[str]:
    return records.report.reasons if isinstance(records, Run) else []


def warn_if_partial(reasons: Sequence[str], stacklevel: int) -> None:
    """A warning is needed because the caller may not have kept the run and its report."""
    if reasons:
        more = f", and {len(reasons) - 1:,} more in the run's `report.skipped`" if reasons[1:] else ""
        warnings.warn(f"The run is partial. {reasons[0]}{more}.", PartialRunWarning, stacklevel)
