"""Finds one token in a page's folded bytes: a SIMD search for a needle, then a check of the place."""

import re
from collections.abc import Mapping
from typing import Protocol

from pagelet.errors import WrapperError
from pagelet.page import tags
from pagelet.page.scanning import hidden_until, quoting_tag
from pagelet.page.simd import find, rfind
from pagelet.page.tags import MARKUP, OPAQUE, TAG
from pagelet.rules.language import WILDCARDS, EndTag, StartTag, Token, Wildcard, Words

Found = tuple[int, int] | None

_SPACES = rb" |&nbsp;?|&#160;|&#xa0;|\xc2\xa0"
SPACE = re.compile(rb"(?:" + _SPACES + rb")++")
GAP = re.compile(rb"(?:" + _SPACES + rb"|" + tags.COMMENT + rb")*+")
_PIECE = re.compile(rb"<[^<>]|[a-z0-9\x80-\xff]+|[^ ]")
_ALPHANUMERIC = frozenset(b"abcdefghijklmnopqrstuvwxyz0123456789")
_BEFORE_VALUE = frozenset(b"\"' =/")
_AFTER_VALUE = frozenset(b"\"' =/>")
LONGEST_TOKEN = 256


class TokenFinder(Protocol):
    def match(self, data: bytes, folded: bytes, at: int) -> int:
        """Where the token ends if it starts right here, or else -1."""

    def seek(self, data: bytes, folded: bytes, start: int, end: int) -> Found:
        """Its first occurrence that no comment, script or attribute hides."""


def finder(token: Token, wildcards: Mapping[str, str]) -> TokenFinder:
    if isinstance(token, StartTag):
        if token.attribute:
            return _TestedTag(token)
        return _Class(Wildcard("HtmlTag"), wildcards, True) if token.name == "*" else _Tag(f"<{token.name}")
    if isinstance(token, EndTag):
        return _Tag(f"</{token.name}")
    return _Words(token) if isinstance(token, Words) else _Class(token, wildcards)


def wildcard_pattern(name: str, wildcards: Mapping[str, str]) -> str:
    pattern = wildcards.get(name) or WILDCARDS.get("NonHtml" if name == "Anything" else name)
    if pattern is None:
        raise WrapperError(f"the wildcard {name} is not defined for text")
    return pattern


class _Tag:
    def __init__(self, opening: str) -> None:
        self.opening = opening.encode().lower()

    def match(self, data: bytes, folded: bytes, at: int) -> int:
        tag = TAG.match(folded, at) if folded.startswith(self.opening, at) else None
        return tag.end() if tag and tag.end(2) - at == len(self.opening) else -1

    def seek(self, data: bytes, folded: bytes, start: int, end: int) -> Found:
        opening, at = self.opening, start
        while (at := find(folded, opening, at, end)) >= 0:
            tag = TAG.match(folded, at)
            if not tag or tag.end(2) - at != len(opening):
                at += 1
            elif hidden := hidden_until(folded, start, at):
                start = at = hidden
            else:
                return tag.span()
        return None


