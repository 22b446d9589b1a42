"""Logging in, and doing so again when the session lapses."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from itertools import chain

from pagelet.errors import UsageError
from pagelet.page import Page
from pagelet.page.form_fill import find
from pagelet.page.forms import form_controls
from pagelet.web.entry import resolve_secrets
from pagelet.web.errors import LoginError, StatusError
from pagelet.web.form_submission import Agent, submit_forms, unknown_controls
from pagelet.web.http.client import Client
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.soft_errors import has_password_box

Fetch = Callable[[], Awaitable[Page]]
_LOG_IN = re.compile(r"(?i)\b(?:log|sign)[ _-]?(?:in|on)\b|anmelden|connexion|iniciar sesi")
_MOST_IN_VAIN = 3


def basic_authorization(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


class Login:
    def __init__(self, entry: Entry, secrets: Mapping[str, str], client: Client, agent: Agent) -> None:
        self._values = resolve_secrets(entry.login, secrets)
        self._url = entry.login_url
        self._client = client
        self._agent = agent
        self._home = ""
        self._door: str | None = None  # The login page's address, without its query.
        self.logins = 0
        self._in_vain = 0  # Logins in a row that did not open the page that had asked for one.
        self._lock = asyncio.Lock()
        self._failure: LoginError | None = None

    async def begin(self, url: str) -> None:
        """Log in to the site of `url`, unless that is done."""
        self._home = self._home or url
        async with self._lock:
            if not self.logins:
                async with self._client.floor.take():
                    await self._renew()

    async def keep(self, fetch: Fetch, again: Fetch | None = None) -> Page:
        """What `fetch` gives to a user who is logged in. `again` stands in for it once the session has lapsed."""
        while True:
            session = self.logins
            page, is_in = await self._try(fetch)
            if is_in:
                return page
            fetch = again or fetch
            async with self._lock:
                if session == self.logins:
                    return await self._first_in_new_session(fetch, page)

    async def _first_in_new_session(self, fetch: Fetch, refusal: Page) -> Page:
        """No other request can have used the session up, so a refusal now is about the page itself."""
        if self._in_vain < _MOST_IN_VAIN:
            async with self._client.floor.take():
                await self._renew()
                page, is_in = await self._try(fetch)
            self._in_vain = 0 if is_in else self._in_vain + 1
            if is_in:
                return page
        raise LoginError(refusal.url or "", "the site keeps asking for a login", "Check the account's rights.")

    async def _try(self, fetch: Fetch) -> tuple[Page, bool]:
        """The page, and whether we were let in."""
        try:
            page = await fetch()
        except StatusError as error:
            if error.status != 401 and not self.is_asked_by(error.page):
                raise
            return error.page, False
        return page, not self.is_asked_by(page)

    def is_asked_by(self, page: Page) -> bool:
        return self._has_form(page, at_door=self._door == (page.url or "").partition("?")[0])

    def _has_form(self, page: Page, at_door: bool) -> bool:
        """A form with the password, or at the login's own address one that begins with the user name alone."""
        if not at_door and not has_password_box(page):
            return False
        present = [control for control in form_controls(page.parse()) if control.kind != "hidden"]
        found = [group[0] for name in self._values if (group := find(present, name))]
        if any(control.kind == "password" for control in found):
            return at_door or len(found) == len(self._values)
        return at_door and bool(found) and _LOG_IN.search(page.data.decode(errors="replace")) is not None

    async def _renew(self) -> None:
        if self._failure:  # A refused password is not tried again: that locks accounts.
            raise self._failure
        try:
            await self._log_in()
        except LoginError as error:
            self._failure = error
            raise
        self.logins += 1

    async def _log_in(self) -> None:
        try:
            page = await self._agent.open(self._url or self._home, anywhere=True)
        except StatusError as error:
            if error.challenge.lower().startswith("basic") and len(self._values) == 2:
                return self._answer_basic(error)
            if error.status not in (401, 403):
                raise
            page = error.page
        if not self._has_form(page, at_door=True):
            link = _login_link(page)
            if link is None:
                return self._find_no_form(page)
            page = await self._agent.open(link, anywhere=True)
        door = page.url or ""
        page = await submit_forms(self._agent, page, self._values, secret=True)
        if self._has_form(page, at_door=False):
            raise LoginError(door, "the site refused the login", "Check the user name and the password.")
        if door.partition("?")[0] != self._home.partition("?")[0]:
            self._door = door.partition("?")[0]
        return None

    def _answer_basic(self, error: StatusError) -> None:
        if not self._client.scope.is_named(error.url):
            raise error
        if "Authorization" in self._client.own_headers(error.url):
            raise LoginError(error.url, "the site refused the login", "Check the user name and the password.")
        user, password = sorted(self._values, key=lambda name: "pass" in name.lower())
        self._client.authorize(error.url, basic_authorization(self._values[user], self._values[password]))

    def _find_no_form(self, page: Page) -> None:
        """That is as it should be when cookies already let us in. Otherwise the results would be a stranger's."""
        if has_password_box(page):
            raise UsageError(unknown_controls(list(self._values), [page]))
        if not self.logins and not re.search(rb"(?i)(?:log|sign)[ _-]?(?:out|off)", page.data):
            raise LoginError(page.url or "", "there is no login form", "Give its address with --login-url.")


def _login_link(page: Page) -> str | None:
    links = page.parse().select("a[href]")
    by_text = (link for link in links if _LOG_IN.search(link.text))
    by_address = (link for link in links if _LOG_IN.search(link.attr("href") or ""))
    return next((page.absolute(link.attr("href") or "") for link in chain(by_text, by_address)), None)
