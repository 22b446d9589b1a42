"""Typed values. A column's conventions are settled once, over all its values, and never guessed value by value."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Literal

from pagelet.wrapper.part import Part

ValueType = Literal["integer", "decimal", "price", "date", "url"]
Value = str | int | Decimal | date


class Conversion(Part, frozen=True, kw_only=True):
    """How a column's text becomes typed values."""

    type: ValueType

    def apply(self, text: str, base: str | None = None) -> Value:
        """The typed value, or `text` itself if it does not follow the column's conventions."""
        return text


def settle(type: ValueType, texts: Sequence[str]) -> Conversion | str:
    """The one conversion that fits a column, or the reason why it stays text."""
    return Conversion(type=type)
