"""Selects query terms and topical terms, and queues the terms to send."""

from collections import deque
from collections.abc import Iterable
from random import Random

from pagelet.content_extraction import terms

# First queries, for when nothing is known of a database yet. Single letters serve sites that match parts of words.
PROBES = ("new", "time", "use", "first", "work", "data", "the", "and", "de", "a", "e", "1")

_STOP_WORDS = """
    a about after all also an and any are as at be because been before being between both but by can could did do
    does each for from had has have he her him his how i if in into is it its just may me more most my no not of on
    one only or other our out over s same she should so some such t than that the their them then there these they
    this those to under up us was we were what when where which while who why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_SHORTEST, _LONGEST = 3, 30


def is_topical(term: str) -> bool:
    return term not in STOP_WORDS and not term.isdigit()


def is_query_term(term: str) -> bool:
    """A word of three letters or more, or a character of a script that has no spaces."""
    is_long_enough = len(term) >= _SHORTEST or term > "\u2e80"
    return is_long_enough and len(term) <= _LONGEST and term.isalpha() and term not in STOP_WORDS


def topical_terms(text: str) -> list[str]:
    """The text's topical terms, or all its terms if it has only stop words and numbers."""
    found = terms(text)
    return list(filter(is_topical, found)) or found


class TermQueue:
    """Yields the user's terms, then learned terms at random. `guesses` are used only when both have run out."""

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
        """Learned terms are drawn uniformly, since frequent ones would keep finding the same documents."""
        if self._first:
            return self._first.popleft()
        if self._learned:
            return self._learned.pop(self._random.randrange(len(self._learned)))
        while self._guesses:
            if (guess := self._guesses.popleft()) not in self._known:
                self._known.add(guess)
                return guess
        return None
