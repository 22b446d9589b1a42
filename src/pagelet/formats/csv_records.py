"""CSV (RFC 4180) in UTF-8. A list is JSON in its cell.

A partial run lacks the line break after its last row. The RFC allows that, so other readers see only the records.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from pagelet.changes import Version
from pagelet.changes.models import FACILITATOR, ID, URL
from pagelet.formats.csv_dialect import SAMPLE_LINES, sniff
from pagelet.formats.json_records import decode, encode
from pagelet.formats.writer_base import Writer
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import binding_keys, with_keys
from pagelet.wrapper.output_schema import text_of

PARTIAL = "# partial run: "  # Version 0.1.0 ended a partial run with such a row for each reason.
UNFINISHED = "the CSV file has no line break at its end, which marks a run that was partial, stopped or cut off"
LONGEST_CELL = 2**31 - 1
MAX_TITLE_ROWS = 10
_OWN_HEADER = re.compile(r'[,;\t] ?"?_url"?(?:[,;\t]|\s*$)')

# What a spreadsheet would run as a formula gets a leading apostrophe. So does text that already looks
# escaped, or like a partial-run row, so that reading gives back exactly what was written.
_NUMBER = r"-?[0-9][0-9.,]*\Z"
_FORMULA = rf"[\t\r\n]|\s*[=+\-@＝＋－＠]|{PARTIAL}"
_NEEDS_ESCAPE = re.compile(rf"(?!{_NUMBER})'*(?:{_FORMULA}|{_NUMBER})")
_ESCAPED = re.compile(rf"'+(?:{_FORMULA}|{_NUMBER})")


class CsvWriter(Writer):
    def begin(self, first: Record) -> None:
        shape = self.schema.record
        keys = [f"_{key.name}" for key in binding_keys(shape)]
        self.columns = list(dict.fromkeys([*(field.name for field in shape.fields), *self.schema.about, *keys]))
        self.typed = [(index, field) for index, field in enumerate(shape.fields) if field.type]
        self.rows = csv.writer(_Utf8Writer(self.write_line))
        self.rows.writerow(map(_cell, self.columns))

    def add(self, record: Record) -> None:
        cells = list(map(_cell, map(with_keys(self.schema.record, record).get, self.columns)))
        for index, field in self.typed:
            if field.is_unconverted(record.get(field.name)) and re.match(_NUMBER, cells[index]):
                cells[index] = f"'{cells[index]}"
        self.rows.writerow(cells)

    def end(self, reasons: Sequence[str]) -> None:
        if not reasons:
            self.end_last_line()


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
    if not name.startswith((ID, FACILITATOR)) or not isinstance(key, str):
        return False
    sources = [value for _, value in others if isinstance(value, str) and value.startswith(key)]
    return bool(sources) and key not in sources


class _Utf8Writer:
    """The `write` method that `csv.writer` needs, and calls once for each row."""

    def __init__(self, write_line: Callable[[bytes], None]) -> None:
        self._write_line = write_line

    def write(self, text: str) -> None:
        self._write_line(text.encode(errors="replace"))


def _cell(value: object) -> str:
    if value is None or value == []:
        return ""
    text = encode(value).decode() if isinstance(value, list | dict) else text_of(value)
    return f"'{text}" if _NEEDS_ESCAPE.match(text) else text


def _rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The non-empty rows, with their line numbers."""
    head = list(islice(lines, SAMPLE_LINES))
    # Rows above the header are skipped only in our own files, whose header has a `_url` column.
    filled = [index for index, line in enumerate(head) if line.strip()][: MAX_TITLE_ROWS + 1]
    title_lines = next((index for index in filled if _OWN_HEADER.search(head[index])), 0)
    head[:title_lines] = ["\n"] * title_lines
    delimiter, start = sniff(head, skip_titles=False)
    rows = csv.reader(chain(head[start:], lines), delimiter=delimiter or ",", strict=True, skipinitialspace=True)
    try:
        yield from ((start + rows.line_num, row) for row in rows if any(map(str.strip, row)))
    except csv.Error as error:
        raise ValueError(f"line {start + rows.line_num}: {error}") from error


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
