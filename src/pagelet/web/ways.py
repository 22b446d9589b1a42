"""Changing a wrapper's way in, without letting a secret go astray."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from pagelet.web.scope import host_of, is_web
from pagelet.wrapper.entry import Entry

_CREDENTIALS = re.compile(r"(?i)(https?://)([^/?#]*)@(.*)")


def starting_at(entry: Entry, sources: Sequence[str]) -> Entry:
    """Other sources are result pages, with no form before them. The login stays only if they are on its own hosts."""
    if not sources or tuple(sources) == entry.sources:
        return entry
    if not entry.sources:
        return replace(entry, sources=tuple(sources))
    own = {host_of(source) for source in entry.sources if is_web(source)}
    if not own.issuperset(host_of(source) for source in sources if is_web(source)):
        entry = replace(entry, login={}, login_url=None)
    return replace(entry, sources=tuple(sources), fill={})


def split_credentials(url: str) -> tuple[str, tuple[str, str] | None]:
    """`https://user:password@host/` as the address alone, and the user and password."""
    match = _CREDENTIALS.fullmatch(url)
    if match is None:
        return url, None
    user, _, password = match[2].partition(":")
    return match[1] + match[3], (unquote(user), unquote(password))


def storable(source: str) -> str:
    """A source as a wrapper keeps it: good from any folder, and without a password."""
    if is_web(source) or source.startswith("file:"):
        return split_credentials(source)[0]
    return source if source == "-" else str(Path(source).expanduser().resolve())
