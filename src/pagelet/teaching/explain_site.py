"""Explains a wrapper on a site: on one page, and on the detail pages that the question is about."""

from collections.abc import Sequence
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.teaching.page_cache import PageCache
from pagelet.web import Session
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, walk
from pagelet.wrapper.explain import Explanation, explain
from pagelet.wrapper.extraction import Extractor, PendingLink


class PageExplanation(NamedTuple):
    """The explanations for one fetched page."""

    url: str
    explanations: Sequence[Explanation] = ()
    failure: str | None = None  # Why the page could not be fetched.


async def explain_site(
    session: Session, catalog: Catalog, field: str | None, number: int | None
) -> list[PageExplanation]:
    """Follows links only for the record with this `number`, or for a `field` that is on a detail page."""
    page = await session.open(session.starts[0])
    explanations = explain(catalog, page, field)
    extractor = Extractor(catalog)
    links = extractor.read(page).links
    if number and catalog.records:
        where = f"{catalog.records} {number}"
        of_record = [part for part in _of_record(explain(catalog, page), where) if part.where]
        if not of_record:
            raise UsageError(f"{page.name} has no {where}. Leave out {option('record')} to see what it has.")
        links = list({link.url: link for link in links if any(link.url in part.values for part in of_record)}.values())
        explanations = _of_record(explanations, where)
    answers = (
        await _SiteExplainer(PageCache(session), extractor, field).explain_links(page, links) if field or number else []
    )
    if answers and field and not _is_on_the_page(field, catalog.children):
        return answers
    return [PageExplanation(page.name, explanations), *answers]


class _SiteExplainer(NamedTuple):
    page_cache: PageCache
    extractor: Extractor
    field: str | None

    async def explain_links(self, page: Page, links: Sequence[PendingLink]) -> list[PageExplanation]:
        answers = []
        for link in links:
            if self.field is None or self.field in _names(link.fanout.children):
                answers += await self._explain_link(link, page)
        return answers

    async def _explain_link(self, link: PendingLink, referrer: Page) -> list[PageExplanation]:
        page = await self.page_cache.fetch(link.url, referrer)
        if page is None:
            return [PageExplanation(link.url, failure=self.page_cache.failures[link.url].reason)]
        nodes = link.fanout.children
        further = await self.explain_links(page, self.extractor.read(page, link.fanout).links)
        if self.field and not _is_on_the_page(self.field, nodes):
            return further
        part = Catalog(children=nodes, wildcards=self.extractor.catalog.wildcards)
        return [PageExplanation(link.url, explain(part, page, self.field)), *further]


def _of_record(explanations: Sequence[Explanation], where: str) -> list[Explanation]:
    return [
        explanation for explanation in explanations if not explanation.where or f" {where} " in f" {explanation.where} "
    ]


def _names(nodes: tuple[Node, ...]) -> set[str]:
    return {node.name for node in walk(nodes) if isinstance(node, Element | List)}


def _is_on_the_page(field: str, nodes: tuple[Node, ...]) -> bool:
    for node in nodes:
        if not isinstance(node, Chain | Fanout) and node.name == field:
            return True
        if isinstance(node, Chain | List) and _is_on_the_page(field, node.children):
            return True
    return False
