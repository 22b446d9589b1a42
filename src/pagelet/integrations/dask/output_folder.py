"""The output: a folder of parts. They gather in a draft beside it, which takes its place once the run has ended."""

import posixpath
import re
from collections.abc import Collection

import msgspec

from pagelet.errors import UsageError
from pagelet.integrations.dask.locations import ClusterError, Location
from pagelet.integrations.dask.task import BatchReport, BatchResult
from pagelet.option_names import option

FORMAT = 1
SUCCESS = "_SUCCESS"  # Hadoop's name. It is empty, since Polars would take any other file for a part.
_OWN_FILE = re.compile(rf"part-[0-9]+\.(?:parquet|jsonl)|{SUCCESS}|\.DS_Store")


class Dataset:
    def __init__(self, location: Location, format: str) -> None:
        self._location, self._fs, self._format = location, location.fs, format
        self._draft = f"{location.path}.draft"
        self._refuse_to_replace_other_data()

    @property
    def attempts(self) -> str | None:
        """Where workers put what they have made, if they can reach the output."""
        return f"{self._location.name.rstrip('/')}.draft/attempts" if self._location.is_shared else None

    def begin(self, identity: int, *, resume: bool) -> list[int]:
        """The numbers of the batches that an earlier run has done."""
        fs, plan, stated = self._fs, f"{self._draft}/plan", f"pagelet {FORMAT} {identity}".encode()
        if fs.exists(plan) and resume:
            if fs.cat_file(plan) != stated:
                raise UsageError(
                    f"The earlier run had another wrapper or other sources. Run it without {option('resume')}."
                )
            parts = set(fs.find(f"{self._draft}/parts"))
            numbers = sorted(int(posixpath.basename(path)) for path in fs.find(f"{self._draft}/receipts"))
            # Version 0.1.0 kept no fingerprints, so its batches are done again.
            return [n for n in numbers if self._part(n) in parts and self.batch_report(n).seen is not None]
        if fs.exists(plan):
            self.discard()
        elif fs.exists(self._draft) and fs.find(self._draft):
            raise UsageError(f"{self._location.name}.draft is in the way. Move it, or name another output.")
        for folder in ("attempts", "parts", "receipts"):
            fs.makedirs(f"{self._draft}/{folder}", exist_ok=True)
        fs.pipe_file(plan, stated)
        return []

    def keep(self, number: int, result: BatchResult) -> None:
        """Only the client does this, and once for a batch, however many workers have done it."""
        if isinstance(result.part, bytes):
            self._fs.pipe_file(self._part(number), result.part)
        else:
            self._fs.invalidate_cache()
            if not self._fs.exists(attempt := f"{self._draft}/attempts/{result.part}"):
                raise ClusterError(
                    f"A worker's {self._location.name} is not this machine's. Give a plain path instead."
                )
            self._fs.mv(attempt, self._part(number))
        self._fs.pipe_file(batch_report := f"{self._draft}/attempts/receipt", msgspec.json.encode(result.batch_report))
        self._fs.mv(batch_report, f"{self._draft}/receipts/{number}")

    def batch_report(self, number: int) -> BatchReport:
        return msgspec.json.decode(self._fs.cat_file(f"{self._draft}/receipts/{number}"), type=BatchReport)

    def drop_rows(self, number: int, rows: Collection[int], batch_report: BatchReport) -> None:
        """Does nothing if a run that broke off has dropped them already."""
        if (part := self._without(self._fs.cat_file(self._part(number)), rows, batch_report)) is not None:
            self._fs.pipe_file(attempt := f"{self._draft}/attempts/part", part)
            self._fs.mv(attempt, self._part(number))

    def finish(self, *, is_complete: bool) -> None:
        fs, target = self._fs, self._location.path
        self._refuse_to_replace_other_data()
        if is_complete:
            fs.touch(f"{self._draft}/parts/{SUCCESS}")
        if fs.exists(target):
            fs.mv(target, f"{self._draft}/earlier", recursive=True)
        fs.mv(f"{self._draft}/parts", target, recursive=True)
        self.discard()

    def discard(self) -> None:
        self._fs.rm(self._draft, recursive=True)

    def _part(self, number: int) -> str:
        return f"{self._draft}/parts/part-{number:06}.{self._format}"

    def _refuse_to_replace_other_data(self) -> None:
        fs, target, name = self._fs, self._location.path, self._location.name
        if fs.isfile(target):
            raise UsageError(f"{name} is a file, and a cluster writes a folder of parts. Remove it, or name another.")
        for path in fs.ls(target, detail=False) if fs.exists(target) else ():
            if not _OWN_FILE.fullmatch(other := posixpath.basename(path)):
                raise UsageError(f"The folder {name} holds {other}, which would be lost. Name another output.")

    def _without(self, part: bytes, rows: Collection[int], batch_report: BatchReport) -> bytes | None:
        if self._format == "parquet":
            from pagelet.formats.arrow import without_rows

            return without_rows(part, rows, batch_report.records)
        lines = part.splitlines(keepends=True)
        if len(lines) < batch_report.records + bool(batch_report.skipped):
            return None
        return b"".join(line for row, line in enumerate(lines) if row not in rows)
