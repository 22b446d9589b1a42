"""Runs on the client: submits the batches, a few at a time, and keeps each one's result once."""

import dataclasses
import logging
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import PurePath
from typing import Any, Unpack
from uuid import uuid4

from distributed import Client, KilledWorker, as_completed
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm.addressing import resolve_address
from distributed.comm.core import CommClosedError
from msgspec.structs import replace

from pagelet import formats, web
from pagelet.api.site import Queries, Site, SiteOptions, as_queries
from pagelet.api.wrapper import Wrapper
from pagelet.errors import PageletError, UsageError
from pagelet.file_path import FilePath
from pagelet.integrations.dask.batches import Batch, LiveBatch, OfflineBatch, batches_of
from pagelet.integrations.dask.locations import ClusterError, Location, reporting
from pagelet.integrations.dask.output_folder import Dataset
from pagelet.integrations.dask.task import BatchReport, BatchResult, BatchTask, empty_result, run_task
from pagelet.maintenance.verification.verifier import recounted
from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.web.crawling.dupefilter import DupeFilter, DuplicateStatus, digest, identifier_of
from pagelet.web.crawling.extract_and_verify import merge_healths
from pagelet.web.crawling.report import skips_for
from pagelet.web.entry_secrets import resolve_secrets
from pagelet.web.secret_mask import SecretMask
from pagelet.wrapper.entry import variable_in
from pagelet.wrapper.output_schema import schema_of
from pagelet.wrapper.storage import WrapperFile

log = logging.getLogger("pagelet")
FORMATS = ("parquet", "jsonl")
_FOR_ONE_MACHINE = ("cookies", "warc", "max_pages", "max_records")
_AHEAD = 2  # Batches for each of the cluster's threads.


def extract(
    wrapper: Wrapper,
    sources: FilePath | Iterable[FilePath],
    output: FilePath,
    cluster: str | Client,
    *,
    format: str | None = None,
    queries: Queries = (),
    resume: bool = False,
    batch_size: int | None = None,
    **options: Unpack[SiteOptions],
) -> web.Report:
    """Write every record of `sources` into the folder `output`, on a scheduler's address or a Dask client.

    With no sources it starts where learning did. `batch_size` is the most saved pages, or searches, in one part.
    The `options` are those of `Wrapper.crawl`. Afterwards, see `report.complete`.
    """
    site = Site.of(sources, options, wrapper.blueprint.entry)
    job = Job(site.applied_to(wrapper.blueprint), site.settings, as_queries(queries), output, format, batch_size)
    job.run(cluster, resume=resume)
    return job.report


