"""Finds the values of an example that belong to its record but stand outside the record's element.

They are in a heading above a run of records, in a cell that spans several rows, or in the other rows of a table
that has a record in each column. Each layout is recognised by structure, before any rule is learned.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from pagelet.learning.examples import Example
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.shapes.table_values import in_one_column, in_spanning_cells
from pagelet.learning.value_features import kind_of
from pagelet.page.data.nodes import is_item, path_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor
from pagelet.page.features import overlap, shape_of
from pagelet.page.semantics import EMPHASIS
from pagelet.page.table_grid import cells_of, colspan, enclosing
from pagelet.rules import Span

MAX_ANCHORS = 4  # Occurrences of the rarest value around which the others are looked for.
FOLLOWING = 3  # A value after the anchor counts as this many times further away, since headings come first.
MOSTLY_ITEMS, ONLY_ITEMS = 0.6, 0.85  # Shares of the groups' text that is in their headings and items.
SAME_SIZE = 0.75  # If this share of the groups has one size, the number of items is probably fixed.
ALIKE = 0.7

_GROUP_TAGS = frozenset({"section", "details", "fieldset", "table", "tbody"})
_DIGITS = re.compile(r"\d+")

TagPath = tuple[str, ...]
_Places = dict[str, Occurrence]
_Extent = tuple[int, int]
_FindItems = Callable[[Parent, ElementNode, Sequence[Occurrence]], list[_Extent]]


class OuterValues(NamedTuple):
    fields: frozenset[str] = frozenset()
    first_column: ElementNode | None = None  # If records are columns: the first record's cell in the example's top row.
    headings: Sequence[ElementNode] = ()  # The example's, outermost first.
    items: Sequence[_Extent] = ()  # The extents of the items under such headings on the example's page.
    outline: Outline | None = None  # Of that page.

    def has_heading(self, outline: Outline, span: Span) -> bool:
        """Whether this span of a page begins with a group's heading. One that only ends with it may be a record."""
        found = (node for own in self.headings for node in similar_headings(outline, own, self.outline or outline))
        first = outline.run_range(span.start, span.end).start
        inside = (node for node in found if span.opening <= node.tag < span.end)
        return any(outline.run_range(node.start, node.end).start == first for node in inside)

    def misfit(self, records: Sequence[Span]) -> float:
        """The share of the groups' items that are not among these records, plus that of records outside the groups."""
        if not self.outline or not records:
            return 0.0
        starts = [start for start, _ in self.items]
        single = (span for span in records if bisect_left(starts, span.end) - bisect_left(starts, span.opening) == 1)
        found = sum(not self.has_heading(self.outline, span) for span in single)
        around = self.outline.holder(min(self.headings[0].tag, starts[0]), self.items[-1][1])
        outside = sum(not around.start <= span.start <= around.end for span in records)
        return max(0.0, 1 - found / len(starts)) + outside / len(records)


def outer_values(
    parent: Parent, example: Example, seen: dict[str, list[Occurrence]], other_pages: Sequence[Parent] = ()
) -> OuterValues:
    """`seen` has each field's occurrences. `other_pages` may show several groups where this page has only one."""
    seen = {name: _best(places) for name, places in seen.items() if places}
    if len(seen) < 2 or example.rejected:
        return OuterValues()
    single = {name for name, annotation in example.labels.items() if not annotation.repeated}
    places = closest_places(seen)
    if any(path_of(place.node) for place in places.values()):
        return OuterValues(_in_outer_items(places, single))
    if column := in_one_column(places, seen):
        return OuterValues(*column)
    spanning = in_spanning_cells(places)
    rest = {name: place for name, place in places.items() if name not in spanning}
    found = _in_headings([parent, *other_pages], rest, single)
    return found._replace(fields=found.fields | spanning)


def _in_outer_items(places: _Places, single: set[str]) -> frozenset[str]:
    """In JSON or XML, the fields of a group whose items are the records, as opposed to a record that has a list.

    The items are the records if they have more of the example's values or, with as many, more values in all.
    """
    items = {name: [node for node in place.node.lineage() if is_item(node)] for name, place in places.items()}
    deepest = max((items[name] for name in places if name in single), key=len, default=[])
    if len(deepest) < 2:
        return frozenset()
    inner = {name for name in places if deepest[0] in items[name]}
    outer = frozenset(name for name in places if name not in inner and items[name][:1] and items[name][0] in deepest)
    sizes = [sum(getattr(child, "name", "") == "p" for child in item.children) for item in deepest[:2]]
    return outer if (len(inner), sizes[0]) > (len(places) - len(inner), sizes[1]) else frozenset()


def tag_path(node: ElementNode) -> TagPath:
    return tuple(ancestor.name for ancestor in node.lineage())


