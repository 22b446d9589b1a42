"""Whether a detail page shows the record that links to it, which in any language proves it the right page."""

import re
from collections import deque

from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.text import markup_text
from pagelet.page.text_lines import page_text
from pagelet.wrapper.catalog import Record

ENOUGH_PAGES = 3  # That all show a field's value, before its absence counts.
SHOWN = 0.6  # The share of a value's words that the page has. A result page may shorten or decorate a title.
_WORD = re.compile(r"\w+")
_HEADING = re.compile(rb"(?is)<h[12]\b[^>]*>(.{1,400}?)</h[12]")


class ListedValues:
    def __init__(self, field: str | None = None) -> None:
        """`field` is the one that detail pages were learned to show. Without it, the first good pages choose one."""
        self.field = field
        self._shown: dict[str, list[str]] | None = None  # For each field that they all showed, its values.
        self._pages = 0
        self._recent: deque[str] = deque(maxlen=200)

    def is_shown(self, record: Record, page: Page) -> bool | None:
        """None if the site's pages are not known to show any value that this record has."""
        value = record.get(self.field or "")
        if not isinstance(value, str):
            return None
        self._recent.append(value)
        return _shows(page, value)

    def shows_any(self, record: Record, page: Page) -> bool:
        return any(_shows(page, value) for value in _names(record).values())

    def shows_another(self, record: Record, page: Page) -> bool:
        """Whether the page is headed by the value of another record."""
        others = set(self._recent) - {record.get(self.field or "")}
        return any(markup_text(heading) in others for heading in _HEADING.findall(page.data)[:2])

    def observe(self, record: Record, page: Page) -> None:
        """Takes in a page that is known to be this record's."""
        if self._pages >= ENOUGH_PAGES or self.field in record:
            return
        shown = {name: value for name, value in _names(record).items() if _shows(page, value)}
        earlier = self._shown if self._shown is not None else {name: [] for name in shown}
        self._shown = {name: [*values, shown[name]] for name, values in earlier.items() if name in shown}
        self._pages += 1
        if self._pages == ENOUGH_PAGES:
            self.field = next((name for name, values in self._shown.items() if len(set(values)) == len(values)), None)


def _names(record: Record) -> dict[str, str]:
    """The values that could name the record."""
    texts = {name: value for name, value in record.items() if isinstance(value, str) and name[0] != "_"}
    return {name: text for name, text in texts.items() if 3 < len(text) < 200 and "://" not in text}


def _shows(page: Page, value: str) -> bool:
    if find(page.data, value.encode(errors="replace")) >= 0:
        return True
    text, words = page_text(page).casefold(), _WORD.findall(value.casefold())
    found = sum(re.search(rf"(?<![a-z\d]){re.escape(word)}(?!\d)", text) is not None for word in words)
    return found >= SHOWN * len(words)
