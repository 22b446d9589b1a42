"""The JSON Lines change report, with one change on each line."""

from collections.abc import Iterator
from typing import Any

from pagelet.changes import Change, Diff
from pagelet.formats.json_records import encode


def json_lines(diff: Diff, **extra: object) -> Iterator[str]:
    if diff.old_partial or diff.new_partial:
        extra["partial"] = True
    return (encode(_described(change) | extra).decode() for change in diff)


def _described(change: Change) -> dict[str, Any]:
    described = {"change": change.change, "id": change.id, "old": change.old, "new": change.new}
    if change.fields:
        described["fields"] = {
            edit.field: {"items": list(map(_described, edit.items))}
            if edit.items
            else {"old": edit.old, "new": edit.new}
            for edit in change.fields
        }
    return described
