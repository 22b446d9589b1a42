"""Finds the page, and the record on it, that each example is about."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagelet.discovery.page_type import is_listed
from pagelet.errors import LearningError, UsageError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import SiblingGroup, occurrences_by_field, record_row, sibling_group_of
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.teaching.detail_links import LinkSearch, candidate_links, main_links
from pagelet.teaching.link_guard import DetailLink
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.teaching.training_set import SourcedExample

MAX_PARSED_PAGES = 20  # Pages of a folder to parse: those whose source has the most of the values' words.
MAX_CANDIDATES = 20  # Records whose detail page is opened to see if they are the example's.
FEW_VALUES = 2  # Two records that agree in more values than this are one record shown twice.
FIRST_CANDIDATES = 2  # An example is usually one of the first records, so these are tried first.
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\u024f]+")


class LocatedExample(NamedTuple):
    page: Page
    example: Example


class _CandidateRecord(NamedTuple):
    """A record that the example may be about."""

    record: Parent
    link: DetailLink


class ExampleFinder:
    def __init__(self, page_cache: PageCache, starts: Sequence[Page]) -> None:
        self.page_cache = page_cache
        self.starts = starts

    async def locate(self, given: SourcedExample) -> LocatedExample:
        """If the values on the page do not identify the record, the example gets a `near` mark that does."""
        example = given.example
        if not example.locating_texts() and not (given.source or given.page):
            raise UsageError("an example has no value to find its record by. Give at least one that the page shows.")
        if given.page:
            return LocatedExample(given.page, example)
        clues = _as_clues(example)
        result_page = await self._result_page_of(given.url, clues) if given.url and not given.source else None
        pages = [result_page] if result_page else await self._pages_for(given)
        with_chain = not given.source and result_page in (None, self.starts[0])
        page = self._best_page(pages, clues)
        if self._count_shown(page, clues) < len(clues.names):
            if len(pages) == 1 and with_chain:
                pages, _ = await self.page_cache.chain(page)
                page = self._best_page(pages, clues)
            if candidate := await self._by_detail_page(page, pages, clues):
                link = Mark(candidate.link.url, candidate.link.node.tag)
                return LocatedExample(candidate.record.page, replace(example, near=(*example.near, link)))
        elif len(clues.names) <= FEW_VALUES and example.marks() and _has_negative_annotation(example):
            return await self._disambiguate(page, example, with_chain=with_chain)
        if example.locating_texts() and not occurrences_by_field(self.page_cache.parent(page), example):
            raise self._not_found(page, pages, example)
        return LocatedExample(page, example)

    async def _result_page_of(self, url: str, clues: Example) -> Page | None:
        """The result page of an extracted record, which may be far down the chain."""
        if len(self.starts) > 1:
            return None
        async for page in self.page_cache.result_pages(self.starts[0]):
            links = (link.url for record in self._records_showing(page, clues, 1) for link in candidate_links(record))
            if page.url == url or url in links:
                return page
        return None

    async def _pages_for(self, given: SourcedExample) -> Sequence[Page]:
        if given.source is None:
            return self.starts
        url = self.starts[0].absolute(given.source)
        page = self.page_cache.result_page(url) or await self.page_cache.fetch(url, self.starts[0])
        if page is None:
            raise self.page_cache.failures[url]
        return [page]

    def _best_page(self, pages: Sequence[Page], example: Example) -> Page:
        """The page that shows the most values. A list is preferred to the detail page that it links to."""
        if len(pages) == 1:
            return pages[0]
        words = [max(_WORD.findall(mark.text.lower()), key=len, default="").encode() for _, mark in example.marks()]
        likely = sorted(pages, key=lambda page: -sum(word in page.folded for word in words))[:MAX_PARSED_PAGES]
        counts = {page: self._count_shown(page, example) for page in likely}
        best = max(likely, key=counts.__getitem__)
        lists = (page for page in likely if counts[page] and self._links_to(page, best, example))
        return next(lists, best)

    def _count_shown(self, page: Page, example: Example) -> int:
        """How many of the example's fields the page shows. On a list, they must be in one record."""
        parent = self.page_cache.parent(page)
        seen = occurrences_by_field(parent, example)
        row = record_row(parent, example, seen) if len(seen) > 1 and is_listed(parent, example) else None
        return len(row.occurrences if row else seen)

    def _links_to(self, page: Page, own_page: Page, example: Example) -> bool:
        parent = self.page_cache.parent(page)
        if self.page_cache.are_alike(own_page, page) and self.page_cache.are_alike(page, own_page):
            return False
        row = record_row(parent, example, occurrences_by_field(parent, example))
        return row is not None and any(link.url == own_page.url for link in candidate_links(_record(parent, row)))

    async def _by_detail_page(self, best: Page, pages: Sequence[Page], example: Example) -> _CandidateRecord | None:
        """Among the records that match the example equally well, the one whose detail page shows the most."""
        shown = self._count_shown(best, example)
        if shown:
            candidates = [candidate for page in pages for candidate in self._candidates(page, example, shown)]
        else:
            parent = self.page_cache.parent(best)
            candidates = [_CandidateRecord(parent, link) for link in main_links(parent)]
        if len(candidates) < 2:
            return None
        winner, most = None, 0
        for batch in (candidates[:FIRST_CANDIDATES], candidates[FIRST_CANDIDATES:MAX_CANDIDATES]):
            opened = await self.page_cache.fetch_all((candidate.link.url, candidate.record.page) for candidate in batch)
            for candidate, page in zip(batch, opened, strict=True):
                if page and (count := self._count_on_both(candidate, page, example)) > max(most, shown):
                    winner, most = candidate, count
            if most == len(example.names):
                break
        return winner

    async def _disambiguate(self, page: Page, example: Example, *, with_chain: bool) -> LocatedExample:
        """Identifies the one record meant. Marking a value absent or wrong in another would discard a good rule."""
        clues = _as_clues(example)
        records = self._records_showing(page, clues, len(clues.names))
        if records and with_chain:
            pages, _ = await self.page_cache.chain(page)
            records += [
                record for later in pages[1:] for record in self._records_showing(later, clues, len(clues.names))
            ]
        if len({record.texts for record in records}) < 2:
            return LocatedExample(page, example)
        for wrong in (mark for annotation in example.labels.values() for mark in annotation.wrong):
            for record in records:
                if places := occurrences(record, wrong):
                    return LocatedExample(record.page, replace(example, near=(Mark(wrong.text, places[0].start),)))
        name, mark = example.marks()[0]
        raise LearningError(
            f"{len(records)} records have {name}={mark.text!r}, so it is unclear which one the example is about. "
            "Add another of its values, or some of its text as _near=TEXT."
        )

    def _candidates(self, page: Page, example: Example, shown: int) -> list[_CandidateRecord]:
        values = [mark.text for _, mark in example.locating_texts()]
        records = self._records_showing(page, example, shown)
        return [_CandidateRecord(record, link) for record in records for link in candidate_links(record, values)[:1]]

    def _records_showing(self, page: Page, example: Example, least: int) -> list[Parent]:
        """The records of a list that show at least `least` of the example's values."""
        parent = self.page_cache.parent(page)
        seen = occurrences_by_field(parent, example)
        if not seen or not is_listed(parent, example):
            return []
        rarest = min(seen, key=lambda name: len(seen[name]))
        rows = (sibling_group_of(parent, {rarest: [place]}) for place in seen[rarest][:MAX_CANDIDATES])
        records = {row.span: _record(parent, row) for row in rows if row}.values()
        return [record for record in records if len(occurrences_by_field(record, example)) >= least]

    def _count_on_both(self, candidate: _CandidateRecord, page: Page, example: Example) -> int:
        return len(
            {
                *occurrences_by_field(candidate.record, example),
                *occurrences_by_field(self.page_cache.parent(page), example),
            }
        )

    def _not_found(self, best: Page, pages: Sequence[Page], example: Example) -> LearningError:
        link_search = LinkSearch(self.page_cache, example)
        link_search.add_searched([*pages, *self.page_cache.fetched()])
        parent = self.page_cache.parent(best)
        error = link_search.not_found(parent, example.locating_texts()[0][0])
        if "form" in parent.outline.named and not main_links(parent) and not self.page_cache.session.entry.fill:
            return LearningError(f"{error} If the results come only after a search, add {option('fill')} NAME=VALUE.")
        if len(pages) == CHAIN_PAGES and len(self.starts) == 1:
            return LearningError(f"{error} If it is on a later page of the results, add _page=URL to the example.")
        return error


