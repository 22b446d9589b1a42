"""Parses dates in text, given the day/month order and the language."""

import re
from datetime import date
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from pagelet.wrapper.numbers import ascii_digits

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

DateOrder = Literal["DMY", "MDY", "YMD"]
ORDERS: tuple[DateOrder, ...] = ("DMY", "MDY", "YMD")
LONGEST = 100  # Longer text is not a date with its label.
FIRST_YEAR = 1969  # The earliest year that two digits can mean, as in POSIX strptime.

_TIME = re.compile(r"T?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp]\.?[Mm]\b\.?)?(?:Z|\s?[-+]\d\d:?\d\d(?![-\d]))?")
_IN_FIGURES = re.compile(r"\D*(\d{4}|\d\d?)\s?[-/.年년]\s?(\d\d?)\s?[-/.月월]\s?(\d{4}|\d\d?)\D*")
_DAY_AND_YEAR = re.compile(r"\D*(?:\d\d?\D+\d{4}|\d{4}\D+\d\d?)\D*")


def date_in(text: str, order: DateOrder, language: str | None) -> date | None:
    """The day that `text` names in full. Its time of day is dropped."""
    if len(text) > LONGEST:
        return None
    text = _TIME.sub(" ", ascii_digits(text)).strip(" ,")
    if match := _IN_FIGURES.fullmatch(text):
        return _in_figures(match.groups(), order)
    return _in_words(text, language) if language and _DAY_AND_YEAR.fullmatch(text) else None


def language_of(texts: list[str]) -> str | None:
    """The language that reads the most month names, if any are written out."""
    dates = (_TIME.sub(" ", text).strip(" ,") for text in texts if len(text) <= LONGEST)
    worded = list(dict.fromkeys(filter(_DAY_AND_YEAR.fullmatch, dates)))
    if not worded:
        return None
    unread = {"en": [text for text in worded if not _in_words(text, "en")]}
    for text in unread["en"][:3]:  # Each try goes through every language, which is slow.
        if all(text in texts for texts in unread.values()) and (found := _parser(None).get_date_data(text).locale):
            unread[found] = [text for text in worded if not _in_words(text, found)]
    return min(unread, key=lambda language: len(unread[language]))


def _in_figures(figures: tuple[str, ...], order: DateOrder) -> date | None:
    parts = dict(zip("YMD" if len(figures[0]) == 4 else order, figures, strict=True))
    if len(parts["Y"]) == 1 or len(parts["D"]) == 4:
        return None
    year = int(parts["Y"])
    if len(parts["Y"]) == 2:
        year = FIRST_YEAR + (year - FIRST_YEAR) % 100
    try:
        return date(year, int(parts["M"]), int(parts["D"]))
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def _in_words(text: str, language: str) -> date | None:
    moment = _parser(language).get_date_data(text).date_obj
    return moment.date() if moment else None


@cache
def _parser(language: str | None) -> "DateDataParser":
    from dateparser.date import DateDataParser

    # Without these, dateparser fills in missing parts from today's date and reads "3 days ago".
    return DateDataParser(
        languages=[language] if language else None,
        try_previous_locales=False,
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )
