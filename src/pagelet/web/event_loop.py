"""Runs coroutines for synchronous callers, even if their thread already has a running event loop."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Coroutine, Generator
from concurrent.futures import Future
from contextlib import aclosing, closing, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
_PREFETCH = 4  # Items produced before the caller asks, so that the two threads seldom wait for each other.


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels the tasks and waits for their clean-up. Their errors are dropped, so asyncio does not print them."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    async def once() -> AsyncGenerator[T, None]:
        yield await coroutine

    with closing(iterate_sync(once())) as results:
        (result,) = results
        return result


def iterate_sync(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Drive `items` on a thread of its own. Closing the generator, or Ctrl-C, cancels it and waits for its clean-up."""
    queue: SimpleQueue[tuple[T] | BaseException | None] = SimpleQueue()
    capacity = asyncio.Semaphore(_PREFETCH)
    started: Future[asyncio.Task[None]] = Future()

    async def produce() -> None:
        async with aclosing(items):
            async for item in items:
                queue.put((item,))
                await capacity.acquire()

    async def main() -> None:
        task = asyncio.create_task(produce())
        started.set_result(task)
        (outcome,) = await asyncio.gather(task, return_exceptions=True)
        queue.put(outcome)

    thread = Thread(target=asyncio.run, args=(main(),), name="pagelet", daemon=True)
    thread.start()
    task = started.result()

    def call_in_loop(callback: Any) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            task.get_loop().call_soon_threadsafe(callback)

    try:
        while (message := queue.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            call_in_loop(capacity.release)
            yield message[0]
    finally:
        call_in_loop(task.cancel)
        thread.join()
