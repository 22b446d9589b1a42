"""Describes an item's layout as patterns, with empty groups at the offsets of its values.

A layout is the sequence of the tags and labels that the rules depend on. The patterns match only items with that
sequence, so they find what the matcher would.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.rules.language import StartTag, Words
from pagelet.rules.matcher import Span
from pagelet.rules.rule_dependencies import Dependencies
from pagelet.rules.token_search import SPACES, TagFinder

MAX_TAGS_AND_ATTRIBUTES = 2000  # In an item that gets a layout.
LONGEST_SPELLED_COMMENT = 24  # Bytes.

_TEXT = rb"[^<]*+"
_COMMENT = b"!"  # Stands for comments among the names of a gap.


class Mark(NamedTuple):
    """An offset to report. Other items may have text there: a start stays before it, and an end goes after it."""

    offset: int
    is_end: bool


class Gap(NamedTuple):
    """Tags and comments that do not matter, each with the text after it."""

    spelled: bytes = b""
    names: frozenset[bytes] = frozenset()
    text: bytes = _TEXT

    def merged(self, other: "Gap") -> "Gap":
        """If they differ, it takes any number of the tags of both."""
        if self.spelled == other.spelled:
            return self
        names, text = self.names | other.names, self.text if self.names else other.text
        choices = [rb"</?" + tags.any_of(names - {_COMMENT}) + tags.REST] if names - {_COMMENT} else []
        choices += [tags.COMMENT] if _COMMENT in names else []
        return Gap(tags.repeated(rb"(?:%b)%b" % (b"|".join(choices), text)), names, text)


class Piece(NamedTuple):
    """A tag that matters, with the gap before it and the text after it."""

    gap: Gap
    spelled: bytes  # With the tag's own attributes, which is the fastest pattern.
    loose: bytes  # With any attributes that have the same effect on the rules.
    marks: int  # How many groups each of the two has.


class Layout(NamedTuple):
    pieces: list[Piece]
    order: tuple[int | None, ...]  # For each mark that was asked for, its place among the groups.


class _BrokenMarkupError(Exception):
    """The item's markup is too broken for a pattern."""


def layout_of(
    page: Page, item: Span, ending: bytes, dependencies: Dependencies, marks: Sequence[Mark | None]
) -> Layout | None:
    """None if the item's markup is too long or too broken. `ending` is the pattern for what follows its content."""
    if sum(page.folded.count(sign, item.opening, item.end) for sign in (b"<", b"=")) > MAX_TAGS_AND_ATTRIBUTES:
        return None
    ordered = sorted({mark for mark in marks if mark})
    try:
        pieces = list(_PieceWriter(page, item, dependencies, ordered).pieces(ending))
    except _BrokenMarkupError:
        return None
    if sum(piece.marks for piece in pieces) != len(ordered):
        return None
    return Layout(pieces, tuple(mark and ordered.index(mark) for mark in marks))


