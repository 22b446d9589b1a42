"""Fills in forms in the browser, where a control need not have a name or be inside a form element."""

from urllib.parse import urldefrag

from pagelet.page.forms.fill import YES, FilledForm, button_near, choose_form, link_near, resolve
from pagelet.page.forms.form import FormControl, Values, as_list, forms_and_loose_controls
from pagelet.pagination.urls import parameters
from pagelet.web.browser.exchange import SentControl
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.browser.tab import Tab
from pagelet.web.form_submission import check_destination, takes
from pagelet.web.scope import Scope

_TEXT_KINDS = ("text", "search", "textarea", "number")


async def send_form(page: RenderedPage, values: Values, scope: Scope, *, secret: bool) -> list[str]:
    """Fill in and submit the form that has most of these controls. Returns the names of the values that it took."""
    tab = page.tab
    used: list[str] = []
    at_first = choose_form(forms_and_loose_controls(page), list(values))
    links = set(await tab.call("links") or ())
    tab.interceptor.begin_action()
    # The page is read anew after each control, since one choice may bring in the options of the next.
    while filled := choose_form(forms_and_loose_controls(page), list(values)):
        check_destination(scope, page, filled.form.action(filled.button(values)), filled.found, secret=secret)
        waiting = [name for name in filled.found if name not in used]
        name = next((name for name in waiting if takes(name, filled.found[name], values)), next(iter(waiting), None))
        if used and filled.found.keys().isdisjoint(used):
            return used  # The form submitted itself, and this is the next form.
        if name is None:
            last = [*filled.found.values()][-1][0]
            if secret or not await _send_as_typed(tab, filled, last, values, links):
                await _send(tab, filled, last, values)
            break
        used.append(name)
        group = filled.found[name]
        if not group[0].is_button:
            chosen = resolve(name, group, as_list(values[name]))
            # Options that another choice brought in are not all that there are, so a request cannot store them.
            if not secret and at_first and _choices(at_first.found.get(name, group)) == _choices(group):
                tab.sent[name] = SentControl(group[0].name, chosen, _choices(group), group[0].kind in _TEXT_KINDS)
            with tab.translating_errors():
                await tab.set_values(group, chosen)
            await tab.settle()
            page = await RenderedPage.capture(tab)
    return used


def _choices(group: list[FormControl]) -> dict[str, str]:
    if group[0].kind == "checkbox" and not group[1:]:
        return dict.fromkeys(YES, group[0].value)
    if group[0].is_tick:
        return {control.label or control.value: control.value for control in group}
    return {choice.text: choice.value for choice in group[0].choices} if group[0].kind == "select" else {}


async def _send_as_typed(tab: Tab, filled: FilledForm, last: FormControl, values: Values, links: set[str]) -> bool:
    """If typing brought up links, sends the form without letting Enter open one of those. Returns whether it did."""
    form = filled.form
    if last.kind not in _TEXT_KINDS or form.element.attr("action") or (form.element.tag == "form" and form.buttons):
        return False
    hits = set(await tab.call("links") or ()) - links
    if not hits:
        return False
    with tab.translating_errors():
        url, typed = tab.window.url, await tab.find(last).input_value()
        # A link to the whole search has the typed text. Where links to several pages have it, it is to be highlighted.
        searches = {hit for hit in hits if typed in parameters(hit).values()}
        hits -= searches if len({hit.partition("?")[0] for hit in searches}) == 1 and hits != searches else set()
        tab.interceptor.held = {urldefrag(hit).url for hit in hits}
        try:
            await _send(tab, filled, last, values)
            if tab.window.url != url and tab.window.url in hits:  # The site routes by script, so nothing was held.
                await tab.navigate(url)
                await tab.set_values([last], [typed])
                await tab.settle()
        finally:
            tab.interceptor.held = set()
    return True


async def _send(tab: Tab, filled: FilledForm, last: FormControl, values: Values) -> None:
    is_named = any(group[0].is_button for group in filled.found.values())
    button = filled.button(values) if is_named or filled.form.element.tag == "form" else None
    target = button.element if button else None
    with tab.translating_errors():
        if button is None:
            before, requests = await tab.content(), tab.interceptor.requests
            await tab.find(last).press("Enter")
            await tab.settle()
            if tab.interceptor.requests == requests and await tab.content() == before:
                button = button_near(last, filled.form.controls)
                target = button.element if button else link_near(last)
        if target is not None:
            tab.interceptor.begin_action()
            await tab.press(tab.window.locator(target.css_path()).first)
            await tab.settle()
