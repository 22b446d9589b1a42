"""Turns a click into picks on the draft. The rules are learned afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, islice
from typing import Literal

from msgspec import structs

from pagelet.errors import UsageError
from pagelet.learning.cotesting import identifying_text
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.learner import RECORD
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline
from pagelet.rules import Hit
from pagelet.studio.draft import Draft, DraftNode, Kind, Pick
from pagelet.studio.edit_catalog import check_name
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.studio.nearest_item import are_in_one_record, item_beside
from pagelet.studio.selection_to_mark import Selection, commonest_link, mark_at, mark_of
from pagelet.wrapper.catalog import Chain, Element, Fanout, List, Pager

CATEGORIES = "category_list"

How = Literal["instead", "also", "apart"]
"""If the record already has a value: the new one replaces it, is added to it, or starts another record."""
DraftUpdate = tuple[Draft, int]
"""The new draft, and the id of the part to learn again."""


@dataclass(frozen=True)
class Annotator:
    """Adds picks to a draft for clicks on one page."""

    draft: Draft
    kind: Kind
    outline: Outline
    suggestion: Draft = field(default_factory=Draft)

    @cached_property
    def top(self) -> MatchedItem:
        return matched_items(self.draft, self.kind, self.outline.page)

    def around(self, at: int) -> list[MatchedItem]:
        """The page and the items that a value at this offset belongs to, the outermost first."""
        around = self.top.around(at)
        owners = dict.fromkeys(item.owner for item in around[-1].items)
        beside = (item_beside(self.outline, around[-1], owner, at) for owner in owners)
        return [*around, *islice(filter(None, beside), 1)]

    def example_at(self, selection: Selection) -> Mark:
        """The mark to learn a new field or fanout from."""
        if selection.kind == "link":
            is_discovered = self.kind is None and not self.draft.parts
            top = matched_items(self.suggestion, None, self.outline.page) if is_discovered else self.top
            *outer, item = top.around(selection.at)
            alike = [other.span for parent in outer[-1:] for other in parent.items if other.owner == item.owner]
            selection = commonest_link(self.outline, selection, alike)
        return mark_at(self.outline, selection)

    def with_records_here(self, pager: Pager) -> Draft:
        """Adds a list on this detail page, whose items become the records. The earlier records are its categories."""
        draft, earlier = self.draft, self.draft.records
        if earlier is None or self.kind is None or earlier not in draft.above(self.kind):
            raise UsageError("Follow a category's link first, and then pick a value in its list.")
        taken = {part.name for part in draft.parts}
        name = next(name for depth in count() if (name := CATEGORIES + "_sub" * depth) not in taken)
        draft = draft.with_nodes({earlier.id: structs.replace(earlier.node, name=name)})
        return _with_record_list(draft, self.kind, pager, ())[0]

    def new_field(self, name: str, marks: Sequence[Mark], once: bool, pager: Pager, repeated: bool) -> DraftUpdate:
        """Adds a field. With `once`, it belongs to the page rather than to each record."""
        if not once and self._rejections(_offset(marks[0])):
            raise UsageError("You dropped that record. Click the value in another, or add it to a field that exists.")
        draft, parent = (self.draft, self.kind) if once else self._list_for(_offset(marks[0]), pager)
        draft, part = draft.plus(Element(name=name.strip(), repeated=repeated), parent)
        check_name(draft, part)
        return self._with_pick(draft, part, Annotation(tuple(marks), repeated=repeated), _offset(marks[0]))

    def link(self, mark: Mark, pager: Pager) -> DraftUpdate:
        """Adds an example of a link to a detail page, to a fanout with no link in this record or to a new one."""
        match = self.around(_offset(mark))[-1]
        for id, hits in match.hits.items():
            if isinstance(self.draft[id].node, Fanout) and not hits:
                return self.value(id, [mark], "instead")
        is_own_page = self.draft.parts and not self.draft.records
        draft, parent = (self.draft, match.owner) if is_own_page else self._list_for(_offset(mark), pager)
        draft, part = draft.plus(Fanout(children=()), parent)
        return self._with_pick(draft, part, Annotation((mark,)), _offset(mark))

    def value(self, id: int, marks: Sequence[Mark], how: How, at: int | None = None) -> DraftUpdate:
        part, at = self._part_on_page(id), _offset(marks[0]) if at is None else at
        if how == "also":
            marks = sorted({*self._marks(id, at), *marks}, key=_offset)
        repeated = len(marks) > 1 or (isinstance(part.node, Element) and part.node.repeated)
        withdrawn = self._rejections(at)  # A value in a dropped record brings that record back.
        how = "apart" if withdrawn else how
        kept = tuple(pick for pick in self.draft.picks if not (pick in withdrawn or (pick.implied and pick.part == id)))
        draft = replace(self.draft, picks=kept)
        for list_part in draft.lists_around(id)[:1] if how == "apart" else ():
            draft = self._relearning_list(draft, list_part)
        return self._with_pick(draft, part, Annotation(tuple(marks), repeated=repeated), at, how)

    def wrong(self, id: int, at: int) -> DraftUpdate:
        """Marks the match at this offset as not being a value of the field."""
        marks = self._marks(id, at)
        if not marks:
            raise UsageError("That is no longer a match. Click one that is highlighted.")
        wrong = max((mark for mark in marks if _offset(mark) <= at), key=_offset, default=marks[0])
        if others := [mark for mark in marks if mark is not wrong]:
            return self.value(id, others, "instead")
        earlier = [mark for pick in self._picks(self.draft, id, at) if pick.label for mark in pick.label.wrong]
        return self._with_negative_pick(id, Annotation(None, (*earlier, wrong)), at)

    def absent(self, id: int, at: int) -> DraftUpdate:
        return self._with_negative_pick(id, Annotation(()), at)

    def record(self, id: int, near: Mark, is_item: bool) -> DraftUpdate:
        """Records whether the text `near` is in an item of the list."""
        at, page = _offset(near), self.outline.page
        item = None if is_item else next((inner for inner in self.top.around(at)[1:] if inner.owner == id), None)
        kept = [pick for pick in self.draft.picks if not (item and pick.page is page and item.holds(pick.at))]
        offsets = range(item.span.opening, item.span.end) if item else range(at, at + 1)
        pick = Pick(self._part_on_page(id).id, page, at, at, near=near, rejected=None if is_item else offsets)
        return replace(self.draft, picks=(*kept, pick)), id

    def near(self, match: MatchedItem) -> Mark:
        return identifying_text(Parent(self.outline, match.span)) or mark_of(self.outline, next(match.all_hits())[1])

    def with_implied_pick(self, draft: Draft, id: int, skip: MatchedItem | None = None) -> Draft:
        """Adds a current match as an example if the part has none, since its rules cannot be relearned otherwise."""
        if any(pick.part == id and pick.marks for pick in draft.picks):
            return draft
        for match in self.top.walk():
            if match is not skip and match.hits.get(id):
                return self.with_match(draft, id, match)
        return draft

    def _rejections(self, at: int) -> list[Pick]:
        own = (pick for pick in self.draft.picks if pick.page is self.outline.page)
        return [pick for pick in own if at in (pick.rejected or ()) and not self.top.around(at)[1:]]

    def _part_on_page(self, id: int) -> DraftNode:
        if self.draft.kind(id) != self.kind:
            raise UsageError("That field is read on another kind of page. Go to such a page first.")
        return self.draft[id]

    def _list_for(self, at: int, pager: Pager) -> tuple[Draft, int | None]:
        """The list that a new part belongs in. For the first part, the record list is created."""
        owner, draft = self.around(at)[-1].owner, self.draft
        if owner != self.kind or self.kind != draft.records_kind:
            return draft, owner
        if draft.records:
            return draft, draft.records.id
        # Prefer the discovered list: it comes from comparing all the records, and a click shows only part of one.
        found = (
            self.suggestion.records if matched_items(self.suggestion, None, self.outline.page).around(at)[1:] else None
        )
        return _with_record_list(draft, None, pager, found.node.rules if found and isinstance(found.node, List) else ())

    def _relearning_list(self, draft: Draft, list_part: DraftNode) -> Draft:
        """Marks a list's rules for relearning, after a pick has shown that its items are too small or too large."""
        for part in draft.children(list_part.id)[:1]:
            draft = self.with_implied_pick(draft, part.id)
        return draft.without_inherited_rules(list_part.id)

    def joined(self, draft: Draft, pick: Pick) -> Draft:
        """Adds a pick to the example of the item that it is in or beside. In the latter case the items must grow."""
        lists, around = draft.lists_around(pick.part), self.top.around(pick.at)
        item = next((inner for inner in around[1:] if lists and inner.owner == lists[0].id), None)
        if lists and (partner := self._partner(draft, pick, item)):
            if item is None or not item.holds(partner.at):
                draft = self._relearning_list(draft, lists[0])
            pick = replace(pick, record=partner.record, item=partner.item or partner.at)
            return replace(draft, picks=(*draft.picks, pick))
        if lists and item is None and (item := self._item_lacking(around[-1], lists[0], pick)):
            draft = self._relearning_list(self._with_example_of(draft, item), lists[0])
        own = [other for other in draft.picks if other.page is pick.page and not other.rejected]
        record = next(iter(self.top.around(item.span.opening if item else pick.at)[1:]), None)
        pick = replace(
            pick,
            record=next((other.record for other in own if record and record.holds(other.at)), pick.at),
            item=next((other.item or other.at for other in own if item and item.holds(other.at)), None),
        )
        return replace(draft, picks=(*draft.picks, pick))

    def _partner(self, draft: Draft, pick: Pick, item: MatchedItem | None) -> Pick | None:
        """An earlier pick of another field in the same record. Rules from few picks often cut records in pieces."""
        list_part = draft.lists_around(pick.part)[0]
        if item and (list_part.inherited or item.hits.get(pick.part)):
            return None
        own = [other for other in draft.picks if other.page is pick.page and draft[other.part].parent == list_part.id]
        answered = {other.item or other.at for other in own if other.part == pick.part}
        candidates = (other for other in own if other.marks and (other.item or other.at) not in answered)
        nearest = sorted(candidates, key=lambda other: abs(other.at - pick.at))
        return next((other for other in nearest if are_in_one_record(self.outline, other.at, pick.at)), None)

    def _item_lacking(self, parent: MatchedItem, list_part: DraftNode, pick: Pick) -> MatchedItem | None:
        """The item that a pick outside all items completes. None if it is in a record that the list missed."""
        item = item_beside(self.outline, parent, list_part.id, pick.at)
        if item is None and not any(pick.part in other.hits for other in parent.items):  # The field is new here.
            first = next((other for other in parent.items if other.owner == list_part.id), None)
            item = first if first and pick.at < first.span.opening else None  # It may head the page's only group.
        return None if item is None or item.hits.get(pick.part) else item

    def _with_example_of(self, draft: Draft, item: MatchedItem) -> Draft:
        """Adds one of the item's matches as a pick, unless it has one."""
        if any(pick.page is self.outline.page and pick.marks and item.holds(pick.at) for pick in draft.picks):
            return draft
        return next((self.with_match(draft, id, item) for id, hits in item.hits.items() if _are_in(hits, item)), draft)

    def with_match(self, draft: Draft, id: int, match: MatchedItem) -> Draft:
        """Adds a field's current value in this item as an implied pick."""
        marks = tuple(mark_of(self.outline, hit) for hit in match.hits[id])
        at, annotation = _offset(marks[0]), Annotation(marks, repeated=len(marks) > 1)
        pick = Pick(id, self.outline.page, at if match.holds(at) else match.span.opening, at, annotation, implied=True)
        return self.joined(draft, pick)

    def _item_at(self, draft: Draft, id: int, at: int) -> MatchedItem | None:
        """The item, or the page, in which the part is read at this offset."""
        lists = draft.lists_around(id)
        owner = lists[0].id if lists else self.kind
        # A group's heading is a value of records that do not contain it.
        headed = (
            item
            for item in self.top.walk()
            if any(hit.span.opening <= at < hit.span.end for hit in item.hits.get(id, ()))
        )
        return next((inner for inner in chain(self.top.around(at), headed) if inner.owner == owner), None)

    def _marks(self, id: int, at: int) -> list[Mark]:
        match = self._item_at(self.draft, id, at)
        return [mark_of(self.outline, hit) for hit in match.hits.get(id, ())] if match else []

    def _picks(self, draft: Draft, id: int, at: int) -> list[Pick]:
        """The earlier picks of this part in the same item."""
        match = self._item_at(draft, id, at)
        picks = (pick for pick in draft.picks if pick.part == id and pick.page is self.outline.page)
        return [pick for pick in picks if pick.at == at or (match and match.holds(pick.at))]

    def _with_pick(
        self,
        draft: Draft,
        part: DraftNode,
        annotation: Annotation,
        at: int,
        how: How = "instead",
        near: Mark | None = None,
    ) -> DraftUpdate:
        replaced = [] if how == "apart" else self._picks(draft, part.id, at)
        pick = Pick(part.id, self.outline.page, at, at, annotation, near)
        draft = replace(draft, picks=tuple(earlier for earlier in draft.picks if earlier not in replaced))
        return replace(draft, picks=(*draft.picks, pick)) if how == "apart" else self.joined(draft, pick), part.id

    def _with_negative_pick(self, id: int, annotation: Annotation, at: int) -> DraftUpdate:
        match = self._item_at(self.draft, id, at)
        near = self.near(match) if match and match is not self.top else None
        draft, _ = self._with_pick(self.draft, self._part_on_page(id), annotation, at, near=near)
        draft = self.with_implied_pick(draft, id, skip=match)
        if not any(pick.part == id and pick.marks for pick in draft.picks):
            raise UsageError(
                "That is the field's only match. Click the right value and choose the field, or delete it."
            )
        return draft, id


def _with_record_list(draft: Draft, kind: Kind, pager: Pager, rules: tuple[str, ...]) -> DraftUpdate:
    draft, pages = draft.plus(Chain(pager=pager, children=()), kind)
    draft, records = draft.plus(List(name=RECORD, rules=rules, children=()), pages.id, inherited=bool(rules))
    return replace(draft, root=structs.replace(draft.root, records=RECORD)), records.id


def _are_in(hits: Sequence[Hit], item: MatchedItem) -> bool:
    return bool(hits) and item.holds(hits[0].span.opening)


def _offset(mark: Mark) -> int:
    return mark.at or 0
