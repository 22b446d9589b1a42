"""Network settings and limits. Unlike the entry, none of them is stored in a wrapper."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypedDict

from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.option_names import option

_Requirement = tuple[str, Callable[[Any], bool]]
_POSITIVE: _Requirement = "a whole number, 1 or more", lambda value: isinstance(value, Integral) and int(value) >= 1
_COUNT: _Requirement = "a whole number, 0 or more", lambda value: isinstance(value, Integral) and int(value) >= 0
_SECONDS: _Requirement = "a number of seconds, 0 or more", lambda value: isinstance(value, Real) and float(value) >= 0
_FLAG: _Requirement = "True or False", lambda value: value in (True, False)
_PATH: _Requirement = "a file's path", lambda value: isinstance(value, str | PathLike)
_TEXTS: _Requirement = (
    "a dict of strings",
    lambda value: isinstance(value, Mapping) and all(isinstance(text, str) for text in (*value, *value.values())),
)
_REQUIREMENTS: dict[str, _Requirement] = {
    **dict.fromkeys(("concurrency", "max_bytes", "max_pages", "max_records", "max_searches", "jobs"), _POSITIVE),
    **dict.fromkeys(("retries", "max_redirects"), _COUNT),
    **dict.fromkeys(("delay", "max_wait"), _SECONDS),
    **dict.fromkeys(("verify", "obey_robots"), _FLAG),
    **dict.fromkeys(("cookies", "browser_path", "warc"), _PATH),
    **dict.fromkeys(("headers", "secrets"), _TEXTS),
    "timeout": ("a number of seconds above 0", lambda value: isinstance(value, Real) and float(value) > 0),
    "proxy": ("a URL", lambda value: isinstance(value, str)),
    "allow_hosts": (
        "a list of host names",
        lambda value: (
            isinstance(value, list | tuple | set | frozenset) and all(isinstance(host, str) for host in value)
        ),
    ),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Network settings and limits. Every function that fetches takes these fields as keyword arguments."""

    concurrency: int | None = None  # Requests at once to a host. None is 4 for a public host and 8 for a private one.
    delay: float = 0  # Minimum seconds between requests to a host. A longer Crawl-delay wins.
    timeout: float = 30  # Seconds for one request, to its last byte.
    retries: int = 4  # For one request, after a network error, a 408, a 429 or a temporary 5xx.
    max_wait: float = 300  # The longest Retry-After, in seconds, that is waited out.
    max_bytes: int = 32_000_000  # The size limit for one page, after decompression.
    max_redirects: int = 20
    max_pages: int | None = None  # Stop after this many result pages.
    max_records: int | None = None
    max_searches: int | None = None  # The limit for a crawl with `all`. None is 10,000.
    verify: bool = True  # Check each page against the wrapper's profile.
    jobs: int = 1  # Processes for a large folder or archive. With more, guard your script with `__name__`.
    obey_robots: bool = True
    allow_hosts: Sequence[str] = ()  # Further hosts that requests may go to.
    cookies: FilePath | None = None  # A cookies.txt file.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Sent to the sources' hosts only.
    proxy: str | None = field(default=None, repr=False)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # Values of `PAGELET_…` variables, by name.
    browser_path: FilePath | None = None  # The Chromium program to use.
    warc: FilePath | None = None  # A WARC file to record the pages in.
    # Makes a `Transport` from the settings and the scope, in place of aiohttp's.
    transport: Callable[..., Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, (wanted, is_valid) in _REQUIREMENTS.items():
            value = getattr(self, name)
            if not is_valid(value) and value is not self.__dataclass_fields__[name].default:
                given = f", not {value!r}" if isinstance(value, Real | None) else ""  # Text may be a secret.
                raise UsageError(f"{option(name)} must be {wanted}{given}.")


class SettingsOptions(TypedDict, total=False):
    """The fields of `Settings` as keyword arguments, for editors and type checkers."""

    concurrency: int | None
    delay: float
    timeout: float
    retries: int
    max_wait: float
    max_bytes: int
    max_redirects: int
    max_pages: int | None
    max_records: int | None
    max_searches: int | None
    verify: bool
    jobs: int
    obey_robots: bool
    allow_hosts: Sequence[str]
    cookies: FilePath | None
    headers: Mapping[str, str]
    proxy: str | None
    secrets: Mapping[str, str]
    browser_path: FilePath | None
    warc: FilePath | None
    transport: Callable[..., Any] | None
