"""`pagelet discover`."""

from __future__ import annotations

from typing import Any

import click

import pagelet
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import is_wrapper, refuse_to_overwrite, refuse_to_overwrite_records


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="WRAPPER", help="The file to write."
)
@click.option(
    "--list", "choice", type=click.IntRange(min=1), metavar="N", help="Use list N of those found, not the main one."
)
@click.option(
    "--pages-are",
    type=click.Choice(["results", "records"]),
    help="Whether each page lists results or shows one record.  [default: detected]",
)
@click.option("--details/--no-details", default=True, help="Read each record's own page too.  [default: yes]")
@fetch_options
def discover(sources: tuple[str, ...], output: str, site_options: FetchOptions, **options: Any) -> None:
    """Make a wrapper with no examples.

    A SOURCE is a URL, a URL list, saved pages or an archive. It finds the records, their fields, the next pages and
    the detail pages. To trim, rename or correct the result, use `pagelet learn --update`.

    \b
        pagelet discover 'https://example.com/search?q=ford' -o cars.json
        pagelet learn --update -o cars.json --drop image --rename text=dealer
    """
    from shlex import quote

    from pagelet.cli.wrapper_output import announce

    refuse_to_overwrite(output, sources)
    refuse_to_overwrite_records(output)
    wrapper = pagelet.discover(sources, **options, **site_options)
    notes = []
    if is_wrapper(output):
        notes.append(f"The earlier wrapper is now {wrapper.save_over(output)}.")
    else:
        wrapper.save(output)
    notes.append(f"To change it: pagelet learn --update -o {quote(output)} --drop FIELD --rename OLD=NEW FIELD=VALUE")
    announce(wrapper, output, notes)
