"""Scores how closely an item that a list iteration rule found resembles the example records in structure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations, repeat
from typing import NamedTuple

from pagelet.learning.parent_spans import Parent
from pagelet.learning.value_features import kind_of, names_of
from pagelet.page.element_tree import ElementNode, Outline, common_ancestor, unclosed_run
from pagelet.page.features import overlap
from pagelet.page.semantics import BOILERPLATE_TAGS, EMPHASIS, RANKED_HEADINGS
from pagelet.rules import Span

LARGEST = 25  # Times the examples' size. A larger item is not a record.
NUMBER_SHARE = 0.3  # A text with this share of digits is a number, a price or a date.
MAX_WRAPPERS = 2  # Elements for rows and columns, between a list and its items.
LONGEST_PATH = 40  # Tags. An item that lacks its end tag has all the later ones nested in it.
_LABEL = re.compile(r"[^\d:：]{2,20}[:：]")
_DIGIT = re.compile(r"\d")


class Ancestry(NamedTuple):
    """An item's ancestors, from its parent up."""

    kinds: tuple[tuple[str, frozenset[str]], ...]  # Each one's tag and classes.
    names: frozenset[str]  # All their tags, classes and ids, each with its depth.

    def differs_from(self, other: "Ancestry") -> bool:
        """Whether an ancestor has another tag, or only other classes."""
        return any(
            name != other_name or (classes and other_classes and classes.isdisjoint(other_classes))
            for (name, classes), (other_name, other_classes) in zip(self.kinds, other.kinds, strict=False)
        )


class Structure(NamedTuple):
    parts: frozenset[str]  # Each tag with its parent's, and each class.
    paths: Counter[tuple[str, ...]]  # Tag names from each element up to the item.
    kinds: Counter[tuple[str, str]]  # Each element's tag with each of its classes.
    context: Ancestry
    numbered: frozenset[tuple[str, ...]]  # The paths of elements with a digit in their text.
    runs: int
    links: frozenset[str]


class RecordScore(NamedTuple):
    fields: float  # The share of the example's fields that have a matching element in the item.
    likeness: float
    merged: bool  # It holds several records.
    elsewhere: float  # How much its ancestors differ from the example's, from 0 to 1.
    unequal: float = 0.0  # The relative difference in the number of texts.
    other_holder: bool = False  # Its parent is of another kind.
    astray: bool = False  # It is only a link, and its ancestors are of other kinds.
    links: frozenset[str] = frozenset()
    aside: bool = False  # Unlike the example, it is in a sidebar, a menu, a header or a footer.
    lead: bool = False  # It is the first, and stands before the container of the rest.
    apart: Ancestry | None = None  # Its ancestors, if one of them is of quite another kind than the example's.

    @property
    def is_record(self) -> bool:
        return self.fields + self.likeness >= 0.9 and self.fields > 0.3


def is_number(text: str) -> bool:
    return sum(map(str.isdigit, text)) > NUMBER_SHARE * len(text)


def structure_of(item: Parent) -> Structure:
    paths: dict[ElementNode | None, tuple[str, ...]] = {}
    for node in item.nodes:
        paths[node] = () if node is item.node else (*paths.get(node.parent, ()), node.name)[:LONGEST_PATH]
    kinds = Counter(chain.from_iterable(map(_kinds_of, item.nodes)))
    parts = {name for _, name in kinds}
    if any(run.parent is item.node for run in item.runs):  # A run of siblings has no element for its bare text.
        paths[item.node] = ()
    parts.update(">".join(path[-2:]) for path in set(paths.values()) if EMPHASIS.isdisjoint(path[-1:]))
    parts.update(label[0] for run in item.runs if (label := _LABEL.match(run.text)))
    digits = {paths.get(run.parent, ()) for run in item.runs if _DIGIT.search(run.text)}
    numbered = frozenset(path[:length] for path in digits for length in range(1, len(path) + 1))
    links = frozenset(node.attributes.get("href", "") for node in item.nodes if node.name == "a")
    if item.nodes and item.nodes[0].tag == item.span.opening:
        ancestors = lineage_in_list(item.outline, item.nodes[0])[1:]
    else:
        ancestors = tuple(item.node.lineage())
    context = _context_of(ancestors)
    return Structure(frozenset(parts), Counter(paths.values()), kinds, context, numbered, len(item.runs), links)


def _kinds_of(node: ElementNode) -> Iterator[tuple[str, str]]:
    return zip(repeat("h" if node.name in RANKED_HEADINGS else node.name), names_of(node))


@lru_cache(4096)
def lineage_in_list(outline: Outline, item: ElementNode) -> tuple[ElementNode, ...]:
    """The item and its ancestors, with the outermost in its place if it is nested in others of its list."""
    lineage = tuple(item.lineage())
    for depth, node in enumerate(lineage[:2]):
        if outer := [at for at in range(depth + 1, len(lineage)) if is_nested_alike(outline, node, lineage[at])]:
            return lineage[:depth] + lineage[outer[-1] :]
    return lineage


