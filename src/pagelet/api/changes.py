"""Comparing two results, wherever they come from."""

from collections.abc import Iterable, Sequence
from os import PathLike

from pagelet.changes import Diff, Version, hw_diff, patched
from pagelet.errors import UsageError
from pagelet.formats.json_records import version_of
from pagelet.formats.reading import read
from pagelet.formats.reports.delta import read_delta
from pagelet.wrapper.catalog import Record

Records = str | PathLike[str] | Version | Iterable[Record]
"""A file of records, a run, or any records."""


def diff(
    old: Records,
    new: Records,
    *,
    id: str | Sequence[str] = (),
    facilitators: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    only: str | Sequence[str] = (),
) -> Diff:
    """What changed from `old` to `new`, whatever the order of their records.

    Files and runs bring their own keys. `id` and `facilitators` name others, `ignore` leaves fields out, and
    `only` picks among "insert", "delete" and "update". A nested list's field is named as in `reviews.author`.
    """
    versions = _version(old), _version(new)
    found = hw_diff(*versions, identifiers=_names(id), facilitators=_names(facilitators), ignore=_names(ignore))
    return found.only(_names(only))


def patch(old: Records, delta: Diff | str | PathLike[str]) -> list[Record]:
    """The new records, from the old ones and a diff or the XML delta of one."""
    return patched(_version(old).records, delta if isinstance(delta, Diff) else read_delta(delta))


def _version(source: Records) -> Version:
    if isinstance(source, Version):
        return source
    if isinstance(source, str | PathLike):
        return read(source)
    try:
        return version_of(source)
    except ValueError as error:
        raise UsageError(f"Cannot compare these: {error}. Give a file, a run or a list of dicts.") from error


def _names(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
