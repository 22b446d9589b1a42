"""HW-Diff (Kovalev et al., section 5.1): results are unordered trees, matched by their keys at every level.

The paper leaves the cost of a match open. Ours is in `match_scores`.
"""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cache, partial

from pagelet.changes.align_keys import align_keys, with_chosen_keys, with_matching_key_names
from pagelet.changes.comparable_records import ComparisonTable
from pagelet.changes.gc_pause import gc_paused
from pagelet.changes.match_records import ItemMatcher
from pagelet.changes.models import Change, Diff, FieldChange, Version
from pagelet.changes.noisy_fields import noisy_fields, respelled_fields, unshared_fields
from pagelet.changes.patch import edited
from pagelet.wrapper.output_schema import MISSING_FACILITATOR


@gc_paused()
def hw_diff(
    old: Version,
    new: Version,
    *,
    identifiers: Sequence[str] = (),
    facilitators: Sequence[str] = (),
    ignore: Collection[str] = (),
    check_names: bool = True,
) -> Diff:
    """What changed from `old` to `new`. Named keys take the place of those that the records carry."""
    versions = with_matching_key_names(old.records, new.records), new.records
    before, after = align_keys(*(with_chosen_keys(records, identifiers, facilitators) for records in versions))
    table = ComparisonTable([*before, *after], len(before), ignore)
    if check_names:
        table.check_fields([*identifiers, *facilitators, *ignore])
    comparison = _Comparison(bool(old.partial), bool(new.partial))
    was, now = range(len(before)), range(len(before), len(table.items))
    origins = comparison.matcher(table).match(was, now)
    changes = list(comparison.changes(table, was, now, origins))
    return Diff(
        changes,
        unchanged=len(origins) - sum(change.change == "update" for change in changes),
        old_partial=old.partial,
        new_partial=new.partial,
        noise=noisy_fields(table, changes, sorted(origins)),
        unshared=unshared_fields(before, after, table.columns),
        respelled=respelled_fields(changes),
        origins=[origins.get(number) for number in now],
    )


class _Comparison:
    """Lists the changes between matched items. What is missing from a partial version is not reported as changed."""

    def __init__(self, old_partial: bool, new_partial: bool) -> None:
        self.old_partial, self.new_partial = old_partial, new_partial
        self.matcher = cache(partial(ItemMatcher, old_partial=old_partial, new_partial=new_partial))

    def changes(self, table: ComparisonTable, old: range, new: range, origins: dict[int, int]) -> Iterator[Change]:
        items, signatures = table.items, table.signatures
        for now in new:
            was = origins.get(now)
            if was is None:
                if not self.old_partial:
                    yield Change("insert", None, items[now])
            elif signatures[was] != signatures[now] and (edits := tuple(self._edits(table, was, now))):
                result = items[now]
                if self.new_partial:
                    seen = {name: value for name, value in result.items() if value not in (None, MISSING_FACILITATOR)}
                    result = edited(items[was], edits, seen)
                yield Change("update", items[was], result, edits, was - old.start)
        if not self.new_partial:
            kept = set(origins.values())
            yield from (Change("delete", items[was], None, (), was - old.start) for was in old if was not in kept)

    def _edits(self, table: ComparisonTable, was: int, now: int) -> Iterator[FieldChange]:
        for name, cells in table.columns.items():
            if cells[was] == cells[now]:
                continue
            if (cells[was] is None and self.old_partial) or (cells[now] is None and self.new_partial):
                continue
            old, new = table.items[was].get(name), table.items[now].get(name)
            if name in table.nested:
                inner = table.nested[name]
                matcher, before, after = self.matcher(inner), inner.lists[was], inner.lists[now]
                origins = matcher.match(before, after)
                if isinstance(old, dict) and isinstance(new, dict) and matcher.may_match((before[0], after[0])):
                    origins = {after[0]: before[0]}  # A group of fields, such as an address, and not a list.
                if items := tuple(self.changes(inner, before, after, origins)):
                    yield FieldChange(name, old, new, items)
            elif not _same_number(old, new):
                yield FieldChange(name, old, new)


def _same_number(old: object, new: object) -> bool:
    """Whether both are numbers and equal, as 5.0 and 5.00 are."""
    numbers = [Decimal(str(value)) for value in (old, new) if type(value) in (int, float, Decimal)]
    return len(numbers) == 2 and numbers[0] == numbers[1]
