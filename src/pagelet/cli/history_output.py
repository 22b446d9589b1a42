"""Formats the runs of a search, and one record's values over time, as text or JSON Lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from pagelet.changes import Diff
from pagelet.changes.models import LABELS
from pagelet.cli.terminal import local_time
from pagelet.formats.json_records import encode
from pagelet.formats.reports.describe import one_line, title, values
from pagelet.formats.reports.json_lines import json_lines
from pagelet.formats.reports.text import TextView, shortened
from pagelet.repository import StoredRun, TimelineEntry
from pagelet.wrapper.catalog import Record

MAX_CHOICES = 15
_STYLES = {"complete": None, "partial": "update", "failed": "delete"}
_UNLISTED = {"unchanged", "limits", "is_first", "is_new_only", "is_capped", "earlier_gaps", "churn"}


def run_table(runs: Sequence[StoredRun], view: TextView) -> Iterator[str]:
    head = ("run", "search", "started", "records", "status", "found")
    rows = list(map(_row, runs))
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for row, style in zip([head, *rows], ["dim", *(_STYLES[run.status] for run in runs)], strict=True):
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, "><<><<", widths, strict=True))
        yield view.paint("  ".join(cells).rstrip(), style)


def run_objects(runs: Sequence[StoredRun]) -> Iterator[str]:
    return (
        encode({name: getattr(run, name) for name in run.__struct_fields__ if name not in _UNLISTED}).decode()
        for run in runs
    )


def timeline_text(moments: Sequence[TimelineEntry], view: TextView) -> Iterator[str]:
    if moments:
        latest = moments[-1].change
        yield view.paint(shortened(title(latest)), "bold") + view.paint(f"  {latest.id or ''}".rstrip(), "dim")
    for place, (run, change) in enumerate(moments):
        label = LABELS[change.change] if change.change != "insert" else "back" if place else "first seen"
        yield f"{local_time(run.started)}  run {run.number}  {view.paint(label, change.change)}"
        if change.change == "update":
            yield from view.edits(change.fields, "    ")
        elif change.change == "insert":
            yield from (view.field(name, one_line(value), "    ") for name, value in values(change.new))


def timeline_objects(moments: Sequence[TimelineEntry]) -> Iterator[str]:
    for run, change in moments:
        yield from json_lines(Diff([change]), run=run.number, time=run.started)


def choice_lines(records: Mapping[int, Record]) -> Iterator[str]:
    for record_id, record in islice(records.items(), MAX_CHOICES):
        yield f"  {f'#{record_id}':<6} {shortened(one_line(record))}"


def _row(run: StoredRun) -> tuple[str, ...]:
    records, found = f"{run.count:,}", run.summary + (", wrapper repaired" if run.is_repaired else "")
    if run.status == "failed":
        records, found = "", shortened(" ".join(run.reasons))
    return str(run.number), run.search, local_time(run.started), records, run.status, found
