"""Decides whether one record's value was lost or misread.

An absent value is no fault, and neither is an unusual one in the field's own place. A fault needs evidence that the
value stands elsewhere in the record, or that what was read belongs to something else.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pagelet.maintenance.verification.records.candidate_values import (
    INLINE_LABEL,
    MAX_CANDIDATES,
    NEXT_TEXT,
    START_TAG,
    CandidateFinder,
    PlacedValue,
    texts_after_label,
)
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import CELL, INLINE_TAGS, label_form
from pagelet.maintenance.verification.value_patterns import category_of, digest, pattern_of
from pagelet.page import Page
from pagelet.page.semantics import ends_with_colon
from pagelet.page.text import markup_text, plain_text
from pagelet.rules import Span
from pagelet.subsample import spread

PEERS = 12  # The records of a page that show what else a sound record holds.

_LINE = re.compile(rb"(?:[^<]++|</?(?:%b|label)\b[^<>]*+>){1,8}+" % b"|".join(sorted(INLINE_TAGS - {b"br"})))
_CLASSED_TAG = re.compile(rb"<[a-z][^<>]*\bclass=[^<>]*>")
_TEXT_OR_VALUE = re.compile(rb'[^<>"]+')
_Values = dict[ExpectedField, PlacedValue]  # Those of one record.


class Fault(NamedTuple):
    reason: str
    structure: str  # A digest of the field, and of the place of the text that shows the fault.
    is_absent: bool = False  # The record plainly lacks the field, so emptying it gives the right record.


class PageInspection:
    """A close look at the records of one page. On a detail page, the page is the only record."""

    def __init__(self, page: Page, fields: Sequence[ExpectedField], spans: Sequence[Span]) -> None:
        self._page, self._fields, self._spans = page, fields, spans
        self._finder = CandidateFinder(page)
        self._read: dict[Span, _Values] = {}
        self._peer_rivals: dict[tuple[ExpectedField, bool], list[list[PlacedValue]]] = {}

    def faults(self, index: int) -> dict[ExpectedField, Fault]:
        """The fields that are lost or misread in this record, unless the user accepted that."""
        parent = self._spans[index]
        read, faults = self._values(parent), {}
        for field in self._fields:
            if field not in read:
                if stray := self._lost(field, parent):
                    faults[field] = _fault(field, stray, "miss")
            elif not field.node.is_link and (reason := self._misread(field, parent)):
                faults[field] = _fault(field, read[field], "read", reason)
        faults = {field: fault for field, fault in faults.items() if fault.structure not in field.accepted}
        if any(self._is_shifted(field, parent) for field in faults):
            for field, value in read.items():
                if field not in faults and self._is_only_positional(field, value, parent):
                    faults[field] = _fault(field, value, "read", "among cells that have moved")
        if len(faults) == 1 and self._is_absent(field := next(iter(faults)), parent):
            faults[field] = faults[field]._replace(is_absent=True)
        else:
            unmarked = {field: value for field, value in read.items() if field.is_unmarked and parent.start}
            displaced = (field for field in faults if field in unmarked and self._displaced(field, read[field], parent))
            containers = {read[field].context.container for field in displaced} - {"td"}
            for field, value in unmarked.items():
                if value.context.container in containers and not field.is_distinct(value.text):
                    faults.setdefault(field, _fault(field, value, "read", "among texts that have moved"))
        return faults

    def has_value(self, field: ExpectedField, index: int) -> bool:
        return field in self._values(self._spans[index])

    def _values(self, parent: Span) -> _Values:
        if parent not in self._read:
            self._read[parent] = {
                field: PlacedValue(
                    hits[0].value,
                    hits[0].span._replace(end=hits[-1].span.end),
                    self._finder.contexts.context_of(parent, hits[0].span, hits[-1].span),
                )
                for field in self._fields
                if (hits := field.node.hits(self._page, parent))
            }
        return self._read[parent]

    def _lost(self, field: ExpectedField, parent: Span) -> PlacedValue | None:
        """The unclaimed text that is the field's value, if the record has one."""
        if field.follows_inline_label and not parent.start and (relabelled := self._relabelled_inline(field, parent)):
            return relabelled
        is_value = self._is_value_in_item if parent.start else self._is_value_on_page
        for stray in self._finder.candidates(field, parent, elements=True):
            label, context = field.profile.label, stray.context
            if self._is_claimed(stray, parent, field.node.is_link) or label_form(stray.text) in field.all_labels:
                continue
            if context.is_labelled and context.label in field.other_labels:
                continue
            if field.profile.heading and context.heading not in ("", field.profile.heading):
                if field.is_usual and field.is_distinct(stray.text) and self._has_odd_cell_count(parent):
                    return stray
                continue
            if label and context.label == label and (context.is_labelled or field.is_distinct(stray.text)):
                # In a second template, it stands as the record's other labelled values do.
                places = {_place(value) for value in self._values(parent).values() if value.context.is_labelled}
                is_near = context.lead in field.profile.leads or _place(stray) in places
                if field.fits(stray.text) and not self._is_label(stray) and (is_near or field.is_distinct(stray.text)):
                    return stray
            elif is_value(field, stray):
                return stray
        return None

    def _relabelled_inline(self, field: ExpectedField, parent: Span) -> PlacedValue | None:
        """A distinct value behind another label, in the place of a field that every page had."""
        page, label = self._page, field.profile.label
        if field.profile.filled < field.profile.seen or not label or any(texts_after_label(page, label)):
            return None
        for lead in islice(field.lead_pattern.finditer(page.folded), MAX_CANDIDATES):
            if not (line := _LINE.match(page.folded, lead.end(1))):
                continue
            span, inline = Span(-1, *line.span()), INLINE_LABEL.match(markup_text(page.data[slice(*line.span())]))
            if inline and field.is_distinct(inline[1]):
                stray = self._finder.placed(inline[1], span, parent)
                if not self._is_claimed(stray, parent):
                    return stray
        return None

    def _is_value_in_item(self, field: ExpectedField, stray: PlacedValue) -> bool:
        """Sound records must not have the same text beside their value. The vaguer its pattern, the surer its place."""
        is_distinct = field.is_distinct(stray.text)
        signs = field.is_usual + is_distinct + field.has_own_class(stray.context)
        is_required = is_distinct and field.profile.filled == field.profile.seen
        # A field that a whole page lacks, with a new class in its exact place, has been renamed.
        is_renamed = field.has_new_name(stray.context.container) and field.agreement(stray.context) == 3
        if is_renamed and self._spans[1:] and field.own_classes and not self._rivals(field, elements=True):
            return True
        if not (is_required or (signs and signs + field.agreement(stray.context) >= 4)):
            return False
        peers = self._rivals(field, elements=True)
        if any(_role(rival) == _role(stray) for rivals in peers for rival in rivals):
            return False
        return bool(peers) or field.is_usual or field.has_new_name(stray.context.container)

    def _is_value_on_page(self, field: ExpectedField, stray: PlacedValue) -> bool:
        """A page has no peers, so only new markup or a new label in the field's exact place is evidence."""
        context, profile = stray.context, field.profile
        if context.container in profile.holders:
            if not (profile.filled == profile.seen and field.agreement(context) == 3 and field.is_distinct(stray.text)):
                return False
            is_relabelled = (
                profile.label and context.is_labelled and not any(texts_after_label(self._page, profile.label))
            )
            return bool(is_relabelled) or stray.has_inline_label
        if profile.label and context.is_labelled and profile.label not in context.before:
            return False
        if field.has_own_class(context):
            return context.lead in profile.leads
        return field.has_new_name(context.container) and field.agreement(context) == 3

    def _misread(self, field: ExpectedField, parent: Span) -> str | None:
        """Why the value that was read is not the field's, if it is not."""
        read, profile = self._values(parent), field.profile
        text, _, context, _ = value = read[field]
        if profile.heading and context.heading != profile.heading and profile.heading in context.headings:
            return f"under the heading {context.heading!r}"
        if not field.fits(text) and label_form(text) in field.all_labels and self._is_label(value):
            return "which is a label"
        if self._has_other_label(field, value, parent):
            return f"under the label {context.label!r}"
        for other, theirs in read.items():
            if other is field or other.node.is_link:
                continue
            if _is_swapped(field, text, other, theirs.text) or _is_swapped(other, theirs.text, field, text):
                return f"and {other.node.name} has {theirs.text[:40]!r}"
            if self._is_in_column_of(field, other, read) or self._is_in_column_of(other, field, read):
                return f"and {other.node.name} has {theirs.text[:40]!r}"
            if separator := self._extra_separator(field, other, read) or self._extra_separator(other, field, read):
                return f"in a text that has {separator!r} more often than usual"
            if theirs.text == text and _overlap(theirs.span, value.span) and self._is_taken(field, other, value):
                return f"which is the value of {other.node.name}"
        if parent.start and field.is_newly_shortened(text) and self._has_full_text(text, parent):
            return "which is cut short, though the record has the whole text"
        if field.is_placeholder(text):
            return "which a script should have filled in"
        if parent.start and field.is_unmarked and (reason := self._displaced(field, value, parent)):
            return reason
        if not (field.is_rigid and field.is_odd(text)) or field.has_own_class(context):
            return None
        is_foreign = field.is_foreign(text)
        if profile.label and profile.label in context.before:
            after = self._next_value(value, parent) if is_foreign and context.tail not in profile.tails else None
            is_pushed = after and after.context.container in profile.holders and field.is_distinct(after.text)
            return f"while {after.text[:40]!r} stands beside it" if after and is_pushed else None
        if is_foreign:
            for other in self._fields:
                if other not in read and other.is_usual and other.is_rigid and other.fits(text) and not other.is_wordy:
                    return f"which is like a value of {other.node.name}"
            if context.container not in profile.holders and context.lead not in profile.leads:
                return "which has neither its place nor its pattern"
            if context.container == "td" and self._has_odd_cell_count(parent):
                return "in a row with more or fewer cells than the others"
        if parent.start and not field.is_wordy:
            strays = [stray for stray in self._finder.candidates(field, parent) if not _overlap(stray.span, value.span)]
            most = max(map(len, self._rivals(field)), default=None)
            if most is None:
                strays = [stray for stray in strays if is_foreign and not self._is_claimed(stray, parent)]
            if len(strays) > (most or 0) and any(stray.context.container in profile.holders for stray in strays):
                return f"while {strays[0].text[:40]!r} stands beside it"
        return None

    def _is_in_column_of(self, field: ExpectedField, other: ExpectedField, read: _Values) -> bool:
        """Whether the recurring values of `field` are those of `other`, in this record and in most of the page."""

        def is_exchanged(values: _Values) -> bool:
            own, theirs = values.get(field), values.get(other)
            return bool(own and theirs and field.knows(theirs.text) and not field.knows(own.text))

        if not (field.is_enumeration and is_exchanged(read) and field.vocabulary.isdisjoint(other.vocabulary)):
            return False
        peers = [self._values(span) for span in spread(self._spans, PEERS)]
        return 2 * sum(map(is_exchanged, peers)) > len(peers) > 2

    def _extra_separator(self, field: ExpectedField, other: ExpectedField, read: _Values) -> str | None:
        """The sign between two values in one text, if that has more parts than usual and another is `field`'s."""
        own, theirs = read[field], read[other]
        if not (field.is_enumeration and _overlap(own.span, theirs.span)) or field.knows(own.text):
            return None

        def whole(value: PlacedValue) -> str:
            return markup_text(self._page.data[value.span.start : value.span.end])

        for first, second in ((theirs, own), (own, theirs)):
            if joined := re.search(rf"{re.escape(first.text)}( ?[^\w\s]+ ?){re.escape(second.text)}", whole(own)):
                parts, peers = whole(own).split(joined[1]), (self._values(it)[field] for it in self._sound_peers(field))
                sizes = [whole(peer).count(joined[1]) + 1 for peer in peers if field.knows(peer.text)]
                if sizes and len(parts) > max(sizes, key=sizes.count) and any(map(field.knows, parts)):
                    return joined[1].strip()
        return None

    def _has_full_text(self, text: str, parent: Span) -> bool:
        """Whether an attribute or another element of the record goes on where this text was cut."""
        start = text.rstrip(".… ")
        others = (plain_text(other) for other in _TEXT_OR_VALUE.findall(self._page.data, parent.opening, parent.end))
        return any(other.startswith(start) and len(other.rstrip(".… ")) > len(start) for other in others)

    def _sound_peers(self, field: ExpectedField) -> list[Span]:
        """Some records whose value of the field is of its category and is no other field's."""
        peers = ((span, self._values(span)) for span in spread(self._spans, PEERS))
        return [
            span
            for span, read in peers
            if field in read and not field.is_foreign(read[field].text) and not _is_shared(field, read)
        ]

    def _is_absent(self, field: ExpectedField, parent: Span) -> bool:
        """Whether the rules took a neighbour's text in a record that has only lost elements, and gained none."""
        read, peers = self._values(parent), self._sound_peers(field)
        if field not in read or len(peers) < 3 or read[field].context.container == "td":
            return False
        if not (_is_shared(field, read) or (field.is_unmarked and self._displaced(field, read[field], parent))):
            return False
        own, *others = (Counter(START_TAG.findall(self._page.folded, *span[1:])) for span in (parent, *peers))
        return 2 * sum(own < other for other in others) > len(others) and not self._lost(field, parent)

    def _displaced(self, field: ExpectedField, value: PlacedValue, parent: Span) -> str | None:
        """Among like elements, one more or fewer moves a neighbour's text into the field's place."""

        def siblings(span: Span) -> list[PlacedValue]:
            texts = (self._finder.placed(text, place, span) for text, place in self._finder.texts(field, span) if text)
            return [text for text in islice(texts, MAX_CANDIDATES) if text.context.container == value.context.container]

        if field.knows(value.text) or not (field.is_enumeration or field.is_foreign(value.text)):
            return None
        peers = [siblings(span) for span in self._sound_peers(field) if span != parent]
        own, sizes = siblings(parent), list(map(len, peers))
        if len(peers) < 3 or len(own) == (usual := max(sizes, key=sizes.count)):
            return None
        peers = [peer for peer in peers if len(peer) == usual]
        if len(own) > usual:
            known = [text for text in own if field.knows(text.text) and not self._is_claimed(text, parent)]
            is_only_one = all(sum(field.knows(text.text) for text in peer) <= 1 for peer in peers)
            return f"while {known[0].text[:40]!r} stands beside it" if known and is_only_one else None
        pattern = pattern_of(value.text)
        is_neighbours = all(any(pattern_of(text.text) == pattern for text in peer) for peer in peers)
        return "which other records have beside it" if is_neighbours and field.is_foreign(value.text) else None

    def _is_taken(self, field: ExpectedField, other: ExpectedField, value: PlacedValue) -> bool:
        """Of two fields that read one value: whether it may be the other's, by its pattern, label or preceding tag."""
        if not other.is_odd(value.text) and field.is_foreign(value.text):
            return True
        if not field.may_take_value_of(other) or other.is_foreign(value.text):
            return False

        def is_placed_as(owner: ExpectedField) -> bool:
            if owner.profile.label:
                return owner.profile.label in value.context.before
            sound = (read for read in map(self._values, self._sound_peers(field)) if other in read)
            return any(self._tag_before(read[owner]) == self._tag_before(value) for read in sound)

        return is_placed_as(other) or not is_placed_as(field)

    def _tag_before(self, value: PlacedValue) -> list[bytes]:
        """The nearest start tag with a class, such as an icon's."""
        return _CLASSED_TAG.findall(self._page.folded, max(0, value.span.start - 300), value.span.start)[-1:]

    def _has_other_label(self, field: ExpectedField, value: PlacedValue, parent: Span) -> bool:
        """The text before a value may be data, so it must be set off as a label, or the value must be odd."""
        label, context, is_odd = field.profile.label, value.context, field.is_odd(value.text)
        if not label or label == context.label or not (context.is_labelled or is_odd):
            return False
        if label in context.before and not (context.is_labelled and is_odd):
            return False
        if context.label in field.other_labels and not field.has_own_class(context):
            return True
        if context.is_labelled and field.is_foreign(value.text) and not field.has_own_class(context):
            return True
        return any(
            stray.context.label == label
            and (stray.context.is_labelled or is_odd)
            and stray.context.container in field.profile.holders
            and not _overlap(stray.span, value.span)
            for stray in self._finder.candidates(field, parent, elements=True)
        )

    def _is_label(self, value: PlacedValue) -> bool:
        return ends_with_colon(value.text) or value.context.container.partition(".")[0] in ("dt", "th", "label")

    def _is_shifted(self, field: ExpectedField, parent: Span) -> bool:
        """Whether the row with this field's fault has more or fewer cells than its table should have."""
        if field not in self._values(parent):
            return bool(field.profile.heading) and self._has_odd_cell_count(parent)
        context = self._values(parent)[field].context
        if not parent.start or context.container != "td":
            return False
        if self._has_odd_cell_count(parent):
            return True
        return self._cells(parent) != len(context.headings) if context.headings else not self._rivals(field)

    def _has_odd_cell_count(self, parent: Span) -> bool:
        """Whether the row differs from most rows, with no spanning cell to make up for it."""
        if not parent.start or self._page.folded.find(b"span=", parent.start, parent.end) >= 0:
            return False
        cells = [self._cells(span) for span in spread(self._spans, PEERS)]
        return self._cells(parent) != max(cells, key=cells.count)

    def _cells(self, parent: Span) -> int:
        return len(CELL.findall(self._page.folded, parent.start, parent.end))

    def _is_only_positional(self, field: ExpectedField, value: PlacedValue, parent: Span) -> bool:
        """Whether nothing but its position, after the row's first cell, shows that the value is the field's."""
        is_first = len(CELL.findall(self._page.folded, parent.start, value.span.start)) <= 1
        return value.context.container == "td" and not (is_first or field.profile.label or field.knows(value.text))

    def _next_value(self, value: PlacedValue, parent: Span) -> PlacedValue | None:
        if not (found := NEXT_TEXT.match(self._page.folded, value.span.end, parent.end)):
            return None
        span = Span(-1, *found.span(1))
        return self._finder.placed(plain_text(self._page.data[span.start : span.end]), span, parent)

    def _is_claimed(self, stray: PlacedValue, parent: Span, is_link: bool = False) -> bool:
        return any(
            field.node.is_link == is_link
            and (value.text == stray.text if is_link else _overlap(value.span, stray.span))
            and not field.is_odd(value.text)
            for field, value in self._values(parent).items()
        )

    def _rivals(self, field: ExpectedField, *, elements: bool = False) -> list[list[PlacedValue]]:
        """For each of some records in which the field is sound, its other texts that could be the field's."""
        if (field, elements) not in self._peer_rivals:
            sound = [
                (span, hits)
                for span in spread(self._spans, 4 * PEERS)
                if (hits := field.node.hits(self._page, span)) and not field.is_odd(hits[0].value)
            ]
            self._peer_rivals[field, elements] = [
                [
                    rival
                    for rival in self._finder.candidates(field, span, elements=elements)
                    if not any(_overlap(rival.span, hit.span) for hit in hits)
                ]
                for span, hits in spread(sound, PEERS)
            ]
        return self._peer_rivals[field, elements]


