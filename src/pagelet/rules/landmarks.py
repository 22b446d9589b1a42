"""Finds a landmark, in a page's markup or in a value's text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.page.tags import TAG
from pagelet.rules.language import Landmark, Token, Wildcard, Words
from pagelet.rules.tokens import GAP, finder, wildcard_pattern

MOST_TAGS_SKIPPED = 32  # By one Markup wildcard.

Place = tuple[int, int, int]
"""Where a landmark starts, where its last token starts, and where it ends."""
Search = Callable[[Any, int, int], Place | None]
"""Looks in a page or a text, between two offsets."""

_MARKUP = Wildcard("Markup")


def in_markup(landmark: Landmark, wildcards: Mapping[str, str]) -> Search:
    seek = finder(landmark[0], wildcards).seek
    followers = [
        (finder(token, wildcards).match, index > 0 and landmark[index] == _MARKUP)
        for index, token in enumerate(landmark[1:])
        if token != _MARKUP
    ]

    def follow(page: Page, last: int, at: int, end: int) -> tuple[int, int] | None:
        folded = page.folded
        for match, skips_tags in followers:
            for _ in range(MOST_TAGS_SKIPPED):
                last = GAP.match(folded, at).end()  # type: ignore[union-attr]  # A gap may be empty.
                if last >= end:
                    return None
                if (at := match(page.data, folded, last)) >= 0:
                    break
                if not skips_tags or not (tag := TAG.match(folded, last)):
                    return None
                at = tag.end()
            else:
                return None
        return last, at

    def search(page: Page, start: int, end: int) -> Place | None:
        while first := seek(page.data, page.folded, start, end):
            if not followers:
                return first[0], first[0], first[1]
            if rest := follow(page, *first, end):
                return first[0], *rest
            start = first[1]
        return None

    return search


def in_text(landmark: Landmark, wildcards: Mapping[str, str]) -> Search:
    pattern = re.compile(r"\s*".join(_text_pattern(token, wildcards) for token in landmark)).search

    def search(text: str, start: int, end: int) -> Place | None:
        found = pattern(text, start, end)
        return (found.start(), found.start(), found.end()) if found and found[0] else None

    return search


def _text_pattern(token: Token, wildcards: Mapping[str, str]) -> str:
    if isinstance(token, Wildcard):
        return f"(?:{wildcard_pattern(token.name, wildcards)})"
    if not isinstance(token, Words):
        raise WrapperError(f"{token} cannot be looked for in text, which has no tags")
    # A letter must not go on into a longer word. Digits may touch it, as in "16GB".
    before = r"(?<![A-Za-z])" if re.match(r"[A-Za-z]", token.text) else ""
    after = r"(?![A-Za-z])" if re.match(r"[A-Za-z]", token.text[-1:]) else ""
    return "^" * token.leading + before + re.escape(token.text) + after
