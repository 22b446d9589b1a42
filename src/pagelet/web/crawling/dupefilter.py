"""Detects pages and records that the crawl has already seen."""

import sqlite3
from array import array
from collections.abc import Callable, Container, Sequence
from enum import Enum, auto
from hashlib import blake2b
from typing import NamedTuple

from msgspec import msgpack

from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import PendingLink
from pagelet.wrapper.output_schema import schema_of

_MAX_KEYS = 10_000  # In one statement. SQLite takes 32,766 parameters.


def digest(value: object) -> int:
    """The same in every process, and as wide as an SQLite integer."""
    return int.from_bytes(blake2b(msgpack.encode(value), digest_size=8).digest(), signed=True)


def identifier_of(catalog: Catalog) -> str | None:
    """The field of a record that names it."""
    keys = schema_of(catalog).record.keys
    return next((key.path[0] for key in keys if key.type == "identifier" and len(key.path) == 1), None)


def page_digest(records: Sequence[Record], links: Sequence[PendingLink], identifier: str | None) -> int:
    """Equal for pages with the same records. Links may carry a page number or a time, so they count only at need."""
    digests = [record.get(identifier or "") or record for record in records]
    is_distinctive = len(digests) > 1 and any(other != digests[0] for other in digests)
    is_distinctive = is_distinctive or (len(digests) == 1 and any(records[0].values()))
    return digest(digests if is_distinctive else [digests, [link.url for link in links[: len(records)]]])


class DuplicateStatus(Enum):
    NEW = auto()
    MOVED = auto()  # Seen before in the same chain.
    FOUND_AGAIN = auto()  # Seen before from another source or query.


class Fingerprint(NamedTuple):
    """What a record is recognised by. With no digests, it is never a duplicate."""

    digests: tuple[int, ...]
    has_identifier: bool


def fingerprint(record: Record, identifier: str | None, has_own_page: bool) -> Fingerprint:
    """An identifier alone proves nothing, since sites reuse them: the values or the detail page must agree too."""
    name = record.get(identifier or "")
    if not name and "_query" not in record:
        return Fingerprint((), False)
    values = digest([value for field, value in record.items() if field[0] != "_"])
    return Fingerprint((values, digest((name, record["_url"]))) if name and has_own_page else (values,), bool(name))


RecordObserver = Callable[[Record, bool, DuplicateStatus], None]
"""Is told of each record, whether it has its own page, and its status."""


class DupeFilter:
    """The records written so far, in a temporary database, so that memory does not grow with them."""

    def __init__(self, identifier: str | None, observer: RecordObserver | None = None) -> None:
        self._identifier = identifier
        self._observer = observer
        self._db = sqlite3.connect("")
        self._db.executescript("pragma cache_size = -32000; pragma journal_mode = off")  # Kilobytes.
        self._db.execute("create table seen (key integer primary key, batch integer)")
        self._starts = array("q")  # Of each batch of fingerprints.

    def close(self) -> None:
        self._db.close()

    def note(self, records: list[Record], start: int, *, with_own_page: Container[int]) -> list[DuplicateStatus]:
        """`with_own_page` has the indexes of the records that link to a page."""
        prints = [fingerprint(record, self._identifier, index in with_own_page) for index, record in enumerate(records)]
        statuses = self.note_fingerprints(prints, start)
        if self._observer:
            for index, record in enumerate(records):
                self._observer(record, index in with_own_page, statuses[index])
        return statuses

    def note_fingerprints(self, fingerprints: Sequence[Fingerprint], start: int) -> list[DuplicateStatus]:
        every = [key for own in fingerprints for key in own.digests]
        parts = [every[at : at + _MAX_KEYS] for at in range(0, len(every), _MAX_KEYS)]
        batch, added = len(self._starts), 0
        self._starts.append(start)
        for part in parts:
            insert = f"insert or ignore into seen select column1, ? from (values {'(?),' * (len(part) - 1)}(?))"
            added += self._db.execute(insert, [batch, *part]).rowcount
        if added == len(every):
            return [DuplicateStatus.NEW] * len(fingerprints)
        starts: dict[int, int] = {}
        for part in parts:
            select = f"select * from seen where batch < ? and key in ({'?,' * (len(part) - 1)}?)"
            starts.update((key, self._starts[earlier]) for key, earlier in self._db.execute(select, [batch, *part]))
        statuses = []
        for keys, has_identifier in fingerprints:
            if starts.keys().isdisjoint(keys):
                statuses.append(DuplicateStatus.NEW)
            elif all(starts.get(key) != start for key in keys):
                statuses.append(DuplicateStatus.FOUND_AGAIN)
            else:
                statuses.append(DuplicateStatus.MOVED if has_identifier else DuplicateStatus.NEW)
            for key in keys:
                # An equal record with no identifier stays with the query that found it first.
                if key not in starts or has_identifier:
                    starts[key] = start
        own = [(key, batch) for key in starts if starts[key] == start]
        self._db.executemany("replace into seen values (?, ?)", own)
        return statuses
