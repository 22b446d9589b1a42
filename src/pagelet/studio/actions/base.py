"""What all actions have in common."""

from typing import Any, ClassVar

from msgspec import Struct

from pagelet.studio.session import StudioSession

Answer = dict[str, Any]


class Action(Struct, tag_field="do", tag=lambda name: name.removesuffix("Action").lower(), forbid_unknown_fields=True):
    waits_its_turn: ClassVar[bool] = True
    points: ClassVar[bool] = False  # Its offsets hold only for the page that the browser shows.

    async def apply(self, session: StudioSession) -> Answer | None:
        """None has the view sent."""
        raise NotImplementedError
