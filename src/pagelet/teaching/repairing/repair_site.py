"""Repairs a wrapper on its site, through its login and form, its chain and its detail links."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pagelet.learning.learner import pager_of
from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.repair.result import Repair, RepairError
from pagelet.maintenance.repair.wrapper import repair
from pagelet.maintenance.verification.page_parameter import pager_by_parameter
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.subsample import spread
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.repairing.check_site import DETAIL_PAGES, sample_site
from pagelet.teaching.repairing.relearn import relearn
from pagelet.web import FetchError, Session, Settings, run_sync
from pagelet.web.errors import RequestChangedError
from pagelet.wrapper.catalog import Element, List, Pager, reads_data, walk
from pagelet.wrapper.list_levels import has_one_list
from pagelet.wrapper.storage import WrapperFile


def repair_at_site(
    blueprint: WrapperFile, known: Iterable[Mapping[str, Any]] = (), settings: Settings | None = None
) -> Repair:
    """Repair from the site's pages as they are now. `known` are records from before the redesign."""
    return run_sync(_repair(blueprint, list(known), settings))


async def _repair(blueprint: WrapperFile, known: list[Mapping[str, Any]], settings: Settings | None) -> Repair:
    """Rule by rule if that works, and else by learning the wrapper anew."""
    request = blueprint.entry.request
    if not has_one_list(blueprint.catalog):
        health, _ = await sample_site(blueprint, settings)
        if not health.problems:
            return Repair(blueprint, ())
        if not health.needs_repair:
            raise RepairError(f"cannot repair: {health}. {health.advice}")
        return await _relearned(blueprint, known, settings)
    try:
        return await _repair_rules(blueprint, known, settings)
    except (RepairError, RequestChangedError):
        if request and request.url:
            return await _relearned(blueprint, known, settings)
        with suppress(RepairError, FetchError):  # The first error names the field.
            return await _relearned(blueprint, known, settings)
        raise


async def _relearned(blueprint: WrapperFile, known: list[Mapping[str, Any]], settings: Settings | None) -> Repair:
    repaired = await relearn(blueprint, known, settings)
    if problems := (await sample_site(repaired.blueprint, settings))[0].problems:
        raise RepairError.of_problem(problems[0])
    return repaired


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
