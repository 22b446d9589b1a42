"""From an `href` to the address that a browser would follow (URL Standard, section 4.4)."""

import re
from urllib.parse import urljoin

_ORIGIN = re.compile(r"https?://[^/?#]+")
_NEEDS_WORK = re.compile(r"[\x00-\x20\\]|/\.")
_EDGES = "".join(map(chr, range(0x21)))
_INNER = dict.fromkeys(map(ord, "\t\n\r"))
_PATH = re.compile(r"[^?#]*")


def resolve(base: str, href: str) -> str:
    if not _NEEDS_WORK.search(href):  # Most links are plain, and urljoin costs more than finding them.
        if href.startswith(("https://", "http://")):
            return href
        if href[:1] == "/" and href[1:2] != "/" and (origin := _ORIGIN.match(base)):
            return origin[0] + href
    href = _PATH.sub(lambda path: path[0].replace("\\", "/"), href.strip(_EDGES).translate(_INNER), count=1)
    try:
        return urljoin(base, href)
    except ValueError:  # Not an address; it stays as the page has it.
        return href
