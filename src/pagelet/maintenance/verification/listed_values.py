"""Whether a detail page shows the record that links to it, which in any language proves it the right page."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from html import escape

from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.text import markup_text
from pagelet.page.text_lines import text_lines
from pagelet.wrapper.catalog import Record

ENOUGH_PAGES = 3  # That all show a field's value, before its absence counts.
SHOWN = 0.6  # The share of a value's words that the page has. A result page may shorten or decorate a title.
SLOW_CHECKS = 50  # On a site that rewords each title, this many pages are read whole, and then one in this many.
MAX_REMEMBERED = 5_000  # Detail pages.
_PLAIN = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*|[^\W\x00-\x7f]+")
_WORD = re.compile(r"\w+")
OTHER_RECORD = "the page is not this record's: it does not show its values"


class ListedValues:
    def __init__(self, field: str | None = None, verbatim: Sequence[str] = ()) -> None:
        """`field` is the one that detail pages were learned to show. Without it, the first good pages choose one.

        The `verbatim` fields were on every page word for word.
        """
        self.field, self.verbatim = field, tuple(verbatim)
        self._shown: list[dict[str, str]] = []  # The values that each of the first pages showed.
        self._reworded: set[str] = set()  # The fields of which they showed only a likeness.
        self._unshown: list[str] = []
        self._pages = self._inexact = self._coincidences = 0
        self._by_values: dict[int, Record] = {}  # The record whose page had these values.
        self.others: Collection[Record] = ()  # The records of the latest result pages.
        self.result_page: Page | None = None

    def is_shown(self, record: Record, page: Page) -> bool | None:
        """None if the site's pages are not known to show any value that this record has."""
        name = next(filter(record.get, self.verbatim), "") if self.field in self.verbatim else self.field
        value = record.get(name or "")
        if not isinstance(value, str):
            return None
        if _has_text(page, value):
            return True
        self._inexact += name not in self.verbatim
        if self._inexact > SLOW_CHECKS and self._inexact % SLOW_CHECKS:
            return None
        lines = _own_lines(page)
        # Titles may share most of their words, so another record's whole title outweighs a likeness.
        if value in lines or self._has_other_value(lines):
            return value in lines
        if name not in self.verbatim:
            return value in self._shown_on(page, [value])
        return _has_words(page, value) or any(self._identifies(record, page, other) for other in self.verbatim)

    def _identifies(self, record: Record, page: Page, name: str) -> bool:
        """Whether the page shows a value that only this record has. Its title may have been edited."""
        value = record.get(name)
        is_own = sum(other.get(name) == value for other in self.others) < 2
        return bool(value) and is_own and has_value(record, page, name)

    def repeats_another(self, record: Record, page: Page, values: Record) -> bool:
        """Whether another record's page had the same `values`, and this page shows that record rather than its own."""
        if self._coincidences > SLOW_CHECKS:  # The values do not tell the site's pages apart.
            return False
        if len(self._by_values) > MAX_REMEMBERED:
            self._by_values.clear()
        other = self._by_values.setdefault(hash(repr(values)), record)
        if other is record:
            return False
        # The other record may have its page's values by now, so only the fields of the result page count.
        mine, theirs = _names(record), _names(other)
        names = [name for name in mine.keys() & theirs.keys() - values.keys() if mine[name] != theirs[name]]
        names = [self.field] if self.field in names else names
        lines = _own_lines(page) if names else ()

        def prominence(value: str) -> int:
            """A page may also name related records, in its links."""
            return _has_text(page, value) + (value in lines)

        leads = [prominence(theirs[name]) - prominence(mine[name]) for name in names]
        is_theirs = any(leads) and min(leads) >= 0
        self._coincidences += not is_theirs
        return is_theirs

    def shows_any(self, record: Record, page: Page) -> bool:
        return any(self._shown_on(page, _names(record).values()))

    def is_another(self, record: Record, page: Page) -> bool:
        """For a page that lacks the record's name: whether that suffices, or it shows none of its other values."""
        is_strict = self.field in self.verbatim
        return is_strict or not self.shows_any(record, page) or self._has_other_value(_own_lines(page))

    def _shown_on(self, page: Page, values: Iterable[str]) -> Iterator[str]:
        """The values that the page shows, or most of whose words stand together on it."""
        passages = cache(lambda: self._passages(page))
        for value in values:
            if _has_text(page, value) or _has_most_words(passages(), value):
                yield value

    def _passages(self, page: Page) -> list[str]:
        # The site's name or menu may share words with a title.
        template = set(text_lines(self.result_page.data)) if self.result_page else set()
        lines = [line.text.casefold() for line in text_lines(page.data) if line not in template]
        return [" ".join(lines[at : at + 3]) for at in range(len(lines))]  # A title may be broken over a few lines.

    def _has_other_value(self, lines: Collection[str]) -> bool:
        return any(str(other.get(self.field or "")) in lines for other in self.others)

    def observe(self, record: Record, page: Page) -> None:
        """Takes in a page that has passed for this record's."""
        if self._pages >= 2 * ENOUGH_PAGES or self.field in record:
            return
        self._pages += 1
        found = set(self._shown_on(page, _names(record).values()))
        if not (shown := {name: value for name, value in _names(record).items() if value in found}):
            self._unshown += [page.name] * bool(_names(record))
            return
        self._shown.append(shown)
        self._reworded.update(name for name in _names(record) if not has_value(record, page, name))
        if len(self._shown) == ENOUGH_PAGES:
            distinct = (name for name in shown if len({own.get(name) for own in self._shown} - {None}) == ENOUGH_PAGES)
            names = sorted(distinct, key=self._variety, reverse=True)
            self.field = next(iter(names), None)
            self.verbatim = tuple(name for name in names if name not in self._reworded)

    def _variety(self, name: str) -> int:
        return len({str(other.get(name)) for other in self.others})

    @property
    def wrong_pages(self) -> tuple[str, ...]:
        """Those that passed before the field was known, and showed nothing of their records."""
        return tuple(self._unshown) if self.field else ()


