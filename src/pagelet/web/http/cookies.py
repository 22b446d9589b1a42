"""The HTTP client's cookies, and those that it is given from a cookies.txt file or the browser."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from http import cookiejar
from os import PathLike
from pathlib import Path
from time import time
from types import SimpleNamespace
from typing import Any, NamedTuple, cast
from urllib.request import Request

from frostwork.encoding import decode, detect_encoding
from yarl import URL

from pagelet.errors import UsageError

_UNSENDABLE = re.compile("[\0-\x08\n-\x1f\x7f\ud800-\udfff]")  # Control characters, and bytes that are not UTF-8.
_SHORT_YEAR = re.compile(r"(?i)(;\s*expires\s*=[^;]*?\d[- ][a-z]{3}[- ])(?=[7-9]\d )")


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str  # With a leading dot if it also goes to subdomains.
    path: str
    secure: bool


class _SiteJar(cookiejar.CookieJar):
    """The standard library's jar, which returns a value as it was set. aiohttp's unquotes it.

    Asking it costs as much as sending a request, so its answers are kept for a second, which is its own unit of time.
    """

    def __init__(self) -> None:
        host_only = cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
        super().__init__(cookiejar.DefaultCookiePolicy(strict_domain=True, strict_ns_domain=host_only))
        self._longest_path = 0
        self._second = 0
        self._headers: dict[str, str] = {}  # By as much of a URL as can matter.
        self._latest: object = None  # What was received last. Many sites repeat it in every response.

    def set_cookie(self, cookie: cookiejar.Cookie) -> None:
        super().set_cookie(cookie)
        self._longest_path = max(self._longest_path, len(cookie.path))
        self._headers, self._latest = {}, None

    def receive(self, lines: list[str], url: URL) -> None:
        folder = f"{_origin(url)}{url.raw_path.rpartition('/')[0]}/"
        if (received := (lines, folder, int(time()))) != self._latest:
            headers = SimpleNamespace(get_all=lambda name, default: lines if name == "Set-Cookie" else default)
            self.extract_cookies(cast(Any, SimpleNamespace(info=lambda: headers)), Request(folder))
            self._headers, self._latest = {}, received

    def header_for(self, url: URL) -> str:
        if (second := int(time())) != self._second:
            self._second, self._headers = second, {}
        start = _origin(url) + url.raw_path[: self._longest_path + 1]
        if start not in self._headers:
            self.add_cookie_header(request := Request(start))
            self._headers[start] = request.get_header("Cookie", "")
        return self._headers[start]


class CookieStore:
    def __init__(self) -> None:
        # A jar scans all its cookies for each request, and a browser's export has thousands. So each site has its own.
        self._jars: defaultdict[str, _SiteJar] = defaultdict(_SiteJar)

    def add(self, cookies: Iterable[Cookie]) -> None:
        for name, value, domain, path, secure in cookies:
            if _UNSENDABLE.search(name + value):
                continue
            has_subdomains = domain.startswith(".")
            self._jars[_site(domain)].set_cookie(
                cookiejar.Cookie(
                    version=0,
                    name=name or value,  # This is how the jar holds a cookie that has no name.
                    value=value if name else None,
                    port=None,
                    port_specified=False,
                    domain=domain.lower() + ("" if "." in domain[1:] else ".local"),  # Its name for a dotless host.
                    domain_specified=has_subdomains,
                    domain_initial_dot=has_subdomains,
                    path=cookiejar.escape_path(path),  # type: ignore[attr-defined]
                    path_specified=True,
                    secure=secure,
                    expires=None,
                    discard=True,
                    comment=None,
                    comment_url=None,
                    rest={},
                )
            )

    def receive(self, set_cookie: Sequence[str], url: URL) -> None:
        """Store the cookies of a response's Set-Cookie headers."""
        # The year 70, by which old servers delete a cookie, is 1970 (RFC 6265, section 5.1.1). The jar reads 2070.
        if lines := [_SHORT_YEAR.sub(r"\g<1>19", line) for line in set_cookie if not _UNSENDABLE.search(line)]:
            self._jars[_site(url.host_subcomponent or "")].receive(lines, url)

    def add_to(self, headers: Mapping[str, str], url: URL) -> Mapping[str, str]:
        """The headers with the URL's cookies. Those replace the ones of the same name in a user's Cookie header."""
        if not (self._jars and (stored := self._jars[_site(url.host_subcomponent or "")].header_for(url))):
            return headers
        names = {pair.partition("=")[0] for pair in stored.split("; ")}
        given = [pair.strip() for name in headers if name.lower() == "cookie" for pair in headers[name].split(";")]
        kept = [pair for pair in given if pair and pair.partition("=")[0] not in names]
        others = {name: value for name, value in headers.items() if name.lower() != "cookie"}
        return others | {"Cookie": "; ".join([*kept, stored])}


def _site(host: str) -> str:
    """The last two labels, which all the hosts that may share a cookie have in common."""
    return ".".join(host.lower().strip(".").split(".")[-2:])


def _origin(url: URL) -> str:
    """The jar would take a user name for a part of the host."""
    return f"{url.scheme}://{url.raw_authority.rpartition('@')[2]}"


def read_cookies(path: str | PathLike[str]) -> list[Cookie]:
    """Read the unexpired cookies of a Netscape cookies.txt. The standard library's reader requires a title line."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the cookies in {path}: {error.strerror}.") from error
    cookies = []
    for number, line in enumerate(decode(data, detect_encoding(data)).lstrip("\ufeff").splitlines(), 1):
        line = line.lstrip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        try:
            domain, subdomains, prefix, secure, expires, name, *value = line.split("\t" if "\t" in line else None, 6)
            is_live = not 0 < float(expires or 0) < time()
        except ValueError:
            raise UsageError(f"Line {number} of {path} is not a cookie. Export a Netscape cookies.txt file.") from None
        if is_live:
            domain = ("." if subdomains.upper() == "TRUE" else "") + domain.lstrip(".")
            cookies.append(Cookie(name.strip(), "".join(value).strip(), domain, prefix, secure.upper() == "TRUE"))
    if not cookies:
        raise UsageError(f"{path} has no cookie that is still valid. Log in again, and export them anew.")
    return cookies
