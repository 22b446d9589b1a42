"""Finds the records that a chain shows twice, which is the sign that its list moved or its order is unstable."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from io import SEEK_END
from struct import Struct
from tempfile import SpooledTemporaryFile
from typing import NamedTuple
from weakref import finalize

from msgspec import msgpack

from pagelet.page.byte_search import find
from pagelet.web.crawling.extract_and_verify import ExtractedPage
from pagelet.wrapper.catalog import Record

_HREF = re.compile(rb"href=[^ >]*")
_KEY = Struct("qq")
_RECENT = 50_000  # A repeat is noticed among at least so many records before it.
_HALF = 8  # Bytes of a key's first half.
_BLOCK_BYTES = 2**20


class KeyLog:
    """Every key of a reading, end to end. A long log goes to a temporary file, so that memory does not grow."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BLOCK_BYTES)  # noqa: SIM115 (closed with the log)
        finalize(self, self._file.close)

    def add(self, keys: Iterable[bytes]) -> None:
        self._file.seek(0, SEEK_END)
        self._file.write(b"".join(keys))

    def blocks(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(partial(self._file.read, _BLOCK_BYTES), b"")

    def found(self, keys: Sequence[bytes]) -> set[bytes]:
        """Those of the keys, or of their first halves, that are in the log."""
        return {key for block in self.blocks() for key in keys if find(block, key) >= 0}


class KeySet:
    """A set of keys' first halves that takes 8 bytes for each, for chains of millions of records."""

    def __init__(self, log: KeyLog) -> None:
        self._buckets: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self.update(block[at : at + _HALF] for block in log.blocks() for at in range(0, len(block), _KEY.size))

    def __contains__(self, key: bytes) -> bool:
        return key[:_HALF] in self._buckets.get(key[:2], b"")

    def update(self, keys: Iterable[bytes]) -> None:
        for key in keys:
            self._buckets[key[:2]] += key[:_HALF]


class PageKeys(NamedTuple):
    """For each record, a digest of its links and then one of its values."""

    keys: list[bytes]
    are_names: bool  # Equal keys prove that two rows are one record, since each has a link or an identifier of its own.
    rows: Sequence[bytes] = ()  # The markup of each row, if they have no names.

    @classmethod
    def of(cls, extracted: ExtractedPage, identifier: str | None) -> "PageKeys":
        folded, spans, records = extracted.page.folded, extracted.page_result.spans, extracted.records or []
        rows = list(map(spans.get, map(id, records)))
        names = [b"".join(_HREF.findall(folded, span.opening, span.end)) if span else b"" for span in rows]
        if not (are_names := _are_names(names)) and identifier:
            names = [str(record.get(identifier) or "").encode(errors="replace") for record in records]
            are_names = _are_names(names)
        keys = list(map(_KEY.pack, map(hash, names), map(hash, map(msgpack.encode, records))))
        return cls(keys, are_names, () if are_names else [folded[span.start : span.end] for span in rows if span])


class RepeatFinder:
    """One reading of a chain, from its first page to its last."""

    def __init__(self, earlier: KeySet | None = None, written: int = 0) -> None:
        """`earlier` has the records that earlier readings of the chain have written."""
        self.found = 0  # Rows, less those that an earlier page showed.
        self.same_page = 0  # Rows that their own page shows twice, as it may a featured record.
        self.has_names = True
        self.has_copies = False  # A row with no name was on the page before too, and is written again.
        self.written = written  # By all readings.
        self._earlier = earlier
        self._recent: set[bytes] = set()
        self._older: set[bytes] = set()
        self._repeats = self._overlaps = self._boundary_twins = self._pages = 0
        self._first: list[bytes] = []
        self._previous: list[bytes] = []
        self._previous_rows: Sequence[bytes] = ()
        self._pinned: set[bytes] | None = None  # The records that every page shows at one position.

    @cached_property
    def _log(self) -> KeyLog:
        return KeyLog()

    @property
    def repeats(self) -> int:
        """Pinned rows do not count, nor does a row that ends each page and begins the next."""
        return self._repeats - (self._overlaps if self._overlaps == self._pages - 1 > 1 else 0)

    @property
    def has_pinned(self) -> bool:
        return bool(self._pinned)

    def remember(self, page_keys: PageKeys) -> None:
        """Takes in a page without counting its records."""
        if len(self._recent) > _RECENT:
            self._older, self._recent = self._recent, set()
        self._recent.update(page_keys.keys)
        self._log.add(page_keys.keys)
        self._previous, self._previous_rows = page_keys.keys, page_keys.rows

    def add(self, page_keys: PageKeys, old: int = 0) -> list[int]:
        """The indexes of the page's records that are not to be written. The page before showed its first `old`."""
        keys = page_keys.keys[old:]
        seen = self._recent.intersection(keys) | self._older.intersection(keys)
        repeated = [index for index, key in enumerate(keys) if key in seen] if seen else []
        self.same_page += len(keys) - len(set(keys))
        self.has_names &= page_keys.are_names
        if page_keys.are_names:
            self._count_repeats(keys, repeated)
        else:
            self._count_unnamed_repeats(keys, repeated, page_keys.rows[old:])
            repeated = []  # Equal rows with no name may be different records, so they stay.
        self.found += len(keys) - len(repeated)
        self._pages += 1
        self._first = self._first or keys
        self.remember(page_keys._replace(keys=keys))
        if self._earlier is not None:
            repeated = [index for index, key in enumerate(keys) if key in self._earlier]
            self._earlier.update([key for key in keys if key not in self._earlier])
        self.written += len(keys) - len(repeated)
        return [*range(old), *(old + index for index in repeated)]

    def next_reading(self) -> "RepeatFinder":
        return RepeatFinder(self._earlier or KeySet(self._log), self.written)

    def has_new(self, page_keys: PageKeys) -> bool:
        """Whether the page has a record that is new in its links, and in its values too. Either may vary by itself."""
        values = {key[_HALF:] for key in (*self._first, *self._previous)}
        size = _HALF if page_keys.are_names else None
        new = [key[:size] for key in page_keys.keys if key[_HALF:] not in values]
        return not self._log.found(new).issuperset(new)

    def has_shifted(self, first_page: PageKeys) -> bool:
        """Whether the first page, as it is now, has lost a record and taken in one from further down."""
        if first_page.keys == self._previous:  # The site remembers the page that was read last.
            return False
        if not (self.has_names and first_page.keys):
            before, now = self._first, first_page.keys
            if not now or now == before:
                return False
            # A row that ended one page and began the next was no twin if the first page has moved down.
            has_moved_down = self._boundary_twins > 0 and before[0] in now[1:]
            return has_moved_down or (now[-1] not in before and (before[-1] in now or bool(self._log.found(now[-1:]))))
        before, now = ([key[:_HALF] for key in keys] for keys in (self._first, first_page.keys))
        # If every link is new, they carry a token, or the URL alone does not give this search.
        return now[-1] not in before and not set(before) <= set(now) and bool(self._log.found(now))

    def _count_unnamed_repeats(self, keys: list[bytes], repeated: list[int], rows: Sequence[bytes]) -> None:
        """Where no page has equal rows, several repeats are no accident, nor is a whole row of the page before.

        A sorted list keeps equal records together, so one may end a page and the next begin with it.
        """
        is_twin = bool(keys) and keys[:1] == self._previous[-1:]
        self._boundary_twins += is_twin
        if repeated and not self.same_page:
            # The page before has no stored rows if its records had names.
            now, before = (rows, self._previous_rows) if self._previous_rows else (keys, self._previous)
            is_copy = not is_twin and not set(now).isdisjoint(before)
            self.has_copies |= is_copy
            self._repeats += len(repeated) if len(repeated) > 1 or is_copy else 0

    def _count_repeats(self, keys: list[bytes], repeated: list[int]) -> None:
        if self._pages:
            first = self._first
            in_place = {keys[i] for i in repeated if keys[i] in (first[i : i + 1] + first[i - len(keys) :][:1])}
            self._pinned = in_place if self._pinned is None else self._pinned & in_place
        self._repeats += sum(keys[index] not in (self._pinned or ()) for index in repeated)
        self._overlaps += bool(keys) and keys[:1] == self._previous[-1:]


def shows_same_records(before: Sequence[Record], now: Sequence[Record]) -> bool:
    """Whether a page is the one before it with some live values, such as view counts: most of its text is the same."""
    if len(before) != len(now) or len(now) < 2:
        return False
    # Most pages are told apart at once: no field that varies down the page has kept its values.
    kept = (name for name in now[0] if all(a.get(name) == b.get(name) for a, b in zip(before, now, strict=True)))
    if not any(record.get(name) != now[0][name] for name in kept for record in now):
        return False
    same = different = 0
    for name in now[0]:
        old, new = ([str(record.get(name) or "") for record in records] for records in (before, now))
        if 2 * len(set(new)) > len(new):
            weight = sum(map(len, new))
            same, different = (same + weight, different) if old == new else (same, different + weight)
    return same > different


def _are_names(names: Sequence[bytes]) -> bool:
    return 5 * len(set(names) - {b""}) >= 3 * len(names)
