"""Getting a search's records, whatever happens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pagelet import web
from pagelet.errors import PageletError
from pagelet.watching.search import Search
from pagelet.wrapper.blueprint import Blueprint
from pagelet.wrapper.catalog import Record


@dataclass(frozen=True)
class Attempt:
    blueprint: Blueprint
    records: Sequence[Record] | None  # None if it failed.
    reasons: Sequence[str] = ()
    notes: Sequence[str] = ()
    is_repaired: bool = False


def attempt(search: Search, blueprint: Blueprint, known: Callable[[], list[Record]]) -> Attempt:
    run = web.crawl(blueprint, settings=search.settings, queries=search.queries)
    try:
        records = list(run)
    except PageletError as error:
        return Attempt(blueprint, None, [str(error)])
    except Exception as error:  # noqa: BLE001 (nobody reads a watcher's traceback, so it has to be told)
        return Attempt(blueprint, None, [f"pagelet itself failed with {error!r}. `pagelet extract` shows where."])
    return Attempt(blueprint, records, run.report.reasons, run.report.notes)
