"""Finds a landmark, in a page's markup or in a value's text."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pagelet.errors import WrapperError
from pagelet.page import Page
from pagelet.page.byte_search import startswith
from pagelet.page.tags import NEVER, TAG
from pagelet.rules.language import EndTag, Landmark, StartTag, Token, Wildcard, Words
from pagelet.rules.token_search import Place, finder, past_gap, wildcard_pattern

MAX_TAGS_SKIPPED = 32  # By one Markup wildcard.

Search = Callable[[Any, int, int], Place | None]
"""Searches a page or a text between two offsets."""

_Follower = tuple[Callable[[Page, int], int], bool]
"""The `match` of a token after the first, and whether any tags may come before it."""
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
    match_last = followers[-1][0]
    # A template spells the tags before the last the same way each time. These are the ones found last.
    spelling = NEVER
    only_tags = all(isinstance(token, StartTag | EndTag) for token in landmark[1:])

    def search(page: Page, start: int, end: int) -> Place | None:
        nonlocal spelling
        folded = page.folded
        while first := seek(page, start, end):
            start, known = first[2], spelling
            if startswith(folded, known, start) and start + len(known) < end:
                last = start + len(known)
                if (stop := match_last(page, last)) >= 0:
                    return first[0], last, stop
            if rest := _follow(followers, page, start, end):
                if only_tags:
                    spelling = folded[start : rest[0]]
                return first[0], *rest
        return None

    return search


def _follow(followers: Sequence[_Follower], page: Page, at: int, end: int) -> tuple[int, int] | None:
    """Where the last follower starts and ends."""
    folded = page.folded
    for match, skips_tags in followers:
        for _ in range(MAX_TAGS_SKIPPED):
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


def in_text(landmark: Landmark, wildcards: Mapping[str, str]) -> Search:
    tokens = [_text_pattern(token, wildcards) for token in landmark]
    # A token that begins no match is skipped whole. Trying again inside it would take quadratic time.
    passing = f"|(?P<passed>{tokens[0]})" if tokens[1:] and isinstance(landmark[0], Wildcard) else ""
    pattern = re.compile(r"\s*".join(tokens) + passing).search

    def search(text: str, start: int, end: int) -> Place | None:
        while (found := pattern(text, start, end)) and found[0]:
            first, start = found.span()
            if found.lastgroup != "passed":
                return first, first, start
        return None

    return search


def _text_pattern(token: Token, wildcards: Mapping[str, str]) -> str:
    if isinstance(token, Wildcard):
        # A wildcard matches a whole token. Splitting one word among several wildcards would also be very slow.
        return f"(?>{wildcard_pattern(token.name, wildcards)})"
    if not isinstance(token, Words):
        raise WrapperError(f"{token} cannot be looked for in text, which has no tags")
    if not token.text:
        raise WrapperError("a landmark's text is empty")
    # A letter must not be part of a longer word. Digits may touch it, as in "16GB".
    before = r"(?<![A-Za-z])" if re.match(r"[A-Za-z]", token.text) else ""
    after = r"(?![A-Za-z])" if re.match(r"[A-Za-z]", token.text[-1:]) else ""
    return "^" * token.leading + before + re.escape(token.text) + after
