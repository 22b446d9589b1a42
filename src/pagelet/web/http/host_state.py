"""What is known of one scheme, name and port, and whether it is still worth asking."""

import logging
from math import inf
from time import monotonic

from pagelet.web.errors import RefusedError
from pagelet.web.http import retry
from pagelet.web.http.robots import Robots
from pagelet.web.http.throttle import Throttle
from pagelet.web.http.transport import Response
from pagelet.web.settings import Settings

log = logging.getLogger("pagelet")
_NOTABLE = 5  # Seconds of waiting that the user is told of.


class HostState:
    def __init__(self, name: str, pace: Throttle, proxy: str | None, settings: Settings) -> None:
        self.pace = pace
        self.proxy = proxy
        self.robots = Robots()
        self.has_answered = False
        self.closes_html: bool | None = None  # Whether its pages end with </html>.
        self._name = name
        self._settings = settings
        self._closed_until = 0.0
        self._why_closed = ""
        self._strains = 0  # In a row.
        self._strained_since = inf

    def obey(self, robots: Robots) -> None:
        self.robots = robots
        if robots.delay > self._settings.max_wait:
            self._close(inf, f"robots.txt asks for over {self._settings.max_wait:g} s between requests")
            return
        self.pace.least_gap = max(self.pace.least_gap, robots.delay)
        if robots.delay >= _NOTABLE:
            log.warning("%s asks for %g s between requests.", self._name, robots.delay)

    def require_open(self, url: str) -> None:
        if self._closed_until and self._closed_until > monotonic():
            raise RefusedError(url, self._why_closed, "Try again later, or raise --max-wait.")

    def answered(self, url: str, began: float, response: Response) -> None:
        self.has_answered = True
        if response.status not in retry.OVERLOADED:
            self._strains, self._strained_since = 0, inf
            self.pace.answered(began)
            return
        pause = retry.retry_after(response.headers.get("Retry-After"), response.headers.get("Date"))
        if pause > self._settings.max_wait:
            self._close(pause, f"the site asks for a pause of over {self._settings.max_wait:g} s (Retry-After)")
            self.require_open(url)
        if pause >= _NOTABLE:
            log.warning("%s asks for a pause of %.0f s.", self._name, pause)
        self.strained(began, pause)

    def strained(self, began: float, pause: float = 0) -> None:
        """It stalled or said "too many". If it does nothing else, each page still to come must not wait its turn."""
        self.pace.strained(began, pause)
        self._strains += 1
        self._strained_since = min(self._strained_since, began)
        limits = self._settings
        if self._strains > 2 * (limits.retries + 1) and monotonic() - self._strained_since > limits.max_wait:
            self._close(inf, f"the site has been silent or overloaded for over {limits.max_wait:g} s")

    def is_cut_short(self, response: Response, doubted: int | None) -> bool:
        """With no stated length, a broken connection looks like the end. A second fetch tells the two apart.

        `doubted` is the size that the fetch before gave.
        """
        headers, body = response.headers, response.body
        if "Content-Length" in headers or "Transfer-Encoding" in headers or response.status != 200:
            return False
        if self.closes_html is False or b"<html" not in body[:1000].lower():
            return False
        if b"</html" in body[-200:].lower() or b"</html" in body.lower():
            self.closes_html = True
            return False
        if doubted == len(body) and self.closes_html is None:
            self.closes_html = False
        return doubted != len(body)

    def _close(self, seconds: float, reason: str) -> None:
        self._closed_until, self._why_closed = monotonic() + seconds, reason
        self.pace.release()
