"""Writes the change report of `diff` and `history`."""

from pagelet.changes import Diff
from pagelet.cli.terminal import say
from pagelet.formats.reports import report_format, write_report


def show_changes(diff: Diff, output: str | None, format: str | None, title: str) -> None:
    """What the user would not see in the report is said on stderr."""
    write_report(diff, output, format, title)
    to_file = output not in (None, "-")
    if to_file:
        say(f"Wrote {output}: {diff.summary}.")
    for note in diff.notes if to_file or report_format(output, format) != "text" else ():
        say(note)
