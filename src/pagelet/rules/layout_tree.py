"""Compiles the layouts of a list's items into one pattern, in which they share the pieces that they begin with.

Sharing is sound because the rules read forwards: which tags matter at a place depends only on the tags before it.
"""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from pagelet.page.tags import NEVER
from pagelet.rules.layouts import ItemLayout, Piece

LONGEST_PATTERN = 80_000  # Bytes, each of which takes about a microsecond to compile.


class CompiledLayouts(NamedTuple):
    match: Callable[[bytes, int, int], re.Match[bytes] | None]
    groups: dict[int | None, tuple[int, ...]]  # By a match's `lastindex`: for each mark, the group that starts at it.


class _Branch:
    """A piece, which gets looser where items differ, and the pieces that have followed it."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.items = 0
        self.following: dict[bytes, _Branch] = {}
        self.order: tuple[int | None, ...] | None = None  # If a layout ends here.

    def merge(self, other: Piece) -> None:
        mine = self.piece
        spelled = mine.spelled if mine.spelled == other.spelled else mine.loose
        self.piece = mine._replace(gap=mine.gap.merged(other.gap), spelled=spelled)
        self.items += 1


class LayoutTree:
    def __init__(self) -> None:
        self._first: dict[bytes, _Branch] = {}
        self.size = 0  # About how many bytes the pattern has.

    @property
    def is_full(self) -> bool:
        return self.size >= LONGEST_PATTERN

    def add(self, layout: ItemLayout) -> None:
        branches = self._first
        for piece in layout.pieces:
            if piece.loose not in branches:
                branches[piece.loose] = _Branch(piece)
                self.size += len(piece.gap.spelled) + len(piece.spelled)
            branch = branches[piece.loose]
            branch.merge(piece)
            branches = branch.following
        branch.order = layout.order

    def compiled(self) -> CompiledLayouts:
        groups: dict[int | None, tuple[int, ...]] = {}
        pattern = _pattern(self._first, (), count(1), groups) if self._first else NEVER
        return CompiledLayouts(re.compile(pattern).match, groups)


def _pattern(
    branches: dict[bytes, _Branch],
    marks: tuple[int, ...],
    numbers: Iterator[int],
    groups: dict[int | None, tuple[int, ...]],
) -> bytes:
    """The more common branch comes first. `marks` are the groups so far, and `numbers` those of the next ones."""
    choices = []
    for branch in sorted(branches.values(), key=lambda branch: -branch.items):
        pattern, own = b"", marks
        while True:
            pattern += branch.piece.gap.spelled + branch.piece.spelled
            own += tuple(next(numbers) for _ in range(branch.piece.marks))
            if len(branch.following) != 1:
                break
            (branch,) = branch.following.values()
        if branch.order is None:
            pattern += _pattern(branch.following, own, numbers, groups)
        else:
            groups[next(numbers)] = tuple(0 if place is None else own[place] for place in branch.order)
            pattern += b"()"
        choices.append(pattern)
    return b"(?:%b)" % b"|".join(choices)
