"""Tells whether an offset is inside a comment, a script or an attribute value, without reading the whole page."""

import re
import sys

from pagelet.page import tags
from pagelet.page.byte_search import count, find, rfind, startswith
from pagelet.page.tags import OPAQUE, TAG

LONGEST_ATTRIBUTE = 16_384  # Markup further than this into an attribute value is treated as real markup.
MAX_TAGS_QUOTED = 256  # So is markup after this many tags in one tag's attribute values.
MAX_JUMPS = 4  # From one opener to another, before falling back to reading the page in order.
LOOK_AHEAD = 16_384

_NESTING = b"<te"  # Finds a textarea or a template in one search. Unlike the others, templates can nest.
# Double quotes are in every tag, so they are checked on each call. The rest are rare enough to cache.
_DELIMITERS = (
    (b"<!--", b"-->"),
    (b"<script", b"</script"),
    (b"<style", b"</style"),
    (_NESTING, b"</te"),
    (b"<iframe", b"</iframe"),
    (b"<no", b"</no"),  # A noembed or a noframes.
    (b"='", b"'"),
)
_OPENER = re.compile(rb"<(?:!--|" + tags.any_of(OPAQUE) + rb")")
_UNKNOWN = (sys.maxsize, 0, 0)
_EQUALS = ord("=")


class MarkupContext:
    """Caches the last clean range: one in which none of the `_DELIMITERS` is open.

    A clean range is (scan_start, first, last). It runs from `first` up to `last`, and is valid for a scan that starts
    at `scan_start` or later.
    """

    __slots__ = ("_clean_range", "_clean_ranges", "_folded")

    def __init__(self, folded: bytes) -> None:
        self._folded = folded
        self._clean_range = _UNKNOWN
        self._clean_ranges = [_UNKNOWN] * len(_DELIMITERS)

    def until(self, start: int, at: int) -> int:
        """The end of the comment, script or tag that contains `at`, scanning from `start`; 0 if there is none."""
        scan_start, first, last = self._clean_range
        if (scan_start <= start and first <= at < last) or self._open_at(start, at) < 0:
            quote = rfind(self._folded, b'"', start, at)
            if quote < 0 or self._folded[quote - 1] != _EQUALS:
                return 0
        elif (start := self._skip_opaque(start, at)) > at:
            return start
        tag = self.quoting_tag(start, at)
        return tag.end() if tag else 0

    def quoting_tag(self, start: int, at: int) -> re.Match[bytes] | None:
        """The tag that has `at` inside a quoted value."""
        folded, scan_start = self._folded, max(start, at - LONGEST_ATTRIBUTE)
        for quote in b'"', b"'":
            opened = rfind(folded, quote, scan_start, at)
            if opened > 0 and folded[opened - 1] == _EQUALS:
                for _ in range(MAX_TAGS_QUOTED):
                    if (opened := rfind(folded, b"<", scan_start, opened)) < 0:
                        break
                    if (tag := TAG.match(folded, opened)) and tag.end() > at:
                        return tag
        return None

    def _open_at(self, start: int, at: int) -> int:
        """The offset of an opener that is unclosed at `at`. If there is none, caches the clean range and returns -1."""
        folded, ranges = self._folded, self._clean_ranges
        all_scan_start, all_first, all_last = 0, 0, sys.maxsize
        for index, (scan_start, first, last) in enumerate(ranges):
            if scan_start > start or at < first or at >= last:
                opener, closer = _DELIMITERS[index]
                continues = scan_start <= start <= last <= at
                if (opened := rfind(folded, opener, last if continues else start, at + len(opener) - 1)) < 0:
                    if not continues:
                        scan_start = first = start
                elif (closed := find(folded, closer, opened + 2, at)) < 0:
                    return opened
                elif opener != _NESTING:
                    scan_start, first = 0, closed + len(closer)
                elif count(folded, b"<template", start, at) > count(folded, b"</template", start, at):
                    return opened
                else:
                    scan_start, first = start, rfind(folded, closer, opened, at) + len(closer)
                # Small forward steps mean that a list is being read, so more of them will follow.
                horizon = at + (8 * LOOK_AHEAD if continues and at - last < LOOK_AHEAD else LOOK_AHEAD)
                if (last := find(folded, opener, at, horizon)) < 0:
                    last = horizon - len(opener)
                ranges[index] = scan_start, first, last
            if scan_start > all_scan_start:
                all_scan_start = scan_start
            if first > all_first:
                all_first = first
            if last < all_last:
                all_last = last
        self._clean_range = all_scan_start, all_first, all_last
        return -1

    def _skip_opaque(self, start: int, at: int) -> int:
        """The end of the comment or script that contains `at`; else an offset from which only quotes need checking.

        An unclosed opener is not conclusive, since a comment may contain `<script>` and a script may contain `<!--`.
        """
        scan_start = start
        for _jump in range(MAX_JUMPS):
            opened = self._open_at(start, at)
            if opened < 0 or self._folded[opened] == _EQUALS:
                return start
            start = self._read(self._clean_offset_before(start, opened), opened + 1)
            if start <= opened:  # It only looks like an opener, as `<text` does.
                tag = self.quoting_tag(start, opened)
                start = tag.end() if tag else tags.past_markup(self._folded, opened)
            if start > at:
                return start
            for index, (opener, _) in enumerate(_DELIMITERS):  # Do not examine this false opener again.
                if startswith(self._folded, opener, opened):
                    self._clean_ranges[index] = scan_start, start, start
        return self._read(start, at)

    def _clean_offset_before(self, start: int, at: int) -> int:
        """An offset at or before `at` that is outside comments, scripts and attribute values."""
        for _ in range(MAX_JUMPS):
            opened = self._open_at(start, at)
            if opened < 0 or self._folded[opened] == _EQUALS:
                return start if self.quoting_tag(start, at) else at
            at = opened
        return start

    def _read(self, start: int, at: int) -> int:
        """Scans in order for the end of the last comment or script that opens before `at`; `start` if none does."""
        while start < at and (opener := _OPENER.search(self._folded, start, at + len(b"<template "))):
            if opener.start() >= at:
                break
            tag = self.quoting_tag(start, opener.start())
            start = tag.end() if tag else tags.past_markup(self._folded, opener.start())
        return start
