"""Where a draft's rules match on a page, so that the studio can highlight and select the matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from pagelet.page import Page
from pagelet.rules import Hit, Span
from pagelet.studio.draft import Draft, Kind
from pagelet.wrapper.catalog import Fanout, List, Node
from pagelet.wrapper.trace_spans import NodeMatch, compile_nodes, trace


@dataclass
class MatchedItem:
    """An item of the list numbered `owner`, or at the top level a whole page of that page type."""

    owner: int | None
    span: Span
    hits: dict[int, list[Hit]] = field(default_factory=dict)
    items: list[MatchedItem] = field(default_factory=list)

    def holds(self, at: int) -> bool:
        return self.span.opening <= at < self.span.end

    def around(self, at: int) -> list[MatchedItem]:
        """This item and the nested items that contain an offset, the outermost first."""
        inner = next((item for item in self.items if item.holds(at)), None)
        return [self, *(inner.around(at) if inner else ())]

    def links(self, draft: Draft) -> dict[int, str]:
        """Where each of its fanouts leads."""
        return {id: hits[0].value for id, hits in self.hits.items() if hits and isinstance(draft[id].node, Fanout)}

    def all_hits(self) -> Iterator[tuple[int, Hit]]:
        """Each match in it and in its nested items, with its part's id."""
        return ((id, hit) for item in self.walk() for id, hits in item.hits.items() for hit in hits)

    def walk(self) -> Iterator[MatchedItem]:
        yield self
        for item in self.items:
            yield from item.walk()


def matched_items(draft: Draft, kind: Kind, page: Page) -> MatchedItem:
    nodes = tuple(map(draft.node, draft.children(kind)))
    return _numbered(draft, kind, Span.of(page), _traced(nodes, tuple(draft.root.wildcards.items()), page))


@lru_cache(maxsize=16)  # One action asks several times, for the draft and for the suggestion.
def _traced(nodes: tuple[Node, ...], wildcards: tuple[tuple[str, str], ...], page: Page) -> Sequence[NodeMatch]:
    return trace(compile_nodes(nodes, dict(wildcards)), page)


def _numbered(draft: Draft, owner: int | None, span: Span, matches: Sequence[NodeMatch]) -> MatchedItem:
    """Files each match under the number that its node has in the draft."""
    matched = MatchedItem(owner, span)
    for node, match in zip(draft.named(owner).values(), matches, strict=True):
        if isinstance(node.node, List):
            records = (item for item in match.items if item.is_record)
            matched.items += [_numbered(draft, node.id, item.span, item.matches) for item in records]
        else:
            matched.hits[node.id] = match.hits
    return matched
