"""Finds which page each field is on: in the record, or behind one of its links. That gives the catalog its fanouts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.fuzzy_match import respelled
from pagelet.learning.hierarchy import FANOUT, by_name
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.parents import Parent
from pagelet.learning.record_regions import OccurrencesByField, SiblingGroup, match_penalty, occurrences_by_field
from pagelet.teaching.detail_links import DetailLink, Found, LinkSearch, is_inside_snippet
from pagelet.teaching.example_region import is_unique, record_row
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Element, Fanout, List, Node, fields

_CONTROLS = frozenset({"a", "button", "label", "option"})


@dataclass(eq=False)
class Placement:
    """What is known of one example."""

    scope: Parent  # The page, or the outer record, that it is somewhere in.
    example: Example
    seeker: LinkSearch
    row: SiblingGroup | None
    seen: OccurrencesByField  # In the record itself.
    found: Found = field(default_factory=dict)

    @property
    def record(self) -> Parent:
        return Parent(self.scope.outline, self.row.span) if self.row else self.scope

    @property
    def valued(self) -> list[str]:
        """The fields that it gives a value for, and does not only call absent or wrong."""
        return [name for name in self.example.names if self.example.only([name]).marks()]

    def valued_among(self, names: Collection[str]) -> list[str]:
        return [name for name in self.valued if name in names]

    def on_the_page(self, name: str) -> list[Occurrence]:
        """Where a field's value is, in the record or outside it."""
        return occurrences_by_field(self.scope, self.example.only([name])).get(name, [])


class FanoutFinder:
    """Places the examples of one catalog node. A field is in one place for all of them."""

    def __init__(
        self, page_cache: PageCache, base: Sequence[Node], depth: int, cut_short: Collection[str] = ()
    ) -> None:
        self.page_cache = page_cache
        self.followed: list[str] = []
        self.strays: list[str] = []  # Fields whose value is in the list, but not in what looks like its record.
        self.shared: list[str] = []  # Fields whose value is outside the list, and so describes the whole page.
        self._depth = depth  # How many more links may be followed.
        self._cut_short = cut_short
        self._nodes = by_name(base)
        self._link_to = {
            child.name: link
            for link, node in self._nodes.items()
            if isinstance(node, Fanout)
            for child in fields(node.children)
        }

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The base, with each field where the examples showed it to be."""
        return tuple(self._nodes.values())

    async def place(self, told: Sequence[tuple[Parent, Example]], *, as_items: bool = False) -> list[Example]:
        """The examples in the page's spelling, each with the links to follow and what is `behind` them."""
        placements = [self._look(scope, example, as_items) for scope, example in told]
        needed, hoped = self._wanted_behind(placements)
        for one in placements:
            await self._seek(one, needed, hoped)
        names = list(dict.fromkeys(name for one in placements for name in one.example.names))
        for name in names:
            if showing := [one for one in placements if name in one.valued]:
                self._settle(name, showing)
        self._add_own_nodes(names, {name for one in placements for name in one.example.lists})
        self._update_fanouts()
        examples = [self._split(one) for one in placements]
        for name in dict.fromkeys(name for example in examples for name in example.lists):
            examples = await self._place_list(name, [one.record for one in placements], examples)
        return [respelled(one.scope, example) for one, example in zip(placements, examples, strict=True)]

    def _look(self, scope: Parent, example: Example, as_items: bool) -> Placement:
        seeker, seen = LinkSearch(self.page_cache, example), occurrences_by_field(scope, example)
        for name, items in example.lists.items():  # An item may show no more here than its link.
            if name not in seen and (pin := occurrences_by_field(scope, Example(near=items[0].near))):
                seen[name] = pin["_near"]
        if as_items and not seen:
            raise seeker.not_found(scope, example.clues()[0][0])
        row = record_row(scope, seen) if as_items else None
        return Placement(scope, example, seeker, row, row.sights if row else seen)

    def _wanted_behind(self, placements: Sequence[Placement]) -> tuple[set[str], set[str]]:
        """The fields that must be behind a link, and those that are better read there."""
        pairs = [(one, name) for one in placements for name in one.valued]
        needed = {name for one, name in pairs if name in self._link_to or name not in one.seen}
        hoped = {
            name
            for one, name in pairs
            if name not in needed and (name in self._cut_short or (name not in self._nodes and _by_chance(one, name)))
        }
        return needed, hoped

    async def _seek(self, one: Placement, needed: set[str], hoped: set[str]) -> None:
        one.found = await one.seeker.seek(one.record, one.valued_among(needed), one.valued_among(hoped), self._depth)
        # Once a page is fetched anyway, a value is better read where it stands alone. One stays, to mark the record.
        left = one.valued_among(one.seen.keys() - one.found.keys())
        obscure = [name for name in left if name not in self._nodes and not _stands_alone(one.seen[name])]
        if one.found and obscure and obscure != left:
            door = next(iter(one.found.values()))
            there = await one.seeker.sights(door, one.record, obscure)
            one.found |= {name: door for name, places in there.items() if _stands_alone(places)}

    def _settle(self, name: str, placements: Sequence[Placement]) -> None:
        """A field is behind a link if every example found it there. Otherwise it must be on the page."""
        not_behind = [one for one in placements if name not in one.found]
        if not not_behind:
            self._link_to.setdefault(name, self._link_for(placements[0], placements[0].found[name]))
            return
        self._link_to.pop(name, None)
        outside = [one for one in placements if name not in one.seen]
        if not outside:
            return
        nowhere = [one for one in not_behind if one in outside and not one.on_the_page(name)]
        if nowhere or len(not_behind) < len(placements):
            blamed = (nowhere or not_behind)[0]
            raise blamed.seeker.not_found(blamed.scope, name)
        is_shared = len(outside) == len(placements) and all(_describes_the_page(one, name) for one in outside)
        (self.shared if is_shared else self.strays).append(name)

    def _link_for(self, one: Placement, door: DetailLink) -> str:
        """The fanout that this door already stands for, or a new one."""
        for name, other in one.found.items():
            if other == door and name in self._link_to:
                return self._link_to[name]
        links = {*self._link_to.values(), *(name for name in self._nodes if name.startswith(FANOUT))}
        return f"{FANOUT}{len(links)}"

    def _add_own_nodes(self, names: Sequence[str], lists: Collection[str]) -> None:
        """For the fields that are on this page and have no node here yet."""
        known = {node.name: node for node in fields(self.nodes)}
        for name in names:
            if name not in (*self._link_to, *self.shared, *self._nodes):
                blank = List(name=name, children=()) if name in lists else Element(name=name)
                self._nodes[name] = _moved(known.get(name, blank))

    def _update_fanouts(self) -> None:
        """Each loses the fields that turned out to be on this page, and gains those that turned out not to be."""
        for link in dict.fromkeys([*self._nodes, *self._link_to.values()]):
            fanout = self._nodes.get(link, Fanout(children=()))
            if link.startswith(FANOUT) and isinstance(fanout, Fanout):
                staying = [node for node in fanout.children if getattr(node, "name", None) not in self._nodes]
                coming = [name for name in self._nodes if self._link_to.get(name) == link]
                children = (*staying, *(_moved(self._nodes.pop(name)) for name in coming))
                self._nodes[link] = structs.replace(fanout, children=children)

    def _split(self, one: Placement) -> Example:
        """Its values on this page, a label for each link, and the rest `behind` those."""
        here = one.example.only([name for name in one.example.names if name not in self._link_to])
        links, behind = {}, {}
        for link in dict.fromkeys(self._link_to.values()):
            names = [name for name in one.example.names if self._link_to.get(name) == link]
            if names:
                behind[link] = replace(one.example.only(names), near=())
            if door := next((one.found[name] for name in names if name in one.found), None):
                links[link] = Annotation((Mark(door.url, door.node.tag),))
                self.followed.append(door.url)
        return replace(here, labels=here.labels | links, behind=behind)

    async def _place_list(self, name: str, scopes: Sequence[Parent], examples: Sequence[Example]) -> list[Example]:
        node = self._nodes[name]
        inner = FanoutFinder(
            self.page_cache, node.children if isinstance(node, List) else (), self._depth, self._cut_short
        )
        groups = [one.lists.get(name, ()) for one in examples]
        told = [(scope, item) for scope, group in zip(scopes, groups, strict=True) for item in group]
        placed = iter(await inner.place(told, as_items=True))
        listed = node if isinstance(node, List) else List(name=name, children=())
        self._nodes[name] = structs.replace(listed, children=inner.nodes)
        self.followed += inner.followed
        self.strays += inner.strays
        return [
            _with_items(example, name, [next(placed) for _ in group], inner.shared) if group else example
            for example, group in zip(examples, groups, strict=True)
        ]


