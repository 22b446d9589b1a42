"""Finds the JSON that an HTML page embeds: in a script of its own, assigned to a variable, streamed, or in a `pre`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pagelet.page import tags
from pagelet.page.data.documents import DECODER
from pagelet.page.data.next_stream import streamed_props
from pagelet.page.text import attribute_text

MAX_ASSIGNMENTS = 50  # In one script.
PRE = "pre"

_OPENER = re.compile(rb"<(script|pre)(?![^ />])" + tags.REST + rb"|" + tags.COMMENT)
_ASSIGNMENT = re.compile(r"""(?<![\w$])([\w$]++)["'\]]{0,2}\s*+=\s*+(?:(JSON\.parse\(\s*+)(?=["'])|(?=[\[{]))""")
_STRING = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'""", re.S)
_SCRIPT_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|\\(.)|(")""", re.S)
_UNDEFINED = re.compile(r'("(?:[^"\\]|\\.)*+")|(?<=[:,\[])\s*+undefined\b')
_CHUNK = re.compile(r"__next_f\.push\(\s*(?=\[)")
_LINE_OPENS = re.compile(r"(?m)^\s*?(?=[\[{])")
_ID = re.compile(rb""" id *= *["']?([^"' >]+)""")


class Payloads(NamedTuple):
    values: dict[str, Any]  # By the script's id, the variable's name, the JSON-LD type, `__next_f` or `pre`.
    shown: list[tuple[int, int]]  # The content of each `pre` that holds one.


def find_payloads(data: bytes, folded: bytes) -> Payloads:
    found: dict[str, list[Any]] = {}
    shown, chunks, at = [], [], 0
    while opener := _OPENER.search(folded, at):
        at = start = opener.end()
        named: list[tuple[str, Any]] = []
        if opener[1] == b"script":
            at = tags.opaque_end(b"script", folded, start)
            source = data[start:at].decode(errors="replace")
            pushed = (_parsed(source[push.end() :]) for push in _CHUNK.finditer(source))
            chunks += [push[1] for push in pushed if push and push[0] == "1" and type(push[-1]) is str and push[1:]]
            given = _ID.search(folded, opener.start(), start)
            name = data[slice(*given.span(1))].decode(errors="replace") if given else "script"
            named = list(_in_script(source, name, is_linked_data=b"ld+json" in opener[0]))
        elif opener[1]:
            at = end if (end := folded.find(b"</pre", start)) >= 0 else len(data)
            named = [(PRE, value) for value in _in_pre(data[start:at], folded[start:at])]
            shown += [(start, at)] * len(named)
        for name, value in named:
            found.setdefault(name, []).append(value)
    if props := streamed_props("".join(chunks)):
        found["__next_f"] = [props]
    return Payloads({name: values if values[1:] else values[0] for name, values in found.items()}, shown)


def _parsed(source: str) -> Any:
    """The JSON that the source begins with, or None. A serialised state may have `undefined`."""
    for _ in range(2):
        try:
            return DECODER.raw_decode(source)[0]
        except RecursionError:
            break
        except ValueError as error:
            if not source.startswith("undefined", getattr(error, "pos", 0)):
                break
            source = _UNDEFINED.sub(lambda found: found[1] or "null", source)
    return None


def _in_script(source: str, name: str, *, is_linked_data: bool) -> Iterator[tuple[str, Any]]:
    if source.lstrip()[:1] in ("{", "[") and (whole := _parsed(source.lstrip())):
        yield from _by_type(whole) if is_linked_data else [(name, whole)]
        return
    at = 0
    for _ in range(MAX_ASSIGNMENTS):
        if not (assigned := _ASSIGNMENT.search(source, at)):
            return
        at = assigned.end()
        value = _parsed(_string_at(source, at) if assigned[2] else source[at:])
        if value and type(value) in (dict, list):
            yield assigned[1], value


def _by_type(value: Any) -> Iterator[tuple[str, Any]]:
    """JSON-LD's nodes are named by their type, so that a list of breadcrumbs is not one of products."""
    nodes = value.get("@graph", value) if type(value) is dict else value
    for node in nodes if type(nodes) is list else [nodes]:
        if type(node) is dict:
            kind = node.get("@type") or "ld"
            yield str(kind[0] if type(kind) is list else kind), node


def _string_at(source: str, at: int) -> str:
    """The value of a JavaScript string literal."""

    def as_json(escape: re.Match[str]) -> str:
        if escape[1] or escape[3]:
            return f"\\u00{escape[1] or 22}"
        return escape[0] if escape[2] in '"\\bfnrtu' else escape[2]

    literal = _STRING.match(source, at)
    return str(_parsed(f'"{_SCRIPT_ESCAPE.sub(as_json, literal[1] or literal[2] or "")}"') or "") if literal else ""


def _in_pre(markup: bytes, folded: bytes) -> Iterator[Any]:
    """JSON that fills the rest of the element from the start of a line. Its tags only colour it, or link its URLs."""
    kept, at = [], 0
    for tag in tags.MARKUP.finditer(folded):
        kept.append(markup[at : tag.start()])
        at = tag.end()
    text = attribute_text(b"".join([*kept, markup[at:]]))
    if opening := _LINE_OPENS.search(text):
        with suppress(ValueError, RecursionError):
            yield DECODER.decode(text[opening.end() :])
