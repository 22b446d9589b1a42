"""Classifies a database into categories that the user describes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import log
from statistics import fmean
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.sampling.query_terms import topical_terms
from pagelet.sampling.summary import Summary
from pagelet.sampling.template_removal import TemplateRemover

Description = str | Page | Iterable[str | Page]
"""A few words, or some documents."""

_KEYWORDS = 12  # So that a long description weighs no more than a short one.
_MIN_SCORE = 0.05
_MIN_SHARE_OF_BEST = 0.5


class CategoryScore(NamedTuple):
    category: str
    score: float  # The share of the sample's documents that have a keyword, averaged over the keywords.
    keywords: list[str]  # The keywords that occur in the sample, the most frequent first.


class Categories:
    """Puts databases into categories. Each category is described by words, by pages, or by a list of either."""

    def __init__(self, descriptions: Mapping[str, Description]) -> None:
        weights = {name: _weights(name, description) for name, description in descriptions.items()}
        category_counts = Counter(term for counts in weights.values() for term in counts)
        self.keywords: dict[str, list[str]] = {}
        for name, counts in weights.items():
            # A word that describes several categories is less distinctive.
            distinctive = Counter({term: weight / category_counts[term] ** 2 for term, weight in counts.items()})
            self.keywords[name] = [term for term, _ in distinctive.most_common(_KEYWORDS)]

    def of(self, summary: Summary) -> list[CategoryScore]:
        """The categories that the database belongs to, the best first. There may be none."""
        scores = []
        for name, keywords in self.keywords.items():
            score = fmean(map(summary.documents_with, keywords)) / summary.documents
            found = sorted(filter(summary.documents_with, keywords), key=summary.documents_with, reverse=True)
            scores.append(CategoryScore(name, score, found))
        threshold = max([_MIN_SCORE, *(_MIN_SHARE_OF_BEST * scored.score for scored in scores)])
        return sorted((scored for scored in scores if scored.score >= threshold), key=lambda scored: -scored.score)


def _weights(name: str, description: Description) -> dict[str, float]:
    """Term frequencies, damped in each document so that no single one sets the keywords."""
    parts = [description] if isinstance(description, str | Page) else list(description)
    pages = [part for part in parts if isinstance(part, Page)]
    weights: dict[str, float] = {}
    for text in [*(part for part in parts if isinstance(part, str)), *TemplateRemover().texts(pages)]:
        for term, count in Counter(topical_terms(text)).items():
            weights[term] = weights.get(term, 0) + 1 + log(count)
    if not weights:
        raise UsageError(f"The category {name!r} has no words. Describe it with a few, or with some documents.")
    return weights
