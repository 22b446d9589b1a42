"""Restores the types of values that have been through text, as those of XML and a delta have."""

from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from pagelet.wrapper.output_schema import as_list, text_of

NAMES: dict[type, str] = {Decimal: "decimal", float: "float", int: "integer", date: "date", bool: "boolean"}
_PARSERS: dict[str, Callable[[str], object]] = {
    "decimal": Decimal,
    "price": Decimal,
    "url": str,
    "float": float,
    "integer": int,
    "date": date.fromisoformat,
    "boolean": "True".__eq__,
}


def parsed(text: str, kind: str) -> object:
    """The value of that type which is written as `text`, or else the text."""
    try:
        value = _PARSERS[kind](text)
    except (ValueError, ArithmeticError):
        return text
    return value if text_of(value) == text and text.lower() not in ("nan", "inf", "infinity") else text


def typed_like(examples: Sequence[Any]) -> Callable[[Any], Any]:
    """A function that gives each text, at any depth, the type that its field has in `examples`."""
    values = [value for example in examples for value in as_list(example)]
    items = [value for value in values if isinstance(value, dict)]
    names = {name for item in items for name in item if not name.startswith("_")}
    fields = {name: typed_like([item.get(name) for item in items]) for name in names}
    found = set(map(type, values))
    kinds = [kind for python_type, kind in NAMES.items() if python_type in found]

    def typed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: fields[name](inner) if name in fields else inner for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(typed, value))
        for kind in kinds:
            value = parsed(value, kind) if isinstance(value, str) else value
        return value

    if any(typed(value) is not value for value in values if isinstance(value, str)):
        kinds.clear()  # The field keeps such text as text.
    return typed
