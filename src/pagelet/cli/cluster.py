"""`pagelet extract --dask`."""

import logging
import sys
from time import monotonic

from pagelet import Crawl
from pagelet.cli import INTERRUPTED, PARTIAL
from pagelet.cli.progress_and_summary import list_skipped, progress, say, summarise
from pagelet.errors import UsageError
from pagelet.integrations.dask.job import Job


def extract_on_cluster(
    scheduler: str, run: Crawl, output: str | None, format: str | None, *, resume: bool, quiet: bool
) -> None:
    if output is None:
        raise UsageError("--dask writes a folder of parts. Name it, as in -o records.parquet.")
    for name in ("distributed", "distributed.client"):  # The run reports its own failures.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    job, began = Job(run.blueprint, run.settings, run.queries, output, format), monotonic()
    report = job.report
    try:
        with progress(report, shown=not quiet):
            job.run(scheduler, resume=resume)
    except KeyboardInterrupt:
        say(f"Stopped after {report.records:,} records. To go on, run it again with --resume.")
        sys.exit(INTERRUPTED)
    if not quiet:
        fields = run.schema.record.fields
        summarise(report, [field.name for field in fields], monotonic() - began, output)
    if not report.complete:
        list_skipped(report.skipped)
        sys.exit(PARTIAL)
