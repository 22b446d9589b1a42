"""Finds fields that result pages truncate, although the examples' values happened to be complete."""

from collections.abc import Iterator

from rapidfuzz import fuzz

from pagelet.learning.examples import Mark
from pagelet.learning.hierarchy import FANOUT, LearnedLevel
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Parent
from pagelet.teaching.page_cache import PageCache

SHORTEST_PROSE = 30  # Characters. Shorter values differ between pages by format, not by truncation.
SAME_PASSAGE = 85  # Similarity, out of 100.
_ELLIPSES = ("…", "...", "[…]", "[...]")


def truncated_fields(page_cache: PageCache, items: LearnedLevel) -> list[str]:
    """The item fields with a value that has an ellipsis, or is an excerpt of the text on its detail page."""
    return [name for name in items.columns if not name.startswith(FANOUT) and _has_an_excerpt(page_cache, items, name)]


def _has_an_excerpt(page_cache: PageCache, items: LearnedLevel, name: str) -> bool:
    for index, hits in enumerate(items.columns[name].column):
        if len(hits) == 1 and (value := hits[0].value):
            if value.endswith(_ELLIPSES) or value.startswith(_ELLIPSES):
                return True
            if any(_is_excerpt(value, page) for page in _detail_pages(page_cache, items, index)):
                return True
    return False


def _detail_pages(page_cache: PageCache, items: LearnedLevel, index: int) -> Iterator[Parent]:
    """The cached detail pages of one item."""
    for name, covering in items.columns.items():
        for link in covering.column[index] if name.startswith(FANOUT) else ():
            if page := page_cache.seen(link.value):
                yield page_cache.parent(page)


def _is_excerpt(value: str, page: Parent) -> bool:
    if len(value) < SHORTEST_PROSE or any(not place.partial for place in occurrences(page, Mark(value))):
        return False
    return fuzz.partial_ratio(value, " ".join(run.text for run in page.runs)) >= SAME_PASSAGE
