"""Options and output shared by the commands that report changes."""

from __future__ import annotations

import re
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pagelet.changes import Diff

_UNITS = (("seconds", "secs"), ("minutes", "mins"), ("hours", "hrs"), ("days",), ("weeks",))

ignore_option = click.option(
    "--ignore", multiple=True, metavar="FIELD", help="Leave this field out, such as a view count. Repeatable."
)
only_option = click.option(
    "--only",
    multiple=True,
    type=click.Choice(["insert", "delete", "update"]),
    help="Report only this kind of change. Repeatable.",
)
repository_option = click.option(
    "--repository",
    type=click.Path(dir_okay=False, path_type=Path),
    default="pagelet.db",
    show_default=True,
    envvar="PAGELET_REPOSITORY",
    show_envvar=True,
    help="The SQLite file that keeps runs and changes.",
)


def duration(text: str) -> timedelta:
    """`90s`, `15m`, `1.5h`, `30d` or `2w`."""
    match = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([a-z]+)", text.strip().lower())
    for spellings in _UNITS:
        if match and float(match[1]) and any(word.startswith(match[2]) for word in spellings):
            return timedelta(**{spellings[0]: float(match[1])})
    raise click.BadParameter(f"{text!r} is no length of time. Write it like 90s, 15m, 6h or 30d.")


def show_changes(diff: Diff, output: str | None, format: str | None, title: str) -> None:
    """Write the report. What the user would not see in it is said on stderr."""
    from pagelet.formats.reports import report_format, write_report
    from pagelet.formats.reports.text import printable

    write_report(diff, output, format, title)
    to_file = output not in (None, "-")
    if to_file:
        click.echo(f"Wrote {output}: {diff.summary}.", err=True)
    if to_file or report_format(output, format) != "text":
        for note in diff.notes:
            click.echo(printable(note), err=True)
