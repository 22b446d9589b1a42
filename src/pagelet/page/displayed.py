"""Where the text that a browser displays differs from the source: hidden elements, raised cents, masked e-mail."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from html import escape, unescape

from pagelet.page import tags
from pagelet.page.byte_search import find, translate
from pagelet.page.semantics import HIDING_WORDS, hides

_RAISING_WORDS = (b"<sup", b"cents", b"decimal", b"fraction")
# An icon's name and description, and the text for browsers that lack an element.
_UNSHOWN = tags.names("title desc audio video canvas")
_HIDING_WORDS = (*HIDING_WORDS, *(b"<" + name for name in sorted(_UNSHOWN)))
_WORDS = _HIDING_WORDS + _RAISING_WORDS
_RAISED = re.compile(
    rb"""<(?:sup(?: [^<>]*+)?|\w+ [^<>]*?class=["']?[^<>="']*?(?:cents|decimal|fraction)[^<>]*+)> *+(?=\d\d(?!\d))"""
)
_WHOLE_PART = re.compile(rb"(?<![\d.,])(\d+|\d{1,3}(?:([.,])\d{3})+)((?: |</\w+>)*+)\Z")
_CODE = rb"((?:[0-9a-fA-F]{2}){2,400})"
_MASKED_TEXT = re.compile(rb"(data-cfemail=[\"']?" + _CODE + rb"[^<>]{0,400}>)[^<]*+")
_MASKED_HREF = re.compile(rb"/cdn-cgi/l/email-protection#(?<=[\"'].{28})" + _CODE)
EMAIL_PLACEHOLDER = re.compile(r"\[email\sprotected]")
_MAX_CACHED = 30_000  # Bytes.
_NEAR = 120  # Bytes around raised digits in which to look for the whole part and a currency sign.


def may_differ(source: bytes) -> bool:
    """A fast test, which is false for most markup."""
    folded = translate(source, tags.FOLD)
    for word in _WORDS:  # noqa: SIM110 - a generator would double the time
        if find(folded, word) >= 0:
            return True
    return False


def displayed_markup(source: bytes) -> bytes:
    """The markup without the content of hidden elements, and with a decimal mark before raised cents."""
    return (_cached_edit if len(source) < _MAX_CACHED else _edit)(source)


def _edit(source: bytes) -> bytes:
    for edits in (_hidden_elements, raised_cents):
        parts, at = list[bytes](), 0
        for start, end, replacement in edits(translate(source, tags.FOLD)):
            parts += source[at:start], replacement
            at = end
        source = b"".join([*parts, source[at:]])
    return source


_cached_edit = lru_cache(256)(_edit)  # Learning reads the same spans with many rules.


def _hidden_elements(folded: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The content of each outermost one, as a range with an empty replacement."""
    at = 0
    if not any(word in folded for word in _HIDING_WORDS):
        return
    while tag := tags.MARKUP.search(folded, at):
        closing, name = tag.groups()
        at = tags.opaque_end(name, folded, tag.end()) if name in tags.OPAQUE and not closing else tag.end()
        if name and not closing and not tags.is_empty(name, folded, at) and is_hiding_tag(tag[0]):
            at = _content_end(name, folded, at)
            yield tag.end(), at, b""


@lru_cache(1024)
def is_hiding_tag(tag: bytes) -> bool:
    if tags.name_at(tag, 0) in _UNSHOWN:
        return True
    if not any(word in tag for word in HIDING_WORDS):
        return False
    found = reversed(tags.ATTRIBUTE.findall(tag.partition(b" ")[2]))  # The first of two attributes counts.
    return hides({name.decode("latin-1"): b"".join(values).decode("latin-1") for name, *values in found})


def _content_end(name: bytes, folded: bytes, at: int) -> int:
    opened = [name]
    while tag := tags.MARKUP.search(folded, at):
        at = tag.end()
        closing, inner = tag.groups()
        if not inner:
            continue
        depth = tags.left_open_by_end(inner, opened) if closing else tags.left_open_by_start(inner, opened)
        if depth <= 0:
            return tag.start()
        del opened[depth:]
        if not closing and inner in tags.OPAQUE:
            at = tags.opaque_end(inner, folded, at)
        if not closing and not tags.is_empty(inner, folded, at) and len(opened) < tags.DEEPEST:
            opened.append(inner)
    return len(folded)


def raised_cents(folded: bytes) -> Iterator[tuple[int, int, bytes]]:
    """For each price such as `$12<sup>10</sup>`, the range between its two parts and the decimal mark that it means."""
    for raised in _RAISED.finditer(folded) if any(word in folded for word in _RAISING_WORDS) else ():
        start, end = raised.span()
        whole = _WHOLE_PART.search(folded, max(0, start - _NEAR), start)
        # A power of two or of ten is written in the same way.
        if whole and (whole[1] not in (b"2", b"10") or _has_currency_sign(folded[max(0, start - _NEAR) : end + _NEAR])):
            yield whole.end(1), end, b"," if whole[2] == b"." else b"."


def _has_currency_sign(source: bytes) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in unescape(source.decode(errors="replace")))


def unmasked(data: bytes) -> bytes:
    """Restores the e-mail addresses that Cloudflare masks, as its script does in a browser."""
    if find(data, b"-cf") < 0:  # `data-cf…` is on each masked text and on the script, and `data-` is everywhere.
        return data
    if find(data, b"data-cfemail") >= 0:
        data = _MASKED_TEXT.sub(lambda found: found[1] + _decoded(found[2]), data)
    if find(data, b"email-protection#") >= 0:
        data = _MASKED_HREF.sub(lambda found: b"mailto:" + _decoded(found[1]), data)
    return data


def _decoded(code: bytes) -> bytes:
    """The code is hexadecimal: a key byte, then each byte of the text XOR the key."""
    key, *masked = bytes.fromhex(code.decode())
    return escape(bytes(byte ^ key for byte in masked).decode(errors="replace")).encode()
