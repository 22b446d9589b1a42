"""Why a field has its value on a page, or has none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pagelet.page import Page
from pagelet.rules import Matcher, Rule, Span, Step, parse
from pagelet.rules.values import OPENERS
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, Node, fields, walk
from pagelet.wrapper.extraction import compile_rules, items
from pagelet.wrapper.schema import unknown_field


@dataclass(frozen=True)
class RuleAttempt:
    """One disjunct's try."""

    rule: str
    line: int  # Where the value is, or where the last landmark that was found is.
    column: int
    failure: str | None  # None if it fired.


@dataclass(frozen=True)
class Explanation:
    where: str  # The record, as in "car 3", or "" for the page itself.
    field: str
    values: tuple[str, ...]
    attempts: tuple[RuleAttempt, ...]


def explain(catalog: Catalog, page: Page, field: str | None = None) -> list[Explanation]:
    """The page may be of any kind that the catalog has: the one whose nodes find the most on it is explained."""
    names = [node.name for node in walk(catalog.children) if isinstance(node, Element | List)]
    if field is not None and field not in names:
        raise unknown_field(field, names)
    kinds = [catalog.children, *(node.children for node in walk(catalog.children) if isinstance(node, Fanout))]
    found = [list(_nodes(nodes, page, Span.of(page), "", catalog.wildcards)) for nodes in kinds]
    having = [one for one, nodes in zip(found, kinds, strict=True) if field is None or field in _names_here(nodes)]
    best = max(having, key=lambda explanations: sum(bool(one.values) for one in explanations))
    # A list that was not found is why its fields have no value.
    return [one for one in best if field in (None, one.field) or (not one.values and one.field in _lists(catalog))]


def _lists(catalog: Catalog) -> set[str]:
    return {node.name for node in walk(catalog.children) if isinstance(node, List)}


def _names_here(nodes: tuple[Node, ...]) -> set[str]:
    here = tuple(node for node in nodes if not isinstance(node, Fanout))
    inner = [_names_here(node.children) for node in here if isinstance(node, Chain | List)]
    return {node.name for node in here if isinstance(node, Element | List)}.union(*inner)


def _nodes(
    nodes: tuple[Node, ...], page: Page, span: Span, where: str, wildcards: Mapping[str, str]
) -> Iterator[Explanation]:
    for node in nodes:
        if isinstance(node, Chain):
            yield from _nodes(node.children, page, span, where, wildcards)
        elif isinstance(node, List):
            found = items(compile_rules(node.rules, wildcards), page, span)
            attempts = tuple(_attempt(rule, page, span, wildcards, is_list=True) for rule in node.rules)
            yield Explanation(where, node.name, (f"{len(found)} items",) if found else (), attempts)
            for number, item in enumerate(found, 1):
                yield from _nodes(node.children, page, item, f"{where} {node.name} {number}".strip(), wildcards)
        else:
            yield _leaf(node, page, span, where, wildcards)


def _leaf(node: Element | Fanout, page: Page, span: Span, where: str, wildcards: Mapping[str, str]) -> Explanation:
    is_link = isinstance(node, Fanout)
    name = f"link to {', '.join(one.name for one in fields(node.children))}" if isinstance(node, Fanout) else node.name
    attempts = []
    for rule in node.rules:
        attempts.append(_attempt(rule, page, span, wildcards, is_list=False))
        if hits := Matcher(parse(rule), wildcards).hits(page, span, not is_link and getattr(node, "repeated", False)):
            return Explanation(where, name, tuple(hit.value for hit in hits), tuple(attempts))
    return Explanation(where, name, (), tuple(attempts))


def _attempt(written: str, page: Page, span: Span, wildcards: Mapping[str, str], is_list: bool) -> RuleAttempt:
    """Runs ever longer beginnings of the rule, to see which step loses the trail."""
    rule, at, failure = parse(written), span.start, None
    for count in range(1, len(rule) + 1):
        matcher = Matcher(rule[:count], wildcards)
        reads = any(step.verb in OPENERS for step in rule[:count])
        spans = [hit.span for hit in matcher.hits(page, span, False)] if reads else matcher.spans(page, span)
        if not spans:
            failure = _failure(rule[:count])
            break
        at = spans[0].start
    else:
        if not is_list and not Matcher(rule, wildcards).value(page, span):
            failure = "its place is there, and empty"
    line_start = page.data.rfind(b"\n", 0, at) + 1
    column = len(page.data[line_start:at].decode(errors="replace")) + 1
    return RuleAttempt(written, page.data.count(b"\n", 0, at) + 1, column, failure)


def _failure(rule: Rule) -> str:
    step: Step = rule[-1]
    if step.verb == "Attribute":
        return f"the tag has no {step.argument}"
    if step.verb == "Lacking":
        return f"{' '.join(map(str, step.landmark))} is there"
    return f"{step} found nothing" if step.landmark else "its place is there, and empty"
