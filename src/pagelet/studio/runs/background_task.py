"""Work that goes on between the browser's requests."""

import asyncio


class BackgroundTask:
    error: str | None = None
    _task: asyncio.Task[None]

    @property
    def is_over(self) -> bool:
        return self._task.done()

    async def stop(self) -> None:
        self._task.cancel()
        await self.wait(None)

    async def wait(self, seconds: float | None) -> None:
        await asyncio.wait([self._task], timeout=seconds)
