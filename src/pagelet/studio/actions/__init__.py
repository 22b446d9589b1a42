"""The browser's requests. Each is a typed action, whose response is the new view unless it returns its own."""

from typing import Union

import msgspec

from pagelet.studio.actions import annotation, editing, maintenance, navigation, run_and_save, watching
from pagelet.studio.actions.base import Action

__all__ = ["Action", "annotation", "editing", "maintenance", "navigation", "read_action", "run_and_save", "watching"]

_DECODER = msgspec.json.Decoder(Union[*Action.__subclasses__()])


def read_action(body: bytes) -> Action:
    action: Action = _DECODER.decode(body)
    return action