class _PieceWriter:
    def __init__(self, page: Page, item: Span, dependencies: Dependencies, marks: Sequence[Mark]) -> None:
        self._page, self._item, self._dependencies = page, item, dependencies
        self._marks = frozenset(marks)
        self._written: set[Mark] = set()  # In the current piece.

    def pieces(self, ending: bytes) -> Iterator[Piece]:
        folded, item, gap, at = self._page.folded, self._item, Gap(), self._item.opening
        if item.tag < 0:
            yield self._piece(gap, *self._text(at))
        while (start := folded.find(b"<", at, item.end)) >= 0:
            if not (markup := tags.MARKUP.match(folded, start)) or (at := markup.end()) > item.end or at == len(folded):
                raise _BrokenMarkupError
            name = markup[2] or (_COMMENT if markup[0].startswith(b"<!--") else b"")
            tests = self._tests(markup, name)
            spelled = self._spelled(markup, name, tests or [])
            if tests is None:
                text, any_text = self._text(at)
                gap = Gap(gap.spelled + spelled + text, gap.names | {name}, any_text)
                continue
            loose = spelled
            if markup[2]:
                loose = self._tag(markup, tests, is_loose=True) if tests else _any_tag(markup)
            after = (b"(?<=/>)" if tags.is_empty(name, folded, at) else b"(?<!/>)") * (name in tags.SELF_CLOSING)
            if name in tags.OPAQUE and not markup[1]:
                text = any_text = self._opaque_content(name, at)
                at = tags.opaque_end(name, folded, at)
            else:
                text, any_text = self._text(at)
            yield self._piece(gap, spelled + after + text, loose + after + any_text, self._mark(start, is_end=True))
            gap = Gap()
        if at > item.end:
            raise _BrokenMarkupError
        yield self._piece(gap, self._mark(item.end, is_end=True) + ending)

    def _piece(self, gap: Gap, spelled: bytes, loose: bytes = b"", before: bytes = b"") -> Piece:
        marks, self._written = len(self._written), set()
        return Piece(gap, before + spelled, before + (loose or spelled), marks)

    def _mark(self, offset: int, is_end: bool) -> bytes:
        if (mark := Mark(offset, is_end)) not in self._marks:
            return b""
        self._written.add(mark)
        return b"()"

    def _tests(self, markup: re.Match[bytes], name: bytes) -> list[StartTag] | None:
        """The tokens that test this tag's attributes; None if the tag does not matter at all."""
        start, end = markup.span()
        around = [
            need.token
            for need in self._dependencies.tags
            if need.first <= start <= need.last and name != _COMMENT and name in (need.names or [name])
        ]
        is_in_label = any(label.found <= end <= label.end for label in self._dependencies.labels)
        if not (around or is_in_label or not name or name in tags.OPAQUE or start == self._item.tag):
            return None
        tests = (token for token in around if isinstance(token, StartTag) and token.attribute and not markup[1])
        return list(dict.fromkeys(tests))

    def _spelled(self, markup: re.Match[bytes], name: bytes, tests: Sequence[StartTag]) -> bytes:
        if markup[2]:
            return self._tag(markup, tests, is_loose=False)
        return tags.COMMENT if name and len(markup[0]) > LONGEST_SPELLED_COMMENT else re.escape(markup[0])

    def _tag(self, tag: re.Match[bytes], tests: Sequence[StartTag], is_loose: bool) -> bytes:
        """The tag with any attribute values. A tested value stays as it is or, if loose, keeps its tests' results."""
        folded, pattern, at = tag.string, b"", tag.start()
        for attribute in tags.ATTRIBUTE.finditer(folded, tag.end(2), tag.end() - 1):
            if attribute[1].startswith(b"="):  # `tags.REST` reads the quotes after it in another way.
                break
            if (group := attribute.lastindex or 1) == 1 or (group == 4 and not attribute[group]):
                continue
            start, end = attribute.span(group)
            stop = (b'"', b"'", b" >")[group - 2]
            value = (b"" if group < 4 else rb"""(?!["' >])""") + rb"[^%b]*+" % stop
            own = [
                TagFinder(test) for test in tests if test.operator and test.attribute.lower().encode() == attribute[1]
            ]
            if is_loose and not any(set(stop.strip()) & set(test.value) for test in own):
                value = b"".join(_same_result(test, stop, test.match(self._page, tag.start())) for test in own) + value
            elif own:
                value = re.escape(attribute[group])
            pattern += re.escape(folded[at:start]) + self._mark(start, False) + value + self._mark(end, True)
            at = end
        return pattern + re.escape(folded[at : tag.end()])

    def _text(self, at: int) -> tuple[bytes, bytes]:
        """The spelled and the loose pattern for the text that begins here."""
        folded, labels, pattern = self._page.folded, self._dependencies.labels, self._mark(at, False)
        lacking = b"|".join(sorted({_label(need.label) for need in labels if need.first <= at < need.found}))
        fixed_ends = sorted({need.end for need in labels if need.found <= at < need.end})
        if not lacking and not fixed_ends:
            return pattern + _TEXT, pattern + _TEXT
        next_tag = folded.find(b"<", at) % (len(folded) + 1)
        blank = b"" if fixed_ends or folded[at:next_tag].strip(b" ") else pattern + b" *+"
        pattern += rb"(?! *+(?:(?=[&\xc2])(?:%b)++|)(?:%b))" % (SPACES, lacking) if lacking else b""
        for end in fixed_ends:
            if end > next_tag:
                pattern += re.escape(folded[at:next_tag])
                return pattern, pattern
            is_in_word = folded[end - 1 : end].isalnum()
            pattern += re.escape(folded[at:end]) + b"(?![a-z0-9])" * is_in_word + self._mark(at := end, False)
        pattern += rb"[^<>]*+" if lacking else _TEXT  # The matcher also accepts a label after a bare `>`.
        return blank or pattern, pattern

    def _opaque_content(self, name: bytes, at: int) -> bytes:
        needs, labels = self._dependencies.tags, self._dependencies.labels
        if any(need.first == at and need.token for need in needs) or any(need.first == at for need in labels):
            raise _BrokenMarkupError  # A rule searches in it, and the pattern would take it for text.
        other = _TEXT + tags.repeated(rb"<(?!/?%b)%b" % (tags.any_of({name}), _TEXT))
        return self._mark(at, False) + (tags.SCRIPT_DATA if name == b"script" else other)


def _any_tag(tag: re.Match[bytes]) -> bytes:
    return b"<" + tag[1] + tags.any_of({tag[2]}) + tags.REST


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
