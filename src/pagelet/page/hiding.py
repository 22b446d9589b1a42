"""Whether a comment, a script or an attribute's value hides a place in a page, found without reading the rest of it."""

import re
import sys

from pagelet.page import tags
from pagelet.page.simd import find, rfind
from pagelet.page.tags import MARKUP, OPAQUE, TAG

LONGEST_ATTRIBUTE = 16_384  # Markup further than this into an attribute's value is taken for real.
MOST_TAGS_QUOTED = 256  # And so is markup after this many tags in one tag's values.
LOOK_AHEAD = 16_384

# Double quotes are in every tag, so they are asked about each time. The rest are rare enough to remember.
_HIDERS = ((b"<!--", b"-->"), (b"<script", b"</script"), (b"<style", b"</style"), (b"<te", b"</te"), (b"='", b"'"))
_HIDER = re.compile(rb"<(?:!--|(" + tags.any_of(OPAQUE) + rb"))")
_UNKNOWN = (0, 0, 0)
_EQUALS = ord("=")


class Hiding:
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
        folded = self._folded
        floor, first, last = self._clearing
        if (floor <= start and first <= at < last) or self._find_clearing(start, at):
            quote = rfind(folded, b'"', start, at)
            if quote < 0 or folded[quote - 1] != _EQUALS:
                return 0
        elif end := self._hider_end(start, at):
            return end
        tag = self.quoting_tag(start, at)
        return tag.end() if tag else 0

    def _find_clearing(self, start: int, at: int) -> bool:
        folded, clearings = self._folded, self._by_hider
        all_floor, all_first, all_last = 0, 0, sys.maxsize
        for index, (floor, first, last) in enumerate(clearings):
            if floor > start or not first <= at < last:
                opener, closer = _HIDERS[index]
                if (opened := rfind(folded, opener, start, at + len(opener) - 1)) < 0:
                    floor = first = start
                elif (first := find(folded, closer, opened + 2, at)) >= 0:
                    floor, first = 0, first + len(closer)
                else:
                    return False
                if (last := find(folded, opener, at, at + LOOK_AHEAD)) < 0:
                    last = at + LOOK_AHEAD - len(opener)
                clearings[index] = floor, first, last
            if floor > all_floor:
                all_floor = floor
            if first > all_first:
                all_first = first
            if last < all_last:
                all_last = last
        self._clearing = all_floor, all_first, all_last
        return True

    def _hider_end(self, start: int, at: int) -> int:
        """Walks forward, since a comment may hold a script's start tag and a script a comment's."""
        folded = self._folded
        while start <= at and (hider := _HIDER.search(folded, start, at)):
            if tag := self.quoting_tag(start, hider.start()):
                start = tag.end()
            elif opening := MARKUP.match(folded, hider.start()):
                start = tags.opaque_end(hider[1], folded, opening.end()) if hider[1] else opening.end()
        return start if start > at else 0

    def quoting_tag(self, start: int, at: int) -> re.Match[bytes] | None:
        """The tag that has `at` inside a quoted value."""
        folded = self._folded
        floor = at - LONGEST_ATTRIBUTE if at - start > LONGEST_ATTRIBUTE else start
        for opener, quote in (b'="', b'"'), (b"='", b"'"):
            opened = rfind(folded, opener, floor, at)
            if opened >= 0 and find(folded, quote, opened + 2, at) < 0:
                for _ in range(MOST_TAGS_QUOTED):
                    if (opened := rfind(folded, b"<", floor, opened)) < 0:
                        break
                    if (tag := TAG.match(folded, opened)) and tag.end() > at:
                        return tag
        return None
