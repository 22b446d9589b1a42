"""Actions that edit the catalog. Editing the suggested fields also accepts them as the draft."""

from dataclasses import replace

from pagelet.errors import UsageError
from pagelet.studio import edit_catalog
from pagelet.studio.actions.base import Action
from pagelet.studio.annotate import Annotator
from pagelet.studio.session import StudioSession


class UndoAction(Action):
    again: bool = False  # Redo.

    async def apply(self, session: StudioSession) -> None:
        session.step(back=not self.again)
        if session.is_open:
            await session.show(session.kind, session.page)


class KeepAction(Action):
    async def apply(self, session: StudioSession) -> None:
        session.commit(session.working)


class SuggestAction(Action):
    """Suggests another of the page's lists. The likeliest is 1."""

    choice: int

    async def apply(self, session: StudioSession) -> None:
        session.suggestion = await session.site_pages.discovered(self.choice)
        if not session.suggestion.parts:
            session.suggestion = await session.site_pages.discovered()
            raise UsageError("The page has no other list. Click a value to choose your own fields.")


class RenameAction(Action):
    part: int
    name: str

    async def apply(self, session: StudioSession) -> None:
        session.commit(edit_catalog.rename(session.working, self.part, self.name))


class DeleteAction(Action):
    part: int

    async def apply(self, session: StudioSession) -> None:
        draft = edit_catalog.delete(session.working, self.part)
        session.commit(edit_catalog.settle(draft, session.sample(draft)))


class ReorderAction(Action):
    part: int
    before: int | None = None

    async def apply(self, session: StudioSession) -> None:
        session.commit(edit_catalog.reorder(session.working, self.part, self.before))


class NestAction(Action):
    part: int
    into: int | None = None
    new_list: str | None = None

    async def apply(self, session: StudioSession) -> None:
        draft = session.working
        kind = draft.kind(self.part)
        for outline in session.site_pages.outlines(draft, kind):
            draft = Annotator(draft, kind, outline).with_implied_pick(draft, self.part)
        nested = edit_catalog.nest(draft, self.part, self.into, self.new_list)
        if self.into is not None:  # Each value joins the item that it is in or beside.
            moved = [pick for pick in nested.picks if pick.part == self.part]
            nested = replace(nested, picks=tuple(pick for pick in nested.picks if pick not in moved))
            for pick in moved:
                nested = Annotator(draft, kind, session.site_pages.outline(pick.page)).joined(nested, pick)
        await session.learn((nested, self.part))


class TypeAction(Action):
    part: int
    type: str

    async def apply(self, session: StudioSession) -> None:
        draft = session.working
        session.commit(edit_catalog.set_type(draft, session.sample(draft), self.part, self.type))


class RoleAction(Action):
    part: int
    role: edit_catalog.Role

    async def apply(self, session: StudioSession) -> None:
        draft = session.working
        session.commit(edit_catalog.set_role(draft, session.sample(draft), self.part, self.role))