def _is_swapped(field: ExpectedField, text: str, other: ExpectedField, theirs: str) -> bool:
    """Whether `field` has left its pattern, and `other` has a value of that pattern and not of its own."""
    if not (field.is_odd(text) and field.fits(theirs) and not other.fits(theirs)):
        return False
    if other.is_odd(theirs):
        return other.fits(text) or (field.is_foreign(text) and not field.own_classes)
    return field.is_rigid and not field.is_wordy and field.is_foreign(text) and not other.is_odd(text)


def _fault(field: ExpectedField, value: PlacedValue, verb: str, remark: str = "") -> Fault:
    structure = digest(" ".join((field.node.path, verb, *_role(value), category_of(pattern_of(value.text)))))
    return Fault(f"its rules {verb} {value.text[:40]!r}{remark and ', '}{remark}", structure)


def _role(value: PlacedValue) -> tuple[str, str, str]:
    context = value.context
    return context.container, context.label * context.is_labelled, context.heading


def _is_shared(field: ExpectedField, read: _Values) -> bool:
    return any(other is not field and theirs[:2] == read[field][:2] for other, theirs in read.items())


def _place(value: PlacedValue) -> tuple[str, ...]:
    return value.context.container, *value.context.lead.split()[-2:]


def _overlap(span: Span, other: Span) -> bool:
    return span.start < other.end and other.start < span.end
