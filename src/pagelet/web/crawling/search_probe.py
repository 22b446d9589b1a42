"""Repeats a search with another keyword, to see which parts of a result page depend on the search."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote, unquote_plus

from pagelet.errors import PageletError
from pagelet.maintenance.verification.known_text import query_of
from pagelet.page import Page
from pagelet.page.forms.form import Values, forms
from pagelet.page.text_encoding import encode, output_encoding
from pagelet.page.text_lines import words_in
from pagelet.page.urls import is_web
from pagelet.pagination import urls
from pagelet.web.errors import FetchError, StatusError
from pagelet.web.session import Session, Start
from pagelet.wrapper.catalog import Pager, Record

NONSENSE, MORE_NONSENSE = "qzxvjkw", "wjqxkzv"
FEW_PAGES = 4  # A narrower search with no more than these is read whole, to count its records.
_TEXT_INPUTS = ("text", "search")
_OPERATORS = re.compile(r"(.*[:~%*=](?:\w+ )?)(\w+)(\W*)")


class SearchProbe:
    def __init__(self, session: Session, start: Start, first: Page, records: Sequence[Record] = ()) -> None:
        """`first` is the search's first page, which shows these `records`."""
        self._session, self._start, self._first = session, start, first
        self._values = session.search_of(start)
        self.not_found: Page | None = None  # The latest answer that had the status 404.
        self._texts = [
            " ".join(v for v in record.values() if isinstance(v, str) and "://" not in v) for record in records
        ]

    async def search(self, keyword: str) -> Page | None:
        """None if the search has no keyword, or the site gives no page."""
        for url, values in self._requests(keyword) if is_web(self._start.source) else ():
            try:
                return await self._session.probe(url, values, self._first.url)
            except PageletError as error:
                self.not_found = not_found_page(error)
        return None

    def requests(self, keyword: str) -> int:
        """How many a search takes."""
        return sum(1 + bool(values) for _, values in self._requests(keyword)[:1])

    def rare_word(self, others: Sequence[Record] = ()) -> str | None:
        """A word that should find a few records and not many, from the first page or else from the `others`.

        Two are better than one, since a total of one may be worded without a number.
        """
        texts = self._texts or [max(map(str, record.values()), key=_letters, default="") for record in others]
        counts = Counter(word for text in texts for word in dict.fromkeys(words_in(text)[:6]))
        words = [word for word in counts if len(word) > 3 or not word.isascii()]
        return min(words, key=lambda word: (abs(counts[word] - 2.4), -min(len(word), 6)), default=None)

    def _requests(self, keyword: str) -> list[tuple[str, Values]]:
        """By the page's URL if that holds the keyword, which takes one request, and else through the form."""
        url = self._first.url or ""
        if name := self._keyword_parameter(url):
            url = urls.with_parameter(
                url, name, NONSENSE.join(self._around_keyword(query_of(self._first).get(name, "")))
            )
            return [(url.replace(NONSENSE, quote(encode(keyword, output_encoding(self._first.encoding)))), {})]
        typed = [name for name, value in self._values.items() if isinstance(value, str) and _could_be_keyword(value)]
        typed.sort(key=lambda name: -self._matches(str(self._values[name])))
        return [(self._start.source, {**self._values, name: keyword}) for name in typed[:3]]

    def _keyword_parameter(self, url: str) -> str | None:
        """One that a text box on the page sends to this list, or whose value most of the records contain."""
        given = {name: value for name, value in query_of(self._first).items() if _could_be_keyword(value)}
        own_forms = [form for form in forms(self._first) if urls.same_list(form.action(), url)]
        controls = [control for form in own_forms if form.method() == "GET" for control in form.controls]
        boxes = [control.name for control in controls if control.kind in _TEXT_INPUTS and control.name]
        chosen = {control.name for control in controls if control.kind not in (*_TEXT_INPUTS, "hidden")}
        typed = [
            name for name in given if name in boxes or (self._values.get(name) and not self._values.keys() - {name})
        ]
        contained = [name for name in given if self._is_in_most(given[name]) or any(self._around_keyword(given[name]))]
        only_box = boxes if len(set(boxes)) == 1 and not self._values else []
        sole = list(given) if len(given) == 1 and not self._values and not self._texts else []
        return next((name for name in (*typed, *contained, *only_box, *sole) if name not in chosen), None)

    def _around_keyword(self, value: str) -> tuple[str, str]:
        """The operators before and after a word that most of the records contain, as in `title:oak` or `%oak%`."""
        found = None if self._is_in_most(value) else _OPERATORS.fullmatch(value)
        return (found[1], found[3]) if found and self._is_in_most(found[2]) else ("", "")

    def _is_in_most(self, value: str) -> bool:
        return 2 * self._matches(value) > len(self._texts)

    def _matches(self, value: str) -> int:
        return sum(value.casefold() in text.casefold() for text in self._texts) if len(value) > 1 else 0


async def sizes_after(
    session: Session, pager: Pager, page: Page, extract: Callable[[Page], list[Record]], most: int
) -> list[int]:
    """The records on each of the next pages, and then 0 if the list ends. Empty if they cannot be read."""
    sizes = []
    try:
        async for later in session.next_pages(pager, page, extract):
            sizes.append(len(extract(later)))
            if len(sizes) == most:
                return sizes
    except FetchError:
        return []
    return [*sizes, 0]


def not_found_page(error: PageletError) -> Page | None:
    return error.page if isinstance(error, StatusError) and error.status == 404 else None


def carries_search(url: str, values: Iterable[str | Sequence[str]]) -> bool:
    """Whether the URL says by itself that the form's `values` are searched for."""
    return all(value in unquote_plus(url) for value in values if isinstance(value, str))


def _letters(value: str) -> int:
    return 0 if "://" in value else sum(map(str.isalpha, value))


def _could_be_keyword(value: str) -> bool:
    return not value or (any(map(str.isalpha, value)) and len(value) < 100)
