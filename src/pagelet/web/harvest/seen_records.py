"""Recognises a record that several searches show, before its detail pages are requested again."""

from collections.abc import Sequence
from urllib.parse import parse_qsl, urlsplit
from zlib import crc32

from pagelet.page.urls import is_web
from pagelet.web.crawling.chain import ChainPage
from pagelet.web.crawling.dupefilter import digest
from pagelet.web.harvest.models import FormValues, Row

Listing = tuple[str, dict[str, str]]
"""A record's name, which is its identifier or its own link if it has either, and the text of each field."""


class SeenRecords:
    """Two rows of one search are two records. Rows of two searches are one if their names and most fields agree.

    The other fields may depend on the search, as a rank or a snippet does.
    """

    def __init__(self) -> None:
        self._fields: dict[int, bytes] = {}  # By key: two bytes of a checksum for each field.

    def __len__(self) -> int:
        return len(self._fields)

    def __contains__(self, key: int) -> bool:
        return key in self._fields

    def row(self, listing: Listing, taken: set[int]) -> Row:
        """`taken` has the keys of the search's earlier rows, and gets this one's."""
        name, texts = listing
        key, fields = digest(name or texts), _checksums(texts)
        while key in taken or (key in self._fields and not _agree(self._fields[key], fields)):
            key += 1
        taken.add(key)
        return Row(key, texts)

    def add(self, row: Row) -> None:
        self._fields.setdefault(row.key, _checksums(row.texts))


def listings_of(chain_page: ChainPage, identifier: str | None, values: FormValues) -> dict[int, Listing]:
    """By index on the page, without the rows that the chain has shown before."""
    records = chain_page.records or []
    links = {
        id(link.into): link.url for link in reversed(chain_page.page_result.links if chain_page.page_result else [])
    }
    own = [_text(links.get(id(record)), values) for record in records]
    are_names, listings = len(set(own)) == len(own), {}
    for index, (record, link) in enumerate(zip(records, own, strict=True)):
        texts = {name: _text(value, values) for name, value in record.items() if name[0] != "_"}
        name = texts.get(identifier or "", "")
        if index not in chain_page.written:  # An identifier such as "-" stands for none.
            listings[index] = name if any(map(str.isalnum, name)) else link * are_names, texts | {"_link": link}
    return listings


def _text(value: object, values: FormValues) -> str:
    """A URL loses the parameters that carry the search, or the address of its list."""
    if isinstance(value, list | dict):
        inner: Sequence[object] = list(value.values() if isinstance(value, dict) else value)
        return " ".join(_text(item, values) for item in inner)
    if not (isinstance(value, str) and "?" in value and is_web(value)):
        return "" if value is None else str(value)
    pairs = parse_qsl(urlsplit(value).query)
    kept = (f"{name}={text}" for name, text in pairs if values.get(name) != text and not {"=", "/"} & set(text))
    return "&".join([value.partition("?")[0], *kept])


def _checksums(texts: dict[str, str]) -> bytes:
    return b"".join((crc32(text.encode(errors="replace")) & 0xFFFF).to_bytes(2) for text in texts.values())


def _agree(first: bytes, other: bytes) -> bool:
    """Fields that are empty in both, such as those of a detail page, do not count."""
    pairs = list(filter(any, zip(memoryview(first).cast("H"), memoryview(other).cast("H"), strict=False)))
    return first == other or 2 * sum(left != right for left, right in pairs) < len(pairs)
