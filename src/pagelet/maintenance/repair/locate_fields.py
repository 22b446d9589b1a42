"""Finding a field by its profile alone: by its label, its markup and the look of its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rapidfuzz import fuzz

from pagelet.learning.examples import Mark
from pagelet.maintenance.repair.known_records import Sample
from pagelet.maintenance.verification.value_context import LONGEST_LABEL, ValueContext, classes_of, label_form
from pagelet.maintenance.verification.value_patterns import ValueModel, digest, pattern_of
from pagelet.page.outline import ElementNode
from pagelet.rules import Hit, Matcher, Rule, Span, parse
from pagelet.rules.matcher import parts
from pagelet.wrapper.profile import FieldProfile, PageProfile
from pagelet.wrapper.trace import CompiledNode

WEIGHTS = {
    # Of each value.
    "likeness": 3.0,
    "its rigid pattern": 1.5,
    "seen before": 4.0,
    "the template's text": -4.0,
    "its label": 4.0,
    "a similar label": 2.5,
    "another field's label": -4.0,
    "another label": -0.5,
    "its class": 3.0,
    "a similar class": 2.0,
    "its tag": 0.5,
    "its lead": 0.7,
    "its tail": 0.7,
    "another field's value": -4.0,
    # Of a whole column.
    "constant": -4.0,
    "too few": -5.0,
}
SURE = 3.5  # The least score of a column that is taken for the field.
MARGIN = 1.0  # By which it must beat every column with other values.
MOST_RUNS = 60  # In an element that may be a value.
SIMILAR = 80  # Of 100.

_NAME_WORDS = re.compile(r"[a-z]{3,}")


class ValueColumn(NamedTuple):
    """The values at one place of the template."""

    score: float
    hits: dict[Sample, list[Hit]]

    def marks(self, case: Sample) -> tuple[Mark, ...]:
        return tuple(mark_of(hit, case) for hit in self.hits[case])

    def differs_from(self, other: "ValueColumn") -> bool:
        """Two ways to the same place part company now and then, as after an absent value."""
        shared = [case for case in self.hits if case in other.hits]
        return 3 * sum(self.hits[case][0].value != other.hits[case][0].value for case in shared) > len(shared)


def mark_of(hit: Hit, case: Sample) -> Mark:
    """A mark at the run in which the value begins, or else at its tag."""
    runs = case.parent.outline.runs_in(hit.span.start, hit.span.end)
    begins = (run for run in runs if hit.value[:12] in run.text or hit.value.startswith(run.text))
    run = None if "://" in hit.value[:8] else next(begins, None)
    return Mark(hit.value, run.start if run else hit.span.tag if hit.span.tag >= 0 else None)


class FieldLocator:
    def __init__(self, node: CompiledNode, kind: PageProfile) -> None:
        self.node = node
        self.profile = kind.fields.get(node.path, FieldProfile(seen=0))
        self.expected = ValueModel(self.profile, node.is_link)
        self._own = {text for text in (self.profile.label, self.profile.heading) if text}
        self._others = {text for field in kind.fields.values() for text in (field.label, field.heading)} - self._own
        self._classes = {name for holder in self.profile.holders for name in classes_of(holder)}
        self._template = frozenset(kind.phrases.split())
        self._per_page = self.profile.filled / max(1, kind.seen)
        self._words = set(_NAME_WORDS.findall(node.path.rpartition(".")[2].lower()))
        # The old rules still know how to read a value once they are at its element.
        readings = {_reading(parse(rule)) for rule in node.definition.rules}
        readings |= set() if node.is_link else {()}
        self._readers = [Matcher(reading, node.wildcards) for reading in sorted(readings, key=str)]

    def readings(self, case: Sample) -> Iterator[tuple[ElementNode, int, list[Hit]]]:
        """All that could be read as the field: from each element, and from each run of text beside other things."""
        parent = case.parent
        places = [
            (node, Span(node.tag, node.start, node.end))
            for node in parent.nodes
            if node.name not in ("script", "style") and len(parent.outline.run_range(node.start, node.end)) <= MOST_RUNS
        ]
        places += [(run.parent, Span(-1, run.start, run.end)) for run in parent.runs if run.parent.children[1:]]
        for node, span in places:
            for number, reader in enumerate(self._readers):
                if hits := reader.hits(parent.page, span, self.node.repeated):
                    yield node, 2 * number + (span.tag < 0), hits

    def columns(
        self, cases: Sequence[Sample], taken: set[tuple[Sample, str]], *, many: bool = False
    ) -> list[ValueColumn]:
        """The likeliest first. `taken` are the other fields' values. With `many`, a parent has it in each record."""
        found: dict[object, dict[Sample, list[Hit]]] = defaultdict(dict)
        scores: dict[object, dict[Sample, float]] = defaultdict(dict)
        repeats = many or self.node.repeated
        for case in cases:
            for node, way, hits in self.readings(case):
                if self.expected.likeness(hits[0].value) < 0.3:
                    continue
                parent_span = Span(-1, max(0, hits[0].span.start - 2000), case.parent.span.end)
                around = case.surveyor.around(parent_span if many else case.parent.span, hits[0].span, hits[-1].span)
                score = self.score(hits[0].value, around)
                score += WEIGHTS["another field's value"] * ((case, hits[0].value) in taken)
                for key in self._places(case, node, way, around, repeats):
                    if case not in found[key]:
                        found[key][case], scores[key][case] = list(hits), score
                    elif repeats:
                        found[key][case] += hits
        columns = (self._column(found[key], list(scores[key].values()), len(cases), many) for key in found)
        return sorted(columns, key=lambda column: -column.score)

    def _places(self, case: Sample, node: ElementNode, way: int, around: ValueContext, repeats: bool) -> list[object]:
        """Ways to say that values of different parents stand at the same place."""
        lineage = list(node.lineage(case.parent.node))[:5]
        path = (way, around.holder, *((one.name, *one.classes[:1]) for one in lineage[1:]))
        if repeats:
            label = _list_label(case, lineage)
            return [(path, "under", around.heading), *([(path, "after", label)] if label else [])]
        order = tuple(_rank(one) for one in lineage[:2])
        label = around.heading or around.label
        return [(path, order), *([(way, around.holder, label)] if label else [])]

    def _column(self, hits: dict[Sample, list[Hit]], scores: list[float], cases: int, many: bool) -> ValueColumn:
        profile, score = self.profile, fmean(scores)
        values = [hit.value for own in hits.values() for hit in (own if many else own[:1])]
        was_varied = len(self.expected.vocabulary) > 1 or profile.filled == 1
        least = min(len(values), len(self.expected.vocabulary)) / 4
        score += WEIGHTS["constant"] * (was_varied and len(values) > 2 and len(set(values)) <= max(1, least))
        share = (
            len(values) / cases / min(8, self._per_page)
            if many
            else len(hits) / cases / (profile.filled / profile.seen)
        )
        return ValueColumn(score + WEIGHTS["too few"] * max(0, 0.9 - share), hits)

    def score(self, value: str, around: ValueContext) -> float:
        signals = Counter(self._signals(value, around))
        return sum(map(WEIGHTS.__getitem__, signals)) + WEIGHTS["likeness"] * self.expected.likeness(value)

    def _signals(self, value: str, around: ValueContext) -> Iterator[str]:
        profile = self.profile
        if self.expected.knows(value) and len(value) > 2:
            yield "seen before"
        elif digest(value.lower()) in self._template:
            yield "the template's text"
        if self.expected.is_rigid and "9" in (pattern := pattern_of(value)) and pattern in profile.patterns:
            yield "its rigid pattern"
        label = around.heading or around.label
        if not self._own.isdisjoint((around.heading, around.label)):
            yield "its label"
        elif label in self._others:
            yield "another field's label"
        elif 0 < len(label) <= LONGEST_LABEL and (around.heading or around.is_labelled):
            yield "a similar label" if self._is_similar(label) else "another label"
        classes = classes_of(around.holder)
        if self._classes.intersection(classes):
            yield "its class"
        elif self._words.intersection(_NAME_WORDS.findall(" ".join(classes))):
            yield "a similar class"
        if any(holder.partition(".")[0] == around.holder.partition(".")[0] for holder in profile.holders):
            yield "its tag"
        if around.lead in profile.leads:
            yield "its lead"
        if around.tail in profile.tails:
            yield "its tail"

    def _is_similar(self, label: str) -> bool:
        names = [*self._own, label_form(self.node.name)]
        return any(fuzz.token_set_ratio(label, name) >= SIMILAR for name in names)


