"""Whether a comment, a script or an attribute's value hides a place in a page, found without reading the rest of it."""

import re
import sys

from pagelet.page import tags
from pagelet.page.simd import count, find, rfind, startswith
from pagelet.page.tags import OPAQUE, TAG

LONGEST_ATTRIBUTE = 16_384  # Markup further than this into an attribute's value is taken for real.
MOST_TAGS_QUOTED = 256  # And so is markup after this many tags in one tag's values.
MOST_JUMPS = 4  # From one opener to another, before the page is simply read in order.
LOOK_AHEAD = 16_384

Delimiters = tuple[bytes, bytes]
"""What opens it, and what closes it."""

_NESTING = b"<te"  # A textarea or a template, in one search. Unlike the others, a template may hold its like.
# Double quotes are in every tag, so they are asked about each time. The rest are rare enough to remember.
_HIDERS = ((b"<!--", b"-->"), (b"<script", b"</script"), (b"<style", b"</style"), (_NESTING, b"</te"), (b"='", b"'"))
_HIDER = re.compile(rb"<(?:!--|" + tags.any_of(OPAQUE) + rb")")
_UNKNOWN = (sys.maxsize, 0, 0)
_EQUALS = ord("=")


class MarkupContext:
    """Remembers the last clearing: a stretch in which none of the `_HIDERS` is open.

    A clearing is (floor, first, last). It holds from `first` up to `last`, for whoever reads from `floor` or later.
    """

    __slots__ = ("_by_hider", "_clearing", "_folded")

    def __init__(self, folded: bytes) -> None:
        self._folded = folded
        self._clearing = _UNKNOWN
        self._by_hider = [_UNKNOWN] * len(_HIDERS)

    def until(self, start: int, at: int) -> int:
        """The end of the comment, script or tag that hides `at`, read from `start` on; 0 if nothing does."""
        floor, first, last = self._clearing
        if (floor <= start and first <= at < last) or self._open_at(start, at) < 0:
            quote = rfind(self._folded, b'"', start, at)
            if quote < 0 or self._folded[quote - 1] != _EQUALS:
                return 0
        elif (start := self._past_hiders(start, at)) > at:
            return start
        tag = self.quoting_tag(start, at)
        return tag.end() if tag else 0

    def hiders_in(self, start: int, end: int) -> list[Delimiters]:
        """The kinds that this stretch has, double quotes aside. A closer that proves nothing is given as NEVER."""
        found = (hider for hider in _HIDERS if find(self._folded, hider[0], start, end) >= 0)
        return [(opener, tags.NEVER if opener == _NESTING else closer) for opener, closer in found]

    def quoting_tag(self, start: int, at: int) -> re.Match[bytes] | None:
        """The tag that has `at` inside a quoted value."""
        folded, floor = self._folded, max(start, at - LONGEST_ATTRIBUTE)
        for quote in b'"', b"'":
            opened = rfind(folded, quote, floor, at)
            if opened > 0 and folded[opened - 1] == _EQUALS:
                for _ in range(MOST_TAGS_QUOTED):
                    if (opened := rfind(folded, b"<", floor, opened)) < 0:
                        break
                    if (tag := TAG.match(folded, opened)) and tag.end() > at:
                        return tag
        return None

    def _open_at(self, start: int, at: int) -> int:
        """An opener before `at` that has no closer before it. If there is none, -1, and the clearing is remembered."""
        folded, clearings = self._folded, self._by_hider
        all_floor, all_first, all_last = 0, 0, sys.maxsize
        for index, (floor, first, last) in enumerate(clearings):
            if floor > start or at < first or at >= last:
                opener, closer = _HIDERS[index]
                goes_on = floor <= start <= last <= at
                if (opened := rfind(folded, opener, last if goes_on else start, at + len(opener) - 1)) < 0:
                    if not goes_on:
                        floor = first = start
                elif (closed := find(folded, closer, opened + 2, at)) < 0:
                    return opened
                elif opener != _NESTING:
                    floor, first = 0, closed + len(closer)
                elif count(folded, b"<template", start, at) > count(folded, b"</template", start, at):
                    return opened
                else:
                    floor, first = start, rfind(folded, closer, opened, at) + len(closer)
                # Small steps onward are a list's, and more of them will come.
                horizon = at + (8 * LOOK_AHEAD if goes_on and at - last < LOOK_AHEAD else LOOK_AHEAD)
                if (last := find(folded, opener, at, horizon)) < 0:
                    last = horizon - len(opener)
                clearings[index] = floor, first, last
            if floor > all_floor:
                all_floor = floor
            if first > all_first:
                all_first = first
            if last < all_last:
                all_last = last
        self._clearing = all_floor, all_first, all_last
        return -1

    def _past_hiders(self, start: int, at: int) -> int:
        """The end of the comment or script that holds `at`; else a place from which only a quote can hide it.

        An open opener proves nothing, since a comment may hold a script's start tag and a script a comment's.
        """
        floor = start
        for _jump in range(MOST_JUMPS):
            opened = self._open_at(start, at)
            if opened < 0 or self._folded[opened] == _EQUALS:
                return start
            start = self._read(self._unhidden_before(start, opened), opened + 1)
            if start <= opened:  # It only looks like one, as `<text` does.
                tag = self.quoting_tag(start, opened)
                start = tag.end() if tag else tags.past_markup(self._folded, opened)
            if start > at:
                return start
            for index, (opener, _) in enumerate(_HIDERS):  # So that this false alarm is not raised again.
                if startswith(self._folded, opener, opened):
                    self._by_hider[index] = floor, start, start
        return self._read(start, at)

    def _unhidden_before(self, start: int, at: int) -> int:
        """A place at or before `at` that nothing hides."""
        for _ in range(MOST_JUMPS):
            opened = self._open_at(start, at)
            if opened < 0 or self._folded[opened] == _EQUALS:
                return start if self.quoting_tag(start, at) else at
            at = opened
        return start

    def _read(self, start: int, at: int) -> int:
        """Reads in order, and gives the end of the last hider that opens before `at`; `start` if none does."""
        while start < at and (hider := _HIDER.search(self._folded, start, at + len(b"<template "))):
            if hider.start() >= at:
                break
            tag = self.quoting_tag(start, hider.start())
            start = tag.end() if tag else tags.past_markup(self._folded, hider.start())
        return start
