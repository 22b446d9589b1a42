"""Candidate start rules for one element, by STALKER's two refinements (Kovalev et al., section 2.2).

The initial candidates are one-token landmarks for the element's own tag. A landmark refinement puts the tokens
before it into the landmark. A topology refinement puts another landmark before it: an ancestor's, or a label.
STALKER stops at the first perfect candidate; we keep the best of each behaviour and let unlabelled data rank them.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from pagelet.learning.candidates.landmarks import (
    LandmarkCandidate,
    is_search_word,
    label_landmarks,
    tag_landmarks,
    tags_between,
)
from pagelet.learning.evaluation import INSIDE, Evaluator, Matches
from pagelet.learning.weights import Signals, weigh
from pagelet.page.outline import ElementNode, TextNode
from pagelet.rules import Landmark, Rule, StartTag, Step, Wildcard, Words
from pagelet.rules.matcher import places

TRIED = 48  # Candidates run for each element, the likeliest first.
TRIED_ABOVE = 14  # And for an ancestor, which only leads the way.
KEPT = 12  # Behaviours kept for each element.
KEPT_ABOVE = 3  # Of those, how many its descendants build on.
NEAR_ANCESTORS = 4
FAR_ANCESTORS = 3
MOST_SKIPS = 4
LONGEST_LANDMARK = 8
LARGE = 12_000  # Bytes. Walking a larger element slows every extraction.


class StartRule(NamedTuple):
    """The first steps of a candidate, and where they lead."""

    rule: Rule
    signals: Signals
    weight: float
    landing: Matches


class Refinement(NamedTuple):
    """Steps that could extend a route."""

    steps: Rule
    signals: Signals


class Refiner:
    """Finds routes in the guiding example, which is the parent with this index, for the field with this name.

    A list has no name here.
    """

    def __init__(self, trials: Evaluator, guide: int, name: str) -> None:
        self.trials = trials
        self.guide = guide
        self.name = name
        self.parent = trials.parents[guide]
        self.origin = StartRule((), (), 0.0, trials.start)
        self._stems = [word[:5] for word in re.findall(r"[^\W\d_]{3,}", name.lower())]
        self._routes: dict[tuple[ElementNode, int], list[StartRule]] = {}
        self._offers: dict[ElementNode, list[LandmarkCandidate]] = {}
        self._places: dict[Landmark, list[int]] = {}

    def routes(self, node: ElementNode, tried: int = TRIED) -> list[StartRule]:
        """Routes to the element's content, the likeliest first."""
        if node is self.parent.node:
            return [self.origin]
        if (node, tried) not in self._routes:
            # From the top down, so that deep nesting needs no deep recursion.
            for one in reversed(list(node.lineage(self.parent.node))[1:]):
                if (one, TRIED_ABOVE) not in self._routes:
                    self._routes[one, TRIED_ABOVE] = self.best(self._plans(one), one, TRIED_ABOVE)
            self._routes[node, tried] = self.best(self._plans(node), node, tried)
        return self._routes[node, tried]

    def best(
        self, plans: Iterable[tuple[StartRule, Refinement]], lands_on: ElementNode | None = None, tried: int = TRIED
    ) -> list[StartRule]:
        """Try the likeliest plans, and keep the best of each behaviour."""
        fair = ((route, _named_once(route, hop)) for route, hop in plans)
        weighed = sorted(
            ((route.weight + weigh(hop.signals), route, hop) for route, hop in fair), key=lambda one: -one[0]
        )
        kept: dict[Matches, StartRule] = {}
        for weight, route, hop in weighed[:tried]:
            spans = self.trials.follow(route.landing, hop.steps, self.guide)
            if spans and (lands_on is None or spans[0].tag == lands_on.tag):
                landing = self.trials.land(route.landing, hop.steps)
                kept.setdefault(
                    landing, StartRule(route.rule + hop.steps, route.signals + hop.signals, weight, landing)
                )
                if len(kept) == KEPT * tried // TRIED:
                    break
        return list(kept.values())

    def offers(self, node: ElementNode) -> list[LandmarkCandidate]:
        if node not in self._offers:
            self._offers[node] = sorted(map(self._named, tag_landmarks(node)), key=lambda one: -weigh(one.signals))
        return self._offers[node]

    def openings(self, node: ElementNode) -> list[LandmarkCandidate]:
        """The element's tag refined by the tags that follow it at once."""
        inner = self.parent.outline.nodes_in(node.start, node.end)[:3]
        runs = self.parent.outline.runs_in(node.start, node.end)
        found = []
        for one in inner:
            if not runs or one.tag < runs[0].start:
                lead = tags_between(self.parent.page, node.tag, one.tag)
                found += [
                    LandmarkCandidate(lead + landmark, (*signals, "topology"))
                    for landmark, signals in self.offers(one)[:2]
                ]
        return found

    def labels(self, run: TextNode | None) -> list[LandmarkCandidate]:
        """A run that shows one of the example's values is data, and no label as a whole."""
        if run is None or is_search_word(self.parent.page, run):
            return []
        is_data = any(
            mark.text in run.text for _, mark in self.parent.example.marks() if len(mark.text) * 2 > len(run.text)
        )
        offers = label_landmarks(self.parent.page, run)
        return [self._named(offer) for offer in offers if not is_data or "part_of_run" in offer.signals]

    def _named(self, offer: LandmarkCandidate) -> LandmarkCandidate:
        token = offer.landmark[0]
        text = token.text if isinstance(token, Words) else token.value if isinstance(token, StartTag) else ""
        named = self.names_the_field(text) and not {"address_prefix", "numbered_value"} & set(offer.signals)
        return LandmarkCandidate(offer.landmark, (*offer.signals, "names_the_field")) if named else offer

    def names_the_field(self, text: str) -> bool:
        return any(stem in text.lower() for stem in self._stems)

    def _plans(self, node: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
        above = list(node.lineage(self.parent.node))[1:]
        far = [one for one in above[NEAR_ANCESTORS:] if one.classes or "id" in one.attributes][:FAR_ANCESTORS]
        for ancestor in (*above[:NEAR_ANCESTORS], *far, self.parent.node):
            hops = list(self.descents(ancestor, node))
            if ancestor is not self.parent.node:
                hops = [Refinement(hop.steps, (*hop.signals, *self._distance(ancestor, node))) for hop in hops]
            yield from product(self.routes(ancestor, TRIED_ABOVE)[:KEPT_ABOVE], hops)
        yield from ((self.origin, hop) for hop in self._by_label(node))

    def _distance(self, ancestor: ElementNode, node: ElementNode) -> Signals:
        return ("topology",) + ("long_walk",) * (node.tag - ancestor.start > LARGE)

    def descents(self, ancestor: ElementNode, node: ElementNode) -> Iterator[Refinement]:
        """Hops from an ancestor's content to the element's."""
        start, end = max(ancestor.start, self.parent.span.start), min(ancestor.end, self.parent.span.end)
        for landmark, signals in self.offers(node):
            found = self._places_of(landmark)
            before = bisect_left(found, node.tag) - bisect_left(found, start)
            after = bisect_left(found, end) - bisect_left(found, node.tag) - 1
            if before < MOST_SKIPS:
                order = ("counted",) * before if before else ("first_of_several",) * (after > 0)
                yield Refinement((Step("SkipTo", landmark),) * (before + 1) + (INSIDE,), signals + order)
            if before and not after:
                yield Refinement((Step("BackTo", landmark), INSIDE), (*signals, "backward"))
            if node.parent is ancestor:
                yield from self._as_child(node, LandmarkCandidate(landmark, signals), start, end)

    def _as_child(self, node: ElementNode, offer: LandmarkCandidate, start: int, end: int) -> Iterator[Refinement]:
        found = self._places_of(offer.landmark)
        alike = set(found[bisect_left(found, start) : bisect_left(found, end)])
        brood = node.parent.children if node.parent else []
        siblings = [one for one in brood if isinstance(one, ElementNode) and one.tag in alike]
        if node in siblings:
            index = siblings.index(node)
            kind = "cell" if node.name in ("td", "th") else "later_child" if index else "child"
            signals = (*offer.signals, kind, *["long_walk"] * (end - start > LARGE))
            several = ("first_of_several",) * (kind == "child" and len(siblings) > 1)
            yield Refinement((Step("Child", offer.landmark, index + 1),), signals + several)
            if index and len(siblings) - index <= MOST_SKIPS:
                yield Refinement((Step("Child", offer.landmark, index - len(siblings)),), (*signals, "backward"))

    def _places_of(self, landmark: Landmark) -> list[int]:
        """Where a one-tag landmark matches in the guide."""
        if landmark not in self._places:
            tag = landmark[0]
            if isinstance(tag, StartTag) and not tag.attribute:
                self._places[landmark] = self.parent.outline.named[tag.name]
            else:
                self._places[landmark] = places(landmark, self.parent.page, self.parent.span)
        return self._places[landmark]

    def _by_label(self, node: ElementNode) -> Iterator[Refinement]:
        inner = self.parent.outline.run_range(node.start, node.end)
        own = self.offers(node)
        bare: Landmark = (StartTag(node.name),)
        for anchor, end, signals in self.anchors_before(node.tag):
            between = tags_between(self.parent.page, end, node.tag)
            if len(between) <= LONGEST_LANDMARK:
                yield Refinement((Step("SkipTo", anchor + between + bare), INSIDE), (*signals, *adjacent(between)))
            for landmark, more in own[:2] if between else ():
                steps = (Step("SkipTo", (*anchor, Wildcard("Markup"), *landmark)), INSIDE)
                yield Refinement(steps, (*signals, *more, "adjacent_loosely"))
        for back in range(1, 4):
            for label, signals in self.labels(self.parent.run(inner.start - back)):
                for landmark, more in own[:2]:
                    yield Refinement(
                        (Step("SkipTo", label), Step("SkipTo", landmark), INSIDE),
                        (*signals, *more, *["unbounded"] * back),
                    )
        if node.end - node.start < LARGE:
            for anchor, signals in self._anchors_inside(node, inner):
                yield Refinement((Step("Around", anchor, node.name),), (*signals, "around"))

    def anchors_before(self, at: int) -> Iterator[tuple[Landmark, int, Signals]]:
        """Labels, icons and tags with no text between them and this offset, each with its end."""
        page, outline = self.parent.page, self.parent.outline
        run = self.parent.run(outline.run_range(at, at).start - 1)
        for label, signals in self.labels(run):
            # A table's last heading may move, and is no better than the table's own tags.
            if run and len(label) > 1 and (self.name or all(one.name != "th" for one in run.parent.lineage())):
                yield label[:1], run.end, signals
        floor = run.end if run else self.parent.span.start
        for icon in [one for one in outline.nodes_in(floor, at) if one.end < at][-2:]:
            for landmark, signals in self.offers(icon)[:3]:
                yield landmark, icon.start, (*signals, "icon")
        if run and len(closed := tags_between(page, run.end, at)[-1:]):
            yield closed, at, ("after_tag",)

    def _anchors_inside(self, node: ElementNode, inner: range) -> Iterator[LandmarkCandidate]:
        for index in dict.fromkeys((*inner[:2], *inner[-1:])):
            run = self.parent.run(index)
            if run and not self.name and not {"th", "caption"} & {one.name for one in run.parent.lineage(node)}:
                continue  # Text inside a list is one of its records', unless it heads a table.
            for label, signals in self.labels(run):
                yield LandmarkCandidate(label, signals + ("label_after",) * (index != inner.start))
        for icon in self.parent.outline.nodes_in(node.start, node.end)[:3]:
            if not self.parent.outline.run_range(icon.start, icon.end):
                for landmark, signals in self.offers(icon)[:3]:
                    yield LandmarkCandidate(landmark, (*signals, "icon"))


def _named_once(route: StartRule, hop: Refinement) -> Refinement:
    """Or a rule would gain by passing through every ancestor that has the field's name."""
    if "names_the_field" in hop.signals and "names_the_field" in route.signals:
        return Refinement(hop.steps, tuple(name for name in hop.signals if name != "names_the_field"))
    return hop


def adjacent(between: Landmark) -> Signals:
    """The signals of a landmark that spells out these tags between a label and its value."""
    return ("adjacent",) + ("long_landmark",) * (len(between) - 2)
