"""The baseline that each run is compared with, and how a run updates it. No I/O.

The baseline is the last complete run plus what partial runs have seen since. So a blocked run deletes nothing,
the next one inserts nothing, and real changes in between are still reported.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from pagelet.changes import Diff, Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.models import URL
from pagelet.repository.models import NEW_ONLY, Gap
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.output_schema import MISSING_FACILITATOR

CAPS = ("total", "limit")  # The kinds of gap that may only mean that the end of the list is out of reach.


@dataclass(frozen=True)
class Baseline:
    records: Sequence[Record]
    threads: Sequence[int]
    unread: Sequence[int] = ()  # The threads whose detail page has never been read.
    gaps: tuple[Gap, ...] = ()  # Why records may be missing, until a run has seen the whole list.


@dataclass(frozen=True)
class BaselineUpdate:
    changes: Diff
    threads: Sequence[int]  # Of the run's records.
    known: Baseline


def advance(
    known: Baseline | None,
    seen: Sequence[Record],
    reasons: Sequence[Gap],
    ignore: Collection[str],
    threads_for: Callable[[Sequence[Record]], Sequence[int]],
    *,
    is_new_only: bool = False,
) -> BaselineUpdate:
    """Compares a run with the baseline. `threads_for` numbers the records that are not in it."""
    run = Version(seen, (*(gap.text for gap in reasons), *[NEW_ONLY] * is_new_only))
    unread, gaps = _split_gaps(seen, reasons)
    if known is None:
        first = threads_for(run.records)
        return BaselineUpdate(Diff([]), first, Baseline(run.records, first, [first[index] for index in unread], gaps))

    if is_new_only:  # It stopped before a cap could show again.
        gaps = tuple(dict.fromkeys([*gaps, *(gap for gap in known.gaps if gap.kind in CAPS)]))
    known = _with_first_read_details(known, run, ignore)
    # A gap that recurs, as on a site that shows only its first 1,000 results, does not make the baseline partial.
    recurring = set(map(_kind_of_gap, gaps))
    closed = tuple(gap.text for gap in known.gaps if _kind_of_gap(gap) not in recurring)
    changes = hw_diff(Version(known.records, closed), run, ignore=ignore, check_names=False)

    unmatched = [index for index, origin in enumerate(changes.origins) if origin is None]
    new_threads = dict(zip(unmatched, threads_for([run.records[index] for index in unmatched]), strict=True))
    threads = [
        new_threads[index] if old_index is None else known.threads[old_index]
        for index, old_index in enumerate(changes.origins)
    ]
    changes = with_record_ids(changes, known.threads, threads)
    if not run.partial:
        return BaselineUpdate(changes, threads, Baseline(run.records, threads))

    records = _merged(known, run, changes, threads)
    was_read = set(threads) - {threads[index] for index in unread}
    never_read = {*known.unread, *(new_threads[index] for index in unread if index in new_threads)} - was_read
    after = Baseline(list(records.values()), list(records), sorted(never_read), gaps if known.gaps else ())
    return BaselineUpdate(changes, threads, after)


def with_record_ids(changes: Diff, old: Sequence[int], new: Sequence[int]) -> Diff:
    """The changes with their records' threads."""
    inserted = (thread for thread, origin in zip(new, changes.origins, strict=True) if origin is None)
    numbered = [
        structs.replace(change, thread=next(inserted) if change.position is None else old[change.position])
        for change in changes
    ]
    return replace(changes, changes=numbered)


def _split_gaps(records: Sequence[Record], reasons: Sequence[Gap]) -> tuple[list[int], tuple[Gap, ...]]:
    """The indexes of the records whose detail page failed, and the other gaps, which may hide whole records."""
    if not reasons:
        return [], ()
    urls = Counter(record.get(URL) for record in records)
    detail_gaps = {gap: gap.url for gap in reasons if gap.url and gap.kind == "page" and urls[gap.url] == 1}
    failed = set(detail_gaps.values())
    unread = [index for index, record in enumerate(records) if record.get(URL) in failed]
    return unread, tuple(gap for gap in reasons if gap not in detail_gaps)


def _kind_of_gap(gap: Gap) -> Gap:
    """A gap in comparable form. A stated total may differ between runs, so its text is dropped."""
    return structs.replace(gap, text="") if gap.kind == "total" else gap


def _with_first_read_details(known: Baseline, run: Version, ignore: Collection[str]) -> Baseline:
    """Adds the values of detail pages that are read for the first time. They are not changes, and may be keys."""
    if not known.unread:
        return known
    unread, records = set(known.unread), list(known.records)
    loose = hw_diff(Version(records, ("pages were not read",)), run, ignore=ignore, check_names=False)
    for record, old_index in zip(run.records, loose.origins, strict=True):
        if old_index is not None and known.threads[old_index] in unread:
            records[old_index] = _fill_missing(records[old_index], record)
    return replace(known, records=records)


def _merged(known: Baseline, run: Version, changes: Diff, threads: Sequence[int]) -> dict[int, Record]:
    """Merges a partial run into the baseline. It adds and edits, but removes nothing."""
    records = dict(zip(known.threads, known.records, strict=True))
    records.update((change.thread, change.new) for change in changes if change.thread is not None)
    for thread, record in zip(threads, run.records, strict=True):
        records[thread] = _fill_missing(records.get(thread, record), record)
    return records


def _fill_missing(record: Record, other: Record) -> Record:
    empty: tuple[object, ...] = (None, [], MISSING_FACILITATOR)
    # A field that `record` lacks has never been read, and stays so until it has a value.
    found = {name: value for name, value in other.items() if name in record or value not in empty}
    return record | {name: value for name, value in found.items() if record.get(name) in empty}
