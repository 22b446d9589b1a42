"""Sends notices through Apprise. A target's URL contains its password, so it is never stored or shown."""

import logging
import os
import re
from collections.abc import Sequence
from functools import cached_property
from hashlib import scrypt

from pagelet.errors import MissingExtraError, UsageError
from pagelet.option_names import option
from pagelet.repository import Notice
from pagelet.repository.notice_outbox import Outbox
from pagelet.watching.notice_text import without_details
from pagelet.wrapper.entry import FROM_ENVIRONMENT

_NOTIFY_TYPES = {"complete": "info", "partial": "warning", "failed": "failure"}
# Chat services act on mentions anywhere in a message, so a page's text could notify a whole channel.
_MENTION = re.compile(r"@(?=everyone|here|channel|all\b|room)|<(?=[@!#])")


class Target:
    def __init__(self, url: str, number: int) -> None:
        try:
            import apprise
        except ImportError as error:
            raise MissingExtraError(option("notify"), "notify") from error
        self._url = _resolved(url)
        self._service = apprise.Apprise()
        if not self._service.add(self._url):
            raise UsageError(
                f"Target {number} of {option('notify')} is not an Apprise URL. Write it like json://host/path."
            )
        if "overflow=" not in self._url:  # By default, Apprise sends a text that it knows to be too long.
            for service in self._service:
                service.overflow_mode = apprise.OverflowMode.TRUNCATE
        self.label = f"target {number} ({self._url.partition(':')[0]})"

    @cached_property
    def fingerprint(self) -> str:
        """A hash that tells targets apart. It is slow and short, so that the password cannot be recovered from it."""
        return scrypt(self._url.encode(), salt=b"pagelet", n=2**12, r=8, p=1, dklen=4).hex()

    def send(self, notice: Notice) -> str | None:
        """Returns None on success, or else the reason for the failure."""
        from apprise import LogCapture

        title, text = (_MENTION.sub("\\g<0>\N{WORD JOINER}", part) for part in (notice.title, notice.text))
        with LogCapture(level=logging.WARNING, fmt="%(message)s") as log:  # type: ignore[no-untyped-call]
            if self._service.notify(text, title, notify_type=_NOTIFY_TYPES[notice.status], body_format="text"):
                return None
            return str(log.getvalue()).partition("\n")[0].rstrip(".") or "it gave no reason"


def deliver(outbox: Outbox, search: str, targets: Sequence[Target]) -> list[str]:
    """Send each unsent notice, in order, to the targets that it has not reached. Returns what went wrong."""
    failures: dict[Target, str] = {}
    unsent = outbox.unsent(search) if targets else []
    for notice in unsent:
        if not outbox.claim(notice):
            break  # Another process is sending it, and will send the later ones in order.
        delivered_to = outbox.delivered_to(notice)
        waiting = [target for target in targets if target.fingerprint not in delivered_to]
        try:
            for target in [target for target in waiting if target not in failures]:
                reason = target.send(notice)
                if reason and notice is not unsent[-1]:  # The target may refuse this text for good.
                    reason = target.send(without_details(notice)) and reason
                if reason:
                    failures[target] = reason
                else:
                    outbox.note_delivery(notice, target.fingerprint)
                    waiting.remove(target)
        finally:
            outbox.release(notice, is_sent=not waiting)
    return [
        f"Could not notify {target.label}: {reason}. The next run tries again." for target, reason in failures.items()
    ]


def _resolved(url: str) -> str:
    if not url.startswith(FROM_ENVIRONMENT):
        return url
    variable = url.removeprefix(FROM_ENVIRONMENT)
    if not os.environ.get(variable):
        raise UsageError(f"{option('notify', url)}: set the environment variable {variable}.")
    return os.environ[variable]
