"""Turns the answer to a doubt, which may be about a page several links away, into an example of a record."""

from dataclasses import replace
from typing import Any

from pagelet.learning.cotesting import Doubt, wrapped
from pagelet.learning.examples import Example, Mark
from pagelet.learning.parent_spans import Parent
from pagelet.teaching.learn_catalog import CatalogLearner
from pagelet.teaching.training_set import SourcedExample

IDENTIFYING_TEXTS = 3  # Texts of an item that identify it in a later round. Titles alone may repeat.


def answered(doubt: Doubt, value: Any, catalog_learner: CatalogLearner, records: str | None) -> SourcedExample:
    """`records` names the list whose items are the records, if there is one."""
    page = doubt.page
    item = Parent(catalog_learner.page_cache.parent(page).outline, doubt.span)
    example = _as_page_example(replace(doubt, lists=()).answer(value), item, doubt.lists)
    visited = {page}
    while (origin := catalog_learner.origins.get(page)) and origin.item.page not in visited:
        example, page = _as_page_example(example, origin.item, origin.lists), origin.item.page
        visited.add(page)
    if records is None:
        return SourcedExample(example, source=page.url, page=page)
    return SourcedExample(_record_in(example, records), page=page)


def _as_page_example(example: Example, item: Parent, lists: tuple[str, ...]) -> Example:
    if not lists:
        return example
    by_length = sorted(item.runs[: 2 * IDENTIFYING_TEXTS], key=lambda run: len(run.text))
    near = tuple(Mark(run.text, run.start) for run in by_length[-IDENTIFYING_TEXTS:])
    return wrapped(replace(example, near=near), None, lists)


def _record_in(example: Example, records: str) -> Example:
    """The record inside a page's example. An example of a field outside the records' list is returned as it is."""
    for name, (item,) in example.lists.items():
        return item if name == records else _record_in(item, records)
    return example
