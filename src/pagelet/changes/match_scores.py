"""Scores how likely two items are to be the same thing, from their values.

This is record linkage after Fellegi and Sunter (1969). A field that agrees counts by how seldom unrelated items
agree on that value; a field that differs counts by how seldom it is edited. Both are estimated from the data.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from math import comb, fsum, log, prod
from operator import itemgetter

from rapidfuzz.distance import Indel

from pagelet.changes.bipartite_matching import Pair
from pagelet.changes.comparable_records import Cells, ComparisonTable
from pagelet.changes.models import ID, URL
from pagelet.subsample import even_sample
from pagelet.wrapper.key_assignment import has_title_name, looks_identifying, looks_volatile

# The prior probability that a field keeps its value when its record is edited.
KEEP_PRIORS = {"identifying": 0.98, "title": 0.96, "steady": 0.9, "numeric": 0.7, "changing": 0.4}
PRIOR_WEIGHT = 10  # The prior counts as this many observed edits.
MIN_EDITS = 3  # With fewer, a doubtful pair would be evidence for itself.
MIN_SHARE = 0.4  # The share of the fields' weight that has to agree.
MIN_SIMILARITY = 0.4  # For one text to count as an edit of another.
TYPO = 0.85  # The character similarity at which texts with the same digits count as a corrected typo.
LONGEST_BY_CHARACTER = 1_000  # Comparing characters is quadratic, so longer texts are compared by words.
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
    """The agreement and disagreement weights of one field."""

    def __init__(self, name: str, cells: Cells, run: slice) -> None:
        self.cells = cells
        # One run only: an item seen in both would make its own values look common.
        self.run = cells[run]
        self.counts = Counter(self.run)
        self.filled = len(self.run) - self.counts[None]
        texts = [cell for cell in self.run[:200] if isinstance(cell, str)]
        self.category = _category(name, texts)
        self.keeps = KEEP_PRIORS[self.category]
        self._weighed: dict[Hashable, dict[Hashable, float]] = {}
        equal_pairs = sum(comb(count, 2) for cell, count in self.counts.items() if count > 1 and cell is not None)
        guess = 10 ** -min(3, 1 + sum(map(len, texts)) / (len(texts) or 1) / 6)  # Longer values coincide less.
        self.coincidence = min(0.99, (equal_pairs + guess) / (comb(self.filled, 2) + 1))

    def chance(self, cell: Hashable) -> float:
        """The probability that an unrelated item has this value too."""
        return max((self.counts[cell] - 1) / len(self.run), min(self.coincidence, 1 / len(self.run)))

    def similarity(self, left: Hashable, right: Hashable) -> float:
        """How much of two different values is the same, with rare words counting most."""
        if isinstance(left, str) and isinstance(right, str) and _are_different_urls(left, right):
            return 0
        if isinstance(left, str) and isinstance(right, str) and min(len(left), len(right)) <= LONGEST_BY_CHARACTER:
            spelling = Indel.normalized_similarity(left, right, score_cutoff=MIN_SIMILARITY)
            if not spelling or (spelling >= TYPO and self._differ_by_typo(left, right)):
                return spelling
        first, second = self._weights(left), self._weights(right)
        shared = fsum(map(first.__getitem__, first.keys() & second.keys()))
        similarity = shared and 2 * shared / (fsum(first.values()) + fsum(second.values()))
        return similarity if similarity >= MIN_SIMILARITY else 0

    def _differ_by_typo(self, left: str, right: str) -> bool:
        """Whether the texts differ in a misspelt word, and not in a label such as the A and B of `Plan A`."""
        is_rare = (len(str(word)) > 3 and self._word_counts[word] <= 1 for word in words(left) ^ words(right))
        return _DIGITS.findall(left) == _DIGITS.findall(right) and all(is_rare)

    def _weights(self, cell: Hashable) -> dict[Hashable, float]:
        """The weight of each word in the cell. It is cached, because a small group scores every pair."""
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
    """Combines the weights of a table's fields. In a partial run, a missing value is not evidence."""

    def __init__(self, table: ComparisonTable, old_partial: bool, new_partial: bool) -> None:
        columns = dict(table.columns)
        if ID in table.keys and table.keys[ID] not in columns.values():
            columns[ID] = table.keys[ID]
        if table.urls and _are_record_urls(table.urls[: table.split], table.urls[table.split :]):
            columns[URL] = table.urls
        longer_is_old = table.split * 2 >= len(table.items)
        use_old = longer_is_old if old_partial == new_partial else new_partial
        run = slice(table.split) if use_old else slice(table.split, None)
        self.field_weights = [FieldWeights(name, cells, run) for name, cells in columns.items()]
        self.old_partial, self.new_partial = old_partial, new_partial
        self._overlaps: dict[tuple[int, ...], float] = {}

    def keeps(self, edited: Sequence[Pair] = ()) -> list[float]:
        """For each field, the chance that it keeps its value, given pairs that are known to be edits."""
        edited = edited if len(edited) >= MIN_EDITS else ()
        return [
            (PRIOR_WEIGHT * weights.keeps + sum(weights.cells[old] == weights.cells[new] for old, new in edited))
            / (PRIOR_WEIGHT + len(edited))
            for weights in self.field_weights
        ]

    def weigh(self, pair: Pair, keeps: Sequence[float], needed: float, least_share: float = MIN_SHARE) -> float:
        """By how much the log odds that a pair is one thing exceed `needed`. Zero or less rejects it."""
        odds = agreeing = total = 0.0
        agreed = []
        for number, (weights, kept) in enumerate(zip(self.field_weights, keeps, strict=True)):
            old, new = weights.cells[pair[0]], weights.cells[pair[1]]
            if (old is None and (new is None or self.old_partial)) or (new is None and self.new_partial):
                continue
            surprise = -log(1 - kept)
            if old == new:
                chance = weights.chance(old)
                odds += max(0, log(kept / chance))
                weight = surprise * (1 - chance)
                agreeing += weight
                agreed.append(number)
            else:
                weight = surprise * (1 - weights.coincidence)
                odds -= weight
                if old is None or new is None:
                    weight /= 2  # Values come and go more readily than they turn into others.
                elif similarity := weights.similarity(old, new):
                    odds -= similarity**2 * log(weights.coincidence)
                    agreeing += similarity * weight
            total += weight
        if odds <= needed or not agreeing or agreeing < least_share * total:
            return 0
        return odds - self._overlap(tuple(agreed)) - needed

    def _overlap(self, agreed: tuple[int, ...]) -> float:
        """The evidence that was counted twice because fields go together, as a seller's name and town do."""
        if len(agreed) > 1 and agreed not in self._overlaps:
            rows = Counter(row for row in map(itemgetter(*agreed), self._sample) if None not in row)
            equal_pairs = sum(comb(count, 2) for count in rows.values())
            expected = comb(rows.total(), 2) * prod(self.field_weights[number].coincidence for number in agreed)
            self._overlaps[agreed] = log(equal_pairs / expected) if equal_pairs > max(1, expected) and expected else 0
        return self._overlaps.get(agreed, 0)

    @cached_property
    def _sample(self) -> list[tuple[Hashable, ...]]:
        """A sample of distinct rows, so that a duplicated record does not count as a coincidence."""
        return list(set(zip(*(even_sample(weights.run, SAMPLE) for weights in self.field_weights), strict=True)))


def _are_different_urls(left: str, right: str) -> bool:
    """Whether these are URLs of different pages. A site's URLs all look alike, so only their numbers are compared."""
    if not (origin := _ORIGIN.match(left)):
        return False
    before, after = (_LONG_NUMBER.findall(link, origin.end()) for link in (left, right))
    return not before or before != after


def _are_record_urls(old: Cells, new: Cells) -> bool:
    """Whether each record has a URL of its own, and most keep it."""
    before, after = set(old), set(new)
    return len(before) == len(old) and len(after) == len(new) and len(before & after) > max(1, len(after) / 2)


def _category(name: str, texts: Sequence[str]) -> str:
    if looks_volatile(name, texts):
        return "changing"
    if looks_identifying(name, texts):
        return "identifying"
    if has_title_name(name):
        return "title"
    return "numeric" if all(text[0].isdigit() and len(text) < 12 for text in texts) else "steady"
