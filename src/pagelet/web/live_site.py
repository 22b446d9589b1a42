"""Fetches a live site's pages: logs in, submits the search form, and follows links and pagination."""

from functools import partial
from typing import TYPE_CHECKING

from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.forms.fill import InvalidValueError
from pagelet.page.forms.form import Values
from pagelet.page.urls import is_web
from pagelet.pagination import next_request
from pagelet.pagination.fragments import completed
from pagelet.pagination.link_cache import NextLinkCache
from pagelet.pagination.next_page import ScriptedChainError
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.data_request import DataRequestSender
from pagelet.web.entry_secrets import split_credentials
from pagelet.web.errors import EmptyPageError, FetchError, NoContentError, StatusError
from pagelet.web.form_submission import Agent, HttpAgent, is_reusable, submit_forms
from pagelet.web.http.client import Client
from pagelet.web.http.conditional import HttpCache
from pagelet.web.http.cookies import read_cookies
from pagelet.web.http.download import Download
from pagelet.web.http.proxies import basic_authorization
from pagelet.web.http.transport import Response
from pagelet.web.login import Fetch, Login
from pagelet.web.scope import Scope
from pagelet.web.settings import Settings
from pagelet.wrapper.catalog import Pager
from pagelet.wrapper.entry import Entry, EntryRequest

if TYPE_CHECKING:
    from pagelet.web.browser.chromium import Browser


class LiveSite:
    def __init__(self, entry: Entry, settings: Settings, cache: HttpCache | None = None) -> None:
        self._entry, self._settings = entry, settings
        cookies = read_cookies(settings.cookies) if settings.cookies else []
        sites = [url for url in entry.sources if is_web(url)]
        scope = Scope([*sites, *settings.allow_hosts, *filter(None, [entry.login_url])], entry.hosts)
        self._client = Client(settings, scope, sites)
        self._client.cache, self.scope = cache, scope
        self._client.transport.cookies.add(cookies)
        for site in sites:
            if credentials := split_credentials(site)[1]:
                self._client.authorize(site, basic_authorization(*credentials))
        self.forms: dict[str, Page] | None = None  # By URL, if pages with a search form are kept.
        self._answered: dict[str, object] = {}
        self._cookies = cookies
        self._next_links = NextLinkCache()
        self.sender = DataRequestSender(self._client, entry.request, sites[0]) if entry.request else None
        self._fetcher = self.sender or self._client
        self.records_requests = False
        self._browser: Browser | None = None
        self._login: Login | None = None

    async def aclose(self) -> None:
        try:
            if self._browser:
                await self._browser.close()
        finally:
            await self._client.aclose()

    @property
    def logins(self) -> int:
        return self._login.logins if self._login else 0

    async def open(self, url: str, fill: Values, *, is_one_of_many: bool = False) -> Page:
        agent: Agent = self._get_browser() if self._entry.browser else HttpAgent(self._client)
        if self._entry.login:
            self._login = self._login or Login(self._entry, self._settings.secrets, self._client, agent)
            await self._login.begin(url)

        async def open_and_submit() -> Page:
            if self.sender:
                return await self.sender.open(url, fill, is_source=url in self._entry.sources)
            kept = self.forms.get(url) if self.forms and fill else None
            page = kept or await agent.open(url, anywhere=True)
            if page.is_document and fill:  # It has no form, so the values go into its query.
                return await self._client.fetch(EntryRequest().filled(url, fill), url, urgent=True)
            if self._login and (landing := self._login.landing_for(page)):
                page = landing if landing.url == page.url else await agent.open(landing.url or url, anywhere=True)
            if self._login and self._login.is_asked_by(page):
                return page
            if self.forms is not None and not (kept or self._entry.browser) and is_reusable(page, fill):
                self.forms[url] = page
            return await submit_forms(agent, page, fill, answered=self._answered)

        try:
            page = await self._fetch_logged_in(open_and_submit)
        except InvalidValueError as error:
            if is_one_of_many:  # One bad row in a table of queries must not stop the others.
                raise FetchError(url, "the form does not take a value", str(error)) from error
            raise
        if isinstance(page, RenderedPage):
            page.reopen = open_and_submit
        return await self._with_details(page)

    async def _with_details(self, page: Page) -> Page:
        if self._entry.click and isinstance(page, RenderedPage):
            return await self._get_browser().with_details(page, self._entry.click)
        return page

    async def fetch(self, request: Request, referrer: str | None, *, anywhere: bool, render: bool) -> Page:
        if render and request.method == "GET":
            return await self._fetch_logged_in(lambda: self._get_browser().render_once(request.url, anywhere=anywhere))
        fetch = partial(self._fetcher.fetch, request, referrer, anywhere=anywhere)
        return await (self._login.fetch_logged_in(fetch, partial(fetch, urgent=True)) if self._login else fetch())

    async def download(self, url: str, referrer: str, into: Download) -> None:
        await self._fetch_logged_in(partial(self._client.fetch, Request(url), referrer, into=into))

    async def resource(self, url: str, referrer: str) -> Response:
        return await self._client.resource(url, referrer)

    async def turn(self, pager: Pager, page: Page) -> Page | None:
        if isinstance(page, RenderedPage):
            following = await self._turn_rendered(pager, page)
            return following and await self._with_details(following)
        try:
            request = next_request(pager, page, self._next_links)
        except ScriptedChainError as error:
            advice = "" if self._entry.browser else f"Try {option('browser', True)}."
            raise FetchError(page.url or "", "its next page is reached by a script", advice) from error
        if request is None or (request.method == "GET" and request.url == page.url):
            return None
        if page.is_document and request == page.request:
            return None
        try:
            following = await self._fetch_logged_in(partial(self._fetcher.fetch, request, page.url, urgent=True))
        except EmptyPageError as error:
            if isinstance(error, NoContentError) and pager.means == "parameter":
                return None
            is_fragment = self.sender or (pager.means == "parameter" and b"<html" not in page.folded)
            if is_fragment and not page.is_document:  # A fragment with no records is empty.
                return None
            raise
        except StatusError as error:
            # A page parameter is incremented until the page is missing. A missing linked page is an error.
            if error.status in (404, 410) and pager.means == "parameter":
                return None
            raise
        return completed(following, page)

    async def _turn_rendered(self, pager: Pager, page: RenderedPage) -> Page | None:
        browser = self._get_browser()
        next_page = await browser.turn(pager, page)
        if not (
            self._login and page.reopen and next_page and (next_page.is_denied or self._login.is_asked_by(next_page))
        ):
            return next_page
        # The tab's position in the chain is lost with the session, so click through from the first page.
        reopened: Page | None = await self._login.fetch_logged_in(page.reopen)
        for _ in range(page.turns + 1):
            if isinstance(reopened, RenderedPage):
                reopened.reopen = page.reopen
                reopened = await browser.turn(pager, reopened)
        return reopened or next_page

    async def _fetch_logged_in(self, fetch: Fetch) -> Page:
        return await (self._login.fetch_logged_in(fetch) if self._login else fetch())

    def _get_browser(self) -> "Browser":
        if self._browser is None:
            from pagelet.web.browser.chromium import Browser

            self._browser = Browser(self._settings, self._client, self._cookies)
            # Even a GET may change the user's account.
            self._browser.tries_buttons = not (self._entry.login or self._cookies or self._settings.headers)
        self._browser.records_requests = self.records_requests
        return self._browser
