"""What is known of a search, and what one more run adds to it. No I/O.

A run is compared with the knowledge, and not with the run before. So a blocked run deletes nothing, the next
one inserts nothing, and what really changed meanwhile is still told.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from pagelet.changes import Diff, Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.models import URL
from pagelet.repository.models import Gap
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.schema import MISSING_FACILITATOR


@dataclass(frozen=True)
class Baseline:
    records: Sequence[Record]
    threads: Sequence[int]
    unread: Sequence[int] = ()  # The threads whose own page has never been read.
    gaps: tuple[Gap, ...] = ()  # Until a run has seen the whole list, why records may be missing.


@dataclass(frozen=True)
class BaselineUpdate:
    changes: Diff
    threads: Sequence[int]  # Of the run's records.
    known: Baseline


RecordIdSource = Callable[[Sequence[Record]], Sequence[int]]


def advance(
    known: Baseline | None,
    seen: Sequence[Record],
    reasons: Sequence[Gap],
    ignore: Collection[str],
    threads_for: RecordIdSource,
) -> BaselineUpdate:
    """Compare a run with what is known. `threads_for` numbers the records that are not known."""
    run = Version(seen, tuple(gap.text for gap in reasons))
    unread, gaps = _shortfall(seen, reasons)
    if known is None:
        first = threads_for(run.records)
        return BaselineUpdate(Diff([]), first, Baseline(run.records, first, [first[place] for place in unread], gaps))

    known = _filled_in(known, run, ignore)
    # Where the same gap comes again, as with a site that shows only its first 1,000 results, it hid nothing.
    recurring = set(map(_kind_of_gap, gaps))
    closed = tuple(gap.text for gap in known.gaps if _kind_of_gap(gap) not in recurring)
    changes = hw_diff(Version(known.records, closed), run, ignore=ignore, check_names=False)

    strangers = [place for place, origin in enumerate(changes.origins) if origin is None]
    fresh = dict(zip(strangers, threads_for([run.records[place] for place in strangers]), strict=True))
    threads = [fresh[place] if was is None else known.threads[was] for place, was in enumerate(changes.origins)]
    changes = with_record_ids(changes, known.threads, threads)
    if not run.partial:
        return BaselineUpdate(changes, threads, Baseline(run.records, threads))

    records = _merged(known, run, changes, threads)
    was_read = set(threads) - {threads[place] for place in unread}
    never_read = {*known.unread, *(fresh[place] for place in unread if place in fresh)} - was_read
    after = Baseline(list(records.values()), list(records), sorted(never_read), gaps if known.gaps else ())
    return BaselineUpdate(changes, threads, after)


def with_record_ids(changes: Diff, old: Sequence[int], new: Sequence[int]) -> Diff:
    """The changes with their records' threads."""
    inserted = (thread for thread, origin in zip(new, changes.origins, strict=True) if origin is None)
    numbered = [
        structs.replace(one, thread=next(inserted) if one.position is None else old[one.position]) for one in changes
    ]
    return replace(changes, changes=numbered)


def _shortfall(records: Sequence[Record], reasons: Sequence[Gap]) -> tuple[list[int], tuple[Gap, ...]]:
    """The places of the records whose own page failed, and the other reasons, which may hide whole records."""
    if not reasons:
        return [], ()
    urls = Counter(record.get(URL) for record in records)
    own = {gap: gap.url for gap in reasons if gap.url and gap.kind == "page" and urls[gap.url] == 1}
    failed = set(own.values())
    unread = [place for place, record in enumerate(records) if record.get(URL) in failed]
    return unread, tuple(gap for gap in reasons if gap not in own)


def _kind_of_gap(gap: Gap) -> Gap:
    """A stated total may differ from run to run. The page at which a chain broke may not."""
    return structs.replace(gap, text="") if gap.kind == "total" else gap


def _filled_in(known: Baseline, run: Version, ignore: Collection[str]) -> Baseline:
    """What a record's page holds is no change when that page is first read, and may be its identifier."""
    if not known.unread:
        return known
    unread, records = set(known.unread), list(known.records)
    loose = hw_diff(Version(records, ("pages were not read",)), run, ignore=ignore, check_names=False)
    for record, was in zip(run.records, loose.origins, strict=True):
        if was is not None and known.threads[was] in unread:
            records[was] = _completed(records[was], record)
    return replace(known, records=records)


def _merged(known: Baseline, run: Version, changes: Diff, threads: Sequence[int]) -> dict[int, Record]:
    """A partial run adds and edits, and takes nothing away."""
    records = dict(zip(known.threads, known.records, strict=True))
    records.update((one.thread, one.new) for one in changes if one.thread is not None)
    for thread, record in zip(threads, run.records, strict=True):
        records[thread] = _completed(records.get(thread, record), record)
    return records


def _completed(record: Record, other: Record) -> Record:
    return record | {
        name: value for name, value in other.items() if record.get(name) in (None, [], MISSING_FACILITATOR)
    }
