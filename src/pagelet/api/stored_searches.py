"""Runs a repository's searches again, each with the entry and the options that it was last watched with."""

import dataclasses
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from pagelet.api.site import Site
from pagelet.api.watching import REREAD
from pagelet.errors import UsageError, WrapperError
from pagelet.option_names import command, option
from pagelet.repository import Repository
from pagelet.repository.models import SavedSearch, SearchOptions
from pagelet.repository.redaction import HIDDEN
from pagelet.watching import Search, Watcher
from pagelet.watching.watcher import wrapper_for
from pagelet.web import Query, Settings
from pagelet.wrapper import storage
from pagelet.wrapper.storage import WrapperFile

__all__ = ["REREAD", "Search", "run_once", "search_of_file", "stored_search", "with_settings", "wrapper_for"]


def stored_search(repository: Repository, name: str) -> Search:
    """The search with its file's present rules, or with its last run's if the file is gone or for another site."""
    saved, runs = repository.search(name), repository.runs(name, last=1)
    if not runs:
        raise UsageError(f"{name!r} has no run that could be repeated.")
    given = repository.wrapper(repository.last_with_records(name) or runs[0].number, as_given=True)
    if saved.options is None and any("_query" in record for record in repository.known(name)):
        raise UsageError(f"The queries of {name!r} are not stored yet. Run it once more with {command('watch')}.")
    options = saved.options or SearchOptions()
    search = Search(
        name=name,
        blueprint=given,
        is_named=True,
        path=Path(saved.path) if saved.path else None,
        when=saved.when,
        ignore=saved.ignore,
        queries=list(map(Query, options.queries)),
        pinned=options.pinned,
        repairs=options.repairs,
        is_conditional=options.is_conditional,
        is_new_only=options.is_new_only,
        reread=timedelta(seconds=options.reread_seconds) if options.reread_seconds else None,
    )
    with suppress(WrapperError):
        return _with_file(search, storage.load(search.path)) if search.path else search
    return search


def _with_file(search: Search, in_file: WrapperFile) -> Search:
    """The repository's copy of the entry has no references to secrets, so the file's is used where they agree."""
    own, stored = dataclasses.replace(search, blueprint=in_file), search.blueprint.entry
    entry, redacted = in_file.entry, own.storable.entry
    hosts = Site(entry, Settings()).hosts
    if Site(stored, Settings()).hosts - hosts:  # The file's login must not go to another host.
        return search if hosts else dataclasses.replace(search, blueprint=replace(in_file, entry=stored))
    fill = {
        name: entry.fill[name] if redacted.fill.get(name) == value else value for name, value in stored.fill.items()
    }
    if stored.sources != redacted.sources:
        entry = replace(entry, sources=stored.sources, request=stored.request)
    entry = replace(entry, fill=fill, login=entry.login or stored.login, login_url=entry.login_url or stored.login_url)
    return dataclasses.replace(
        search, blueprint=replace(in_file, entry=replace(entry, browser=entry.browser or stored.browser))
    )


def search_of_file(repository: Repository | None, path: Path) -> Search:
    """The stored search that has this file's own address and form values, or else a new one with a free name."""
    new = Search(name=path.stem, blueprint=storage.load(path), is_named=True, path=path)
    saved = repository.searches() if repository else []
    for search in sorted(saved, key=lambda search: search.name != path.stem):
        if repository and _is_of_file(search, path) and not (search.options and search.options.pinned is not None):
            runs = repository.runs(search.name, last=1)
            if runs and new.is_same_as(repository.wrapper(runs[0].number, as_given=True)):
                return dataclasses.replace(new, name=search.name)
    names = (f"{path.stem} {number}" if number > 1 else path.stem for number in count(1))
    return dataclasses.replace(new, name=next(name for name in names if name not in {search.name for search in saved}))


def _is_of_file(search: SavedSearch, path: Path) -> bool:
    return search.name == path.stem or search.path == str(path.resolve())


def with_settings(search: Search, saved: SavedSearch | None, settings: Settings) -> Search:
    """Adds the caller's settings to the stored ones. Raises if the run would not see what the earlier ones did."""
    options, entry = (saved and saved.options) or SearchOptions(), search.blueprint.entry
    if missing := [option(name) for name in options.unstored if not getattr(settings, name)]:
        raise UsageError(f"{search.name!r} was watched with {' and '.join(missing)}. Start the studio with the same.")
    if HIDDEN in entry.fill.values() or any(f"={HIDDEN}" in source for source in entry.sources):
        raise UsageError(f"{search.name!r} has a secret that is not stored. Run it with {command('watch')}.")
    settings = dataclasses.replace(
        settings,
        max_pages=options.max_pages,
        max_records=options.max_records,
        max_searches=options.max_searches,
        obey_robots=options.obey_robots and settings.obey_robots,
        delay=max(options.delay, settings.delay),
        allow_hosts=tuple(dict.fromkeys([*options.allow_hosts, *settings.allow_hosts])),
    )
    return dataclasses.replace(search, settings=settings)


def run_once(search: Search, repository: Path) -> None:
    with Repository(repository) as opened:
        list(Watcher([search]).round(opened))
