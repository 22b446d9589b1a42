"""What a database is about, among categories that the user describes."""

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
_LEAST_SCORE = 0.05
_NEAR_THE_BEST = 0.5


class CategoryScore(NamedTuple):
    category: str
    score: float  # The share of the sample's documents that have a keyword, averaged over the keywords.
    keywords: list[str]  # Those that the sample has, the commonest first.


class Categories:
    def __init__(self, descriptions: Mapping[str, Description]) -> None:
        weights = {name: _weights(name, description) for name, description in descriptions.items()}
        holders = Counter(term for counts in weights.values() for term in counts)
        self.keywords: dict[str, list[str]] = {}
        for name, counts in weights.items():
            # A word that describes several categories tells them apart less.
            telling = Counter({term: weight / holders[term] ** 2 for term, weight in counts.items()})
            self.keywords[name] = [term for term, _ in telling.most_common(_KEYWORDS)]

    def of(self, summary: Summary) -> list[CategoryScore]:
        """The categories that it belongs in, the best first. There may be none."""
        fits = []
        for name, keywords in self.keywords.items():
            score = fmean(map(summary.documents_with, keywords)) / summary.documents
            found = sorted(filter(summary.documents_with, keywords), key=summary.documents_with, reverse=True)
            fits.append(CategoryScore(name, score, found))
        least = max([_LEAST_SCORE, *(_NEAR_THE_BEST * fit.score for fit in fits)])
        return sorted((fit for fit in fits if fit.score >= least), key=lambda fit: -fit.score)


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
