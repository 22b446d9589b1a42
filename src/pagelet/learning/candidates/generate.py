"""Generates a field's candidate rules: a start rule, end rules inside its element, and steps that read the text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.learning.candidates.data_paths import path_rules
from pagelet.learning.candidates.position_signals import position_signals
from pagelet.learning.candidates.start_rules import Refinement, Refiner, StartRule
from pagelet.learning.candidates.text_rules import pattern_tests, value_steps
from pagelet.learning.candidates.within_element_rules import is_line_break, regions
from pagelet.learning.evaluate_rules import INSIDE, TEXT, ValuesByParent
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.occurrences import occurrences
from pagelet.learning.parent_spans import Occurrence
from pagelet.learning.value_features import like_siblings
from pagelet.learning.weights import Signals, weigh
from pagelet.page.data.nodes import path_of
from pagelet.page.element_tree import ElementNode, common_ancestor
from pagelet.page.semantics import ends_with_colon
from pagelet.page.text import markup_text
from pagelet.rules import Rule, Span, StartTag, Step, Token, Wildcard, Words

MAX_OCCURRENCES = 7
MAX_LEVELS = 3  # Ancestors of a value that may stand for it.

_LINES = Refinement((Step("Split", (StartTag("br"),)),), ("lines",))


class CandidateRule(NamedTuple):
    rule: Rule
    signals: Signals
    column: ValuesByParent
    source: Occurrence


def candidate_rules(refiner: Refiner, annotation: Annotation) -> list[CandidateRule]:
    """Rules that extract the annotated values from the refiner's seed example."""
    found = []
    sequences = _occurrence_sequences(refiner, annotation.marks or ())
    in_data = [sequence for sequence in sequences if path_of(sequence[0].node) and not sequence[0].partial]
    for sequence in in_data or sequences:
        if path_of(sequence[0].node):
            drafts, place = path_rules(refiner, sequence, annotation.repeated), Signals()
        else:
            is_listed = annotation.repeated and not _is_by_path(sequence[0])
            drafts = _repeating(refiner, sequence) if is_listed else _single(refiner, sequence[0])
            place = position_signals(refiner, sequence[0])
        known: dict[tuple[tuple[Span, ...], Rule], list[Refinement]] = {}
        for start_rule, opening in drafts:
            spans = start_rule.matches.spans[refiner.seed]
            if (spans, opening) not in known:
                known[spans, opening] = value_steps(refiner, spans, opening, annotation)
            for refinement in known[spans, opening]:
                column = refiner.evaluator.read(start_rule.matches, refinement.steps, annotation.repeated)
                rule = start_rule.rule + refinement.steps
                own_words = ("own_words",) * _uses_record_data(refiner, rule, sequence[0])
                unasked = ("unasked_value",) * min(3, len(column[refiner.seed]) - len(annotation.marks or ()))
                reading = _reading_signals(refiner, start_rule, refinement.steps, sequence)
                signals = start_rule.signals + refinement.signals + place + reading + own_words + unasked
                found.append(CandidateRule(rule or (TEXT,), signals, column, sequence[0]))
    return found


def _occurrence_sequences(refiner: Refiner, marks: Sequence[Mark]) -> list[list[Occurrence]]:
    """The likeliest occurrences of the values: each one of the first value, followed by the next of each other."""
    found = [sorted(occurrences(refiner.parent, mark), key=lambda occurrence: occurrence.start) for mark in marks]
    sequences = []
    for first in found[0]:
        sequence = [first]
        for later in found[1:]:
            start = sequence[-1].start if sequence[-1].partial or _is_by_path(first) else sequence[-1].start + 1
            following = later[bisect_left(later, start, key=lambda occurrence: occurrence.start) :]
            match = next((occurrence for occurrence in following if occurrence.reading == first.reading), None)
            if match is None:
                break
            sequence.append(match)
        else:
            sequences.append(sequence)

    def score(sequence: list[Occurrence]) -> float:
        near = list(sequence[0].node.lineage(refiner.parent.node))[:3]
        landmark = max((weigh(refiner.landmarks(node)[0].signals) for node in near), default=0.0)
        before = refiner.labels(refiner.parent.run(sequence[0].runs[0].index - 1)) if sequence[0].runs else []
        label = max((weigh(candidate.signals) for candidate in before), default=landmark)
        scattered = (sequence[-1].start - sequence[0].start) / len(sequence) / 2000
        place = weigh(position_signals(refiner, sequence[0])) - 2 * _share_of_other_text(sequence[0])
        return place + max(landmark, label) - scattered

    return sorted(sequences[:200], key=score, reverse=True)[:MAX_OCCURRENCES]


