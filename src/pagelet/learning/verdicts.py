"""Whether what a rule extracted is what the user said."""

from collections.abc import Sequence

from pagelet.learning.examples import Label, Mark
from pagelet.learning.occurrences import address_form
from pagelet.page import Page
from pagelet.page.text import squeeze
from pagelet.rules import Hit


def is_mark(page: Page, hit: Hit, mark: Mark) -> bool:
    if mark.at is not None and not hit.span.opening <= mark.at <= hit.span.end:
        return False
    if hit.value == mark.text or squeeze(hit.value) == squeeze(mark.text):
        return True
    return "/" in hit.value and address_form(hit.value) == address_form(page.absolute(mark.text))


def gives(page: Page, hits: Sequence[Hit], label: Label) -> bool:
    marks, rest = label.marks or (), iter(hits)
    if len(hits) != len(marks) and not (label.partial and marks):
        return False
    return all(any(is_mark(page, hit, mark) for hit in rest) for mark in marks)


def contradicts(page: Page, hits: Sequence[Hit], label: Label) -> bool:
    """Finding nothing contradicts no example: a later disjunct may cover it."""
    if any(is_mark(page, hit, mark) for hit in hits for mark in label.wrong):
        return True
    return bool(hits) and label.marks is not None and not gives(page, hits, label)
