"""Reads a page as the extractor does, but keeps the span of each value and item.

It is slower than the extractor, and serves verification, repair, discovery, `explain` and the studio.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pagelet.page import Page
from pagelet.rules import Hit, Matcher, Span
from pagelet.rules.matcher import items
from pagelet.subsample import spread
from pagelet.wrapper.catalog import Element, Fanout, List, Node, fields, reads_data
from pagelet.wrapper.extraction import compile_rules, is_record, unchained

LINK = "_link"  # The last part of a fanout's path, since a fanout has no name.


class CompiledNode:
    """An element, a list or a fanout's link, with its rules compiled. `path` is unique within its page type."""

    def __init__(self, definition: Element | List | Fanout, path: str, wildcards: Mapping[str, str]) -> None:
        self.definition = definition
        self.path = path
        self.wildcards = wildcards
        self.repeated = isinstance(definition, Element) and definition.repeated
        self.is_link = any(rule.endswith("Link") for rule in definition.rules)
        self.is_url = False  # Whether its value becomes the record's `_url`.
        self.children = compile_nodes(
            definition.children if isinstance(definition, List) else (), wildcards, f"{path}."
        )

    @property
    def name(self) -> str:
        """The name to use in messages."""
        if isinstance(self.definition, Fanout):
            return f"the link to {next((field.name for field in fields(self.definition.children)), 'details')}"
        return self.definition.name

    @cached_property
    def matchers(self) -> list[Matcher]:
        return compile_rules(self.definition.rules, self.wildcards)

    def hits(self, page: Page, parent: Span) -> list[Hit]:
        """The values of the first rule that gives any."""
        return next(filter(None, (matcher.hits(page, parent, self.repeated) for matcher in self.matchers)), [])

    def spans(self, page: Page, parent: Span) -> list[Span]:
        """Every item that a list's rules find, including those that are not records."""
        return items(self.matchers, page, parent)


class NodeMatch(NamedTuple):
    """What one node matched inside one parent. A list's hits are the spans of its records, with no text."""

    node: CompiledNode
    page: Page
    parent: Span
    hits: list[Hit]
    items: Sequence[TracedItem] = ()  # A list's items, including those that are not records.


class TracedItem(NamedTuple):
    span: Span
    matches: list[NodeMatch]  # One for each child of the list.
    is_record: bool


def compile_nodes(nodes: tuple[Node, ...], wildcards: Mapping[str, str], prefix: str = "") -> list[CompiledNode]:
    """The nodes that are read inside one parent. A chain is replaced by its children."""
    compiled: list[CompiledNode] = []
    for node in unchained(nodes):
        links = sum(isinstance(earlier.definition, Fanout) for earlier in compiled)
        name = f"{LINK}{links or ''}" if isinstance(node, Fanout) else node.name
        compiled.append(CompiledNode(node, prefix + name, wildcards))
    return compiled


def all_nodes(nodes: Sequence[CompiledNode]) -> Iterator[CompiledNode]:
    """The nodes and their descendants, parents first."""
    for node in nodes:
        yield node
        yield from all_nodes(node.children)


def trace(nodes: Sequence[CompiledNode], page: Page, most_items: int | None = None) -> list[NodeMatch]:
    """One match for each node. With `most_items`, lists are sampled down to that size, and nested lists further."""
    if reads_data(tuple(node.definition for node in nodes)):
        page.use_data(True)
    return [_match(node, page, Span.of(page), most_items) for node in nodes]


def trace_item(node: CompiledNode, page: Page, span: Span, most_items: int | None = None) -> TracedItem:
    """Match a list's children inside one of its items."""
    assert isinstance(node.definition, List)
    matches = [_match(child, page, span, most_items) for child in node.children]
    values = {
        # The sample of a nested list may have missed all of its records.
        match.node.name: match.hits or (_match(match.node, page, span, None).hits if most_items and match.items else [])
        for match in matches
    }
    has_link = any(match.hits and isinstance(match.node.definition, Fanout) for match in flattened(matches))
    return TracedItem(span, matches, is_record(node.definition, values, has_link))


def flattened(matches: Iterable[NodeMatch]) -> Iterator[NodeMatch]:
    """The matches, each followed by those inside its records."""
    for match in matches:
        yield match
        for item in match.items:
            if item.is_record:
                yield from flattened(item.matches)


def _match(node: CompiledNode, page: Page, parent: Span, most_items: int | None) -> NodeMatch:
    if not isinstance(node.definition, List):
        return NodeMatch(node, page, parent, node.hits(page, parent))
    spans = node.spans(page, parent)
    if most_items is not None:
        spans, most_items = spread(spans, most_items), max(2, most_items // 4)
    traced = [trace_item(node, page, span, most_items) for span in spans]
    return NodeMatch(node, page, parent, [Hit("", item.span) for item in traced if item.is_record], traced)
