"""Runs searches again and again, stores the runs, and reports the changes."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from os import PathLike
from pathlib import Path
from time import monotonic, sleep
from typing import Literal, Unpack

from pagelet.api.arguments import Sources, as_names, as_sources, check_keywords
from pagelet.api.site import Queries, Site, SiteOptions, as_queries, pinned_controls
from pagelet.api.wrapper import Wrapper, load
from pagelet.changes import Diff
from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.option_names import option
from pagelet.repository import DEFAULT_PATH, Repository, RepositoryError, StoredRun
from pagelet.watching import Outcome, Search, Watcher, search_name

log = logging.getLogger("pagelet")
REREAD = timedelta(days=30)


class WatchOptions(SiteOptions, total=False):
    """The keyword arguments of `watch` and `Watch`: those of `SiteOptions`, and these."""

    name: str | None  # The search's name in the repository.
    sources: Sources
    queries: Queries
    all: bool  # Make as many searches as it takes to cover the form.
    when: str | Sequence[str]  # Report only the changes that meet one of these conditions.
    ignore: str | Sequence[str]  # Fields whose changes are neither reported nor stored.
    notify: str | Sequence[str]  # Apprise URLs.
    feed: FilePath | None  # An Atom file.
    keep: int | None  # How many runs of each search are kept.
    repair: bool  # Repair the wrapper after a redesign. The default is True.
    details: Literal["all", "changed"]  # Whose detail pages are opened: "changed" is new and changed records only.
    reread: timedelta | None  # With "changed", the age at which a detail page is read again anyway.
    new_only: bool  # Stop at the first result page that has only known records, and report nothing as gone.
    conditional: bool  # Store pages, and ask whether they have changed.
    show: Callable[[StoredRun, Diff], None]  # Given each run's reported changes, and again next time if it raises.


class Watch:
    """Several searches that share a repository, notices and a feed. Nothing is fetched until it is iterated."""

    def __init__(
        self,
        wrappers: Wrapper | FilePath | Iterable[Wrapper | FilePath],
        repository: FilePath = DEFAULT_PATH,
        **options: Unpack[WatchOptions],
    ) -> None:
        check_keywords(options, WatchOptions.__annotations__)
        given = [wrappers] if isinstance(wrappers, Wrapper | str | PathLike) else list(wrappers)
        if options.get("name") and given[1:]:
            raise UsageError(f"{option('name')} names one search. Give one wrapper with it.")
        options["sources"] = as_sources(options.get("sources", ()))
        options["queries"] = as_queries(options.get("queries", ()))
        searches = [_search(wrapper, options) for wrapper in given]
        sites = {Site(search.blueprint.entry, search.settings).hosts for search in searches}
        if len(sites) > 1 and (options.get("headers") or options.get("login")):
            raise UsageError(
                f"{option('headers')} and {option('login')} would go to several sites. Watch each site by itself."
            )
        feed = Path(path) if (path := options.get("feed")) else None
        self._watcher = Watcher(
            searches, as_names(options.get("notify", ())), feed, options.get("keep"), options.get("show")
        )
        self._repository = repository

    def once(self) -> Iterator[Outcome]:
        """Run each search once. One that fails does not stop the others."""
        with Repository(self._repository) as repository:
            yield from self._watcher.round(repository)

    def every(self, interval: timedelta, on_error: Callable[[RepositoryError], None] = log.error) -> Iterator[Outcome]:
        """Run each search now, and again at each interval, without end.

        After the first round, a full disk or a locked repository goes to `on_error` and ends only its round.
        """
        if not isinstance(interval, timedelta) or interval <= timedelta():
            raise UsageError(f"The interval must be a positive timedelta, not {interval!r}.")
        began, seconds = monotonic(), interval.total_seconds()
        yield from self.once()
        while True:
            sleep(seconds - (monotonic() - began) % seconds)  # A round that overruns skips the next one.
            try:
                yield from self.once()
            except RepositoryError as error:
                on_error(error)


def watch(wrapper: Wrapper | FilePath, repository: FilePath = DEFAULT_PATH, **options: Unpack[WatchOptions]) -> Outcome:
    """Run a wrapper once, store the run, and report the changes that meet any of the conditions in `when`.

    A crawl that fails raises nothing: it is stored and reported, and `outcome.run.status` is "failed".
    """
    if not isinstance(wrapper, Wrapper | str | PathLike):
        raise UsageError("`watch` takes one wrapper or its file. For several, use `pagelet.Watch`.")
    [outcome] = Watch(wrapper, repository, **options).once()
    return outcome


def _search(wrapper: Wrapper | FilePath, options: WatchOptions) -> Search:
    path = None if isinstance(wrapper, Wrapper) else Path(wrapper)
    learned = (wrapper if isinstance(wrapper, Wrapper) else load(wrapper)).blueprint
    site_options = {name: value for name, value in options.items() if name in SiteOptions.__annotations__}
    site = Site.of(options["sources"], site_options, learned.entry)
    asked = site.applied_to(learned)
    pinned = pinned_controls(options.get("all", False), options)
    return Search(
        name=options.get("name") or search_name(path.stem if path else learned.catalog.name, learned, asked, pinned),
        pinned=pinned,
        is_named=bool(options.get("name")),
        blueprint=asked,
        path=path,
        when=as_names(options.get("when", ())),
        ignore=as_names(options.get("ignore", ())),
        queries=as_queries(options["queries"]),
        settings=site.settings,
        repairs=options.get("repair", True),
        is_conditional=options.get("conditional", True),
        is_new_only=options.get("new_only", False),
        reread=_reread(options),
    )


def _reread(options: WatchOptions) -> timedelta | None:
    details, reread = options.get("details", "all"), options.get("reread")
    if details not in ("all", "changed"):
        raise UsageError(f"{option('details')} is 'all' or 'changed', not {details!r}.")
    if reread is None:
        return REREAD if details == "changed" else None
    if details == "all":
        raise UsageError(f"{option('reread')} needs {option('details', 'changed')}.")
    if not isinstance(reread, timedelta) or reread <= timedelta():
        raise UsageError(f"{option('reread')} must be a positive timedelta, not {reread!r}.")
    return reread
