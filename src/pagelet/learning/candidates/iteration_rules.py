"""Generates the candidate iteration rules of a list, and refines them to keep or drop some of their items."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product

from pagelet.learning.candidates.data_paths import item_rule
from pagelet.learning.candidates.landmarks import LandmarkCandidate, tag_at, tags_between
from pagelet.learning.candidates.start_rules import Refinement, Refiner, StartRule
from pagelet.learning.evaluate_rules import Evaluator, Matches
from pagelet.learning.parent_spans import Parent
from pagelet.learning.record_regions import ExampleLocation
from pagelet.learning.record_similarity import is_nested_alike, lineage_in_list
from pagelet.learning.shapes.outer_values import OuterValues
from pagelet.learning.shapes.sibling_runs import (
    leaders_in,
    like_containers,
    line_ends,
    nearest_kinds,
    period_of,
    title_of,
)
from pagelet.learning.weights import Signals, weigh
from pagelet.page import Page
from pagelet.page.data.nodes import path_of
from pagelet.page.element_tree import ElementNode, TextNode, elements_in, unclosed_run_around
from pagelet.page.semantics import RANKED_HEADINGS
from pagelet.page.table_grid import enclosing
from pagelet.rules import EndTag, StartTag, Step, Words
from pagelet.rules.context_steps import grid_of

MAX_LEVELS = 7  # Ancestors of a record's values that may be the record.
MAX_LEADERS = 4  # Siblings at or before a value that may open a record with no element of its own.
MAX_REFINED = 12  # Candidates that get a step which keeps or drops some of their items.
_BREAKS = ("br", "hr")
_NAMES_AN_ITEM = re.compile(r"(item|result|row|card|post|product|entry|listing|hit)$", re.IGNORECASE)


def iteration_rules(refiner: Refiner, seed: ExampleLocation, layout: OuterValues) -> list[StartRule]:
    """The candidates for the seed example, whose values outside its item are in `layout`."""
    found = _column_items(refiner, layout.first_column) if layout.first_column else _candidates(refiner, seed)
    return found + _up_to_headings(refiner, found, layout.headings)


def _column_items(refiner: Refiner, first: ElementNode) -> list[StartRule]:
    """The candidates for a table with a record in each column. The items are the cells of one row, from `first` on."""
    row, grid = enclosing(first, "tr"), grid_of(first)
    assert row
    assert grid
    each = Refinement((Step("EachColumn", argument=grid.origin[first][1] + 1),), ())
    tables = refiner.landmarks(enclosing(row, "table") or row)
    to_row = (Step("SkipTo", (StartTag("tr"),)),) * (grid.origin[first][0] + 1)
    in_each = (
        Refinement((Step("Each", table), *to_row, *each.steps), (*signals, "several_holders"))
        for table, signals in tables
    )
    only = (base for base in refiner.start_rules(row) if len(base.matches.spans[refiner.seed]) == 1)
    in_bands = (
        (refiner.origin, Refinement((Step("Around", landmark, "tr"), *each.steps), (*signals, "several_holders")))
        for landmark, signals in refiner.landmarks(first)[:1] + refiner.openings(first)
    )

    def is_in_bands(rule: StartRule) -> bool:
        """Whether the table is a grid with no labels, in which every so many rows begin further records."""
        cells = (refiner.parent.outline.node_at(span.tag) for span in rule.matches.spans[refiner.seed])
        rows = sorted({grid.origin[cell][0] for cell in cells if cell in grid.origin})
        steps = {second - first for first, second in pairwise(rows)}
        return not grid.origin[first][1] and len(steps) == 1 and steps != {1}

    found = refiner.best(chain(product(only, [each]), product([refiner.origin], in_each)))
    return found + list(filter(is_in_bands, refiner.best(in_bands)))


def _candidates(refiner: Refiner, seed: ExampleLocation) -> list[StartRule]:
    if in_data := [core for core, _ in seed.cores() if path_of(core)]:
        return [item_rule(refiner, core) for core in in_data]
    found: dict[Matches, list[StartRule]] = {}
    top = refiner.parent.node
    for core, anchor in seed.cores():
        extensions = [_element_items(refiner, item, core) for item in list(core.lineage(top))[:MAX_LEVELS]]
        extensions += [_sibling_run_items(refiner, core, anchor), _joined_items(refiner, core, anchor)]
        extensions += [_nested_items(refiner, core), _separated_items(refiner, core, anchor)]
        for extension in extensions:
            for candidate in refiner.best(extension):
                found.setdefault(candidate.matches, []).append(candidate)
    candidates = [candidate for alike in found.values() for candidate in alike if _divides(refiner, candidate)]
    return list({candidate.rule: candidate for candidate in candidates + _guarded(refiner, seed, candidates)}.values())


def _divides(refiner: Refiner, rule: StartRule) -> bool:
    """False if it divides several containers and finds one run in each. That only drops some of the containers."""
    if not {"several_holders", "no_own_element"} <= set(rule.signals):
        return True
    containers = refiner.evaluator.land(refiner.evaluator.start, rule.rule[:1]).spans
    return any(
        len({bisect_right(outer, item.start, key=lambda span: span.start) for item in items}) < len(items)
        for outer, items in zip(containers, rule.matches.spans, strict=True)
    )


def _element_items(refiner: Refiner, item: ElementNode, core: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that are each one element. `core` is the part of this one that has the values."""
    above = [*item.lineage(refiner.parent.node), refiner.parent.node][1:]
    if item is core and any(ancestor.name == item.name for ancestor in above[:-1]):  # `Each` finds the outer ones.
        for node in refiner.parent.outline.nodes_in(item.start, item.end)[:3]:
            for landmark, signals in refiner.landmarks(node)[:1]:
                yield refiner.origin, Refinement((Step("Around", landmark, item.name),), (*signals, "around"))
    for landmark, tag_signals in refiner.landmarks(item):
        signals = (*tag_signals, *_item_signals(item, tag_signals))
        each, each_child = Step("Each", landmark), Step("EachChild", landmark)
        yield refiner.origin, Refinement((each,), (*signals, "whole_page"))
        for base in refiner.start_rules(above[0])[:2]:
            yield base, Refinement((each_child,), (*signals, "children_only"))
        for container in above[:-1][:4]:
            yield from ((base, Refinement((each,), signals)) for base in refiner.start_rules(container)[:1])
            for outer, more in refiner.landmarks(container)[:2]:
                step = each_child if container is above[0] else each
                yield refiner.origin, Refinement((Step("Each", outer), step), (*signals, *more, "several_holders"))


