"""Turns the answer to a doubt, which may be about a page several links away, into an example of a record."""

from dataclasses import replace
from typing import Any

from pagelet.learning.cotesting import Doubt, wrapped
from pagelet.learning.examples import Example, Mark
from pagelet.learning.parents import Parent
from pagelet.teaching.examples_file import SourcedExample
from pagelet.teaching.learn_catalog import CatalogLearner

TELLING_TEXTS = 3  # Of an item, by which a later round finds it again. Titles alone repeat.


def answered(doubt: Doubt, value: Any, descent: CatalogLearner, records: str | None) -> SourcedExample:
    """`records` names the list whose items are the records, if there is one."""
    page = doubt.page
    item = Parent(descent.page_cache.parent(page).outline, doubt.span)
    example = _of_its_page(replace(doubt, lists=()).answer(value), item, doubt.lists)
    passed = {page}
    while (origin := descent.origins.get(page)) and origin.item.page not in passed:
        example, page = _of_its_page(example, origin.item, origin.lists), origin.item.page
        passed.add(page)
    if records is None:
        return SourcedExample(example, source=page.url, page=page)
    return SourcedExample(_record_in(example, records), page=page)


def _of_its_page(example: Example, item: Parent, lists: tuple[str, ...]) -> Example:
    if not lists:
        return example
    by_length = sorted(item.runs[: 2 * TELLING_TEXTS], key=lambda run: len(run.text))
    near = tuple(Mark(run.text, run.start) for run in by_length[-TELLING_TEXTS:])
    return wrapped(replace(example, near=near), None, lists)


def _record_in(example: Example, records: str) -> Example:
    """A doubt about a field outside the records' list has no record, and stays as it is."""
    for name, (item,) in example.lists.items():
        return item if name == records else _record_in(item, records)
    return example
