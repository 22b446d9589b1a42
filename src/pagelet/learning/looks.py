"""How an extracted value looks: its text, its element and what stands around it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from pagelet.learning.landmarks import EMPHASIS, LONGEST_LABEL
from pagelet.learning.parents import Parent
from pagelet.page import tags
from pagelet.page.outline import Node, Outline, Run, common_ancestor
from pagelet.page.text import squeeze
from pagelet.rules import Hit

MOST_PARTS = 30
EDGE = 4  # Characters beside a value that say whether it was cut at the right place.

_DIGITS = re.compile(r"\d+")
_KINDS = re.compile(r"(\d+)|([^\W\d_]+(?:[ '’-]+[^\W\d_]+)*)|\s+")
_ENDING = re.compile(r"(?<=\w{3})(\(s\)|ies|es|en|[seyn])?\W*$")
_BREAK = re.compile(b"</?" + tags.any_of(tags.BREAKS))
_ADDRESS_STEM = re.compile(r"(?:(?:https?:)?//[^/]*)?/?[^/?\d]*")


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    value: str
    shape: frozenset[str]  # Pairs of neighbouring kinds of token.
    digits: float
    node: Node
    path: tuple[str, ...]  # Tag names up to the parent.
    near: frozenset[str]  # Classes of the nearest elements.
    far: frozenset[str]  # Classes and ids of all its ancestors.
    parts: frozenset[str]  # The kinds of element in it.
    address: str  # How the link that it stands in begins.
    before: str  # The text before it, and after it.
    after: str
    lead: str  # What shares its first run, and its last.
    tail: str
    runs: range
    depth: int  # Runs of the parent that come before it.
    has_own_label: bool  # The text before it is there for it alone.
    splits_a_word: bool
    is_one_line: bool
    has_twin: bool  # The next element is of the same kind.


class _Shown(NamedTuple):
    node: Node
    runs: range
    lead: str = ""
    tail: str = ""


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def shape_of(value: str) -> frozenset[str]:
    kinds = "^" + _KINDS.sub(lambda found: "9" if found[1] else "a" if found[2] else "", value[:120]) + "$"
    return frozenset(kinds[index : index + 2] for index in range(len(kinds) - 1))


def names_of(node: Node) -> list[str]:
    """Its classes and the like, less the numbers that tell one record from another."""
    attributes = node.attributes
    words = [*node.classes, attributes.get("id"), attributes.get("itemprop")]
    return [_DIGITS.sub("", word) for word in words if word]


def wording_of(text: str) -> str:
    return _DIGITS.sub("9", text[:LONGEST_LABEL])


def stem_of(label: str) -> str:
    """A label less its case, its colon and its plural ending."""
    return _ENDING.sub("", label.casefold()) if len(label) <= LONGEST_LABEL else label


def kind_of(node: Node) -> str:
    return " ".join((node.name, *node.classes))


class Looks:
    """Makes each look once."""

    def __init__(self) -> None:
        self._looks: dict[tuple[Parent, Hit, bool], Look] = {}
        self._places: dict[tuple[Parent, Node | None], tuple[tuple[str, ...], frozenset[str]]] = {}

    def of(self, parent: Parent, hit: Hit, visible: bool) -> Look:
        key = parent, hit, visible
        if key not in self._looks:
            self._looks[key] = self._look(parent, hit, visible)
        return self._looks[key]

    def _place(self, parent: Parent, node: Node | None) -> tuple[tuple[str, ...], frozenset[str]]:
        """The tag names and the classes from an element up to the parent."""
        if node is None or node is parent.node:
            return (), frozenset()
        if (parent, node) not in self._places:
            path, names = self._place(parent, node.parent)
            self._places[parent, node] = (node.name, *path), names.union(names_of(node))
        return self._places[parent, node]

    def _look(self, parent: Parent, hit: Hit, visible: bool) -> Look:
        outline = parent.outline
        node, runs, lead, tail = _in_text(outline, hit) if visible else _in_markup(outline, hit)
        path, far = self._place(parent, node)
        nearest = [one for one in (node, node.parent) if one][: len(path)]
        inner = outline.nodes_in(outline.runs[runs[0]].start - 200, outline.runs[runs[-1]].end) if runs else []
        link = next((one for one in nearest if one.name == "a"), None) if visible else None
        stem = _ADDRESS_STEM.match(link.attributes.get("href", "")) if link else None
        before, after = parent.run(runs.start - 1), parent.run(max(runs.stop, runs.start))
        first_end = outline.runs[runs[0]].end if runs else 0
        return Look(
            value=hit.value,
            shape=shape_of(hit.value),
            digits=sum(map(str.isdigit, hit.value[:120])) / len(hit.value[:120]),
            node=node,
            path=path,
            near=frozenset(name for one in nearest for name in names_of(one)),
            far=far,
            parts=frozenset(kind_of(one) for one in inner[:MOST_PARTS] if one.tag >= node.start) - EMPHASIS,
            address=stem[0] if stem else "",
            before=lead if lead.endswith((":", "：")) else before.text if before else "",
            after=after.text if after else "",
            lead=wording_of(lead[-40:])[-EDGE:],
            tail=wording_of(tail)[:EDGE],
            runs=runs,
            depth=runs.start - parent.indices.start,
            has_own_label=lead.endswith((":", "：")) or (not lead and _labels_it(outline, before, node, runs)),
            splits_a_word=bool(lead or tail) and _splits_a_word(outline.runs[runs[0]].text, hit.value),
            is_one_line=len(runs) < 2 or not _BREAK.search(parent.page.folded, first_end, outline.runs[runs[-1]].start),
            has_twin=_has_twin(outline, node),
        )


def _in_markup(outline: Outline, hit: Hit) -> _Shown:
    node = outline.node_at(hit.span.tag) or outline.holder(hit.span.start, hit.span.end)
    return _Shown(node, outline.run_range(node.start, node.end))


def _in_text(outline: Outline, hit: Hit) -> _Shown:
    """A rule may read a long text and cut the value out. What counts is where the value itself stands."""
    runs = outline.run_range(hit.span.start, hit.span.end)
    if not runs:
        return _in_markup(outline, hit)
    text, offsets = outline.squeezed
    wanted, lead, tail = squeeze(hit.value), "", ""
    if (start := text.find(wanted, offsets[runs.start], offsets[runs.stop])) >= 0:
        end = start + len(wanted)
        runs = range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1))
        lead, tail = text[offsets[runs.start] : start], text[end : offsets[runs.stop]]
    node = common_ancestor(outline.runs[runs[0]].parent, outline.runs[runs[-1]].parent)
    # Search engines wrap the query's words, and at times those are the whole value.
    while node.name in EMPHASIS and node.tag >= hit.span.start and node.parent:
        node = node.parent
    return _Shown(node, runs, lead, tail)


def _labels_it(outline: Outline, before: Run | None, node: Node, runs: range) -> bool:
    if before is None or len(before.text) > LONGEST_LABEL or not any(map(str.isalpha, before.text)):
        return False
    pair = common_ancestor(before.parent, node)
    alone = outline.run_range(pair.start, pair.end) == range(before.index, runs.stop)
    alone = alone and not any(map(str.isdigit, before.text))
    return alone or before.text.endswith((":", "：")) or before.parent.name in ("dt", "th")


def _splits_a_word(text: str, value: str) -> bool:
    start = text.find(value)
    pairs = (text[at - 1 : at + 1] for at in (start, start + len(value)) if start >= 0 and 0 < at < len(text))
    return any(pair.isascii() and pair.isalnum() for pair in pairs)


def _has_twin(outline: Outline, node: Node) -> bool:
    following = outline.nodes_in(node.end, node.end + 80)[:1]
    return any(one.parent is node.parent and kind_of(one) == kind_of(node) for one in following)
