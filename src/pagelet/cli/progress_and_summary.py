"""Shows a run's progress and its summary."""

from __future__ import annotations

import logging
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING, NoReturn

import click

from pagelet.cli import PARTIAL
from pagelet.cli.terminal import count, say

if TYPE_CHECKING:
    from pagelet import Report, Skip

_NAMED_REASONS = 8
_NAMED_PAGES = 20  # For each reason. The output file names them all.
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress(report: Report, *, shown: bool = True, verbose: bool = False, noun: str = "record") -> Iterator[None]:
    """Shows a progress line on a terminal. Long waits are always logged, and with `verbose` each request is."""
    shown = shown and sys.stderr.isatty()
    done, began = Event(), monotonic()

    def draw() -> None:
        while not done.wait(0.1):
            line = _status(report, monotonic() - began, noun)[: shutil.get_terminal_size().columns - 1]
            click.echo(_CLEAR_LINE + line, err=True, nl=False)
        click.echo(_CLEAR_LINE, err=True, nl=False)

    log, notices = logging.getLogger("pagelet"), logging.StreamHandler()
    notices.setFormatter(logging.Formatter(f"{_CLEAR_LINE if shown else ''}%(message)s"))
    log.addHandler(notices)
    log.setLevel(logging.INFO if verbose else logging.NOTSET)
    drawing = Thread(target=draw, daemon=True)
    if shown:
        drawing.start()
    try:
        yield
    finally:
        log.removeHandler(notices)
        log.setLevel(logging.NOTSET)
        done.set()
        if shown:
            drawing.join()


def summarise(report: Report, fields: Sequence[str], seconds: float, output: str | None) -> None:
    pages = count(report.result_pages, "page")
    if report.detail_pages:
        pages = f"{count(report.result_pages, 'result page')} and {count(report.detail_pages, 'detail page')}"
    pages += f" of {count(report.searches, 'search', 'searches')}" if report.searches else ""
    where = f", written to {output}" if output else ""
    say(f"{count(report.records, 'record')} from {pages} in {seconds:.1f} s{where}")
    width = max(map(len, fields), default=0)
    for name in fields if report.records else ():
        filled = report.filled[name]
        share = f"{filled:>{len(f'{report.records:,}')},}  {100 * filled // report.records:>3}%"
        say(f"  {name:<{width}}  {share}", None if filled else "yellow")
    if report.files or report.unchanged_files:
        say(f"{count(report.files, 'file')} downloaded, {report.unchanged_files:,} unchanged.")
    if report.resumed:
        say(f"{count(report.resumed, 'record')} came from the earlier run.")
    if report.duplicates:
        say(f"Left out {count(report.duplicates, 'duplicate')}.")
    for note in report.notes:
        say(note)
    if report.complete:
        say(f"Complete: {report.grounds}." if report.evidence else "Complete.", "green")


def exit_as_partial(skipped: Sequence[Skip], hint: str = "") -> NoReturn:
    """Lists the skipped pages by their reason. Reasons with the same advice stand together, and it is given once."""
    by_advice: dict[str, dict[str, list[str]]] = {}
    for skip in skipped:
        by_advice.setdefault(skip.advice, {}).setdefault(skip.reason, []).append(skip.url)
    say("Partial:", "yellow")
    for advice, by_reason in by_advice.items():
        for index, (reason, urls) in enumerate(islice(by_reason.items(), _NAMED_REASONS)):
            many = f" ({count(len(urls), 'page')})" if urls[1:] else ""
            say(f"  {_capitalised(reason)}{many}. {'' if index else advice}".rstrip())
            rest = [f"and {len(urls) - _NAMED_PAGES:,} more"] if urls[_NAMED_PAGES:] else []
            say(textwrap.indent("\n".join(urls[:_NAMED_PAGES] + rest), "    "))
        if len(by_reason) > _NAMED_REASONS:
            say(f"  And {len(by_reason) - _NAMED_REASONS:,} more like these.")
    if hint:
        say(hint)
    sys.exit(PARTIAL)


def _capitalised(text: str) -> str:
    """A first word with a dot inside is a file or host name, and keeps its case."""
    return text if "." in text.partition(" ")[0] else text[:1].upper() + text[1:]


def _status(report: Report, seconds: float, noun: str) -> str:
    records = count(report.records, noun)
    if report.total:
        done = min(20, 20 * (report.records + report.duplicates) // report.total)
        records = f"{'━' * done}{'╌' * (20 - done)} {report.records:,} of {count(report.total, noun)}"
    skipped = f", {len(report.skipped):,} skipped" if report.skipped else ""
    records += f", {count(report.searches, 'search', 'searches')}" if report.searches else ""
    return f"{records}, {count(report.pages, 'page')}{skipped}, {int(seconds) // 60}:{int(seconds) % 60:02}"
