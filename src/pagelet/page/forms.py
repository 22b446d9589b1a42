"""Forms, their controls, and the request that submitting one makes (HTML Standard, "Form submission")."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha1
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote_plus, urldefrag

from frostwork.encoding import codec_name

from pagelet.page.page import Page
from pagelet.page.request import Request

if TYPE_CHECKING:
    from turbohtml import Document, Element

Values = Mapping[str, str | Sequence[str]]
"""Control name to its value, or to several."""


class SelectOption(NamedTuple):
    """An option of a select."""

    value: str
    text: str


@dataclass(frozen=True, eq=False)
class FormControl:
    element: Element
    kind: str  # An input's or a button's type, or "select" or "textarea".
    name: str
    label: str  # The text shown on or beside it.
    disabled: bool

    @property
    def handle(self) -> str:
        """The name by which a user can refer to it."""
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
        """The value that an input or a button submits."""
        return self.element.attr("value", "on" if self.is_tick else "") or ""

    @property
    def choices(self) -> list[SelectOption]:
        return [_choice(option) for option in self.element.select("option") if not _is_disabled(option)]

    @property
    def defaults(self) -> list[str]:
        """The values that it submits if left unchanged."""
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


def form_controls(document: Document) -> list[FormControl]:
    """Every control in document order, in a form or not."""
    labels = {label.attr("for"): label for label in reversed(document.select("label[for]"))}
    return [
        FormControl(element, _kind(element), element.attr("name") or "", _label(element, labels), _is_disabled(element))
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


def _choice(option: Element) -> SelectOption:
    text = re.sub(r"[ \t\n\f\r]+", " ", option.text).strip(" ")
    return SelectOption(option.attr("value", text) or "", _tidy(option.attr("label") or text))


def _label(element: Element, labels: dict[str | None, Element]) -> str:
    kind = _kind(element)
    if kind == "hidden":
        return ""
    stated = (element.attr(name) for name in ("aria-label", "placeholder", "title", "alt"))
    if element.tag == "button":
        text = element.text
    elif kind in ("submit", "button", "reset"):
        text = element.attr("value") or ""
    else:
        label = labels.get(element.attr("id") or None)
        label = element.closest("label") if label is None else label
        text = "" if label is None else _text_around(label, element)
    return _tidy(text) or _tidy(next(filter(None, stated), "")) or _text_beside(element, kind)


def _text_around(label: Element, control: Element) -> str:
    return label.text.replace(control.text, " ", 1) if control.text else label.text


def _text_beside(element: Element, kind: str) -> str:
    """Older pages have no label elements: the text follows a checkbox or radio, and precedes other controls."""
    if kind in ("checkbox", "radio"):
        neighbours = [element.next_sibling]
    else:
        cell = element.closest("td")
        before = None if cell is None else next((node for node in cell.previous_siblings if node.text.strip()), None)
        neighbours = [element.previous_sibling, before]
    texts = (_tidy(node.text) for node in neighbours if node is not None and "<select" not in node.html)
    return next((text for text in texts if 0 < len(text) <= 40), "")


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(" :*")


@dataclass(frozen=True, eq=False)
class Form:
    page: Page
    element: Element
    controls: tuple[FormControl, ...]

    @property
    def buttons(self) -> list[FormControl]:
        """The enabled submit buttons. The Enter key presses the first."""
        return [control for control in self.controls if control.submits and not control.disabled]

    def action(self, button: FormControl | None = None) -> str:
        stated = self._setting("action", button).strip()
        return urldefrag(self.page.absolute(stated) if stated else self.page.url or "").url

    def method(self, button: FormControl | None = None) -> str:
        return "POST" if self._setting("method", button).lower() == "post" else "GET"

    def submit(self, values: Values | None = None, button: FormControl | None = None) -> Request:
        """The request that pressing `button` makes; with None, the one that a script's `form.submit()` makes.

        `values` replace what the controls of those names would send. Names that the form lacks are added.
        """
        codec = self._codec()
        entries = [(_encode(name, codec), _encode(value, codec)) for name, value in self._entries(values or {}, button)]
        action, enctype = self.action(button), self._setting("enctype", button).lower()
        if self.method(button) == "GET":
            return Request(f"{action.partition('?')[0]}?{_urlencoded(entries)}")
        if enctype == "multipart/form-data":
            files = {_encode(control.name, codec) for control in self.controls if control.kind == "file"}
            return Request(action, "POST", *_multipart(entries, files))
        if enctype == "text/plain":
            return Request(action, "POST", b"".join(b"%b=%b\r\n" % entry for entry in entries), enctype)
        return Request(action, "POST", _urlencoded(entries).encode(), "application/x-www-form-urlencoded")

    def _setting(self, name: str, button: FormControl | None) -> str:
        of_form = self.element.attr(name) or ""
        return of_form if button is None else button.element.attr(f"form{name}", of_form) or ""

    def _codec(self) -> str:
        labels = [*(self.element.attr("accept-charset") or "").replace(",", " ").split(), self.page.encoding]
        codec = next(filter(None, map(codec_name, labels)), "utf-8")
        return "utf-8" if codec.startswith(("utf-16", "replacement", "x-user")) else codec

    def _entries(self, values: Values, button: FormControl | None) -> Iterator[tuple[str, str]]:
        pending = {name: as_list(value) for name, value in values.items()}
        for control in self.controls:
            name = control.name
            if button is not None and control.element == button.element:
                if control.kind == "image":
                    yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
                elif name:
                    yield name, control.value
            elif not name or control.is_button:
                continue
            elif name in values:
                yield from ((name, value) for value in pending.pop(name, ()))
            elif not control.disabled:
                yield from ((name, value) for value in control.defaults)
        yield from ((name, value) for name, several in pending.items() for value in several)


def forms(page: Page, document: Document | None = None) -> list[Form]:
    """The page's forms. Pass its `document` if it is already parsed."""
    return forms_and_loose_controls(page, document)[:-1]


