"""Logs in to a site, and logs in again when the session expires."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from itertools import chain

from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.forms.fill import find, has_password_input
from pagelet.page.forms.form import form_controls
from pagelet.pagination.vocabulary import name_words
from pagelet.web.entry_secrets import resolve_secrets
from pagelet.web.errors import LoginError, StatusError
from pagelet.web.form_submission import Agent, UnknownControlError, submit_forms
from pagelet.web.guest_view import GuestView
from pagelet.web.http.client import Client
from pagelet.web.http.proxies import basic_authorization
from pagelet.wrapper.entry import Entry

Fetch = Callable[[], Awaitable[Page]]
_LOG_IN = re.compile(r"(?i)\b(?:log|sign)[ _-]?(?:in|on)\b|anmelden|connexion|iniciar sesi")
_LONGEST_LINK = 400  # Characters of markup.
_MAX_USELESS_LOGINS = 3


class Login:
    def __init__(self, entry: Entry, secrets: Mapping[str, str], client: Client, agent: Agent) -> None:
        self._values = resolve_secrets(entry.login, secrets)
        self._url = entry.login_url
        self._client = client
        self._agent = agent
        self._start_url = ""
        self._form_url: str | None = None  # The login page's URL, without its query.
        self._landing: Page | None = None  # Where the login led, if the start page is the login page itself.
        self.logins = 0
        self._useless_logins = 0  # Consecutive logins after which the page still asked for one.
        self._lock = asyncio.Lock()
        self._failure: LoginError | None = None
        self._guest_view: GuestView | None = None

    async def begin(self, url: str) -> None:
        """Log in to the site of `url`, unless already logged in."""
        self._start_url = self._start_url or url
        async with self._lock:
            if not self.logins:
                async with self._client.login_lock.hold():
                    await self._renew()

    async def fetch_logged_in(self, fetch: Fetch, refetch: Fetch | None = None) -> Page:
        """Call `fetch`. If the session has expired, log in and call `refetch`, or `fetch` again."""
        while True:
            session = self.logins
            page, is_logged_in = await self._try_fetch(fetch)
            if is_logged_in:
                return page
            fetch = refetch or fetch
            async with self._lock:
                if session == self.logins:
                    return await self._fetch_after_login(fetch, page)

    async def _fetch_after_login(self, fetch: Fetch, refusal: Page) -> Page:
        """Log in and fetch with other requests blocked, so that a refusal cannot be due to an expired session."""
        if self._useless_logins < _MAX_USELESS_LOGINS:
            async with self._client.login_lock.hold():
                await self._renew()
                page, is_logged_in = await self._try_fetch(fetch)
            self._useless_logins = 0 if is_logged_in else self._useless_logins + 1
            if is_logged_in:
                return page
        raise LoginError(refusal.url or "", "the site keeps asking for a login", "Check the account's rights.")

    async def _try_fetch(self, fetch: Fetch) -> tuple[Page, bool]:
        """Return the page, and whether the site served it without asking for a login."""
        try:
            page = await fetch()
        except StatusError as error:
            if error.status != 401 and not self.is_asked_by(error.page):
                raise
            return error.page, False
        is_guests = self._guest_view is not None and self._guest_view.matches(page, self.logins)
        return page, not (is_guests or self.is_asked_by(page))

    def is_asked_by(self, page: Page) -> bool:
        return self._has_form(page, at_form_url=self._form_url == (page.url or "").partition("?")[0])

    def landing_for(self, page: Page) -> Page | None:
        """Where the login led, if this is the login page and it shows its form even to a user who is logged in."""
        is_start = (page.url or "").partition("?")[0] == self._start_url.partition("?")[0]
        return self._landing if self._landing and is_start and self._has_form(page, at_form_url=True) else None

    def _has_form(self, page: Page, at_form_url: bool) -> bool:
        """Whether the page has the login form. At the login URL, a first step with only the user name counts."""
        if not at_form_url and not has_password_input(page):
            return False
        present = [control for control in form_controls(page.parse()) if control.kind != "hidden"]
        found = [group[0] for name in self._values if (group := find(present, name))]
        if any(control.kind == "password" for control in found):
            return at_form_url or len(found) == len(self._values)
        return at_form_url and bool(found) and _LOG_IN.search(page.data.decode(errors="replace")) is not None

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
            page = await self._agent.open(self._url or self._start_url, anywhere=True)
        except StatusError as error:
            if error.challenge.lower().startswith("basic") and len(self._values) == 2:
                return self._use_basic_auth(error)
            if error.status not in (401, 403):
                raise
            page = error.page
        first = page
        if not self._has_form(page, at_form_url=True):
            link = _login_link(page)
            if link is None:
                return self._require_logged_in(page)
            page = await self._agent.open(link, anywhere=True)
            if has_password_input(first) and not has_password_input(page):  # Such as "Lost your password?".
                page = first
        form_url, guest_pages = page.url or "", (first, page)
        page = await submit_forms(self._agent, page, self._values, secret=True)
        if self._has_form(page, at_form_url=False):
            raise LoginError(form_url, "the site refused the login", "Check the user name and the password.")
        if form_url.partition("?")[0] != self._start_url.partition("?")[0]:
            self._form_url = form_url.partition("?")[0]
            self._guest_view = self._guest_view or GuestView(self._form_url, guest_pages, page)
        else:
            self._landing = page
        return None

    def _use_basic_auth(self, error: StatusError) -> None:
        if not self._client.scope.is_named(error.url):
            raise error
        if "Authorization" in self._client.user_headers(error.url):
            raise LoginError(error.url, "the site refused the login", "Check the user name and the password.")
        user, password = sorted(self._values, key=lambda name: "pass" in name.lower())
        self._client.authorize(error.url, basic_authorization(self._values[user], self._values[password]))

    def _require_logged_in(self, page: Page) -> None:
        """A missing form is fine if cookies already logged us in. Otherwise the results would be anonymous ones."""
        if has_password_input(page):
            raise UnknownControlError(list(self._values), [page], secret=True)
        if not self.logins and not re.search(rb"(?i)(?:log|sign)[ _-]?(?:out|off)", page.data):
            raise LoginError(page.url or "", "there is no login form", f"Give its address with {option('login_url')}.")


def _login_link(page: Page) -> str | None:
    """By its text or else its markup. A site in any language tends to have English URLs, ids and icon names."""
    links = page.parse().select("a[href]:not([href^='#'], [href^='javascript:' i])")
    by_text = (link for link in links if _LOG_IN.search(link.text))
    by_url = (link for link in links if _LOG_IN.search(name_words(link.attr("href") or "")))
    by_markup = (link for link in links if _LOG_IN.search(name_words(link.html[:_LONGEST_LINK])))
    return next((page.absolute(link.attr("href") or "") for link in chain(by_text, by_url, by_markup)), None)
