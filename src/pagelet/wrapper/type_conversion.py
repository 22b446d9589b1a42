"""Typed values. A column's conventions are chosen once from all its values, never value by value."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Literal, get_args

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.page.urls import resolve
from pagelet.wrapper.dates import ORDERS, DateOrder, date_in, language_of
from pagelet.wrapper.numbers import MARKS, DecimalMark, NumberText, number_in
from pagelet.wrapper.stored_struct import Stored

ValueType = Literal["integer", "decimal", "price", "date", "url"]
Value = str | int | Decimal | date

ENOUGH = 0.8  # The share of a column that has to convert. The rest stays text, value by value.
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+(?!(?:html?|php|aspx?|jsp|cgi|pdf|jpe?g|png|gif|svg|webp)\b)[a-z]{2,}(?:[/:]|$)")
_POINT_CURRENCIES = ("$", "US$", "USD", "£", "GBP", "¥", "円", "₹", "₩")  # No decimal comma before three digits.
_THREE_DECIMALS = re.compile(r"\b(?:BHD|IQD|JOD|KWD|LYD|OMR|TND)\b")  # Their minor unit is a thousandth (ISO 4217).


class Conversion(Stored, frozen=True, kw_only=True):
    """How a column's text becomes typed values. A convention is None if the sample never used it."""

    type: ValueType
    decimal_mark: DecimalMark | None = None
    unit: str = ""  # A price's currency, or what follows a number.
    order: DateOrder | None = None
    language: str | None = None

    def apply(self, text: str, base: str | None = None) -> Value:
        """The typed value, or `text` itself if it does not follow the column's conventions.

        A relative URL is resolved against `base`.
        """
        if self.type == "url":
            return _url(text, base) or text
        values = {value for value in self._candidates(text) if value is not None}
        return values.pop() if len(values) == 1 else text

    def _candidates(self, text: str) -> Sequence[Value | None]:
        if self.type == "date":
            return [date_in(text, order, self.language) for order in ([self.order] if self.order else ORDERS)]
        number = number_in(text)
        if number is None or _unit(self.type, number) != self.unit:
            return ()
        values = [number.value(mark) for mark in ([self.decimal_mark] if self.decimal_mark else MARKS)]
        if self.type == "integer":
            return [int(value) for value in values if value is not None and value.as_tuple().exponent == 0]
        return values


def choose_conversion(type: str, texts: Sequence[str]) -> Conversion | str:
    """The one conversion that fits a column, or the reason why it stays text.

    `type` may state the convention, for a column that does not show it: `price:,` or `date:DMY`.
    """
    conversion = _asked_for(type)
    texts = [text for text in texts if conversion.type == "url" or any(map(str.isdecimal, text))]
    if not texts:
        return f"it has no value that looks like {_a(conversion.type)}"
    if conversion.type == "url":
        failures = [text for text in texts if _url(text, None) is None]
        return _too_many(conversion, failures, texts) or conversion
    if conversion.type == "date":
        conversion = replace(conversion, language=language_of(texts))
        candidates = [replace(conversion, order=order) for order in ORDERS if conversion.order in (None, order)]
        return _choose(conversion, candidates, texts)
    return _settle_numbers(conversion, texts)


def _asked_for(type: str) -> Conversion:
    name, _, convention = type.partition(":")
    if name not in get_args(ValueType):
        raise UsageError(f"There is no type {name!r}. Use one of: {', '.join(get_args(ValueType))}.")
    kind: ValueType = next(kind for kind in get_args(ValueType) if kind == name)
    order = next((order for order in ORDERS if kind == "date" and order == convention.upper()), None)
    mark = next((mark for mark in MARKS if kind not in ("date", "url") and mark == convention), None)
    if convention and not (order or mark):
        raise UsageError(f"{type!r} states no convention that fits. Write it like 'decimal:,' or 'date:DMY'.")
    return Conversion(type=kind, decimal_mark=mark, order=order)


def _settle_numbers(conversion: Conversion, texts: Sequence[str]) -> Conversion | str:
    numbers = {text: number for text in texts if (number := number_in(text))}
    units = Counter(_unit(conversion.type, numbers[text]) for text in texts if text in numbers)
    conversion = replace(conversion, unit=max(units, key=units.__getitem__, default=""))
    if conversion.type == "price" and conversion.decimal_mark is None:
        conversion = replace(conversion, decimal_mark=_mark_of_round_prices(list(numbers.values()), conversion.unit))
    candidates = [replace(conversion, decimal_mark=mark) for mark in MARKS if conversion.decimal_mark in (None, mark)]
    return _choose(conversion, candidates, texts)


def _mark_of_round_prices(numbers: Sequence[NumberText], currency: str) -> DecimalMark | None:
    """Prices keep one number of decimals, so `999` beside `36.999` shows that the point groups thousands."""
    marked = [number.digits for number in numbers if not number.digits.isdecimal()]
    if not marked or not all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits) for digits in marked):
        return None
    groups = {digits[-4] for digits in marked}
    if _THREE_DECIMALS.search(currency):
        return "." if groups == {"."} else None
    if groups == {","} and (len(marked) < len(numbers) or currency in _POINT_CURRENCIES):
        return "."
    return "," if groups == {"."} and len(marked) < len(numbers) else None


def _choose(unsettled: Conversion, candidates: Sequence[Conversion], texts: Sequence[str]) -> Conversion | str:
    """The candidate that reads every value that any of them reads."""
    converted = {
        candidate: {text: value for text in texts if (value := candidate.apply(text)) is not text}
        for candidate in candidates
    }
    readable = {text: None for values in converted.values() for text in values}
    if reason := _too_many(unsettled, [text for text in texts if text not in readable], texts):
        return reason
    fitting = [candidate for candidate in candidates if len(converted[candidate]) == len(readable)]
    convention = "day/month order" if unsettled.type == "date" else "decimal mark"
    if not fitting:
        best = max(converted.values(), key=len)
        odd = next(text for text in readable if text not in best)
        rival = next(values for values in converted.values() if odd in values)
        return f"{next(text for text in best if text not in rival)!r} and {odd!r} do not have the same {convention}"
    first, *others = fitting
    for other in others:
        if doubtful := next((text for text in readable if converted[first][text] != converted[other][text]), None):
            choices = " or ".join(
                f"'{candidate.type}:{candidate.order or candidate.decimal_mark}'" for candidate in fitting
            )
            meanings = f"{doubtful!r} may be {converted[first][doubtful]} or {converted[other][doubtful]}"
            return f"{meanings}, and no value shows the {convention}. Give its type as {choices}"
    return unsettled if others else first


def _too_many(conversion: Conversion, failures: Sequence[str], texts: Sequence[str]) -> str | None:
    if len(texts) - len(failures) >= ENOUGH * len(texts):
        return None
    unit = f" in {conversion.unit!r}" if conversion.unit else ""
    return (
        f"{len(failures)} of its {len(texts)} values, such as {failures[0][:60]!r}, are not {_a(conversion.type)}{unit}"
    )


def _a(kind: ValueType) -> str:
    return {"integer": "an integer", "url": "a URL"}.get(kind, f"a {kind}")


def _unit(kind: ValueType, number: NumberText) -> str:
    return number.currency if kind == "price" else number.unit


def _url(text: str, base: str | None) -> str | None:
    if not re.fullmatch(r"\S*[/.?:]\S*", text):
        return None
    return text if _BARE_HOST.match(text) else resolve(base or "", text)
