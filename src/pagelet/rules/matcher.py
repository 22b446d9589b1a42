"""Runs a rule on a page's bytes. The extractor and the learner both use this, so a rule has one meaning."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.page.element_tree import ElementNode
from pagelet.page.text import read_texts
from pagelet.rules import context_steps, element_steps
from pagelet.rules.landmark_search import Search, in_markup
from pagelet.rules.language import Landmark, Rule, StartTag, Step
from pagelet.rules.read_values import NARROWING, READING_VERBS, first_reader, reader
from pagelet.rules.steps import CompiledStep
from pagelet.rules.token_search import TagFinder, finder

_INSIDE = Step("Inside")


class Span(NamedTuple):
    """A byte range of a page. If it is an element's content, `tag` is where the start tag begins; else -1."""

    tag: int
    start: int
    end: int

    @property
    def opening(self) -> int:
        """Where its start tag begins, if it has one."""
        return self.tag if self.tag >= 0 else self.start

    @classmethod
    def of(cls, page: Page) -> "Span":
        return tuple.__new__(cls, (-1, 0, len(page.data)))

    @classmethod
    def of_element(cls, node: ElementNode) -> "Span":
        return cls(node.tag, node.start, node.end)


class Hit(NamedTuple):
    value: str
    span: Span  # Of the markup that the value was read from.


class Matcher:
    """One compiled rule."""

    def __init__(self, rule: Rule, wildcards: Mapping[str, str] | None = None) -> None:
        self.rule = rule
        self._wildcards = wildcards or {}
        self._finding, self._reading = split_rule(rule)
        try:
            self.read = reader(self._reading, self._wildcards)
            self._collect = chain(self._finding, self._wildcards, _keep)
        except (re.error, OverflowError, RecursionError) as error:
            raise WrapperError(f"a wildcard is not a regular expression: {error}") from None

    @cached_property
    def first(self) -> CompiledStep:
        """`value` as a compiled step, which saves a call. With no value it returns something false, not always None."""
        return chain(self._finding, self._wildcards, first_reader(self._reading, self._wildcards))

    def spans(self, page: Page, parent: tuple[int, int, int]) -> list[Span]:
        """What the markup steps find: the items, for a list iteration rule."""
        found: list[Span] = []
        self._collect(page, *parent, found)
        return found

    def value(self, page: Page, parent: Span) -> str | None:
        """The first value."""
        return self.first(page, *parent, None) or None

    def values(self, page: Page, parent: tuple[int, int, int]) -> list[str]:
        return self.every(page, *parent, None)

    def every(self, page: Page, tag: int, start: int, end: int, out: None) -> list[str]:
        """`values` with the signature of a compiled step."""
        spans: list[Span] = []
        self._collect(page, tag, start, end, spans)
        if not self._reading:
            return list(filter(None, read_texts([page.data[start:end] for _, start, end in spans])))
        return [text for span in spans for text in self.read(page, *span)]

    def hits(self, page: Page, parent: Span, repeated: bool) -> list[Hit]:
        """The first value, or all of them, each with its span."""
        found = (Hit(text, span) for span in self.spans(page, parent) for text in self.read(page, *span))
        return list(found if repeated else islice(found, 1))


def items(matchers: Sequence[Matcher], page: Page, parent: Span) -> list[Span]:
    """ExtractList. Each item may be found by another disjunct, as pinned rows often are."""
    if len(matchers) == 1:
        return matchers[0].spans(page, parent)
    found: list[Span] = []
    for span in sorted(
        (span for matcher in matchers for span in matcher.spans(page, parent)), key=lambda span: span.start
    ):
        if not found or span.start >= found[-1].end:
            found.append(span)
    return found


def split_rule(rule: Rule) -> tuple[Rule, Rule]:
    """The steps that find spans, and those that read them."""
    cut = next((index for index, step in enumerate(rule) if step.verb in READING_VERBS), len(rule))
    return rule[:cut], rule[cut:]


def landmark_offsets(landmark: Landmark, page: Page, parent: Span) -> list[int]:
    """Where each occurrence of a landmark begins."""
    search, start, found = in_markup(landmark, {}), parent.start, []
    while place := search(page, start, parent.end):
        found.append(place[0])
        start = place[2]
    return found


