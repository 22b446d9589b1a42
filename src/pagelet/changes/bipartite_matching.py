"""Minimum-cost matching in a sparse bipartite graph, by shortest augmenting paths (the Hungarian method)."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush
from math import inf

Pair = tuple[int, int]


def best_pairs(gains: Mapping[Pair, float]) -> list[Pair]:
    """The disjoint pairs with the greatest total gain. Their members are non-negative integers."""
    costs: dict[int, dict[int, float]] = defaultdict(dict)
    for (old, new), gain in sorted(gains.items()):
        costs[old][new] = -gain
    matched_to: dict[int, int] = {}
    prices: dict[int, float] = defaultdict(float)
    for old, options in costs.items():
        options[~old] = 0  # A dummy partner, which stands for staying unmatched.
        _augment(old, costs, matched_to, prices)
    return [(old, new) for new, old in matched_to.items() if new >= 0]


def _augment(
    start: int, costs: Mapping[int, Mapping[int, float]], matched_to: dict[int, int], prices: dict[int, float]
) -> None:
    """Matches `start` along the cheapest augmenting path. Prices keep Dijkstra's edges non-negative."""
    settled: dict[int, float] = {}
    reached: dict[int, tuple[float, int, int | None]] = {}  # Distance, the old vertex, and its current partner.
    queue: list[tuple[float, bool, int]] = []
    old, base, held = start, 0.0, None
    while True:
        for new, cost in costs[old].items():
            distance = base + cost + prices[new]
            if new not in settled and distance < reached.get(new, (inf,))[0]:
                reached[new] = distance, old, held
                heappush(queue, (distance, new in matched_to, new))  # On a tie, a free partner comes first.
        while (top := heappop(queue))[2] in settled:
            pass
        distance, taken, held = top
        if not taken:
            break
        settled[held] = distance
        old = matched_to[held]
        base = distance - costs[old][held] - prices[held]
    for new, shorter in settled.items():
        prices[new] += distance - shorter
    while held is not None:
        _, matched_to[held], held = reached[held]
