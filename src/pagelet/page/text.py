"""Converts a page's bytes to visible text, decoding character references (HTML Standard, section 13.2.5.72)."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import unescape
from html.entities import html5

from pagelet.page import tags
from pagelet.page.byte_search import count, translate
from pagelet.page.displayed import displayed_markup, may_differ

LONGEST_REFERENCE = 1000  # Characters in a reference. Python refuses to read a number of a few thousand digits.

_REFERENCE = re.compile(rf"(&#?[0-9a-zA-Z]{{1,{LONGEST_REFERENCE}}}[;=]?)")
_NOT_AMP_OR_PARAMETER = re.compile(r"&(?!amp;|[0-9a-zA-Z]++=)")
_unescape = lru_cache(1024)(unescape)
MAX_NESTED_TEMPLATES = 3  # In a value. The text of deeper ones may show.

_TAG_OPEN = ord("<")
_ZERO_WIDTH = "\u200b\u200e\u200f\ufeff\xad\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_BLANK = re.compile(f"[\\s{_ZERO_WIDTH}]+")


def unescape_text(text: str) -> str:
    parts = _REFERENCE.split(text.replace("&nbsp;", "\xa0"))
    parts[1::2] = map(_unescape, parts[1::2])
    return "".join(parts)


def unescape_attribute(text: str) -> str:
    """Unlike in text, a name must be whole, so `&copy=1` stays as it is."""
    if not _NOT_AMP_OR_PARAMETER.search(text):
        return text.replace("&amp;", "&")
    return _REFERENCE.sub(_unescape_whole_name, text)


def _unescape_whole_name(found: re.Match[str]) -> str:
    reference = found[0]
    return _unescape(reference) if reference[1] == "#" else html5.get(reference[1:], reference)


def tidy(text: str) -> str:
    """Collapses each run of white space to one space, and removes zero-width characters."""
    text = text.strip()
    if text.isprintable() and "  " not in text:  # The space is the only printable white space.
        return text
    if not text.isascii():
        for character in _ZERO_WIDTH:
            text = text.replace(character, "")
    return " ".join(text.split())


def squeeze(text: str) -> str:
    """Removes all white space. An example is compared with a page in this form."""
    return _BLANK.sub("", text)


def plain_text(source: bytes) -> str:
    """The text of bytes that hold no markup."""
    return tidy(_untidy_text(source, has_markup=False))


def full_text(source: bytes) -> str:
    """The text of any markup. Inline tags, comments and scripts are removed; other tags become a space."""
    return tidy(_untidy_text(source))


def markup_text(source: bytes) -> str:
    """The text as a reader sees it: `full_text` without hidden elements, and with a mark before raised cents."""
    return tidy(_untidy_text(displayed_markup(source) if _TAG_OPEN in source and may_differ(source) else source))


def read_texts(sources: list[bytes]) -> list[str]:
    """The `markup_text` of each source."""
    joined = b"\0".join(sources)
    if _TAG_OPEN in joined and may_differ(joined):
        sources = list(map(displayed_markup, sources))
        joined = b"\0".join(sources)
    return _tidied(_read_batch(_untidy_text, sources, joined))


def attribute_texts(sources: list[bytes]) -> list[str]:
    return _tidied(hrefs(sources))


def hrefs(sources: list[bytes]) -> list[str]:
    """The attributes' values, with white space removed only at their ends."""
    return _read_batch(attribute_text, sources, b"\0".join(sources))


def _read_batch(read: Callable[[bytes], str], sources: list[bytes], joined: bytes) -> list[str]:
    """Decodes the sources in one call, unless one contains the separator or leaves a tag or comment open."""
    if count(joined, b"\0") != len(sources) - 1 or len(texts := read(joined).split("\0")) != len(sources):
        texts = list(map(read, sources))
    return list(map(str.strip, texts))


def _tidied(texts: list[str]) -> list[str]:
    whole = "".join(texts)
    return texts if "  " not in whole and whole.isprintable() else list(map(tidy, texts))


def _untidy_text(source: bytes, has_markup: bool = True) -> str:
    text = (_without_markup(source) if has_markup and _TAG_OPEN in source else source).decode("utf-8", "replace")
    return unescape_text(text) if "&" in text else text


def _without_markup(source: bytes) -> bytes:
    parts = _split_at_markup()(translate(source, tags.SPACES))
    parts[1::2] = map(_gap, parts[1::2])
    return b"".join(parts)


@lru_cache(1024)
def _gap(name: bytes | None) -> bytes:
    return b" " if name and name.lower() in tags.BREAKS else b""


@cache
def _split_at_markup() -> Callable[[bytes], list[bytes]]:
    """Gives the texts, and between them the tags' names or None."""
    template = _opaque_pattern(b"template")
    for _ in range(MAX_NESTED_TEMPLATES):
        template = _opaque_pattern(b"template", inner=template + rb"(?:</[^>]*+>)?[^<]*+|")
    script = rb"(?=[inst])(?:%b)" % b"|".join([template, *map(_opaque_pattern, sorted(tags.OPAQUE - {b"template"}))])
    tag = rb"/?(%b)(?:>|%b)" % (tags.NAME, tags.REST)
    return re.compile(b"<(?:%b)" % b"|".join([script, tag, tags.COMMENT[1:], tags.DECLARATION[1:]]), re.I).split


def _opaque_pattern(name: bytes, inner: bytes = b"") -> bytes:
    """A pattern for an `OPAQUE` element, from its name up to its end tag."""
    if name == b"script":
        return tags.any_of({name}) + tags.REST + tags.SCRIPT_DATA
    name = tags.any_of({name})
    return name + tags.REST + rb"[^<]*+" + tags.repeated(rb"<(?:%b(?!/%b)[^<]*+)" % (inner, name))


def attribute_text(source: bytes) -> str:
    """An attribute's value, with its white space as it is."""
    text = source.decode("utf-8", "replace")
    return unescape_attribute(text) if "&" in text else text
