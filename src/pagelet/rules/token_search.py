"""Finds one token in a page's folded bytes: a SIMD search for a needle, then a check of each hit."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Protocol

from pagelet.errors import WrapperError
from pagelet.page import Page, tags
from pagelet.page.byte_search import find, rfind, startswith
from pagelet.page.tags import MARKUP, TAG
from pagelet.rules.language import WILDCARDS, EndTag, StartTag, Token, Wildcard, Words

Place = tuple[int, int, int]
"""Where a landmark starts, where its last token starts, and where it ends."""

SPACES = rb" ++|&nbsp;?|&#160;|&#xa0;|\xc2\xa0"
SPACE = re.compile(rb"(?:" + SPACES + rb")++")
GAP = re.compile(rb" *+(?:" + SPACES + rb"|" + tags.COMMENT + rb")*+")
_TOKEN_START = re.compile(rb"<[^<>]|[a-z0-9]{1,256}|[^ ][\x80-\xbf]*")
_ALPHANUMERIC = frozenset(b"abcdefghijklmnopqrstuvwxyz0123456789")
_ANY_BYTE = bytes(range(256))
_END_OF_GAP = b"> ;p\xa0"
_END_OF_TAG, _SPACE = b"> "
LONGEST_TOKEN = 256
MAX_MISSES = 3  # After this many hits in a row inside longer words, the search skips ahead by the tag name.


class TokenFinder(Protocol):
    def match(self, page: Page, at: int) -> int:
        """Where the token ends if it starts right here, or else -1."""

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        """The token's first occurrence outside comments, scripts and attribute values."""


def finder(token: Token, wildcards: Mapping[str, str]) -> TokenFinder:
    if token == StartTag("*"):
        return _WildcardFinder(Wildcard("HtmlTag"), wildcards, only_start_tags=True)
    if isinstance(token, StartTag | EndTag):
        return TagFinder(token)
    return _WordsFinder(token) if isinstance(token, Words) else _WildcardFinder(token, wildcards)


def wildcard_pattern(name: str, wildcards: Mapping[str, str]) -> str:
    pattern = wildcards.get(name) or WILDCARDS.get("NonHtml" if name == "Anything" else name)
    if pattern is None:
        raise WrapperError(f"the wildcard {name} is not defined for text")
    return pattern


def _words(value: bytes) -> list[bytes]:
    """`split()` would also split at a vertical tab, which is not white space in HTML."""
    return list(filter(None, value.split(b" ")))


class TagFinder:
    """Finds a tag. If the token tests an attribute, the needle is a word of the value, which is rarer than the name."""

    def __init__(self, token: StartTag | EndTag) -> None:
        self.name = name = b"" if token.name == "*" else token.name.encode().lower()
        self.opening = b"<" + name if isinstance(token, StartTag) else b"</" + name
        test = token if isinstance(token, StartTag) else StartTag(token.name)
        self.attribute = attribute = test.attribute.encode().lower()
        self.operator = test.operator
        self.value = test.value.encode().lower()
        self.words = _words(self.value.translate(tags.SPACES))
        self.word_set = frozenset(self.words)
        self.pattern = tags.with_attribute(attribute, name, whole=True).match if attribute else None
        self.needle = max(self.words, key=len) if self.words else attribute
        # The bytes that may stand on each side of the needle.
        if name and len(self.needle) < 3:  # A shorter value would occur all over the page.
            self.needle, self.before, self.after = self.opening, _ANY_BYTE, b" />"
        elif self.words:
            self.before, self.after = b"\"' =", _ANY_BYTE if self.operator == "^=" else b"\"' >"
        else:
            self.before, self.after = b"\"' /", b" =/>"
        self.size = len(self.needle)
        # A template spells a tag the same way each time. This is the last one found, and where its needle is.
        self.spelling = tags.NEVER, 0

    @cached_property
    def usual(self) -> Callable[[bytes, int], re.Match[bytes] | None]:
        """Matches a whole start tag that fits, if its attributes up to the tested one are in double quotes.

        It is faster than `match`, but takes as long to compile as a thousand matches.
        """
        opening = b"<" + (tags.any_of({self.name}) if self.name else tags.NAME)
        if not self.attribute:
            return re.compile(opening + tags.REST).match
        attribute, value = re.escape(self.attribute), tags.NEVER if b'"' in self.value else re.escape(self.value)
        others = tags.repeated(rb' ++(?!%b=)[-a-z0-9]++="[^"]*+"' % attribute)
        test = {"~=": rb'(?:[^" ]*+ )*?%b(?=[" ])', "=": rb'%b(?=")'}.get(self.operator, b"%b") % value
        return re.compile(rb'%b%b ++%b="%b[^"]*+"%b' % (opening, others, attribute, test, tags.REST)).match

    def match(self, page: Page, at: int) -> int:
        folded = page.folded
        if not self.pattern:
            stop = at + self.size
            if not startswith(folded, self.opening, at) or folded[stop : stop + 1] not in b" />":
                return -1
            return stop + 1 if startswith(folded, b">", stop) else tags.tag_end(folded, stop)
        if not (tag := self.pattern(folded, at)):
            return -1
        value = tag[tag.lastindex or 0]
        if self.operator == "~=":
            fits = self.word_set.issubset(value.split(b" "))
        else:
            fits = _words(value) == self.words if self.operator == "=" else value.startswith(self.value)
        return tag.end() if fits else -1

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        folded, at, misses = page.folded, start, 0
        while (hit := find(folded, self.needle, at, end)) >= 0:
            at = hit + self.size
            is_whole = (at >= end or folded[at] in self.after) and folded[hit - 1] in self.before
            if not is_whole and misses < MAX_MISSES:
                misses += 1
                continue
            spelling, lead = self.spelling
            if (tag := hit - lead) >= start and startswith(folded, spelling, tag):
                stop = tag + len(spelling)
            elif found := self._around(page, start, hit):
                tag, stop = found
            else:
                misses = 0
                if (at := find(folded, self.opening, at, end)) < 0:
                    break
                continue
            if not (hidden := page.markup_context.until(start, tag)):
                return tag, tag, stop
            # The hit may be a copy of the wanted tag, quoted in that tag's own attribute.
            owner = page.markup_context.quoting_tag(start, tag)
            if owner and self.match(page, tag := owner.start()) >= 0 and not page.markup_context.until(start, tag):
                return tag, tag, owner.end()
            start = at = hidden
        return None

    def _around(self, page: Page, start: int, hit: int) -> tuple[int, int] | None:
        """The start and end of the tag that has this needle, if it fits."""
        folded = page.folded
        if (tag := rfind(folded, b"<", start, hit + 1)) < 0:
            return None
        if (stop := self.match(page, tag)) <= hit:
            # The nearest `<` may be inside an earlier attribute of the tag that is wanted.
            owner = page.markup_context.quoting_tag(start, tag) if tag < hit else None
            return owner.span() if owner and self.match(page, owner.start()) > hit else None
        if stop < len(folded):  # Else the page may have been cut off in it.
            self.spelling = folded[tag:stop], hit - tag
        return tag, stop


