"""The terms that are yet to be sent."""

from collections import deque
from collections.abc import Iterable
from random import Random

from pagelet.discovery.content import terms
from pagelet.sampling.words import is_query_term


class Vocabulary:
    """Gives the user's terms, then learned ones at random, and `guesses` only while there are none."""

    def __init__(self, seed: int, first: Iterable[str], guesses: Iterable[str]) -> None:
        self._random = Random(seed)
        self._first, self._guesses = deque(dict.fromkeys(first)), deque(dict.fromkeys(guesses))
        self._known = set(self._first)
        self._learned: list[str] = []

    def learn(self, text: str) -> None:
        new = sorted(filter(is_query_term, set(terms(text)) - self._known))
        self._known.update(new)
        self._learned += new

    def draw(self) -> str | None:
        """Each learned term is as likely as any other: frequent ones would keep finding the same documents."""
        if self._first:
            return self._first.popleft()
        if self._learned:
            return self._learned.pop(self._random.randrange(len(self._learned)))
        while self._guesses:
            if (guess := self._guesses.popleft()) not in self._known:
                self._known.add(guess)
                return guess
        return None
