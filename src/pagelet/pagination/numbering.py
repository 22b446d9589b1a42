"""Rows of page numbers: which is the current page, and which control leads to the one after it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from turbohtml import Element, Node, Text

from pagelet.pagination import vocabulary as words
from pagelet.pagination.controls import PagerControl, names_of
from pagelet.pagination.urls import UrlTemplate, difference, positions, same_page
from pagelet.wrapper.catalog import ChainType

_BARE_NUMBER = re.compile(r"(?<![\d.,])(?:\d{1,3}[.,]\d{3}|\d{1,6})(?: ?[-–] ?\d{1,7})?(?![.,]?\d)")
_DEEPEST = 4  # Levels between a number and the element that holds the whole row.


class PageNumber(NamedTuple):
    span: range  # One page, or records 11 to 20.
    control: PagerControl | None


class Numbering(NamedTuple):
    """How the targets of a row's controls are computed from their page numbers."""

    template: UrlTemplate
    origin: int
    step: int

    def target(self, number: int) -> str:
        return self.template.fill(self.origin + number * self.step)

    def number(self, target: str) -> float | None:
        value = self.template.read(target)
        return None if value is None else (value - self.origin) / self.step


@dataclass
class NumberRow:
    """A group of adjacent page numbers."""

    element: Element
    numbers: list[PageNumber]
    page_url: str

    @cached_property
    def linked(self) -> dict[int, PagerControl]:
        return {span.start: control for span, control in reversed(self.numbers) if control}

    @cached_property
    def numbering(self) -> Numbering | None:
        for (low, lower), (high, higher) in pairwise(sorted(self.linked.items(), key=lambda item: item[0])):
            if found := difference(lower.target, higher.target):
                template, first, second = found
                step, rest = divmod(second - first, high - low)
                if not rest:
                    return Numbering(template, first - low * step, step)
        return None

    @cached_property
    def shown(self) -> range | None:
        """The current page, if the row's markup distinguishes it."""
        for indicated in (self._marked(), self._unlinked(), self._self_linked(), self._bold()):
            if len(spans := set(indicated)) == 1:
                return spans.pop()
        return None

    @cached_property
    def current(self) -> range | None:
        """The current page as the row shows it, or else from the page's URL, or from a gap in the linked numbers."""
        if self.shown:
            return self.shown
        number = self.numbering.number(self.page_url) if self.numbering else None
        if number is None:
            gaps = [low + 1 for low, high in pairwise(sorted(self.linked)) if high - low == 2]
            named = [position.value for position in positions(self.page_url) if not position.is_offset]
            number = next(iter(gaps + named), 1 if min(self.linked) <= 2 else None)
        return None if number is None else range(int(number), int(number) + 1)

    @property
    def following(self) -> PagerControl | None:
        """The control with the next page's number."""
        return self.linked.get(self.current.stop) if self.current else None

    @cached_property
    def at_end(self) -> bool:
        return self.shown is not None and self.shown.start >= max(self.linked)

    def pages_ahead(self, control: PagerControl) -> float | None:
        """How many pages past the current one a control leads, going by the targets of the numbers."""
        if self.numbering and self.current and (number := self.numbering.number(control.target)) is not None:
            return (number - self.current.start) / len(self.current)
        # Next and the next page's number may have URLs that differ in tracking parameters.
        named = positions(control.url or "")
        return 1 if named and self.following and named == positions(self.following.url or "") else None

    def elided_target(self) -> str | None:
        """The next page's URL, where the row shows later pages but leaves that one out: 1 … 5 … 9."""
        if self.numbering and self.shown and not self.at_end and self.linked[max(self.linked)].url:
            return self.numbering.target(self.shown.stop)
        return None

    def side(self, control: PagerControl) -> ChainType:
        """Whether a control stands before or after the numbers."""
        first = next(iter(self.linked.values())).element
        return "LeftChain" if (control.element.position or (0, 0)) < (first.position or (0, 0)) else "RightChain"

    def _marked(self) -> list[range]:
        """The numbers marked as current. Some sites mark every link to the same path, and then none counts."""
        marked = [span for span, control in self.numbers if control and any(map(_is_marked, control.parts))]
        return marked if len(marked) < len(self.linked) else []

    def _unlinked(self) -> Iterator[range]:
        """Unlinked numbers that are in sequence with a neighbouring link, unlike those in "Page 2 of 14"."""
        for index, (span, control) in enumerate(self.numbers):
            if control and not control.disabled and (control.element.tag != "a" or "href" in control.element.attrs):
                continue
            before = self.numbers[index - 1] if index else None
            after = self.numbers[index + 1] if index + 1 < len(self.numbers) else None
            if (before and before.control and before.span.stop == span.start) or (
                after and after.control and after.span.start == span.stop
            ):
                yield span

    def _self_linked(self) -> Iterator[range]:
        others_lead_away = any(control.url for control in self.linked.values())
        for span, control in self.numbers:
            if control and (same_page(control.url, self.page_url) if control.url else others_lead_away):
                yield span

    def _bold(self) -> Iterator[range]:
        for span, control in self.numbers:
            if control and control.element.select_one("b, strong"):
                yield span


def _is_marked(element: Element) -> bool:
    return element.attr("aria-current", "false") != "false" or bool(words.NAMED_CURRENT.search(names_of(element)))


def rows(controls: list[PagerControl], page_url: str) -> list[NumberRow]:
    """Every row that has two numbers in sequence."""
    by_element = {control.element: control for control in controls}
    measure = cache(_measure)  # A thousand numbered results may share one ancestor.
    containers = dict.fromkeys(_row_element(control, measure) for control in controls if control.numbers)
    found = [
        NumberRow(container, list(_numbers(container, by_element, _DEEPEST + 2)), page_url)
        for container in containers
        if container
    ]
    return [row for row in found if row.linked and any(a.span.stop == b.span.start for a, b in pairwise(row.numbers))]


def _row_element(control: PagerControl, measure: Callable[[Element], tuple[int, int]]) -> Element | None:
    """The nearest ancestor of a number that contains another number and little else."""
    for ancestor in control.ancestors[:_DEEPEST]:
        numbers, letters = measure(ancestor)
        if numbers > 1:
            return ancestor if letters < 150 + 10 * numbers else None
    return None


def _measure(element: Element) -> tuple[int, int]:
    """How many numbers it shows, and how many letters."""
    text = " ".join(element.stripped_strings)
    inputs = element.select("input[value]:not([type=hidden i])")
    return len(_BARE_NUMBER.findall(text)) + len(inputs), sum(map(str.isalpha, text))


def _numbers(node: Node, controls: dict[Element, PagerControl], depth: int) -> Iterator[PageNumber]:
    for child in node.children:
        if isinstance(child, Text):
            spans = map(words.page_numbers, _BARE_NUMBER.findall(child.data))
            yield from (PageNumber(span, None) for span in spans if span)
        elif isinstance(child, Element) and child.tag not in ("select", "script", "style"):
            if control := controls.get(child):
                if control.numbers:
                    yield PageNumber(control.numbers, control)
            elif depth:
                yield from _numbers(child, controls, depth - 1)
