"""`pagelet discover`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.overwriting import is_wrapper, refuse_to_overwrite, spare_records
from pagelet.cli.reaching import Reach, Sectioned, reaching

if TYPE_CHECKING:
    from pagelet.teaching import Taught


@click.command(cls=Sectioned)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="WRAPPER", help="The file to write."
)
@click.option("--list", "choice", type=click.IntRange(min=1), metavar="N", help="Take this list, not the main one.")
@click.option(
    "--pages-are", type=click.Choice(["results", "records"]), help="Lists, or one record each.  [default: as they look]"
)
@click.option("--details/--no-details", default=True, help="Read each record's own page too.  [default: yes]")
@reaching
def discover(sources: tuple[str, ...], output: str, reach: Reach, **options: Any) -> None:
    """Make a wrapper with no examples.

    A SOURCE is a URL, a saved page, a folder or a WARC file. It finds the records, their fields, the next pages and
    the detail pages. To trim, rename or correct the result, use `pagelet learn --update`.

    \b
      pagelet discover 'https://example.com/search?q=ford' -o cars.json
      pagelet learn --update -o cars.json --drop image --rename text=dealer
    """
    from shlex import quote

    from pagelet import web
    from pagelet.api.upkeep import replace_wrapper
    from pagelet.api.wrapper import Wrapper
    from pagelet.cli.showing import announce
    from pagelet.teaching.scouting import scout

    refuse_to_overwrite(output, sources)
    spare_records(output)
    entry = reach.entry(sources)
    settings = reach.settings(entry)

    async def run() -> Taught:
        async with web.Visit(entry, settings) as visit:
            return await scout(visit, **options)

    taught = web.run_sync(run())
    notes = list(taught.notes)
    if is_wrapper(output):
        notes.append(f"The earlier wrapper is now {replace_wrapper(output, taught.blueprint)}.")
    else:
        Wrapper(taught.blueprint).save(output)
    if any(note.startswith("Also found") for note in notes):
        notes.append("To take another list, run this again with --list N.")
    notes.append(f"To change it: pagelet learn --update -o {quote(output)} --drop FIELD --rename OLD=NEW FIELD=VALUE")
    announce(taught.blueprint.catalog, taught.records, notes, taught.doubts, output)
