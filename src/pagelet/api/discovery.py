"""Makes wrappers, and crawls, with no examples."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Unpack

from msgspec.structs import replace

from pagelet.api.arguments import PagesOrSources, Sources, pages_or_sources
from pagelet.api.crawling import Crawl
from pagelet.api.learning import wrapper_of
from pagelet.api.site import Queries, Site, SiteOptions, pinned_controls
from pagelet.api.wrapper import Wrapper
from pagelet.discovery.data_records import has_records_in_payload
from pagelet.discovery.discover import MAX_PAGES, Discoverer, PagesAre
from pagelet.errors import UsageError
from pagelet.file_path import FilePath
from pagelet.learning.assign_types_and_keys import FieldOptions
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.teaching import LearnResult, SiteLearner, TrainingSet
from pagelet.teaching.discover_site import discover_site
from pagelet.teaching.scripts.teacher import SiteTeacher
from pagelet.web import Session
from pagelet.web.entry_secrets import storable


def discover(
    pages: PagesOrSources,
    *,
    choice: int | None = None,
    pages_are: PagesAre | None = None,
    details: bool = True,
    **options: Unpack[SiteOptions],
) -> Wrapper:
    """Find the records on pages of one kind: their main list, or the one record that each shows.

    Pages are read with no network. From sources it also finds the next pages and, with `details`, the fields of the
    detail pages. The wrapper's `notes` name the runner-up lists, and `choice=2` takes the first of those.
    """
    given = pages_or_sources(pages, options)
    if isinstance(given, list):
        return discover_on(Site.of(given, options), choice, pages_are, details)
    sample = _distinct(given)
    in_payloads = has_records_in_payload(sample[0])
    for page in sample:
        page.use_data(page.is_document or in_payloads)
    found = Discoverer([Outline(page) for page in sample]).find(choice, pages_are)
    wrapper = wrapper_of(found.catalog, sample, FieldOptions())
    wrapper.notes = [*wrapper.notes, *found.notes]
    return wrapper


def discover_on(
    site: Site, choice: int | None = None, pages_are: PagesAre | None = None, details: bool = True
) -> Wrapper:
    async def find(session: Session) -> LearnResult:
        async with aclosing(SiteTeacher(SiteLearner(session))) as teacher:
            attempt = partial(discover_site, choice=choice, pages_are=pages_are, details=details)
            return await teacher.choose(attempt, TrainingSet())

    found = site.run(find)
    return Wrapper(found.blueprint, found.doubts, found.notes, found.records)


def _distinct(given: Iterable[Page]) -> list[Page]:
    """The first few pages that differ. In two copies of a page, everything would seem to be template."""
    pages: dict[bytes, Page] = {}
    for page in given:
        page.require_text()
        pages.setdefault(page.data, page)
        if len(pages) == MAX_PAGES:
            break
    if not pages:
        raise UsageError("there is no page to discover records on. Give at least one.")
    return list(pages.values())


def crawl(
    sources: Sources,
    *,
    all: bool = False,
    queries: Queries = (),
    journal: FilePath | None = None,
    resume: bool = False,
    download: str | Sequence[str] = (),
    into: FilePath | None = None,
    **options: Unpack[SiteOptions],
) -> Crawl:
    """As `Wrapper.crawl`, with no wrapper: the fields are first discovered on the sources."""
    site = Site.of(sources, options)
    found = discover_on(site).blueprint
    if "-" in site.entry.sources:  # `Site.of` has buffered it, and the crawl reads it again.
        sys.stdin.seek(0)
    # A frame's URL takes the source's place. Any other source is kept as given, with its credentials.
    is_own = found.entry.sources == tuple(map(storable, site.entry.sources))
    blueprint = replace(found, entry=replace(found.entry, sources=site.entry.sources)) if is_own else found
    run = Crawl(blueprint, site.settings, queries, journal, resume)
    run.pinned = pinned_controls(all, options)
    return run.downloading(download, into)
