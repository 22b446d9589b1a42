"""Tells a page's own text from its template: by how often a text is repeated, and by what its element is called."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from pagelet.page.element_tree import ElementNode, Outline, TextNode
from pagelet.page.semantics import marks_boilerplate

LONGEST_RUN = 120  # Characters. A longer text counts as this long.


class TextNovelty:
    """Weights text by how rarely it is repeated, after Hedley et al.'s template detection."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        counts = Counter(run.text for outline in outlines for run in outline.runs)
        copies = Counter(text for outline in outlines for text in {run.text for run in outline.runs})
        self._sums = {
            outline: [0.0, *accumulate(_amount(run) / counts[run.text] / copies[run.text] for run in outline.runs)]
            for outline in outlines
        }

    def of(self, outline: Outline, runs: range) -> float:
        return self._sums[outline][runs.stop] - self._sums[outline][runs.start]


def _amount(run: TextNode) -> float:
    """Form captions are not data."""
    if run.parent.name in ("label", "button", "legend", "option"):
        return 0
    return min(reading_length(run.text), LONGEST_RUN)


def reading_length(text: str) -> float:
    """A Chinese character counts as about two letters."""
    return (len(text) + len(text.encode())) / 2


def text_boxes(page: Outline) -> list[ElementNode]:
    """The inputs that may hold what was searched for."""
    return [node for node in page.nodes if node.name == "input" and node.get("type") in ("", "text", "search")]


def is_boilerplate_element(page: Outline, node: ElementNode) -> bool:
    """Ignores the name of an element that holds most of the page's text, such as `has-sidebar`."""
    is_small = 2 * len(page.run_range(node.start, node.end)) < len(page.runs)
    return node.name == "nav" or (is_small and marks_boilerplate(node))
