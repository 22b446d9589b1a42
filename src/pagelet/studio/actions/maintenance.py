"""Actions that check the saved wrapper against the live site and propose a repair."""

import asyncio

from msgspec import structs

from pagelet.api.repairing import propose_repair, watched_records
from pagelet.api.wrapper import Wrapper
from pagelet.errors import UsageError
from pagelet.formats.reports.describe import one_line
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.session import StudioSession
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record

MAX_VALUES = 4


class CheckAction(Action):
    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        health = await asyncio.to_thread(_load_saved(session).check, **vars(session.settings))
        return {
            "status": health.status,
            "needsRepair": health.needs_repair,
            "pages": health.pages,
            "fields": health.fields,
            "problems": [str(problem) for problem in health.problems],
        }


class RepairAction(Action):
    """Proposes a repair. Nothing is saved until it is accepted."""

    async def apply(self, session: StudioSession) -> Answer:
        saved, known = _load_saved(session), _known_records(session)
        repair = await asyncio.to_thread(propose_repair, saved, None, known, **vars(session.settings))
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
        return {"summary": repair.summary, "mendings": changes}


class AcceptAction(Action):
    async def apply(self, session: StudioSession) -> Answer:
        if session.repaired is None:
            raise UsageError("There is no repair to accept. Check the wrapper again.")
        kept = Wrapper(session.repaired).save_over(session.wrapper_file)
        session.repaired = None
        await session.load(session.wrapper_file)
        return {"kept": str(kept)}


def _load_saved(session: StudioSession) -> Wrapper:
    """Reads the wrapper from its file, which `pagelet watch` may have repaired meanwhile."""
    blueprint = storage.load(session.wrapper_file)
    entry = structs.replace(blueprint.entry, sources=blueprint.entry.sources or session.entry.sources)
    return Wrapper(structs.replace(blueprint, entry=entry))


def _known_records(session: StudioSession) -> list[Record]:
    """The watched records, or else those of the studio's own last run."""
    known = watched_records(session.repository, session.wrapper_file)
    return known or (session.running.preview if session.running else [])
