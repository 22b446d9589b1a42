"""Stores and loads a run's records, its baseline and its changes."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

import msgspec

from pagelet.changes import Change, FieldChange
from pagelet.changes.models import ID, URL
from pagelet.formats.json_records import encode
from pagelet.repository.blobs import BlobTable, RecordIndex, body_of, record_from
from pagelet.repository.database import Database
from pagelet.repository.running_baseline import Baseline
from pagelet.wrapper.catalog import Record

_decode_fields = msgspec.json.Decoder(tuple[FieldChange, ...], float_hook=Decimal).decode


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.wrappers = BlobTable(database, "wrappers")
        self.records = BlobTable(database, "records")
        self.record_lists = BlobTable(database, "rosters")

    def put_record_list(self, known: Baseline) -> int:
        ids = self.records.put(list(map(body_of, known.records)))
        urls = [record.get(URL) for record in known.records]
        return self.record_lists.put([RecordIndex(ids, urls, known.threads, known.unread, known.gaps).packed()])[0]

    def record_list(self, id: int) -> RecordIndex:
        return RecordIndex.unpacked(self.record_lists.get([id])[0])

    def baseline(self, id: int) -> Baseline:
        record_list = self.record_list(id)
        records = list(map(record_from, self.records.get(record_list.records), record_list.urls))
        return Baseline(records, record_list.threads, record_list.unread, record_list.gaps)

    def put_changes(self, run: int, changes: Sequence[Change]) -> None:
        sides = [side for change in changes for side in (change.old, change.new) if side is not None]
        ids = iter(self.records.put(list(map(body_of, sides))))
        rows = []
        for index, change in enumerate(changes):
            old, new = (None if side is None else next(ids) for side in (change.old, change.new))
            urls = [side and side.get(URL) for side in (change.old, change.new)]
            fields = encode(change.fields).decode()
            rows.append((run, index, change.thread, change.change, change.id, change.position, old, new, *urls, fields))
        self._database.for_each("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def changes(self, condition: str, *parameters: object) -> list[tuple[int, Change]]:
        """Each change that meets an SQL condition, with its run's number, in order."""
        rows = self._database.rows(
            f"""SELECT run, kind, thread, position, fields, old.body, old_url, new.body, new_url
            FROM changes JOIN runs ON runs.number = run
            LEFT JOIN records AS old ON old.id = changes.old LEFT JOIN records AS new ON new.id = changes.new
            WHERE {condition} ORDER BY run, place""",
            *parameters,
        )
        found = []
        for run, kind, thread, position, fields, old, old_url, new, new_url in rows:
            sides = old and record_from(old, old_url), new and record_from(new, new_url)
            found.append((run, Change(kind, *sides, _decode_fields(fields), position, thread)))
        return found

    def threads_for(self, search: str, known: Iterable[int], records: Sequence[Record]) -> list[int]:
        """Assigns threads. A deleted record that returns, with its identifier or the same values, gets its old one."""
        if not records:
            return []
        deleted = self._deleted_threads(search, set(known))
        last = self._database.value("SELECT threads FROM searches WHERE name = ?", search)
        threads = []
        for record in records:
            thread = deleted.pop(record.get(ID) or body_of(record), None) if deleted else None
            if thread is None:
                thread = last = last + 1
            threads.append(thread)
        self._database.rows("UPDATE searches SET threads = ? WHERE name = ?", last, search)
        return threads

    def delete_unreferenced(self) -> None:
        """Deletes the wrappers, record lists and records that no run refers to."""
        rows = self._database.rows
        rows("DELETE FROM wrappers WHERE id NOT IN (SELECT wrapper FROM runs UNION SELECT given_wrapper FROM runs)")
        record_lists = {id for row in rows("SELECT seen, known FROM runs WHERE seen NOT NULL") for id in row}
        self.record_lists.keep_only(record_lists)
        records = {id for row in rows("SELECT old, new FROM changes") for id in row}
        for record_list in record_lists:
            records.update(self.record_list(record_list).records)
        self.records.keep_only(records)

    def _deleted_threads(self, search: str, present: set[int]) -> dict[str | bytes, int]:
        rows = self._database.rows(
            """SELECT thread, coalesce(identifier, (SELECT CAST(body AS BLOB) FROM records WHERE id = old))
            FROM changes JOIN runs ON runs.number = run WHERE kind = 'delete' AND search = ? ORDER BY run""",
            search,
        )
        return {key: thread for thread, key in dict(rows).items() if thread not in present}
