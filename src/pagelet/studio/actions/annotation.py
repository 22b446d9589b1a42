"""Actions for clicks on the page."""

from collections.abc import Iterable

from pagelet.api.session import SiteSession
from pagelet.errors import LearningError, UsageError
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.parent_spans import Parent
from pagelet.pagination.learn import pager_for_control
from pagelet.rules import Span
from pagelet.studio import edit_catalog
from pagelet.studio.actions.base import Action, Answer
from pagelet.studio.annotate import Annotator, DraftUpdate, How
from pagelet.studio.draft import Draft
from pagelet.studio.matches import MatchedItem, matched_items
from pagelet.studio.rendering import RENDERED, detail_needs_rendering
from pagelet.studio.selection_to_mark import Selection, mark_at, mark_within, marks_like
from pagelet.studio.session import StudioSession
from pagelet.studio.side_effects import side_effects
from pagelet.wrapper.catalog import List


class LookAction(Action):
    """Describes the selected value and the actions available for it."""

    uses_offsets = True
    spot: Selection
    link: Selection | None = None  # The enclosing link.

    async def apply(self, session: StudioSession) -> Answer:
        annotator, draft = session.annotator(session.draft), session.draft
        mark = mark_at(annotator.outline, self.spot)
        around = annotator.around(self.spot.at)
        filled = {id for match in around for id, hits in match.hits.items() if hits}
        return {
            "value": session.scratch.relative(mark.text),
            "alike": len(marks_like(annotator.outline, self.spot, around[-1].span)),
            "leadsToPage": self.link is not None and _leads_to_page(annotator, self.link),
            "mayAct": self.link is not None and not _is_safe_link(annotator, self.link),
            "inRecord": len(around) > 1,
            "once": self._is_once(session, mark) if len(around) == 1 and session.kind == draft.records_kind else None,
            "mayList": len(around) == 1 and self._may_list_records(session, mark),
            "fields": [
                {"id": part.id, "filled": part.id in filled}
                for part in draft.elements
                if draft.kind(part.id) == session.kind
            ],
        }

    def _is_once(self, session: StudioSession, mark: Mark) -> bool:
        """A guess at whether a value outside the known records belongs to the page as a whole."""
        records = session.annotator(session.suggestion).top.items if session.kind is None else []
        # A group's heading is a value of records that do not contain it.
        spans = (span for item in records for span in (item.span, *(hit.span for _, hit in item.all_hits())))
        if any(span.opening <= self.spot.at < span.end for span in spans):
            return False
        if session.draft.records is None and session.draft.elements:
            return True
        example = Example({"value": Annotation((mark,))})
        return not session.site_pages.session.is_in_a_list(session.page, example)

    def _may_list_records(self, session: StudioSession, mark: Mark) -> bool:
        """Whether this page may be a category's, with the value in its list of records."""
        draft, kind = session.draft, session.kind
        is_behind_records = kind is not None and draft.records in draft.above(kind) and not draft.children(kind)
        example = Example({"value": Annotation((mark,))})
        return is_behind_records and session.site_pages.session.is_in_a_list(session.page, example)


class NameAction(Action):
    """Adds a field."""

    uses_offsets = True
    spot: Selection
    name: str
    all_alike: bool = False
    once: bool = False
    lists_records: bool = False  # This detail page is a category's, and the value is in one of its records.

    async def apply(self, session: StudioSession) -> None:
        annotator = session.annotator(session.draft)
        if self.lists_records:
            _, pager = await session.site_pages.page_cache.chain(session.page)
            annotator = session.annotator(annotator.with_records_here(pager))
        marks = _marks(annotator, self.spot, True) if self.all_alike else [annotator.example_at(self.spot)]
        await session.learn(annotator.new_field(self.name, marks, self.once, session.site_pages.pager, self.all_alike))


class AddAction(Action):
    """Adds a value that a field missed."""

    uses_offsets = True
    spot: Selection
    part: int
    how: How = "instead"
    all_alike: bool = False

    async def apply(self, session: StudioSession) -> None:
        annotator = session.annotator(session.draft)
        await session.learn(annotator.value(self.part, _marks(annotator, self.spot, self.all_alike), self.how))


class RejectAction(Action):
    """Rejects a wrong match. With `absent`, the record has no value for the field at all."""

    uses_offsets = True
    part: int
    at: int
    absent: bool = False

    async def apply(self, session: StudioSession) -> None:
        annotator = session.annotator(session.working)
        await _correct(session, (annotator.absent if self.absent else annotator.wrong)(self.part, self.at))


