"""An open site with its page cache, for callers that fetch and learn step by step."""

import asyncio
import dataclasses
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from pagelet.api.site import Site
from pagelet.discovery.page_type import is_listed
from pagelet.learning.assign_types_and_keys import FieldOptions
from pagelet.learning.examples import Example, example_of
from pagelet.learning.hierarchy import LearnedLevel
from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.verification import profiled
from pagelet.maintenance.verification.profile_carryover import with_earlier_profile
from pagelet.page import Page
from pagelet.page.forms.fill import has_password_input
from pagelet.teaching import SiteLearner, TrainingSet
from pagelet.teaching.assemble import assemble
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.own_link import own_link_rules
from pagelet.teaching.preview import fill_from_cache
from pagelet.teaching.scripts.teacher import SiteTeacher
from pagelet.teaching.training_set import SourcedExample
from pagelet.web import Session
from pagelet.web.entry_secrets import split_credentials, split_login
from pagelet.web.errors import StatusError
from pagelet.web.event_loop import iterate_sync
from pagelet.wrapper.catalog import Catalog, Pager, Record
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.list_levels import levels_of
from pagelet.wrapper.storage import WrapperFile

T = TypeVar("T")
Runner = Callable[[Coroutine[Any, Any, Any]], Any]
# HTTP Basic authentication has no page of its own. This one stands in for the dialog that a browser would show.
_BASIC_LOGIN = """<!doctype html><body style="font: 16px/2.5 system-ui; padding: 2em"><form method="post">
<p>The site asks for a user name and a password.</p><label>User name <input name="user"></label><br>
<label>Password <input type="password" name="password"></label><br><button>Log in</button></form>"""


class SiteSession:
    """Use it with `async with`, or with `with session.blocking()`. Each page is fetched once."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.web = Session(site.entry, site.settings)
        self.learner = SiteLearner(self.web)
        self.teacher = SiteTeacher(self.learner)
        self.cache = self.learner.page_cache

    async def __aenter__(self) -> Self:
        await self.web.__aenter__()
        return self

    async def __aexit__(self, *details: object) -> None:
        try:
            await self.teacher.aclose()
        finally:
            await self.web.__aexit__(*details)

    @contextmanager
    def blocking(self) -> Iterator[Runner]:
        """Open the session on another thread, and yield a function that runs a coroutine there.

        The calling thread stays free to prompt the user, and may have an event loop of its own, as a notebook does.
        """

        async def stay_open() -> AsyncGenerator[asyncio.AbstractEventLoop, None]:
            async with self:
                yield asyncio.get_running_loop()
                await asyncio.Event().wait()

        def run(coroutine: Coroutine[Any, Any, T]) -> T:
            future = asyncio.run_coroutine_threadsafe(coroutine, loop)
            try:
                return future.result()
            finally:
                future.cancel()

        with closing(iterate_sync(stay_open())) as loops:
            loop = next(loops)
            yield run

    async def first_pages(self) -> tuple[list[Page], Pager]:
        """The first result pages and their pager. If the site asks for a login that is not set, its login page."""
        try:
            starts = await self.cache.starts()
        except StatusError as refusal:
            page = Page(_BASIC_LOGIN, refusal.url) if refusal.challenge.lower().startswith("basic") else refusal.page
            if has_password_input(page) and not self.site.entry.login:
                return [page], Pager()
            raise
        chain, pager = await self.cache.chain(starts[0])
        return list(dict.fromkeys([*chain, *starts])), pager

    def records(self, catalog: Catalog, page: Page) -> list[tuple[Record, bool]]:
        """The page's records with the values of cached detail pages, each with whether all of those are cached."""
        extractor = Extractor(catalog)
        result = extractor.read(page)
        unread: set[int] = set()
        for link in result.links:
            fill_from_cache(extractor, link, self.cache, unread)
        return [(record, id(record) not in unread) for record in extractor.records(result.values)]

    def is_in_a_list(self, page: Page, example: Example) -> bool:
        return is_listed(self.cache.parent(page), example)

    @staticmethod
    def own_link(records: LearnedLevel) -> tuple[str, ...]:
        """The rules for the link to each record's own page, if most records have one."""
        return own_link_rules(records)

    @staticmethod
    def has_safe_link(region: Parent) -> bool:
        """Whether this part of a page has a link that may lead to a detail page and changes nothing on the site."""
        return bool(candidate_links(region))

    async def wrapper_for(self, catalog: Catalog) -> WrapperFile:
        """A wrapper for rules that are already learned: it adds the entry, the chains and the profile."""
        return (await self.learner.teach(TrainingSet(base=catalog))).blueprint

    def revised(
        self, blueprint: WrapperFile, pages: Sequence[Page], record_pages: Sequence[Page], earlier: WrapperFile | None
    ) -> WrapperFile:
        """An edit of `earlier`, with its new rules profiled on these first pages. Nothing is fetched.

        `record_pages` are the same pages, unless those only list categories.
        """
        blueprint = assemble(blueprint, pages, None, self.cache)[0]
        *outer, inner = levels_of(blueprint)
        if outer:
            inner = profiled(inner, record_pages, self.cache.seen)
            blueprint = replace(blueprint, profile=blueprint.profile[: len(outer)] + inner.profile)
        return with_earlier_profile(blueprint, earlier)


async def with_data_request(site: Site, records: Sequence[Record], field_options: FieldOptions) -> WrapperFile | None:
    """A wrapper for these records' fields that needs no browser. None if no plain request gives what the page shows."""
    examples = [SourcedExample(example_of(record)) for record in records]
    async with SiteSession(site) as session:
        learned = await session.teacher.teach(TrainingSet(examples=examples, field_options=field_options))
    return learned.blueprint if learned.blueprint.entry.request else None


def with_basic_login(site: Site) -> Site:
    """Makes the `user:password@` of a lone URL the login, which a wrapper can keep without the password."""
    url, credentials = split_credentials(next(iter(site.entry.sources), ""))
    if credentials is None or site.entry.sources[1:] or set(site.entry.login) - {"user", "password"}:
        return site
    login = split_login(dict(zip(("user", "password"), credentials, strict=True)))
    settings = dataclasses.replace(site.settings, secrets={**site.settings.secrets, **login.secrets})
    return Site(replace(site.entry, sources=(url,), login=login.kept), settings)
