"""Chooses how a site is learned: as it is served, in its frame, in Chromium, or by the request that has its data."""

import dataclasses
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from itertools import islice

from msgspec.structs import replace

from pagelet.errors import LearningError, MissingExtraError, PageletError, UsageError
from pagelet.learning.examples import Example
from pagelet.learning.fuzzy_match import ExampleNotFoundError
from pagelet.learning.learner import pager_of
from pagelet.page import Page
from pagelet.page.form_fill import InvalidValueError
from pagelet.page.script_signs import frame_urls, has_scripts, looks_script_built
from pagelet.page.urls import is_web
from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.scripts.detail_clicks import detail_clicks
from pagelet.teaching.scripts.replay import find_replay
from pagelet.teaching.scripts.shown_records import ShownRecords, texts_of
from pagelet.teaching.training_set import SourcedExample, TrainingSet
from pagelet.web import Session, Settings
from pagelet.web.errors import BrowserError, FetchError
from pagelet.web.form_submission import UnknownControlError
from pagelet.web.scope import host_of
from pagelet.wrapper.catalog import reads_data
from pagelet.wrapper.entry import Entry

MAX_FRAMES = 3
MAX_CLICKS = 2
Attempt = Callable[[SiteLearner], Awaitable[LearnResult]]


class SiteTeacher:
    """`learner` is the one that gave the latest wrapper. Close it to close the sessions that it opened."""

    def __init__(self, learner: SiteLearner) -> None:
        self.learner = learner
        self._sessions = AsyncExitStack()
        self._is_settled = False
        self._added: list[SourcedExample] = []
        self._example: Example | None = None
        self._notes: list[str] = []

    async def aclose(self) -> None:
        await self._sessions.aclose()

    async def teach(self, training_set: TrainingSet) -> LearnResult:
        has_rules = reads_data(training_set.base.children) is not None
        if not (self._is_settled or has_rules):
            return await self.choose(lambda learner: learner.teach(training_set), training_set)
        examples = [*training_set.examples, *self._added]
        return self._noted(await self.learner.teach(dataclasses.replace(training_set, examples=examples)))

    async def choose(self, attempt: Attempt, training_set: TrainingSet) -> LearnResult:
        """Makes the `attempt` in the cheapest way that works. A replay is learned from the `training_set`."""
        session = self.learner.page_cache.session
        if not all(map(is_web, session.entry.sources)) or session.entry.request:
            return await attempt(self.learner)
        self._notes, self._example = [], next((one.example for one in training_set.examples), None)
        session.record_requests()
        learner, result = await self._first_that_works(self.learner, attempt, is_guess=not training_set.examples)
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

    def _noted(self, result: LearnResult) -> LearnResult:
        return dataclasses.replace(result, notes=[*self._notes, *result.notes])

    async def _open(self, entry: Entry, settings: Settings) -> SiteLearner:
        session = await self._sessions.enter_async_context(Session(entry, settings))
        session.record_requests()
        return SiteLearner(session)

    async def _first_that_works(
        self, learner: SiteLearner, attempt: Attempt, *, is_guess: bool, in_frame: bool = False
    ) -> tuple[SiteLearner, LearnResult]:
        """With `is_guess` there is no example to miss, so only the page's looks tell that records are lacking."""
        session = learner.page_cache.session
        result: LearnResult | None = None
        failure: PageletError | None
        try:
            result = await attempt(learner)
        except UnknownControlError as error:
            failure, page = error, error.page
        except InvalidValueError as error:  # A script may bring the option.
            failure, page = error, await session.open(session.starts[0], fills=False)
        except LearningError as error:
            failure, page = error, (await learner.page_cache.starts())[0]
            if isinstance(error, ExampleNotFoundError) and error.is_typo and not looks_script_built(page):
                raise
        else:
            failure, page = None, (await learner.page_cache.starts())[0]
            if not _may_be_lacking(result, page, is_guess=is_guess, is_alone=len(session.starts) == 1):
                return learner, result
        frames = frame_urls(page) if len(session.starts) == 1 and not in_frame and not _has_list(result) else []
        own = [url for url in frames if host_of(url) == host_of(page.url or "")]
        # After a search, a frame's URL would hold that one search.
        for url in own[:MAX_FRAMES] if not session.entry.fill or isinstance(failure, UnknownControlError) else ():
            with suppress(LearningError, UsageError, FetchError):
                inner = await self._open(replace(session.entry, sources=(url,)), session.settings)
                found = await self._first_that_works(inner, attempt, is_guess=is_guess, in_frame=True)
                if result is None or _has_list(found[1]):
                    self._notes.append(f"The records are in a frame, so runs start at {url}.")
                    return found
        if not session.entry.browser and (has_scripts(page) or any(map(has_scripts, learner.page_cache.fetched()))):
            try:
                rendering = await self._open(replace(session.entry, browser=True), session.settings)
                found = await self._first_that_works(rendering, attempt, is_guess=is_guess, in_frame=in_frame)
                if result is None or await _has_more(found[0], found[1], learner, result):
                    return found
            except (BrowserError, MissingExtraError) as error:
                if looks_script_built(page) and not _has_list(result):
                    advice = f"Scripts seem to build {page.name}, and only a browser can run them. {error}"
                    raise LearningError(f"{failure} {advice}" if failure else advice) from None
            except PageletError as error:
                if result is None and looks_script_built(page):
                    failure = error
        if result:
            return learner, result
        if isinstance(failure, ExampleNotFoundError) and session.entry.browser and self._example:
            clicks = detail_clicks(learner.page_cache.parent(page), self._example)
            for click in islice(clicks, MAX_CLICKS):
                with suppress(LearningError, FetchError):
                    clicking = await self._open(replace(session.entry, click=click), session.settings)
                    return clicking, await attempt(clicking)
        assert failure is not None
        try:
            session.raise_script_failure(page)
        except FetchError as error:
            failure.args = (f"{failure} A script's request failed: {error}",)
        if frames and frames[0] not in str(failure):
            failure.args = (f"{failure} If the records are in a frame, start from its address: {frames[0]}",)
        raise failure


def _has_list(result: LearnResult | None) -> bool:
    return result is not None and result.blueprint.catalog.records is not None


def _may_be_lacking(result: LearnResult, page: Page, *, is_guess: bool, is_alone: bool) -> bool:
    if page.is_document:
        return False
    pager = pager_of(result.blueprint.catalog.children)
    if pager and pager.means == "script":
        return True
    is_shell = page.document is None and looks_script_built(page)
    return is_guess and (is_shell or (is_alone and not _has_list(result)))


async def _has_more(rendering: SiteLearner, rendered: LearnResult, plain: SiteLearner, result: LearnResult) -> bool:
    """Whether the browser found records with texts that the served pages lack."""
    if not _has_list(rendered) and (_has_list(result) or not looks_script_built((await plain.page_cache.starts())[0])):
        return False
    shown = await ShownRecords.of(rendering.page_cache, rendered.blueprint.catalog)
    served = await ShownRecords.of(plain.page_cache, result.blueprint.catalog)
    known = " ".join(text for page in served.pages for text in plain.page_cache.parent(page).texts)
    listed = [{name: record.get(name) for name in shown.listed_fields} for record in shown.records]
    return any(text not in known for text in texts_of(listed))
