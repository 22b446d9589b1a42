"""Finds one token in a page's folded bytes: a SIMD search for a needle, then a check of the place."""

import re
from collections.abc import Mapping
from typing import Protocol

from pagelet.errors import WrapperError
from pagelet.page import Page, tags
from pagelet.page.simd import find, rfind, startswith
from pagelet.page.tags import MARKUP, OPAQUE, TAG
from pagelet.rules.language import WILDCARDS, EndTag, StartTag, Token, Wildcard, Words

Place = tuple[int, int, int]
"""Where a landmark starts, where its last token starts, and where it ends."""

_SPACES = rb" ++|&nbsp;?|&#160;|&#xa0;|\xc2\xa0"
SPACE = re.compile(rb"(?:" + _SPACES + rb")++")
GAP = re.compile(rb" *+(?:" + _SPACES + rb"|" + tags.COMMENT + rb")*+")
_PIECE = re.compile(rb"<[^<>]|[a-z0-9\x80-\xff]+|[^ ]")
_ALPHANUMERIC = frozenset(b"abcdefghijklmnopqrstuvwxyz0123456789")
_NEVER = b"\n"  # Folded bytes hold none.
_END_OF_TAG = ord(">")
LONGEST_TOKEN = 256


class TokenFinder(Protocol):
    def match(self, page: Page, at: int) -> int:
        """Where the token ends if it starts right here, or else -1."""

    def seek(self, page: Page, start: int, end: int) -> Place | None:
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
        self.size = len(self.opening)
        self.bare, self.with_attributes = self.opening + b">", self.opening + b" "

    def match(self, page: Page, at: int) -> int:
        folded = page.folded
        if startswith(folded, self.bare, at):
            return at + self.size + 1
        if startswith(folded, self.with_attributes, at) or startswith(folded, self.opening + b"/", at):
            return tags.tag_end(folded, at + self.size)
        return -1

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        at = start
        while (at := find(page.folded, self.opening, at, end)) >= 0:
            if (stop := self.match(page, at)) < 0:
                at += 1
            elif hidden := page.hiding.until(start, at):
                start = at = hidden
            else:
                return at, at, stop
        return None


class _TestedTag:
    """A start tag with a test of one attribute. The needle is a word of the value, which is rarer than the name."""

    def __init__(self, token: StartTag) -> None:
        name = b"" if token.name == "*" else token.name.encode().lower()
        attribute = token.attribute.encode().lower()
        self.operator = token.operator
        self.value = token.value.encode().lower()
        self.words = self.value.split()
        self.pattern = tags.with_attribute(attribute, name).match
        self.needle = max(self.words, key=len) if self.words else attribute
        self.before = frozenset(b"\"' =" if self.words else b"\"' /")
        self.after = frozenset(range(256) if self.operator == "^=" else b"\"' >" if self.words else b" =/>")
        if name and len(self.needle) < 3:  # So short a value is all over the page.
            self.needle, self.before = b"<" + name, frozenset(range(256))
            self.after = frozenset(b" /")
        self.size = len(self.needle)
        # A template spells a tag the same way each time. This is the last one found, and where its needle is.
        self.spelling = _NEVER, 0

    def match(self, page: Page, at: int) -> int:
        folded = page.folded
        if not (tag := self.pattern(folded, at)):
            return -1
        value = tag[tag.lastindex or 0]
        if value != self.value and not self._fits(value):
            return -1
        stop = tag.end()
        return stop + 1 if startswith(folded, b">", stop) else tags.tag_end(folded, stop)

    def _fits(self, value: bytes) -> bool:
        if self.operator == "~=":
            return set(value.split()).issuperset(self.words) if self.words[1:] else self.words[0] in value.split()
        return value.split() == self.words if self.operator == "=" else value.startswith(self.value)

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        folded, at = page.folded, start
        while (hit := find(folded, self.needle, at, end)) >= 0:
            at = hit + self.size
            if folded[hit - 1] not in self.before or (at < end and folded[at] not in self.after):
                continue
            spelling, lead = self.spelling
            tag = hit - lead
            if tag >= start and startswith(folded, spelling, tag) and not page.hiding.until(start, tag):
                return tag, tag, tag + len(spelling)
            if (tag := rfind(folded, b"<", start, hit + 1)) < 0:
                continue
            if hidden := page.hiding.until(start, tag):
                # The nearest `<` may be inside an earlier attribute of the very tag that is wanted.
                if hidden > hit and (owner := page.hiding.quoting_tag(start, tag)):
                    tag = owner.start()
                    if self.match(page, tag) >= 0 and not page.hiding.until(start, tag):
                        return tag, tag, owner.end()
                start = hidden
            elif (stop := self.match(page, tag)) >= at:
                if stop < len(folded):  # Else the page may have been cut off in it.
                    self.spelling = folded[tag:stop], hit - tag
                return tag, tag, stop
            else:
                start = _past(folded, tag)
            at = max(at, start)
        return None


