"""Checks and repairs a wrapper on its site, through its login and form, its chain and its detail links."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from pagelet.learning.learner import pager_of
from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.repair.result import Repair, RepairError
from pagelet.maintenance.repair.wrapper import repair
from pagelet.maintenance.verification import Health, Problem, Verifier
from pagelet.maintenance.verification.page_parameter import pager_by_parameter
from pagelet.maintenance.verification.verifier import check_as, page_type_of
from pagelet.maintenance.verification.wrapper_page_types import page_types
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.subsample import spread
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.teaching.scripts.refind_request import refind_request
from pagelet.web import FetchError, Session, Settings, run_sync
from pagelet.web.data_request import RequestChangedError
from pagelet.web.errors import StatusError
from pagelet.wrapper.catalog import Element, Fanout, List, Pager, reads_data, walk
from pagelet.wrapper.extraction import Extractor, PendingLink
from pagelet.wrapper.storage import WrapperFile

DETAIL_PAGES = 12  # Pages to check at each link depth.
_GONE = (404, 410)

Sample = list[tuple[Page, Fanout | None]]


async def sample_site(blueprint: WrapperFile, settings: Settings | None = None) -> tuple[Health, Sample]:
    """Returns the health and the pages that were checked, each with the fanout that leads to it."""
    async with Session(blueprint.entry, settings) as session:
        page_cache, types = PageCache(session), page_types(blueprint)
        page_cache.reads_payloads = bool(reads_data(blueprint.catalog.children))
        starts = await page_cache.starts()
        is_standalone = any(start.is_standalone for start in session.starts) or not all(
            map(is_web, blueprint.entry.sources)
        )
        sample: Sample = [(page, page_type_of(page, types).fanout if is_standalone else None) for page in starts]
        problems = await _follow_chain(blueprint, page_cache, sample) if len(starts) == 1 else []
        problems += await _follow_links(blueprint, page_cache, sample)
    health = check_as(blueprint, sample)
    return replace(health, problems=(*health.problems, *problems)), sample


async def _follow_chain(blueprint: WrapperFile, page_cache: PageCache, sample: Sample) -> list[Problem]:
    pager = pager_of(blueprint.catalog.children)
    if pager is None or sample[0][1]:
        return []
    extractor = Extractor(blueprint.catalog)
    try:
        async for page in page_cache.session.next_pages(pager, sample[0][0], extractor.extract):
            sample.append((page, None))
            if len(sample) == CHAIN_PAGES:
                break
    except FetchError as error:
        return [_fetch_problem("the next page", [error])] if is_web(error.url) else []
    return []


async def _follow_links(blueprint: WrapperFile, page_cache: PageCache, sample: Sample) -> list[Problem]:
    extractor, verifier, problems = Extractor(blueprint.catalog), Verifier(blueprint), []
    known = {page.url for page, _ in sample}
    level = list(sample)
    while level:
        links: dict[str, tuple[PendingLink, Page]] = {}
        for page, fanout in level:
            result = extractor.read(page, fanout)
            if not verifier.verify(page, fanout, result).problem:  # This removes misread links, as in a crawl.
                links |= {link.url: (link, page) for link in result.links}
        chosen = spread([pair for url, pair in links.items() if url not in known], DETAIL_PAGES)
        pages = await page_cache.fetch_all((link.url, referrer) for link, referrer in chosen)
        level = [(page, link.fanout) for (link, _), page in zip(chosen, pages, strict=True) if page]
        sample += level
        # One dead link is no fault of the wrapper, and saved pages may lack their detail pages.
        failures = [page_cache.failures[link.url] for link, _ in chosen if link.url in page_cache.failures]
        if 2 * len(failures) > len(chosen) and all(map(is_web, blueprint.entry.sources)):
            problems.append(_fetch_problem("the detail pages", failures))
    return problems


def _fetch_problem(what: str, failures: Sequence[FetchError]) -> Problem:
    is_gone = isinstance(failures[0], StatusError) and failures[0].status in _GONE
    reason = f"{what} cannot be had: {failures[0].reason}"
    return Problem("redesign" if is_gone else "blocked", reason, tuple(error.url for error in failures))


async def repair_site(
    blueprint: WrapperFile, known: Iterable[Mapping[str, Any]] = (), settings: Settings | None = None
) -> Repair:
    """Repair from the site's pages as they are now. `known` are records from before the redesign."""
    known, request = list(known), blueprint.entry.request
    try:
        return await _repair_rules(blueprint, known, settings)
    except (RepairError, RequestChangedError):
        if not (request and request.url):
            raise
    return await refind_request(blueprint, known, settings)


async def _repair_rules(blueprint: WrapperFile, known: list[Mapping[str, Any]], settings: Settings | None) -> Repair:
    loop = asyncio.get_running_loop()
    async with Session(blueprint.entry, settings) as session:
        page_cache = PageCache(session)
        page_cache.reads_payloads = bool(reads_data(blueprint.catalog.children))
        pages = await page_cache.starts()
        if blueprint.catalog.records and len(pages) == 1:
            pages = await _chain_from(pages[0], page_cache, pager_of(blueprint.catalog.children))
        elif len(pages) == 1:
            pages = [*pages, *await _known_pages(page_cache, known, pages[0])]

        names = [node.name for node in walk(blueprint.catalog.children) if isinstance(node, Element | List)]

        def fetch(links: Sequence[tuple[str, Parent]]) -> list[Page | None]:
            # After a redesign, a rule may match a link that deletes the record.
            safe = [(url, record.page) for url, record in links if _is_safe_link(url, record, names)]
            asyncio.run_coroutine_threadsafe(page_cache.fetch_all(safe), loop).result()
            return [page_cache.seen(url) for url, _ in links]

        return await asyncio.to_thread(
            repair, blueprint, pages, known, fetch, all(map(is_web, blueprint.entry.sources))
        )


def repair_at_site(
    blueprint: WrapperFile, known: Iterable[Mapping[str, Any]] = (), settings: Settings | None = None
) -> Repair:
    return run_sync(repair_site(blueprint, known, settings))


async def _chain_from(first: Page, page_cache: PageCache, old: Pager | None) -> list[Page]:
    pages, _ = await page_cache.chain(first)
    if len(pages) == 1 and old and (pager := pager_by_parameter(old, first) or old).means:
        with suppress(FetchError):  # The first page is enough.
            return [first, *filter(None, [await page_cache.session.turn(pager, first)])]
    return pages


def _is_safe_link(url: str, record: Parent, names: Sequence[str]) -> bool:
    return url.partition("#")[0] in {link.url.partition("#")[0] for link in candidate_links(record, (), names)}


async def _known_pages(page_cache: PageCache, known: list[Mapping[str, Any]], first: Page) -> list[Page]:
    """Fetches the pages of some known records, to test on where each page is one record."""
    urls = dict.fromkeys(url for record in known if isinstance(url := record.get("_url"), str) and url != first.url)
    return list(filter(None, await page_cache.fetch_all((url, first) for url in spread(list(urls), DETAIL_PAGES))))
