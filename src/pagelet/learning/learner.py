"""Learns a catalog from pages with examples. Nothing is fetched, so every value must be on its example's page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.learning.embedded_values import is_in_a_payload_list
from pagelet.learning.examples import Example, example_of
from pagelet.learning.fuzzy_match import with_page_spelling
from pagelet.learning.hierarchy import LearnedLevel, learn_level
from pagelet.learning.parent_spans import Parent
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.rules.language import MARKUP_WILDCARDS, WILDCARDS
from pagelet.wrapper.catalog import Catalog, Chain, Node, Pager, reads_data

RECORD = "record"
MAX_UNLABELLED = 60  # Pages. More add time but little evidence.
EMPTY_CATALOG = Catalog(children=())

ExampleInput = Mapping[str, Any] | Example
LabelledPage = tuple[Page, ExampleInput | Sequence[ExampleInput]]
"""A detail page with its values, or a result page with some of its records."""


class LearnedCatalog(NamedTuple):
    catalog: Catalog
    level: LearnedLevel


def learn_catalog(
    labelled: Iterable[LabelledPage], unlabelled: Iterable[Page] = (), base: Catalog = EMPTY_CATALOG
) -> LearnedCatalog:
    """`base` is an earlier round's catalog, or one that has only names and wildcards."""
    examples: dict[Page, Example] = {}
    records = base.records
    for page, given in labelled:
        if isinstance(given, Mapping | Example):
            example = example_of(given)
        else:
            records = records or RECORD
            example = Example(lists={records: tuple(map(example_of, given))})
        examples[page] = examples[page].plus(example) if page in examples else example
    if not examples:
        raise UsageError("there is no example to learn from. Give a page with the values of a record.")
    others = [page for page in unlabelled if page not in examples][:MAX_UNLABELLED]
    in_payloads = reads_data(base.children) or any(
        is_in_a_payload_list(page, example.lists.get(records or "", ())) for page, example in examples.items()
    )
    for page in (*examples, *others):
        page.use_data(page.is_document or in_payloads)
    parents = [_parent(page, example) for page, example in examples.items()]
    level = learn_level([*parents, *(Parent.of(Outline(page)) for page in others)], base.wildcards, base.children)
    return LearnedCatalog(
        replace(base, records=records, children=chained(level, records, pager_of(base.children))), level
    )


def with_wildcards(catalog: Catalog, wildcards: Mapping[str, str]) -> Catalog:
    for name, pattern in wildcards.items():
        if not re.fullmatch(r"[A-Z]\w*", name) or name in WILDCARDS or name in MARKUP_WILDCARDS:
            raise UsageError(f"{name!r} cannot name a wildcard. Choose a new word with a capital first letter.")
        try:
            re.compile(f"(?:{pattern})")
        except re.error as error:
            raise UsageError(f"the wildcard {name} is not a regular expression: {error}.") from None
    return replace(catalog, wildcards={**catalog.wildcards, **wildcards})


def _parent(page: Page, example: Example) -> Parent:
    page.require_text()
    parent = Parent.of(Outline(page))
    parent.example = with_page_spelling(parent, example)
    return parent


def pager_of(nodes: Sequence[Node]) -> Pager | None:
    return next((node.pager for node in nodes if isinstance(node, Chain)), None)


def chained(level: LearnedLevel, records: str | None, pager: Pager | None) -> tuple[Node, ...]:
    """A result page is always part of a chain: a search that has one page today may have many tomorrow."""
    return (Chain(pager=pager or Pager(), children=level.children()),) if records else level.children()
