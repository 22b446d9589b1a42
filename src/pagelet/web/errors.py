"""Errors raised when a page cannot be fetched."""

from pagelet.errors import PageletError
from pagelet.option_names import command
from pagelet.page import Page


class FetchError(PageletError):
    """A page could not be fetched. `reason` is the same for every page that failed in the same way."""

    is_host_closed = False  # The host asked for a longer pause than `max_wait`, so no request to it will be sent.

    def __init__(self, url: str, reason: str, advice: str = "") -> None:
        super().__init__(f"{url}: {reason}. {advice}".rstrip())
        self.url = url
        self.reason = reason
        self.advice = advice

    def at(self, url: str, reason: str | None = None) -> "FetchError":
        """The error for another URL that this failure keeps from being fetched."""
        error = FetchError(url, reason or self.reason, self.advice)
        error.is_host_closed = self.is_host_closed
        return error

    def __reduce__(self) -> tuple[object, ...]:
        return FetchError, (self.url, self.reason, self.advice), {"is_host_closed": self.is_host_closed}


class RefusedError(FetchError):
    """The page is forbidden, out of scope or over a limit. A retry would not help."""


class EmptyPageError(RefusedError):
    """The site answered with success and no content."""


class NoContentError(EmptyPageError):
    """The status is 204, so the content is missing on purpose."""


class HostClosedError(RefusedError):
    """The host asked for a longer pause than `max_wait`, or has been failing for that long."""

    is_host_closed = True


class NetworkError(FetchError):
    """The connection failed, timed out or was cut. A retry may help."""


class StalledError(NetworkError):
    """The host stopped responding."""


class StatusError(FetchError):
    """The site returned an error status. `page` is the response's body."""

    def __init__(self, url: str, reason: str, advice: str, status: int, page: Page, challenge: str = "") -> None:
        super().__init__(url, reason, advice)
        self.status = status
        self.page = page
        self.challenge = challenge  # The WWW-Authenticate header.
        self.pause = 0.0  # Seconds from Retry-After, if they have not been waited already.


class RequestChangedError(FetchError):
    """The request that the page's script made at learning no longer works."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(url, reason, f"If the site has changed, {command('repair')} finds its request again.")


class BrowserError(PageletError):
    """Chromium cannot be found or started."""


class LoginError(FetchError):
    """The login failed, or the site keeps asking for one."""
