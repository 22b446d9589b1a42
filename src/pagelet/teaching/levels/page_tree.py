"""Finds that a list goes on in a tree of pages like the first, as a directory index does, and learns the links down."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple
from urllib.parse import urlsplit

from pagelet.discovery.page_type import is_listed
from pagelet.errors import LearningError
from pagelet.learning.candidates.iteration_rules import symbol_landmarks
from pagelet.learning.candidates.landmarks import label_landmarks, tag_landmarks
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.examples import Example, Mark
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import occurrences_by_field, record_row
from pagelet.learning.shapes.outer_values import tag_path
from pagelet.learning.weights import weigh
from pagelet.maintenance.verification.value_patterns import digest
from pagelet.page import Page
from pagelet.page.table_grid import enclosing
from pagelet.page.urls import is_below
from pagelet.pagination.urls import advance
from pagelet.rules import Landmark, Rule, StartTag, Step, parse, written
from pagelet.teaching.detail_links import candidate_links
from pagelet.teaching.find_examples import LocatedExample
from pagelet.teaching.link_guard import DetailLink
from pagelet.teaching.page_cache import PageCache
from pagelet.wrapper.catalog import Subpages

MAX_PAGES = 60  # To search for the examples.
LEAST_PAGES = 4  # To learn the links from.
MAX_MISSES = 2  # Links of one form that lead to other kinds of page, after which no more are opened.
MAX_REJECTED = 4
_FILE = re.compile(r"(?i)\.(?!s?html?$|php$|aspx?$|jsp$|cgi$)[a-z][a-z0-9]{0,5}$|\.7z$")
_HREF = (Step("Attribute", argument="href"), Step("Link"))


class PageTree(NamedTuple):
    links: dict[Page, list[DetailLink]]  # For each page that was searched, the links to the pages below it.
    up: list[tuple[Page, DetailLink]]
    pages: list[Page]  # The first page first.

    @property
    def stays_below(self) -> bool:
        return all(is_below(link.url, page.name) for page, links in self.links.items() for link in links)

    def non_records(self) -> list[LocatedExample]:
        """Examples that say that the links up and down are no records."""
        down = [(page, link) for page, links in self.links.items() for link in links]
        return [
            LocatedExample(page, Example(rejected=True, near=(Mark(runs, link.node.start),)))
            for page, link in (*down[:MAX_REJECTED], *self.up[:2])
            if (runs := link.text.strip())
        ]


async def find_tree(page_cache: PageCache, first: Page, examples: Sequence[Example]) -> PageTree | None:
    """Searches the pages below the first for the examples that its chain does not show. None unless it finds one."""
    wanted = [example for example in examples if example.marks() and not example.rejected]
    shown = [example for example in wanted if _shows(page_cache.parent(first), example)]
    missing = [example for example in wanted if not _shows_first_value(page_cache.parent(first), example)]
    if not missing or not first.url:
        return None
    labels = {link.text for link in candidate_links(page_cache.parent(first))}
    if not shown and any(mark.text in labels for example in missing for _, mark in example.marks()):
        return None  # The value names a category, and the rest is on a level of its own.
    chain, _ = await page_cache.chain(first)
    missing = [
        example
        for example in missing
        if not any(_shows_first_value(page_cache.parent(page), example) for page in chain)
    ]
    search = _TreeSearch(page_cache, first, shown)
    waiting, found = deque([first]), False
    while (
        (missing or (found and len(search.tree.links) < LEAST_PAGES)) and waiting and len(search.tree.pages) < MAX_PAGES
    ):
        for page in await search.below(waiting.popleft()):
            waiting.append(page)
            parent = page_cache.parent(page)
            here = [
                example
                for example in missing
                if _shows_first_value(parent, example) and (shown or is_listed(parent, example))
            ]
            missing, found = [example for example in missing if example not in here], found or bool(here)
    # Lists that are all one link away from a page with no example are those of categories.
    is_deep = any(links for page, links in search.tree.links.items() if page is not first)
    return search.tree if found and (shown or is_deep) else None


def learn_subpages(page_cache: PageCache, tree: PageTree, item_rules: Sequence[str]) -> Subpages:
    """A rule for the links down, and for no others. They may be in items that `item_rules` find."""
    evaluator = Evaluator([page_cache.parent(page) for page in tree.links], {})
    wanted = [{link.target for link in links} for links in tree.links.values()]
    for rule in _candidates(page_cache, tree, [parse(rule) for rule in item_rules]):
        found = [
            {hit.value for hit in hits if not tree.stays_below or is_below(hit.value, page.url or "")}
            for page, hits in zip(tree.links, evaluator.column(rule, repeated=True), strict=True)
        ]
        if found == wanted:
            return Subpages(rules=(written(rule),), stays_below=tree.stays_below, root=digest(tree.pages[0].name))
    raise LearningError(
        f"the examples are on pages below {tree.pages[0].name}, but no rule tells the links to those pages from the "
        "others. Give those pages as sources."
    )


class _TreeSearch:
    def __init__(self, page_cache: PageCache, first: Page, shown: Sequence[Example]) -> None:
        self._cache, self._first = page_cache, first
        parent = page_cache.parent(first)
        links = candidate_links(parent)
        self.tree = PageTree({}, [], [first])
        # Where URLs do not show the tree, only links among the records count. Filters lead to like pages too.
        rows = (record_row(parent, example, occurrences_by_field(parent, example)) for example in shown)
        containers = {row.node.parent for row in rows if row}
        self._paths = {tag_path(link.node) for link in links if not containers.isdisjoint(link.node.lineage())}
        self._misses: Counter[object] = Counter()
        self._seen = {first.url}

    async def below(self, page: Page) -> list[Page]:
        """The pages like the first that this page leads down to."""
        links = sorted(candidate_links(self._cache.parent(page)), key=lambda link: link.node.tag)
        found: dict[DetailLink, Page] = {}
        for link in links:
            if self._may_lead_down(page, link) and self._misses[form := self._form(page, link)] < MAX_MISSES:
                other = await self._cache.fetch(link.target, page)
                if other and self._cache.are_alike(other, self._first) and self._cache.are_alike(self._first, other):
                    found[link] = other
                else:
                    self._misses[form] += 1
        # The link up has the label by which the pages below lead back here.
        back = (link for other in found.values() for link in candidate_links(self._cache.parent(other)))
        labels = {link.text for link in back if link.target == page.url} | {link.text for _, link in self.tree.up}
        # A link that only sorts the page, or leads up under another URL, shows what is known already.
        known = {self._cache.parent(other).texts: other for other in self.tree.pages}
        again = {link: same for link, other in found.items() if (same := known.get(self._cache.parent(other).texts))}
        labels |= {link.text for link, same in again.items() if same is not page}
        # The first page's link up is known only by the label that it has on later pages.
        linked = ((other, candidate_links(self._cache.parent(other))) for other in dict.fromkeys((self._first, page)))
        ups = [(other, link) for other, found_there in linked for link in found_there if link.text in labels]
        self.tree.up[:] = ups or self.tree.up
        found = {link: other for link, other in found.items() if link.text not in labels and link not in again}
        self._seen.update(link.target for link in found)
        self.tree.links[page] = list(found)
        self.tree.pages.extend(found.values())
        return list(found.values())

    def _may_lead_down(self, page: Page, link: DetailLink) -> bool:
        if link.target in self._seen or _is_file(link) or enclosing(link.node, "th"):
            return False
        if is_below(page.name, link.url) or advance(page.name, link.url):
            return False
        return is_below(link.url, page.name) or tag_path(link.node) in self._paths

    def _form(self, page: Page, link: DetailLink) -> object:
        around = link.node.parent if link.node.parent and link.node.parent.name in ("td", "li") else link.node
        row = around.parent if around.name == "td" and around.parent else around
        nodes = self._cache.parent(page).outline.nodes_in(row.tag, row.end)
        marks = tuple((node.name, node.get("class"), node.get("src")) for node in nodes[:8])
        return tag_path(link.node), marks, link.target.endswith("/")


def _is_file(link: DetailLink) -> bool:
    return bool(_FILE.search(urlsplit(link.url).path))


def _shows(page: Parent, example: Example) -> bool:
    return len(occurrences_by_field(page, example)) >= len({name for name, _ in example.marks()})


def _shows_first_value(page: Parent, example: Example) -> bool:
    """Whether the page shows the example's longest value. A short one, such as a size, may be there by chance."""
    name, _ = max(example.marks(), key=lambda pair: sum(map(str.isalpha, pair[1].text)))
    return name not in example.labels or bool(occurrences_by_field(page, example.only([name])))


