"""Checks pages against a wrapper's profile, during a crawl or on demand."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.errors import UsageError
from pagelet.maintenance.verification.fill_rate import NAMED_PAGES, described_loss, is_too_few
from pagelet.maintenance.verification.fingerprint import share_of, share_of_phrases
from pagelet.maintenance.verification.health import Cause, Health, PageGap, Problem
from pagelet.maintenance.verification.listed_values import OTHER_RECORD
from pagelet.maintenance.verification.page_checks import PageChecker, has_usual_values
from pagelet.maintenance.verification.page_kinds import PageClassifier
from pagelet.maintenance.verification.page_parameter import is_cut_short
from pagelet.maintenance.verification.records.column_changes import Rows, column_changes
from pagelet.maintenance.verification.records.command_links import CommandLinks
from pagelet.maintenance.verification.records.record_checks import RecordChecker, RecordGap
from pagelet.maintenance.verification.value_patterns import digest
from pagelet.maintenance.verification.wrapper_page_types import PageType, page_types
from pagelet.page import Page
from pagelet.wrapper.catalog import Chain, Fanout, Pager, Record
from pagelet.wrapper.extraction import Extractor, PageResult
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import all_nodes, flattened, trace


class Findings(NamedTuple):
    problem: Problem | None = None  # None of the page's values must be used.
    gaps: Sequence[RecordGap] = ()  # The rest of the page can be used.


class Verifier:
    def __init__(self, blueprint: WrapperFile, *, thorough: bool = False, each_record: bool = True) -> None:
        """`thorough` checks the values of every page, and keeps the gaps that `each_record` finds for the health."""
        self._record_checker = RecordChecker(blueprint) if each_record else None
        self._command_links = CommandLinks()
        self._thorough = thorough
        self._gaps: list[PageGap] = []
        types = page_types(blueprint)
        self._checkers = [PageChecker(page_type, thorough) for page_type in types]
        self._classifiers = [
            PageClassifier(page_type, blueprint.entry.signs, partial(has_usual_values, page_type))
            for page_type in types
        ]
        self.start_pages = self._classifiers[0]
        for classifier in self._classifiers[1:]:
            classifier.referrers, classifier.listed.others = self.start_pages, self.start_pages.records
        self._indexes = {id(page_type.fanout): page_type.index for page_type in types}
        self._indexes |= {id(node): 0 for node in blueprint.catalog.children if isinstance(node, Chain)}
        self._first: tuple[Pager, Page] | None = None
        self._catalog = blueprint.catalog
        self._lost_subpages: list[Problem] = []
        self._pages = 0
        self._refused: dict[tuple[Cause, str], list[str]] = {}

    def verify(
        self,
        page: Page,
        node: Fanout | Chain | None,
        result: PageResult,
        listed: Record | None = None,
        records: Sequence[Record] | None = None,
    ) -> Findings:
        """Check a page that was read for `node`, and empty the fields that are known to be misread.

        `listed` is the record that links to the page, and `records` are those of a result page.
        """
        if problem := self._page_problem(page, node, result, listed):
            return Findings(problem)
        gaps = self._record_checker.check(page, node, result, records) if self._record_checker else []
        if result.links and (commands := self._command_links.among(result.links)):
            shut = set(map(id, commands))
            result.links[:] = [link for link in result.links if id(link) not in shut]
            reason = f"a record's link was not opened, since it may change something: {commands[0].url}"
            gaps.append(RecordGap("page", reason, frozenset()))
        if self._thorough:
            self._gaps += [PageGap(page.name, gap.reason, gap.advice) for gap in gaps]
        return Findings(None, gaps)

    def compare(self, before: Rows, now: Rows) -> list[str]:
        """What is wrong with the columns of a result page, going by the page before it."""
        checker = self._checkers[0]
        if not (checker.page_type.results and before.spans and now.spans) or self.is_withholding:
            return []
        rates = [checker.field_checkers[node.path].fill_rate for node in checker.page_type.results.children]
        return list(column_changes(rates, before, now))

    def _page_problem(
        self, page: Page, node: Fanout | Chain | None, result: PageResult, listed: Record | None
    ) -> Problem | None:
        index = self._indexes.get(id(node))
        # The later pages of a list inside a record have only that list, or nothing.
        if index is None or (isinstance(node, Chain) and not self._checkers[index].page_type.results):
            return self.start_pages.cut_off(page)
        if not self._pages and self._checkers[index].page_type.results and result.chain and result.spans:
            self._first = result.chain.pager, page
        self._pages += 1
        if problem := self._classifiers[index].fault(page, result, listed):
            pages = self._refused.setdefault((problem.cause, problem.reason), [])
            pages += [page.name] * (len(pages) < NAMED_PAGES)
            return problem
        self._checkers[index].check(page, result)
        is_root = self._catalog.subpages and self._catalog.subpages.root == digest(page.name)
        if is_root and not Extractor(self._catalog).links_down(page):
            reason = "the links to the pages below this one are no longer found"
            self._lost_subpages = [Problem("redesign", reason, (page.name,), "the tree")]
        return None

    def withdraw(self, problem: Problem) -> None:
        """The page proved to be past the end of its list, so it says nothing about the wrapper."""
        pages = self._refused[problem.cause, problem.reason]
        pages[:] = [name for name in pages if name not in problem.pages]

    @property
    def is_withholding(self) -> bool:
        """Whether a field is being emptied because its values would be wrong."""
        return any(checker.is_withholding for checker in self._checkers)

    def health(self) -> Health:
        """The health of all the pages seen so far."""
        for checker in self._checkers:
            checker.conclude(at_end=True)
        health = Health(
            pages=self._pages,
            empty_pages=sum(checker.empty_pages for checker in self._checkers),
            fields=tuple(field for checker in self._checkers for field in checker.fields()),
            problems=(
                *(Problem(*fault, tuple(dict.fromkeys(pages))) for fault, pages in self._refused.items() if pages),
                *(problem for checker in self._checkers for problem in checker.problems()),
                *(
                    Problem("blocked", OTHER_RECORD, listed.wrong_pages, listed.field)
                    for listed in (classifier.listed for classifier in self._classifiers)
                    if listed.wrong_pages
                ),
                *self._chain_problems(),
                *self._lost_subpages,
            ),
        )
        return health if health.problems else replace(health, gaps=tuple(self._gaps))

    def _chain_problems(self) -> list[Problem]:
        if self._first is None or self._checkers[0].pages != 1 or not is_cut_short(*self._first):
            return []
        reason = "the results go on, and the chain does not follow them"
        return [Problem("redesign", reason, (self._first[1].name,), "the chain")]


def check_as(
    blueprint: WrapperFile, pages: Iterable[tuple[Page, Fanout | None]], *, each_record: bool = True
) -> Health:
    """Whether the wrapper fits these pages, each with the fanout that leads to it. None is for a first page."""
    verifier, extractor = Verifier(blueprint, thorough=True, each_record=each_record), Extractor(blueprint.catalog)
    for page, fanout in pages:
        result = extractor.read(page, fanout)
        records = extractor.records(result.values) if blueprint.catalog.records and not fanout else None
        verifier.verify(page, fanout, result, records=records)
    health = verifier.health()
    if not health.pages:
        raise UsageError("there is no page to check. Give at least one.")
    return health


def recounted(health: Health, blueprint: WrapperFile, pages: tuple[str, ...]) -> Health:
    """Judges the numbers of values over a whole run, whose parts were verified apart. `pages` stand for the run."""
    profiles = {
        node.name: profile
        for page_type in page_types(blueprint)
        for node in all_nodes(page_type.nodes)
        if (profile := page_type.profile.fields.get(node.path))
    }
    problems = [problem for problem in health.problems if not problem.is_by_count]
    named = {problem.field: problem.pages for problem in health.problems}
    faulty = {problem.field for problem in problems}
    for field in health.fields:
        profile = None if field.name in faulty else profiles.get(field.name)
        if profile and is_too_few(field.filled, field.seen, profile, 2 * field.changed > field.seen):
            reason = f"{field.name} {described_loss(field.filled, field.seen, profile)}"
            problems.append(Problem("redesign", reason, named.get(field.name, pages), field.name, is_by_count=True))
            faulty.add(field.name)
    fields = tuple(replace(field, ok=field.name not in faulty) for field in health.fields)
    return replace(health, fields=fields, problems=tuple(problems))


def page_type_of(page: Page, types: list[PageType]) -> PageType:
    """The page type whose rules, markup and words fit the page best."""

    def score(page_type: PageType) -> float:
        traced = flattened(trace(page_type.nodes, page, 3))
        hits = [len(match.hits) for match in traced if page_type.results in (None, match.node)]
        found = sum(min(count, 2) / 2 if page_type.results else bool(count) for count in hits) / len(hits)
        return found + share_of(page_type.profile.frame, page) + share_of_phrases(page_type.profile, page)

    return max(types, key=score) if types[1:] else types[0]
