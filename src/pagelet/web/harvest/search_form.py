"""Finds the search form, and sorts the controls that a harvest may set into choices and boxes."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.forms.fill import choose_form, find, pick
from pagelet.page.forms.form import Form, FormControl, SelectOption, Values, as_list, forms, forms_and_loose_controls
from pagelet.pagination import urls
from pagelet.web.harvest.models import FormValues
from pagelet.wrapper.numbers import number_in

_BOXES = ("text", "search", "tel", "textarea", "number", "range", "date")


class Choice(NamedTuple):
    """A select, a group of radio buttons or checkboxes, or one checkbox."""

    name: str
    default: str
    options: tuple[str, ...]  # All but the default.
    is_optional: bool  # The default is an empty value, so no option is taken to find what the default does not.
    is_checkbox: bool = False


class Box(NamedTuple):
    name: str
    kind: str
    options: tuple[str, ...] = ()  # Of a select that may be one end of a range.


class SearchForm(NamedTuple):
    choices: list[Choice]
    boxes: list[Box]
    learned: FormValues  # What the wrapper's own search has in these controls.

    @property
    def widest(self) -> dict[str, str]:
        """The values of the search that restricts nothing, as far as the markup tells."""
        return {box.name: "" for box in self.boxes} | {choice.name: choice.default for choice in self.choices}


def search_form(page: Page, fill: Values, pinned: Collection[str], *, in_browser: bool) -> SearchForm:
    """`fill` has the values of the wrapper's own search. Those that are `pinned` stay as they are."""
    candidates = forms_and_loose_controls(page) if in_browser else forms(page)
    form = _form_of(page, candidates, fill)
    named = {key: group[0].handle for key in fill if (group := find(form.controls, key))}
    if later := [key for key in fill if key not in named and key not in pinned]:
        raise UsageError(
            f"{option('all')} varies the first form only, and {later[0]!r} is not in it. "
            f"Give it a value with {option('fill')}."
        )
    groups: dict[str, list[FormControl]] = {}
    for control in form.controls:
        is_free = not control.disabled and control.handle not in (named.get(key) for key in pinned)
        is_settable = control.kind in (*_BOXES, "select") or control.is_tick
        if is_free and is_settable and (control.name or (in_browser and control.handle)):
            groups.setdefault(control.handle, []).append(control)
    boxes = [Box(name, group[0].kind) for name, group in groups.items() if group[0].kind in _BOXES]
    choices = [_choice(name, group) for name, group in groups.items() if group[0].kind not in _BOXES]
    for pair in pairwise(choices):
        common = tuple(text for text in pair[0].options if text in pair[1].options and number_in(text))
        if common[2:] and all(choice.is_optional for choice in pair):
            boxes += [Box(choice.name, "select", common) for choice in pair]
    learned = urls.parameters(page.url or "") | {named[key]: "".join(as_list(fill[key])[:1]) for key in named}
    learned = {name: value for name, value in learned.items() if name in groups and value}
    return SearchForm(choices, boxes, learned)


def request_form(fill: Values, pinned: Collection[str], options: Mapping[str, Mapping[str, str]]) -> SearchForm:
    """A request for JSON or XML has no form. Its search values stand for one, and its other parameters stay.

    `options` are those of the controls that a script made the request from: what each sends, by its text.
    """
    learned = {name: value for name, value in fill.items() if name not in pinned and isinstance(value, str)}
    if not learned:
        raise UsageError(
            f"This wrapper makes a request and has no form, so {option('all')} varies only the parameters that it was "
            f"learned with by {option('fill')}. None of those is free. Learn it again with the ones to vary."
        )
    choices = [_stored_choice(name, options[name], value) for name, value in learned.items() if options.get(name)]
    return SearchForm(choices, [Box(name, "text") for name in learned if not options.get(name)], learned)


def _stored_choice(name: str, options: Mapping[str, str], learned: str) -> Choice:
    texts = {sent: text for text, sent in options.items()}
    if len(texts) < 2:  # A checkbox. What the script sends without it was never seen.
        raise UsageError(
            f"The wrapper's request cannot leave out {name!r}, so {option('all')} would miss records. "
            f"Keep it with {option('fill')}, or learn again without it."
        )
    default = "" if "" in texts else texts[pick(name, [SelectOption(*pair) for pair in texts.items()], learned)]
    return Choice(name, default, tuple(text for sent, text in texts.items() if sent and text != default), not default)


def _form_of(page: Page, candidates: list[Form], fill: Values) -> Form:
    """With no values to go by, the page is a list, and its form leads back to it."""
    url = page.url or ""
    own = [form for form in candidates if urls.same_list(form.action(), url)]
    if filled := choose_form(candidates, list(fill)) or choose_form(own, list(urls.parameters(url))):
        return filled.form
    # A form that is sent by POST, and that nobody named, may change something.
    own = [form for form in own if form.method() == "GET" and form.controls]
    if not own:
        raise UsageError(
            f"{option('all')} needs a search form, and {page.name} has none that is known to lead to these results. "
            f"Learn the wrapper from the form's page, with {option('fill')}."
        )
    return max(own, key=lambda form: len(form.controls))


def _choice(name: str, group: list[FormControl]) -> Choice:
    first = group[0]
    if first.kind == "checkbox" and not group[1:]:
        return Choice(name, "", ("on",), is_optional=False, is_checkbox=True)
    options = (
        first.choices if first.kind == "select" else [SelectOption(control.value, control.label) for control in group]
    )
    # A form is filled by an option's text before its value, and one option's value may be another's text.
    counts = Counter(text for _, text in options)
    texts = {value: text if text and counts[text] == 1 else value for value, text in options if value}
    defaults = [value for control in group for value in control.defaults if control.kind != "checkbox"]
    has_blank = any(not value for value, _ in options)
    default = "" if has_blank or not defaults else texts[defaults[0]]
    is_optional = not default and first.kind != "checkbox"
    return Choice(name, default, tuple(text for text in texts.values() if text != default), is_optional)
