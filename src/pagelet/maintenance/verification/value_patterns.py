"""Whether a value is like those that a field had: by its token pattern, its length and its vocabulary."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import log
from zlib import crc32

from pagelet.page.text import squeeze
from pagelet.wrapper.profile import Counts, FieldProfile

TOKENS = 8  # Of a value's beginning, in its pattern.
RIGID = 0.2  # A field is rigid if the next value has at most this chance of a new pattern.
STRETCH = 3  # Times shorter or longer than any that was seen: an odd length.
LOCAL_LINK = "@*"  # On a saved page, or one with no address. It may stand for any address.

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+)*")
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’.&-]+[^\W\d_]+)*")
_CURRENCY = re.compile("[€£¥₹₩]")
_ADDRESS = re.compile(r"https?://[^/?#]*(?P<path>[^?#]*)(?:\?(?P<name>[\w-]*))?")


def digest(text: str) -> str:
    """Enough to know the text again, and too little to read it back."""
    return f"{crc32(squeeze(text).encode(errors='replace')) & 0xFFFFFF:06x}"


def digests(texts: Iterable[str]) -> str:
    return " ".join(sorted(set(map(digest, texts))))


def pattern_of(value: str, is_link: bool = False) -> str:
    """`$9` for a price, `9 a` for a number and words, `@/a/a?id` for an address."""
    if address := _ADDRESS.match(value):
        query = "" if address["name"] is None else f"?{_NUMBER.sub('9', address['name'][:12])}"
        return "@" + "".join("/9" if part.isdigit() else "/a" for part in address["path"].split("/") if part) + query
    if is_link:
        return LOCAL_LINK
    return _CURRENCY.sub("$", _NUMBER.sub("9", _WORDS.sub("a", value[:80])))[:TOKENS]


def novelty(counts: Counts) -> float:
    """The chance that the next one is new (Good and Turing)."""
    return (sum(count == 1 for count in counts.values()) + 0.5) / (sum(counts.values()) + 0.5)


def sort_of(pattern: str) -> str:
    if pattern.startswith("@"):
        return "address"
    return "words" if "9" not in pattern else "mixed" if "a" in pattern else "number"


class ValueModel:
    """A field's profile, ready to be asked about values."""

    def __init__(self, profile: FieldProfile, is_link: bool) -> None:
        self.profile = profile
        self._is_link = is_link
        self.vocabulary = frozenset(profile.vocabulary.split())
        self.is_rigid = novelty(profile.patterns) <= RIGID
        self.sorts = set(map(sort_of, profile.patterns))
        if not self.is_rigid and self.sorts & {"words", "mixed"}:
            self.sorts |= {"words", "mixed"}

    def knows(self, value: str) -> bool:
        return digest(value) in self.vocabulary

    def is_odd(self, value: str) -> bool:
        pattern = pattern_of(value, self._is_link)
        if self._is_local(pattern):
            return False
        if pattern not in self.profile.patterns and (self.is_rigid or sort_of(pattern) not in self.sorts):
            return True
        return self._stretch(value) > STRETCH

    def is_overlong(self, value: str) -> bool:
        """As when a rule runs past the value's end."""
        return not self._is_link and len(value) > 2 * STRETCH * (self.profile.lengths[1] + 2)

    def likeness(self, value: str) -> float:
        """From 0 to 1."""
        pattern = pattern_of(value, self._is_link)
        if self._is_local(pattern):
            return 0.8
        nearest = max((_overlap(pattern, known) for known in self.profile.patterns), default=0.0)
        in_pattern = 1.0 if pattern in self.profile.patterns else nearest * (0.5 if self.is_rigid else 0.9)
        in_length = max(0.0, 1 - log(self._stretch(value)) / log(STRETCH))
        return (in_pattern + in_length + (sort_of(pattern) in self.sorts)) / 3

    def _is_local(self, pattern: str) -> bool:
        return pattern == LOCAL_LINK or LOCAL_LINK in self.profile.patterns

    def _stretch(self, value: str) -> float:
        least, most = self.profile.lengths
        return max(1.0, (least + 2) / (len(value) + 2), (len(value) + 2) / (most + 2))


@lru_cache(maxsize=4096)
def _overlap(one: str, other: str) -> float:
    first, second = ({f"^{pattern}$"[at : at + 2] for at in range(len(pattern) + 1)} for pattern in (one, other))
    return len(first & second) / len(first | second)
