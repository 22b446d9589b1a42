"""Recognising a page or a record that was seen before."""

import sqlite3
from collections.abc import Sequence
from enum import Enum, auto
from hashlib import blake2b

from msgspec import msgpack

from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import Link
from pagelet.wrapper.schema import schema_of


def digest(value: object) -> int:
    """The same in every process, and as wide as an SQLite integer."""
    return int.from_bytes(blake2b(msgpack.encode(value), digest_size=8).digest(), signed=True)


def identifier_of(catalog: Catalog) -> str | None:
    """The field of a record that names it."""
    keys = schema_of(catalog).record.keys
    return next((key.path[0] for key in keys if key.type == "identifier" and len(key.path) == 1), None)


def page_digest(records: Sequence[Record], links: Sequence[Link], identifier: str | None) -> int:
    """Equal for pages with the same records. Links may carry a page number or a time, so they count only at need."""
    marks = [record.get(identifier or "") or record for record in records]
    is_telling = len(marks) > 1 and any(mark != marks[0] for mark in marks)
    is_telling = is_telling or (len(marks) == 1 and any(records[0].values()))
    return digest(marks if is_telling else [marks, [link.url for link in links[: len(records)]]])


class Novelty(Enum):
    NEW = auto()
    MOVED = auto()  # Seen before in the same chain.
    FOUND_AGAIN = auto()  # Seen before from another source or query.


class Seen:
    """The records written so far, in a temporary database, so that memory does not grow with them."""

    def __init__(self, identifier: str | None, *, across_queries: bool) -> None:
        self._identifier = identifier
        self._across_queries = across_queries
        self._db = sqlite3.connect("")
        self._db.execute("create table seen (key integer primary key, start integer)")

    def close(self) -> None:
        self._db.close()

    def note(self, record: Record, start: int, *, has_own_page: bool) -> Novelty:
        """An identifier alone proves nothing, since sites reuse them: the values or the detail page must agree too."""
        name = record.get(self._identifier or "")
        if not name and not self._across_queries:
            return Novelty.NEW
        url = record["_url"]
        keys = [digest([value for field, value in record.items() if field[0] != "_"])]
        if name and has_own_page:
            keys.append(digest((name, url)))
        earlier = [found for key in keys if (found := self._add(key, start)) is not None]
        if start in earlier:
            return Novelty.MOVED if name else Novelty.NEW
        if earlier and name:
            self._db.executemany("update seen set start = ? where key = ?", [(start, key) for key in keys])
        return Novelty.FOUND_AGAIN if earlier else Novelty.NEW

    def _add(self, key: int, start: int) -> int | None:
        if self._db.execute("insert or ignore into seen values (?, ?)", (key, start)).rowcount:
            return None
        earlier: int = self._db.execute("select start from seen where key = ?", (key,)).fetchone()[0]
        return earlier
