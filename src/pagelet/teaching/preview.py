"""Extracts a catalog's records from the cached pages, without fetching."""

from collections.abc import Iterable

from pagelet.page import Page
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import Extractor, PendingLink


def preview(catalog: Catalog, pages: Iterable[Page], page_cache: PageCache) -> list[Record]:
    """A record whose detail page was not fetched is left out, since its fields would only look absent."""
    extractor = Extractor(catalog)
    records = []
    for result in map(extractor.read, pages):
        unread: set[int] = set()
        for link in result.links:
            fill_from_cache(extractor, link, page_cache, unread)
        records += [record for record in extractor.records(result.values) if id(record) not in unread]
    return records


def fill_from_cache(
    extractor: Extractor, link: PendingLink, page_cache: PageCache, unread: set[int] | None = None
) -> bool:
    """Adds the fields behind a link to its record. Returns False if the linked page is not cached.

    `unread` gets the `id` of each item, at any depth, whose page is not.
    """
    page = page_cache.seen(link.url)
    if page is None:
        if unread is not None:
            unread.add(id(link.into))
        return False
    result = extractor.read(page, link.fanout)
    for further in result.links:
        fill_from_cache(extractor, further, page_cache, unread)
    link.into.update(result.values)
    return True
