"""`pagelet extract`."""

from __future__ import annotations

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

import pagelet
from pagelet.cli import INTERRUPTED, options
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import check_output, is_wrapper
from pagelet.cli.progress_and_summary import exit_as_partial, progress, summarise
from pagelet.cli.shell_completion import format_names
from pagelet.cli.terminal import say
from pagelet.errors import PageletError, UsageError

if TYPE_CHECKING:
    from pagelet.integrations.dask.job import Job

_MAX_JOBS = 16  # One process writes all the records, and more would only wait for it.


@click.command(cls=SectionedCommand)
@click.argument("wrapper", metavar="[WRAPPER]")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.output
@options.text(
    "--format",
    "FORMAT",
    "xml, jsonl, json, csv, xlsx, parquet or sqlite.  [default: the file's ending, or jsonl]",
    shell_complete=format_names,
)
@options.queries
@options.all
@options.max_searches
@options.texts("--download", "FIELD", "Save the files that this field links to. Repeatable.")
@options.text("--into", "DIR", "The folder for --download.", type=click.Path(file_okay=False))
@options.flag("--resume", "Continue an interrupted or partial run.")
@options.number("--max-pages", "Stop after this many result pages.")
@options.number("--max-records", "Stop after this many records.")
@options.flag("--verify/--no-verify", "Check that the wrapper still fits.  [default: verify]", default=True)
@options.number(
    "-j --jobs",
    "Processes for a large folder or WARC.  [default: one a core]",
    default=min(os.cpu_count() or 1, _MAX_JOBS),
)
@options.text("--dask", "ADDRESS", "Run on this Dask scheduler, and write a folder of parts.")
@options.quiet
@options.verbose
@fetch_options
def extract(
    wrapper: str,
    sources: tuple[str, ...],
    output: str | None,
    format: str | None,
    queries: str | None,
    resume: bool,
    dask: str | None,
    quiet: bool,
    verbose: bool,
    site_options: FetchOptions,
    **keywords: Any,
) -> None:
    """Get every record, through the result pages and their links.

    A SOURCE is a URL, a sitemap, a file of URLs, a saved page, a folder, a WARC or WACZ file, or - for standard
    input. With none, it starts where `learn` started, through the same login and form. With no WRAPPER, it finds the
    records by itself.

    It exits with 0 if the run is complete, 3 if it is partial, and 1 if it failed.
    """
    from pagelet.api.site import is_source
    from pagelet.formats import format_of

    check_output(output, [wrapper, queries, site_options.get("cookies"), site_options.get("warc"), *sources])
    if misplaced := next((name for name in sources if not is_source(name) and is_wrapper(name)), None):
        raise click.UsageError(f"{misplaced} is a wrapper. Put it first, and give only one.")
    if dask and keywords["download"]:
        raise click.UsageError("--download does not work with --dask.")
    if dask and keywords["all"]:
        raise click.UsageError("--all plans each search from the ones before it, so it cannot run with --dask.")
    journal = None if dask else _journal_for(output, resume)
    if not dask:
        format_of(output, format)
    keywords |= site_options | {"queries": queries or (), "journal": journal, "resume": resume and not dask}
    is_discovered = is_source(wrapper)
    run = (
        pagelet.crawl([wrapper, *sources], **keywords)
        if is_discovered
        else pagelet.load(wrapper).crawl(sources, **keywords)
    )
    fields = [field.name for field in run.schema.record.fields]
    if is_discovered and not quiet:
        names = ", ".join(fields)
        say(f"No wrapper was given. The fields found: {names}. To keep or change them, run `pagelet discover`.")
    report, began = run.report, monotonic()
    if dask:
        job = _job_for(run, output, format)
        with _advising_resume(report := job.report, None, has_draft=True), progress(report, shown=not quiet):
            job.run(dask, resume=resume)
    else:
        is_shown = not quiet and (output is not None or not sys.stdout.isatty())
        with _advising_resume(report, journal), progress(report, shown=is_shown, verbose=verbose):
            run.write(output, format)
    if not quiet:
        summarise(report, fields, monotonic() - began, output)
    if not report.complete:
        can_resume = journal and journal.exists() and any(skip.kind in ("page", "limit") for skip in report.skipped)
        exit_as_partial(
            report.skipped, "To fetch only what is missing, run it again with --resume." if can_resume else ""
        )


def _job_for(run: pagelet.Crawl, output: str | None, format: str | None) -> Job:
    from pagelet.integrations.dask.job import Job

    if output is None:
        raise UsageError("--dask writes a folder of parts. Name it, as in -o records.parquet.")
    for name in ("distributed", "distributed.client"):  # The run reports its own failures.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return Job(run.blueprint, run.settings, run.queries, output, format)


@contextmanager
def _advising_resume(report: pagelet.Report, journal: Path | None, *, has_draft: bool = False) -> Iterator[None]:
    """If the run is stopped or fails, say how to resume it."""
    from pagelet.formats.writer_base import LimitError

    hint = "To go on, run it again with --resume."
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped after {report.records:,} records. {hint if journal or has_draft else ''}".rstrip())
        sys.exit(INTERRUPTED)
    except LimitError as error:
        if journal:
            raise PageletError(
                f"{error} To fetch nothing twice, rename {journal} to match and add --resume."
            ) from error
        raise
    except PageletError as error:
        if journal and report.records and not error.advises_resume:
            raise PageletError(f"{error} {hint}") from error
        raise
    finally:
        signal.signal(signal.SIGTERM, on_termination)


def _journal_for(output: str | None, resume: bool) -> Path | None:
    """The journal's path, beside the output. Standard output, pipes and devices have no journal."""
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        return Path(f"{output}.journal")
    if resume:
        raise click.UsageError("--resume needs the file that the earlier run was writing. Give it with -o.")
    return None
