"""Runs on a worker: the ordinary crawl of one batch. Running it twice is safe, since only the client keeps results."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from uuid import uuid4

from fsspec.implementations.local import LocalFileSystem
from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from pagelet import formats, web
from pagelet.errors import PageletError, UsageError
from pagelet.integrations.dask.batches import Batch, LiveBatch, OfflineBatch
from pagelet.integrations.dask.locations import Location, reporting
from pagelet.maintenance.verification import Health
from pagelet.web.crawling.dupefilter import DuplicateStatus, Fingerprint, fingerprint, identifier_of
from pagelet.web.crawling.report import skips_for
from pagelet.web.errors import FetchError, LoginError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema
from pagelet.wrapper.storage import WrapperFile


class SeenRecord(NamedTuple):
    """What the client needs to find a record in another batch too, and to take it out of the part and the counts."""

    fingerprint: Fingerprint
    row: int | None  # In the part. None if it was a duplicate within its batch.
    filled: int  # A bit for each field that has a value.


class BatchReport(Struct, kw_only=True):
    """The counts of one batch. It is stored beside the unfinished output, for resuming."""

    result_pages: int = 0
    detail_pages: int = 0
    records: int = 0
    duplicates: int = 0
    filled: dict[str, int] = {}
    skipped: list[web.Skip] = []
    total: int | None = None
    notes: list[str] = []
    health: Health = Health()
    seen: list[SeenRecord] | None = None
    evidence: list[web.Evidence] = []


class BatchTask(Struct):
    """A Struct, which Dask does not look into for keys."""

    blueprint: WrapperFile
    settings: web.Settings
    schema: Schema
    format: str
    batch: Batch
    contents: dict[str, bytes]  # Of the files that only the client can read.
    attempts: str | None  # The URL of a folder for the part. With None, the part goes back as bytes.


class BatchResult(Struct):
    batch_report: BatchReport
    part: bytes | str  # Itself, or its name among the attempts.


def run_task(task: BatchTask) -> BatchResult | str:
    """Returns a message if the whole run must stop. Dask would log an exception with the task's arguments."""
    with TemporaryDirectory(prefix="pagelet-") as scratch:
        part = Path(scratch, "part")
        try:
            batch_report = _write(task, part, Path(scratch, "sources").resolve())
            if task.attempts is None:
                return BatchResult(batch_report, part.read_bytes())
            folder, name = Location(task.attempts), uuid4().hex
            with reporting("write to", task.attempts):
                folder.fs.put_file(str(part), f"{folder.path}/{name}")
            return BatchResult(batch_report, name)
        except PageletError as error:
            return str(error)


def empty_result(schema: Schema, format: str, skipped: list[web.Skip]) -> BatchResult:
    """A part that only says what is missing."""
    with TemporaryDirectory(prefix="pagelet-") as scratch:
        formats.write_records([], part := Path(scratch, "part"), format, schema, lambda: skipped)
        return BatchResult(BatchReport(skipped=skipped, seen=[]), part.read_bytes())


def _write(task: BatchTask, part: Path, copies: Path) -> BatchReport:
    batch, report, seen, rows = task.batch, web.Report(), list[SeenRecord](), count()
    restored = _url_restorer(batch, copies) if isinstance(batch, OfflineBatch) else lambda value: value
    identifier, names = identifier_of(task.blueprint.catalog), [field.name for field in task.schema.record.fields]

    def observe(record: Record, has_own_page: bool, status: DuplicateStatus) -> None:
        row = next(rows) if status is DuplicateStatus.NEW else None
        own = fingerprint(restored(record), identifier, has_own_page) if identifier or "_query" in record else None
        if own and own.digests:
            filled = sum(_has_value(record.get(name)) << bit for bit, name in enumerate(names))
            seen.append(SeenRecord(own, row, filled))

    written, filled = 0, Counter[str]()  # A run that fails has counted records that it never gave.
    with formats.writer(part, task.format, task.schema) as writer:
        try:
            run = _run(task, copies)
            run.observer, report = observe, run.report
            for records in run.batches():
                writer.write(restored(records))
                written += len(records)
                filled.update(name for record in records for name in names if _has_value(record.get(name)))
        except PageletError as error:
            # A wrong password or control is wrong in every batch, and must not be tried in each.
            if isinstance(batch, LiveBatch) and isinstance(error, LoginError | UsageError):
                raise
            report.skipped = [_skip_for(batch, error)]
        # Whether a field has too few values is judged over all batches, by the client.
        by_count = skips_for(problem for problem in report.health.problems if problem.is_by_count)
        report.skipped = [skip for skip in report.skipped if skip not in by_count]
        counts = {"records": written, "filled": dict(filled), "seen": [own for own in seen if (own.row or 0) < written]}
        batch_report = convert(restored(to_builtins(report)) | counts, BatchReport)
        writer.finish(batch_report.skipped)
    return batch_report


def _run(task: BatchTask, copies: Path) -> web.Run:
    batch, entry = task.batch, task.blueprint.entry
    if isinstance(batch, LiveBatch):
        time.sleep(task.settings.delay)  # The host group's last request may have gone out just now.
        blueprint = replace(task.blueprint, entry=replace(entry, sources=tuple(batch.sources)))
        return web.crawl(blueprint, settings=task.settings, queries=batch.queries)
    for path in batch.files:
        copy = _copy_of(path, copies)
        with reporting("read", path):
            copy.parent.mkdir(parents=True, exist_ok=True)
            if batch.location.is_shared:
                batch.location.fs.get_file(path, str(copy))
            else:
                copy.write_bytes(task.contents[path])
    return web.crawl(task.blueprint, _copy_of(batch.root, copies), task.settings)


def _copy_of(path: str, copies: Path) -> Path:
    """Under its whole path, so that relative links lead where they did."""
    copy = (copies / path.lstrip("/")).resolve()
    if not copy.is_relative_to(copies):
        raise UsageError(f"The name {path} leads out of its folder. Rename it.")
    return copy


def _url_restorer(batch: OfflineBatch, copies: Path) -> Callable[[Any], Any]:
    """Puts the sources' own URLs where values and messages have those of the copies."""
    fs, folder, copy_url = batch.location.fs, str(copies), f"{copies.as_uri()}/"
    origin = "file:///" if isinstance(fs, LocalFileSystem) else fs.unstrip_protocol("")

    def restored(value: Any) -> Any:
        if isinstance(value, str):
            return value.replace(copy_url, origin).replace(folder, "")
        if isinstance(value, dict):
            return {name: restored(item) for name, item in value.items()}
        return list(map(restored, value)) if isinstance(value, list | tuple) else value

    return restored


def _has_value(value: object) -> bool:
    return bool(value or value == 0)


def _skip_for(batch: Batch, error: PageletError) -> web.Skip:
    if isinstance(error, FetchError):
        return web.Skip(batch.name, error.reason, error.advice, is_host_closed=error.is_host_closed)
    return web.Skip(batch.name, str(error).removesuffix("."))
