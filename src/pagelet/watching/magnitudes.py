"""The size of a value that may still be text, so that `$999` is less than `$1,299`."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal

from pagelet.wrapper.numerals import MARKS, DecimalMark, numeral_in
from pagelet.wrapper.schema import text_of


class Scale:
    """Reads one column. `1.299` groups thousands, unless other values show that the point marks decimals."""

    def __init__(self, column: Iterable[object] = ()) -> None:
        readings = (_readings(value) for value in column if isinstance(value, str))
        shown = Counter(mark for marks in readings if len(marks) == 1 for mark in marks)
        self._mark = max(shown, key=shown.__getitem__, default=None)

    def of(self, value: object) -> Decimal | None:
        if isinstance(value, int | Decimal):
            return Decimal(value)
        if not isinstance(value, str | date):
            return None
        text = text_of(value)
        with suppress(ValueError):
            if text[4:5] == "-":
                return Decimal(date.fromisoformat(text).toordinal())
        readings = _readings(text)
        if self._mark in readings:
            return readings[self._mark]
        return max(readings.values(), key=abs, default=None)


def _readings(text: str) -> dict[DecimalMark, Decimal]:
    numeral = numeral_in(text)
    return {mark: value for mark in MARKS if numeral and (value := numeral.value(mark)) is not None}
