"""The signals that a control leads to the next page, and their weights."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Node

from pagelet.page import Page
from pagelet.pagination import urls
from pagelet.pagination import vocabulary as words
from pagelet.pagination.controls import PagerControl, controls
from pagelet.pagination.numbering import NumberRow, rows
from pagelet.pagination.vocabulary import LabelKind
from pagelet.wrapper.catalog import Pager

WEIGHTS = {
    # Its label.
    "says next page": 4.0,
    "says next": 3.0,
    "says older": 2.0,
    "says more": 1.0,
    "arrow": 1.5,
    "double arrow": 1.0,
    "says next something else": -1.5,
    "says previous": -4.0,
    "back arrow": -3.0,
    "says first or last": -5.0,
    # Its attributes and class names.
    "disabled": -20.0,
    "rel next": 2.0,
    "rel previous": -2.0,
    "named next": 1.5,
    "named more": 1.0,
    "arrow icon": 1.0,
    "named previous": -1.5,
    "named first or last": -1.0,
    # Its position on the page.
    "in a pager": 1.0,
    "the only load-more button": 2.0,
    "beside page numbers": 1.0,
    "in a slider, calendar or dialog": -3.0,
    "among links to other articles": -2.0,
    # The page numbers beside it.
    "number after the current": 3.0,
    "number after the assumed": 1.5,
    "target in step with the numbers": 1.0,
    "another number": -4.0,
    "skips pages": -6.0,
    "past the last number": -1.0,
    "link only in the head": -6.0,
    # Its URL.
    "URL one page on": 1.5,
    "URL further on": -1.0,
    "URL goes back": -4.0,
    "URL of the same list": 0.5,
    "URL of something else": -1.0,
    "URL of an article": -3.0,
    "URL of a day": -3.0,
    "another site": -3.0,
    "leads to this page": -20.0,
    # What was learned from the chain's first pages.
    "the learned label": 1.0,
    "on the wrong side of the numbers": -1.0,
}
LIKELY = 3.0
CERTAIN = 5.0

_LABEL_SIGNALS = {
    LabelKind.NEXT_PAGE: "says next page",
    LabelKind.NEXT: "says next",
    LabelKind.NEXT_THING: "says next something else",
    LabelKind.OLDER: "says older",
    LabelKind.MORE: "says more",
    LabelKind.MORE_THINGS: "says more",
    LabelKind.ARROW: "arrow",
    LabelKind.DOUBLE_ARROW: "double arrow",
    LabelKind.PREVIOUS: "says previous",
    LabelKind.BACK_ARROW: "back arrow",
    LabelKind.END: "says first or last",
}
_NAME_SIGNALS = {
    "named next": words.NAMED_NEXT,
    "named more": words.NAMED_MORE,
    "arrow icon": words.NAMED_RIGHT,
    "named previous": words.NAMED_BACK,
    "named first or last": words.NAMED_END,
}


class NextCandidate(NamedTuple):
    control: PagerControl
    signals: frozenset[str]
    row: NumberRow | None

    @property
    def score(self) -> float:
        return sum(WEIGHTS[signal] for signal in self.signals)


class PagerCandidates(NamedTuple):
    """The scored controls and the rows of page numbers in a page or its pager block."""

    candidates: list[NextCandidate]  # The likeliest Next first.
    rows: list[NumberRow]

    @property
    def likely(self) -> list[NextCandidate]:
        return [candidate for candidate in self.candidates if candidate.score >= LIKELY]


def pager_candidates(tree: Node, page: Page, pager: Pager) -> PagerCandidates:
    page_url = page.url or ""
    found = controls(tree, page, pager.label)
    numbered = rows(found, page_url)
    row_in = {row.element.parent: row for row in numbered} | {row.element: row for row in numbered}
    labels = Counter(control.label for control in found)
    candidates = []
    for control in found:
        row = next((row_in[ancestor] for ancestor in control.ancestors[:4] if ancestor in row_in), None)
        if control.element.tag == "link":
            row = next((row for row in numbered if row.shown and row.numbering), None)
        signals = {*_number_signals(control, row), *_learned_signals(control, row, pager)}
        # Most of a pager is other numbers, and only a label can make one of those likely.
        if "another number" not in signals or control.label_kinds:
            signals.update(_markup_signals(control), _url_signals(control, page_url))
        if _loads_more(control, in_pager="in a pager" in signals) and labels[control.label] == 1:
            signals.add("the only load-more button")
        candidates.append(NextCandidate(control, _in_context(signals), row))
    return PagerCandidates(sorted(candidates, key=lambda candidate: -candidate.score), numbered)


def _loads_more(control: PagerControl, *, in_pager: bool) -> bool:
    """A bare "More" opens a menu, and one in a sidebar, header, footer or form expands a filter."""
    asks = control.label_kind is LabelKind.MORE and not words.MORE.fullmatch(control.label)
    around = "aside, header, footer, form" if in_pager else "aside, nav, header, footer, form"
    if control.url or not (asks or control.label_kind is LabelKind.MORE_THINGS) or control.element.closest(around):
        return False
    return asks or control.follows_a_list


def _in_context(signals: set[str]) -> frozenset[str]:
    """Blogs count back in time, so page 2 may be "Previous entries". The URL decides what the label means."""
    if signals >= {"URL one page on", "URL of the same list"} and "beside page numbers" not in signals:
        if signals & {"says previous", "says next something else"}:
            signals.add("says older")
        signals -= {"says previous", "says next something else", "named previous", "among links to other articles"}
    return frozenset(signals)


def _learned_signals(control: PagerControl, row: NumberRow | None, pager: Pager) -> Iterator[str]:
    if pager.label and control.label == pager.label:
        yield "the learned label"
    if row and pager.chain_type and not control.numbers and row.side(control) != pager.chain_type:
        yield "on the wrong side of the numbers"


def _markup_signals(control: PagerControl) -> Iterator[str]:
    yield from (_LABEL_SIGNALS[kind] for kind in control.label_kinds)
    if not control.numbers:
        yield from (signal for signal, pattern in _NAME_SIGNALS.items() if pattern.search(control.names))
    if control.disabled or control.is_inert:
        yield "disabled"
    if control.has_rel("next"):
        yield "rel next"
    if control.has_rel("prev"):
        yield "rel previous"
    around = f"{control.names} {control.ancestor_names}"
    if words.NAMED_PAGER.search(around):
        yield "in a pager"
    if words.NAMED_WIDGET.search(around) or control.element.closest("dialog"):
        yield "in a slider, calendar or dialog"
    if words.NAMED_SIBLING.search(around):
        yield "among links to other articles"


def _number_signals(control: PagerControl, row: NumberRow | None) -> Iterator[str]:
    if not row or not row.current:
        if control.numbers:
            yield "another number"
        return
    if control.numbers and control is not row.following:
        yield "another number"
        return
    ahead = row.pages_ahead(control)
    if control.element.tag == "link" and row.at_end and ahead is not None:
        yield "link only in the head"
    elif control is row.following or (ahead == 1 and not control.numbers):
        yield "number after the current" if row.shown else "number after the assumed"
        if ahead == 1:
            yield "target in step with the numbers"
    elif ahead is not None and row.shown:
        yield "skips pages"
    elif row.at_end:
        yield "past the last number"
    if not control.numbers:
        yield "beside page numbers"


def _url_signals(control: PagerControl, page_url: str) -> Iterator[str]:
    if not (url := control.url):
        return
    if urls.same_page(url, page_url):
        yield "leads to this page"
    ahead = urls.advance(page_url, url)
    if ahead:
        yield "URL one page on" if ahead == 1 else "URL further on" if ahead > 1 else "URL goes back"
    if not urls.same_site(page_url, url):
        yield "another site"
    if urls.DATED.search(url):
        yield "URL of a day"
    if urls.other_article(page_url, url) and ahead is None:
        yield "URL of an article"
    if urls.same_list(page_url, url):
        yield "URL of the same list"
    elif page_url:
        yield "URL of something else"
