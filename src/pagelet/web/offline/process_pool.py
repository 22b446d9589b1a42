"""Other processes, for work on saved pages that one core would be slow at."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from pagelet.errors import PageletError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")
_AHEAD = 4  # Tasks that each process has in hand.


class ProcessPoolError(PageletError):
    """A process ended before its work was done."""


class ProcessPool:
    """Tasks are dealt round in turn, so what each process sees does not depend on timing. Nothing starts until used."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._hands: list[ProcessPoolExecutor] = []

    def close(self) -> None:
        for hand in self._hands:
            hand.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in the tasks' order."""
        dealt: deque[Future[Result]] = deque()
        with _reporting():
            for hand, task in zip(cycle(self._start()), tasks):
                dealt.append(hand.submit(work, task))
                if len(dealt) > _AHEAD * self.size:
                    yield dealt.popleft().result()
            while dealt:
                yield dealt.popleft().result()

    def each(self, work: Callable[[Task], Result], task: Task) -> list[Result]:
        """Have every process do the same."""
        return list(self.map(work, [task] * self.size))

    def _start(self) -> "list[ProcessPoolExecutor]":
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        while len(self._hands) < self.size:
            # Forking a process that has threads may deadlock.
            self._hands.append(ProcessPoolExecutor(1, get_context("spawn"), initializer=_defer_to_parent))
        return self._hands


def _defer_to_parent() -> None:
    """Ctrl-C is the parent's to handle, and if the parent is killed its crew must not stay behind."""
    from multiprocessing import parent_process

    def leave_with_it() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=leave_with_it, daemon=True).start()


@contextmanager
def _reporting() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor as error:
        raise ProcessPoolError(
            "A process that was reading pages died. Run again with --resume, or with --jobs 1."
        ) from error
