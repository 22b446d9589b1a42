"""`pagelet explain`."""

from __future__ import annotations

from itertools import groupby

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.terminal import echo
from pagelet.cli.wrapper_output import shown


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=options.FILE)
@click.argument("source", required=False)
@options.text("--field", "FIELD", "Only this field, also if it is behind the records' links.")
@options.number("--record", "Only the Nth record, with its detail page.")
@fetch_options
def explain(
    wrapper: str, source: str | None, field: str | None, record: int | None, site_options: FetchOptions
) -> None:
    """Show which rule gave each value, or why one is missing.

    SOURCE is a result page or a detail page, as a URL or a file. With none, it is the page where `learn` started.
    """

    for index, answer in enumerate(pagelet.load(wrapper).explain(source, field, record=record, **site_options)):
        echo("\n" * bool(index) + f"On {answer.url}" + (f": {answer.failure}" if answer.failure else ""))
        for where, explanations in groupby(answer.explanations, lambda explanation: explanation.where):
            if where:
                echo((where, "magenta"))
            for explanation in explanations:
                _show(explanation, "  " if where else "")


def _show(explanation: pagelet.Explanation, margin: str) -> None:
    echo(margin, (explanation.field, "bold"), f"  {shown(list(explanation.values))}")
    for attempt in explanation.attempts:
        place = f"line {attempt.line}, column {attempt.column}"
        outcome = f"{attempt.failure} after {place}" if attempt.failure else f"fired at {place}"
        echo((f"{margin}  {attempt.rule}", "cyan"))
        echo((f"{margin}    {outcome}", "red" if attempt.failure else "green"))
