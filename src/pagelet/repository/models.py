"""The values that the repository stores and returns."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from pagelet.changes import Change
from pagelet.changes.models import summary_of

NEW_ONLY = "the run looked only for new records"
Status = Literal["complete", "partial", "failed"]


class Gap(Struct, frozen=True):
    """One reason why a run is partial, or why it failed."""

    text: str
    url: str | None = None  # The page that it is about.
    kind: Literal["page", "block", "total", "limit"] = "page"  # As in `Skip`.


class SearchOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a run needs, besides its wrapper, to be comparable with the earlier ones. It has no secret."""

    queries: tuple[dict[str, str], ...] = ()
    pinned: tuple[str, ...] | None = None  # If it covers the whole form: the controls that keep their values.
    repairs: bool = True
    is_conditional: bool = True
    is_new_only: bool = False
    reread_seconds: float | None = None
    max_pages: int | None = None
    max_records: int | None = None
    max_searches: int | None = None
    obey_robots: bool = True
    delay: float = 0
    allow_hosts: tuple[str, ...] = ()
    unstored: tuple[str, ...] = ()  # The settings that it was given and that are never stored, such as `headers`.


class SavedSearch(Struct, frozen=True):
    """The options that a search was last watched with."""

    name: str
    path: str | None = None  # Of its wrapper file.
    ignore: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    options: SearchOptions | None = None  # None if it was last watched by a version that did not store them.


class StoredRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One run in a `Repository`."""

    number: int
    search: str
    started: datetime
    seconds: float
    status: Status
    count: int = 0
    inserts: int = 0
    updates: int = 0
    deletes: int = 0
    unchanged: int = 0
    reasons: tuple[str, ...] = ()  # Why it is partial, or why it failed.
    limits: tuple[str, ...] = ()  # The reasons that are limits set by the user.
    notes: tuple[str, ...] = ()
    is_first: bool = False  # There was nothing to compare it with.
    is_new_only: bool = False  # It read only as far as the known records.
    is_capped: bool = False  # It is partial, but only by a limit of the site's or the user's.
    is_repaired: bool = False  # Its wrapper was repaired in this run.
    earlier_gaps: tuple[str, ...] = ()  # Why the baseline before this run may have lacked records.
    churn: tuple[str, ...] = ()  # The fields that looked like noise in this run.
    noise: tuple[str, ...] = ()  # The fields that also looked like noise in the previous runs.

    @property
    def summary(self) -> str:
        if self.status == "failed":
            return "failed"
        if self.is_first:
            return "first run"
        return summary_of({"insert": self.inserts, "update": self.updates, "delete": self.deletes})


class TimelineEntry(NamedTuple):
    """One change in a record's history, with its run."""

    run: StoredRun
    change: Change


class Notice(Struct, frozen=True, kw_only=True):
    """The message about one run, for the feed and the notification targets."""

    id: str  # An IRI, for feeds.
    run: int
    search: str
    time: datetime
    status: Status
    title: str
    text: str
    html: str
    link: str | None = None
    troubles: tuple[str, ...] = ()  # The kinds of reason why the run was partial or failed.