@lru_cache(8)
def nodes_by_path(outline: Outline) -> dict[TagPath, list[ElementNode]]:
    paths: dict[ElementNode | None, TagPath] = {outline.root: ("",)}
    found = defaultdict(list)
    for node in outline.nodes:
        paths[node] = (node.name, *paths[node.parent])
        found[paths[node]].append(node)
    return found


def peers_of(container: ElementNode, columns: Sequence[Sequence[list[ElementNode]]]) -> set[ElementNode]:
    """The elements at the container's depth that are in more than half of the columns, which are lists of lineages."""
    depth = len(tag_path(container))
    votes = Counter(peer for column in columns for peer in {ancestors[-depth] for ancestors in column})
    return {peer for peer, count in votes.items() if 2 * count > len(columns)}


def wrappers(outline: Outline, node: ElementNode) -> list[ElementNode]:
    """The element, and its ancestors that add no text."""
    runs = outline.run_range(node.start, node.end)
    same = (above for above in node.lineage(outline.root) if outline.run_range(above.start, above.end) == runs)
    return list(same) or [node]


@lru_cache(64)
def similar_headings(outline: Outline, heading: ElementNode, home: Outline) -> list[ElementNode]:
    """The page's elements that are built like this heading, which is on the page `home`."""
    by_class, any_class = (_built_like(home, heading, home, count) for count in (1, 0))
    # Each heading may have a class of its own, such as its group's name. Headings with nothing between are two levels.
    classes = {tuple(name for wrapper in wrappers(home, node) for name in wrapper.classes) for node in any_class}
    if len(by_class) == 1 < len(any_class) == len(classes) and all(_gaps(home, any_class)):
        return _built_like(outline, heading, home, 0)
    # A heading may be one of the list's own items, with a further class.
    is_an_item = len(by_class) > 2 and not any(_gaps(home, by_class))
    return _built_like(outline, heading, home, None if is_an_item else 1)


def _gaps(outline: Outline, nodes: Sequence[ElementNode]) -> list[int]:
    """The number of texts between each element and the next."""
    texts = (outline.run_range(node.start, node.end) for node in nodes)
    return [second.start - first.stop for first, second in pairwise(texts)]


def _built_like(outline: Outline, heading: ElementNode, home: Outline, classes: int | None) -> list[ElementNode]:
    """`classes` is how many of an element's classes must be the heading's, or None for all."""

    def form(page: Outline, node: ElementNode) -> list[tuple[str, object, bool]]:
        return [(up.name, (up.classes[:classes], bool(up.classes)), colspan(up) > 1) for up in wrappers(page, node)]

    wanted = form(home, heading)
    forms = ((node, form(outline, node)) for node in nodes_by_path(outline).get(tag_path(heading), ()))
    # A heading's parent may hold nothing else by chance, so the wrappers that only one of the two has are ignored.
    return [
        node
        for node, own in forms
        if own[: len(wanted)] == wanted[: len(own)] and (wanted[-1][0] != "tr" or own[-1][0] == "tr")
        if column_of(node) == column_of(heading)
    ]


def column_of(node: ElementNode) -> int | None:
    """The position of a cell in its row. A group's name may stand first among column headings, or beside its list."""
    return cells_of(node.parent).index(node) if node.parent and node.name in ("td", "th") else None


def _kind(node: ElementNode) -> tuple[TagPath, str]:
    return tag_path(node), _first_class(node)


def _first_class(node: ElementNode) -> str:
    return _DIGITS.sub("", next(iter(node.classes), ""))


def _best(places: list[Occurrence]) -> list[Occurrence]:
    shown = [place for place in places if place.runs and place.node.name not in ("title", "option")]
    # A part of another record's value, as 980 is of 1,980, is no occurrence. A part of a heading may be one.
    alike = {tag_path(place.node) for place in shown if not place.partial}
    return [place for place in shown if not place.partial or tag_path(place.node) not in alike] or places


def closest_places(seen: dict[str, list[Occurrence]]) -> _Places:
    """The occurrences, one of each value, that are closest together. They are in page order."""

    def nearest(places: list[Occurrence], anchor: Occurrence) -> Occurrence:
        return min(places, key=lambda place: max(anchor.start - place.start, FOLLOWING * (place.start - anchor.start)))

    anchors = min(reversed(seen.values()), key=len)[:MAX_ANCHORS]
    sets = [
        sorted(((name, nearest(places, anchor)) for name, places in seen.items()), key=lambda pair: pair[1].start)
        for anchor in anchors
    ]
    return dict(min(sets, key=lambda pairs: pairs[-1][1].start - pairs[0][1].start))


