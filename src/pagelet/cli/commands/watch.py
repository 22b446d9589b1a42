"""`pagelet watch`."""

from __future__ import annotations

import sys
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pagelet
from pagelet.cli import PARTIAL
from pagelet.cli.diff_options import duration, ignore_option, repository_option
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, all_options, fetch_options
from pagelet.cli.overwrite_checks import refuse_to_overwrite_non_feed
from pagelet.cli.plurals import count
from pagelet.cli.progress_and_summary import progress, say

if TYPE_CHECKING:
    from pagelet import Diff, Outcome
    from pagelet.repository import StoredRun

_FILE = click.Path(dir_okay=False, path_type=Path)
_MAX_REASONS = 10


@click.command(cls=SectionedCommand)
@click.argument("wrappers", nargs=-1, required=True, type=_FILE, metavar="WRAPPER...")
@click.option(
    "--every", type=duration, metavar="TIME", help="Repeat at this interval, such as 15m, 6h or 1d.  [default: once]"
)
@click.option(
    "--when", multiple=True, metavar="CONDITION", help="Report only the changes that meet it. Repeat it for 'or'."
)
@ignore_option
@click.option(
    "--notify",
    multiple=True,
    metavar="URL",
    envvar="PAGELET_NOTIFY",
    show_envvar=True,
    help="Send notices to this Apprise URL, such as mailto://…, slack://… or json://…. Repeatable.",
)
@click.option("--feed", type=_FILE, help="Keep an Atom feed in this file.")
@click.option("--format", type=click.Choice(["text", "jsonl"]), default="text", help="How changes are printed.")
@repository_option
@click.option("--keep", type=click.IntRange(min=1), metavar="N", help="Keep only the last N runs.  [default: all]")
@click.option("--name", help="The search's name in the repository.  [default: the wrapper file's]")
@click.option("--source", "sources", multiple=True, metavar="SOURCE", help="Use this source instead of the wrapper's.")
@click.option("--queries", type=_FILE, help="Search once for each row of this CSV file.")
@all_options
@click.option("--max-pages", type=click.IntRange(min=1), metavar="N", help="Watch only the first N result pages.")
@click.option(
    "--details",
    type=click.Choice(["all", "changed"]),
    default="all",
    help="Open every detail page, or only those of new and changed records.  [default: all]",
)
@click.option(
    "--reread",
    type=duration,
    metavar="TIME",
    help="With --details changed, also reopen detail pages that are this old.  [default: 30d]",
)
@click.option("--new-only", is_flag=True, help="Stop at the first page of known records. Report nothing as gone.")
@click.option(
    "--conditional/--no-conditional", default=True, help="Store pages and use conditional requests.  [default: on]"
)
@click.option("--no-repair", is_flag=True, help="Report a redesign, and leave the wrapper as it is.")
@click.option("-q", "--quiet", is_flag=True, help="Print only changes and errors, which suits cron.")
@click.option("-v", "--verbose", is_flag=True, help="Print each request.")
@fetch_options
def watch(
    wrappers: tuple[Path, ...],
    every: timedelta | None,
    when: tuple[str, ...],
    ignore: tuple[str, ...],
    notify: tuple[str, ...],
    feed: Path | None,
    format: str,
    repository: Path,
    keep: int | None,
    name: str | None,
    sources: tuple[str, ...],
    queries: Path | None,
    all: bool,
    max_searches: int | None,
    max_pages: int | None,
    no_repair: bool,
    quiet: bool,
    verbose: bool,
    site_options: FetchOptions,
    **options: Any,
) -> None:
    """Run searches, store the runs, and report what changed.

    A CONDITION is new, gone, changed, 'FIELD changed', 'FIELD fell', 'FIELD rose by 10%', 'FIELD < 500',
    'FIELD = TEXT' or 'FIELD contains TEXT', or several of them joined by 'and'. It exits with 0 if all went well,
    3 if a run was partial, and 1 if a run failed or a notice could not be sent.
    """
    if feed:
        refuse_to_overwrite_non_feed(feed)
    searches = pagelet.Watch(
        wrappers,
        repository,
        name=name,
        sources=sources,
        queries=queries or (),
        when=when,
        ignore=ignore,
        notify=notify,
        feed=feed,
        keep=keep,
        repair=not no_repair,
        all=all,
        max_searches=max_searches,
        max_pages=max_pages,
        show=partial(_print_changes, format, bool(wrappers[1:])),
        **options,
        **site_options,
    )
    outcomes = searches.every(every, lambda error: say(str(error), "red")) if every else searches.once()
    with progress(pagelet.Report(), shown=False, verbose=verbose):
        codes = {_report(outcome, quiet) for outcome in outcomes}
    sys.exit(1 if 1 in codes else max(codes))


def _print_changes(format: str, is_one_of_several: bool, run: StoredRun, reported: Diff) -> None:
    from pagelet.formats.reports import write_lines
    from pagelet.formats.reports.json_lines import json_lines
    from pagelet.formats.reports.text import view_for

    if format == "jsonl":
        write_lines(json_lines(reported, search=run.search, run=run.number))
    elif reported:
        view = view_for(None)
        heading = [view.paint(run.search, "bold")] if is_one_of_several else []
        write_lines([*heading, *(line for change in reported for line in view.change(change))])


def _report(outcome: Outcome, quiet: bool) -> int:
    """Writes all but the changes, to stderr. Returns the exit code."""
    run, reported = outcome.run, outcome.told
    if not quiet or run.status != "complete" or run.is_repaired:
        say(_headline(outcome), {"failed": "red", "partial": "yellow"}.get(run.status))
        for reason in run.reasons[:_MAX_REASONS]:
            say(f"  {reason}")
        if run.reasons[_MAX_REASONS:]:
            say(f"  and {len(run.reasons) - _MAX_REASONS:,} more")
    if reported or not quiet or run.is_repaired:
        for note in (*outcome.notes, *replace(reported, new_partial=()).notes):
            say(note, "yellow")
    for problem in outcome.problems:
        say(problem, "red")
    return 1 if run.status == "failed" or outcome.problems else PARTIAL if run.status == "partial" else 0


def _headline(outcome: Outcome) -> str:
    from pagelet.cli.history_output import when

    run = outcome.run
    start = f"{when(run)} {run.search}, run {run.number}"
    if run.status == "failed":
        return f"{start} failed:"
    found = "The next run is compared with these" if run.is_first else outcome.changes.summary.capitalize()
    if len(outcome.told) < len(outcome.changes):
        found += f"; {len(outcome.told) or 'none'} met the conditions"
    if outcome.saved.detail_pages:
        found += f". Saved {count(outcome.saved.detail_pages, 'request')} for detail pages"
    if outcome.saved.not_modified:
        found += f". Saved {count(outcome.saved.not_modified, 'transfer')} of pages that were not modified"
    caveat = " Partial, so nothing is reported as gone or emptied:" if run.reasons else ""
    return f"{start}: {count(run.count, 'record')}. {found}.{caveat}"
