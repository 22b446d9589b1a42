"""Hierarchical induction (Kovalev et al., section 2.2): each node of the catalog is learned inside its parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import ceil

from msgspec.structs import replace

from pagelet.errors import LearningError
from pagelet.learning.covering import Covering, cover
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.example_similarity import ExampleSimilarity
from pagelet.learning.examples import Example
from pagelet.learning.list_rules import ListCovering, cover_list
from pagelet.learning.parent_spans import Parent
from pagelet.learning.ranking import OtherFieldSpans
from pagelet.learning.shapes.context_rules import contexts, cover_in_context
from pagelet.learning.shapes.non_records import stricter_rule, unwanted_items
from pagelet.learning.shapes.self_checks import is_last, misfits, same_columns
from pagelet.learning.weights import score
from pagelet.page.data.nodes import path_of
from pagelet.rules import Span, parse, written
from pagelet.wrapper.catalog import Chain, Element, Fanout, List, Node
from pagelet.wrapper.trace_spans import LINK

MAX_UNLABELLED_ITEMS = 80
FANOUT = "_link "
"""A fanout's link is learned as a field whose name is this and a number."""


@dataclass
class LearnedLevel:
    """The learned children of one node, by name, with the parents and coverings that they came from."""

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
        """This level and all levels below it."""
        yield self
        for _, inner in self.lists.values():
            yield from inner.levels()


def by_name(nodes: Sequence[Node]) -> dict[str, Element | List | Fanout]:
    """The nodes that are read on one page, inside one parent."""
    named: dict[str, Element | List | Fanout] = {}
    for node in (child for top in nodes for child in (top.children if isinstance(top, Chain) else (top,))):
        if isinstance(node, Fanout):
            named[f"{FANOUT}{sum(name.startswith(FANOUT) for name in named)}"] = node
        elif not isinstance(node, Chain):
            named[node.name] = node
    return named


def learn_level(
    parents: Sequence[Parent], wildcards: Mapping[str, str], base: Sequence[Node] = (), every: Sequence[Parent] = ()
) -> LearnedLevel:
    """Learns the children of one node. `base` has the nodes of an earlier round, or of the user's own catalog.

    If `parents` are a sample of a list's items, `every` has them all.
    """
    evaluator, similarity = Evaluator(parents, wildcards), ExampleSimilarity(parents)
    level, known = LearnedLevel(parents), by_name(base)
    examples = [parent.example for parent in parents]
    learners: dict[str, Callable[..., Covering]] = {}
    given = dict.fromkeys(name for example in examples for name in example.labels)
    rules = {name: list(map(parse, known[name].rules)) if name in known else [] for name in given}
    outside = contexts(rules, evaluator, every)
    for name in dict.fromkeys([*known, *(name for example in examples for name in example.names)]):
        node = known.get(name)
        if isinstance(node, List) or any(name in example.lists for example in examples):
            _learn_checked_list(node if isinstance(node, List) else List(name=name, children=()), evaluator, level)
            continue
        node = node or (Fanout(children=()) if name.startswith(FANOUT) else Element(name=name))
        repeated = any(example.labels[name].repeated for example in examples if name in example.labels)
        if isinstance(node, Element):
            node = replace(node, repeated=(repeated := repeated or node.repeated))
        learners[name] = partial(cover, name, repeated, evaluator, similarity, list(map(parse, node.rules)))
        if context := outside.get(name):
            learners[name] = partial(cover_in_context, name, repeated, evaluator, context)
            node = replace(node, heading_level=context.level) if isinstance(node, Element) else node
        try:
            level.columns[name], level.nodes[name] = learners[name](), node
        except LearningError as error:
            error.field = name
            raise
    _resolve_overlaps(level, learners)
    for name, covering in level.columns.items():
        level.nodes[name] = replace(level.nodes[name], rules=tuple(map(written, covering.rules)))
    return level


def _resolve_overlaps(level: LearnedLevel, learners: Mapping[str, Callable[..., Covering]]) -> None:
    """Where two fields extract the same span, learns again the one that has the best alternative rule."""

    def other_spans(name: str) -> OtherFieldSpans:
        others = (
            covering.column
            for other, covering in level.columns.items()
            if other != name and not other.startswith(FANOUT)
        )
        return OtherFieldSpans(level.parents, others)

    def gain(name: str) -> float:
        taken, rivals = other_spans(name), level.columns[name].rivals
        if not rivals or not score(taken.signals(rivals[0].column)):
            return 0.0
        scores = [rival.score + score(taken.signals(rival.column)) for rival in rivals]
        return max(scores) - scores[0]

    # Of two fields with equal examples, the one named first keeps the earlier occurrence.
    waiting = [name for name in reversed(level.columns) if not name.startswith(FANOUT)]
    while waiting:
        gains = {name: gain(name) for name in waiting}
        if gains[name := max(gains, key=lambda name: round(gains[name], 1))] <= 0:
            return
        level.columns[name] = learners[name](other_spans(name))
        waiting = [other for other in waiting if other != name and gains[other] > 0]


