"""The evidence that a control leads to the next page, and its weight."""

from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Node

from pagelet.page import Page
from pagelet.wrapper.paging import addresses
from pagelet.wrapper.paging import vocabulary as words
from pagelet.wrapper.paging.controls import Control, controls
from pagelet.wrapper.paging.numbering import Row, rows
from pagelet.wrapper.paging.vocabulary import Saying

WEIGHTS = {
    # What it says.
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
    # What its markup calls it.
    "rel next": 2.0,
    "rel previous": -2.0,
    "named next": 1.5,
    "named more": 1.0,
    "arrow icon": 1.0,
    "named previous": -1.5,
    "named first or last": -1.0,
    # Where it stands.
    "in a pager": 1.0,
    "beside page numbers": 1.0,
    "in a slider or calendar": -3.0,
    "among links to other articles": -2.0,
    # What the page numbers say.
    "number after the current": 3.0,
    "number after the assumed": 1.5,
    "another number": -4.0,
    "skips pages": -6.0,
    "past the last number": -1.0,
    # Where it leads.
    "address one page on": 1.5,
    "address further on": -1.0,
    "address goes back": -3.0,
    "address of the same list": 0.5,
    "address of something else": -1.0,
    "address of a day": -3.0,
    "another site": -3.0,
}
ENOUGH = 3.0

_SAID = {
    Saying.NEXT_PAGE: "says next page",
    Saying.NEXT: "says next",
    Saying.NEXT_THING: "says next something else",
    Saying.OLDER: "says older",
    Saying.MORE: "says more",
    Saying.ARROW: "arrow",
    Saying.DOUBLE_ARROW: "double arrow",
    Saying.PREVIOUS: "says previous",
    Saying.BACK_ARROW: "back arrow",
    Saying.END: "says first or last",
}
_NAMED = {
    "named next": words.NAMED_NEXT,
    "named more": words.NAMED_MORE,
    "arrow icon": words.NAMED_RIGHT,
    "named previous": words.NAMED_BACK,
    "named first or last": words.NAMED_END,
}


class Candidate(NamedTuple):
    control: Control
    signals: frozenset[str]
    row: Row | None

    @property
    def score(self) -> float:
        return sum(WEIGHTS[signal] for signal in self.signals)


def candidates(tree: Node, page: Page) -> list[Candidate]:
    """Every enabled control that could belong to a pager, the likeliest Next first."""
    here = page.url or ""
    found = controls(tree, page)
    row_in = {holder: row for row in rows(found, here) for holder in (row.element.parent, row.element)}
    ranked = []
    for control in found:
        if control.disabled or (control.address and addresses.same_page(control.address, here)):
            continue
        row = next((row_in[ancestor] for ancestor in control.ancestors[:4] if ancestor in row_in), None)
        signals = {*_markup(control), *_numbers(control, row), *_address(control.address, here)}
        ranked.append(Candidate(control, frozenset(signals), row))
    return sorted(ranked, key=lambda candidate: -candidate.score)


def _markup(control: Control) -> Iterator[str]:
    yield from (_SAID[saying] for saying in control.sayings)
    if not control.numbers:
        yield from (signal for signal, pattern in _NAMED.items() if pattern.search(control.names))
    if control.has_rel("next"):
        yield "rel next"
    if control.has_rel("prev"):
        yield "rel previous"
    around = f"{control.names} {control.surroundings}"
    if words.NAMED_PAGER.search(around):
        yield "in a pager"
    if words.NAMED_WIDGET.search(around):
        yield "in a slider or calendar"
    if words.NAMED_SIBLING.search(around):
        yield "among links to other articles"


def _numbers(control: Control, row: Row | None) -> Iterator[str]:
    if not row or not row.current:
        if control.numbers:
            yield "another number"
        return
    ahead = row.pages_ahead(control)
    if control is row.following or (ahead == 1 and not control.numbers):
        yield "number after the current" if row.shown else "number after the assumed"
    elif control.numbers:
        yield "another number"
    elif ahead is not None and row.shown:
        yield "skips pages"
    elif row.at_end:
        yield "past the last number"
    if not control.numbers:
        yield "beside page numbers"


def _address(address: str | None, here: str) -> Iterator[str]:
    if not address:
        return
    move = addresses.advance(here, address)
    if move:
        yield "address one page on" if move == 1 else "address further on" if move > 1 else "address goes back"
    if not addresses.same_site(here, address):
        yield "another site"
    if addresses.DATED.search(address):
        yield "address of a day"
    if addresses.same_list(here, address):
        yield "address of the same list"
    elif here and move is None:
        yield "address of something else"
