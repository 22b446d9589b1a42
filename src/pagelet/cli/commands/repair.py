"""`pagelet repair`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

import pagelet
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import refuse_to_overwrite, refuse_to_overwrite_records

if TYPE_CHECKING:
    from pagelet import Repair

_WIDEST_VALUE = 60


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option(
    "--known",
    "files",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Records from before the change: an output of `extract`, or a repository.  [default: pagelet.db]",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write the new wrapper here, not over WRAPPER.")
@click.option("--dry-run", is_flag=True, help="Show the repair, and save nothing.")
@fetch_options
def repair(
    wrapper: str,
    sources: tuple[str, ...],
    files: tuple[str, ...],
    output: str | None,
    dry_run: bool,
    site_options: FetchOptions,
) -> None:
    """Find a wrapper's fields again after a redesign.

    It looks for known records, labels and patterns on the new pages, learns new rules from a few of them, and tests
    those on the others. The old wrapper is kept beside the new. If it cannot be sure, it changes nothing.
    """
    from pagelet.api.repairing import watched_records
    from pagelet.cli.progress_and_summary import say
    from pagelet.repository import DEFAULT_PATH

    target = Path(output or wrapper)
    refuse_to_overwrite(target, (*sources, *files))
    if output:
        refuse_to_overwrite_records(output)
    old = pagelet.load(wrapper)
    known = files or watched_records(DEFAULT_PATH, Path(wrapper)) or ()
    done = pagelet.propose_repair(old, sources or None, known, **site_options)
    new = pagelet.Wrapper(done.blueprint)
    _show(done)
    if dry_run or (new.blueprint == old.blueprint and not output):
        say(f"{done.summary} Nothing was saved.")
    elif target.is_file():
        say(f"{done.summary} Saved {target}. The old wrapper is {new.save_over(target)}.", "green")
    else:
        new.save(target)
        say(f"{done.summary} Saved {target}.", "green")


def _show(done: Repair) -> None:
    from rich.text import Text

    from pagelet.cli.progress_and_summary import plain
    from pagelet.cli.wrapper_output import console, shown

    screen = console(stderr=False)
    for change in done.changes:
        lines = [Text.assemble((plain(change.name), "bold"), (f"  {change.evidence}", "dim"))]
        lines += [Text(plain(f"  - {rule}"), "red") for rule in change.before]
        lines += [Text(plain(f"  + {rule}"), "green") for rule in change.after]
        lines += [
            Text(f"    {shown(before)[:_WIDEST_VALUE]}  →  {shown(after)[:_WIDEST_VALUE]}")
            for before, after in change.values
        ]
        screen.print(*lines, "", sep="\n", soft_wrap=True)
