"""Query-based sampling: send a term, read a few of its documents, and draw the next term from them.

Which control takes the search terms.
"""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from pagelet.content_extraction import terms, whole_text
from pagelet.content_extraction.extractor import BATCH
from pagelet.errors import PageletError, UsageError
from pagelet.page import Page, Request
from pagelet.page.form_fill import describe
from pagelet.page.forms import FormControl, forms_and_loose_controls
from pagelet.sampling.query_terms import PROBES, TermQueue, is_query_term
from pagelet.sampling.result_links import ResultLinkFinder, identity
from pagelet.sampling.summary import FORMAT, Summary, TermCounter
from pagelet.sampling.template_removal import TemplateRemover
from pagelet.web import FetchError, Query, Report, Session, Settings
from pagelet.web.crawling.fanout import skip_for
from pagelet.web.errors import RefusedError, StatusError
from pagelet.web.scope import is_web
from pagelet.web.session import Start
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.soft_errors import has_alarming_title

_USUAL_NAMES = re.compile(r"(?i)_?(?:[qsp]|query|search|term|text|keys|kw|keywords?)")
_SEARCHES = re.compile(r"(?i)search|query|keyword|\bfind\b|such|cherch|busca|cerca|zoek|szukaj|поиск|搜索|検索|검색")
_FOR_SOMETHING_ELSE = ("password", "email", "file", "textarea")

# A box needs one of these. Otherwise words could be sent to a form that subscribes or posts.
SIGNALS: dict[str, tuple[int, Callable[[FormControl], object]]] = {
    "its type is search": (3, lambda box: box.kind == "search"),
    "it has a usual name": (2, lambda box: _USUAL_NAMES.fullmatch(box.name)),
    "its label or name says so": (2, lambda box: _SEARCHES.search(f"{box.label} {box.handle}")),
}
_NONSENSE = "qzxjvkwqz"
_PATIENCE = 50  # Queries in a row that bring no new document.
_MOST_FAILURES = 10  # Pages in a row that cannot be had.
_GUESSES = 20  # Words of the form's page to try.
_LONGEST_OBSTACLE = 1000  # Characters. A longer page with an alarming title is a document on that subject.


def search_box(page: Page) -> str:
    """The name that `--fill` would know it by."""
    scores: dict[FormControl, float] = {}
    found = forms_and_loose_controls(page)
    for form in found:
        is_other = form.element.tag == "form" and any(one.kind in _FOR_SOMETHING_ELSE for one in form.controls)
        says_so = bool(_SEARCHES.search(" ".join([form.action(), *(button.label for button in form.buttons)])))
        for box in form.controls:
            if box.kind in ("text", "search") and box.handle and not box.disabled:
                score = sum(weight for weight, holds in SIGNALS.values() if holds(box)) + says_so
                if score > 2 * is_other:
                    scores[box] = score + (form.element.closest("header, nav, footer") is None) / 2
    if not scores:
        controls = [control for form in found for control in form.controls]
        advice = f"Name it with --box. The controls are: {describe(controls)}."
        if not controls:
            advice = "Give the page with the search form. If a script builds it, add --browser."
        raise UsageError(f"{page.name} has no search box. {advice}")
    return max(scores, key=scores.__getitem__).handle


class SamplingError(PageletError):
    """No document could be had."""


@dataclass(frozen=True, kw_only=True)
class SamplingPlan:
    """The first two defaults are Callan and Connell's."""

    documents: int = 300
    per_query: int = 4
    queries: int = 1000
    seed: int = 0
    terms: Sequence[str] = ()
    box: str | None = None
    links: str | None = None
    keep_templates: bool = False

    def __post_init__(self) -> None:
        for name in ("documents", "per_query", "queries"):
            if getattr(self, name) < 1:
                raise UsageError(f"A sample needs {name} to be 1 or more, and it is {getattr(self, name)}.")


