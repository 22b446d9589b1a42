"""Content-addressed storage of wrappers, records and record lists, so that runs share what is unchanged."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from itertools import accumulate, pairwise
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pagelet.changes.models import URL
from pagelet.formats.json_records import decode, encode
from pagelet.repository.database import Database
from pagelet.repository.models import Gap
from pagelet.wrapper.catalog import Record

BATCH = 900  # Parameters of one statement.


class BlobTable:
    """A table of bodies, found by their digests."""

    def __init__(self, database: Database, table: Literal["wrappers", "records", "rosters"]) -> None:
        self._database = database
        self._table = table

    def put(self, bodies: Sequence[bytes]) -> list[int]:
        """Stores the bodies and returns their ids. New ones get consecutive ids, which keeps record lists small."""
        digests = [blake2b(body, digest_size=16).digest() for body in bodies]
        ids = dict(self._select("digest, id", "digest", set(digests)))
        last = self._database.value(f"SELECT max(id) FROM {self._table}") or 0
        new_bodies = {digest: body for digest, body in zip(digests, bodies, strict=True) if digest not in ids}
        ids.update((digest, id) for id, digest in enumerate(new_bodies, last + 1))
        sql_type = "BLOB" if self._table == "rosters" else "TEXT"
        self._database.for_each(
            f"INSERT INTO {self._table} VALUES (?, ?, CAST(? AS {sql_type}))",
            ((ids[digest], digest, body) for digest, body in new_bodies.items()),
        )
        return [ids[digest] for digest in digests]

    def get(self, ids: Sequence[int]) -> list[bytes]:
        bodies = dict(self._select("id, CAST(body AS BLOB)", "id", set(ids)))
        return [bodies[id] for id in ids]

    def keep_only(self, ids: Collection[int]) -> None:
        stored = self._database.rows(f"SELECT id FROM {self._table} ORDER BY id")
        self._database.for_each(f"DELETE FROM {self._table} WHERE id = ?", (row for row in stored if row[0] not in ids))

    def _select(self, columns: str, key: str, wanted: Iterable[int] | Iterable[bytes]) -> list[tuple[Any, Any]]:
        keys, rows = sorted(wanted), []  # In sorted order, each page of the index is read once.
        for start in range(0, len(keys), BATCH):
            batch = keys[start : start + BATCH]
            placeholders = ",".join("?" * len(batch))
            rows += self._database.rows(f"SELECT {columns} FROM {self._table} WHERE {key} IN ({placeholders})", *batch)
        return rows


def body_of(record: Record) -> bytes:
    """A record's stored form. Its URL is stored separately, since moving to another page does not change it."""
    return encode(record | {URL: None} if URL in record else record)


def record_from(body: bytes | str, url: str | None) -> Record:
    record: Record = decode(body)
    if url is not None:
        record[URL] = url
    return record


class RecordIndex(Struct, frozen=True):
    """Records in order. A thread is the number that one record keeps through all its changes."""

    records: Sequence[int]
    urls: Sequence[str | None]
    threads: Sequence[int]
    unread: Sequence[int] = ()  # The threads whose detail page has never been read.
    gaps: tuple[Gap, ...] = ()  # Why records may be missing.

    def packed(self) -> bytes:
        """Delta-encodes and compresses. Neighbouring ids mostly differ by 1, so the result is tiny."""
        return zlib.compress(encode(replace(self, records=_deltas(self.records), threads=_deltas(self.threads))), 4)

    @staticmethod
    def unpacked(body: bytes) -> "RecordIndex":
        index = msgspec.json.decode(zlib.decompress(body), type=RecordIndex)
        return replace(index, records=list(accumulate(index.records)), threads=list(accumulate(index.threads)))


def _deltas(numbers: Sequence[int]) -> list[int]:
    return [after - before for before, after in pairwise([0, *numbers])]
