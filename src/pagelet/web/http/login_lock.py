"""Blocks other requests while a login runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class LoginLock:
    """During a login, other requests would be refused, and their cookies would overwrite the new session's."""

    def __init__(self) -> None:
        self._owner: asyncio.Task[object] | None = None
        self._in_flight = 0
        self._released, self._drained = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        """Wait for the requests in flight, and block new ones from other tasks."""
        self._owner = asyncio.current_task()
        self._released.clear()
        try:
            while self._in_flight:
                self._drained.clear()
                await self._drained.wait()
            yield
        finally:
            self._owner = None
            self._released.set()

    @property
    def is_held_by_other(self) -> bool:
        return self._owner is not None and self._owner is not asyncio.current_task()

    @property
    def is_held(self) -> bool:
        return self._owner is not None

    async def wait(self) -> None:
        await self._released.wait()

    def __enter__(self) -> None:
        """Count a request as in flight."""
        self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        self._in_flight -= 1
        if not self._in_flight:
            self._drained.set()
