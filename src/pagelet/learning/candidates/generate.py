"""Whole candidate rules for one field: a route to an element, end rules inside it, and steps that read the text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.learning.candidates.end_rules import regions
from pagelet.learning.candidates.position_features import position_signals
from pagelet.learning.candidates.start_rules import Refinement, Refiner, StartRule
from pagelet.learning.candidates.text_rules import TEXT, value_steps
from pagelet.learning.evaluation import INSIDE, ValuesByParent
from pagelet.learning.examples import Annotation, Mark
from pagelet.learning.occurrences import Occurrence, occurrences
from pagelet.learning.weights import Signals, weigh
from pagelet.page.outline import ElementNode, TextNode, common_ancestor
from pagelet.rules import Rule, Span, StartTag, Step, Token, Words

MOST_OCCURRENCES = 7
MOST_LEVELS = 3  # Ancestors of a value that may stand for it.

_LINES = Refinement((Step("Split", (StartTag("br"),)),), ("lines",))


class CandidateRule(NamedTuple):
    rule: Rule
    signals: Signals
    column: ValuesByParent
    source: Occurrence


def candidate_rules(router: Refiner, label: Annotation) -> list[CandidateRule]:
    """Rules that give the label's values in the router's guiding example."""
    found = []
    for chain in _chains(router, label.marks or ()):
        drafts = _repeating(router, chain) if label.repeated else _single(router, chain[0])
        place = position_signals(router, chain[0])
        known: dict[tuple[tuple[Span, ...], Rule], list[Refinement]] = {}
        for route, opening in drafts:
            spans = route.landing.spans[router.guide]
            if (spans, opening) not in known:
                known[spans, opening] = value_steps(router, spans, opening, label)
            for hop in known[spans, opening]:
                column = router.trials.read(route.landing, hop.steps, label.repeated)
                own_words = ("own_words",) * _rests_on_own_words(router, route.rule + hop.steps, chain[0])
                unasked = ("unasked_value",) * min(3, len(column[router.guide]) - len(label.marks or ()))
                signals = route.signals + hop.signals + place + _reading_signals(router, route, hop.steps, chain)
                found.append(
                    CandidateRule(route.rule + hop.steps or (TEXT,), signals + own_words + unasked, column, chain[0])
                )
    return found


def _chains(router: Refiner, marks: Sequence[Mark]) -> list[list[Occurrence]]:
    """The likeliest places for the values: for each occurrence of the first, the next one of each of the others."""
    found = [sorted(occurrences(router.parent, mark), key=lambda one: one.start) for mark in marks]
    chains = []
    for first in found[0]:
        chain = [first]
        for later in found[1:]:
            start = chain[-1].start if chain[-1].partial else chain[-1].start + 1
            following = later[bisect_left(later, start, key=lambda one: one.start) :]
            if (one := next((one for one in following if one.reading == first.reading), None)) is None:
                break
            chain.append(one)
        else:
            chains.append(chain)

    def promise(chain: list[Occurrence]) -> float:
        near = list(chain[0].node.lineage(router.parent.node))[:3]
        landmark = max((weigh(router.offers(node)[0].signals) for node in near), default=0.0)
        before = router.labels(router.parent.run(chain[0].runs[0].index - 1)) if chain[0].runs else []
        label = max((weigh(offer.signals) for offer in before), default=landmark)
        scattered = (chain[-1].start - chain[0].start) / len(chain) / 2000
        place = weigh(position_signals(router, chain[0])) - 2 * _share_of_other_text(chain[0])
        return place + max(landmark, label) - scattered

    return sorted(chains[:200], key=promise, reverse=True)[:MOST_OCCURRENCES]


def _share_of_other_text(one: Occurrence) -> float:
    return min(1.0, len(one.runs[0].text) / 100) if one.runs and one.partial else 0.0


def _reading_signals(router: Refiner, route: StartRule, reading: Rule, chain: list[Occurrence]) -> Signals:
    """Signals of a route and its reading together."""
    first, last = chain[0], chain[-1]
    if not (first.runs and last.runs):
        return ("tests_its_own_value",) * _tests(route.rule, reading)
    span = route.landing.spans[router.guide][0]
    extra = len(router.parent.outline.run_range(span.start, span.end)) - (last.runs[1].index - first.runs[0].index + 1)
    cut = len(reading) > 1 and extra > 0
    return ("cut_over_runs",) * (cut + (cut and extra > 2)) + ("no_landmark",) * (not route.rule)


def _tests(rule: Rule, reading: Rule) -> bool:
    """Whether the last landmark asks how the very attribute that is read begins."""
    tag = rule[-1].landmark[-1] if rule and rule[-1].landmark and reading else None
    return isinstance(tag, StartTag) and tag.operator == "^=" and tag.attribute == reading[0].argument


def _rests_on_own_words(router: Refiner, rule: Rule, source: Occurrence) -> bool:
    """Words or numbered names that no other record has are this record's data, unless they are written as a label."""
    if not source.runs or len(router.trials.parents) <= 3:
        return False
    tokens = [token for step in rule for token in step.landmark]
    return any(router.trials.parents_with(token) <= 1 for token in tokens if _may_be_data(token))


