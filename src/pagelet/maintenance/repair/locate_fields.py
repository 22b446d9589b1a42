"""Locates a field by its profile alone: by its label, its markup and the pattern of its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rapidfuzz import fuzz

from pagelet.learning.examples import Mark
from pagelet.maintenance.repair.known_records import Sample
from pagelet.maintenance.verification.nesting import LIKE_NESTING, nesting_similarity
from pagelet.maintenance.verification.value_context import LONGEST_LABEL, ValueContext, classes_of, label_form
from pagelet.maintenance.verification.value_patterns import ValueModel, digest, pattern_of
from pagelet.page.element_tree import ElementNode
from pagelet.page.semantics import ends_with_colon
from pagelet.rules import Hit, Matcher, Rule, Span, parse
from pagelet.rules.matcher import split_rule
from pagelet.wrapper.profile import FieldProfile, PageProfile
from pagelet.wrapper.trace_spans import CompiledNode

WEIGHTS = {
    # Of each value.
    "similarity": 3.0,
    "its nesting": 6.0,
    "its rigid pattern": 1.5,
    "seen before": 4.0,
    "the template's text": -4.0,
    "a label itself": -4.0,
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
MARGIN = 1.0  # The score by which it must beat every column with other values.
MAX_RUNS = 60  # The most text nodes in an element that may be a value.
SIMILAR = 80  # The least fuzzy match score, out of 100, of a similar label.

_NAME_WORDS = re.compile(r"[a-z]{3,}")


class ValueColumn(NamedTuple):
    """The values at one position in the template."""

    score: float
    hits: dict[Sample, list[Hit]]
    is_identified: bool  # More than the pattern of its values says that it is the field's.

    def marks(self, sample: Sample) -> tuple[Mark, ...]:
        return tuple(mark_of(hit, sample) for hit in self.hits[sample])

    def differs_from(self, other: "ValueColumn") -> bool:
        """Two columns for the same position may differ occasionally, as after an absent value."""
        shared = [sample for sample in self.hits if sample in other.hits]
        return 3 * sum(self.hits[sample][0].value != other.hits[sample][0].value for sample in shared) > len(shared)


def mark_of(hit: Hit, sample: Sample) -> Mark:
    """A mark at the run in which the value begins, or else at its tag."""
    runs = sample.parent.outline.runs_in(hit.span.start, hit.span.end)
    begins = (run for run in runs if hit.value[:12] in run.text or hit.value.startswith(run.text))
    run = None if "://" in hit.value[:8] else next(begins, None)
    return Mark(hit.value, run.start if run else hit.span.tag if hit.span.tag >= 0 else None)


class FieldLocator:
    def __init__(self, node: CompiledNode, page_profile: PageProfile) -> None:
        self.node = node
        self.profile = page_profile.fields.get(node.path, FieldProfile(seen=0))
        self.expected = ValueModel(self.profile, node.is_link)
        self._own_labels = {text for text in (self.profile.label, self.profile.heading) if text}
        self._other_labels = {
            text for field in page_profile.fields.values() for text in (field.label, field.heading)
        } - self._own_labels
        self._classes = {name for tag in self.profile.holders for name in classes_of(tag)}
        self._template = frozenset(page_profile.phrases.split())
        self._per_page = self.profile.filled / max(1, page_profile.seen)
        self._words = set(_NAME_WORDS.findall(node.path.rpartition(".")[2].lower()))
        # The old rules' reading steps still apply once the value's element is found.
        readings = {_reading_steps(parse(rule)) for rule in node.definition.rules}
        readings |= set() if node.is_link else {()}
        self._readers = [Matcher(reading, node.wildcards) for reading in sorted(readings, key=str)]

    def readings(self, sample: Sample) -> Iterator[tuple[ElementNode, int, list[Hit]]]:
        """Every candidate value: read from each element, and from each text node that has siblings."""
        parent = sample.parent
        spans = [
            (node, Span.of_element(node))
            for node in parent.nodes
            if node.name not in ("script", "style") and len(parent.outline.run_range(node.start, node.end)) <= MAX_RUNS
        ]
        spans += [(run.parent, Span(-1, run.start, run.end)) for run in parent.runs if run.parent.children[1:]]
        for node, span in spans:
            for number, reader in enumerate(self._readers):
                if hits := reader.hits(parent.page, span, self.node.repeated):
                    yield node, 2 * number + (span.tag < 0), hits

    def columns(self, samples: Sequence[Sample], *, many: bool = False) -> list[ValueColumn]:
        """The likeliest first. With `many`, a parent has the field in each of its records."""
        found: dict[object, dict[Sample, list[Hit]]] = defaultdict(dict)
        scores: dict[object, dict[Sample, float]] = defaultdict(dict)
        identified = Counter[object]()
        repeats = many or self.node.repeated
        for sample in samples:
            for node, method, hits in self.readings(sample):
                if self.expected.similarity(hits[0].value) < 0.3:
                    continue
                parent_span = Span(-1, max(0, hits[0].span.start - 2000), sample.parent.span.end)
                context = sample.context_reader.context_of(
                    parent_span if many else sample.parent.span, hits[0].span, hits[-1].span
                )
                nesting = 0 if many else self.nesting_score(sample, hits[0].span, context)
                score = self.score(hits[0].value, context) + nesting
                is_identified = _identifies(set(self._signals(hits[0].value, context)), nesting)
                if self.expected.knows(hits[0].value) and self.is_unusual(sample, hits[0]):
                    score -= WEIGHTS["seen before"]
                score += WEIGHTS["another field's value"] * sample.is_taken(hits[0], self.node.path)
                for key in self._position_keys(sample, node, method, context, repeats):
                    if sample not in found[key]:
                        found[key][sample], scores[key][sample] = list(hits), score
                        identified[key] += is_identified
                    elif repeats:
                        found[key][sample] += hits
        columns = (
            ValueColumn(
                self._column_score(hits, scores[key], len(samples), many), hits, 2 * identified[key] > len(hits)
            )
            for key, hits in found.items()
        )
        return sorted(columns, key=lambda column: -column.score)

    def nesting_fit(self, sample: Sample, span: Span) -> float:
        """1 for the field's own nesting, 0 for a chance likeness or an unknown nesting, and less for none."""
        if not self.profile.nestings:
            return 0
        similarity = nesting_similarity(sample.nesting.around(span), self.profile.nestings)
        return (similarity - LIKE_NESTING) / (1 - LIKE_NESTING)

    def nesting_score(self, sample: Sample, span: Span, context: ValueContext) -> float:
        """Where a field is absent, its neighbour may take its place. So the label must agree, and rarity counts."""
        profile = self.profile
        if (profile.label and profile.label not in context.before) or context.heading != (profile.heading or ""):
            return 0
        return WEIGHTS["its nesting"] * max(0, self.nesting_fit(sample, span)) * profile.filled / max(1, profile.seen)

    def is_unusual(self, sample: Sample, hit: Hit) -> bool:
        return sample.display_of(hit.span, hit.value).is_unusual(self.profile)

    def _position_keys(
        self, sample: Sample, node: ElementNode, method: int, context: ValueContext, repeats: bool
    ) -> list[object]:
        """Keys that are equal for values at the same position in different parents."""
        ancestors = list(node.lineage(sample.parent.node))[:5]
        path = (method, context.container, *((ancestor.name, *ancestor.classes[:1]) for ancestor in ancestors[1:]))
        if repeats:
            labels = (_list_label(sample, ancestors[:depth]) for depth in (2, 1))
            return [
                (path, "under", context.heading),
                *((path, "after", label) for label in dict.fromkeys(labels) if label),
            ]
        order = tuple(_rank(ancestor) for ancestor in ancestors[:2])
        label = context.heading or context.label
        return [(path, order), *([(method, context.container, label)] if label else [])]

    def _column_score(
        self, hits: dict[Sample, list[Hit]], scores: dict[Sample, float], samples: int, many: bool
    ) -> float:
        profile, score = self.profile, fmean(scores.values())
        values = [hit.value for sample_hits in hits.values() for hit in (sample_hits if many else sample_hits[:1])]
        was_varied = len(self.expected.vocabulary) > 1 or profile.filled == 1
        least = min(len(values), len(self.expected.vocabulary)) / 4
        score += WEIGHTS["constant"] * (was_varied and len(values) > 2 and len(set(values)) <= max(1, least))
        share = (
            len(values) / samples / min(8, self._per_page)
            if many
            else len(hits) / samples / (profile.filled / profile.seen)
        )
        return score + WEIGHTS["too few"] * max(0, 0.9 - share)

    def score(self, value: str, context: ValueContext) -> float:
        signals = Counter(self._signals(value, context))
        return sum(map(WEIGHTS.__getitem__, signals)) + WEIGHTS["similarity"] * self.expected.similarity(value)

    def _signals(self, value: str, context: ValueContext) -> Iterator[str]:
        profile = self.profile
        if self.expected.knows(value) and len(value) > 2:
            yield "seen before"
        elif digest(value.lower()) in self._template:
            yield "the template's text"
        if ends_with_colon(value) and not any(map(ends_with_colon, profile.patterns)):
            yield "a label itself"
        if self.expected.is_rigid and "9" in (pattern := pattern_of(value)) and pattern in profile.patterns:
            yield "its rigid pattern"
        label = context.heading or context.label
        if not self._own_labels.isdisjoint((context.heading, context.label)):
            yield "its label"
        elif label in self._other_labels:
            yield "another field's label"
        elif 0 < len(label) <= LONGEST_LABEL and (context.heading or context.is_labelled):
            yield "a similar label" if self._is_similar(label) else "another label"
        classes = classes_of(context.container)
        if self._classes.intersection(classes):
            yield "its class"
        elif self._words.intersection(_NAME_WORDS.findall(" ".join(classes))):
            yield "a similar class"
        if any(tag.partition(".")[0] == context.container.partition(".")[0] for tag in profile.holders):
            yield "its tag"
        if context.lead in profile.leads:
            yield "its lead"
        if context.tail in profile.tails:
            yield "its tail"

    def _is_similar(self, label: str) -> bool:
        names = [*self._own_labels, label_form(self.node.name)]
        return any(fuzz.token_set_ratio(label, name) >= SIMILAR for name in names)


