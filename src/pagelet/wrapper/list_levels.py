"""Splits a wrapper whose records are behind category links into one ordinary wrapper for each kind of list.

An outer level's records are its categories, each with its link as the field `LINK`. So every level is learned, verified
and crawled as a top-level list is.
"""

from collections.abc import Callable

from msgspec.structs import replace

from pagelet.wrapper.catalog import Catalog, Element, Fanout, List, Node, walk, with_elements
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import LINK


def split_catalog(catalog: Catalog) -> tuple[Catalog, Catalog] | None:
    """The catalog of the first pages, and that of the pages behind their links. None if the first have the records."""
    fanouts = [node for node in walk(catalog.children) if isinstance(node, Fanout)]
    if not fanouts or len(fanouts) > 1 + _count_fanouts(fanouts[0].children):
        return None
    fanout, lists = fanouts[0], [node for node in walk(catalog.children) if isinstance(node, List)]
    holder = next((node for node in lists if any(child is fanout for child in node.children)), None)
    if not holder or not any(isinstance(node, List) and node.name == catalog.records for node in walk((fanout,))):
        return None
    link = Element(name=LINK, rules=fanout.rules)
    children = _replaced(catalog.children, lambda node: link if node is fanout else None)
    return replace(catalog, records=holder.name, children=children), replace(catalog, children=fanout.children)


def has_one_list(catalog: Catalog) -> bool:
    """False if the records are spread over the lists of categories, or over a tree of pages."""
    return not (catalog.subpages or split_catalog(catalog))


def joined_catalog(outer: Catalog, inner: Catalog) -> Catalog:
    """The inverse of `split_catalog`."""

    def fanout(node: Node) -> Node | None:
        is_link = isinstance(node, Element) and node.name == LINK
        return Fanout(rules=node.rules, children=inner.children) if isinstance(node, Element) and is_link else None

    return replace(inner, children=_replaced(outer.children, fanout))


def levels_of(blueprint: WrapperFile) -> list[WrapperFile]:
    """The outermost first. The last has the records, and the site's markers describe its pages."""
    if not (catalogs := split_catalog(blueprint.catalog)):
        return [blueprint]
    # A key may name a list of another level, and only the whole wrapper's keys are written.
    outer, inner = (with_elements(catalog, _without_parent) for catalog in catalogs)
    entry = replace(blueprint.entry, signs=SiteMarkers())
    return [
        replace(blueprint, entry=entry, catalog=outer, profile=blueprint.profile[:1] or (PageProfile(),)),
        *levels_of(replace(blueprint, catalog=inner, profile=blueprint.profile[1:])),
    ]


def _without_parent(node: Element) -> Element:
    return replace(node, semantic=None) if node.semantic and node.semantic.parent_node else node


def _count_fanouts(nodes: tuple[Node, ...]) -> int:
    return sum(isinstance(node, Fanout) for node in walk(nodes))


def _replaced(nodes: tuple[Node, ...], substitute: Callable[[Node], Node | None]) -> tuple[Node, ...]:
    return tuple(
        substitute(node)
        or (node if isinstance(node, Element) else replace(node, children=_replaced(node.children, substitute)))
        for node in nodes
    )
