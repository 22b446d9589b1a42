"""Tells a document's records from its envelope, before any rule is learned."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pagelet.page.data.documents import Document
from pagelet.page.data.markup import ANY_KEY, ROOT, child_path, children

MAX_DEPTH = 24
SAMPLE = 3  # Items whose size stands for all of a list's.
URL = re.compile(r"(?:https?://|\.{0,2}/|[\w./-]*\?[\w%\[\]$.-]+=)\S+")


class RecordArray(NamedTuple):
    path: str
    items: list[Any]


def record_lists(document: Document) -> list[RecordArray]:
    """The outermost lists of objects or rows, the one with the most content first."""
    found: defaultdict[str, list[Any]] = defaultdict(list)
    for path, item in _items(document, ROOT, 0):
        found[path].append(item)
    lists = [RecordArray(path, items) for path, items in found.items()]
    return sorted(
        lists, key=lambda array: -(len(array.items) ** 1.5) * _size(array.items[:SAMPLE]) / len(array.items[:SAMPLE])
    )


def main_list(document: Document) -> RecordArray:
    return next(iter(record_lists(document)), RecordArray("", []))


def envelope(value: Any, path: str = ROOT, depth: int = 0) -> dict[str, str | bool | None]:
    """The values that are in no list, by path. A list of links counts too: each is named by its relation."""
    if type(value) is list:
        members = [(child_path(path, relation), item) for item in value if (relation := _relation(item))]
    elif type(value) is dict:
        members = [(inner, member) for inner, member in children(value, path) if not inner.endswith(ANY_KEY)]
    else:
        return {path: value}
    found = (envelope(member, inner, depth + 1) for inner, member in members if depth < MAX_DEPTH)
    return {path: scalar for scalars in found for path, scalar in scalars.items()}


def last_key(path: str) -> str:
    return path.rpartition(".")[2].lstrip("@")


def _relation(item: Any) -> str | None:
    """That of a link, under the key of Atom, HAL and OGC, or that of FHIR."""
    relation = item.get("rel") or ("url" in item and item.get("relation")) if type(item) is dict else None
    return relation if type(relation) is str and len(item) < 6 else None


def _items(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if type(value) is list:
        yield from ((path, item) for item in value if type(item) in (dict, list) and not _relation(item))
    elif type(value) is dict and depth < MAX_DEPTH:
        for inner, member in children(value, path):
            yield from [(inner, member)] if inner.endswith(ANY_KEY) else _items(member, inner, depth + 1)


def _size(value: Any, depth: int = 0) -> int:
    """The number of values."""
    if type(value) not in (dict, list) or depth > MAX_DEPTH:
        return 1
    return sum(_size(inner, depth + 1) for inner in (value.values() if type(value) is dict else value))
