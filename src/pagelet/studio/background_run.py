"""Runs a crawl in the background. Records are spooled to a file, so that any format can be written later."""

import asyncio
import pickle
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

from pagelet import Settings, formats
from pagelet.api.wrapper import Wrapper
from pagelet.errors import PageletError
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.storage import WrapperFile

PREVIEW = 200  # Records.


class BackgroundRun:
    def __init__(self, blueprint: WrapperFile, settings: Settings, folder: Path) -> None:
        self.blueprint = blueprint
        self.preview: list[Record] = []
        self.count = 0
        self.error: str | None = None
        self._run = Wrapper(blueprint).crawl(**vars(settings))
        self.report = self._run.report
        self._spool = folder / "records"
        self._spool.write_bytes(b"")
        self._started, self._ended = monotonic(), 0.0
        self._task = asyncio.create_task(self._collect())

    @property
    def is_over(self) -> bool:
        return self._task.done()

    @property
    def seconds(self) -> float:
        return (self._ended or monotonic()) - self._started

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def wait(self, seconds: float) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    def write(self, path: Path, format: str) -> None:
        formats.write_records(self._records(), path, format, self._run.schema, lambda: self.report.reasons)

    def _records(self) -> Iterator[Record]:
        with self._spool.open("rb") as spool:
            for _ in range(self.count):
                yield pickle.load(spool)

    async def _collect(self) -> None:
        try:
            with self._spool.open("wb") as spool:
                async for record in self._run:
                    pickle.dump(record, spool)
                    self.count += 1
                    if self.count <= PREVIEW:
                        self.preview.append(record)
        except (PageletError, OSError) as error:
            self.error = str(error)
        finally:
            self._ended = monotonic()
