"""Describes an extracted value by its text, element and context."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from pagelet.learning.occurrences import unsqueezed
from pagelet.learning.parent_spans import Parent
from pagelet.page import tags
from pagelet.page.element_tree import ElementNode, Outline, TextNode, common_ancestor
from pagelet.page.features import shape_of
from pagelet.page.semantics import COLONS, EMPHASIS, LONGEST_LABEL, ends_with_colon, is_struck_out, label_at_end
from pagelet.page.text import squeeze
from pagelet.rules import Hit

PROSE = 60  # Characters of a text that may go on in a further paragraph.
MAX_PARTS = 30
MAX_SIBLINGS = 100
PLACE_DEPTH = 5  # Elements, from a value's own upwards, that say where it is.
EDGE = 4  # Characters beside a value that say whether it was cut at the right place.

_DIGITS = re.compile(r"\d+")
_AROUND_STEM = re.compile(r"^\W+|(?<=\w{3})(\(s\)|ies|es|en|[seyn])?\W*$")
_BREAK = re.compile(b"</?" + tags.any_of(tags.BREAKS))
_URL_PREFIX = re.compile(r"(?:(?:https?:)?//[^/]*)?/?[^/?\d]*")


@dataclass(frozen=True, slots=True, eq=False)
class ValueFeatures:
    value: str
    shape: frozenset[str]  # Pairs of neighbouring kinds of token.
    digits: float
    parent: Parent
    node: ElementNode
    element: tuple[str, ...]  # The kind of element that the rule reads, and the tag names above that.
    path: tuple[str, ...]  # Tag names up to the parent.
    place: tuple[str, ...]  # The names of its nearest ancestors.
    near: frozenset[str]  # Classes of the nearest elements.
    far: frozenset[str]  # Classes and ids of all its ancestors.
    parts: frozenset[str]  # The kinds of element in it.
    opening: bytes  # Its icon, or its start tag.
    url_prefix: str  # The URL prefix of the link that contains it.
    before: str  # The text before it, and after it.
    after: str
    lead: str  # The other text in its first run, and in its last.
    tail: str
    runs: range
    depth: int  # Runs of the parent that come before it.
    has_own_label: bool  # The text before it is a label for this value alone.
    has_caption: bool  # It shares an element only with the text after it.
    splits_a_word: bool
    is_one_line: bool
    is_struck_out: bool
    goes_on: bool  # It is prose, and a text next to it is placed as its own is.
    has_similar_next: bool  # The next element is of the same kind.
    has_like_value_later: bool  # The next element with its class is placed as it is.


class _VisibleText(NamedTuple):
    node: ElementNode
    runs: range
    lead: str = ""
    tail: str = ""


def names_of(node: ElementNode) -> tuple[str, ...]:
    """The element's classes, id and itemprop, without the digits that differ between records."""
    attributes = node.attributes
    return _names(attributes.get("class", ""), attributes.get("id"), attributes.get("itemprop"))


@lru_cache(4096)
def _names(classes: str, *others: str | None) -> tuple[str, ...]:
    return tuple(_DIGITS.sub("", word) for word in (*classes.split(), *others) if word)


def place_of(node: ElementNode, parent: Parent) -> tuple[str, ...]:
    nearest = islice(node.lineage(parent.node), PLACE_DEPTH)
    return tuple(" ".join((element.name, *names_of(element))) for element in nearest)


def stem_of(label: str) -> str:
    """A label without its case, the punctuation around it and its plural ending."""
    return _AROUND_STEM.sub("", label.casefold()) if len(label) <= LONGEST_LABEL else label


def url_prefix(link: ElementNode) -> str:
    """The part of its address that links to things of one kind share."""
    return found[0] if (found := _URL_PREFIX.match(link.attributes.get("href", ""))) else ""


def is_inflection(text: str, other: str) -> bool:
    """Whether two words or labels differ only in their endings, as a singular and a plural do in most languages."""
    shortest = min(len(text), len(other))
    return Prefix.similarity(text, other) >= max(2, shortest - 2, max(len(text), len(other)) * 0.6)


