"""HW-Diff (Kovalev et al., section 5.1): results are unordered trees, matched by their keys at every level.

The paper leaves the cost of a match open. Ours is in `evidence`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from pagelet.changes.change import Change, Diff, FieldChange, Version
from pagelet.changes.collector import collector_paused
from pagelet.changes.keying import aligned, keyed
from pagelet.changes.matching import Matcher
from pagelet.changes.patching import edited
from pagelet.changes.table import Table
from pagelet.wrapper.schema import MISSING_FACILITATOR

NOISY_SHARE = 0.8  # Of the records in both versions that have the field.
FEWEST_NOISY = 3


@collector_paused()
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
    before, after = aligned(*(keyed(version.records, identifiers, facilitators) for version in (old, new)))
    table = Table([*before, *after], len(before), ignore)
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
        noise=_noise(table, changes, origins),
        origins=[origins.get(number) for number in now],
    )


class _Comparison:
    """What a partial version lacks may still be on the site, so its absence is no change."""

    def __init__(self, old_partial: bool, new_partial: bool) -> None:
        self.old_partial, self.new_partial = old_partial, new_partial
        self._matchers: dict[Table, Matcher] = {}

    def matcher(self, table: Table) -> Matcher:
        if table not in self._matchers:
            self._matchers[table] = Matcher(table, self.old_partial, self.new_partial)
        return self._matchers[table]

    def changes(self, table: Table, old: range, new: range, origins: dict[int, int]) -> Iterator[Change]:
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

    def _edits(self, table: Table, was: int, now: int) -> Iterator[FieldChange]:
        for name, cells in table.columns.items():
            if cells[was] == cells[now]:
                continue
            if (cells[was] is None and self.old_partial) or (cells[now] is None and self.new_partial):
                continue
            old, new = table.items[was].get(name), table.items[now].get(name)
            if name in table.nested:
                inner, before, after = table.nested[name][0], table.children(name, was), table.children(name, now)
                if items := tuple(self.changes(inner, before, after, self.matcher(inner).match(before, after))):
                    yield FieldChange(name, old, new, items)
            elif not _same_number(old, new):
                yield FieldChange(name, old, new)


def _same_number(old: object, new: object) -> bool:
    """5.0 and 5.00 are written differently."""
    numbers = [Decimal(str(one)) for one in (old, new) if type(one) in (int, float, Decimal)]
    return len(numbers) == 2 and numbers[0] == numbers[1]


def _noise(table: Table, changes: Sequence[Change], origins: dict[int, int]) -> tuple[str, ...]:
    """A field that one version lacks altogether was added or dropped, and is no noise."""
    kept = sorted(origins)
    edited_in = Counter(
        edit.field for change in changes for edit in change.fields if edit.old is not None and edit.new is not None
    )
    return tuple(
        name
        for name, count in edited_in.items()
        if count >= max(FEWEST_NOISY, NOISY_SHARE * sum(table.columns[name][now] is not None for now in kept))
    )
