"""Holds what the learned rules extract against what the examples plainly meant."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from pagelet.learning.covering import Covering
from pagelet.learning.parent_spans import Parent
from pagelet.learning.shapes.item_columns import link_prefix
from pagelet.learning.shapes.outer_values import peers_of, tag_path
from pagelet.learning.value_features import kind_of
from pagelet.page.element_tree import ElementNode, common_ancestor
from pagelet.page.features import overlap, shape_of
from pagelet.page.text import markup_text
from pagelet.rules import Hit

MOST = 0.8  # The share of records from which two fields count as one column.
NEARLY_ALL = 0.85  # The share of the items from which a field, or a digit in it, is usual.
MANY_MORE = 0.5  # Further records inside the records, as a share of them, from which the list is on the wrong level.


def misfits(columns: Mapping[str, Covering], items: Sequence[Parent]) -> dict[int, float]:
    """The unlabelled items that may be no records, by index, each with the share of the usual fields that it lacks.

    They lack half of those and do not link where the examples do, or have only one text, or end their page as a total
    or a pager does: with no link, and without a field or with a number where all the others have words.
    """
    usual, worded = [], []
    for covering in columns.values():
        filled = [bool(hits) for hits in covering.column]
        numbered = [any(map(str.isdigit, hits[0].value)) if hits else False for hits in covering.column]
        usual += [has for has in (numbered, filled) if sum(has) >= NEARLY_ALL * len(has)][:1]
        if all(filled) and not all(numbered) and len(items) > 4:
            worded.append([any(map(str.isalpha, hits[0].value)) for hits in covering.column])
    found, examples = {}, [item for item in items if item.example.labels]
    known_links = set(map(link_prefix, examples)) - {""}
    for index, item in enumerate(items):
        lacking = [has for has in usual if not has[index]]
        is_footer = is_last(items, index) and all(node.name != "a" for node in item.nodes)
        only_here = (not has[index] and sum(has) == len(has) - 1 for has in (*lacking, *worded))
        is_sparse = lacking and 2 * len(lacking) >= len(usual)
        is_sparse = is_sparse and (not index or is_last(items, index) or link_prefix(item) not in known_links)
        is_one_text = len(item.runs) == 1 and not link_prefix(item) and all(len(own.runs) > 2 for own in examples)
        is_misfit = (is_footer and any(only_here)) or is_sparse or (examples and is_one_text)
        if is_misfit and not (item.example.labels or item.example.near):
            found[index] = len(lacking) / max(1, len(usual))
    return found


def is_last(items: Sequence[Parent], index: int) -> bool:
    return all(item.page is not items[index].page for item in items[index + 1 : index + 2])


def same_columns(columns: Mapping[str, Covering], parents: Sequence[Parent]) -> list[tuple[str, str, int]]:
    """The pairs of fields that read the same value from the same span, though their examples differ.

    Each comes with the index of a parent in which that happens.
    """
    found = []
    for first, second in combinations(columns, 2):
        given = [
            {mark.text for parent in parents for mark in parent.example.marks_of(name)} for name in (first, second)
        ]
        pairs = list(zip(columns[first].column, columns[second].column, strict=True))
        same = [index for index, (hits, others) in enumerate(pairs) if hits and _are_same(hits, others)]
        if all(given) and given[0].isdisjoint(given[1]) and len(same) >= max(1, MOST * sum(map(any, pairs))):
            found.append((first, second, same[0]))
    return found


def _are_same(hits: Sequence[Hit], others: Sequence[Hit]) -> bool:
    """One may be read from an element around the other's."""
    return len(hits) == len(others) and all(
        hit.value == other.value and hit.span.start <= other.span.end and other.span.start <= hit.span.end
        for hit, other in zip(hits, others, strict=True)
    )


def swapped_values(columns: Mapping[str, Covering], parents: Sequence[Parent]) -> Iterator[tuple[int, str, str]]:
    """Where two fields are like siblings in the other order than in the examples, as if a class marked the winner.

    Each entry has a parent's index, a field, and the other field's value.
    """
    values = [{name: node for node, name in _values(columns, parent, at).items()} for at, parent in enumerate(parents)]
    for first, second in combinations(columns, 2):
        pairs = {at: (own[first], own[second]) for at, own in enumerate(values) if first in own and second in own}
        orders = {at: one.tag < other.tag for at, (one, other) in pairs.items() if _differ_by_a_modifier(one, other)}
        shown = {order for at, order in orders.items() if parents[at].example.labels}
        for at in [at for at, order in orders.items() if shown and order not in shown][:1]:
            yield at, first, columns[second].column[at][0].value


def _differ_by_a_modifier(one: ElementNode, other: ElementNode) -> bool:
    fewer, more = sorted((set(one.classes), set(other.classes)), key=len)
    return one.parent is other.parent and one.name == other.name and fewer < more


def values_left_out(columns: Mapping[str, Covering], items: Sequence[Parent]) -> list[tuple[int, str, list[str]]]:
    """Where items hold further records, if so many do that the list is on the wrong level.

    Each entry has an item's index, a field, and all the values like that field's in the item.
    """
    found = [
        (index, *left) for index, item in enumerate(items) if (left := _repeat(item, _values(columns, item, index)))
    ]
    return found if sum(len(texts) - 1 for _, _, texts in found) >= max(2, MANY_MORE * len(items)) else []


def _values(columns: Mapping[str, Covering], item: Parent, index: int) -> dict[ElementNode, str]:
    """The elements of the item's single values, with their fields."""
    spans = {
        name: covering.column[index][0].span for name, covering in columns.items() if len(covering.column[index]) == 1
    }
    runs = {name: item.outline.runs_in(span.start, span.end) for name, span in reversed(spans.items())}
    return {texts[0].parent: name for name, texts in runs.items() if texts and item.holds(texts[0].parent)}


def _repeat(item: Parent, values: Mapping[ElementNode, str]) -> tuple[str, list[str]] | None:
    """A field and its like values, if an element with two of the item's values is repeated inside the item."""
    for core in dict.fromkeys(common_ancestor(*pair) for pair in combinations(values, 2)):
        if core is item.node or not item.holds(core):
            continue
        own = sorted((node for node in values if core in node.lineage()), key=lambda node: node.tag)
        alike = [[other for other in item.nodes if _is_like(item, node, other)] for node in own]
        peers = peers_of(core, [[list(other.lineage()) for other in column] for column in alike]) - {core}
        peers = {peer for peer in peers if kind_of(peer) == kind_of(core)}
        if peers and all(peers.isdisjoint(node.lineage()) for node in values):
            firsts = [next((node for node in alike[0] if top in node.lineage()), top) for top in (core, *peers)]
            return values[own[0]], [_text(item, node) for node in sorted(firsts, key=lambda node: node.tag)]
    return None


def _text(item: Parent, node: ElementNode) -> str:
    return markup_text(item.page.data[node.start : node.end])


def _is_like(item: Parent, node: ElementNode, other: ElementNode) -> bool:
    if other.name != node.name or other.attributes.keys() != node.attributes.keys() or kind_of(other) != kind_of(node):
        return False
    shapes = (shape_of(_text(item, element)) for element in (node, other))
    return tag_path(other) == tag_path(node) and overlap(*shapes) > 0.7
