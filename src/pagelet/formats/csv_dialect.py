"""Finds the delimiter and the header row of a CSV file that a spreadsheet may have saved.

`csv.Sniffer` knows neither Excel's `sep=` line nor titles above the header, and splits a one-column file at a letter.
"""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

SAMPLE_LINES = 200

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)', re.I)


class CsvDialect(NamedTuple):
    delimiter: str | None  # None if the file has one column and states no delimiter.
    header_line: int  # The index of the first line to read.


def sniff(lines: Sequence[str], *, skip_titles: bool) -> CsvDialect:
    """Chooses the delimiter that gives the most rows as many cells as the header.

    With `skip_titles`, rows that fill only one cell are skipped if a table follows them.
    """
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    stated = _SEP_LINE.match(lines[start]) if lines else None
    start += bool(stated)
    scores = {}
    for delimiter in stated[1] if stated else _DELIMITERS:
        rows = _sample_rows(lines[start : start + SAMPLE_LINES], delimiter)
        if skip_titles and 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows):
            rows = rows[next((index for index, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0) :]
        if rows and (width := len(rows[0][1])) > 1:
            scores[CsvDialect(delimiter, start + rows[0][0])] = sum(len(cells) == width for _, cells in rows), width
    return max(scores, key=scores.__getitem__, default=CsvDialect(stated[1] if stated else None, start))


def _sample_rows(lines: Sequence[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """The non-empty rows, each with the index of its first line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 0
    with suppress(csv.Error):  # The caller reports it when it reads the whole file.
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append((line, stripped))
            line = reader.line_num
    return rows
