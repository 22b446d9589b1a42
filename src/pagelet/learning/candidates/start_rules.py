"""Candidate start rules for one element, by STALKER's two refinements (Kovalev et al., section 2.2).

The initial candidates are one-token landmarks for the element's own tag. A landmark refinement adds the preceding
tokens to a landmark. A topology refinement adds another landmark before it: an ancestor's, or a label. STALKER stops at
the first perfect disjunct. Here the best candidate for each distinct set of matches is kept, to be ranked later.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from pagelet.learning.candidates.landmarks import (
    LONGEST_VALUE,
    LandmarkCandidate,
    is_search_word,
    label_landmarks,
    label_with_colon,
    tag_landmarks,
    tags_between,
)
from pagelet.learning.evaluate_rules import INSIDE, Evaluator, Matches
from pagelet.learning.weights import Signals, weigh
from pagelet.page.element_tree import ElementNode, TextNode, common_ancestor
from pagelet.page.semantics import COLONS, ends_with_colon
from pagelet.rules import Landmark, Rule, StartTag, Step, Wildcard, Words
from pagelet.rules.matcher import landmark_offsets

TRIED = 48  # Candidates run for each element, the likeliest first.
TRIED_PER_ANCESTOR = 14  # Candidates run for each of its ancestors.
KEPT = 12  # Candidates with distinct matches that are kept for each element.
KEPT_PER_ANCESTOR = 3  # Of those, how many its descendants build on.
NEAR_ANCESTORS = 4
FAR_ANCESTORS = 3
MAX_SKIPS = 4
LONGEST_LANDMARK = 8
LARGE = 12_000  # Bytes. Walking a larger element slows every extraction.
_HIGHLIGHTS = frozenset((StartTag(name),) for name in ("b", "strong", "em", "i", "mark", "font", "span"))


class StartRule(NamedTuple):
    """The first steps of a candidate, and the spans that they match."""

    rule: Rule
    signals: Signals
    weight: float
    matches: Matches


class Refinement(NamedTuple):
    """Steps that could extend a start rule."""

    steps: Rule
    signals: Signals


class Refiner:
    """Generates start rules in the seed example, which is the parent with the index `seed`.

    `name` is the field's name, and is empty for a list.
    """

    def __init__(self, evaluator: Evaluator, seed: int, name: str) -> None:
        self.evaluator = evaluator
        self.seed = seed
        self.name = name
        self.parent = evaluator.parents[seed]
        self.origin = StartRule((), (), 0.0, evaluator.start)
        self._stems = [word[:5] for word in re.findall(r"[^\W\d_]{3,}", name.lower())]
        self._start_rules: dict[tuple[ElementNode, int], list[StartRule]] = {}
        self._landmarks: dict[ElementNode, list[LandmarkCandidate]] = {}
        self._places: dict[Landmark, list[int]] = {}

    def start_rules(self, node: ElementNode, tried: int = TRIED) -> list[StartRule]:
        """Start rules for the element's content, likeliest first."""
        if node is self.parent.node:
            return [self.origin]
        if (node, tried) not in self._start_rules:
            if self.parent.node not in node.lineage():  # Misnested tags have put the value outside its record.
                return []
            # From the top down, so that deep nesting needs no deep recursion.
            for ancestor in reversed(list(node.lineage(self.parent.node))[1:]):
                if (ancestor, TRIED_PER_ANCESTOR) not in self._start_rules:
                    self._start_rules[ancestor, TRIED_PER_ANCESTOR] = self.best(
                        self._refinements(ancestor), ancestor, TRIED_PER_ANCESTOR
                    )
            self._start_rules[node, tried] = self.best(self._refinements(node), node, tried)
        return self._start_rules[node, tried]

    def best(
        self, extensions: Iterable[tuple[StartRule, Refinement]], target: ElementNode | None = None, tried: int = TRIED
    ) -> list[StartRule]:
        """Runs the likeliest refinements, and keeps the best for each distinct set of matches."""
        deduplicated = ((base, _named_once(base, refinement)) for base, refinement in extensions)
        weighed = sorted(
            ((base.weight + weigh(refinement.signals), base, refinement) for base, refinement in deduplicated),
            key=lambda entry: -entry[0],
        )
        kept: dict[Matches, StartRule] = {}
        for weight, base, refinement in weighed[:tried]:
            spans = self.evaluator.follow(base.matches, refinement.steps, self.seed)
            if spans and (target is None or spans[0].tag == target.tag):
                matches = self.evaluator.land(base.matches, refinement.steps)
                kept.setdefault(
                    matches, StartRule(base.rule + refinement.steps, base.signals + refinement.signals, weight, matches)
                )
                if len(kept) == KEPT * tried // TRIED:
                    break
        return list(kept.values())

    def landmarks(self, node: ElementNode) -> list[LandmarkCandidate]:
        if node not in self._landmarks:
            self._landmarks[node] = sorted(
                map(self.named, tag_landmarks(node)), key=lambda candidate: -weigh(candidate.signals)
            )
        return self._landmarks[node]

    def openings(self, node: ElementNode) -> list[LandmarkCandidate]:
        """Landmark refinements of the element's tag by the tags that directly follow it."""
        inner = self.parent.outline.nodes_in(node.start, node.end)[:3]
        runs = self.parent.outline.runs_in(node.start, node.end)
        found = []
        for element in inner:
            if not runs or element.tag < runs[0].start:
                lead = tags_between(self.parent.page, node.tag, element.tag)
                found += [
                    LandmarkCandidate(lead + landmark, (*signals, "topology"))
                    for landmark, signals in self.landmarks(element)[:2]
                ]
        return found

    def labels(self, run: TextNode | None) -> list[LandmarkCandidate]:
        """A text's label landmarks. If it shows an example's value, only a part of it can be a label."""
        if run is None or is_search_word(self.parent.page, run):
            return []
        if run.text in COLONS and (words := self.parent.run(run.index - 1)):
            return list(map(self.named, label_with_colon(self.parent.page, words, run)))
        is_data = any(
            mark.text in run.text for _, mark in self.parent.example.marks() if len(mark.text) * 2 > len(run.text)
        )
        landmarks = label_landmarks(self.parent.page, run)
        return [self.named(candidate) for candidate in landmarks if not is_data or "part_of_run" in candidate.signals]

    def named(self, candidate: LandmarkCandidate) -> LandmarkCandidate:
        token = candidate.landmark[0]
        text = token.text if isinstance(token, Words) else token.value if isinstance(token, StartTag) else ""
        named = self.names_the_field(text) and not {"address_prefix", "numbered_value"} & set(candidate.signals)
        more = ("names_the_field", *["label_names_the_field"] * isinstance(token, Words))
        return LandmarkCandidate(candidate.landmark, candidate.signals + more) if named else candidate

    def names_the_field(self, text: str) -> bool:
        return any(stem in text.lower() for stem in self._stems)

    def _refinements(self, node: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
        """Every refinement that may lead to the element, with the start rule that it extends."""
        yield from self._topology_refinements_by_ancestor(node)
        for refine in (self.landmark_refinements, self._topology_refinements_by_label, self._by_inner_anchor):
            yield from ((self.origin, refinement) for refinement in refine(node))

    def _topology_refinements_by_ancestor(self, node: ElementNode) -> Iterator[tuple[StartRule, Refinement]]:
        """Puts an ancestor's start rule before the element's own landmark. The parent's is empty."""
        above = list(node.lineage(self.parent.node))[1:]
        named = (ancestor for ancestor in above[NEAR_ANCESTORS:] if ancestor.classes or "id" in ancestor.attributes)
        far = islice(named, FAR_ANCESTORS)
        for ancestor in (*above[:NEAR_ANCESTORS], *far, self.parent.node):
            refinements = list(self.descents(ancestor, node))
            if ancestor is not self.parent.node:
                distance = ("topology",) + ("long_walk",) * (node.tag - ancestor.start > LARGE)
                refinements = [Refinement(steps, signals + distance) for steps, signals in refinements]
            yield from product(self.start_rules(ancestor, TRIED_PER_ANCESTOR)[:KEPT_PER_ANCESTOR], refinements)

    def descents(self, ancestor: ElementNode, node: ElementNode) -> Iterator[Refinement]:
        """Steps from an ancestor's content to the element's."""
        start, end = max(ancestor.start, self.parent.span.start), min(ancestor.end, self.parent.span.end)
        for landmark, signals in self.landmarks(node):
            found = self._places_of(landmark)
            before = bisect_left(found, node.tag) - bisect_left(found, start)
            after = bisect_left(found, end) - bisect_left(found, node.tag) - 1
            passed = self._prose_in(start, node.tag, landmark)
            if before < MAX_SKIPS:
                order = ("counted",) * before if before else ("first_of_several",) * (after > 0)
                order += ("passes_prose",) * bool(passed)
                yield Refinement((Step("SkipTo", landmark),) * (before + 1) + (INSIDE,), signals + order)
            if not after and (before or (passed and not self._prose_in(node.end, end, landmark))):
                order = ("backward",) if before else ("last_after_prose",)
                yield Refinement((Step("BackTo", landmark), INSIDE), signals + order)
            if node.parent is ancestor:
                beside = ("passes_prose",) * any(run.parent is ancestor for run in passed)
                yield from self._as_child(node, LandmarkCandidate(landmark, signals + beside), start, end)

    def _prose_in(self, start: int, end: int, landmark: Landmark) -> list[TextNode]:
        """The texts that differ between records, if a search term highlighted there would match the landmark."""
        runs = self.parent.outline.runs_in(start, end) if self.name and landmark in _HIGHLIGHTS else []
        others = [parent for parent in self.evaluator.parents[:4] if parent is not self.parent]
        worded = (run for run in runs[-20:] if any(map(str.isalpha, run.text)))
        return [run for run in worded if any(run.text not in other.texts for other in others)]

    def _as_child(self, node: ElementNode, candidate: LandmarkCandidate, start: int, end: int) -> Iterator[Refinement]:
        found = self._places_of(candidate.landmark)
        alike = set(found[bisect_left(found, start) : bisect_left(found, end)])
        children = node.parent.children if node.parent else []
        siblings = [element for element in children if isinstance(element, ElementNode) and element.tag in alike]
        if node in siblings:
            index = siblings.index(node)
            kind = "cell" if node.name in ("td", "th") else "later_child" if index else "child"
            signals = (*candidate.signals, kind, *["long_walk"] * (end - start > LARGE))
            several = ("first_of_several",) * (kind == "child" and len(siblings) > 1)
            several += ("counted",) * (kind == "later_child") * min(2, index // MAX_SKIPS)
            yield Refinement((Step("Child", candidate.landmark, index + 1),), signals + several)
            if siblings[1:] and len(siblings) - index <= MAX_SKIPS:
                yield Refinement((Step("Child", candidate.landmark, index - len(siblings)),), (*signals, "backward"))

    def _places_of(self, landmark: Landmark) -> list[int]:
        """Where a one-tag landmark matches in the seed example."""
        if landmark not in self._places:
            tag = landmark[0]
            if isinstance(tag, StartTag) and not tag.attribute:
                self._places[landmark] = self.parent.outline.named[tag.name]
            else:
                self._places[landmark] = landmark_offsets(landmark, self.parent.page, self.parent.span)
        return self._places[landmark]

    def landmark_refinements(self, node: ElementNode) -> Iterator[Refinement]:
        """Extends the element's landmark backwards to a label, icon or tag."""
        own_landmarks = self.landmarks(node)
        bare: Landmark = (StartTag(node.name),)
        for anchor, end, signals in self.anchors_before(node.tag):
            between = tags_between(self.parent.page, end, node.tag)
            if len(between) <= LONGEST_LANDMARK:
                yield Refinement((Step("SkipTo", anchor + between + bare), INSIDE), (*signals, *adjacent(between)))
            for landmark, more in own_landmarks[:2] if between else ():
                steps = (Step("SkipTo", (*anchor, Wildcard("Markup"), *landmark)), INSIDE)
                yield Refinement(steps, (*signals, *more, "adjacent_loosely"))

    def _topology_refinements_by_label(self, node: ElementNode) -> Iterator[Refinement]:
        """Puts one of the preceding texts before the element's landmark, as a landmark of its own."""
        inner = self.parent.outline.run_range(node.start, node.end)
        own_landmarks = self.landmarks(node)
        for back in range(1, 4):
            run = self.parent.run(inner.start - back)
            # A unit such as a currency is a poor landmark, since it is missing wherever its own value is.
            in_a_value = any(run and mark.text == run.text for _, mark in self.parent.example.marks())
            for label, signals in self.labels(run):
                for landmark, more in own_landmarks[:2]:
                    yield Refinement(
                        (Step("SkipTo", label), Step("SkipTo", landmark), INSIDE),
                        (*signals, *more, *["unbounded"] * back, *["label_in_another_value"] * in_a_value),
                    )

    def _by_inner_anchor(self, node: ElementNode) -> Iterator[Refinement]:
        """Finds the element by a label or icon inside it. STALKER has no such refinement."""
        if node.end - node.start < LARGE:
            inner = self.parent.outline.run_range(node.start, node.end)
            for anchor, signals in self._anchors_inside(node, inner):
                yield Refinement((Step("Around", anchor, node.name),), (*signals, "around"))
            # A caption below its value has an element of its own, which is passed over if its tag begins the landmark.
            caption = self.parent.run(inner[-1]) if self.name and len(inner) == 2 else None
            if caption and caption.parent is not node and caption.parent.name == node.name:
                for label, signals in self.labels(caption)[:1]:
                    step = Step("Around", (StartTag(node.name), *label), node.name)
                    yield Refinement((step,), (*signals, "label_after"))

    def anchors_before(self, at: int) -> Iterator[tuple[Landmark, int, Signals]]:
        """Labels, icons and tags with no text between them and this offset, each with its end."""
        page, outline = self.parent.page, self.parent.outline
        run = self.parent.run(outline.run_range(at, at).start - 1)
        for label, signals in self.labels(run):
            # A table's last heading may move, so it is no better than the table's own tags.
            is_heading = run and not self.name and any(element.name == "th" for element in run.parent.lineage())
            if run and "part_of_run" not in signals and not is_heading:
                signals += ("caption_of_another_value",) * self._is_a_caption_before(run, at)
                yield label if isinstance(label[-1], Words) else label[:-1], run.end, signals
        start = run.end if run else self.parent.span.start
        for icon in [element for element in outline.nodes_in(start, at) if element.end < at][-2:]:
            yield from ((landmark, icon.start, signals) for landmark, signals in self._icon_landmarks(icon))
        if run and len(closed := tags_between(page, run.end, at)[-1:]):
            yield closed, at, ("after_tag",)

    def _is_a_caption_before(self, run: TextNode, at: int) -> bool:
        """Whether the text shares a box with only the text before it, and that box ends before the offset."""
        before = self.parent.run(run.index - 1)
        box = common_ancestor(before.parent, run.parent) if before and not ends_with_colon(run.text) else None
        return box is not None and box.end < at and len(self.parent.outline.run_range(box.start, box.end)) == 2

    def _anchors_inside(self, node: ElementNode, inner: range) -> Iterator[LandmarkCandidate]:
        for index in dict.fromkeys((*inner[:2], *inner[-1:])):
            run = self.parent.run(index)
            if run and not self.name and all(above.name not in ("th", "caption") for above in run.parent.lineage(node)):
                continue  # Text inside a list belongs to a record, unless it is a table heading.
            for label, signals in self.labels(run):
                yield LandmarkCandidate(label, signals + ("label_after",) * (index != inner.start))
        for icon in self.parent.outline.nodes_in(node.start, node.end)[:3]:
            if not self.parent.outline.run_range(icon.start, icon.end):
                yield from self._icon_landmarks(icon)

    def _icon_landmarks(self, icon: ElementNode) -> list[LandmarkCandidate]:
        """The best landmarks of an icon. A class of all icons finds the next one where this one is absent."""
        found = []
        if icon.name == "img" and 0 < len(source := icon.attributes.get("src", "").strip()) <= LONGEST_VALUE:
            found.append(LandmarkCandidate((StartTag("img", "src", "=", source),), ("icon", "semantic")))
        for landmark, signals in self.landmarks(icon):
            word = landmark[0].value if isinstance(landmark[0], StartTag) else ""
            is_stem = any(other.startswith(f"{word}-") for other in icon.classes)
            others = map(self.parent.outline.node_at, self._places_of(landmark) if "class" in signals else ())
            is_shared = is_stem or any(other and other.classes != icon.classes for other in others)
            signals = tuple(name for name in signals if name != "state_class")  # A modifier says which icon it is.
            found.append(LandmarkCandidate(landmark, (*signals, "icon", *["class_of_other_icons"] * is_shared)))
        return sorted(found, key=lambda candidate: -weigh(candidate.signals))[:3]


def _named_once(start_rule: StartRule, refinement: Refinement) -> Refinement:
    """Counts the field's name once, so that a rule gains nothing by passing several ancestors that have it."""
    if "names_the_field" in refinement.signals and "names_the_field" in start_rule.signals:
        return Refinement(refinement.steps, tuple(name for name in refinement.signals if name != "names_the_field"))
    return refinement


def adjacent(between: Landmark) -> Signals:
    """The signals of a landmark that spells out these tags between a label and its value."""
    return ("adjacent",) + ("long_landmark",) * (len(between) - 2)
