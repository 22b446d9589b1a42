"""Matches old items to new ones (Kovalev et al., sections 3.3 and 3.4)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import product
from math import comb, log

from pagelet.changes.bipartite_matching import Pair, best_pairs
from pagelet.changes.candidate_pairs import ALL_PAIRS_UP_TO, sharing_parts, sharing_values
from pagelet.changes.comparable_records import Cells, ComparisonTable
from pagelet.changes.match_scores import LinkageModel
from pagelet.changes.models import ID, TAG
from pagelet.subsample import even_sample

EDITS_TO_LEARN_FROM = 300
MAX_PRIOR_ODDS = 8  # The odds against an unmatched item having been edited rather than replaced.


class ItemMatcher:
    """Pairs the items of one table."""

    def __init__(self, table: ComparisonTable, old_partial: bool, new_partial: bool) -> None:
        self.table = table
        self.old_partial, self.new_partial = old_partial, new_partial
        absent = [None] * len(table.items)
        self.ids = table.keys.get(ID, absent)
        self.tags = table.keys.get(TAG, absent)

    @cached_property
    def linkage(self) -> LinkageModel:
        return LinkageModel(self.table, self.old_partial, self.new_partial)

    def match(self, old: Sequence[int], new: Sequence[int]) -> dict[int, int]:
        """Maps each matched new item to its old item."""
        origins = self._equal(old, new)
        # A plain value has no fields to edit, so it can only be inserted or deleted.
        left_old, left_new = (
            [number for number in side if isinstance(self.table.items[number], dict)]
            for side in _unmatched(old, new, origins)
        )
        if not (left_old and left_new):
            return origins
        named, shared = self._by_identifier(left_old, left_new, _repeated(self.ids, old) | _repeated(self.ids, new))
        origins.update((now, was) for was, now in named)
        edits = even_sample(named, EDITS_TO_LEARN_FROM)
        for before, after in shared:
            origins |= self._by_values(before, after, edits, self._facilitators_agree)
        # A partial run may have missed the page that holds an item's identifier.
        left_old, left_new = _unmatched(left_old, left_new, origins)
        before = [number for number in left_old if self.ids[number] is None or self.new_partial]
        after = [number for number in left_new if self.ids[number] is None or self.old_partial]
        if before and after and self.table.lists:
            origins |= self._by_label(before, after)
            before, after = _unmatched(before, after, origins)
        return origins | self._by_values(before, after, edits, self.may_match)

    @cached_property
    def labels(self) -> Cells | None:
        """The cells of a field, such as a size, whose values recur across lists but are unique within each list."""
        pairs = sum(comb(len(numbers), 2) for numbers in self.table.lists) / 2  # In one version.
        for weights in self.linkage.field_weights:
            would_repeat = weights.category != "changing" and pairs * weights.coincidence >= 1
            if would_repeat and not any(_repeated(weights.cells, numbers) - {None} for numbers in self.table.lists):
                return weights.cells
        return None

    def _by_label(self, old: Sequence[int], new: Sequence[int]) -> dict[int, int]:
        if (labels := self.labels) is None:
            return {}
        labelled = {labels[number]: number for number in old if labels[number] is not None}
        pairs = ((labelled[labels[number]], number) for number in new if labels[number] in labelled)
        return {now: was for was, now in filter(self.may_match, pairs)}

    def _equal(self, old: Sequence[int], new: Sequence[int]) -> dict[int, int]:
        signatures = self.table.signatures
        waiting = defaultdict(list)
        for number in reversed(old):
            waiting[signatures[number]].append(number)
        return {number: equal_items.pop() for number in new if (equal_items := waiting.get(signatures[number]))}

    def _by_identifier(
        self, old: Sequence[int], new: Sequence[int], repeated: set[Hashable]
    ) -> tuple[list[Pair], list[tuple[list[int], list[int]]]]:
        """The pairs that a unique identifier matches, and the groups that share a repeated one."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, numbers in enumerate((old, new)):
            for number in numbers:
                if self.ids[number] is not None:
                    groups[self.tags[number], self.ids[number]][side].append(number)
        named, shared = [], []
        for before, after in groups.values():
            if before and after and self.ids[before[0]] in repeated:
                shared.append((before, after))
            elif before and after:
                named.append((before[0], after[0]))
        return named, shared

    def may_match(self, pair: Pair) -> bool:
        old, new = pair
        if self.tags[old] != self.tags[new] or (self.ids[old] is not None and self.ids[new] is not None):
            return False
        return self._facilitators_agree(pair)

    def _facilitators_agree(self, pair: Pair) -> bool:
        old, new = pair
        return all(cells[old] == cells[new] or None in (cells[old], cells[new]) for cells in self.table.facilitators)

    def _by_values(
        self, old: Sequence[int], new: Sequence[int], edits: Sequence[Pair], allowed: Callable[[Pair], bool]
    ) -> dict[int, int]:
        origins: dict[int, int] = {}
        # The threshold grows with the number of candidates. It is lower in small tables, which give less evidence.
        prior_odds = min(MAX_PRIOR_ODDS, len(self.table.items) / 8)
        needed = log(prior_odds * max(len(old), len(new), 1))
        for search in (sharing_values, sharing_parts, None):
            if len(old) * len(new) <= ALL_PAIRS_UP_TO:
                return origins | self._best(filter(allowed, product(old, new)), edits, needed)
            if search:
                origins |= self._best(filter(allowed, search(old, new, self.linkage.field_weights)), edits, needed)
                edits = edits or even_sample([(was, now) for now, was in origins.items()], EDITS_TO_LEARN_FROM)
                old, new = _unmatched(old, new, origins)
        return origins

    def _best(self, candidates: Iterable[Pair], edits: Sequence[Pair], needed: float) -> dict[int, int]:
        pairs = sorted(candidates)
        if not pairs:
            return {}
        linkage = self.linkage
        # The likely pairs show which fields this site edits, so that a changed view count does not prevent a match.
        keeps = linkage.keeps(edits)
        likely = {
            pair: gain for pair in even_sample(pairs, 1000) if (gain := linkage.weigh(pair, keeps, needed, 0)) > 0
        }
        keeps = linkage.keeps([*edits, *best_pairs(likely)])
        gains = {pair: gain for pair in pairs if (gain := linkage.weigh(pair, keeps, needed)) > 0}
        return {new: old for old, new in best_pairs(gains)}


def _unmatched(old: Sequence[int], new: Sequence[int], origins: dict[int, int]) -> tuple[list[int], list[int]]:
    taken = set(origins.values())
    return [number for number in old if number not in taken], [number for number in new if number not in origins]


def _repeated(cells: Sequence[Hashable], numbers: Sequence[int]) -> set[Hashable]:
    return {cell for cell, count in Counter(map(cells.__getitem__, numbers)).items() if count > 1}
