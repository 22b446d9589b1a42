"""Runs on a worker: the ordinary crawl of one batch. Running it twice is safe, since only the client keeps results."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from fsspec.implementations.local import LocalFileSystem
from msgspec import Struct, field
from msgspec.structs import replace

from pagelet import formats, web
from pagelet.errors import PageletError, UsageError
from pagelet.integrations.dask.batches import Batch, LiveBatch, OfflineBatch
from pagelet.integrations.dask.locations import Location, reporting
from pagelet.web.crawling.dupefilter import digest, identifier_of
from pagelet.web.errors import FetchError, LoginError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema
from pagelet.wrapper.storage import WrapperFile


class BatchReport(Struct, kw_only=True):
    """The counts of one batch. It is stored beside the unfinished output, for resuming."""

    result_pages: int = 0
    detail_pages: int = 0
    records: int = 0
    duplicates: int = 0
    filled: dict[str, int] = {}
    skipped: list[web.Skip] = []
    record_digests: list[int] = field(default_factory=list, name="marks")  # Later batches must not repeat these.


class BatchTask(Struct, kw_only=True):
    """A Struct, which Dask does not look into for keys."""

    blueprint: WrapperFile
    settings: web.Settings
    schema: Schema
    format: str
    batch: Batch
    contents: dict[str, bytes] = {}  # Of the files that only the client can read.
    record_digests: frozenset[int] = frozenset()
    attempts: str | None = None  # The URL of a folder for the part. With None, the part goes back as bytes.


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


def empty_result(task: BatchTask, skip: web.Skip) -> BatchResult:
    """The empty part of a batch that was given up."""
    with TemporaryDirectory(prefix="pagelet-") as scratch:
        formats.write_records([], part := Path(scratch, "part"), task.format, task.schema, lambda: [skip])
        return BatchResult(BatchReport(skipped=[skip]), part.read_bytes())


def _write(task: BatchTask, part: Path, copies: Path) -> BatchReport:
    batch, batch_report = task.batch, BatchReport()
    restored = _url_restorer(batch, copies) if isinstance(batch, OfflineBatch) else lambda value: value

    def records() -> Iterable[Record]:
        try:
            run = _run(task, copies)
            for record in (
                map(restored, run) if isinstance(batch, OfflineBatch) else _without_duplicates(run, task, batch_report)
            ):
                yield record
                batch_report.records += 1
                for name, value in record.items():
                    batch_report.filled[name] = batch_report.filled.get(name, 0) + bool(value or value == 0)
        except PageletError as error:
            # A wrong password or control is wrong in every batch, and must not be tried in each.
            is_general = isinstance(batch, LiveBatch) and isinstance(error, LoginError | UsageError)
            if is_general:
                raise
            skipped = [_skip_for(batch, error)]
        else:
            batch_report.result_pages, batch_report.detail_pages = run.report.result_pages, run.report.detail_pages
            batch_report.duplicates += run.report.duplicates
            skipped = run.report.skipped
        batch_report.skipped = [web.Skip(*map(restored, skip)) for skip in skipped]

    formats.write_records(records(), part, task.format, task.schema, lambda: batch_report.skipped)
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
        return list(map(restored, value)) if isinstance(value, list) else value

    return restored


def _without_duplicates(run: web.Run, task: BatchTask, batch_report: BatchReport) -> Iterable[Record]:
    """As on one machine, a record that an earlier search found is not written again."""
    identifier = identifier_of(task.blueprint.catalog) or ""
    for record in run:
        if "_query" in record or record.get(identifier):
            record_digest = digest([value for name, value in record.items() if name[0] != "_"])
            if record_digest in task.record_digests:
                batch_report.duplicates += 1
                continue
            batch_report.record_digests.append(record_digest)
        yield record


def _skip_for(batch: Batch, error: PageletError) -> web.Skip:
    if isinstance(error, FetchError):
        return web.Skip(batch.name, error.reason, error.advice, is_host_closed=error.is_host_closed)
    return web.Skip(batch.name, str(error).removesuffix("."))
