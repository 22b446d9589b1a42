"""Changes to the catalog. Made to the discovered fields, any of them also keeps those."""

from pagelet.errors import UsageError
from pagelet.studio import arranging
from pagelet.studio.actions.action import Action
from pagelet.studio.marking import Marker
from pagelet.studio.session import Session


class Undo(Action):
    again: bool = False  # Redo.

    async def apply(self, session: Session) -> None:
        session.step(back=not self.again)
        if session.is_open:
            await session.show(session.kind, session.page)


class Keep(Action):
    async def apply(self, session: Session) -> None:
        session.commit(session.working)


class Suggest(Action):
    """Look at another of the page's lists. The likeliest is 1."""

    choice: int

    async def apply(self, session: Session) -> None:
        await session.suggest(self.choice)
        if not session.suggestion.parts:
            await session.suggest()
            raise UsageError("The page has no other list. Click a value to choose your own fields.")


class Rename(Action):
    part: int
    name: str

    async def apply(self, session: Session) -> None:
        session.commit(arranging.rename(session.working, self.part, self.name))


class Delete(Action):
    part: int

    async def apply(self, session: Session) -> None:
        draft = arranging.delete(session.working, self.part)
        session.commit(arranging.settle(draft, session.sample(draft)))


class Reorder(Action):
    part: int
    before: int | None = None

    async def apply(self, session: Session) -> None:
        session.commit(arranging.reorder(session.working, self.part, self.before))


class Nest(Action):
    part: int
    into: int | None = None
    new_list: str | None = None

    async def apply(self, session: Session) -> None:
        draft = session.working
        kind = draft.kind(self.part)
        for outline in session.browsing.outlines(draft, kind):
            draft = Marker(draft, kind, outline).witnessed(draft, self.part)
        await session.learn((arranging.nest(draft, self.part, self.into, self.new_list), self.part))


class Type(Action):
    part: int
    type: str

    async def apply(self, session: Session) -> None:
        draft = session.working
        session.commit(arranging.set_type(draft, session.sample(draft), self.part, self.type))


class Role(Action):
    part: int
    role: arranging.Role

    async def apply(self, session: Session) -> None:
        draft = session.working
        session.commit(arranging.set_role(draft, session.sample(draft), self.part, self.role))
