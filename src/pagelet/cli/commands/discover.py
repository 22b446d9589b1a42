"""`pagelet discover`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import is_wrapper, refuse_to_overwrite, refuse_to_overwrite_records

if TYPE_CHECKING:
    from pagelet.teaching import LearnResult


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="WRAPPER", help="The file to write."
)
@click.option("--list", "choice", type=click.IntRange(min=1), metavar="N", help="Take this list, not the main one.")
@click.option(
    "--pages-are", type=click.Choice(["results", "records"]), help="Lists, or one record each.  [default: as they look]"
)
@click.option("--details/--no-details", default=True, help="Read each record's own page too.  [default: yes]")
@fetch_options
def discover(sources: tuple[str, ...], output: str, reach: FetchOptions, **options: Any) -> None:
    """Make a wrapper with no examples.

    A SOURCE is a URL, a saved page, a folder or a WARC file. It finds the records, their fields, the next pages and
    the detail pages. To trim, rename or correct the result, use `pagelet learn --update`.

    \b
      pagelet discover 'https://example.com/search?q=ford' -o cars.json
      pagelet learn --update -o cars.json --drop image --rename text=dealer
    """
    from shlex import quote

    from pagelet import web
    from pagelet.api.maintenance import replace_wrapper
    from pagelet.api.wrapper import Wrapper
    from pagelet.cli.wrapper_output import announce
    from pagelet.teaching.discover_site import discover_site

    refuse_to_overwrite(output, sources)
    refuse_to_overwrite_records(output)
    entry = reach.entry(sources)
    settings = reach.settings(entry)

    async def run() -> LearnResult:
        async with web.Session(entry, settings) as session:
            return await discover_site(session, **options)

    learned = web.run_sync(run())
    notes = list(learned.notes)
    if is_wrapper(output):
        notes.append(f"The earlier wrapper is now {replace_wrapper(output, learned.blueprint)}.")
    else:
        Wrapper(learned.blueprint).save(output)
    if any(note.startswith("Also found") for note in notes):
        notes.append("To take another list, run this again with --list N.")
    notes.append(f"To change it: pagelet learn --update -o {quote(output)} --drop FIELD --rename OLD=NEW FIELD=VALUE")
    announce(learned.blueprint.catalog, learned.records, notes, learned.doubts, output)