def _is_by_path(occurrence: Occurrence) -> bool:
    return any(step.verb in ("Payload", "Lookup") for step in occurrence.reading)


def _share_of_other_text(occurrence: Occurrence) -> float:
    if not occurrence.runs or not occurrence.partial or occurrence.label:
        return 0.0
    return min(1.0, len(occurrence.runs[0].text) / 100)


def _reading_signals(refiner: Refiner, start_rule: StartRule, reading: Rule, sequence: list[Occurrence]) -> Signals:
    """Signals that depend on both the start rule and the reading steps."""
    first, last = sequence[0], sequence[-1]
    if not (first.runs and last.runs):
        return ("tests_its_own_value",) * _tests_read_attribute(start_rule.rule, reading)
    span = start_rule.matches.spans[refiner.seed][0]
    extra = len(refiner.parent.outline.run_range(span.start, span.end)) - (last.runs[1].index - first.runs[0].index + 1)
    cut = len(reading) > 1 and extra > 0
    return ("cut_over_runs",) * (cut + (cut and extra > 2)) + ("no_landmark",) * (not start_rule.rule)


def _tests_read_attribute(rule: Rule, reading: Rule) -> bool:
    """Whether the last landmark tests a prefix of the same attribute that the rule reads."""
    tag = rule[-1].landmark[-1] if rule and rule[-1].landmark and reading else None
    return isinstance(tag, StartTag) and tag.operator == "^=" and tag.attribute == reading[0].argument


def _uses_record_data(refiner: Refiner, rule: Rule, source: Occurrence) -> bool:
    """Whether a landmark has words or a numbered name that few other records have, and so is probably data."""
    if not source.runs or path_of(source.node) or len(refiner.evaluator.parents) <= 3:
        return False
    tokens = [token for step in rule for token in step.landmark]
    values = {word for _, mark in refiner.parent.example.marks() for word in (mark.text, *mark.text.split()[:1])}
    parents = refiner.evaluator.parents
    half, pages = len(parents) // 2, len({parent.page for parent in parents})
    few = pages if pages < half else 1  # An item's numbered name comes again on each page.
    return any(
        refiner.evaluator.parents_with(token) <= (half if isinstance(token, Words) and token.text in values else few)
        for token in filter(_may_be_data, tokens)
    )


def _may_be_data(token: Token) -> bool:
    if isinstance(token, Words):
        return any(map(str.isalpha, token.text)) and not ends_with_colon(token.text)
    return isinstance(token, StartTag) and any(map(str.isdigit, token.value))


