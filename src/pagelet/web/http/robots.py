"""robots.txt, as RFC 9309 reads it."""

from pagelet.web.errors import RefusedError

PRODUCT = "pagelet"
_PARSED_BYTES = 512_000  # The least that section 2.5 allows.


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
            raise RefusedError(url, "robots.txt forbids it", "If the site is yours, add --ignore-robots.")
