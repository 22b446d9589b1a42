"""Why a page was not had."""

from pagelet.errors import PageletError
from pagelet.page import Page


class FetchError(PageletError):
    """One page could not be had. `reason` is the same for every page that failed in the same way."""

    def __init__(self, url: str, reason: str, advice: str = "") -> None:
        super().__init__(f"{url}: {reason}. {advice}".rstrip())
        self.url = url
        self.reason = reason
        self.advice = advice

    def __reduce__(self) -> tuple[object, ...]:
        return FetchError, (self.url, self.reason, self.advice)


class RefusedError(FetchError):
    """Pagelet declined: the page is forbidden, out of bounds or past a limit. Trying again would not help."""


class NetworkError(FetchError):
    """The connection failed, stalled or broke off. Trying again may help."""


class StalledError(NetworkError):
    """The host fell silent."""


class StatusError(FetchError):
    """The site answered with an error, and perhaps with a page that explains it."""

    def __init__(self, url: str, reason: str, advice: str, status: int, page: Page, challenge: str = "") -> None:
        super().__init__(url, reason, advice)
        self.status = status
        self.page = page
        self.challenge = challenge  # The WWW-Authenticate header.
        self.pause = 0.0  # The seconds that Retry-After asks for, where they have not been waited already.


class LoginError(FetchError):
    """The site did not let us in."""
