"""Where an element ends, as a parser would find it, without parsing the rest of the page."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from pagelet.page import tags
from pagelet.page.simd import count, find, startswith
from pagelet.page.tags import MARKUP, OPAQUE, REST, any_of, repeated

LEVELS_AT_ONCE = 7  # Deeper markup is entered tag by tag. Each level makes the pattern slower to compile.

End = Callable[[bytes, int, int], int]
"""Takes folded bytes, a place in an element's content and a limit. Gives the content's end, or else the limit."""

_ROWS_AND_ABOVE = tags.TABLE_PARTS - tags.CELLS - {b"caption"}


@cache
def _well_formed() -> Callable[[bytes, int, int], re.Match[bytes]]:
    """Passes text and the elements that have their own end tags, but for scripts and tables. The limit ends any.

    None of that can end an element around it, unless by one of `tags.enders`.
    """
    empty = any_of(tags.VOID) + REST + rb"|" + any_of(tags.SELF_CLOSING) + REST + rb"(?<=/>)"
    opening = rb"(?=[a-z])(?!" + any_of(tags.TABLE_PARTS | OPAQUE) + rb")(" + tags.NAME + rb")" + REST
    content = rb"[^<]*+"
    for level in range(LEVELS_AT_ONCE, 0, -1):
        element = opening + content + rb"(?:</\%d>|\Z)" % level
        content = rb"[^<]*+" + repeated(rb"<(?!/)(?:%b|%b|%b)[^<]*+" % (empty, element, tags.COMMENT[1:]))
    return re.compile(content).match  # type: ignore[return-value]  # It always matches.


@lru_cache(256)
def _next_tag_among(names: frozenset[bytes]) -> Callable[[bytes, int, int], re.Match[bytes] | None]:
    other = rb"<(?!/?%b)(?:/?[a-z]%b|%b|)[^<]*+" % (any_of(names), REST, tags.COMMENT[1:])
    return re.compile(rb"[^<]*+" + repeated(other) + rb"(<)(/?)(" + tags.NAME + rb")" + REST).match


@cache
def _start_tag_among(names: frozenset[bytes]) -> Callable[[bytes, int, int], object] | None:
    return re.compile(b"<" + any_of(names)).search if names else None


@lru_cache(1024)
def end_of(name: bytes) -> End:
    """Finds the end of an element of this name: at once if it holds only text, in one match if it is well formed."""
    if name in tags.VOID:
        return lambda folded, start, limit: start
    if name in OPAQUE:
        return lambda folded, start, limit: min(tags.opaque_end(name, folded, start), limit)
    closer = b"</%b>" % name
    may_close_itself = name in tags.SELF_CLOSING
    find_ender = _start_tag_among(tags.enders(name) - tags.TABLE_PARTS)

    def end(folded: bytes, start: int, limit: int) -> int:
        if may_close_itself and tags.is_empty(name, folded, start):
            return start
        at = find(folded, b"<", start, limit)
        if at < 0:
            return limit
        if startswith(folded, closer, at):
            return at
        stop = _well_formed()(folded, at, limit).end()
        if find_ender and find_ender(folded, at, stop):
            return _walk(folded, name, at, limit, leaps=False)
        if stop == limit or startswith(folded, closer, stop):
            return stop
        return _walk(folded, name, stop, limit, leaps=not find_ender and name not in _ROWS_AND_ABOVE)

    return end


def _walk(folded: bytes, name: bytes, at: int, limit: int, leaps: bool) -> int:
    """Keeps the open elements as a parser does. If it `leaps`, it passes what is well formed between them."""
    if name in tags.TABLE_PARTS:
        matter = {b"table"} if name == b"table" else _ROWS_AND_ABOVE if name in _ROWS_AND_ABOVE else tags.TABLE_PARTS
    else:
        matter = tags.STRUCTURE | {name}
    next_tag = _next_tag_among(OPAQUE | matter)
    opened = [name]
    while tag := next_tag(folded, at, limit):
        _, closing, met = tag.groups()
        at = tag.end()
        if met in OPAQUE:
            at = at if closing else tags.opaque_end(met, folded, at)
            continue
        if not closing:
            depth = tags.left_open_by_start(met, opened)
            if met in tags.CELLS and name in tags.LEFT_OPEN_IN_CELLS and b"table" not in opened:
                depth = 0
        elif (depth := tags.left_open_by_end(met, opened)) < 0 and met == b"p" and name in tags.STRUCTURE:
            continue  # A stray: no paragraph can be around this element.
        if depth <= 0:
            return tag.start(1)
        del opened[depth:]
        if not closing and depth < tags.DEEPEST and not tags.is_empty(met, folded, at):
            opened.append(met)
            if met == b"table" and name not in tags.TABLE_PARTS:
                at = _walk(folded, met, at, limit, leaps=False)
        if leaps:
            at = _well_formed()(folded, at, limit).end()
    return limit


def counted_end_of(name: bytes) -> End:
    """A guess at the end, from counting the tags of this name alone. It is several times faster, and needs checking."""
    bare, with_attributes, closer = b"<%b>" % name, b"<%b " % name, b"</%b>" % name
    nests = name not in tags.TABLE_PARTS  # Another row or cell more likely ends this one.

    def end(folded: bytes, start: int, limit: int) -> int:
        depth, at = 1, start - 1
        while (at := find(folded, closer, at + 1, limit)) >= 0:
            depth -= 1
            if not depth:
                depth = count(folded, with_attributes, start, at) + count(folded, bare, start, at)
                if not depth:
                    return at
                if not nests:
                    break
                start = at
        return limit

    return end


def children(folded: bytes, start: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """The outermost elements from `start` to `end`: each one's name, start tag, and content's start and end."""
    while tag := MARKUP.search(folded, start, end):
        start = tag.end()
        closing, name = tag.groups()
        if name and not closing:
            stop = end_of(name)(folded, start, end)
            yield name, tag.start(), start, stop
            start = stop + len(name) + 3 if startswith(folded, b"</%b>" % name, stop) else stop
