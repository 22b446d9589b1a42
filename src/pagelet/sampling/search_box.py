"""Finds the text input of a page that takes search terms."""

import re
from collections.abc import Callable

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.forms.fill import describe
from pagelet.page.forms.form import FormControl, forms_and_loose_controls
from pagelet.page.semantics import BOILERPLATE_SELECTOR
from pagelet.web.browser.rendered_page import RenderedPage

_USUAL_NAMES = re.compile(r"(?i)_?(?:[qsp]|query|search|term|text|keys|kw|keywords?)")
_SEARCH_WORDS = re.compile(
    r"(?i)search|query|keyword|\bfind\b|such|cherch|busca|cerca|zoek|szukaj|поиск|搜索|検索|검색"
)
_NON_SEARCH_CONTROLS = ("password", "email", "file", "textarea")

# A text input must match one of these. Otherwise terms could be sent to a form that subscribes or posts.
SIGNALS: dict[str, tuple[int, Callable[[FormControl], object]]] = {
    "its type is search": (3, lambda box: box.kind == "search"),
    "it has a usual name": (2, lambda box: _USUAL_NAMES.fullmatch(box.name)),
    "its label or name says so": (2, lambda box: _SEARCH_WORDS.search(f"{box.label} {box.handle}")),
}


def search_box(page: Page) -> str:
    """The name of the page's search input, as `fill` takes it."""
    scores: dict[FormControl, float] = {}
    found = forms_and_loose_controls(page)
    for form in found:
        is_other_form = form.element.tag == "form" and any(
            control.kind in _NON_SEARCH_CONTROLS for control in form.controls
        )
        mentions_search = bool(
            _SEARCH_WORDS.search(" ".join([form.action(), *(button.label for button in form.buttons)]))
        )
        for box in form.controls:
            if box.kind in ("text", "search") and box.handle and not box.disabled:
                score = sum(weight for weight, test in SIGNALS.values() if test(box)) + mentions_search
                if score > 2 * is_other_form:
                    scores[box] = score + (form.element.closest(BOILERPLATE_SELECTOR) is None) / 2
    if not scores:
        controls = [control for form in found for control in form.controls]
        advice = f"Name it with {option('box')}. The controls are: {describe(controls)}."
        if not controls:
            advice = "Give the page with the search form."
            if not isinstance(page, RenderedPage):
                advice += f" If a script builds it, add {option('browser', True)}."
        raise UsageError(f"{page.name} has no search box. {advice}")
    return max(scores, key=scores.__getitem__).handle
