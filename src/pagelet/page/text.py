"""A stretch of a page as a reader sees it."""

import re
from collections.abc import Callable
from functools import cache

from pagelet.page import tags
from pagelet.page.simd import translate

_UNSEEN = re.compile("[\u200b\u200e\u200f\ufeff\xad]")
_BLANK = re.compile("[\\s\u200b\u200e\u200f\ufeff\xad]+")
_NAMED_REFERENCE = re.compile(r"&(?=([a-zA-Z0-9]++[;=]?))")


def tidy(text: str) -> str:
    """One space for each run of white space, and no characters that have no width."""
    text = text.strip()
    if text.isprintable() and "  " not in text:  # The space is the only printable white space.
        return text
    return " ".join((text if text.isascii() else _UNSEEN.sub("", text)).split())


def squeeze(text: str) -> str:
    """No white space at all: the form in which an example is compared with a page."""
    return _BLANK.sub("", text)


def plain_text(source: bytes) -> str:
    """The text of bytes that hold no markup."""
    text = source.decode("utf-8", "replace")
    return tidy(_unescape(text) if "&" in text else text)


def read_text(data: bytes, folded: bytes, start: int, end: int) -> str:
    """The text from `start` to `end`. Inline tags leave no trace, others a space; comments and scripts go."""
    return plain_text(without_markup(data[start:end]))


def without_markup(source: bytes) -> bytes:
    pieces = _split_at_markup()(translate(source, tags.SPACES))
    pieces[1::2] = [b" " if name and name.lower() in tags.BREAKS else b"" for name in pieces[1::2]]
    return b"".join(pieces)


@cache
def _split_at_markup() -> Callable[[bytes], list[bytes]]:
    """Gives the texts, and between them the tags' names or None."""
    scripts = [
        rb"%b%b[^<]*+%b" % (name, tags.REST, tags.repeated(rb"<(?!/%b)[^<]*+" % name))
        for name in (tags.any_of({name}) for name in sorted(tags.OPAQUE))
    ]
    script = rb"(?=[st])(?:%b)" % b"|".join(scripts)
    tag = rb"/?(%b)%b" % (tags.NAME, tags.REST)
    return re.compile(b"<(?:%b)" % b"|".join([script, tag, tags.COMMENT[1:], tags.DECLARATION[1:]]), re.I).split


def attribute_text(source: bytes) -> str:
    """An attribute's value. Unlike in text, `&copy=1` stays as it is (HTML Standard, 13.2.5.73)."""
    text = source.decode("utf-8", "replace")
    if "&" not in text:
        return text
    if text.count("&") == text.count("&amp;"):
        return text.replace("&amp;", "&")
    return _unescape(_NAMED_REFERENCE.sub(_escape_unless_whole, text))


def _escape_unless_whole(found: re.Match[str]) -> str:
    from html.entities import html5

    return "&" if found[1] in html5 else "&amp;"


def _unescape(text: str) -> str:
    if (text := text.replace("&nbsp;", "\xa0")).count("&") == text.count("&amp;"):
        return text.replace("&amp;", "&")
    return _unescaper()(text)


@cache
def _unescaper() -> Callable[[str], str]:
    from turbohtml import unescape  # Slow to import, and many pages never need it.

    return unescape
