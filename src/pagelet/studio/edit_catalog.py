"""Edits a draft's catalog: names, order, nesting, types and keys."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from msgspec import structs

from pagelet.errors import UsageError
from pagelet.learning.assign_types_and_keys import FieldOptions, apply_field_options
from pagelet.learning.examples import Annotation
from pagelet.studio.draft import Draft, DraftNode, Kind, Pick
from pagelet.wrapper.catalog import Chain, Element, List, Pager, Record
from pagelet.wrapper.editing import renamed, without

LONGEST_NAME = 100

Role = Literal["identifier", "facilitator", "attribute", ""]


def dotted(draft: Draft, part: DraftNode) -> str:
    """A field's name as the library takes it, such as `reviews.author`."""
    outer = {other.id for other in (draft.records, *draft.above(draft.records.id))} if draft.records else set()
    lists = [other.name for other in draft.above(part.id) if isinstance(other.node, List) and other.id not in outer]
    return ".".join([*reversed(lists), part.name])


def check_name(draft: Draft, part: DraftNode) -> None:
    if not part.name or part.name.startswith("_") or len(part.name) > LONGEST_NAME:
        raise UsageError(f"Give it a name of up to {LONGEST_NAME} characters that does not begin with _.")
    name = dotted(draft, part)
    if any(other.id != part.id and other.name and dotted(draft, other) == name for other in draft.parts):
        raise UsageError(f"There is a field named {part.name!r} already. Choose another name.")


def rename(draft: Draft, id: int, name: str) -> Draft:
    part = draft[id]
    if not part.name:
        raise UsageError("Only fields and lists have names.")
    named = draft.with_nodes({id: structs.replace(part.node, name=name.strip())})
    if part == draft.records:
        named = replace(named, root=structs.replace(draft.root, records=name.strip()))
    check_name(named, named[id])
    if part == draft.records:
        return named
    return draft.revised(renamed(draft.catalog(), {dotted(draft, part): name.strip()}))


def delete(draft: Draft, id: int) -> Draft:
    """Deletes a part, and any list or fanout that this leaves without fields."""
    deleted = {id, *(part.id for part in draft.below(id))}
    for container in draft.above(id):
        if all(child.id in deleted for child in draft.children(container.id)):
            deleted.add(container.id)
    left = draft.minus(deleted)
    if not left.elements:
        return Draft(structs.replace(draft.root, records=None))
    names = [dotted(draft, part) for part in draft.elements if part.id in deleted]
    return left.revised(without(draft.catalog(), names))


def reorder(draft: Draft, id: int, before: int | None) -> Draft:
    """Puts a part before one of its siblings, or last."""
    parts = [part for part in draft.parts if part.id != id]
    if before is not None and (before == id or draft[before].parent != draft[id].parent):
        raise UsageError("A field is ordered among those of its own list and page.")
    parts.insert(len(parts) if before is None else parts.index(draft[before]), draft[id])
    return replace(draft, parts=tuple(parts))


def target_lists(draft: Draft, part: DraftNode) -> list[DraftNode]:
    """The other lists on its page that a field could be in."""
    lists = (other for other in draft.below(None) if isinstance(other.node, List) and other.id != part.parent)
    return [other for other in lists if draft.kind(other.id) == draft.kind(part.id)]


def nest(draft: Draft, id: int, into: int | None, new_list: str | None) -> Draft:
    """Moves a field into a list, a new list, or with neither out of all lists. Each of its values gets an item."""
    part = draft[id]
    if not isinstance(part.node, Element) or (into is not None and draft[into] not in target_lists(draft, part)):
        raise UsageError("A field can only move to a list on its own page.")
    if new_list is not None:
        draft, created = draft.plus(List(name=new_list.strip(), children=()), part.parent)
        check_name(draft, created)
        draft, into = reorder(draft, created.id, id), created.id
    parent = draft.kind(id) if into is None else into
    moved = DraftNode(id, parent, structs.replace(part.node, rules=(), repeated=False), part.colour)
    own = [(pick, mark) for pick in draft.picks if pick.part == id for mark in pick.marks[: None if into else 1]]
    picks = [pick for pick in draft.picks if pick.part != id]
    for pick, mark in own:
        record = pick.record if draft.lists_around(id) else mark.at or 0
        picks.append(Pick(id, pick.page, mark.at or pick.at, record, Annotation((mark,))))
    draft = replace(draft, parts=(*(other for other in draft.parts if other.id != id), moved), picks=tuple(picks))
    check_name(draft, moved)
    return _update_old_list(draft, part)


