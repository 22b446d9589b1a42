"""Remembers which link of a pager block was Next. Scoring the block takes longer than extracting the page's records."""

import re
from collections.abc import Sequence
from operator import sub
from typing import NamedTuple

from pagelet.page import Page
from pagelet.rules import Matcher, Span, parse

MAX_BLOCKS = 256

_NUMBER = re.compile(rb"([1-9][0-9]{0,8})")
_LINKS = Matcher(parse("Each(<a href>)"))


class _Choice(NamedTuple):
    link: int  # Its index among the block's links.
    numbers: list[int]  # In the page's URL and the block.
    steps: list[int] | None  # How far each number has moved since the page before, if the same link was chosen there.


class NextLinkCache:
    """A choice made on two pages in a row holds while only their numbers change, and each by the same step as before.

    Near the end of a list the markup changes or a number stops moving, so those pages are always scored.
    """

    def __init__(self) -> None:
        self._choices: dict[tuple[bytes, ...], _Choice] = {}

    def get(self, page: Page, block: Sequence[Span]) -> str | None:
        key, numbers = _split_at_numbers(page, block)
        known = self._choices.get(key)
        if not known or known.steps != list(map(sub, numbers, known.numbers)):
            return None
        self._choices[key] = known._replace(numbers=numbers)
        return _url(page, _links(page, block)[known.link])

    def put(self, page: Page, block: Sequence[Span], url: str) -> None:
        key, numbers = _split_at_numbers(page, block)
        known = self._choices.pop(key, None)
        if len(self._choices) >= MAX_BLOCKS:
            self._choices.clear()
        if url in (urls := [_url(page, link) for link in _links(page, block)]):
            link = urls.index(url)
            steps = list(map(sub, numbers, known.numbers)) if known and known.link == link else None
            self._choices[key] = _Choice(link, numbers, steps)


def _split_at_numbers(page: Page, block: Sequence[Span]) -> tuple[tuple[bytes, ...], list[int]]:
    markup = (page.data[span.opening : span.end] for span in block)
    parts = _NUMBER.split(b" ".join([page.name.encode(errors="replace"), *markup]))
    return tuple(parts[::2]), list(map(int, parts[1::2]))


def _links(page: Page, block: Sequence[Span]) -> list[Span]:
    return [link for span in block for link in _LINKS.spans(page, (-1, span.opening, span.end))]


def _url(page: Page, link: Span) -> str:
    return page.absolute(page.attribute(link.tag, b"href") or "").partition("#")[0]
