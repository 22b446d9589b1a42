"""ExtractNode (Kovalev et al., Figure 12) for one page. Following the links is the crawl's work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pagelet.page import Page
from pagelet.rules import Matcher, Span, parse
from pagelet.rules.steps import Move
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, Record, fields, walk
from pagelet.wrapper.conversion import Conversion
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
_Read = Callable[[Page, Span, list[Link]], Record]
"""Reads a record's nodes inside its span."""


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
        read, chain = self._pages[id(node)]
        links: list[Link] = []
        return Reading(read(page, Span.of(page), links), links, chain)

    def records(self, values: Record) -> list[Record]:
        """The records in a root or root-chain reading's values: the very dicts that its links fill."""
        return _hand_down(values, self._path) if self._path else [values]

    def extract(self, page: Page) -> list[Record]:
        """The records on this page alone. A page on which no field is found has none."""
        values, links, _ = self.read(page)
        return self.records(values) if links or _has_filled(values, values, 1) else []

    def _page(self, nodes: tuple[Node, ...], chain: Chain | None) -> tuple[_Read, Chain | None]:
        return self._record(nodes), chain or next((node for node in nodes if isinstance(node, Chain)), None)

    def _record(self, nodes: tuple[Node, ...]) -> _Read:
        blank = dict.fromkeys(field.name for field in fields(nodes))
        texts: list[tuple[str, Move]] = []  # Most fields are one text, and are read with no call between.
        fills: list[_Fill] = []
        for node in _unchained(nodes):
            matchers = compile_rules(node.rules, self.catalog.wildcards)
            if isinstance(node, List):
                fills.append(_list(node, matchers, self._record(node.children)))
            elif isinstance(node, Fanout):
                fills.append(_fanout(node, _first(matchers)))
            else:
                if node.repeated:
                    fills.append(_repeated(node.name, matchers))
                else:
                    texts.append((node.name, _first(matchers)))
                if node.conversion:
                    fills.append(_converted(node.name, node.conversion))

        def read(page: Page, parent: Span, links: list[Link]) -> Record:
            record: Record = blank.copy()
            tag, start, end = parent
            for name, find in texts:
                record[name] = find(page, tag, start, end, None) or None
            for fill in fills:
                fill(page, parent, record, links)
            return record

        return read


def _unchained(nodes: tuple[Node, ...]) -> Iterator[Element | List | Fanout]:
    for node in nodes:
        yield from _unchained(node.children) if isinstance(node, Chain) else (node,)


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


def _first(matchers: Sequence[Matcher]) -> Move:
    """ExtractElement: an ordered disjunction."""
    disjuncts = [matcher.first for matcher in matchers]
    if len(disjuncts) == 1:
        return disjuncts[0]

    def find(page: Page, tag: int, start: int, end: int, out: None) -> Any:
        for disjunct in disjuncts:
            if found := disjunct(page, tag, start, end, out):
                return found
        return None

    return find


def _repeated(name: str, matchers: Sequence[Matcher]) -> _Fill:
    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        found: list[str] = []
        for matcher in matchers:
            if found := matcher.values(page, parent):
                break
        record[name] = found

    return fill


def _converted(name: str, conversion: Conversion) -> _Fill:
    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        if found := record[name]:
            base = page.absolute("")
            is_list = isinstance(found, list)
            record[name] = [conversion.apply(one, base) for one in found] if is_list else conversion.apply(found, base)

    return fill


def _fanout(node: Fanout, find: Move) -> _Fill:
    lists = [field.name for field in fields(node.children) if isinstance(field, List) or field.repeated]

    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        for name in lists:
            record[name] = []
        if url := find(page, *parent, None):
            links.append(Link(node, url, record))

    return fill


def _list(node: List, matchers: Sequence[Matcher], read: _Read) -> _Fill:
    def fill(page: Page, parent: Span, record: Record, links: list[Link]) -> None:
        record[node.name] = kept = []
        for span in items(matchers, page, parent):
            before = len(links)
            item = read(page, span, links)
            if _has_filled(item, node.usual or item, node.quorum) or (not node.usual and len(links) > before):
                kept.append(item)
            else:
                del links[before:]

    return fill


def _has_filled(record: Record, names: Iterable[str], quorum: int) -> bool:
    for name in names:
        if (value := record.get(name)) is not None and value != []:
            quorum -= 1
        if quorum <= 0:
            return True
    return False


def _path_to(name: str | None, nodes: tuple[Node, ...]) -> list[str]:
    """The lists from the root down to the one of this name."""
    for node in fields(nodes):
        if isinstance(node, List) and ((below := _path_to(name, node.children)) or node.name == name):
            return [node.name] if node.name == name else [node.name, *below]
    return []


def _hand_down(values: Record, path: list[str]) -> list[Record]:
    items: list[Record] = values.get(path[0], [])
    if shared := {name: value for name, value in values.items() if name != path[0]}:
        for item in items:
            item.update(shared)
    return [record for item in items for record in _hand_down(item, path[1:])] if path[1:] else list(items)
