"""`pagelet repair`."""

from __future__ import annotations

from pathlib import Path

import click

import pagelet
from pagelet.cli import options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output
from pagelet.cli.terminal import echo, say
from pagelet.cli.wrapper_output import shown

_WIDEST_VALUE = 60


@click.command(cls=SectionedCommand)
@click.argument("wrapper", type=options.FILE)
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.file(
    "--known files",
    "Records from before the change: an output of `extract`, or a repository.  [default: pagelet.db]",
    multiple=True,
)
@options.file("-o --output", "Write the new wrapper here, not over WRAPPER.")
@options.flag("--dry-run", "Show the repair, and save nothing.")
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
    from pagelet.repository import DEFAULT_PATH

    target = Path(output or wrapper)
    old = pagelet.load(wrapper)
    check_output(target, (*sources, *files), "wrapper")
    known = files or watched_records(DEFAULT_PATH, Path(wrapper)) or ()
    done = pagelet.propose_repair(old, sources or None, known, **site_options)
    new = pagelet.Wrapper(done.blueprint)
    for change in done.changes:
        _show(change)
    if dry_run or (new.blueprint == old.blueprint and not output):
        say(f"{done.summary} Nothing was saved.")
        if not (done.changes or sources):
            say(
                "Only the first pages were read. If a run named a later result page, give its URL to `pagelet repair`. "
                "If it named a detail page, give `pagelet learn --update` an example from that record."
            )
    elif target.is_file():
        say(f"{done.summary} Saved {target}. The old wrapper is {new.save_over(target)}.", "green")
    else:
        new.save(target)
        say(f"{done.summary} Saved {target}.", "green")


def _show(change: pagelet.RuleChange) -> None:
    echo((change.name, "bold"), (f"  {change.evidence}", "dim"))
    for sign, rules, colour in (("-", change.before, "red"), ("+", change.after, "green")):
        for rule in rules:
            echo((f"  {sign} {rule}", colour))
    for before, after in change.values:
        echo(f"    {shown(before)[:_WIDEST_VALUE]}  →  {shown(after)[:_WIDEST_VALUE]}")
    echo()
