"""What a parser would know about one place in a page, found without parsing the rest of it."""

import re
from collections.abc import Iterator
from functools import cache

from pagelet.page import tags
from pagelet.page.simd import find, rfind
from pagelet.page.tags import MARKUP, OPAQUE, TAG

LONGEST_ATTRIBUTE = 16_384  # Markup further than this into an attribute's value is taken for real.

_HIDERS = ((b"<!--", b"-->"), (b"<script", b"</script"), (b"<style", b"</style"), (b"<te", b"</te"))
_HIDER = re.compile(rb"<(?:!--|(" + b"|".join(sorted(OPAQUE)) + rb")(?=[ />]))")
_LEFT_OPEN_IN_CELLS = tags.names("a b big center div em font i p small span strong u")
_QUOTES = ((b'="', b'"'), (b"='", b"'"))


def hidden_until(folded: bytes, start: int, at: int) -> int:
    """The end of the comment, script or tag that hides `at`, read from `start` on; 0 if nothing does."""
    for opener, closer in _HIDERS:
        opened = rfind(folded, opener, start, at)
        if opened >= 0 and find(folded, closer, opened, at) < 0:
            if end := _hider_end(folded, start, at):
                return end
            break
    tag = quoting_tag(folded, start, at)
    return tag.end() if tag else 0


def _hider_end(folded: bytes, start: int, at: int) -> int:
    """Walks forward, since a comment may hold a script's start tag and a script a comment's."""
    while start <= at and (hider := _HIDER.search(folded, start, at)):
        if tag := quoting_tag(folded, start, hider.start()):
            start = tag.end()
        elif opening := MARKUP.match(folded, hider.start()):
            start = tags.opaque_end(hider[1], folded, opening.end()) if hider[1] else opening.end()
    return start if start > at else 0


def quoting_tag(folded: bytes, start: int, at: int) -> re.Match[bytes] | None:
    """The tag that has `at` inside a quoted value."""
    floor = at - LONGEST_ATTRIBUTE if at - start > LONGEST_ATTRIBUTE else start
    for opener, quote in _QUOTES:
        opened = rfind(folded, opener, floor, at)
        if opened >= 0 and find(folded, quote, opened + 2, at) < 0:
            for _ in range(64):  # Earlier values of the same tag may hold markup too.
                if (opened := rfind(folded, b"<", floor, opened)) < 0:
                    break
                if (tag := TAG.match(folded, opened)) and tag.end() > at:
                    return tag
    return None


@cache
def _next_tag_that_matters(name: bytes) -> re.Pattern[bytes]:
    """Skips, in one match, all that can neither nest in an element of this name nor end it."""
    matter = (tags.TABLE_PARTS if name in tags.TABLE_PARTS else tags.STRUCTURE) | OPAQUE | {name}
    wanted = b"|".join(re.escape(one) for one in sorted(matter))
    skipped = rb"<(?!/?(?:" + wanted + rb")[ />])(?:/?[a-z]" + tags.REST + rb"|" + tags.COMMENT[1:] + rb"|)"
    return re.compile(rb"[^<]*+(?:" + skipped + rb"[^<]*+)*+(<)(/?)(" + tags.NAME + rb")" + tags.REST)


def element_end(folded: bytes, name: bytes, start: int, limit: int) -> int:
    """Where the content of the `name` element that is open at `start` ends; `limit` if it is open still."""
    at = find(folded, b"<", start, limit)
    if at < 0:
        return limit
    if folded.startswith(b"</%b>" % name, at):
        return at
    if name in OPAQUE:
        return min(tags.opaque_end(name, folded, at), limit)
    next_tag = _next_tag_that_matters(name).match
    opened = [name]
    while tag := next_tag(folded, at, limit):
        _, closing, met = tag.groups()
        at = tag.end()
        if closing:
            depth = len(opened) - 1 if opened[-1] == met else tags.left_open_by_end(met, opened)
            if depth < 0 and (met in OPAQUE or (met == b"p" and name in tags.STRUCTURE)):
                continue  # A stray: neither can be around this element.
        elif met in OPAQUE:
            at = tags.opaque_end(met, folded, at)
            continue
        else:
            depth = tags.left_open_by_start(met, opened) if met in tags.ENDING_OTHERS else len(opened)
            if met in tags.CELLS and name in _LEFT_OPEN_IN_CELLS and b"table" not in opened:
                depth = 0
        if depth <= 0:
            return tag.start(1)
        del opened[depth:]
        if not closing and depth < tags.DEEPEST:
            opened.append(met)
    return limit


def children(folded: bytes, start: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """The outermost elements from `start` to `end`: each one's name, start tag, and content's start and end."""
    while tag := MARKUP.search(folded, start, end):
        start = tag.end()
        if tag[2] and not tag[1]:
            stop = start if tags.is_empty(tag[2], folded, start) else element_end(folded, tag[2], start, end)
            yield tag[2], tag.start(), start, stop
            start = stop
