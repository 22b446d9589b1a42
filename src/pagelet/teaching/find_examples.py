"""Finds the page, and the record on it, that each example is about."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagelet.errors import LearningError, UsageError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import SiblingGroup, occurrences_by_field, sibling_group_of
from pagelet.page import Page
from pagelet.teaching.detail_links import DetailLink, LinkSearch, candidate_links, main_links
from pagelet.teaching.example_region import record_row
from pagelet.teaching.examples_file import SourcedExample
from pagelet.teaching.page_cache import CHAIN_PAGES, PageCache
from pagelet.teaching.page_type import is_listed

MOST_PAGES = 20  # Of a folder, to look at closely: those whose source has the most of the values' words.
MOST_RIVALS = 20  # Records whose detail page is opened to see if they are the example's.
FEW_VALUES = 2  # Two records that agree in more are one, shown twice.
FIRST_RIVALS = 2  # An example is mostly one of the first records, so these are tried before the rest.
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\u024f]+")


class LocatedExample(NamedTuple):
    page: Page
    example: Example


class _CandidateRecord(NamedTuple):
    """A record that the example may be about."""

    record: Parent
    door: DetailLink


class ExampleFinder:
    def __init__(self, page_cache: PageCache, starts: Sequence[Page]) -> None:
        self.page_cache = page_cache
        self.starts = starts

    async def locate(self, given: SourcedExample) -> LocatedExample:
        """Where the page's own values do not tell which record is meant, the example gains a `near` that does."""
        example = given.example
        if not example.clues() and not (given.source or given.page):
            raise UsageError("an example has no value to find its record by. Give at least one that the page shows.")
        if given.page:
            return LocatedExample(given.page, example)
        clues = _as_clues(example)
        home = await self._leading_to(given.url, clues) if given.url and not given.source else None
        pages = [home] if home else await self._pages_for(given)
        with_chain = not given.source and home in (None, self.starts[0])
        page = self._best(pages, clues)
        if self._most_shown(page, clues) < len(clues.names):
            if len(pages) == 1 and with_chain:
                pages, _ = await self.page_cache.chain(page)
                page = self._best(pages, clues)
            if rival := await self._by_detail_page(page, pages, clues):
                link = Mark(rival.door.url, rival.door.node.tag)
                return LocatedExample(rival.record.page, replace(example, near=(*example.near, link)))
        elif len(clues.names) <= FEW_VALUES and example.marks() and _denies(example):
            return await self._only_one(page, example, with_chain=with_chain)
        if example.clues() and not occurrences_by_field(self.page_cache.parent(page), example):
            raise self._not_found(page, pages, example)
        return LocatedExample(page, example)

    async def _leading_to(self, url: str, clues: Example) -> Page | None:
        """The result page of an extracted record, which may be far down the chain."""
        if len(self.starts) > 1:
            return None
        async for page in self.page_cache.result_pages(self.starts[0]):
            links = (door.url for record in self._records_showing(page, clues, 1) for door in candidate_links(record))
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

    def _best(self, pages: Sequence[Page], example: Example) -> Page:
        """The page that shows the most. A list wins over the record's own page, since it leads there."""
        if len(pages) == 1:
            return pages[0]
        words = [max(_WORD.findall(mark.text.lower()), key=len, default="").encode() for _, mark in example.marks()]
        likely = sorted(pages, key=lambda page: -sum(word in page.folded for word in words))[:MOST_PAGES]
        counts = {page: self._most_shown(page, example) for page in likely}
        best = max(likely, key=counts.__getitem__)
        lists = (page for page in likely if counts[page] and self._lists(page, best, example))
        return next(lists, best)

    def _most_shown(self, page: Page, example: Example) -> int:
        """In one record, if the page is a list."""
        parent = self.page_cache.parent(page)
        seen = occurrences_by_field(parent, example)
        row = record_row(parent, seen) if len(seen) > 1 and is_listed(parent, example) else None
        return len(row.sights if row else seen)

    def _lists(self, page: Page, own_page: Page, example: Example) -> bool:
        parent = self.page_cache.parent(page)
        if self.page_cache.are_alike(own_page, page) and self.page_cache.are_alike(page, own_page):
            return False
        row = record_row(parent, occurrences_by_field(parent, example))
        return row is not None and any(door.url == own_page.url for door in candidate_links(_record(parent, row)))

    async def _by_detail_page(self, best: Page, pages: Sequence[Page], example: Example) -> _CandidateRecord | None:
        """Among records that show as much of the example as any does, the one whose detail page shows the rest."""
        shown = self._most_shown(best, example)
        if shown:
            rivals = [rival for page in pages for rival in self._rivals(page, example, shown)]
        else:
            parent = self.page_cache.parent(best)
            rivals = [_CandidateRecord(parent, door) for door in main_links(parent)]
        if len(rivals) < 2:
            return None
        winner, most = None, 0
        for batch in (rivals[:FIRST_RIVALS], rivals[FIRST_RIVALS:MOST_RIVALS]):
            opened = await self.page_cache.fetch_all((rival.door.url, rival.record.page) for rival in batch)
            for rival, page in zip(batch, opened, strict=True):
                if page and (count := self._count_on_both(rival, page, example)) > max(most, shown):
                    winner, most = rival, count
            if most == len(example.names):
                break
        return winner

    async def _only_one(self, page: Page, example: Example, *, with_chain: bool) -> LocatedExample:
        """To call a value absent or wrong in another record than the one meant would unlearn a good rule."""
        clues = _as_clues(example)
        records = self._records_showing(page, clues, len(clues.names))
        if records and with_chain:
            pages, _ = await self.page_cache.chain(page)
            records += [one for later in pages[1:] for one in self._records_showing(later, clues, len(clues.names))]
        if len({record.texts for record in records}) < 2:
            return LocatedExample(page, example)
        for wrong in (mark for label in example.labels.values() for mark in label.wrong):
            for record in records:
                if places := occurrences(record, wrong):
                    return LocatedExample(record.page, replace(example, near=(Mark(wrong.text, places[0].start),)))
        name, mark = example.marks()[0]
        raise LearningError(
            f"{len(records)} records have {name}={mark.text!r}, so it is unclear which one the example is about. "
            "Add another of its values, or some of its text as _near=TEXT."
        )

    def _rivals(self, page: Page, example: Example, shown: int) -> list[_CandidateRecord]:
        values = [mark.text for _, mark in example.clues()]
        records = self._records_showing(page, example, shown)
        return [_CandidateRecord(record, door) for record in records for door in candidate_links(record, values)[:1]]

    def _records_showing(self, page: Page, example: Example, least: int) -> list[Parent]:
        """Those of a list that have so many of the example's values."""
        parent = self.page_cache.parent(page)
        seen = occurrences_by_field(parent, example)
        if not seen or not is_listed(parent, example):
            return []
        rarest = min(seen, key=lambda name: len(seen[name]))
        rows = (sibling_group_of(parent, {rarest: [place]}) for place in seen[rarest][:MOST_RIVALS])
        records = {row.span: _record(parent, row) for row in rows if row}.values()
        return [record for record in records if len(occurrences_by_field(record, example)) >= least]

    def _count_on_both(self, rival: _CandidateRecord, page: Page, example: Example) -> int:
        return len(
            {*occurrences_by_field(rival.record, example), *occurrences_by_field(self.page_cache.parent(page), example)}
        )

    def _not_found(self, best: Page, pages: Sequence[Page], example: Example) -> LearningError:
        seeker = LinkSearch(self.page_cache, example)
        seeker.recall([*pages, *self.page_cache.fetched()])
        parent = self.page_cache.parent(best)
        error = seeker.not_found(parent, example.clues()[0][0])
        if "form" in parent.outline.named and not main_links(parent) and not self.page_cache.session.entry.fill:
            return LearningError(f"{error} If the results come only after a search, add --fill NAME=VALUE.")
        if len(pages) == CHAIN_PAGES and len(self.starts) == 1:
            return LearningError(f"{error} If it is on a later page of the results, add _page=URL to the example.")
        return error