def _may_be_data(token: Token) -> bool:
    if isinstance(token, Words):
        return any(map(str.isalpha, token.text)) and not token.text.endswith((":", "："))
    return isinstance(token, StartTag) and any(map(str.isdigit, token.value))


def _single(router: Refiner, one: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    if not one.runs:
        yield from _unseen(router, one)
        return
    for node in _containers(router, one.node):
        yield from regions(router, node, one)


def _unseen(router: Refiner, one: Occurrence) -> Iterator[tuple[StartRule, Rule]]:
    """An attribute needs no end rule. A script is known by what it holds, so each one is tried."""
    if one.reading[0].verb == "Attribute":
        for route in router.routes(one.node):
            rule = route.rule[:-1] if route.rule[-1:] == (INSIDE,) else route.rule
            yield route._replace(rule=rule), one.reading
            if _tests(rule, one.reading):
                bare = (*rule[:-1], replace(rule[-1], landmark=(*rule[-1].landmark[:-1], StartTag(one.node.name))))
                yield route._replace(rule=bare, landing=router.trials.land(router.trials.start, bare)), one.reading
        return
    lead = tuple(step for step in one.reading if step.verb == "SkipTo")
    hops = [Refinement((Step("Each", landmark), *lead), signals) for landmark, signals in router.offers(one.node)]
    for route in router.best((router.origin, hop) for hop in hops):
        yield route, one.reading[len(lead) :]


def _containers(router: Refiner, node: ElementNode) -> list[ElementNode]:
    """The element and its nearest ancestors. Those that add no text count as one."""
    lineage = [*node.lineage(router.parent.node), router.parent.node][: 2 * MOST_LEVELS]
    texts = [router.parent.outline.run_range(one.start, one.end) for one in lineage]
    return lineage[: max(MOST_LEVELS, texts.count(texts[0]) + 1)]


def _repeating(router: Refiner, chain: list[Occurrence]) -> Iterator[tuple[StartRule, Rule]]:
    """A region that holds all the values, with a list iteration rule; or a text to be split."""
    first, last = chain[0], chain[-1]
    whole = Occurrence(
        common_ancestor(first.node, last.node), first.runs and last.runs and (first.runs[0], last.runs[1])
    )
    if len(chain) == 1 or first.node is last.node or whole.runs:
        yield from _single(router, whole if whole.runs else first)
    if first.reading and first.reading[0].verb != "Attribute":
        return
    above = [*whole.node.lineage(router.parent.node), router.parent.node]
    for holder in dict.fromkeys((*above[: MOST_LEVELS + (len(chain) == 1)], router.parent.node)):
        bounded = [route for route, opening in regions(router, holder, whole) if not opening] if whole.runs else []
        starts = [*router.routes(holder), *(_as_region(route) for route in bounded)]
        for route in router.best(product(starts, _iterations(router, holder, first.node))):
            yield route, first.reading
        if whole.runs and first.node is last.node is holder and any(map(_is_break, holder.children)):
            yield from ((route, ()) for route in router.best(product(starts, [_LINES])))


def _as_region(route: StartRule) -> StartRule:
    """The list iteration rule will lead on to the values' own elements."""
    signals = tuple(name for name in route.signals if name != "own_element_unused")
    return route._replace(signals=signals, weight=weigh(signals))


def _is_break(child: ElementNode | TextNode) -> bool:
    return isinstance(child, ElementNode) and child.name == "br"


def _iterations(router: Refiner, holder: ElementNode, node: ElementNode) -> Iterator[Refinement]:
    for item in list(node.lineage(holder))[: MOST_LEVELS + 1]:
        descents = [] if item is node else list(router.descents(item, node))[:3]
        inward = [Refinement(hop.steps, (*hop.signals, "first_of_each")) for hop in descents] or [
            Refinement((), ())
        ] * (item is node)
        for (landmark, signals), hop in product(router.offers(item)[:5], inward):
            yield Refinement((Step("Each", landmark), *hop.steps), (*signals, *hop.signals, "each"))
            if item.parent is holder:
                yield Refinement(
                    (Step("EachChild", landmark), *hop.steps), (*signals, *hop.signals, "each", "each_child")
                )