def is_nested_alike(outline: Outline, inner: ElementNode, outer: ElementNode) -> bool:
    """Whether an element begins as the one around it does, like a reply in a thread or an item with no end tag."""
    if inner.name != outer.name or inner.classes[:1] != outer.classes[:1]:
        return False
    own, other = (
        [[above.name for above in outline.runs[index].parent.lineage(node)] for index in indices[:2]]
        for node in (inner, outer)
        for indices in [outline.run_range(node.start, node.end)]
    )
    return (len(own) == 2 and own == other) or inner in unclosed_run(outer)


@lru_cache(64)
def _context_of(ancestors: tuple[ElementNode, ...]) -> Ancestry:
    names = (f"{depth} {name}" for depth, node in enumerate(ancestors) for name in (node.name, *names_of(node)))
    kinds = ((node.name, frozenset(_DIGIT.sub("", name) for name in node.classes)) for node in ancestors)
    return Ancestry(tuple(kinds), frozenset(names))


class ExampleRecord:
    """An example item, and the elements that hold its values."""

    def __init__(self, item: Parent, value_nodes: Sequence[ElementNode]) -> None:
        self.size = item.span.end - item.span.start
        self.structure = structure_of(item)
        self._places = []
        for node in value_nodes:
            ancestors = [above for above in node.lineage(item.node) if item.holds(above)]
            while len(ancestors) > 1 and ancestors[0].name in EMPHASIS and not ancestors[0].classes:
                del ancestors[0]
            kinds = chain.from_iterable(map(_kinds_of, ancestors[:2]))
            unique = [kind for kind in kinds if self.structure.kinds[kind] == 1]
            text = "".join(run.text for run in item.outline.runs_in(node.start, node.end)[:3])
            path = tuple(ancestor.name for ancestor in reversed(ancestors))[:LONGEST_PATH]
            self._places.append((path, unique, bool(path) and is_number(text)))

    def compare(self, structure: Structure) -> RecordScore:
        own, other = self.structure.context, structure.context
        other_holder = own.kinds[:1] != other.kinds[:1]
        # Every class may differ between odd and even rows.
        is_twin = structure.paths == self.structure.paths and not other_holder and any(structure.links)
        ratios = []
        for path, kinds, is_numeric in self._places:
            by_path = structure.paths[path] / max(1, self.structure.paths[path])
            if is_numeric and path not in structure.numbered:  # A table's heading has the cells, but not the numbers.
                by_path = 0
            by_class = max((structure.kinds[kind] for kind in kinds), default=0)
            ratios.append(
                by_class or by_path * (0.5 if kinds and not (is_twin and len(self._places) > 1 and path) else 1)
            )
        is_heading = _is_plain(structure) and not _is_plain(self.structure) and structure.runs > 1
        lacks_text = self.structure.runs and not structure.runs and (other_holder or len(set(ratios)) == 1)
        # An item that is only a link has no structure of its own, so its ancestors must tell it from other links.
        is_elsewhere = other_holder or [name for name, _ in own.kinds] != [name for name, _ in other.kinds]
        is_astray = is_elsewhere and not any(path for path, _, _ in self._places)
        return RecordScore(
            fields=0 if is_heading or lacks_text else sum(min(1, ratio) for ratio in ratios) / len(ratios),
            likeness=overlap(structure.parts, self.structure.parts),
            merged=min(ratios) >= 2,
            elsewhere=1 - overlap(own.names, other.names),
            unequal=abs(structure.runs - self.structure.runs) / max(1, structure.runs, self.structure.runs),
            other_holder=other_holder,
            astray=is_astray,
            links=structure.links,
            aside=not BOILERPLATE_TAGS.isdisjoint(dict(other.kinds).keys() - dict(own.kinds).keys()),
            apart=other if own.differs_from(other) else None,
        )


def _is_plain(structure: Structure) -> bool:
    """Whether the item is a row of cells with only words: no link and no number."""
    return ("td",) in structure.paths and not structure.numbered and not any("a" in path for path in structure.paths)


def adjoin(outline: Outline, first: Span, second: Span, *, is_lead: bool = False) -> bool:
    """Whether one item directly follows another, at most in the next row or column of their list.

    A heading may stand between a page's lead item and the list of the rest.
    """
    between = outline.run_range(second.start, second.end).start - outline.run_range(first.start, first.end).stop
    if not 0 <= between <= is_lead:
        return False
    shared = outline.holder(first.opening, second.end)
    holders = (outline.holder(span.opening, span.end) for span in (first, second))
    return all(len(list(holder.lineage(shared))) <= MAX_WRAPPERS + is_lead for holder in holders)


def straddles(outline: Outline, value_nodes: Sequence[ElementNode]) -> bool:
    """Whether two of an example's values are in different rows, each of which has an element for both."""
    for pair in combinations(value_nodes, 2):
        top = common_ancestor(*pair)
        first, second = (list(node.lineage(top)) for node in pair)
        if first and second and first[-1].name == second[-1].name and kind_of(first[0]) != kind_of(second[0]):
            kinds = [set(map(kind_of, outline.nodes_in(row.start, row.end))) for row in (first[-1], second[-1])]
            if all(kinds[0] & kinds[1] >= {kind_of(node)} for node in pair):
                return True
    return False
