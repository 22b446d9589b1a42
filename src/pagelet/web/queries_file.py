"""Reads a CSV file of searches, with a column for each form control and a row for each query."""

import io
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from frostwork.encoding import decode, detect_encoding

from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.formats.csv_dialect import rows_of
from pagelet.wrapper.numbers import MARKS, number_in

log = logging.getLogger("pagelet")

_NO_DELIMITER = "\x1f"  # In a file with one column, a comma is part of the value.
_AS_TEXT = re.compile(r'^="(.*)"$')  # The formula that keeps leading zeros in a spreadsheet.
_PADDING = re.compile(r"[\ufeff\0\x1a]")  # Byte order marks, and what fixed-width and DOS exports leave.
_COMMENTS = re.compile(r"\A(?:(?:# |```)[^\r\n]*[\r\n]+)+|```\s*\Z")  # Comments above the header, or a Markdown fence.
_MANGLED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL)!)")  # By a spreadsheet.
_TOTAL = re.compile(
    r"(?i)(?:grand |sub)?(?:tota+le?|sum|summe|suma|somme|gesamt\w*|razem|итого|всего|合計|合计|总计|합계)\b"
)


class Query(NamedTuple):
    """Values for the search form. They override those stored in the wrapper."""

    values: Mapping[str, str]

    @property
    def tag(self) -> str:
        """The `_query` value of the records that this query finds."""
        return "; ".join(f"{name}={value}" for name, value in self.values.items() if value)


def read_queries(path: FilePath) -> list[Query]:
    """An empty cell leaves its control empty. A row that repeats another is run once."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the queries in {path}: {error.strerror}.") from error
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook. Save it as CSV.")
    # A search box would not get the decomposed accents or no-break spaces that copying leaves.
    text = normalize("NFC", _PADDING.sub("", decode(data, detect_encoding(data)))).replace("\xa0", " ")
    try:
        rows = _rows(_COMMENTS.sub(lambda comments: "\n" * comments[0].count("\n"), text))
    except ValueError as error:
        raise UsageError(f"{path} is not a CSV file ({error}). Check its quotation marks.") from error
    if len(rows) < 2:
        raise UsageError(f"{path} has no queries. Put the controls' names in its first row, and a query in each other.")
    (_, header), *body = rows
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise UsageError(f"Two columns of {path} have the same name. Give each control one column.")
    if _is_total([cells for _, cells in body]):
        log.warning("Line %d of %s is the total of the rows above it, so it is not searched for.", body.pop()[0], path)
    queries = {}
    for line, cells in body:
        if any(cell and not name for name, cell in zip([*header, *[""] * len(cells)], cells, strict=False)):
            raise UsageError(
                f"Line {line} of {path} has a value in a column with no name. Name it, or quote the value."
            )
        for cell in filter(_MANGLED.fullmatch, cells):
            log.warning("Line %d of %s has %s, which a spreadsheet may have put in place of a value.", line, path, cell)
        if cells != header:
            padded = [*cells, *[""] * len(header)]
            query = Query({name: cell for name, cell in zip(header, padded, strict=False) if name})
            queries[query.tag] = query
    return list(queries.values())


def _is_total(rows: list[list[str]]) -> bool:
    """Whether the last row sums a column. A sum of two may be chance, so then the row must also say that it is one."""
    *above, last = rows
    is_labelled = any(map(_TOTAL.match, last))
    for column, cell in enumerate(last):
        cells = [row[column] for row in above if row[column:] and row[column]]
        if len(cells) >= (1 if is_labelled else 3) and _is_sum(cell, cells):
            return is_labelled or not all(last) or any(number_in(other) is None for other in last)
    return False


def _is_sum(total: str, cells: list[str]) -> bool:
    numbers = [number_in(cell) for cell in (total, *cells)]
    for mark in MARKS:
        values = [value for number in numbers if number and (value := number.value(mark)) is not None]
        if len(values) == len(numbers) and values[0] and values[0] == sum(values[1:]):
            return True
    return False


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """The rows from the header on that have more than dashes, with their line numbers."""
    read = rows_of(io.StringIO(text, newline=""), skip_titles=True, only_delimiter=_NO_DELIMITER)
    rows = [(line, [_AS_TEXT.sub(r"\1", cell.strip()) for cell in cells]) for line, cells in read]
    rows = [(line, cells) for line, cells in rows if "".join(cells).strip("-–—")]
    if not rows or len(rows[0][1]) > 1:
        return rows
    # With one column, a title is a long phrase that a blank line separates from the header.
    gaps = [index for index in range(1, min(4, len(rows) - 1)) if rows[index][0] > rows[index - 1][0] + 1]
    first_cell = rows[0][1][0]
    return rows[gaps[-1] :] if gaps and " " in first_cell and len(first_cell) > 12 else rows
