"""Text similarity computation (Hedley et al., section 2.3)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import hypot

from pagelet.content_extraction.segments import SegmentKey

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han, where each character counts as a term.
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_MAX_COMPARED = 64  # Segments indexed under one term. A term in more than that does not distinguish them.

Vector = dict[str, float]


def terms(text: str) -> list[str]:
    return _TERM.findall(text.casefold())


def vector(text: str) -> Vector:
    """Term frequencies, scaled to length one."""
    counts = Counter(terms(text))
    length = hypot(*counts.values())
    return {term: count / length for term, count in counts.items()}


def cosine(first: Vector, second: Vector) -> float:
    return sum(weight * second.get(term, 0.0) for term, weight in first.items())


class SimilarSegments:
    """An inverted index of segments, so that only those with the same context and a shared term are compared."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self._index: dict[tuple[str, str], list[tuple[int, Vector]]] = defaultdict(list)

    def add(self, document: int, keys: Iterable[SegmentKey]) -> None:
        for context, text in keys:
            weights = vector(text)
            for term in weights:
                if len(postings := self._index[context, term]) < _MAX_COMPARED:
                    postings.append((document, weights))

    def has_similar(self, document: int, key: SegmentKey) -> bool:
        """Whether another document has a segment with this context whose similarity exceeds the threshold."""
        context, weights = key[0], vector(key[1])
        candidates = {
            id(other): other
            for term in weights
            for owner, other in self._index.get((context, term), ())
            if owner != document
        }
        return any(cosine(weights, other) > self.threshold for other in candidates.values())