def _in_headings(pages: Sequence[Parent], places: _Places, single: set[str]) -> OuterValues:
    """The fields before the innermost item, if several items follow one heading."""
    names, outline = list(places), pages[0].outline
    for cut in range(len(names) - 1, 0, -1):
        outer, inner = [places[name] for name in names[:cut]], [places[name] for name in names[cut:] if name in single]
        if inner and names[cut - 1] in single and all(_may_head(outline, place, inner) for place in outer):
            layouts = (_Groups(pages, outer[-1].node, inner, find) for find in (_element_items, _run_items))
            if groups := next((groups for groups in layouts if groups.are_plain()), None):
                headings = [place.node for place in outer]
                return OuterValues(frozenset(names[:cut]), None, headings, groups.example_items, outline)
    return OuterValues()


def _may_head(outline: Outline, place: Occurrence, inner: Sequence[Occurrence]) -> bool:
    """Whether the value is apart from the inner ones, and the nearest of its kind before them."""
    node, first = place.node, inner[0]
    if any(other.node is node for other in inner) or _is_a_data_cell(outline, enclosing(node, "td", "th"), inner):
        return False
    return not any(node.tag < other.tag < first.start for other in similar_headings(outline, node, outline))


def _is_a_data_cell(outline: Outline, cell: ElementNode | None, inner: Sequence[Occurrence]) -> bool:
    """Whether the cell is one of a record's. That beside a cell with all the inner values may name their group."""
    if cell is None or (row := cell.parent) is None:
        return False
    if row not in inner[0].node.lineage():
        like = (other for other in cells_of(row) if other.name == "td" and kind_of(other) == kind_of(cell))
        return sum(bool(outline.run_range(other.start, other.end)) for other in like) > 1
    cells = [enclosing(place.node, "td", "th") for place in inner]
    return cells[0] in cells_of(row) and cells[0] is not cell and (len(cells) == 1 or len(set(cells)) > 1)


def _element_items(page: Parent, heading: ElementNode, inner: Sequence[Occurrence]) -> list[_Extent]:
    """Items that are one element each: those at the example's tag path, with an element for most of its values."""
    core = reduce(common_ancestor, (place.node for place in inner))
    if core.tag <= heading.tag:
        return []
    paths, by_path = {tag_path(place.node) for place in inner}, nodes_by_path(page.outline)
    peers = peers_of(core, [[list(node.lineage()) for node in by_path.get(path, ())] for path in paths])
    return sorted((peer.tag, peer.end) for peer in peers)


def _run_items(page: Parent, heading: ElementNode, inner: Sequence[Occurrence]) -> list[_Extent]:
    """Items that are runs of siblings, such as `dt` and `dd`: the example's first and last kind of element, in turn."""
    first, last = inner[0].node, inner[-1].node
    if last is first.parent and inner[0].runs and inner[-1].runs:  # The last value is bare text.
        texts = inner[-1].runs[1].index - inner[0].runs[0].index
        leaders = [(node, page.outline.run_range(node.start, node.end).start + texts) for node in _peers(page, first)]
        return [
            (node.tag, run.end) for node, index in leaders if (run := page.run(index)) and run.parent is node.parent
        ]
    if first is last.parent and inner[0].runs and inner[-1].runs:  # The first value is.
        texts = inner[-1].runs[0].index - inner[0].runs[0].index
        closers = [(node, page.outline.run_range(node.start, node.end).start - texts) for node in _peers(page, last)]
        return [
            (run.start, node.end) for node, index in closers if (run := page.run(index)) and run.parent is node.parent
        ]
    if _kind(first) == _kind(last) or first in last.lineage():
        return []
    top = common_ancestor(first, last)
    if last is not top and len(set(map(_kind, branches := [[*node.lineage(top)][-1] for node in (first, last)]))) > 1:
        first, last = branches
    starts, ends = _peers(page, first), _peers(page, last)
    items = []
    for start, following in zip(starts, [*(peer.tag for peer in starts[1:]), page.span.end], strict=False):
        index = bisect_left(ends, start.end, key=lambda peer: peer.tag)
        if index < len(ends) and ends[index].tag < following:
            items.append((start.tag, ends[index].end))
    return items


def _peers(page: Parent, node: ElementNode) -> list[ElementNode]:
    alike = nodes_by_path(page.outline).get(tag_path(node), ())
    return [peer for peer in alike if _first_class(peer) == _first_class(node)]


