"""Runs candidate rules on every instance of the parent, and compares what they extract with the examples.

It uses the extractor's own matcher. Candidates share their first steps and often match the same spans, so each step is
run only once on each span.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.occurrences import normalised_url
from pagelet.learning.parent_spans import Parent
from pagelet.page import Page
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import squeeze
from pagelet.rules import Hit, Matcher, Rule, Span, StartTag, Step, Token
from pagelet.rules.matcher import split_rule
from pagelet.rules.read_values import NARROWING, narrower

MAX_SPANS = 2000  # In one parent. A rule that finds more is too general to be right.
INSIDE = Step("Inside")
TEXT = Step("Text")
_ELEMENT_VERBS = frozenset({"Inside", "Child", "EachChild"})

ValuesByParent = tuple[tuple[Hit, ...], ...]
"""What a rule extracts from each parent."""


def is_mark(page: Page, hit: Hit, mark: Mark) -> bool:
    """Whether the extracted value is the one that the user marked."""
    if mark.at is not None and not hit.span.opening <= mark.at <= hit.span.end:
        return False
    if hit.value == mark.text or squeeze(hit.value) == squeeze(mark.text):
        return True
    return "/" in hit.value and normalised_url(hit.value) == normalised_url(page.absolute(mark.text))


def gives(page: Page, hits: Sequence[Hit], annotation: Annotation) -> bool:
    """Whether the hits are the annotated values, in order. A partial annotation allows further hits."""
    marks, rest = annotation.marks or (), iter(hits)
    if len(hits) != len(marks) and not (annotation.partial and marks):
        return False
    return all(any(is_mark(page, hit, mark) for hit in rest) for mark in marks)


def contradicts(page: Page, hits: Sequence[Hit], annotation: Annotation) -> bool:
    """Whether the hits conflict with the annotation. An empty result never does: a later disjunct may cover it."""
    if any(is_mark(page, hit, mark) for hit in hits for mark in annotation.wrong):
        return True
    return bool(hits) and annotation.marks is not None and not gives(page, hits, annotation)


@dataclass(eq=False)
class Matches:
    """The spans that some steps lead to in each parent. Rules that behave alike share one."""

    spans: tuple[tuple[Span, ...], ...]
    after: dict[Step, "Matches"] = field(default_factory=dict)


class Evaluator:
    def __init__(self, parents: Sequence[Parent], wildcards: Mapping[str, str]) -> None:
        self.parents = parents
        self.wildcards = wildcards
        self._interned: dict[tuple[tuple[Span, ...], ...], Matches] = {}
        self._matchers: dict[Rule, Matcher] = {}
        self._steps: dict[Step, list[dict[Span, list[Span]]]] = {}
        self._cuts: dict[Rule, Callable[[list[str]], list[str]]] = {}
        self._reads: dict[tuple[int, Span, Rule], list[Hit]] = {}
        self.start = Matches(tuple((parent.span,) for parent in parents))

    def matcher(self, rule: Rule) -> Matcher:
        if rule not in self._matchers:
            self._matchers[rule] = Matcher(rule, self.wildcards)
        return self._matchers[rule]

    def parents_with(self, token: Token) -> int:
        return sum(map(bool, self.land(self.start, (Step("SkipTo", (token,)),)).spans))

    def land(self, matches: Matches, steps: Rule) -> Matches:
        """Applies the steps in every parent."""
        for step in steps:
            if step not in matches.after:
                spans = tuple(self._step(step, *pair) for pair in enumerate(matches.spans))
                matches.after[step] = self._interned.setdefault(spans, Matches(spans))
            matches = matches.after[step]
        return matches

    def follow(self, matches: Matches, steps: Rule, index: int) -> tuple[Span, ...]:
        """Applies the steps in one parent. Most candidates fail there, and need not be run on the rest."""
        return self.follow_from(matches.spans[index], steps, index)

    def follow_from(self, spans: tuple[Span, ...], steps: Rule, index: int) -> tuple[Span, ...]:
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
        return tuple(found[:MAX_SPANS])

    def _run(self, step: Step, parent: Parent, span: Span) -> list[Span]:
        """Runs one step. Element ends are looked up in the outline, which is faster than the matcher's scan."""
        matcher = self.matcher((step,))
        if step.verb == "Each" and isinstance(step.landmark[-1], StartTag):
            return self._each(step, parent, span)
        node = parent.outline.node_at(span.tag) if step.verb in _ELEMENT_VERBS else None
        if node is None or node.start != span.start:
            return matcher.spans(parent.page, span)
        if step == INSIDE:
            return [Span(span.tag, span.start, min(node.end, span.end))]
        if step.verb == "Inside" or node.end != span.end:
            return matcher.spans(parent.page, span)
        opens = self.matcher((Step("SkipTo", step.landmark),)).spans
        children = [
            Span.of_element(child)
            for child in node.children
            if isinstance(child, ElementNode) and opens(parent.page, Span(-1, child.tag, child.start))
        ]
        number = int(step.argument or 0)
        return children[number - (number > 0) :][:1] if 0 < abs(number) <= len(children) else [] if number else children

    def _each(self, step: Step, parent: Parent, span: Span) -> list[Span]:
        seek, found, start = self.matcher((Step("SkipTo", step.landmark),)).spans, list[Span](), span.start
        while rest := seek(parent.page, Span(-1, start, span.end)):
            node = parent.outline.node_at(rest[0].tag)
            found.append(Span(rest[0].tag, rest[0].start, start := min(node.end, span.end) if node else rest[0].start))
        return found

    def read(self, matches: Matches, reading: Rule, repeated: bool) -> ValuesByParent:
        """Finishes a rule with the steps that read its spans."""
        return tuple(self.hits(index, spans, reading, repeated) for index, spans in enumerate(matches.spans))

    def hits(self, index: int, spans: tuple[Span, ...], reading: Rule, repeated: bool) -> tuple[Hit, ...]:
        """Reads the spans of one parent."""
        found: list[Hit] = []
        for span in spans:
            found += self._read(index, span, reading)
            if found and not repeated:
                return (found[0],)
        return tuple(found)

    def _read(self, index: int, span: Span, reading: Rule) -> list[Hit]:
        if (key := (index, span, reading)) not in self._reads:
            if reading[:1] == (TEXT,) and reading[-1].verb in NARROWING:  # Many cuts are tried on each text.
                if reading not in self._cuts:
                    self._cuts[reading] = narrower(reading[1:], self.wildcards)
                texts = self._cuts[reading]([hit.value for hit in self._read(index, span, ())])
            else:
                texts = self.matcher(reading).read(self.parents[index].page, *span)
            self._reads[key] = [Hit(text, span) for text in texts]
        return self._reads[key]

    def first_of(self, rules: Sequence[Rule], repeated: bool) -> ValuesByParent:
        """What an ordered disjunction extracts."""
        columns = [self.column(rule, repeated) for rule in rules]
        return tuple(next(filter(None, found), ()) for found in zip(*columns, strict=True))

    def column(self, rule: Rule, repeated: bool) -> ValuesByParent:
        finding, reading = split_rule(rule)
        return self.read(self.land(self.start, finding), reading, repeated)