def _candidates(page_cache: PageCache, tree: PageTree, item_rules: Sequence[Rule]) -> Iterator[Rule]:
    page, link = next((page, links[0]) for page, links in tree.links.items() if links)
    parent = page_cache.parent(page)
    own = [
        candidate.landmark
        for candidate in sorted(tag_landmarks(link.node), key=lambda candidate: -weigh(candidate.signals))
    ]
    ups: list[Rule] = [(), *((Step("Lacking", label),) for label in _up_labels(page_cache, tree))]
    to_link = (Step("SkipTo", (StartTag("a", "href"),)), *_HREF)
    for rule in item_rules:
        items = tuple(step for step in rule if step.verb not in ("Lacking", "Having"))
        spans = Evaluator([parent], {}).matcher(items).spans(page, parent.span)
        for item in (Parent(parent.outline, span) for span in spans if span.opening <= link.node.tag < span.end):
            guards = [candidate.landmark for run in item.runs for candidate in symbol_landmarks(page, run)]
            guards += [candidate.landmark for node in item.nodes[:20] for candidate in tag_landmarks(node)]
            guards += [candidate.landmark for run in item.runs for candidate in label_landmarks(page, run)]
            named = {Step("Having", candidate.landmark) for run in item.runs for candidate in label_landmarks(page, run)
                     if run.text == link.text}  # fmt: skip
            steps = [step for guard in guards if (step := Step("Having", guard)) not in named]
            yield from ((*items, step, *up, *to_link) for step, up in product(steps, ups))
    yield from ((Step("Each", landmark), *_HREF) for landmark in own)
    for node in list(link.node.lineage(parent.node))[1:5]:
        for candidate, up in product(tag_landmarks(node), ups):
            yield (Step("Each", candidate.landmark), *up, Step("Each", (StartTag("a", "href"),)), *_HREF)


def _up_labels(page_cache: PageCache, tree: PageTree) -> Iterator[Landmark]:
    for page, link in tree.up[:1]:
        for run in page_cache.parent(page).outline.runs_in(link.node.start, link.node.end)[:1]:
            yield from (candidate.landmark for candidate in (*label_landmarks(page, run), *symbol_landmarks(page, run)))
