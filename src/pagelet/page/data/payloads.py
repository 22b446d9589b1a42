"""Finds the JSON that an HTML page embeds: in a script, a textarea or an attribute, streamed, or in a `pre`."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from pagelet.page import tags
from pagelet.page.data.documents import DECODER, expanded
from pagelet.page.data.next_stream import streamed_props
from pagelet.page.data.script_literals import literal_at, unflattened
from pagelet.page.text import attribute_text

MAX_FAILURES = 50  # Places in one script that are tried and hold code.
LONG_READ = 30_000  # Characters read in vain that count as a further failure.
PRE = "pre"

_OPENER = re.compile(rb"<(script|textarea|pre)(?![^ />])" + tags.REST + rb"|" + tags.COMMENT)
# `name = `, `name[7] = `, or `name(` after any plain arguments. Calls such as `JSON.parse(` may follow, and then an
# encoded string. `name: ` counts before a list of records, which may stand in an object that also has code.
_ASSIGNMENT = re.compile(
    r"""(?<![\w$.])(?P<name>[\w$.]++)(?:(?:\[\w++\])?["'\]]{0,2}\s*+=|\((?:\s*+[\w$.'"#-]++,){0,4}+"""
    r"""|["']?:(?=\s*+\[\s*+[\[{]))\s*+(?:new Array(?=\()|(?:[\w$.]++\(\s*+){0,3}+"""
    r"""(?=[\[{]|\(function\([\w$,]*+\)\{|["'`](?:[\[{]|%[57]B|\\x[57][bB]|eyJ|W3s)))"""
)
_ANGULAR_ESCAPES = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}  # Up to its version 15.
_CHUNK = re.compile(r"__next_f\.push\(\s*(?=\[)")
_LINE_OPENS = re.compile(r"(?m)^\s*?(?=[\[{])")
_ATTRIBUTE = re.compile(rb""" ([\w:-]{1,40})=(?:"([\[{][^"&]*+&(?:quot|#34|#x22);[^"]*+)"|'([\[{][^'"]*+"[^']*+)')""")
_ID = re.compile(rb""" id *= *["']?([^"' >]+)""")


class Payloads(NamedTuple):
    values: dict[str, Any]  # By script id, variable, attribute or JSON-LD type, or as `__next_f` or `pre`.
    shown: list[tuple[int, int]]  # The content of each `pre` that holds one.


def find_payloads(data: bytes, folded: bytes) -> Payloads:
    found: dict[str, list[Any]] = {}
    shown, chunks, at = [], [], 0
    while opener := _OPENER.search(folded, at):
        at = start = opener.end()
        named: list[tuple[str, Any]] = []
        if opener[1] in (b"script", b"textarea"):
            at = tags.opaque_end(opener[1], folded, start)
            content = data[start:at]
            source = content.decode(errors="replace") if opener[1] == b"script" else attribute_text(content)
            if pushed := [literal_at(source, push.end())[0] for push in _CHUNK.finditer(source)]:
                chunks += [push[1] for push in pushed if push and push[0] == "1" and type(push[-1]) is str and push[1:]]
                continue
            given = _ID.search(folded, opener.start(), start)
            name = data[slice(*given.span(1))].decode(errors="replace") if given else "script"
            named = list(_in_script(source, name, is_linked_data=b"ld+json" in opener[0]))
        elif opener[1]:
            at = end if (end := folded.find(b"</pre", start)) >= 0 else len(data)
            named = [(PRE, value) for value in _in_pre(data[start:at], folded[start:at])]
            shown += [(start, at)] * len(named)
        for name, value in named:
            found.setdefault(name, []).append(value)
    for attribute in _ATTRIBUTE.finditer(data):
        if value := literal_at(attribute_text(attribute[2] or attribute[3]))[0]:
            found.setdefault(attribute[1].decode(), []).append(value)
    if props := streamed_props("".join(chunks)):
        found["__next_f"] = [props]
    return Payloads({name: values if values[1:] else values[0] for name, values in found.items()}, shown)


def _in_script(source: str, name: str, *, is_linked_data: bool) -> Iterator[tuple[str, Any]]:
    source = source.lstrip().removeprefix("<!--")
    for escape, character in _ANGULAR_ESCAPES.items() if source.startswith("{&q;") else ():
        source = source.replace(escape, character)
    if source[:1] in ("{", "[") and (whole := literal_at(source)[0]):
        whole = unflattened(whole) if name == "__NUXT_DATA__" and type(whole) is list else whole
        yield from _by_type(whole) if is_linked_data else [(name, expanded(whole, source))]
        return
    at = failures = 0
    while failures < MAX_FAILURES and (assigned := _ASSIGNMENT.search(source, at)):
        value, at = literal_at(source, assigned.end())
        text = _decoded(value) if type(value) is str else source[assigned.end() : at]
        value = literal_at(text)[0] if type(value) is str else value
        if value and type(value) in (dict, list):
            owner, _, name = assigned["name"].rpartition(".")
            name = owner.rpartition(".")[2] if name == "push" else name
            yield name, unflattened(value) if text.startswith('[{"_1":') else expanded(value, text)
        else:  # Code may have data inside it.
            failures, at = failures + 1 + (at - assigned.end()) // LONG_READ, assigned.end()
        if at > LONG_READ:  # Each JSONDecodeError counts all the lines before it.
            source, at = source[at:], 0


def _decoded(text: str) -> str:
    """JSON in a string may be percent-encoded, or in Base64."""
    if text[:1].isalpha():
        with suppress(ValueError):
            return b64decode(text).decode()
    return unquote(text) if text[:1] == "%" else text


def _by_type(value: Any) -> Iterator[tuple[str, Any]]:
    """JSON-LD's nodes are named by their type, so that a list of breadcrumbs is not one of products."""
    nodes = value.get("@graph", value) if type(value) is dict else value
    for node in nodes if type(nodes) is list else [nodes]:
        if type(node) is dict:
            kind = node.get("@type") or "ld"
            yield str(kind[0] if type(kind) is list else kind), node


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
