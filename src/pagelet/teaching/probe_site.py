"""Learns what a crawl needs to prove a run complete: the site's no-results page, its home page and its stated total."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from math import ceil
from urllib.parse import urljoin

from msgspec.structs import replace

from pagelet.learning.learner import pager_of
from pagelet.maintenance.verification import known_text
from pagelet.maintenance.verification.fingerprint import frame_of
from pagelet.maintenance.verification.listed_values import ListedValues, has_value
from pagelet.page import Page, Request
from pagelet.page.text_lines import TextAround, words_in
from pagelet.page.urls import is_web
from pagelet.pagination import next_request, urls
from pagelet.pagination.learn import learn_pager
from pagelet.pagination.totals import ListPage, TotalCandidate, stated_total, total_candidates
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.web import FetchError
from pagelet.web.crawling.search_probe import FEW_PAGES, MORE_NONSENSE, NONSENSE, SearchProbe, sizes_after
from pagelet.wrapper.catalog import Fanout, walk
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile

REMARK = 7  # Words. A longer line with a round number may say that only so many results are shown.
ESTIMATE = 0.1  # How far an estimated total may be from the count.
MAX_JUMPS = 2
MAX_PAGES = 15  # To read for a count, where the last page has no URL of its own.
_HEADING = re.compile(rb"<(?:title|h1|h2)[^<>]{0,60}>[^<>]{3,60}")


async def with_probes(blueprint: WrapperFile, chain: Sequence[Page], page_cache: PageCache) -> WrapperFile:
    """`chain` has the first result pages. It takes a few more requests, and none for saved pages."""
    if not (chain and blueprint.catalog.records and Extractor(blueprint.catalog).extract(chain[0])):
        return blueprint
    markers = await _Prober(blueprint, chain, page_cache).markers()
    return replace(blueprint, entry=replace(blueprint.entry, signs=markers))


class _Prober:
    def __init__(self, blueprint: WrapperFile, chain: Sequence[Page], page_cache: PageCache) -> None:
        self._pager = pager_of(blueprint.catalog.children)
        self._known = blueprint.entry.signs
        self._extractor = Extractor(blueprint.catalog)
        self._cache, session = page_cache, page_cache.session
        self._chain = [page for page in chain if self._extractor.extract(page)] or list(chain[:1])
        self._pages = [self._list_page(page) for page in self._chain]
        self._is_live = is_web(chain[0].url or "") and is_web(session.starts[0].source)
        self._probe = SearchProbe(session, session.starts[0], chain[0], self._extractor.extract(chain[0]))
        self._terms = known_text.search_terms(chain[0], session.search_of(session.starts[0]).values())
        self._rest: list[int] | None = None  # The sizes of the pages after the chain's, once they have been read.

    async def markers(self) -> SiteMarkers:
        size = min(page.size for page in self._pages[:-1]) if self._chain[1:] else self._known.page_size
        markers = self._with_listed_fields(replace(self._known, page_size=size))
        candidates = total_candidates(self._pages, self._terms)
        # A site may keep the search in its session, so the last page is fetched before any other search is made.
        counts = {found: await self._count_if(found.value) for found in self._to_count(candidates)}
        empty = await self._search(NONSENSE)
        home = await self._home()
        if home:
            markers = self._with_home(markers, home)
        if empty:
            markers = await self._with_no_results(markers, empty)
        # The home page may state the size of the whole collection, which is also the total of a search for everything.
        static = [self._list_page(page).text for page in (empty, home) if page and not self._is_same_list(page)][:1]
        candidates = [found for found in candidates if not any(_value(found, text) == found.value for text in static)]
        return replace(markers, total=await self._total(candidates, counts, empty) or self._known.total)

    async def _with_no_results(self, markers: SiteMarkers, empty: Page) -> SiteMarkers:
        """Rows on the page are suggestions, unless the site ignored the keyword and shows some whole list."""
        text, rows = self._list_page(empty)
        is_few = rows < sum(page.size for page in self._pages) and not self._is_same_list(empty)
        if rows and NONSENSE not in _plain(text) and not (is_few and learn_pager([empty]).means is None):
            return markers
        terms = known_text.search_terms(empty, [NONSENSE, MORE_NONSENSE])
        again = await self._search(MORE_NONSENSE) if known_text.own_lines(markers, text, terms)[1:] else None
        markers = known_text.with_no_results_page(markers, text, terms, self._list_page(again).text if again else None)
        return replace(markers, no_results=None) if rows and not markers.no_results else markers

    async def _total(
        self, candidates: list[TotalCandidate], counts: dict[TotalCandidate, int | None], empty: Page | None
    ) -> str | None:
        """A wrong total would make every run partial, so a candidate needs evidence besides its place."""
        if not candidates:
            return None
        word = None if candidates[0].ends_range and self._chain[1:] else self._probe.rare_word()
        page = await self._search(word) if word else None
        narrower = self._list_page(page) if page and not self._is_same_list(page) else None
        narrower_count = await self._short_count(page) if page and narrower else None
        for found in candidates:
            count, other = counts.get(found), _value(found, narrower.text) if narrower and narrower.size else None
            is_round = found.value % self._pages[0].size == 0
            follows_search = narrower and other is not None and other >= narrower.size
            if count is not None and count != found.value:
                if found.value % 10 == 0 and abs(count - found.value) <= ESTIMATE * found.value and found.is_near:
                    return f"~{found.phrase}"
                # The list is capped if a narrower search states its own count, or is cut to the same length.
                is_capped = narrower and follows_search and other != found.value and narrower.size in (other, count)
                if is_capped and count < found.value:
                    return found.phrase
                continue
            if other == found.value:
                continue
            # A highest price follows the search too.
            if other and narrower_count and other > 2 * narrower_count + 5 and count is None:
                continue
            is_zero = empty is not None and _value(found, self._list_page(empty).text) == 0
            is_remark = len(words_in(found.line.text)) >= REMARK
            is_cap = is_round and other is None and bool((narrower and narrower.size) or is_remark)
            is_sure = not found.line.is_control and (is_zero or follows_search or (found.fits_pager and not is_cap))
            is_counted = count is not None and (found.is_near or is_zero or follows_search or self._chain[1:])
            if found.ends_range or is_sure or (is_counted and (is_zero or not is_cap)):
                return found.phrase
            if narrower and other and other in (narrower.size, narrower_count):
                return found.phrase
        return None

    async def _short_count(self, page: Page) -> int | None:
        """The records of another search, if it ends within a few pages on one that is not full, and so has no cap."""
        sizes = [len(self._extractor.extract(page))]
        if sizes[0] >= self._pages[0].size:
            rest = await self._sizes_after(page, FEW_PAGES)
            sizes += rest[:-1] if rest[-1:] == [0] else [sizes[0]]
        return sum(sizes) if sizes[-1] < self._pages[0].size else None

    def _to_count(self, candidates: list[TotalCandidate]) -> list[TotalCandidate]:
        if self._is_whole():
            return candidates
        likely = [found for found in candidates if found.is_near or found.fits_pager or found.ends_range]
        # Facets may come first, and a round total must be counted to be told from an estimate.
        rounded = sorted((found for found in likely if found.value % 10 == 0), key=lambda found: found.value)[-1:]
        chosen = dict.fromkeys([*likely[:MAX_JUMPS], *rounded])
        return [found for found in chosen if not found.ends_range or found.value % 10 == 0]

    def _is_whole(self) -> bool:
        if self._pager and (self._pager.path or self._pager.selector):
            return len(self._chain) < CHAIN_PAGES or next_request(self._pager, self._chain[-1]) is None
        return learn_pager(self._chain[-1:]).means is None

    async def _count_if(self, total: int) -> int | None:
        """The records in the whole list, going by the page that this total makes the last. None if that is unknown."""
        if self._is_whole():
            return sum(page.size for page in self._pages)
        size = self._pages[0].size
        numbered = urls.difference(*(page.url or "" for page in self._chain[-2:])) if self._chain[2:] else None
        if not (numbered and self._is_live):
            may_be_rounded = total % 10 == 0 and total <= MAX_PAGES * size
            if not (may_be_rounded and self._is_live):  # Only the whole list tells a round total from an estimate.
                return None
            if self._rest is None:
                self._rest = await self._sizes_after(self._chain[-1], MAX_PAGES)
            return sum(page.size for page in self._pages) + sum(self._rest) if self._rest else None
        template, before, latest = numbered
        number = ceil(total / size)
        url = template.fill(latest + (number - len(self._chain)) * (latest - before))
        last = await self._cache.fetch(url, self._chain[0], render=self._cache.session.entry.browser)
        found = self._extractor.extract(last) if last else []
        if not last or not found or (number > len(self._chain) and found == self._extractor.extract(self._chain[0])):
            return None
        # Some sites offer Next on a last page that is full.
        has_next = len(found) == size and learn_pager([last]).means is not None
        return (number - 1) * size + len(found) + (sum(await self._sizes_after(last, 1) or [size]) if has_next else 0)

    async def _sizes_after(self, page: Page, most: int) -> list[int]:
        session, pager = self._cache.session, self._pager
        return await sizes_after(session, pager, page, self._extractor.extract, most) if pager else []

    async def _search(self, keyword: str) -> Page | None:
        return await self._once(keyword, lambda: self._probe.search(keyword))

    async def _home(self) -> Page | None:
        url = urljoin(self._chain[0].url or "", "/")

        async def fetch() -> Page | None:
            with suppress(FetchError):
                return await self._cache.session.fetch(Request(url))
            return None

        if self._chain[0].is_document or urls.same_list(url, self._chain[0].url or ""):
            return None
        page = await self._once(url, fetch)
        return None if page is None or urls.same_list(page.url or "", self._chain[0].url or "") else page

    async def _once(self, key: str, fetch: Callable[[], Awaitable[Page | None]]) -> Page | None:
        probes = self._cache.probes
        if key not in probes:
            probes[key] = await fetch() if self._is_live else None
        return probes[key]

    def _with_home(self, markers: SiteMarkers, home: Page) -> SiteMarkers:
        """Behind a login, a heading may name the user, so only markup is stored."""
        others = [*self._chain, *self._cache.fetched()]
        headings = [] if self._cache.session.entry.login else _HEADING.findall(home.data)[:4]
        texts, markup = (
            [part for part in parts if not any(part.encode() in page.data for page in others if page.url != home.url)]
            for parts in ([heading.decode(errors="ignore") for heading in headings], frame_of([home], 40))
        )
        static = {*markers.static_text.split(), *known_text.line_digests(TextAround.of(home).lines, ())}
        # The home page may show some results too, with a remark about them.
        static -= set() if not self._extractor.extract(home) else set(markers.result_text.split())
        fragments = (*texts, *markup[:4]) if texts or len(markup) > 2 else ()
        return replace(markers, home=fragments, static_text=known_text.stored(static))

    def _with_listed_fields(self, markers: SiteMarkers) -> SiteMarkers:
        listed = ListedValues()
        fanout = next((node for node in walk(self._extractor.catalog.children) if isinstance(node, Fanout)), None)
        links = [link for page in self._chain for link in self._extractor.read(page).links]
        pairs = [(link.into, page) for link in links if link.fanout is fanout and (page := self._cache.seen(link.url))]
        listed.others = [link.into for link in links]
        for record, page in pairs:
            listed.observe(record, page)
        listed.verbatim = tuple(name for name in listed.verbatim if all(has_value(*pair, name) for pair in pairs))
        field = listed.field if all(listed.is_shown(*pair) is not False for pair in pairs) else None
        return replace(markers, listed_field=field, verbatim_fields=listed.verbatim if field else ())

    def _is_same_list(self, page: Page) -> bool:
        """Whether the site ignored the probe's keyword."""
        return self._extractor.extract(page) == self._extractor.extract(self._chain[0])

    def _list_page(self, page: Page) -> ListPage:
        result = self._extractor.read(page)
        return ListPage(known_text.text_around(page, result), len(self._extractor.records(result.values)))


def _value(candidate: TotalCandidate, text: TextAround) -> int | None:
    total = stated_total(candidate.phrase, text)
    return total.value if total else None


def _plain(text: TextAround) -> str:
    return " ".join(line.text for line in text.lines).casefold()
