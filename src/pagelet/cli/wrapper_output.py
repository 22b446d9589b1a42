"""Shows a wrapper and its first records on a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from shlex import quote
from typing import TYPE_CHECKING, Any

from pagelet.cli.terminal import echo, plain, say

if TYPE_CHECKING:
    from rich.console import Console

    from pagelet import Doubt, Wrapper
    from pagelet.wrapper.catalog import Catalog, Record

_STYLES = {"branch": "dim", "kind": "magenta", "name": "bold", "key": "green", "rule": "cyan"}
MAX_LISTED = 5
_LONGEST_QUOTE = 70
_FIRST_RECORDS = 5
_MIN_WIDTH = 13  # Of a column. Below it, records are shown one under another.


def console(stderr: bool) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show_tree(catalog: Catalog, *, rules: bool = True, err: bool = False) -> None:
    from pagelet.wrapper.tree_view import draw

    for line in draw(catalog, rules):
        echo(*((text, _STYLES[role]) for text, role in line), err=err)


def _show_records(records: Sequence[Record]) -> None:
    from rich import box
    from rich.table import Table

    screen, names = console(stderr=True), [name for name in records[0] if not name.startswith("_")]
    rows = [[shown(record[name]) for name in names] for record in records]
    headings = list(map(plain, names))
    if len(names) * _MIN_WIDTH > screen.width:
        rows = rows[: max(1, screen.width // 30)]
        headings, rows = ["", *map(str, range(1, len(rows) + 1))], list(map(list, zip(headings, *rows, strict=True)))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading, width in zip(headings, _widths([headings, *rows], screen.width), strict=True):
        table.add_column(heading, no_wrap=True, overflow="ellipsis", width=width)
    for row in rows:
        table.add_row(*row)
    screen.print(table)


def _widths(rows: list[list[str]], room: int) -> list[int]:
    """Only the widest columns are narrowed, so that short values stay whole."""
    from rich.cells import cell_len

    widths = [min(max(map(cell_len, column)), room) for column in zip(*rows, strict=True)]
    while sum(widths) + 3 * len(widths) > room and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    return widths


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(shown(part) for part in value.values() if part)
    if isinstance(value, list):
        return " | ".join(map(shown, value)) or "–"
    return "–" if value is None else plain(str(value))


def announce(wrapper: Wrapper, path: str, notes: Sequence[str] = ()) -> None:
    """Show a wrapper that was just saved, with its records, notes and doubts."""
    show_tree(wrapper.blueprint.catalog, rules=False, err=True)
    if wrapper.preview:
        _show_records(wrapper.preview[:_FIRST_RECORDS])
    for note in (*wrapper.notes, *notes):
        say(note)
    if wrapper.doubts:
        _list_doubts(wrapper.doubts, path)
    say(f"Saved {path}. Next: pagelet extract {quote(path)} -o records.csv", "green")


def _list_doubts(doubts: Sequence[Doubt], wrapper: str) -> None:
    say("Unsure of these:", "yellow")
    for doubt in doubts[:MAX_LISTED]:
        if doubt.field is None:
            verdict = "is taken as a record" if doubt.readings[0] == "yes" else "is left out"
            say(f"  {doubted_record(doubt)} {verdict}")
        else:
            chosen, rival = map(quoted, doubt.readings[:2])
            say(f"  {doubted_record(doubt)}: {doubt.field} is {chosen}, or else {rival}")
    say(f"To be asked about them: pagelet learn --update --ask -o {quote(wrapper)}")


def doubted_record(doubt: Doubt) -> str:
    page = doubt.page.name
    return f"{quoted(doubt.near.text)} on {page}" if doubt.near and doubt.lists else page


def quoted(value: Any) -> str:
    if not value:
        return "absent"
    text = shown(value)
    return f"“{text}”" if len(text) <= _LONGEST_QUOTE else f"“{text[: _LONGEST_QUOTE - 25]}…{text[-24:]}”"
