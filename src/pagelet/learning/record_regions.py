"""Locates an example record before any rule is learned, for typed examples, clicks and repair alike.

A record that is one element is found by a similar sibling, which takes no search of the page. Any other is found as a
region: the tag paths of its values repeat, or the parts that follow it are built like it.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from pagelet.learning.examples import Example
from pagelet.learning.fuzzy_match import spelling
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.learning.record_similarity import ExampleRecord, adjoin, structure_of
from pagelet.learning.shapes.item_columns import in_other_columns
from pagelet.learning.shapes.outer_values import closest_places, nodes_by_path, outer_values, peers_of, tag_path
from pagelet.learning.shapes.sibling_runs import divisions, like_containers, title_of
from pagelet.learning.value_features import names_of
from pagelet.page.data.nodes import is_item, path_of
from pagelet.page.element_tree import ElementNode, common_ancestor, elements_in, unclosed_run_around
from pagelet.page.features import overlap
from pagelet.rules import Span

MAX_CORES = 3
MAX_ANCHORS = 30
MAX_OCCURRENCES = 25
MAX_LEVELS = 9
NEAR_SIBLINGS, FAR_SIBLINGS = 8, 30  # In each direction: to compare, and to search for a label.
MIN_SIMILARITY = 0.55  # The share of their parts that two records have in common, at least.
MOST_UNEQUAL = 0.4  # The relative difference in the number of texts of two like lines.
MAX_DESCRIPTIONS = 3  # Of one term, on average.
MOST_FIELDS = 0.5  # A peer has more of the values than this. It may have fewer of a repeated one.
MAX_COMPARED = 150  # Peers, to tell whether they stand in columns.
MIN_PEERS = 3  # Peers that a region needs to be preferred to a sibling group.
MAX_VISIBLE = 10  # Visible occurrences to consider for one value.
MAX_ANCESTORS = 12  # Ancestors of a value to consider as its record.
_INVISIBLE_TAGS = frozenset({"script", "meta", "link", "title", "option"})

OccurrencesByField = dict[str, list[Occurrence]]
"""For each field whose values are all there, the occurrences of its first."""


class ExampleLocation:
    """One example item, with every occurrence of each of its values in the parent that has this index."""

    def __init__(self, index: int, parent: Parent, example: Example, outer: Collection[str] = ()) -> None:
        """The `outer` fields stand outside the item, so they do not help to find it."""
        self.index = index
        self.parent = parent
        self.example = example
        marks = example.only(set(example.names) - set(outer)).locating_texts() or example.locating_texts()
        # An inner list may be empty, so its fields together weigh no more than one of the record's own.
        lists = {field: name for name in example.lists for field, _ in example.only([name]).marks() if example.labels}
        self._fields = [name if name in example.labels else lists.get(name, name) for name, _ in marks]
        self.places = [sorted(occurrences(parent, mark), key=lambda place: place.start) for _, mark in marks]

    def _within(self, start: int, end: int) -> list[list[Occurrence]] | None:
        """Each value's occurrences in this range, or None if a value has none there."""
        found = []
        for places in self.places:
            first, stop = (bisect_left(places, at, key=lambda place: place.start) for at in (start, end))
            if first == stop:
                return None
            found.append(places[first:stop])
        return found

    def cores(self) -> list[tuple[ElementNode, int]]:
        """The smallest elements that hold all the values, each with the offset of the rarest value in it."""
        found: dict[ElementNode, int] = {}
        for anchor in min(self.places, key=len, default=[])[:MAX_ANCHORS]:
            ancestors = [*anchor.node.lineage(self.parent.node), self.parent.node]
            if core := next((node for node in ancestors if self._within(node.tag, max(node.end, node.start))), None):
                found.setdefault(core, anchor.start)
        return sorted(
            found.items(), key=lambda pair: self._range_penalty(pair[0].tag, max(pair[0].end, pair[0].start))
        )[:MAX_CORES]

    def _range_penalty(self, start: int, end: int) -> tuple[int, int]:
        """A sort key: a range with exact matches that are close together is more likely the record."""
        found = self._within(start, end) or []
        return sum(min(map(match_penalty, places)) for places in found), (end - start).bit_length()

    def owner(self, items: Sequence[Span]) -> Span | None:
        """The item that holds all the values."""
        holding = [item for item in items if self._within(item.opening, item.end)]
        return min(holding, key=lambda item: self._range_penalty(item.opening, item.end)[0], default=None)

    def is_same_record(self, other: "ExampleLocation", item: Span) -> bool:
        """Whether two examples in one item can be about the same record, as two rounds of examples may be."""
        mine, theirs = (
            {name: mark.text for name, mark in reversed(location.example.locating_texts())}
            for location in (self, other)
        )
        shared = [mine[name] == theirs[name] for name in mine if name in theirs and name != "_near"]
        smallest = min((core.end - core.start for location in (self, other) for core, _ in location.cores()), default=0)
        return 2 * sum(shared) > len(shared) or (not shared and item.end - item.start < 50 * max(smallest, 200))

    def value_nodes(self, item: Span) -> list[ElementNode]:
        """The element that shows each field in this item."""
        nodes: dict[str, ElementNode] = {}
        for name, places in zip(self._fields, self._within(item.opening, item.end) or [], strict=False):
            nodes.setdefault(name, min(places, key=match_penalty).node)
        return list(nodes.values())


