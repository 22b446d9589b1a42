"""From what a user says, such as `Make=Jaguar`, to a form, its controls and the button to press."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.page.forms import Form, FormControl, SelectOption, Values, as_list
from pagelet.page.request import Request

_YES = ("on", "yes", "true", "1", "y", "x", "checked")
_NO = ("off", "no", "false", "0", "n", "")
_GOES_ON = re.compile(r"search|find|submit|\bgo\b|update|apply|show|continue|log.?[io]n|sign.?[io]n|such|cherch|busca")
_GOES_ASTRAY = re.compile(r"reset|clear|cancel|remove|delete|\brm_|save|back|previous|forgot|register|advanced|lucky")
_SPELLINGS = {
    "number": (r"-?(?:\d+|\d*\.\d+)(?:[eE][-+]?\d+)?", "20000 or 1.5"),
    "date": (r"\d{4}-\d\d-\d\d", "2024-12-31"),
}
_SITE_FURNITURE = "header, nav, footer, [role=banner], [role=navigation]"


class UnfitValueError(UsageError):
    """The control is there, and does not take this value."""


class FilledForm(NamedTuple):
    """A form, and the controls in it that the user's names mean."""

    form: Form
    found: dict[str, list[FormControl]]

    def request(self, values: Values) -> Request:
        sent: dict[str, list[str]] = {}
        for key, group in self.found.items():
            if not group[0].is_button and group[0].name:
                sent[group[0].name] = self._group_values(key, group, as_list(values[key]), sent)
        return self.form.submit(sent, self.button(values))

    def button(self, values: Values) -> FormControl | None:
        """The button that the user named, or else the one a person would press to send the form."""
        for key, group in self.found.items():
            if group[0].is_button:
                said = _fold(as_list(values[key])[0])
                return next((one for one in group if said in (_fold(one.value), _fold(one.label))), group[0])
        return max(self.form.buttons, key=_sends_the_form, default=None)

    def _group_values(self, key: str, group: list[FormControl], said: list[str], sent: Values) -> list[str]:
        """Ticking one box by its label leaves alone the other boxes of the same name."""
        chosen, first = resolve(key, group, said), group[0]
        if first.kind != "checkbox":
            return chosen
        others = [one for one in self.form.controls if one.name == first.name and one not in group]
        kept = sent.get(first.name, [value for one in others for value in one.defaults])
        return [value for value in kept if value not in [one.value for one in group]] + chosen


def choose_form(candidates: Sequence[Form], names: Sequence[str]) -> FilledForm | None:
    """The form with the most of these controls. Among equals, the page's own beats the site-wide search box."""
    fillings = [
        FilledForm(form, {name: group for name in names if (group := find(form.controls, name))}) for form in candidates
    ]
    return max((filling for filling in fillings if filling.found), key=_fitness, default=None)


def find(among: Sequence[FormControl], key: str) -> list[FormControl]:
    """The controls with this name, or else id, label or CSS selector. Several are a group of ticks or buttons."""
    tests: list[Callable[[FormControl], bool]] = [
        lambda control: control.name == key,
        lambda control: control.element.attr("id") == key,
        lambda control: not control.is_button and _fold(key) in (_fold(control.label), _fold(control.name)),
        lambda control: _fold(key) == _fold(control.label),
        lambda control: _selects(key, control),
    ]
    for test in tests:
        if group := [control for control in among if key and test(control)]:
            # Frameworks put a hidden input of the same name before a check box.
            group = [control for control in group if control.kind != "hidden"] or group
            return [control for control in group if control.name == group[0].name]
    return []


def resolve(key: str, group: list[FormControl], said: list[str]) -> list[str]:
    """What the controls send when the user says this: an option's value for its visible text, and so on."""
    first = group[0]
    if first.kind == "select":
        if said == [""] and all(choice.value and choice.text for choice in first.choices):
            return first.defaults
        return [_pick(key, first.choices, text) for text in said]
    if first.kind == "file":
        raise UsageError(f"{key!r} is a file upload, which pagelet does not fill. Leave it out.")
    if not first.is_tick:
        return [_spelt_for(first, key, text) for text in said]
    if len(group) == 1 and said != [first.value] and _fold(said[0]) in _YES + _NO:
        return [first.value] if _fold(said[0]) in _YES else []
    choices = [SelectOption(control.value, control.label) for control in group]
    return [_pick(key, choices, text) for text in said if text or any(not choice.value for choice in choices)]


def button_near(control: FormControl, among: Sequence[FormControl]) -> FormControl | None:
    """The closest button that says it searches, for a control whose form is only a script."""
    buttons = [one for one in among if one.is_button and not one.disabled and _sends_the_form(one) > 0]
    for ancestor in control.element.ancestors:
        for button in buttons:
            if ancestor in button.element.ancestors:
                return button
    return None


def describe(among: Sequence[FormControl]) -> str:
    """The names that `find` would accept, for an error message."""
    names = {control.handle: control.label for control in among if control.kind != "hidden" and not control.is_button}
    return abridged([f"{name} ({label})" if label not in ("", name) else name for name, label in names.items() if name])


def _pick(key: str, choices: list[SelectOption], text: str) -> str:
    for same in (
        lambda choice: choice.text == text,
        lambda choice: choice.value == text,
        lambda choice: _fold(text) in (_fold(choice.text), _fold(choice.value)),
        lambda choice: _fold(text) == _fold(re.sub(r"\([\d,. ]+\)$", "", choice.text)),  # "Ford (37)"
    ):
        if match := next(filter(same, choices), None):
            return match.value
    offered = abridged([choice.text or choice.value for choice in choices])
    raise UnfitValueError(f"{key!r} has no choice {text!r}. Its choices are: {offered}.")


def _spelt_for(control: FormControl, key: str, text: str) -> str:
    """A browser sends these kinds in one spelling only, and a site may silently ignore any other."""
    pattern, example = _SPELLINGS.get(control.kind, ("", ""))
    if text and pattern and not re.fullmatch(pattern, text, re.ASCII):
        raise UnfitValueError(f"{key!r} takes a {control.kind} written as {example}, not {text!r}.")
    return text


def _fitness(filling: FilledForm) -> tuple[int, int, bool, int]:
    form = filling.form
    visible = sum(group[0].kind != "hidden" for group in filling.found.values())
    return visible, len(filling.found), form.element.closest(_SITE_FURNITURE) is None, len(form.controls)


def _sends_the_form(button: FormControl) -> int:
    words = f"{button.label} {button.name}".lower()
    return -1 if _GOES_ASTRAY.search(words) else bool(_GOES_ON.search(words))


def _selects(selector: str, control: FormControl) -> bool:
    try:
        return control.element.matches(selector)
    except ValueError:  # Most names are not selectors.
        return False


def _fold(text: str) -> str:
    return " ".join(text.replace("_", " ").split()).strip(" :*").casefold()


def abridged(names: list[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "") or "none"
