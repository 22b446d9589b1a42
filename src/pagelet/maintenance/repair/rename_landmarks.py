"""Rewrites an old rule with the redesigned site's tag and class names.

The learner sees only a few records, and the old rule may have been corrected on many. Where a redesign has only renamed
tags and classes, the old rule with the new names keeps all that, so it is tried first.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from pagelet.learning.parent_spans import Occurrence, Parent
from pagelet.page.element_tree import ElementNode
from pagelet.rules import EndTag, Landmark, Matcher, Rule, StartTag, Step, Token
from pagelet.rules.matcher import landmark_offsets, split_rule

BEAM = 24  # Rule prefixes that are kept after each step.
NEAR = 10  # Tags to each side of the value that a landmark may have become.
_NAMING = ("class", "id")


class RenamedRule(NamedTuple):
    changes: int
    rule: Rule


class LandmarkRenamer:
    """Renames a rule's landmarks so that it leads to one occurrence of a value."""

    def __init__(self, parent: Parent, occurrence: Occurrence, wildcards: Mapping[str, str]) -> None:
        self._parent = parent
        self._at = occurrence.start
        self._wildcards = wildcards
        self._ancestors = list(occurrence.node.lineage(parent.node.parent))
        before = parent.outline.nodes_in(parent.span.start, occurrence.start)[-NEAR:]
        after = parent.outline.nodes_in(occurrence.start, parent.span.end)[:NEAR]
        self._nodes = list(dict.fromkeys(node for node in (*self._ancestors, *before[::-1], *after) if node.name))

    def renamed_rules(self, rule: Rule) -> list[RenamedRule]:
        """The renamed rules that reach the value, those with the fewest changes first."""
        finding, reading = split_rule(rule)
        prefixes = [RenamedRule(0, ())]
        for step in finding:
            forms = sorted(self._steps(step), key=lambda form: form.changes)[: 4 * BEAM]
            longer = (
                RenamedRule(prefix.changes + form.changes, prefix.rule + form.rule)
                for prefix in prefixes
                for form in forms
            )
            prefixes = list(islice(filter(self._reaches_value, sorted(longer, key=lambda rule: rule.changes)), BEAM))
        return [RenamedRule(prefix.changes, prefix.rule + reading) for prefix in prefixes]

    def _reaches_value(self, prefix: RenamedRule) -> bool:
        spans = Matcher(prefix.rule, self._wildcards).spans(self._parent.page, self._parent.span)
        return any(span.opening <= self._at < span.end for span in spans)

    def _steps(self, step: Step) -> Iterator[RenamedRule]:
        names = [node.name for node in self._ancestors if node.name] if isinstance(step.argument, str) else []
        for changes, landmark in self._landmarks(step.landmark):
            for argument in dict.fromkeys([step.argument, *names]):
                yield RenamedRule(changes + (argument != step.argument), (Step(step.verb, landmark, argument),))

    def _landmarks(self, landmark: Landmark) -> list[tuple[int, Landmark]]:
        """Built token by token, so that only those that the page has are tried further."""
        found: list[tuple[int, Landmark]] = [(0, ())]
        for token in landmark:
            longer = [(changes + more, (*start, new)) for changes, start in found for more, new in self._tokens(token)]
            found = [(cost, tokens) for cost, tokens in longer if len(tokens) == 1 or self._occurs(tokens)]
            del found[4 * BEAM :]
        return list(dict.fromkeys([(0, landmark), *found]))

    def _occurs(self, landmark: Landmark) -> bool:
        return bool(landmark_offsets(landmark, self._parent.page, self._parent.span))

    def _tokens(self, token: Token) -> list[tuple[int, Token]]:
        forms: dict[Token, int] = {token: 0}
        for node in self._nodes if isinstance(token, StartTag | EndTag) else ():
            if isinstance(token, EndTag):
                forms.setdefault(EndTag(node.name), 1)
            elif isinstance(token, StartTag):
                name = token.name if token.name == "*" else node.name
                for value in _values(token, node):
                    changes = (name != token.name) + (value != token.value)
                    forms.setdefault(replace(token, name=name, value=value), changes)
        return [(changes, form) for form, changes in forms.items()]


def _values(token: StartTag, node: ElementNode) -> list[str]:
    """What the token's attribute test could be, for it to find this element."""
    value = node.attributes.get(token.attribute)
    if token.attribute and value is None:
        return []
    if token.attribute not in _NAMING or token.operator in ("", "^="):
        return [token.value]
    return (value or "").split() if token.operator == "~=" else [value or ""]
