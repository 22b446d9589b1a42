"""The shape of a wrapper's output: the catalog without its rules, chains and fanouts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from itertools import count
from typing import Any, Literal

from msgspec.structs import replace

from pagelet.errors import UsageError, WrapperError
from pagelet.wrapper.catalog import Catalog, Element, List, Node, Semantic, fields, walk
from pagelet.wrapper.stored_struct import Stored
from pagelet.wrapper.type_conversion import ValueType

FieldPath = tuple[str, ...]
"""Field names from a record down through its lists."""

MISSING_FACILITATOR = "*"


class Key(Stored, frozen=True, kw_only=True):
    """A semantic node, seen from the items that carry it as an attribute."""

    name: str  # `Id`, `F_1`…`F_n`, or the field's own name for a plain attribute.
    type: Literal["identifier", "facilitator", "attribute"]
    up: int = 0  # Levels from the item up to the least common ancestor of the item and the field.
    path: FieldPath  # From that ancestor down to the field.
    proposed: bool = False
    is_only_attribute: bool = False


class Field(Stored, frozen=True, kw_only=True):
    """A value, a list of values (`repeated`), or a list of items (`fields`)."""

    name: str
    repeated: bool = False
    type: ValueType | None = None
    is_only_attribute: bool = False
    fields: tuple[Field, ...] = ()
    keys: tuple[Key, ...] = ()

    def is_unconverted(self, value: object) -> bool:
        """Whether a value stayed text in a typed field. Writers mark it, so that no reader takes it for a number."""
        return isinstance(value, str) and self.type not in (None, "url")


class Schema(Stored, frozen=True, kw_only=True):
    """The structure that every record of one output has."""

    name: str = "records"
    record: Field
    keys: tuple[Key, ...] = ()  # The root's own. They are read from the first record.
    about: tuple[str, ...] = ("_url",)  # The metadata keys that formats with fixed columns keep.

    def with_query(self, has_queries: bool) -> Schema:
        return replace(self, about=(*self.about, "_query")) if has_queries else self


def text_of(value: object) -> str:
    """A value as XML and CSV hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, date) else str(value)


def as_list(value: Any) -> list[Any]:
    """One value counts as a list of one, because XML cannot tell them apart."""
    if isinstance(value, list):
        return value
    return [] if value is None or value == "" else [value]


def unknown_field(name: str, known: Sequence[str]) -> UsageError:
    """The error for a field that the user named and the records lack."""
    near = [dotted for dotted in known if dotted.endswith(f".{name}")] or get_close_matches(name, known, 1)
    advice = f"Did you mean {near[0]!r}?" if near else f"The fields are: {', '.join(known[:30])}."
    return UsageError(f"There is no field {name!r}. {advice}")


def schema_of(catalog: Catalog) -> Schema:
    """The shape of the records that `catalog` gives."""
    nodes = list(record_nodes(catalog))
    placed = [
        (_parent_path(catalog, path, node.semantic.parent_node), path, node.semantic)
        for path, node in paths(nodes)
        if isinstance(node, Element) and node.semantic
    ]

    def field(node: Element | List, path: FieldPath) -> Field:
        if isinstance(node, List):
            inner = tuple(field(child, (*path, child.name)) for child in fields(node.children))
            return Field(name=node.name, repeated=True, fields=inner, keys=_keys(path, placed))
        only = node.semantic is not None and node.semantic.is_only_attribute
        kind = node.conversion.type if node.conversion else None
        return Field(name=node.name, repeated=node.repeated, type=kind, is_only_attribute=only)

    name = catalog.records if catalog.records and catalog.records != catalog.name else "record"
    record = Field(name=name, fields=tuple(field(node, (node.name,)) for node in nodes), keys=_keys((), placed))
    return Schema(name=catalog.name, record=record, keys=_keys(None, placed))


def record_nodes(catalog: Catalog) -> Iterator[Element | List]:
    """The nodes that give a record's fields: its own, and those that it inherits from its page."""

    def spliced(nodes: tuple[Node, ...]) -> Iterator[Element | List]:
        for node in fields(nodes):
            if isinstance(node, Element):
                yield node
            elif node.name == catalog.records:
                yield from fields(node.children)
            elif any(isinstance(inner, List) and inner.name == catalog.records for inner in walk(node.children)):
                yield from spliced(node.children)
            else:
                yield node

    return spliced(catalog.children)


def paths(nodes: Iterable[Element | List], above: FieldPath = ()) -> Iterator[tuple[FieldPath, Element | List]]:
    """Each node with its path, parents first."""
    for node in nodes:
        path = (*above, node.name)
        yield path, node
        if isinstance(node, List):
            yield from paths(fields(node.children), path)


def _parent_path(catalog: Catalog, path: FieldPath, parent: str | None) -> FieldPath | None:
    """The path of the ParentNode: () for the records, None for the root."""
    if parent is None:
        return path[:-1]
    if parent == (catalog.records or "record"):
        return ()
    if parent == catalog.name:
        return None
    for candidate, node in paths(record_nodes(catalog)):
        if isinstance(node, List) and parent in (node.name, ".".join(candidate)):
            return candidate
    raise WrapperError(f"There is no list {parent!r} to carry the key {'.'.join(path)!r}. Name another list.")


def _keys(
    parent_path: FieldPath | None, placed: Sequence[tuple[FieldPath | None, FieldPath, Semantic]]
) -> tuple[Key, ...]:
    keys: list[Key] = []
    numbers = count(1)
    above = parent_path or ()
    for parent, path, semantic in placed:
        if parent != parent_path:
            continue
        shared = max(depth for depth in range(len(above) + 1) if path[:depth] == above[:depth])
        if semantic.type == "facilitator":
            name = f"F_{next(numbers)}"
        else:
            name = "Id" if semantic.type == "identifier" else path[-1]
        if any(key.type == semantic.type == "identifier" for key in keys):
            raise WrapperError(f"{'.'.join(path)!r} is a second identifier for the same items. Make it a facilitator.")
        keys.append(
            Key(
                name=name,
                type=semantic.type,
                up=len(above) - shared,
                path=path[shared:],
                proposed=semantic.proposed,
                is_only_attribute=semantic.is_only_attribute,
            )
        )
    return tuple(keys)
