"""Fills in and submits forms, in the same way over HTTP and in a browser."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.form_fill import choose_form, describe
from pagelet.page.forms import FormControl, Values, form_controls, forms
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.errors import FetchError, LoginError, NetworkError
from pagelet.web.http.client import Client
from pagelet.web.scope import Scope, host_of
from pagelet.wrapper.secret_references import looks_random


class UnknownControlError(UsageError):
    """No form has a control of this name. `page` is the last one that was searched."""

    def __init__(self, names: list[str], pages: list[Page]) -> None:
        super().__init__(unknown_controls(names, pages))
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
            raise LoginError(page.url or "", reason, f"Check the {option('login')} values.") from None
        if secret and response.url == request.url:
            response.url = filled.form.action()
        if secret and response.redirected_from:
            response.redirected_from = filled.form.action()
        return FormStep(response, filled.found)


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


async def submit_forms(agent: Agent, page: Page, values: Values, *, secret: bool = False) -> Page:
    """Submit forms until every value is used, as in the two-step search of HW-STALKER's Figure 1."""
    pending, visited = dict(values), []
    while pending:
        visited.append(page)
        step = await agent.submit(page, pending, secret=secret)
        if step is None:
            raise UnknownControlError(list(pending), visited)
        page, pending = step.page, {name: value for name, value in pending.items() if name not in step.used}
    return page


def unknown_controls(names: list[str], pages: list[Page]) -> str:
    present = [control for page in pages for control in form_controls(page.parse())]
    if any(control.kind == "password" for control in present):
        advice = f" If the site wants a login first, add {option('login')}."
    elif not isinstance(pages[0], RenderedPage) and (
        not present or any(control.element.closest("form") is None for control in present)
    ):
        advice = f" If a script runs the form, add {option('browser', True)}."
    else:
        advice = ""
    missing = " or ".join(map(repr, names))
    return f"No form at {pages[0].url} has a control {missing}. The controls are: {describe(present)}.{advice}"
