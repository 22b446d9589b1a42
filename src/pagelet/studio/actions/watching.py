"""Actions on a watched search: its stored runs, their changes, and a record's history."""

import asyncio

from pagelet.api.watching import watch
from pagelet.changes import Change
from pagelet.errors import UsageError
from pagelet.formats.reports.describe import details, diff_words, one_line, title
from pagelet.repository import DEFAULT_PATH, Repository, SavedSearch, StoredRun
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.json_view import command
from pagelet.studio.session import StudioSession

MAX_RUNS = 200
MAX_CHANGES = 300
MAX_FOUND = 20


class RunsAction(Action):
    async def apply(self, session: StudioSession) -> Answer:
        name, runs = session.wrapper_file.stem, []
        if session.repository.exists():
            with session.history() as repository:
                runs = repository.runs(name, last=MAX_RUNS)
        elsewhere = ["--repository", str(session.repository)] * (str(session.repository) != str(DEFAULT_PATH))
        return {
            "name": name,
            "runs": [_run(run) for run in runs],
            "command": command(session, "watch", "--every", "6h", *elsewhere),
        }


class WatchAction(Action):
    """Runs the watch once, without automatic repair, since the user can review a repair in the studio."""

    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        path = session.wrapper_file
        if not session.is_saved:
            raise UsageError("A watch runs the wrapper's file. Save your changes first.")
        with Repository(session.repository) as repository:
            last = next(
                (search for search in repository.searches() if search.name == path.stem), SavedSearch(path.stem)
            )
        options = {"when": last.when, "ignore": last.ignore, "repair": False, **vars(session.settings)}
        await asyncio.to_thread(watch, path, session.repository, **options)
        return await RunsAction().apply(session)


class ChangesAction(Action):
    run: int

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            diff = repository.changes(self.run)
        return {
            "changes": [_change(change) for change in diff[:MAX_CHANGES]],
            "left": max(0, len(diff) - MAX_CHANGES),
        }


class FindAction(Action):
    text: str

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            found = repository.find(session.wrapper_file.stem, self.text)
        records = list(found.items())[:MAX_FOUND]
        changes = [_change(Change("insert", None, record)) | {"thread": thread} for thread, record in records]
        return {"changes": changes, "left": len(found) - len(records)}


class TimelineAction(Action):
    thread: int

    async def apply(self, session: StudioSession) -> Answer:
        with session.history() as repository:
            moments = repository.timeline(session.wrapper_file.stem, self.thread)
        return {"moments": [{"run": _run(moment.run), "change": _change(moment.change)} for moment in moments]}


def _run(run: StoredRun) -> Answer:
    return {
        "number": run.number,
        "started": run.started,
        "status": run.status,
        "records": run.count,
        "insert": 0 if run.is_first else run.inserts,
        "update": run.updates,
        "delete": run.deletes,
        "isFirst": run.is_first,
        "repaired": run.is_repaired,
        "summary": run.summary,
        "remarks": [*run.reasons[:10], *run.notes],
    }


def _change(change: Change) -> Answer:
    """Serialises a change. Each value is a list of (text, has changed) pairs."""
    if change.change == "update":
        sides = {edit.field: diff_words(one_line(edit.old), one_line(edit.new)) for edit in change.fields}
        fields = [{"name": name, "old": old, "new": new} for name, (old, new) in sides.items()]
    else:
        fields = [{"name": name, "old": [], "new": [(one_line(value), False)]} for name, value in details(change.item)]
    return {"kind": change.change, "title": title(change), "id": change.id, "thread": change.thread, "fields": fields}
