"""The things on a page that a person types in, ticks, picks from or presses."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from turbohtml import Document, Element


class Choice(NamedTuple):
    """An option of a select."""

    value: str
    text: str


@dataclass(frozen=True, eq=False)
class Control:
    element: Element
    kind: str  # An input's or a button's type, or "select" or "textarea".
    name: str
    label: str  # What a person reads on or beside it.
    disabled: bool

    @property
    def handle(self) -> str:
        """What a user can call it."""
        return self.name or self.element.attr("id") or self.label

    @property
    def is_button(self) -> bool:
        return self.kind in ("submit", "image", "button", "reset")

    @property
    def submits(self) -> bool:
        return self.kind in ("submit", "image")

    @property
    def is_tick(self) -> bool:
        return self.kind in ("checkbox", "radio")

    @property
    def value(self) -> str:
        """What an input or a button sends when it takes part."""
        return self.element.attr("value", "on" if self.is_tick else "") or ""

    @property
    def choices(self) -> list[Choice]:
        return [_choice(option) for option in self.element.select("option") if not _is_disabled(option)]

    @property
    def defaults(self) -> list[str]:
        """What it sends when nobody touches it."""
        if self.is_button or (self.is_tick and "checked" not in self.element.attrs):
            return []
        if self.kind == "textarea":
            return [self.element.text]
        if self.kind != "select":
            return [self.value]
        selected = self.element.select("option[selected]")
        if "multiple" not in self.element.attrs:
            if not selected and self.element.attr("size") in (None, "", "0", "1"):
                return [choice.value for choice in self.choices[:1]]
            selected = selected[-1:]
        return [_choice(option).value for option in selected if not _is_disabled(option)]


def controls(document: Document) -> list[Control]:
    """Every control in document order, in a form or not."""
    labels = {label.attr("for"): label for label in reversed(document.select("label[for]"))}
    return [
        Control(element, _kind(element), element.attr("name") or "", _label(element, labels), _is_disabled(element))
        for element in document.select("input, select, textarea, button")
        if element.closest("template, datalist") is None
    ]


def _kind(element: Element) -> str:
    stated = (element.attr("type") or "").lower()
    if element.tag == "button":
        return stated if stated in ("button", "reset") else "submit"
    return (stated or "text") if element.tag == "input" else element.tag


def _is_disabled(element: Element) -> bool:
    return "disabled" in element.attrs or element.closest("fieldset[disabled], optgroup[disabled]") is not None


def _choice(option: Element) -> Choice:
    text = re.sub(r"[ \t\n\f\r]+", " ", option.text).strip(" ")
    return Choice(option.attr("value", text) or "", _tidy(option.attr("label") or text))


def _label(element: Element, labels: dict[str | None, Element]) -> str:
    kind = _kind(element)
    if kind == "hidden":
        return ""
    stated = (element.attr(name) for name in ("aria-label", "placeholder", "title", "alt"))
    if element.tag == "button":
        own = element.text
    elif kind in ("submit", "button", "reset"):
        own = element.attr("value") or ""
    else:
        label = labels.get(element.attr("id") or None)
        label = element.closest("label") if label is None else label
        own = "" if label is None else _text_around(label, element)
    return _tidy(own) or _tidy(next(filter(None, stated), "")) or _text_beside(element, kind)


def _text_around(label: Element, control: Element) -> str:
    return label.text.replace(control.text, " ", 1) if control.text else label.text


def _text_beside(element: Element, kind: str) -> str:
    """Older pages have no label elements: the words follow a tick, and precede anything else or its table cell."""
    if kind in ("checkbox", "radio"):
        neighbours = [element.next_sibling]
    else:
        cell = element.closest("td")
        before = None if cell is None else next((one for one in cell.previous_siblings if one.text.strip()), None)
        neighbours = [element.previous_sibling, before]
    texts = (_tidy(node.text) for node in neighbours if node is not None and "<select" not in node.html)
    return next((text for text in texts if 0 < len(text) <= 40), "")


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(" :*")
