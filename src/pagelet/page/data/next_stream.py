"""Reads the React Server Components payload that Next.js streams into a page as `self.__next_f.push([1, "…"])`.

It has one row for each id. A row is a line of JSON, or `T`, a length in bytes and a text. A string that begins with `$`
refers to a row, or has a type that JSON lacks.
"""

import re
from contextlib import suppress
from typing import Any

from pagelet.page.data.documents import DECODER

MAX_DEPTH = 100
MAX_GROWTH = 2  # Values written for each byte of the stream. References could otherwise multiply without end.

_ROW = re.compile(rb"([0-9a-f]*+):(?:T([0-9a-f]{1,8}),)?")
_REFERENCE = re.compile(r"\$([0-9a-f]+)((?::[^:]+)*)")
_ELEMENT_PARTS = {"type": "1", "key": "2", "props": "3"}


def streamed_props(stream: str) -> dict[str, Any]:
    """The objects and lists that components get as props, by the prop's name. Where a component stands is left out."""
    reader = _Reader(stream.encode(errors="replace"))
    for row in reader.rows.values():
        reader.collect(row, 0)
    return {name: values if values[1:] else values[0] for name, values in reader.props.items()}


class _Reader:
    def __init__(self, stream: bytes) -> None:
        self.rows: dict[str, Any] = {}
        self.props: dict[str, list[Any]] = {}
        self._budget = MAX_GROWTH * len(stream)
        at = 0
        while row := _ROW.match(stream, at):
            if row[2]:
                at = row.end() + int(row[2], 16)
                self.rows[row[1].decode()] = (stream[row.end() : at].decode(errors="replace"),)
                continue
            at = stream.find(b"\n", at) + 1 or len(stream)
            with suppress(ValueError, RecursionError):  # Such a row names a module or a style sheet.
                self.rows[row[1].decode()] = DECODER.decode(stream[row.end() : at].decode(errors="replace"))

    def collect(self, value: Any, depth: int) -> None:
        if _is_element(value) and value[1][:1] == "$":  # Not an HTML element, whose props are its attributes.
            for name, prop in value[3].items():
                data = self._resolved(prop, 0) if name != "children" else None
                if type(data) in (dict, list) and data and data not in self.props.get(name, ())[-8:]:
                    self.props.setdefault(name, []).append(data)
        if type(value) in (dict, list) and depth < MAX_DEPTH:
            for inner in value.values() if type(value) is dict else value:
                self.collect(inner, depth + 1)

    def _resolved(self, value: Any, depth: int) -> Any:
        self._budget -= 1 + (len(value[0]) // 16 if type(value) is tuple else 0)
        if self._budget < 0 or depth > MAX_DEPTH or _is_element(value):
            return None
        if type(value) is dict:
            return {key: self._resolved(inner, depth + 1) for key, inner in value.items()}
        if type(value) is list:
            return [self._resolved(inner, depth + 1) for inner in value]
        if type(value) is tuple:  # A text row, in which `$` means nothing.
            return value[0]
        if type(value) is not str or value[:1] != "$":
            return value
        if value[1:2] in ("$", "D", "n"):  # An escaped dollar sign, a date, a big integer.
            return value[1:] if value[1] == "$" else value[2:]
        return self._resolved(self._referred(value), depth + 1)

    def _referred(self, text: str) -> Any:
        if not (reference := _REFERENCE.fullmatch(text)):
            return None
        value: Any = self.rows.get(reference[1])
        try:
            for key in reference[2].split(":")[1:]:
                value = value[int(_ELEMENT_PARTS.get(key, key))] if type(value) is list else value[key]
        except (LookupError, TypeError, ValueError):
            return None
        return value


def _is_element(value: Any) -> bool:
    return (
        type(value) is list and len(value) > 3 and value[0] == "$" and (type(value[1]), type(value[3])) == (str, dict)
    )
