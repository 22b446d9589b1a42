"""Limits a crawl to the allowed hosts, and keeps public pages from leading it to private IP addresses."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from ada_url import parse_url

from pagelet.option_names import option
from pagelet.page.urls import is_web
from pagelet.web.errors import RefusedError


def host_of(url: str) -> str:
    """The normalised host: in lower case, without `www.`, and with its port unless that is 80 or 443."""
    return _host(url.partition("://")[2].partition("/")[0] if "://" in url else url)


@lru_cache(maxsize=256)
def _host(authority: str) -> str:
    """It is read by the parser that makes the request, so that the host that is checked is the one that is asked."""
    try:
        host = parse_url(f"http://{authority.partition('/')[0]}", ["host"])["host"]
    except ValueError:
        return ""
    return host.removeprefix("www.").removesuffix(":443")


def require_web(url: str) -> str:
    """Return the host of an http or https URL, and refuse any other URL."""
    if not (host := is_web(url) and host_of(url)):
        raise RefusedError(url, "it is not a web address", "Only http and https links are followed.")
    return host


async def look_up(name: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[4][0]) for address in found))


class Scope:
    def __init__(self, named: Iterable[str], learned: Iterable[str] = ()) -> None:
        """`named` hosts come from the user, and may receive credentials. `learned` hosts come from pages."""
        self._named = {host_of(host) for host in named}
        self._allowed = self._named | {host_of(host) for host in learned}
        self._was_private: dict[str, bool] = {}  # For each named host, as it first resolved.

    def is_named(self, url: str) -> bool:
        return host_of(url) in self._named

    def admit(self, url: str, *, anywhere: bool = False) -> None:
        """Refuse a URL that is out of scope. With `anywhere`, add its host to the scope instead."""
        host = require_web(url)
        if anywhere:
            self._allowed.add(host)
        elif host not in self._allowed:
            advice = f"To go there, add {option('allow_hosts', [host])}."
            raise RefusedError(url, f"it is on another host, {host}", advice)

    async def resolve(self, name: str, *, proxied: bool = False) -> list[str]:
        """Return a host's IP addresses, refusing private ones out of scope. A proxy resolves names itself."""
        addresses = _literal(name) or ([] if proxied else await look_up(name))
        private = any(map(is_private, addresses))
        bare = name.lower().removeprefix("www.")
        if any(urlsplit(f"//{host}").hostname == bare for host in self._named):
            # A name that turns private later is DNS rebinding.
            permitted = self._was_private.setdefault(bare, private)
        else:
            permitted = bool(self._was_private) and all(self._was_private.values())
        if private and not permitted:
            advice = f"If you mean to go there, name it with {option('allow_hosts')}."
            raise RefusedError(name, "a public site led to a private address", advice)
        return addresses


def is_private(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return not parsed.is_global or parsed.is_multicast


def _literal(name: str) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(name))]
    with suppress(OSError, ValueError):  # Older spellings, such as 0x7f.1.
        return [socket.inet_ntoa(socket.inet_aton(name))]
    return []
