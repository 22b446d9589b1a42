"""The result of a repair: the new wrapper with its changes for review, or an error."""

from msgspec import Struct

from pagelet.errors import PageletError
from pagelet.maintenance.verification.health import Problem
from pagelet.option_names import command
from pagelet.wrapper.storage import WrapperFile


class RepairError(PageletError):
    """Repair found no rules that it could trust. `field` is the one that needs a new example, if any."""

    def __init__(self, reason: str, field: str | None = None) -> None:
        super().__init__(reason)
        self.field = field

    @classmethod
    def of_field(cls, field: str, why: str) -> "RepairError":
        advice = f"Give a new example of it, with {command('learn --update')}"
        return cls(f"cannot repair {field}: {why}. {advice}.", field)

    @classmethod
    def of_problem(cls, problem: Problem) -> "RepairError":
        return cls(f"cannot repair: even with new rules, {problem}. Give a new example.", problem.field)


class RuleChange(Struct, frozen=True):
    """One field, list, link or chain that has new rules."""

    name: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    evidence: str  # The evidence for the new rules.
    values: tuple[tuple[str | None, str | None], ...] = ()  # What the old and the new rules read on the new pages.


class Repair(Struct, frozen=True):
    """A proposed repair. `Wrapper(repair.blueprint)` is the repaired wrapper."""

    blueprint: WrapperFile
    changes: tuple[RuleChange, ...]
    unseen: tuple[str, ...] = ()  # Fields that the pages do not show. They keep their rules.

    @property
    def summary(self) -> str:
        names = [change.name for change in self.changes]
        said = f"Repaired {_listed(names)}." if names else "The rules still fit, and are unchanged."
        return f"{said} The pages do not show {_listed(list(self.unseen))}." if self.unseen else said


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]
