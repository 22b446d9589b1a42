"""Runs each watched search, stores the run and sends its notice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec import structs

from pagelet.changes import Diff
from pagelet.errors import UsageError
from pagelet.formats import FormatError
from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.repository import Repository, StoredRun
from pagelet.repository.redaction import restore_entry
from pagelet.watching import conditions
from pagelet.watching.checked_crawl import CrawlResult, crawl_with_repair
from pagelet.watching.feed import write_feed
from pagelet.watching.notice_text import notice_for
from pagelet.watching.notify import Target, deliver
from pagelet.watching.reuse import Reuse, Savings
from pagelet.watching.search import Search, check_searches
from pagelet.wrapper.storage import WrapperFile


@dataclass(frozen=True)
class Outcome:
    """The result of one watched run."""

    run: StoredRun
    changes: Diff
    told: Diff  # The changes that met the conditions.
    notes: Sequence[str] = ()
    problems: Sequence[str] = ()  # Why a notice or the feed could not be sent or written.
    saved: Savings = field(default_factory=Savings)


class Watcher:
    """`notify` has Apprise URLs, `feed` is an Atom file, and `keep` is how many runs of each search are kept."""

    def __init__(
        self,
        searches: Sequence[Search],
        notify: Sequence[str] = (),
        feed: Path | None = None,
        keep: int | None = None,
        show: Callable[[StoredRun, Diff], None] | None = None,
    ) -> None:
        check_searches(searches)
        if keep is not None and keep < 1:
            raise UsageError("At least one run has to be kept.")
        self._searches = searches
        self._targets = [Target(url, number) for number, url in enumerate(dict.fromkeys(notify), 1)]
        self._feed = feed
        self._keep = keep
        self._show = show

    def round(self, repository: Repository) -> Iterator[Outcome]:
        """Runs each search once. A search that fails does not stop the others."""
        inputs = [repository.path, *(search.path for search in self._searches if search.path)]
        if self._feed and self._feed.resolve() in map(Path.resolve, inputs):
            raise UsageError(f"{self._feed} is also an input, and would be lost. Choose another file for the feed.")
        wrappers = [wrapper_for(search, repository) for search in self._searches]
        for search, wrapper in zip(self._searches, wrappers, strict=True):
            started = datetime.now(UTC)
            reuse = Reuse(search, repository, started)
            result = crawl_with_repair(search, wrapper, partial(repository.known, search.name), reuse)
            with repository.transaction(writes=True):
                superseded = _superseded(search, started, repository)
                outcome = superseded or self._store(search, result, started, repository, reuse)
            problems = [*deliver(repository.outbox, search.name, self._targets), *self._publish(repository)]
            self._show_changes(search, repository)
            if self._keep:
                repository.prune(search.name, keep=self._keep)
            yield replace(outcome, problems=problems)

    def _store(
        self, search: Search, result: CrawlResult, started: datetime, repository: Repository, reuse: Reuse
    ) -> Outcome:
        """Stores the run and its notice in the caller's transaction, so that a crash cannot separate them."""
        repository.save_search(search.saved)
        run = repository.add(
            search.name,
            result.blueprint,
            result.records,
            result.reasons,
            started=started,
            notes=result.notes,
            given=search.blueprint,
            is_repaired=result.is_repaired,
            is_new_only=reuse.is_new_only,
        )
        saved = reuse.store(result.blueprint, result.records, result.reasons)
        changes = repository.changes(run.number)
        told = conditions.matching_changes(changes, search.conditions)
        if told and self._show:
            repository.outbox.add_unshown(run.number)
        last = next(iter(repository.outbox.latest(search.name, 1, addressed_only=bool(self._targets))), None)
        site = next(filter(is_web, search.storable.entry.sources), None)
        if notice := notice_for(run, told, last, site):
            repository.outbox.add(notice, is_addressed=bool(self._targets))
        return Outcome(run, changes, told, [*run.notes, *conditions.warnings(changes, search.conditions)], saved=saved)

    def _show_changes(self, search: Search, repository: Repository) -> None:
        """If `show` raises, the next run gives it those changes again."""
        if self._show:
            for number in repository.outbox.unshown(search.name):
                told = conditions.matching_changes(repository.changes(number), search.conditions)
                self._show(repository.run(number), told)
                repository.outbox.note_shown(number)

    def _publish(self, repository: Repository) -> list[str]:
        if self._feed is None:
            return []
        names = [search.name for search in self._searches]
        try:
            write_feed(self._feed, names, [notice for name in names for notice in repository.outbox.latest(name)])
        except FormatError as error:
            return [str(error)]
        return []


def wrapper_for(search: Search, repository: Repository) -> WrapperFile:
    """The search's own wrapper, or the repair that an earlier run made of it."""
    last = repository.last_with_records(search.name)
    if last is None:
        return search.blueprint
    given = repository.wrapper(last, as_given=True)
    if not search.is_named and not search.is_same_as(given):
        raise UsageError(
            f"In {repository.path}, {search.name!r} is a search with another address or other form values."
            f" Give this one a name with {option('name')}, or add {option('name', search.name)} if they are the same."
        )
    used = repository.wrapper(last)
    if used == given or not search.repairs or structs.replace(given, entry=search.storable.entry) != search.storable:
        return search.blueprint
    return restore_entry(search.blueprint, used)


def _superseded(search: Search, started: datetime, repository: Repository) -> Outcome | None:
    """The outcome if a newer run is already stored. Storing this one would report the site as changing back."""
    last = repository.last_with_records(search.name)
    if last is None or not started < (newer := repository.run(last)).started <= datetime.now(UTC):
        return None
    return Outcome(newer, Diff([]), Diff([]), ["Another process stored a fresher run first, so this one is dropped."])