def _single(refiner: Refiner, occurrence: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    if not occurrence.runs:
        yield from _from_markup(refiner, occurrence)
        return
    for node in _containers(refiner, occurrence.node):
        yield from regions(refiner, node, occurrence)
    yield from _by_pattern(refiner, occurrence)


def _by_pattern(refiner: Refiner, occurrence: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    """Picks one of several like siblings by the pattern of its text, since its position shifts if one is absent."""
    node, parent = occurrence.node, occurrence.node.parent
    if parent is None or node is refiner.parent.node or node.name in ("td", "th"):
        return
    tests = pattern_tests(markup_text(node.page.data[node.start : node.end]), refiner.evaluator.wildcards)
    if like_siblings(node)[1:] and tests:
        each = (
            Refinement((Step("EachChild", landmark), *test), (*signals, "by_pattern"))
            for (landmark, signals), test in product(refiner.landmarks(node)[:1], tests)
        )
        yield from ((start_rule, ()) for start_rule in refiner.best(product(refiner.start_rules(parent)[:3], each)))


def _from_markup(refiner: Refiner, occurrence: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    """Rules for a value outside the visible text. An attribute needs no end rule, and every script is tried."""
    if occurrence.reading[0].verb == "Payload":
        yield refiner.origin, occurrence.reading
        return
    if occurrence.reading[0].verb == "Text" and _is_by_path(occurrence):
        yield from ((start_rule, occurrence.reading) for start_rule in refiner.start_rules(occurrence.node))
        return
    if occurrence.reading[0].verb == "Attribute":
        for start_rule in refiner.start_rules(occurrence.node):
            rule = start_rule.rule[:-1] if start_rule.rule[-1:] == (INSIDE,) else start_rule.rule
            yield start_rule._replace(rule=rule), occurrence.reading
            if _tests_read_attribute(rule, occurrence.reading):
                landmark = (*rule[-1].landmark[:-1], StartTag(occurrence.node.name))
                bare = (*rule[:-1], replace(rule[-1], landmark=landmark))
                matches = refiner.evaluator.land(refiner.evaluator.start, bare)
                yield start_rule._replace(rule=bare, matches=matches), occurrence.reading
        return
    lead = tuple(step for step in occurrence.reading if step.verb == "SkipTo")
    refinements = [
        Refinement((Step("Each", landmark), *lead), signals) for landmark, signals in refiner.landmarks(occurrence.node)
    ]
    for start_rule in refiner.best((refiner.origin, refinement) for refinement in refinements):
        yield start_rule, occurrence.reading[len(lead) :]


def _containers(refiner: Refiner, node: ElementNode) -> list[ElementNode]:
    """The element and its nearest ancestors. Those that add no text count as one."""
    ancestors = [*node.lineage(refiner.parent.node), refiner.parent.node][: 2 * MAX_LEVELS]
    texts = [refiner.parent.outline.run_range(ancestor.start, ancestor.end) for ancestor in ancestors]
    return ancestors[: max(MAX_LEVELS, texts.count(texts[0]) + 1)]


def _repeating(refiner: Refiner, sequence: list[Occurrence]) -> Iterator[tuple[StartRule, Rule]]:
    """Rules for a repeated field: a region with a list iteration rule, or a text to be split."""
    first, last = sequence[0], sequence[-1]
    whole = Occurrence(
        common_ancestor(first.node, last.node), first.runs and last.runs and (first.runs[0], last.runs[1])
    )
    if len(sequence) == 1 or first.node is last.node or whole.runs:
        yield from _single(refiner, whole if whole.runs else first)
    if first.reading and first.reading[0].verb != "Attribute":
        return
    above = [*whole.node.lineage(refiner.parent.node), refiner.parent.node]
    for container in dict.fromkeys((*above[: MAX_LEVELS + (len(sequence) == 1)], refiner.parent.node)):
        within = regions(refiner, container, whole, exactly=True) if whole.runs else ()
        bounded = [_as_region(start_rule) for start_rule, opening in within if not opening]
        starts = [*refiner.start_rules(container), *bounded]
        iterations = [*_iterations(refiner, container, first.node), *_after_each_label(refiner, sequence)]
        for start_rule in refiner.best(product(starts, iterations)):
            yield start_rule, first.reading
        if whole.runs and first.node is last.node is container and any(map(is_line_break, container.children)):
            yield from ((start_rule, ()) for start_rule in refiner.best(product(starts, [_LINES])))


def _as_region(start_rule: StartRule) -> StartRule:
    """Drops the penalty for skipping the value's element, which the list iteration rule will reach."""
    signals = tuple(name for name in start_rule.signals if name != "own_element_unused")
    return start_rule._replace(signals=signals, weight=weigh(signals))


def _after_each_label(refiner: Refiner, sequence: list[Occurrence]) -> Iterator[Refinement]:
    """For values that each have the label again, among like rows with other labels."""
    before = [refiner.parent.run(place.runs[0].index - 1) for place in sequence if place.runs]
    if len(before) > 1 and len({run and run.text for run in before}) == 1:
        for steps, signals in refiner.landmark_refinements(sequence[0].node):
            if "label" in signals:
                yield Refinement((Step("Each", steps[0].landmark),), (*signals, "each"))


def _iterations(refiner: Refiner, container: ElementNode, node: ElementNode) -> Iterator[Refinement]:
    for item in list(node.lineage(container))[: MAX_LEVELS + 1]:
        inward = [Refinement((), ())]
        if item is not node:
            descents = islice(refiner.descents(item, node), 3)
            inward = [Refinement(steps, (*signals, "first_of_each")) for steps, signals in descents]
        if node.children[1:] and not isinstance(node.children[0], ElementNode):  # A note may follow each value.
            stop = Step("StopAt", (Wildcard("HtmlTag"),))
            inward += [Refinement((*steps, stop), (*signals, "stop_at_any_tag")) for steps, signals in inward]
        for (landmark, signals), (steps, more) in product(refiner.landmarks(item)[:5], inward):
            yield Refinement((Step("Each", landmark), *steps), (*signals, *more, "each"))
