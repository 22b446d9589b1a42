"""Describes an item's layout as patterns, with empty groups at the offsets of its values.

A layout is the sequence of the tags and labels that the rules depend on. The patterns match only items with that
sequence, so they find what the matcher would.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.rules.language import StartTag, Words
from pagelet.rules.matcher import Span
from pagelet.rules.rule_dependencies import Dependencies, TagDependency
from pagelet.rules.token_search import SPACES, TagFinder

MAX_TAGS_AND_ATTRIBUTES = 2000  # In an item that gets a layout.
LONGEST_LAYOUT = 80_000  # Bytes of its patterns.
LONGEST_SPELLED_COMMENT = 24  # Bytes.

_TEXT = rb"[^<]*+"
_COMMENT = b"!"  # Stands for comments among the names of a gap.
_UNQUOTED = 4
_VALUE_ENDS = {2: b'"', 3: b"'", _UNQUOTED: b" >"}  # By the group of `tags.ATTRIBUTE` that has the value.


class OffsetMark(NamedTuple):
    """An offset to report. Other items may have text there: a start stays before it, and an end goes after it."""

    offset: int
    is_end: bool


class SkippedMarkup(NamedTuple):
    """Tags and comments that do not matter, each with the text after it."""

    spelled: bytes = b""
    names: frozenset[bytes] = frozenset()
    text: bytes = _TEXT

    def merged(self, other: "SkippedMarkup") -> "SkippedMarkup":
        """If they differ, it takes any number of the tags of both."""
        if self.spelled == other.spelled:
            return self
        names, text = self.names | other.names, self.text if self.names else other.text
        choices = [rb"</?" + tags.any_of(names - {_COMMENT}) + tags.REST] if names - {_COMMENT} else []
        choices += [tags.COMMENT] if _COMMENT in names else []
        return SkippedMarkup(tags.repeated(rb"(?:%b)%b" % (b"|".join(choices), text)), names, text)


class Piece(NamedTuple):
    """A tag that matters, with the gap before it and the text after it."""

    gap: SkippedMarkup
    spelled: bytes  # With the tag's own attributes, which is the fastest pattern.
    loose: bytes  # With any attributes that have the same effect on the rules.
    marks: int  # How many groups each of the two has.


class ItemLayout(NamedTuple):
    pieces: list[Piece]
    order: tuple[int | None, ...]  # For each mark that was asked for, its place among the groups.


class _NoLayoutError(Exception):
    """No pattern of a bounded length would find what the matcher finds."""


def layout_of(
    page: Page, item: Span, ending: bytes, dependencies: Dependencies, marks: Sequence[OffsetMark | None]
) -> ItemLayout | None:
    """None if the item's markup is too long or too broken. `ending` is the pattern for what follows its content."""
    if sum(page.folded.count(sign, item.opening, item.end) for sign in (b"<", b"=")) > MAX_TAGS_AND_ATTRIBUTES:
        return None
    ordered = sorted({mark for mark in marks if mark})
    try:
        pieces = list(_PieceWriter(page, item, dependencies, ordered).pieces(ending))
    except _NoLayoutError:
        return None
    if sum(piece.marks for piece in pieces) != len(ordered):
        return None
    return ItemLayout(pieces, tuple(mark and ordered.index(mark) for mark in marks))


