"""Decides which values of a record are lost or misread, and which others have moved with them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pagelet.maintenance.verification.records.candidate_values import START_TAG, PlacedValue
from pagelet.maintenance.verification.records.expected_field import ExpectedField
from pagelet.maintenance.verification.records.lost_values import LostValueFinder
from pagelet.maintenance.verification.records.misread_values import MisreadChecker
from pagelet.maintenance.verification.records.page_records import PageRecords, is_shared, role
from pagelet.maintenance.verification.value_context import CELL
from pagelet.maintenance.verification.value_patterns import category_of, digest, pattern_of
from pagelet.page import Page
from pagelet.rules import Span


class Fault(NamedTuple):
    reason: str
    structure: str  # A digest of the field, and of the place of the text that shows the fault.
    is_absent: bool = False  # The record plainly lacks the field, so emptying it gives the right record.


class PageInspection:
    """A close look at the records of one page."""

    def __init__(self, page: Page, fields: Sequence[ExpectedField], spans: Sequence[Span]) -> None:
        self._page, self._records = page, PageRecords(page, fields, spans)
        self._lost, self._misread = LostValueFinder(self._records), MisreadChecker(self._records)

    def faults(self, index: int) -> dict[ExpectedField, Fault]:
        """The fields that are lost or misread in this record, unless the user accepted that."""
        parent = self._records.spans[index]
        read, faults = self._records.values(parent), {}
        for field in self._records.fields:
            if field not in read:
                if stray := self._lost.find(field, parent):
                    faults[field] = _fault(field, stray, "miss")
            elif not field.node.is_link and (reason := self._misread.reason(field, parent)):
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
            displaced = (
                field for field in faults if field in unmarked and self._misread.displaced(field, read[field], parent)
            )
            containers = {read[field].context.container for field in displaced} - {"td"}
            for field, value in unmarked.items():
                if value.context.container in containers and not field.is_distinct(value.text):
                    faults.setdefault(field, _fault(field, value, "read", "among texts that have moved"))
        return faults

    def has_value(self, field: ExpectedField, index: int) -> bool:
        return field in self._records.values(self._records.spans[index])

    def _is_absent(self, field: ExpectedField, parent: Span) -> bool:
        """Whether the rules took a neighbour's text in a record that has only lost elements, and gained none."""
        read, peers = self._records.values(parent), self._records.sound_peers(field)
        if field not in read or len(peers) < 3 or read[field].context.container == "td":
            return False
        if not (is_shared(field, read) or (field.is_unmarked and self._misread.displaced(field, read[field], parent))):
            return False
        own, *others = (Counter(START_TAG.findall(self._page.folded, *span[1:])) for span in (parent, *peers))
        return 2 * sum(own < other for other in others) > len(others) and not self._lost.find(field, parent)

    def _is_shifted(self, field: ExpectedField, parent: Span) -> bool:
        """Whether the row with this field's fault has more or fewer cells than its table should have."""
        if field not in self._records.values(parent):
            return bool(field.profile.heading) and self._records.has_odd_cell_count(parent)
        context = self._records.values(parent)[field].context
        if not parent.start or context.container != "td":
            return False
        if self._records.has_odd_cell_count(parent):
            return True
        return (
            self._records.cells(parent) != len(context.headings)
            if context.headings
            else not self._records.rivals(field)
        )

    def _is_only_positional(self, field: ExpectedField, value: PlacedValue, parent: Span) -> bool:
        """Whether nothing but its position, after the row's first cell, shows that the value is the field's."""
        is_first = len(CELL.findall(self._page.folded, parent.start, value.span.start)) <= 1
        return value.context.container == "td" and not (is_first or field.profile.label or field.knows(value.text))


def _fault(field: ExpectedField, value: PlacedValue, verb: str, remark: str = "") -> Fault:
    structure = digest(" ".join((field.node.path, verb, *role(value), category_of(pattern_of(value.text)))))
    return Fault(f"its rules {verb} {value.text[:40]!r}{remark and ', '}{remark}", structure)
