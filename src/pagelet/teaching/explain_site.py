"""Explains a wrapper on a site: on one page, and on the detail pages that the question is about."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pagelet.errors import UsageError
from pagelet.option_names import option
from pagelet.page import Page
from pagelet.teaching.page_cache import PageCache
from pagelet.web import Session
from pagelet.wrapper.catalog import Catalog, Element, List, Node, on_page, walk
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
    answers = await _explain_links(PageCache(session), extractor, field, page, links) if field or number else []
    if answers and field and not _has_field(on_page(catalog.children), field):
        return answers
    return [PageExplanation(page.name, explanations), *answers]


async def _explain_links(
    page_cache: PageCache, extractor: Extractor, field: str | None, referrer: Page, links: Sequence[PendingLink]
) -> list[PageExplanation]:
    answers = []
    for link in (link for link in links if field is None or _has_field(walk(link.fanout.children), field)):
        if (page := await page_cache.fetch(link.url, referrer)) is None:
            answers.append(PageExplanation(link.url, failure=page_cache.failures[link.url].reason))
            continue
        if field is None or _has_field(on_page(link.fanout.children), field):
            part = Catalog(children=link.fanout.children, wildcards=extractor.catalog.wildcards)
            answers.append(PageExplanation(link.url, explain(part, page, field)))
        answers += await _explain_links(page_cache, extractor, field, page, extractor.read(page, link.fanout).links)
    return answers


def _of_record(explanations: Sequence[Explanation], where: str) -> list[Explanation]:
    return [
        explanation for explanation in explanations if not explanation.where or f" {where} " in f" {explanation.where} "
    ]


def _has_field(nodes: Iterable[Node], field: str) -> bool:
    return any(isinstance(node, Element | List) and node.name == field for node in nodes)
