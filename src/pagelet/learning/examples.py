"""What the user says of a record, in the one form that the learner reads."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from pagelet.errors import UsageError
from pagelet.page.text import tidy


@dataclass(frozen=True)
class Mark:
    """A value as a reader sees it. With `at`, the very one that covers this offset in `Page.data`."""

    text: str
    at: int | None = None


@dataclass(frozen=True)
class Not:
    """A negative example: whatever the field's value is in this record, it is not this."""

    value: str | Mark


@dataclass(frozen=True)
class Annotation:
    """One field of one example. `marks` is None if the true value was not given, and empty if it is absent."""

    marks: tuple[Mark, ...] | None = None
    wrong: tuple[Mark, ...] = ()
    repeated: bool = False
    partial: bool = False  # The list may have more values than these.

    def plus(self, later: Annotation) -> Annotation:
        if later.marks is not None:
            return later
        stands = not {mark.text for mark in later.wrong} & {mark.text for mark in self.marks or ()}
        return Annotation(self.marks if stands else None, self.wrong + later.wrong, self.repeated)


@dataclass(frozen=True)
class Example:
    """One record: its fields, and the items of the lists inside it."""

    labels: dict[str, Annotation] = field(default_factory=dict)
    lists: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    rejected: bool = False  # It is no record at all, but a banner or the like.
    near: tuple[Mark, ...] = ()  # Text that only says which record is meant.
    behind: dict[str, Example] = field(default_factory=dict)  # What is on the page that each fanout leads to.

    @property
    def names(self) -> list[str]:
        return [*self.labels, *self.lists]

    def marks(self) -> list[tuple[str, Mark]]:
        """Every value that is said to be on the page, with its field, at any depth."""
        own = [(name, mark) for name, label in self.labels.items() for mark in label.marks or ()]
        return own + [mark for items in self.lists.values() for item in items for mark in item.marks()]

    def clues(self) -> list[tuple[str, Mark]]:
        """What finds the record on a page. One of which only a wrong value is known is found by that value."""
        found = [*self.marks(), *(("_near", mark) for mark in self.near)]
        return found or [(name, mark) for name, label in self.labels.items() for mark in label.wrong]

    def plus(self, later: Example) -> Example:
        """Two examples of one record. Where both give a field's value, the later counts."""
        labels = dict(self.labels)
        for name, label in later.labels.items():
            labels[name] = labels[name].plus(label) if name in labels else label
        lists = self.lists | {name: self.lists.get(name, ()) + items for name, items in later.lists.items()}
        behind = self.behind | {name: self.behind.get(name, Example()).plus(one) for name, one in later.behind.items()}
        return Example(labels, lists, later.rejected, self.near + later.near, behind)

    def only(self, names: Collection[str]) -> Example:
        labels = {name: label for name, label in self.labels.items() if name in names}
        return replace(self, labels=labels, lists={name: one for name, one in self.lists.items() if name in names})


def example_of(record: Mapping[str, Any] | Example) -> Example:
    """Reads a record as users write it. `{"not": value}` is a negative example, `"_not": true` rejects the record."""
    if isinstance(record, Example):
        return record
    if not isinstance(record, Mapping):
        raise UsageError(f"an example must be a record of field names and values, not {record!r:.60}")
    labels, lists = {}, {}
    for name, value in record.items():
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"an example has the field name {name!r}. Give each field a name.")
        if name.startswith("_"):
            continue
        if isinstance(value, Mapping) and set(value) != {"not"}:
            value = [value]
        if isinstance(value, list | tuple) and any(isinstance(one, Mapping) and set(one) != {"not"} for one in value):
            lists[name] = tuple(map(example_of, value))
        else:
            labels[name] = _label(name, value)
    near = _label("_near", record.get("_near")).marks or ()
    return Example(labels, lists, rejected=bool(record.get("_not")), near=near)


def record_of(example: Example) -> dict[str, Any]:
    """The form that `example_of` reads, less the offsets, which hold for one copy of a page only."""
    record: dict[str, Any] = {"_not": True} if example.rejected else {}
    if example.near:
        record["_near"] = [mark.text for mark in example.near]
    for name, label in example.labels.items():
        texts = [mark.text for mark in label.marks or ()]
        denial = {"not": [mark.text for mark in label.wrong]}
        record[name] = denial if label.marks is None else texts if label.repeated else next(iter(texts), None)
    return record | {name: list(map(record_of, items)) for name, items in example.lists.items()}


def _label(name: str, value: Any) -> Annotation:
    if isinstance(value, Annotation):
        return value
    repeated = isinstance(value, list | tuple)
    marks, wrong = [], []
    for one in value if repeated else [value]:
        if isinstance(one, Not | Mapping):
            denied = one.value if isinstance(one, Not) else one["not"]
            wrong += [_mark(name, text) for text in (denied if isinstance(denied, list) else [denied])]
        elif one is not None and (mark := _mark(name, one)).text:
            marks.append(mark)
    return Annotation(
        None if wrong and not marks else tuple(marks), tuple(wrong), repeated and (bool(marks) or not wrong)
    )


def _mark(name: str, value: Any) -> Mark:
    if isinstance(value, Mark):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        raise UsageError(f"the example of {name!r} is {value!r:.60}. Give the text that the page shows.")
    return Mark(tidy(str(value)))
