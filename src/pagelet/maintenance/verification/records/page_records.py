"""The values in the records of one page, and what a sound record there holds besides."""

from collections.abc import Sequence

from pagelet.maintenance.verification.records.candidate_values import CandidateFinder, PlacedValue
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.value_context import CELL
from pagelet.page import Page
from pagelet.page.semantics import ends_with_colon
from pagelet.rules import Span
from pagelet.subsample import spread

PEERS = 12  # The records of a page that show what else a sound record holds.

Values = dict[ExpectedField, PlacedValue]  # Those of one record.


class PageRecords:
    """On a detail page, the page is the only record."""

    def __init__(self, page: Page, fields: Sequence[ExpectedField], spans: Sequence[Span]) -> None:
        self.page, self.fields, self.spans = page, fields, spans
        self.finder = CandidateFinder(page)
        self._read: dict[Span, Values] = {}
        self._peer_rivals: dict[tuple[ExpectedField, bool], list[list[PlacedValue]]] = {}

    def values(self, parent: Span) -> Values:
        if parent not in self._read:
            self._read[parent] = {
                field: PlacedValue(
                    hits[0].value,
                    hits[0].span._replace(end=hits[-1].span.end),
                    self.finder.contexts.context_of(parent, hits[0].span, hits[-1].span),
                )
                for field in self.fields
                if (hits := field.node.hits(self.page, parent))
            }
        return self._read[parent]

    def sound_peers(self, field: ExpectedField) -> list[Span]:
        """Some records whose value of the field is of its category and is no other field's."""
        peers = ((span, self.values(span)) for span in spread(self.spans, PEERS))
        return [
            span
            for span, read in peers
            if field in read and not field.is_foreign(read[field].text) and not is_shared(field, read)
        ]

    def rivals(self, field: ExpectedField, *, elements: bool = False) -> list[list[PlacedValue]]:
        """For each of some records in which the field is sound, its other texts that could be the field's."""
        if (field, elements) not in self._peer_rivals:
            sound = [
                (span, hits)
                for span in spread(self.spans, 4 * PEERS)
                if (hits := field.node.hits(self.page, span)) and not field.is_odd(hits[0].value)
            ]
            self._peer_rivals[field, elements] = [
                [
                    rival
                    for rival in self.finder.candidates(field, span, elements=elements)
                    if not any(intersect(rival.span, hit.span) for hit in hits)
                ]
                for span, hits in spread(sound, PEERS)
            ]
        return self._peer_rivals[field, elements]

    def is_claimed(self, stray: PlacedValue, parent: Span, is_link: bool = False) -> bool:
        return any(
            field.node.is_link == is_link
            and (value.text == stray.text if is_link else intersect(value.span, stray.span))
            and not field.is_odd(value.text)
            for field, value in self.values(parent).items()
        )

    def has_odd_cell_count(self, parent: Span) -> bool:
        """Whether the row differs from most rows, with no spanning cell to make up for it."""
        if not parent.start or self.page.folded.find(b"span=", parent.start, parent.end) >= 0:
            return False
        cells = [self.cells(span) for span in spread(self.spans, PEERS)]
        return self.cells(parent) != max(cells, key=cells.count)

    def cells(self, parent: Span) -> int:
        return len(CELL.findall(self.page.folded, parent.start, parent.end))


def is_label(value: PlacedValue) -> bool:
    return ends_with_colon(value.text) or value.context.container.partition(".")[0] in ("dt", "th", "label")


def role(value: PlacedValue) -> tuple[str, str, str]:
    context = value.context
    return context.container, context.label * context.is_labelled, context.heading


def is_shared(field: ExpectedField, read: Values) -> bool:
    return any(other is not field and theirs[:2] == read[field][:2] for other, theirs in read.items())


def intersect(span: Span, other: Span) -> bool:
    return span.start < other.end and other.start < span.end
