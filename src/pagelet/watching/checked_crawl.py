"""Crawls a watched search: repairs its wrapper after a redesign, and looks again before any record counts as gone."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from pagelet import web
from pagelet.changes import Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.errors import PageletError
from pagelet.maintenance.verification.health import Health
from pagelet.maintenance.verification.wrapper_page_types import page_types
from pagelet.option_names import command
from pagelet.page.urls import is_web
from pagelet.repository import Gap
from pagelet.watching.reuse import Reuse
from pagelet.watching.search import Search
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.key_assignment import key_adder
from pagelet.wrapper.output_schema import schema_of
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import all_nodes


@dataclass(frozen=True)
class CrawlResult:
    blueprint: WrapperFile
    records: Sequence[Record] | None  # None if it failed.
    reasons: Sequence[Gap] = ()
    notes: Sequence[str] = ()
    health: Health = field(default_factory=Health)
    is_repaired: bool = False


def crawl_with_repair(
    search: Search, blueprint: WrapperFile, known: Callable[[], list[Record]], reuse: Reuse
) -> CrawlResult:
    """Crawls, and repairs the wrapper if it needs it. Never raises. `known` gives the earlier runs' records."""
    try:
        result = _crawl(search, blueprint, reuse)
        if result.health.needs_repair:
            result = _repaired(search, result, known(), reuse) if search.repairs else _unrepaired(result)
        may_delete = result.records is not None and not result.reasons and not reuse.is_new_only
        return _confirmed(search, result, known, reuse) if may_delete else result
    except Exception as error:  # noqa: BLE001 (a watcher runs unattended, so even a bug must become a notice)
        reason = f"pagelet itself failed with {error!r}. {command('extract')} may show where."
        return CrawlResult(blueprint, None, [Gap(reason)])


def _crawl(search: Search, blueprint: WrapperFile, reuse: Reuse) -> CrawlResult:
    run = web.crawl(blueprint, settings=search.settings, queries=search.queries)
    run.pinned = search.pinned
    reuse.apply_to(run)
    try:
        records = list(run)
    except PageletError as error:
        return CrawlResult(blueprint, None, [Gap(str(error))], health=run.report.health)
    gaps = [Gap(str(skip), skip.url, skip.kind) for skip in run.report.skipped]
    # Some records are wrong, and it is not known which: there are more than the site states, or a page was another's.
    has_surplus = any(gap.kind == "total" for gap in gaps) and len(records) > (run.report.total or len(records))
    is_mixed = any(problem.field and problem.cause == "blocked" for problem in run.report.health.problems)
    return CrawlResult(
        blueprint, None if has_surplus or is_mixed else records, gaps, run.report.notes, run.report.health
    )


def _confirmed(search: Search, first: CrawlResult, known: Callable[[], list[Record]], reuse: Reuse) -> CrawlResult:
    """A record is gone only if a second reading of the result pages lacks it too."""
    if not any(map(is_web, first.blueprint.entry.sources)) or not _missing(known(), first):
        return first
    second = _crawl(search, first.blueprint, reuse)
    if second.records is None or second.reasons:
        return replace(first, reasons=second.reasons)
    return replace(first, records=[*second.records, *_missing(first.records or (), second)])


def _missing(earlier: Sequence[Record], result: CrawlResult) -> list[Record]:
    """The earlier records that the result lacks."""
    with_keys = key_adder(schema_of(result.blueprint.catalog).record)
    old, new = (Version(list(map(with_keys, records))) for records in (earlier, result.records or ()))
    changes = hw_diff(old, new, check_names=False) if earlier else ()
    return [earlier[change.position] for change in changes if change.change == "delete" and change.position is not None]


def _repaired(search: Search, failed: CrawlResult, known: list[Record], reuse: Reuse) -> CrawlResult:
    """Repairs the wrapper, and accepts the repair only if a whole crawl with it passes verification."""
    from pagelet.teaching.repairing.repair_site import repair_at_site

    try:
        repair = repair_at_site(failed.blueprint, known, search.settings)
        if not repair.changes and (url := _later_result_page(failed)):
            entry = failed.blueprint.entry
            moved = structs.replace(failed.blueprint, entry=structs.replace(entry, sources=(url,), fill={}))
            repair = repair_at_site(moved, known, search.settings)
            repair = structs.replace(repair, blueprint=structs.replace(repair.blueprint, entry=entry))
    except PageletError as error:
        return _unrepaired(failed, f"The wrapper could not be repaired: {error}")
    second = _crawl(search, repair.blueprint, reuse)
    if second.records is None or second.health.needs_repair:
        reason = second.reasons[0].text if second.reasons else ""
        return _unrepaired(failed, f"A repair was tried, and the run still failed: {reason}")
    save = shlex.join(["pagelet", "history", search.name, "--wrapper", "-o", str(search.path or "wrapper.json")])
    note = f"The site was redesigned. {repair.summary} Later runs use this repair. To use it elsewhere: {save}"
    return replace(second, notes=[note, *second.notes], is_repaired=True)


def _later_result_page(failed: CrawlResult) -> str | None:
    """The first page on which a field of the list was misread. Repair by itself reads only the first pages."""
    page_type, entry = page_types(failed.blueprint)[0], failed.blueprint.entry
    names = {node.name for node in all_nodes(page_type.nodes)}
    urls = (url for problem in failed.health.problems if problem.field in names for url in problem.pages)
    return next((url for url in urls if is_web(url) and url not in entry.sources and not entry.request), None)


def _unrepaired(failed: CrawlResult, *notes: str) -> CrawlResult:
    """The result without a repair. If any field failed verification, all records are dropped as possibly wrong."""
    has_bad_fields = any(problem.field for problem in failed.health.problems)
    return replace(failed, records=None if has_bad_fields else failed.records, notes=[*notes, *failed.notes])
