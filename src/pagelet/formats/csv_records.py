"""CSV (RFC 4180) in UTF-8. A list is JSON in its cell, and a partial run ends with a row for each reason."""

import csv
import re
from collections.abc import Sequence

from pagelet.formats.json_records import encode
from pagelet.formats.output import Writer
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.keys import binding_keys, with_keys
from pagelet.wrapper.schema import text_of

PARTIAL = "# partial run: "

# What a spreadsheet would run as a formula gets a leading apostrophe. So does text that already looks
# guarded, or like our last row, so that reading gives back exactly what was written.
_NEEDS_GUARD = re.compile(rf"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠]|{PARTIAL})(?<!^-)|-(?![0-9][0-9.,]*\Z)")


def _cell(value: object) -> str:
    if value is None or value == []:
        return ""
    text = encode(value).decode() if isinstance(value, list | dict) else text_of(value)
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


class _Utf8:
    def __init__(self, writer: Writer) -> None:
        self.stream = writer.stream

    def write(self, text: str) -> None:
        self.stream.write(text.encode(errors="replace"))


class CsvWriter(Writer):
    def begin(self, first: Record) -> None:
        shape = self.schema.record
        keys = [f"_{key.name}" for key in binding_keys(shape)]
        self.columns = list(dict.fromkeys([*(field.name for field in shape.fields), *self.schema.about, *keys]))
        self.rows = csv.writer(_Utf8(self))
        self.rows.writerow(map(_cell, self.columns))

    def add(self, record: Record) -> None:
        self.rows.writerow(map(_cell, map(with_keys(self.schema.record, record).get, self.columns)))

    def end(self, reasons: Sequence[str]) -> None:
        self.rows.writerows([PARTIAL + reason, *[""] * (len(self.columns) - 1)] for reason in reasons)
