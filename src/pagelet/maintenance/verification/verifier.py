"""Holding pages against a wrapper's profile, during a crawl or on demand."""

from collections.abc import Iterable

from pagelet.errors import UsageError
from pagelet.maintenance.verification.fingerprint import share_of, share_of_phrases
from pagelet.maintenance.verification.health import Health, Problem
from pagelet.maintenance.verification.page_checks import PageChecker
from pagelet.maintenance.verification.page_parameter import is_cut_short
from pagelet.maintenance.verification.page_types import PageType, page_types
from pagelet.page import Page
from pagelet.wrapper.catalog import Chain, Fanout, Pager
from pagelet.wrapper.extraction import Extractor, PageResult
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace import flattened, trace


class Verifier:
    def __init__(self, blueprint: WrapperFile, *, thorough: bool = False) -> None:
        """`thorough` looks closely at every page."""
        harmless = blueprint.entry.signs.harmless
        self._desks = [PageChecker(kind, harmless, thorough) for kind in page_types(blueprint)]
        self._first: tuple[Pager, Page] | None = None
        self._by_node = {id(desk.kind.fanout): desk for desk in self._desks}
        self._by_node |= {id(node): self._desks[0] for node in blueprint.catalog.children if isinstance(node, Chain)}

    def see(self, page: Page, node: Fanout | Chain | None, reading: PageResult) -> Problem | None:
        """Take in a page that was read for `node`, and empty the fields that are known to be misread.

        A problem means that none of the page's values must be used.
        """
        desk = self._by_node.get(id(node))
        if desk is self._desks[0] and not desk.pages and desk.kind.results and reading.chain:
            self._first = reading.chain.pager, page
        # The later pages of a list inside a record are passed over: they have only that list, or nothing.
        return desk.see(page, reading) if desk and (desk.kind.results or not isinstance(node, Chain)) else None

    @property
    def is_withholding(self) -> bool:
        """Some field is being emptied, since its values would be wrong."""
        return any(desk.is_withholding for desk in self._desks)

    def health(self) -> Health:
        """Of all the pages so far."""
        for desk in self._desks:
            desk.judge(at_end=True)
        return Health(
            pages=sum(desk.pages for desk in self._desks),
            empty_pages=sum(desk.empty_pages for desk in self._desks),
            fields=tuple(field for desk in self._desks for field in desk.fields()),
            problems=(*(problem for desk in self._desks for problem in desk.problems()), *self._chain_problems()),
        )

    def _chain_problems(self) -> list[Problem]:
        if self._first is None or self._desks[0].pages > 1 or not is_cut_short(*self._first):
            return []
        reason = "the results go on, and the chain does not follow them"
        return [Problem("redesign", reason, (self._first[1].name,), "the chain")]


def check(blueprint: WrapperFile, pages: Iterable[Page]) -> Health:
    """Whether the wrapper fits these pages, which may be result pages and detail pages together."""
    kinds = page_types(blueprint)
    return check_as(blueprint, ((page, kind_of(page, kinds).fanout) for page in pages))


def check_as(blueprint: WrapperFile, pages: Iterable[tuple[Page, Fanout | None]]) -> Health:
    """As `check`, where it is known which fanout leads to each page. None is for a first page."""
    verifier, extractor = Verifier(blueprint, thorough=True), Extractor(blueprint.catalog)
    for page, fanout in pages:
        verifier.see(page, fanout, extractor.read(page, fanout))
    health = verifier.health()
    if not health.pages:
        raise UsageError("there is no page to check. Give at least one.")
    return health


def kind_of(page: Page, kinds: list[PageType]) -> PageType:
    """The one whose rules, markup and words it fits best."""

    def merit(kind: PageType) -> float:
        finds = [find for find in flattened(trace(kind.nodes, page, 3)) if kind.results in (None, find.node)]
        found = sum(min(len(find.hits), 2) / 2 if kind.results else bool(find.hits) for find in finds) / len(finds)
        return found + share_of(kind.profile.frame, page) + share_of_phrases(kind.profile, page)

    return max(kinds, key=merit) if kinds[1:] else kinds[0]
