"""Comparing two results, wherever they come from, and watching a search for changes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagelet.changes import Diff, Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.patch import patched
from pagelet.errors import UsageError
from pagelet.formats.json_records import version_of
from pagelet.formats.read_records import read
from pagelet.formats.reports.delta import read_delta
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.keys import with_keys
from pagelet.wrapper.schema import schema_of

if TYPE_CHECKING:
    from pagelet.api.wrapper import Wrapper
    from pagelet.watching import Outcome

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


def watch(
    wrapper: "Wrapper | str | PathLike[str]",
    repository: str | PathLike[str] = "pagelet.db",
    *,
    name: str | None = None,
    sources: str | Sequence[str] = (),
    when: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    notify: str | Sequence[str] = (),
    feed: str | PathLike[str] | None = None,
    keep: int | None = None,
    repair: bool = True,
    **settings: Any,
) -> "Outcome":
    """Run a wrapper once, store the run, and tell the changes that meet any of the conditions in `when`.

    `notify` has Apprise URLs, `feed` is an Atom file, and the `settings` are those of `pagelet.Settings`.
    A crawl that fails raises nothing: it is stored and told, and `outcome.run.status` is "failed".
    """
    from msgspec.structs import replace

    from pagelet.repository import Repository
    from pagelet.watching import Search, Watcher
    from pagelet.web import Settings
    from pagelet.web.entry import with_sources
    from pagelet.wrapper.storage import load

    if isinstance(wrapper, str | PathLike):
        path, blueprint = Path(wrapper), load(wrapper)
    else:
        path, blueprint = None, wrapper.blueprint
    search = Search(
        name=name or (path.stem if path else blueprint.catalog.name),
        is_named=bool(name),
        blueprint=replace(blueprint, entry=with_sources(blueprint.entry, _names(sources))),
        path=path,
        when=_names(when),
        ignore=_names(ignore),
        settings=Settings(**settings),
        repairs=repair,
    )
    watcher = Watcher([search], _names(notify), Path(feed) if feed else None, keep)
    with Repository(repository) as opened:
        [outcome] = watcher.round(opened)
    return outcome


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
    """A crawl that has ended knows its keys, and whether it is partial."""
    shape = schema_of(run.blueprint.catalog).record
    return Version([with_keys(shape, record) for record in version.records], tuple(run.report.reasons))


def _names(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
