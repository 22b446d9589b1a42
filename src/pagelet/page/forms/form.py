"""Forms, their controls, and the request that submitting one makes (HTML Standard, "Form submission")."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha1
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote_plus, urldefrag

from frostwork.encoding import resolve_label

from pagelet.page.forms.input_values import sanitised
from pagelet.page.page import Page
from pagelet.page.request import Request
from pagelet.page.text_encoding import encode, output_encoding

if TYPE_CHECKING:
    from turbohtml import Document, Element

Values = Mapping[str, str | Sequence[str]]
"""Control name to its value, or to several."""

_WITHOUT_DIRNAME = frozenset(
    {"select", "checkbox", "radio", "file", "image", "number", "range", "color"}
    | {"date", "month", "week", "time", "datetime-local"}
)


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
    checked: bool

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
        if not (self.is_tick or self.is_button):
            return sanitised(self.kind, self.element.attr)
        is_labelled_by_browser = self.kind == "submit" and self.element.tag == "input"
        return self.element.attr("value", "on" if self.is_tick else "Submit" if is_labelled_by_browser else "") or ""

    @property
    def choices(self) -> list[SelectOption]:
        return [_choice(option) for option in self.element.select("option") if not _is_disabled(option)]

    @property
    def defaults(self) -> list[str]:
        """The values that it submits if left unchanged."""
        if self.is_button or (self.is_tick and not self.checked):
            return []
        if self.kind == "textarea":
            return [self.element.text]
        if self.kind != "select":
            return [self.value]
        selected = self.element.select("option[selected]")
        if "multiple" not in self.element.attrs:
            if not selected and not re.match(r"\s*\+?0*(?:[2-9]|[1-9][0-9])", self.element.attr("size") or ""):
                return [choice.value for choice in self.choices[:1]]
            selected = selected[-1:]
        return [_choice(option).value for option in selected if not _is_disabled(option)]


def form_controls(document: Document) -> list[FormControl]:
    """Every control in document order, in a form or not."""
    labels = {label.attr("for"): label for label in reversed(document.select("label[for]"))}
    return [
        FormControl(
            element,
            _kind(element),
            element.attr("name") or "",
            _label(element, labels),
            _is_disabled(element),
            "checked" in element.attrs,
        )
        for element in document.select("input, select, textarea, button")
        if element.closest("template, datalist") is None
    ]


def _kind(element: Element) -> str:
    stated = (element.attr("type") or "").lower()
    if element.tag == "button":
        return stated if stated in ("button", "reset") else "submit"
    return (stated or "text") if element.tag == "input" else element.tag


def _is_disabled(element: Element) -> bool:
    """A disabled fieldset disables all but what is in its first legend."""
    group = "optgroup[disabled] *" if element.tag == "option" else "fieldset[disabled] > :not(legend:first-of-type)"
    return "disabled" in element.attrs or element.closest(group) is not None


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
    """An HTML form and its controls."""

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
        encoding = self._encoding()
        fields = list(self._entries(values or {}, button))
        entries = [(_encode(name, encoding), _encode(value or "", encoding)) for name, value in fields]
        action, enctype = self.action(button), self._setting("enctype", button).lower()
        if self.method(button) == "GET":
            return Request(f"{action.partition('?')[0]}?{_urlencoded(entries)}")
        if enctype == "multipart/form-data":
            files = {index for index, (_, value) in enumerate(fields) if value is None}
            return Request(action, "POST", *_multipart(entries, files))
        if enctype == "text/plain":
            return Request(action, "POST", b"".join(b"%b=%b\r\n" % entry for entry in entries), enctype)
        return Request(action, "POST", _urlencoded(entries).encode(), "application/x-www-form-urlencoded")

    def _setting(self, name: str, button: FormControl | None) -> str:
        of_form = self.element.attr(name) or ""
        return of_form if button is None else button.element.attr(f"form{name}", of_form) or ""

    def _encoding(self) -> str:
        labels = (self.element.attr("accept-charset") or "").replace(",", " ").split()
        return output_encoding(next(filter(None, map(resolve_label, labels)), self.page.encoding))

    def _entries(self, values: Values, button: FormControl | None) -> Iterator[tuple[str, str | None]]:
        """The names and values to send. None is a file input with no file."""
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
            elif control.disabled:
                continue
            elif control.kind == "file":
                yield name, None
            elif control.kind == "hidden" and name.lower() == "_charset_":
                yield name, self._encoding()
            else:
                yield from ((name, value) for value in control.defaults)
            if name and control.kind not in _WITHOUT_DIRNAME and (dirname := control.element.attr("dirname")):
                yield dirname, _direction(control, as_list(values.get(name, control.defaults)))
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
    elements, marks = list(owned), None
    owned[document.root] = []
    for control in form_controls(document):
        element = control.element
        if "form" in element.attrs:
            owner = by_id.get(element.attr("form"))
        elif (owner := element.closest("form")) is None:
            marks = marks or _form_tags(page, elements)
            owner = marks[bisect(marks, element.position or (0, 0), key=lambda mark: mark[0]) - 1][1]
        owned[document.root if owner is None else owner].append(control)
    return [Form(page, element, _with_one_radio_checked(controls)) for element, controls in owned.items()]


def as_list(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _with_one_radio_checked(controls: list[FormControl]) -> tuple[FormControl, ...]:
    """Of the checked radio buttons of one name, the last stays checked."""
    radios = [control for control in controls if control.kind == "radio" and control.checked]
    unchecked = set(radios) - set({control.name: control for control in radios}.values())
    return tuple(replace(control, checked=False) if control in unchecked else control for control in controls)


def _direction(control: FormControl, values: list[str]) -> str:
    """What a `dirname` field says. With `dir=auto`, the first letter decides."""
    holder = control.element.closest("[dir=ltr i], [dir=rtl i], [dir=auto i]")
    stated = "ltr" if holder is None else holder.attr("dir") or ""
    if holder is None or stated.lower() != "auto":
        return stated
    classes = map(unicodedata.bidirectional, "".join(values) if holder == control.element else holder.text)
    return "ltr" if next((kind for kind in classes if kind in ("L", "R", "AL")), "L") == "L" else "rtl"


def _form_tags(page: Page, elements: list[Element]) -> list[tuple[tuple[int, int], Element | None]]:
    """Pairs of a (line, column) position and the form that is open from there on.

    In `<table><form><tr>…` the tree holds an empty form, yet it owns every control up to `</form>`.
    """
    from turbohtml import TokenType, tokenize

    marks: list[tuple[tuple[int, int], Element | None]] = [((0, 0), None)]
    marks += [(element.position or (0, 0), element) for element in elements]
    if elements:
        tokens = tokenize(page.data.decode("utf-8-sig", errors="replace"))
        marks += [((tag.line, tag.col), None) for tag in tokens if tag.tag == "form" and tag.type == TokenType.END_TAG]
    return sorted(marks, key=lambda mark: mark[0])


def _encode(text: str, encoding: str) -> bytes:
    return encode(re.sub(r"\r\n?|\n", "\r\n", text), encoding)


def _urlencoded(entries: list[tuple[bytes, bytes]]) -> str:
    return "&".join(f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in entries).replace("~", "%7E")


def _multipart(entries: list[tuple[bytes, bytes]], files: set[int]) -> tuple[bytes, str]:
    # A digest of the content cannot occur in it, and makes the same submission the same bytes.
    boundary = f"pagelet{sha1(repr(entries).encode()).hexdigest()}"
    body = b""
    for index, (name, value) in enumerate(entries):
        quoted = name.replace(b"\r\n", b"%0D%0A").replace(b'"', b"%22")
        no_file = b'; filename=""\r\nContent-Type: application/octet-stream' if index in files else b""
        head = b'--%b\r\nContent-Disposition: form-data; name="%b"%b' % (boundary.encode(), quoted, no_file)
        body += b"%b\r\n\r\n%b\r\n" % (head, value)
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"
