"""Candidate start and end rules inside an element, for a value that has no element to itself."""

import re
from collections.abc import Iterator
from itertools import product

from pagelet.learning.candidates.landmarks import LandmarkCandidate, tags_between
from pagelet.learning.candidates.start_rules import (
    LONGEST_LANDMARK,
    MAX_SKIPS,
    Refinement,
    Refiner,
    StartRule,
    adjacent,
)
from pagelet.learning.parent_spans import Occurrence
from pagelet.learning.weights import Signals
from pagelet.page import tags
from pagelet.page.element_tree import ElementNode, TextNode
from pagelet.rules import EndTag, Landmark, Rule, Span, StartTag, Step, Wildcard, Words
from pagelet.rules.matcher import landmark_offsets

LONGEST_SURROUNDINGS = 120  # Characters of other runs that may be left for a cut in the text to remove.

_UNMARKED_LABEL = re.compile(r"\W?[^\W\d_]\D{1,20}")  # Such as `Tel.` or `【産地】`.
_NOTHING = Refinement((), ())


def regions(
    refiner: Refiner, node: ElementNode, value: Occurrence, exactly: bool = False
) -> Iterator[tuple[StartRule, Rule]]:
    """Rules for a part of `node` that contains the value, each with the step that reads its text, if one is needed.

    With `exactly`, an end rule inside `node` leaves no other text node.
    """
    assert value.runs
    first, last = value.runs
    scope = refiner.parent.span
    span = Span(node.tag, max(node.start, scope.start), min(node.end, scope.end))
    before = refiner.parent.outline.runs_in(span.start, first.start)
    after = refiner.parent.outline.runs_in(last.end, span.end)
    start_rules = refiner.start_rules(node)
    outer: Signals = ("outer_element",) * (node is not value.node)
    if not before and not after:
        levels = len(list(value.node.lineage(node))) * (node is not refiner.parent.node)
        for start_rule in start_rules:
            # The whole element after a label is its value, even if the example has only one block of it.
            wraps = (
                ("wrapper_after_label",) * levels if "label" in start_rule.signals else ("wrapping_element",)[:levels]
            )
            yield start_rule._replace(signals=start_rule.signals + wraps), ()
        if first.parent is not node:
            return
    if outer and _is_all_of(refiner, value.node, first, last):
        outer += ("own_element_unused",)

    def keeps_the_value(steps: Rule) -> bool:
        """Steps that fail this must not use up the limited number of candidates that are run."""
        found = refiner.evaluator.follow_from((span,), steps, refiner.seed)
        runs = refiner.parent.outline.run_range(*found[0][1:]) if found else range(0)
        return runs == range(first.index, last.index + 1) if exactly else first.index in runs and last.index in runs

    starts = [*_starts(refiner, node, span, before, first), *_after_own_label(refiner, value)]
    stops = list(_stops(refiner, node, span, after, first, last))
    refinements = [
        Refinement(start.steps + stop.steps, start.signals + stop.signals + outer)
        for start, stop in product(starts, stops)
        if keeps_the_value(start.steps + stop.steps)
    ]
    extensions = [
        (start_rule, refinement)
        for start_rule, refinement in product(start_rules, refinements)
        if refinement.steps or before or after
    ]
    for lead, stop in product(_from_anchor(refiner, node, value), stops):
        extensions.append((refiner.origin, Refinement(lead.steps + stop.steps, lead.signals + stop.signals + outer)))
    yield from ((start_rule, ()) for start_rule in refiner.best(extensions))
    for start_rule, opening in _without(refiner, node, start_rules, before + after):
        yield start_rule._replace(signals=start_rule.signals + outer), opening


def is_line_break(child: ElementNode | TextNode) -> bool:
    return isinstance(child, ElementNode) and child.name == "br"


def _is_all_of(refiner: Refiner, node: ElementNode, first: TextNode, last: TextNode) -> bool:
    return refiner.parent.outline.run_range(node.start, node.end) == range(first.index, last.index + 1)


def _child_of(node: ElementNode, run: TextNode) -> int:
    """The index of the child that is or holds the run."""
    return node.children.index(run if run.parent is node else list(run.parent.lineage(node))[-1])


def _leave_to_text_rules(runs: list[TextNode]) -> Iterator[Refinement]:
    if sum(len(run.text) for run in runs) <= LONGEST_SURROUNDINGS:
        yield _NOTHING