def _item_signals(item: ElementNode, tag_signals: Signals) -> Signals:
    """With one result on the page, only tag and class names show which element would repeat."""
    named = item.name in ("li", "tr", "article") or any(map(_NAMES_AN_ITEM.search, item.classes))
    return ("named_as_an_item",) * named + ("id_as_an_item",) * ("id" in tag_signals)


def _sibling_run_items(refiner: Refiner, container: ElementNode, anchor: int) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that are each a run of siblings, from one kind of element to the next."""
    children = leaders_in(container)
    rules = sum(child.name == "hr" for child in children)
    for leader in [child for child in children if child.tag <= anchor and child.name != "br"][-MAX_LEADERS:]:
        landmarks = [*refiner.landmarks(leader)[:4], *refiner.openings(leader), *_labelled(refiner, leader)]
        for rank, (landmark, signals) in enumerate(landmarks):
            each = Refinement((Step("EachFrom", landmark),), signals)
            yield from _runs_in(refiner, container, each, in_several=rank < 2)
            if rules > 1:  # What follows a horizontal rule, such as a banner, is not part of the item above it.
                steps = *each.steps, Step("StopAt", (StartTag("hr"),))
                yield from _runs_in(refiner, container, Refinement(steps, (*signals, "ends_at_a_separator")), False)


def _separated_items(refiner: Refiner, container: ElementNode, anchor: int) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that have an element with no text between them, such as a line break or a spacer row."""
    outline = refiner.parent.outline
    # The example may be the only line of its paragraph.
    breaks = (child for node in like_containers(container) for child in elements_in(node) if child.name == "br")
    children, title = [*elements_in(container), *breaks], title_of(container)
    past_title = (Step("SkipTo", (EndTag(title.name),)),) if title else ()
    for node in nearest_kinds([child for child in children if not outline.run_range(child.start, child.end)], anchor):
        landmarks = [*refiner.landmarks(node)[:2], *refiner.openings(node)]
        for name in line_ends(container) if node.name == "br" else ():
            before = StartTag(name) if name == "br" else EndTag(name)
            landmarks.append(LandmarkCandidate((before, StartTag("br")), ("bare_tag", "topology")))
        for landmark, signals in landmarks:
            yield from _runs_in(
                refiner, container, Refinement((*past_title, Step("Split", landmark)), signals), node.name in _BREAKS
            )


