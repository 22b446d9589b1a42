"""Reads the repository: its runs, the changes between them, and one record's values over time."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from typing import Any

import msgspec

from pagelet import formats
from pagelet.changes import Change, Diff, Version
from pagelet.changes.gc_pause import gc_paused
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.models import ID
from pagelet.formats.reports.describe import one_line
from pagelet.option_names import command
from pagelet.repository.blobs import record_from
from pagelet.repository.database import Database, RepositoryError
from pagelet.repository.field_paths import check_names, retyped, retyped_change
from pagelet.repository.models import NEW_ONLY, SavedSearch, SearchOptions, StoredRun, TimelineEntry
from pagelet.repository.run_store import RunStore
from pagelet.repository.running_baseline import Baseline, with_record_ids
from pagelet.repository.wrapper_edits import WrapperEdit
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import Schema, schema_of
from pagelet.wrapper.storage import WrapperFile

_LARGEST_NUMBER = 2**63 - 1
_decode_run = msgspec.json.Decoder(StoredRun).decode
_decode_names = msgspec.json.Decoder(tuple[str, ...]).decode
_decode_options = msgspec.json.Decoder(SearchOptions | None).decode


class History:
    def __init__(self, database: Database) -> None:
        self.path = database.path
        self._database = database
        self._store = RunStore(database)

    def transaction(self, *, writes: bool = False) -> AbstractContextManager[None]:
        """Makes several calls see one snapshot of the file. With `writes`, they commit atomically."""
        return self._database.transaction(writes=writes)

    def searches(self) -> list[SavedSearch]:
        rows = self._database.rows("SELECT name, path, ignored, conditions, options FROM searches ORDER BY name")
        return [
            SavedSearch(name, path, _decode_names(ignore), _decode_names(when), _decode_options(options or "null"))
            for name, path, ignore, when, options in rows
        ]

    def search(self, name: str) -> SavedSearch:
        searches = {search.name: search for search in self.searches()}
        if name not in searches:
            advice = f"It has: {', '.join(searches)}." if searches else f"Add one with {command('watch')}."
            raise RepositoryError(f"{self.path} has no search {name!r}. {advice}")
        return searches[name]

    def runs(self, name: str | None = None, last: int | None = None) -> list[StoredRun]:
        """The runs of one search or of all, oldest first. `last` limits them to the latest few."""
        condition = "? IS NULL" if name is None else "search = ?"
        sql = f"SELECT body FROM runs WHERE {condition} ORDER BY number DESC LIMIT ?"
        return list(map(_decode_run, reversed(self._database.column(sql, name, last or -1))))

    def run(self, number: int) -> StoredRun:
        return _decode_run(self._column("body", number))

    def last_with_records(self, name: str) -> int | None:
        """The number of the search's latest run that did not fail."""
        sql = "SELECT number FROM runs WHERE search = ? AND known NOT NULL ORDER BY number DESC LIMIT 1"
        number: int | None = self._database.value(sql, name)
        return number

    def wrapper(self, number: int, *, as_given: bool = False) -> WrapperFile:
        """The wrapper that a run used, or with `as_given`, that wrapper before any repair."""
        with self.transaction():
            [body] = self._store.wrappers.get([self._column("given_wrapper" if as_given else "wrapper", number)])
        return storage.decode(body, f"The wrapper of run {number}")

    @gc_paused()
    def records(self, number: int) -> Version:
        with self.transaction():
            records = self._store.baseline(self._record_list_id(number)).records
            run = self.run(number)
            return Version(retyped(self._schema(number).record, records), (*run.reasons, *[NEW_ONLY] * run.is_new_only))

    def threads(self, number: int) -> Sequence[int]:
        """For each of a run's records, the number that it keeps through all its changes."""
        with self.transaction():
            return self._store.record_list(self._record_list_id(number)).threads

    @gc_paused()
    def known(self, name: str) -> list[Record]:
        """The last complete run's records, with all that partial runs have seen since."""
        with self.transaction():
            number = self.last_with_records(name)
            return list(retyped(self._schema(number).record, self._baseline(number).records)) if number else []

    def known_without_gaps(self, name: str) -> Sequence[Record]:
        """What was known after the last run that lost no page. A later run's records may have unread ones below."""
        with self.transaction():
            run = next((run for run in reversed(self.runs(name)) if run.status == "complete" or run.is_capped), None)
            return retyped(self._schema(run.number).record, self._baseline(run.number).records) if run else []

    @gc_paused()
    def changes(self, number: int) -> Diff:
        """The changes that a run found, compared with the baseline before it."""
        with self.transaction():
            run = self.run(number)
            shape = self._schema(number).record
            changes = [retyped_change(shape, change) for _, change in self._store.changes("run = ?", number)]
        reasons = run.reasons if run.status == "partial" else ()
        return Diff(changes, run.unchanged, run.earlier_gaps, reasons, run.noise)

    def compare(self, old: int, new: int, ignore: Sequence[str] = ()) -> Diff:
        """The changes between any two runs, without the fields that their search ignores."""
        with self.transaction():
            before, after, threads = self.records(old), self.records(new), (self.threads(old), self.threads(new))
            edit = WrapperEdit(self.wrapper(old).catalog, self.wrapper(new).catalog)
            check_names(ignore, self._schema(old).record, self._schema(new).record)
            ignore = [*ignore, *self.search(self.run(new).search).ignore]
        before = Version(edit.comparable(before.records, after), before.partial)
        return with_record_ids(hw_diff(before, after, ignore=ignore, check_names=False), *threads)

    @gc_paused()
    def find(self, name: str, text: str) -> dict[int, Record]:
        """The latest values of the present or deleted records that best match `text`, by thread.

        `text` may be an identifier, `#` and a thread, a whole value or URL, or a part of any value. If no latest
        value matches, earlier ones are searched.
        """
        with self.transaction():
            number = self.last_with_records(self.search(name).name)
            deleted = self._store.changes("kind = 'delete' AND search = ?", name)
            known = self._baseline(number) if number else Baseline([], [])
        records = {change.thread: change.old for _, change in deleted if change.thread}
        records.update(zip(known.threads, known.records, strict=True))
        wanted = " ".join(text.split()).casefold()
        tests: Sequence[Callable[[int, Record], bool]] = (
            lambda thread, record: record.get(ID) == text,
            lambda thread, record: f"#{thread}" == wanted,
            lambda thread, record: any(one_line(value).casefold() == wanted for value in record.values()),
            lambda thread, record: wanted in one_line(record).casefold(),
        )
        for test in tests:
            if found := {thread: record for thread, record in records.items() if test(thread, record)}:
                return found
        updates = (change for _, change in self._store.changes("kind = 'update' AND search = ?", name))
        had = (change.thread for change in updates if wanted in one_line(change.old).casefold())
        return {thread: records[thread] for thread in had if thread and thread in records}

    def timeline(self, name: str, thread: int) -> list[TimelineEntry]:
        """A record's history: its first appearance in the stored runs, and then each change."""
        with self.transaction():
            changes = self._store.changes("thread = ? AND search = ?", thread, name)
            moments = [TimelineEntry(self.run(number), change) for number, change in changes]
            if moments and moments[0].change.change == "insert":
                return moments
            before = moments[0].run.number if moments else _LARGEST_NUMBER
            return [*self._first_appearance(name, thread, before), *moments]

    def export(self, number: int, path: str | PathLike[str] | None = None, format: str | None = None) -> None:
        """Write a run as `extract` would have, to `path` or to standard output."""
        with self.transaction():
            version = self.records(number)
            schema = self._schema(number).with_query(any("_query" in record for record in version.records))
        formats.write_records([version.records], path, format, schema, lambda: version.partial)

    def _first_appearance(self, name: str, thread: int, before: int) -> list[TimelineEntry]:
        sql = """SELECT min(number) AS first, seen FROM runs
            WHERE search = ? AND number < ? AND seen NOT NULL GROUP BY seen ORDER BY first"""
        for number, id in self._database.rows(sql, name, before):
            record_list = self._store.record_list(id)
            if thread in record_list.threads:
                index = record_list.threads.index(thread)
                record = record_from(self._store.records.get([record_list.records[index]])[0], record_list.urls[index])
                return [TimelineEntry(self.run(number), Change("insert", None, record, thread=thread))]
        return []

    def _baseline(self, number: int) -> Baseline:
        return self._store.baseline(self._column("known", number))

    def _schema(self, number: int) -> Schema:
        return schema_of(self.wrapper(number).catalog)

    def _record_list_id(self, number: int) -> int:
        record_list: int | None = self._column("seen", number)
        if record_list is None:
            raise RepositoryError(f"Run {number} failed, and has no records. Choose another from {command('history')}.")
        return record_list

    def _column(self, column: str, number: int) -> Any:
        rows = self._database.rows(f"SELECT {column} FROM runs WHERE number = ?", min(abs(number), _LARGEST_NUMBER))
        if not rows or number < 0:
            raise RepositoryError(f"{self.path} has no run {number}. {command('history')} lists those that it has.")
        return rows[0][0]
