"""The HW-EC tree (Kovalev et al., section 3.2): element, list, chain, fanout and semantic nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec import field
from msgspec.structs import replace

from pagelet.page.data.markup import PATH_IN_RULE
from pagelet.wrapper.stored_struct import Disjunction, Stored
from pagelet.wrapper.type_conversion import Conversion

ChainType = Literal["LeftChain", "RightChain"]
"""Whether Next stands before or after the page numbers (Kovalev et al., section 3.2)."""
Means = Literal["link", "form", "script", "parameter", "cursor"]
Record = dict[str, Any]
"""Maps a field name to a text, None, a list of texts or a list of records. Keys that begin with `_` are metadata."""


class Pager(Stored, frozen=True, kw_only=True):
    """How a chain gets from one page to the next. An empty pager means that each page is searched afresh."""

    chain_type: ChainType | None = None
    means: Means | None = None
    label: str | None = None  # Of the Next control; empty for an icon, and None where there are only numbers.
    block: Disjunction = ()  # Rules for the element that holds the pager.
    selector: str | None = None  # A CSS selector for the control, if the user or a trial chose it.
    parameter: str | None = None  # The part of the query that differs from page to page.
    step: int = 1  # What to add to the parameter, if `means` is "parameter".
    path: str | None = None  # In JSON or XML: of the next URL, of the cursor, or of the list that a parameter pages.
    first: int | None = None  # The parameter's value on the first page, where it is left out and is not the usual one.

    def describe(self) -> str:
        """A one-line description for the user."""
        if self.means is None:
            return "no pager seen; looked for on each page"
        if self.means == "parameter":
            return f"adds {self.step} to the parameter {self.parameter!r}"
        if self.means == "cursor":
            return f"sends {self.path} as the parameter {self.parameter!r}"
        if self.path:
            return f"follows the {'Link header' if self.path == 'Link' else f'URL at {self.path}'}"
        control = "page numbers" if self.label is None else repr(self.label) if self.label else "an icon"
        verb = {"link": "follows", "form": "submits the form by", "script": "clicks"}[self.means]
        kind = f"{self.chain_type}, " if self.chain_type else ""
        place = f" in {self.block[0]}" if self.block else f" at {self.selector}" if self.selector else ""
        return f"{kind}{verb} {control}{place}"


class Semantic(Stored, frozen=True, kw_only=True):
    """Marks an element as a semantic node, which becomes an XML attribute."""

    type: Literal["identifier", "facilitator", "attribute"]
    parent_node: str | None = None  # The list whose items carry it. None is the nearest list above.
    is_only_attribute: bool = False
    proposed: bool = False  # Chosen from the data, not by the user, and so only a guess.


class Element(Stored, frozen=True, kw_only=True, tag_field="node", tag="element"):
    """A leaf: one field."""

    name: str
    rules: Disjunction = ()
    repeated: bool = False
    semantic: Semantic | None = None
    conversion: Conversion | None = None
    # From 1, the outermost, if the value heads a group of records. It then holds on the next page too.
    heading_level: int = 0


class List(Stored, frozen=True, kw_only=True, tag_field="node", tag="list"):
    """Items that share their fields. `rules` are its list iteration rules."""

    name: str
    rules: Disjunction = ()
    children: tuple[Node, ...]
    # An item is a record only if it has `quorum` of the `usual` fields. Others are banners or headings.
    usual: tuple[str, ...] = ()
    quorum: int = 1
    link: Disjunction = ()  # Rules for an item's own page, where no fanout leads to it.


class Fanout(Stored, frozen=True, kw_only=True, tag_field="node", tag="fanout"):
    """A link to a detail page. Its children are read there, and appear in the item that holds the link."""

    rules: Disjunction = ()
    children: tuple[Node, ...]


class Chain(Stored, frozen=True, kw_only=True, tag_field="node", tag="chain"):
    """Pages that follow one another. Its children are read on each of them, and their lists are joined."""

    pager: Pager = Pager()
    children: tuple[Node, ...]


Node = Element | List | Fanout | Chain


class Subpages(Stored, frozen=True, kw_only=True):
    """Links to further pages like the first, to any depth, such as a directory's subfolders."""

    rules: Disjunction
    stays_below: bool = False  # Only a URL whose path goes on from its page's is followed.
    root: str | None = None  # A digest of the URL of a page that had such links, so that their loss is noticed.


class Catalog(Stored, frozen=True, kw_only=True):
    """The root. The records are the items of the list named `records`; with None, each page is one record.

    Elements outside that list describe the whole page, and are copied into each record.
    """

    name: str = "records"
    records: str | None = None
    children: tuple[Node, ...]
    subpages: Subpages | None = None
    wildcards: dict[str, str] = field(default_factory=dict)  # The user's own token classes, as regular expressions.


def walk(nodes: tuple[Node, ...]) -> Iterator[Node]:
    """Every node, parents first."""
    for node in nodes:
        yield node
        if not isinstance(node, Element):
            yield from walk(node.children)


def on_page(nodes: tuple[Node, ...]) -> Iterator[Element | List | Fanout]:
    """The nodes whose rules read this page, and not those behind its links."""
    for node in nodes:
        if not isinstance(node, Chain):
            yield node
        if isinstance(node, Chain | List):
            yield from on_page(node.children)


def fields(nodes: tuple[Node, ...]) -> Iterator[Element | List]:
    """The nodes that are siblings in the output. Chains and fanouts are replaced by their children."""
    for node in nodes:
        if isinstance(node, Element | List):
            yield node
        else:
            yield from fields(node.children)


def reads_data(nodes: tuple[Node, ...]) -> bool | None:
    """Whether this page's rules, not those behind its links, have paths of JSON or XML. None if it has no rules."""
    return max((bool(PATH_IN_RULE.search(rule)) for node in on_page(nodes) for rule in node.rules), default=None)


def with_elements(catalog: Catalog, change: Callable[[Element], Element]) -> Catalog:
    """The same tree, with each leaf changed."""

    def changed(node: Node) -> Node:
        return change(node) if isinstance(node, Element) else replace(node, children=tuple(map(changed, node.children)))

    return replace(catalog, children=tuple(map(changed, catalog.children)))
