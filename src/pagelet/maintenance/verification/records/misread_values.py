"""Finds the evidence that the value which a field's rules read belongs to something else."""

import re
from itertools import islice

from pagelet.maintenance.verification.records.candidate_values import MAX_CANDIDATES, NEXT_TEXT, PlacedValue
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.records.page_records import PEERS, PageRecords, Values, intersect, is_label
from pagelet.maintenance.verification.value_context import label_form
from pagelet.maintenance.verification.value_patterns import pattern_of
from pagelet.page.text import markup_text, plain_text
from pagelet.rules import Span
from pagelet.subsample import spread

_CLASSED_TAG = re.compile(rb"<[a-z][^<>]*\bclass=[^<>]*>")
_TEXT_OR_VALUE = re.compile(rb'[^<>"]+')


class MisreadChecker:
    def __init__(self, records: PageRecords) -> None:
        self._records, self._page, self._finder = records, records.page, records.finder

    def reason(self, field: ExpectedField, parent: Span) -> str | None:
        """Why the value that was read is not the field's, if it is not."""
        read, profile = self._records.values(parent), field.profile
        text, _, context, _ = value = read[field]
        if profile.heading and context.heading != profile.heading and profile.heading in context.headings:
            return f"under the heading {context.heading!r}"
        if not field.fits(text) and label_form(text) in field.all_labels and is_label(value):
            return "which is a label"
        if self._has_other_label(field, value, parent):
            return f"under the label {context.label!r}"
        if reason := self._mixed_up(field, read):
            return reason
        if parent.start and field.is_newly_shortened(text) and self._has_full_text(text, parent):
            return "which is cut short, though the record has the whole text"
        if field.is_placeholder(text):
            return "which a script should have filled in"
        if parent.start and field.is_unmarked and (reason := self.displaced(field, value, parent)):
            return reason
        is_out_of_pattern = field.is_rigid and field.is_odd(text) and not field.has_own_class(context)
        return self._out_of_pattern(field, parent) if is_out_of_pattern else None

    def _mixed_up(self, field: ExpectedField, read: Values) -> str | None:
        """How the value is confused with another field's, if it is."""
        text = (value := read[field]).text
        for other, theirs in read.items():
            if other is field or other.node.is_link:
                continue
            if _is_swapped(field, text, other, theirs.text) or _is_swapped(other, theirs.text, field, text):
                return f"and {other.node.name} has {theirs.text[:40]!r}"
            if self._is_in_column_of(field, other, read) or self._is_in_column_of(other, field, read):
                return f"and {other.node.name} has {theirs.text[:40]!r}"
            if separator := self._extra_separator(field, other, read) or self._extra_separator(other, field, read):
                return f"in a text that has {separator!r} more often than usual"
            if theirs.text == text and intersect(theirs.span, value.span) and self._is_taken(field, other, value):
                return f"which is the value of {other.node.name}"
        others = (
            other for other in self._records.fields if other not in read and field.has_read_for(other, value.text)
        )
        return next((f"which is like a value of {other.node.name}" for other in others), None)

    def _out_of_pattern(self, field: ExpectedField, parent: Span) -> str | None:
        """An unusual value in the field's own place is no fault, so this needs a second sign."""
        read, profile = self._records.values(parent), field.profile
        text, _, context, _ = value = read[field]
        is_foreign = field.is_foreign(text)
        if profile.label and profile.label in context.before:
            after = self._next_value(value, parent) if is_foreign and context.tail not in profile.tails else None
            is_pushed = after and after.context.container in profile.holders and field.is_distinct(after.text)
            return f"while {after.text[:40]!r} stands beside it" if after and is_pushed else None
        if is_foreign:
            for other in self._records.fields:
                if other not in read and other.is_usual and other.is_rigid and other.fits(text) and not other.is_wordy:
                    return f"which is like a value of {other.node.name}"
            if context.container not in profile.holders and context.lead not in profile.leads:
                return "which has neither its place nor its pattern"
            if context.container == "td" and self._records.has_odd_cell_count(parent):
                return "in a row with more or fewer cells than the others"
        if parent.start and not field.is_wordy:
            strays = [
                stray for stray in self._finder.candidates(field, parent) if not intersect(stray.span, value.span)
            ]
            most = max(map(len, self._records.rivals(field)), default=None)
            if most is None:
                strays = [stray for stray in strays if is_foreign and not self._records.is_claimed(stray, parent)]
            if len(strays) > (most or 0) and any(stray.context.container in profile.holders for stray in strays):
                return f"while {strays[0].text[:40]!r} stands beside it"
        return None

    def displaced(self, field: ExpectedField, value: PlacedValue, parent: Span) -> str | None:
        """Among like elements, one more or fewer moves a neighbour's text into the field's place."""

        def siblings(span: Span) -> list[PlacedValue]:
            texts = (self._finder.placed(text, place, span) for text, place in self._finder.texts(field, span) if text)
            return [text for text in islice(texts, MAX_CANDIDATES) if text.context.container == value.context.container]

        if field.knows(value.text) or not (field.is_enumeration or field.is_foreign(value.text)):
            return None
        peers = [siblings(span) for span in self._records.sound_peers(field) if span != parent]
        own, sizes = siblings(parent), list(map(len, peers))
        if len(peers) < 3 or len(own) == (usual := max(sizes, key=sizes.count)):
            return None
        peers = [peer for peer in peers if len(peer) == usual]
        if len(own) > usual:
            known = [text for text in own if field.knows(text.text) and not self._records.is_claimed(text, parent)]
            is_only_one = all(sum(field.knows(text.text) for text in peer) <= 1 for peer in peers)
            return f"while {known[0].text[:40]!r} stands beside it" if known and is_only_one else None
        pattern = pattern_of(value.text)
        is_neighbours = all(any(pattern_of(text.text) == pattern for text in peer) for peer in peers)
        return "which other records have beside it" if is_neighbours and field.is_foreign(value.text) else None

    def _is_in_column_of(self, field: ExpectedField, other: ExpectedField, read: Values) -> bool:
        """Whether the recurring values of `field` are those of `other`, in this record and in most of the page."""

        def is_exchanged(values: Values) -> bool:
            own, theirs = values.get(field), values.get(other)
            return bool(own and theirs and field.knows(theirs.text) and not field.knows(own.text))

        if not (field.is_enumeration and is_exchanged(read) and field.vocabulary.isdisjoint(other.vocabulary)):
            return False
        peers = [self._records.values(span) for span in spread(self._records.spans, PEERS)]
        return 2 * sum(map(is_exchanged, peers)) > len(peers) > 2

    def _extra_separator(self, field: ExpectedField, other: ExpectedField, read: Values) -> str | None:
        """The sign between two values in one text, if that has more parts than usual and another is `field`'s."""
        own, theirs = read[field], read[other]
        if not (field.is_enumeration and intersect(own.span, theirs.span)) or field.knows(own.text):
            return None

        def whole(value: PlacedValue) -> str:
            return markup_text(self._page.data[value.span.start : value.span.end])

        for first, second in ((theirs, own), (own, theirs)):
            if joined := re.search(rf"{re.escape(first.text)}( ?[^\w\s]+ ?){re.escape(second.text)}", whole(own)):
                parts, peers = (
                    whole(own).split(joined[1]),
                    (self._records.values(it)[field] for it in self._records.sound_peers(field)),
                )
                sizes = [whole(peer).count(joined[1]) + 1 for peer in peers if field.knows(peer.text)]
                if sizes and len(parts) > max(sizes, key=sizes.count) and any(map(field.knows, parts)):
                    return joined[1].strip()
        return None

    def _has_full_text(self, text: str, parent: Span) -> bool:
        """Whether an attribute or another element of the record goes on where this text was cut."""
        start = text.rstrip(".… ")
        others = (plain_text(other) for other in _TEXT_OR_VALUE.findall(self._page.data, parent.opening, parent.end))
        return any(other.startswith(start) and len(other.rstrip(".… ")) > len(start) for other in others)

    def _is_taken(self, field: ExpectedField, other: ExpectedField, value: PlacedValue) -> bool:
        """Of two fields that read one value: whether it may be the other's, by its pattern, label or preceding tag."""
        if not other.is_odd(value.text) and field.is_foreign(value.text):
            return True
        if not field.may_take_value_of(other) or other.is_foreign(value.text):
            return False

        def is_placed_as(owner: ExpectedField) -> bool:
            if owner.profile.label:
                return owner.profile.label in value.context.before
            sound = (read for read in map(self._records.values, self._records.sound_peers(field)) if other in read)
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
            and not intersect(stray.span, value.span)
            for stray in self._finder.candidates(field, parent, elements=True)
        )

    def _next_value(self, value: PlacedValue, parent: Span) -> PlacedValue | None:
        if not (found := NEXT_TEXT.match(self._page.folded, value.span.end, parent.end)):
            return None
        span = Span(-1, *found.span(1))
        return self._finder.placed(plain_text(self._page.data[span.start : span.end]), span, parent)


def _is_swapped(field: ExpectedField, text: str, other: ExpectedField, theirs: str) -> bool:
    """Whether `field` has left its pattern, and `other` has a value of that pattern and not of its own."""
    if not (field.is_odd(text) and field.fits(theirs) and not other.fits(theirs)):
        return False
    if other.is_odd(theirs):
        return other.fits(text) or (field.is_foreign(text) and not field.own_classes)
    return field.is_rigid and not field.is_wordy and field.is_foreign(text) and not other.is_odd(text)
