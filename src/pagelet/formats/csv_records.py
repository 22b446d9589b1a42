"""CSV (RFC 4180) in UTF-8. A list is JSON in its cell.

A partial run lacks the line break after its last row. The RFC allows that, so other readers see only the records.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any, BinaryIO

import msgspec

from pagelet.changes import Version
from pagelet.changes.models import FACILITATOR, ID, OWN_LINK, URL, is_key
from pagelet.formats.csv_dialect import SAMPLE_LINES, rows_of
from pagelet.formats.json_records import decode, encode
from pagelet.formats.typed_columns import OutputColumn, columns_of
from pagelet.formats.writer_base import Writer
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import text_of

PARTIAL = "# partial run: "  # Version 0.1.0 ended a partial run with such a row for each reason.
UNFINISHED = "the CSV file has no line break at its end, which marks a run that was partial, stopped or cut off"
LONGEST_CELL = 2**31 - 1
MAX_TITLE_ROWS = 10
_OWN_NAMES = {name.lower(): name for name in (ID, URL, OWN_LINK, *(f"{FACILITATOR}{n}" for n in range(1, 10)))}
_OWN_HEADER = re.compile(r'[,;\t] ?"?_url"?(?:[,;\t]|\s*$)', re.I)

# What a spreadsheet would run as a formula gets a leading apostrophe. So does text that already looks
# escaped, or like a partial-run row, so that reading gives back exactly what was written.
_NUMBER = r"-?[0-9][0-9.,]*\Z"
_FORMULA = rf"[\t\r\n]|\s*[=+\-@＝＋－＠]|{PARTIAL}"
_NEEDS_ESCAPE = re.compile(rf"(?!{_NUMBER})'*(?:{_FORMULA}|{_NUMBER})")
_MAY_NEED_ESCAPE = re.compile(rf"\0(?:'|{_FORMULA})")  # In a column whose cells each follow a NUL.
_ESCAPED = re.compile(rf"'+(?:{_FORMULA}|{_NUMBER})")


class CsvWriter(Writer):
    def begin(self, first: Record) -> None:
        shape = self.schema.record
        self.columns = columns_of(shape, self.schema.about)
        self.with_keys = key_adder(shape) if any(field.fields for field in shape.fields) else None
        self._write_rows([[_escaped(column.name) for column in self.columns]])

    def add(self, records: Sequence[Record]) -> None:
        lineage = [list(map(self.with_keys, records)) if self.with_keys else records]
        self._write_rows(zip(*(_cells(column, column.values(lineage)) for column in self.columns), strict=True))

    def end(self, reasons: Sequence[str]) -> None:
        if not reasons:
            self.end_last_line()

    def _write_rows(self, rows: Iterable[Sequence[str]]) -> None:
        csv.writer(text := io.StringIO()).writerows(rows)
        self.write_lines(text.getvalue().encode(errors="replace"))


def read_csv(stream: BinaryIO) -> Version:
    """Reads every value as text. The delimiter is detected, since a spreadsheet may have saved the file."""
    csv.field_size_limit(LONGEST_CELL)
    last_line = ""

    def lines(text: Iterator[str]) -> Iterator[str]:
        nonlocal last_line
        for line in text:
            yield (last_line := line)

    with io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
        rows = _rows(lines(text))
        _, header = next(rows, (0, []))
        names = [_unescaped(name) for name in header]
        if URL.upper() in names or URL.title() in names:  # Someone has changed the header's letter case.
            names = [name and _OWN_NAMES.get(name.lower(), name) for name in names]
        while names and not names[-1]:
            names.pop()
        if not names or None in names or len(set(names)) < len(names):
            raise ValueError("its first row has to name each column once")
        records, reasons = [], []
        for line, row in rows:
            if row[0].startswith(PARTIAL):
                reasons.append(row[0].removeprefix(PARTIAL))
            elif len(row) < len(names) or any(row[len(names) :]):
                raise ValueError(f"line {line} has {len(row)} cells, but the first row names {len(names)}")
            else:
                records.append({name or "": _value(cell) for name, cell in zip(names, row, strict=False)})
    if URL in names and not reasons and not last_line.endswith(("\n", "\r")):
        reasons.append(UNFINISHED)
        if records and _ends_in_cut_key(records[-1]):
            records.pop()
    return Version(records, tuple(reasons))


def _ends_in_cut_key(record: Record) -> bool:
    """A key copies a field. One that was cut short would make its record look new."""
    *others, (name, key) = record.items()
    if not is_key(name) or not isinstance(key, str):
        return False
    sources = [value for _, value in others if isinstance(value, str) and value.startswith(key)]
    return bool(sources) and key not in sources


def _cells(column: OutputColumn, values: list[Any]) -> list[str]:
    types = set(map(type, values))
    texts = values if types == {str} else list(map(str if types <= {int, date} else _text, values))
    if _MAY_NEED_ESCAPE.search("\0".join(["", *texts])):
        texts = list(map(_escaped, texts))
    if column.kind != "text" and str in types:  # Text that was not converted must not pass for a number.
        pairs = zip(values, texts, strict=True)
        return [f"'{text}" if isinstance(value, str) and re.match(_NUMBER, text) else text for value, text in pairs]
    return texts


def _text(value: object) -> str:
    if isinstance(value, (list, dict)):
        return "" if value == [] else encode(value).decode()
    return "" if value is None else text_of(value)


def _escaped(text: str) -> str:
    return f"'{text}" if _NEEDS_ESCAPE.match(text) else text


def _rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The non-empty rows, with their line numbers."""
    head = list(islice(lines, SAMPLE_LINES))
    # Rows above the header are skipped only in our own files, whose header has a `_url` column.
    filled = [index for index, line in enumerate(head) if line.strip()][: MAX_TITLE_ROWS + 1]
    title_lines = next((index for index in filled if _OWN_HEADER.search(head[index])), 0)
    head[:title_lines] = ["\n"] * title_lines
    return rows_of(chain(head, lines), skip_titles=False, strict=True)


def _unescaped(cell: str) -> str | None:
    return (cell[1:] if _ESCAPED.match(cell) else cell).strip(" ") or None


def _value(cell: str) -> object:
    text = _unescaped(cell)
    if text and text[0] == "[":
        try:
            value = decode(text)
        except msgspec.DecodeError:
            return text
        if value and encode(value).decode() == text:
            return value
    return text
