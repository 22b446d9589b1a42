"""Character references, such as `&amp;` and `&#36;` (HTML Standard, section 13.2.5.72)."""

import re
from functools import lru_cache
from html import unescape
from html.entities import html5

LONGEST = 1000  # Characters in a reference. Python refuses to read a number of a few thousand digits.

_REFERENCE = re.compile(rf"&#?[0-9a-zA-Z]{{1,{LONGEST}}}[;=]?")
_NOT_AMP_OR_PARAMETER = re.compile(r"&(?!amp;|[0-9a-zA-Z]++=)")
_unescape = lru_cache(1024)(unescape)


def in_text(text: str) -> str:
    return _REFERENCE.sub(lambda found: _unescape(found[0]), text.replace("&nbsp;", "\xa0"))


def in_attribute(text: str) -> str:
    """Unlike in text, a name must be whole, so `&copy=1` stays as it is."""
    if not _NOT_AMP_OR_PARAMETER.search(text):
        return text.replace("&amp;", "&")
    return _REFERENCE.sub(_whole, text)


def _whole(found: re.Match[str]) -> str:
    reference = found[0]
    return _unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)
