"""Actions on a watched search: its stored runs, their changes, and a record's history."""

from dataclasses import replace
from typing import Literal

from pagelet.api.site import Site
from pagelet.api.stored_searches import REREAD, Search
from pagelet.changes import Change
from pagelet.errors import UsageError
from pagelet.formats.reports.describe import details, diff_words, one_line, title
from pagelet.repository import DEFAULT_PATH, StoredRun
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.runs.background_watch import BackgroundWatch
from pagelet.studio.runs.run_view import command, repeated
from pagelet.studio.runs.watched_searches import is_of_open_wrapper, opened, search_named, search_names
from pagelet.studio.session import StudioSession
from pagelet.wrapper import storage

MAX_RUNS = 200
PAGE_OF_CHANGES = 100
MAX_FOUND = 20
PROGRESS_SECONDS = 5
_KINDS = ("insert", "update", "delete")


class RunsAction(Action):
    """Lists the searches, and one search's runs. With `wait`, it first gives a run in progress some time to end."""

    takes_lock = False
    search: str | None = None
    wait: bool = False

    async def apply(self, session: StudioSession) -> Answer:
        if (job := session.watching) and self.wait:
            await job.wait(PROGRESS_SECONDS)
        running = job.name if job and not job.is_over else None
        with opened(session) as repository:
            names = search_names(session, repository)
            name = next((name for name in (self.search, running, *names) if name in names), None)
            runs = repository.runs(name, last=MAX_RUNS) if repository and name else []
            answer = {"searches": names, "name": name, "runs": list(map(_run, runs)), "running": running}
            try:
                search = search_named(session, repository, name)
            except UsageError as error:  # Its runs can still be read.
                return answer | {"problem": str(error), "command": None, "options": None}
        return answer | {
            "problem": job.error if job and job.name == name else None,
            "command": _command(session, search),
            "options": {"changed_details": search.reread is not None, "new_only": search.is_new_only},
        }


class WatchAction(Action):
    """Starts one run of a search. An option that is None stays as the search last had it."""

    search: str | None = None
    changed_details: bool | None = None
    new_only: bool | None = None

    async def apply(self, session: StudioSession) -> Answer:
        with opened(session) as repository:
            search = search_named(session, repository, self.search)
        if is_of_open_wrapper(session, search) and not session.is_saved:
            raise UsageError("A watch runs the wrapper's file. Save your changes first.")
        if session.watching and not session.watching.is_over:
            raise UsageError(f"{session.watching.name!r} is still running. Wait for it, or stop it.")
        if self.changed_details is not None:
            search = replace(search, reread=(search.reread or REREAD) if self.changed_details else None)
        if self.new_only is not None:
            search = replace(search, is_new_only=self.new_only)
        session.watching = BackgroundWatch(search, session.repository)
        return await RunsAction(search.name).apply(session)


class UnwatchAction(Action):
    """Stops the run in progress. Nothing of it is stored."""

    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        if session.watching:
            await session.watching.stop()
        return {}


class ChangesAction(Action):
    """One page of a run's changes, of one kind or of all."""

    takes_lock = False
    run: int
    kind: Literal["insert", "update", "delete"] | None = None
    start: int = 0

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            diff = repository.changes(self.run)
        wanted = [change for kind in _KINDS if self.kind in (None, kind) for change in diff if change.change == kind]
        page = wanted[self.start : self.start + PAGE_OF_CHANGES]
        return {
            "changes": list(map(_change, page)),
            "left": max(0, len(wanted) - self.start - len(page)),
            "notes": replace(diff, new_partial=()).notes,
        }


class FindAction(Action):
    takes_lock = False
    search: str
    text: str

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            found = repository.find(self.search, self.text)
        records = list(found.items())[:MAX_FOUND]
        changes = [_change(Change("insert", None, record)) | {"thread": thread} for thread, record in records]
        return {"changes": changes, "left": len(found) - len(records)}


class TimelineAction(Action):
    takes_lock = False
    search: str
    thread: int

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            moments = repository.timeline(self.search, self.thread)
        return {"moments": [{"run": _run(moment.run), "change": _change(moment.change)} for moment in moments]}


def _command(session: StudioSession, search: Search) -> str | None:
    """The command that goes on watching this search. None if its wrapper's file is gone."""
    if search.path is None or not search.path.exists():
        return None
    entry, own = search.blueprint.entry, storage.load(search.path).entry
    words = ["--name", search.name] * (search.name != search.path.stem)
    words += repeated("--source", entry.sources if entry.sources != own.sources else ())
    for name, value in entry.fill.items():
        is_given = entry.sources != own.sources or own.fill.get(name) != value
        if is_given if search.pinned is None else name in search.pinned:
            words += repeated("--fill", (f"{name}={text}" for text in ([value] if isinstance(value, str) else value)))
    words += ["--queries", "QUERIES.csv"] * bool(search.queries) + ["--all"] * (search.pinned is not None)
    words += repeated("--when", search.when) + repeated("--ignore", search.ignore)
    if search.reread:
        words += ["--details", "changed"]
        words += ["--reread", f"{search.reread.total_seconds():.0f}s"] * (search.reread != REREAD)
    words += ["--new-only"] * search.is_new_only + ["--no-repair"] * (not search.repairs)
    words += ["--no-conditional"] * (not search.is_conditional)
    words += ["--max-pages", str(search.settings.max_pages)] * bool(search.settings.max_pages)
    words += ["--repository", str(session.repository)] * (str(session.repository) != DEFAULT_PATH)
    file = session.file_name if is_of_open_wrapper(session, search) else str(search.path)
    return command(Site(entry, search.settings), "watch", file, "--every", "6h", *words)


def _run(run: StoredRun) -> Answer:
    return {
        "number": run.number,
        "search": run.search,
        "started": run.started,
        "status": run.status,
        "records": run.count,
        "insert": 0 if run.is_first else run.inserts,
        "update": run.updates,
        "delete": run.deletes,
        "isFirst": run.is_first,
        "isComparable": not run.earlier_gaps,
        "repaired": run.is_repaired,
        "summary": run.summary,
        "remarks": [*run.reasons[:50], *run.notes],
    }


def _change(change: Change) -> Answer:
    """Serialises a change. Each value is a list of (text, has changed) pairs."""
    if change.change == "update":
        sides = {edit.field: diff_words(one_line(edit.old), one_line(edit.new)) for edit in change.fields}
        fields = [{"name": name, "old": old, "new": new} for name, (old, new) in sides.items()]
    else:
        fields = [{"name": name, "old": [], "new": [(one_line(value), False)]} for name, value in details(change.item)]
    return {"kind": change.change, "title": title(change), "id": change.id, "thread": change.thread, "fields": fields}
