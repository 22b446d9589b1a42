"""Finds where an element ends, as a parser would, without parsing the rest of the page."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from pagelet.page import tags
from pagelet.page.byte_search import find, rfind, startswith
from pagelet.page.page import Page
from pagelet.page.tags import OPAQUE, REST, any_of, repeated

LEVELS_AT_ONCE = 10  # Deeper markup is entered tag by tag. Each level makes the pattern slower to compile.
LONGEST_HEADING = 5000  # Bytes.

End = Callable[[Page, int, int], int]
"""Takes a page, an offset in an element's content and a limit. Returns the content's end, or else the limit."""
Child = tuple[bytes, int, int, int]
"""An element's name, where its start tag begins, and where its content starts and ends."""

_NO_START_TAG = rb"<(?![a-z])(?:/[a-z]%b|%b|%b|)[^<]*+" % (REST, tags.COMMENT[1:], tags.DECLARATION[1:])
_NEXT_START_TAG = re.compile(rb"[^<]*+%b<(%b)%b" % (repeated(_NO_START_TAG), tags.NAME, REST)).match


@cache
def _well_formed() -> Callable[[bytes, int, int], re.Match[bytes]]:
    """Matches text and elements that have their own end tags, except scripts and tables. The limit ends any element.

    None of that can end an enclosing element, unless it has one of `tags.enders`.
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
            return _walk(page, name, at, limit, skip_well_formed=False)
        if stop == limit or startswith(folded, closer, stop):
            return stop
        return _walk(page, name, stop, limit, skip_well_formed=not find_ender)

    return end


def _table_end(page: Page, start: int, limit: int) -> int:
    """Only its own end tag ends a table, so only nested tables have to be tracked."""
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
    """Uses the first end tag outside nested tables, unless an earlier tag suggests that the element was left open."""
    if name in tags.ROW_GROUPS:
        sibling, warning_tags = b"<tbody", [b"</table", b"<thead", b"<tfoot"]
    else:
        sibling, warning_tags = b"<" + name, [b"</table", b"<tbody", b"<tfoot"] if name == b"tr" else [b"<t", b"</t"]
    closer = b"</" + name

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
                return _walk(page, name, start, limit, skip_well_formed=False)
            for warning_tag in warning_tags:
                if find(folded, warning_tag, start, stop) >= 0:
                    return _walk(page, name, start, limit, skip_well_formed=False)
            if inner < 0:
                is_whole = startswith(folded, b">", close + len(closer))
                return close if is_whole else _walk(page, name, start, limit, skip_well_formed=False)
            start = tags.tag_end(folded, _table_end(page, tags.tag_end(folded, inner), limit))
        return limit

    return end


@lru_cache(1024)
def names_deciding_end(name: bytes) -> frozenset[bytes]:
    """Only tags of these names can change where such an element ends."""
    if name not in tags.TABLE_PARTS:
        return tags.STRUCTURE | {name}
    return tags.ROW_GROUPS | {b"table", name} if name == b"tr" or name in tags.ROW_GROUPS else tags.TABLE_PARTS


def _walk(page: Page, name: bytes, at: int, limit: int, skip_well_formed: bool) -> int:
    """Tracks the open elements as a parser does. With `skip_well_formed`, it skips well-formed markup between them."""
    relevant = names_deciding_end(name)
    # A page may make up any number of names, and a pattern for each would be slow to compile.
    is_usual = name in tags.STRUCTURE or name in tags.LEFT_OPEN_IN_CELLS
    folded, opened, next_tag = page.folded, [name], _next_tag_among(OPAQUE | relevant if is_usual else None)
    while tag := next_tag(folded, at, limit):
        _, closing, tag_name = tag.groups()
        at = tag.end()
        if tag_name in OPAQUE and not closing:
            at = tags.opaque_end(tag_name, folded, at)
        if tag_name not in relevant:
            continue
        if not closing:
            depth = tags.left_open_by_start(tag_name, opened)
            if tag_name in tags.CELLS and name in tags.LEFT_OPEN_IN_CELLS:
                depth = 0
        elif (depth := tags.left_open_by_end(tag_name, opened)) < 0 and tag_name == b"p" and name in tags.STRUCTURE:
            continue  # A stray end tag: no paragraph can enclose this element.
        elif depth < 0 and tag_name in tags.HEADINGS and _is_closed(folded, tag_name, tag.start(1)):
            continue
        if depth <= 0:
            return tag.start(1)
        del opened[depth:]
        if not closing and tag_name == b"table":
            at = tags.tag_end(folded, _table_end(page, at, limit))
        elif not closing and depth < tags.DEEPEST and not tags.is_empty(tag_name, folded, at):
            opened.append(tag_name)
        if skip_well_formed and at < limit:
            at = _well_formed()(folded, at, limit).end()
    return limit


def _is_closed(folded: bytes, name: bytes, at: int) -> bool:
    """Whether the nearest earlier tag of this name is an end tag, so that another one here is stray."""
    start = max(0, at - LONGEST_HEADING)
    return rfind(folded, b"</" + name, start, at) > rfind(folded, b"<" + name, start, at)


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
