"""`pagelet extract --dask`."""

import logging
import sys
from collections.abc import Sequence
from time import monotonic

from pagelet.cli import PARTIAL
from pagelet.cli.run_summary import list_skipped, progress, say, summarise
from pagelet.errors import UsageError
from pagelet.integrations.dask.job import Job
from pagelet.web import Query, Settings
from pagelet.wrapper.schema import schema_of
from pagelet.wrapper.storage import WrapperFile


def extract_on_cluster(
    address: str,
    blueprint: WrapperFile,
    settings: Settings,
    queries: Sequence[Query],
    output: str | None,
    format: str | None,
    *,
    resume: bool,
    quiet: bool,
) -> None:
    if output is None:
        raise UsageError("--dask writes a folder of parts. Name it, as in -o records.parquet.")
    for name in ("distributed", "distributed.client"):  # What matters to the run is in its own messages.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    job, began = Job(blueprint, settings, queries, output, format), monotonic()
    report = job.report
    try:
        with progress(report, shown=not quiet):
            job.run(address, resume=resume)
    except KeyboardInterrupt:
        say(f"Stopped after {report.records:,} records. To go on, run it again with --resume.")
        sys.exit(130)
    if not quiet:
        fields = schema_of(blueprint.catalog).record.fields
        summarise(report, [field.name for field in fields], monotonic() - began, output)
    if not report.complete:
        list_skipped(report.skipped)
        sys.exit(PARTIAL)
