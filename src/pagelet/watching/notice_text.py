"""Decides whether a run needs a notice, and writes its text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import timedelta
from html import escape
from uuid import uuid4

from msgspec.structs import replace

from pagelet.changes import Change, Diff
from pagelet.changes.models import OWN_LINK, URL
from pagelet.formats.reports.html import change_html
from pagelet.formats.reports.text import TextView, printable, shortened
from pagelet.page.urls import is_web
from pagelet.repository import Notice, StoredRun

MAX_CHANGES = 30
MAX_REASONS = 5
MAX_LINES = 15  # For each change.
REMINDER_INTERVALS = {"failed": timedelta(days=1), "partial": timedelta(days=7)}  # Before a failure is reported again.


def notice_for(run: StoredRun, reported: Diff, last: Notice | None, site: str | None) -> Notice | None:
    """The run's notice, or None if there is nothing new to report since the `last` one."""
    troubles = _failure_kinds(run)
    has_recovered = last is not None and last.status == "failed" and run.status != "failed"
    if not (reported or run.is_repaired or has_recovered or _should_report_failure(run, troubles, last)):
        return None
    states = {
        "the run failed": run.status == "failed",
        "partial run": run.status == "partial" and troubles,
        "wrapper repaired": run.is_repaired,
        "working again": has_recovered,
    }
    headline = ", ".join(
        [*([reported.summary] if reported else []), *(state for state, holds in states.items() if holds)]
    )
    shown, remarks = reported[:MAX_CHANGES], list(_remarks(run, reported))
    paragraphs = [*map(_paragraph, shown), *remarks] or [f"Run {run.number} found {run.count:,} records."]
    html = [*map(change_html, shown), *(f"<p>{escape(text)}</p>" for text in paragraphs[len(shown) :])]
    return Notice(
        id=uuid4().urn,
        run=run.number,
        search=run.search,
        time=run.started,
        status=run.status,
        title=printable(f"{run.search}: {headline}"),
        text="\n\n".join(paragraphs),
        html="".join(html),
        link=site,
        troubles=troubles,
    )


def without_details(notice: Notice) -> Notice:
    return replace(notice, text=f"The details could not be sent. See: {_history(notice.search, notice.run)}")


def _history(search: str, run: int) -> str:
    return shlex.join(["pagelet", "history", search, str(run)])


def _failure_kinds(run: StoredRun) -> tuple[str, ...]:
    """The run's failure reasons without their URLs and numbers. Limits that the user set are excluded."""
    kinds = {re.sub(r"\S+://\S+|\d[\d,]*", "", reason) for reason in run.reasons if reason not in run.limits}
    return tuple(sorted(kinds))


def _should_report_failure(run: StoredRun, troubles: Sequence[str], last: Notice | None) -> bool:
    """True for a new failure or a due reminder, so that a site that is down all night causes one notice."""
    if not troubles:
        return False
    if last is None or last.status != run.status or not set(troubles) <= set(last.troubles):
        return True
    return run.started - last.time >= REMINDER_INTERVALS[run.status]


def _paragraph(change: Change) -> str:
    lines = list(TextView().change(change))
    rest = [f"    and {len(lines) - MAX_LINES:,} more lines"] if lines[MAX_LINES:] else []
    url = change.item.get(OWN_LINK) or change.item.get(URL) or ""
    link = [f"    {printable(url)}"] if is_web(url) and change.change != "delete" else []
    return "\n".join([*lines[:MAX_LINES], *rest, *link])


def _remarks(run: StoredRun, reported: Diff) -> Iterator[str]:
    if reported[MAX_CHANGES:]:
        yield f"And {len(reported) - MAX_CHANGES:,} more. See them all with: {_history(run.search, run.number)}"
    if run.status == "failed":
        yield from (shortened(printable(reason), 1_000) for reason in run.reasons[:MAX_REASONS])
    yield from (shortened(printable(note), 1_000) for note in (*reported.notes, *run.notes))