class _Groups:
    """The items under each heading that is like the example's, on all the pages."""

    def __init__(
        self, pages: Sequence[Parent], heading: ElementNode, inner: Sequence[Occurrence], find: _FindItems
    ) -> None:
        self._heading, self._inner, self._home = heading, inner, pages[0].outline
        self._sizes: list[int] = []
        self._most_headings = self._in_items = self._in_groups = 0
        self.example_items: list[_Extent] = []  # On the example's page. It is empty unless the example is one.
        for page in pages:
            self._add(page, find(page, heading, inner))
            if not self.example_items:
                break

    def _add(self, page: Parent, items: list[_Extent]) -> None:
        outline = page.outline
        headings = [node for node in similar_headings(outline, self._heading, self._home) if page.holds(node)]
        tags = [node.tag for node in headings]
        # A heading reaches no further than the element that it shares with its items, as a badge stays in its card.
        height = len(list(self._heading.lineage(common_ancestor(self._heading, self._inner[0].node))))
        reach = [min(list(node.lineage())[height].end, page.span.end) for node in headings]
        items = [
            (start, end)
            for start, end in items
            if 0 < (after := bisect_left(tags, start)) == bisect_left(tags, end) and start < reach[after - 1]
        ]
        if not items:
            return
        if outline is self._home and any(start <= self._inner[0].start <= end for start, end in items):
            self.example_items = items
        sizes = Counter(bisect_right(tags, start) - 1 for start, _ in items)
        self._sizes += sizes.values()
        self._most_headings = max(self._most_headings, len(sizes))
        inside = {index for start, end in items for index in outline.run_range(start, end)}
        inside.update(outline.run_range(headings[index].start, headings[index].end).start for index in sizes)
        runs = outline.runs_in(tags[min(sizes)], items[-1][1])
        counts = Counter(run.text for run in runs)
        # Labels and column headings, which each group repeats, are no evidence either way.
        others = [run for run in runs if run.index not in inside and counts[run.text] < 2]
        self._in_items += len(inside)
        self._in_groups += len(inside) + len(others)

    def are_plain(self) -> bool:
        """Whether these are groups of records, rather than records that each repeat some part."""
        shown = [place.node for place in self._inner if place.runs]
        # A link on a text is no further value.
        links = [place.node for place in self._inner if not place.runs and place.node.name == "a"]
        has_several_values = len(shown) + sum(all(link not in node.lineage() for node in shown) for link in links) > 1
        if not self.example_items or sum(self._sizes) <= (1 if has_several_values else 1.24) * len(self._sizes):
            return False
        is_row = wrappers(self._home, self._heading)[-1].name in ("tr", "li")
        if self._most_headings < 2 and not (is_row and self._shares_a_list()):
            return False
        varies = max(Counter(self._sizes).values()) < SAME_SIZE * len(self._sizes)
        share = self._in_items / self._in_groups
        # Parts of a record, such as its lines of facts, come in equal numbers and differ from one another.
        if not varies and self._likeness() < ALIKE:
            return False
        if has_several_values:
            return share >= (MOSTLY_ITEMS if varies else ONLY_ITEMS)
        # One value could as well be a paragraph of the heading's own record.
        node = next(node for node in self._inner[0].node.lineage() if node.name not in EMPHASIS)
        return (
            share >= ONLY_ITEMS
            and (varies or is_row or self._are_own_links())
            and node.name != "p"
            and not self._may_be_a_card()
        )

    def _are_own_links(self) -> bool:
        """Whether the items are links that all differ, unlike a card's tags or buttons, under a plain heading."""
        texts = {" ".join(run.text for run in self._home.runs_in(*item)) for item in self.example_items}
        is_linked = enclosing(self._inner[0].node, "a") and not enclosing(self._heading, "a")
        return bool(is_linked) and len(texts) == len(self.example_items)

    def _may_be_a_card(self) -> bool:
        """Whether the heading and its items have an element to themselves, as a record with several tags has."""
        value = self._inner[0].node
        scope = common_ancestor(self._heading, value)
        headings = similar_headings(self._home, self._heading, self._home)
        if scope.name in _GROUP_TAGS or sum(scope.tag <= node.tag < scope.end for node in headings) > 1:
            return False
        is_list_of_links = enclosing(value, "a") and not enclosing(self._heading, "a")
        return len(headings) > 1 and not is_list_of_links

    def _likeness(self) -> float:
        """How closely the items resemble the example's, in their elements and in the shapes of their texts."""

        def features(start: int, end: int) -> frozenset[str]:
            texts = enumerate(shape_of(run.text) for run in self._home.runs_in(start, end))
            kinds = {_DIGITS.sub("", kind_of(node)) for node in self._home.nodes_in(start + 1, end)}
            return frozenset(kinds | {f"{index} {part}" for index, shape in texts for part in shape})

        own = next(features(start, end) for start, end in self.example_items if start <= self._inner[0].start <= end)
        return fmean(overlap(own, features(*item)) for item in self.example_items[:40])

    def _shares_a_list(self) -> bool:
        return enclosing(self._heading, "table", "ul", "ol") is enclosing(self._inner[0].node, "table", "ul", "ol")
