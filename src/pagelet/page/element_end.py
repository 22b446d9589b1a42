"""Where an element ends, as a parser would find it, without parsing the rest of the page."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from pagelet.page import tags
from pagelet.page.page import Page
from pagelet.page.simd import count, find, startswith
from pagelet.page.tags import OPAQUE, REST, any_of, repeated

LEVELS_AT_ONCE = 10  # Deeper markup is entered tag by tag. Each level makes the pattern slower to compile.

End = Callable[[Page, int, int], int]
"""Takes a page, a place in an element's content and a limit. Gives the content's end, or else the limit."""
Child = tuple[bytes, int, int, int]
"""An element's name, where its start tag begins, and where its content starts and ends."""

_NO_START_TAG = rb"<(?![a-z])(?:/[a-z]%b|%b|%b|)[^<]*+" % (REST, tags.COMMENT[1:], tags.DECLARATION[1:])
_NEXT_START_TAG = re.compile(rb"[^<]*+%b<(%b)%b" % (repeated(_NO_START_TAG), tags.NAME, REST)).match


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


@cache
def _next_tag_among(names: frozenset[bytes] | None) -> Callable[[bytes, int, int], re.Match[bytes] | None]:
    wanted = any_of(names) if names else rb"[a-z]"
    other = rb"<(?!/?%b)(?:/?[a-z]%b|%b|)[^<]*+" % (wanted, REST, tags.COMMENT[1:])
    return re.compile(rb"[^<]*+" + repeated(other) + rb"(<)(/?)(" + tags.NAME + rb")" + REST).match


@cache
def _start_tag_among(names: frozenset[bytes]) -> Callable[[bytes, int, int], object] | None:
    return re.compile(b"<" + any_of(names)).search if names else None


@lru_cache(1024)
def end_of(name: bytes) -> End:
    """Finds the end of an element of this name: at once if it holds only text, in one match if it is well formed."""
    if name in tags.VOID:
        return lambda page, start, limit: start
    if name in tags.ENDLESS:
        return lambda page, start, limit: limit
    if name in OPAQUE:
        return lambda page, start, limit: min(tags.opaque_end(name, page.folded, start), limit)
    if name in tags.TABLE_PARTS:
        return _table_end if name == b"table" else _table_part_end(name)
    closer = b"</%b>" % name
    may_close_itself = name in tags.SELF_CLOSING
    find_ender = _start_tag_among(tags.enders(name) - tags.TABLE_PARTS)

    def end(page: Page, start: int, limit: int) -> int:
        folded = page.folded
        if may_close_itself and tags.is_empty(name, folded, start):
            return start
        at = find(folded, b"<", start, limit)
        if at < 0:
            return limit
        if startswith(folded, closer, at):
            return at
        stop = _well_formed()(folded, at, limit).end()
        if find_ender and find_ender(folded, at, stop):
            return _walk(page, name, at, limit, leaps=False)
        if stop == limit or startswith(folded, closer, stop):
            return stop
        return _walk(page, name, stop, limit, leaps=not find_ender)

    return end


def _table_end(page: Page, start: int, limit: int) -> int:
    """Nothing but its own end tag ends a table, so only the tables in it have to be seen."""
    folded, at, depth = page.folded, start, 1
    while (hit := find(folded, b"table", at, limit)) >= 0:
        at = hit + len(b"table")
        tag = hit - 2 if startswith(folded, b"</", hit - 2) else hit - 1
        if tag < start or not startswith(folded, b"<", tag) or folded[at : at + 1] not in b" />":
            continue
        if hidden := page.markup_context.until(start, tag):
            start = at = hidden
            continue
        start = tag
        depth += 1 if tag == hit - 1 else -1
        if not depth:
            return tag
    return limit


