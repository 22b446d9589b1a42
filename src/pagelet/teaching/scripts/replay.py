"""Learns the same records over plain HTTP, and keeps that only if it gives what the browser showed."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pagelet.errors import PageletError
from pagelet.page import Page
from pagelet.page.forms.form import Values
from pagelet.pagination.urls import parameters, with_parameter
from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.scripts.find_request import ReplayPlan, replay_plans
from pagelet.teaching.scripts.shown_records import ShownRecords, texts_of
from pagelet.teaching.training_set import SourcedExample, TrainingSet, given
from pagelet.web import FetchError, Session, Settings
from pagelet.web.browser.rendered_page import RenderedPage
from pagelet.web.crawling.search_probe import NONSENSE, SearchProbe
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.storage import encode

MAX_COUNTEREXAMPLES = 2
MAX_OTHER_SEARCHES = 6

_log = logging.getLogger("pagelet")
OpenLearner = Callable[[Entry, Settings], Awaitable[SiteLearner]]


class Replay(NamedTuple):
    learner: SiteLearner
    result: LearnResult
    added: list[SourcedExample]  # Records from the browser that the learner needed besides the user's examples.


class _NotTheSameError(PageletError):
    """A replay does not give what the browser showed."""


async def find_replay(shown: ShownRecords, training_set: TrainingSet, open_learner: OpenLearner) -> Replay | None:
    """Each plan gets a session of its own, so that nothing works only by the browser's cookies."""
    settings = shown.page_cache.session.settings
    for plan in replay_plans(shown):
        try:
            replay = await _try(plan, shown, training_set, open_learner, dataclasses.replace(settings, warc=None))
            return await _try(plan, shown, training_set, open_learner, settings) if settings.warc else replay
        except PageletError as error:
            _log.info("The browser stays in use: %s", error)
    return None


async def _try(
    plan: ReplayPlan, shown: ShownRecords, training_set: TrainingSet, open_learner: OpenLearner, settings: Settings
) -> Replay:
    learner = await open_learner(plan.entry, settings)
    page_cache = learner.page_cache
    page_cache.hints = plan.hints
    added = [] if training_set.examples else list(map(given, _covering_examples(shown)))
    for _ in range(MAX_COUNTEREXAMPLES + 1):
        result = await learner.teach(dataclasses.replace(training_set, examples=[*training_set.examples, *added]))
        replayed = await ShownRecords.of(page_cache, result.blueprint.catalog)
        if (example := await shown.difference(replayed)) is None:
            await _check_other_searches(shown, replayed)
            _check_no_secret(result, plan, page_cache.session)
            notes = [f"{name} is null where the page shows {text!r}." for name, text in replayed.placeholders.items()]
            return Replay(learner, dataclasses.replace(result, notes=[*notes, *result.notes]), added)
        if not example:
            break
        added.append(given(example))
    raise _NotTheSameError("the request gives other records than the page shows.")


def _covering_examples(shown: ShownRecords) -> Iterator[Record]:
    """Records that between them have a value of each field. Distinct values leave the least doubt about their place."""
    covered: set[str] = set()
    counts = Counter(texts_of(shown.records))  # A frequent text may be one that the script shows for a null.
    examples = map(shown.example, shown.records)
    for example in sorted(examples, key=lambda record: -sum(1 + 1 / counts[text] for text in set(texts_of([record])))):
        if new := {name for name, value in example.items() if value} - covered:
            covered |= new
            yield example


async def _check_other_searches(shown: ShownRecords, replayed: ShownRecords) -> None:
    async def page_of(records: ShownRecords, url: str, values: Values) -> Page | None:
        with suppress(FetchError):
            return await records.page_cache.session.probe(url, values)
        return None

    for url, values in list(_other_searches(shown, replayed.page_cache.session.entry))[:MAX_OTHER_SEARCHES]:
        page, other = await page_of(shown, url, values), await page_of(replayed, url, values)
        if page is other is None and not replayed.page_cache.session.entry.request:
            continue  # The form refused it in both, as when one choice decides which others there are.
        if not (page and other and shown.agree_on(page, replayed, other)):
            raise _NotTheSameError("for another search, the request gives other records than the page shows.")


def _other_searches(shown: ShownRecords, entry: Entry) -> Iterator[tuple[str, Values]]:
    """The search with one of its values changed, for each value in turn."""
    session, first = shown.page_cache.session, shown.pages[0]
    assert isinstance(first, RenderedPage)
    start = session.starts[0]
    search = session.search_of(start)
    word = SearchProbe(session, start, first, shown.added[0]).rare_word() or NONSENSE
    for name, value in search.items():
        control = first.tab.sent.get(name)
        if control and control.choices:
            others = [text for text, sent in control.choices.items() if sent and sent not in control.values]
            if others:
                yield start.source, {**search, name: others[0]}
        elif control and control.is_text and isinstance(value, str) and not value.startswith("env:"):
            yield start.source, {**search, name: str(int(value) + 1) if value.isdecimal() else word}
    texts = [" ".join(texts_of([record])).casefold() for record in shown.added[0]]
    for name, value in parameters(start.source).items():
        is_keyword = not value.isdecimal() and 2 * sum(value.casefold() in text for text in texts) > len(texts)
        if is_keyword and entry.request and name in entry.request.parameters.keys() - search.keys():
            yield with_parameter(start.source, name, word), search


def _check_no_secret(result: LearnResult, plan: ReplayPlan, session: Session) -> None:
    request = result.blueprint.entry.request
    stored = encode(result.blueprint).decode()
    if any(token in stored for token in (*plan.tokens, *session.tokens)) or (
        session.mask.masked(repr(request)) != repr(request)
    ):
        raise _NotTheSameError("the request cannot be stored without a secret.")
