"""Finds that the records are in lists behind the links of the first pages, as goods are behind their categories."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from pagelet.discovery.page_type import is_listed
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import OccurrencesByField, match_penalty, occurrences_by_field, record_row
from pagelet.learning.shapes.outer_values import nodes_by_path, peers_of, tag_path
from pagelet.learning.value_features import kind_of
from pagelet.page import Page
from pagelet.page.element_tree import Outline, common_ancestor
from pagelet.page.table_grid import enclosing
from pagelet.teaching.detail_links import LIKELY_LINKS, candidate_links
from pagelet.teaching.find_examples import LocatedExample
from pagelet.teaching.link_guard import DetailLink, link_guard
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.trace_spans import LINK

MAX_SIBLINGS = 2
MAX_REPEATS = 8  # Of a category's link on a page: as a picture and a name, and in menus.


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
        # Many rows with one link are records that name their category, not a list of categories.
        repeats = sum(other.url == link.url for other in link_guard(parent.outline).links.values())
        if repeats > MAX_REPEATS and not inner_names:
            continue
        first = await page_cache.fetch(link.url, page)
        alike = (other for other in candidate_links(parent) if tag_path(other.node) == tag_path(link.node))
        siblings = [(other.url, page) for other in alike if other.url != link.url][:MAX_SIBLINGS]
        if first and (
            found := await _list_with(page_cache, first, inner, len(own), siblings, is_known=bool(inner_names))
        ):
            return SplitExample(LocatedExample(page, _with_link(outer, link)), LocatedExample(found, inner), first)
        if first and occurrences_by_field(page_cache.parent(first), inner):
            break
    return None


async def _list_with(
    page_cache: PageCache,
    first: Page,
    example: Example,
    outer: int,
    siblings: Sequence[tuple[str, Page]],
    is_known: bool,
) -> Page | None:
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
    if outer <= 1 and len(seen) > 1 and await _is_list_of_one(page_cache, parent, seen, siblings):
        return best
    row = record_row(parent, example, seen)
    shown = row.occurrences if row else {}
    single = [places for name, places in shown.items() if name in example.labels and not example.labels[name].repeated]
    # One value could be a fact on a detail page, unless it is a link and the outer list too shows only a name.
    is_name = outer <= 1 and any(enclosing(place.node, "a") for places in single for place in places)
    if (len(single) > 1 or is_name) and is_listed(parent, example):
        return best
    # A few bare links may not look like a list. They are one if the example's link leads on to a list.
    return best if is_name and await split_example(page_cache, LocatedExample(best, example)) else None


async def _is_list_of_one(
    page_cache: PageCache, page: Parent, seen: OccurrencesByField, siblings: Sequence[tuple[str, Page]]
) -> bool:
    """Whether the values are in one element that this page has once, and a sibling category's page several times."""
    nodes = [min(places, key=match_penalty).node for places in seen.values()]
    core = reduce(common_ancestor, nodes)

    def count(outline: Outline) -> int:
        columns = [
            [list(other.lineage()) for other in nodes_by_path(outline).get(tag_path(node), ())] for node in nodes
        ]
        return sum(kind_of(peer) == kind_of(core) for peer in peers_of(core, columns))

    if core.name in ("", "html", "body", "main") or count(page.outline) > 1:
        return False
    others = filter(None, await page_cache.fetch_all(siblings))
    return any(count(page_cache.parent(other).outline) > 2 for other in others)


def _with_link(example: Example, link: DetailLink) -> Example:
    return example.plus(Example({LINK: Annotation((Mark(link.url, link.node.tag),))}))
