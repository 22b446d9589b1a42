"""Learns the link that leads to a record's own page, for records that have no field behind it."""

from contextlib import suppress

from pagelet.errors import LearningError
from pagelet.learning.covering import cover
from pagelet.learning.evaluate_rules import Evaluator
from pagelet.learning.example_similarity import ExampleSimilarity
from pagelet.learning.examples import Annotation, Example, Mark
from pagelet.learning.hierarchy import LearnedLevel
from pagelet.learning.parent_spans import Parent
from pagelet.rules import written
from pagelet.teaching.detail_links import candidate_links
from pagelet.wrapper.stored_struct import Disjunction

DISTINCT = 0.8  # The share of the records that must have a link which no other has.


def own_link_rules(records: LearnedLevel) -> Disjunction:
    """No rule unless most records have a link of their own. A link to an author or a category is shared."""
    for seed in [item for item in records.parents if item.example.marks()][:1]:
        for link in candidate_links(seed, [mark.text for _, mark in seed.example.marks()])[:2]:
            example = seed.example.plus(Example({"link": Annotation((Mark(link.url, link.node.tag),))}))
            items = [
                Parent(item.outline, item.span, example if item is seed else Example()) for item in records.parents
            ]
            with suppress(LearningError):
                covering = cover("link", False, Evaluator(items, {}), ExampleSimilarity(items))
                if len({hits[0].value for hits in covering.column if hits}) >= DISTINCT * len(items):
                    return tuple(map(written, covering.rules))
    return ()
