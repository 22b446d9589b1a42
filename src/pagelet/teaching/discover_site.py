"""Discovery on a site: the main list on the chain's first pages, and the fields behind each record's link."""

from collections.abc import Sequence
from dataclasses import replace as change
from math import ceil
from urllib.parse import urldefrag

from msgspec.structs import replace

from pagelet.discovery.columns import DiscoveredColumn
from pagelet.discovery.discover import MOST_PAGES, DiscoveredCatalog, Discoverer, PagesAre
from pagelet.discovery.tables import DiscoveredTable
from pagelet.learning.parents import Parent
from pagelet.page import Page
from pagelet.rules import Span
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.examples_file import TrainingSet
from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.page_cache import PageCache
from pagelet.web import Session
from pagelet.web.scope import host_of
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, walk

MOST_KINDS = 4  # Of page in a folder or archive, to look for a list on.
MOST_SORTED = 60  # Of its pages, to sort into kinds.
USUAL = 0.7  # The share of the records whose links must lead to pages of one kind on this site.


async def discover_site(
    session: Session, *, choice: int | None = None, pages_are: PagesAre | None = None, details: bool = True
) -> LearnResult:
    """A whole wrapper with no examples. With `details`, the records' own pages are read too."""
    site_learner = SiteLearner(session)
    page_cache = site_learner.page_cache
    survey = await _first_pages(page_cache, pages_are)
    found = survey.find(choice, pages_are)
    catalog = await _with_fanout(page_cache, found) if details and found.catalog.records else found.catalog
    learned = await site_learner.teach(TrainingSet(base=catalog))
    return change(learned, doubts=[], notes=[*learned.notes, *found.notes])


async def _first_pages(page_cache: PageCache, pages_are: PagesAre | None) -> Discoverer:
    """A folder may hold pages of several kinds. Result pages win, since they lead to the others."""
    starts = await page_cache.starts()
    kinds = _kinds(page_cache, starts[:: ceil(len(starts) / MOST_SORTED)])[:MOST_KINDS]
    surveys = []
    for pages in kinds:
        chain = [] if pages_are == "records" else (await page_cache.chain(pages[0]))[0]
        surveys.append(survey := _survey(page_cache, [*chain, *pages]))
        if pages_are == "records" or survey.are_results:
            return survey
    return surveys[0]


def _kinds(page_cache: PageCache, pages: Sequence[Page]) -> list[list[Page]]:
    """The commonest first."""
    kinds: list[list[Page]] = []
    for page in pages:
        for kind in kinds:
            if page_cache.are_alike(kind[0], page) and page_cache.are_alike(page, kind[0]):
                kind.append(page)
                break
        else:
            kinds.append([page])
    return sorted(kinds, key=len, reverse=True)


def _survey(page_cache: PageCache, pages: Sequence[Page]) -> Discoverer:
    distinct = {page_cache.parent(page).texts: page for page in reversed(pages[: 2 * MOST_PAGES])}.values()
    return Discoverer([page_cache.parent(page).outline for page in dict.fromkeys(pages) if page in distinct])


async def _with_fanout(page_cache: PageCache, found: DiscoveredCatalog) -> Catalog:
    """The catalog with the fields that only the records' own pages have, if there are any."""
    records = next(node for node in walk(found.catalog.children) if isinstance(node, List))
    own = {node.name: node for node in records.children if isinstance(node, Element)}
    if "link" not in own or not (behind := await _detail_pages(page_cache, found.table)):
        return found.catalog
    known = {name: _of_rows(found.table.columns[name], list(behind)) for name in own}
    _, elements = Discoverer([page_cache.parent(page).outline for page in behind.values()]).details(
        list(known.values())
    )
    elements = tuple(replace(one, name=f"full_{one.name}") if one.name in own else one for one in elements)
    if not elements:
        return found.catalog
    records = replace(records, children=(*records.children, Fanout(rules=own["link"].rules, children=elements)))
    return replace(found.catalog, children=(Chain(children=(records,)),))


async def _detail_pages(page_cache: PageCache, table: DiscoveredTable) -> dict[int, Page]:
    """Some records' own pages, by the record's number. None if the links lead to other sites or to unlike pages."""
    urls = {row: url for row in table.columns["link"].cells if (url := _harmless_link(table, row))}
    if len(urls) < USUAL * len(table.columns["link"].cells):
        return {}
    rows = list({url: row for row, url in urls.items()}.values())
    rows = rows[:: ceil(len(rows) / MOST_PAGES)]
    fetched = await page_cache.fetch_all((urls[row], table.records[row].outline.page) for row in rows)
    pages = {row: page for row, page in zip(rows, fetched, strict=True) if page}
    alike = _kinds(page_cache, list(pages.values()))[0] if pages else []
    return {row: page for row, page in pages.items() if page in alike} if len(alike) >= USUAL * len(rows) else {}


def _harmless_link(table: DiscoveredTable, row: int) -> str | None:
    """The record's link, unless it leaves the site or opening it might change something."""
    record, url = table.records[row], table.columns["link"].cells[row][0].text
    item = Parent(record.outline, Span(-1, record.start, record.end))
    shown = [
        column.cells[row][0].text for name, column in table.columns.items() if name == "title" and row in column.cells
    ]
    is_harmless = any(urldefrag(door.url).url == urldefrag(url).url for door in candidate_links(item, shown))
    return url if is_harmless and host_of(url) == host_of(record.outline.page.url or "") else None


def _of_rows(column: DiscoveredColumn, rows: Sequence[int]) -> DiscoveredColumn:
    """The column for these records alone, numbered as their pages are."""
    return change(
        column,
        label=None,
        header=None,
        cells={at: column.cells[row] for at, row in enumerate(rows) if row in column.cells},
    )
