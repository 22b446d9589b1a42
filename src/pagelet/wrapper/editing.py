"""Trimming and renaming a catalog's fields. No rule changes, so no page is needed."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, fields
from pagelet.wrapper.output_schema import paths, record_nodes, unknown_field

_Names = Mapping[int, str | None]
"""Maps a node's `id()` to its new name, or to None if it is removed."""


def without(catalog: Catalog, names: Iterable[str]) -> Catalog:
    """Also removes a fanout that has no field left. A nested list's field is named as in `reviews.author`."""
    trimmed = _edited(catalog, dict.fromkeys(names))
    if not any(fields(trimmed.children)):
        raise UsageError("that would leave no field. Keep at least one.")
    return trimmed


def renamed(catalog: Catalog, names: Mapping[str, str]) -> Catalog:
    for old, new in names.items():
        if not new.strip() or new.startswith("_"):
            raise UsageError(f"{old!r} cannot be renamed to {new!r}. Choose a name that does not begin with _.")
    return _edited(catalog, names)


def _edited(catalog: Catalog, changes: Mapping[str, str | None]) -> Catalog:
    known = {".".join(path): node for path, node in paths(record_nodes(catalog))}
    if unknown := [name for name in changes if name not in known]:
        raise unknown_field(unknown[0], list(known))
    lists = {known[old].name: new for old, new in changes.items() if isinstance(known[old], List)}
    names = {id(known[old]): new for old, new in changes.items()}
    return replace(catalog, children=_nodes(catalog.children, names, lists))


def _nodes(nodes: tuple[Node, ...], names: _Names, lists: Mapping[str, str | None]) -> tuple[Node, ...]:
    kept = tuple(filter(None, (_node(node, names, lists) for node in nodes)))
    taken = [node.name for node in fields(kept)]
    if len(set(taken)) < len(taken):
        raise UsageError(f"two fields would be named {max(taken, key=taken.count)!r}. Choose another name.")
    return kept


def _node(node: Node, names: _Names, lists: Mapping[str, str | None]) -> Node | None:
    if isinstance(node, Chain | Fanout):
        children = _nodes(node.children, names, lists)
        return replace(node, children=children) if children else None
    if (name := names.get(id(node), node.name)) is None:
        return None
    if isinstance(node, Element):
        if node.semantic and (above := node.semantic.parent_node) and above in lists:
            node = replace(node, semantic=replace(node.semantic, parent_node=lists[above]))
        return replace(node, name=name)
    children = _nodes(node.children, names, lists)
    now = {child.name: names.get(id(child), child.name) for child in fields(node.children)}
    usual = tuple(filter(None, map(now.get, node.usual)))
    quorum = max(1, node.quorum * len(usual) // max(1, len(node.usual)))
    return replace(node, name=name, children=children, usual=usual, quorum=quorum) if children else None
