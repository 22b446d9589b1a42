"""ExtractNode (Kovalev et al., Figure 12) for one page. The crawler follows the links."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pagelet.page import Page
from pagelet.page.urls import is_below
from pagelet.rules import Matcher, Span, parse
from pagelet.rules.columns import Column, ItemBatch
from pagelet.rules.list_reader import ListReader
from pagelet.rules.steps import CompiledStep
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, Record, fields, reads_data, walk
from pagelet.wrapper.stored_struct import Disjunction
from pagelet.wrapper.type_conversion import Conversion


class PendingLink(NamedTuple):
    """A detail page still to be read: `into.update(extractor.read(page, fanout).values)`."""

    fanout: Fanout
    url: str
    into: Record


class PageResult(NamedTuple):
    """The result of reading a page. `values` has every field in catalog order, with None or [] if behind a link."""

    values: Record
    links: list[PendingLink]  # In page order, at any depth of lists.
    chain: Chain | None  # Its children are read again on the next page.
    spans: dict[int, Span]  # Of each list item that is a record, by the `id` of its dict.


_Fill = Callable[[Page, Span, Record, PageResult], None]
"""Finishes one node inside its parent's span, in the parent's record."""


class Extractor:
    """A catalog with its rules compiled."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._pages = {id(None): self._page(catalog.children, None)}
        for node in walk(catalog.children):
            if isinstance(node, Fanout | Chain):
                self._pages[id(node)] = self._page(node.children, node if isinstance(node, Chain) else None)
        self._path = _path_to(catalog.records, catalog.children)
        lists = [node for node in walk(catalog.children) if isinstance(node, List) and node.name == catalog.records]
        self._own_link = _Leaf(lists[0].link, catalog.wildcards, repeated=False) if lists and lists[0].link else None
        self._subpages = catalog.subpages and _Leaf(catalog.subpages.rules, catalog.wildcards, repeated=True)
        headings = [node for node in walk(catalog.children) if isinstance(node, Element) and node.heading_level]
        self._headings = sorted((node.heading_level, node.name) for node in headings)

    def read(self, page: Page, node: Fanout | Chain | None = None) -> PageResult:
        """Read the children of `node`, or of the root. For a chain, `PageResult.chain` is that chain."""
        reader, chain = self._pages[id(node)]
        if reader.reads_data or (page.is_document and reader.reads_data is not None):
            page.use_data(reader.reads_data)
        whole = Span.of(page)
        result = PageResult(reader.read_one(page, whole), [], chain, {})
        for fill in reader.fills:
            fill(page, whole, result.values, result)
        return result

    def view_of(self, page: Page) -> Page:
        """The page, or a copy if reading would change its markup, so that other wrappers can still read it."""
        wanted = self._pages[id(None)][0].reads_data
        if wanted is None or wanted == (page.document is not None):
            return page
        return Page(page.body, page.url, page.encoding, page.headers)

    def records(self, values: Record) -> list[Record]:
        """The records in a start page's values. They are the same dicts that its pending links fill."""
        return _inherit(values, self._path) if self._path else [values]

    def extract(self, page: Page) -> list[Record]:
        """The records on this page alone. A page on which no field is found has none."""
        values, links, _, _ = self.read(page)
        found = values.values()
        return self.records(values) if links or any(found) or any(value not in (None, []) for value in found) else []

    def own_links(self, page: Page, result: PageResult, records: Sequence[Record]) -> dict[int, str]:
        """The link to each record's own page, by the `id` of its dict, if the list has rules for that."""
        if not self._own_link or not records:
            return {}
        urls = self._own_link.read_all(ItemBatch(page, [result.spans[id(record)] for record in records]))
        return {id(record): url for record, url in zip(records, urls, strict=True) if url}

    def subpages(self, page: Page) -> list[str]:
        """The page's links to further pages of its kind. They may include those that lead up the tree."""
        return (self._subpages and self._subpages.read_one(page, *Span.of(page), None)) or []

    def links_down(self, page: Page) -> list[str]:
        """The `subpages` that a crawl follows."""
        stays_below = self.catalog.subpages and self.catalog.subpages.stays_below
        return [url for url in self.subpages(page) if not stays_below or is_below(url, page.name)]

    def continue_groups(self, records: Sequence[Record], previous: Record) -> None:
        """Gives a page's first records the headings that they lack, from the last record of the page before."""
        for record in records if self._headings else ():
            for _, name in self._headings:
                if record.get(name):  # A new group begins, and with it those of all inner levels.
                    break
                record[name] = previous.get(name)
            else:
                continue
            if name == self._headings[0][1]:
                return

    def _page(self, nodes: tuple[Node, ...], chain: Chain | None) -> tuple["_Fields", Chain | None]:
        own_chain = next((node for node in nodes if isinstance(node, Chain)), None)
        return _Fields(nodes, self.catalog.wildcards), chain or own_chain


