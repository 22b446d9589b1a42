"""A table of searches, as spreadsheets save it: a column a control, a row a query."""

import csv
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from frostwork.encoding import decode, detect_encoding

from pagelet.errors import UsageError
from pagelet.web.settings import FilePath

_DELIMITERS = ",;\t|"
_PADDING = re.compile(r"[\ufeff\0\x1a]")  # Byte order marks, and what fixed-width and DOS exports leave.
_REMARKS = re.compile(r"\A(?:(?:# |```)[^\r\n]*[\r\n]+)+|```\s*\Z")  # Above the header, or a Markdown fence.


class Query(NamedTuple):
    """What to put into the search form, over what the wrapper remembers."""

    values: Mapping[str, str]

    @property
    def tag(self) -> str:
        """What a record found by this query has as its `_query`."""
        return "; ".join(f"{name}={value}" for name, value in self.values.items() if value)


def read_queries(path: FilePath) -> list[Query]:
    """An empty cell leaves its control empty. A row that repeats another is run once."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the queries in {path}: {error.strerror}.") from error
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook. Save it as CSV.")
    text = _PADDING.sub("", decode(data, detect_encoding(data)))
    try:
        rows = _rows(_REMARKS.sub(lambda remarks: "\n" * remarks[0].count("\n"), text))
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV file ({error}). Check its quotation marks.") from error
    if len(rows) < 2:
        raise UsageError(f"{path} has no queries. Put the controls' names in its first row, and a query in each other.")
    (_, header), *body = rows
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise UsageError(f"Two columns of {path} have the same name. Give each control one column.")
    queries = {}
    for line, cells in body:
        if any(cell and not name for name, cell in zip([*header, *[""] * len(cells)], cells, strict=False)):
            raise UsageError(
                f"Line {line} of {path} has a value in a column with no name. Name it, or quote the value."
            )
        if cells != header:
            padded = [*cells, *[""] * len(header)]
            query = Query({name: cell for name, cell in zip(header, padded, strict=False) if name})
            queries[query.tag] = query
    return list(queries.values())


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """The rows from the header on, with their line numbers, without empty ones."""
    stated = re.match(r'"?sep=(.)"?[^\r\n]*', text)
    body = text[stated.end() :] if stated else text
    tables = [_split(body, delimiter) for delimiter in (stated[1] if stated else _DELIMITERS)]
    rows = max(tables, key=_regularity)
    if not _regularity(rows):  # One column: a delimiter is then just a character of a value.
        rows = _split(body, "\x1f") if max(map(len, (cells for _, cells in rows[:1])), default=1) == 1 else rows
        gaps = [at for at in range(1, min(4, len(rows) - 1)) if rows[at][0] > rows[at - 1][0] + 1]
        return rows[gaps[-1] :] if gaps and " " in rows[0][1][0] and len(rows[0][1][0]) > 12 else rows
    # A title above the header fills one cell.
    return rows[next(at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1) :]


def _split(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [re.sub(r'^="(.*)"$', r"\1", cell.strip()) for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells)]


def _regularity(rows: list[tuple[int, list[str]]]) -> int:
    """How many cells there are, if most rows have several."""
    wide = [cells for _, cells in rows if len(cells) > 1]
    is_table = 2 * len(wide) > len(rows) and any(sum(map(bool, cells)) > 1 for cells in wide)
    return sum(len(cells) == len(wide[0]) for cells in wide) * len(wide[0]) if is_table else 0
