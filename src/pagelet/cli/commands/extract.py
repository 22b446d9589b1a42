"""`pagelet extract`."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from pagelet.cli import PARTIAL
from pagelet.cli.fetch_options import FetchOptions, SectionedCommand, fetch_options
from pagelet.cli.overwrite_checks import is_wrapper, refuse_to_overwrite, refuse_to_overwrite_wrapper
from pagelet.cli.run_summary import list_skipped, progress, say, summarise
from pagelet.cli.shell_completion import format_names
from pagelet.errors import PageletError

if TYPE_CHECKING:
    from pagelet.web import Report, Settings
    from pagelet.wrapper.entry import Entry
    from pagelet.wrapper.storage import WrapperFile

_INTERRUPTED = 130
_MOST_JOBS = 16  # One process writes all the records, and more would only wait for it.
_YOUNG_OBJECTS = 50_000  # Between two collections. Imports and requests make many, and few cycles.
_POSITIVE = click.IntRange(min=1)


@click.command(cls=SectionedCommand)
@click.argument("wrapper", metavar="[WRAPPER]")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("-o", "--output", type=click.Path(allow_dash=True), help="Default: standard output.")
@click.option(
    "--format",
    metavar="FORMAT",
    shell_complete=format_names,
    help="xml, jsonl, json, csv, xlsx, parquet or sqlite.  [default: the file's ending, or jsonl]",
)
@click.option("--queries", type=click.Path(dir_okay=False), help="Search once for each row of this CSV file.")
@click.option("--resume", is_flag=True, help="Go on from where a broken or partial run stopped.")
@click.option("--max-pages", type=_POSITIVE, metavar="N", help="Stop after this many result pages.")
@click.option("--max-records", type=_POSITIVE, metavar="N", help="Stop after this many records.")
@click.option("--verify/--no-verify", default=True, help="Check that the wrapper still fits.  [default: verify]")
@click.option(
    "-j",
    "--jobs",
    type=_POSITIVE,
    default=min(os.cpu_count() or 1, _MOST_JOBS),
    metavar="N",
    help="Processes for a large folder or WARC.  [default: one a core]",
)
@click.option("--dask", metavar="ADDRESS", help="Run on this Dask scheduler, and write a folder of parts.")
@click.option("-q", "--quiet", is_flag=True, help="Say only what went wrong.")
@click.option("-v", "--verbose", is_flag=True, help="Tell of each request.")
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
    reach: FetchOptions,
    **options: Any,
) -> None:
    """Get every record, through the result pages and their links.

    A SOURCE is a URL, a saved page, a folder, a WARC file, or - for a page on standard input. With none, it starts
    where `learn` started, through the same login and form. With no WRAPPER, it finds the records by itself.

    It exits with 0 if the run is complete, 3 if it is partial, and 1 if it failed.
    """
    gc.set_threshold(_YOUNG_OBJECTS)
    from msgspec.structs import replace

    from pagelet import formats, web
    from pagelet.web.offline.saved_pages import is_source
    from pagelet.wrapper.schema import schema_of
    from pagelet.wrapper.storage import load

    output = None if output == "-" else output
    refuse_to_overwrite(output, [wrapper, queries, reach.cookies, reach.warc, *sources])
    refuse_to_overwrite_wrapper(output)
    if misplaced := next((one for one in sources if not is_source(one) and is_wrapper(one)), None):
        raise click.UsageError(f"{misplaced} is a wrapper. Put it first, and give only one.")
    journal = None if dask else _journal_for(output, resume)
    if not dask:
        formats.format_of(output, format)
    stored = None if is_source(wrapper) else load(wrapper)
    entry = reach.entry(sources, stored.entry) if stored else reach.entry([wrapper, *sources])
    settings = reach.settings(entry, **options)
    blueprint = replace(stored, entry=entry) if stored else _discovered(entry, settings, quiet)
    searches = web.read_queries(queries) if queries else ()
    if dask:
        from pagelet.cli.cluster import extract_on_cluster

        extract_on_cluster(dask, blueprint, settings, searches, output, format, resume=resume, quiet=quiet)
        return
    run = web.crawl(blueprint, settings=settings, queries=searches, journal=journal, resume=resume)
    schema = schema_of(blueprint.catalog)
    if queries:
        schema = replace(schema, about=(*schema.about, "_query"))
    report, began = run.report, monotonic()
    is_shown = not quiet and (output is not None or not sys.stdout.isatty())
    with (
        _resumable(journal, report),
        formats.writer(output, format, schema) as writer,
        progress(report, shown=is_shown, verbose=verbose),
    ):
        for record in run:
            writer.write(record)
        writer.finish(report.reasons)
    if not quiet:
        summarise(report, [field.name for field in schema.record.fields], monotonic() - began, output)
    if not report.complete:
        list_skipped(report.skipped)
        if journal and journal.exists():
            say("To fetch only what is missing, run it again with --resume.")
        sys.exit(PARTIAL)


def _discovered(entry: Entry, settings: Settings, quiet: bool) -> WrapperFile:
    from msgspec.structs import replace

    from pagelet import web
    from pagelet.teaching.discover_site import discover_site
    from pagelet.wrapper.schema import schema_of

    async def look() -> WrapperFile:
        async with web.Session(entry, settings) as session:
            return (await discover_site(session)).blueprint

    if "-" in entry.sources:  # It is read twice.
        sys.stdin = TextIOWrapper(BytesIO(sys.stdin.buffer.read(settings.max_bytes + 1)))
    found = web.run_sync(look())
    if "-" in entry.sources:
        sys.stdin.seek(0)
    if not quiet:
        names = ", ".join(field.name for field in schema_of(found.catalog).record.fields)
        say(f"No wrapper was given. The fields found: {names}. To keep or change them, run `pagelet discover`.")
    return replace(found, entry=replace(found.entry, sources=entry.sources))


@contextmanager
def _resumable(journal: Path | None, report: Report) -> Iterator[None]:
    """However the run ends, the journal stays only if there is something to go on from."""
    from pagelet.formats.files import LimitError

    is_new, hint = journal is not None and not journal.exists(), "To go on, run it again with --resume."
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped after {report.records:,} records. {hint if journal else ''}".rstrip())
        sys.exit(_INTERRUPTED)
    except LimitError as error:
        if journal:
            raise PageletError(
                f"{error} To fetch nothing twice, rename {journal} to match and add --resume."
            ) from error
        raise
    except PageletError as error:
        if journal and report.records and "--resume" not in str(error):
            raise PageletError(f"{error} {hint}") from error
        raise
    finally:
        signal.signal(signal.SIGTERM, on_termination)
        if journal and ((is_new and not report.pages) or report.health.needs_repair):
            journal.unlink(missing_ok=True)
    if journal and report.complete:
        journal.unlink(missing_ok=True)


def _journal_for(output: str | None, resume: bool) -> Path | None:
    """It lies beside the output until a run is complete."""
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        return Path(f"{output}.journal")
    if resume:
        raise click.UsageError("--resume needs the file that the earlier run was writing. Give it with -o.")
    return None