class _TestedTag:
    def __init__(self, token: StartTag) -> None:
        self.name = b"" if token.name == "*" else token.name.encode().lower()
        self.operator = token.operator
        self.value = token.value.encode().lower()
        self.words = self.value.split()
        self.pattern = tags.with_attribute(token.attribute.encode().lower()).match
        self.needle = max(self.words, key=len) if self.words else token.attribute.encode().lower()
        self.by_name = bool(self.name) and len(self.needle) < 3  # So short a value is all over the page.
        if self.by_name:
            self.needle = b"<" + self.name + b" "

    def match(self, data: bytes, folded: bytes, at: int) -> int:
        tag = self.pattern(folded, at)
        if not tag or (self.name and tag[1] != self.name):
            return -1
        value = tag[tag.lastindex or 0]
        if value == self.value or not self.operator:
            return tag.end()
        if self.operator == "^=":
            fits = value.startswith(self.value)
        elif self.operator == "=":
            fits = value.split() == self.words
        else:
            fits = set(value.split()).issuperset(self.words)
        return tag.end() if fits else -1

    def seek(self, data: bytes, folded: bytes, start: int, end: int) -> Found:
        needle, at = self.needle, start
        while (hit := find(folded, needle, at, end)) >= 0:
            at = hit + len(needle)
            if self.by_name:
                tag = hit
            elif (
                folded[hit - 1] not in _BEFORE_VALUE
                or (self.operator != "^=" and at < end and folded[at] not in _AFTER_VALUE)
                or (tag := rfind(folded, b"<", start, hit)) < 0
            ):
                continue
            stop = self.match(data, folded, tag)
            if stop < at:
                owner = TAG.match(folded, tag)
                if owner and owner[2] in OPAQUE and not owner[1] and not hidden_until(folded, start, tag):
                    start = at = max(at, tags.opaque_end(owner[2], folded, owner.end()))
                    continue
                # The nearest `<` may be inside an earlier attribute of the very tag that is wanted.
                owner = quoting_tag(folded, start, tag)
                if not owner or (stop := self.match(data, folded, tag := owner.start())) < at:
                    continue
            if hidden := hidden_until(folded, start, tag):
                start = hidden
                at = max(at, hidden)
            else:
                return tag, stop
        return None


class _Words:
    def __init__(self, token: Words) -> None:
        self.words = token.text.encode().lower().split()
        self.leading = token.leading
        if not self.words:
            raise WrapperError("a landmark's text is empty")

    def match(self, data: bytes, folded: bytes, at: int) -> int:
        for index, word in enumerate(self.words):
            if index and (gap := GAP.match(folded, at)):
                at = gap.end()
            if not folded.startswith(word, at):
                return -1
            at += len(word)
        return -1 if _inside_word(folded, at) else at

    def seek(self, data: bytes, folded: bytes, start: int, end: int) -> Found:
        at = start
        while (hit := find(folded, self.words[0], at, end)) >= 0:
            at = hit + 1
            if _inside_word(folded, hit) or (stop := self.match(data, folded, hit)) < 0:
                continue
            run = rfind(folded, b">", start, hit) + 1 or start
            if self.leading and not GAP.fullmatch(folded, run, hit):
                continue
            opened = rfind(folded, b"<", run, hit)
            if opened >= 0 and (tag := MARKUP.match(folded, opened)):
                at = max(at, tag.end())
            elif hidden := hidden_until(folded, start, hit):
                start = at = hidden
            else:
                return hit, stop
        return None


def _inside_word(folded: bytes, at: int) -> bool:
    return 0 < at < len(folded) and folded[at] in _ALPHANUMERIC and folded[at - 1] in _ALPHANUMERIC


class _Class:
    """A wildcard has no needle, so it is sought token by token."""

    def __init__(self, token: Wildcard, wildcards: Mapping[str, str], only_start_tags: bool = False) -> None:
        self.takes_tags = token.name in ("HtmlTag", "Markup", "Anything")
        self.only_start_tags = only_start_tags
        takes_text = token.name not in ("HtmlTag", "Markup")
        self.pattern = re.compile(wildcard_pattern(token.name, wildcards)) if takes_text else None

    def match(self, data: bytes, folded: bytes, at: int) -> int:
        if tag := TAG.match(folded, at):
            return tag.end() if self.takes_tags and not (self.only_start_tags and tag[1]) else -1
        if not self.pattern:
            return -1
        text = data[at : at + LONGEST_TOKEN].partition(b"<")[0].decode(errors="ignore")
        found = self.pattern.match(text)
        return at + len(found[0].encode()) if found and found[0] else -1

    def seek(self, data: bytes, folded: bytes, start: int, end: int) -> Found:
        while piece := (_PIECE if self.pattern else MARKUP).search(folded, start, end):
            if (stop := self.match(data, folded, piece.start())) >= 0:
                return piece.start(), stop
            tag = MARKUP.match(folded, piece.start())
            start = (tag or piece).end()
            if tag and tag[2] in OPAQUE and not tag[1]:
                start = tags.opaque_end(tag[2], folded, start)
        return None
