"""The HW-EC tree (Kovalev et al., section 3.2): element, list, chain, fanout and semantic nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec import field
from msgspec.structs import replace

from pagelet.wrapper.conversion import Conversion
from pagelet.wrapper.pager import Pager
from pagelet.wrapper.part import Disjunction, Part

Record = dict[str, Any]
"""Field name to a text, None, a list of texts or a list of records. Keys that begin with `_` are about the record."""


class Semantic(Part, frozen=True, kw_only=True):
    """What makes a leaf a semantic node: it becomes an XML attribute."""

    type: Literal["identifier", "facilitator", "attribute"]
    parent_node: str | None = None  # The list whose items carry it. None is the nearest list above.
    is_only_attribute: bool = False
    proposed: bool = False  # Chosen from the data, not by the user, and so only a guess.


class Element(Part, frozen=True, kw_only=True, tag_field="node", tag="element"):
    """A leaf: one field."""

    name: str
    rules: Disjunction = ()
    repeated: bool = False
    semantic: Semantic | None = None
    conversion: Conversion | None = None


class List(Part, frozen=True, kw_only=True, tag_field="node", tag="list"):
    """Items that share their fields. `rules` are its list iteration rules."""

    name: str
    rules: Disjunction = ()
    children: tuple[Node, ...]
    # An item is no record, but a banner or a heading, unless it has `quorum` of the `usual` fields.
    usual: tuple[str, ...] = ()
    quorum: int = 1


class Fanout(Part, frozen=True, kw_only=True, tag_field="node", tag="fanout"):
    """A link to a detail page. Its children are read there, and appear in the item that holds the link."""

    rules: Disjunction = ()
    children: tuple[Node, ...]


class Chain(Part, frozen=True, kw_only=True, tag_field="node", tag="chain"):
    """Pages that follow one another. Its children are read on each of them, and their lists are joined."""

    pager: Pager = Pager()
    children: tuple[Node, ...]


Node = Element | List | Fanout | Chain


class Catalog(Part, frozen=True, kw_only=True):
    """The root. The records are the items of the list named `records`; with None, each page is one record.

    Elements outside that list describe the whole page, and are handed down to each record.
    """

    name: str = "records"
    records: str | None = None
    children: tuple[Node, ...]
    wildcards: dict[str, str] = field(default_factory=dict)  # The user's own token classes, as regular expressions.


def walk(nodes: tuple[Node, ...]) -> Iterator[Node]:
    """Every node, parents first."""
    for node in nodes:
        yield node
        if not isinstance(node, Element):
            yield from walk(node.children)


def fields(nodes: tuple[Node, ...]) -> Iterator[Element | List]:
    """The nodes that appear side by side in the output, where chains and fanouts leave no trace."""
    for node in nodes:
        if isinstance(node, Element | List):
            yield node
        else:
            yield from fields(node.children)


def with_elements(catalog: Catalog, change: Callable[[Element], Element]) -> Catalog:
    """The same tree, with each leaf changed."""

    def changed(node: Node) -> Node:
        return change(node) if isinstance(node, Element) else replace(node, children=tuple(map(changed, node.children)))

    return replace(catalog, children=tuple(map(changed, catalog.children)))
