"""Distinguishes result pages from detail pages, which have lists too: reviews, a cast, related items."""

from collections.abc import Sequence

from pagelet.discovery.labels import LabelIndex
from pagelet.discovery.list_ranking import RankedList
from pagelet.discovery.visible_tree import VisibleNode
from pagelet.page.element_tree import TextNode
from pagelet.pagination import next_link

# Result pages score above 0.
WEIGHTS = {
    "share": 4.0,  # The main list's share of the pages' unrepeated text, above a baseline.
    "score": 0.8,  # The main list's score, above MIDDLING_SCORE.
    "next_page": 2.0,
    "linked": 0.4,
    "facts": -0.6,  # Each label outside the list whose value differs between pages.
    "few": -2.5,  # Two or three parts of a page may be roughly alike by chance.
}
MIDDLING_SCORE = 9.2
MAX_FACTS = 5
USUAL_LABELS = 6  # In the template of any page: "Sort by:", "Phone:" and the like.

_NO_FACT = frozenset({"label", "h2", "h3", "h4"})


def are_result_pages(pages: Sequence[VisibleNode], main: RankedList) -> bool:
    facts = len(_facts_beside(main, pages))
    alone = len(pages) == 1  # With one page, the template cannot be distinguished from the content.
    signals = {
        "share": main.share - (0.3 if alone else 0.5),
        "score": max(-1.0, min(main.score - MIDDLING_SCORE, 1.0)),
        "next_page": bool(next_link(pages[0].outline.page)),
        "linked": main.signals["linked"],
        "facts": min(max(0, facts - USUAL_LABELS) / 3 if alone else facts, MAX_FACTS),
        "few": len(main.records) < 4 * len(pages) and main.signals["alike"] < 0.85,
    }
    return sum(WEIGHTS[name] * amount for name, amount in signals.items()) > 0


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
