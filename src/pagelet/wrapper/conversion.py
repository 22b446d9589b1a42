"""Typed values."""

from typing import Literal

from pagelet.wrapper.part import Part

ValueType = Literal["integer", "decimal", "price", "date", "url"]


class Conversion(Part, frozen=True, kw_only=True):
    """How a column's text becomes typed values."""

    type: ValueType
