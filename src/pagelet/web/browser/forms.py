"""Filling in a form in the browser, where a control needs neither a name nor a form."""

from pagelet.page.form_fill import FilledForm, button_near, choose_form, resolve
from pagelet.page.forms import FormControl, Values, as_list, forms_and_loose_controls
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.browser.tab import Tab
from pagelet.web.form_submission import check_destination
from pagelet.web.scope import Scope


async def send_form(page: RenderedPage, values: Values, scope: Scope, *, secret: bool) -> list[str]:
    """Fill in and send the form that has most of these controls. Returns the names that it had."""
    tab = page.tab
    used: list[str] = []
    tab.traffic.begin()
    # The page is read anew after each control, since one choice may bring in the options of the next.
    while filling := choose_form(forms_and_loose_controls(page), list(values)):
        check_destination(scope, page, filling.form.action(filling.button(values)), filling.found, secret=secret)
        name = next((name for name in filling.found if name not in used), None)
        if used and filling.found.keys().isdisjoint(used):
            return used  # The form sent itself, and this is the next.
        if name is None:
            await _send(tab, filling, [*filling.found.values()][-1][0], values)
            break
        used.append(name)
        group = filling.found[name]
        if not group[0].is_button:
            with tab.reporting():
                await tab.put(group, resolve(name, group, as_list(values[name])))
            await tab.settle()
            page = await tab.snapshot()
    return used


async def _send(tab: Tab, filling: FilledForm, last: FormControl, values: Values) -> None:
    is_named = any(group[0].is_button for group in filling.found.values())
    button = filling.button(values) if is_named or filling.form.element.tag == "form" else None
    with tab.reporting():
        if button is None:
            before, requests = await tab.content(), tab.traffic.requests
            await tab.find(last).press("Enter")
            await tab.settle()
            if tab.traffic.requests == requests and await tab.content() == before:
                button = button_near(last, filling.form.controls)
        if button is not None:
            tab.traffic.begin()
            await tab.press(tab.find(button))
            await tab.settle()
