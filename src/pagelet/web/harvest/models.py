"""What the planner asks for, and what it is told."""

from collections.abc import Callable, Generator, Mapping
from typing import Literal, NamedTuple, TypeVar

from pagelet.web.crawling.report import Skip

T = TypeVar("T")
FormValues = Mapping[str, str]
SearchState = Literal["read", "first page", "no list", "failed"]
"""Read as far as it goes; left after its first page; neither results nor the known no-results page; no usable page."""


class Row(NamedTuple):
    """A record as its result page shows it."""

    key: int  # The same in every search.
    texts: dict[str, str]  # By field.


class SearchResult(NamedTuple):
    url: str
    state: SearchState
    rows: tuple[Row, ...] = ()
    total: int | None = None  # If the site states it exactly.
    estimate: int | None = None
    numbers: Mapping[str, int] = {}  # Those that may be the total, by their phrase.
    lines: frozenset[str] = frozenset()  # Digests of the text around the first page's list.
    gaps: tuple[Skip, ...] = ()  # Why the rows are not all that the search has.
    has_cap_remark: bool = False

    @property
    def keys(self) -> set[int]:
        return {row.key for row in self.rows}


class SearchRequest(NamedTuple):
    values: FormValues
    reads_on: Callable[[SearchResult], bool] = lambda first_page: True


Plan = Generator[SearchRequest, SearchResult, T]
"""Yields each search to make, and is sent its result."""


def first_page_of(values: FormValues) -> SearchRequest:
    return SearchRequest(values, lambda first_page: False)
