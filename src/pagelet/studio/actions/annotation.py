"""Clicks on the page."""

from collections.abc import Iterable

from pagelet.errors import LearningError, UsageError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.parents import Parent
from pagelet.pagination.learn import pointed_pager
from pagelet.rules import Span
from pagelet.studio import edit_catalog
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.annotate import Annotator, How
from pagelet.studio.draft import Draft
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.studio.selection import Selection, mark_at, mark_within, marks_like
from pagelet.studio.session import StudioSession
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.page_type import is_listed
from pagelet.wrapper.catalog import List


class LookAction(Action):
    """What a spot's value is, and what could be done with it."""

    points = True
    spot: Selection
    link: Selection | None = None  # The link that it is in.

    async def apply(self, session: StudioSession) -> Answer:
        marker, draft = session.marker(session.draft), session.draft
        mark = mark_at(marker.outline, self.spot)
        around = marker.top.around(self.spot.at)
        filled = {id for place in around for id, hits in place.hits.items() if hits}
        return {
            "value": mark.text,
            "alike": len(marks_like(marker.outline, self.spot, around[-1].span)),
            "mayAct": self.link is not None and not _only_leads(marker, self.link),
            "inRecord": len(around) > 1,
            "once": self._is_once(session, mark) if len(around) == 1 and session.kind is None else None,
            "fields": [
                {"id": part.id, "filled": part.id in filled}
                for part in draft.elements
                if draft.kind(part.id) == session.kind
            ],
        }

    def _is_once(self, session: StudioSession, mark: Mark) -> bool:
        """A guess at whether a value outside the known records belongs to the page as a whole."""
        if session.draft.records is None and session.draft.elements:
            return True
        if session.marker(session.suggestion).top.around(self.spot.at)[1:]:
            return False
        example = Example({"value": Annotation((mark,))})
        return not is_listed(session.browsing.page_cache.parent(session.page), example)


class NameAction(Action):
    """A new field."""

    points = True
    spot: Selection
    name: str
    all_alike: bool = False
    once: bool = False

    async def apply(self, session: StudioSession) -> None:
        marker = session.marker(session.draft)
        marks = _marks(marker, self.spot, self.all_alike)
        await session.learn(marker.new_field(self.name, marks, self.once, session.browsing.pager))


class AddAction(Action):
    """A value that a field missed."""

    points = True
    spot: Selection
    part: int
    how: How = "instead"
    all_alike: bool = False

    async def apply(self, session: StudioSession) -> None:
        marker = session.marker(session.draft)
        await session.learn(marker.value(self.part, _marks(marker, self.spot, self.all_alike), self.how))


class RejectAction(Action):
    """A wrong match. With `absent`, the record has no value for the field at all."""

    points = True
    part: int
    at: int
    absent: bool = False

    async def apply(self, session: StudioSession) -> None:
        marker = session.marker(session.working)
        await session.learn((marker.absent if self.absent else marker.wrong)(self.part, self.at))


class DismissAction(Action):
    """The item at this offset is no record."""

    points = True
    at: int

    async def apply(self, session: StudioSession) -> None:
        marker = session.marker(session.working)
        item = marker.top.around(self.at)[-1]
        if item is marker.top or item.owner is None:
            raise UsageError("That is not inside a record.")
        if sum(place.owner == item.owner for place in marker.top.walk()) == 1:
            raise UsageError("That is the only record here. Undo, or delete its list in the catalog.")
        await session.learn(marker.record(item.owner, marker.near(item), is_one=False))


class SettleAction(Action):
    """Answers a doubt with one of its readings."""

    part: int
    doubt: int
    reading: int

    async def apply(self, session: StudioSession) -> None:
        draft = session.draft
        try:
            doubt = draft.doubts[self.part][self.doubt]
            value = doubt.readings[self.reading]
        except LookupError:
            raise UsageError("That question is settled already. Reload the studio.") from None
        marker = Annotator(draft, draft.kind(self.part), session.browsing.outline(doubt.page))
        if isinstance(draft[self.part].node, List) and doubt.near:
            return await session.learn(marker.record(self.part, doubt.near, is_one=value == "yes"))
        if not value:
            return await session.learn(marker.absent(self.part, doubt.span.opening))
        texts = [value] if isinstance(value, str) else value
        marks = [mark_within(marker.outline, doubt.span, text) for text in texts]
        return await session.learn(marker.value(self.part, marks, "instead", doubt.span.opening))


class FollowAction(Action):
    """Opens a record's detail page, and teaches the link if it is new."""

    points = True
    spot: Selection

    async def apply(self, session: StudioSession) -> None:
        marker, browsing = session.marker(session.draft), session.browsing
        mark = mark_at(marker.outline, self.spot)
        page = await browsing.follow(mark.text, session.page)
        fanout = _fanout_to(mark.text, session.draft, marker.top.around(self.spot.at))
        if fanout is None:
            draft, fanout = marker.link(mark, browsing.pager)
            try:
                await session.learn((draft, fanout))
            except LearningError as error:
                raise LearningError("No rule finds that link in the records. Follow a link inside a result.") from error
        browsing.keep(fanout, [page])
        await session.show(fanout, page)


class DetailAction(Action):
    """Opens the detail page of a row of the table."""

    url: str

    async def apply(self, session: StudioSession) -> None:
        home = session.shown[None]
        fanout = _fanout_to(self.url, session.draft, matched_items(session.draft, None, home).walk())
        if fanout is None:
            raise UsageError("No record on this page has that link. Reload the studio.")
        page = await session.browsing.follow(self.url, home)
        session.browsing.keep(fanout, [page])
        await session.show(fanout, page)


class NextAction(Action):
    """The control whose tag is at this offset leads to the next page. With None, there is no next page."""

    points = True
    at: int | None = None

    async def apply(self, session: StudioSession) -> None:
        draft, kind = session.working, session.kind
        if self.at is None:
            return session.commit(edit_catalog.unchained(draft, kind))
        pager = pointed_pager(session.page, self.at)
        draft = edit_catalog.chained(draft, kind, pager) if draft.parts or kind is not None else draft
        if kind is None:
            await session.browsing.rechain(pager, session.page)
        if session.draft.parts:
            return session.commit(draft)
        session.suggestion = draft
        return None


def _fanout_to(url: str, draft: Draft, among: Iterable[MatchedItem]) -> int | None:
    return next((id for place in among for id, link in place.links(draft).items() if link == url), None)


def _only_leads(marker: Annotator, link: Selection) -> bool:
    """As against a link that deletes or logs out, which a fanout would follow in every record."""
    node = marker.outline.node_at(link.at)
    return node is not None and bool(candidate_links(Parent(marker.outline, Span(node.tag, node.start, node.end))))


def _marks(marker: Annotator, spot: Selection, all_alike: bool) -> list[Mark]:
    alike = marks_like(marker.outline, spot, marker.top.around(spot.at)[-1].span) if all_alike else []
    return alike or [mark_at(marker.outline, spot)]
