"""Runs a watched search in a child process, which can be stopped at any moment, since a run is stored atomically."""

import asyncio
import pickle
import sys
from pathlib import Path

from pagelet.api.stored_searches import Search, run_once
from pagelet.errors import PageletError
from pagelet.studio.runs.background_task import BackgroundTask

_CHILD = f"from {__name__} import run_from_input; run_from_input()"


class BackgroundWatch(BackgroundTask):
    def __init__(self, search: Search, repository: Path) -> None:
        self.name = search.name
        self._task = asyncio.create_task(self._run(pickle.dumps((search, repository))))

    async def _run(self, job: bytes) -> None:
        # With -P, no module in the user's folder can stand in for one of ours.
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(sys.executable, "-P", "-c", _CHILD, stdin=pipe, stdout=pipe)
        try:
            message, _ = await child.communicate(job)
        finally:
            if child.returncode is None:
                child.kill()
                await child.communicate()
        if child.returncode:
            self.error = message.decode(errors="replace") or "The run met a fault in pagelet, shown in its terminal."


def run_from_input() -> None:
    """The child process. It writes its error, if there is one, to standard output."""
    try:
        run_once(*pickle.load(sys.stdin.buffer))
    except PageletError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(1)
    except KeyboardInterrupt:  # Ctrl-C reaches the studio's children too.
        sys.exit(1)
