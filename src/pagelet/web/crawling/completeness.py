"""Whether a chain's records are all that its search has, and what that rests on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagelet.option_names import command, option
from pagelet.pagination.totals import Total
from pagelet.web.crawling.report import Evidence, Skip

ESTIMATE = 0.9  # The share of an estimated total that must be found.


class PageSizes:
    """How many records each page of one reading had."""

    def __init__(self, learned: int) -> None:
        """`learned` is the size of a full page, or 0 if learning saw none."""
        self.pages = self.last = 0
        self._learned = learned
        self._earlier = Counter[int]()  # How many of the pages before the last have each size.

    def add(self, size: int) -> None:
        self._earlier.update([self.last] if self.pages else [])
        self.last, self.pages = size, self.pages + 1

    @property
    def full(self) -> int:
        """0 until a second page has come."""
        return max(self._earlier, default=0)

    @property
    def usual(self) -> int | None:
        """The size of at least two pages, and of half of them all."""
        [(size, times)] = (self._earlier + Counter([self.last])).most_common(1)
        return size if 2 * times >= self.pages and times > 1 else None

    @property
    def is_uneven(self) -> bool:
        return len(self._earlier) > 1 or self.last > self.full > 0

    @property
    def has_one_exception(self) -> bool:
        """Whether all but one of the pages before the last have the usual size."""
        return self._earlier[self.usual or 0] == self.pages - 2

    @property
    def is_last_full(self) -> bool:
        return self.last == (self.full or self._learned) > 1

    @property
    def is_last_short(self) -> bool:
        """Whether it is shorter than any page that had a next one. A first page alone may be longer than the rest."""
        return self.last < min(filter(None, [*self._earlier, self._learned * (self.pages < 3)]), default=0)


@dataclass
class ChainCount:
    """What one reading of a chain found."""

    url: str
    total: Total | None = None  # As the first page states it.
    last_total: Total | None = None  # As the last page states it.
    may_be_rounded: bool = False  # The total is round, and learning has not tested its wording.
    found: int = 0  # Rows, less those that an earlier page showed.
    same_page: int = 0  # Rows that their own page shows twice.
    repeats: int = 0  # Records that came again on a later page.
    has_copies: bool = False  # Some of those have no name, so they were written and count as found.
    duplicates: int = 0  # Rows that were not written, since an earlier page had them.
    readings: int = 1
    written: int | None = None  # By all readings, if there were several.
    has_shifted: bool = False  # A page has lost or gained a record since it was read.
    may_be_capped: bool = False  # The last page is full, or the count is round.
    ending: Evidence | Skip | None = None  # Why the chain has no more pages, or why it may have some.
    blocks: list[Skip] = field(default_factory=list)  # Those that look like records and gave none.
    notes: list[str] = field(default_factory=list)  # What is odd, and may be sound.
    cap: Skip | None = None  # A remark that the site shows only some of the results.

    @property
    def has_moved(self) -> bool:
        """Whether another reading may find records that this one missed."""
        return self._has_new_total or self.has_shifted or (self.repeats > 0 and not self.reaches_total)

    @property
    def reaches_total(self) -> bool:
        total = self.total
        if total is None or not total.is_exact or self._has_new_total or self.has_shifted or self.has_copies:
            return False
        if self.written is not None and self.repeats:  # An unstable order shows other records in each reading.
            return self.written == total.value
        return total.value in (self.found, self.found - self.same_page) and (self.written or self.found) >= self.found

    @property
    def has_all(self) -> bool:
        """Whether no further page need be read."""
        return self.reaches_total and not self.may_be_rounded

    @property
    def _has_new_total(self) -> bool:
        first, last = self.total, self.last_total
        return bool(first and last and first.is_exact and last.is_exact and first != last)

    def add_duplicates(self, count: int) -> None:
        """Takes off the records that proved to be duplicates once their detail pages were read."""
        across_pages = max(0, count - self.same_page)
        self.found -= across_pages
        self.repeats += across_pages

    def verdict(self) -> Sequence[Skip | Evidence]:
        """An exact total that the distinct records reach settles every doubt but a cap."""
        if self.cap:
            return [self.cap]
        if self.total and self.reaches_total and not (self.may_be_rounded and self._has_doubt):
            return [Evidence(self.url, "total", f"the site states {_results(self.total.value)}")]
        gaps = [*self.blocks, *filter(None, [self.ending if isinstance(self.ending, Skip) else self._count_gap()])]
        return gaps or ([self.ending] if isinstance(self.ending, Evidence) else [])

    @property
    def _has_doubt(self) -> bool:
        return bool(self.blocks or self.repeats) or isinstance(self.ending, Skip)

    def _count_gap(self) -> Skip | None:
        total, found = self.total, self.found
        if self._has_new_total or self.has_shifted or (self.written or found) < found:
            return Skip(
                self.url, "the list changed while it was read, so some records may be missing", "Run it again.", "total"
            )
        if total and total.is_exact and not (self.reaches_total or self.has_copies):
            reason = f"the site states {_results(total.value)}, and its pages gave {found:,}"
            surplus = (
                "Some rows, such as advertisements, are no results. "
                f"Give one to {command('learn --update')} as an example, with _not=yes."
            )
            advice = surplus if found > total.value else _UNSTABLE if self.repeats else cap_advice()
            return Skip(self.url, reason, advice, "total")
        estimate = total.value if total and not total.is_exact else None
        if estimate is not None and (found < _least(estimate) or (self.may_be_capped and found <= estimate)):
            reason = f"the site estimates {_results(estimate)}, and its pages gave {found:,}"
            return Skip(self.url, reason, cap_advice(), "total")
        if self.repeats:
            return Skip(self.url, "later pages repeat some records, so others may be missing", _UNSTABLE, "total")
        return None


_UNSTABLE = "The site's order seems unstable. Sort by a field that is unique, such as a number."


def cap_advice() -> str:
    return f"If it shows no more than that, narrow the search, or add {option('all', True)} to have its form split it."


def _least(estimate: int) -> float:
    """A small count that is rounded to tens may be further from its estimate."""
    return min(ESTIMATE * estimate, estimate - 5)


def _results(count: int) -> str:
    return f"{count:,} result{'s' * (count != 1)}"
