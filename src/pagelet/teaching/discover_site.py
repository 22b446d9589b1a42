"""Discovers a wrapper on a site: the main list on the first result pages, and the fields on detail pages."""

from collections.abc import Sequence
from dataclasses import replace as change
from math import ceil
from urllib.parse import urldefrag

from msgspec.structs import replace

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.data_records import has_records_in_payload
from pagelet.discovery.discover import MAX_PAGES, DiscoveredCatalog, Discoverer, PagesAre
from pagelet.discovery.discovered_table import DiscoveredTable
from pagelet.learning.parent_spans import Parent
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.rules import Span
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.training_set import TrainingSet
from pagelet.web.scope import host_of
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, walk

MAX_PAGE_TYPES = 4  # Page types in a folder or archive to search for a list.
MAX_GROUPED_PAGES = 60  # Pages of a folder or archive to group by type.
MIN_DETAIL_SHARE = 0.7  # The share of records whose links must lead to pages of one type on this site.


async def discover_site(
    site_learner: SiteLearner, *, choice: int | None = None, pages_are: PagesAre | None = None, details: bool = True
) -> LearnResult:
    """Builds a wrapper without examples. With `details`, it also reads the records' detail pages."""
    page_cache = site_learner.page_cache
    discoverer = await _first_pages(page_cache, pages_are)
    found = discoverer.find(choice, pages_are)
    catalog = await _with_fanout(page_cache, found) if details and found.catalog.records else found.catalog
    learned = await site_learner.teach(TrainingSet(base=catalog))
    hint = [f"To take another list, run this again and give its number as {option('choice')}."] if found.notes else []
    return change(learned, doubts=[], notes=[*learned.notes, *found.notes, *hint])


async def _first_pages(page_cache: PageCache, pages_are: PagesAre | None) -> Discoverer:
    """A folder may hold several page types. Result pages are preferred, since they link to the others."""
    starts = await page_cache.starts()
    page_cache.reads_payloads = has_records_in_payload(starts[0])
    groups = _group_by_type(page_cache, starts[:: ceil(len(starts) / MAX_GROUPED_PAGES)])[:MAX_PAGE_TYPES]
    discoverers = []
    for pages in groups:
        chain = [] if pages_are == "records" else (await page_cache.chain(pages[0]))[0]
        sample = (page_cache.parent(page) for page in [*chain, *pages][: 2 * MAX_PAGES])
        distinct = {parent.texts: parent.outline for parent in sample}
        discoverers.append(discoverer := Discoverer(list(distinct.values())))
        if pages_are == "records" or discoverer.are_results:
            return discoverer
    return discoverers[0]


def _group_by_type(page_cache: PageCache, pages: Sequence[Page]) -> list[list[Page]]:
    """Groups pages that share a template, largest group first."""
    groups: list[list[Page]] = []
    for page in pages:
        for group in groups:
            if page_cache.are_alike(group[0], page) and page_cache.are_alike(page, group[0]):
                group.append(page)
                break
        else:
            groups.append([page])
    return sorted(groups, key=len, reverse=True)


async def _with_fanout(page_cache: PageCache, found: DiscoveredCatalog) -> Catalog:
    """Adds the fields that only the detail pages have, if there are any."""
    records = next(node for node in walk(found.catalog.children) if isinstance(node, List))
    listed = {node.name: node for node in records.children if isinstance(node, Element)}
    has_link = "link" in listed and "link" in found.table.columns
    if not has_link or not (pages := await _detail_pages(page_cache, found.table)):
        return found.catalog
    known = [_of_rows(found.table.columns[name], list(pages)) for name in listed]
    _, own = Discoverer([page_cache.parent(page).outline for page in pages.values()]).details(known)
    elements = tuple(replace(node, name=f"full_{node.name}") if node.name in listed else node for node in own)
    if not elements:
        return found.catalog
    records = replace(records, children=(*records.children, Fanout(rules=listed["link"].rules, children=elements)))
    return replace(found.catalog, children=(Chain(children=(records,)),))


async def _detail_pages(page_cache: PageCache, table: DiscoveredTable) -> dict[int, Page]:
    """A sample of detail pages by record number. Empty if the links leave the site or lead to unlike pages."""
    urls = {row: url for row in table.columns["link"].cells if (url := _safe_link(table, row))}
    if len(urls) < MIN_DETAIL_SHARE * len(table.columns["link"].cells):
        return {}
    rows = list({url: row for row, url in urls.items()}.values())
    rows = rows[:: ceil(len(rows) / MAX_PAGES)]
    fetched = await page_cache.fetch_all((urls[row], table.records[row].outline.page) for row in rows)
    pages = {row: page for row, page in zip(rows, fetched, strict=True) if page}
    alike = _group_by_type(page_cache, list(pages.values()))[0] if pages else []
    is_one_type = len(alike) >= MIN_DETAIL_SHARE * len(rows)
    return {row: page for row, page in pages.items() if page in alike and is_one_type}


def _safe_link(table: DiscoveredTable, row: int) -> str | None:
    """The record's link, unless it leaves the site or opening it might change something."""
    record, url = table.records[row], table.columns["link"].cells[row][0].text
    item = Parent(record.outline, Span(-1, record.start, record.end))
    title = table.columns.get("title")
    shown = [cell.text for cell in title.cells.get(row, ())] if title else []
    is_safe = any(urldefrag(link.url).url == urldefrag(url).url for link in candidate_links(item, shown))
    return url if is_safe and host_of(url) == host_of(record.outline.page.url or "") else None


def _of_rows(column: DiscoveredColumn, rows: Sequence[int]) -> DiscoveredColumn:
    """The column restricted to these rows, renumbered to match their detail pages."""
    cells = {at: column.cells[row] for at, row in enumerate(rows) if row in column.cells}
    return change(column, label=None, header=None, cells=cells)
