"""Adjusts the scores of a list's items by where they stand: in a menu, in another column, or next to a record."""

from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_similarity import RecordScore, adjoin
from pagelet.learning.shapes.item_columns import in_other_columns
from pagelet.page.element_tree import ElementNode
from pagelet.rules import Span

NON_RECORD = RecordScore(fields=0, likeness=0, merged=False, elsewhere=0)

ScoredItems = list[tuple[Span, RecordScore]]


def without_menus(parent: Parent, items: ScoredItems) -> ScoredItems:
    """Scores as no records the items of a sidebar, and of any other container whose items each have only one text.

    One such item among full records may be a record with no price. A container of nothing else is a menu or a pager.
    """
    has_lead = not any(scored.aside and scored.is_record for _, scored in items[1:2])
    items = [
        (span, NON_RECORD if scored.aside and (at or not has_lead) else scored)
        for at, (span, scored) in enumerate(items)
    ]
    complete = [scored.elsewhere for _, scored in items if scored.fields == 1]
    if len(complete) in (0, len(items)):
        return items
    nearest = min(complete)
    containers = {span: (node := parent.outline.node_at(span.tag)) and node.parent for span, _ in items}
    lists = {
        containers[span]
        for span, scored in items
        if scored.fields == 1
        or scored.elsewhere <= nearest
        or not scored.unequal
        or len(parent.outline.run_range(span.start, span.end)) > 1
    }
    return [(span, scored if containers[span] in lists else NON_RECORD) for span, scored in items]


def has_one_value(nodes: Sequence[ElementNode]) -> bool:
    """A text and its link count as one."""
    return all(first in second.lineage() or second in first.lineage() for first, second in combinations(nodes, 2))


def without_other_columns(example: Parent, parent: Parent, items: ScoredItems) -> ScoredItems:
    records = [Parent(parent.outline, span) for span, scored in items if scored.is_record and span.tag >= 0]
    others = {item.span for item in in_other_columns(example, records)}
    return [(span, NON_RECORD if span in others else scored) for span, scored in items]


def without_boilerplate(
    parents: Sequence[Parent], items: list[ScoredItems], examples: Collection[Span]
) -> list[ScoredItems]:
    """Scores as no records those that every page has outside its own list, such as its best sellers."""

    def text_of(parent: Parent, span: Span) -> str:
        (text, offsets), runs = parent.outline.squeezed, parent.outline.run_range(span.start, span.end)
        return text[offsets[runs.start] : offsets[runs.stop]]

    if len({parent.page for parent in parents}) != len(parents) or sum(map(bool, items)) < 2:
        return items
    texts = [
        {span: text_of(parent, span) for span, scored in found if scored.is_record}
        for parent, found in zip(parents, items, strict=True)
    ]
    everywhere = set.intersection(*(set(found.values()) for found in texts))
    kept = []
    for parent, found, shown in zip(parents, items, texts, strict=True):
        own = [span for span, text in shown.items() if text not in everywhere or span in examples]
        around = parent.outline.holder(own[0].opening, own[-1].end) if own else parent.node
        outside = {span for span in shown if not around.start <= span.start <= around.end}
        kept.append([(span, NON_RECORD if span in outside else scored) for span, scored in found])
    return kept


def with_neighbours(parent: Parent, items: ScoredItems) -> ScoredItems:
    """Scores a whole record as being in the container of one that it adjoins: a grid's next row, or a lead story."""
    items, pairs = list(items), list(pairwise(range(len(items))))
    for at, to in (*pairs, *((second, first) for first, second in reversed(pairs))):
        (span, known), (other, scored) = items[at], items[to]
        if (
            (known.elsewhere, known.other_holder) < (scored.elsewhere, scored.other_holder)
            and known.is_record
            and (scored.fields == 1 or (scored.is_record and not to))
            and len(parent.outline.run_range(other.start, other.end)) > 1
            and adjoin(parent.outline, *sorted((span, other), key=lambda item: item.start), is_lead=not min(at, to))
        ):
            place = {name: getattr(known, name) for name in ("elsewhere", "other_holder", "apart")}
            items[to] = other, scored._replace(**place, lead=not to and any(scored.links))
    return items
