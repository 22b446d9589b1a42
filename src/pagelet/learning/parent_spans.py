"""An instance of a node's parent: a page, or an item of a list. Each node is learned inside its parents."""

from dataclasses import dataclass, field
from functools import cached_property

from pagelet.learning.examples import Example, Mark
from pagelet.page import Page
from pagelet.page.element_tree import ElementNode, Outline, TextNode
from pagelet.page.semantics import label_at_end
from pagelet.rules import Rule, Span


@dataclass(frozen=True, eq=False)
class Occurrence:
    """One place in a parent that has an example's value."""

    node: ElementNode  # The innermost element that contains all of the value.
    runs: tuple[TextNode, TextNode] | None = None  # Its first and last text node, if it is visible text.
    reading: Rule = ()  # Otherwise, the steps that read it from the element.
    partial: bool = False  # Its text node or attribute has other text too.
    lead: str = ""  # The text before it in its text node.

    @cached_property
    def label(self) -> str:
        """The label that ends the lead, such as `Colour:`."""
        return label_at_end(self.lead)

    @property
    def start(self) -> int:
        return self.runs[0].start if self.runs else self.node.tag

    @property
    def end(self) -> int:
        return (
            self.runs[1].end if self.runs else self.node.start if self.reading[0].verb == "Attribute" else self.node.end
        )


@dataclass(eq=False)
class Parent:
    outline: Outline
    span: Span
    example: Example = field(default_factory=Example)
    found: dict[Mark, list[Occurrence]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, outline: Outline, example: Example | None = None) -> "Parent":
        return cls(outline, Span(-1, outline.root.start, outline.root.end), example or Example())

    @property
    def page(self) -> Page:
        return self.outline.page

    @cached_property
    def node(self) -> ElementNode:
        """The parent's element or, for a run of siblings, the element that contains them."""
        element = self.outline.node_at(self.span.tag) if self.span.tag >= 0 else None
        return element or self.outline.holder(self.span.start, self.span.end)

    @cached_property
    def indices(self) -> range:
        return self.outline.run_range(self.span.start, self.span.end)

    @cached_property
    def runs(self) -> list[TextNode]:
        return self.outline.runs[self.indices.start : self.indices.stop]

    @cached_property
    def nodes(self) -> list[ElementNode]:
        return self.outline.nodes_in(self.span.opening, self.span.end)

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(run.text for run in self.runs)

    def run(self, index: int) -> TextNode | None:
        """The page's text node with this index, if it is inside the parent."""
        return self.outline.runs[index] if index in self.indices else None

    def holds(self, node: ElementNode) -> bool:
        return self.span.start <= node.tag < self.span.end
