"""The nesting of the markup around a value, and its words, without the names of tags and classes.

It survives a redesign that renames things, so it finds a field on a page with no known record. An end tag is `/`, a
start tag is a small letter made from its attributes' names, and a text is `'` and a capital made from its words.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from math import fsum
from string import ascii_lowercase, ascii_uppercase
from zlib import crc32

from pagelet.page import Page, tags
from pagelet.rules import Span

REACHES = (4, 12, 32)  # Characters to each side. Each is compared, so the nearest count most.
WINDOW = 8_000  # Bytes to each side that hold that many.
LIKE_NESTING = 0.75  # Unrelated places in one page are often this similar.
SAME_NESTING = 0.85
VALUE = "|"

_ATTRIBUTE_NAME = re.compile(rb" ([a-z][\w-]*) ?=")
_NOT_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalpha())


class Nesting:
    def __init__(self, page: Page, start: int, end: int) -> None:
        self._offsets: list[int] = []
        symbols: list[str] = []
        folded, at = page.folded, start
        while tag := tags.MARKUP.search(folded, at, end):
            if text := folded[at : tag.start()].strip():
                symbols += "'", ascii_uppercase[crc32(text.translate(None, _NOT_WORDS)) % 26]
                self._offsets += at, at
            at = tag.end()
            closing, name = tag.groups()
            if name:
                attributes = b" ".join(sorted(_ATTRIBUTE_NAME.findall(tag[0])))
                symbols.append("/" if closing else ascii_lowercase[crc32(attributes) % 26])
                self._offsets.append(tag.start())
            if name in tags.OPAQUE and not closing:
                at = tags.opaque_end(name, folded, at)
        self._symbols = "".join(symbols)

    def around(self, span: Span) -> str:
        start, end = (bisect_left(self._offsets, offset) for offset in (span.start, span.end))
        return self._symbols[max(0, start - REACHES[-1]) : start] + VALUE + self._symbols[end : end + REACHES[-1]]


def nesting_around(page: Page, parent: Span, span: Span) -> str:
    """For one value, without reading all of its parent."""
    start = max(parent.opening, page.folded.rfind(b"<", 0, max(0, span.start - WINDOW)))
    return Nesting(page, start, min(parent.end, span.end + WINDOW)).around(span)


def nesting_similarity(nesting: str, known: Iterable[str]) -> float:
    """From 0 to 1. Each side is compared with the most similar of the known ones."""
    before, _, after = nesting.partition(VALUE)
    sides = [other.partition(VALUE) for other in known]
    if not sides:
        return 0
    return (
        max(_similarity(before[::-1], other[::-1]) for other, _, _ in sides)
        + max(_similarity(after, other) for _, _, other in sides)
    ) / 2


def _similarity(first: str, second: str) -> float:
    from rapidfuzz.distance import Indel  # A crawl needs it only once something has changed.

    return fsum(Indel.normalized_similarity(first[:reach], second[:reach]) for reach in REACHES) / len(REACHES)
