"""Finds whether each field is in the record or behind one of its links, and adds the fanouts to the catalog."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.fuzzy_match import with_page_spelling
from pagelet.learning.hierarchy import FANOUT, by_name
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.record_regions import (
    OccurrencesByField,
    SiblingGroup,
    is_unique,
    match_penalty,
    occurrences_by_field,
    record_row,
)
from pagelet.teaching.detail_links import LinksByField, LinkSearch, is_inside_snippet
from pagelet.teaching.link_guard import DetailLink
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Element, Fanout, List, Node, fields

_CONTROLS = frozenset({"a", "button", "label", "option"})


@dataclass(eq=False)
class Placement:
    """Where one example's values have been found."""

    scope: Parent  # The page or outer record that contains the example.
    example: Example
    link_search: LinkSearch
    row: SiblingGroup | None
    seen: OccurrencesByField  # The occurrences in the record itself.
    found: LinksByField = field(default_factory=dict)

    @property
    def record(self) -> Parent:
        return Parent(self.scope.outline, self.row.span) if self.row else self.scope

    @property
    def with_values(self) -> list[str]:
        """The fields that the example gives a value for, as opposed to marking them absent or wrong."""
        return [name for name in self.example.names if self.example.only([name]).marks()]

    def with_values_among(self, names: Collection[str]) -> list[str]:
        return [name for name in self.with_values if name in names]

    def on_the_page(self, name: str) -> list[Occurrence]:
        """Where a field's value is, in the record or outside it."""
        return occurrences_by_field(self.scope, self.example.only([name])).get(name, [])


