"""Getting a search's records whatever happens, and repairing its wrapper if the site has been redesigned."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pagelet import web
from pagelet.errors import PageletError
from pagelet.repository import Gap
from pagelet.upkeep.health import Health
from pagelet.watching.search import Search
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Record


@dataclass(frozen=True)
class Attempt:
    blueprint: Blueprint
    records: Sequence[Record] | None  # None if it failed.
    reasons: Sequence[Gap] = ()
    notes: Sequence[str] = ()
    health: Health = field(default_factory=Health)
    is_repaired: bool = False


def attempt(search: Search, blueprint: Blueprint, known: Callable[[], list[Record]]) -> Attempt:
    """`known` gives the records that a repair would look for."""
    try:
        first = _crawl(search, blueprint)
        if not first.health.needs_repair:
            return first
        return _repaired(search, first, known()) if search.repairs else _given_up(first)
    except Exception as error:  # noqa: BLE001 (nobody reads a watcher's traceback, so it has to be told)
        return Attempt(
            blueprint, None, [Gap(f"pagelet itself failed with {error!r}. `pagelet extract` may show where.")]
        )


def _crawl(search: Search, blueprint: Blueprint) -> Attempt:
    run = web.crawl(blueprint, settings=search.settings, queries=search.queries)
    try:
        records = list(run)
    except PageletError as error:
        return Attempt(blueprint, None, [Gap(str(error))], health=run.report.health)
    gaps = [Gap(str(skip), skip.url, skip.kind) for skip in run.report.skipped]
    return Attempt(blueprint, records, gaps, run.report.notes, run.report.health)


def _repaired(search: Search, misfit: Attempt, known: list[Record]) -> Attempt:
    """A repair counts only once a whole crawl has borne it out."""
    from pagelet.teaching.mending import mend

    try:
        repair = mend(misfit.blueprint, known, search.settings)
    except PageletError as refusal:
        return _given_up(misfit, f"The wrapper could not be repaired: {refusal}")
    second = _crawl(search, repair.blueprint)
    if second.records is None or second.health.needs_repair:
        why = second.reasons[0].text if second.reasons else ""
        return _given_up(misfit, f"A repair was tried, and did not hold: {why}")
    save = shlex.join(["pagelet", "history", search.name, "--wrapper", "-o", str(search.path or "wrapper.json")])
    note = f"The site was redesigned. {repair.summary} Later runs use this repair. To use it elsewhere: {save}"
    return replace(second, notes=[note, *second.notes], is_repaired=True)


def _given_up(misfit: Attempt, *notes: str) -> Attempt:
    """Pages that did not fit gave no values. A field that did not fit may have given wrong ones, so none are kept."""
    is_tainted = any(problem.field for problem in misfit.health.problems)
    return replace(misfit, records=None if is_tainted else misfit.records, notes=[*notes, *misfit.notes])
