"""Records in files: a streaming writer for each format, and readers for those that `diff` takes."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path

from pagelet.errors import UsageError
from pagelet.formats.writer_base import FormatError, Writer, batched, file_named, replacing
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema

__all__ = ["FORMATS", "FormatError", "Writer", "batched", "format_of", "replacing", "write_records", "writer"]

# Each format's module loads on first use: some need a large library.
_WRITERS = {
    "xml": ("xml_writer", "XmlWriter"),
    "jsonl": ("json_records", "JsonLinesWriter"),
    "json": ("json_records", "JsonWriter"),
    "csv": ("csv_records", "CsvWriter"),
    "xlsx": ("xlsx", "XlsxWriter"),
    "parquet": ("arrow", "ParquetWriter"),
    "sqlite": ("sqlite", "SqliteWriter"),
}
_EXTENSION_ALIASES = {"ndjson": "jsonl", "db": "sqlite", "sqlite3": "sqlite"}
FORMATS = tuple(_WRITERS)


def format_of(path: str | PathLike[str] | None, format: str | None = None) -> str:
    """The requested format, or else the one that the file's extension names. Standard output gets JSON Lines."""
    name = (format or ("jsonl" if path is None else Path(path).suffix[1:])).lower()
    name = _EXTENSION_ALIASES.get(name, name)
    if name not in FORMATS:
        problem = f"There is no format {format!r}" if format else f"The ending of {path} names no format"
        raise UsageError(f"{problem}. Use one of: {', '.join(FORMATS)}.")
    return name


def writer(path: str | PathLike[str] | None, format: str | None, schema: Schema) -> Writer:
    """A context manager that writes records to `path`, or to standard output for None or "-".

    An earlier file is replaced when `finish` is called, and left as it is otherwise.
    """
    target = file_named(path)
    module, name = _WRITERS[format_of(target, format)]
    writer_class: type[Writer] = getattr(import_module(f"{__name__}.{module}"), name)
    return writer_class(target, schema)


def write_records(
    batches: Iterable[Iterable[Record]],
    path: str | PathLike[str] | None,
    format: str | None,
    schema: Schema,
    reasons: Callable[[], Sequence[object]],
) -> None:
    """Write a whole file. `reasons` is called after the last batch, and returns why the records are partial."""
    try:
        with writer(path, format, schema) as output:
            for batch in batches:
                output.write(batch)
            output.finish(reasons())
    except UnicodeEncodeError as error:
        text = error.object[max(0, error.start - 20) : error.end + 20]
        raise FormatError(
            f"Cannot write {text!a}: it has a lone surrogate, which is no character. Remove it."
        ) from None
