"""Which databases to ask: CORI (Callan, Lu and Croft, 1995), with its usual constants."""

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
    documents: dict[str, int]  # For each term of the query that the sample has, in how many documents.


def rank(summaries: Iterable[Summary], query: str) -> list[RankedDatabase]:
    """The databases, with the likeliest to answer the query first."""
    databases, wanted = list(summaries), list(dict.fromkeys(topical_terms(query)))
    if not wanted:
        raise UsageError(f"The query {query!r} has no words. Give at least one.")
    sizes = [summary.occurrences or 1 for summary in databases]
    total, count = sum(sizes), len(databases)
    holders = {term: sum(term in summary.terms for summary in databases) for term in wanted}
    rarity = {term: log((count + 0.5) / held) / log(count + 1) for term, held in holders.items() if held}
    ranked = []
    for summary, size in zip(databases, sizes, strict=True):
        found = {term: summary.documents_with(term) for term in wanted if term in summary.terms}
        damping = 50 + 150 * size * count / total
        evidence = {term: rarity[term] * documents / (documents + damping) for term, documents in found.items()}
        belief = _DEFAULT_BELIEF + (1 - _DEFAULT_BELIEF) * fmean(evidence.get(term, 0) for term in wanted)
        ranked.append(RankedDatabase(summary, belief, found))
    return sorted(ranked, key=lambda one: -one.score)
