"""Samples of long sequences, for work that need not see every item."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def even_sample(items: Sequence[T], most: int) -> Sequence[T]:
    """At most `most` items, at one stride from the first."""
    return items[:: len(items) // most + 1]
