"""The wrapper being edited: catalog nodes ("parts") with stable ids, and the user's picks for them.

A draft is immutable, so undo simply goes back to an earlier draft.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from msgspec import structs

from pagelet.errors import UsageError
from pagelet.learning.cotesting import Doubt
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.hierarchy import by_name
from pagelet.learning.learner import EMPTY_CATALOG
from pagelet.page import Page
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, walk
from pagelet.wrapper.entry import Entry

Kind = int | None
"""A page type: the id of the fanout that leads to it, or None for the pages that a run starts from."""

_NUMBERS = count(1)  # Ids are never reused, so an id from before an undo cannot refer to another part.


@dataclass(frozen=True)
class DraftNode:
    """A catalog node in a draft. Its children are the parts that name it as their parent."""

    id: int
    parent: int | None
    node: Node
    colour: int = 0
    inherited: bool = False  # Its rules came with a wrapper, and stay unless a pick contradicts them.

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, Element | List) else ""


@dataclass(frozen=True)
class Pick:
    """The user's annotation of one field in one record, or their answer to whether some text is in a list's item."""

    part: int
    page: Page
    at: int
    record: int  # The same for picks that are known to be in one record.
    label: Annotation | None = None
    near: Mark | None = None
    rejected: range | None = None  # The offsets of the item that is said to be no record.
    item: int | None = None  # The same for picks that are known to be in one item of a list inside the record.
    implied: bool = False  # The user did not click this value, but saw it and did not correct it.

    @property
    def marks(self) -> tuple[Mark, ...]:
        """The values that it shows. A rejection has none."""
        return (self.label and self.label.marks) or ()


@dataclass(frozen=True)
class Draft:
    root: Catalog = EMPTY_CATALOG  # Its children are ignored: `parts` holds the nodes.
    parts: tuple[DraftNode, ...] = ()
    picks: tuple[Pick, ...] = ()
    doubts: Mapping[int, tuple[Doubt, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, catalog: Catalog) -> Draft:
        def with_children(draft: Draft, nodes: tuple[Node, ...], parent: int | None) -> Draft:
            for node in nodes:
                draft, part = draft.plus(node, parent, inherited=True)
                draft = draft if isinstance(node, Element) else with_children(draft, node.children, part.id)
            return draft

        return with_children(cls(catalog), catalog.children, None)

    def __getitem__(self, id: int) -> DraftNode:
        for part in self.parts:
            if part.id == id:
                return part
        raise UsageError("That field is gone. Reload the studio to see the catalog as it is now.")

    @property
    def elements(self) -> list[DraftNode]:
        return [part for part in self.below(None) if isinstance(part.node, Element)]

    @property
    def records(self) -> DraftNode | None:
        """The list whose items are the records."""
        lists = (part for part in self.below(None) if isinstance(part.node, List))
        return next((part for part in lists if part.name == self.root.records), None)

    @property
    def records_kind(self) -> Kind:
        """The type of page that lists the records. It is not None if the first pages only list categories."""
        return self.kind(self.records.id) if self.records else None

    def children(self, parent: int | None) -> list[DraftNode]:
        return [part for part in self.parts if part.parent == parent]

    def below(self, parent: int | None) -> Iterator[DraftNode]:
        """All descendants, parents first."""
        for part in self.children(parent):
            yield part
            yield from self.below(part.id)

    def above(self, id: int) -> list[DraftNode]:
        """Its ancestors, the nearest first."""
        parent = self[id].parent
        return [] if parent is None else [self[parent], *self.above(parent)]

    def kind(self, id: int) -> Kind:
        """The type of page that this part is extracted from."""
        return next((part.id for part in self.above(id) if isinstance(part.node, Fanout)), None)

    def lists_around(self, id: int) -> list[DraftNode]:
        """The lists that enclose the part on the same page, the nearest first."""
        kind = self.kind(id)
        return [part for part in self.above(id) if isinstance(part.node, List) and self.kind(part.id) == kind]

    def named(self, parent: int | None) -> dict[str, DraftNode]:
        """The parts that are read inside one parent, under the names that the learner knows them by."""
        parts = [
            part
            for child in self.children(parent)
            for part in (self.children(child.id) if isinstance(child.node, Chain) else [child])
        ]
        return dict(zip(by_name([part.node for part in parts]), parts, strict=True))

    def node(self, part: DraftNode) -> Node:
        """The part's catalog node, including its children."""
        if isinstance(part.node, Element):
            return part.node
        return structs.replace(part.node, children=tuple(map(self.node, self.children(part.id))))

    def catalog(self) -> Catalog:
        """The draft as a catalog, without the fanouts that have no fields yet."""
        pruned = replace(self, parts=tuple(self.with_fields()))
        records = self.root.records if pruned.records else None
        return structs.replace(self.root, records=records, children=tuple(map(pruned.node, pruned.children(None))))

    def revised(self, catalog: Catalog) -> Draft:
        """Copies the nodes of `catalog`, an edited result of `catalog()` with the same tree shape."""
        pairs = zip(self.with_fields(), walk(catalog.children), strict=True)
        return self.with_nodes({part.id: node for part, node in pairs})

    def with_nodes(self, nodes: Mapping[int, Node]) -> Draft:
        return replace(self, parts=tuple(replace(part, node=nodes.get(part.id, part.node)) for part in self.parts))

    def without_inherited_rules(self, id: int) -> Draft:
        """Lets picks replace the part's rules."""
        parts = (replace(part, inherited=False) if part.id == id else part for part in self.parts)
        return replace(self, parts=tuple(parts))

    def plus(self, node: Node, parent: int | None, inherited: bool = False) -> tuple[Draft, DraftNode]:
        taken = {part.colour for part in self.parts if isinstance(part.node, Element)}
        colour = next(number for number in count() if number not in taken)
        part = DraftNode(next(_NUMBERS), parent, node, colour, inherited)
        return replace(self, parts=(*self.parts, part)), part

    def minus(self, ids: Collection[int]) -> Draft:
        return Draft(
            self.root,
            tuple(part for part in self.parts if part.id not in ids),
            tuple(pick for pick in self.picks if pick.part not in ids),
            {id: doubts for id, doubts in self.doubts.items() if id not in ids},
        )

    def with_fields(self) -> list[DraftNode]:
        """The fields and their ancestors, parents first."""
        needed = {ancestor.id for part in self.elements for ancestor in (part, *self.above(part.id))}
        return [part for part in self.below(None) if part.id in needed]


class Snapshot(NamedTuple):
    """The work at one moment. Comparing two shows whether a file or a run is out of date."""

    draft: Draft
    entry: Entry