def _past(folded: bytes, at: int) -> int:
    """After the markup that starts here, and after its content too if that is a script or the like."""
    if not (markup := MARKUP.match(folded, at)):
        return at + 1
    closing, name = markup.groups()
    return tags.opaque_end(name, folded, markup.end()) if name in OPAQUE and not closing else markup.end()


class _Words:
    def __init__(self, token: Words) -> None:
        self.words = token.text.encode().lower().split()
        self.phrase = b" ".join(self.words)
        self.leading = token.leading
        if not self.words:
            raise WrapperError("a landmark's text is empty")

    def match(self, page: Page, at: int) -> int:
        folded = page.folded
        if startswith(folded, self.phrase, at):
            at += len(self.phrase)
        else:
            for index, word in enumerate(self.words):
                if index:
                    at = past_gap(folded, at)
                if not startswith(folded, word, at):
                    return -1
                at += len(word)
        return -1 if _inside_word(folded, at) else at

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        folded, at = page.folded, start
        while (hit := find(folded, self.words[0], at, end)) >= 0:
            at = hit + 1
            if hit > start and folded[hit - 1] != _END_OF_TAG:
                if _inside_word(folded, hit) or (self.leading and folded[hit - 1] not in b" ;\xa0p"):
                    continue
                run = rfind(folded, b">", start, hit) + 1 or start
                if self.leading and past_gap(folded, run) < hit:
                    at = find(folded, b">", hit, end) + 1 or end
                    continue
                if (opened := rfind(folded, b"<", run, hit)) >= 0 and (tag := MARKUP.match(folded, opened)):
                    at = max(at, tag.end())
                    continue
            if (stop := self.match(page, hit)) < 0:
                continue
            if not (hidden := page.hiding.until(start, hit)):
                return hit, hit, stop
            start = at = hidden
        return None


def past_gap(folded: bytes, at: int) -> int:
    """After any white space and comments."""
    return GAP.match(folded, at).end()  # type: ignore[union-attr]  # A gap may be empty.


def _inside_word(folded: bytes, at: int) -> bool:
    return 0 < at < len(folded) and folded[at] in _ALPHANUMERIC and folded[at - 1] in _ALPHANUMERIC


class _Class:
    """A wildcard has no needle, so it is sought token by token."""

    def __init__(self, token: Wildcard, wildcards: Mapping[str, str], only_start_tags: bool = False) -> None:
        self.takes_tags = token.name in ("HtmlTag", "Markup", "Anything")
        self.only_start_tags = only_start_tags
        takes_text = token.name not in ("HtmlTag", "Markup")
        self.pattern = re.compile(wildcard_pattern(token.name, wildcards)) if takes_text else None

    def match(self, page: Page, at: int) -> int:
        if tag := TAG.match(page.folded, at):
            return tag.end() if self.takes_tags and not (self.only_start_tags and tag[1]) else -1
        if not self.pattern:
            return -1
        text = page.data[at : at + LONGEST_TOKEN].partition(b"<")[0].decode(errors="ignore")
        found = self.pattern.match(text)
        return at + len(found[0].encode()) if found and found[0] else -1

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        while piece := (_PIECE if self.pattern else MARKUP).search(page.folded, start, end):
            at = piece.start()
            if (stop := self.match(page, at)) >= 0:
                return at, at, stop
            start = max(piece.end(), _past(page.folded, at))
        return None
