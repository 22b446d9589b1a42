"""Selects the blocks that are a page's content. Unlike in the paper, repetition is one signal among several."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from turbohtml import Element

from pagelet.content_extraction.boilerplate import is_boilerplate_by_tag_alone, mark_boilerplate
from pagelet.content_extraction.classify_blocks import Block, classify, headline
from pagelet.content_extraction.segments import Region, SegmentedPage, Totals, running_total
from pagelet.page.semantics import RANKED_HEADINGS, ends_with_colon

# What each character of a block adds to the regions around it. The best region is the content container.
WEIGHTS = {
    "prose": 1.0,
    "short": 0.3,
    "shared": -0.1,
    "teaser": -0.1,
    "comments": -0.2,
    "links": -0.3,
    "boilerplate": -0.4,
    "template": -0.3,
}
# Multipliers of a region's score.
FACTORS = {"marked as the main part": 1.3, "above the headline": 0.5, "each block below the headline": 0.995}

_MAIN = "main, article, [role=main], [itemprop~=articleBody]"
_MAX_COUNTED = 100  # Characters of a block that is not prose.
_NEARLY = 0.9  # An inner region with this share of the best score is preferred as the container.
_MIN_CONTAINED = 0.45  # Of the page's own text.
_INDEX = 3  # With this many times more links than text, the page is an index, and the links are its content.
_MAX_IN_INSERT = 0.3  # Of the container's own text.
_LINKED = 0.4  # Characters of links in an insert, for each of its own text.
_STANDFIRST = 12  # The most blocks between the headline and the container for their prose to belong.
_LONGEST_FACT = 60  # Characters.
_SUMMARY = 25  # Characters.
_STRUCTURAL = {*RANKED_HEADINGS, "td", "th", "pre"}  # A manual repeats these, and makes no sense without them.


def select(document: SegmentedPage, shares: Sequence[float]) -> list[int]:
    """The indexes of the page's content blocks, in order."""
    blocks = classify(document, shares)
    head = headline(document, blocks)
    mark_boilerplate(document, blocks, head)
    content = running_total([block.size if block.is_content and not block.area else 0 for block in blocks])
    links = running_total([block.size if block.kind in ("links", "teaser") else 0 for block in blocks])
    container = _container(document, blocks, head)
    if any(block.kind == "template" for block in blocks):
        container = _widened(container, content)
    if index := _index_around(container, document, blocks, content):
        kept = [at for at in index.span if not blocks[at].area and blocks[at].kind != "template"]
    else:
        inserts = _inserts(document, container, content, links)
        inside = [at for at in container.span if not blocks[at].area and at not in inserts]
        kept = [*_body(inside, container, blocks, head), *_further_posts(container, blocks)]
    if head is None:
        head = _heading_above(container, blocks)
    if head is not None:
        kept += [head, *_standfirst(blocks, head, container)]
        kept += _boxed_facts(blocks, head, container) if any(shares) else []
    return list(_deduplicated(blocks, sorted(set(kept))))


def _block_score(block: Block) -> float:
    kind = block.area or block.kind
    if kind in ("shared", "template") and _is_tabular(block):
        return 0
    return WEIGHTS[kind] * (block.size if kind == "prose" else min(block.size, _MAX_COUNTED))


def _is_tabular(block: Block) -> bool:
    """Labels and values repeat from page to page, which should not count against their table."""
    return block.tag in ("td", "th") or ends_with_colon(block.segment.text)


def _container(document: SegmentedPage, blocks: list[Block], head: int | None) -> Region:
    total = running_total(map(_block_score, blocks))
    mains = set(document.tree.select(_MAIN))

    def score(region: Region) -> float:
        value = region.sum(total)
        if value > 0 and region.element in mains:
            value *= FACTORS["marked as the main part"]
        if value > 0 and head is not None:
            value *= FACTORS["above the headline"] if region.last <= head else 1
            value *= FACTORS["each block below the headline"] ** max(0, region.first - head)
        return value

    scores = {region: score(region) for region in document.regions if region.last > region.first}
    best = max(scores, key=scores.__getitem__, default=document.regions[0])
    least = _NEARLY * scores.get(best, 0)
    for region, value in scores.items():
        if value >= least > 0 and best.first <= region.first and region.last <= best.last:
            best = region
    return best if least > 0 else document.regions[0]


def _widened(container: Region, content: Totals) -> Region:
    """A data page has its content in many small regions. Once the template is known, they can all be included."""
    while container.parent and container.sum(content) < _MIN_CONTAINED * content[-1]:
        container = container.parent
    return container