def _update_old_list(draft: Draft, moved: DraftNode) -> Draft:
    """Removes a moved field from its old list's usual fields, and deletes that list if it is now empty."""
    if moved.parent is None:
        return draft
    container = draft[moved.parent]
    if not draft.children(container.id):
        return delete(draft, container.id)
    if not isinstance(container.node, List):
        return draft
    usual = tuple(name for name in container.node.usual if name != moved.name)
    quorum = max(1, min(container.node.quorum, len(usual)))
    return draft.with_nodes({container.id: structs.replace(container.node, usual=usual, quorum=quorum)})


def unchained(draft: Draft, kind: Kind) -> Draft:
    """Turns pagination off for this page type."""
    chains = {part.id for part in draft.children(kind) if isinstance(part.node, Chain)}
    parts = (replace(part, parent=kind) if part.parent in chains else part for part in draft.parts)
    return replace(draft, parts=tuple(part for part in parts if part.id not in chains))


def chained(draft: Draft, kind: Kind, pager: Pager) -> Draft:
    """Makes the lists on this page type continue on the pages that `pager` finds."""
    for part in draft.children(kind):
        if isinstance(part.node, Chain):
            return draft.with_nodes({part.id: structs.replace(part.node, pager=pager)})
    lists = [part for part in draft.children(kind) if isinstance(part.node, List)]
    if not lists:
        raise UsageError("Only a list can go on over several pages. Pick a value in one of its items first.")
    draft, chain = draft.plus(Chain(pager=pager, children=()), kind)
    return replace(
        draft, parts=tuple(replace(other, parent=chain.id) if other in lists else other for other in draft.parts)
    )


def settle(draft: Draft, sample: Sequence[Record]) -> Draft:
    """Proposes keys again, from the records as they are now."""
    return _apply_options(draft, sample, FieldOptions())[0] if draft.elements else draft


def set_type(draft: Draft, sample: Sequence[Record], id: int, type: str) -> Draft:
    draft, notes = _apply_options(draft, sample, FieldOptions(types={dotted(draft, draft[id]): type}))
    node = draft[id].node
    if type != "text" and isinstance(node, Element) and node.conversion is None:
        raise UsageError(notes[0])
    return draft


def set_role(draft: Draft, sample: Sequence[Record], id: int, role: Role) -> Draft:
    name = dotted(draft, draft[id])
    if isinstance(node := draft[id].node, Element):
        draft = draft.with_nodes({id: structs.replace(node, semantic=None)})
    field_options = FieldOptions(
        identifiers=[name] * (role == "identifier"),
        facilitators=[name] * (role == "facilitator"),
        attributes=[name] * (role == "attribute"),
    )
    return _apply_options(draft, sample, field_options)[0]


def chosen_options(draft: Draft) -> FieldOptions:
    """The types and keys that the user chose."""
    nodes = {dotted(draft, part): part.node for part in draft.parts if isinstance(part.node, Element)}
    roles = {name: node.semantic.type for name, node in nodes.items() if node.semantic and not node.semantic.proposed}
    return FieldOptions(
        identifiers=[name for name in roles if roles[name] == "identifier"],
        facilitators=[name for name in roles if roles[name] == "facilitator"],
        attributes=[name for name in roles if roles[name] == "attribute"],
        types={name: node.conversion.type for name, node in nodes.items() if node.conversion},
    )


def _apply_options(draft: Draft, sample: Sequence[Record], field_options: FieldOptions) -> tuple[Draft, list[str]]:
    catalog, notes = apply_field_options(draft.catalog(), sample, field_options)
    return draft.revised(catalog), notes
