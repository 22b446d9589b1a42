"""`pagelet check`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli import PARTIAL
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options

if TYPE_CHECKING:
    from pagelet import Health

_NAMED_PAGES = 3


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--json", "as_json", is_flag=True, help="Write the report as JSON.")
@click.option("--accept", is_flag=True, help="Accept these pages as correct, and rebuild the profile from them.")
@fetch_options
def check(wrapper: str, sources: tuple[str, ...], as_json: bool, accept: bool, site_options: FetchOptions) -> None:
    """Check whether a wrapper still fits its site.

    It reads the first result pages and a few detail pages. A SOURCE is a URL, a URL list, saved pages or an archive;
    with none, it starts where `learn` started. It exits with 0 if the wrapper fits, and with 3 if it does not.
    """
    from msgspec import json, to_builtins

    from pagelet.api.check_and_explain import verify
    from pagelet.api.wrapper import Wrapper
    from pagelet.cli.progress_and_summary import say

    loaded = pagelet.load(wrapper)
    verification = verify(loaded.blueprint, sources or None, **site_options)
    health = verification.health
    if as_json:
        click.echo(json.encode({"ok": health.ok, "status": health.status} | to_builtins(health)))
    else:
        _show(health)
    if accept:
        kept = Wrapper(verification.accepted()).save_over(wrapper)
        say(f"Saved {wrapper} with a new profile. The old one is {kept}.", "green")
        return
    if not loaded.blueprint.profile:
        say("The wrapper has no profile, so little can be told. If these values are right, run this with --accept.")
    if not health.ok:
        sys.exit(PARTIAL)


def _show(health: Health) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    from pagelet.cli.progress_and_summary import plain
    from pagelet.cli.wrapper_output import console, shown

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
    for problem in health.problems:
        screen.print(Text(plain(f"✗ {problem.reason}"), "red"), soft_wrap=True)
        for page in problem.pages[:_NAMED_PAGES]:
            screen.print(Text(plain(f"    {page}"), "dim"), soft_wrap=True)
    for gap in health.gaps:
        screen.print(
            Text(plain(f"✗ {gap.reason}"), "red"), Text(plain(f"\n    {gap.page}"), "dim"), sep="", soft_wrap=True
        )
    read = f"Checked {health.pages} page{'s' * (health.pages != 1)}."
    screen.print(Text(f"{read} {health.advice or health}", "green" if health.ok else "yellow"), soft_wrap=True)
