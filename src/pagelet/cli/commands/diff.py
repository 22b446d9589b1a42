"""`pagelet diff`."""

from pathlib import Path
from typing import Any

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.overwrite_checks import check_output


@click.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@options.choice("--format", "text jsonl xml html", "The report's format.  [default: the file's ending, or text]")
@options.text("-o --output", "FILE", "Write the changes here.")
@options.texts("--id", "FIELD", "Match records by this field.")
@options.texts("--facilitator facilitators", "FIELD", "Match only records that agree in this field.")
@options.ignore
@options.only
@options.flag("--exit-code", "Exit with 1 if anything changed.")
def diff(old: Path, new: Path, format: str | None, output: str | None, exit_code: bool, **keywords: Any) -> None:
    """Show which records are new, changed or gone.

    OLD and NEW are XML, JSON Lines, JSON or CSV files. The order of their records does not matter.
    """
    from pagelet.cli.change_output import show_changes
    from pagelet.formats.reports import report_format

    format = report_format(output, format)
    check_output(output, [old, new])
    found = pagelet.diff(old, new, **keywords)
    show_changes(found, output, format, f"{old.name} → {new.name}")
    if exit_code and found:
        raise SystemExit(1)