class _WordsFinder:
    def __init__(self, token: Words) -> None:
        self.words = token.text.encode().lower().split()
        self.phrase = b" ".join(self.words)
        self.leading = token.leading
        if not self.words:
            raise WrapperError("a landmark's text is empty")
        longest = max(self.words, key=len)
        self.rarer = longest if len(self.words[0]) < min(len(longest), 5) else b""
        self.ends_in_word = self.phrase[-1:].isalnum()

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
        return -1 if self.ends_in_word and _inside_word(folded, at) else at

    def seek(self, page: Page, start: int, end: int) -> Place | None:
        folded, at = page.folded, start
        rare = -1 if self.rarer else end
        while (hit := find(folded, self.words[0], at, end)) >= 0:
            if hit > rare:  # The first word is short and may be common, so skip ahead by a longer one.
                if (rare := find(folded, self.rarer, hit, end + LONGEST_TOKEN)) < 0:
                    break
                at = max(hit, rfind(folded, b"</", hit, rare))
            elif (
                hit > start
                and folded[hit - 1] != _END_OF_TAG
                and (resume := self._resume_offset(folded, start, hit, end))
            ):
                at = resume
            elif (stop := self.match(page, hit)) < 0:
                at = hit + 1
            elif hidden := page.markup_context.until(start, hit):
                start = at = hidden
            else:
                return hit, hit, stop
        return None

    def _resume_offset(self, folded: bytes, start: int, hit: int, end: int) -> int:
        """Where to resume if the words cannot begin here (in a tag, a longer word or running text); else 0."""
        if self.leading:
            # For most hits, the byte before the space is enough.
            before = hit - 2 if folded[hit - 1] == _SPACE and hit - 2 >= start else hit - 1
            if folded[before] in _END_OF_GAP and past_gap(folded, rfind(folded, b">", start, hit) + 1 or start) >= hit:
                return 0
            return find(folded, b">", hit, end) + 1 or end
        if _inside_word(folded, hit):
            return hit + 1
        opened = rfind(folded, b"<", rfind(folded, b">", start, hit) + 1 or start, hit)
        tag = MARKUP.match(folded, opened) if opened >= 0 else None
        return max(hit + 1, tag.end()) if tag else 0


def past_gap(folded: bytes, at: int) -> int:
    """The offset after any white space and comments."""
    return GAP.match(folded, at).end()  # type: ignore[union-attr]  # A gap may be empty.


def _inside_word(folded: bytes, at: int) -> bool:
    return 0 < at < len(folded) and folded[at] in _ALPHANUMERIC and folded[at - 1] in _ALPHANUMERIC


class _WildcardFinder:
    """Finds a wildcard. It has no needle, so the page is searched token by token."""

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
        while found := (_TOKEN_START if self.pattern else MARKUP).search(page.folded, start, end):
            at = found.start()
            if (stop := self.match(page, at)) >= 0:
                return at, at, stop
            start = max(found.end(), tags.past_markup(page.folded, at))
        return None
