"""Letting one task have the site to itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class LoginLock:
    """While a login is under way, other requests would be turned away, and their cookies would spoil its session."""

    def __init__(self) -> None:
        self._holder: asyncio.Task[object] | None = None
        self._speakers = 0
        self._free, self._silent = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """Wait for the requests that are out, and hold back those of other tasks."""
        self._holder = asyncio.current_task()
        self._free.clear()
        try:
            while self._speakers:
                self._silent.clear()
                await self._silent.wait()
            yield
        finally:
            self._holder = None
            self._free.set()

    @property
    def is_taken(self) -> bool:
        return self._holder is not None and self._holder is not asyncio.current_task()

    @property
    def is_held(self) -> bool:
        return self._holder is not None

    async def wait(self) -> None:
        await self._free.wait()

    def __enter__(self) -> None:
        """A request goes out."""
        self._speakers += 1

    def __exit__(self, *_: object) -> None:
        self._speakers -= 1
        if not self._speakers:
            self._silent.set()
