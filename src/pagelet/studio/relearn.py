"""From picks to examples, and from those to rules. Only what a pick touches is learned again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from msgspec import structs

from pagelet.learning.cotesting import doubts
from pagelet.learning.examples import Example
from pagelet.learning.hierarchy import LearnedLevel, learn_level
from pagelet.learning.parents import Parent
from pagelet.page import Page
from pagelet.page.outline import Outline
from pagelet.studio.draft import Draft, DraftNode, Kind, Pick
from pagelet.wrapper.catalog import Chain, List


def relearn(draft: Draft, id: int, outlines: Sequence[Outline]) -> Draft:
    """The draft once this part and the lists around it fit their picks on these pages."""
    lineage = [draft[id], *draft.lists_around(id)]
    learned = _learn(draft, lineage[-1], {part.id for part in lineage}, outlines)
    moved = [part for part in lineage if isinstance(part.node, List) and _rules(learned[part.id]) != _rules(part) != ()]
    if not moved:
        return learned
    # The other fields' rules were chosen inside items that are no longer the items.
    stale = {part.id for part in draft.below(moved[-1].id) if draft.kind(part.id) == draft.kind(id)}
    return _learn(learned, lineage[-1], stale - {id}, outlines) if stale - {id} else learned


def example_of_page(draft: Draft, kind: Kind, page: Page) -> Example:
    picks = [pick for pick in draft.picks if pick.page is page and draft.kind(pick.part) == kind]
    return _example(draft, kind, picks, grouped=True)


def _example(draft: Draft, parent: int | None, picks: Sequence[Pick], grouped: bool) -> Example:
    """The outermost list's picks are `grouped` by record. Further in, the learner sees which share an item."""
    told = []
    for name, part in draft.named(parent).items():
        if not isinstance(part.node, List):
            told += [Example({name: pick.label}) for pick in picks if pick.part == part.id and pick.label]
            continue
        inside = {part.id, *(one.id for one in draft.below(part.id))}
        records: dict[int, list[Pick]] = {}
        for pick in picks:
            if pick.part in inside:
                records.setdefault(pick.record if grouped else pick.at, []).append(pick)
        if records:
            told.append(Example(lists={name: tuple(_item(draft, part, own) for own in records.values())}))
    return reduce(Example.plus, told, Example())


def _item(draft: Draft, part: DraftNode, picks: Sequence[Pick]) -> Example:
    near = tuple(dict.fromkeys(pick.near for pick in picks if pick.near))
    rejected = any(pick.rejected and pick.part == part.id for pick in picks)
    return replace(_example(draft, part.id, picks, grouped=False), near=near, rejected=rejected)


def _learn(draft: Draft, top: DraftNode, afresh: Collection[int], outlines: Sequence[Outline]) -> Draft:
    """Learns one child of a page. The parts in `afresh` lose their rules first, if picks can replace them."""
    kind = draft.kind(top.id)
    picked = {one.id for pick in draft.picks if pick.shows_a_value for one in _with_lists(draft, pick.part)}
    cleared = {
        part.id: structs.replace(part.node, rules=())
        for part in draft.parts
        if part.id in afresh and part.id in picked and not part.inherited
    }
    draft = draft.with_nodes(cleared)
    # A link is known by its place among its page's links, so those all take part.
    parts = {name: part for name, part in draft.named(kind).items() if part.id == top.id or not part.name}
    parents = [Parent.of(outline, example_of_page(draft, kind, outline.page).only(parts)) for outline in outlines]
    level = learn_level(parents, draft.root.wildcards, [draft.node(part) for part in parts.values()])
    nodes, unsure = {}, dict(draft.doubts)
    raised = doubts(level)
    for path, part, holder in _learned(draft, parts, level, ()):
        nodes[part.id] = holder.nodes[path[-1]]
        if part.id in afresh:
            unsure[part.id] = tuple(one for one in raised if (*one.lists, *filter(None, [one.field])) == path)
    return replace(draft.with_nodes(nodes), doubts=unsure)


def _learned(
    draft: Draft, parts: dict[str, DraftNode], level: LearnedLevel, above: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], DraftNode, LearnedLevel]]:
    for name, part in parts.items():
        yield (*above, name), part, level
        if name in level.lists:
            yield from _learned(draft, draft.named(part.id), level.lists[name][1], (*above, name))


def _with_lists(draft: Draft, id: int) -> list[DraftNode]:
    return [draft[id], *draft.lists_around(id)]


def _rules(part: DraftNode) -> tuple[str, ...]:
    return () if isinstance(part.node, Chain) else part.node.rules
