"""Where a draft's rules land on a page, so that their matches can be lit and pointed at."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pagelet.page import Page
from pagelet.rules import Hit, Span
from pagelet.studio.draft import Draft, Kind
from pagelet.wrapper.catalog import Chain, Element, Fanout, List
from pagelet.wrapper.extraction import compile_rules, items


@dataclass
class MatchedItem:
    """An item of the list with the number `owner`; at the top, a page of that kind."""

    owner: int | None
    span: Span
    hits: dict[int, list[Hit]] = field(default_factory=dict)
    items: list[MatchedItem] = field(default_factory=list)

    def holds(self, at: int) -> bool:
        return self.span.opening <= at < self.span.end

    def around(self, at: int) -> list[MatchedItem]:
        """This place and the items in it that hold an offset, the outermost first."""
        inner = next((item for item in self.items if item.holds(at)), None)
        return [self, *(inner.around(at) if inner else ())]

    def links(self, draft: Draft) -> dict[int, str]:
        """Where each of its fanouts leads."""
        return {id: hits[0].value for id, hits in self.hits.items() if hits and isinstance(draft[id].node, Fanout)}

    def walk(self) -> Iterator[MatchedItem]:
        yield self
        for item in self.items:
            yield from item.walk()


def matched_items(draft: Draft, kind: Kind, page: Page) -> MatchedItem:
    return _finder(draft, kind)(page, Span.of(page))


def _finder(draft: Draft, owner: int | None) -> Callable[[Page, Span], MatchedItem]:
    parts = [
        (part, compile_rules(part.node.rules, draft.root.wildcards))
        for part in draft.named(owner).values()
        if not isinstance(part.node, Chain)
    ]
    inner = {part.id: _finder(draft, part.id) for part, _ in parts if isinstance(part.node, List)}

    def find(page: Page, span: Span) -> MatchedItem:
        place = MatchedItem(owner, span)
        for part, matchers in parts:
            if isinstance(part.node, List):
                usual = {one.id for name, one in draft.named(part.id).items() if name in part.node.usual}
                found = (inner[part.id](page, item) for item in items(matchers, page, span))
                place.items += [item for item in found if _evidence(item, usual) >= part.node.quorum]
            else:
                repeated = isinstance(part.node, Element) and part.node.repeated
                place.hits[part.id] = next(filter(None, (one.hits(page, span, repeated) for one in matchers)), [])
        return place

    return find


def _evidence(item: MatchedItem, usual: set[int]) -> int:
    filled = {id for id, hits in item.hits.items() if hits} | {inner.owner for inner in item.items}
    return len(filled & usual if usual else filled)
