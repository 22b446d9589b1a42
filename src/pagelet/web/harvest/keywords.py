"""Picks keywords from the records found so far, the most frequent first.

After Ntoulas, Zerfos and Cho, "Downloading textual hidden web content through keyword queries" (2005).
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from pagelet.web.harvest.models import Row

_WINDOW = 400  # The latest results, whose share of known records estimates the coverage.
_ROUND = 10  # Keywords that are picked at once.
WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0e4e]){2,}")  # With combining marks.


class KeywordBox(NamedTuple):
    name: str
    fields: Sequence[str]  # Those that it is known to search.
    takes_parts: bool = False  # Parts of words are typed, since whole ones would each find one record.
    ignores_case: bool = True

    def terms(self, row: Row) -> dict[str, None]:
        text = " ".join(row.texts.get(field, "") for field in self.fields)
        words = WORD.findall(text.lower() if self.ignores_case else text)
        if self.takes_parts:
            sizes = ((word, 3 if word < "\u2e80" else 2) for word in words)  # From there on, a character is a syllable.
            words = [word[at : at + size] for word, size in sizes for at in range(max(1, len(word) - size + 1))]
        return dict.fromkeys(words)


class KeywordQueue:
    """The keywords for one search that overflows. When single words run out, those that overflowed are paired."""

    def __init__(self, box: KeywordBox, rows: Sequence[Row]) -> None:
        self._box = box
        self._words = Counter(term for row in rows for term in box.terms(row))
        self._pairs: Counter[str] = Counter()
        self._used: set[str] = set()
        self._were_known: deque[bool] = deque(maxlen=_WINDOW)

    def __iter__(self) -> Iterator[str]:
        while counts := self._words or self._pairs:
            for term in nlargest(_ROUND, counts, key=counts.__getitem__):
                del counts[term]
                self._used.add(term)
                yield term

    def add(self, term: str, rows: Sequence[Row], known: set[int], *, overflows: bool) -> None:
        for row in rows:
            if row.key not in known:
                self._words.update(word for word in self._box.terms(row) if word not in self._used)
            if overflows and " " not in term:
                pairs = (" ".join(sorted((term, word))) for word in self._box.terms(row) if word != term)
                self._pairs.update(pair for pair in pairs if pair not in self._used)
        # A capped list shows the same early records again and again, so it says nothing of the others.
        self._were_known.extend(row.key in known for row in rows if not overflows)

    @property
    def coverage(self) -> float | None:
        return sum(self._were_known) / _WINDOW if len(self._were_known) == _WINDOW else None
