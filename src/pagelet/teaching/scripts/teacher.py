"""Chooses how a site is learned: as it is served, in its frame, in Chromium, or by the request that has its data."""

import dataclasses
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import LearningError, MissingExtraError, PageletError, UsageError
from pagelet.learning.examples import Example
from pagelet.learning.fuzzy_match import ExampleNotFoundError
from pagelet.learning.learner import pager_of
from pagelet.page import Page
from pagelet.page.data.documents import looks_like_json
from pagelet.page.data.markup import scalars
from pagelet.page.forms.fill import InvalidValueError
from pagelet.page.script_signs import frame_urls, has_scripts, looks_script_built, may_load_on_scroll
from pagelet.page.urls import is_web
from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.scripts.detail_clicks import detail_clicks
from pagelet.teaching.scripts.find_request import html_paths
from pagelet.teaching.scripts.replay import find_replay
from pagelet.teaching.scripts.shown_records import ShownRecords, texts_of
from pagelet.teaching.training_set import SourcedExample, TrainingSet
from pagelet.web import Session, Settings
from pagelet.web.errors import BrowserError, FetchError
from pagelet.web.form_submission import UnknownControlError
from pagelet.web.scope import host_of
from pagelet.wrapper.catalog import Catalog, reads_data
from pagelet.wrapper.entry import Entry, EntryRequest
from pagelet.wrapper.extraction import Extractor

MAX_FRAMES = 3
MAX_CLICKS = 2
MIN_PAGE_SIZE = 8
MOST = 0.5  # Fewer new values may be times or counters that a script fills in.
Attempt = Callable[[SiteLearner], Awaitable[LearnResult]]


class Learned(NamedTuple):
    learner: SiteLearner
    result: LearnResult


