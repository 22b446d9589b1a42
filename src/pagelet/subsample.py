"""Samples of long sequences, for work that need not see every item."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def even_sample(items: Sequence[T], most: int) -> Sequence[T]:
    """At most `most` items, at one stride from the first."""
    return items[:: len(items) // most + 1]


def spread(items: Sequence[T], most: int) -> list[T]:
    """Like `even_sample`, but it includes the last item, and gives exactly `most` if there are that many."""
    if len(items) <= most:
        return list(items)
    return [items[index * (len(items) - 1) // max(1, most - 1)] for index in range(most)]