class Sampler:
    def __init__(self, entry: Entry, settings: Settings, plan: SamplingPlan) -> None:
        if len(entry.sources) != 1 or not is_web(entry.sources[0]):
            raise UsageError("Sampling needs one search form. Give its address, beginning with http:// or https://.")
        self.report = Report(total=plan.documents)
        self._plan, self._fill = plan, entry.fill
        self._session = Session(replace(entry, fill={}), settings)  # The form is to be seen before it is filled.
        self._tried: set[str] = set()
        self._texts: set[bytes] = set()
        self._queries = self._failures = 0
        # The next term needs a document at once, but its template shows best among many. So each is read twice.
        self._hasty, self._thorough = TemplateRemover(), TemplateRemover()
        self._uncounted: list[Page] = []
        self._tally = TermCounter()

    async def run(self) -> Summary:
        async with self._session as session:
            source = session.starts[0].source
            form = await session.open(Start(source))
            box = self._plan.box or search_box(form)
            words = [term for term in dict.fromkeys(terms(whole_text(form))) if is_query_term(term)]
            await self._sample(box, TermQueue(self._plan.seed, self._plan.terms, [*words[:_GUESSES], *PROBES]))
        if not self.report.records:
            raise self._why_nothing(source, box)
        self._count()
        self.report.finished = True
        return Summary(
            format=FORMAT,
            source=source,
            seed=self._plan.seed,
            documents=self.report.records,
            queries=self._queries,
            partial=tuple(self.report.reasons),
            terms=self._tally.frequencies(),
        )

    async def _sample(self, box: str, vocabulary: TermQueue) -> None:
        finder = ResultLinkFinder(await self._search(box, _NONSENSE), _NONSENSE, self._plan.links)
        fruitless = 0
        while not self._is_over(fruitless):
            term = vocabulary.draw()
            if term is None:
                self.report.notes.append("Stopped: every term has been sent.")
                return
            self._queries += 1
            documents = [page for page in await self._documents_for(box, term, finder) if self._is_new(page)]
            fruitless = 0 if documents else fruitless + 1
            self.report.records += len(documents)
            for text in self._read(self._hasty, documents):
                vocabulary.learn(text)
            self._uncounted += documents
            if len(self._uncounted) >= BATCH:
                self._count()

    def _is_over(self, fruitless: int) -> bool:
        limits = {
            f"Stopped: {_MOST_FAILURES} pages in a row could not be had.": self._failures >= _MOST_FAILURES,
            f"Stopped: {_PATIENCE} queries in a row found nothing new.": fruitless >= _PATIENCE,
            f"Stopped at the limit of {self._plan.queries:,} queries.": self._queries >= self._plan.queries,
        }
        if self.report.records >= self._plan.documents:
            return True
        self.report.notes += [note for note, is_reached in limits.items() if is_reached]
        return any(limits.values())

    async def _search(self, box: str, term: str) -> Page:
        """The form is fetched afresh each time, since its hidden tokens may be good for one use."""
        values: dict[str, Any] = {**self._fill, box: term}
        try:
            page = await self._session.open(Start(self._session.starts[0].source, Query(values)))
        except StatusError as error:
            if error.status != 404:  # Some sites say so that nothing matches.
                raise
            page = error.page
        self.report.result_pages += 1
        return page

    async def _documents_for(self, box: str, term: str, finder: ResultLinkFinder) -> list[Page]:
        try:
            results = await self._search(box, term)
            if finder.is_document(results, term):
                return [_unobstructed(results)]
            hits = {identity(url, term): url for url in finder.hits(results, term)}
            if not hits and not has_alarming_title(finder.blank):
                _unobstructed(results)
        except FetchError as error:
            self._skip(error)
            return []
        wanted = min(self._plan.per_query, self._plan.documents - self.report.records)
        chosen = [key for key in hits if key not in self._tried][:wanted]
        self._tried.update(chosen)
        documents = []
        for outcome in await asyncio.gather(*(self._fetch(hits[key], results) for key in chosen)):
            if isinstance(outcome, FetchError):
                self._skip(outcome)
            else:
                self._failures = 0
                self.report.detail_pages += 1
                documents.append(outcome)
        return documents

    async def _fetch(self, url: str, results: Page) -> Page | FetchError:
        try:
            return _unobstructed(await self._session.fetch(Request(url), results.url))
        except FetchError as error:
            return error

    def _skip(self, error: FetchError) -> None:
        self._failures += 1
        self.report.skipped.append(skip_for(error))

    def _is_new(self, page: Page) -> bool:
        """Session tokens give one document many addresses."""
        digest = blake2b(whole_text(page).encode(), digest_size=16).digest()
        is_new = digest not in self._texts
        self._texts.add(digest)
        return is_new

    def _read(self, stripper: TemplateRemover, pages: list[Page]) -> Iterable[str]:
        return map(whole_text, pages) if self._plan.keep_templates else stripper.texts(pages)

    def _count(self) -> None:
        for text in self._read(self._thorough, self._uncounted):
            self._tally.add(text)
        self._uncounted.clear()

    def _why_nothing(self, source: str, box: str) -> SamplingError:
        if self.report.skipped:
            first = self.report.skipped[0]
            return SamplingError(f"No document could be had. {first}. {first.advice}".rstrip())
        return SamplingError(
            f"{self._queries} searches in the box {box!r} at {source} led to no document. "
            "Give a word that finds some with --term, another box with --box, or the results' links with --links."
        )


def _unobstructed(page: Page) -> Page:
    if has_alarming_title(page) and len(whole_text(page)) < _LONGEST_OBSTACLE:
        raise RefusedError(page.name, "a challenge, login or error page came instead", "Try a longer --delay.")
    return page
