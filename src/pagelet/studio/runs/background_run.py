"""Runs a crawl in the background. Records are spooled to a file, so that any format can be written later."""

import asyncio
import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from time import monotonic

from pagelet import formats
from pagelet.api.crawling import Crawl
from pagelet.errors import PageletError
from pagelet.studio.draft import Snapshot
from pagelet.studio.files import ScratchFolder
from pagelet.studio.runs.background_task import BackgroundTask
from pagelet.wrapper.catalog import Record

PREVIEW = 200  # Records.


class BackgroundRun(BackgroundTask):
    """`snapshot` is the work that it runs, and `options` are the flags that give the same run in a terminal."""

    def __init__(self, run: Crawl, snapshot: Snapshot, options: list[str], scratch: ScratchFolder) -> None:
        self.snapshot, self.options = snapshot, options
        self.preview: list[Record] = []
        self.count = 0
        self._run, self._scratch = run, scratch
        self.schema = run.schema
        self.report = self._run.report
        self._spool = Path(mkdtemp(dir=scratch.path), "records")
        self._spool.write_bytes(b"")
        self._started, self._ended = monotonic(), 0.0
        self._task = asyncio.create_task(self._collect())

    @property
    def state(self) -> str:
        if not self.is_over:
            return "running"
        report = self.report
        return (
            "failed" if self.error else "complete" if report.complete else "partial" if report.finished else "stopped"
        )

    @property
    def seconds(self) -> float:
        return (self._ended or monotonic()) - self._started

    def write(self, path: Path, format: str) -> None:
        reasons = self._scratch.relative([self.error] if self.error else self.report.reasons)
        formats.write_records(formats.batched(self._records()), path, format, self.schema, lambda: reasons)

    def discard(self) -> None:
        self._spool.unlink()

    def _records(self) -> Iterator[Record]:
        with self._spool.open("rb") as spool:
            for _ in range(self.count):
                yield pickle.load(spool)

    async def _collect(self) -> None:
        try:
            with self._spool.open("wb") as spool:
                async for crawled in self._run:
                    record = self._scratch.relative(crawled)
                    pickle.dump(record, spool)
                    self.count += 1
                    if self.count <= PREVIEW:
                        self.preview.append(record)
        except (PageletError, OSError) as error:
            self.error = str(error)
        finally:
            self._ended = monotonic()