def _table_part_end(name: bytes) -> End:
    """Its end tag is the first one outside inner tables, unless a sign that it may have been left open comes first."""
    if name in tags.ROW_GROUPS:
        sibling, signs = b"<tbody", [b"</table", b"<thead", b"<tfoot"]
    else:
        sibling, signs = b"<" + name, [b"</table", b"<tbody", b"<tfoot"] if name == b"tr" else [b"<t", b"</t"]
    closer = b"</%b>" % name

    def end(page: Page, start: int, limit: int) -> int:
        folded, bound = page.folded, -1
        while start < limit:
            if bound < start:
                if (bound := find(folded, sibling, start, limit)) < 0:
                    bound = limit
                close = find(folded, closer, start, bound)
            inner = find(folded, b"<table", start, bound if close < 0 else close)
            stop = inner if inner >= 0 else close
            if stop < start or page.markup_context.until(start, stop) or startswith(folded, b"<table-", stop):
                return _walk(page, name, start, limit, leaps=False)
            for sign in signs:
                if find(folded, sign, start, stop) >= 0:
                    return _walk(page, name, start, limit, leaps=False)
            if inner < 0:
                return close
            start = tags.tag_end(folded, _table_end(page, tags.tag_end(folded, inner), limit))
        return limit

    return end


def _walk(page: Page, name: bytes, at: int, limit: int, leaps: bool) -> int:
    """Keeps the open elements as a parser does. If it `leaps`, it passes what is well formed between them."""
    if name in tags.TABLE_PARTS:
        matter = tags.ROW_GROUPS | {b"table", name} if name == b"tr" or name in tags.ROW_GROUPS else tags.TABLE_PARTS
    else:
        matter = tags.STRUCTURE | {name}
    # A page may make up any number of names, and a pattern for each would be slow to compile.
    is_usual = name in tags.STRUCTURE or name in tags.LEFT_OPEN_IN_CELLS
    folded, opened, next_tag = page.folded, [name], _next_tag_among(OPAQUE | matter if is_usual else None)
    while tag := next_tag(folded, at, limit):
        _, closing, met = tag.groups()
        at = tag.end()
        if met in OPAQUE and not closing:
            at = tags.opaque_end(met, folded, at)
        if met not in matter:
            continue
        if not closing:
            depth = tags.left_open_by_start(met, opened)
            if met in tags.CELLS and name in tags.LEFT_OPEN_IN_CELLS:
                depth = 0
        elif (depth := tags.left_open_by_end(met, opened)) < 0 and met == b"p" and name in tags.STRUCTURE:
            continue  # A stray: no paragraph can be around this element.
        if depth <= 0:
            return tag.start(1)
        del opened[depth:]
        if not closing and met == b"table":
            at = tags.tag_end(folded, _table_end(page, at, limit))
        elif not closing and depth < tags.DEEPEST and not tags.is_empty(met, folded, at):
            opened.append(met)
        if leaps and at < limit:
            at = _well_formed()(folded, at, limit).end()
    return limit


def counted_end_of(name: bytes) -> End:
    """A guess at the end, from counting the tags of this name alone. It is several times faster, and needs checking."""
    closer = b"</%b>" % name
    # Only a short name begins other names, as in `<li` and `<link`.
    opener, bare = (b"<" + name, b"") if len(name) > 2 else (b"<%b " % name, b"<%b>" % name)

    def end(page: Page, start: int, limit: int) -> int:
        folded, depth, at = page.folded, 1, start - 1
        while (at := find(folded, closer, at + 1, limit)) >= 0:
            depth -= 1
            if not depth:
                depth = count(folded, opener, start, at) + (count(folded, bare, start, at) if bare else 0)
                if not depth:
                    return at
                start = at
        return limit

    return end


def children(page: Page, start: int, end: int) -> Iterator[Child]:
    """The outermost elements from `start` to `end`."""
    folded = page.folded
    while tag := _NEXT_START_TAG(folded, start, end):
        name, start = tag[1], tag.end()
        at = find(folded, b"<", start, end)
        is_plain = at >= 0 and startswith(folded, b"</%b>" % name, at)
        stop = at if is_plain and name not in tags.VOID else end_of(name)(page, start, end)
        yield name, tag.start(1) - 1, start, stop
        start = stop
