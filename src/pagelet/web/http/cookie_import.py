"""Cookies from outside the HTTP client: a cookies.txt file, or the browser."""

from os import PathLike
from pathlib import Path
from time import time
from typing import NamedTuple

from frostwork.encoding import decode, detect_encoding

from pagelet.errors import UsageError


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str  # With a leading dot if it also goes to subdomains.
    path: str
    secure: bool


def read_cookies(path: str | PathLike[str]) -> list[Cookie]:
    """Read the unexpired cookies of a Netscape cookies.txt. The standard library's reader requires a title line."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the cookies in {path}: {error.strerror}.") from error
    cookies = []
    for number, line in enumerate(decode(data, detect_encoding(data)).lstrip("\ufeff").splitlines(), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        try:
            domain, subdomains, prefix, secure, expires, name, *value = line.split(None, 6)
            is_live = not 0 < float(expires) < time()
        except ValueError:
            raise UsageError(f"Line {number} of {path} is not a cookie. Export a Netscape cookies.txt file.") from None
        if is_live:
            domain = ("." if subdomains.upper() == "TRUE" else "") + domain.lstrip(".")
            cookies.append(Cookie(name, "".join(value), domain, prefix, secure.upper() == "TRUE"))
    if not cookies:
        raise UsageError(f"{path} has no cookie that is still valid. Log in again, and export them anew.")
    return cookies