def sure_column(columns: Sequence[ValueColumn]) -> ValueColumn | None:
    """The best, if it is good and no other comes near it."""
    if not columns or columns[0].score < SURE:
        return None
    best = columns[0]
    rivals = (one for one in columns[1:] if one.score > best.score - MARGIN)
    return None if any(rival.differs_from(best) and not _holds(rival, best) for rival in rivals) else best


def _holds(outer: ValueColumn, inner: ValueColumn) -> bool:
    """An element around the value, with a little more text, is no rival."""
    shared = [(outer.hits[case][0].value, hits[0].value) for case, hits in inner.hits.items() if case in outer.hits]
    return all(value in text for text, value in shared)


def _reading(rule: Rule) -> Rule:
    """Its steps from where text is read. Those that name markup would not outlast a redesign."""
    _, reading = parts(rule)
    return () if reading and reading[0].verb in ("Without", "Json", "Source") else reading


def _rank(node: ElementNode) -> int:
    """Among its siblings of the same name and classes."""
    siblings = node.parent.children if node.parent else []
    earlier = siblings[: siblings.index(node)] if 1 < len(siblings) <= 200 else []
    return sum(isinstance(one, ElementNode) and (one.name, one.classes) == (node.name, node.classes) for one in earlier)


def _list_label(case: Sample, lineage: list[ElementNode]) -> str:
    """The text before the first of an element's like siblings, or of its parent's."""
    for node in lineage[:2]:
        siblings = node.parent.children if node.parent else []
        twins = [one for one in siblings[:200] if isinstance(one, ElementNode) and one.name == node.name]
        if twins[1:] or node is lineage[:2][-1]:
            first = twins[0] if twins[1:] else lineage[0]
            run = case.parent.run(case.parent.outline.run_range(first.start, first.end).start - 1)
            return label_form(run.text)[:LONGEST_LABEL] if run else ""
    return ""
