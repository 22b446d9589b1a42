"""Recognises comment sections and boilerplate by their tags and class names."""

import re
from functools import lru_cache

from turbohtml import Element

from pagelet.content_extraction.classify_blocks import Block, PageArea
from pagelet.content_extraction.segments import Region, SegmentedPage, running_total
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.semantics import RANKED_HEADINGS
from pagelet.pagination.vocabulary import name_words

_BOILERPLATE_TAGS = frozenset({"nav", "aside", "footer", "button", "label", "fieldset", "form"})
_BOXES = frozenset({"aside", "fieldset", "form"})  # Shops also put an item's price and stock in these.
_BOILERPLATE = re.compile(
    r"\b(?:side ?bar|footer|nav|navbar|navigation|menu|breadcrumbs?|related\w*|recommend\w*|popular|promo\w*|share\w*"
    r"|sharing|social|newsletter|subscribe|ads?|advert\w*|sponsor\w*|cookies?|modal|popup|toolbar|tools|tags|pagination"
    r"|pager|credit|trackbacks?|copyright|disclaimer|bio|signature|teaser|gallery|carousel|login"
    r"|author (?:box|info|description))\d*\b"
)
_COMMENTS = re.compile(r"\b(?:comments?(?:list)?|disqus|dsq|respond|repl(?:y|ies)|[ck]omm?enta[ir]\w*)\d*\b")
_FORUM = "[class*=forum i], [id*=forum i], [itemtype*=Forum]"
_FORUM_URL = re.compile(r"(?i)^https?:.*/(?:forums?|discuss(?:ions?)?|threads?|viewtopic|showthread)[./]")
_MAX_IN_BOILERPLATE = 0.6  # Of a page's content. On a larger region, a name such as `has-sidebar` describes the layout.


def mark_boilerplate(document: SegmentedPage, blocks: list[Block], headline: int | None) -> None:
    regions = [region for region in document.regions[1:] if region.last > region.first]
    at = -1 if headline is None else headline
    named = {region: _area_of(region.element) for region in regions if not region.first <= at < region.last}
    areas = {} if _is_forum(document.page) else _comment_sections(named, blocks)
    content = running_total(
        [block.size if block.is_content and block.segment.region not in areas else 0 for block in blocks]
    )
    limit = _MAX_IN_BOILERPLATE * content[-1]
    for region, name in named.items():
        if region.parent in areas or (name == "boilerplate" and region.sum(content) <= limit):
            areas.setdefault(region, "boilerplate")
    for block in blocks:
        element, region = block.segment.element, block.segment.region
        block.area = areas.get(region)
        if block.area or block.kind == "template" or block.tag in RANKED_HEADINGS:
            continue
        if element is not region.element and block.size < limit:
            block.area = _area_of(element)


def is_boilerplate_by_tag_alone(element: Element) -> bool:
    """Whether this is a form or an aside, or lies in one, and no name on the way says what it is for."""
    lineage = [element, *(node for node in element.ancestors if isinstance(node, Element))]
    boxes = [at for at, node in enumerate(lineage) if node.tag in _BOILERPLATE_TAGS]
    return (
        bool(boxes)
        and all(lineage[at].tag in _BOXES for at in boxes)
        and not any(_area_named(*map(node.attr, ("class", "id", "role"))) for node in lineage[: boxes[0] + 1])
    )


def _is_forum(page: Page) -> bool:
    return bool(_FORUM_URL.search(page.url or "")) or find(page.folded, b"discussionforumposting") >= 0


def _comment_sections(named: dict[Region, PageArea | None], blocks: list[Block]) -> dict[Region, PageArea]:
    """Finds none on a forum or where there is no other prose, since there the comments are the content."""
    sections: dict[Region, PageArea] = {}
    for region, name in named.items():
        if name == "comments" or region.parent in sections:
            sections[region] = "comments"
    prose = [block.segment for block in blocks if block.kind == "prose"]
    comments = [segment for segment in prose if segment.region in sections]
    return {} if comments and (len(comments) == len(prose) or comments[0].element.closest(_FORUM)) else sections


def _area_of(element: Element) -> PageArea | None:
    if element.tag in _BOILERPLATE_TAGS:
        return "boilerplate"
    return _area_named(element.attr("class"), element.attr("id"), element.attr("role"))


@lru_cache(maxsize=4096)
def _area_named(*names: str | None) -> PageArea | None:
    words = name_words(" ".join(filter(None, names)))
    return "comments" if _COMMENTS.search(words) else "boilerplate" if _BOILERPLATE.search(words) else None
