"""Checks a wrapper on its site, through its login and form, its chain and its detail links."""

from collections.abc import Sequence

from msgspec.structs import replace

from pagelet.learning.learner import pager_of
from pagelet.maintenance.verification import Health, Problem, Verifier
from pagelet.maintenance.verification.verifier import check_as, page_type_of
from pagelet.maintenance.verification.wrapper_page_types import page_types
from pagelet.page import Page
from pagelet.page.urls import is_web
from pagelet.subsample import spread
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.web import FetchError, Session, Settings
from pagelet.web.crawling.extract_and_verify import merge_healths
from pagelet.web.errors import StatusError
from pagelet.wrapper.catalog import Fanout, reads_data
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.list_levels import levels_of
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import LINK

DETAIL_PAGES = 12  # Pages to check at each link depth.
_GONE = (404, 410)

Sample = list[tuple[Page, Fanout | None]]


async def sample_site(blueprint: WrapperFile, settings: Settings | None = None) -> tuple[Health, Sample]:
    """Returns the health and the pages that were checked, each with the fanout that leads to it."""
    healths, checked = [], []
    async with Session(blueprint.entry, settings) as session:
        page_cache, types = PageCache(session), page_types(blueprint)
        page_cache.reads_payloads = bool(reads_data(blueprint.catalog.children))
        starts, levels = await page_cache.starts(), levels_of(blueprint)
        is_standalone = any(start.is_standalone for start in session.starts) or not all(
            map(is_web, blueprint.entry.sources)
        )
        if is_standalone:  # The pages may then be of any level.
            levels = [blueprint]
        for depth, level in enumerate(levels):
            sample: Sample = [(page, page_type_of(page, types).fanout if is_standalone else None) for page in starts]
            problems = await _follow_chain(level, page_cache, sample) if depth or not starts[1:] else []
            problems += await _follow_links(level, page_cache, sample)
            health = check_as(level, sample)
            if level is not levels[-1]:
                lists = await _fetch_some(page_cache, _category_links(level, sample), "the categories", problems)
                starts = list(lists.values())
            healths.append(replace(health, problems=(*health.problems, *problems)))
            fanouts = {id(own.fanout): types[depth + own.index].fanout for own in page_types(level)}
            checked += [(page, fanouts[id(fanout)]) for page, fanout in sample]
            if not (starts and healths[-1].ok):
                break
    return replace(merge_healths(healths), gaps=healths[-1].gaps), checked


def _category_links(level: WrapperFile, sample: Sample) -> dict[str, Page]:
    extractor = Extractor(level.catalog)
    return {record[LINK]: page for page, _ in sample for record in extractor.extract(page) if record[LINK]}


async def _follow_chain(blueprint: WrapperFile, page_cache: PageCache, sample: Sample) -> list[Problem]:
    pager = pager_of(blueprint.catalog.children)
    if pager is None or sample[0][1]:
        return []
    extractor, wanted = Extractor(blueprint.catalog), len(sample) + CHAIN_PAGES - 1
    try:
        async for page in page_cache.session.next_pages(pager, sample[0][0], extractor.extract):
            sample.append((page, None))
            if len(sample) == wanted:
                break
    except FetchError as error:
        return [_fetch_problem("the next page", [error])] if is_web(error.url) else []
    return []


async def _follow_links(blueprint: WrapperFile, page_cache: PageCache, sample: Sample) -> list[Problem]:
    extractor, verifier = Extractor(blueprint.catalog), Verifier(blueprint)
    problems: list[Problem] = []
    known, level = {page.url for page, _ in sample}, list(sample)
    while level:
        referrers, fanouts = dict[str, Page](), dict[str, Fanout]()
        for page, fanout in level:
            result = extractor.read(page, fanout)
            if not verifier.verify(page, fanout, result).problem:  # This removes misread links, as in a crawl.
                referrers |= {link.url: page for link in result.links if link.url not in known}
                fanouts |= {link.url: link.fanout for link in result.links}
        pages = await _fetch_some(page_cache, referrers, "the detail pages", problems)
        level = [(page, fanouts[url]) for url, page in pages.items()]
        sample += level
    return problems


async def _fetch_some(
    page_cache: PageCache, referrers: dict[str, Page], what: str, problems: list[Problem]
) -> dict[str, Page]:
    """Some of the pages with these URLs. If most fail, that is added to the `problems`."""
    chosen = spread(list(referrers), DETAIL_PAGES)
    pages = await page_cache.fetch_all((url, referrers[url]) for url in chosen)
    # One dead link is no fault of the wrapper, and saved pages may lack their detail pages.
    failures = [page_cache.failures[url] for url in chosen if url in page_cache.failures]
    if 2 * len(failures) > len(chosen) and all(map(is_web, page_cache.session.entry.sources)):
        problems.append(_fetch_problem(what, failures))
    return {url: page for url, page in zip(chosen, pages, strict=True) if page}


def _fetch_problem(what: str, failures: Sequence[FetchError]) -> Problem:
    is_gone = isinstance(failures[0], StatusError) and failures[0].status in _GONE
    reason = f"{what} cannot be had: {failures[0].reason}"
    return Problem("redesign" if is_gone else "blocked", reason, tuple(error.url for error in failures))
