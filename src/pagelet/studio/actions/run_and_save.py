"""Actions that run and save the wrapper."""

from pathlib import Path

from pagelet.errors import UsageError
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.background_run import BackgroundRun
from pagelet.studio.json_view import run_view
from pagelet.studio.session import StudioSession

PROGRESS_SECONDS = 0.25


class RunAction(Action):
    async def apply(self, session: StudioSession) -> None:
        blueprint = await session.blueprint()
        if session.running:
            await session.running.stop()
        session.running = BackgroundRun(blueprint, session.settings, Path(session.scratch.name))


class ProgressAction(Action):
    """Responds when the run ends, or after `PROGRESS_SECONDS`."""

    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        if session.running:
            await session.running.wait(PROGRESS_SECONDS)
        return {"run": run_view(session)}


class StopAction(Action):
    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        if session.running:
            await session.running.stop()
        return {"run": run_view(session)}


class SaveAction(Action):
    path: str
    overwrite: bool = False

    async def apply(self, session: StudioSession) -> Answer | None:
        path = Path(self.path.strip()).expanduser()
        if path.suffix.lower() != ".json" or "\0" in self.path:
            raise UsageError("A wrapper's file name ends in .json.")
        if session.would_lose(path) and not self.overwrite:
            return {"exists": True}
        await session.save(path)
        return None
