"""Decides whether one record's value was lost or misread.

An absent value is no fault, and neither is an unusual one in the field's own place. A fault needs evidence that the
value stands elsewhere in the record, or that what was read belongs to something else.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pagelet.maintenance.verification.value_context import (
    INLINE_TAGS,
    ContextReader,
    ValueContext,
    classes_of,
    label_form,
)
from pagelet.maintenance.verification.value_patterns import ValueModel, category_of, digest, pattern_of
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.semantics import ends_with_colon
from pagelet.page.text import plain_text
from pagelet.rules import Span
from pagelet.subsample import spread
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.trace_spans import CompiledNode

USUAL = 0.85  # The fill rate of a field that records are expected to have.
ENOUGH_VALUES = 4  # With fewer in the profile, what was taken for a label or a pattern may be chance.
PEERS = 12  # The records of a page that show what else a sound record holds.
MAX_CANDIDATES = 40

_TEXT = re.compile(rb"(?:^|(?<=>)) *+([^<>]++)(?=<|$)")
_LINK = re.compile(rb"<(?:a|img) ")
_NEXT_TEXT = re.compile(rb"[^<]*+(?><[^<>]*+>| |&nbsp;|:)++([^<]++)")


class ExpectedField:
    """What the profile says of one field."""

    def __init__(self, node: CompiledNode, page_profile: PageProfile) -> None:
        self.node = node
        self.profile = profile = page_profile.fields[node.path]
        self.model = ValueModel(profile, node.is_link)
        self.is_text = not (node.is_link or node.repeated or getattr(node.definition, "conversion", None))
        self.is_usual = profile.filled >= USUAL * profile.seen
        self.is_wordy = "words" in self.model.categories
        others = [other for path, other in page_profile.fields.items() if path != node.path]
        self.other_labels = {other.label for other in others if other.label} - {profile.label}
        self.classes = {name for holder in profile.holders for name in classes_of(holder)}
        self.other_classes = {name for other in others for holder in other.holders for name in classes_of(holder)}
        self.known_names = frozenset(page_profile.names.split())
        self.accepted = frozenset(page_profile.accepted.split())
        rules = " ".join(node.definition.rules).lower()
        is_named = any(name in rules for name in self.classes - self.other_classes)
        # Its rules count elements, so another row may take its place and only the label shows it.
        self.is_positional = bool(profile.label and profile.label not in label_form(rules) and not is_named)

    def fits(self, value: str) -> bool:
        return pattern_of(value, self.node.is_link) in self.profile.patterns and not self.model.is_odd(value)

    def is_foreign(self, value: str) -> bool:
        """Whether it is of another category than any of the field's values."""
        return category_of(pattern_of(value, self.node.is_link)) not in self.model.categories

    def has_new_name(self, container: str) -> bool:
        tag = container.partition(".")[0]
        names = (digest(f"{tag}.{name}") for name in classes_of(container))
        return bool(self.known_names) and not self.known_names.issuperset(names)

    @cached_property
    def after_lead(self) -> re.Pattern[bytes]:
        """Matches a text that follows the field's usual tags."""
        between = rb"[^<]*+(?:</?(?:%b)\b[^<]*+)*?" % b"|".join(sorted(INLINE_TAGS))
        lead = max(self.profile.leads, key=self.profile.leads.__getitem__, default="")
        tags = b"".join(b"<" + re.escape(name.encode()) + between for name in lead.split())
        return re.compile(tags + rb"<[^<>]*+> *+([^<]++)")


class PlacedValue(NamedTuple):
    text: str
    span: Span
    context: ValueContext


class Fault(NamedTuple):
    reason: str
    structure: str  # A digest of the field, and of the place of the text that shows the fault.


