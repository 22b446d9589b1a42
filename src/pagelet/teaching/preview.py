"""The records that a catalog gives from the pages at hand, with no further fetching."""

from collections.abc import Iterable

from pagelet.page import Page
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Catalog, Record
from pagelet.wrapper.extraction import Extractor, PendingLink


def preview(catalog: Catalog, pages: Iterable[Page], page_cache: PageCache) -> list[Record]:
    """A record whose detail page was not fetched is left out, since its fields would only look absent."""
    extractor = Extractor(catalog)
    records = []
    for reading in map(extractor.read, pages):
        unread = {id(link.into) for link in reading.links if not fill(extractor, link, page_cache)}
        records += [record for record in extractor.records(reading.values) if id(record) not in unread]
    return records


def fill(extractor: Extractor, link: PendingLink, page_cache: PageCache) -> bool:
    """Gives a record the fields behind its link. False if that page is not at hand."""
    page = page_cache.seen(link.url)
    if page is None:
        return False
    reading = extractor.read(page, link.fanout)
    for further in reading.links:
        fill(extractor, further, page_cache)
    link.into.update(reading.values)
    return True
