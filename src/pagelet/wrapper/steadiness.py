"""What a column's name and values suggest: that it names a record, stays the same, or changes (section 3.4)."""

import re
from collections.abc import Sequence

LONGEST_STEADY = 120  # Longer text is prose, which gets edited.
LONGEST_TICKING = 30

_CHANGING_NAME = re.compile(
    r"(?<![a-z])(price|cost|amount|total|count|views?|votes?|likes?|points|score|rating|rank|position|stock|status"
    r"|bids?|comments|replies|reviews|downloads|stars|miles|mileage|age|updated|modified|edited|availab\w+)(?![a-z])"
)
_CHANGING_VALUE = re.compile(r"[$€£¥₹%]|\b(USD|EUR|GBP|ago|left)\b|^[-+]?\d{1,3}([.,\s]\d+)+( ?[^\W\d]+)?$")
_COUNTER = re.compile(r"(?<![a-z])(views?|hits|visits|visitors|watchers|impressions|aufrufe|vues|vistas)(?![a-z])")
_RELATIVE_TIME = re.compile(r"\b(ago|just now|yesterday|today|vor|il y a|hace|há|fa|geleden|назад)\b|前$|전$")
_IDENTIFYING_NAME = re.compile(r"(?<![a-z])(id|no|number|key|code|ref|reference|sku|isbn|vin|doi|uuid)(?![a-z])")
_TITLE_NAME = re.compile(r"@?(title|name|headline|heading|subject|summary|label|model)", re.I)
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}$|\d\d?:\d\d")
_LETTERED_CODE = re.compile(r"[A-Z]+-?\d{3,}\w*")


def looks_changing(name: str, texts: Sequence[str]) -> bool:
    """Whether a column can differ for one and the same thing, as a price, a count or a row number does."""
    if _CHANGING_NAME.search(name.lower()) and not all(map(_LETTERED_CODE.fullmatch, texts)):
        return True
    numbers = [int(digits) for text in texts if len(text) < 7 and (digits := text.strip("#.)")).isdecimal()]
    if numbers == list(range(1, len(texts) + 1)) and not has_identifying_name(name):
        return True
    changing = sum(
        not text.startswith("http") and (len(text) > LONGEST_STEADY or bool(_CHANGING_VALUE.search(text)))
        for text in texts
    )
    return changing * 2 >= len(texts)


def ticks(name: str, text: str) -> bool:
    """Whether a value changes by itself, as a view count or "3 hours ago" does."""
    text = text.lower()
    is_counter = text[:1].isdigit() and bool(_COUNTER.search(f"{name.lower()} {text}"))
    return len(text) <= LONGEST_TICKING and (is_counter or bool(_RELATIVE_TIME.search(text)))


def looks_identifying(name: str, texts: Sequence[str]) -> bool:
    """Whether a column's values all differ, and are codes or addresses."""
    return len(set(texts)) == len(texts) and (has_identifying_name(name) or all(map(_is_code, texts)))


def has_identifying_name(name: str) -> bool:
    return bool(_IDENTIFYING_NAME.search(name.lower()))


def has_title_name(name: str) -> bool:
    return bool(_TITLE_NAME.fullmatch(name))


def _is_code(text: str) -> bool:
    if text.startswith("http"):
        return True
    return len(text) > 5 and any(map(str.isdigit, text)) and " " not in text and not _DATE_OR_TIME.match(text)
