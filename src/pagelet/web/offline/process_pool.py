"""A process pool for CPU-bound work on saved pages."""

import atexit
import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from pagelet.errors import PageletError
from pagelet.option_names import option

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")
_QUEUED_TASKS = 4  # Tasks submitted ahead to each process.
_YOUNG_OBJECTS = 50_000  # Between two collections. Imports and records make many, and few cycles.


class ProcessPoolError(PageletError):
    """A process ended before its work was done."""

    advises_resume = True


class ProcessPool:
    """Assigns tasks round-robin, so that what each process sees does not depend on timing. It starts on first use."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._workers: list[ProcessPoolExecutor] = []

    def close(self) -> None:
        for worker in self._workers:
            worker.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in the tasks' order."""
        submitted: deque[Future[Result]] = deque()
        with _translating_errors():
            for worker, task in zip(cycle(self._start()), tasks):
                submitted.append(worker.submit(work, task))
                if len(submitted) > _QUEUED_TASKS * self.size:
                    yield submitted.popleft().result()
            while submitted:
                yield submitted.popleft().result()

    def each(self, work: Callable[[Task], Result], task: Task) -> list[Result]:
        """Run the same task in every process."""
        return list(self.map(work, [task] * self.size))

    def _start(self) -> "list[ProcessPoolExecutor]":
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        while len(self._workers) < self.size:
            # Forking a process that has threads may deadlock.
            self._workers.append(ProcessPoolExecutor(1, get_context("spawn"), initializer=_init_worker))
        return self._workers


def _init_worker() -> None:
    """Leave Ctrl-C to the parent process, and exit if the parent is killed."""
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # The last collection would visit every module.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _translating_errors() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor as error:
        raise ProcessPoolError(
            "A process that was reading pages died. "
            f"Run again with {option('resume', True)}, or with {option('jobs', 1)}."
        ) from error
