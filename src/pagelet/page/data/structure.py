"""Tells a document's records from its envelope, before any rule is learned."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pagelet.page.data.documents import Document
from pagelet.page.data.markup import ANY_KEY, ROOT, child_path, children

MAX_DEPTH = 24
MAX_SECTIONS = 8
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
    """The values that are in no list of records, by path. In a list of links, each is named by its relation."""
    if type(value) is list and _is_sectioned(value):
        members = [(path, item) for item in reversed(value) if type(item) is dict]
    elif type(value) is list:
        members = [(child_path(path, relation), item) for item in value if (relation := _relation(item))]
    elif type(value) is dict:
        members = [(inner, member) for inner, member in children(value, path) if not inner.endswith(ANY_KEY)]
    else:
        return {path: value}
    found = (envelope(member, inner, depth + 1) for inner, member in members if depth < MAX_DEPTH)
    return {path: scalar for scalars in found for path, scalar in scalars.items()}


def items_at(value: Any, wanted: str, path: str = ROOT) -> list[Any]:
    """The objects and rows of the lists at a path, whether or not they look like records."""
    if not wanted.startswith(path):
        return []
    if type(value) is list:
        if path == wanted:
            return [item for item in value if type(item) in (dict, list) and not _relation(item)]
        members: Iterable[tuple[str, Any]] = ((path + "[]" * (type(item) is list), item) for item in value)
    elif path == wanted:
        return [value] * (type(value) is dict)
    else:
        members = children(value, path) if type(value) is dict else ()
    return [item for inner, member in members for item in items_at(member, wanted, inner)]


def is_wording(value: object) -> bool:
    return isinstance(value, str) and "/" not in value and (" " in value or not value.isascii())


def last_key(path: str) -> str:
    return path.rpartition(".")[2].lstrip("@")


def _relation(item: Any) -> str | None:
    """That of a link, under the key of Atom, HAL and OGC, or that of FHIR."""
    relation = item.get("rel") or ("url" in item and item.get("relation")) if type(item) is dict else None
    return relation if type(relation) is str and len(item) < 6 else None


def _items(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if type(value) is list and depth < MAX_DEPTH and _is_sectioned(value):
        for section in value:
            yield from _items(section, path + "[]" * (type(section) is list), depth + 1)
    elif type(value) is list:
        yield from ((path, item) for item in value if type(item) in (dict, list) and not _relation(item))
    elif type(value) is dict and depth < MAX_DEPTH:
        for inner, member in children(value, path):
            yield from [(inner, member)] if inner.endswith(ANY_KEY) else _items(member, inner, depth + 1)


def _is_sectioned(items: list[Any]) -> bool:
    """Whether a list is part of the envelope, as a batch of queries is: a few items, of which one holds the records."""
    if len(items) > MAX_SECTIONS or any(sum(map(is_wording, _leaves(item))) > 1 for item in items):
        return False
    lists = (leaf for item in items for leaf in _leaves(item) if type(leaf) is list and len(leaf) >= SAMPLE)
    return 2 * max((_size(inner) for inner in lists if type(inner[0]) is dict), default=0) > _size(items)


def _leaves(value: Any, depth: int = 0) -> list[Any]:
    """The scalars and lists in an object, at any depth."""
    is_object = type(value) is dict and depth < MAX_DEPTH
    return [leaf for member in value.values() for leaf in _leaves(member, depth + 1)] if is_object else [value]


def _size(value: Any, depth: int = 0) -> int:
    """The number of values."""
    if type(value) not in (dict, list) or depth > MAX_DEPTH:
        return 1
    return sum(_size(inner, depth + 1) for inner in (value.values() if type(value) is dict else value))
