"""ExtractNode (Kovalev et al., Figure 12) for one page. Following the links is the crawl's work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pagelet.page import Page
from pagelet.rules import Matcher, Span, parse
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, Record, fields, walk
from pagelet.wrapper.part import Disjunction


class Link(NamedTuple):
    """A detail page still to be read: `into.update(extractor.read(page, fanout).values)`."""

    fanout: Fanout
    url: str
    into: Record


class Reading(NamedTuple):
    """What one page gives. `values` has every field in catalog order, with None or [] for those behind links."""

    values: Record
    links: list[Link]  # In page order, at any depth of lists.
    chain: Chain | None  # Its children are read again on the next page.


_Fill = Callable[[Page, Span, Record, list[Link]], None]
"""Reads one node inside its parent's span, into the parent's record."""


class Extractor:
    """A catalog with its rules compiled."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._pages = {id(None): self._page(catalog.children, None)}
        for node in walk(catalog.children):
            if isinstance(node, Fanout | Chain):
                self._pages[id(node)] = self._page(node.children, node if isinstance(node, Chain) else None)
        self._path = _path_to(catalog.records, catalog.children)

    def read(self, page: Page, node: Fanout | Chain | None = None) -> Reading:
        """Read the children of `node`, or of the root. For a chain, `Reading.chain` is that chain."""
        fills, chain = self._pages[id(node)]
        values: Record = {}
        links: list[Link] = []
        whole = Span(-1, 0, len(page.data))
        for fill in fills:
            fill(page, whole, values, links)
        return Reading(values, links, chain)

    def records(self, values: Record) -> list[Record]:
        """The records in a root or root-chain reading's values: the very dicts that its links fill."""
        return list(_hand_down(values, self._path)) if self._path else [values]

    def extract(self, page: Page) -> list[Record]:
        """The records on this page alone. A page on which no field is found has none."""
        values, links, _ = self.read(page)
        return self.records(values) if links or any(map(_is_filled, values.values())) else []

    def _page(self, nodes: tuple[Node, ...], chain: Chain | None) -> tuple[list[_Fill], Chain | None]:
        return self._fills(nodes), chain or next((node for node in nodes if isinstance(node, Chain)), None)

    def _fills(self, nodes: tuple[Node, ...]) -> list[_Fill]:
        fills: list[_Fill] = []
        for node in nodes:
            if isinstance(node, Chain):
                fills += self._fills(node.children)
                continue
            matchers = compile_rules(node.rules, self.catalog.wildcards)
            if isinstance(node, List):
                fills.append(_list(node, matchers, self._fills(node.children)))
            elif isinstance(node, Fanout):
                fills.append(_fanout(node, matchers))
            else:
                fills.append(_element(node, matchers))
        return fills


def compile_rules(rules: Disjunction, wildcards: Mapping[str, str]) -> list[Matcher]:
    return [Matcher(parse(rule), wildcards) for rule in rules]


def items(matchers: Sequence[Matcher], page: Page, parent: Span) -> list[Span]:
    """ExtractList. Each item may be found by another disjunct, as pinned rows often are."""
    if len(matchers) == 1:
        return matchers[0].spans(page, parent)
    found: list[Span] = []
    for span in sorted((span for one in matchers for span in one.spans(page, parent)), key=lambda span: span.start):
        if not found or span.start >= found[-1].end:
            found.append(span)
    return found


def _first(matchers: Sequence[Matcher], repeated: bool) -> Callable[[Page, Span], Any]:
    """ExtractElement: an ordered disjunction."""
    disjuncts = [matcher.values if repeated else matcher.value for matcher in matchers]
    if len(disjuncts) == 1:
        return disjuncts[0]

    def find(page: Page, parent: Span) -> Any:
        for disjunct in disjuncts:
            if found := disjunct(page, parent):
                return found
        return [] if repeated else None

    return find


def _element(node: Element, matchers: Sequence[Matcher]) -> _Fill:
    name, find, conversion = node.name, _first(matchers, node.repeated), node.conversion

    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        record[name] = found = find(page, parent)
        if conversion and found:
            typed = [conversion.apply(text, page.absolute("")) for text in (found if node.repeated else [found])]
            record[name] = typed if node.repeated else typed[0]

    return fill


def _fanout(node: Fanout, matchers: Sequence[Matcher]) -> _Fill:
    find = _first(matchers, repeated=False)
    behind = [(field.name, isinstance(field, List) or field.repeated) for field in fields(node.children)]

    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        for name, is_list in behind:
            record[name] = [] if is_list else None
        if url := find(page, parent):
            links.append(Link(node, url, record))

    return fill


def _list(node: List, matchers: Sequence[Matcher], fills: list[_Fill]) -> _Fill:
    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        record[node.name] = kept = []
        for span in items(matchers, page, parent):
            item: Record = {}
            before = len(links)
            for fill_child in fills:
                fill_child(page, span, item, links)
            present = [item.get(name) for name in node.usual] if node.usual else item.values()
            if sum(map(_is_filled, present)) >= node.quorum or (not node.usual and len(links) > before):
                kept.append(item)
            else:
                del links[before:]

    return fill


def _is_filled(value: object) -> bool:
    return value is not None and value != []


def _path_to(name: str | None, nodes: tuple[Node, ...]) -> list[str]:
    """The lists from the root down to the one of this name."""
    for node in fields(nodes):
        if isinstance(node, List) and ((below := _path_to(name, node.children)) or node.name == name):
            return [node.name] if node.name == name else [node.name, *below]
    return []


def _hand_down(values: Record, path: list[str]) -> Iterator[Record]:
    shared = {name: value for name, value in values.items() if name != path[0]}
    for item in values.get(path[0], ()):
        item.update(shared)
        yield from _hand_down(item, path[1:]) if path[1:] else (item,)