def forms_and_loose_controls(page: Page, document: Document | None = None) -> list[Form]:
    """The forms, and last the controls that are in none, as a form of the root element. Only scripts read those."""
    document = page.parse() if document is None else document
    assert document.root is not None
    owned: dict[Element, list[FormControl]] = {element: [] for element in document.select("form")}
    by_id = {element.attr("id"): element for element in reversed(owned)}
    marks = _form_tags(page, list(owned))
    owned[document.root] = []
    for control in form_controls(document):
        element = control.element
        if "form" in element.attrs:
            owner = by_id.get(element.attr("form"))
        elif (owner := element.closest("form")) is None:
            owner = marks[bisect(marks, element.position or (0, 0), key=lambda mark: mark[0]) - 1][1]
        owned[document.root if owner is None else owner].append(control)
    return [Form(page, element, tuple(controls)) for element, controls in owned.items()]


def as_list(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _form_tags(page: Page, elements: list[Element]) -> list[tuple[tuple[int, int], Element | None]]:
    """Pairs of a (line, column) position and the form that is open from there on.

    In `<table><form><tr>…` the tree holds an empty form, yet it owns every control up to `</form>`.
    """
    marks: list[tuple[tuple[int, int], Element | None]] = [((0, 0), None)]
    marks += [(element.position or (0, 0), element) for element in elements]
    data, line, column, done = page.data, 1, 0, 0
    for tag in re.finditer(rb"</(?i:form)\b", data):
        *whole_lines, rest = data[done : tag.start()].split(b"\n")
        line, done = line + len(whole_lines), tag.start()
        column = (0 if whole_lines else column) + len(rest.decode(errors="replace"))
        marks.append(((line, column), None))
    return sorted(marks, key=lambda mark: mark[0])


def _encode(text: str, codec: str) -> bytes:
    return re.sub(r"\r\n?|\n", "\r\n", text).encode(codec, "xmlcharrefreplace")


def _urlencoded(entries: list[tuple[bytes, bytes]]) -> str:
    return "&".join(f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in entries)


def _multipart(entries: list[tuple[bytes, bytes]], files: set[bytes]) -> tuple[bytes, str]:
    # A digest of the content cannot occur in it, and makes the same submission the same bytes.
    boundary = f"pagelet{sha1(repr(entries).encode()).hexdigest()}"
    body = b""
    for name, value in entries:
        quoted = name.replace(b"\r\n", b"%0D%0A").replace(b'"', b"%22")
        no_file = b'; filename=""\r\nContent-Type: application/octet-stream' if name in files else b""
        head = b'--%b\r\nContent-Disposition: form-data; name="%b"%b' % (boundary.encode(), quoted, no_file)
        body += b"%b\r\n\r\n%b\r\n" % (head, value)
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"
