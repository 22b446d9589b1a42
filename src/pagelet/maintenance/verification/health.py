"""The result of verification: whether the wrapper still fits the pages."""

from typing import Literal, get_args

from msgspec import Struct

from pagelet.option_names import command, option

Cause = Literal["redesign", "foreign", "blocked"]
"""The site has changed; the page is not this site's; or it is a challenge, login or error page."""
Status = Literal["fits", "empty", "redesign", "foreign", "blocked", "gaps"]


def advice_for(cause: Cause) -> str:
    if cause == "redesign":
        return f"The site seems to have changed. Run {command('repair')}."
    if cause == "foreign":
        return f"Check the address. If the site has been rebuilt, run {command('repair')}."
    wanted = f"{option('login')}, {option('cookies')} or a longer {option('delay')}"
    return f"Try again later, or open it in a browser. The site may want {wanted}."


class Problem(Struct, frozen=True):
    """One reason why a wrapper does not fit."""

    cause: Cause
    reason: str  # It names the field, if there is one.
    pages: tuple[str, ...]  # The first few pages that have the problem.
    field: str | None = None
    is_by_count: bool = False  # Only the number of the field's values shows it, so other pages may refute it.

    @property
    def advice(self) -> str:
        return advice_for(self.cause)

    def __str__(self) -> str:
        return f"{self.reason} ({self.pages[0]}{' and others' if self.pages[1:] else ''})"


class PageGap(Struct, frozen=True):
    """A lost record or value on a page that the wrapper otherwise fits."""

    page: str
    reason: str
    advice: str

    def __str__(self) -> str:
        return f"{self.reason} ({self.page})"


class FieldHealth(Struct, frozen=True):
    name: str
    seen: int  # The pages or items that could have had a value.
    filled: int
    usual: float | None  # The share that had one when the wrapper was made.
    ok: bool
    example: str | None
    changed: int = 0  # Those of the `seen` that were on pages with signs of a redesign.


class Health(Struct, frozen=True):
    """The result of checking a wrapper against pages."""

    pages: int = 0
    empty_pages: int = 0  # Searches with no results, which are no problem.
    fields: tuple[FieldHealth, ...] = ()
    problems: tuple[Problem, ...] = ()
    gaps: tuple[PageGap, ...] = ()  # A crawl has them among its skipped pages instead.

    @property
    def ok(self) -> bool:
        """Whether the wrapper fits the pages."""
        return not (self.problems or self.gaps)

    @property
    def needs_repair(self) -> bool:
        """False if the only problems are block pages, which a repair would not help."""
        return any(problem.cause != "blocked" for problem in self.problems)

    @property
    def status(self) -> Status:
        causes = {problem.cause for problem in self.problems}
        worst: Cause | None = next((cause for cause in get_args(Cause) if cause in causes), None)
        return worst or ("gaps" if self.gaps else "empty" if self.pages == self.empty_pages else "fits")

    @property
    def advice(self) -> str:
        worst = [problem for problem in self.problems if problem.cause == self.status] or self.gaps
        return worst[0].advice if worst else ""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if not self.ok:
            return "\n".join(map(str, self.problems or self.gaps))
        return "There are no results, and no sign of a change." if self.status == "empty" else "The wrapper fits."
