"""The state of one origin: its throttle, its robots.txt, and whether requests to it have been stopped."""

import logging
from math import inf
from time import monotonic

from pagelet.option_names import option
from pagelet.web.errors import HostClosedError
from pagelet.web.http import retry
from pagelet.web.http.robots import Robots
from pagelet.web.http.throttle import Throttle
from pagelet.web.http.transport import Response
from pagelet.web.settings import Settings

log = logging.getLogger("pagelet")
_WARN_AFTER = 5  # A wait of this many seconds or more is logged as a warning.


class HostState:
    def __init__(self, name: str, throttle: Throttle, proxy: str | None, settings: Settings) -> None:
        self.throttle = throttle
        self.proxy = proxy
        self.robots = Robots()
        self.has_answered = False
        self.closes_html: bool | None = None  # Whether its pages end with </html>.
        self._name = name
        self._settings = settings
        self._closed_until = 0.0
        self._closed_reason = ""
        self._overloads = 0  # Consecutive timeouts and overload statuses.
        self._overloaded_since = inf

    def obey(self, robots: Robots) -> None:
        self.robots = robots
        if robots.delay > self._settings.max_wait:
            self._close(inf, f"robots.txt asks for over {self._settings.max_wait:g} s between requests")
            return
        self.throttle.min_gap = max(self.throttle.min_gap, robots.delay)
        if robots.delay >= _WARN_AFTER:
            log.warning("%s asks for %g s between requests.", self._name, robots.delay)

    def require_open(self, url: str) -> None:
        if self._closed_until and self._closed_until > monotonic():
            raise HostClosedError(url, self._closed_reason, f"Try again later, or raise {option('max_wait')}.")

    def record_response(self, url: str, began: float, response: Response) -> None:
        self.has_answered = True
        if response.status not in retry.OVERLOADED:
            self._overloads, self._overloaded_since = 0, inf
            self.throttle.record_response(began)
            return
        pause = retry.retry_after(response.headers.get("Retry-After"), response.headers.get("Date"))
        if pause > self._settings.max_wait:
            self._close(pause, f"the site asks for a pause of over {self._settings.max_wait:g} s (Retry-After)")
            self.require_open(url)
        if pause >= _WARN_AFTER:
            log.warning("%s asks for a pause of %.0f s.", self._name, pause)
        self.back_off(began, pause)

    def back_off(self, began: float, pause: float = 0) -> None:
        """Slow down. Give up a host that stays overloaded, so that the remaining pages fail without waiting."""
        self.throttle.back_off(began, pause)
        self._overloads += 1
        self._overloaded_since = min(self._overloaded_since, began)
        limits = self._settings
        if self._overloads > 2 * (limits.retries + 1) and monotonic() - self._overloaded_since > limits.max_wait:
            self._close(inf, f"the site has been silent or overloaded for over {limits.max_wait:g} s")

    def is_cut_short(self, response: Response, previous_size: int | None) -> bool:
        """Whether the body may be truncated.

        Without a stated length, a broken connection looks like the end of the body. A second fetch tells the two
        apart: `previous_size` is the size from the fetch before.
        """
        headers, body = response.headers, response.body
        if "Content-Length" in headers or "Transfer-Encoding" in headers or response.status != 200:
            return False
        if self.closes_html is False or b"<html" not in body[:1000].lower():
            return False
        if b"</html" in body[-200:].lower() or b"</html" in body.lower():
            self.closes_html = True
            return False
        if previous_size == len(body) and self.closes_html is None:
            self.closes_html = False
        return previous_size != len(body)

    def _close(self, seconds: float, reason: str) -> None:
        self._closed_until, self._closed_reason = monotonic() + seconds, reason
        self.throttle.clear_delays()