def _runs_in(
    refiner: Refiner, container: ElementNode, division: Refinement, in_several: bool
) -> Iterator[tuple[StartRule, Refinement]]:
    """The division of this container into items and, if `in_several`, that of each container like it."""
    steps, signals = division.steps, (*division.signals, "no_own_element")
    yield from ((base, Refinement(steps, signals)) for base in refiner.start_rules(container)[:2])
    if in_several and container is not refiner.parent.node:
        holders = [(Step("Each", outer), more) for outer, more in refiner.landmarks(container)[:2]]
        if steps[-1].landmark:
            holders.append((Step("Around", steps[-1].landmark, container.name), ("bare_tag", "topology")))
        for holder, more in holders:
            yield refiner.origin, Refinement((holder, *steps), (*signals, *more, "several_holders"))


def _joined_items(refiner: Refiner, container: ElementNode, anchor: int) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items of several rows, of which only the later ones have a mark, or none has."""
    rows = [child for child in elements_in(container) if child.end > anchor][:2]
    for row in rows if len({row.name for row in rows}) == 1 else ():
        for node in refiner.parent.outline.nodes_in(row.tag, row.end)[:3]:
            for landmark, signals in refiner.landmarks(node):
                joined = Refinement((Step("EachJoined", landmark),), (*signals, "guarded"))
                yield from _runs_in(refiner, container, joined, False)
    for node in list(container.lineage(refiner.parent.node))[:3] or [container]:
        if period := period_of(refiner.parent.outline, node):
            yield from _runs_in(refiner, node, Refinement((Step("EachJoined", argument=period),), ()), True)


def _nested_items(refiner: Refiner, core: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
    """Refinements for items that are nested in each other, as replies are, and items that lack their end tags."""
    outline = refiner.parent.outline
    first = [*unclosed_run_around(core), lineage_in_list(outline, core)[0]][0]
    if not first.parent or not refiner.parent.holds(first):
        return
    inner = (node for node in outline.nodes_in(first.parent.start, first.parent.end) if node.name == first.name)
    if first is not core or any(
        is_nested_alike(outline, node, first) for node in inner if node.parent is not first.parent
    ):
        for base, (landmark, signals) in product(refiner.start_rules(first.parent)[:2], refiner.landmarks(first)):
            yield base, Refinement((Step("EachFrom", landmark),), signals)


def _labelled(refiner: Refiner, leader: ElementNode) -> Iterator[LandmarkCandidate]:
    """The element's tag with its first text, for records that are runs of labelled rows."""
    for run in refiner.parent.outline.runs_in(leader.start, leader.end)[:1]:
        lead = tags_between(refiner.parent.page, leader.tag, run.start)
        yield from (LandmarkCandidate(lead + label, signals) for label, signals in refiner.labels(run)[:1])


def _up_to_headings(refiner: Refiner, start_rules: list[StartRule], headings: Sequence[ElementNode]) -> list[StartRule]:
    """Refinements for runs of siblings, so that a group's last item does not take in the next group's heading."""
    names = dict.fromkeys(found.name for node in headings if (found := enclosing(node, *RANKED_HEADINGS)))
    stops = Refinement(tuple(Step("StopAt", (StartTag(name),)) for name in names), ("ends_at_a_separator",))
    return refiner.best((base, stops) for base in start_rules if names and base.rule[-1].verb == "EachFrom")


