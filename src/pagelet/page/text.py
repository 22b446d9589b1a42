"""A stretch of a page as a reader sees it."""

import re
from html import unescape
from html.entities import html5

from pagelet.page import tags

_UNSEEN = re.compile("[\u200b\u200e\u200f\ufeff\xad]")
_BLANK = re.compile("[\\s\u200b\u200e\u200f\ufeff\xad]+")
_REFERENCE = re.compile(r"&(?:#[xX]?[0-9a-fA-F]+;?|([a-zA-Z0-9]++(?:;|(?!=))))")


def tidy(text: str) -> str:
    """One space for each run of white space, and no characters that have no width."""
    return " ".join((text if text.isascii() else _UNSEEN.sub("", text)).split())


def squeeze(text: str) -> str:
    """No white space at all: the form in which an example is compared with a page."""
    return _BLANK.sub("", text)


def plain_text(source: bytes) -> str:
    """The text of bytes that hold no markup."""
    text = source.decode(errors="replace")
    return tidy(unescape(text) if "&" in text else text)


def read_text(data: bytes, folded: bytes, start: int, end: int) -> str:
    """The text from `start` to `end`. Inline tags leave no trace, others a space; comments and scripts go."""
    pieces = []
    while tag := tags.MARKUP.search(folded, start, end):
        pieces.append(data[start : tag.start()])
        start = tag.end()
        name = tag[2]
        if name in tags.BREAKS:
            pieces.append(b" ")
        elif name in tags.OPAQUE and not tag[1]:
            start = tags.opaque_end(name, folded, start)
    pieces.append(data[start:end])
    return plain_text(b"".join(pieces))


def attribute_text(source: bytes) -> str:
    """An attribute's value. Unlike in text, `&copy=1` stays as it is (HTML Standard, 13.2.5.73)."""
    text = source.decode(errors="replace")
    if "&" not in text:
        return text
    if text.count("&") == text.count("&amp;"):
        return text.replace("&amp;", "&")
    return _REFERENCE.sub(lambda found: html5.get(found[1], found[0]) if found[1] else unescape(found[0]), text)