class _PieceWriter:
    def __init__(self, page: Page, item: Span, dependencies: Dependencies, marks: Sequence[OffsetMark]) -> None:
        self._page, self._item, self._dependencies = page, item, dependencies
        self._marks = frozenset(marks)
        self._written: set[OffsetMark] = set()  # In the current piece.
        self._open_headings: dict[bytes, int] = {}  # Where the content starts, by the tag's name.
        self._ahead = sorted(dependencies.tags, key=lambda need: -need.first)
        self._current: list[TagDependency] = []  # Those whose range has the current tag.

    def pieces(self, ending: bytes) -> Iterator[Piece]:
        folded, item, gap, at = self._page.folded, self._item, SkippedMarkup(), self._item.opening
        size = 0
        if item.tag < 0:
            yield self._piece(gap, *self._text(at))
        while (start := folded.find(b"<", at, item.end)) >= 0:
            if not (markup := tags.MARKUP.match(folded, start)) or (at := markup.end()) > item.end or at == len(folded):
                raise _NoLayoutError
            name = markup[2] or (_COMMENT if markup[0].startswith(b"<!--") else b"")
            self._advance(start)
            if name in tags.HEADINGS:
                self._track_heading(markup)
            tests = self._tests(markup, name)
            spelled = self._spelled(markup, name, tests or [])
            if name in tags.OPAQUE and not markup[1]:
                text = any_text = self._opaque_content(name, at)
                at = tags.opaque_end(name, folded, at)
            else:
                text, any_text = self._text(at)
            if (size := size + len(spelled) + len(any_text)) > LONGEST_LAYOUT:
                raise _NoLayoutError
            if tests is None:
                gap = SkippedMarkup(gap.spelled + spelled + text, gap.names | {name}, any_text)
                continue
            loose = self._loose(markup, tests) if markup[2] else spelled
            closing = _self_closing_test(markup)
            yield self._piece(gap, spelled + closing + text, loose + closing + any_text, self._mark(start, is_end=True))
            gap = SkippedMarkup()
        if at > item.end:
            raise _NoLayoutError
        yield self._piece(gap, self._mark(item.end, is_end=True) + ending)

    def _advance(self, offset: int) -> None:
        while self._ahead and self._ahead[-1].first <= offset:
            self._current.append(self._ahead.pop())
        self._current = [need for need in self._current if offset <= need.last]

    def _track_heading(self, tag: re.Match[bytes]) -> None:
        """Refuses a heading's end tag in an element that lacks its start tag: its effect depends on earlier markup."""
        if not tag[1]:
            self._open_headings[tag[2]] = tag.end()
            return
        content = self._open_headings.pop(tag[2], -1)
        if any(not need.token and tag[2] in (need.names or ()) and content < need.first for need in self._current):
            raise _NoLayoutError

    def _piece(self, gap: SkippedMarkup, spelled: bytes, loose: bytes = b"", before: bytes = b"") -> Piece:
        marks, self._written = len(self._written), set()
        return Piece(gap, before + spelled, before + (loose or spelled), marks)

    def _mark(self, offset: int, is_end: bool) -> bytes:
        if (mark := OffsetMark(offset, is_end)) not in self._marks:
            return b""
        self._written.add(mark)
        return b"()"

    def _tests(self, markup: re.Match[bytes], name: bytes) -> list[StartTag] | None:
        """The tokens that test this tag's attributes; None if the tag does not matter at all."""
        start, end = markup.span()
        around = [need.token for need in self._current if name != _COMMENT and name in (need.names or [name])]
        is_in_label = any(label.found <= end <= label.end for label in self._dependencies.labels)
        if not (around or is_in_label or not name or name in tags.OPAQUE or start == self._item.tag):
            return None
        tests = (token for token in around if isinstance(token, StartTag) and token.attribute and not markup[1])
        return list(dict.fromkeys(tests))

    def _spelled(self, markup: re.Match[bytes], name: bytes, tests: Sequence[StartTag]) -> bytes:
        if markup[2]:
            return self._tag(markup, tests, is_loose=False)
        return tags.COMMENT if name and len(markup[0]) > LONGEST_SPELLED_COMMENT else re.escape(markup[0])

    def _loose(self, tag: re.Match[bytes], tests: Sequence[StartTag]) -> bytes:
        return self._tag(tag, tests, is_loose=True) if tests else b"<" + tag[1] + tags.any_of({tag[2]}) + tags.REST

    def _tag(self, tag: re.Match[bytes], tests: Sequence[StartTag], is_loose: bool) -> bytes:
        """The tag with any attribute values. A tested value stays as it is or, if loose, keeps its tests' results."""
        folded, pattern, at = tag.string, b"", tag.start()
        for attribute in tags.ATTRIBUTE.finditer(folded, tag.end(2), tag.end() - 1):
            if attribute[1].startswith(b"="):  # `tags.REST` reads the quotes after it in another way.
                break
            if (group := attribute.lastindex or 0) not in _VALUE_ENDS or (group == _UNQUOTED and not attribute[group]):
                continue
            start, end = attribute.span(group)
            stop = _VALUE_ENDS[group]
            value = (rb"""(?!["' >])""" if group == _UNQUOTED else b"") + rb"[^%b]*+" % stop
            own = [
                TagFinder(test) for test in tests if test.operator and test.attribute.lower().encode() == attribute[1]
            ]
            if is_loose and not any(set(stop.strip()) & set(test.value) for test in own):
                value = b"".join(_same_result(test, stop, test.match(self._page, tag.start())) for test in own) + value
            elif own:
                value = re.escape(attribute[group])
            pattern += (
                re.escape(folded[at:start]) + self._mark(start, is_end=False) + value + self._mark(end, is_end=True)
            )
            at = end
        return pattern + re.escape(folded[at : tag.end()])

    def _text(self, at: int) -> tuple[bytes, bytes]:
        """The spelled and the loose pattern for the text that begins here."""
        folded, labels, pattern = self._page.folded, self._dependencies.labels, self._mark(at, is_end=False)
        lacking = b"|".join(sorted({_label(need.label) for need in labels if need.first <= at < need.found}))
        fixed_ends = sorted({need.end for need in labels if need.found <= at < need.end})
        if not lacking and not fixed_ends:
            return pattern + _TEXT, pattern + _TEXT
        next_tag = folded.find(b"<", at) % (len(folded) + 1)
        if lacking and b">" in folded[at:next_tag]:
            raise _NoLayoutError  # The matcher also accepts a label after a bare `>`.
        blank = b"" if fixed_ends or folded[at:next_tag].strip(b" ") else pattern + b" *+"
        pattern += rb"(?! *+(?:(?=[&\xc2])(?:%b)++|)(?:%b))" % (SPACES, lacking) if lacking else b""
        for end in fixed_ends:
            if end > next_tag:
                pattern += re.escape(folded[at:next_tag])
                return pattern, pattern
            is_in_word = folded[end - 1 : end].isalnum()
            pattern += re.escape(folded[at:end]) + b"(?![a-z0-9])" * is_in_word + self._mark(end, is_end=False)
            at = end
        pattern += rb"[^<>]*+" if lacking else _TEXT
        return blank or pattern, pattern

    def _opaque_content(self, name: bytes, at: int) -> bytes:
        is_searched = any(
            need.first == at and (need.token or name not in (need.names or ())) for need in self._dependencies.tags
        )
        if is_searched or any(need.first == at or need.found <= at < need.end for need in self._dependencies.labels):
            raise _NoLayoutError  # A rule reads its markup, and the pattern would take any content.
        other = _TEXT + tags.repeated(rb"<(?!/?%b)%b" % (tags.any_of({name}), _TEXT))
        return self._mark(at, is_end=False) + (tags.SCRIPT_DATA if name == b"script" else other)


