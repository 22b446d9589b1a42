"""Query-based sampling: send a term, read a few of its documents, and draw the next term from them."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from pagelet.content_extraction import terms, whole_text
from pagelet.content_extraction.extractor import BATCH
from pagelet.errors import PageletError, UsageError
from pagelet.maintenance.verification.soft_errors import has_alarming_title
from pagelet.option_names import option
from pagelet.page import Page, Request
from pagelet.page.urls import is_web
from pagelet.sampling.query_terms import PROBES, TermQueue, is_query_term
from pagelet.sampling.result_links import ResultLinkFinder, identity
from pagelet.sampling.search_box import search_box
from pagelet.sampling.summary import FORMAT, Summary, TermCounter
from pagelet.sampling.template_removal import TemplateRemover
from pagelet.web import FetchError, Query, Report, Session, Settings
from pagelet.web.crawling.fanout import skip_for
from pagelet.web.errors import RefusedError, StatusError
from pagelet.web.session import Start
from pagelet.wrapper.entry import Entry

_NO_MATCH_QUERY = "qzxjvkwqz"
_MAX_EMPTY_QUERIES = 50  # Queries in a row that bring no new document.
_MAX_FAILURES = 10  # Consecutive pages that cannot be fetched.
_GUESSES = 20  # Words of the form's page to try.
_LONGEST_SOFT_ERROR = 1000  # Characters. A longer page with an alarming title is a document on that subject.


class SamplingError(PageletError):
    """No document could be fetched."""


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
        self._plan = plan
        self._session = Session(entry, settings)
        self._tried: set[str] = set()
        self._text_digests: set[bytes] = set()
        self._queries = self._failures = 0
        # Each document is read twice: at once for the next term, and in a batch, where templates are found better.
        self._remover_for_queries, self._remover_for_counts = TemplateRemover(), TemplateRemover()
        self._uncounted: list[Page] = []
        self._counter = TermCounter()

    async def run(self) -> Summary:
        async with self._session as session:
            source = session.starts[0].source
            form = await session.open(Start(source), fills=False)
            box = self._plan.box or search_box(form)
            words = [term for term in dict.fromkeys(terms(whole_text(form))) if is_query_term(term)]
            await self._sample(box, TermQueue(self._plan.seed, self._plan.terms, [*words[:_GUESSES], *PROBES]))
        if not self.report.records:
            raise self._no_documents_error(source, box)
        self._count()
        self.report.finished = True
        return Summary(
            format=FORMAT,
            source=source,
            seed=self._plan.seed,
            documents=self.report.records,
            queries=self._queries,
            partial=tuple(self.report.reasons),
            terms=self._counter.frequencies(),
        )

    async def _sample(self, box: str, vocabulary: TermQueue) -> None:
        finder = ResultLinkFinder(await self._search(box, _NO_MATCH_QUERY), _NO_MATCH_QUERY, self._plan.links)
        empty_queries = 0
        while not self._should_stop(empty_queries):
            term = vocabulary.draw()
            if term is None:
                self.report.notes.append("Stopped: every term has been sent.")
                return
            self._queries += 1
            documents = [page for page in await self._documents_for(box, term, finder) if self._is_new(page)]
            empty_queries = 0 if documents else empty_queries + 1
            self.report.records += len(documents)
            for text in self._read(self._remover_for_queries, documents):
                vocabulary.learn(text)
            self._uncounted += documents
            if len(self._uncounted) >= BATCH:
                self._count()

    def _should_stop(self, empty_queries: int) -> bool:
        limits = {
            f"Stopped: {_MAX_FAILURES} pages in a row could not be had.": self._failures >= _MAX_FAILURES,
            f"Stopped: {_MAX_EMPTY_QUERIES} queries in a row found nothing new.": empty_queries >= _MAX_EMPTY_QUERIES,
            f"Stopped at the limit of {self._plan.queries:,} queries.": self._queries >= self._plan.queries,
        }
        if self.report.records >= self._plan.documents:
            return True
        self.report.notes += [note for note, is_reached in limits.items() if is_reached]
        return any(limits.values())

    async def _search(self, box: str, term: str) -> Page:
        """The form is fetched afresh each time, since its hidden tokens may be good for one use."""
        try:
            page = await self._session.open(Start(self._session.starts[0].source, Query({box: term})))
        except StatusError as error:
            if error.status != 404:  # Some sites answer 404 when nothing matches.
                raise
            page = error.page
        self.report.result_pages += 1
        return page

    async def _documents_for(self, box: str, term: str, finder: ResultLinkFinder) -> list[Page]:
        try:
            results = await self._search(box, term)
            if finder.is_document(results, term):
                return [_reject_soft_error(results)]
            hits = {identity(url, term): url for url in finder.hits(results, term)}
            if not hits and not has_alarming_title(finder.blank):
                _reject_soft_error(results)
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
            return _reject_soft_error(await self._session.fetch(Request(url), results.url))
        except FetchError as error:
            return error

    def _skip(self, error: FetchError) -> None:
        self._failures += 1
        self.report.skipped.append(skip_for(error))

    def _is_new(self, page: Page) -> bool:
        """Compares texts, since session tokens give one document many URLs."""
        digest = blake2b(whole_text(page).encode(), digest_size=16).digest()
        is_new = digest not in self._text_digests
        self._text_digests.add(digest)
        return is_new

    def _read(self, remover: TemplateRemover, pages: list[Page]) -> Iterable[str]:
        return map(whole_text, pages) if self._plan.keep_templates else remover.texts(pages)

    def _count(self) -> None:
        for text in self._read(self._remover_for_counts, self._uncounted):
            self._counter.add(text)
        self._uncounted.clear()

    def _no_documents_error(self, source: str, box: str) -> SamplingError:
        if self.report.skipped:
            first = self.report.skipped[0]
            return SamplingError(f"No document could be had. {first}. {first.advice}".rstrip())
        return SamplingError(
            f"{self._queries} searches in the box {box!r} at {source} led to no document. "
            f"Give a word that finds some with {option('terms')}, another box with {option('box')}, "
            f"or the results' links with {option('links')}."
        )


def _reject_soft_error(page: Page) -> Page:
    if has_alarming_title(page) and len(whole_text(page)) < _LONGEST_SOFT_ERROR:
        advice = f"Try a longer {option('delay')}."
        raise RefusedError(page.name, "a challenge, login or error page came instead", advice)
    return page