class _Fields:
    """The nodes of one record. Its leaves are read first, and then its `fills` run in catalog order."""

    def __init__(self, nodes: tuple[Node, ...], wildcards: Mapping[str, str]) -> None:
        self._blank = dict.fromkeys(field.name for field in fields(nodes))
        self._leaves: dict[str, _Leaf] = {}
        self.reads_data = reads_data(nodes)
        self.fills: list[_Fill] = []
        for node in unchained(nodes):
            if isinstance(node, List):
                self.fills.append(_list(node, wildcards))
            elif isinstance(node, Fanout):
                key = f"\0link {len(self.fills)}"  # Holds the URL until `fill` pops it.
                self._leaves[key] = _Leaf(node.rules, wildcards, repeated=False)
                self.fills.append(_fanout(node, key))
            else:
                self._leaves[node.name] = _Leaf(node.rules, wildcards, node.repeated)
                if node.conversion:
                    self.fills.append(_converted(node.name, node.conversion))

    def read_one(self, page: Page, parent: Span) -> Record:
        record: Record = self._blank.copy()
        tag, start, end = parent
        for name, leaf in self._leaves.items():
            record[name] = leaf.read_one(page, tag, start, end, None) or ([] if leaf.repeated else None)
        return record

    @property
    def columns(self) -> list[Column]:
        return [column for leaf in self._leaves.values() for column in leaf.columns]

    def read_all(self, batch: ItemBatch) -> list[Record]:
        records: list[Record] = [self._blank.copy() for _ in batch.items]
        for name, leaf in self._leaves.items():
            for record, value in zip(records, leaf.read_all(batch), strict=True):
                record[name] = value
        return records


class _Leaf:
    """ExtractElement: an ordered disjunction."""

    def __init__(self, rules: Disjunction, wildcards: Mapping[str, str], repeated: bool) -> None:
        self._matchers = compile_rules(rules, wildcards)
        self._wildcards = wildcards
        self.repeated = repeated

    @cached_property
    def read_one(self) -> CompiledStep:
        steps = [matcher.every if self.repeated else matcher.first for matcher in self._matchers]
        if len(steps) == 1:
            return steps[0]
        return lambda *arguments: next(filter(None, (step(*arguments) for step in steps)), None)

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(matcher, self._wildcards) for matcher in self._matchers]

    def read_all(self, batch: ItemBatch) -> list[Any]:
        found: list[Any] = []
        for column in self.columns:
            values = column.every(batch) if self.repeated else column.first(batch)
            found = [earlier or later for earlier, later in zip(found, values, strict=True)] if found else values
            if all(found):
                break
        return found or [[] if self.repeated else None for _ in batch.items]


def unchained(nodes: tuple[Node, ...]) -> Iterator[Element | List | Fanout]:
    for node in nodes:
        yield from unchained(node.children) if isinstance(node, Chain) else (node,)


def compile_rules(rules: Disjunction, wildcards: Mapping[str, str]) -> list[Matcher]:
    return [Matcher(parse(rule), wildcards) for rule in rules]


def _converted(name: str, conversion: Conversion) -> _Fill:
    def fill(page: Page, parent: Span, record: Record, result: PageResult) -> None:
        if found := record[name]:
            base = page.absolute("")
            is_list = isinstance(found, list)
            record[name] = (
                [conversion.apply(text, base) for text in found] if is_list else conversion.apply(found, base)
            )

    return fill


def _fanout(node: Fanout, key: str) -> _Fill:
    lists = [field.name for field in fields(node.children) if isinstance(field, List) or field.repeated]

    def fill(page: Page, parent: Span, record: Record, result: PageResult) -> None:
        for name in lists:
            record[name] = []
        if url := record.pop(key):
            result.links.append(PendingLink(node, url, record))

    return fill


def _list(node: List, wildcards: Mapping[str, str]) -> _Fill:
    children = _Fields(node.children, wildcards)
    reader = ListReader(compile_rules(node.rules, wildcards), children.columns, wildcards)

    def fill(page: Page, parent: Span, record: Record, result: PageResult) -> None:
        record[node.name] = kept = []
        batch, links = reader.read(page, parent), result.links
        for span, item in zip(batch.items, children.read_all(batch) if batch.items else (), strict=True):
            before = len(links)
            for fill_child in children.fills:
                fill_child(page, span, item, result)
            if is_record(node, item, len(links) > before):
                kept.append(item)
                result.spans[id(item)] = span
            else:
                del links[before:]

    return fill


def is_record(node: List, values: Record, has_link: bool) -> bool:
    """The quorum test: whether an item with these values is a record, and not a banner or a heading."""
    needed = node.quorum
    for name in node.usual or values:
        if (value := values.get(name)) is not None and value != []:
            needed -= 1
        if needed <= 0:
            return True
    return has_link and not node.usual


def _path_to(name: str | None, nodes: tuple[Node, ...]) -> list[str]:
    """The lists from the root down to the one of this name."""
    for node in fields(nodes):
        if isinstance(node, List) and ((below := _path_to(name, node.children)) or node.name == name):
            return [node.name] if node.name == name else [node.name, *below]
    return []


def _inherit(values: Record, path: list[str]) -> list[Record]:
    items: list[Record] = values.get(path[0], [])
    if shared := {name: value for name, value in values.items() if name != path[0]}:
        for item in items:
            item.update(shared)
    return [record for item in items for record in _inherit(item, path[1:])] if path[1:] else list(items)
