"""Fills in and submits forms, in the same way over HTTP and in a browser."""

from collections.abc import Collection
from typing import NamedTuple, Protocol
from urllib.parse import unquote

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.forms.fill import FilledForm, InvalidValueError, choose_form, describe, find, link_near, resolve
from pagelet.page.forms.form import FormControl, Values, as_list, form_controls, forms
from pagelet.pagination.click_request import stated_values
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.errors import FetchError, LoginError, NetworkError
from pagelet.web.http.client import Client
from pagelet.web.scope import Scope, host_of
from pagelet.wrapper.secret_references import looks_random


class UnknownControlError(UsageError):
    """No form has a control of this name. `page` is the last one that was searched."""

    def __init__(self, names: list[str], pages: list[Page], *, secret: bool) -> None:
        super().__init__(_unknown_controls(names, pages, secret))
        self.page = pages[-1]

    def __reduce__(self) -> tuple[object, ...]:
        return UsageError, self.args


class FormStep(NamedTuple):
    page: Page  # The page that the form led to.
    used: Collection[str]  # The names of the values that the form took.


class Agent(Protocol):
    """Opens pages and submits their forms."""

    async def open(self, url: str, *, anywhere: bool = False) -> Page: ...

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        """Submit the form that has most of these controls. Returns None if the page has none of them."""


class HttpAgent:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def open(self, url: str, *, anywhere: bool = False) -> Page:
        return await self._client.fetch(Request(url), urgent=True, anywhere=anywhere)

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        filled = choose_form(forms(page), list(values))
        if filled is None:
            return None
        if not secret:
            filled = await self._after_postbacks(filled, values)
            page = filled.form.page
        if filled.button(values) is None and (stated := _link_values(filled)):
            request = filled.form.submit({**filled.values_to_send(values), **stated})
        else:
            request = filled.request(values)
        check_destination(self._client.scope, page, request.url, filled.found, secret=secret)
        try:
            response = await self._client.fetch(request, page.url, urgent=True, anywhere=not secret, once=secret)
        except FetchError as error:
            if not secret:
                raise
            # A login form that uses GET puts the password into the URL, so the error names the form's page.
            reason = f"the login failed: {error.reason}"
            if isinstance(error, NetworkError):
                raise NetworkError(page.url or "", reason, error.advice) from None
            advice = f"Check the {option('login')} values, or give the login page with {option('login_url')}."
            raise LoginError(page.url or "", reason, advice) from None
        if secret and response.url == request.url:
            response.url = filled.form.action()
        if secret and response.redirected_from:
            response.redirected_from = filled.form.action()
        return FormStep(response, filled.found)

    async def _after_postbacks(self, filled: FilledForm, values: Values) -> FilledForm:
        """While a value has no option yet, a changed choice posts the form back, as its `onchange` does."""
        posted: set[str] = set()
        while True:
            ready = {name: group for name, group in filled.found.items() if takes(name, group, values)}
            changed = (
                name
                for name, group in ready.items()
                if name not in posted and _posts_back(group, resolve(name, group, as_list(values[name])), filled)
            )
            if len(ready) == len(values) or (name := next(changed, None)) is None:
                return filled
            posted.add(name)
            check_destination(self._client.scope, filled.form.page, filled.form.action(), ready, secret=False)
            sent = FilledForm(filled.form, ready).values_to_send(values)
            request = filled.form.submit({**sent, **stated_values(_change_script(ready[name][0]))})
            page = await self._client.fetch(request, filled.form.page.url, urgent=True, anywhere=True)
            again = choose_form(forms(page), list(values))
            if again is None or name not in again.found:  # It was one step of several, and the next page has the rest.
                return filled
            filled = again


def takes(name: str, group: list[FormControl], values: Values) -> bool:
    try:
        return not group[0].disabled and (group[0].is_button or resolve(name, group, as_list(values[name])) is not None)
    except InvalidValueError:
        return False