def merged(
    page_cache: PageCache, earlier: Sequence[LocatedExample], later: Sequence[LocatedExample]
) -> list[LocatedExample]:
    """An example that corrects one of an earlier round becomes one with it, so that the later value counts."""
    everything: list[LocatedExample] = []
    for one in (*earlier, *later):
        for index, old in enumerate(everything[: len(earlier)]):
            if old.page is one.page and _same_record(page_cache.parent(one.page), old.example, one.example):
                everything[index] = LocatedExample(one.page, old.example.plus(one.example))
                break
        else:
            everything.append(one)
    return everything


def _same_record(page: Parent, old: Example, new: Example) -> bool:
    old_row, new_row = (record_row(page, occurrences_by_field(page, _as_clues(example))) for example in (old, new))
    if not (old_row and new_row and old_row.span == new_row.span) or old.lists or new.lists:
        return False
    old_values, new_values = ({(name, mark.text) for name, mark in one.marks()} for one in (old, new))
    return bool(old_values & new_values) or len(new_values) < 2


def _denies(example: Example) -> bool:
    return any(not label.marks or label.wrong for label in example.labels.values())


def _as_clues(example: Example) -> Example:
    """Only what shows on a page, with each `near` text, or else each wrong value, as a value of its own."""
    if example.marks():
        valued = example.only([name for name in example.names if example.only([name]).marks()])
        texts = list(example.near)
    else:
        valued, texts = Example(), [mark for _, mark in example.clues()]
    labels = {f"_near {index}": Annotation((mark,)) for index, mark in enumerate(texts)}
    return Example(valued.labels | labels, valued.lists)


def _record(page: Parent, row: SiblingGroup) -> Parent:
    return Parent(page.outline, row.span)
