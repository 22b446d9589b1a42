"""Finds a landmark, in a page's markup or in a value's text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.page.simd import startswith
from pagelet.page.tags import TAG
from pagelet.rules.language import EndTag, Landmark, StartTag, Token, Wildcard, Words
from pagelet.rules.tokens import Place, finder, past_gap, wildcard_pattern

MOST_TAGS_SKIPPED = 32  # By one Markup wildcard.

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
    if not followers:
        return seek
    # A template spells the followers the same way each time. These are the last found, and where the last one starts.
    spelled: tuple[bytes, int] | None = None
    only_tags = all(isinstance(token, StartTag | EndTag) or token == _MARKUP for token in landmark[1:])

    def follow(page: Page, at: int, end: int) -> tuple[int, int] | None:
        folded = page.folded
        for match, skips_tags in followers:
            for _ in range(MOST_TAGS_SKIPPED):
                if (last := past_gap(folded, at)) >= end:
                    return None
                if (at := match(page, last)) >= 0:
                    break
                if not skips_tags or not (tag := TAG.match(folded, last)):
                    return None
                at = tag.end()
            else:
                return None
        return last, at

    def search(page: Page, start: int, end: int) -> Place | None:
        nonlocal spelled
        while first := seek(page, start, end):
            start, known = first[2], spelled
            if known and startswith(page.folded, known[0], start) and start + known[1] < end:
                return first[0], start + known[1], start + len(known[0])
            if rest := follow(page, start, end):
                if only_tags and rest[1] < len(page.folded):
                    spelled = page.folded[start : rest[1]], rest[0] - start
                return first[0], *rest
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
