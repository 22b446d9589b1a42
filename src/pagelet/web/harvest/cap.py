"""Finds how many results the site shows at most, and tells which searches overflow."""

from collections import defaultdict

from pagelet.web.crawling.cap_remarks import is_round
from pagelet.web.harvest.models import SearchResult

_SMALLEST = 10  # A cap below this has to show in a total or a remark.


class Cap:
    def __init__(self) -> None:
        self.size = 0  # 0 while no search has overflowed.
        self.is_confirmed = False  # A search was seen to have more records than it showed.
        self.largest = 0  # The most rows that any search showed.
        self.largest_accepted = 0  # The most rows that were taken to be all, though a cap might have hidden others.
        self._has_true_totals = False  # Some sites cap the total too.
        self._remark: frozenset[str] | None = None  # The lines that every capped search has.
        self._usual: set[str] = set()  # The lines of the other searches.
        self._counts: defaultdict[str, set[int]] = defaultdict(set)  # For each phrase, the counts that it has stated.
        self._refuted: set[str] = set()

    def observe(self, result: SearchResult, count: int) -> None:
        """A phrase states the total once it has had the `count` of records for two searches of different sizes."""
        for phrase, number in result.numbers.items():
            if number == count:
                self._counts[phrase].add(number)
            elif number < len(result.rows):
                self._refuted.add(phrase)

    def total_of(self, result: SearchResult) -> int | None:
        """None also where the total may be capped like the list."""
        proven = (phrase for phrase in result.numbers if len(self._counts[phrase]) > 1 and phrase not in self._refuted)
        total = max((result.numbers[phrase] for phrase in proven), default=result.total)
        self._has_true_totals |= result.state == "read" and (total or 0) > len(result.rows) > 0
        return None if total == self.size > 0 and not self._has_true_totals else total

    def expects_overflow(self, first_page: SearchResult) -> bool:
        """A wrong guess costs requests and loses no record."""
        if (total := self.total_of(first_page)) is not None:
            return 0 < self.size < total
        remark = (self._remark or frozenset()) - self._usual
        return bool(self._usual and remark) and remark <= first_page.lines

    def overflows(self, result: SearchResult) -> bool:
        """Whether a search with rows may have more than it showed. Each result refines what is known of the cap."""
        if result.state != "read":
            return True
        found = len(result.rows)
        if found > self.size:
            self.size, self.is_confirmed, self._remark = 0, False, None
        if ((total := self.total_of(result)) or 0) > found:
            self.confirm(result)
        elif result.gaps or self._is_suspect(result, total):
            self._note(result)
        else:
            self.largest = max(self.largest, found)
            if total is None or not self._has_true_totals:
                self.largest_accepted = max(self.largest_accepted, found)
            self._usual |= result.lines if found else set()
            return False
        return True

    def confirm(self, result: SearchResult) -> None:
        self._note(result)
        self.is_confirmed |= len(result.rows) == self.size

    def _is_suspect(self, result: SearchResult, total: int | None) -> bool:
        found = len(result.rows)
        if not found or found < self.largest or (total is not None and self._has_true_totals):
            return False
        is_even, is_repeated = is_round(found), found == self.largest >= _SMALLEST
        has_signs = (is_even or is_repeated) if total is None else (is_even and is_repeated)
        return found == self.size or has_signs or (result.has_cap_remark and total is None)

    def _note(self, result: SearchResult) -> None:
        if len(result.rows) >= self.largest:
            self.size = self.largest = len(result.rows)
            self._remark = result.lines if self._remark is None else self._remark & result.lines