def match_penalty(place: Occurrence) -> int:
    """0 for a whole visible text or a link. Partial and hidden occurrences get more."""
    return place.partial + (not place.runs and place.reading[-1].verb != "Link")


class SiblingGroup(NamedTuple):
    """An element that has a similar sibling, with whatever follows it up to that sibling."""

    node: ElementNode
    span: Span
    occurrences: OccurrencesByField


def occurrences_by_field(parent: Parent, example: Example) -> OccurrencesByField:
    found: OccurrencesByField = {}
    for name in example.names:
        given = example.lists[name][:1] if name in example.lists else [example.only([name])]
        marks = [spelling(parent, mark) for first in given for _, mark in first.marks()]
        # A list's items may have fields behind their own links.
        if any(marks) and (all(marks) or name in example.lists):
            found[name] = occurrences(parent, next(filter(None, marks)))
    for name, mark in example.locating_texts() if not found or example.near else ():
        if (name == "_near" or not example.marks()) and (spelled := spelling(parent, mark)):
            found[name] = occurrences(parent, spelled)
    return found


def sibling_group_of(parent: Parent, seen: OccurrencesByField) -> SiblingGroup | None:
    """The group that shows the most of the values. Ties go to the one that is most like a list item."""
    nodes = dict.fromkeys(
        _term_of(holder)
        for places in seen.values()
        for place in sorted(places, key=match_penalty)[:MAX_OCCURRENCES]
        for holder in list(place.node.lineage(parent.node))[:MAX_LEVELS]
    )

    def match_quality(inside: OccurrencesByField) -> float:
        return sum(1 / (1 + min(map(match_penalty, places))) for places in inside.values())

    # An item of a JSON or XML list needs no similar sibling.
    if parent.page.document is not None and (
        items := [_between(node, node.tag, node.end, seen) for node in filter(is_item, nodes)]
    ):
        return max(items, key=lambda row: (match_quality(row.occurrences), _is_innermost(row, items)))
    rows = [row for node in nodes if not path_of(node) and (row := _row_at(parent, node, seen))]
    return max(rows, key=lambda row: (match_quality(row.occurrences), _list_item_score(row)), default=None)


def _term_of(node: ElementNode) -> ElementNode:
    """For a `dd`, the `dt` with which its record begins, unless each `dt` heads a list. Else the element itself."""
    siblings = elements_in(node.parent) if node.parent and node.name == "dd" else []
    terms = [term for term in siblings if term.name == "dt"]
    is_regular = len(terms) > 1 and len(siblings) <= (1 + MAX_DESCRIPTIONS) * len(terms)
    return next((term for term in reversed(terms) if term.tag < node.tag and is_regular), node)


def _is_innermost(row: SiblingGroup, rows: Sequence[SiblingGroup]) -> bool:
    inner = (other for other in rows if row.node.tag < other.node.tag < row.node.end)
    return all(len(other.occurrences) < len(row.occurrences) for other in inner)


def _list_item_score(row: SiblingGroup) -> int:
    """The number of its like siblings, weighted by its size. A record's parts have siblings too, but are shorter."""
    return len(_namesakes(row.node)) * (row.span.end - row.node.tag).bit_length() ** 2


def _namesakes(node: ElementNode) -> list[ElementNode]:
    """The element and its siblings of the same name."""
    return [child for child in elements_in(node.parent) if child.name == node.name] if node.parent else [node]


