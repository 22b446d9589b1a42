"""Whether a value is like those that a field had: by its token pattern, its length and its vocabulary."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import log
from zlib import crc32

from pagelet.page.features import bigrams, mask_numbers, mask_tokens, overlap
from pagelet.page.text import squeeze
from pagelet.wrapper.profile import Counts, FieldProfile

TOKENS = 8  # How many of a value's first tokens make its pattern.
RIGID = 0.2  # A field is rigid if the next value has at most this chance of a new pattern.
USUAL = 0.85  # The fill rate of a field that records are expected to have.
ODD_LENGTH_RATIO = 3  # A value this many times shorter or longer than any in the profile is odd.
LOCAL_LINK = "@*"  # The pattern of a link on a page with no web URL. It matches any URL pattern.

_CURRENCY = re.compile("[€£¥₹₩]")
_URL = re.compile(r"https?://[^/?#]*(?P<path>[^?#]*)(?:\?(?P<name>[\w-]*))?")


def digest(text: str) -> str:
    """A hash that is long enough to recognise the text, and too short to recover it."""
    return f"{crc32(squeeze(text).encode(errors='replace')) & 0xFFFFFF:06x}"


def digests(texts: Iterable[str]) -> str:
    return " ".join(sorted(set(map(digest, texts))))


def pattern_of(value: str, is_link: bool = False) -> str:
    """`$9` for a price, `9 a` for a number and words, `@/a/a?id` for a URL."""
    if url := _URL.match(value):
        query = "" if url["name"] is None else f"?{mask_numbers(url['name'][:12])}"
        return "@" + "".join("/9" if part.isdigit() else "/a" for part in url["path"].split("/") if part) + query
    if is_link:
        return LOCAL_LINK
    return _CURRENCY.sub("$", mask_tokens(value[:80]))[:TOKENS]


def novelty(counts: Counts) -> float:
    """The Good-Turing estimate of the chance that the next observation is new."""
    return (sum(count == 1 for count in counts.values()) + 0.5) / (sum(counts.values()) + 0.5)


def is_usual(profile: FieldProfile) -> bool:
    """Whether records are expected to have the field."""
    return profile.filled >= USUAL * profile.seen > 0


def category_of(pattern: str) -> str:
    if pattern.startswith("@"):
        return "url"
    return "words" if "9" not in pattern else "mixed" if "a" in pattern else "number"


class ValueModel:
    """Compares values with a field's profile."""

    def __init__(self, profile: FieldProfile, is_link: bool) -> None:
        self.profile = profile
        self._is_link = is_link
        self.vocabulary = frozenset(profile.vocabulary.split())
        self.is_usual = is_usual(profile)
        self.is_rigid = novelty(profile.patterns) <= RIGID
        self.is_amount = any(
            pattern.count("9") == 1 and len(pattern) <= 4 for pattern in profile.patterns if pattern[:1] != "@"
        )
        self.categories = set(map(category_of, profile.patterns))
        if not self.is_rigid and self.categories & {"words", "mixed"}:
            self.categories |= {"words", "mixed"}

    def knows(self, value: str) -> bool:
        return digest(value) in self.vocabulary

    def is_odd(self, value: str) -> bool:
        pattern = pattern_of(value, self._is_link)
        if self._is_local(pattern):
            return False
        if pattern not in self.profile.patterns and (self.is_rigid or category_of(pattern) not in self.categories):
            return True
        return self._length_ratio(value) > ODD_LENGTH_RATIO

    def is_overlong(self, value: str) -> bool:
        """Whether the value is far too long, as when a rule runs past its end."""
        return not self._is_link and len(value) > 2 * ODD_LENGTH_RATIO * (self.profile.lengths[1] + 2)

    def similarity(self, value: str) -> float:
        """How similar the value is to the profile's values, from 0 to 1."""
        pattern = pattern_of(value, self._is_link)
        if self._is_local(pattern):
            return 0.8
        nearest = max((_overlap(pattern, known) for known in self.profile.patterns), default=0.0)
        in_pattern = 1.0 if pattern in self.profile.patterns else nearest * (0.5 if self.is_rigid else 0.9)
        in_length = max(0.0, 1 - log(self._length_ratio(value)) / log(ODD_LENGTH_RATIO))
        return (in_pattern + in_length + (category_of(pattern) in self.categories)) / 3

    def _is_local(self, pattern: str) -> bool:
        return pattern == LOCAL_LINK or LOCAL_LINK in self.profile.patterns

    def _length_ratio(self, value: str) -> float:
        least, most = self.profile.lengths
        return max(1.0, (least + 2) / (len(value) + 2), (len(value) + 2) / (most + 2))


@lru_cache(maxsize=4096)
def _overlap(pattern_a: str, pattern_b: str) -> float:
    return overlap(bigrams(pattern_a), bigrams(pattern_b))