def _identifies(signals: set[str], nesting_score: float) -> bool:
    if signals & {"another label", "another field's label"}:
        return False
    named = {"its label", "a similar label", "its class", "a similar class", "seen before"}
    return bool(signals & named) or nesting_score > WEIGHTS["its nesting"] / 2


def sure_column(columns: Sequence[ValueColumn], least: float = SURE, margin: float = MARGIN) -> ValueColumn | None:
    """The best column, if it scores well and no different column comes near it."""
    if not columns or columns[0].score < least:
        return None
    best = columns[0]
    rivals = (column for column in columns[1:] if column.score > best.score - margin)
    return None if any(rival.differs_from(best) and not _contains(rival, best) for rival in rivals) else best


def _contains(outer: ValueColumn, inner: ValueColumn) -> bool:
    """Whether `outer` is just an element around the values of `inner`, and so does not compete with it."""
    shared = [
        (outer.hits[sample][0].value, hits[0].value) for sample, hits in inner.hits.items() if sample in outer.hits
    ]
    return all(value in text for text, value in shared)


def _reading_steps(rule: Rule) -> Rule:
    """The rule's reading steps, unless they name markup, which would not survive a redesign."""
    _, reading = split_rule(rule)
    return () if reading and reading[0].verb in ("Without", "Json", "Source") else reading


def _rank(node: ElementNode) -> int:
    """The element's index among its siblings of the same name and classes."""
    siblings = node.parent.children if node.parent else []
    earlier = siblings[: siblings.index(node)] if 1 < len(siblings) <= 200 else []
    return sum(
        isinstance(other, ElementNode) and (other.name, other.classes) == (node.name, node.classes) for other in earlier
    )


def _list_label(sample: Sample, ancestors: list[ElementNode]) -> str:
    """The text before the first of an element's like siblings, or of its parent's."""
    for node in ancestors[:2]:
        siblings = node.parent.children if node.parent else []
        same_name = [other for other in siblings[:200] if isinstance(other, ElementNode) and other.name == node.name]
        if same_name[1:] or node is ancestors[:2][-1]:
            first = same_name[0] if same_name[1:] else ancestors[0]
            run = sample.parent.run(sample.parent.outline.run_range(first.start, first.end).start - 1)
            return label_form(run.text)[:LONGEST_LABEL] if run else ""
    return ""
