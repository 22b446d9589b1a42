"""Comment sections and page furniture, told by their tags and names."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from turbohtml import Element

from pagelet.discovery.content.blocks import HEADINGS, Block, Place
from pagelet.discovery.content.document import Document, Region
from pagelet.wrapper.paging.vocabulary import name_words

_FURNITURE_TAGS = frozenset({"nav", "aside", "footer", "button", "label", "fieldset"})
_FURNITURE = re.compile(
    r"\b(?:side ?bar|footer|nav|navbar|navigation|menu|breadcrumbs?|related\w*|recommend\w*|popular|promo\w*|share\w*"
    r"|sharing|social|newsletter|subscribe|ads?|advert\w*|sponsor\w*|cookies?|modal|popup|toolbar|tools|tags|pagination"
    r"|pager|credit|trackbacks?|copyright|disclaimer|toc|bio|signature|teaser|author (?:box|info|description))\d*\b"
)
_COMMENTS = re.compile(r"\b(?:comments?(?:list)?|disqus|dsq|respond|repl(?:y|ies)|[ck]omm?enta[ir]\w*)\d*\b")
_FORUM = "[class*=forum i], [id*=forum i], [itemtype*=Forum]"
_MOST_IN_FURNITURE = 0.6  # Of a page's own text. Around more, a name such as `has-sidebar` describes the layout.


def mark_places(document: Document, blocks: list[Block], headline: int | None) -> None:
    regions = [region for region in document.regions[1:] if region.span and headline not in region.span]
    named = {region: _place_of(region.element) for region in regions}
    places = _comment_sections(named, blocks)
    own = running_total(blocks, lambda block: block.is_own and block.segment.region not in places)
    limit = _MOST_IN_FURNITURE * own[-1]
    for region, name in named.items():
        if region.parent in places or (name == "furniture" and own[region.last] - own[region.first] <= limit):
            places.setdefault(region, "furniture")
    for block in blocks:
        element, region = block.segment.element, block.segment.region
        block.place = places.get(region)
        if not block.place and element is not region.element and block.size < limit and block.tag not in HEADINGS:
            block.place = _place_of(element)


def running_total(blocks: list[Block], counts: Callable[[Block], bool]) -> list[int]:
    """The size of such blocks before each index, so that a region's is one subtraction."""
    return [0, *accumulate(block.size if counts(block) else 0 for block in blocks)]


def _comment_sections(named: dict[Region, Place | None], blocks: list[Block]) -> dict[Region, Place]:
    """None on a forum, or where there is no other prose: there the comments are the content."""
    sections: dict[Region, Place] = {}
    for region, name in named.items():
        if name == "comments" or region.parent in sections:
            sections[region] = "comments"
    prose = [block.segment for block in blocks if block.kind == "prose"]
    comments = [segment for segment in prose if segment.region in sections]
    return {} if comments and (len(comments) == len(prose) or comments[0].element.closest(_FORUM)) else sections


def _place_of(element: Element) -> Place | None:
    if element.tag in _FURNITURE_TAGS:
        return "furniture"
    return _place_named(element.attr("class"), element.attr("id"), element.attr("role"))


@lru_cache(maxsize=4096)
def _place_named(*names: str | None) -> Place | None:
    words = name_words(" ".join(filter(None, names)))
    return "comments" if _COMMENTS.search(words) else "furniture" if _FURNITURE.search(words) else None
