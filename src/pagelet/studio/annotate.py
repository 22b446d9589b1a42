"""What a click does to the draft. The rules are learned afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import structs

from pagelet.errors import UsageError
from pagelet.learning.cotesting import near_of
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.learner import RECORD
from pagelet.learning.parents import Parent
from pagelet.page.outline import Outline
from pagelet.studio.draft import Draft, DraftNode, Kind, Pick
from pagelet.studio.edit_catalog import check_name
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.studio.selection import mark_of
from pagelet.wrapper.catalog import Chain, Element, Fanout, List, Pager

How = Literal["instead", "also", "apart"]
"""Where the record has a value already: the new one replaces it, joins it, or is in a record of its own."""
Marked = tuple[Draft, int]
"""The new draft, and the part to learn again."""


@dataclass(frozen=True)
class Annotator:
    """A draft, and the page that is being pointed at."""

    draft: Draft
    kind: Kind
    outline: Outline
    suggestion: Draft = field(default_factory=Draft)

    @cached_property
    def top(self) -> MatchedItem:
        return matched_items(self.draft, self.kind, self.outline.page)

    def new_field(self, name: str, marks: Sequence[Mark], once: bool, pager: Pager) -> Marked:
        """With `once` it belongs to the page, and not to each of its records."""
        draft, parent = (self.draft, self.kind) if once else self._home(_at(marks[0]), pager)
        draft, part = draft.plus(Element(name=name.strip(), repeated=len(marks) > 1), parent)
        check_name(draft, part)
        return self._told(draft, part, Annotation(tuple(marks), repeated=len(marks) > 1), _at(marks[0]))

    def link(self, mark: Mark, pager: Pager) -> Marked:
        """An example of the link to a detail page. It adds to a fanout that has no link in this record."""
        place = self.top.around(_at(mark))[-1]
        for id, hits in place.hits.items():
            if isinstance(self.draft[id].node, Fanout) and not hits:
                return self.value(id, [mark], "instead")
        is_own_page = self.draft.parts and not self.draft.records
        draft, parent = (self.draft, place.owner) if is_own_page else self._home(_at(mark), pager)
        draft, part = draft.plus(Fanout(children=()), parent)
        return self._told(draft, part, Annotation((mark,)), _at(mark))

    def value(self, id: int, marks: Sequence[Mark], how: How, at: int | None = None) -> Marked:
        part, at = self._here(id), _at(marks[0]) if at is None else at
        if how == "also":
            marks = sorted({*self._marks(id, at), *marks}, key=_at)
        repeated = len(marks) > 1 or (isinstance(part.node, Element) and part.node.repeated)
        kept = tuple(pick for pick in self.draft.picks if not (pick.implied and pick.part == id))
        draft = replace(self.draft, picks=kept)
        for holder in draft.lists_around(id)[:1] if how == "apart" else ():
            draft = self._unsettled(draft, holder)
        return self._told(draft, part, Annotation(tuple(marks), repeated=repeated), at, how)

    def wrong(self, id: int, at: int) -> Marked:
        """The match at this offset is not a value of the field."""
        marks = self._marks(id, at)
        if not marks:
            raise UsageError("That is no longer a match. Click one that is lit.")
        wrong = max((mark for mark in marks if _at(mark) <= at), key=_at, default=marks[0])
        if others := [mark for mark in marks if mark is not wrong]:
            return self.value(id, others, "instead")
        earlier = [mark for pick in self._picks(self.draft, id, at) if pick.label for mark in pick.label.wrong]
        return self._denied(id, Annotation(None, (*earlier, wrong)), at)

    def absent(self, id: int, at: int) -> Marked:
        return self._denied(id, Annotation(()), at)

    def record(self, id: int, near: Mark, is_one: bool) -> Marked:
        """Whether the text `near` is in an item of the list."""
        at, page = _at(near), self.outline.page
        item = None if is_one else next((one for one in self.top.around(at)[1:] if one.owner == id), None)
        kept = [pick for pick in self.draft.picks if not (item and pick.page is page and item.holds(pick.at))]
        pick = Pick(self._here(id).id, page, at, at, near=near, rejected=not is_one)
        return replace(self.draft, picks=(*kept, pick)), id

    def near(self, place: MatchedItem) -> Mark:
        return near_of(Parent(self.outline, place.span)) or next(
            mark_of(self.outline, hit) for one in place.walk() for hits in one.hits.values() for hit in hits
        )

    def witnessed(self, draft: Draft, id: int, but: MatchedItem | None = None) -> Draft:
        """Rules that came without picks can only be replaced if one of their matches stands in as an example."""
        if any(pick.part == id and pick.shows_a_value for pick in draft.picks):
            return draft
        for place in self.top.walk():
            if place is not but and (hits := place.hits.get(id)):
                marks = tuple(mark_of(self.outline, hit) for hit in hits)
                at, label = _at(marks[0]), Annotation(marks, repeated=len(marks) > 1)
                pick = Pick(id, self.outline.page, at, self._record(draft, at), label, implied=True)
                return replace(draft, picks=(*draft.picks, pick))
        return draft

    def _here(self, id: int) -> DraftNode:
        if self.draft.kind(id) != self.kind:
            raise UsageError("That field is read on another kind of page. Go to such a page first.")
        return self.draft[id]

    def _home(self, at: int, pager: Pager) -> tuple[Draft, int | None]:
        """The list that a new part joins. The first one makes the records' list."""
        owner, draft = self.top.around(at)[-1].owner, self.draft
        if owner != self.kind or self.kind is not None:
            return draft, owner
        if draft.records:
            return self._unsettled(draft, draft.records), draft.records.id
        # Discovery has compared all the records, where one click shows a piece of one. So its list is the better.
        found = (
            self.suggestion.records if matched_items(self.suggestion, None, self.outline.page).around(at)[1:] else None
        )
        rules = found.node.rules if found and isinstance(found.node, List) else ()
        draft, chain = draft.plus(Chain(pager=pager, children=()), None)
        draft, records = draft.plus(List(name=RECORD, rules=rules, children=()), chain.id, inherited=bool(rules))
        return replace(draft, root=structs.replace(draft.root, records=RECORD)), records.id

    def _unsettled(self, draft: Draft, holder: DraftNode) -> Draft:
        """A pick has shown that a list's items are too small or too large, so its rule is to be learned anew."""
        for part in draft.children(holder.id)[:1]:
            draft = self.witnessed(draft, part.id)
        parts = (replace(part, inherited=False) if part.id == holder.id else part for part in draft.parts)
        return replace(draft, parts=tuple(parts))

    def _place(self, draft: Draft, id: int, at: int) -> MatchedItem | None:
        """The item, or the page, in which the part is read at this offset."""
        lists = draft.lists_around(id)
        return next((one for one in self.top.around(at) if one.owner == (lists[0].id if lists else self.kind)), None)

    def _marks(self, id: int, at: int) -> list[Mark]:
        place = self._place(self.draft, id, at)
        return [mark_of(self.outline, hit) for hit in place.hits.get(id, ())] if place else []

    def _picks(self, draft: Draft, id: int, at: int) -> list[Pick]:
        """The earlier picks of this part in the same item."""
        place = self._place(draft, id, at)
        own = (pick for pick in draft.picks if pick.part == id and pick.page is self.outline.page)
        return [pick for pick in own if pick.at == at or (place and place.holds(pick.at))]

    def _record(self, draft: Draft, at: int) -> int:
        item = next(iter(self.top.around(at)[1:]), None)
        own = (pick for pick in draft.picks if pick.page is self.outline.page and not pick.rejected)
        return next((pick.record for pick in own if item and item.holds(pick.at)), at)

    def _told(
        self, draft: Draft, part: DraftNode, label: Annotation, at: int, how: How = "instead", near: Mark | None = None
    ) -> Marked:
        replaced = [] if how == "apart" else self._picks(draft, part.id, at)
        pick = Pick(part.id, self.outline.page, at, at if how == "apart" else self._record(draft, at), label, near)
        return replace(draft, picks=(*(one for one in draft.picks if one not in replaced), pick)), part.id

    def _denied(self, id: int, label: Annotation, at: int) -> Marked:
        place = self._place(self.draft, id, at)
        near = self.near(place) if place and place is not self.top else None
        draft, _ = self._told(self.draft, self._here(id), label, at, near=near)
        draft = self.witnessed(draft, id, but=place)
        if not any(pick.part == id and pick.shows_a_value for pick in draft.picks):
            raise UsageError(
                "That is the field's only match. Click the right value and choose the field, or delete it."
            )
        return draft, id


def _at(mark: Mark) -> int:
    return mark.at or 0