def kind_of(node: ElementNode) -> str:
    return " ".join((node.name, *node.classes))


def like_siblings(node: ElementNode) -> list[ElementNode]:
    """The children of the element's parent that are of its kind, with itself."""
    children = node.parent.children[:MAX_SIBLINGS] if node.parent else [node]
    return [child for child in children if isinstance(child, ElementNode) and kind_of(child) == kind_of(node)]


def opening_of(outline: Outline, index: int) -> bytes:
    """The start tags of the icons before a text, or else that of its element."""
    run = outline.runs[index]
    nodes = outline.nodes_in(outline.runs[index - 1].end if index else 0, run.start)
    icons = [node for node in nodes if node.end <= run.start and node.attributes]
    return b"".join(outline.page.data[node.tag : node.start] for node in icons or {run.parent}.intersection(nodes))


class FeatureCache:
    """Computes each value's features once."""

    def __init__(self) -> None:
        self._features: dict[tuple[Parent, Hit, bool], ValueFeatures] = {}
        self._places: dict[tuple[Parent, ElementNode | None], tuple[tuple[str, ...], frozenset[str]]] = {}

    def of(self, parent: Parent, hit: Hit, visible: bool) -> ValueFeatures:
        key = parent, hit, visible
        if key not in self._features:
            self._features[key] = self._compute(parent, hit, visible)
        return self._features[key]

    def _place(self, parent: Parent, node: ElementNode | None) -> tuple[tuple[str, ...], frozenset[str]]:
        """The tag names and the classes from an element up to the parent."""
        if node is None or node is parent.node:
            return (), frozenset()
        if (parent, node) not in self._places:
            path, names = self._place(parent, node.parent)
            self._places[parent, node] = (node.name, *path), names.union(names_of(node))
        return self._places[parent, node]

    def _compute(self, parent: Parent, hit: Hit, visible: bool) -> ValueFeatures:
        outline = parent.outline
        node, runs, lead, tail = _in_text(outline, hit) if visible else _in_markup(outline, hit)
        path, far = self._place(parent, node)
        read = outline.node_at(hit.span.tag)
        nearest = [element for element in (node, node.parent) if element][: len(path)]
        inner = outline.nodes_in(outline.runs[runs[0]].start - 200, outline.runs[runs[-1]].end) if runs else []
        link = next((element for element in nearest if element.name == "a"), None) if visible else None
        before, after = parent.run(runs.start - 1), parent.run(max(runs.stop, runs.start))
        own_label = _label_in(outline.runs[runs[0]].text, lead) if ends_with_colon(lead) and lead not in COLONS else ""
        if after_a_colon := before is not None and before.text in COLONS:
            before = parent.run(runs.start - 2)
        first_end = outline.runs[runs[0]].end if runs else 0
        return ValueFeatures(
            value=hit.value,
            shape=shape_of(hit.value),
            digits=sum(map(str.isdigit, hit.value[:120])) / len(hit.value[:120]),
            parent=parent,
            node=node,
            element=(kind_of(read), *self._place(parent, read)[0]) if read and parent.holds(read) else (),
            path=path,
            place=place_of(node, parent),
            near=frozenset(name for element in nearest for name in names_of(element)),
            far=far,
            parts=frozenset(kind_of(element) for element in inner[:MAX_PARTS] if element.tag >= node.start) - EMPHASIS,
            url_prefix=url_prefix(link) if link else "",
            opening=opening_of(outline, runs.start) if runs and not lead else b"",
            before=own_label or (before.text if before else ""),
            after=after.text if after else "",
            lead=_DIGITS.sub("9", lead[-40:])[-EDGE:],
            tail=_DIGITS.sub("9", tail[:40])[:EDGE],
            runs=runs,
            depth=runs.start - parent.indices.start,
            has_own_label=ends_with_colon(lead)
            or (not lead and (after_a_colon or _labels_it(outline, before, node, runs))),
            has_caption=after is not None and _are_alone(outline, after, node, range(runs.start, after.index + 1)),
            splits_a_word=bool(lead or tail) and _splits_a_word(outline.runs[runs[0]].text, hit.value),
            is_one_line=len(runs) < 2 or not _BREAK.search(parent.page.folded, first_end, outline.runs[runs[-1]].start),
            goes_on=len(hit.value) > PROSE and visible and _goes_on(parent, runs),
            is_struck_out=any(map(is_struck_out, islice(node.lineage(parent.node), PLACE_DEPTH))),
            has_similar_next=has_similar_next(outline, node),
            has_like_value_later=_has_like_value_later(parent, node),
        )


