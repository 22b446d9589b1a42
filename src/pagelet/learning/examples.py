"""The learner's representation of examples, and its conversion from and to the records that users write."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from pagelet.errors import UsageError
from pagelet.page.text import tidy


@dataclass(frozen=True)
class Mark:
    """A value as a reader sees it. With `at`, only the occurrence that covers this offset in `Page.data`."""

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
    exact: bool = False  # The user has seen any further values and refused them, so the list is never partial.

    def plus(self, later: Annotation) -> Annotation:
        if later.marks is not None:
            return later
        still_valid = not {mark.text for mark in later.wrong} & {mark.text for mark in self.marks or ()}
        return Annotation(self.marks if still_valid else None, self.wrong + later.wrong, self.repeated)


@dataclass(frozen=True)
class Example:
    """One record: its fields, and the items of the lists inside it."""

    labels: dict[str, Annotation] = field(default_factory=dict)
    lists: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    rejected: bool = False  # It is not a record, but a banner or similar.
    near: tuple[Mark, ...] = ()  # Text that identifies the record but is not a field.
    behind: dict[str, Example] = field(default_factory=dict)  # The values on the page that each fanout leads to.

    @property
    def names(self) -> list[str]:
        return [*self.labels, *self.lists]

    def marks(self) -> list[tuple[str, Mark]]:
        """Every value that is said to be on the page, with its field, at any depth."""
        direct = [(name, mark) for name, annotation in self.labels.items() for mark in annotation.marks or ()]
        return direct + [mark for items in self.lists.values() for item in items for mark in item.marks()]

    def locating_texts(self) -> list[tuple[str, Mark]]:
        """The texts that locate the record on a page: its values and `near` texts, or else its wrong values."""
        found = [*self.marks(), *(("_near", mark) for mark in self.near)]
        return found or [(name, mark) for name, annotation in self.labels.items() for mark in annotation.wrong]

    def marks_of(self, name: str) -> tuple[Mark, ...]:
        return (self.labels[name].marks or ()) if name in self.labels else ()

    def says_empty(self, name: str) -> bool:
        """Whether the example says that this field or list has no value."""
        return name in self.labels and self.labels[name].marks == () and not self.lists.get(name)

    def plus(self, later: Example) -> Example:
        """Merges two examples of one record. Where both give a field's value, the later one is used."""
        labels = dict(self.labels)
        for name, annotation in later.labels.items():
            labels[name] = labels[name].plus(annotation) if name in labels else annotation
        lists = self.lists | {name: self.lists.get(name, ()) + items for name, items in later.lists.items()}
        behind = self.behind | {
            name: self.behind.get(name, Example()).plus(example) for name, example in later.behind.items()
        }
        return Example(labels, lists, later.rejected, self.near + later.near, behind)

    def with_joined_items(self, name: str) -> Example:
        """The example with each item of this list joined to the one before, if they have no field in common."""
        joined: list[Example] = []
        for item in self.lists.get(name, ()):
            pair = (*joined[-1:], item)
            are_parts = all(part.marks() and not (part.rejected or part.near) for part in pair)
            if joined and are_parts and set(item.names).isdisjoint(joined[-1].names):
                joined[-1] = joined[-1].plus(item)
            else:
                joined.append(item)
        return replace(self, lists=self.lists | {name: tuple(joined)}) if joined else self

    def without(self, name: str) -> Example:
        """The example without this field, at any depth."""
        rest = self.only(set(self.names) - {name})
        return replace(
            rest, lists={key: tuple(item.without(name) for item in items) for key, items in rest.lists.items()}
        )

    def only(self, names: Collection[str]) -> Example:
        labels = {name: annotation for name, annotation in self.labels.items() if name in names}
        return replace(self, labels=labels, lists={name: items for name, items in self.lists.items() if name in names})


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
        if isinstance(value, list | tuple) and any(
            isinstance(item, Mapping) and set(item) != {"not"} for item in value
        ):
            lists[name] = tuple(map(example_of, value))
        else:
            labels[name] = _annotation(name, value)
    near = _annotation("_near", record.get("_near")).marks or ()
    return Example(labels, lists, rejected=bool(record.get("_not")), near=near)


def record_of(example: Example) -> dict[str, Any]:
    """The inverse of `example_of`. Offsets are dropped, because they are valid for only one copy of a page."""
    record: dict[str, Any] = {"_not": True} if example.rejected else {}
    if example.near:
        record["_near"] = [mark.text for mark in example.near]
    for name, annotation in example.labels.items():
        texts = [mark.text for mark in annotation.marks or ()]
        negative = {"not": [mark.text for mark in annotation.wrong]}
        record[name] = (
            negative if annotation.marks is None else texts if annotation.repeated else next(iter(texts), None)
        )
    return record | {name: list(map(record_of, items)) for name, items in example.lists.items()}


def _annotation(name: str, value: Any) -> Annotation:
    if isinstance(value, Annotation):
        return value
    repeated = isinstance(value, list | tuple)
    marks, wrong = [], []
    for item in value if repeated else [value]:
        if isinstance(item, Not | Mapping):
            denied = item.value if isinstance(item, Not) else item["not"]
            wrong += [_mark(name, text) for text in (denied if isinstance(denied, list) else [denied])]
        elif item is not None and (mark := _mark(name, item)).text:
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
