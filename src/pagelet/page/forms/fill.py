"""Maps the user's input, such as `Make=Jaguar`, to a form, its controls and the button to press."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from pagelet.errors import UsageError
from pagelet.page.byte_search import find as find_bytes
from pagelet.page.commands import may_act
from pagelet.page.forms.form import Form, FormControl, SelectOption, Values, as_list
from pagelet.page.forms.input_values import NUMBER
from pagelet.page.page import Page
from pagelet.page.request import Request
from pagelet.page.semantics import BOILERPLATE_SELECTOR

if TYPE_CHECKING:
    from turbohtml import Element

_PASSWORD_INPUT = re.compile(rb"""type *= *["']?password""")
_NEAR = 4  # Levels above a control.
YES = ("on", "yes", "true", "1", "y", "x", "checked")
_NO = ("off", "no", "false", "0", "n", "")
_SUBMIT_WORDS = re.compile(
    r"search|find|submit|\bgo\b|update|apply|show|continue|log.?[io]n|sign.?[io]n|such|cherch|busca"
)
_NOT_SUBMIT_WORDS = re.compile(
    r"reset|clear|cancel|remove|delete|\brm_|save|back|previous|forgot|register|advanced|lucky"
)
_LOGIN_ROLES = {"user": 0, "username": 0, "password": 1}  # These names fit any login form.
_TYPED = ("text", "email", "tel", "number", "password")
_FORMATS = {
    "number": (NUMBER, "20000 or 1.5"),
    "date": (r"\d{4}-\d\d-\d\d", "2024-12-31"),
}


class InvalidValueError(UsageError):
    """The control exists, but does not accept this value."""


class FilledForm(NamedTuple):
    """A form, and the controls in it that the user's names refer to."""

    form: Form
    found: dict[str, list[FormControl]]

    def request(self, values: Values) -> Request:
        return self.form.submit(self.values_to_send(values), self.button(values))

    def values_to_send(self, values: Values) -> dict[str, list[str]]:
        sent: dict[str, list[str]] = {}
        for key, group in self.found.items():
            if not group[0].is_button and group[0].name:
                sent[group[0].name] = self._group_values(key, group, as_list(values[key]), sent)
        return sent

    def button(self, values: Values) -> FormControl | None:
        """The button that the user named, or else the one a person would press to send the form."""
        for key, group in self.found.items():
            if group[0].is_button:
                given = _fold(as_list(values[key])[0])
                return next(
                    (button for button in group if given in (_fold(button.value), _fold(button.label))), group[0]
                )
        return max(self.form.buttons, key=_submit_score, default=None)

    def _group_values(self, key: str, group: list[FormControl], given: list[str], sent: Values) -> list[str]:
        """Checking one checkbox by its label leaves the other checkboxes of the same name unchanged."""
        chosen, first = resolve(key, group, given), group[0]
        if first.kind != "checkbox":
            return chosen
        others = [control for control in self.form.controls if control.name == first.name and control not in group]
        kept = sent.get(first.name, [value for control in others for value in control.defaults])
        return [value for value in kept if value not in [control.value for control in group]] + chosen


def has_password_input(page: Page) -> bool:
    return find_bytes(page.folded, b"password") >= 0 and _PASSWORD_INPUT.search(page.folded) is not None


def choose_form(candidates: Sequence[Form], names: Sequence[str]) -> FilledForm | None:
    """The form with the most of these controls. In a tie, the page's own form beats the site-wide search box."""
    filled_forms = [
        FilledForm(form, {name: group for name in names if (group := find(form.controls, name))}) for form in candidates
    ]
    return max((filled for filled in filled_forms if filled.found), key=_form_rank, default=None)


def find(controls: Sequence[FormControl], key: str) -> list[FormControl]:
    """The controls with this name, or else id, label or CSS selector: several for checkboxes, radios or buttons."""
    tests: list[Callable[[FormControl], bool]] = [
        lambda control: control.name == key,
        lambda control: control.element.attr("id") == key,
        lambda control: not control.is_button and _fold(key) in (_fold(control.label), _fold(control.name)),
        lambda control: _fold(key) == _fold(control.label),
        lambda control: _selects(key, control),
        lambda control: key in _LOGIN_ROLES and control in _login_controls(controls)[_LOGIN_ROLES[key] :][:1],
    ]
    for test in tests:
        if group := [control for control in controls if key and test(control)]:
            # Frameworks put a hidden input of the same name before a check box.
            group = [control for control in group if control.kind != "hidden"] or group
            return [control for control in group if control.name == group[0].name]
    return []


