"""Recognises the links and buttons that may change something on the site, such as Delete or Log out."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pagelet.page.element_tree import ElementNode

if TYPE_CHECKING:
    from turbohtml import Element

COMMAND = re.compile(
    r"(?i)(?<![a-z])(log.?(out|off)|sign.?(out|off)|delete|remove|destroy|edit|(un)?subscribe|add.?to([a-z]*)"
    r"|(up|down)?vote|cancel|approve|checkout|toggle)(?![a-z])"
)
_IDENTIFYING = re.compile(r"(?<![^/?&=])[^/?&=]*(?:\d|-[^/?&=]*-)[^/?&=]*")
_SENDS = re.compile(r"(?:data-)?(?:turbo-|ajax-)?confirm|(?:data-)?hx-(?:post|put|patch|delete|confirm)")
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method")


def command_segments(address: str) -> set[str]:
    """The parts of a URL that are a command. A title's words may be in it too, but not as a whole segment."""
    return {segment for segment in re.split("[/?&=]", address) if COMMAND.fullmatch(segment.partition(".")[0])}


def without_ids(address: str) -> str:
    """The address with `#` for what identifies a record: the parts with a digit, and slugs."""
    return _IDENTIFYING.sub("#", address)


def is_marked_as_action(node: ElementNode) -> bool:
    """Whether a script asks for a confirmation, or sends the link by another method than GET."""
    return _marks_an_action({name: node.get(name) for name in node.attributes})


def may_act(control: Element) -> bool:
    """Whether the control's text or markup says that it changes something, so that it must not be tried."""
    attributes = {name: control.attr(name) or "" for name in control.attrs}
    captions = (control.text, attributes.get("title", ""), attributes.get("aria-label", ""))
    return _marks_an_action(attributes) or any(map(COMMAND.search, captions))


def _marks_an_action(attributes: Mapping[str, str]) -> bool:
    return (
        any(map(_SENDS.fullmatch, attributes))
        or any(attributes.get(name, "").lower() not in ("", "get") for name in _METHODS)
        or "confirm(" in attributes.get("onclick", "").lower()
    )