def _starts(
    refiner: Refiner, node: ElementNode, span: Span, before: list[TextNode], first: TextNode
) -> Iterator[Refinement]:
    yield from _leave_to_text_rules(before)
    index = _child_of(node, first)
    if not before or not index or not isinstance(sibling := node.children[index - 1], ElementNode):
        return
    landmark: Landmark = (StartTag(sibling.name) if sibling.name.encode() in tags.VOID else EndTag(sibling.name),)
    found = landmark_offsets(landmark, refiner.parent.page, span)
    count = sum(at < first.start for at in found)
    if 0 < count <= MAX_SKIPS:
        yield Refinement((Step("SkipTo", landmark),) * count, ("start_after_tag", *["counted"] * (count - 1)))
    if 0 < count == len(found):
        yield Refinement((Step("BackTo", landmark),), ("start_after_tag", "start_after_last"))
    for label, signals in refiner.labels(before[-1]):
        if "part_of_run" not in signals:
            yield Refinement((Step("SkipTo", label),), (*signals, "start_after_label"))


def _after_own_label(refiner: Refiner, value: Occurrence) -> Iterator[Refinement]:
    """For a value in a run such as `Colour: red`. Earlier words may be another value's, so the last is tried alone."""
    assert value.runs
    if not value.label and _UNMARKED_LABEL.fullmatch(value.lead):
        words = Words(value.lead, leading=True)
        label, signals = refiner.named(LandmarkCandidate((words,), ("label", "unmarked_label", "start_after_label")))
        yield Refinement((Step("SkipTo", label),), signals)
    for text in dict.fromkeys((value.label, value.label[value.label[:-2].rfind(" ") + 1 :])) if value.label else ():
        words = Words(text, leading=value.runs[0].text.startswith(text))
        label, signals = refiner.named(LandmarkCandidate((words,), ("label", "marked_label", "start_after_label")))
        yield Refinement((Step("SkipTo", label),), signals + ("part_of_run",) * (not words.leading))


def _stops(
    refiner: Refiner, node: ElementNode, span: Span, after: list[TextNode], first: TextNode, last: TextNode
) -> Iterator[Refinement]:
    yield from _leave_to_text_rules(after)
    following = node.children[_child_of(node, last) + 1 :]
    if not after:
        if any(map(is_line_break, node.children[_child_of(node, first) :: -1])):  # Another line may follow the last.
            yield Refinement((Step("StopAt", (StartTag("br"),)),), ("stop_at_break",))
        return
    if last.parent is node:
        yield Refinement((Step("StopAt", (Wildcard("HtmlTag"),)),), ("stop_at_any_tag",))
    for sibling in [child for child in following if isinstance(child, ElementNode) and child.tag < after[0].start][:3]:
        breaks = ("stop_at_break",) * (sibling.name.encode() in tags.BREAKS)
        for landmark, signals in refiner.landmarks(sibling)[:4]:
            yield Refinement((Step("StopAt", landmark),), (*signals, *breaks, "stop_at_tag"))
            yield Refinement((Step("StopAtLast", landmark),), (*signals, *breaks, "stop_at_tag", "backward"))


def _from_anchor(refiner: Refiner, node: ElementNode, value: Occurrence) -> Iterator[Refinement]:
    """Refinements that start at a label or icon in the same element, and run to that element's end."""
    assert value.runs
    child = node.children[_child_of(node, first := value.runs[0])]
    at = child.tag if isinstance(child, ElementNode) else child.start
    rest = (Step("Inside", argument=node.name),) if node is not refiner.parent.node else ()
    for steps, signals in _after_own_label(refiner, value) if child is first else ():
        yield Refinement((*steps, *rest), signals)
    for anchor, end, signals in refiner.anchors_before(at):
        between = tags_between(refiner.parent.page, end, at)
        if end > node.start and len(between) <= LONGEST_LANDMARK and "after_tag" not in signals:
            yield Refinement((Step("SkipTo", anchor + between), *rest), (*signals, *adjacent(between)))


def _without(
    refiner: Refiner, node: ElementNode, start_rules: list[StartRule], others: list[TextNode]
) -> Iterator[tuple[StartRule, Rule]]:
    """Rules that remove badges from the element's text, when all its other text is in children of one kind."""
    children = {node.children[_child_of(node, run)] for run in others[:8]}
    if not 0 < len(others) <= 8 or not all(isinstance(child, ElementNode) for child in children):
        return
    child = node.children[_child_of(node, others[0])]
    assert isinstance(child, ElementNode)
    for start_rule, (landmark, signals) in product(start_rules[:4], refiner.landmarks(child)[:3]):
        yield start_rule._replace(signals=(*start_rule.signals, *signals, "without")), (Step("Without", landmark),)
