"""The context of a value: its label, its column's heading and the nearest tags.

It runs in every crawl, so it reads a few bytes to each side and builds no tree.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from pagelet.maintenance.verification.value_display import DisplayReader
from pagelet.page import Page
from pagelet.page.byte_search import find, rfind
from pagelet.page.semantics import EMPHASIS, LABEL_TAGS, ends_with_colon
from pagelet.page.text import markup_text, plain_text
from pagelet.rules import Span

LONGEST_LABEL = 40
_MAX_TAGS = 24  # How many tags to scan backwards for a label.
_LONGEST_ROW = 30_000  # Bytes.
_LEAD, _TAIL = 3, 2

# A search highlights its own words with these, so they differ from query to query.
INLINE_TAGS = frozenset(name.encode() for name in EMPHASIS | {"span"})
_LABELLING = frozenset(b"/" + name.encode() for name in LABEL_TAGS)
ANCHOR = re.compile(rb"<a ")
_TAG = re.compile(rb"<(/?[a-z][a-z0-9-]*)")
NAMES = re.compile(rb""" (?:class|id|itemprop) *= *(?:"([^"]*)"|'([^']*)'|([^ >]*))""")
CELL = re.compile(rb"<t[dh][ >]")
_TAG_OR_CLASS = re.compile(rb"""<[a-z]++(?: class=(?:"[^"]*+|'[^']*+|[^ >]*+))?""")
_NO_LETTERS = re.compile(r"[\W\d_]+")
DIGITS = b"0123456789"


class ValueContext(NamedTuple):
    before: tuple[str, ...]  # The two texts before the value, nearest first, as `label_form` gives them.
    is_labelled: bool  # Whether the nearest text is marked up or punctuated as a label.
    heading: str
    headings: tuple[str, ...]  # All the headings of its table.
    container: str
    lead: str
    tail: str

    @property
    def label(self) -> str:
        return self.before[0] if self.before else ""


def label_form(text: str) -> str:
    """The text's words alone, since counts, colons and sorting arrows vary."""
    return _NO_LETTERS.sub(" ", text.lower()).strip()


def classes_of(container: str) -> list[str]:
    return container.split(".")[1:]


def skeleton_of(markup: bytes) -> bytes:
    """The start tags' names and leading classes, without digits."""
    return b"".join(_TAG_OR_CLASS.findall(markup)).translate(None, DIGITS)


def after_label(page: Page, parent: Span, label: str) -> str | None:
    """The text that follows where the label stands by itself. None if it does not."""
    words = b"[^<>a-z]{1,8}".join(re.escape(word.encode()) for word in label.split())
    pattern = re.compile(rb">[^<>a-z]*+" + words + rb"(?>[^<>a-z0-9&]|&nbsp;)*+((?><[^<>]*+>| |:)++[^<]*)")
    found = pattern.search(page.folded, max(0, parent.start - 1), parent.end)
    return markup_text(page.data[slice(*found.span(1))]).strip(": ") if found else None


class ContextReader:
    """Reads the context of values on one page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.display_of = DisplayReader(page).display_of
        self._first_rows: dict[int, tuple[int, bool, tuple[str, ...]]] = {}

    def context_of(self, parent: Span, first: Span, last: Span) -> ValueContext:
        """`first` and `last` are the spans of a field's first and last value."""
        folded = self.page.folded
        opening = first.tag if first.tag >= 0 else max(0, folded.rfind(b"<", 0, first.start))
        lower_bound = parent.opening
        before, is_labelled, lead = self._before(lower_bound, opening, first.start)
        following = _TAG.findall(folded, last.end, min(parent.end, last.end + 600))
        tail = [name for name in following if name.lstrip(b"/") not in INLINE_TAGS][:_TAIL]
        heading, headings = self.heading(lower_bound, first.start)
        tags = self.container(opening), _joined(lead[_LEAD - 1 :: -1]), _joined(tail)
        return ValueContext(before, is_labelled, heading, headings, *tags)

    def container(self, opening: int) -> str:
        folded = self.page.folded
        tag = folded[opening : folded.find(b">", opening)]
        name = _TAG.match(tag)
        words = b" ".join(b"".join(groups) for groups in NAMES.findall(tag)).translate(None, DIGITS).split()
        return b".".join([name[1] if name else b"", *(word[:30] for word in words[:4])]).decode(errors="replace")

    def _before(self, lower_bound: int, opening: int, end: int) -> tuple[tuple[str, ...], bool, list[bytes]]:
        folded, texts, lead = self.page.folded, list[str](), list[bytes]()
        is_labelled = False
        for _ in range(_MAX_TAGS):
            at = folded.rfind(b"<", lower_bound, end)
            if at < 0 or (len(texts) >= 2 and len(lead) >= _LEAD):
                break
            start = folded.find(b">", at, end) + 1
            if start and folded[start:end].strip():
                text = plain_text(self.page.data[max(start, end - 1000) : end])
                if words := label_form(text[-4 * LONGEST_LABEL :]):
                    if not texts:
                        closer = _TAG.match(folded, end)
                        is_labelled = ends_with_colon(text) or bool(closer and closer[1] in _LABELLING)
                    texts.append(words)
                elif any(map(str.isdigit, text)):
                    texts.append("")
            name = tag[1] if (tag := _TAG.match(folded, at)) else b""
            if name in (b"/script", b"/style"):
                at = max(lower_bound, rfind(folded, b"<" + name[1:], lower_bound, at))
            elif name and at < opening and name.lstrip(b"/") not in INLINE_TAGS:
                lead.append(name)
            end = at
        return tuple(texts[:2]), is_labelled, lead

    def heading(self, lower_bound: int, at: int) -> tuple[str, tuple[str, ...]]:
        """The heading of the column at this offset, and all the headings of its table."""
        folded = self.page.folded
        row = rfind(folded, b"<tr", max(0, at - _LONGEST_ROW), at)
        if row < 0 or find(folded, b"</tr", row, at) >= 0 or (table := rfind(folded, b"<table", 0, row)) < 0:
            return "", ()
        if table not in self._first_rows:
            self._first_rows[table] = self._first_row(table)
        end, is_head, headings = self._first_rows[table]
        # A first row of plain cells is a heading too, if it stands above the records.
        if end > row or not (is_head or end <= lower_bound):
            return "", ()
        # Counting cells does not give the column once one of them spans several.
        if find(folded, b"colspan", row, at) >= 0 > find(folded, b"colspan", table, end):
            return "", ()
        column = len(CELL.findall(folded, row, at)) - 1
        return headings[column] if 0 <= column < len(headings) else "", headings

    def _first_row(self, table: int) -> tuple[int, bool, tuple[str, ...]]:
        """The first row's end, whether it has only `th` cells, and its cells' texts."""
        folded = self.page.folded
        first = CELL.search(folded, table, table + _LONGEST_ROW)
        end = find(folded, b"<tr", first.start(), first.start() + _LONGEST_ROW) if first else -1
        edges = [*(cell.start() for cell in CELL.finditer(folded, table, max(table, end))), end]
        texts = (markup_text(self.page.data[start:stop]) for start, stop in pairwise(edges))
        return end, find(folded, b"<td", table, max(table, end)) < 0, tuple(label_form(text[:100]) for text in texts)


def _joined(names: list[bytes]) -> str:
    return b" ".join(names).decode()