def _row_at(parent: Parent, node: ElementNode, seen: OccurrencesByField) -> SiblingGroup | None:
    if node.name in ("td", "th") and len(parent.outline.run_range(node.start, node.end)) < 2:
        return None  # A cell is a record only in a grid of cards.
    siblings = _namesakes(node)
    index = siblings.index(node)
    near = (*siblings[index + 1 :][:NEAR_SIBLINGS], *siblings[:index][::-1][:NEAR_SIBLINGS])
    if (peer := next((other for other in near if _are_similar(parent, node, other)), None)) is None:
        return None
    # The last row extends at most a few times as far as the one before it did.
    end = peer.tag if peer.tag > node.tag else min((node.parent or node).end, node.end + 3 * (node.tag - peer.tag))
    return _between(node, node.tag, end, seen)


def _between(node: ElementNode, start: int, end: int, seen: OccurrencesByField) -> SiblingGroup:
    inside = {name: [place for place in places if start <= place.start < end] for name, places in seen.items()}
    return SiblingGroup(node, Span(-1, start, end), {name: at for name, at in inside.items() if at})


def _are_similar(parent: Parent, element: ElementNode, other: ElementNode) -> bool:
    sizes = sorted(node.end - node.tag for node in (element, other))
    if sizes[1] > 5 * sizes[0] + 200 or not parent.outline.run_range(other.start, other.end):
        return False
    first, second = (structure_of(Parent(parent.outline, Span.of_element(node))) for node in (element, other))
    return overlap(first.parts, second.parts) >= MIN_SIMILARITY


class RecordRegion(NamedTuple):
    """A part of the page that contains some of the values, and the parts that are built like it."""

    node: ElementNode  # Its element or, for a run of siblings, one that begins such a run.
    span: Span
    places: list[Occurrence]
    peers: list[Span]  # In page order, with itself.


def record_row(
    page: Parent, example: Example, seen: OccurrencesByField, other_pages: Sequence[Parent] = ()
) -> SiblingGroup | None:
    """The example's record. Its occurrences include those of the values that it has from a heading or another row."""
    outer = outer_values(page, example, seen, other_pages)
    own = {name: places for name, places in seen.items() if name not in outer.fields}
    row = _column_cell(own, outer.first_column) if outer.first_column else _own_row(page, own)
    return row and row._replace(occurrences=row.occurrences | {name: seen[name] for name in outer.fields})


def _column_cell(seen: OccurrencesByField, first: ElementNode) -> SiblingGroup | None:
    cells = (node for places in seen.values() for place in places for node in place.node.lineage())
    cell = next((node for node in cells if node.parent is first.parent), None)
    return SiblingGroup(cell, Span(-1, cell.tag, cell.end), seen) if cell else None


def _own_row(page: Parent, seen: OccurrencesByField) -> SiblingGroup | None:
    """The record among similar siblings, unless a repeating region contains more of the values."""
    row = sibling_group_of(page, seen)
    if page.page.is_document or (row and len(row.occurrences) == len(seen)):
        return row
    region = best_region(page, visible_occurrences(seen))
    if region is None or len(region.peers) < MIN_PEERS or (row and len(row.occurrences) >= len(region.places)):
        return row
    return _between(region.node, region.span.opening, region.span.end, seen)


def best_region(page: Parent, seen: OccurrencesByField) -> RecordRegion | None:
    """The repeating part with the most values, then the most peers, then the largest."""
    contents: defaultdict[ElementNode, dict[str, Occurrence]] = defaultdict(dict)
    for name, places in seen.items():
        for place in places:
            for container in list(place.node.lineage())[:MAX_ANCESTORS]:
                contents[container].setdefault(name, place)
    columns = {place: _column(page, place.node) for places in seen.values() for place in places}
    regions = []
    for container, found in contents.items():
        peers = peers_of(container, [columns[place] for place in found.values()])
        regions.append(
            RecordRegion(container, Span.of_element(container), [*found.values()], sorted(map(Span.of_element, peers)))
        )
    if len(seen) > 1:
        regions += _adjoining_regions(page, [*closest_places(seen).values()])
    regions = [region for region in regions if len(region.peers) > 1]
    regions.sort(key=lambda region: (-len(region.places), -len(region.peers), region.span.opening - region.span.end))
    rows = (region for region in regions if len(seen) == 1 and len(region.peers) >= MIN_PEERS)
    return next(chain((row for row in rows if not _is_a_field(page, row)), regions), None)


