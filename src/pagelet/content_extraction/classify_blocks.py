"""Classifies a page's text blocks, and finds the headline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from turbohtml import Element

from pagelet.content_extraction.segments import Segment, SegmentedPage

BlockKind = Literal["prose", "short", "links", "teaser", "shared", "template"]
PageArea = Literal["boilerplate", "comments"]


TEMPLATE_SHARE = 0.6  # A block in at least this share of the pages is "template". In fewer, it is "shared".
_PROSE = 60  # Characters.
_LINKS = 0.4  # Of a block's characters.
_LONGEST_HEADLINE = 300
_LONGEST_TEASER = 500
_CARD = 6  # The most blocks in a teaser's card.
_HEADLINE_TAGS = {"h1": 0.9, "h2": 0.3, "h3": 0.15}


@dataclass(slots=True)
class Block:
    segment: Segment
    size: int
    kind: BlockKind
    tag: str
    area: PageArea | None = None

    @property
    def is_content(self) -> bool:
        return self.kind in ("prose", "short")


def classify(document: SegmentedPage, shares: Sequence[float]) -> list[Block]:
    """`shares` says, for each segment, in what share of the site's pages it repeats."""
    found = []
    for segment, share in zip(document.segments, shares, strict=True):
        size = _size(segment.text)
        kind: BlockKind
        if share >= TEMPLATE_SHARE:
            kind = "template"
        elif _link_share(segment) > _LINKS:
            kind = "links"
        elif share:
            kind = "shared"
        else:
            kind = "prose" if size >= _PROSE or segment.element.tag == "pre" else "short"
        found.append(Block(segment, size, kind, segment.element.tag))
    _mark_teasers(found)
    return found


def _size(text: str) -> int:
    """Characters, with those of Chinese, Japanese and Korean counting double."""
    length = len(text)
    return max(length, len(text.encode()) * 2 // 3) if text[length // 2] > "\u2e80" else length


def _link_share(segment: Segment) -> float:
    if segment.region.is_link:
        return 1.0
    linked = 0
    for node in segment.nodes:
        if isinstance(node, Element):
            for link in node.iter_elements("a", include_self=True):
                if link.attr("href") is not None:
                    linked += len(" ".join(link.text.split()))
    return linked / len(segment.text)


def _mark_teasers(blocks: list[Block]) -> None:
    """Marks the text of three or more similar cards, each a link and a few lines about another page."""
    alike = defaultdict(list)
    for index, block in enumerate(blocks):
        if block.kind == "prose" and block.size < _LONGEST_TEASER and _is_card_text(blocks, index):
            alike[block.segment.context].append(block)
    for group in alike.values():
        if len({block.segment.region for block in group}) >= 3:
            for block in group:
                block.kind = "teaser"


def _is_card_text(blocks: list[Block], index: int) -> bool:
    segment = blocks[index].segment
    card, opening = segment.region, segment.nodes[0]
    if len(card.span) == 1 and card.parent:
        card = card.parent
    is_step = any(name.startswith("ol") for name in segment.region.path[-2:])
    return (
        len(card.span) <= _CARD
        and not is_step
        and (
            any(block.kind == "links" and block.size >= 15 for block in blocks[card.first : index])
            or (isinstance(opening, Element) and opening.tag == "a")
            or segment.text.endswith(("...", "…"))
        )
    )


def headline(document: SegmentedPage, blocks: list[Block]) -> int | None:
    """The block that makes up most of the page's title, or else its first `h1`."""
    titles = [" ".join(title.casefold().split()) for title in document.titles if title.strip()]
    best, highest = None, 0.7
    for index, block in enumerate(blocks):
        if block.kind != "template" and block.size <= _LONGEST_HEADLINE:
            text = block.segment.text.casefold()
            fit = 0.0
            for title in titles:
                if text in title:
                    fit = max(fit, len(text) / len(title))
            score = (0.5 + fit if fit > 0.25 else 0) + _HEADLINE_TAGS.get(block.tag, 0)
            if score > highest:
                best, highest = index, score
    return best
