"""Which responses to retry, and how long to wait first."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from random import uniform

# Statuses of temporary failures. The 52x are Cloudflare's.
TRANSIENT = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
OVERLOADED = frozenset({429, 503})


def backoff(attempt: int) -> float:
    """Seconds to wait after failure number `attempt`, counted from 0."""
    return min(30.0, 0.25 * 2.0 ** min(attempt, 10)) * uniform(0.75, 1.25)


def retry_after(value: str | None, sent: str | None = None) -> float:
    """The seconds that a Retry-After header asks for. A date counts from the host's own `Date`, `sent`."""
    if value is None:
        return 0
    if value.strip().replace(".", "", 1).isdecimal():
        return float(value)
    until = _date(value)
    return max(0.0, (until - (_date(sent) or datetime.now(UTC))).total_seconds()) if until else 0


def _date(text: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
