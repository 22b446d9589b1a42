"""The saved wrapper's health on the site as it is now, and a repair for the user to review."""

from msgspec import structs

from pagelet.api.maintenance import replace_wrapper
from pagelet.errors import UsageError
from pagelet.formats.reports.describe import flat
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.session import StudioSession
from pagelet.teaching.repair_site import check_site, repair_site
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.storage import WrapperFile

MOST_VALUES = 4


class CheckAction(Action):
    waits_its_turn = False

    async def apply(self, session: StudioSession) -> Answer:
        health = await check_site(_saved(session), session.settings)
        return {
            "status": health.status,
            "needsRepair": health.needs_repair,
            "pages": health.pages,
            "fields": health.fields,
            "problems": [str(problem) for problem in health.problems],
        }


class RepairAction(Action):
    """Nothing is saved until it is accepted."""

    async def apply(self, session: StudioSession) -> Answer:
        repair = await repair_site(_saved(session), _known(session), session.settings)
        session.repaired = repair.blueprint
        changes = [
            {
                "name": one.name,
                "evidence": one.evidence,
                "before": one.before,
                "after": one.after,
                "values": [[flat(value) or None for value in pair] for pair in one.values[:MOST_VALUES]],
            }
            for one in repair.changes
        ]
        return {"summary": repair.summary, "mendings": changes}


class AcceptAction(Action):
    async def apply(self, session: StudioSession) -> Answer:
        if session.repaired is None:
            raise UsageError("There is no repair to accept. Check the wrapper again.")
        kept = replace_wrapper(session.wrapper_file, session.repaired)
        session.repaired = None
        await session.load(session.wrapper_file)
        return {"kept": str(kept)}


def _saved(session: StudioSession) -> WrapperFile:
    """From the file, which `pagelet watch` may have repaired meanwhile."""
    blueprint = storage.load(session.wrapper_file)
    if blueprint.entry.sources:
        return blueprint
    return structs.replace(blueprint, entry=structs.replace(blueprint.entry, sources=session.entry.sources))


def _known(session: StudioSession) -> list[Record]:
    """The watched records, or else those of the studio's own last run."""
    known: list[Record] = []
    if session.repository.exists():
        with session.history() as repository:
            known = repository.known(session.wrapper_file.stem)
    return known or (session.running.preview if session.running else [])
