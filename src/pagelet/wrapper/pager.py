"""How a chain gets from one page to the next."""

from typing import Literal

from pagelet.wrapper.part import Disjunction, Part

ChainType = Literal["LeftChain", "RightChain"]
"""Whether Next stands before or after the page numbers (Kovalev et al., section 3.2)."""
Means = Literal["link", "form", "script", "parameter"]


class Pager(Part, frozen=True, kw_only=True):
    """What was learned of a chain. With nothing learned, each page is searched afresh."""

    chain_type: ChainType | None = None
    means: Means | None = None
    label: str | None = None  # Of the Next control; empty for an icon, and None where there are only numbers.
    block: Disjunction = ()  # Rules for the element that holds the pager.
    selector: str | None = None  # CSS for the control and its like, where the user pointed at it.
    parameter: str | None = None  # The part of the query that differs from page to page.
    step: int = 1  # What to add to it, where the means is the parameter alone.

    def describe(self) -> str:
        """One line for a person."""
        if self.means is None:
            return "no pager seen; looked for on each page"
        if self.means == "parameter":
            return f"adds {self.step} to the parameter {self.parameter!r}"
        control = "page numbers" if self.label is None else repr(self.label) if self.label else "an icon"
        verb = {"link": "follows", "form": "submits the form by", "script": "clicks"}[self.means]
        kind = f"{self.chain_type}, " if self.chain_type else ""
        place = f" in {self.block[0]}" if self.block else f" at {self.selector}" if self.selector else ""
        return f"{kind}{verb} {control}{place}"