def _learn_checked_list(node: List, evaluator: Evaluator, level: LearnedLevel) -> None:
    """Examples with no field in common may be parts of one record, as clicks are before the list is known.

    They are joined if one of them heads a group of the others, or if apart they give one column twice.
    """
    parents = [Parent(old.outline, old.span, old.example.with_joined_items(node.name)) for old in evaluator.parents]
    if all(joined.example == given.example for joined, given in zip(parents, evaluator.parents, strict=True)):
        _learn_list(node, evaluator, level)
        return
    joined_level = LearnedLevel(parents)
    with suppress(LearningError):
        _learn_list(node, Evaluator(parents, evaluator.wildcards), joined_level)
    covering, records = joined_level.lists[node.name] if joined_level.nodes else (None, None)
    if not (covering and covering.groups.headings):
        _learn_list(node, evaluator, level)
        apart = level.lists[node.name][1]
        columns = {name: column for name, column in apart.columns.items() if not name.startswith(FANOUT)}
        if not records or len(records.parents) <= len(parents) or not same_columns(columns, apart.parents):
            return
    level.nodes[node.name], level.lists[node.name] = joined_level.nodes[node.name], joined_level.lists[node.name]


def _learn_list(node: List, evaluator: Evaluator, level: LearnedLevel) -> None:
    covering, parents = cover_list(node.name, evaluator, list(map(parse, node.rules))), evaluator.parents
    unwanted = unwanted_items(node.name, covering, parents)
    covering.chosen = [iteration.without(unwanted) for iteration in covering.chosen]
    covering.rivals = [iteration.without(unwanted) for iteration in covering.rivals]
    sample = _items(covering, parents)
    # An item that is built unlike the examples is kept if it has their fields, so its cells must be found too.
    found = {item for iteration in covering.chosen for item in iteration.spans(True) | iteration.spans(False)}
    every = [Parent(parents[index].outline, span) for index, span in found - unwanted]
    inner = learn_level(sample, evaluator.wildcards, node.children, every)
    level.lists[node.name] = covering, inner
    # Without an example, a banner cannot be told from a record. JSON and XML have no banners.
    if any(iteration.owners for iteration in covering.chosen) and not any(path_of(item.node) for item in sample[:1]):
        usual = _usual(inner)
        node = replace(node, usual=usual, quorum=max(1, ceil(len(usual) / 2)))
        fields = [[evaluator.matcher(rule) for rule in inner.columns[name].rules] for name in usual]

        def passes(index: int, span: Span) -> bool:
            found = (any(matcher.value(parents[index].page, span) for matcher in rules) for rules in fields)
            return sum(found) >= node.quorum or not fields

        covering.chosen = [
            stricter_rule(iteration, covering.rivals, passes, unwanted, evaluator) for iteration in covering.chosen
        ]
        kept = (item for iteration in covering.chosen for item in iteration.spans(records=False) if passes(*item))
        covering.unlike = [Parent(parents[index].outline, span) for index, span in sorted(kept)]
        _refuse_if_not_empty(node.name, covering, parents, passes)
    level.nodes[node.name] = replace(node, rules=tuple(written(iteration.rule) for iteration in covering.chosen))


def _refuse_if_not_empty(
    name: str, covering: ListCovering, parents: Sequence[Parent], passes: Callable[[int, Span], bool]
) -> None:
    for iteration in covering.chosen:
        for index, parent in enumerate(parents):
            for span, _ in iteration.items[index] if parent.example.says_empty(name) else ():
                if passes(index, span):
                    text = " ".join(run.text for run in parent.outline.runs_in(span.start, span.end))
                    raise LearningError(
                        f"an example on {parent.page.name} has no {name}, but nothing tells {text[:60]!r} there "
                        f"from the {name} of the other examples. Correct that example, or leave {name} out of it."
                    )


def _items(covering: ListCovering, parents: Sequence[Parent]) -> list[Parent]:
    """The example items with an even sample of the other records, in page order."""
    examples: dict[tuple[int, Span], Example] = {}
    others: dict[tuple[int, Span], None] = {}
    for iteration in covering.chosen:
        for location, span in iteration.owners.items():
            earlier = examples.get((location.index, span))
            examples[location.index, span] = earlier.plus(location.example) if earlier else location.example
        for index, items in enumerate(iteration.items):
            others |= {(index, span): None for span, record_score in items if record_score.is_record}
    rest = [key for key in others if key not in examples]
    sample = rest[:: ceil(len(rest) / MAX_UNLABELLED_ITEMS) or 1]
    keys = sorted((*examples, *sample), key=lambda key: (key[0], key[1].start))
    return [Parent(parents[index].outline, span, examples.get((index, span), Example())) for index, span in keys]


def _usual(level: LearnedLevel) -> tuple[str, ...]:
    """The fields that every sampled record has, headings aside. A link and its text count as one field."""
    # An item at an end of the list that lacks most fields is a link to more, or a heading.
    ends = {index for index in range(len(level.parents)) if not index or is_last(level.parents, index)}
    left_out = {index for index, share in misfits(level.columns, level.parents).items() if share > 0.5} & ends
    by_place: dict[object, str] = {}
    for name, covering in level.columns.items():
        column = [hits for index, hits in enumerate(covering.column) if index not in left_out]
        if all(column) and name != LINK and isinstance(node := level.nodes[name], Element) and not node.heading_level:
            first = next(parent for index, parent in enumerate(level.parents) if index not in left_out)
            by_place.setdefault(first.outline.node_at(column[0][0].span.tag) or name, name)
    return tuple(by_place.values())
