"""Minimum-cost matching in a sparse bipartite graph, by shortest augmenting paths (the Hungarian method)."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush
from math import inf

Pair = tuple[int, int]


def best_pairs(gains: Mapping[Pair, float]) -> list[Pair]:
    """The pairs, no two with a member in common, that gain the most in all. Members are numbers from 0 up."""
    costs: dict[int, dict[int, float]] = defaultdict(dict)
    for (old, new), gain in sorted(gains.items()):
        costs[old][new] = -gain
    holders: dict[int, int] = {}
    prices: dict[int, float] = defaultdict(float)
    for old, options in costs.items():
        options[~old] = 0  # A partner of its own, which stands for staying unmatched.
        _augment(old, costs, holders, prices)
    return [(old, new) for new, old in holders.items() if new >= 0]


def _augment(
    start: int, costs: Mapping[int, Mapping[int, float]], holders: dict[int, int], prices: dict[int, float]
) -> None:
    """Give `start` a partner by the cheapest chain of swaps. Prices keep Dijkstra's edges non-negative."""
    settled: dict[int, float] = {}
    reached: dict[int, tuple[float, int, int | None]] = {}  # Distance, who wants it, and whom they would give up.
    queue: list[tuple[float, bool, int]] = []
    old, base, held = start, 0.0, None
    while True:
        for new, cost in costs[old].items():
            distance = base + cost + prices[new]
            if new not in settled and distance < reached.get(new, (inf,))[0]:
                reached[new] = distance, old, held
                heappush(queue, (distance, new in holders, new))  # Of equals, a free partner ends the search.
        while (top := heappop(queue))[2] in settled:
            pass
        distance, taken, held = top
        if not taken:
            break
        settled[held] = distance
        old = holders[held]
        base = distance - costs[old][held] - prices[held]
    for new, shorter in settled.items():
        prices[new] += distance - shorter
    while held is not None:
        _, holders[held], held = reached[held]
