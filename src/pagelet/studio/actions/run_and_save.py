"""Actions that run and save the wrapper."""

from pagelet.api.wrapper import Wrapper
from pagelet.errors import UsageError
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.files import typed_path
from pagelet.studio.json_view import view
from pagelet.studio.runs.background_run import BackgroundRun
from pagelet.studio.runs.run_view import repeated, runs_view
from pagelet.studio.session import StudioSession

PROGRESS_SECONDS = 0.25
PROBE_SECONDS = 10


class RunAction(Action):
    all: bool = False  # Make as many searches as it takes to cover the form.
    download: tuple[str, ...] = ()  # The fields whose files are saved.
    into: str = ""

    async def apply(self, session: StudioSession) -> None:
        wrapper = Wrapper(session.blueprint(await session.probed(PROBE_SECONDS)))
        folder = typed_path(self.into) if self.download and self.into else None
        run = wrapper.crawl(all=self.all, download=self.download, into=folder, **vars(session.site.settings))
        options = ["--all"] * self.all + repeated("--download", self.download)
        options += ["--into", self.into] * bool(folder)
        if previous := session.running:
            await previous.stop()
            if previous.state == "complete":
                previous, session.last_complete = session.last_complete, previous
            if previous:
                previous.discard()
        session.running = BackgroundRun(run, session.snapshot, options, session.scratch)


class ProgressAction(Action):
    """Responds when the run ends, or after `PROGRESS_SECONDS`."""

    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        if session.running:
            await session.running.wait(PROGRESS_SECONDS)
        return runs_view(session)


class StopAction(Action):
    takes_lock = False

    async def apply(self, session: StudioSession) -> Answer:
        if session.running:
            await session.running.stop()
        return runs_view(session)


class SaveAction(Action):
    takes_lock = False  # Another action may be waiting for the site.
    path: str
    overwrite: bool = False

    async def apply(self, session: StudioSession) -> Answer:
        path = typed_path(self.path.strip())
        if path.suffix.lower() != ".json" or "\0" in self.path:
            raise UsageError("A wrapper's file name ends in .json.")
        if session.would_lose(path) and not self.overwrite:
            return {"exists": True}
        await session.save(path)
        return view(session)