def _with_items(example: Example, name: str, items: Sequence[Example], shared: Collection[str]) -> Example:
    """The `shared` fields move up from the items to the example that holds them."""
    labels = {field: label for item in items for field, label in item.labels.items() if field in shared}
    own = tuple(item.only([field for field in item.names if field not in shared]) for item in items)
    return replace(example, labels=example.labels | labels, lists=example.lists | {name: own})


def _moved(node: Element | List | Fanout) -> Element | List | Fanout:
    """On another page, a field keeps its key and its type, but not its rules."""
    return structs.replace(node, rules=())


def _stands_alone(places: Sequence[Occurrence]) -> bool:
    return min(map(match_penalty, places)) == 0


def _by_chance(one: Placement, name: str) -> bool:
    """Whether the record shows the value only amid other text, or only as an earlier field's value."""
    if name in one.example.lists:
        return False
    earlier = one.example.names[: one.example.names.index(name)]
    taken = {place.start for other in earlier for place in one.seen.get(other, ()) if not place.partial}
    borrowed = all(place.start in taken and place.runs and not place.partial for place in one.seen[name])
    return borrowed or is_inside_snippet(one.seen[name], one.example, name)


def _describes_the_page(one: Placement, name: str) -> bool:
    """Whether the value is text outside the list. A search filter may show it too, and then proves nothing."""
    if one.row is None or one.row.node.parent is None or name in one.example.lists or one.seeker.met_a_failure:
        return False
    holder = one.row.node.parent
    places = one.on_the_page(name)
    if any(holder.start <= place.start < holder.end for place in places):
        return False
    texts = [place.node for place in places if place.runs and is_unique(one.scope, place.node)]
    return any(not {node.name for node in text.lineage()} & _CONTROLS for text in texts)
