"""Parses numbers in text, given the decimal mark."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]
MARKS: tuple[DecimalMark, ...] = (".", ",")
LONGEST = 200  # Longer text is not a number with its unit.

_NUMBER = re.compile(r"(\D*?)((?:(?<![^\W\d_])[.,])?\d+(?:[.,'’\s]\d+)*)(?:[.,][-–—]{1,2})?(\D*)")
_MULTIPLIER = re.compile(
    r"\s*(?:[kKMB]|(?i:bn|mn|mio|mrd|tsd|thousand|[mb]illi\w+|lakhs?|crores?))\b|\s*[千万萬億亿만]"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_SEPARATORS = str.maketrans("\u066b\u066c\uff0e\uff0c", ".,.,")  # Arabic and full-width.
_PLURAL = re.compile(r"(?<=\w{3})(?:ies|es|[sey])\b")


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    western = rf"[^\D0]\d{{0,2}}([{group}'’\s])\d{{3}}(?:\1\d{{3}})*"
    indian = rf"[^\D0]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?:\d*|{western}|{indian})(?:[{mark}]\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class NumberText(NamedTuple):
    """The only number in a text, with the text before and after it."""

    digits: str
    negative: bool
    before: str
    after: str

    def value(self, mark: DecimalMark) -> Decimal | None:
        if not _GRAMMARS[mark].fullmatch(self.digits):
            return None
        whole, _, fraction = self.digits.partition(mark)
        return Decimal(f"{'-' * self.negative}{''.join(filter(str.isdecimal, whole))}.{fraction}")

    @property
    def unit(self) -> str:
        """What follows the number, the same for `1 view` and `2 views`."""
        return _PLURAL.sub("", self.after.strip(" .").lower())

    @property
    def currency(self) -> str:
        return _currency(self.before, self.after)


def ascii_digits(text: str) -> str:
    """The text with other scripts' digits and separators in ASCII, character for character."""
    if text.isascii():
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text).translate(_SEPARATORS)


def number_in(text: str) -> NumberText | None:
    """None for text with no number or several, and for bounds (`< 5`) and rounded figures (`1.2k`)."""
    match = _NUMBER.fullmatch(ascii_digits(text).strip()) if len(text) <= LONGEST else None
    if not match:
        return None
    before, digits, after = match.groups()

    if _MULTIPLIER.match(after) or re.search("[<>≤≥]", before) or after.startswith(("+", "-", "−")):
        return None
    signed = re.search(r"(?:^|[\s:])[-−–][^\s]*$|^[-−–]|[^\w\s][-−–]$", before)
    return NumberText(digits, bool(signed), before.strip("-−–+ "), after)


@lru_cache(maxsize=1024)
def _currency(before: str, after: str) -> str:
    from price_parser import Price

    if re.match(r"m\b", after) or (before.startswith("(") and after.endswith(")")):
        return f"{before}…{after}"  # Millions, or an accountant's minus: not the plain currency.
    symbol = Price.fromstring(f"{before} 1 {after}").currency
    codes = re.findall(r"\b[A-Z]{3}\b", f"{before} {after}")  # `$5 CAD` is not `$5 USD`.
    return (
        " ".join(dict.fromkeys(filter(None, [symbol, *filter(_is_currency_code, codes)]))) or (before + after).strip()
    )


def _is_currency_code(code: str) -> bool:
    from price_parser import Price

    return bool(Price.fromstring(f"1 {code}").currency == code)
