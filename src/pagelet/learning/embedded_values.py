"""Finds values that a page contains but does not show: in JSON-LD, a script's data, or a template element."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pagelet.page import tags
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import plain_text, squeeze
from pagelet.rules import Rule, Step, Words
from pagelet.rules.read_values import parse_json

MAX_BLOBS = 50  # In one script.
MAX_PATHS = 8
MAX_JSON_DEPTH = 40
_ASSIGNMENT = re.compile(rb"([\w$]+[\"'\]]{0,2} ?[=(]) *(?=[\[{])")
_GENERATED_KEY = re.compile(r"\d{2}|^\d")


def embedded_readings(node: ElementNode, value: str) -> Iterator[tuple[Rule, bool]]:
    """Steps that read the value from this element's content, and whether they give more than the value."""
    if node.name.encode() not in tags.OPAQUE:
        return
    source = node.page.data[node.start : node.end]
    if node.name == "script":
        readings = list(islice(_in_json(source, node.page.folded[node.start : node.end], squeeze(value)), MAX_PATHS))
        yield from ((reading, False) for reading in readings)
        if not readings and value in " ".join(source.decode(errors="replace").split()):
            yield (Step("Source"),), True
    elif node.name in ("template", "textarea") and squeeze(value) in squeeze(plain_text(source)):
        yield (Step("Text"),), True


def _in_json(source: bytes, folded: bytes, wanted: str) -> Iterator[Rule]:
    blobs: list[tuple[Rule, int]] = [((), 0)]
    for found in islice(_ASSIGNMENT.finditer(folded), MAX_BLOBS):
        name = source[slice(*found.span(1))].decode(errors="replace")
        blobs.append(((Step("SkipTo", (Words(name),)),), found.end()))
    for lead, start in blobs:
        for path in _paths(parse_json(source[start:]), wanted, ()):
            yield (*lead, Step("Json", tuple(map(Words, path))))


def _paths(value: Any, wanted: str, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, str):
        if path and squeeze(plain_text(value.encode(errors="replace"))) == wanted:
            yield path
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, wanted, path)
    elif isinstance(value, dict) and len(path) < MAX_JSON_DEPTH:
        if isinstance(kind := value.get("@type"), str):
            path = (*path, f"@type={kind}")
        for key, inner in value.items():
            yield from _paths(inner, wanted, (*path, "*" if _GENERATED_KEY.search(key) else key))
