"""Describes a value by its text alone: its pattern of words and numbers, and its type."""

import re
from collections.abc import Sequence

from pagelet.subsample import even_sample

_CURRENCY = (
    r"(?:[A-Z]{0,3} ?[$€£¥￥₹₩₽₺₪฿₴₫₱₦]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|SEK|NOK|DKK|PLN"
    r"|Rs\.?|kr\.?|zł|Kč|Ft|TL|lei|Rp|грн|руб\.?|[円元원])"
)
_AMOUNT = r"\d[\d.,' ]*(?:[-–])?"
_MONTH = r"(?:jan|feb|mar|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = (
    r"\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    rf"|{_MONTH} \d\d?\b|\b\d\d?(?:\.|st|nd|rd|th)?[ -]{_MONTH}"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,12},? (?:de )?\d{4}|\b\d\d?[-/]\d\d? \d\d?:\d\d"
    r"|\d+\+? ?[a-z]+ ago|\byesterday\b|\btoday\b"
)
PATTERNS = {
    "price": re.compile(rf"\D{{0,14}}(?:{_CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{_CURRENCY}).{{0,16}}"),
    "date": re.compile(rf"(?i).{{0,16}}(?:{_DATE}).{{0,22}}|\d\d?/\d\d"),
    "time": re.compile(r"(?i)\d\d?:\d\d(?::\d\d)? ?(?:[ap]\.?m\.?)?"),
    "email": re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+"),
    "url": re.compile(r"(?:https?://|www\.)\S+.{0,30}|[a-z\d.-]+\.[a-z]{2,4}/\S*"),
    "phone": re.compile(r"\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}"),
    "rating": re.compile(r"(?i)\d(?:[.,]\d)? ?(?:out of|/) ?(?:5|10)(?: stars)?"),
    "percent": re.compile(r"\(?[-+]?\d+(?:[.,]\d+)? ?%\)?"),
    "year": re.compile(r"\(?(?:1[5-9]|20)\d\d\)?"),
    "number": re.compile(r"[(\[#]?[-+]?\d[\d.,]*[kKM]?[)\]]?"),
    "code": re.compile(r"(?=.*\d)[A-Z\d][A-Z\d_./-]{4,}"),
}
MIN_SHARE = 0.7  # The share of a column's values that must match the type.

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+)*")
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’.&-]+[^\W\d_]+)*")
_KINDS = re.compile(r"(\d+)|([^\W\d_]+(?:[ '’-]+[^\W\d_]+)*)|\s+")


def mask_numbers(text: str) -> str:
    """`9 rooms` for `3 rooms`."""
    return _NUMBER.sub("9", text)


def mask_tokens(text: str) -> str:
    """`9 a` for `3 large rooms`. Profiles store these patterns."""
    return mask_numbers(_WORDS.sub("a", text))


def shape_of(value: str) -> frozenset[str]:
    """The pairs of neighbouring kinds of token. Unlike patterns, two shapes can be partly alike."""
    return bigrams(_KINDS.sub(lambda found: "9" if found[1] else "a" if found[2] else "", value[:120]))


def bigrams(pattern: str) -> frozenset[str]:
    marked = f"^{pattern}$"
    return frozenset(marked[index : index + 2] for index in range(len(marked) - 1))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The Jaccard index."""
    return len(first & second) / len(first | second) if first or second else 1.0


def value_type_of(texts: Sequence[str]) -> str | None:
    sample = even_sample(texts, 20)
    for kind, pattern in PATTERNS.items():
        if sum(len(text) < 100 and bool(pattern.fullmatch(text)) for text in sample) >= MIN_SHARE * len(sample):
            return kind
    return None