class Job:
    def __init__(
        self,
        blueprint: WrapperFile,
        settings: web.Settings,
        queries: Sequence[web.Query],
        output: FilePath,
        format: str | None,
        batch_size: int | None = None,
    ) -> None:
        self.report = web.Report()
        self._output = Location(output)
        self._format = formats.format_of(output, format) if format or PurePath(output).suffix else "parquet"
        if self._format not in FORMATS:
            raise UsageError(f"A cluster does not write {self._format}. Use one of: {', '.join(FORMATS)}.")
        self._settings = _for_workers(settings, blueprint)
        self._batches = batches_of(blueprint, settings, queries, batch_size)
        self._blueprint = replace(blueprint, entry=replace(blueprint.entry, sources=blueprint.entry.sources[:1]))
        self._schema = schema_of(blueprint.catalog).with_query(bool(queries))
        with reporting("write", self._output.name):
            self._dataset = Dataset(self._output, self._format)

    def run(self, cluster: str | Client, *, resume: bool = False) -> None:
        """If not one result page can be read, it raises, and an earlier output stays."""
        report, dataset = self.report, self._dataset
        with _connected(cluster) as client, reporting("write", self._output.name):
            done = set(dataset.begin(self._identity(), resume=resume)).intersection(range(len(self._batches)))
            for number in sorted(done):
                self._count(dataset.batch_report(number))
            report.resumed = report.records
            try:
                self._submit_batches(client, [number for number in range(len(self._batches)) if number not in done])
                if not report.result_pages:
                    raise PageletError(f"{report.skipped[0]}. {report.skipped[0].advice}".rstrip())
            except PageletError:
                if not report.result_pages:
                    dataset.discard()
                raise
            self._drop_duplicates(done)
            self._judge_counts()
            dataset.finish(is_complete=not report.skipped)
        report.finished = True

    def _submit_batches(self, client: Any, due: Sequence[int]) -> None:
        """A host group's next batch is ready only when the one before it is kept."""
        host_groups: dict[str | int, deque[int]] = {}
        for number in due:
            batch = self._batches[number]
            host_groups.setdefault(batch.host_group if isinstance(batch, LiveBatch) else number, deque()).append(number)
        ready = deque(host_groups.values())
        running: dict[Any, deque[int]] = {}
        finished: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
        try:
            while ready or running:
                room = _AHEAD * max(1, sum(client.nthreads().values()))
                while ready and len(running) < room:
                    host_group = ready.popleft()
                    running[future := _submit(client, self._task(self._batches[host_group[0]]))] = host_group
                    finished.add(future)
                host_group = running.pop(future := next(finished))
                result = self._result(future, self._batches[host_group[0]])
                self._keep(host_group.popleft(), result)
                # If the site has asked to be left alone for longer than a run waits, that holds for later batches too.
                long_pause = next((skip for skip in result.batch_report.skipped if skip.is_host_closed), None)
                while long_pause and host_group:
                    skip = long_pause._replace(url=self._batches[host_group[0]].name)
                    self._keep(host_group.popleft(), empty_result(self._schema, self._format, [skip]))
                if host_group:
                    ready.appendleft(host_group)
        except (FutureCancelledError, CommClosedError, ClosedClientError) as error:
            raise ClusterError(
                f"The scheduler is gone. When it is back, run it again with {option('resume', True)}."
            ) from error
        finally:
            for future in running:
                future.release()

    def _task(self, batch: Batch) -> BatchTask:
        contents = {}
        if isinstance(batch, OfflineBatch) and not batch.location.is_shared:
            with reporting("read", batch.name):
                contents = {path: batch.location.fs.cat_file(path) for path in batch.files}
        attempts = self._dataset.attempts
        return BatchTask(self._blueprint, self._settings, self._schema, self._format, batch, contents, attempts)

    def _result(self, future: Any, batch: Batch) -> BatchResult:
        try:
            result: BatchResult | str = future.result()
        except KilledWorker:
            advice = "Give the workers more memory, or make the batches smaller."
            skip = web.Skip(batch.name, "each worker that took it died", advice)
            return empty_result(self._schema, self._format, [skip])
        finally:
            future.release()
        if isinstance(result, str):
            raise PageletError(result)
        return result

    def _keep(self, number: int, result: BatchResult) -> None:
        self._dataset.keep(number, result)
        self._count(result.batch_report)

    def _count(self, batch_report: BatchReport) -> None:
        report = self.report
        report.result_pages += batch_report.result_pages
        report.detail_pages += batch_report.detail_pages
        report.records += batch_report.records
        report.duplicates += batch_report.duplicates
        report.filled.update(batch_report.filled)
        report.skipped += batch_report.skipped
        report.evidence += batch_report.evidence
        if batch_report.total is not None:
            report.total = (report.total or 0) + batch_report.total
        report.notes += [note for note in batch_report.notes if note not in report.notes]
        report.health = merge_healths([report.health, batch_report.health])

    def _drop_duplicates(self, resumed: set[int]) -> None:
        """Batches finish in any order, so only now can a record's first copy be kept, as on one machine."""
        identifier, report = identifier_of(self._blueprint.catalog), self.report
        report.skipped = list(dict.fromkeys(report.skipped))
        if not identifier and "_query" not in self._schema.about:
            return
        with closing(DupeFilter(identifier)) as dupefilter:
            for number in range(len(self._batches)):
                batch_report = self._dataset.batch_report(number)
                seen = batch_report.seen or []
                statuses = dupefilter.note_fingerprints([record.fingerprint for record in seen], number)
                repeats = {
                    record.row: record.filled
                    for record, status in zip(seen, statuses, strict=True)
                    if record.row is not None and status is not DuplicateStatus.NEW
                }
                if repeats:
                    self._dataset.drop_rows(number, repeats, batch_report)
                report.records -= len(repeats)
                report.resumed -= len(repeats) if number in resumed else 0
                report.duplicates += len(repeats)
                for bit, field in enumerate(self._schema.record.fields):
                    report.filled[field.name] -= sum(filled >> bit & 1 for filled in repeats.values())

    def _judge_counts(self) -> None:
        """A field with too few values in the whole run makes it partial, which one more, empty part then says."""
        if self._settings.verify:
            health = self.report.health = recounted(self.report.health, self._blueprint, (self._batches[0].name,))
            if skipped := skips_for(problem for problem in health.problems if problem.is_by_count):
                self._keep(len(self._batches), empty_result(self._schema, self._format, skipped))

    def _identity(self) -> int:
        batches = [digest(batch.files if isinstance(batch, OfflineBatch) else batch) for batch in self._batches]
        return digest((self._blueprint.catalog, self._blueprint.entry.fill, self._format, batches))


def _for_workers(settings: web.Settings, blueprint: WrapperFile) -> web.Settings:
    """A login's secrets are in this machine's environment, and not in theirs."""
    for name in _FOR_ONE_MACHINE:
        if getattr(settings, name) is not None:
            raise UsageError(f"{option(name)} does not work on a cluster. Leave it out, or run it here.")
    login = blueprint.entry.login if any(map(is_web, blueprint.entry.sources)) else {}
    typed = resolve_secrets(login, settings.secrets)
    secrets = {variable: typed[name] for name, value in login.items() if (variable := variable_in(value))}
    secrets |= SecretMask(blueprint.entry, settings).sent
    return dataclasses.replace(settings, secrets=secrets, jobs=1)


@contextmanager
def _connected(cluster: str | Client) -> Iterator[Any]:
    with ExitStack() as stack:
        client: Any = cluster
        if isinstance(cluster, str):
            try:
                resolve_address(cluster)  # A client that is made with a bad one cannot be closed.
                client = stack.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
            except (OSError, ValueError) as error:
                advice = "Give the address that `dask scheduler` prints, such as tcp://host:8786."
                raise ClusterError(f"No Dask scheduler answers at {cluster}. {advice}") from error
        _require_same_version(client)
        if not client.nthreads():
            log.warning("The cluster has no workers yet. The run waits for one.")
        yield client


def _require_same_version(client: Any) -> None:
    own = version("pagelet")
    try:
        theirs = {client.run_on_scheduler(version, "pagelet"), *client.run(version, "pagelet").values()}
    except ImportError:
        theirs = set()
    if theirs != {own}:
        raise ClusterError(f"The scheduler and every worker need pagelet {own}. Install it there, with the dask extra.")


def _submit(client: Any, task: BatchTask) -> Any:
    with warnings.catch_warnings():
        # Dask would rather have the bytes scattered, but those die with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(run_task, task, key=f"pagelet-{uuid4().hex}")
