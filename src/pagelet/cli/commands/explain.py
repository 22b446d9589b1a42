"""`pagelet explain`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options

if TYPE_CHECKING:
    from pagelet.teaching.explain_site import PageExplanation
    from pagelet.wrapper.explain import Explanation


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("source", required=False)
@click.option("--field", metavar="FIELD", help="Only this field, also if it is behind the records' links.")
@click.option("--record", type=click.IntRange(min=1), metavar="N", help="Only the Nth record, with its detail page.")
@fetch_options
def explain(wrapper: str, source: str | None, field: str | None, record: int | None, reach: FetchOptions) -> None:
    """Show which rule gave each value, or why one is missing.

    SOURCE is a result page or a detail page, as a URL or a file. With none, it is the page where `learn` started.
    """
    from pagelet import web
    from pagelet.cli.run_summary import plain
    from pagelet.teaching.explain_site import explain_site
    from pagelet.wrapper.storage import load

    blueprint = load(wrapper)
    entry = reach.entry([source] if source else [], blueprint.entry)
    settings = reach.settings(entry)

    async def run() -> list[PageExplanation]:
        async with web.Session(entry, settings) as session:
            return await explain_site(session, blueprint.catalog, field, record)

    for index, answer in enumerate(web.run_sync(run())):
        if index:
            click.echo()
        click.echo(plain(f"On {answer.url}" + (f": {answer.failure}" if answer.failure else "")))
        _show(answer.explanations)


def _show(explanations: Sequence[Explanation]) -> None:
    from rich.text import Text

    from pagelet.cli.run_summary import plain
    from pagelet.cli.wrapper_output import console, shown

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
