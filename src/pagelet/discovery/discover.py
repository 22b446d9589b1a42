"""Discovers what pages of one type contain: lists of records, or one record each."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from pagelet.discovery.columns.column import DiscoveredColumn
from pagelet.discovery.columns.naming import microdata_of
from pagelet.discovery.data_records import SHELL_TEXT, data_lists, elements_of, list_node
from pagelet.discovery.detail_fields import detail_fields
from pagelet.discovery.discovered_table import DiscoveredTable, table_of
from pagelet.discovery.induce_rules import learn_fields, learn_list
from pagelet.discovery.list_ranking import RankedList, holds_records, ranked_lists
from pagelet.discovery.own_text import text_boxes
from pagelet.discovery.page_type import repeats_its_query, result_page_score
from pagelet.discovery.table_shapes import records_of
from pagelet.discovery.value_boundaries import PROSE
from pagelet.discovery.visible_tree import joined, visible_tree
from pagelet.errors import LearningError, UsageError
from pagelet.learning.learner import RECORD
from pagelet.learning.parent_spans import Parent
from pagelet.option_names import command, option
from pagelet.page.data.markup import ROOT
from pagelet.page.data.structure import record_lists
from pagelet.page.element_tree import Outline
from pagelet.page.table_grid import enclosing
from pagelet.wrapper.catalog import Catalog, Chain, Element

MAX_PAGES = 8  # More pages take longer and rarely add a field.
MAX_ELEMENTS = 25_000  # Elements examined in each page. The learned rules then read the whole page.
MAX_ALTERNATIVES = 3
MIN_DATA_FIELDS, MIN_BESIDE_EMPTY_LIST = 4, 10  # For a JSON or XML document to be taken as one record.
MIN_ODDS = -2.0  # For a list to be taken from pages that do not show one record either.
MARGIN = 10.0  # A list is suggested as an alternative if its score is this close to the main one's.

PagesAre = Literal["results", "records"]


class DiscoveredCatalog(NamedTuple):
    catalog: Catalog
    table: DiscoveredTable
    notes: list[str]


def _truncated(outline: Outline) -> Outline:
    return Outline(outline.page, 0, outline.nodes[MAX_ELEMENTS].tag) if len(outline.nodes) > MAX_ELEMENTS else outline


def _is_a_form(outline: Outline) -> bool:
    """Whether the page has little text beside a login form, or beside the box of a search that found nothing."""
    text = " ".join(run.text for run in outline.runs if not enclosing(run.parent, "a"))
    typed = (box.get("value") for box in text_boxes(outline))
    is_search = repeats_its_query(outline) or any(query in text for query in typed if any(map(str.isalpha, query)))
    is_login = any(node.name == "input" and node.get("type").lower() == "password" for node in outline.nodes)
    return len(text) < SHELL_TEXT and (is_search or is_login)


def _is_a_fact(column: DiscoveredColumn) -> bool:
    return bool(column.label or microdata_of(column)) or column.kind in ("price", "date") or column.length > PROSE


def _fills_only_first_rows(table: DiscoveredTable) -> bool:
    """Whether the records are runs of table rows, of which only the first has values."""
    firsts = [record.children[0] for record in table.records]
    cells = ((row, value) for column in table.columns.values() for row, cell in column.cells.items() for value in cell)
    are_rows = all(first.tag == "tr" and first.runs for first in firsts)
    are_runs = are_rows and any(record.children[1:] for record in table.records)
    return are_runs and all(value.box.start < firsts[row].end for row, value in cells)


class Discoverer:
    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.outlines = list(map(_truncated, outlines[:MAX_PAGES]))
        self._pages = [visible_tree(outline) for outline in self.outlines]

    @cached_property
    def _ranked(self) -> list[RankedList]:
        return ranked_lists(self._pages)

    @cached_property
    def lists(self) -> list[RankedList]:
        """The main list and the runners-up."""
        return [ranked for ranked in self._ranked if holds_records(ranked, len(self._pages))]

    @cached_property
    def _odds(self) -> float:
        """The log odds that these are result pages."""
        return result_page_score(self.lists[0], self.outlines) if self.lists else -inf

    @cached_property
    def are_results(self) -> bool:
        return self._odds > 0 if self.outlines[0].page.document is None else bool(data_lists(self.outlines[0].page))

    def find(self, choice: int | None = None, pages_are: PagesAre | None = None) -> DiscoveredCatalog:
        """`choice` is a list's rank, from 1."""
        if choice is not None and pages_are == "records":
            raise UsageError("pages that are one record each have no list to choose. Give one of the two options.")
        if self.outlines[0].page.document is not None:
            return self._in_data(choice, pages_are)
        if pages_are == "records" or not (choice is not None or pages_are or self.are_results):
            table, elements = self.details()
            columns = [table.columns[element.name] for element in elements]
            labels = {column.label or column.header for column in columns} - {None}
            # On a single page, nothing but its kind tells a value from the template.
            facts = [column for column in columns[1:] if self.outlines[1:] or _is_a_fact(column)]
            is_titled = facts and elements[0].name == "title" and not _is_a_form(self.outlines[0])
            if len(labels) > 1 or is_titled or (elements and pages_are):
                return DiscoveredCatalog(Catalog(children=elements), table, self._alternatives(None))
        is_wanted = pages_are == "results" or (not pages_are and (choice is not None or self._odds > MIN_ODDS))
        if is_wanted and (lists := self.lists or (self._ranked if pages_are else [])):
            return self._list(lists, 1 if choice is None else choice)
        raise LearningError(
            f"found no list of records on {self.outlines[0].page.name}. If it is a search form, "
            f"add {option('fill')} NAME=VALUE; "
            f"or show one record to {command('learn')}."
            + f" To take what looks like a menu, add {option('pages_are', 'results')}."
            * bool(self._ranked and not pages_are)
        )

    def _in_data(self, choice: int | None, pages_are: PagesAre | None) -> DiscoveredCatalog:
        page, no_table = self.outlines[0].page, DiscoveredTable((), {})
        lists = record_lists(page.document or {}) if choice or pages_are == "results" else data_lists(page)
        # Facets and menus stay the same from page to page.
        constant = [listed for outline in self.outlines[1:2] for listed in record_lists(outline.page.document or {})]
        lists.sort(key=constant.__contains__)
        if pages_are == "records" or not (lists or choice or pages_are):
            elements = elements_of([outline.root for outline in self.outlines], ROOT, self.outlines)
            # An error has few values, and so has the envelope of an empty search.
            is_empty_search = b'"></ol>' in page.data and len(elements) < MIN_BESIDE_EMPTY_LIST
            if not elements or (not pages_are and (len(elements) < MIN_DATA_FIELDS or is_empty_search)):
                raise LearningError(f"found no records on {page.name}. Give a search that has some.")
            return DiscoveredCatalog(Catalog(children=elements), no_table, [])
        if not 1 <= (number := 1 if choice is None else choice) <= len(lists):
            raise UsageError(f"there is no list {number} on these pages. They have {len(lists)}.")
        node = list_node(self.outlines, lists[number - 1].path, RECORD)
        others = [(rank, listed) for rank, listed in enumerate(lists, 1) if rank != number and listed.items[2:]]
        notes = [
            f"Also found list {rank}: {len(listed.items)} records a page, at {listed.path}." for rank, listed in others
        ]
        catalog = Catalog(records=RECORD, children=(Chain(children=(node,)),))
        return DiscoveredCatalog(catalog, no_table, notes[:MAX_ALTERNATIVES])

    def details(self, known: Sequence[DiscoveredColumn] = ()) -> tuple[DiscoveredTable, tuple[Element, ...]]:
        table = detail_fields(self._pages, known)
        return table, learn_fields(table, dict(enumerate(map(Parent.of, self.outlines))))

    def _list(self, lists: Sequence[RankedList], choice: int) -> DiscoveredCatalog:
        if not 1 <= choice <= len(lists):
            raise UsageError(f"there is no list {choice} on these pages. Choose from 1 to {len(lists)}.")
        records = records_of(lists[choice - 1].records)
        table = table_of(records)
        if _fills_only_first_rows(table):  # The learner ends an item with the last sibling that has a value.
            table = table_of(records := [joined(record.children[:1]) for record in records])
        node = learn_list(table, records, self.outlines) if table.columns else None
        if node is None:
            raise LearningError(
                f"no rule fits list {choice} on {self.outlines[0].page.name}, whose records are too irregular. "
                f"Show one of them to {command('learn')}."
            )
        catalog = Catalog(records=RECORD, children=(Chain(children=(node,)),))
        return DiscoveredCatalog(catalog, table, self._alternatives(choice))

    def _alternatives(self, taken: int | None) -> list[str]:
        notes = []
        for rank, ranked in enumerate(self.lists, 1):
            count = max(Counter(record.outline for record in ranked.records).values())
            if rank != taken and count > 2 and ranked.score > self.lists[0].score - MARGIN:
                first = ranked.records[0].text
                such_as = first if len(first) <= 50 else f"{first[:49]}…"
                notes.append(f"Also found list {rank}: {count} records a page, such as “{such_as}”.")
        return notes[:MAX_ALTERNATIVES]