class FanoutFinder:
    """Locates the fields of one catalog node. A field must be on the same page type for all examples."""

    def __init__(
        self, page_cache: PageCache, base: Sequence[Node], depth: int, truncated: Collection[str] = ()
    ) -> None:
        self.page_cache = page_cache
        self.followed: list[str] = []
        self.misplaced: list[str] = []  # Fields whose value is in the list, but not in what looks like its record.
        self.shared: list[str] = []  # Fields whose value is outside the list, and so describes the whole page.
        self._depth = depth  # How many more links may be followed.
        self._truncated = truncated
        self._nodes = by_name(base)
        self._link_to = {
            child.name: link
            for link, node in self._nodes.items()
            if isinstance(node, Fanout)
            for child in fields(node.children)
        }

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The base nodes, with each field moved to where the examples showed it."""
        return tuple(self._nodes.values())

    async def place(
        self, scoped_examples: Sequence[tuple[Parent, Example]], *, scopes: Sequence[Parent] = ()
    ) -> list[Example]:
        """Returns the examples as the page spells them, each with its links and the values `behind` them.

        For the items of a list, `scopes` are all the instances of the list's parent, with or without an example.
        """
        placements = [self._find_in_scope(scope, example, scopes) for scope, example in scoped_examples]
        required, optional = self._wanted_behind(placements)
        for placement in placements:
            await self._search_links(placement, required, optional)
        names = list(dict.fromkeys(name for placement in placements for name in placement.example.names))
        for name in names:
            if showing := [placement for placement in placements if name in placement.with_values]:
                self._assign_field(name, showing)
        self._add_page_nodes(names, {name for placement in placements for name in placement.example.lists})
        self._update_fanouts()
        examples = [self._split(placement) for placement in placements]
        for name in dict.fromkeys(name for example in examples for name in example.lists):
            examples = await self._place_list(name, [placement.record for placement in placements], examples)
        return [
            with_page_spelling(placement.scope, example)
            for placement, example in zip(placements, examples, strict=True)
        ]

    def _find_in_scope(self, scope: Parent, example: Example, scopes: Sequence[Parent]) -> Placement:
        link_search, seen = LinkSearch(self.page_cache, example), occurrences_by_field(scope, example)
        for name, items in example.lists.items():  # An item may show nothing here but its link.
            if name not in seen and (near := occurrences_by_field(scope, Example(near=items[0].near))):
                seen[name] = near["_near"]
        if scopes and not seen:
            raise link_search.not_found(scope, example.locating_texts()[0][0])
        row = record_row(scope, example, seen, [other for other in scopes if other is not scope]) if scopes else None
        return Placement(scope, example, link_search, row, row.occurrences if row else seen)

    def _wanted_behind(self, placements: Sequence[Placement]) -> tuple[set[str], set[str]]:
        """The fields that must be behind a link, and those that are better read there if possible."""
        pairs = [(placement, name) for placement in placements for name in placement.with_values]
        required = {name for placement, name in pairs if name in self._link_to or name not in placement.seen}
        optional = {
            name
            for placement, name in pairs
            if name not in required
            and (name in self._truncated or (name not in self._nodes and _is_coincidence(placement, name)))
        }
        return required, optional

    async def _search_links(self, placement: Placement, required: set[str], optional: set[str]) -> None:
        placement.found = await placement.link_search.search(
            placement.record, placement.with_values_among(required), placement.with_values_among(optional), self._depth
        )
        # If a page is fetched anyway, prefer whole values there. One field must stay, to identify the record.
        left = placement.with_values_among(placement.seen.keys() - placement.found.keys())
        inexact = [name for name in left if name not in self._nodes and not _has_exact_match(placement.seen[name])]
        if placement.found and inexact and inexact != left:
            detail_link = next(iter(placement.found.values()))
            there = await placement.link_search.occurrences_behind(detail_link, placement.record, inexact)
            placement.found |= {name: detail_link for name, places in there.items() if _has_exact_match(places)}

    def _assign_field(self, name: str, placements: Sequence[Placement]) -> None:
        """A field is behind a link if every example found it there. Otherwise it must be on the page."""
        not_behind = [placement for placement in placements if name not in placement.found]
        if not not_behind:
            self._link_to.setdefault(name, self._link_for(placements[0], placements[0].found[name]))
            return
        self._link_to.pop(name, None)
        outside = [placement for placement in placements if name not in placement.seen]
        if not outside:
            return
        nowhere = [placement for placement in not_behind if placement in outside and not placement.on_the_page(name)]
        if nowhere or len(not_behind) < len(placements):
            failed = (nowhere or not_behind)[0]
            raise failed.link_search.not_found(failed.scope, name)
        is_shared = len(outside) == len(placements) and all(
            _describes_the_page(placement, name) for placement in outside
        )
        (self.shared if is_shared else self.misplaced).append(name)

    def _link_for(self, placement: Placement, detail_link: DetailLink) -> str:
        """The name of the fanout that already follows this link, or a new name."""
        for name, other in placement.found.items():
            if other == detail_link and name in self._link_to:
                return self._link_to[name]
        links = {*self._link_to.values(), *(name for name in self._nodes if name.startswith(FANOUT))}
        return f"{FANOUT}{len(links)}"

    def _add_page_nodes(self, names: Sequence[str], lists: Collection[str]) -> None:
        """Adds a node for each field that is on this page and has none here yet."""
        known = {node.name: node for node in fields(self.nodes)}
        for name in names:
            if name not in (*self._link_to, *self.shared, *self._nodes):
                blank = List(name=name, children=()) if name in lists else Element(name=name)
                self._nodes[name] = _moved(known.get(name, blank))

    def _update_fanouts(self) -> None:
        """Moves fields out of a fanout if they were found on this page, and into it if they were behind it."""
        for link in dict.fromkeys([*self._nodes, *self._link_to.values()]):
            fanout = self._nodes.get(link, Fanout(children=()))
            if link.startswith(FANOUT) and isinstance(fanout, Fanout):
                staying = [node for node in fanout.children if getattr(node, "name", None) not in self._nodes]
                coming = [name for name in self._nodes if self._link_to.get(name) == link]
                children = (*staying, *(_moved(self._nodes.pop(name)) for name in coming))
                self._nodes[link] = structs.replace(fanout, children=children)

    def _split(self, placement: Placement) -> Example:
        """Splits an example into its values on this page, an annotation for each link, and the values `behind`."""
        here = placement.example.only([name for name in placement.example.names if name not in self._link_to])
        links, behind = {}, {}
        for link in dict.fromkeys(self._link_to.values()):
            names = [name for name in placement.example.names if self._link_to.get(name) == link]
            if names:
                behind[link] = replace(placement.example.only(names), near=())
            if detail_link := next((placement.found[name] for name in names if name in placement.found), None):
                links[link] = Annotation((Mark(detail_link.url, detail_link.node.tag),))
                self.followed.append(detail_link.url)
        return replace(here, labels=here.labels | links, behind=behind)

    async def _place_list(self, name: str, scopes: Sequence[Parent], examples: Sequence[Example]) -> list[Example]:
        node = self._nodes[name]
        inner = FanoutFinder(
            self.page_cache, node.children if isinstance(node, List) else (), self._depth, self._truncated
        )
        groups = [example.lists.get(name, ()) for example in examples]
        scoped_examples = [(scope, item) for scope, group in zip(scopes, groups, strict=True) for item in group]
        placed = iter(await inner.place(scoped_examples, scopes=scopes))
        listed = node if isinstance(node, List) else List(name=name, children=())
        self._nodes[name] = structs.replace(listed, children=inner.nodes)
        self.followed += inner.followed
        self.misplaced += inner.misplaced
        return [
            _with_items(example, name, [next(placed) for _ in group], inner.shared) if group else example
            for example, group in zip(examples, groups, strict=True)
        ]


def _with_items(example: Example, name: str, items: Sequence[Example], shared: Collection[str]) -> Example:
    """The `shared` fields move up from the items to the example that holds them."""
    labels = {field: annotation for item in items for field, annotation in item.labels.items() if field in shared}
    trimmed = tuple(item.only([field for field in item.names if field not in shared]) for item in items)
    return replace(example, labels=example.labels | labels, lists=example.lists | {name: trimmed})


def _moved(node: Element | List | Fanout) -> Element | List | Fanout:
    """A field that moves to another page keeps its key and type, but loses its rules."""
    return structs.replace(node, rules=())


def _has_exact_match(places: Sequence[Occurrence]) -> bool:
    return min(map(match_penalty, places)) == 0


def _is_coincidence(placement: Placement, name: str) -> bool:
    """Whether the record shows the value only amid other text, or only as an earlier field's value."""
    if name in placement.example.lists:
        return False
    earlier = placement.example.names[: placement.example.names.index(name)]
    taken = {place.start for other in earlier for place in placement.seen.get(other, ()) if not place.partial}
    is_shared = all(place.start in taken and place.runs and not place.partial for place in placement.seen[name])
    return is_shared or is_inside_snippet(placement.seen[name], placement.example, name)


def _describes_the_page(placement: Placement, name: str) -> bool:
    """Whether the value is text outside the list. Text in a control, such as a search filter, does not count."""
    if (
        placement.row is None
        or placement.row.node.parent is None
        or name in placement.example.lists
        or placement.link_search.had_fetch_failure
    ):
        return False
    container = placement.row.node.parent
    places = placement.on_the_page(name)
    if any(container.start <= place.start < container.end for place in places):
        return False
    texts = [place.node for place in places if place.runs and is_unique(placement.scope, place.node)]
    return any(not {node.name for node in text.lineage()} & _CONTROLS for text in texts)
