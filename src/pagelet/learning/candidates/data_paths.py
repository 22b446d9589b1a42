"""Generates rules for JSON and XML. A value there has an exact path, so no other landmark is tried."""

from collections.abc import Iterator, Sequence

from pagelet.learning.candidates.start_rules import Refiner, StartRule
from pagelet.learning.evaluate_rules import INSIDE
from pagelet.learning.parent_spans import Occurrence
from pagelet.learning.weights import Signals, weigh
from pagelet.page.data.nodes import is_item, path_of, scalar_of
from pagelet.page.data.structure import last_key
from pagelet.page.element_tree import ElementNode, TextNode
from pagelet.rules import EndTag, Rule, StartTag, Step, Words

LONGEST_NAME = 40  # Characters in a value that says what its neighbour is.


def path_rules(refiner: Refiner, sequence: Sequence[Occurrence], repeated: bool) -> Iterator[tuple[StartRule, Rule]]:
    """Start rules for the values' path, each with the steps that begin to read them."""
    node, reading = sequence[0].node, sequence[0].reading
    if any(path_of(place.node) != path_of(node) for place in sequence):
        return
    above = list(node.lineage(refiner.parent.node))
    signals = ("exact_path", *("longer_path",) * len(above), *("key_like_field",) * _is_named(refiner.name, node))
    listed = [(item, item.parent) for item in above if item.parent and _is_in_a_list(item)]
    if repeated or not any(path_of(item).endswith("[]") for item, _ in listed):
        steps = (Step("Each", (_tag(node),)),) if repeated else _to(node) if above else ()
        yield _start_rule(refiner, steps, (*signals, *("first_in_array",) * (len(listed) * (not repeated)))), reading
    for item, _ in listed[:1]:
        inward = _to(node) if item is not node else ()
        for test in _names_beside(refiner, item, node):
            yield _start_rule(refiner, (Step("Each", (_tag(item),)), test, *inward), signals), reading
    if listed and not repeated:
        steps = ()
        for item, array in reversed(listed):
            steps += _to(array) if array in above and not _is_in_a_list(array) else ()
            steps += (Step("Child", (StartTag("*"),), array.children.index(item) + 1),)
        steps += _to(node) if listed[0][0] is not node else ()
        yield _start_rule(refiner, steps, (*signals, "first_in_array", "array_position")), reading


def item_rule(refiner: Refiner, core: ElementNode) -> StartRule:
    """The list iteration rule for the innermost item around the example's values."""
    objects = [node for node in core.lineage(refiner.parent.node) if node.name == "div" and path_of(node)]
    item = next(filter(is_item, objects), objects[0] if objects and not _is_in_a_list(core) else core)
    every = _start_rule(refiner, (Step("Each", (_tag(item),)),), ())
    # Lists of other things may have the same path, as in a cache of queries. Their items have mostly other keys.
    own, outline = _keys(item), refiner.parent.outline
    others = [node for node in outline.nodes if node.parent is not item.parent and path_of(node) == path_of(item)]
    foreign = [keys for node in others if is_item(node) and 2 * len(own & (keys := _keys(node))) < len(own)]
    usual = own.intersection(*map(_keys, item.parent.children if item.parent else ())).difference(*foreign)
    marks = [child for child in item.children if isinstance(child, ElementNode) and path_of(child) in usual]
    return _start_rule(refiner, (*every.rule, Step("Having", (_tag(marks[0]),))), ()) if foreign and marks else every


def _keys(item: ElementNode | TextNode) -> set[str]:
    children = item.children if isinstance(item, ElementNode) else ()
    return {path_of(child) for child in children if isinstance(child, ElementNode)}


def _is_in_a_list(node: ElementNode) -> bool:
    return bool(node.parent and node.parent.name == "ol") or path_of(node).endswith(("[]", "*"))


def _tag(node: ElementNode) -> StartTag:
    return StartTag(node.name, "class", "=", path_of(node))


def _to(node: ElementNode) -> Rule:
    return Step("SkipTo", (_tag(node),)), INSIDE


def _start_rule(refiner: Refiner, rule: Rule, signals: Signals) -> StartRule:
    return StartRule(rule, signals, weigh(signals), refiner.evaluator.land(refiner.evaluator.start, rule))


def _is_named(field: str, node: ElementNode) -> bool:
    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    keys = path_of(node).split(".")[-2:]
    return letters(field) in (letters(last_key(path_of(node))), letters(keys[0]), letters("".join(keys)))


def _names_beside(refiner: Refiner, item: ElementNode, value: ElementNode) -> Iterator[Step]:
    """Tests for a list of pairs such as {"name": "Colour", "value": "red"}: most records have this name, and once."""
    evaluator, each = refiner.evaluator, Step("Each", (_tag(item),))
    has_several = any(items[1:] for items in evaluator.land(evaluator.start, (each,)).spans)
    for node in item.children[:6] if item is not value and has_several else ():
        if isinstance(node, ElementNode) and node is not value and 0 < len(scalar_of(node)) <= LONGEST_NAME:
            source = node.page.data[node.start : node.end].decode(errors="replace").strip()
            test = Step("Having", (_tag(node), Words(source), EndTag("p")))
            found = evaluator.land(evaluator.start, (each, test)).spans
            is_common = 2 * sum(map(bool, found)) > len(found) and max(map(len, found)) == 1
            if is_common and not source.isdecimal():
                yield test
