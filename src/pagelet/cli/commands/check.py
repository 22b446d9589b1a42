"""`pagelet check`."""

from __future__ import annotations

import sys

import click

import pagelet
from pagelet.cli import PARTIAL, options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.terminal import count, echo, plain, say
from pagelet.cli.wrapper_output import console, shown

_NAMED_PAGES = 3


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=options.FILE)
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.flag("--json as_json", "Write the report as JSON.")
@options.flag("--accept", "Accept these pages as correct, and rebuild the profile from them.")
@fetch_options
def check(wrapper: str, sources: tuple[str, ...], as_json: bool, accept: bool, site_options: FetchOptions) -> None:
    """Check whether a wrapper still fits its site.

    It reads the first result pages and a few detail pages. A SOURCE is a URL, a URL list, saved pages or an archive;
    with none, it starts where `learn` started. It exits with 0 if the wrapper fits, and with 3 if it does not.
    """
    from msgspec import json, to_builtins

    from pagelet.api.check_and_explain import verify

    loaded = pagelet.load(wrapper)
    verification = verify(loaded.blueprint, sources or None, **site_options)
    health = verification.health
    if as_json:
        click.echo(json.encode({"ok": health.ok, "status": health.status} | to_builtins(health)))
    else:
        _show(health)
    if accept:
        kept = pagelet.Wrapper(verification.accepted()).save_over(wrapper)
        say(f"Saved {wrapper} with a new profile. The old one is {kept}.", "green")
        return
    if not loaded.blueprint.profile:
        say("The wrapper has no profile, so little can be told. If these values are right, run this with --accept.")
    if not health.ok:
        sys.exit(PARTIAL)


def _show(health: pagelet.Health) -> None:
    from rich import box
    from rich.table import Table

    screen = console(stderr=False)
    table = Table("field", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("filled", justify="right", no_wrap=True)
    table.add_column("usually", justify="right", no_wrap=True)
    table.add_column("reads", no_wrap=True, max_width=max(10, screen.width - 56))
    for field in health.fields:
        usual = "" if field.usual is None else f"{field.usual:.0%}"
        row = f"{'✓' if field.ok else '✗'} {plain(field.name)}", f"{field.filled} of {field.seen}", usual
        table.add_row(*row, shown(field.example), style=None if field.ok else "red")
    if health.fields:
        screen.print(table, "")
    faults = [(problem.reason, problem.pages[:_NAMED_PAGES]) for problem in health.problems]
    for reason, pages in [*faults, *((gap.reason, [gap.page]) for gap in health.gaps)]:
        echo((f"✗ {reason}", "red"), *((f"\n    {page}", "dim") for page in pages))
    echo((f"Checked {count(health.pages, 'page')}. {health.advice or health}", "green" if health.ok else "yellow"))
