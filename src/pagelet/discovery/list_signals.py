"""The signals that tell a page's main list from its menus, facets, side bars and sections."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, groupby, pairwise
from math import log, sqrt
from statistics import fmean, median

from pagelet.discovery.own_text import TextNovelty, is_boilerplate_element, reading_length
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.element_tree import ElementNode, Outline, TextNode, common_ancestor
from pagelet.page.features import overlap
from pagelet.page.semantics import LONGEST_LABEL, RANKED_HEADINGS, is_hidden
from pagelet.page.table_grid import enclosing
from pagelet.pagination import next_link
from pagelet.subsample import even_sample

# Fitted by benchmarks/discovery_weights.py, on real result pages and generated ones.
WEIGHTS = {
    "data": 3.2,  # The logarithm of its amount of text that occurs nowhere else. More records count for more.
    "parts": 3.0,  # The logarithm of the number of texts in a record, up to RICH.
    "informative": 4.3,  # Each has a date or a price, or a summary beside its link.
    "partly_linked": 2.2,  # A record has both a link and other text.
    "headed": 1.6,  # Each has a heading.
    "alike": 2.5,  # The records have the same structure.
    "table_rows": 1.5,
    "one_text": -1.6,  # Each is a single text, as a cell or a menu's entry is.
    "even": 9.1,  # They have about the same amount of text.
    "repetitive": -5.4,  # The logarithm of the number of texts in one place. A row of records has several.
    "groups": -3.9,  # Each is a heading over several list items, rows or linked siblings.
    "gaps": -4.6,  # There is other data between the records. Between groups of them, it counts half.
    "no_own_element": -2.2,
    "copies": -2.0,  # Nearly all the items repeat others, as those of a list inside every record do.
    "counted": -2.4,  # Each is a short text with a count, as facets are.
    "boilerplate": -7.8,  # In a menu, a side bar or a dialog, or outside the page's main part.
    "captioned": -1.2,  # It fills a box that has a short caption of its own, as a side list does.
    "not_on_every_page": -3.9,
    "above_heading": -2.9,  # It comes before the page's main heading.
    "below_heading": 1.8,  # It closely follows the main heading.
    "above_next_link": 2.7,
}
RICH = 12
MAX_SAMPLED = 10  # Records examined in each list.
MAX_RUNS = 40  # Examined in each record.
NEAR_HEADING = 200  # Characters.
NEAR_NEXT_LINK = 25  # Runs of text.
SHORTEST_SUMMARY = 60  # Characters.
LONGEST_FACET = 45  # Characters.

_COUNT = re.compile(r"^\d+(?:[.,\s]\d{3})*$|[(（\[][\d.,\s]+[)）\]]$")
_DATE_OR_PRICE = re.compile(r"[$€£¥￥₹₩₽₺円元원]|\d[-/.:年] ?\d|\b(?:19|20)\d\d\b")


class PageRegions:
    """The positions of a page's main part, main headings, footer and link to the next page."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.links_before = [0, *accumulate(bool(enclosing(run.parent, "a")) for run in outline.runs)]
        self.mains = {node for node in outline.nodes if "main" in (node.name, node.attributes.get("role"))}
        # A linked one is the site's logo or a record's title.
        self.headings = [
            run.index for run in outline.runs if enclosing(run.parent, "h1") and not enclosing(run.parent, "a")
        ]
        self.footers = [node for node in outline.nodes if node.name == "footer" and not _is_in_an_item(node)]

    @cached_property
    def next_links(self) -> list[int]:
        page, url = self.outline.page, next_link(self.outline.page)
        links = (
            node for node in self.outline.nodes if url and node.name == "a" and url.endswith(node.get("href")[-2:])
        )
        return [self.outline.run_range(a.tag, a.end).start for a in links if page.absolute(a.get("href")) == url]

    def is_outside(self, node: ElementNode) -> bool:
        is_below_footer = bool(self.footers) and self.footers[-1].tag < node.tag
        return is_below_footer or (bool(self.mains) and self.mains.isdisjoint(node.lineage()))


def _is_in_an_item(node: ElementNode) -> bool:
    return bool(enclosing(node, "article", "section", "li", "main", "blockquote"))


