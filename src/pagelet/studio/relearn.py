"""Converts picks to examples and learns rules from them. Only the parts that a pick affects are relearned."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from msgspec import structs

from pagelet.api.session import SiteSession
from pagelet.errors import LearningError
from pagelet.learning.cotesting import doubts
from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import LearnedLevel, learn_level
from pagelet.learning.parent_spans import Parent
from pagelet.page import Page
from pagelet.page.element_tree import Outline
from pagelet.rules import Words, parse
from pagelet.studio.draft import Draft, DraftNode, Kind, Pick
from pagelet.studio.matches import matched_items
from pagelet.studio.nearest_item import is_peer, node_at
from pagelet.wrapper.catalog import Chain, Element, Fanout, List


def relearn(draft: Draft, id: int, outlines: Sequence[Outline]) -> Draft:
    """Relearns a part and its enclosing lists from their picks on these pages.

    A discovered list that finds nothing on one of the pages gives way to one from its first pick, if that finds more.
    """
    learned, records = _relearn_part(draft, id, outlines), draft.records

    def empty_pages(state: Draft) -> int:
        return sum(not matched_items(state, draft.kind(id), outline.page).items for outline in outlines)

    if records and records.inherited and draft.children(records.id) == [draft[id]] and empty_pages(learned):
        with suppress(LearningError):
            return min(learned, _relearn_part(draft.without_inherited_rules(records.id), id, outlines), key=empty_pages)
    return learned


def _relearn_part(draft: Draft, id: int, outlines: Sequence[Outline]) -> Draft:
    targets = [draft[id], *draft.lists_around(id)]
    is_new = bool(targets[1:]) and not _rules(draft[id])
    affected = _affected_by(draft, id, outlines) if is_new else []
    learned = _learn(draft, targets[-1], {part.id for part in (*targets, *affected)}, outlines)
    changed_lists = [
        part for part in targets if isinstance(part.node, List) and _rules(learned[part.id]) != _rules(part) != ()
    ]
    if is_new and not changed_lists and _rules(targets[1]):
        # The same rule may now give more records, since there is more to know one by.
        before, after = (
            matched_items(state, draft.kind(id), outlines[0].page) for state in (draft.minus({id}), learned)
        )
        changed_lists = targets[1:2] * (len(list(after.walk())) > len(list(before.walk())))
    if not changed_lists:
        return learned
    # A list's items have changed, so the rules of its other fields are out of date.
    stale = {part.id for part in draft.below(changed_lists[-1].id) if draft.kind(part.id) == draft.kind(id)}
    return _learn(learned, targets[-1], stale - {id}, outlines) if stale - {id} else learned


def _affected_by(draft: Draft, id: int, outlines: Sequence[Outline]) -> list[DraftNode]:
    """The other fields in its item that a new field's example is evidence against. They are learned again with it.

    These read an element like the new value's in some record, or take some of that value for a landmark.
    """
    by_page = {outline.page: outline for outline in outlines}
    picks = [pick for pick in draft.picks if pick.part == id]
    clicked = [node_at(by_page[pick.page], pick.at) for pick in picks]
    value = " ".join(mark.text for pick in picks for mark in pick.marks)
    earlier = draft.minus({id})
    alike = {
        field
        for outline in outlines
        for field, hit in matched_items(earlier, draft.kind(id), outline.page).all_hits()
        if any(is_peer(node_at(outline, hit.span.start), node) for node in clicked)
    }
    fields = (part for part in draft.children(draft[id].parent) if isinstance(part.node, Element))
    return [part for part in fields if part.id in alike or any(words in value for words in _landmark_texts(part))]


def _landmark_texts(part: DraftNode) -> list[str]:
    tokens = (token for rule in _rules(part) for step in parse(rule) for token in step.landmark)
    return [token.text for token in tokens if isinstance(token, Words)]


def example_of_page(draft: Draft, kind: Kind, page: Page) -> Example:
    picks = [pick for pick in draft.picks if pick.page is page and draft.kind(pick.part) == kind]
    return _example(draft, kind, picks, grouped=True)


def _example(draft: Draft, parent: int | None, picks: Sequence[Pick], grouped: bool) -> Example:
    """Builds one example. The outermost list's picks are `grouped` by record, and inner ones by item."""
    examples = []
    for name, part in draft.named(parent).items():
        if not isinstance(part.node, List):
            examples += [Example({name: pick.label}) for pick in picks if pick.part == part.id and pick.label]
            continue
        inside = {part.id, *(descendant.id for descendant in draft.below(part.id))}
        records: dict[int, list[Pick]] = {}
        for pick in picks:
            if pick.part in inside:
                records.setdefault(pick.record if grouped else pick.item or pick.at, []).append(pick)
        if records:
            examples.append(
                Example(lists={name: tuple(_item(draft, part, record_picks) for record_picks in records.values())})
            )
    return reduce(Example.plus, examples, Example())


def _item(draft: Draft, part: DraftNode, picks: Sequence[Pick]) -> Example:
    near = tuple(dict.fromkeys(pick.near for pick in picks if pick.near))
    rejected = any(pick.rejected and pick.part == part.id for pick in picks)
    return replace(_example(draft, part.id, picks, grouped=False), near=near, rejected=rejected)


def _learn(draft: Draft, top: DraftNode, to_relearn: Collection[int], outlines: Sequence[Outline]) -> Draft:
    """Learns one top-level part. The parts in `to_relearn` lose their rules first, if picks can replace them."""
    kind = draft.kind(top.id)
    picked = {pick.part for pick in draft.picks if pick.marks}
    picked |= {part.id for id in picked for part in draft.lists_around(id)}
    cleared = {
        part.id: structs.replace(part.node, rules=())
        for part in draft.parts
        if part.id in to_relearn and part.id in picked and not part.inherited
    }
    draft = draft.with_nodes(cleared)
    # A fanout is named by its position among the page's fanouts, so all of them are included.
    parts = {name: part for name, part in draft.named(kind).items() if part.id == top.id or not part.name}
    parents = [Parent.of(outline, example_of_page(draft, kind, outline.page).only(parts)) for outline in outlines]
    level = learn_level(parents, draft.root.wildcards, [draft.node(part) for part in parts.values()])
    nodes, doubts_by_part = {}, dict(draft.doubts)
    raised = doubts(level)
    for path, part, part_level in _walk_levels(draft, parts, level, ()):
        nodes[part.id] = node = part_level.nodes[path[-1]]
        has_fanout = any(isinstance(child.node, Fanout) for child in draft.children(part.id))
        if (
            isinstance(node, List)
            and node.name == draft.root.records
            and (has_fanout or not node.link or not part.inherited)
        ):
            link = () if has_fanout else SiteSession.own_link(part_level.lists[path[-1]][1])
            nodes[part.id] = structs.replace(node, link=link)
        if part.id in to_relearn:
            doubts_by_part[part.id] = tuple(
                doubt for doubt in raised if (*doubt.lists, *filter(None, [doubt.field])) == path
            )
    return replace(draft.with_nodes(nodes), doubts=doubts_by_part)


def _walk_levels(
    draft: Draft, parts: dict[str, DraftNode], level: LearnedLevel, above: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], DraftNode, LearnedLevel]]:
    for name, part in parts.items():
        yield (*above, name), part, level
        if name in level.lists:
            yield from _walk_levels(draft, draft.named(part.id), level.lists[name][1], (*above, name))


def _rules(part: DraftNode) -> tuple[str, ...]:
    return () if isinstance(part.node, Chain) else part.node.rules
