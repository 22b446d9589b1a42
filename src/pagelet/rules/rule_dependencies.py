"""Finds the tags and labels that decide a rule's result in one item. An item with the same ones has the same result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.page.element_end import children, names_deciding_end
from pagelet.rules.landmark_search import in_markup
from pagelet.rules.language import EndTag, Rule, StartTag, Step, Token, Wildcard, Words
from pagelet.rules.matcher import Span, chain


class TagDependency(NamedTuple):
    """The tags of these names that begin from `first` to `last` matter, and so does whether each fits `token`."""

    first: int
    last: int
    names: frozenset[bytes] | None  # None is every name.
    token: Token | None = None


class LabelDependency(NamedTuple):
    """No text that begins from `first` up to `found` starts with the label. From there to `end`, the text is fixed."""

    label: Words
    first: int
    found: int
    end: int


@dataclass
class Dependencies:
    tags: list[TagDependency] = field(default_factory=list)
    labels: list[LabelDependency] = field(default_factory=list)

    def add_end(self, name: bytes, start: int, end: int) -> None:
        if name not in tags.VOID:
            self.tags.append(TagDependency(start, end, names_deciding_end(name)))


def traceable_prefix(rule: Rule) -> Rule:
    """The first steps, as far as they read only forwards and find one span by tags and by at most one label."""
    labels = 0
    for index, step in enumerate(rule):
        labels += _finds_label(step)
        if labels > 1 or not (_finds_tag(step) or _finds_label(step)):
            return rule[:index]
    return rule


def _finds_tag(step: Step) -> bool:
    counts_forwards = step.verb == "Child" and int(step.argument or 0) > 0
    if step.verb not in ("SkipTo", "StopAt") and not counts_forwards:
        return step.verb == "Inside"
    token, *others = step.landmark
    return not others and (isinstance(token, StartTag | EndTag) or token == Wildcard("HtmlTag"))


def _finds_label(step: Step) -> bool:
    if step.verb != "SkipTo":
        return False
    label, *others = step.landmark
    are_tags = all(isinstance(token, StartTag | EndTag) or token == Wildcard("Markup") for token in others)
    return isinstance(label, Words) and label.leading and are_tags


class RuleTracer:
    """Runs the steps of a `traceable_prefix` one at a time."""

    def __init__(self, rule: Rule, wildcards: Mapping[str, str]) -> None:
        self._steps = [(step, chain((step,), wildcards, lambda page, *span: Span(*span[:3]))) for step in rule]
        self._wildcards = wildcards

    def trace(self, page: Page, span: Span, dependencies: Dependencies) -> Span | None:
        """The span that the steps find. That of an element that never has content, as an image, has only its tag."""
        folded, is_empty = page.folded, False
        for step, run in self._steps:
            found: Span | None = run(page, *span, None)
            if step.verb == "Child":
                _trace_child(page, step, span, found, dependencies)
                is_empty = bool(found and tags.is_empty(tags.name_at(folded, found.tag), folded, found.start))
            elif found and step.verb == "Inside":
                name = str(step.argument).encode() if step.argument else tags.name_at(folded, span.tag)
                dependencies.add_end(name, span.start, found.end)
                is_empty = is_empty or not name or tags.is_empty(name, folded, span.start)
            elif isinstance(label := step.landmark[0], Words):
                self._trace_label(page, label, step, span, dependencies)
            else:
                dependencies.tags.append(_searched_tags(step, span, found))
            if not found:
                return None
            span = found
        return Span(span.tag, 0, 0) if is_empty else span

    def _trace_label(self, page: Page, label: Words, step: Step, span: Span, dependencies: Dependencies) -> None:
        if not (place := in_markup(step.landmark, self._wildcards)(page, span.start, span.end)):
            dependencies.labels.append(LabelDependency(label, span.start, span.end + 1, span.end + 1))
            return
        text = page.folded.rfind(b">", span.start, place[0]) + 1 or span.start
        dependencies.labels.append(LabelDependency(label, span.start, text, place[2]))
        dependencies.tags.extend(TagDependency(text, place[2] - 1, None, token) for token in step.landmark[1:])


def _searched_tags(step: Step, span: Span, found: Span | None) -> TagDependency:
    token = step.landmark[0]
    last = span.end if not found else found.tag if step.verb == "SkipTo" else found.end
    if isinstance(token, StartTag | EndTag) and token.name != "*":
        return TagDependency(span.start, last, tags.names(token.name.lower()), token)
    return TagDependency(span.start, last, None, token)


def _trace_child(page: Page, step: Step, parent: Span, found: Span | None, dependencies: Dependencies) -> None:
    at = parent.start
    for name, tag, start, end in children(page, parent.start, parent.end):
        dependencies.tags.append(TagDependency(at, tag, None, step.landmark[0]))
        dependencies.add_end(name, start, end)
        if found and tag == found.tag:
            return
        at = end
    dependencies.tags.append(TagDependency(at, parent.end, None, step.landmark[0]))
