"""Applies a host's robots.txt (RFC 9309)."""

from pagelet.option_names import option
from pagelet.web.errors import RefusedError

PRODUCT = "pagelet"
_PARSED_BYTES = 512_000  # The smallest parsing limit that section 2.5 allows.


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self._rules = None
        self.delay = 0.0
        if body:
            from protego import Protego

            self._rules = Protego.parse(body[:_PARSED_BYTES].decode("utf-8-sig", "replace"))
            rate = self._rules.request_rate(PRODUCT)
            self.delay = max(self._rules.crawl_delay(PRODUCT) or 0, rate.seconds / rate.requests if rate else 0)

    def admit(self, url: str) -> None:
        if self._rules is not None and not self._rules.can_fetch(url, PRODUCT):
            advice = f"If the site is yours, add {option('obey_robots', False)}."
            raise RefusedError(url, "robots.txt forbids it", advice)
