"""How to behave on the network. Unlike the entry, none of this is stored in a wrapper."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pagelet.web.http.transport import Transport
    from pagelet.web.scope import Scope

FilePath = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Settings:
    concurrency: int | None = None  # Requests at once to a host. None is 4 for a public host and 8 for a private one.
    delay: float = 0  # Least seconds between requests to a host. A longer Crawl-delay wins.
    timeout: float = 30  # Seconds for one request, to its last byte.
    retries: int = 4
    max_wait: float = 300  # The longest Retry-After, in seconds, that is waited out.
    max_bytes: int = 32_000_000  # Of one page, after decompression.
    max_redirects: int = 20
    max_pages: int | None = None  # Result pages, for a trial run.
    max_records: int | None = None
    verify: bool = True  # Hold each page against what the wrapper knows of the site.
    jobs: int = 1  # Processes for a large folder or archive. With more, guard your script with `__name__`.
    obey_robots: bool = True
    allow_hosts: tuple[str, ...] = ()
    cookies: FilePath | None = None  # A cookies.txt file.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Sent to the sources' hosts only.
    proxy: str | None = field(default=None, repr=False)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # Read before the environment.
    browser_path: FilePath | None = None
    warc: FilePath | None = None  # Where to record the pages.
    transport: "Callable[[Settings, Scope], Transport] | None" = field(default=None, repr=False)  # In place of aiohttp.
