"""Writes a JSON or XML document as markup, so that the rules, the learner and the checks read it as any page.

Each value is an element whose class is its path: `{"offer": {"price": 7}}` has `<p class="$.offer.price">7</p>`.
An object is a `div`. An array is an `ol`, and its items have the array's own path, so one value and a list of them are
read by the same rule. An array inside an array is a `div` whose items' path ends in `[]`.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import sha1
from itertools import count
from typing import Any
from urllib.parse import quote

from pagelet.page.data.documents import OWN_TEXT, Document

ROOT = "$"
HEADERS = f"{ROOT}header"  # The root of a response's headers.
ANY_KEY = "*"  # Stands for the keys of an object that maps ids to records.
OWN_KEY = "#key"  # The last part of the path at which such a record has its key.
PATH_IN_RULE = re.compile(r'<(?:p|div|ol) class="\$(?:[.\["]|header)')
MAX_PATH = 240  # Characters. Every value repeats its path, so a longer one is shortened.
SCALAR = re.compile(rb'<p class="(\$[^"]*+)">([^<]*+)</p>')

_UNSAFE = re.compile(r"[^\w@$:#/+-]")
_ID_KEY = re.compile(r"^[\d-]|\d\d\d|^[A-Z]\w*:.")
_LITERALS = {None: "", True: "true", False: "false"}
_Write = Callable[[str], None]


def as_markup(document: Document) -> bytes:
    parts: list[str] = []
    _write_value(document, ROOT, parts.append)
    return "".join(parts).encode(errors="replace")


def header_markup(headers: dict[str, str]) -> bytes:
    """The numbers among a response's headers, at paths such as `$header.X-Total-Count`."""
    numbers = (f'<p class="{child_path(HEADERS, name)}">{n}</p>' for name, n in headers.items() if n.isdecimal())
    return "".join(numbers).encode(errors="replace")


def is_map(value: dict[str, Any]) -> bool:
    """Whether the object's keys are data: most look like ids, and each value is an object."""
    if not value or any(type(inner) is not dict for inner in value.values()):
        return False
    return 2 * sum(map(bool, map(_ID_KEY.search, value))) > len(value)


def child_path(path: str, key: str) -> str:
    if key == OWN_TEXT:
        return path
    path = f"{path}.{_UNSAFE.sub(lambda found: _escaped(found[0]), key)}"
    return path if len(path) <= MAX_PATH else f"{ROOT}.{sha1(path.encode()).hexdigest()[:8]}…{path[-MAX_PATH // 2 :]}"


def children(value: dict[str, Any], path: str) -> Iterator[tuple[str, Any]]:
    """The object's values, each with its path."""
    if is_map(value):
        return (
            (f"{path[:MAX_PATH]}.{_type_in(key)}{ANY_KEY}", {OWN_KEY: key} | record) for key, record in value.items()
        )
    return zip((inner for inner, _ in _members(path, tuple(value))), value.values(), strict=True)


def scalars(document: Document) -> Iterator[tuple[str, tuple[int, ...], str]]:
    """Each value in order, with its path and the list items around it. Every item has its own number."""
    numbers = count()
    stack: list[tuple[str, tuple[int, ...], Any]] = [(ROOT, (), document)]
    while stack:
        path, items, value = stack.pop()
        if type(value) is dict:
            members = list(children(value, path))
            stack += [
                (at, (*items, next(numbers)) if at.endswith(ANY_KEY) else items, child) for at, child in members[::-1]
            ]
        elif type(value) is list:
            stack += [(path + "[]" * (type(child) is list), (*items, next(numbers)), child) for child in value[::-1]]
        elif value is not None:
            yield path, items, value if type(value) is str else _LITERALS[value]


def _type_in(key: str) -> str:
    """A normalised GraphQL cache keeps records of all types in one object, under keys such as `Product:12`."""
    kind, colon, _ = key.partition(":")
    return kind + colon if colon and kind.isalnum() and kind[:1].isupper() and len(kind) < 60 else ""


def _escaped(character: str) -> str:
    return "%2E" if character == "." else quote(character, "", errors="replace")


@lru_cache(maxsize=1024)
def _members(path: str, keys: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Each key's path and start tag. Landmarks ignore case, so of keys that differ only in it, capitals are marked."""
    folded = [key.lower() for key in keys]
    if len(set(folded)) < len(keys):
        keys = tuple(re.sub("[A-Z]", r"+\g<0>", key) if folded.count(key.lower()) > 1 else key for key in keys)
    return tuple((inner := child_path(path, key), f'<p class="{inner}">') for key in keys)


def _write_value(value: Any, path: str, write: _Write) -> None:
    if type(value) is dict:
        _write_object(value, path, write)
    elif type(value) is list:
        write(f'<ol class="{path}">')
        _write_items(value, path, write)
        write("</ol>")
    else:
        _write_items([value], path, write)


def _write_items(items: list[Any], path: str, write: _Write) -> None:
    for item in items:
        if type(item) is dict:
            _write_object(item, path, write)
        elif type(item) is list:
            write(f'<div class="{path}">')
            _write_items(item, f"{path}[]" if len(path) < MAX_PATH else path, write)
            write("</div>")
        else:
            text = item if type(item) is str else _LITERALS[item]
            write(f'<p class="{path}">{_escaped_text(text) if "&" in text or "<" in text or ">" in text else text}</p>')


def _write_object(value: dict[str, Any], path: str, write: _Write) -> None:
    """Most of a document's values pass through this loop, so it handles the scalars itself."""
    write(f'<div class="{path}">')
    if type(next(iter(value.values()), None)) is dict and is_map(value):
        for inner, record in children(value, path):
            _write_object(record, inner, write)
    else:
        for (inner, tag), member in zip(_members(path, tuple(value)), value.values(), strict=True):
            if (kind := type(member)) is str:
                text = _escaped_text(member) if "&" in member or "<" in member or ">" in member else member
                write(f"{tag}{text}</p>")
            elif kind is dict or kind is list:
                _write_value(member, inner, write)
            else:
                write(f"{tag}{_LITERALS[member]}</p>")
    write("</div>")


def _escaped_text(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
