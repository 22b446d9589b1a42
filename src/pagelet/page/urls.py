"""Resolves an `href` to the URL that a browser would follow (URL Standard, section 4.4)."""

import re
from urllib.parse import urljoin

_FOLDER = re.compile(r"((https?:)//[^/?#]+)(?:/[^/?#.][^/?#]*(?=/))*(?=/?[^/?#]*(?:[?#]|$))")
_RELATIVE = re.compile(r"[^./?#:][^/?#:]*+(?!:)")
_EDGES = "".join(map(chr, range(0x21)))
_INNER = dict.fromkeys(map(ord, "\t\n\r"))
_PATH = re.compile(r"[^?#]*")


class BaseUrl:
    """The URL that a page's relative links are resolved against."""

    __slots__ = ("_folder", "_origin", "_scheme", "url")

    def __init__(self, url: str) -> None:
        self.url = url
        found = _FOLDER.match(url)
        self._folder, self._origin, self._scheme = found.group(0, 1, 2) if found else ("", "", "")

    def resolve(self, href: str) -> str:
        # Most links are plain, and urljoin costs ten times more than finding them.
        if href.isprintable() and " " not in href and "\\" not in href and "/." not in href:
            if href.startswith(("https://", "http://")):
                return href
            if self._origin and href[:1] == "/" and href != "//":
                return (self._scheme if href[1:2] == "/" else self._origin) + href
            if self._origin and _RELATIVE.match(href):
                return f"{self._folder}/{href}"
        href = _PATH.sub(lambda path: path[0].replace("\\", "/"), href.strip(_EDGES).translate(_INNER), count=1)
        try:
            return urljoin(self.url, href)
        except ValueError:  # Not a valid URL, so it is returned unresolved.
            return href


def resolve(base: str, href: str) -> str:
    return BaseUrl(base).resolve(href)


def is_web(source: str) -> bool:
    return source[:8].lower().startswith(("http://", "https://"))