class PageInspection:
    """A close look at the records of one page. On a detail page, the page is the only record."""

    def __init__(self, page: Page, fields: Sequence[ExpectedField], spans: Sequence[Span]) -> None:
        self._page, self._fields, self._spans = page, fields, spans
        self._contexts = ContextReader(page)
        self._read: dict[Span, dict[ExpectedField, PlacedValue]] = {}
        self._peer_rivals: dict[ExpectedField, list[list[PlacedValue]]] = {}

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
        if any(field in read and not field.classes for field in faults):
            for field, value in read.items():
                if field not in faults and self._may_have_shifted(field, value, parent):
                    faults[field] = _fault(field, value, "read", "among cells that have moved")
        return faults

    def has_value(self, field: ExpectedField, index: int) -> bool:
        return field in self._values(self._spans[index])

    def _values(self, parent: Span) -> dict[ExpectedField, PlacedValue]:
        if parent not in self._read:
            self._read[parent] = {
                field: PlacedValue(
                    hits[0].value,
                    hits[0].span._replace(end=hits[-1].span.end),
                    self._contexts.context_of(parent, hits[0].span, hits[-1].span),
                )
                for field in self._fields
                if (hits := field.node.hits(self._page, parent))
            }
        return self._read[parent]

    def _lost(self, field: ExpectedField, parent: Span) -> PlacedValue | None:
        """The unclaimed text that is the field's value, if the record has one."""
        profile = field.profile
        for stray in self._candidates(field, parent):
            context, container = stray.context, stray.context.container
            if self._claimant(stray, parent, field.node.is_link) or context.label in field.other_labels:
                continue
            if profile.label and context.label == profile.label and (context.is_labelled or not field.is_wordy):
                if label_form(stray.text) not in field.other_labels and self._is_in_place(field, context, 1):
                    return stray
                continue
            if profile.heading and context.heading and context.heading != profile.heading:
                continue
            is_distinct = field.model.is_rigid and not field.is_wordy and pattern_of(stray.text) != "9"
            if not parent.start:
                is_renamed = not profile.label and field.has_new_name(container) and container not in profile.holders
                is_relabelled = profile.label and is_distinct and context.is_labelled and container in profile.holders
                is_sure = profile.filled == profile.seen >= ENOUGH_VALUES
                if is_sure and (is_renamed or is_relabelled) and self._is_in_place(field, context, 2):
                    return stray
                continue
            peers = self._rivals(field)
            if any(_role(rival) == _role(stray) for rivals in peers for rival in rivals):
                continue
            if not peers and not field.is_usual and not field.has_new_name(container):
                continue
            signs = field.is_usual + is_distinct + (field.model.knows(stray.text) and not field.node.is_link)
            if signs and self._is_in_place(field, context, 3 - min(2, signs) - (is_distinct and field.is_usual)):
                return stray
        return None

    def _misread(self, field: ExpectedField, parent: Span) -> str | None:
        read, profile = self._values(parent), field.profile
        text, _, context = value = read[field]
        if profile.heading and context.heading != profile.heading and profile.heading in context.headings:
            return f"under the heading {context.heading!r}"
        if ends_with_colon(text) and not field.fits(text) and label_form(text) in {profile.label, *field.other_labels}:
            return "which is a label"
        is_odd = field.model.is_odd(text)
        has_own_class = not (field.classes - field.other_classes).isdisjoint(classes_of(context.container))
        if profile.label and profile.label not in context.before[:1] and not has_own_class:
            is_elsewhere = any(
                stray.context.label == profile.label and not _overlap(stray.span, value.span)
                for stray in self._candidates(field, parent)
            )
            is_other = context.is_labelled and (context.label in field.other_labels or field.is_foreign(text))
            is_other = is_other or (is_odd and context.label in field.other_labels)
            if profile.label not in context.before and (is_other or (is_elsewhere and (context.is_labelled or is_odd))):
                return f"under the label {context.label!r}"
            if is_elsewhere and context.is_labelled and is_odd:
                return f"under the label {context.label!r}"
        if not is_odd:
            return None
        for other, theirs in read.items():
            if other is field or other.node.is_link:
                continue
            is_swapped = field.fits(theirs.text) and not other.fits(theirs.text) and other.model.is_odd(theirs.text)
            if is_swapped and (other.fits(text) or (field.is_foreign(text) and not has_own_class)):
                return f"while {other.node.name} has a value like its own"
            if theirs.span == value.span and other.fits(text) and field.is_foreign(text) and not has_own_class:
                return f"which is the value of {other.node.name}"
        if has_own_class or (profile.label and profile.label in context.before):
            return None
        is_new_holder = context.container not in profile.holders
        if field.is_foreign(text) and is_new_holder and context.lead not in profile.leads and field.model.is_rigid:
            return "which has neither its place nor its pattern"
        if parent.start and field.model.is_rigid and not field.is_wordy:
            strays = [stray for stray in self._candidates(field, parent) if not _overlap(stray.span, value.span)]
            most = max(map(len, self._rivals(field)), default=None)
            if most is None:
                strays = [stray for stray in strays if not self._claimant(stray, parent) and field.is_foreign(text)]
            if len(strays) > (most or 0) and any(stray.context.container in profile.holders for stray in strays):
                return f"while {strays[0].text[:40]!r} stands beside it"
        return None

    def _may_have_shifted(self, field: ExpectedField, value: PlacedValue, parent: Span) -> bool:
        """Whether only its position identifies it, in a row that has more or fewer cells than its table."""
        context = value.context
        if field.classes or field.profile.label or field.model.knows(value.text) or not parent.start:
            return False
        cells = [self._page.folded.count(b"<td", span.start, span.end) for span in spread(self._spans, PEERS)]
        usual = max(cells, key=cells.count)
        own = self._page.folded.count(b"<td", parent.start, parent.end)
        is_first = self._page.folded.count(b"<td", parent.start, value.span.start) <= 1
        return own != usual and context.container == "td" and not (is_first and own < usual)

    def _is_in_place(self, field: ExpectedField, context: ValueContext, least: int) -> bool:
        """Whether at least so many agree with the profile: the tags before it, its own tag, and those after it."""
        profile, tag = field.profile, context.container.partition(".")[0]
        has_holder = any(holder.partition(".")[0] == tag for holder in profile.holders)
        has_holder = has_holder or not field.classes.isdisjoint(classes_of(context.container))
        has_tail = any(context.tail.split()[1:2] == tail.split()[1:2] for tail in profile.tails)
        return (context.lead in profile.leads) + has_holder + has_tail >= least

    def _claimant(self, stray: PlacedValue, parent: Span, is_link: bool = False) -> ExpectedField | None:
        claims = self._values(parent).items()
        return next(
            (
                field
                for field, value in claims
                if field.node.is_link == is_link
                and (value.text == stray.text if is_link else _overlap(value.span, stray.span))
                and not field.model.is_odd(value.text)
            ),
            None,
        )

    def _rivals(self, field: ExpectedField) -> list[list[PlacedValue]]:
        """For each of some records in which the field is sound, its other texts of the field's pattern."""
        if field not in self._peer_rivals:
            sound = [
                (span, hits)
                for span in spread(self._spans, 4 * PEERS)
                if (hits := field.node.hits(self._page, span)) and not field.model.is_odd(hits[0].value)
            ]
            self._peer_rivals[field] = [
                [one for one in self._candidates(field, span) if not any(_overlap(one.span, hit.span) for hit in hits)]
                for span, hits in spread(sound, PEERS)
            ]
        return self._peer_rivals[field]

    def _candidates(self, field: ExpectedField, parent: Span) -> list[PlacedValue]:
        """The record's texts or URLs that fit the field. On a whole page, only those at its label or usual tags."""
        page, found = self._page, list[PlacedValue]()
        for text, span in self._links(parent) if field.node.is_link else self._texts(field, parent):
            if text and field.fits(text) and not page.markup_context.until(parent.start, span.start):
                found.append(PlacedValue(text, span, self._contexts.context_of(parent, span, span)))
                if len(found) >= MAX_CANDIDATES:
                    break
        return found

    def _links(self, parent: Span) -> Iterator[tuple[str, Span]]:
        page = self._page
        for tag in _LINK.finditer(page.folded, parent.start, parent.end) if parent.start else ():
            if url := page.attribute(tag.start(), b"href") or page.attribute(tag.start(), b"src"):
                start = page.folded.find(b">", tag.start()) + 1
                yield page.absolute(url), Span(tag.start(), start, max(start, page.folded.find(b"<", start)))

    def _texts(self, field: ExpectedField, parent: Span) -> Iterator[tuple[str, Span]]:
        page = self._page
        if parent.start:
            places = [found.span(1) for found in _TEXT.finditer(page.folded, parent.start, parent.end)]
        elif field.profile.label:
            places = list(_after_label(page, field.profile.label))
        else:
            places = []
        if not parent.start and not places and field.profile.filled == field.profile.seen >= ENOUGH_VALUES:
            places = [found.span(1) for found in field.after_lead.finditer(page.folded)]
        for start, end in places:
            yield plain_text(page.data[start:end]), Span(-1, start, end)


def _after_label(page: Page, label: str) -> Iterator[tuple[int, int]]:
    """The text after each one that has the label's longest word. Only ASCII letters are folded, so cases are tried."""
    word = max(label.split(), key=len)
    for spelling in dict.fromkeys(form.encode().lower() for form in (word, word.capitalize(), word.upper())):
        at = -1
        while (at := find(page.folded, spelling, at + 1)) >= 0:
            if found := _NEXT_TEXT.match(page.folded, at):
                yield found.span(1)


def _fault(field: ExpectedField, value: PlacedValue, verb: str, remark: str = "") -> Fault:
    structure = digest(" ".join((field.node.path, verb, *_role(value), category_of(pattern_of(value.text)))))
    return Fault(f"its rules {verb} {value.text[:40]!r}{remark and ', '}{remark}", structure)


def _role(value: PlacedValue) -> tuple[str, str, str]:
    context = value.context
    return context.container, context.label * context.is_labelled, context.heading


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
