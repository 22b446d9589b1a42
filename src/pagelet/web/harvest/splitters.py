"""Divides a search into narrower ones, by a choice, a range or a prefix.

Sheng, Zhang, Tao and Jin, "Optimal algorithms for crawling a hidden database in the web" (2012), split a range at the
median of the results. Here a list that is sorted by the range's field is split by value, since its median is no guide.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import floor, log
from string import ascii_lowercase
from typing import NamedTuple

from pagelet.web.harvest.models import FormValues, Row, SearchResult
from pagelet.web.harvest.scales import Scale
from pagelet.web.harvest.search_form import Choice

_LONGEST_PREFIX = 20
_ALPHABETS = {
    "LATIN": ascii_lowercase,
    "CYRILLIC": "абвгдежзийклмнопрстуфхцчшщыэюя",
    "GREEK": "αβγδεζηθικλμνξοπρστυφχψω",
}
_STRIDE = 16  # How much further than the known values an open range is split, if no total gives a better guess.
Interval = tuple[int, int]
"""From the first step up to the second, which is not part of it."""


class Subquery(NamedTuple):
    values: FormValues
    intervals: Mapping[str, Interval] = {}  # By the name of a range's lower control.

    def narrowed(self, values: FormValues) -> "Subquery":
        return Subquery({**self.values, **values}, self.intervals)


@dataclass(eq=False)
class ChoiceSplitter:
    choice: Choice
    is_filter: bool  # Otherwise it may only sort the results, or set the page size.

    def can_split(self, query: Subquery) -> bool:
        return bool(self.choice.options) and query.values[self.choice.name] == self.choice.default

    def cost(self, parts_needed: float) -> float:
        return abs(log(len(self.choice.options) / parts_needed)) if self.is_filter else 30

    def parts(self, query: Subquery, result: SearchResult) -> Iterator[Subquery]:
        return (query.narrowed({self.choice.name: text}) for text in self.choice.options)


class Bound(NamedTuple):
    name: str
    scale: Scale
    is_lower: bool
    is_inclusive: bool  # False where it is unknown, which only makes neighbouring searches overlap.


@dataclass(eq=False)
class RangeSplitter:
    lower: Bound
    upper: Bound
    needs_ends: bool  # The site may not take an empty box.

    def can_split(self, query: Subquery) -> bool:
        low, high = self._interval(query)
        return high - low > 1

    def cost(self, parts_needed: float) -> float:
        return 1.5 if self.lower.scale.field else 10

    def parts(self, query: Subquery, result: SearchResult) -> Iterator[Subquery]:
        (low, high), scale = self._interval(query), self.lower.scale
        pivot = min(max(self._pivot(low, high, result), low + 1), high - 1)
        is_whole = self.upper.is_inclusive and all(value % 1 == 0 for value in scale.values(result.rows))
        for start, end in (low, pivot), (pivot, high):
            # Parts overlap, so that nothing falls between them, unless a total would show that.
            last = end - (is_whole and end - 1 > scale.ends[0] and (result.total is not None or end - start == 1))
            values = {
                self.lower.name: scale.write(start - (not self.lower.is_inclusive)) * self._is_sent(start),
                self.upper.name: scale.write(last) * self._is_sent(end),
            }
            yield Subquery({**query.values, **values}, {**query.intervals, self.lower.name: (start, end)})

    def _interval(self, query: Subquery) -> Interval:
        return query.intervals.get(self.lower.name, self.lower.scale.ends)

    def _is_sent(self, step: int) -> bool:
        return self.needs_ends or step not in self.lower.scale.ends

    def _pivot(self, low: int, high: int, result: SearchResult) -> int:
        scale = self.lower.scale
        shown = [floor(value) for value in scale.values(result.rows)]
        ordered, middle = sorted(shown), (low + high) // 2
        if shown not in (ordered, ordered[::-1]):
            return ordered[len(ordered) // 2]
        is_open_below, is_open_above = low == scale.ends[0], high == scale.ends[1]
        if is_open_below and is_open_above:
            return shown[-1] if shown else scale.origin
        if not (is_open_below or is_open_above):
            return middle
        edge = high if is_open_below else low
        if shown:
            # The half that the list goes on into is where the other records are.
            is_beyond = shown[-1] >= shown[0] if is_open_above else shown[-1] <= shown[0]
            factor = (result.total // (2 * len(shown)) if result.total else _STRIDE) if is_beyond else 0.5
            distance = floor(max(factor, 0.5) * (abs(shown[-1] - edge) + 1))
        else:
            distance = max(_STRIDE, 3 * abs(edge - scale.origin))
        return max(edge - distance, middle) if is_open_below else min(edge + distance, middle)


@dataclass(eq=False)
class PrefixSplitter:
    name: str
    field_name: str
    spell: Callable[[str], str]  # Gives a prefix the case that the site wants.
    characters: Counter[str] = field(default_factory=Counter)  # In the field's values so far.

    def observe(self, rows: Sequence[Row]) -> None:
        self.characters.update("".join(row.texts.get(self.field_name, "") for row in rows).lower())

    def can_split(self, query: Subquery) -> bool:
        return len(query.values[self.name]) < _LONGEST_PREFIX

    def cost(self, parts_needed: float) -> float:
        return 20

    def parts(self, query: Subquery, result: SearchResult) -> Iterator[Subquery]:
        """A character that one part's records bring in gets its own part."""
        prefix = query.values[self.name]
        # A site may strip spaces, and take % and _ as wildcards.
        tried = {"%", "_", "*", "?"} | (set() if prefix[-1:].strip() else {" "})
        while untried := [character for character in self._alphabet() if character not in tried]:
            tried.update(untried)
            yield from (query.narrowed({self.name: self.spell(prefix + character)}) for character in untried)

    def _alphabet(self) -> dict[str, None]:
        scripts = {unicodedata.name(character, "").partition(" ")[0] for character in self.characters}
        letters = "".join(alphabet for script, alphabet in _ALPHABETS.items() if script in scripts)
        return dict.fromkeys([*(character for character, _ in self.characters.most_common()), *letters])


Splitter = ChoiceSplitter | RangeSplitter | PrefixSplitter
