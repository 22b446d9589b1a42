"""Finds the tags that decide a rule's result in one item. An item with the same such tags has the same result."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pagelet.page import Page, tags
from pagelet.page.element_end import children, names_deciding_end
from pagelet.rules.language import EndTag, Rule, StartTag, Step, Token, Wildcard
from pagelet.rules.matcher import Span, chain


class TagDependency(NamedTuple):
    """The tags of these names that begin from `first` to `last` matter, and so does whether each fits `token`."""

    first: int
    last: int
    names: frozenset[bytes] | None  # None is every name.
    token: Token | None = None


def depends_only_on_tags(finding: Rule) -> bool:
    """Whether these steps find at most one span, whatever the text between the tags, and reading only forwards."""
    return all(step.verb == "Inside" or _finds_next_tag(step) for step in finding)


def _finds_next_tag(step: Step) -> bool:
    if step.verb not in ("SkipTo", "StopAt") and not (step.verb == "Child" and int(step.argument or 0) > 0):
        return False
    token, *others = step.landmark
    return not others and (isinstance(token, StartTag | EndTag) or token == Wildcard("HtmlTag"))


def end_dependency(name: bytes, start: int, end: int) -> TagDependency:
    return TagDependency(start, end, names_deciding_end(name))


class RuleTracer:
    """Runs steps that `depends_only_on_tags` accepts, one at a time."""

    def __init__(self, finding: Rule, wildcards: Mapping[str, str]) -> None:
        self._steps = [(step, chain((step,), wildcards, lambda page, *span: Span(*span[:3]))) for step in finding]

    def trace(self, page: Page, span: Span, dependencies: list[TagDependency]) -> Span | None:
        """The span that the steps find. What they depend on is added to `dependencies`.

        The span of an element that never has content, such as an image, has only its tag.
        """
        is_empty = False
        for step, run in self._steps:
            found: Span | None = run(page, *span, None)
            if step.verb == "Child":
                dependencies += _child_dependencies(page, step, span, found)
                is_empty = bool(found and tags.is_empty(tags.name_at(page.folded, found.tag), page.folded, found.start))
            elif found and step.verb == "Inside":
                name = str(step.argument).encode() if step.argument else tags.name_at(page.folded, span.tag)
                dependencies.append(end_dependency(name, span.start, found.end))
                is_empty = is_empty or not name or tags.is_empty(name, page.folded, span.start)
            else:
                token, last = step.landmark[0], span.end
                if found:
                    last = found.tag if step.verb == "SkipTo" else found.end
                is_named = isinstance(token, StartTag | EndTag) and token.name != "*"
                names = tags.names(token.name.lower()) if is_named else None  # type: ignore[union-attr]
                dependencies.append(TagDependency(span.start, last, names, token))
            if not found:
                return None
            span = found
        return Span(span.tag, 0, 0) if is_empty else span


def _child_dependencies(page: Page, step: Step, parent: Span, found: Span | None) -> Iterator[TagDependency]:
    at = parent.start
    for name, tag, start, end in children(page, parent.start, parent.end):
        yield TagDependency(at, tag, None, step.landmark[0])
        yield end_dependency(name, start, end)
        if found and tag == found.tag:
            return
        at = end
    yield TagDependency(at, parent.end, None)
