"""The value that an input has after a browser has cleaned it (HTML Standard, "value sanitization algorithm")."""

import re
from collections.abc import Callable
from datetime import date
from decimal import ROUND_FLOOR, Decimal
from math import isfinite

NUMBER = r"-?(?:[0-9]+|[0-9]*\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SPACES = " \t\n\f\r"
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,3})?)?"
_Attribute = Callable[[str], str | None]


def sanitised(kind: str, attribute: _Attribute) -> str:
    """`kind` is the input's type, and `attribute` reads its attributes."""
    value = attribute("value") or ""
    line = value.replace("\r", "").replace("\n", "")
    match kind:
        case "hidden":
            return value
        case "file":
            return ""
        case "email" if attribute("multiple") is not None:
            return ",".join(address.strip(_SPACES) for address in line.split(","))
        case "email" | "url":
            return line.strip(_SPACES)
        case "number":
            return "" if _number(value) is None else value
        case "range":
            return _range(attribute)
        case "color":
            return _color(value.strip(_SPACES).lower())
        case "date" | "month" | "week":
            return value if is_date(kind, value) else ""
        case "time":
            return value if re.fullmatch(_TIME, value) else ""
        case "datetime-local":
            found = re.fullmatch(rf"([0-9-]+)[T ]({_TIME})", value)
            if not found or not is_date("date", found[1]):
                return ""
            time = found[2].rstrip("0").rstrip(".") if "." in found[2] else found[2]
            return f"{found[1]}T{time[:5]}{time[5:].removesuffix(':00')}"
    return line


def is_date(kind: str, text: str) -> bool:
    """Whether the text is a valid date, month or week."""
    rest = {"date": "([0-9]{2})-([0-9]{2})", "month": "([0-9]{2})", "week": "W([0-9]{2})"}[kind]
    if not (found := re.fullmatch(f"([0-9]{{4}})-{rest}", text)):
        return False
    year, part, day = (*map(int, found.groups()), 1)[:3]
    try:
        return bool(date.fromisocalendar(year, part, day) if kind == "week" else date(year, part, day))
    except ValueError:
        return False


def _number(text: str | None) -> Decimal | None:
    return Decimal(repr(float(text))) if text and re.fullmatch(NUMBER, text) and isfinite(float(text)) else None


def _range(attribute: _Attribute) -> str:
    """The stated value or else the middle, moved into the range and onto the nearest step."""
    stated_low, stated_high, stated, step = (_number(attribute(name)) for name in ("min", "max", "value", "step"))
    low = stated_low or Decimal(0)
    high = max(low, Decimal(100) if stated_high is None else stated_high)
    value = (low + high) / 2 if stated is None else min(max(stated, low), high)
    if (attribute("step") or "").lower() != "any":
        step = step if step and step > 0 else Decimal(1)
        base = stated if stated_low is None and stated is not None else low
        nearest = base + ((value - base) / step + Decimal("0.5")).to_integral_value(ROUND_FLOOR) * step
        nearest += -step if nearest > high else step if nearest < low else 0
        value = nearest if low <= nearest <= high else value
    return f"{value.normalize() + 0:f}"


def _color(value: str) -> str:
    """Of the CSS colours, the hexadecimal ones are read."""
    if re.fullmatch("#[0-9a-f]{3,4}", value):
        value = "#" + "".join(digit * 2 for digit in value[1:])
    return value[:7] if re.fullmatch("#[0-9a-f]{6}(?:[0-9a-f]{2})?", value) else "#000000"
