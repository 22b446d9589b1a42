"""What the browser can ask for. Each request is a typed action, and answers with the new view unless it asks."""

from typing import Union

import msgspec

from pagelet.studio.actions import annotation, editing, maintenance, navigation, results, watching
from pagelet.studio.actions.base import Action

__all__ = ["Action", "annotation", "editing", "maintenance", "navigation", "read_action", "results", "watching"]

_DECODER = msgspec.json.Decoder(Union[*Action.__subclasses__()])


def read_action(body: bytes) -> Action:
    action: Action = _DECODER.decode(body)
    return action
