"""Hierarchical induction (Kovalev et al., section 2.2): each node of the catalog is learned inside its parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil

from msgspec.structs import replace

from pagelet.learning.covering import Covering, cover
from pagelet.learning.evaluation import Evaluator
from pagelet.learning.examples import Example
from pagelet.learning.list_rules import IterationRule, ListCovering, cover_list
from pagelet.learning.parents import Parent
from pagelet.learning.ranking import OtherFieldSpans
from pagelet.learning.value_features import ExampleSimilarity
from pagelet.learning.weights import WEIGHTS
from pagelet.rules import Span, parse, written
from pagelet.wrapper.catalog import Chain, Element, Fanout, List, Node

MOST_UNLABELLED_ITEMS = 80
FANOUT = "_link "
"""A fanout's link is learned as a field whose name is this and a number."""


@dataclass
class LearnedLevel:
    """The children of one node, by name, with what was seen while learning them."""

    parents: Sequence[Parent]
    nodes: dict[str, Element | List | Fanout] = field(default_factory=dict)
    columns: dict[str, Covering] = field(default_factory=dict)
    lists: dict[str, tuple[ListCovering, LearnedLevel]] = field(default_factory=dict)

    def children(self) -> tuple[Node, ...]:
        return tuple(
            replace(node, children=self.lists[name][1].children()) if name in self.lists else node
            for name, node in self.nodes.items()
        )

    def levels(self) -> Iterator[LearnedLevel]:
        """This one and all below it."""
        yield self
        for _, inner in self.lists.values():
            yield from inner.levels()


def by_name(nodes: Sequence[Node]) -> dict[str, Element | List | Fanout]:
    """The nodes that are read on one page, inside one parent."""
    named: dict[str, Element | List | Fanout] = {}
    for node in (one for top in nodes for one in (top.children if isinstance(top, Chain) else (top,))):
        if isinstance(node, Fanout):
            named[f"{FANOUT}{sum(name.startswith(FANOUT) for name in named)}"] = node
        elif not isinstance(node, Chain):
            named[node.name] = node
    return named


def learn_level(parents: Sequence[Parent], wildcards: Mapping[str, str], base: Sequence[Node] = ()) -> LearnedLevel:
    """`base` has the nodes of an earlier round, or of a catalog that the user spelled out."""
    trials, likeness = Evaluator(parents, wildcards), ExampleSimilarity(parents)
    level, known = LearnedLevel(parents), by_name(base)
    examples = [parent.example for parent in parents]
    lessons: dict[str, Callable[..., Covering]] = {}
    for name in dict.fromkeys([*known, *(name for example in examples for name in example.names)]):
        node = known.get(name)
        if isinstance(node, List) or any(name in example.lists for example in examples):
            _learn_list(node if isinstance(node, List) else List(name=name, children=()), trials, level)
            continue
        node = node or (Fanout(children=()) if name.startswith(FANOUT) else Element(name=name))
        repeated = any(example.labels[name].repeated for example in examples if name in example.labels)
        if isinstance(node, Element):
            node = replace(node, repeated=(repeated := repeated or node.repeated))
        lessons[name] = partial(cover, name, repeated, trials, likeness, list(map(parse, node.rules)))
        level.columns[name], level.nodes[name] = lessons[name](), node
    _settle_claims(level, lessons)
    for name, covering in level.columns.items():
        level.nodes[name] = replace(level.nodes[name], rules=tuple(map(written, covering.rules)))
    return level


def _settle_claims(level: LearnedLevel, lessons: Mapping[str, Callable[..., Covering]]) -> None:
    """Where fields read the same thing, learn again the one that has the best rule to turn to."""

    def claims_against(name: str) -> OtherFieldSpans:
        others = (one.column for other, one in level.columns.items() if other != name and not other.startswith(FANOUT))
        return OtherFieldSpans(level.parents, others)

    def gain(name: str) -> float:
        claims, rivals = claims_against(name), level.columns[name].rivals
        if not rivals or not claims.share(rivals[0].column):
            return 0.0
        scores = [one.score + WEIGHTS["anothers_value"] * claims.share(one.column) for one in rivals]
        return max(scores) - scores[0]

    # Of two fields with equal examples, the one named first keeps the place that comes first.
    waiting = [name for name in reversed(level.columns) if not name.startswith(FANOUT)]
    while waiting:
        gains = {name: gain(name) for name in waiting}
        if gains[name := max(gains, key=lambda name: round(gains[name], 1))] <= 0:
            return
        level.columns[name] = lessons[name](claims_against(name))
        waiting = [other for other in waiting if other != name and gains[other] > 0]


def _learn_list(node: List, trials: Evaluator, level: LearnedLevel) -> None:
    covering = cover_list(node.name, trials, list(map(parse, node.rules)))
    inner = learn_level(_items(covering, trials.parents), trials.wildcards, node.children)
    level.lists[node.name] = covering, inner
    if any(one.owners for one in covering.chosen):  # With no example, a banner cannot be told from a record.
        usual = _usual(inner)
        node = replace(node, usual=usual, quorum=max(1, ceil(len(usual) / 2)))
        covering.chosen = [_without_look_alikes(one, covering.rivals, node, inner, trials) for one in covering.chosen]
    level.nodes[node.name] = replace(node, rules=tuple(written(one.rule) for one in covering.chosen))


def _without_look_alikes(
    chosen: IterationRule, rivals: list[IterationRule], node: List, inner: LearnedLevel, trials: Evaluator
) -> IterationRule:
    """Most strangers lack the usual fields. For one that has them, as a table's heading may, take a stricter rule."""
    fields = [[trials.matcher(rule) for rule in inner.columns[name].rules] for name in node.usual]
    passing = {
        (index, span)
        for index, span in chosen.spans(records=False)
        if sum(any(one.value(trials.parents[index].page, span) for one in rules) for rules in fields) >= node.quorum
    }
    records = chosen.spans(records=True)
    stricter = (one for one in rivals if one.spans(records=True) == records and not passing & one.spans(records=False))
    return next(stricter, chosen) if passing else chosen


def _items(covering: ListCovering, parents: Sequence[Parent]) -> list[Parent]:
    """The example items and an even sample of the other records, in page order."""
    examples: dict[tuple[int, Span], Example] = {}
    others: dict[tuple[int, Span], None] = {}
    for iteration in covering.chosen:
        for sighting, span in iteration.owners.items():
            earlier = examples.get((sighting.index, span))
            examples[sighting.index, span] = earlier.plus(sighting.example) if earlier else sighting.example
        for index, items in enumerate(iteration.items):
            others |= {(index, span): None for span, verdict in items if verdict.is_record}
    rest = [key for key in others if key not in examples]
    sample = rest[:: ceil(len(rest) / MOST_UNLABELLED_ITEMS) or 1]
    keys = sorted((*examples, *sample), key=lambda key: (key[0], key[1].start))
    return [Parent(parents[index].outline, span, examples.get((index, span), Example())) for index, span in keys]


def _usual(level: LearnedLevel) -> tuple[str, ...]:
    """The fields that every record seen has. A link and its text are one piece of evidence, not two."""
    by_place: dict[int, str] = {}
    for name, covering in level.columns.items():
        if all(covering.column) and not name.startswith(FANOUT):
            by_place.setdefault(covering.column[0][0].span.start, name)
    return tuple(by_place.values())
