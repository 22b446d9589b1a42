"""Candidate start and end rules inside an element, for a value that has no element to itself."""

from collections.abc import Iterator
from itertools import product

from pagelet.learning.landmarks import tags_between
from pagelet.learning.occurrences import Occurrence
from pagelet.learning.routes import LONGEST_LANDMARK, MOST_SKIPS, Hop, Route, Router, adjacent
from pagelet.learning.signals import Signals
from pagelet.page import tags
from pagelet.page.outline import Node, Run
from pagelet.rules import EndTag, Landmark, Rule, Span, StartTag, Step, Wildcard
from pagelet.rules.matcher import places

LONGEST_SURROUNDINGS = 120  # Characters of other runs that may be left for a cut in the text to remove.

_NOTHING = Hop((), ())


def regions(router: Router, node: Node, value: Occurrence) -> Iterator[tuple[Route, Rule]]:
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
    hops = [Hop(one.steps + other.steps, one.signals + other.signals + outer) for one, other in product(starts, stops)]
    plans = [(route, hop) for route, hop in product(routes, hops) if hop.steps or before or after]
    for lead, stop in product(_from_anchor(router, node, first), stops):
        plans.append((router.origin, Hop(lead.steps + stop.steps, lead.signals + stop.signals + outer)))
    yield from ((route, ()) for route in router.best(plans))
    for route, opening in _without(router, node, routes, before + after):
        yield route._replace(signals=route.signals + outer), opening


def _is_all_of(router: Router, node: Node, first: Run, last: Run) -> bool:
    return router.parent.outline.run_range(node.start, node.end) == range(first.index, last.index + 1)


def _child_of(node: Node, run: Run) -> int:
    """The index of the child that is or holds the run."""
    return node.children.index(run if run.parent is node else list(run.parent.lineage(node))[-1])


def _left_for_a_cut(runs: list[Run]) -> Iterator[Hop]:
    if sum(len(run.text) for run in runs) <= LONGEST_SURROUNDINGS:
        yield _NOTHING


def _starts(router: Router, node: Node, span: Span, before: list[Run], first: Run) -> Iterator[Hop]:
    yield from _left_for_a_cut(before)
    index = _child_of(node, first)
    if not before or not index or not isinstance(sibling := node.children[index - 1], Node):
        return
    landmark: Landmark = (StartTag(sibling.name) if sibling.name.encode() in tags.VOID else EndTag(sibling.name),)
    found = places(landmark, router.parent.page, span)
    count = sum(at < first.start for at in found)
    if 0 < count <= MOST_SKIPS:
        yield Hop((Step("SkipTo", landmark),) * count, ("start_after_tag", *["counted"] * (count - 1)))
    if 0 < count == len(found):
        yield Hop((Step("BackTo", landmark),), ("start_after_tag", "start_after_last"))
    for label, signals in router.labels(before[-1]):
        if len(label) > 1:
            yield Hop((Step("SkipTo", label),), (*signals, "start_after_label"))


def _stops(router: Router, node: Node, span: Span, after: list[Run], last: Run) -> Iterator[Hop]:
    yield from _left_for_a_cut(after)
    following = node.children[_child_of(node, last) + 1 :]
    if not after:
        if following and isinstance(following[0], Node) and following[0].name == "br":
            yield Hop((Step("StopAt", (StartTag("br"),)),), ("needless_stop",))
        return
    if last.parent is node:
        yield Hop((Step("StopAt", (Wildcard("HtmlTag"),)),), ("stop_at_any_tag",))
    for sibling in [one for one in following if isinstance(one, Node) and one.tag < after[0].start][:3]:
        breaks = ("stop_at_break",) * (sibling.name.encode() in tags.BREAKS)
        for landmark, signals in router.offers(sibling)[:4]:
            yield Hop((Step("StopAt", landmark),), (*signals, *breaks, "stop_at_tag"))
            yield Hop((Step("StopAtLast", landmark),), (*signals, *breaks, "stop_at_tag", "backward"))
    for label, signals in router.labels(after[0])[:1]:
        yield Hop((Step("StopAt", label),), (*signals, "stop_at_label"))


def _from_anchor(router: Router, node: Node, first: Run) -> Iterator[Hop]:
    """From a label or an icon in the same element, on to that element's end."""
    child = node.children[_child_of(node, first)]
    at = child.tag if isinstance(child, Node) else child.start
    rest = (Step("Inside", argument=node.name),) if node is not router.parent.node else ()
    for anchor, end, signals in router.anchors_before(at):
        between = tags_between(router.parent.page, end, at)
        if end > node.start and len(between) <= LONGEST_LANDMARK and "after_tag" not in signals:
            yield Hop((Step("SkipTo", anchor + between), *rest), (*signals, *adjacent(between)))


def _without(router: Router, node: Node, routes: list[Route], others: list[Run]) -> Iterator[tuple[Route, Rule]]:
    """The element's text less its badges, when all the other text is in children of one kind."""
    children = {node.children[_child_of(node, run)] for run in others[:8]}
    if not 0 < len(others) <= 8 or not all(isinstance(child, Node) for child in children):
        return
    child = node.children[_child_of(node, others[0])]
    assert isinstance(child, Node)
    for route, (landmark, signals) in product(routes[:4], router.offers(child)[:3]):
        yield route._replace(signals=(*route.signals, *signals, "without")), (Step("Without", landmark),)
