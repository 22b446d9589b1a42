"""The loop of learning rules, testing them, and learning again with an example that they got wrong."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Case = TypeVar("Case")
Fit = TypeVar("Fit")


def with_counterexamples(
    best: Fit,
    missed: Callable[[Fit], Iterable[Case]],
    learn: Callable[[Fit, Case], Fit | None],
    cost: Callable[[Fit], float],
    rounds: int,
) -> Fit:
    """Adds missed cases to the examples, one a round. Known values can be wrong, so a case stays only if it helps.

    `missed` gives the cases to try, in order, and `learn` learns and tests again with one more.
    """
    tried: list[Case] = []
    while len(tried) < rounds and (untried := [case for case in missed(best) if case not in tried]):
        tried.append(untried[0])
        fuller = learn(best, untried[0])
        if fuller and cost(fuller) < cost(best):
            best = fuller
    return best
