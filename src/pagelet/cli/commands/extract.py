"""`pagelet extract`."""

from __future__ import annotations

import atexit
import gc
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
from pagelet.cli import INTERRUPTED, PARTIAL
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, all_options, fetch_options
from pagelet.cli.overwrite_checks import is_wrapper, refuse_to_overwrite, refuse_to_overwrite_wrapper
from pagelet.cli.progress_and_summary import list_skipped, progress, say, summarise
from pagelet.cli.shell_completion import format_names
from pagelet.errors import PageletError

if TYPE_CHECKING:
    from pagelet import Crawl

_MAX_JOBS = 16  # One process writes all the records, and more would only wait for it.
_YOUNG_OBJECTS = 50_000  # Between two collections. Imports and requests make many, and few cycles.
_POSITIVE = click.IntRange(min=1)


@click.command(cls=SectionedCommand)
@click.argument("wrapper", metavar="[WRAPPER]")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("-o", "--output", type=click.Path(allow_dash=True), help="The file to write.  [default: standard output]")
@click.option(
    "--format",
    metavar="FORMAT",
    shell_complete=format_names,
    help="xml, jsonl, json, csv, xlsx, parquet or sqlite.  [default: the file's ending, or jsonl]",
)
@click.option("--queries", type=click.Path(dir_okay=False), help="Search once for each row of this CSV file.")
@all_options
@click.option("--download", multiple=True, metavar="FIELD", help="Save the files that this field links to. Repeatable.")
@click.option("--into", type=click.Path(file_okay=False), metavar="DIR", help="The folder for --download.")
@click.option("--resume", is_flag=True, help="Continue an interrupted or partial run.")
@click.option("--max-pages", type=_POSITIVE, metavar="N", help="Stop after this many result pages.")
@click.option("--max-records", type=_POSITIVE, metavar="N", help="Stop after this many records.")
@click.option("--verify/--no-verify", default=True, help="Check that the wrapper still fits.  [default: verify]")
@click.option(
    "-j",
    "--jobs",
    type=_POSITIVE,
    default=min(os.cpu_count() or 1, _MAX_JOBS),
    metavar="N",
    help="Processes for a large folder or WARC.  [default: one a core]",
)
@click.option("--dask", metavar="ADDRESS", help="Run on this Dask scheduler, and write a folder of parts.")
@click.option("-q", "--quiet", is_flag=True, help="Print only errors and warnings.")
@click.option("-v", "--verbose", is_flag=True, help="Print each request.")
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
    **options: Any,
) -> None:
    """Get every record, through the result pages and their links.

    A SOURCE is a URL, a sitemap, a file of URLs, a saved page, a folder, a WARC or WACZ file, or - for standard
    input. With none, it starts where `learn` started, through the same login and form. With no WRAPPER, it finds the
    records by itself.

    It exits with 0 if the run is complete, 3 if it is partial, and 1 if it failed.
    """
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # The last collection would visit every module.
    from pagelet.api.site import is_source
    from pagelet.formats import format_of

    output = None if output == "-" else output
    refuse_to_overwrite(output, [wrapper, queries, site_options.get("cookies"), site_options.get("warc"), *sources])
    refuse_to_overwrite_wrapper(output)
    if misplaced := next((name for name in sources if not is_source(name) and is_wrapper(name)), None):
        raise click.UsageError(f"{misplaced} is a wrapper. Put it first, and give only one.")
    if dask and options["download"]:
        raise click.UsageError("--download does not work with --dask.")
    if dask and options["all"]:
        raise click.UsageError("--all plans each search from the ones before it, so it cannot run with --dask.")
    journal = None if dask else _journal_for(output, resume)
    if not dask:
        format_of(output, format)
    options |= site_options | {"queries": queries or (), "journal": journal, "resume": resume and not dask}
    is_discovered = is_source(wrapper)
    run = (
        pagelet.crawl([wrapper, *sources], **options)
        if is_discovered
        else pagelet.load(wrapper).crawl(sources, **options)
    )
    fields = [field.name for field in run.schema.record.fields]
    if is_discovered and not quiet:
        names = ", ".join(fields)
        say(f"No wrapper was given. The fields found: {names}. To keep or change them, run `pagelet discover`.")
    if dask:
        from pagelet.cli.cluster import extract_on_cluster

        extract_on_cluster(dask, run, output, format, resume=resume, quiet=quiet)
        return
    report, began = run.report, monotonic()
    is_shown = not quiet and (output is not None or not sys.stdout.isatty())
    with _advising_resume(run), progress(report, shown=is_shown, verbose=verbose):
        run.write(output, format)
    if not quiet:
        summarise(report, fields, monotonic() - began, output)
    if not report.complete:
        list_skipped(report.skipped)
        if journal and journal.exists() and any(skip.kind in ("page", "limit") for skip in report.skipped):
            say("To fetch only what is missing, run it again with --resume.")
        sys.exit(PARTIAL)


@contextmanager
def _advising_resume(run: Crawl) -> Iterator[None]:
    """If the run is stopped or fails, say how to resume it."""
    from pagelet.formats.writer_base import LimitError

    journal, report, hint = run.journal, run.report, "To go on, run it again with --resume."
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped after {report.records:,} records. {hint if journal else ''}".rstrip())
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
