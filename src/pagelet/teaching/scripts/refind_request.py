"""Repairs a wrapper whose request no longer works: the page is learned anew from records that it still shows."""

from collections.abc import Iterable, Mapping
from contextlib import aclosing, suppress
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.maintenance.repair.result import Repair, RepairError, RuleChange
from pagelet.option_names import command
from pagelet.teaching.assemble import assemble
from pagelet.teaching.learn_site import SiteLearner
from pagelet.teaching.page_cache import PageCache
from pagelet.teaching.scripts.shown_records import ShownRecords, texts_of
from pagelet.teaching.scripts.teacher import SiteTeacher
from pagelet.teaching.training_set import TrainingSet, given
from pagelet.web import Session, Settings
from pagelet.wrapper.catalog import Element, walk, with_elements
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.site_markers import SiteMarkers
from pagelet.wrapper.storage import WrapperFile

MAX_ATTEMPTS = 3


async def refind_request(old: WrapperFile, known: Iterable[Mapping[str, Any]], settings: Settings | None) -> Repair:
    """The fields keep their names, types and keys."""
    elements = {node.name: node for node in walk(old.catalog.children) if isinstance(node, Element)}
    entry = replace(old.entry, request=None, browser=True, signs=SiteMarkers())
    async with Session(entry, settings) as session, aclosing(SiteTeacher(SiteLearner(session))) as teacher:
        session.record_requests()
        page_cache = teacher.learner.page_cache
        pages, _ = await page_cache.chain((await page_cache.starts())[0])
        shown = {text for page in pages for text in page_cache.parent(page).texts}
        records = [_example(record) for record in (*old.examples, *known) if not record.get("_not")]
        records = [record for record in records if not shown.isdisjoint(texts_of([record]))]
        records.sort(key=lambda record: -len(shown.intersection(texts_of([record]))))
        for first in records[:MAX_ATTEMPTS]:
            chosen = [first]
            for record in records:  # For the fields that the first lacks.
                if record.keys() - {name for example in chosen for name in example}:
                    chosen.append(record)
            examples = TrainingSet(
                examples=list(map(given, chosen)), pages_are="results" if old.catalog.records else "records"
            )
            with suppress(LearningError):
                learned = await teacher.teach(examples)
                new = learned.blueprint
                if elements.keys() == {node.name for node in walk(new.catalog.children) if isinstance(node, Element)}:
                    new = await _with_declarations(new, old, teacher.learner.page_cache)
                    evidence = "the browser showed known records, and it gives the same values"
                    return Repair(new, (RuleChange("the request", _way(old.entry), _way(new.entry), evidence),))
    raise RepairError(
        f"cannot find the request again: {pages[0].name} shows no known record with all of its fields. "
        f"Give a new example, with {command('learn')}."
    )


async def _with_declarations(new: WrapperFile, old: WrapperFile, page_cache: PageCache) -> WrapperFile:
    known = {node.name: node for node in walk(old.catalog.children) if isinstance(node, Element)}
    catalog = with_elements(
        replace(new.catalog, name=old.catalog.name),
        lambda node: replace(node, semantic=known[node.name].semantic, conversion=known[node.name].conversion),
    )
    pages = (await ShownRecords.of(page_cache, catalog)).pages
    return assemble(replace(new, catalog=catalog), pages, None, page_cache)[0]


def _example(record: Mapping[str, Any]) -> dict[str, Any]:
    """Without dates, which are no longer spelled as on the page. A number is found in any spelling."""
    return {
        name: value
        for name, value in record.items()
        if value and isinstance(value, str | list | int | Decimal) and name[0] != "_"
    }


def _way(entry: Entry) -> tuple[str]:
    request = entry.request
    return (f"{request.method} {request.url}" if request else "Chromium" if entry.browser else "the page itself",)
