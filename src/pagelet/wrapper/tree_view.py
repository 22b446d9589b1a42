"""Draws the catalog as a text tree."""

from collections.abc import Iterator
from typing import Literal

from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, Node

Role = Literal["branch", "kind", "name", "key", "rule"]
Line = list[tuple[str, Role]]


def draw(catalog: Catalog, rules: bool = True) -> list[Line]:
    lines: list[Line] = [[(catalog.name, "name")], *_branches(catalog.children, "", rules)]
    return lines + [[(f"wildcard {name} ", "kind"), (pattern, "rule")] for name, pattern in catalog.wildcards.items()]


def _branches(nodes: tuple[Node, ...], indent: str, rules: bool) -> Iterator[Line]:
    for node in nodes:
        last = node is nodes[-1]
        inner = indent + ("   " if last else "│  ")
        yield [(indent + ("└─ " if last else "├─ "), "branch"), *_heading(node)]
        margin = inner + ("" if isinstance(node, Element) else "│ ")
        for index, rule in enumerate(node.rules if rules and not isinstance(node, Chain) else ()):
            word = "" if len(node.rules) == 1 else "or     " if index else "either "  # type: ignore[union-attr]
            yield [(f"{margin}  ", "branch"), (word, "kind"), (rule, "rule")]
        if not isinstance(node, Element):
            yield from _branches(node.children, inner, rules)


def _heading(node: Node) -> Line:
    if isinstance(node, Chain):
        return [("chain", "kind"), (f"  {node.pager.describe()}", "rule")]
    if isinstance(node, Fanout):
        return [("fanout", "kind"), ("  to each detail page", "rule")]
    if not isinstance(node, Element):
        return [("list ", "kind"), (node.name, "name")]
    traits = ["repeated"] * node.repeated + ([node.conversion.type] if node.conversion else [])
    if semantic := node.semantic:
        traits.append("proposed " * semantic.proposed + semantic.type)
        traits += [f"of {semantic.parent_node}"] * bool(semantic.parent_node)
        traits += ["attribute only"] * semantic.is_only_attribute
    return [(node.name, "name"), (f"  {', '.join(traits)}" if traits else "", "key")]