class ListSignals:
    """Measures the candidate lists of some pages."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.novelty = TextNovelty(outlines)
        self.regions = {outline: PageRegions(outline) for outline in outlines}
        self._place_of = cache(_place_of)

    def of(self, records: list[VisibleNode]) -> dict[str, float]:
        """The signals in WEIGHTS, and those that only tell a menu: `digits` and `hidden`."""
        # Neighbours are sampled together, since even steps may meet only one row of records that have several.
        pairs = even_sample(range(0, len(records), 2), MAX_SAMPLED // 2)
        sample, pages = [record for at in pairs for record in records[at : at + 2]], len(self.regions)
        distinct = {record.texts: record for record in records}.values()
        texts = ["" if is_counted(record) else " ".join(record.texts[:MAX_RUNS]) for record in sample]
        return {
            "data": log(1e-3 + sum(sqrt(self.novelty.of(record.outline, record.runs)) for record in distinct) / pages),
            "copies": 5 * len(distinct) < len(records),
            "counted": fmean(not text for text in texts),
            "digits": fmean(any(map(str.isdigit, text)) for text in texts),
            "informative": max(
                fmean(bool(_DATE_OR_PRICE.search(text)) for text in texts), fmean(map(self._has_summary, sample))
            ),
            "partly_linked": fmean(0 < self._linked_runs(record) < len(record.runs) for record in sample),
            **self._structure(sample),
            **self._position(records, even_sample(sample, 4)),
        }

    def _linked_runs(self, record: VisibleNode) -> int:
        linked = self.regions[record.outline].links_before
        return linked[record.runs.stop] - linked[record.runs.start]

    def _has_summary(self, record: VisibleNode) -> bool:
        long = (run for run in record.text_nodes[:MAX_RUNS] if reading_length(run.text) > SHORTEST_SUMMARY)
        return bool(self._linked_runs(record)) and any(not enclosing(run.parent, "a") for run in long)

    def _places(self, record: VisibleNode) -> list[tuple[object, ...]]:
        """The place of each of its texts. Lines or paragraphs in a row are one text, but each link is another."""
        runs = groupby(map(self._place_of, record.text_nodes[:MAX_RUNS]))
        return [each for place, same in runs for each in (same if "a" in place[:2] else [place])]

    def _structure(self, sample: Sequence[VisibleNode]) -> dict[str, float]:
        counts = Counter(part for record in sample for part in record.structure)
        model = frozenset(part for part, count in counts.items() if 2 * count >= len(sample))
        places = list(map(self._places, sample))
        sizes = list(map(len, places))
        usual = median(sizes)
        repetitive = fmean(log(len(own) / len(set(own))) for own in places)
        are_lists = 2 < 1.5 * min(sizes) <= max(sizes) or repetitive > 0.55
        return {
            "parts": log(fmean(min(size, RICH) for size in sizes)),
            "headed": fmean(not record.structure.isdisjoint(RANKED_HEADINGS) for record in sample),
            "alike": fmean(overlap(record.structure, model) for record in sample),
            "table_rows": sample[0].children[0].tag == "tr",
            "one_text": fmean(len(record.runs) == 1 for record in sample),
            "even": fmean(min(size, usual) / max(size, usual) for size in sizes),
            "repetitive": repetitive,
            "no_own_element": float(len(sample[0].children) > 1),
            "groups": are_lists
            and (all(map(_is_group, sample)) or 2 * sum(map(_has_like_parts, sample)) >= len(sample)),
        }

    def _position(self, records: Sequence[VisibleNode], sample: Sequence[VisibleNode]) -> dict[str, float]:
        outline = records[0].outline
        regions, start = self.regions[outline], records[0].runs.start
        stop = max(record.runs.stop for record in records if record.outline is outline)
        pairs = [(first, second) for first, second in pairwise(records) if first.outline is second.outline]
        apart = (
            pair for pair in pairs if self.novelty.of(pair[0].outline, range(pair[0].runs.stop, pair[1].runs.start)) > 3
        )
        heading = max((at for at in regions.headings if at < start), default=None)
        is_outside = regions.is_outside(records[0].children[0].node)
        return {
            "gaps": sum(1 if first.node is second.node else 0.5 for first, second in apart) / max(1, len(pairs)),
            "boilerplate": is_outside or fmean(is_boilerplate(record.children[0]) for record in sample),
            "captioned": _has_a_caption(records[0]),
            "hidden": fmean(is_hidden(record.children[0].node) for record in sample),
            "not_on_every_page": float(len(records) - len(pairs) < len(self.regions)),
            "above_heading": bool(regions.headings) and stop <= regions.headings[0],
            "below_heading": heading is not None and self.novelty.of(outline, range(heading + 1, start)) < NEAR_HEADING,
            "above_next_link": any(-3 <= at - stop < NEAR_NEXT_LINK for at in regions.next_links),
        }


def _has_a_caption(first: VisibleNode) -> bool:
    """Whether one short, plain text comes before this record in the element that holds both."""
    if not (run := first.runs.start and first.outline.runs[first.runs.start - 1]):
        return False
    box = common_ancestor(run.parent, first.node)
    is_plain = not enclosing(run.parent, "a", "h1", "th", "button", "label") and not any(map(str.isdigit, run.text))
    return is_plain and len(run.text) < LONGEST_LABEL and first.outline.run_range(box.start, box.end).start == run.index


def _place_of(run: TextNode) -> tuple[object, ...]:
    """The tags of the two elements around a text, then their classes and its table column."""
    inner, outer = run.parent, run.parent.parent or run.parent
    cell = next((node for node in (inner, outer, outer.parent) if node and node.name in ("td", "th")), None)
    column = cell and cell.parent and cell.parent.children.index(cell)
    return inner.name, outer.name, inner.attributes.get("class"), outer.attributes.get("class"), column


def _is_group(record: VisibleNode) -> bool:
    """Whether all its text after the first link, heading or row is in list items or rows inside it."""
    first, *runs = record.text_nodes[:MAX_RUNS]
    head = enclosing(first.parent, "a", "tr", *RANKED_HEADINGS)
    end = head.end if head and head.tag >= record.start else first.end
    items = [enclosing(run.parent, "li", "tr") for run in runs if run.start >= end]
    return bool(items) and all(item and item.tag > record.start for item in items)


def _has_like_parts(record: VisibleNode) -> bool:
    """Whether it is a heading and its siblings, several of which are built alike and have a link."""
    parts = Counter(child.tag for child in record.children[1:] if "a" in child.structure and child.tag != "p")
    return (
        record.children[0].tag in RANKED_HEADINGS
        and "a" not in record.children[0].structure
        and max(parts.values(), default=0) > 1
    )


def is_counted(record: VisibleNode) -> bool:
    """Whether it is a short text with a count, as a facet or a month of an archive is."""
    texts = record.texts if len(record.runs) < 3 and record.children[0].tag != "tr" else ()
    return sum(map(len, texts)) < LONGEST_FACET and any(map(_COUNT.search, texts))


def is_boilerplate(visible: VisibleNode) -> bool:
    return any(is_boilerplate_element(visible.outline, node) for node in visible.node.lineage())