def _is_a_field(page: Parent, region: RecordRegion) -> bool:
    """Whether its peers are the other fields of its record, as the cells of a row are."""
    peers = [Parent(page.outline, span) for span in region.peers[:MAX_COMPARED]]
    return bool(in_other_columns(Parent(page.outline, region.span), peers))


def _adjoining_regions(page: Parent, places: list[Occurrence]) -> Iterator[RecordRegion]:
    """Records that share no tag path, but follow each other: lines, a lead story and the rest, or nested replies."""
    core = reduce(common_ancestor, (place.node for place in places))
    runs = ((cuts[0], _runs_from(page, core, cuts)) for cuts in divisions(page.outline, core, places[0].start) if cuts)
    for node, spans in (*runs, *(_like_elements(page, node) for node in islice(core.lineage(), 2))):
        own = next((at for at, span in enumerate(spans) if span.opening <= places[0].start < span.end), None)
        if own is None or places[-1].end > spans[own].end:
            continue
        example = ExampleRecord(Parent(page.outline, spans[own]), [place.node for place in places])
        peers = [spans[own]]
        for span in (*spans[own + 1 :][:FAR_SIBLINGS], *spans[:own][::-1][:FAR_SIBLINGS]):
            scored = example.compare(structure_of(Parent(page.outline, span)))
            if span.tag < 0:
                is_alike = scored.likeness >= MIN_SIMILARITY and (scored.unequal < MOST_UNEQUAL or node.name != "br")
            else:
                pair = (peers[-1], span) if span.start > spans[own].start else (span, peers[0])
                is_alike = adjoin(page.outline, *pair, is_lead=pair[0] == spans[0] == spans[own])
            if scored.fields > MOST_FIELDS and is_alike:
                insort(peers, span, key=attrgetter("start"))
        if len(peers) >= MIN_PEERS:
            yield RecordRegion(node, spans[own], places, peers)


def _runs_from(page: Parent, container: ElementNode, leaders: Sequence[ElementNode]) -> list[Span]:
    """The runs of siblings that begin at the leaders. Lines go on in the paragraphs around."""
    found = []
    for node in like_containers(container)[:FAR_SIBLINGS] if leaders[0].name == "br" else ():
        found += _cut(node, [child for child in elements_in(node) if child.name == "br"]) * (node is not container)
    return sorted(span for span in found + _cut(container, leaders) if page.outline.run_range(span.start, span.end))


def _cut(container: ElementNode, leaders: Sequence[ElementNode]) -> list[Span]:
    start = title.end if (title := title_of(container)) else container.start
    starts = [start, *(node.start if node.name == "hr" else node.tag for node in leaders)]
    return [Span(-1, *run) for run in zip(starts, [*(node.tag for node in leaders), container.end], strict=True)]


def _like_elements(page: Parent, node: ElementNode) -> tuple[ElementNode, list[Span]]:
    """The elements that share a name with this one, or are list items too. Each ends where the next begins."""
    names = set(names_of(node))
    alike = unclosed_run_around(node) or [
        other
        for other in page.nodes
        if other.name == node.name and (node.name == "li" or not names.isdisjoint(names_of(other)))
    ]
    ends = [*(other.tag for other in alike[1:]), page.span.end]
    return node, [Span(other.tag, other.start, min(other.end, end)) for other, end in zip(alike, ends, strict=False)]


def visible_occurrences(seen: OccurrencesByField) -> OccurrencesByField:
    """The occurrences in visible elements, with whole values before partial ones."""
    shown = {
        name: [place for place in places if place.node.name not in _INVISIBLE_TAGS] for name, places in seen.items()
    }
    return {
        name: sorted(places, key=lambda place: (place.partial, not place.runs))[:MAX_VISIBLE]
        for name, places in shown.items()
        if places
    }


def is_unique(page: Parent, node: ElementNode) -> bool:
    """Whether too few elements share the node's tag path for it to be part of a record."""
    return len(_column(page, node)) < MIN_PEERS


def _column(page: Parent, node: ElementNode) -> list[list[ElementNode]]:
    """The lineages of the elements at the node's tag path. Only its own class counts: those above mark striped rows."""
    alike = nodes_by_path(page.outline).get(tag_path(node), ())
    return [list(other.lineage()) for other in alike if other.classes[:1] == node.classes[:1] and page.holds(other)]
