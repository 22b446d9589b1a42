"""Finds that the records are in lists behind the links of the first pages, as goods are behind their categories."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import occurrences_by_field, record_row
from pagelet.page import Page
from pagelet.page.table_grid import enclosing
from pagelet.teaching.detail_links import LIKELY_LINKS, candidate_links
from pagelet.teaching.find_examples import LocatedExample
from pagelet.teaching.link_guard import DetailLink
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.page_type import is_main_list
from pagelet.wrapper.trace_spans import LINK


class SplitExample(NamedTuple):
    outer: LocatedExample  # With the category's link as the field `LINK`.
    inner: LocatedExample
    first_page: Page  # Of the category's list.


async def split_example(
    page_cache: PageCache, located: LocatedExample, inner_names: Sequence[str] = ()
) -> SplitExample | None:
    """Divides an example between a category and its list. None unless a link of its record leads to such a list.

    `inner_names` are the fields that are known to be in that list, if it is known that there is one.
    """
    page, example = located
    parent = page_cache.parent(page)
    row = record_row(parent, example, occurrences_by_field(parent, example))
    if row is None or example.rejected:
        return None
    own = [name for name in example.names if name in row.occurrences and name not in inner_names]
    outer, inner = example.only(own), replace(example.only(set(example.names) - set(own)), near=())
    if not inner.marks() or (inner.lists and not inner_names):
        return None
    shown = [mark.text for _, mark in outer.locating_texts()]
    for link in candidate_links(Parent(parent.outline, row.span), shown, inner.names)[:LIKELY_LINKS]:
        first = await page_cache.fetch(link.url, page)
        if first and (found := await _list_with(page_cache, first, inner, len(own), is_known=bool(inner_names))):
            return SplitExample(LocatedExample(page, _with_link(outer, link)), LocatedExample(found, inner), first)
        if first and occurrences_by_field(page_cache.parent(first), inner):
            break
    return None


async def _list_with(page_cache: PageCache, first: Page, example: Example, outer: int, is_known: bool) -> Page | None:
    """The page of the chain that lists the example. `outer` counts the values that its category showed."""
    pages = [first]
    if not is_known and not occurrences_by_field(page_cache.parent(first), example) and outer > 1:
        return None
    if len(occurrences_by_field(page_cache.parent(first), example)) < min(2, len(example.names)):
        pages, _ = await page_cache.chain(first)
    best = max(pages, key=lambda page: len(occurrences_by_field(page_cache.parent(page), example)))
    parent = page_cache.parent(best)
    seen = occurrences_by_field(parent, example)
    if is_known or not seen:
        return best if seen else None
    row = record_row(parent, example, seen)
    shown = row.occurrences if row else {}
    single = [places for name, places in shown.items() if name in example.labels and not example.labels[name].repeated]
    # One value could be a fact on a detail page, unless it is a link and the outer list too shows only a name.
    is_name = outer <= 1 and any(enclosing(place.node, "a") for places in single for place in places)
    return best if (len(single) > 1 or is_name) and is_main_list(parent, example) else None


def _with_link(example: Example, link: DetailLink) -> Example:
    return example.plus(Example({LINK: Annotation((Mark(link.url, link.node.tag),))}))