def has_value(record: Record, page: Page, name: str) -> bool:
    """Whether the page shows the record's value word for word, if it has one."""
    value = record.get(name)
    return not isinstance(value, str) or _has_text(page, value)


def _own_lines(page: Page) -> set[str]:
    return {line.text for line in text_lines(page.data) if not line.is_control}


def _names(record: Record) -> dict[str, str]:
    """The values that could name the record."""
    texts = {name: value for name, value in record.items() if isinstance(value, str) and name[0] != "_"}
    return {name: text for name, text in texts.items() if 3 < len(text) < 200 and "://" not in text}


def _has_text(page: Page, value: str) -> bool:
    """Reads only the text around the first few places that have a plain part of the value."""
    is_whole, value, at = value[-1:].isdigit(), value.rstrip(".… "), -1
    for form in (escape(value, False), value) if "&" in value or "<" in value else (value,):
        data = form.encode(errors="replace")
        # "Item 12" does not show "Item 1".
        if (start := find(page.data, data)) >= 0 and not (is_whole and _is_digit_at(page, start + len(data))):
            return True
    part, reach = max(_PLAIN.findall(value), key=len, default="").encode(), 3 * len(value) + 30
    for _ in range(10):
        if (at := page.data.find(part, at + 1)) < 0:
            break
        _, found, rest = markup_text(page.data[max(0, at - reach) : at + reach]).partition(value)
        if found and not (is_whole and rest[:1].isdigit()):
            return True
    return False


def _is_digit_at(page: Page, at: int) -> bool:
    return page.data[at : at + 1].isdigit()


def _has_most_words(passages: Sequence[str], value: str) -> bool:
    patterns = [re.compile(rf"(?<![a-z\d]){re.escape(word)}(?!\d)") for word in set(_WORD.findall(value.casefold()))]
    return any(sum(bool(word.search(passage)) for word in patterns) >= SHOWN * len(patterns) for passage in passages)


def _has_words(page: Page, value: str) -> bool:
    """Whether the value differs from the page's text only in case and punctuation, or by a badge such as "New"."""
    own, *lines = (_letters(text) for text in (value, *(line.text for line in text_lines(page.data))))
    rests = (own.replace(line, "") for line in lines if len(line) >= SHOWN * len(own) and line in own)
    return own in "".join(lines) or any(not any(map(str.isdigit, rest)) for rest in rests)


def _letters(text: str) -> str:
    """Without spaces and punctuation. Each number is marked off, so that it is no part of another."""
    return "".join(f"<{part}>" if part.isdigit() else part for part in re.findall(r"\d+|[^\W\d]+", text.casefold()))