def _keep(page: Page, tag: int, start: int, end: int, found: list[Span]) -> None:
    found.append(tuple.__new__(Span, (tag, start, end)))  # Twice as fast as Span(…).


def chain(rule: Rule, wildcards: Mapping[str, str], last: CompiledStep, passed: Landmark = ()) -> CompiledStep:
    """Compiles the steps. `passed` is the previous step's landmark, which gives `Inside` its element's name."""
    if not rule:
        return last
    if path := _path(rule, wildcards):
        rest = rule[2 * len(path) :]
        if len(path) > 1:
            return element_steps.descend(path, chain(rest, wildcards, last))
        if not rest or rest[0].verb != "StopAt":
            return element_steps.skip_to_inside(*path[0], chain(rest, wildcards, last))
    step = rule[0]
    if step.verb in context_steps.CONTEXT_VERBS:
        return _context_step(rule, wildcards, last)
    if step.verb == "Inside":
        name = str(step.argument).encode() if step.argument else tag_name(passed)
        if name and rule[1:] and rule[1].verb == "StopAt":
            search = in_markup(rule[1].landmark, wildcards)
            return element_steps.inside_stop_at(name, search, chain(rule[2:], wildcards, last))
        return element_steps.inside(name, chain(rule[1:], wildcards, last))
    then = chain(rule[1:], wildcards, last, step.landmark if step.verb in ("SkipTo", "BackTo") else ())
    if step.verb in ("Child", "EachChild"):
        return element_steps.child(finder(step.landmark[0], wildcards).match, int(step.argument or 0), then)
    if step.verb == "Each" and (tag := lone_tag(step.landmark)) and tag.name != "*":
        return element_steps.each_tag(TagFinder(tag), then)
    if step.verb == "EachJoined":
        joins = in_markup(step.landmark, wildcards) if step.landmark else None
        return element_steps.each_joined(joins, abs(int(step.argument or 1)), then)
    search = in_markup(step.landmark, wildcards)
    if step.verb == "Each":
        return element_steps.each(tag_name(step.landmark), search, then)
    if step.verb == "Around":
        return element_steps.around(str(step.argument).encode(), search, then)
    return NARROWING[step.verb](search, then)


def _context_step(rule: Rule, wildcards: Mapping[str, str], last: CompiledStep) -> CompiledStep:
    step, rest = rule[0], rule[1:]
    if step.verb == "Before":
        backward = [later.landmark for later in takewhile(lambda later: later.verb == "BackTo", rest)]
        then = chain(rest[len(backward) :], wildcards, last, backward[-1] if backward else ())
        for landmark in reversed(backward):
            then = context_steps.indexed_back_to(in_markup(landmark, wildcards), then)
        return context_steps.before(then)
    then, number = chain(rest, wildcards, last), int(step.argument or 0)
    if step.verb == "Ancestor":
        return context_steps.ancestor(finder(step.landmark[0], wildcards).match, then)
    if step.verb == "Row":
        return context_steps.row(in_markup(step.landmark, wildcards) if step.landmark else None, number, then)
    return (context_steps.column if step.verb == "Column" else context_steps.each_column)(number, then)


def _path(rule: Rule, wildcards: Mapping[str, str]) -> list[tuple[Search, bytes]]:
    """The `SkipTo(…) Inside` pairs that a rule begins with, as far as their elements' names are known."""
    path = []
    for skip, after in zip(rule[::2], rule[1::2], strict=False):
        if skip.verb != "SkipTo" or after != _INSIDE or not (name := tag_name(skip.landmark)):
            break
        path.append((in_markup(skip.landmark, wildcards), name))
    return path


def lone_tag(landmark: Landmark) -> StartTag | None:
    return landmark[0] if len(landmark) == 1 and isinstance(landmark[0], StartTag) else None


def tag_name(landmark: Landmark) -> bytes:
    last = landmark[-1] if landmark else None
    return last.name.encode().lower() if isinstance(last, StartTag) and last.name != "*" else b""
