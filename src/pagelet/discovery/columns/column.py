"""A discovered column: one field's values in each record, and their positions on the page."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from statistics import fmean
from typing import Literal, NamedTuple

from pagelet.discovery.visible_tree import VisibleNode
from pagelet.learning.examples import Annotation, Mark
from pagelet.page.features import value_type_of
from pagelet.page.text import squeeze


class Cell(NamedTuple):
    text: str
    box: VisibleNode
    at: int

    def part(self, text: str) -> "Cell":
        """A part of this value, located in the run of text where it ends."""
        runs = self.box.text_nodes
        texts = [squeeze(run.text) for run in runs]
        end = "".join(texts).rfind(squeeze(text)) + len(squeeze(text))
        starts = (run.start for run, stop in zip(runs, accumulate(map(len, texts)), strict=True) if stop >= end)
        return Cell(text, self.box, next(starts, self.at))


def text_cell(text: str, box: VisibleNode) -> Cell:
    return Cell(text, box, box.outline.runs[box.runs[-1]].start)


@dataclass(eq=False)
class DiscoveredColumn:
    form: Literal["text", "link", "image"]
    label: str | None = None
    cells: dict[int, list[Cell]] = field(default_factory=dict)  # By record.
    header: str | None = None
    heading_level: int = 0  # If its values head groups of records. The outermost is 1.

    @cached_property
    def values(self) -> list[Cell]:
        """The first value in each record."""
        return [cell[0] for cell in self.cells.values()]

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(value.text for value in cell) for cell in self.cells.values()]

    @cached_property
    def kind(self) -> str | None:
        return value_type_of([value.text for value in self.values]) if self.form == "text" else self.form

    @cached_property
    def variety(self) -> float:
        """0 if all its values are the same, as `vote` and `votes` are; 1 if all differ."""
        return (len({text.removesuffix("s") for text in self.texts}) - 1) / max(1, len(self.texts) - 1)

    @cached_property
    def length(self) -> float:
        return fmean(map(len, self.texts))

    @cached_property
    def repeated(self) -> bool:
        return any(cell[1:] for cell in self.cells.values())

    def example_of(self, row: int) -> Annotation:
        """One record's values, as an annotation for the learner."""
        marks = tuple(Mark(value.text, value.at) for value in self.cells.get(row, ()))
        return Annotation(marks, repeated=self.repeated)
