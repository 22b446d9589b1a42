"""The pace for one host: more requests at once while it copes, and fewer and slower when it does not."""

import asyncio
from collections import deque
from math import inf
from time import monotonic

_FIRST_GAP, _LONGEST_GAP = 0.05, 10.0  # Seconds between requests to a host that has complained.


class Throttle:
    def __init__(self, ceiling: int, least_gap: float = 0, *, warm: bool = False) -> None:
        """A `warm` host gets `ceiling` requests at once from the start. Any other earns them one by one."""
        self.least_gap = least_gap
        self._ceiling = ceiling
        self._window = float(ceiling if warm else 1)
        self._gap = 0.0
        self._active = 0
        self._last_start = self._paused_until = self._last_strain = -inf
        self._usual_latency = inf
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, *, urgent: bool = False) -> float:
        """Wait for a turn, and say when it began. `urgent` goes first: the chain must run ahead of the fanout."""
        if self._waiting or self._active >= int(self._window) or self._ready_at() > monotonic():
            turn = asyncio.get_running_loop().create_future()
            (self._waiting.appendleft if urgent else self._waiting.append)(turn)
            self._admit()
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():
                    self.leave()
                raise
        else:
            self._start()
        return monotonic()

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def answered(self, began: float) -> None:
        latency = monotonic() - began
        if latency > 1 + 4 * self._usual_latency:  # Requests are queueing at the host.
            self._window = max(1.0, self._window - 1)
        else:
            step = 1 if self._last_strain == -inf else 1 / self._window
            self._window = min(self._ceiling, self._window + step)
            self._gap = self._gap * 0.8 if self._gap > _FIRST_GAP / 10 else 0
        self._usual_latency = min(latency, self._usual_latency + (latency - min(latency, self._usual_latency)) / 20)

    def strained(self, began: float, pause: float = 0) -> None:
        """The host said "too many" or stalled. Requests that were already under way count as one complaint."""
        now = monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        if began > self._last_strain:
            self._last_strain = now
            self._window = max(1.0, self._window / 2)
            self._gap = min(_LONGEST_GAP, max(_FIRST_GAP, self._gap * 2))

    def release(self) -> None:
        """The host is given up. Those who wait should hear of it at once."""
        self._gap, self._paused_until = 0.0, -inf

    def _ready_at(self) -> float:
        return max(self._paused_until, self._last_start + max(self._gap, self.least_gap))

    def _start(self) -> None:
        self._active += 1
        self._last_start = monotonic()

    def _admit(self) -> None:
        while self._waiting and self._active < int(self._window):
            if (wait := self._ready_at() - monotonic()) > 0:
                if self._timer:
                    self._timer.cancel()
                self._timer = asyncio.get_running_loop().call_later(wait, self._admit)
                return
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._start()
                turn.set_result(None)
