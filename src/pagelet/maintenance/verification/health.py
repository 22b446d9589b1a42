"""The answer to: does the wrapper still fit these pages?"""

from typing import Literal

from msgspec import Struct

Cause = Literal["redesign", "foreign", "blocked"]
"""The site has changed; the page is not this site's; or a challenge, login or error page stood in the way."""
Status = Literal["fits", "empty", "redesign", "foreign", "blocked"]

ADVICE: dict[Cause, str] = {
    "redesign": "The site seems to have changed. Run `pagelet repair`.",
    "foreign": "Check the address. If the site has been rebuilt, run `pagelet repair`.",
    "blocked": "Open it in a browser. The site may want --login, --cookies, --browser or a longer --delay.",
}


class Problem(Struct, frozen=True):
    cause: Cause
    reason: str  # It names the field, if there is one.
    pages: tuple[str, ...]  # The first few on which it shows.
    field: str | None = None

    @property
    def advice(self) -> str:
        return ADVICE[self.cause]

    def __str__(self) -> str:
        return f"{self.reason} ({self.pages[0]}{' and others' if self.pages[1:] else ''})"


class FieldHealth(Struct, frozen=True):
    name: str
    seen: int  # The pages or items that could have had a value.
    filled: int
    usual: float | None  # The share that had one when the wrapper was made.
    ok: bool
    example: str | None


class Health(Struct, frozen=True):
    pages: int = 0
    empty_pages: int = 0  # Searches with no results, which are no problem.
    fields: tuple[FieldHealth, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def needs_repair(self) -> bool:
        """As against a block page, which no repair would help."""
        return any(problem.cause != "blocked" for problem in self.problems)

    @property
    def status(self) -> Status:
        causes = {problem.cause for problem in self.problems}
        worst = next((cause for cause in ADVICE if cause in causes), None)
        return worst or ("empty" if self.pages == self.empty_pages else "fits")

    @property
    def advice(self) -> str:
        return next((advice for cause, advice in ADVICE.items() if cause == self.status), "")

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.problems:
            return "\n".join(map(str, self.problems))
        return "There are no results, and no sign of a change." if self.status == "empty" else "The wrapper fits."
