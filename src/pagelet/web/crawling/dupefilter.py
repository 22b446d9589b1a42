"""Detects pages and records that the crawl has already seen."""

import sqlite3
from collections.abc import Container, Sequence
from enum import Enum, auto
from hashlib import blake2b

from msgspec import msgpack

from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import PendingLink
from pagelet.wrapper.output_schema import schema_of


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
    is_distinctive = len(digests) > 1 and any(listing_digest != digests[0] for listing_digest in digests)
    is_distinctive = is_distinctive or (len(digests) == 1 and any(records[0].values()))
    return digest(digests if is_distinctive else [digests, [link.url for link in links[: len(records)]]])


class DuplicateStatus(Enum):
    NEW = auto()
    MOVED = auto()  # Seen before in the same chain.
    FOUND_AGAIN = auto()  # Seen before from another source or query.


class DupeFilter:
    """The records written so far, in a temporary database, so that memory does not grow with them."""

    def __init__(self, identifier: str | None, *, across_queries: bool) -> None:
        self._identifier = identifier or ""
        self._across_queries = across_queries
        self._db = sqlite3.connect("")
        self._db.execute("pragma cache_size = -32000")  # Kilobytes.
        self._db.execute("create table seen (key integer primary key, start integer)")

    def close(self) -> None:
        self._db.close()

    def note(self, records: list[Record], start: int, *, with_own_page: Container[int]) -> list[DuplicateStatus]:
        """`with_own_page` has the indexes of the records that link to a page."""
        keys = [self._keys(record, index in with_own_page) for index, record in enumerate(records)]
        every = [key for own in keys for key in own]
        if not every:
            return [DuplicateStatus.NEW] * len(records)
        starts = dict(self._db.execute(f"select * from seen where key in ({'?,' * (len(every) - 1)}?)", every))
        statuses = []
        for record, own in zip(records, keys, strict=True):
            status = DuplicateStatus.NEW if starts.keys().isdisjoint(own) else self._repeat(record, own, start, starts)
            statuses.append(status)
            for key in own:
                # An equal record with no identifier stays with the query that found it first.
                if key not in starts or record.get(self._identifier):
                    starts[key] = start
        self._db.executemany("replace into seen values (?, ?)", starts.items())
        return statuses

    def _keys(self, record: Record, has_own_page: bool) -> tuple[int, ...]:
        """An identifier alone proves nothing, since sites reuse them: the values or the detail page must agree too."""
        name = record.get(self._identifier)
        if not name and not self._across_queries:
            return ()
        values = digest([value for field, value in record.items() if field[0] != "_"])
        return (values, digest((name, record["_url"]))) if name and has_own_page else (values,)

    def _repeat(self, record: Record, keys: tuple[int, ...], start: int, starts: dict[int, int]) -> DuplicateStatus:
        if all(starts.get(key) != start for key in keys):
            return DuplicateStatus.FOUND_AGAIN
        return DuplicateStatus.MOVED if record.get(self._identifier) else DuplicateStatus.NEW
