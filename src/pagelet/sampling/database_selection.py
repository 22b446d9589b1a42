"""Ranks databases for a query with CORI (Callan, Lu and Croft, 1995) and its usual constants."""

from collections.abc import Iterable
from math import log
from statistics import fmean
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.sampling.query_terms import topical_terms
from pagelet.sampling.summary import Summary

_DEFAULT_BELIEF = 0.4


class RankedDatabase(NamedTuple):
    summary: Summary
    score: float  # From 0.4, where the sample has none of the query's terms, towards 1.
    documents: dict[str, int]  # The document frequency of each query term that is in the sample.


def rank(summaries: Iterable[Summary], query: str) -> list[RankedDatabase]:
    """The databases, with the likeliest to answer the query first."""
    databases, query_terms = list(summaries), list(dict.fromkeys(topical_terms(query)))
    if not query_terms:
        raise UsageError(f"The query {query!r} has no words. Give at least one.")
    sizes = [summary.occurrences or 1 for summary in databases]
    total, count = sum(sizes), len(databases)
    database_counts = {term: sum(term in summary.terms for summary in databases) for term in query_terms}
    rarity = {
        term: log((count + 0.5) / containing) / log(count + 1)
        for term, containing in database_counts.items()
        if containing
    }
    ranked = []
    for summary, size in zip(databases, sizes, strict=True):
        found = {term: summary.documents_with(term) for term in query_terms if term in summary.terms}
        damping = 50 + 150 * size * count / total
        evidence = {term: rarity[term] * documents / (documents + damping) for term, documents in found.items()}
        belief = _DEFAULT_BELIEF + (1 - _DEFAULT_BELIEF) * fmean(evidence.get(term, 0) for term in query_terms)
        ranked.append(RankedDatabase(summary, belief, found))
    return sorted(ranked, key=lambda database: -database.score)
