"""Whether a detail page shows the record that links to it, which in any language proves it the right page."""

import re
from collections.abc import Collection
from html import escape

from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.text import markup_text
from pagelet.page.text_lines import text_lines
from pagelet.wrapper.catalog import Record

ENOUGH_PAGES = 3  # That all show a field's value, before its absence counts.
SHOWN = 0.6  # The share of a value's words that the page has. A result page may shorten or decorate a title.
SLOW_CHECKS = 50  # On a site that rewords each title, this many pages are read whole, and then one in this many.
_PLAIN = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*|[^\W\x00-\x7f]+")
_WORD = re.compile(r"\w+")
OTHER_RECORD = "the page is not this record's: it does not show its values"


class ListedValues:
    def __init__(self, field: str | None = None) -> None:
        """`field` is the one that detail pages were learned to show. Without it, the first good pages choose one."""
        self.field = field
        self._shown: list[dict[str, str]] = []  # The values that each of the first pages showed.
        self._unshown: list[str] = []
        self._pages = self._inexact = 0
        self.others: Collection[Record] = ()  # The records of the latest result pages.

    def is_shown(self, record: Record, page: Page) -> bool | None:
        """None if the site's pages are not known to show any value that this record has."""
        value = record.get(self.field or "")
        if not isinstance(value, str):
            return None
        if _has_text(page, value):
            return True
        self._inexact += 1
        if self._inexact > SLOW_CHECKS and self._inexact % SLOW_CHECKS:
            return None
        lines = _own_lines(page)
        # Titles may share most of their words, so another record's whole title outweighs a likeness.
        return value in lines or (not self._has_other_value(lines) and _shows(page, value))

    def shows_any(self, record: Record, page: Page) -> bool:
        return any(_shows(page, value) for value in _names(record).values())

    def is_another(self, record: Record, page: Page) -> bool:
        """Whether the page shows none of the record's values, or another record's value as text of its own."""
        return not self.shows_any(record, page) or self._has_other_value(_own_lines(page))

    def _has_other_value(self, lines: Collection[str]) -> bool:
        return any(str(other.get(self.field or "")) in lines for other in self.others)

    def observe(self, record: Record, page: Page) -> None:
        """Takes in a page that has passed for this record's."""
        if self._pages >= 2 * ENOUGH_PAGES or self.field in record:
            return
        self._pages += 1
        if not (shown := {name: value for name, value in _names(record).items() if _shows(page, value)}):
            self._unshown += [page.name] * bool(_names(record))
            return
        self._shown.append(shown)
        if len(self._shown) == ENOUGH_PAGES:
            distinct = (name for name in shown if len({one.get(name) for one in self._shown} - {None}) == ENOUGH_PAGES)
            self.field = max(distinct, key=self._variety, default=None)

    def _variety(self, name: str) -> int:
        return len({str(other.get(name)) for other in self.others})

    @property
    def wrong_pages(self) -> tuple[str, ...]:
        """Those that passed before the field was known, and showed nothing of their records."""
        return tuple(self._unshown) if self.field else ()


def _own_lines(page: Page) -> set[str]:
    return {line.text for line in text_lines(page.data) if not line.is_control}


def _names(record: Record) -> dict[str, str]:
    """The values that could name the record."""
    texts = {name: value for name, value in record.items() if isinstance(value, str) and name[0] != "_"}
    return {name: text for name, text in texts.items() if 3 < len(text) < 200 and "://" not in text}


def _has_text(page: Page, value: str) -> bool:
    """Reads only the text around the first few places that have a plain part of the value."""
    value, at = value.rstrip(".… "), -1
    if any(find(page.data, one.encode(errors="replace")) >= 0 for one in dict.fromkeys([escape(value, False), value])):
        return True
    part, reach = max(_PLAIN.findall(value), key=len, default="").encode(), 3 * len(value) + 30
    for _ in range(10):
        if (at := page.data.find(part, at + 1)) < 0:
            break
        if value in markup_text(page.data[max(0, at - reach) : at + reach]):
            return True
    return False


def _shows(page: Page, value: str) -> bool:
    if _has_text(page, value):
        return True
    words = set(_WORD.findall(value.casefold()))
    patterns = [re.compile(rf"(?<![a-z\d]){re.escape(word)}(?!\d)") for word in words]
    lines = [line.text.casefold() for line in text_lines(page.data)]
    # A title may be broken over a few lines.
    parts = (" ".join(lines[at : at + 3]) for at in range(len(lines)))
    return any(sum(bool(pattern.search(part)) for pattern in patterns) >= SHOWN * len(words) for part in parts)
