"""Candidate start and end rules inside an element, for a value that has no element to itself."""

from collections.abc import Iterator
from itertools import product

from pagelet.learning.candidates.landmarks import tags_between
from pagelet.learning.candidates.start_rules import (
    LONGEST_LANDMARK,
    MOST_SKIPS,
    Refinement,
    Refiner,
    StartRule,
    adjacent,
)
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.weights import Signals
from pagelet.page import tags
from pagelet.page.outline import ElementNode, TextNode
from pagelet.rules import EndTag, Landmark, Rule, Span, StartTag, Step, Wildcard
from pagelet.rules.matcher import places

LONGEST_SURROUNDINGS = 120  # Characters of other runs that may be left for a cut in the text to remove.

_NOTHING = Refinement((), ())


def regions(router: Refiner, node: ElementNode, value: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    """Routes to a part of `node` that holds the value, each with the step that opens its text, if it needs one."""
    assert value.runs
    first, last = value.runs
    scope = router.parent.span
    span = Span(node.tag, max(node.start, scope.start), min(node.end, scope.end))
    before = router.parent.outline.runs_in(span.start, first.start)
    after = router.parent.outline.runs_in(last.end, span.end)
    routes = router.routes(node)
    outer: Signals = ("outer_element",) * (node is not value.node)
    if not before and not after:
        levels = len(list(value.node.lineage(node))) * (node is not router.parent.node)
        for route in routes:
            # What a label heads is its value, though only one block of it may be there in the example.
            wraps = ("wrapper_after_label",) * levels if "label" in route.signals else ("wrapping_element",)[:levels]
            yield route._replace(signals=route.signals + wraps), ()
        if first.parent is not node:
            return
    if outer and _is_all_of(router, value.node, first, last):
        outer += ("own_element_unused",)
    starts = list(_starts(router, node, span, before, first))
    stops = list(_stops(router, node, span, after, last))
    hops = [
        Refinement(one.steps + other.steps, one.signals + other.signals + outer)
        for one, other in product(starts, stops)
    ]
    plans = [(route, hop) for route, hop in product(routes, hops) if hop.steps or before or after]
    for lead, stop in product(_from_anchor(router, node, first), stops):
        plans.append((router.origin, Refinement(lead.steps + stop.steps, lead.signals + stop.signals + outer)))
    yield from ((route, ()) for route in router.best(plans))
    for route, opening in _without(router, node, routes, before + after):
        yield route._replace(signals=route.signals + outer), opening


def _is_all_of(router: Refiner, node: ElementNode, first: TextNode, last: TextNode) -> bool:
    return router.parent.outline.run_range(node.start, node.end) == range(first.index, last.index + 1)


def _child_of(node: ElementNode, run: TextNode) -> int:
    """The index of the child that is or holds the run."""
    return node.children.index(run if run.parent is node else list(run.parent.lineage(node))[-1])


def _left_for_a_cut(runs: list[TextNode]) -> Iterator[Refinement]:
    if sum(len(run.text) for run in runs) <= LONGEST_SURROUNDINGS:
        yield _NOTHING


def _starts(
    router: Refiner, node: ElementNode, span: Span, before: list[TextNode], first: TextNode
) -> Iterator[Refinement]:
    yield from _left_for_a_cut(before)
    index = _child_of(node, first)
    if not before or not index or not isinstance(sibling := node.children[index - 1], ElementNode):
        return
    landmark: Landmark = (StartTag(sibling.name) if sibling.name.encode() in tags.VOID else EndTag(sibling.name),)
    found = places(landmark, router.parent.page, span)
    count = sum(at < first.start for at in found)
    if 0 < count <= MOST_SKIPS:
        yield Refinement((Step("SkipTo", landmark),) * count, ("start_after_tag", *["counted"] * (count - 1)))
    if 0 < count == len(found):
        yield Refinement((Step("BackTo", landmark),), ("start_after_tag", "start_after_last"))
    for label, signals in router.labels(before[-1]):
        if len(label) > 1:
            yield Refinement((Step("SkipTo", label),), (*signals, "start_after_label"))


def _stops(
    router: Refiner, node: ElementNode, span: Span, after: list[TextNode], last: TextNode
) -> Iterator[Refinement]:
    yield from _left_for_a_cut(after)
    following = node.children[_child_of(node, last) + 1 :]
    if not after:
        if following and isinstance(following[0], ElementNode) and following[0].name == "br":
            yield Refinement((Step("StopAt", (StartTag("br"),)),), ("needless_stop",))
        return
    if last.parent is node:
        yield Refinement((Step("StopAt", (Wildcard("HtmlTag"),)),), ("stop_at_any_tag",))
    for sibling in [one for one in following if isinstance(one, ElementNode) and one.tag < after[0].start][:3]:
        breaks = ("stop_at_break",) * (sibling.name.encode() in tags.BREAKS)
        for landmark, signals in router.offers(sibling)[:4]:
            yield Refinement((Step("StopAt", landmark),), (*signals, *breaks, "stop_at_tag"))
            yield Refinement((Step("StopAtLast", landmark),), (*signals, *breaks, "stop_at_tag", "backward"))
    for label, signals in router.labels(after[0])[:1]:
        yield Refinement((Step("StopAt", label),), (*signals, "stop_at_label"))


def _from_anchor(router: Refiner, node: ElementNode, first: TextNode) -> Iterator[Refinement]:
    """From a label or an icon in the same element, on to that element's end."""
    child = node.children[_child_of(node, first)]
    at = child.tag if isinstance(child, ElementNode) else child.start
    rest = (Step("Inside", argument=node.name),) if node is not router.parent.node else ()
    for anchor, end, signals in router.anchors_before(at):
        between = tags_between(router.parent.page, end, at)
        if end > node.start and len(between) <= LONGEST_LANDMARK and "after_tag" not in signals:
            yield Refinement((Step("SkipTo", anchor + between), *rest), (*signals, *adjacent(between)))


def _without(
    router: Refiner, node: ElementNode, routes: list[StartRule], others: list[TextNode]
) -> Iterator[tuple[StartRule, Rule]]:
    """The element's text less its badges, when all the other text is in children of one kind."""
    children = {node.children[_child_of(node, run)] for run in others[:8]}
    if not 0 < len(others) <= 8 or not all(isinstance(child, ElementNode) for child in children):
        return
    child = node.children[_child_of(node, others[0])]
    assert isinstance(child, ElementNode)
    for route, (landmark, signals) in product(routes[:4], router.offers(child)[:3]):
        yield route._replace(signals=(*route.signals, *signals, "without")), (Step("Without", landmark),)
