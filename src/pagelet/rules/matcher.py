"""Runs a rule on a page's bytes. The extractor and the learner both use this, so a rule has one meaning."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.rules import steps
from pagelet.rules.landmarks import in_markup
from pagelet.rules.language import Landmark, Rule, StartTag, Step
from pagelet.rules.reader import NARROWING, OPENERS, reader
from pagelet.rules.tokens import finder

_INSIDE = Step("Inside")


class Span(NamedTuple):
    """A stretch of a page. If it is an element's content, `tag` is where the start tag begins; else -1."""

    tag: int
    start: int
    end: int

    @classmethod
    def of(cls, page: Page) -> "Span":
        return cls(-1, 0, len(page.data))


class Hit(NamedTuple):
    value: str
    span: Span  # Of the markup that the value was read from.


class Matcher:
    """One compiled rule."""

    def __init__(self, rule: Rule, wildcards: Mapping[str, str] | None = None) -> None:
        self.rule = rule
        wildcards = wildcards or {}
        cut = next((index for index, step in enumerate(rule) if step.verb in OPENERS), len(rule))
        try:
            self.read = reader(rule[cut:], wildcards)
            self.run = _chain(rule[:cut], wildcards)
        except re.error as error:
            raise WrapperError(f"a wildcard is not a regular expression: {error}") from None

    def spans(self, page: Page, parent: Span) -> list[Span]:
        """What the markup steps find: the items, for a list iteration rule."""
        found: list[Span] = []
        self.run(page, *parent, lambda page, tag, start, end: found.append(Span(tag, start, end)))
        return found

    def value(self, page: Page, parent: Span) -> str | None:
        """The first value."""
        texts: list[str] | None = self.run(page, *parent, self.read)
        return texts[0] if texts else None

    def values(self, page: Page, parent: Span) -> list[str]:
        found: list[str] = []
        self.run(page, *parent, lambda *place: found.extend(self.read(*place)))
        return found

    def hits(self, page: Page, parent: Span, repeated: bool) -> list[Hit]:
        """The first value, or all of them, each with its place."""
        found: list[Hit] = []

        def keep(page: Page, tag: int, start: int, end: int) -> bool:
            found.extend(Hit(text, Span(tag, start, end)) for text in self.read(page, tag, start, end))
            return bool(found) and not repeated

        self.run(page, *parent, keep)
        return found if repeated else found[:1]


def places(landmark: Landmark, page: Page, parent: Span) -> list[int]:
    """Where each occurrence of a landmark begins."""
    search, start, found = in_markup(landmark, {}), parent.start, []
    while place := search(page, start, parent.end):
        found.append(place[0])
        start = place[2]
    return found


def _deliver(page: Page, tag: int, start: int, end: int, out: Any) -> Any:
    return out(page, tag, start, end)


def _chain(rule: Rule, wildcards: Mapping[str, str], passed: Landmark = ()) -> steps.Move:
    """`passed` is the landmark of the step before, which tells `Inside` its element's name."""
    if not rule:
        return _deliver
    step = rule[0]
    if step.verb == "Inside":
        name = str(step.argument).encode() if step.argument else _tag_name(passed)
        if len(rule) > 2 and rule[1].verb == "SkipTo" and rule[2] == _INSIDE:
            then = _chain(rule[2:], wildcards, rule[1].landmark)
            return steps.inside_skip_to(name, in_markup(rule[1].landmark, wildcards), then)
        return steps.inside(name, _chain(rule[1:], wildcards))
    then = _chain(rule[1:], wildcards, step.landmark if step.verb in ("SkipTo", "BackTo") else ())
    if step.verb in ("Child", "EachChild"):
        return steps.child(finder(step.landmark[0], wildcards).match, int(step.argument or 0), then)
    search = in_markup(step.landmark, wildcards)
    if step.verb == "Each":
        return steps.each(_tag_name(step.landmark), search, then)
    if step.verb == "Around":
        return steps.around(str(step.argument).encode(), search, then)
    return NARROWING[step.verb](search, then)


def _tag_name(landmark: Landmark) -> bytes:
    last = landmark[-1] if landmark else None
    return last.name.encode().lower() if isinstance(last, StartTag) and last.name != "*" else b""
