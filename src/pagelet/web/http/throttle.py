"""Adaptive throttling for one host: concurrency rises while it responds well, and falls when it is overloaded."""

import asyncio
from collections import deque
from math import inf
from time import monotonic

_FIRST_GAP, _LONGEST_GAP = 0.05, 10.0  # Seconds between requests to an overloaded host.


class Throttle:
    def __init__(self, ceiling: int, min_gap: float = 0, *, warm: bool = False) -> None:
        """A `warm` host starts at `ceiling` concurrent requests. Any other starts at one."""
        self.min_gap = min_gap
        self._ceiling = ceiling
        self._window = float(ceiling if warm else 1)
        self._gap = 0.0
        self._active = 0
        self._last_start = self._paused_until = self._last_back_off = -inf
        self._usual_latency = inf
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def acquire(self, *, urgent: bool = False) -> float:
        """Wait until a request may start, and return the time. `urgent` puts result pages before detail pages."""
        if self._waiting or self._active >= int(self._window) or self._ready_at() > monotonic():
            waiter = asyncio.get_running_loop().create_future()
            (self._waiting.appendleft if urgent else self._waiting.append)(waiter)
            self._wake_waiters()
            try:
                await waiter
            except asyncio.CancelledError:
                if not waiter.cancelled():
                    self.release()
                raise
        else:
            self._start()
        return monotonic()

    def release(self) -> None:
        self._active -= 1
        self._wake_waiters()

    def record_response(self, began: float) -> None:
        latency = monotonic() - began
        if latency > 1 + 4 * self._usual_latency:  # Requests are queueing at the host.
            self._window = max(1.0, self._window - 1)
        else:
            step = 1 if self._last_back_off == -inf else 1 / self._window
            self._window = min(self._ceiling, self._window + step)
            self._gap = self._gap * 0.8 if self._gap > _FIRST_GAP / 10 else 0
        self._usual_latency = min(latency, self._usual_latency + (latency - min(latency, self._usual_latency)) / 20)

    def back_off(self, began: float, pause: float = 0) -> None:
        """Slow down after an overload status or a timeout. Requests that were already in flight count once."""
        now = monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        if began > self._last_back_off:
            self._last_back_off = now
            self._window = max(1.0, self._window / 2)
            self._gap = min(_LONGEST_GAP, max(_FIRST_GAP, self._gap * 2))

    def clear_delays(self) -> None:
        """Let waiting requests fail at once, since the host has been given up."""
        self._gap, self._paused_until = 0.0, -inf

    def _ready_at(self) -> float:
        return max(self._paused_until, self._last_start + max(self._gap, self.min_gap))

    def _start(self) -> None:
        self._active += 1
        self._last_start = monotonic()

    def _wake_waiters(self) -> None:
        while self._waiting and self._active < int(self._window):
            if (wait := self._ready_at() - monotonic()) > 0:
                if self._timer:
                    self._timer.cancel()
                self._timer = asyncio.get_running_loop().call_later(wait, self._wake_waiters)
                return
            waiter = self._waiting.popleft()
            if not waiter.cancelled():
                self._start()
                waiter.set_result(None)