def _change_script(control: FormControl) -> str:
    return control.element.attr("onchange") or control.element.attr("onclick") or ""


def _link_values(filled: FilledForm) -> dict[str, str]:
    """What a link sets that stands in for the form's button, as ASP.NET's LinkButton and JSF's commandLink do."""
    last = [*filled.found.values()][-1][0]
    link = None if _change_script(last) else link_near(last)
    return stated_values(unquote(f"{link.attr('onclick')};{link.attr('href')}")) if link else {}


def _posts_back(group: list[FormControl], chosen: list[str], filled: FilledForm) -> bool:
    """By a postback or a handler that submits. If a script elsewhere attaches it, the sign is an empty select."""
    if group[0].kind not in ("select", "radio") or chosen == [value for member in group for value in member.defaults]:
        return False
    script = _change_script(group[0])
    selects = [other[0] for other in filled.found.values() if other[0].kind == "select" and other is not group]
    is_waiting = any("submit" in script.lower() or not select.choices[1:] for select in selects)
    return bool(stated_values(script)) or is_waiting


def is_reusable(page: Page, values: Values) -> bool:
    """Whether the form for these values can be sent again and again. A hidden value may be a token for one use."""
    if not (filled := choose_form(forms(page), list(values))):
        return False
    hidden = [control.value for control in filled.form.controls if control.kind == "hidden"]
    return not any(hidden if filled.form.method() == "POST" else map(looks_random, hidden))


def check_destination(
    scope: Scope, page: Page, action: str, found: dict[str, list[FormControl]], *, secret: bool
) -> None:
    """Allow passwords only in a login, and a login only on hosts that the user named."""
    if not secret:
        for name, group in found.items():
            if group[0].kind == "password":
                raise UsageError(
                    f"{name!r} is a password, and {option('fill')} would store it in the wrapper. "
                    f"Give it with {option('login')}."
                )
        return
    for url in (page.url or "", action):
        if not scope.is_named(url):
            advice = f"If you trust it with the password, add {option('allow_hosts', [host_of(url)])}."
            raise LoginError(page.url or "", f"the login form belongs to another host, {host_of(url)}", advice)
    if (page.url or "").startswith("https:") and not action.startswith("https:"):
        advice = f"Use {option('cookies')}."
        raise LoginError(page.url or "", "the login form would send the password unencrypted", advice)


async def submit_forms(
    agent: Agent, page: Page, values: Values, *, secret: bool = False, answered: dict[str, object] | None = None
) -> Page:
    """Submit forms until every value is used, as in the two-step search of HW-STALKER's Figure 1.

    `answered` keeps the values of the session's first form. A site may ask for those only once, as for its terms.
    """
    pending, visited = dict(values), []
    while pending:
        visited.append(page)
        step = await agent.submit(page, pending, secret=secret)
        if step is None:
            if answered and pending.items() <= answered.items():
                break
            raise UnknownControlError(list(pending), visited, secret=secret)
        if answered == {}:
            answered.update({name: pending[name] for name in step.used})
        page, pending = step.page, {name: value for name, value in pending.items() if name not in step.used}
    return page


def _unknown_controls(names: list[str], pages: list[Page], secret: bool) -> str:
    present = [control for page in pages for control in form_controls(page.parse())]
    missing = " or ".join(map(repr, names))
    if not isinstance(pages[0], RenderedPage) and all(find(present, name) for name in names):
        return f"Only a script at {pages[0].url} sends {missing}, since no form has it. Add {option('browser', True)}."
    if any(control.kind == "password" for control in present):
        advice = "" if secret else f" If the site wants a login first, add {option('login')}."
    elif not isinstance(pages[0], RenderedPage) and (
        not present or any(control.element.closest("form") is None for control in present)
    ):
        advice = f" If a script runs the form, add {option('browser', True)}."
    else:
        advice = ""
    return f"No form at {pages[0].url} has a control {missing}. The controls are: {describe(present)}.{advice}"
