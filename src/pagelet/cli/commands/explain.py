"""`pagelet explain`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options

if TYPE_CHECKING:
    from pagelet import Explanation


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("source", required=False)
@click.option("--field", metavar="FIELD", help="Only this field, also if it is behind the records' links.")
@click.option("--record", type=click.IntRange(min=1), metavar="N", help="Only the Nth record, with its detail page.")
@fetch_options
def explain(
    wrapper: str, source: str | None, field: str | None, record: int | None, site_options: FetchOptions
) -> None:
    """Show which rule gave each value, or why one is missing.

    SOURCE is a result page or a detail page, as a URL or a file. With none, it is the page where `learn` started.
    """
    from pagelet.cli.progress_and_summary import plain

    for index, answer in enumerate(pagelet.load(wrapper).explain(source, field, record=record, **site_options)):
        if index:
            click.echo()
        click.echo(plain(f"On {answer.url}" + (f": {answer.failure}" if answer.failure else "")))
        _show(answer.explanations)


def _show(explanations: Sequence[Explanation]) -> None:
    from rich.text import Text

    from pagelet.cli.progress_and_summary import plain
    from pagelet.cli.wrapper_output import console, shown

    lines, where = [], ""
    for explanation in explanations:
        if explanation.where != where:
            where = explanation.where
            lines.append(Text(plain(where), "magenta"))
        margin = "  " if where else ""
        lines.append(Text.assemble(margin, (plain(explanation.field), "bold"), f"  {shown(list(explanation.values))}"))
        for attempt in explanation.attempts:
            place = f"line {attempt.line}, column {attempt.column}"
            outcome = f"{attempt.failure} after {place}" if attempt.failure else f"fired at {place}"
            lines.append(Text(plain(f"{margin}  {attempt.rule}"), "cyan"))
            lines.append(Text(plain(f"{margin}    {outcome}"), "red" if attempt.failure else "green"))
    screen = console(stderr=False)
    for line in lines:
        screen.print(line, soft_wrap=True)
