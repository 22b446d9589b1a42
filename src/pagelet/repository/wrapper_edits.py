"""Makes records that an earlier wrapper gave comparable with those of an edited one. No I/O.

A field that was added or retyped is absent from an earlier record, which is not the same as null. It stays absent
until a run sees that record again, and its first value is no change.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.changes import Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.models import is_key
from pagelet.wrapper.catalog import Catalog, Element, List, Record, fields
from pagelet.wrapper.key_assignment import binding_keys, key_adder, values_at
from pagelet.wrapper.output_schema import Field, as_list, record_nodes, schema_of

_Node = Element | List


class _Kept(NamedTuple):
    """A field that both wrappers have."""

    old_name: str
    fields: dict[str, "_Kept"] | None  # Of a list's items, by their new names.


class WrapperEdit:
    def __init__(self, old: Catalog, new: Catalog) -> None:
        self._old, self._new = schema_of(old).record, schema_of(new).record
        self._kept = _kept_fields(record_nodes(old), record_nodes(new))

    @property
    def uncompared(self) -> list[str]:
        """The fields that were added, dropped or given another type."""
        return sorted(set(_unshared(self._old, self._new, self._kept)))

    def comparable(self, old: Sequence[Record], new: Version) -> Sequence[Record]:
        """The old records, in their order, with the new wrapper's fields and keys."""
        if self._old == self._new and not _lack_fields(old, self._new):
            return old
        renamed = {kept.old_name: name for name, kept in self._kept.items()}
        earlier_identifier = [renamed[name] for name in _identifier(self._old) if name in renamed]
        records = [_renamed(record, self._kept) for record in old]
        filled = _filled(records, new.records, self._new, bool(new.partial), earlier_identifier)
        return list(map(key_adder(self._new), filled))


def _kept_fields(old: Iterable[_Node], new: Iterable[_Node]) -> dict[str, _Kept]:
    """A field was renamed if its name is new, and it has the rules that exactly one earlier field has lost."""
    before, after = ({node.name: node for node in nodes} for nodes in (old, new))
    lost = [node for name, node in before.items() if name not in after or _rules(after[name]) != _rules(node)]
    renamed = {}
    for name in after.keys() - before.keys():
        if len(found := [node for node in lost if _rules(node) == _rules(after[name])]) == 1:
            renamed[name] = found[0]
    sources = {name: node for name, node in before.items() if node not in renamed.values()} | renamed
    kept = {}
    for name, node in after.items():
        source = sources.get(name)
        if isinstance(source, List) and isinstance(node, List):
            if inner := _kept_fields(fields(source.children), fields(node.children)):
                kept[name] = _Kept(source.name, inner)
        elif isinstance(source, Element) and isinstance(node, Element) and _type(source) == _type(node):
            kept[name] = _Kept(source.name, None)
    return kept


def _rules(node: _Node) -> _Node:
    return (
        replace(node, name="field", children=())
        if isinstance(node, List)
        else replace(node, name="field", semantic=None)
    )


def _type(node: Element) -> object:
    return node.repeated, node.conversion and node.conversion.type


def _unshared(old: Field, new: Field, kept: dict[str, _Kept], prefix: str = "") -> Iterator[str]:
    before = {field.name: field for field in old.fields}
    yield from (prefix + name for name in before.keys() - {match.old_name for match in kept.values()})
    for field in new.fields:
        if field.name not in kept:
            yield prefix + field.name
        elif inner := kept[field.name].fields:
            yield from _unshared(before[kept[field.name].old_name], field, inner, f"{prefix}{field.name}.")


def _renamed(item: Record, kept: dict[str, _Kept]) -> Record:
    """The kept fields under their new names, without keys."""
    values = {
        name: [_renamed(inner, field.fields) for inner in as_list(item[field.old_name])]
        if field.fields
        else item[field.old_name]
        for name, field in kept.items()
        if field.old_name in item
    }
    return values | {name: value for name, value in item.items() if name[0] == "_" and not is_key(name)}


def _identifier(shape: Field) -> list[str]:
    return [key.path[0] for key in binding_keys(shape) if key.type == "identifier" and not key.up and not key.path[1:]]


def _shared_fields(items: Sequence[Record], shape: Field) -> dict[str, _Kept]:
    """The fields that all the items have."""
    return {
        field.name: _Kept(field.name, _shared_fields(values_at(items, (field.name,)), field) if field.fields else None)
        for field in shape.fields
        if all(field.name in item for item in items)
    }


def _lack_fields(items: Sequence[Record], shape: Field) -> bool:
    return any(
        any(field.name not in item for item in items)
        or (field.fields and _lack_fields(values_at(items, (field.name,)), field))
        for field in shape.fields
    )


def _filled(
    old: Sequence[Record], new: Sequence[Record], shape: Field, is_partial: bool, earlier_identifier: Sequence[str] = ()
) -> Sequence[Record]:
    """Matches the items by the fields that all have, and copies each absent field from the match."""
    if not _lack_fields(old, shape):
        return old
    shared = _shared_fields(old, shape)
    before, after = ([_renamed(item, shared) for item in items] for items in (old, new))
    origins: Sequence[int | None] = range(len(old))
    if before != after:
        identifiers = [name for name in (*_identifier(shape), *earlier_identifier) if name in shared][:1]
        versions = Version(before), Version(after, ("partial",) if is_partial else ())
        origins = hw_diff(*versions, identifiers=identifiers, check_names=False).origins
    filled = list(map(dict, old))
    for match, origin in zip(new, origins, strict=True):
        if origin is None:
            continue
        item = filled[origin]
        for field in shape.fields:
            value = match.get(field.name)
            if field.name in item:
                if field.fields:
                    item[field.name] = _filled(as_list(item[field.name]), as_list(value), field, is_partial)
            elif as_list(value) or not is_partial:  # A partial run may have missed the value's page.
                item[field.name] = value
    return filled
