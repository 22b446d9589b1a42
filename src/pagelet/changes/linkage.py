"""How strongly two items' values say that they are the same thing.

This is record linkage after Fellegi and Sunter (1969). A field that agrees counts by how seldom two strangers
agree on that value; one that differs counts by how seldom the field is edited. Both come from the data.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from math import comb, fsum, log, prod
from operator import itemgetter

from rapidfuzz.distance import Indel

from pagelet.changes.comparison_table import Cells, ComparisonTable
from pagelet.changes.models import ID, URL
from pagelet.subsample import even_sample
from pagelet.wrapper.keys import has_title_name, looks_identifying, looks_volatile

Pair = tuple[int, int]

# The chance that a field keeps its value when its record is edited, before the data has had its say.
KEEPS = {"identifying": 0.98, "title": 0.96, "steady": 0.9, "numeric": 0.7, "changing": 0.4}
PRIOR_WEIGHT = 10  # As many observed edits weigh as much as that guess.
FEWEST_EDITS = 3  # With fewer, a doubtful pair would be the proof of itself.
LEAST_SHARE = 0.4  # Of the fields' weight, that has to agree.
LEAST_LIKENESS = 0.4  # Of two texts, for one to pass as an edit of the other.
TYPO = 0.85  # The likeness in letters at which texts with the same digits are one text, corrected.
LONGEST_SPELT = 1_000  # Comparing letters is quadratic, so longer texts are compared by their words alone.
SAMPLE = 2_000

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:[-.,:']\w+)*")  # Chinese and Japanese have no spaces.
_DIGITS = re.compile(r"\d+")
_LONG_NUMBER = re.compile(r"\d{3,}")
_ORIGIN = re.compile(r"https?://[^/]*|(?=/)")


def words(cell: Hashable) -> frozenset[Hashable]:
    if isinstance(cell, str):
        return frozenset(_WORD.findall(cell.lower()))
    return frozenset(cell if isinstance(cell, tuple) else ())


class FieldWeights:
    """What one field says about a pair."""

    def __init__(self, name: str, cells: Cells, run: slice) -> None:
        self.cells = cells
        # One run only: an item seen in both would make its own values look common.
        self.run = cells[run]
        self.counts = Counter(self.run)
        self.filled = len(self.run) - self.counts[None]
        texts = [cell for cell in self.run[:200] if isinstance(cell, str)]
        self.look = _look(name, texts)
        self.keeps = KEEPS[self.look]
        self._weighed: dict[Hashable, dict[Hashable, float]] = {}
        twins = sum(comb(count, 2) for cell, count in self.counts.items() if count > 1 and cell is not None)
        guess = 10 ** -min(3, 1 + sum(map(len, texts)) / (len(texts) or 1) / 6)  # Longer values coincide less.
        self.coincidence = min(0.99, (twins + guess) / (comb(self.filled, 2) + 1))

    def chance(self, cell: Hashable) -> float:
        """That a stranger has this value too."""
        return max((self.counts[cell] - 1) / len(self.run), min(self.coincidence, 1 / len(self.run)))

    def likeness(self, one: Hashable, other: Hashable) -> float:
        """How much of two different values is the same, with rare words counting most."""
        if isinstance(one, str) and isinstance(other, str) and _are_other_pages(one, other):
            return 0
        if isinstance(one, str) and isinstance(other, str) and min(len(one), len(other)) <= LONGEST_SPELT:
            spelling = Indel.normalized_similarity(one, other, score_cutoff=LEAST_LIKENESS)
            if not spelling:
                return 0
            if spelling >= TYPO and _DIGITS.findall(one) == _DIGITS.findall(other) and self._is_new(one, other):
                return spelling
        first, second = self._weights(one), self._weights(other)
        shared = fsum(map(first.__getitem__, first.keys() & second.keys()))
        likeness = shared and 2 * shared / (fsum(first.values()) + fsum(second.values()))
        return likeness if likeness >= LEAST_LIKENESS else 0

    def _is_new(self, one: str, other: str) -> bool:
        """Whether the texts differ in a misspelt word, and not in a label such as the A and B of `Plan A`."""
        changed = words(one) ^ words(other)
        return all(len(str(word)) > 3 and self._word_counts[word] <= 1 for word in changed)

    def _weights(self, cell: Hashable) -> dict[Hashable, float]:
        """Of each of its words. A small group weighs every pair, so the latest cells are remembered."""
        if cell not in self._weighed:
            if len(self._weighed) > SAMPLE:
                self._weighed.clear()
            counts, size = self._word_counts, min(self.filled, SAMPLE)
            self._weighed[cell] = {word: log((size + 1) / max(counts[word], 1)) for word in words(cell)}
        return self._weighed[cell]

    @cached_property
    def _word_counts(self) -> Counter[Hashable]:
        return Counter(word for cell in even_sample(self.run, SAMPLE) for word in words(cell))


class LinkageModel:
    """All the fields of a table as witnesses. In a partial run, a missing value says nothing."""

    def __init__(self, table: ComparisonTable, old_partial: bool, new_partial: bool) -> None:
        columns = dict(table.columns)
        if ID in table.keys and table.keys[ID] not in columns.values():
            columns[ID] = table.keys[ID]
        if table.addresses and _are_own(table.addresses[: table.split], table.addresses[table.split :]):
            columns[URL] = table.addresses
        longer_is_old = table.split * 2 >= len(table.items)
        use_old = longer_is_old if old_partial == new_partial else new_partial
        run = slice(table.split) if use_old else slice(table.split, None)
        self.witnesses = [FieldWeights(name, cells, run) for name, cells in columns.items()]
        self.old_partial, self.new_partial = old_partial, new_partial
        self._overlaps: dict[tuple[int, ...], float] = {}

    def keeps(self, edited: Sequence[Pair] = ()) -> list[float]:
        """For each field, the chance that it keeps its value, given pairs that are known to be edits."""
        edited = edited if len(edited) >= FEWEST_EDITS else ()
        return [
            (PRIOR_WEIGHT * one.keeps + sum(one.cells[old] == one.cells[new] for old, new in edited))
            / (PRIOR_WEIGHT + len(edited))
            for one in self.witnesses
        ]

    def weigh(self, pair: Pair, keeps: Sequence[float], needed: float, least_share: float = LEAST_SHARE) -> float:
        """By how much the log odds that a pair is one thing exceed `needed`. Zero or less rejects it."""
        odds = agreeing = total = 0.0
        agreed = []
        for number, (witness, kept) in enumerate(zip(self.witnesses, keeps, strict=True)):
            old, new = witness.cells[pair[0]], witness.cells[pair[1]]
            if (old is None and (new is None or self.old_partial)) or (new is None and self.new_partial):
                continue
            surprise = -log(1 - kept)
            if old == new:
                chance = witness.chance(old)
                odds += max(0, log(kept / chance))
                weight = surprise * (1 - chance)
                agreeing += weight
                agreed.append(number)
            else:
                weight = surprise * (1 - witness.coincidence)
                odds -= weight
                if old is None or new is None:
                    weight /= 2  # Values come and go more readily than they turn into others.
                elif likeness := witness.likeness(old, new):
                    odds -= likeness**2 * log(witness.coincidence)
                    agreeing += likeness * weight
            total += weight
        if odds <= needed or not agreeing or agreeing < least_share * total:
            return 0
        return odds - self._overlap(tuple(agreed)) - needed

    def _overlap(self, agreed: tuple[int, ...]) -> float:
        """The evidence that was counted twice because fields go together, as a seller's name and town do."""
        if len(agreed) > 1 and agreed not in self._overlaps:
            rows = Counter(row for row in map(itemgetter(*agreed), self._sample) if None not in row)
            twins = sum(comb(count, 2) for count in rows.values())
            expected = comb(rows.total(), 2) * prod(self.witnesses[number].coincidence for number in agreed)
            self._overlaps[agreed] = log(twins / expected) if twins > max(1, expected) and expected else 0
        return self._overlaps.get(agreed, 0)

    @cached_property
    def _sample(self) -> list[tuple[Hashable, ...]]:
        """Distinct rows: a record that is listed twice is no stranger to itself."""
        return list(set(zip(*(even_sample(witness.run, SAMPLE) for witness in self.witnesses), strict=True)))


def _are_other_pages(one: str, other: str) -> bool:
    """Any two links of a site look alike. They are one page only if its number has stayed and its slug was edited."""
    if not (origin := _ORIGIN.match(one)):
        return False
    before, after = (_LONG_NUMBER.findall(link, origin.end()) for link in (one, other))
    return not before or before != after


def _are_own(old: Cells, new: Cells) -> bool:
    """Whether each record has an address of its own, and most keep it."""
    before, after = set(old), set(new)
    return len(before) == len(old) and len(after) == len(new) and len(before & after) > max(1, len(after) / 2)


def _look(name: str, texts: Sequence[str]) -> str:
    if looks_volatile(name, texts):
        return "changing"
    if looks_identifying(name, texts):
        return "identifying"
    if has_title_name(name):
        return "title"
    return "numeric" if all(text[0].isdigit() and len(text) < 12 for text in texts) else "steady"
