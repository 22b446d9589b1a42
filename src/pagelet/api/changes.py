"""Compares two sets of records, from files, runs or lists."""

from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike
from typing import Any

from pagelet.api.arguments import as_names
from pagelet.changes import Diff, Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.patch import patched
from pagelet.changes.value_types import typed_like
from pagelet.errors import UsageError
from pagelet.formats.json_records import version_of
from pagelet.formats.read_records import read
from pagelet.formats.reports.delta import read_delta
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import schema_of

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
    found = hw_diff(*versions, identifiers=as_names(id), facilitators=as_names(facilitators), ignore=as_names(ignore))
    return found.only(as_names(only))


def patch(old: Records, delta: Diff | str | PathLike[str]) -> list[Record]:
    """The new records, from the old ones and a diff or the XML delta of one."""
    records = _version(old).records
    if isinstance(delta, Diff):
        return patched(records, delta)
    # A delta of version 0.1.0, or of two CSV files, states no types.
    return list(map(typed_like(records), patched(records, read_delta(delta))))


def _version(source: Records) -> Version:
    if isinstance(source, Version):
        return source
    if isinstance(source, str | PathLike):
        return read(source)
    try:
        version = version_of(source)
        if not all(isinstance(name, str) for name in set(chain.from_iterable(version.records))):
            raise ValueError("a field's name is not text")
    except (ValueError, TypeError) as error:
        raise UsageError(f"Cannot compare these: {error}. Give a file, a run or a list of dicts.") from error
    return _of_crawl(source, version) if hasattr(source, "report") else version


def _of_crawl(run: Any, version: Version) -> Version:
    """Adds the keys of a finished crawl, and the reasons why it is partial."""
    with_keys = key_adder(schema_of(run.blueprint.catalog).record)
    return Version(list(map(with_keys, version.records)), tuple(run.report.reasons))
