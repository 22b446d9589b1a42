"""Repairs a wrapper after a redesign."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from pagelet.api.arguments import PagesOrSources, pages_or_sources
from pagelet.api.site import ENTRY_OPTIONS, Site, SiteOptions
from pagelet.api.wrapper import Wrapper
from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.formats.read_records import read
from pagelet.formats.sqlite import is_sqlite
from pagelet.maintenance.repair.result import Repair
from pagelet.maintenance.repair.wrapper import repair as repair_on_pages
from pagelet.repository import Repository
from pagelet.teaching.repairing.repair_site import repair_at_site
from pagelet.wrapper.catalog import Record

Known = FilePath | Iterable[Mapping[str, Any] | FilePath]
"""Records from before a redesign, files of them, or repositories."""


def repair(
    wrapper: Wrapper, pages: PagesOrSources | None = None, known: Known = (), **options: Unpack[SiteOptions]
) -> Wrapper:
    """A new wrapper that fits these pages or sources, with what was changed in its `notes`. Raises if it is not sure.

    With no `pages` it starts where learning did. `known` are records that the wrapper gave before the redesign, files
    of them, or a repository that has watched the wrapper's file.
    """
    done = propose_repair(wrapper, pages, known, **options)
    return Wrapper(done.blueprint, notes=[done.summary, *(f"{edit.name}: {edit.evidence}." for edit in done.changes)])


def propose_repair(
    wrapper: Wrapper, pages: PagesOrSources | None = None, known: Known = (), **options: Unpack[SiteOptions]
) -> Repair:
    """As `repair`, with the old and new rules and values of each change, for review."""
    blueprint, given = wrapper.blueprint, pages_or_sources(pages, options)
    records: list[Mapping[str, Any]] = []
    for item in [known] if isinstance(known, str | PathLike) else known:
        records += known_records(item, wrapper.path) if isinstance(item, str | PathLike) else [item]
    if not isinstance(given, list):
        return repair_on_pages(blueprint, given, records)
    site = Site.of(given, options, blueprint.entry)
    done = repair_at_site(site.applied_to(blueprint), records, site.settings)
    if any(options.get(name) for name in ENTRY_OPTIONS) or done.blueprint.entry.request != site.entry.request:
        return done
    # Saved pages or another URL only serve the repair. The entry changes only with a new form or login.
    entry = replace(blueprint.entry, signs=done.blueprint.entry.signs)
    return replace(done, blueprint=replace(done.blueprint, entry=entry))


def known_records(file: FilePath, wrapper_file: Path | None) -> list[Record]:
    """The records of an output file, or those that a repository has for this wrapper."""
    if not is_sqlite(Path(file)):
        return list(read(file).records)
    if wrapper_file is None:
        raise UsageError(f"{file} knows a wrapper by its file's name. Load the wrapper from that file.")
    records = watched_records(file, wrapper_file)
    if records is None:
        raise UsageError(f"{file} has no search of the wrapper {wrapper_file.stem!r}. See `pagelet history`.")
    return records


def watched_records(repository: FilePath, wrapper_file: Path) -> list[Record] | None:
    """The latest records of this wrapper's searches. None if there is no such repository or search."""
    if not is_sqlite(Path(repository)):
        return None
    with Repository(repository, create=False) as opened:
        searches = opened.searches()
        names = [search.name for search in searches if wrapper_file.stem in (search.name, Path(search.path or "").stem)]
        return [record for name in names for record in opened.known(name)] if names else None
