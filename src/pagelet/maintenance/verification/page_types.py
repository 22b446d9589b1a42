"""Reading a page as the extractor does, but keeping where each value stood."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from pagelet.page import Page
from pagelet.rules import Hit, Matcher, Span
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, fields, walk
from pagelet.wrapper.extraction import compile_rules, items
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.storage import WrapperFile

LINK = "_link"
_T = TypeVar("_T")


def spread(things: Sequence[_T], most: int) -> list[_T]:
    """At most this many, evenly from first to last."""
    if len(things) <= most:
        return list(things)
    return [things[index * (len(things) - 1) // max(1, most - 1)] for index in range(most)]


class CompiledNode:
    """An element, a list or a fanout's link. `path` names it among those of one kind of page."""

    def __init__(self, node: Element | List | Fanout, path: str, wildcards: Mapping[str, str]) -> None:
        self.node = node
        self.path = path
        self.wildcards = wildcards
        self.repeated = isinstance(node, Element) and node.repeated
        self.is_link = any(rule.endswith("Link") for rule in node.rules)
        self.is_url = False  # A record keeps what it reads as `_url`.
        self.inner = compile_nodes(node.children, wildcards, f"{path}.") if isinstance(node, List) else []

    @property
    def name(self) -> str:
        """What a message calls it."""
        if isinstance(self.node, Fanout):
            return f"the link to {next((one.name for one in fields(self.node.children)), 'details')}"
        return self.node.name

    @cached_property
    def _matchers(self) -> list[Matcher]:
        return compile_rules(self.node.rules, self.wildcards)

    def hits(self, page: Page, parent: Span) -> list[Hit]:
        for matcher in self._matchers:
            if found := matcher.hits(page, parent, self.repeated):
                return found
        return []

    def spans(self, page: Page, parent: Span) -> list[Span]:
        """All that a list's rules find, be it an item or a banner."""
        return items(self._matchers, page, parent)

    def is_item(self, page: Page, span: Span) -> bool:
        assert isinstance(self.node, List)
        asked = [slot for slot in self.inner if not self.node.usual or slot.name in self.node.usual]
        found = (slot for slot in asked if (slot.spans(page, span) if slot.inner else slot.hits(page, span)))
        return len(list(islice(found, self.node.quorum))) == self.node.quorum

    def items(self, page: Page, parent: Span, most: int) -> list[Span]:
        return [span for span in spread(self.spans(page, parent), most) if self.is_item(page, span)]


def compile_nodes(nodes: Sequence[Node], wildcards: Mapping[str, str], above: str = "") -> list[CompiledNode]:
    """Those that are read in one parent. A chain's children are on its own pages."""
    slots: list[CompiledNode] = []
    for node in (one for top in nodes for one in (top.children if isinstance(top, Chain) else (top,))):
        if not isinstance(node, Chain):
            links = sum(isinstance(slot.node, Fanout) for slot in slots)
            name = f"{LINK}{links or ''}" if isinstance(node, Fanout) else node.name
            slots.append(CompiledNode(node, above + name, wildcards))
    return slots


def every(slots: Sequence[CompiledNode]) -> Iterator[CompiledNode]:
    for slot in slots:
        yield slot
        yield from every(slot.inner)


class NodeMatch(NamedTuple):
    """What one slot gave in one parent. A list's hits are its items, with no text."""

    slot: CompiledNode
    page: Page
    parent: Span
    hits: list[Hit]


def survey(
    slots: Sequence[CompiledNode], page: Page, most_items: int, parent: Span | None = None
) -> Iterator[NodeMatch]:
    parent = parent or Span.of(page)
    for slot in slots:
        if not slot.inner:
            yield NodeMatch(slot, page, parent, slot.hits(page, parent))
            continue
        spans = slot.items(page, parent, most_items)
        yield NodeMatch(slot, page, parent, [Hit("", span) for span in spans])
        for span in spans:
            yield from survey(slot.inner, page, max(2, most_items // 4), span)


class PageType:
    """The first pages, or those behind one fanout. `index` is its place in the profile."""

    def __init__(self, index: int, fanout: Fanout | None, catalog: Catalog, profile: PageProfile) -> None:
        self.index = index
        self.fanout = fanout
        self.profile = profile
        self.slots = compile_nodes((fanout or catalog).children, catalog.wildcards)
        # On result pages, the lists from the outermost down to that of the records.
        self.record_lists = [
            slot
            for slot in every(self.slots)
            if any(one.inner and one.name == catalog.records for one in every([slot]))
        ]
        self.results = next(iter(self.record_lists), None)
        for slot in self.record_lists[-1].inner if self.results else ():
            slot.is_url = slot.path.endswith(f".{LINK}")


def page_types(blueprint: WrapperFile) -> list[PageType]:
    """If a fanout was added or removed by hand, the profile no longer applies."""
    catalog = blueprint.catalog
    fanouts = [None, *(node for node in walk(catalog.children) if isinstance(node, Fanout))]
    profile = blueprint.profile if len(blueprint.profile) == len(fanouts) else [PageProfile()] * len(fanouts)
    return [PageType(index, fanout, catalog, profile[index]) for index, fanout in enumerate(fanouts)]
