"""`pagelet explain`."""

import click

from pagelet.cli.reaching import Reach, reaching


@click.command()
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("source", required=False)
@click.option("--field", metavar="FIELD", help="Only this field.")
@click.option("--record", type=click.IntRange(min=1), metavar="N", help="Only the page's Nth record.")
@reaching
def explain(wrapper: str, source: str | None, field: str | None, record: int | None, reach: Reach) -> None:
    """Show which rule gave each value on a page, or which landmark was not found.

    SOURCE is a result page or a detail page, as a URL or a file. With none, it is the page where `learn` started.
    """
    from rich.text import Text

    from pagelet import web
    from pagelet.api.wrapper import load
    from pagelet.cli.showing import console, shown
    from pagelet.cli.summary import plain
    from pagelet.page import Page

    loaded = load(wrapper)
    entry = reach.entry([source] if source else [], loaded.blueprint.entry)

    async def first_page() -> Page:
        async with web.Visit(entry, reach.settings(entry)) as visit:
            return await visit.open(visit.starts[0])

    screen, where = console(stderr=False), ""
    for one in loaded.explain(web.run_sync(first_page()), field):
        if record and one.where and one.where.split()[1] != str(record):
            continue
        if one.where != where:
            screen.print(Text(plain(f"\n{(where := one.where)}"), "magenta"))
        screen.print(Text.assemble((plain(one.field), "bold"), f"  {shown(list(one.values))}"), soft_wrap=True)
        for attempt in one.attempts:
            place = f"line {attempt.line}, column {attempt.column}"
            outcome = (f"{attempt.failure} after {place}", "red") if attempt.failure else (f"fired at {place}", "green")
            screen.print(
                Text.assemble("  ", (plain(attempt.rule), "cyan"), "  ", (plain(outcome[0]), outcome[1])),
                soft_wrap=True,
            )
