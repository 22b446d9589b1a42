"""`pagelet explain`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pagelet.cli.reaching import Reach, Sectioned, reaching

if TYPE_CHECKING:
    from pagelet.teaching.inquiry import Answer
    from pagelet.wrapper.explanation import Explanation


@click.command(cls=Sectioned)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("source", required=False)
@click.option("--field", metavar="FIELD", help="Only this field, also if it is behind the records' links.")
@click.option("--record", type=click.IntRange(min=1), metavar="N", help="Only the Nth record, with its detail page.")
@reaching
def explain(wrapper: str, source: str | None, field: str | None, record: int | None, reach: Reach) -> None:
    """Show which rule gave each value, or why one is missing.

    SOURCE is a result page or a detail page, as a URL or a file. With none, it is the page where `learn` started.
    """
    from pagelet import web
    from pagelet.cli.summary import plain
    from pagelet.teaching.inquiry import inquire
    from pagelet.wrapper.storage import load

    blueprint = load(wrapper)
    entry = reach.entry([source] if source else [], blueprint.entry)
    settings = reach.settings(entry)

    async def run() -> list[Answer]:
        async with web.Visit(entry, settings) as visit:
            return await inquire(visit, blueprint.catalog, field, record)

    for index, answer in enumerate(web.run_sync(run())):
        if index:
            click.echo()
        click.echo(plain(f"On {answer.url}" + (f": {answer.failure}" if answer.failure else "")))
        _show(answer.explanations)


def _show(explanations: Sequence[Explanation]) -> None:
    from rich.text import Text

    from pagelet.cli.showing import console, shown
    from pagelet.cli.summary import plain

    lines, where = [], ""
    for one in explanations:
        if one.where != where:
            where = one.where
            lines.append(Text(plain(where), "magenta"))
        margin = "  " if where else ""
        lines.append(Text.assemble(margin, (plain(one.field), "bold"), f"  {shown(list(one.values))}"))
        for attempt in one.attempts:
            place = f"line {attempt.line}, column {attempt.column}"
            outcome = f"{attempt.failure} after {place}" if attempt.failure else f"fired at {place}"
            lines.append(Text(plain(f"{margin}  {attempt.rule}"), "cyan"))
            lines.append(Text(plain(f"{margin}    {outcome}"), "red" if attempt.failure else "green"))
    screen = console(stderr=False)
    for line in lines:
        screen.print(line, soft_wrap=True)
