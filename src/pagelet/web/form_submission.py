"""Going through forms, in the same way over HTTP and in a browser."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from pagelet.errors import UsageError
from pagelet.page import Page, Request
from pagelet.page.form_fill import choose_form, describe
from pagelet.page.forms import FormControl, Values, form_controls, forms
from pagelet.web.errors import FetchError, LoginError, NetworkError
from pagelet.web.http.client import Client
from pagelet.web.scope import Scope, host_of

PASSWORD_IN_FILL = "is a password, and --fill would store it in the wrapper. Give it with --login."


class FormStep(NamedTuple):
    page: Page  # What the form led to.
    used: Collection[str]  # The names that the form had.


class Agent(Protocol):
    """What opens pages and sends their forms."""

    async def open(self, url: str, *, anywhere: bool = False) -> Page: ...

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        """Send the form that has most of these controls. None if the page has none of them."""


class HttpAgent:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def open(self, url: str, *, anywhere: bool = False) -> Page:
        return await self._client.fetch(Request(url), urgent=True, anywhere=anywhere)

    async def submit(self, page: Page, values: Values, *, secret: bool = False) -> FormStep | None:
        filling = choose_form(forms(page), list(values))
        if filling is None:
            return None
        request = filling.request(values)
        check_destination(self._client.scope, page, request.url, filling.found, secret=secret)
        try:
            answer = await self._client.fetch(request, page.url, urgent=True, anywhere=not secret)
        except FetchError as error:
            if not secret:
                raise
            # A login form that uses GET puts the password into the address.
            reason = f"the login failed: {error.reason}"
            if isinstance(error, NetworkError):
                raise NetworkError(page.url or "", reason, error.advice) from None
            raise LoginError(page.url or "", reason, "Check the --login values.") from None
        if secret and answer.url == request.url:
            answer.url = filling.form.action()
        return FormStep(answer, filling.found)


def check_destination(
    scope: Scope, page: Page, action: str, found: dict[str, list[FormControl]], *, secret: bool
) -> None:
    """Secrets go only to hosts that the user named, and only --login carries them."""
    if not secret:
        for name, group in found.items():
            if group[0].kind == "password":
                raise UsageError(f"{name!r} {PASSWORD_IN_FILL}")
        return
    for url in (page.url or "", action):
        if not scope.is_named(url):
            advice = f"If you trust it with the password, add --allow-host {host_of(url)}."
            raise LoginError(page.url or "", f"the login form belongs to another host, {host_of(url)}", advice)
    if (page.url or "").startswith("https:") and not action.startswith("https:"):
        raise LoginError(page.url or "", "the login form would send the password unencrypted", "Use --cookies.")


async def submit_forms(agent: Agent, page: Page, values: Values, *, secret: bool = False) -> Page:
    """Send forms until each value has had its control, as in the two-step search of the paper's Figure 1."""
    pending, passed = dict(values), []
    while pending:
        passed.append(page)
        step = await agent.submit(page, pending, secret=secret)
        if step is None:
            raise UsageError(unknown_controls(list(pending), passed))
        page, pending = step.page, {name: value for name, value in pending.items() if name not in step.used}
    return page


def unknown_controls(names: list[str], pages: list[Page]) -> str:
    present = [control for page in pages for control in form_controls(page.parse())]
    if any(control.kind == "password" for control in present):
        advice = " If the site wants a login first, add --login."
    elif not present or any(control.element.closest("form") is None for control in present):
        advice = " If a script runs the form, add --browser."
    else:
        advice = ""
    missing = " or ".join(map(repr, names))
    return f"No form at {pages[0].url} has a control {missing}. The controls are: {describe(present)}.{advice}"
