"""Sending notices through Apprise. A target's address holds its password, so it is neither stored nor shown."""

import logging
import os
import re
from collections.abc import Sequence
from functools import cached_property
from hashlib import scrypt

from pagelet.errors import MissingExtraError, UsageError
from pagelet.repository import Notice
from pagelet.repository.outbox import Outbox
from pagelet.wrapper.entry import FROM_ENVIRONMENT

_TONES = {"complete": "info", "partial": "warning", "failed": "failure"}
# Chat services act on these wherever they stand, so a page could call a whole channel.
_MENTION = re.compile(r"@(?=everyone|here|channel|all\b|room)|<(?=[@!#])")


class Target:
    def __init__(self, url: str, number: int) -> None:
        try:
            import apprise
        except ImportError as error:
            raise MissingExtraError("--notify", "notify") from error
        self._url = _resolved(url)
        self._service = apprise.Apprise()
        if not self._service.add(self._url):
            raise UsageError(f"Target {number} of --notify is no Apprise URL. Write it like json://host/path.")
        self.label = f"target {number} ({self._url.partition(':')[0]})"

    @cached_property
    def fingerprint(self) -> str:
        """Slow and short, so that it tells targets apart and cannot be turned back into a password."""
        return scrypt(self._url.encode(), salt=b"pagelet", n=2**12, r=8, p=1, dklen=4).hex()

    def send(self, notice: Notice) -> str | None:
        """None if it arrived, and otherwise why not."""
        from apprise import LogCapture

        title, text = (_MENTION.sub("\\g<0>\N{WORD JOINER}", part) for part in (notice.title, notice.text))
        with LogCapture(level=logging.WARNING, fmt="%(message)s") as log:  # type: ignore[no-untyped-call]
            if self._service.notify(text, title, notify_type=_TONES[notice.status], body_format="text"):
                return None
            return str(log.getvalue()).partition("\n")[0].rstrip(".") or "it gave no reason"


def deliver(outbox: Outbox, search: str, targets: Sequence[Target]) -> list[str]:
    """Send each unsent notice, in order, to the targets that it has not reached. Returns what went wrong."""
    down: dict[Target, str] = {}
    for notice in outbox.unsent(search) if targets else ():
        if not outbox.claim(notice):
            break  # Another process is at it, and keeps the order.
        reached = outbox.reached(notice)
        waiting = [target for target in targets if target.fingerprint not in reached]
        try:
            for target in [target for target in waiting if target not in down]:
                if why := target.send(notice):
                    down[target] = why
                else:
                    outbox.note_delivery(notice, target.fingerprint)
                    waiting.remove(target)
        finally:
            outbox.release(notice, is_sent=not waiting)
    return [f"Could not notify {target.label}: {why}. The next run tries again." for target, why in down.items()]


def _resolved(url: str) -> str:
    if not url.startswith(FROM_ENVIRONMENT):
        return url
    variable = url.removeprefix(FROM_ENVIRONMENT)
    if not os.environ.get(variable):
        raise UsageError(f"--notify {url}: set the environment variable {variable}.")
    return os.environ[variable]
