"""Reads the rows of a CSV file that a spreadsheet may have saved, finding its delimiter and its header row.

`csv.Sniffer` knows neither Excel's `sep=` line nor titles above the header, and splits a one-column file at a letter.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

SAMPLE_LINES = 200

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)', re.I)


def rows_of(
    lines: Iterable[str], *, skip_titles: bool, only_delimiter: str = ",", strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The non-empty rows from the header on, with their line numbers. `only_delimiter` is for a file of one column."""
    rest = iter(lines)
    head = list(islice(rest, SAMPLE_LINES))
    delimiter, start = _sniff(head, skip_titles)
    rows = csv.reader(
        chain(head[start:], rest), delimiter=delimiter or only_delimiter, strict=strict, skipinitialspace=True
    )
    try:
        yield from ((start + rows.line_num, row) for row in rows if any(map(str.strip, row)))
    except csv.Error as error:
        raise ValueError(f"line {start + rows.line_num}: {error}") from error


def _sniff(lines: Sequence[str], skip_titles: bool) -> tuple[str | None, int]:
    """The delimiter that gives the most rows as many cells as the header, and the index of the header's line.

    With `skip_titles`, rows that fill only one cell are skipped if a table follows them.
    """
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    stated = _SEP_LINE.match(lines[start]) if lines else None
    start += bool(stated)
    scores: dict[tuple[str | None, int], tuple[int, int]] = {}
    for delimiter in stated[1] if stated else _DELIMITERS:
        rows = _sample_rows(lines[start:], delimiter)
        if skip_titles and 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows):
            rows = rows[next((index for index, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0) :]
        if rows and (width := len(rows[0][1])) > 1:
            scores[delimiter, start + rows[0][0]] = sum(len(cells) == width for _, cells in rows), width
    return max(scores, key=scores.__getitem__, default=(stated[1] if stated else None, start))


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
