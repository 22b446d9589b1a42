"""Which control takes the search terms."""

import re
from collections.abc import Callable

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.page.controls import Control
from pagelet.page.filling import describe
from pagelet.page.forms import forms_and_loose_controls

_USUAL_NAMES = re.compile(r"(?i)_?(?:[qsp]|query|search|term|text|keys|kw|keywords?)")
_SEARCHES = re.compile(r"(?i)search|query|keyword|\bfind\b|such|cherch|busca|cerca|zoek|szukaj|поиск|搜索|検索|검색")
_FOR_SOMETHING_ELSE = ("password", "email", "file", "textarea")

# A box needs one of these. Otherwise words could be sent to a form that subscribes or posts.
SIGNALS: dict[str, tuple[int, Callable[[Control], object]]] = {
    "its type is search": (3, lambda box: box.kind == "search"),
    "it has a usual name": (2, lambda box: _USUAL_NAMES.fullmatch(box.name)),
    "its label or name says so": (2, lambda box: _SEARCHES.search(f"{box.label} {box.handle}")),
}


def search_box(page: Page) -> str:
    """The name that `--fill` would know it by."""
    scores: dict[Control, float] = {}
    found = forms_and_loose_controls(page)
    for form in found:
        is_other = form.element.tag == "form" and any(one.kind in _FOR_SOMETHING_ELSE for one in form.controls)
        says_so = bool(_SEARCHES.search(" ".join([form.action(), *(button.label for button in form.buttons)])))
        for box in form.controls:
            if box.kind in ("text", "search") and box.handle and not box.disabled:
                score = sum(weight for weight, holds in SIGNALS.values() if holds(box)) + says_so
                if score > 2 * is_other:
                    scores[box] = score + (form.element.closest("header, nav, footer") is None) / 2
    if not scores:
        controls = [control for form in found for control in form.controls]
        advice = f"Name it with --box. The controls are: {describe(controls)}."
        if not controls:
            advice = "Give the page with the search form. If a script builds it, add --browser."
        raise UsageError(f"{page.name} has no search box. {advice}")
    return max(scores, key=scores.__getitem__).handle
