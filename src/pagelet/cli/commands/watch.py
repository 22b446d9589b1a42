"""`pagelet watch`."""

from __future__ import annotations

import sys
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

import click

import pagelet
from pagelet.cli import PARTIAL, options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output
from pagelet.cli.progress_and_summary import progress
from pagelet.cli.terminal import count, local_time, say

_MAX_REASONS = 10


@click.command(cls=SectionedCommand)
@click.argument("wrappers", nargs=-1, required=True, type=options.FILE, metavar="WRAPPER...")
@options.duration("--every", "Repeat at this interval, such as 15m, 6h or 1d.  [default: once]")
@options.texts("--when", "CONDITION", "Report only the changes that meet it. Repeat it for 'or'.")
@options.ignore
@options.texts(
    "--notify",
    "URL",
    "Send notices to this Apprise URL, such as mailto://…, slack://… or json://…. Repeatable.",
    envvar="PAGELET_NOTIFY",
    show_envvar=True,
)
@options.file("--feed", "Keep an Atom feed in this file.")
@options.choice("--format", "text jsonl", "How changes are printed.", default="text")
@options.repository
@options.number("--keep", "Keep only the last N runs.  [default: all]")
@options.text("--name", None, "The search's name in the repository.  [default: the wrapper file's]")
@options.texts("--source sources", "SOURCE", "Use this source instead of the wrapper's.")
@options.queries
@options.all
@options.max_searches
@options.number("--max-pages", "Watch only the first N result pages.")
@options.choice(
    "--details",
    "all changed",
    "Open every detail page, or only those of new and changed records.  [default: all]",
    default="all",
)
@options.duration("--reread", "With --details changed, also reopen detail pages that are this old.  [default: 30d]")
@options.flag("--new-only", "Stop at the first page of known records. Report nothing as gone.")
@options.flag(
    "--conditional/--no-conditional", "Store pages and use conditional requests.  [default: on]", default=True
)
@options.flag("--no-repair", "Report a redesign, and leave the wrapper as it is.")
@options.flag("-q --quiet", "Print only changes and errors, which suits cron.")
@options.verbose
@fetch_options
def watch(
    wrappers: tuple[str, ...],
    every: timedelta | None,
    format: str,
    queries: str | None,
    no_repair: bool,
    quiet: bool,
    verbose: bool,
    site_options: FetchOptions,
    **keywords: Any,
) -> None:
    """Run searches, store the runs, and report what changed.

    A CONDITION is new, gone, changed, 'FIELD changed', 'FIELD fell', 'FIELD rose by 10%', 'FIELD < 500',
    'FIELD = TEXT' or 'FIELD contains TEXT', or several of them joined by 'and'. It exits with 0 if all went well,
    3 if a run was partial, and 1 if a run failed or a notice could not be sent.
    """
    check_output(keywords["feed"], kind="feed")
    show = partial(_print_changes, format, bool(wrappers[1:]))
    searches = pagelet.Watch(
        wrappers, queries=queries or (), repair=not no_repair, show=show, **keywords, **site_options
    )
    outcomes = searches.every(every, lambda error: say(str(error), "red")) if every else searches.once()
    with progress(pagelet.Report(), shown=False, verbose=verbose):
        codes = {_report(outcome, quiet) for outcome in outcomes}
    sys.exit(1 if 1 in codes else max(codes))


def _print_changes(format: str, is_one_of_several: bool, run: pagelet.StoredRun, reported: pagelet.Diff) -> None:
    from pagelet.formats.reports import write_lines
    from pagelet.formats.reports.json_lines import json_lines
    from pagelet.formats.reports.text import view_for

    if format == "jsonl":
        write_lines(json_lines(reported, search=run.search, run=run.number))
    elif reported:
        view = view_for(None)
        heading = [view.paint(run.search, "bold")] if is_one_of_several else []
        write_lines([*heading, *(line for change in reported for line in view.change(change))])


def _report(outcome: pagelet.Outcome, quiet: bool) -> int:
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


def _headline(outcome: pagelet.Outcome) -> str:
    run = outcome.run
    start = f"{local_time(run.started)} {run.search}, run {run.number}"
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
