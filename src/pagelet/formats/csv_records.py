"""CSV (RFC 4180) in UTF-8. A list is JSON in its cell, and a partial run ends with a row for each reason."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from pagelet.changes import Version
from pagelet.formats.files import Writer
from pagelet.formats.json_records import decode, encode
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.keys import binding_keys, with_keys
from pagelet.wrapper.schema import text_of

PARTIAL = "# partial run: "
LONGEST_CELL = 2**31 - 1
MOST_TITLE_ROWS = 10
_OWN_HEADER = re.compile(r'[,;\t] ?"?_url"?(?:[,;\t]|\s*$)')

# What a spreadsheet would run as a formula gets a leading apostrophe. So does text that already looks
# guarded, or like our last row, so that reading gives back exactly what was written.
_NUMBER = r"-?[0-9][0-9.,]*\Z"
_FORMULA = rf"[\t\r\n]|\s*[=+\-@＝＋－＠]|{PARTIAL}"
_NEEDS_GUARD = re.compile(rf"(?!{_NUMBER})'*(?:{_FORMULA}|{_NUMBER})")
_GUARDED = re.compile(rf"'+(?:{_FORMULA}|{_NUMBER})")


class CsvWriter(Writer):
    def begin(self, first: Record) -> None:
        shape = self.schema.record
        keys = [f"_{key.name}" for key in binding_keys(shape)]
        self.columns = list(dict.fromkeys([*(field.name for field in shape.fields), *self.schema.about, *keys]))
        self.typed = [(place, field) for place, field in enumerate(shape.fields) if field.type]
        self.rows = csv.writer(_Utf8(self.stream))
        self.rows.writerow(map(_cell, self.columns))

    def add(self, record: Record) -> None:
        cells = list(map(_cell, map(with_keys(self.schema.record, record).get, self.columns)))
        for place, field in self.typed:
            if field.is_unconverted(record.get(field.name)) and re.match(_NUMBER, cells[place]):
                cells[place] = f"'{cells[place]}"
        self.rows.writerow(cells)

    def end(self, reasons: Sequence[str]) -> None:
        self.rows.writerows([PARTIAL + reason, *[""] * (len(self.columns) - 1)] for reason in reasons)


def read_csv(stream: BinaryIO) -> Version:
    """Every value is text. Commas, semicolons or tabs separate them, as a spreadsheet may have saved the file."""
    csv.field_size_limit(LONGEST_CELL)
    with io.TextIOWrapper(stream, "utf-8-sig", newline="") as lines:
        rows = _rows(lines)
        _, header = next(rows, (0, []))
        names = [_unguarded(name) for name in header]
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
    return Version(records, tuple(reasons))


class _Utf8:
    """What `csv.writer` needs of a text file. A TextIOWrapper would close the stream with itself."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream

    def write(self, text: str) -> None:
        self.stream.write(text.encode(errors="replace"))


def _cell(value: object) -> str:
    if value is None or value == []:
        return ""
    text = encode(value).decode() if isinstance(value, list | dict) else text_of(value)
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def _rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their line numbers."""
    above = [next(lines, "")]
    while above[-1] and not above[-1].strip():
        above.append(next(lines, ""))
    first = len(above) - 1
    above += islice(lines, MOST_TITLE_ROWS)
    # Our own header is known by its `_url`, under any title that someone has put above it.
    if own := next((place for place, line in enumerate(above) if _OWN_HEADER.search(line)), 0):
        above[:own], first = ["\n"] * own, own
    delimiter = max(",;\t", key=re.sub('"[^"]*"', "", above[first]).count)
    if above[first].lower().startswith("sep="):
        above[first] = "\n"
    rows = csv.reader(chain(above, lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        yield from ((rows.line_num, row) for row in rows if any(map(str.strip, row)))
    except csv.Error as error:
        raise ValueError(f"line {rows.line_num}: {error}") from error


def _unguarded(cell: str) -> str | None:
    return (cell[1:] if _GUARDED.match(cell) else cell).strip(" ") or None


def _value(cell: str) -> object:
    text = _unguarded(cell)
    if text and text[0] == "[":
        try:
            value = decode(text)
        except msgspec.DecodeError:
            return text
        if value and encode(value).decode() == text:
            return value
    return text
