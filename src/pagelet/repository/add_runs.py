"""Writes to the repository. Each run commits atomically."""

import dataclasses
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from pagelet.changes import Version
from pagelet.changes.gc_pause import gc_paused
from pagelet.errors import UsageError
from pagelet.repository.database import Database
from pagelet.repository.fetch_cache import FetchCache
from pagelet.repository.history import History
from pagelet.repository.models import Gap, SavedSearch, StoredRun
from pagelet.repository.notice_outbox import Outbox
from pagelet.repository.redaction import redacted_gap, redacted_record, redacted_text, redacted_wrapper
from pagelet.repository.running_baseline import CAPS, Baseline, advance
from pagelet.repository.wrapper_edits import WrapperEdit
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import schema_of
from pagelet.wrapper.storage import WrapperFile

DEFAULT_PATH = "pagelet.db"
RUNS_OF_NOISE = 3  # A field is noise if it churned in this many comparisons in a row, or in all so far.


class Repository(History):
    """The SQLite file of watched runs. Use it in a `with` statement, and open one for each thread or process."""

    def __init__(self, path: str | PathLike[str] = DEFAULT_PATH, *, create: bool = True) -> None:
        super().__init__(Database(Path(path), create))
        self.outbox = Outbox(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def fetch_cache(self, name: str) -> FetchCache:
        return FetchCache(self._database, name)

    def save_search(self, search: SavedSearch) -> None:
        sql = """INSERT INTO searches (name, path, ignored, conditions, options) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET path = ?2, ignored = ?3, conditions = ?4, options = ?5"""
        self._database.rows(sql, search.name, search.path, *map(_json, (search.ignore, search.when, search.options)))

    @gc_paused()
    def add(
        self,
        name: str,
        blueprint: WrapperFile,
        records: Iterable[Record] | None,
        reasons: Iterable[Gap | str] = (),
        *,
        started: datetime | None = None,
        notes: Iterable[str] = (),
        given: WrapperFile | None = None,
        is_repaired: bool = False,
        is_new_only: bool = False,
    ) -> StoredRun:
        """Store a run with its changes. With `reasons` it is partial, and with None for `records` it failed.

        `given` is the wrapper that `blueprint` is a repair of. With `is_new_only`, nothing counts as gone.
        """
        with_keys = key_adder(schema_of(blueprint.catalog).record)
        seen = None if records is None else [with_keys(redacted_record(record)) for record in records]
        gaps = [redacted_gap(Gap(reason) if isinstance(reason, str) else reason) for reason in reasons]
        now = datetime.now(UTC)
        started = (started or now).astimezone(UTC)
        bodies = [storage.encode(redacted_wrapper(wrapper)) for wrapper in (given or blueprint, blueprint)]
        with self.transaction(writes=True):
            self._database.rows("INSERT OR IGNORE INTO searches (name) VALUES (?)", name)
            sql = "INSERT INTO runs (search, given_wrapper, wrapper, body) VALUES (?, ?, ?, '') RETURNING number"
            earlier = self.runs(name, last=10 * RUNS_OF_NOISE)
            run = StoredRun(
                number=self._database.value(sql, name, *self._store.wrappers.put(bodies)),
                search=name,
                started=started,
                seconds=round((now - started).total_seconds(), 3),
                status="failed" if seen is None else "partial" if gaps else "complete",
                reasons=tuple(gap.text for gap in gaps),
                limits=tuple(gap.text for gap in gaps if gap.kind == "limit"),
                notes=tuple(map(redacted_text, notes)),
                is_repaired=is_repaired,
                is_new_only=is_new_only,
                is_capped=bool(seen and gaps) and all(gap.kind in CAPS for gap in gaps),
            )
            if seen is not None:
                run = self._add_records(run, blueprint.catalog, seen, gaps)
                run = replace(run, noise=_noise(run, earlier))
            self._database.rows("UPDATE runs SET body = ? WHERE number = ?", _json(run), run.number)
        return run

    def prune(self, name: str | None = None, *, keep: int | None = None, before: datetime | None = None) -> int:
        """Delete the runs that are neither among a search's last `keep` nor from `before` on, and count them.

        The baseline for the next run and the notices are always kept.
        """
        if (keep is None and before is None) or (keep is not None and keep < 1):
            raise UsageError("Say what to keep: at least one run, or the runs since some time.")
        with self.transaction(writes=True):
            numbers = []
            for search in [self.search(name)] if name else self.searches():
                needed = self.last_with_records(search.name)
                old = [run for run in self.runs(search.name)[: -(keep or 1)] if run.number != needed]
                numbers += [(run.number,) for run in old if before is None or run.started < before.astimezone(UTC)]
            if numbers:
                self._database.for_each("DELETE FROM runs WHERE number = ?", numbers)
                self._store.delete_unreferenced()
        return len(numbers)

    def forget(self, name: str) -> None:
        """Delete a search, with all its runs and notices."""
        with self.transaction(writes=True):
            self._database.rows("DELETE FROM searches WHERE name = ?", self.search(name).name)
            self._store.delete_unreferenced()

    def shrink(self) -> None:
        """Returns the space that pruning freed to the file system. Otherwise, later runs reuse it."""
        self._database.rows("VACUUM")
        self._database.rows("PRAGMA wal_checkpoint")

    def _add_records(
        self, run: StoredRun, catalog: Catalog, records: Sequence[Record], gaps: Sequence[Gap]
    ) -> StoredRun:
        last = self.last_with_records(run.search)
        known, altered = None, []
        if last:
            edit, known = WrapperEdit(self.wrapper(last).catalog, catalog), self._baseline(last)
            known = dataclasses.replace(known, records=edit.comparable(known.records, Version(records, run.reasons)))
            altered = edit.uncompared
        ignore = self.search(run.search).ignore
        threads_for = partial(self._store.threads_for, run.search, known.threads if known else ())
        update = advance(known, records, gaps, ignore, threads_for, is_new_only=run.is_new_only)
        seen = self._store.put_record_list(Baseline(records, update.threads))
        baseline = self._store.put_record_list(update.known) if run.reasons or run.is_new_only else seen
        self._database.rows("UPDATE runs SET seen = ?, known = ? WHERE number = ?", seen, baseline, run.number)
        self._store.put_changes(run.number, update.changes)
        changes, counts = update.changes, update.changes.counts
        note = f"The wrapper's fields have changed, so these were not compared: {', '.join(altered)}."
        return replace(
            run,
            count=len(records),
            inserts=counts["insert"],
            updates=counts["update"],
            deletes=counts["delete"],
            unchanged=changes.unchanged,
            notes=(*run.notes, note) if altered else run.notes,
            is_first=known is None,
            earlier_gaps=changes.old_partial,
            churn=changes.noise,
        )


def _noise(run: StoredRun, earlier: Sequence[StoredRun]) -> tuple[str, ...]:
    """The fields that also churned in the previous runs. A sale, unlike noise, changes every price only once."""
    compared = [previous for previous in earlier if previous.updates or previous.unchanged][1 - RUNS_OF_NOISE :]
    return tuple(name for name in run.churn if all(name in previous.churn for previous in compared))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