class SiteTeacher:
    """`learner` is the one that gave the latest wrapper. Close it to close the sessions that it opened."""

    def __init__(self, learner: SiteLearner, *, is_settled: bool = False) -> None:
        """With `is_settled`, the site is learned only in the way of the `learner`."""
        self.learner = learner
        self._sessions = AsyncExitStack()
        self._is_settled = is_settled
        self._added: list[SourcedExample] = []
        self._example: Example | None = None
        self._notes: list[str] = []

    async def aclose(self) -> None:
        await self._sessions.aclose()

    async def teach(self, training_set: TrainingSet) -> LearnResult:
        def attempt(learner: SiteLearner) -> Awaitable[LearnResult]:
            return learner.teach(dataclasses.replace(training_set, examples=[*training_set.examples, *self._added]))

        if self._is_settled:
            return self._noted(await attempt(self.learner))
        entry = self.learner.page_cache.session.entry
        if reads_data(training_set.base.children) is not None:  # An earlier round's way stays for as long as it works.
            try:
                return await attempt(self.learner)
            except (ExampleNotFoundError, UnknownControlError) as error:
                if entry.request and entry.request.url:
                    reason = f"The wrapper reads {entry.request.path}, and not the page."
                    raise LearningError(
                        f"{error} {reason} For a value that only the page shows, learn it anew."
                    ) from None
        return await self.choose(attempt, training_set)

    async def choose(self, attempt: Attempt, training_set: TrainingSet) -> LearnResult:
        """Makes the `attempt` in the cheapest way that works. A replay is learned from the `training_set`."""
        session = self.learner.page_cache.session
        is_live = all(map(is_web, session.entry.sources))
        if is_live and (inner := await self._for_html_in_json(training_set)):
            self.learner = inner
        if not is_live or self.learner.page_cache.session.entry.request:
            return await attempt(self.learner)
        self._notes, self._example = (
            [],
            next((taught.example for taught in sorted(training_set.examples, key=attrgetter("earlier"))), None),
        )
        session.record_requests()
        learner, result = await self._first_that_works(self.learner, attempt)
        session, catalog = learner.page_cache.session, result.blueprint.catalog
        if session.entry.browser and len(session.starts) == 1 and not catalog.subpages:
            shown = await ShownRecords.of(learner.page_cache, catalog)
            same = dataclasses.replace(training_set, pages_are="results" if catalog.records else "records")
            if shown.added[0] and (replay := await find_replay(shown, same, self._open)):
                learner, result, self._added = replay
            request = result.blueprint.entry.request
            if request:
                self._notes.append(f"The page's script gets the records from {request.path}. Runs need no browser.")
            elif result.blueprint.entry.browser:
                self._notes.append("No plain request gives what the page shows, so each run starts Chromium.")
            else:
                self._notes.append("The page's source has what the browser showed. Runs need no browser.")
        self.learner, self._is_settled = learner, True
        return self._noted(result)

    async def _for_html_in_json(self, training_set: TrainingSet) -> SiteLearner | None:
        """A learner that reads the HTML in a JSON response, if only that shows the examples."""
        session = self.learner.page_cache.session
        texts = {mark.text for taught in training_set.examples for _, mark in taught.example.marks()}
        if len(texts) < 2 or session.entry.browser or session.entry.fill or training_set.base.children:
            return None
        page = await _first_page(self.learner)
        paths = html_paths(page, texts, len(texts)) if page.is_document and looks_like_json(page.body) else []
        if not paths or any(text in texts for _, _, text in scalars(page.document or {})):
            return None
        request = replace(session.entry.request or EntryRequest(), html_path=paths[0])
        return await self._open(replace(session.entry, request=request), session.settings)

    def _noted(self, result: LearnResult) -> LearnResult:
        return dataclasses.replace(result, notes=[*self._notes, *result.notes])

    async def _open(self, entry: Entry, settings: Settings) -> SiteLearner:
        session = await self._sessions.enter_async_context(Session(entry, settings))
        session.record_requests()
        return SiteLearner(session)

    async def _first_that_works(self, learner: SiteLearner, attempt: Attempt, *, in_frame: bool = False) -> Learned:
        session = learner.page_cache.session
        try:
            result = await attempt(learner)
        except UnknownControlError as error:
            return await self._instead(error, error.page, learner, attempt, in_frame=in_frame)
        except InvalidValueError as error:  # A script may bring the option.
            form = await session.open(session.starts[0], fills=False)
            return await self._instead(error, form, learner, attempt, in_frame=in_frame)
        except LearningError as error:
            page = await _first_page(learner)
            if isinstance(error, ExampleNotFoundError) and error.is_typo and not looks_script_built(page):
                raise
            return await self._instead(error, page, learner, attempt, in_frame=in_frame)
        return await self._if_lacking(Learned(learner, result), attempt, in_frame=in_frame) or Learned(learner, result)

    async def _instead(
        self, failure: PageletError, page: Page, learner: SiteLearner, attempt: Attempt, *, in_frame: bool
    ) -> Learned:
        """Tries the page's frames, the browser and a click. If none works, it raises the error that says most."""
        session, advice = learner.page_cache.session, []
        # After a search, a frame's URL would hold that one search.
        may_enter = not in_frame and (not session.entry.fill or isinstance(failure, UnknownControlError))
        if may_enter and (found := await self._in_frames(page, session, attempt)):
            return found
        if not session.entry.browser and any(map(has_scripts, [page, *learner.page_cache.fetched()])):
            try:
                return await self._first_that_works(await self._rendering(session), attempt, in_frame=in_frame)
            except (BrowserError, MissingExtraError) as error:
                advice += [_needs_browser(page, error)] * looks_script_built(page)
            except PageletError:
                if looks_script_built(page):
                    raise
        elif session.entry.browser and isinstance(failure, ExampleNotFoundError) and self._example:
            for click in islice(detail_clicks(learner.page_cache.parent(page), self._example), MAX_CLICKS):
                with suppress(LearningError, FetchError):
                    clicking = await self._open(replace(session.entry, click=click), session.settings)
                    return Learned(clicking, await attempt(clicking))
        try:
            session.raise_script_failure(page)
        except FetchError as error:
            advice.append(f"A script's request failed: {error}")
        if frames := frame_urls(page)[:MAX_FRAMES]:
            advice.append(f"If the records are in a frame, start from its address: {' or '.join(frames)}")
        failure.args = (" ".join([str(failure), *advice]),)
        raise failure from None

    async def _if_lacking(self, served: Learned, attempt: Attempt, *, in_frame: bool) -> Learned | None:
        """A wrapper with more records, if the served page looks as if it had only some of them, or none."""
        page, session = await _first_page(served.learner), served.learner.page_cache.session
        catalog, is_alone = served.result.blueprint.catalog, len(session.starts) == 1
        # With no example to miss, only the page's looks tell.
        is_shell = not self._example and page.document is None and looks_script_built(page)
        has_no_list = not self._example and not catalog.records and is_alone
        if has_no_list and not (in_frame or session.entry.fill):
            found = await self._in_frames(page, session, attempt, needs_list=True)
            if found:
                return found
        pager = pager_of(catalog.children)
        is_scripted = pager is not None and pager.means == "script"
        may_scroll = pager is not None and not pager.means and is_alone and _is_full_page(page, catalog)
        if session.entry.browser or not has_scripts(page) or not (is_shell or has_no_list or is_scripted or may_scroll):
            return None
        try:
            rendering = await self._rendering(session)
            if not (is_shell or has_no_list or (await rendering.page_cache.chain(await _first_page(rendering)))[0][1:]):
                return None
            found = await self._first_that_works(rendering, attempt, in_frame=in_frame)
        except (BrowserError, MissingExtraError) as error:
            if is_shell and not catalog.records:
                raise LearningError(_needs_browser(page, error)) from None
            self._notes += [f"A script may bring further records. {error}"] * (is_shell or is_scripted)
            return None
        except PageletError:
            return None
        if not found.result.blueprint.catalog.records and (catalog.records or not is_shell):
            return None
        return found if await _new_share(found, served) > (0 if is_scripted or may_scroll else MOST) else None

    async def _in_frames(
        self, page: Page, session: Session, attempt: Attempt, *, needs_list: bool = False
    ) -> Learned | None:
        own = [url for url in frame_urls(page) if host_of(url) == host_of(page.url or "") and not session.starts[1:]]
        for url in own[:MAX_FRAMES]:
            with suppress(LearningError, UsageError, FetchError):
                inner = await self._open(replace(session.entry, sources=(url,)), session.settings)
                found = await self._first_that_works(inner, attempt, in_frame=True)
                if found.result.blueprint.catalog.records or not needs_list:
                    self._notes.append(f"The records are in a frame, so runs start at {url}.")
                    return found
        return None

    async def _rendering(self, session: Session) -> SiteLearner:
        return await self._open(replace(session.entry, browser=True), session.settings)


async def _first_page(learner: SiteLearner) -> Page:
    return (await learner.page_cache.starts())[0]


def _needs_browser(page: Page, error: PageletError) -> str:
    return f"Scripts seem to build {page.name}, and only a browser can run them. {error}"


def _is_full_page(page: Page, catalog: Catalog) -> bool:
    """Whether a list with no pager has a usual page size, so that scrolling may bring more."""
    size = len(Extractor(catalog).extract(page)) if may_load_on_scroll(page) else 0
    return size >= MIN_PAGE_SIZE and any(size % step == 0 for step in (4, 5, 6))


async def _new_share(rendered: Learned, served: Learned) -> float:
    """The share of the browser's listed values that the served pages lack."""
    shown, before = [
        await ShownRecords.of(learner.page_cache, result.blueprint.catalog) for learner, result in (rendered, served)
    ]
    known = " ".join(text for page in before.pages for text in before.page_cache.parent(page).texts)
    texts = list(texts_of([record.get(name) for record in shown.records for name in shown.listed_fields]))
    return sum(text not in known for text in texts) / max(len(texts), 1)
