"""`pagelet diff`."""

from pathlib import Path

import click

import pagelet
from pagelet.cli.diff_options import ignore_option, only_option, show_changes
from pagelet.cli.overwrite_checks import refuse_to_overwrite, refuse_to_overwrite_wrapper


@click.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option(
    "--format",
    type=click.Choice(["text", "jsonl", "xml", "html"]),
    help="The report's format.  [default: the file's ending, or text]",
)
@click.option("-o", "--output", metavar="FILE", help="Write the changes here.")
@click.option("--id", "identifiers", multiple=True, metavar="FIELD", help="Match records by this field.")
@click.option("--facilitator", multiple=True, metavar="FIELD", help="Match only records that agree in this field.")
@ignore_option
@only_option
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything changed.")
def diff(
    old: Path,
    new: Path,
    format: str | None,
    output: str | None,
    identifiers: tuple[str, ...],
    facilitator: tuple[str, ...],
    ignore: tuple[str, ...],
    only: tuple[str, ...],
    exit_code: bool,
) -> None:
    """Show which records are new, changed or gone.

    OLD and NEW are XML, JSON Lines, JSON or CSV files. The order of their records does not matter.
    """
    from pagelet.formats.reports import report_format

    format = report_format(output, format)
    refuse_to_overwrite(output, [old, new])
    refuse_to_overwrite_wrapper(output)
    found = pagelet.diff(old, new, id=identifiers, facilitators=facilitator, ignore=ignore, only=only)
    show_changes(found, output, format, f"{old.name} → {new.name}")
    if exit_code and found:
        raise SystemExit(1)
