"""Fills in forms in the browser, where a control need not have a name or be inside a form element."""

from pagelet.page.form_fill import FilledForm, button_near, choose_form, resolve
from pagelet.page.forms import FormControl, Values, as_list, forms_and_loose_controls
from pagelet.web.browser.rendered_page import RenderedPage, SentControl
from pagelet.web.browser.tab import Tab
from pagelet.web.form_submission import check_destination
from pagelet.web.scope import Scope

_TEXT_KINDS = ("text", "search", "textarea")


async def send_form(page: RenderedPage, values: Values, scope: Scope, *, secret: bool) -> list[str]:
    """Fill in and submit the form that has most of these controls. Returns the names of the values that it took."""
    tab = page.tab
    used: list[str] = []
    tab.interceptor.begin_action()
    # The page is read anew after each control, since one choice may bring in the options of the next.
    while filled := choose_form(forms_and_loose_controls(page), list(values)):
        check_destination(scope, page, filled.form.action(filled.button(values)), filled.found, secret=secret)
        name = next((name for name in filled.found if name not in used), None)
        if used and filled.found.keys().isdisjoint(used):
            return used  # The form submitted itself, and this is the next form.
        if name is None:
            await _send(tab, filled, [*filled.found.values()][-1][0], values)
            break
        used.append(name)
        group = filled.found[name]
        if not group[0].is_button:
            chosen = resolve(name, group, as_list(values[name]))
            if not secret:
                tab.sent[name] = SentControl(group[0].name, chosen, _choices(group), group[0].kind in _TEXT_KINDS)
            with tab.translating_errors():
                await tab.set_values(group, chosen)
            await tab.settle()
            page = await RenderedPage.capture(tab)
    return used


def _choices(group: list[FormControl]) -> dict[str, str]:
    if group[0].kind == "radio":
        return {control.label or control.value: control.value for control in group}
    return {choice.text: choice.value for choice in group[0].choices} if group[0].kind == "select" else {}


async def _send(tab: Tab, filled: FilledForm, last: FormControl, values: Values) -> None:
    is_named = any(group[0].is_button for group in filled.found.values())
    button = filled.button(values) if is_named or filled.form.element.tag == "form" else None
    with tab.translating_errors():
        if button is None:
            before, requests = await tab.content(), tab.interceptor.requests
            await tab.find(last).press("Enter")
            await tab.settle()
            if tab.interceptor.requests == requests and await tab.content() == before:
                button = button_near(last, filled.form.controls)
        if button is not None:
            tab.interceptor.begin_action()
            await tab.press(tab.find(button))
            await tab.settle()
