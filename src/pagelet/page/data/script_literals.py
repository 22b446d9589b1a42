"""Reads the data in a script: JSON, a JavaScript literal that holds only data, or Nuxt's flattened array."""

import json
import re
from contextlib import suppress
from typing import Any

from pagelet.page.data.documents import DECODER

MAX_DEPTH = 100
MAX_GROWTH = 50  # Values written for each one of a flattened array, whose references could multiply without end.

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_TOKEN = re.compile(
    rf"\s*+(?:(?P<string>{_STRING})|(?P<key>[\w$]++)(?=\s*+:)|(?P<comma>,)(?=\s*+[\]}}])"
    r"|(?P<word>!0|!1|void 0|undefined)|(?P<plain>[\[\]{}:,]|true|false|null|-?\d[\d.eE+-]*+)|(?P<fraction>\.\d++))",
    re.S,
)
_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|\\(.)|(")""", re.S)
_WORDS = {"!0": "true", "!1": "false"}


def literal_at(source: str, at: int = 0) -> Any:
    """The value that begins at this offset, whatever follows it. None if it is code."""
    with suppress(ValueError, RecursionError):
        return DECODER.raw_decode(source, at)[0]
    with suppress(ValueError, RecursionError):
        return DECODER.decode(_as_json(source, at))
    return None


def _as_json(source: str, at: int) -> str:
    parts, depth = [], 0
    while token := _TOKEN.match(source, at):
        at, kind = token.end(), token.lastgroup or ""
        text = token[kind]
        depth += (text in ("[", "{")) - (text in ("]", "}"))
        if kind == "string":
            parts.append(f'"{_ESCAPE.sub(_json_escape, text[1:-1])}"')
        elif kind == "key":
            parts.append(json.dumps(text))
        elif kind != "comma":
            parts.append(_WORDS.get(text, "null") if kind == "word" else "0" * (kind == "fraction") + text)
        if not depth:
            break
    return "".join(parts)


def _json_escape(escape: re.Match[str]) -> str:
    if escape[1] or escape[3]:
        return f"\\u00{escape[1] or 22}"
    return escape[0] if escape[2] in '"\\bfnrtu' else escape[2]


def unflattened(values: list[Any]) -> Any:
    """The first value. Inside an object or an array, a number is an index into the `values`.

    An array that begins with a name is a typed value, such as `["Reactive", 3]` or `["Date", "2024-05-01"]`.
    """
    budget = MAX_GROWTH * len(values)

    def value_at(index: Any, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > MAX_DEPTH or not _is_index(index, values):
            return None
        value = values[int(index)]
        if type(value) is dict:
            return {key: value_at(inner, depth + 1) for key, inner in value.items()}
        if type(value) is not list:
            budget -= len(value) // 100 if type(value) is str else 0
            return value
        if value[1:] and type(value[0]) is str and value[0].isidentifier():
            return value[1] if value[0] in ("Date", "BigInt") else value_at(value[1], depth + 1)
        return [value_at(inner, depth + 1) for inner in value]

    return value_at("0", 0)


def _is_index(index: Any, values: list[Any]) -> bool:
    return type(index) is str and index.isdecimal() and len(index) < 10 and int(index) < len(values)
