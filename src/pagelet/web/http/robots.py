"""Applies a host's robots.txt (RFC 9309)."""

import re

from yarl import URL

from pagelet.option_names import option
from pagelet.web.errors import RefusedError

PRODUCT = "pagelet"
_PARSED_BYTES = 512_000  # The smallest parsing limit that section 2.5 allows.
_USER_AGENT = re.compile(r"(?i)\s*user[ -]?agent[\s:]+([^\s:#][^#]*)")


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self._rules = None
        self.delay = 0.0
        if body:
            from protego import Protego

            lines = body[:_PARSED_BYTES].decode("utf-8-sig", "replace").splitlines()
            self._rules = Protego.parse("\n".join(map(_with_exact_agent, lines)))
            rate = self._rules.request_rate(PRODUCT)
            self.delay = max(self._rules.crawl_delay(PRODUCT) or 0, rate.seconds / rate.requests if rate else 0)

    def admit(self, url: URL) -> None:
        if self._rules is not None and not self._rules.can_fetch(str(url), PRODUCT):
            advice = f"If the site is yours, add {option('obey_robots', False)}."
            raise RefusedError(str(url), "robots.txt forbids it", advice)


def _with_exact_agent(line: str) -> str:
    """A group is ours if its product token is (section 2.2.1). Protego would take `page`, and miss `pagelet/1.0`."""
    if not (found := _USER_AGENT.match(line)) or found[1].split()[0] == "*":
        return line
    is_ours = re.match(rf"(?i)\*?{PRODUCT}(?![a-z_-])", found[1])
    return f"User-agent: {PRODUCT if is_ours else 'other'}"