class DismissAction(Action):
    """Marks the item at this offset as not being a record."""

    uses_offsets = True
    at: int

    async def apply(self, session: StudioSession) -> None:
        annotator = session.annotator(session.working)
        item = annotator.top.around(self.at)[-1]
        if item is annotator.top or item.owner is None:
            raise UsageError("That is not inside a record.")
        if sum(match.owner == item.owner for match in annotator.top.walk()) == 1:
            raise UsageError("That is the only record here. Undo, or delete its list in the catalog.")
        await _correct(session, annotator.record(item.owner, annotator.near(item), is_item=False))


class RestoreAction(Action):
    """Keeps the other matches that the latest correction removed."""

    async def apply(self, session: StudioSession) -> None:
        if (effects := session.side_effects) is None:
            raise UsageError("There is nothing to bring back. Reload the studio.")
        try:
            await session.learn((effects.kept(session.draft), effects.part))
        except LearningError as error:
            raise LearningError("No rule tells those from the one that you rejected. Undo brings all back.") from error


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
        annotator = Annotator(draft, draft.kind(self.part), session.site_pages.outline(doubt.page))
        if isinstance(draft[self.part].node, List) and doubt.near:
            return await session.learn(annotator.record(self.part, doubt.near, is_item=value == "yes"))
        if not value:
            return await session.learn(annotator.absent(self.part, doubt.span.opening))
        texts = [value] if isinstance(value, str) else value
        marks = [mark_within(annotator.outline, doubt.span, text) for text in texts]
        return await session.learn(annotator.value(self.part, marks, "instead", doubt.span.opening))


class FollowAction(Action):
    """Opens a record's detail page, and learns the link if it is new."""

    uses_offsets = True
    spot: Selection

    async def apply(self, session: StudioSession) -> None:
        annotator, site_pages = session.annotator(session.working), session.site_pages
        mark = mark_at(annotator.outline, self.spot)
        page = await site_pages.follow(mark.text, session.page)
        fanout = _fanout_to(mark.text, session.working, annotator.around(self.spot.at))
        if fanout is None:
            draft, fanout = annotator.link(annotator.example_at(self.spot), site_pages.pager)
            try:
                await session.learn((draft, fanout))
            except LearningError as error:
                raise LearningError("No rule finds that link in the records. Follow a link inside a result.") from error
        await session.follow(fanout, page)
        if not session.draft.children(fanout) and await detail_needs_rendering(
            site_pages, page, annotator.outline.page
        ):
            await session.render_details(True)
            session.notice = RENDERED


class DetailAction(Action):
    """Opens the detail page of a row of the table."""

    url: str

    async def apply(self, session: StudioSession) -> None:
        result_page = session.shown[None]
        fanout = _fanout_to(self.url, session.draft, matched_items(session.draft, None, result_page).walk())
        if fanout is None:
            raise UsageError("No record on this page has that link. Reload the studio.")
        await session.follow(fanout, await session.site_pages.follow(self.url, result_page))


class NextAction(Action):
    """Sets the next-page control by its tag's offset. None turns pagination off."""

    uses_offsets = True
    at: int | None = None

    async def apply(self, session: StudioSession) -> None:
        draft, kind = session.working, session.kind
        if self.at is None:
            return session.commit(edit_catalog.unchained(draft, kind))
        pager = pager_for_control(session.page, self.at)
        draft = edit_catalog.chained(draft, kind, pager) if draft.parts or kind is not None else draft
        if kind is None:
            await session.site_pages.rechain(pager, session.page)
        if session.draft.parts:
            return session.commit(draft)
        session.suggestion = draft
        return None


async def _correct(session: StudioSession, update: DraftUpdate) -> None:
    """Learns a rejection, and says what else it removed."""
    before, id = session.working, update[1]
    await session.learn(update)
    effects = side_effects(before, session.draft, id, session.site_pages.outlines(before, before.kind(id)))
    if effects.lost:
        session.side_effects, session.notice = effects, effects.describe(before)


def _fanout_to(url: str, draft: Draft, among: Iterable[MatchedItem]) -> int | None:
    return next((id for match in among for id, link in match.links(draft).items() if link == url), None)


def _leads_to_page(annotator: Annotator, link: Selection) -> bool:
    node = annotator.outline.node_at(link.at)
    return node is not None and not node.get("href").strip().lower().startswith(("mailto:", "tel:"))


def _is_safe_link(annotator: Annotator, link: Selection) -> bool:
    """False for a link that deletes or logs out, which a fanout would follow in every record."""
    node = annotator.outline.node_at(link.at)
    return node is not None and SiteSession.has_safe_link(Parent(annotator.outline, Span.of_element(node)))


def _marks(annotator: Annotator, selection: Selection, all_alike: bool) -> list[Mark]:
    alike = marks_like(annotator.outline, selection, annotator.top.around(selection.at)[-1].span) if all_alike else []
    return alike or [mark_at(annotator.outline, selection)]
