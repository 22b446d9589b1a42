"""Finds the texts and URLs in a record that could be a field's value."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import ContextReader, ValueContext
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.element_end import end_of
from pagelet.page.tags import COMMENT, MARKUP, NAME, REST, any_of
from pagelet.page.text import markup_text, plain_text
from pagelet.rules import Span

MAX_CANDIDATES = 40

START_TAG = re.compile(rb"<(%b)%b" % (NAME, REST))
INLINE_LABEL = re.compile(r"[^\d:：]{1,40}[:：] ?(.+)")
NEXT_TEXT = re.compile(rb'[^<>"]{0,80}+(?=<)(?>%b|<%b| |&nbsp;|:)++([^<]++)' % (COMMENT, REST))
_TEXT = re.compile(rb"%b| *+(?P<text>[^<]*+)" % MARKUP.pattern)
_LINK = re.compile(rb"<%b%b" % (any_of({b"a", b"img"}), REST))


class PlacedValue(NamedTuple):
    text: str
    span: Span
    context: ValueContext
    has_inline_label: bool = False  # Its element's text begins with a label and a colon, which `text` leaves out.


class CandidateFinder:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.contexts = ContextReader(page)

    def placed(self, text: str, span: Span, parent: Span, has_inline_label: bool = False) -> PlacedValue:
        return PlacedValue(text, span, self.contexts.context_of(parent, span, span), has_inline_label)

    def candidates(self, field: ExpectedField, parent: Span, *, elements: bool = False) -> list[PlacedValue]:
        """The record's texts or URLs that fit the field. On a whole page, only those at its label or usual tags.

        `elements` adds the elements that resemble the field's own, whose text need only be plausible.
        """
        page, labelled, is_hidden = self._page, set[Span](), self._page.markup_context.until
        if field.node.is_link:
            places = [(url, span) for url, span in self._links(parent) if field.fits(url)]
        else:
            places = [(text, span) for text, span in self.texts(field, parent) if text and field.fits(text)]
            for span in self._elements(field, parent) if elements else ():
                text = markup_text(page.data[span.start : span.end])
                if text and (not field.is_odd(text) or (field.is_wordy and not field.is_foreign(text))):
                    places.append((text, span))
                elif (inline := INLINE_LABEL.match(text)) and field.fits(inline[1]):
                    places.append((inline[1], span))
                    labelled.add(span)
        shown = (place for place in places[:MAX_CANDIDATES] if not is_hidden(parent.start, place[1].opening))
        return [self.placed(text, span, parent, span in labelled) for text, span in shown]

    def _elements(self, field: ExpectedField, parent: Span) -> Iterator[Span]:
        """Those that have the field's usual tag or class. On a whole page, they must follow its usual tags."""
        page = self._page
        if parent.start:
            tags = list(START_TAG.finditer(page.folded, parent.start, parent.end))
        else:
            has_lead = field.is_usual and not field.follows_inline_label
            leads = field.lead_pattern.finditer(page.folded) if has_lead else ()
            tags = [tag for found in leads if (tag := START_TAG.match(page.folded, found.start(1)))]
        alike = (
            tag for tag in tags if tag[1] in field.tags or any(name.encode() in tag[0] for name in field.own_classes)
        )
        for tag in islice(alike, MAX_CANDIDATES):
            yield Span(tag.start(), tag.end(), end_of(tag[1])(page, tag.end(), parent.end))

    def _links(self, parent: Span) -> Iterator[tuple[str, Span]]:
        page = self._page
        for tag in _LINK.finditer(page.folded, parent.start, parent.end) if parent.start else ():
            if url := page.attribute(tag.start(), b"href") or page.attribute(tag.start(), b"src"):
                end = max(tag.end(), page.folded.find(b"<", tag.end()))
                yield page.absolute(url), Span(tag.start(), tag.end(), end)

    def texts(self, field: ExpectedField, parent: Span) -> Iterator[tuple[str, Span]]:
        page = self._page
        if parent.start:
            found = _TEXT.finditer(page.folded, parent.start, parent.end)
            places = [text.span("text") for text in found if text["text"]]
        else:
            places = list(texts_after_label(page, field.profile.label)) if field.profile.label else []
        for start, end in places:
            text = plain_text(page.data[start:end])
            inline = INLINE_LABEL.match(text) if field.follows_inline_label else None
            yield inline[1] if inline else text, Span(-1, start, end)


def texts_after_label(page: Page, label: str) -> Iterator[tuple[int, int]]:
    """The text after each one that has the label's longest word. Only ASCII letters are folded, so cases are tried."""
    word = max(label.split(), key=len)
    for spelling in dict.fromkeys(form.encode().lower() for form in (word, word.capitalize(), word.upper())):
        at = -1
        while (at := find(page.folded, spelling, at + 1)) >= 0:
            if found := NEXT_TEXT.match(page.folded, at):
                yield found.span(1)
