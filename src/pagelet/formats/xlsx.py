"""An Excel workbook: a sheet of records, and one for each list of items. No cell is ever a formula or a link.

A partial run has one more sheet, on which the workbook opens.
"""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from math import isfinite, isnan
from typing import Any

from pagelet.errors import MissingExtraError
from pagelet.formats.flat_tables import PARENT, ROW, FlatTable, TableWriter
from pagelet.formats.json_records import encode
from pagelet.formats.typed_columns import Lineage, OutputColumn, UniqueNames, is_exact, text_cell
from pagelet.formats.writer_base import LimitError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import as_list, text_of

try:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError
except ImportError as error:
    raise MissingExtraError("An xlsx file", "xlsx") from error

PARTIAL = "Partial run"
MAX_ROWS, MAX_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767

_FIRST_DAY = date(1900, 3, 1)  # Spreadsheets disagree on the days before.
_NARROWEST, _WIDEST = 10, 60  # Characters.
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f\U00010000-\U0010ffff]")
_LONGEST_SHEET_NAME = 27  # Of Excel's 31, so that a number can follow.


class XlsxWriter(TableWriter):
    def begin(self, first: Record) -> None:
        super().begin(first)
        options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd"}
        self.book = Workbook(self.file, options | {"tmpdir": self.file.parent})
        self.bold = self.book.add_format({"bold": True})
        self.text_format = self.book.add_format({"quote_prefix": True})
        self.integer_format = self.book.add_format({"num_format": "0"})  # Excel would show a long one as 1E+12.
        names = UniqueNames([PARTIAL, "History"])  # Excel reserves "History".
        self.sheets = {}
        for table in self.root.walk():
            name = _NOT_IN_SHEET_NAME.sub("_", table.name)[:_LONGEST_SHEET_NAME]
            self.sheets[table] = self._sheet(names.new(name), _header(table))

    def add_rows(self, table: FlatTable, lineage: Lineage, numbers: range, parents: Sequence[int]) -> None:
        if table.count >= MAX_ROWS:
            raise LimitError(f"A sheet holds {MAX_ROWS - 1:,} rows, and {table.name!r} has more")
        cells: list[Sequence[Any]] = [_cells(column, lineage) for column in table.columns]
        cells += [*([numbers] if table.lists else []), *([parents] if table.parent else [])]
        sheet = self.sheets[table]
        if numbers.start == 1:
            _set_widths(sheet, _header(table), cells)
        for number, row in zip(numbers, zip(*cells, strict=True), strict=True):
            for index, value in enumerate(row):
                if value is not None and not self._put(sheet, number, index, value):
                    where = f"{_header(table)[index]!r} in row {number:,} of {table.name!r}"
                    raise LimitError(f"A cell holds {LONGEST_TEXT:,} characters, and {where} has more")

    def end(self, reasons: Sequence[str]) -> None:
        for table, sheet in self.sheets.items():
            sheet.autofilter(0, 0, table.count, len(_header(table)) - 1)
        if reasons:
            sheet = self._sheet(PARTIAL, ["The run was partial. What is missing:"])
            sheet.activate()
            for number, reason in enumerate(reasons[: MAX_ROWS - 1], 1):
                self._put(sheet, number, 0, reason[: LONGEST_TEXT // 2])
        try:
            self.book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError.
        super().end(reasons)

    def _sheet(self, name: str, header: Sequence[str]) -> Any:
        if len(header) > MAX_COLUMNS:
            raise LimitError(f"A sheet holds {MAX_COLUMNS:,} columns, and {name!r} has {len(header):,}")
        sheet = self.book.add_worksheet(name)
        self.resources.callback(sheet.row_data_fh.close)  # Only a finished workbook closes it.
        sheet.freeze_panes(1, 0)
        for index, title in enumerate(header):
            _put_text(sheet, 0, index, title, self.bold)
        return sheet

    def _put(self, sheet: Any, row: int, index: int, value: object) -> bool:
        """False if the value is too long. A number or date that a spreadsheet would change is written as text."""
        if isinstance(value, float) and isnan(value):  # That is how pandas says "missing".
            return True
        if type(value) is date and value >= _FIRST_DAY:
            return not sheet.write_datetime(row, index, value)
        if (isinstance(value, float) and isfinite(value)) or (isinstance(value, int | Decimal) and is_exact(value)):
            return not sheet.write_number(row, index, value, self.integer_format if isinstance(value, int) else None)
        text = text_cell(value) or ""
        if len(text) > LONGEST_TEXT // 2 and len(text.encode("utf-16-le")) > 2 * LONGEST_TEXT:
            return False
        # With this format it stays text when someone edits the cell.
        return _put_text(sheet, row, index, text, None if text[:1].isalpha() else self.text_format)


def _put_text(sheet: Any, row: int, index: int, text: str, style: Any) -> bool:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup.
        return not sheet.write_rich_string(row, index, text[0], text[1], text[2:], style)
    return not sheet.write_string(row, index, text, style)


def _header(table: FlatTable) -> list[str]:
    names = [column.name for column in table.columns]
    return [*names, *([ROW] if table.lists else []), *([PARENT] if table.parent else [])]


def _cells(column: OutputColumn, lineage: Lineage) -> list[Any]:
    """A column's raw values. Each cell has its own type, so a value of another type needs no extra column."""
    values = column.values(lineage)
    return [_joined(as_list(value)) for value in values] if column.repeated else values


def _joined(values: list[Any]) -> str | None:
    texts = [text_cell(value) or "" for value in values]
    return encode(texts).decode() if any("|" in text for text in texts) else " | ".join(texts) or None


def _set_widths(sheet: Any, header: Sequence[str], cells: Sequence[Sequence[Any]]) -> None:
    for index, (title, values) in enumerate(zip(header, cells, strict=True)):
        longest = max(_NARROWEST, len(title), *(len(text_of(value)) for value in values))
        sheet.set_column(index, index, min(longest + 2, _WIDEST))
