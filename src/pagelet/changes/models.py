"""The inputs and results of a comparison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

from msgspec import Struct

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.wrapper.catalog import Record

Kind = Literal["insert", "delete", "update"]
KINDS: tuple[Kind, ...] = ("insert", "delete", "update")
LABELS: dict[Kind, str] = {"insert": "new", "update": "changed", "delete": "gone"}

ID = "_Id"
FACILITATOR = "_F_"  # Followed by its number.
OWN_LINK = "_link"  # The record's own page, if that was not read.
URL = "_url"  # The record's detail page, or else the result page that it was on.
TAG = "_tag"  # In XML whose records are of several kinds, the element's name.


def is_key(name: str) -> bool:
    return name == ID or name.startswith(FACILITATOR)


class Version(Struct, frozen=True):
    """One run's records, which carry their keys as `_Id` and `_F_1`…`_F_n`."""

    records: Sequence[Record]
    partial: tuple[str, ...] = ()  # The reasons why records or values may be missing.


class FieldChange(Struct, frozen=True):
    """One field of an updated record. For a list, `items` tells which of its items changed."""

    field: str
    old: Any
    new: Any
    items: tuple[Change, ...] = ()


class Change(Struct, frozen=True):
    """A record, or an item of a list, that was inserted, deleted or updated."""

    change: Kind
    old: Any
    new: Any
    fields: tuple[FieldChange, ...] = ()
    position: int | None = None  # Among the old records or items.
    thread: int | None = None  # The record's number in a repository.

    @property
    def item(self) -> Any:
        """The new record or item, or the old one if it was deleted."""
        return self.old if self.new is None else self.new

    @property
    def id(self) -> str | None:
        return self.item.get(ID) if isinstance(self.item, dict) else None

    def edits(self, prefix: str = "") -> Iterator[tuple[str, FieldChange]]:
        """The changed fields at every depth, with their dotted names."""
        for edit in self.fields:
            yield prefix + edit.field, edit
            for item in edit.items:
                yield from item.edits(f"{prefix}{edit.field}.")


@dataclass(frozen=True)
class Diff(Sequence[Change]):
    """The changes: inserts and updates in the new version's order, then deletes."""

    changes: Sequence[Change]
    unchanged: int = 0
    old_partial: tuple[str, ...] = ()
    new_partial: tuple[str, ...] = ()
    noise: tuple[str, ...] = ()  # Fields that changed in nearly every record, or as a clock or a view count does.
    unshared: tuple[str, ...] = ()  # Fields that every record of one version has, and none of the other.
    origins: Sequence[int | None] = field(default=(), repr=False)  # Each new record's position among the old.
    respelled: tuple[str, ...] = ()  # Fields whose numbers or dates are mostly the same, in another notation.

    @overload
    def __getitem__(self, index: int) -> Change: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Change]: ...
    def __getitem__(self, index: int | slice) -> Change | Sequence[Change]:
        return self.changes[index]

    def __len__(self) -> int:
        return len(self.changes)

    def only(self, kinds: Collection[str]) -> Diff:
        """The changes of these kinds. With no kinds, all of them."""
        if unknown := set(kinds) - set(KINDS):
            raise UsageError(f"There is no kind of change {min(unknown)!r}. Use one of: {', '.join(KINDS)}.")
        return replace(self, changes=[change for change in self.changes if change.change in kinds]) if kinds else self

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(change.change for change in self.changes)

    @property
    def summary(self) -> str:
        """The counts as text, such as "1 new, 2 changed, 1 gone"."""
        return summary_of(self.counts)

    @property
    def notes(self) -> list[str]:
        """Warnings about partial runs and about fields that the user may want to ignore."""
        runs = (("old", "new or filled in", self.old_partial), ("new", "gone or emptied", self.new_partial))
        notes = [
            f"The {run} run is partial, so nothing is reported as {kind}: {_brief(reasons)}"
            for run, kind, reasons in runs
            if reasons
        ]
        remarks = dict.fromkeys(self.noise, "changes so often that it looks like noise")
        remarks |= dict.fromkeys(self.respelled, "differs mostly in notation, as after a spreadsheet saved the file")
        remarks |= dict.fromkeys(self.unshared, "is a field of only one of the two runs")
        return notes + [f"{name!r} {why}. Leave it out with: {option('ignore', name)}" for name, why in remarks.items()]


def summary_of(counts: Mapping[Kind, int]) -> str:
    return ", ".join(f"{counts[kind]:,} {word}" for kind, word in LABELS.items() if counts[kind]) or "no changes"


def _brief(reasons: Sequence[str]) -> str:
    return reasons[0] + (f" (and {len(reasons) - 1:,} more)" if len(reasons) > 1 else "")
