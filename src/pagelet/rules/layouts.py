"""Describes an item's layout as patterns, with empty groups at the offsets of its values.

A layout is the sequence of the tags that the rules depend on. The patterns match only items with that sequence, so they
find what the matcher would.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.rules.language import StartTag
from pagelet.rules.matcher import Span
from pagelet.rules.tag_dependencies import TagDependency
from pagelet.rules.token_search import TagFinder

MAX_TAGS_AND_ATTRIBUTES = 2000  # In an item that gets a layout.
LONGEST_SPELLED_COMMENT = 24  # Bytes.

_TEXT = rb"[^<]*+"
_MARK = b"()"
_COMMENT = b"!"  # Stands for comments among the names of a gap.


class Mark(NamedTuple):
    """An offset to report. If one tag ends and another begins there, `follows` ties it to the first."""

    offset: int
    follows: bool


class Piece(NamedTuple):
    """A tag that matters with the text after it, and the gap before it: the other tags and the comments."""

    gap: bytes
    gap_names: frozenset[bytes]
    spelled: bytes  # With the tag's own attributes, which is the fastest pattern.
    loose: bytes  # With any attributes that have the same effect on the rules.
    marks: int  # How many groups each of the two has.


class Layout(NamedTuple):
    pieces: list[Piece]
    order: tuple[int | None, ...]  # For each mark that was asked for, its place among the groups.


def any_gap(names: frozenset[bytes]) -> bytes:
    """A pattern for any number of tags of these names."""
    choices = [rb"</?" + tags.any_of(names - {_COMMENT}) + tags.REST] if names - {_COMMENT} else []
    choices += [tags.COMMENT] if _COMMENT in names else []
    return tags.repeated(rb"(?:%b)%b" % (b"|".join(choices), _TEXT))


def layout_of(
    page: Page, item: Span, ending: bytes, dependencies: Sequence[TagDependency], marks: Sequence[Mark | None]
) -> Layout | None:
    """None if the item's markup is too long or too broken. `ending` is the pattern for what follows its content.

    A mark of None is reported as the item's first offset.
    """
    folded, ordered = page.folded, sorted({mark for mark in marks if mark}, key=lambda mark: (mark[0], not mark[1]))
    if sum(folded.count(sign, item.opening, item.end) for sign in (b"<", b"=")) > MAX_TAGS_AND_ATTRIBUTES:
        return None
    pending = set(ordered)

    def marked(offset: int, follows: bool) -> bytes:
        is_marked = Mark(offset, follows) in pending
        pending.discard(Mark(offset, follows))
        return _MARK if is_marked else b""

    opening = marked(item.start, True) + _TEXT if item.tag < 0 else b""
    pieces = [Piece(b"", frozenset(), opening, opening, len(ordered) - len(pending))]
    gap, gap_names, at = b"", set[bytes](), item.opening
    while (start := folded.find(b"<", at, item.end)) >= 0:
        if not (markup := tags.MARKUP.match(folded, start)) or (at := markup.end()) > item.end or at == len(folded):
            return None
        closing, name = markup.groups()
        if not name and markup[0].startswith(b"<!--"):
            gap += (re.escape(markup[0]) if at - start <= LONGEST_SPELLED_COMMENT else tags.COMMENT) + _TEXT
            gap_names.add(_COMMENT)
            continue
        around = [need for need in dependencies if need.first <= start <= need.last and name in (need.names or (name,))]
        if name and not around and name not in tags.OPAQUE and start != item.tag:
            gap += _tag_pattern(markup, (), marked) + _TEXT
            gap_names.add(name)
            continue
        tests = {need.token: None for need in around if isinstance(need.token, StartTag) and need.token.attribute}
        unmarked = len(pending)
        before, inner_marks = marked(start, False), len(pending)
        spelled = _tag_pattern(markup, tests, marked) if name else re.escape(markup[0])
        if name and not closing and (tests or len(pending) < inner_marks):
            inside = [mark for mark in ordered if start < mark.offset < at]
            loose = _tag_pattern(markup, tests, lambda *mark: _MARK * (mark in inside), page)  # noqa: B023
        else:
            loose = b"<" + closing + tags.any_of({name}) + tags.REST if name else spelled
        after = (b"(?<=/>)" if tags.is_empty(name, folded, at) else b"(?<!/>)") if name in tags.SELF_CLOSING else b""
        after += marked(at, True)
        if name in tags.OPAQUE and not closing:
            if any(need.first == at and (need.token or not need.names) for need in dependencies):
                return None  # A rule searches in its content, which the pattern takes for text.
            at = tags.opaque_end(name, folded, at)
            after += tags.SCRIPT_DATA if name == b"script" else _opaque_content(name)
        else:
            after += _TEXT
        spelled, loose = before + spelled + after, before + loose + after
        pieces.append(Piece(gap, frozenset(gap_names), spelled, loose, unmarked - len(pending)))
        gap, gap_names = b"", set()
    last_mark = marked(item.end, False)
    pieces.append(Piece(gap, frozenset(gap_names), last_mark + ending, last_mark + ending, len(last_mark) // 2))
    if pending or at > item.end:
        return None
    return Layout(pieces, tuple(mark and ordered.index(mark) for mark in marks))


def _opaque_content(name: bytes) -> bytes:
    return _TEXT + tags.repeated(rb"<(?!/?%b)%b" % (tags.any_of({name}), _TEXT))


def _tag_pattern(
    tag: re.Match[bytes], tests: Iterable[StartTag], marked: Callable[[int, bool], bytes], page: Page | None = None
) -> bytes:
    """The tag with any attribute values. A tested value stays as it is or, given the page, keeps its tests' results."""
    folded, pattern, at = tag.string, b"", tag.start()
    for attribute in tags.ATTRIBUTE.finditer(folded, tag.end(2), tag.end() - 1):
        if attribute[1].startswith(b"="):  # `tags.REST` reads quotes after it in another way.
            break
        if (group := attribute.lastindex or 1) == 1 or (group == 4 and not attribute[group]):
            continue
        start, end = attribute.span(group)
        stop = (b'"', b"'", b" >")[group - 2]
        value = (b"" if group < 4 else rb"""(?!["' >])""") + rb"[^%b]*+" % stop
        tested = [
            TagFinder(test) for test in tests if test.operator and test.attribute.lower().encode() == attribute[1]
        ]
        if tested and page and not any(set(stop.strip()) & set(test.value) for test in tested):
            value = b"".join(_same_result(test, stop, test.match(page, tag.start()) >= 0) for test in tested) + value
        elif tested:
            value = re.escape(attribute[group])
        pattern += re.escape(folded[at:start]) + marked(start, True) + value + marked(end, False)
        at = end
    return pattern + re.escape(folded[at : tag.end()])


def _same_result(test: TagFinder, stop: bytes, fits: bool) -> bytes:
    """A lookahead at the start of a value that ends before one of the bytes in `stop`."""
    return (b"(?=%b)" if fits else b"(?!%b)") % b"".join(_value_test(test, stop))


def _value_test(test: TagFinder, stop: bytes) -> Iterator[bytes]:
    space = tags.NEVER if b" " in stop else b" "
    if test.operator == "^=":
        yield space.join(map(re.escape, test.value.split(b" ")))
    elif test.operator == "=":
        yield b"%b*+%b%b*+[%b]" % (space, (space + b"++").join(map(re.escape, test.words)), space, stop)
    else:
        yield from (b"(?=(?:[^ %b]*+%b)*?%b[ %b])" % (stop, space, re.escape(word), stop) for word in test.words)
