"""Runs candidate rules on every instance of the parent, with the extractor's own matcher.

Candidates share their first steps, and most of them land on the same spans, so each step runs once on each span.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pagelet.learning.parents import Parent
from pagelet.page.outline import Node
from pagelet.rules import Hit, Matcher, Rule, Span, Step, Token
from pagelet.rules.matcher import parts

MOST_SPANS = 2000  # In one parent. A rule that finds more has lost its way.
INSIDE = Step("Inside")
_WALKS = frozenset({"Inside", "Child", "EachChild"})

Column = tuple[tuple[Hit, ...], ...]
"""What a rule extracts from each parent."""


@dataclass(eq=False)
class Landing:
    """The spans that some steps lead to in each parent. Rules that behave alike share one."""

    spans: tuple[tuple[Span, ...], ...]
    after: dict[Step, "Landing"] = field(default_factory=dict)


class Trials:
    def __init__(self, parents: Sequence[Parent], wildcards: Mapping[str, str]) -> None:
        self.parents = parents
        self.wildcards = wildcards
        self._landings: dict[tuple[tuple[Span, ...], ...], Landing] = {}
        self._matchers: dict[Rule, Matcher] = {}
        self._steps: dict[Step, list[dict[Span, list[Span]]]] = {}
        self._reads: dict[Rule, list[dict[Span, list[Hit]]]] = {}
        self.start = Landing(tuple((parent.span,) for parent in parents))

    def matcher(self, rule: Rule) -> Matcher:
        if rule not in self._matchers:
            self._matchers[rule] = Matcher(rule, self.wildcards)
        return self._matchers[rule]

    def parents_with(self, token: Token) -> int:
        return sum(map(bool, self.land(self.start, (Step("SkipTo", (token,)),)).spans))

    def land(self, landing: Landing, steps: Rule) -> Landing:
        for step in steps:
            if step not in landing.after:
                spans = tuple(self._step(step, *pair) for pair in enumerate(landing.spans))
                landing.after[step] = self._landings.setdefault(spans, Landing(spans))
            landing = landing.after[step]
        return landing

    def follow(self, landing: Landing, steps: Rule, index: int) -> tuple[Span, ...]:
        """Where the steps lead in one parent. Most candidates fail there, and need not run on the rest."""
        spans = landing.spans[index]
        for step in steps:
            spans = self._step(step, index, spans)
        return spans

    def _step(self, step: Step, index: int, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        if step not in self._steps:
            self._steps[step] = [{} for _ in self.parents]
        known, found = self._steps[step][index], list[Span]()
        for span in spans:
            if span not in known:
                known[span] = self._run(step, self.parents[index], span)
            found += known[span]
        return tuple(found[:MOST_SPANS])

    def _run(self, step: Step, parent: Parent, span: Span) -> list[Span]:
        """The outline knows where elements end, which the matcher has to walk them for."""
        matcher = self.matcher((step,))
        node = parent.outline.node_at(span.tag) if step.verb in _WALKS else None
        if node is None or node.start != span.start:
            return matcher.spans(parent.page, span)
        if step == INSIDE:
            return [Span(span.tag, span.start, min(node.end, span.end))]
        if step.verb == "Inside" or node.end != span.end:
            return matcher.spans(parent.page, span)
        opens = self.matcher((Step("SkipTo", step.landmark),)).spans
        children = [
            Span(child.tag, child.start, child.end)
            for child in node.children
            if isinstance(child, Node) and opens(parent.page, Span(-1, child.tag, child.start))
        ]
        number = int(step.argument or 0)
        return children[number - (number > 0) :][:1] if 0 < abs(number) <= len(children) else [] if number else children

    def read(self, landing: Landing, reading: Rule, repeated: bool) -> Column:
        """Finish a rule with the steps that read its spans."""
        read = self.matcher(reading).read
        if reading not in self._reads:
            self._reads[reading] = [{} for _ in self.parents]
        column = []
        for parent, spans, known in zip(self.parents, landing.spans, self._reads[reading], strict=True):
            hits: list[Hit] = []
            for span in spans:
                if span not in known:
                    known[span] = [Hit(text, span) for text in read(parent.page, *span)]
                hits += known[span]
                if hits and not repeated:
                    break
            column.append(tuple(hits if repeated else hits[:1]))
        return tuple(column)

    def column(self, rule: Rule, repeated: bool) -> Column:
        finding, reading = parts(rule)
        return self.read(self.land(self.start, finding), reading, repeated)
