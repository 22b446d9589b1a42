"""Finds the other matches that a correction changes, so that the user is told and can keep them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pagelet.page.element_tree import Outline
from pagelet.studio.annotate import Annotator
from pagelet.studio.draft import Draft
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.wrapper.catalog import List

MAX_NAMED = 3
MAX_KEPT = 8  # Further examples add time, and the rules that fit these fit the rest.


class LostMatch(NamedTuple):
    annotator: Annotator  # Of the draft before the correction.
    item: MatchedItem
    field: int

    @property
    def text(self) -> str:
        return self.item.hits[self.field][0].value


class SideEffects(NamedTuple):
    part: int
    lost: Sequence[LostMatch]

    def describe(self, draft: Draft) -> str:
        verb, noun = ("dropped", "record") if isinstance(draft[self.part].node, List) else ("changed", "value")
        count, named = len(self.lost), ", ".join(f"“{match.text[:40]}”" for match in self.lost[:MAX_NAMED])
        more = " and more" * (count > MAX_NAMED)
        return f"That also {verb} {count} other {noun}{'s' * (count > 1)} on the sample pages: {named}{more}."

    def kept(self, draft: Draft) -> Draft:
        """The draft with the lost matches as further examples."""
        for match in self.lost[:MAX_KEPT]:
            draft = match.annotator.with_match(draft, match.field, match.item)
            draft = replace(draft, picks=(*draft.picks[:-1], replace(draft.picks[-1], implied=False)))
        return draft


def side_effects(before: Draft, after: Draft, id: int, outlines: Sequence[Outline]) -> SideEffects:
    """The part's records or values that differ afterwards, apart from those that the correction was about."""
    kind, lost = before.kind(id), []
    for outline in outlines:
        annotator, now = Annotator(before, kind, outline), matched_items(after, kind, outline.page)
        corrected = [pick.at for pick in after.picks if pick.page is outline.page and not pick.marks]
        remaining = {(field, hit.span.start, hit.value) for field, hit in now.all_hits()}
        for item in annotator.top.walk():
            values = {field: hits[0] for field, hits in item.hits.items() if hits and id in (field, item.owner)}
            is_lost = all((field, hit.span.start, hit.value) not in remaining for field, hit in values.items())
            if values and is_lost and not any(map(item.holds, corrected)):
                lost.append(LostMatch(annotator, item, next(iter(values))))
    return SideEffects(id, lost)