def _index_around(container: Region, document: SegmentedPage, blocks: list[Block], content: Totals) -> Region | None:
    """The main part of a page that is mostly links of its own, such as a table of contents."""
    main = container.element.closest(_MAIN) if container.parent else document.tree.select_one("main, [role=main]")
    region = next((region for region in document.regions if region.element == main), None) if main else None
    if region is None:
        return None
    inside = blocks[region.first : region.last]
    links = sum(block.size for block in inside if block.kind in ("links", "teaser") and not block.area)
    return region if links > _INDEX * container.sum(content) else None


def _body(inside: list[int], container: Region, blocks: list[Block], head: int | None) -> Iterator[int]:
    """The container's own text, with the links and the repeated blocks that lie within it."""
    prose = [at for at in inside if blocks[at].kind == "prose"] or [at for at in inside if blocks[at].is_content]
    if not prose:
        return
    first, last = prose[0], prose[-1]
    if head is not None and container.first - 1 <= head < last and head <= prose[len(prose) // 3]:
        first, inside = head, [at for at in inside if at >= head]
    for at in inside:
        block, is_within = blocks[at], first <= at <= last
        if block.kind == "template":
            belongs = is_within and block.tag in _STRUCTURAL
        elif block.kind == "shared":
            belongs = is_within or block.tag in _STRUCTURAL or block.tag in ("p", "li")
        else:
            is_paragraph = block.tag == "p" and (at < first or block.segment.region is blocks[last].segment.region)
            belongs = block.is_content or is_within or is_paragraph
        if belongs:
            yield at


def _inserts(document: SegmentedPage, container: Region, content: Totals, links: Totals) -> set[int]:
    """The blocks of regions in the container that are mostly links to other pages, such as "More on this story"."""
    whole = container.sum(content)
    found: set[int] = set()
    if container.sum(links) > whole:
        return found
    for region in document.regions:
        if container.first <= region.first < region.last - 1 < container.last and region.element.tag == "div":
            text = region.sum(content)
            if text < _MAX_IN_INSERT * whole and region.sum(links) > _LINKED * text:
                found.update(region.span)
    return found


def _further_posts(container: Region, blocks: list[Block]) -> Iterator[int]:
    """Text after the container in regions named like the one with its prose, such as the answers to a question."""
    sizes: Counter[tuple[str, ...]] = Counter()
    for block in blocks[container.first : container.last]:
        if block.kind == "prose" and not block.area:
            sizes[block.segment.region.path[-1:]] += block.size
    for name, _ in sizes.most_common(1):
        if "." in "".join(name):
            later = range(container.last, len(blocks))
            yield from (
                at
                for at in later
                if blocks[at].segment.region.path[-1:] == name and blocks[at].is_content and not blocks[at].area
            )


def _heading_above(container: Region, blocks: list[Block]) -> int | None:
    """A heading just above the container, for a page whose title matches no block."""
    above = range(max(0, container.first - 2), container.first)
    return next(
        (at for at in above if blocks[at].tag in RANKED_HEADINGS and blocks[at].is_content and not blocks[at].area),
        None,
    )


def _standfirst(blocks: list[Block], head: int, container: Region) -> list[int]:
    between = [at for at in range(head, container.first) if blocks[at].is_content and not blocks[at].area]
    if len(between) > _STANDFIRST:
        return []
    return [at for at in between if blocks[at].kind == "prose" or _is_summary(blocks[at])]


def _boxed_facts(blocks: list[Block], head: int, container: Region) -> list[int]:
    """Short texts that differ by page in the forms and asides beside the content, unless those are teasers."""
    around = container
    while around.parent and head not in around.span:
        around = around.parent
    boxes: defaultdict[Element | None, list[int]] = defaultdict(list)
    for at in (around.parent or around).span:
        if blocks[at].area == "boilerplate" and blocks[at].kind != "template":
            boxes[blocks[at].segment.element.closest("form, aside")].append(at)
    boxes.pop(None, None)
    facts = []
    for own in boxes.values():
        texts = [at for at in own if blocks[at].kind in ("short", "shared") and blocks[at].size <= _LONGEST_FACT]
        has_figure = any(blocks[at].kind == "short" and any(map(str.isdigit, blocks[at].segment.text)) for at in texts)
        if has_figure and len(texts) > 2 * (len(own) - len(texts)):
            facts += [at for at in texts if is_boilerplate_by_tag_alone(blocks[at].segment.element)]
    return facts


def _is_summary(block: Block) -> bool:
    """A short paragraph below the headline. One with digits is a dateline."""
    return block.tag == "p" and block.size >= _SUMMARY and not any(map(str.isdigit, block.segment.text))


def _deduplicated(blocks: list[Block], kept: list[int]) -> Iterator[int]:
    """Drops repeated paragraphs. Pages repeat them as pull quotes or for another screen size."""
    seen = set()
    for at in kept:
        block = blocks[at]
        if block.segment.text not in seen or block.kind != "prose" or block.tag in _STRUCTURAL:
            yield at
        seen.add(block.segment.text)
