"""A page's text as lines, roughly as a browser breaks it, without building a tree."""

import re
from collections.abc import Iterable
from html import unescape
from itertools import takewhile
from typing import NamedTuple

from pagelet.page.data.markup import SCALAR
from pagelet.page.page import Page

_INVISIBLE = re.compile(
    rb"(?is)<!--.*?(?:-->|\Z)|<(script|style|select|template|textarea|title|noscript|svg)\b.*?(?:</\1|\Z)[^<>]*>?"
)
_TAG = re.compile(r"<(/?)([a-zA-Z!?][^\s/<>]*)[^<>]*>")
_INLINE = re.compile("abbr|b|bdi|code|data|em|font|i|mark|nobr|q|small|span|strong|sub|sup|time|u|var|wbr")
_CONTROLS = frozenset({"a", "button", "label", "legend"})
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \xa0\u2009\u202f](?=\d{3}(?!\d))")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)\0+(?=\d)")
_NO_WORDING = re.compile(rb"true|false|(?=\S*?[\d/=])[!-~]+")
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Scripts that put no space in a sentence.
)
_WORD = re.compile(
    rf"[{_UNSPACED}]{{1,2}}|(?:(?![{_UNSPACED}])(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff]))+"
)


class Line(NamedTuple):
    text: str
    is_control: bool  # The text of a link, a button or a form's label.


class TextAround(NamedTuple):
    """The text outside a page's list of records."""

    before: list[Line]
    after: list[Line]
    footer: int = 0  # How many of the last lines follow the `<main>` element that holds the list.

    @classmethod
    def of(cls, page: Page, start: int | None = None, end: int | None = None) -> "TextAround":
        """The list is from `start` to `end`. With no list, all the text is `before`."""
        before = text_lines(page.data[:start])
        if end is None:
            return cls(before, [])
        main_end = page.folded.find(b"</main", end)
        if main_end < 0:
            return cls(before, text_lines(page.data[end:]))
        footer = text_lines(page.data[main_end:])
        return cls(before, text_lines(page.data[end:main_end]) + footer, len(footer))

    @property
    def lines(self) -> list[Line]:
        return self.before + self.after

    def nearest(self, count: int) -> list[Line]:
        """So many lines on each side of the list, the nearest first. Controls and the site's footer are left out."""
        below = takewhile(lambda line: "©" not in line.text, self.after[: len(self.after) - self.footer])
        before, after = ([line for line in side if not line.is_control][:count] for side in (self.before[::-1], below))
        return [line for _, line in sorted([*enumerate(before), *enumerate(after)], key=lambda pair: pair[0])]


def text_lines(markup: bytes) -> list[Line]:
    """Inline tags break no line. A number's groups of digits are joined, as in 12 500."""
    if b'<p class="$' in markup:
        markup = SCALAR.sub(_as_line, markup)
    parts = _TAG.split(_INVISIBLE.sub(b"<br>", markup).decode(errors="replace"))
    lines, texts, is_control = [], [parts[0]], False
    for slash, name, text in zip([*parts[1::3], ""], [*parts[2::3], "br"], [*parts[3::3], ""], strict=True):
        if not _INLINE.fullmatch(name := name.lower()):
            if (joined := "\0".join(texts)).strip("\0 \t\r\n"):
                joined = _BETWEEN_DIGITS.sub(" ", _SPACED_THOUSANDS.sub("", unescape(joined)))
                lines.append(Line(" ".join(joined.replace("\0", "").split()), is_control))
            texts, is_control = [], not slash if name in _CONTROLS else is_control
        texts.append(text)
    return [line for line in lines if line.text]


def _as_line(scalar: re.Match[bytes]) -> bytes:
    """A number, a flag, a URL or a token of a JSON document is no wording, so it is a control, with its path."""
    return b"<label>%b %b</label>" % scalar.groups() if _NO_WORDING.fullmatch(scalar[2]) else scalar[0]


def page_text(page: Page) -> str:
    return " ".join(line.text for line in text_lines(page.data))


def words_in(text: str) -> list[str]:
    """In lower case, without numbers. In scripts that have no spaces, two characters count as a word."""
    return _WORD.findall(text.casefold())


def without(text: str, terms: Iterable[str]) -> str:
    """The text in lower case, with a line break in place of each of the terms that stands there as whole words."""
    text = text.casefold()
    for term in sorted(filter(None, map(str.strip, terms)), key=len, reverse=True):
        text = re.sub(rf"(?<![a-z0-9]){re.escape(term.casefold())}(?![a-z0-9])", "\n", text)
    return text
