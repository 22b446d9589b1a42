"""Reads the data in a script: JSON, a JavaScript literal, or the flattened array of Nuxt and React Router."""

import json
import re
from contextlib import suppress
from typing import Any

from pagelet.page.data.documents import DECODER

MAX_DEPTH = 100
MAX_GROWTH = 50  # Values written for each one of a flattened array, whose references could multiply without end.

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\$]|\\.|\$(?!\{))*+`"""
_SPACE = r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+"
_TOKEN = re.compile(
    rf"{_SPACE}(?:(?P<string>{_STRING})|(?P<key>[\w$]++)(?=\s*+:)|(?P<comma>,)(?={_SPACE}[\]}}])"
    r"|(?P<plain>[\[\]{}():,]|(?:true|false|null)\b|-?\d[\d.eE+-]*+)|(?P<fraction>-?\.\d++)"
    r"|(?P<word>![01]|void 0|(?:new )?[\w$.]++(?:\([^()]*+\))?))",
    re.S,
)
_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|\\(.)|(")""", re.S)
_WORDS = {"!0": "true", "!1": "false"}
_BRACKETS = {"(": "[", ")": "]"}  # Arguments are read as an array.
_FUNCTION = re.compile(r"\(function\(([\w$,\s]*+)\)\s*+\{.*?\breturn\s*+(?=\{)", re.S)
_CALL = re.compile(r"[\s;]*+\}\)?(?=\()")


def literal_at(source: str, at: int = 0) -> tuple[Any, int]:
    """The value that begins at this offset, and how far it was read. None if it is code.

    A variable or a call inside it is null.
    """
    with suppress(ValueError, RecursionError):
        return DECODER.raw_decode(source, at)
    words = _WORDS
    # Nuxt 2 returns its state from a function, whose arguments are the values that occur several times.
    if function := _FUNCTION.match(source, at):
        at = function.end()
        call = _CALL.match(source, _json_tokens(source, at, words)[1])
        if not call or type(arguments := _script_literal(source, call.end(), words)[0]) is not list:
            return None, at
        words = words | dict(zip(re.findall(r"[\w$]+", function[1]), map(json.dumps, arguments), strict=False))
    return _script_literal(source, at, words)


def _script_literal(source: str, at: int, words: dict[str, str]) -> tuple[Any, int]:
    text, end = _json_tokens(source, at, words)
    with suppress(ValueError, RecursionError):
        return DECODER.decode(text), end
    return None, end


def _json_tokens(source: str, at: int, words: dict[str, str]) -> tuple[str, int]:
    parts, depth = [], 0
    while token := _TOKEN.match(source, at):
        at, kind = token.end(), token.lastgroup or ""
        text = _BRACKETS.get(token[kind], token[kind])
        depth += (text in ("[", "{")) - (text in ("]", "}"))
        if kind == "string":
            parts.append(f'"{_ESCAPE.sub(_json_escape, text[1:-1])}"')
        elif kind == "key":
            parts.append(json.dumps(text))
        elif kind == "word":
            parts.append(words.get(text, "null"))
        elif kind != "comma":
            parts.append(text.replace(".", "0.") if kind == "fraction" else text)
        if not depth:
            break
    return "".join(parts), at


def _json_escape(escape: re.Match[str]) -> str:
    if escape[1] or escape[3]:
        return f"\\u00{escape[1] or 22}"
    return escape[0] if escape[2] in '"\\bfnrtu' else escape[2]


def unflattened(values: list[Any]) -> Any:
    """The first value. Inside an object or an array, a number is an index into the `values`, as is `_7` in a key.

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
            keys = (
                str(values[int(key[1:])]) if key[:1] == "_" and _is_index(key[1:], values) else key for key in value
            )
            return {key: value_at(inner, depth + 1) for key, inner in zip(keys, value.values(), strict=True)}
        if type(value) is not list:
            budget -= len(value) // 100 if type(value) is str else 0
            return value
        if value[1:] and type(value[0]) is str and value[0].isidentifier():
            return value[1] if value[0] in ("Date", "BigInt", "D", "B") else value_at(value[1], depth + 1)
        return [value_at(inner, depth + 1) for inner in value]

    return value_at("0", 0)


def _is_index(index: Any, values: list[Any]) -> bool:
    return type(index) is str and index.isdecimal() and len(index) < 10 and int(index) < len(values)
