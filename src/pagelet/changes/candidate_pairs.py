"""Blocking for record linkage: a small group scores every pair, a large one only pairs that share something rare."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from pagelet.changes.bipartite_matching import Pair
from pagelet.changes.match_scores import FieldWeights, words

ALL_PAIRS_UP_TO = 900
LARGEST_BLOCK = 4  # The most pairs that may share one key. A more common key is too weak to use.
MAX_FIELDS = 12  # Keys are made from this many of the most selective fields.
MAX_COMBINATIONS = 30


def sharing_values(old: Sequence[int], new: Sequence[int], field_weights: Sequence[FieldWeights]) -> set[Pair]:
    """Pairs that share a rare value, or all values but one."""
    columns = _cells(old, new, field_weights)
    pairs: set[Pair] = set()
    for left_out, column in enumerate(columns):
        pairs.update(_blocks(old, new, column))
        if len(columns) > 2:
            pairs.update(_blocks(old, new, list(zip(*columns[:left_out], *columns[left_out + 1 :], strict=True))))
    return pairs


def sharing_parts(old: Sequence[int], new: Sequence[int], field_weights: Sequence[FieldWeights]) -> set[Pair]:
    """Pairs that share a rare combination of a few values, or a rare word."""
    columns = _cells(old, new, field_weights)
    pairs: set[Pair] = set()
    for size in (2, 3):
        for combination in islice(combinations(columns, size), MAX_COMBINATIONS):
            pairs.update(_blocks(old, new, list(zip(*combination, strict=True))))
    for column in columns:
        pairs.update(_sharing_words(old, new, column))
    return pairs


def _cells(old: Sequence[int], new: Sequence[int], field_weights: Sequence[FieldWeights]) -> list[list[Hashable]]:
    numbers = [*old, *new]
    selective = sorted(field_weights, key=lambda weights: weights.coincidence)[:MAX_FIELDS]
    return [list(map(weights.cells.__getitem__, numbers)) for weights in selective]


def _blocks(old: Sequence[int], new: Sequence[int], keys: Sequence[Hashable]) -> Iterator[Pair]:
    """`keys` has the old items' keys and then the new ones'."""
    before, after = keys[: len(old)], keys[len(old) :]
    shared = set(before).intersection(after) - {None}
    return _within(
        ((key, number) for key, number in zip(before, old, strict=True) if key in shared),
        ((key, number) for key, number in zip(after, new, strict=True) if key in shared),
    )


def _sharing_words(old: Sequence[int], new: Sequence[int], cells: Sequence[Hashable]) -> Iterator[Pair]:
    keyed = [words(cell) for cell in cells]
    before = ((word, number) for cell_words, number in zip(keyed, old, strict=False) for word in cell_words)
    after = ((word, number) for cell_words, number in zip(keyed[len(old) :], new, strict=True) for word in cell_words)
    return _within(before, after)


def _within(old: Iterable[tuple[Hashable, int]], new: Iterable[tuple[Hashable, int]]) -> Iterator[Pair]:
    before, after = defaultdict(list), defaultdict(list)
    for key, number in old:
        before[key].append(number)
    for key, number in new:
        after[key].append(number)
    for key, numbers in before.items():
        if len(numbers) * len(others := after.get(key, ())) <= LARGEST_BLOCK:
            yield from product(numbers, others)
