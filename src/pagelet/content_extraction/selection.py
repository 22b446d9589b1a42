"""Which blocks are a page's own text. Unlike in the paper, repetition is one signal among several."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pagelet.content_extraction.blocks import HEADINGS, Block, classify, headline
from pagelet.content_extraction.boilerplate import mark_boilerplate
from pagelet.content_extraction.segments import Region, SegmentedPage, Totals, running_total

# What each character of a block adds to the regions around it. The best region is the content container.
WORTH = {
    "prose": 1.0,
    "short": 0.3,
    "shared": -0.1,
    "teaser": -0.1,
    "comments": -0.2,
    "links": -0.3,
    "furniture": -0.4,
    "template": -0.3,
}
# What a region's worth is multiplied by.
FACTORS = {"marked as the main part": 1.3, "above the headline": 0.5, "each block below the headline": 0.995}

_MAIN = "main, article, [role=main], [itemprop~=articleBody]"
_MOST_COUNTED = 100  # Characters of a block that is not prose.
_NEARLY = 0.9  # An inner region with this share of the best worth is the tighter container.
_LEAST_CONTAINED = 0.45  # Of the page's own text.
_INDEX = 3  # With this many times more links than text, the page is an index, and the links are its content.
_MOST_IN_INSERT = 0.3  # Of the container's own text.
_LINKED = 0.4  # Characters of links in an insert, for each of its own text.
_STANDFIRST = 12  # The most blocks between the headline and the container for their prose to belong.
_SUMMARY = 25  # Characters.
_STRUCTURAL = HEADINGS | {"td", "th", "pre"}  # A manual repeats these, and makes no sense without them.


def select(document: SegmentedPage, shares: Sequence[float]) -> list[int]:
    """The indexes of the page's own blocks, in order."""
    blocks = classify(document, shares)
    head = headline(document, blocks)
    mark_boilerplate(document, blocks, head)
    own = running_total([block.size if block.is_own and not block.place else 0 for block in blocks])
    links = running_total([block.size if block.kind in ("links", "teaser") else 0 for block in blocks])
    container = _container(document, blocks, head)
    if any(block.kind == "template" for block in blocks):
        container = _widened(container, own)
    if index := _index_around(container, document, blocks, own):
        kept = [at for at in index.span if not blocks[at].place and blocks[at].kind != "template"]
    else:
        inserts = _inserts(document, container, own, links)
        inside = [at for at in container.span if not blocks[at].place and at not in inserts]
        kept = [*_body(inside, container, blocks, head), *_further_posts(container, blocks)]
    if head is None:
        head = _heading_above(container, blocks)
    if head is not None:
        kept += [head, *_standfirst(blocks, head, container)]
    return list(_once_each(blocks, sorted(set(kept))))


def _worth(block: Block) -> float:
    kind = block.place or block.kind
    if kind in ("shared", "template") and _is_tabular(block):
        return 0
    return WORTH[kind] * (block.size if kind == "prose" else min(block.size, _MOST_COUNTED))


def _is_tabular(block: Block) -> bool:
    """Labels and values repeat from page to page, and that says nothing against the table that they are in."""
    return block.tag in ("td", "th") or block.segment.text.endswith((":", "："))


def _container(document: SegmentedPage, blocks: list[Block], head: int | None) -> Region:
    total = running_total(map(_worth, blocks))
    mains = set(document.tree.select(_MAIN))

    def score(region: Region) -> float:
        worth = region.sum(total)
        if worth > 0 and region.element in mains:
            worth *= FACTORS["marked as the main part"]
        if worth > 0 and head is not None:
            worth *= FACTORS["above the headline"] if region.last <= head else 1
            worth *= FACTORS["each block below the headline"] ** max(0, region.first - head)
        return worth

    scores = {region: score(region) for region in document.regions if region.last > region.first}
    best = max(scores, key=scores.__getitem__, default=document.regions[0])
    floor = _NEARLY * scores.get(best, 0)
    for region, value in scores.items():
        if value >= floor > 0 and best.first <= region.first and region.last <= best.last:
            best = region
    return best if floor > 0 else document.regions[0]


def _widened(container: Region, own: Totals) -> Region:
    """A page of data has its own text in many small places. Once the template is known, they can be trusted."""
    while container.parent and container.sum(own) < _LEAST_CONTAINED * own[-1]:
        container = container.parent
    return container


def _index_around(container: Region, document: SegmentedPage, blocks: list[Block], own: Totals) -> Region | None:
    """The main part of a page that is mostly links of its own, such as a table of contents."""
    main = container.element.closest(_MAIN) if container.parent else document.tree.select_one("main, [role=main]")
    region = next((region for region in document.regions if region.element == main), None) if main else None
    if region is None:
        return None
    inside = blocks[region.first : region.last]
    links = sum(block.size for block in inside if block.kind in ("links", "teaser") and not block.place)
    return region if links > _INDEX * container.sum(own) else None


def _body(inside: list[int], container: Region, blocks: list[Block], head: int | None) -> Iterator[int]:
    """The container's own text, with the links and the repeated blocks that lie within it."""
    prose = [at for at in inside if blocks[at].kind == "prose"] or [at for at in inside if blocks[at].is_own]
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
            belongs = block.is_own or is_within or is_paragraph
        if belongs:
            yield at


def _inserts(document: SegmentedPage, container: Region, own: Totals, links: Totals) -> set[int]:
    """Boxes within the container that mostly point elsewhere, such as "More on this story"."""
    whole = container.sum(own)
    found: set[int] = set()
    if container.sum(links) > whole:
        return found
    for region in document.regions:
        if container.first <= region.first < region.last - 1 < container.last and region.element.tag == "div":
            text = region.sum(own)
            if text < _MOST_IN_INSERT * whole and region.sum(links) > _LINKED * text:
                found.update(region.span)
    return found


def _further_posts(container: Region, blocks: list[Block]) -> Iterator[int]:
    """Text after the container in regions named like the one that holds its prose: the answers to a question."""
    sizes: Counter[tuple[str, ...]] = Counter()
    for block in blocks[container.first : container.last]:
        if block.kind == "prose" and not block.place:
            sizes[block.segment.region.path[-1:]] += block.size
    for name, _ in sizes.most_common(1):
        if "." in "".join(name):
            later = range(container.last, len(blocks))
            yield from (
                at
                for at in later
                if blocks[at].segment.region.path[-1:] == name and blocks[at].is_own and not blocks[at].place
            )


def _heading_above(container: Region, blocks: list[Block]) -> int | None:
    """For a page whose title does not name it."""
    above = range(max(0, container.first - 2), container.first)
    return next((at for at in above if blocks[at].tag in HEADINGS and blocks[at].is_own and not blocks[at].place), None)


def _standfirst(blocks: list[Block], head: int, container: Region) -> list[int]:
    between = [at for at in range(head, container.first) if blocks[at].is_own and not blocks[at].place]
    if len(between) > _STANDFIRST:
        return []
    return [at for at in between if blocks[at].kind == "prose" or _is_summary(blocks[at])]


def _is_summary(block: Block) -> bool:
    """A short paragraph below the headline. One with digits is a dateline."""
    return block.tag == "p" and block.size >= _SUMMARY and not any(map(str.isdigit, block.segment.text))


def _once_each(blocks: list[Block], kept: list[int]) -> Iterator[int]:
    """Pages carry paragraphs twice, as a pull quote or for another screen size."""
    seen = set()
    for at in kept:
        block = blocks[at]
        if block.segment.text not in seen or block.kind != "prose" or block.tag in _STRUCTURAL:
            yield at
        seen.add(block.segment.text)
