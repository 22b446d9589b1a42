"""The base class of actions. A subclass's name, without `Action`, is its tag on the wire."""

from typing import Any, ClassVar

from msgspec import Struct

from pagelet.studio.session import StudioSession

Answer = dict[str, Any]


class Action(Struct, tag_field="do", tag=lambda name: name.removesuffix("Action").lower(), forbid_unknown_fields=True):
    takes_lock: ClassVar[bool] = True
    uses_offsets: ClassVar[bool] = False  # Its offsets are valid only for the page that the browser shows.

    async def apply(self, session: StudioSession) -> Answer | None:
        """Returns the response, or None to respond with the session's view."""
        raise NotImplementedError
