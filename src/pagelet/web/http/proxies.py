"""Chooses the proxy for a URL, from the settings or the environment."""

from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from pagelet.errors import UsageError
from pagelet.page.urls import is_web
from pagelet.web.scope import host_of


def proxy_for(url: URL, configured: str | None) -> str | None:
    """The `configured` proxy, or if that is None the environment's, which does not apply to localhost."""
    proxy = _from_environment(url) if configured is None else configured
    if not proxy:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not (is_web(proxy) and host_of(proxy)):  # The proxy's URL is not quoted, since it may hold a password.
        origin = " It comes from HTTPS_PROXY, HTTP_PROXY or ALL_PROXY." if configured is None else ""
        raise UsageError(f"The proxy must be an HTTP one, as in http://host:8080. SOCKS is not spoken.{origin}")
    return proxy


def _from_environment(url: URL) -> str | None:
    proxies, name = getproxies(), url.raw_host or ""
    if name in ("localhost", "127.0.0.1", "::1") or proxy_bypass(f"{url.host_subcomponent}:{url.port}"):
        return None
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):  # As in curl, an address range applies only to a host that is an address.
            if ip_address(name) in ip_network(entry.strip(" []"), strict=False):
                return None
    return proxies.get(url.scheme) or proxies.get("all")


def basic_authorization(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()
