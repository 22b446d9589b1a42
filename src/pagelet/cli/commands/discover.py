"""`pagelet discover`."""

from shlex import quote
from typing import Any

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output, is_wrapper
from pagelet.cli.wrapper_output import announce


@click.command(cls=SectionedCommand)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.wrapper_output
@options.number("--list choice", "Use list N of those found, not the main one.")
@options.pages_are
@options.flag("--details/--no-details", "Read each record's own page too.  [default: yes]", default=True)
@fetch_options
def discover(sources: tuple[str, ...], output: str, site_options: FetchOptions, **keywords: Any) -> None:
    """Make a wrapper with no examples.

    A SOURCE is a URL, a URL list, saved pages or an archive. It finds the records, their fields, the next pages and
    the detail pages. To trim, rename or correct the result, use `pagelet learn --update`.

    \b
        pagelet discover 'https://example.com/search?q=ford' -o cars.json
        pagelet learn --update -o cars.json --drop image --rename text=dealer
    """
    check_output(output, sources, "wrapper")
    wrapper = pagelet.discover(sources, **keywords, **site_options)
    notes = []
    if is_wrapper(output):
        notes.append(f"The earlier wrapper is now {wrapper.save_over(output)}.")
    else:
        wrapper.save(output)
    notes.append(f"To change it: pagelet learn --update -o {quote(output)} --drop FIELD --rename OLD=NEW FIELD=VALUE")
    announce(wrapper, output, notes)
