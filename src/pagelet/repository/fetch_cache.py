"""What lets a run save requests: the pages that can be revalidated, and the values behind records' links."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from pagelet.formats.json_records import decode, encode
from pagelet.repository.database import Database
from pagelet.repository.field_paths import retyped
from pagelet.repository.redaction import redacted_record
from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.output_schema import schema_of

PageRow = tuple[Mapping[str, str], bytes, str]
"""A page's conditions, body and content type."""


class FetchCache:
    """One search's. Losing any of it costs only requests."""

    def __init__(self, database: Database, search: str) -> None:
        self._database, self._search = database, search

    def page(self, url: str) -> PageRow | None:
        sql = "SELECT conditions, body, content_type FROM pages WHERE search = ? AND url = ?"
        rows = self._database.rows(sql, self._search, url)
        return next(((decode(conditions), zlib.decompress(body), kind) for conditions, body, kind in rows), None)

    def put_pages(self, pages: Mapping[str, PageRow]) -> None:
        rows = [
            (self._search, url, encode(conditions).decode(), kind, zlib.compress(body, 3))
            for url, (conditions, body, kind) in pages.items()
        ]
        with self._database.transaction(writes=True):
            self._database.rows("INSERT OR IGNORE INTO searches (name) VALUES (?)", self._search)
            self._database.for_each("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", rows)

    def page_urls(self) -> set[str]:
        return set(self._database.column("SELECT url FROM pages WHERE search = ?", self._search))

    def drop_pages(self, urls: Iterable[str]) -> None:
        self._database.for_each("DELETE FROM pages WHERE search = ? AND url = ?", ((self._search, url) for url in urls))

    def details(self, catalog: Catalog, version: int, since: datetime) -> dict[int, Record]:
        """The records that this `version` of the catalog has read since then, by their listings' digests."""
        sql = "SELECT listing, body FROM details WHERE search = ? AND catalog = ? AND read > ?"
        rows = self._database.rows(sql, self._search, version, since.timestamp())
        records = {listing: decode(body) for listing, body in rows}
        retyped(schema_of(catalog).record, list(records.values()))
        return records

    def put_details(self, records: Mapping[int, Record], version: int, read: datetime) -> None:
        rows = []
        for listing, record in records.items():
            stored = redacted_record({name: value for name, value in record.items() if name != "_query"})
            rows.append((self._search, listing, version, read.timestamp(), stored["_url"], encode(stored).decode()))
        self._database.for_each("REPLACE INTO details VALUES (?, ?, ?, ?, ?, ?)", rows)

    def drop_details(self, but: Collection[int], urls: Collection[str] | None) -> None:
        """Deletes all others, or only those with these URLs."""
        rows = self._database.rows("SELECT listing, url FROM details WHERE search = ?", self._search)
        old = [(self._search, key) for key, url in rows if key not in but and (urls is None or url in urls)]
        self._database.for_each("DELETE FROM details WHERE search = ? AND listing = ?", old)