def merged(
    page_cache: PageCache, earlier: Sequence[LocatedExample], later: Sequence[LocatedExample]
) -> list[LocatedExample]:
    """Merges each example that corrects one of an earlier round into it, so that the later value is used."""
    combined: list[LocatedExample] = []
    for new in (*earlier, *later):
        for index, old in enumerate(combined[: len(earlier)]):
            if old.page is new.page and _same_record(page_cache.parent(new.page), old.example, new.example):
                combined[index] = LocatedExample(new.page, old.example.plus(new.example))
                break
        else:
            combined.append(new)
    return combined


def _same_record(page: Parent, old: Example, new: Example) -> bool:
    old_row, new_row = (
        record_row(page, clues, occurrences_by_field(page, clues)) for clues in map(_as_clues, (old, new))
    )
    if not (old_row and new_row and old_row.span == new_row.span) or old.lists or new.lists:
        return False
    old_values, new_values = ({(name, mark.text) for name, mark in example.marks()} for example in (old, new))
    return bool(old_values & new_values) or len(new_values) < 2


def _has_negative_annotation(example: Example) -> bool:
    return any(not annotation.marks or annotation.wrong for annotation in example.labels.values())


def _as_clues(example: Example) -> Example:
    """The example's visible values. Each `near` text, or else each wrong value, becomes a field of its own."""
    if example.marks():
        with_values = example.only([name for name in example.names if example.only([name]).marks()])
        texts = list(example.near)
    else:
        with_values, texts = Example(), [mark for _, mark in example.locating_texts()]
    labels = {f"_near {index}": Annotation((mark,)) for index, mark in enumerate(texts)}
    return Example(with_values.labels | labels, with_values.lists)


def _record(page: Parent, row: SiblingGroup) -> Parent:
    return Parent(page.outline, row.span)