def _guarded(refiner: Refiner, seed: ExampleLocation, start_rules: list[StartRule]) -> list[StartRule]:
    """Topology refinements that keep only the items with one of the example's own landmarks."""
    found = []
    for base in sorted(start_rules, key=lambda base: -base.weight)[:MAX_REFINED]:
        if len(base.matches.spans[refiner.seed]) > 2 and (span := seed.owner(base.matches.spans[refiner.seed])):
            near = [
                node
                for container in seed.value_nodes(span)
                for node in list(container.lineage())[:2]
                if node.tag >= span.start
            ]
            landmarks = dict.fromkeys(candidate for node in near for candidate in refiner.landmarks(node)[:1])
            refinements = [Refinement((Step("Having", landmark),), ("guarded",)) for landmark, _ in landmarks]
            found += [
                guarded
                for guarded in refiner.best((base, refinement) for refinement in refinements)
                if guarded.matches is not base.matches
            ]
    return found


def excluding(evaluator: Evaluator, locations: list[ExampleLocation], start_rules: list[StartRule]) -> list[StartRule]:
    """Topology refinements that drop the items that the user rejected, each by one of its landmarks."""
    likeliest = found = sorted(start_rules, key=lambda start_rule: -start_rule.weight)[:MAX_REFINED]
    for rejected in (location for location in locations if location.example.rejected):
        refiner = Refiner(evaluator, rejected.index, "")
        found = [refined for start_rule in found for refined in _dropping(refiner, rejected, start_rule, locations)]
    return [start_rule for start_rule in found if start_rule not in likeliest]


def _dropping(
    refiner: Refiner, rejected: ExampleLocation, start_rule: StartRule, locations: list[ExampleLocation]
) -> list[StartRule]:
    if not (span := rejected.owner(start_rule.matches.spans[rejected.index])):
        return [start_rule]
    item = Parent(rejected.parent.outline, span)
    landmarks = [candidate for node in item.nodes[:40] for candidate in refiner.landmarks(node)[:3]]
    landmarks += [
        candidate for run in item.runs[:6] for candidate in (*refiner.labels(run), *symbol_landmarks(item.page, run))
    ]
    # Another record may have the same title, but then its link differs.
    titles = (run for run in item.runs for mark in rejected.example.near if mark.at == run.start)
    links = (link.get("href") for run in titles if (link := enclosing(run.parent, "a")))
    landmarks += [LandmarkCandidate((StartTag("a", "href", "=", href),), ("numbered_value",)) for href in links if href]
    accepted = [
        location
        for location in locations
        if not location.example.rejected and location.owner(start_rule.matches.spans[location.index])
    ]
    refined = []
    for landmark, signals in dict.fromkeys(landmarks):
        step = Step("Lacking", landmark)
        matches = refiner.evaluator.land(start_rule.matches, (step,))
        if span not in matches.spans[rejected.index] and all(
            location.owner(matches.spans[location.index]) for location in accepted
        ):
            refined.append(
                StartRule(
                    (*start_rule.rule, step),
                    (*start_rule.signals, *signals),
                    start_rule.weight + weigh(signals),
                    matches,
                )
            )

    def rank(rule: StartRule) -> tuple[int, int, float]:
        """The best drops the most rejected items, which is no accident, and then the fewest others."""
        left = sum(bool(other.owner(rule.matches.spans[other.index])) for other in locations if other.example.rejected)
        return left, -sum(map(len, rule.matches.spans)), -rule.weight

    return sorted(refined, key=rank)[:2]


def symbol_landmarks(page: Page, run: TextNode) -> list[LandmarkCandidate]:
    """A text's punctuation as a landmark: the `/` that ends a folder's name, or all of a text such as `../`."""
    source, ending = page.data[run.start : run.end].decode(errors="replace").strip(), tag_at(page, run.end)
    if not ending or not source.endswith(run.text[-1]) or run.text[-1].isalnum():
        return []
    last = LandmarkCandidate((Words(source[-1]), ending), ("label", "marked_label"))
    whole = LandmarkCandidate((Words(source, leading=True), ending), ("label",))
    return [last, whole] if len(source) < 10 and not any(map(str.isalnum, run.text)) else [last]