def _self_closing_test(tag: re.Match[bytes]) -> bytes:
    if tag[2] not in tags.SELF_CLOSING:
        return b""
    return b"(?<=/>)" if tag[0].endswith(b"/>") else b"(?<!/>)"


@lru_cache(1024)
def _label(label: Words) -> bytes:
    """Matches wherever the label does. A comment may stand between its words."""
    *words, pattern = map(re.escape, label.text.encode().lower().split())
    pattern += b"(?![a-z0-9])" * pattern[-1:].isalnum()
    for word in reversed(words):
        pattern = rb"%b(?:%b)*+(?:<!--|%b)" % (word, SPACES, pattern)
    return pattern


def _same_result(test: TagFinder, stop: bytes, tag_end: int) -> bytes:
    """A lookahead at the start of a value that ends before one of the bytes in `stop`."""
    return (b"(?=%b)" if tag_end >= 0 else b"(?!%b)") % b"".join(_value_test(test, stop))


def _value_test(test: TagFinder, stop: bytes) -> Iterator[bytes]:
    space = tags.NEVER if b" " in stop else b" "
    if test.operator == "^=":
        yield space.join(map(re.escape, test.value.split(b" ")))
    elif test.operator == "=":
        yield b"%b*+%b%b*+[%b]" % (space, (space + b"++").join(map(re.escape, test.words)), space, stop)
    else:
        yield from (b"(?=(?:[^ %b]*+%b)*?%b[ %b])" % (stop, space, re.escape(word), stop) for word in test.words)
