"""What a run did, and what it missed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pagelet.maintenance.verification import Health, Problem


class Skip(NamedTuple):
    """A page whose content is not in the output."""

    url: str
    reason: str
    advice: str = ""
    # A page or a value is missing; a block that looks like a record gave none; the count is off; a limit was reached.
    kind: Literal["page", "block", "total", "limit"] = "page"
    is_host_closed: bool = False  # As in `FetchError`: later requests to this host would be refused too.

    def __str__(self) -> str:
        return f"{self.url}: {self.reason}"


def skips_for(problems: Iterable[Problem]) -> list[Skip]:
    return [Skip(url, problem.reason, problem.advice) for problem in problems for url in problem.pages]


EvidenceKind = Literal[
    "total",
    "searches",
    "no next page",
    "short page",
    "empty page",
    "no new records",
    "no results",
    "resumed",
    "page structure",
    "known records",
]


class Evidence(NamedTuple):
    """Why the records of one search are taken to be all."""

    url: str
    kind: EvidenceKind
    text: str  # As in "the site states 57 results".


@dataclass
class Report:
    """The counts of a run, and whether it is complete. It is updated while the run goes on."""

    result_pages: int = 0
    detail_pages: int = 0
    searches: int = 0  # Those that `all` has made.
    records: int = 0
    resumed: int = 0  # Records that came from the journal.
    duplicates: int = 0  # Records seen again, and written once.
    files: int = 0  # Downloaded.
    unchanged_files: int = 0  # Not downloaded again.
    total: int | None = None  # The results that the site says there are.
    filled: Counter[str] = field(default_factory=Counter)  # For each field, the records that have a value.
    skipped: list[Skip] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)  # One for each search that ended well.
    notes: list[str] = field(default_factory=list)  # Worth knowing, though nothing is missing.
    health: Health = field(default_factory=Health)  # Whether the wrapper still fits. Known at the end.
    finished: bool = False

    @property
    def pages(self) -> int:
        return self.result_pages + self.detail_pages

    @property
    def complete(self) -> bool:
        """Whether the run has finished and nothing is missing."""
        return self.finished and not self.skipped

    @property
    def grounds(self) -> str:
        """The evidence in a few words."""
        if self.total is not None and all(evidence.kind == "total" for evidence in self.evidence):
            stated = [evidence.text for evidence in self.evidence]
            return stated[0] if len(stated) == 1 else f"the site states {self.total:,} results"
        texts = ("the site's stated total was reached" if kind == "total" else text for _, kind, text in self.evidence)
        counts = Counter(texts)
        return "; ".join(
            text + f" ({count:,} of {counts.total():,} searches)" * (len(counts) > 1)
            for text, count in counts.most_common()
        )

    @property
    def reasons(self) -> list[str]:
        """Why the run is partial."""
        return [*map(str, self.skipped), *(() if self.finished else ("the run was stopped before its end",))]
