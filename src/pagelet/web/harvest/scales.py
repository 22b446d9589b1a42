"""The ways in which a box may take the numbers or dates of a field. Each maps values to whole steps and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from pagelet.web.harvest.models import Row
from pagelet.wrapper.dates import ORDERS, DateOrder, date_in, language_of
from pagelet.wrapper.numbers import MARKS, DecimalMark, number_in

_ISO = "%Y-%m-%d"
_DATE_FORMATS = (_ISO, "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d-%m-%Y")
_DAYS = date(1000, 1, 1).toordinal(), date(2999, 1, 1).toordinal()
_NUMBERS = -(10**9), 10**9
_SMALL = 100  # Below this, whole numbers are too coarse to split by.
_Reader = Callable[[str], Decimal | None]


class Scale(NamedTuple):
    field: str  # "" if no field shows what the box filters by.
    read: _Reader
    write: Callable[[int], str]
    ends: tuple[int, int]  # Beyond every value that is expected.
    origin: int = 0  # Where to split first, with no value to go by.

    def values(self, rows: Sequence[Row]) -> list[Decimal]:
        return [value for row in rows if (value := self.of(row)) is not None]

    def of(self, row: Row) -> Decimal | None:
        return self.read(row.texts.get(self.field, ""))


def blind_scale(kind: str) -> Scale:
    if kind == "date":
        return Scale("", lambda text: None, partial(_write_day, _ISO), _DAYS, date(2020, 1, 1).toordinal())
    return Scale("", lambda text: None, str, _NUMBERS)


def scales_for(kind: str, rows: Sequence[Row]) -> Iterator[Scale]:
    """Those that suit an input of this type, and that read most of a field's values."""
    for field in rows[0].texts:
        texts = [text for row in rows if (text := row.texts.get(field))]
        language = language_of(texts[:5])
        days = _distinct([partial(_read_day, order, language) for order in ORDERS], texts)
        for read in days:
            formats = {"date": _DATE_FORMATS[:1], "number": (), "range": (), "select": ()}.get(kind, _DATE_FORMATS)
            yield from (Scale(field, read, partial(_write_day, format), _DAYS) for format in formats)
            if kind != "date":
                yield Scale(field, partial(_read_year, read), str, (1000, 2999))
        for read in _distinct([partial(_read_number, mark) for mark in MARKS], texts) if kind != "date" else ():
            values = [value for text in texts if (value := read(text)) is not None]
            if max(values) < _SMALL and any(value % 1 for value in values):
                yield Scale(field, partial(_hundredths, read), _write_hundredths, _NUMBERS)
            else:
                yield Scale(field, read, str, _NUMBERS)


def in_options(scale: Scale, options: Sequence[str]) -> Scale | None:
    """The scale whose steps are a select's options. A value between two of them is half a step."""
    texts = {
        value: text
        for text in options
        if (value := _read_number(".", text.replace(",", "").replace(".", ""))) is not None
    }
    steps = sorted(texts)

    def read(text: str) -> Decimal | None:
        value = scale.read(text)
        return None if value is None else Decimal(bisect_left(steps, value) + bisect_right(steps, value) - 1) / 2

    def write(step: int) -> str:
        return texts[steps[step]] if 0 <= step < len(steps) else ""

    return Scale(scale.field, read, write, (-1, len(steps))) if scale.write is str else None


def _distinct(readers: list[_Reader], texts: list[str]) -> list[_Reader]:
    readings = {tuple(map(read, texts)): read for read in reversed(readers)}
    fewest = min(values.count(None) for values in readings)
    return [read for values, read in readings.items() if values.count(None) == fewest < len(texts) / 2]


def _read_day(order: DateOrder, language: str | None, text: str) -> Decimal | None:
    day = date_in(text, order, language)
    return Decimal(day.toordinal()) if day else None


def _read_year(read: _Reader, text: str) -> Decimal | None:
    day = read(text)
    return day and Decimal(date.fromordinal(int(day)).year)


def _read_number(mark: DecimalMark, text: str) -> Decimal | None:
    number = number_in(text)
    return number.value(mark) if number else None


def _hundredths(read: _Reader, text: str) -> Decimal | None:
    value = read(text)
    return value and 100 * value


def _write_hundredths(steps: int) -> str:
    return str(Decimal(steps) / 100)


def _write_day(format: str, day: int) -> str:
    return date.fromordinal(day).strftime(format)
