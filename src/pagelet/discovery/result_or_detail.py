"""Distinguishes result pages from detail pages, which have lists too: reviews, a cast, related items."""

from collections.abc import Iterator, Sequence
from math import log

from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.list_ranking import RankedList, TextNovelty
from pagelet.discovery.table_headers import text_of
from pagelet.discovery.visible_tree import TEXT, VisibleNode
from pagelet.page.element_tree import TextNode
from pagelet.page.semantics import hides, marks_boilerplate
from pagelet.page.table_grid import enclosing
from pagelet.pagination import next_link

# A logistic model, fitted on real result and detail pages. Result pages score above 0.
WEIGHTS = {
    "baseline": -6.9,  # Raised above its fitted value, because discovery is mostly given result pages.
    "score": 1.34,  # The list's score as a list.
    "share": 1.1,  # Its share of the page's own text.
    "next_page": 3.3,
    "text_before": -0.8,  # The logarithm of the amount of text before the list, outside links.
    "heading": -1.55,  # The logarithm of the main heading's length. A record's name is longer than "Results".
    "facts": -0.66,  # Each label outside the list whose value differs between pages.
}
NEARLY_ALL = 0.75  # Of a page's own text. However short such a list is, the page has no other subject.
MAX_FACTS = 5
USUAL_LABELS = 6  # In the template of any page: "Sort by:", "Phone:" and the like.

_NO_FACT = frozenset({"label", "h2", "h3", "h4"})


def are_result_pages(pages: Sequence[VisibleNode], main: RankedList) -> bool:
    page = next(page for page in pages if page.outline is main.records[0].outline)
    novelty, facts = TextNovelty(pages), len(_facts_beside(main, pages))
    if len(pages) == 1:  # With one page, the template cannot be distinguished from the content.
        facts = max(0, facts - USUAL_LABELS) // 3
    records = [record for record in main.records if record.outline is page.outline]
    listed = {index for record in records for index in record.runs}
    others = [text for text in _own_texts(page) if text.runs.start not in listed]
    before = [text for text in others if text.start < records[0].start and not enclosing(text.node, "a")]
    amount = sum(map(novelty.of, records))
    headings = [_heading(page) for page in pages]
    signals = {
        "baseline": 1,
        "score": main.score,
        "share": amount / (amount + sum(map(novelty.of, others)) or 1),
        "next_page": bool(next_link(pages[0].outline.page)),
        "text_before": log(50 + sum(map(novelty.of, before))),
        "heading": log(10 + len(headings[0]) * (headings[0] not in headings[1:])),
        "facts": min(facts, MAX_FACTS),
    }
    is_all = signals["share"] >= NEARLY_ALL and not facts and main.is_regular
    return is_all or sum(WEIGHTS[name] * amount for name, amount in signals.items()) > 0


def _own_texts(visible: VisibleNode) -> Iterator[VisibleNode]:
    """The texts that are displayed and are not boilerplate."""
    is_small = 2 * len(visible.runs) < len(visible.outline.runs)
    if visible.tag == TEXT:
        yield visible
    elif not hides(visible.node.attributes) and not (is_small and marks_boilerplate(visible.node)):
        for child in visible.children:
            yield from _own_texts(child)


def _heading(page: VisibleNode) -> str:
    nodes = filter(None, map(page.outline.node_at, page.outline.named.get("h1", [])[:2]))
    return max((text_of(node) for node in nodes), key=len, default="")


def _facts_beside(main: RankedList, pages: Sequence[VisibleNode]) -> set[str]:
    outline = pages[0].outline
    listed = {index for record in main.records if record.outline is outline for index in record.runs}
    others = [{run.text for run in page.outline.runs} for page in pages[1:]]

    def is_fact(label: TextNode) -> bool:
        pair = outline.runs[label.index : label.index + 2]
        if label.parent.name in _NO_FACT or pair[-1].parent.name in ("option", "a"):
            return False
        is_page_specific = not others or any(run.text not in texts for run in pair for texts in others)
        return is_page_specific and listed.isdisjoint(run.index for run in pair)

    return {label.text for label in LabelIndex(pages).runs() if label.parent.page is outline.page and is_fact(label)}
