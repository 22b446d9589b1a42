"""`pagelet extract`."""

import sys
from pathlib import Path
from time import monotonic

import click

from pagelet.cli import PARTIAL
from pagelet.cli.reaching import Reach, reaching
from pagelet.cli.summary import list_skipped, progress, say, summarise

_INTERRUPTED = 130


@click.command()
@click.argument("wrapper", type=click.Path(dir_okay=False))
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("-o", "--output", type=click.Path(dir_okay=False, allow_dash=True), help="Default: standard output.")
@click.option("--format", metavar="FORMAT", help="xml, jsonl, json, csv…  [default: the file's ending, or jsonl]")
@click.option("--queries", type=click.Path(dir_okay=False), help="Search once for each row of this CSV file.")
@click.option("--resume", is_flag=True, help="Go on from where a broken or partial run stopped.")
@click.option("--max-pages", type=click.IntRange(min=1), metavar="N", help="Stop after this many result pages.")
@click.option("--max-records", type=click.IntRange(min=1), metavar="N", help="Stop after this many records.")
@click.option("-q", "--quiet", is_flag=True, help="Say only what went wrong.")
@reaching
def extract(
    wrapper: str,
    sources: tuple[str, ...],
    output: str | None,
    format: str | None,
    queries: str | None,
    resume: bool,
    quiet: bool,
    reach: Reach,
    **limits: int | None,
) -> None:
    """Get every record, through the result pages and their links.

    A SOURCE is a URL, a saved page, a folder or a WARC file. With none, it starts where `learn` started, through the
    same login and form. It exits with 0 if the run is complete, 3 if it is partial, and 1 if it failed.
    """
    from msgspec.structs import replace

    from pagelet import formats, web
    from pagelet.wrapper.schema import schema_of
    from pagelet.wrapper.storage import load

    blueprint = load(wrapper)
    entry = reach.entry(sources, blueprint.entry)
    output = None if output == "-" else output
    _refuse_to_overwrite(output, [wrapper, queries, *sources])
    journal = _journal_for(output, resume)
    run = web.crawl(
        replace(blueprint, entry=entry),
        settings=reach.settings(entry, **limits),
        queries=web.read_queries(queries) if queries else (),
        journal=journal,
        resume=resume,
    )
    schema = schema_of(blueprint.catalog)
    if queries:
        schema = replace(schema, about=(*schema.about, "_query"))
    report, began, is_new = run.report, monotonic(), journal is not None and not journal.exists()
    is_shown = not quiet and (output is not None or not sys.stdout.isatty())
    try:
        with formats.writer(output, format, schema) as writer, progress(report, shown=is_shown):
            for record in run:
                writer.write(record)
            writer.finish(report.reasons)
    except KeyboardInterrupt:
        say(
            f"Stopped after {report.records:,} records." + (" To go on, run it again with --resume." if journal else "")
        )
        sys.exit(_INTERRUPTED)
    finally:
        if journal and is_new and not report.pages:
            journal.unlink(missing_ok=True)
    if not quiet:
        summarise(report, [field.name for field in schema.record.fields], monotonic() - began, output)
    if not report.complete:
        list_skipped(report.skipped)
        if journal:
            say("To fetch only what is missing, run it again with --resume.")
        sys.exit(PARTIAL)
    if journal:
        journal.unlink(missing_ok=True)


def _journal_for(output: str | None, resume: bool) -> Path | None:
    """It lies beside the output until a run is complete."""
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        return Path(f"{output}.journal")
    if resume:
        raise click.UsageError("--resume needs the file that the earlier run was writing. Give it with -o.")
    return None


def _refuse_to_overwrite(output: str | None, inputs: list[str | None]) -> None:
    if output and any(one and Path(one).resolve() == Path(output).resolve() for one in inputs):
        raise click.UsageError(f"{output} is also an input, and would be lost. Choose another file for -o.")
