"""Finds the value of a field that its rules missed. An absent value is no fault, so that needs evidence."""

import re
from itertools import islice

from pagelet.maintenance.verification.fingerprint import names_in
from pagelet.maintenance.verification.records.candidate_values import (
    INLINE_LABEL,
    MAX_CANDIDATES,
    PlacedValue,
    texts_after_label,
)
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.records.page_records import PageRecords, is_label, role
from pagelet.maintenance.verification.value_context import INLINE_TAGS, label_form
from pagelet.maintenance.verification.value_patterns import digest
from pagelet.page.text import markup_text
from pagelet.rules import Span

_LINE = re.compile(rb"(?:[^<]++|</?(?:%b|label)\b[^<>]*+>){1,8}+" % b"|".join(sorted(INLINE_TAGS - {b"br"})))


class LostValueFinder:
    def __init__(self, records: PageRecords) -> None:
        self._records, self._page, self._finder = records, records.page, records.finder

    def find(self, field: ExpectedField, parent: Span) -> PlacedValue | None:
        """The unclaimed text that is the field's value, if the record has one."""
        if field.follows_inline_label and not parent.start and (relabelled := self._relabelled_inline(field, parent)):
            return relabelled
        is_value = self._is_value_in_item if parent.start else self._is_value_on_page
        for stray in self._finder.candidates(field, parent, elements=True):
            label, context = field.profile.label, stray.context
            if (
                self._records.is_claimed(stray, parent, field.node.is_link)
                or label_form(stray.text) in field.all_labels
            ):
                continue
            if context.is_labelled and context.label in field.other_labels:
                continue
            if field.profile.heading and context.heading not in ("", field.profile.heading):
                if field.is_usual and field.is_distinct(stray.text) and self._records.has_odd_cell_count(parent):
                    return stray
                continue
            if label and context.label == label and (context.is_labelled or field.is_distinct(stray.text)):
                # In a second template, it stands as the record's other labelled values do.
                places = {_place(value) for value in self._records.values(parent).values() if value.context.is_labelled}
                is_near = context.lead in field.profile.leads or _place(stray) in places
                if field.fits(stray.text) and not is_label(stray) and (is_near or field.is_distinct(stray.text)):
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
                if not self._records.is_claimed(stray, parent):
                    return stray
        return None

    def _is_value_in_item(self, field: ExpectedField, stray: PlacedValue) -> bool:
        """Sound records must not have the same text beside their value. The vaguer its pattern, the surer its place."""
        is_distinct = field.is_distinct(stray.text)
        signs = field.is_usual + is_distinct + field.has_own_class(stray.context)
        is_required = is_distinct and field.profile.filled == field.profile.seen
        # A field that a whole page lacks, with a new class in its exact place, has been renamed.
        is_renamed = field.has_new_name(stray.context.container) and field.agreement(stray.context) == 3
        if (
            is_renamed
            and self._records.spans[1:]
            and field.own_classes
            and not self._records.rivals(field, elements=True)
        ):
            return True
        if not (is_required or (signs and signs + field.agreement(stray.context) >= 4)):
            return False
        peers = self._records.rivals(field, elements=True)
        if any(role(rival) == role(stray) for rivals in peers for rival in rivals):
            return False
        if self._page.document is not None and not peers:  # A known path holds a value of its own.
            tag = Span(-1, self._page.folded.rfind(b"<", 0, stray.span.start), stray.span.start)
            return not field.known_names.issuperset(map(digest, names_in(self._page, tag)))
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


def _place(value: PlacedValue) -> tuple[str, ...]:
    return value.context.container, *value.context.lead.split()[-2:]