def _login_controls(controls: Sequence[FormControl]) -> list[FormControl]:
    """The user name and the password of the first form that has one password, and does not ask for a new one."""
    for _, in_form in groupby(controls, key=lambda control: control.element.closest("form")):
        typed = [control for control in in_form if control.kind in _TYPED]
        passwords = [index for index, control in enumerate(typed) if control.kind == "password"]
        if len(passwords) == 1 and passwords[0] and not _is_new_password(typed[passwords[0]]):
            return typed[passwords[0] - 1 : passwords[0] + 1]
    return []


def _is_new_password(control: FormControl) -> bool:
    return "new-password" in (control.element.attr("autocomplete") or "").lower()


def resolve(key: str, group: list[FormControl], given: list[str]) -> list[str]:
    """The values that the controls submit for this input, such as an option's value for its visible text."""
    first = group[0]
    if first.kind == "select":
        if given == [""] and all(choice.value and choice.text for choice in first.choices):
            return first.defaults
        return [pick(key, first.choices, text) for text in given]
    if first.kind == "file":
        raise UsageError(f"{key!r} is a file upload, which pagelet does not fill. Leave it out.")
    if not first.is_tick:
        return [_checked_format(first, key, text) for text in given]
    if len(group) == 1 and given != [first.value] and _fold(given[0]) in YES + _NO:
        return [first.value] if _fold(given[0]) in YES else []
    choices = [SelectOption(control.value, control.label) for control in group]
    return [pick(key, choices, text) for text in given if text or any(not choice.value for choice in choices)]


def button_near(control: FormControl, controls: Sequence[FormControl]) -> FormControl | None:
    """The closest button with a search label, for a control that only a script submits."""
    buttons = [button for button in controls if button.is_button and not button.disabled and _submit_score(button) > 0]
    for ancestor in control.element.ancestors:
        for button in buttons:
            if ancestor in button.element.ancestors:
                return button
    return None


def link_near(control: FormControl) -> "Element | None":
    """The first link after the control and near it that runs a script, and is not like "Reset" or "Log out"."""
    for ancestor in islice(control.element.ancestors, _NEAR):
        inside = ancestor.select("input, select, textarea, a[onclick], a[href^='javascript:' i]")
        for link in inside[inside.index(control.element) :] if control.element in inside else ():
            words = f"{link.text} {link.attr('id')}".lower()
            if link.tag == "a" and not (_NOT_SUBMIT_WORDS.search(words) or may_act(link)):
                return link
    return None


def describe(controls: Sequence[FormControl]) -> str:
    """The names that `find` would accept, for an error message."""
    names = {
        control.handle: control.label for control in controls if control.kind != "hidden" and not control.is_button
    }
    return abridged([f"{name} ({label})" if label not in ("", name) else name for name, label in names.items() if name])


def pick(key: str, choices: list[SelectOption], text: str) -> str:
    for same in (
        lambda choice: choice.text == text,
        lambda choice: choice.value == text,
        lambda choice: _fold(text) in (_fold(choice.text), _fold(choice.value)),
        lambda choice: _fold(text) == _fold(re.sub(r"\([\d,. ]+\)$", "", choice.text)),  # "Ford (37)"
    ):
        if match := next(filter(same, choices), None):
            return match.value
    offered = abridged([choice.text or choice.value for choice in choices])
    raise InvalidValueError(f"{key!r} has no choice {text!r}. Its choices are: {offered}.")


def _checked_format(control: FormControl, key: str, text: str) -> str:
    """A browser sends these input types in one format only, and a site may silently ignore any other."""
    pattern, example = _FORMATS.get(control.kind, ("", ""))
    if text and pattern and not re.fullmatch(pattern, text, re.ASCII):
        raise InvalidValueError(f"{key!r} takes a {control.kind} written as {example}, not {text!r}.")
    return text


def _form_rank(filled: FilledForm) -> tuple[int, ...]:
    form, named = filled.form, [group[0] for group in filled.found.values()]
    visible = sum(control.kind != "hidden" for control in named)
    is_own = form.element.closest(BOILERPLATE_SELECTOR) is None
    if any(control.kind == "password" for control in named):
        # A form to register may have the login's names too, and asks for more.
        asked = sum((control.kind in _TYPED) + _is_new_password(control) for control in form.controls)
        return visible, len(named), -asked, is_own
    return visible, len(named), is_own, len(form.controls)


def _submit_score(button: FormControl) -> int:
    words = f"{button.label} {button.name}".lower()
    return -1 if _NOT_SUBMIT_WORDS.search(words) else bool(_SUBMIT_WORDS.search(words))


def _selects(selector: str, control: FormControl) -> bool:
    try:
        return control.element.matches(selector)
    except ValueError:  # Most names are not selectors.
        return False


def _fold(text: str) -> str:
    return " ".join(text.replace("_", " ").split()).strip(" :*").casefold()


def abridged(names: list[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "") or "none"
