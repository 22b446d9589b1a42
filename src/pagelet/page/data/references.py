"""Joins the objects of a normalised document: JSON:API's included resources, and the entries of Apollo's cache."""

from collections.abc import Iterator
from typing import Any

APOLLO_KEY = "__ref"
MAX_VALUES = 60  # Of an object that is copied into each one that refers to it.


def join_references(document: dict[str, Any]) -> None:
    """Each reference in a record gains the values of its object. References inside those stay, since they may loop."""
    objects: dict[object, dict[str, Any]] = {}
    references = []
    for key, value in _objects(document):
        if value.keys() in ({APOLLO_KEY}, {"type", "id"}):
            references.append(value)
        elif "__typename" in value and ":" in key:
            objects[key] = value
        elif key == "included":
            objects[_identity(value)] = value
    small = {key: _without_lists(value) for key, value in objects.items()}
    for reference in references:
        reference.update(small.get(_identity(reference), {}))


def _identity(value: dict[str, Any]) -> object:
    return str(value[APOLLO_KEY]) if APOLLO_KEY in value else (str(value.get("type")), str(value.get("id")))


def _objects(value: Any, key: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Apollo's root lists the records again, under keys that differ by search, so it is left as it is."""
    if type(value) is list:
        for item in value:
            yield from _objects(item, key)
    elif type(value) is dict and key != "ROOT_QUERY":
        yield key, value
        for name, member in value.items():
            yield from _objects(member, name)


def _without_lists(value: dict[str, Any]) -> dict[str, Any]:
    """A copy of its first values. A list, such as a maker's products, could make the document grow as its square."""
    kept = [(key, member) for key, member in value.items() if type(member) is not list][:MAX_VALUES]
    return {key: _without_lists(member) if type(member) is dict else member for key, member in kept}
