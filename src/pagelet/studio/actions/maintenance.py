"""Actions that check the saved wrapper against the live site and propose a repair."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Thread
from typing import TypeVar

from pagelet.api.repairing import propose_repair, watched_records
from pagelet.api.stored_searches import wrapper_for
from pagelet.api.wrapper import Wrapper, load
from pagelet.errors import UsageError
from pagelet.formats.reports.describe import one_line
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.runs.watched_searches import is_of_open_wrapper, opened, search_named
from pagelet.studio.session import StudioSession
from pagelet.wrapper.catalog import Record

T = TypeVar("T")
MAX_VALUES = 4


class CheckAction(Action):
    """Checks the wrapper that a search's next run would use, which may be an earlier run's repair."""

    takes_lock = False
    search: str | None = None

    async def apply(self, session: StudioSession) -> Answer:
        with opened(session) as repository:
            search = search_named(session, repository, self.search)
            blueprint = wrapper_for(search, repository) if repository else search.blueprint
        sources = None if blueprint.entry.sources else session.entry.sources
        fill = search.queries[0].values if search.queries else None
        health = await _on_a_thread(partial(Wrapper(blueprint).check, sources, fill=fill, **vars(search.settings)))
        is_repaired = blueprint is not search.blueprint
        return {
            "status": health.status,
            "isRepaired": is_repaired,
            "canRepair": (health.needs_repair or (is_repaired and health.status == "fits"))
            and is_of_open_wrapper(session, search),
            "pages": health.pages,
            "fields": health.fields,
            "problems": [str(problem) for problem in health.problems],
        }


class RepairAction(Action):
    """Proposes a repair. Nothing is saved until it is accepted."""

    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        saved, known = load(session.wrapper_file), _known_records(session)
        site = session.credentials.site_for(saved.blueprint.entry if saved.blueprint.entry.sources else session.entry)
        repair = await _on_a_thread(partial(propose_repair, saved, site.entry.sources, known, **vars(site.settings)))
        session.repaired = repair.blueprint
        changes = [
            {
                "name": change.name,
                "evidence": change.evidence,
                "before": change.before,
                "after": change.after,
                "values": [[one_line(value) or None for value in pair] for pair in change.values[:MAX_VALUES]],
            }
            for change in repair.changes
        ]
        return {"summary": repair.summary, "edits": changes}


class AcceptAction(Action):
    async def apply(self, session: StudioSession) -> None:
        if session.repaired is None:
            raise UsageError("There is no repair to accept. Check the wrapper again.")
        kept = await session.accept(session.repaired)
        session.repaired = None
        trouble = (
            session.open_error and f"The site did not open, so the pages on screen are older. {session.open_error}"
        )
        notes = [f"Repaired. The old wrapper is kept as {kept}.", session.notice, trouble]
        session.notice = " ".join(filter(None, notes))


async def _on_a_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, it does not keep the studio from ending while a site hangs."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 (it is raised again in the caller)
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _known_records(session: StudioSession) -> list[Record]:
    """The watched records, or else those of the studio's own last run."""
    known = watched_records(session.repository, session.wrapper_file)
    runs = (run for run in (session.running, session.last_complete) if run and run.state == "complete")
    return known or next((run.preview for run in runs), [])