def _in_markup(outline: Outline, hit: Hit) -> _VisibleText:
    node = outline.node_at(hit.span.tag) or outline.holder(hit.span.start, hit.span.end)
    return _VisibleText(node, outline.run_range(node.start, node.end))


def _in_text(outline: Outline, hit: Hit) -> _VisibleText:
    """Locates the value itself, since a rule may read a long text and cut the value out."""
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
    # A highlighted search term may be the whole value. A text may have one paragraph or several, in any boxes.
    while node.tag >= hit.span.start and node.parent:
        is_prose = len(hit.value) > PROSE and outline.run_range(node.parent.start, node.parent.end) == runs
        if not (node.name in EMPHASIS or kind_of(node) == "p" or is_prose):
            break
        node = node.parent
    return _VisibleText(node, runs, lead, tail)


def _label_in(text: str, lead: str) -> str:
    """The label at the end of a run's squeezed lead. Of several labels in a run, only the last word is certain."""
    label = label_at_end(text[: unsqueezed(text, len(lead))])
    return lead if squeeze(label) in ("", lead) else label[label[:-2].rfind(" ") + 1 :]


def _labels_it(outline: Outline, before: TextNode | None, node: ElementNode, runs: range) -> bool:
    if before is None or len(before.text) > LONGEST_LABEL or not any(map(str.isalpha, before.text)):
        return False
    alone = _are_alone(outline, before, node, range(before.index, runs.stop)) and not any(map(str.isdigit, before.text))
    siblings = before.parent.children[:MAX_SIBLINGS] if before.parent is node.parent else []
    begins_its_line = any(
        (text, element) == (before, node) and (not at or getattr(siblings[at - 1], "name", "") == "br")
        for at, (text, element) in enumerate(pairwise(siblings))
    )
    return alone or begins_its_line or ends_with_colon(before.text) or before.parent.name in ("dt", "th")


def _are_alone(outline: Outline, text: TextNode, node: ElementNode, runs: range) -> bool:
    """Whether the element around both has only these runs."""
    pair = common_ancestor(text.parent, node)
    return outline.run_range(pair.start, pair.end) == runs


def _goes_on(parent: Parent, runs: range) -> bool:
    pairs = ((parent.run(at - 1), parent.run(at)) for at in (runs.start, runs.stop))
    return any(one and two and place_of(one.parent, parent) == place_of(two.parent, parent) for one, two in pairs)


def _splits_a_word(text: str, value: str) -> bool:
    start = text.find(value)
    pairs = (text[at - 1 : at + 1] for at in (start, start + len(value)) if start >= 0 and 0 < at < len(text))
    return any(pair.isascii() and pair.isalnum() for pair in pairs)


def _has_like_value_later(parent: Parent, node: ElementNode) -> bool:
    if not (classes := node.attributes.get("class", "").encode()):
        return False
    at = parent.page.data.find(classes, node.end, parent.span.end)
    later = parent.outline.node_at(parent.page.data.rfind(b"<", 0, at)) if at >= 0 else None
    return later is not None and place_of(later, parent) == place_of(node, parent)


def has_similar_next(outline: Outline, node: ElementNode) -> bool:
    """Whether the next element is of the same kind, or is a like box around one."""
    if node.parent and node.parent.children == [node] and node.parent.name in ("li", "span"):
        return has_similar_next(outline, node.parent) and any(
            kind_of(inner) == kind_of(node) for inner in outline.nodes_in(node.end, node.end + 400)[1:2]
        )
    following = outline.nodes_in(node.end, node.end + 80)[:1]
    return any(element.parent is node.parent and kind_of(element) == kind_of(node) for element in following)
