"""Compares a page's text with that of the site's own no-results page and template. No word list is used."""

from collections.abc import Collection, Iterable, Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from frostwork.encoding import decode
from msgspec.structs import replace

from pagelet.maintenance.verification.value_patterns import digest, digests
from pagelet.page import Page
from pagelet.page.semantics import ends_with_colon
from pagelet.page.text_lines import Line, TextAround, text_lines, without, words_in
from pagelet.pagination.totals import numbers_in
from pagelet.pagination.urls import parameters
from pagelet.wrapper.extraction import PageResult
from pagelet.wrapper.site_markers import SiteMarkers

SENTENCE = 4  # Words.
SAME_WORDING = 0.7  # The share of the no-results page's own words that another one has.
MAX_LINES = 300


def text_around(page: Page, result: PageResult) -> TextAround:
    """The text outside the page's lists of records."""
    spans = result.spans.values()
    return TextAround.of(page, min((s.opening for s in spans), default=None), max((s.end for s in spans), default=None))


def search_terms(page: Page, values: Iterable[str | Sequence[str]] = ()) -> list[str]:
    """What the page may repeat of the search that led to it: the form's `values`, and those in its URL."""
    given = [term for value in values for term in ([value] if isinstance(value, str) else value)]
    path = unquote(urlsplit(page.url or "").path)
    folder = [path[:-1]] * path[1:].endswith("/")  # A directory index names its own path.
    return [term for term in (*given, *query_of(page).values(), *folder) if not term.isdecimal()]


def query_of(page: Page) -> dict[str, str]:
    """The parameters of the page's URL. A form in a legacy encoding sends them in that one."""
    values = parameters(page.url or "")
    if "\ufffd" not in "".join(values.values()):
        return values
    pairs = parse_qsl(urlsplit(page.url or "").query, encoding="latin-1")
    return {name: decode(value.encode("latin-1", "replace"), page.encoding) for name, value in pairs}


def line_digests(lines: Iterable[Line], terms: Sequence[str]) -> set[str]:
    return {_digest_of(line, terms) for line in lines if not line.is_control}


def stored(found: Collection[str]) -> str:
    return " ".join(sorted(found)[:MAX_LINES])


def unknown_lines(lines: Iterable[Line], terms: Sequence[str], known: Collection[str]) -> list[Line]:
    """The lines with words that are not among the `known` digests, whatever their numbers and search terms."""
    return [
        line
        for line in lines
        if not line.is_control
        and words_in(without(line.text, terms))
        and _digest_of(line, terms) not in known
        and _digest_of(line, ()) not in known
    ]


def own_lines(markers: SiteMarkers, text: TextAround, terms: Sequence[str]) -> list[Line]:
    """The lines that neither the template nor a result page has."""
    return unknown_lines(text.lines, terms, {*markers.static_text.split(), *markers.result_text.split()})


def has_new_sentence(page: Page, others: Iterable[Page], terms: Sequence[str] = (), known: Iterable[str] = ()) -> bool:
    """Whether the page has a sentence that the `others` lack, apart from the `terms` and the `known` digests."""
    seen = set(known).union(*(line_digests(text_lines(other.data), ()) for other in others))
    return any(len(words_in(line.text)) >= SENTENCE for line in unknown_lines(text_lines(page.data), terms, seen))


def with_no_results_page(
    markers: SiteMarkers, text: TextAround, terms: Sequence[str], again: TextAround | None = None
) -> SiteMarkers:
    """The markers, given the text of a search for `terms` that found nothing, and perhaps that of a second one."""
    lines = own_lines(markers, text, terms)
    rotating = unknown_lines(lines, terms, line_digests(again.lines, terms)) if again else []
    words = [word for line in lines if line not in rotating for word in words_in(without(line.text, terms))]
    shared = line_digests(text.lines, terms) & set(markers.result_text.split())
    static = stored({*markers.static_text.split(), *shared})
    return replace(markers, no_results=digests(words), rotating_lines=len(rotating), static_text=static)


def says_no_results(markers: SiteMarkers, text: TextAround, terms: Sequence[str]) -> bool:
    """Whether the text is that of the site's no-results page, and says nothing else.

    Where that page has no words of its own, or is unknown, it is the result page's text and no other.
    """
    wording = set((markers.no_results or "").split())
    new_lines = own_lines(markers, text, terms)
    if not wording:
        return not new_lines and bool(markers.result_text or markers.no_results is not None)
    shown = {digest(word) for line in new_lines for word in words_in(f"{line.text} {without(line.text, terms)}")}
    others = sum(is_sentence(line, terms) for line in other_remarks(markers, text, terms))
    return len(shown & wording) >= SAME_WORDING * len(wording) and others <= markers.rotating_lines


def other_remarks(markers: SiteMarkers, text: TextAround, terms: Sequence[str]) -> list[Line]:
    """The page's own lines that are not those of the no-results page."""
    wording = set((markers.no_results or "").split())
    lines = ((line, words_in(without(line.text, terms))) for line in own_lines(markers, text, terms))
    return [line for line, words in lines if 2 * sum(digest(word) in wording for word in words) < len(words)]


def is_sentence(line: Line, terms: Sequence[str]) -> bool:
    """A line that ends in a colon only introduces something, such as a link to another spelling."""
    return len(words_in(without(line.text, terms))) >= SENTENCE and not ends_with_colon(line.text)


def has_no_results_wording(markers: SiteMarkers, text: TextAround, terms: Sequence[str]) -> bool:
    """Whether the text has all the words of the no-results page, whatever else it says. A count of results has none."""
    remarks = (without(line.text, terms) for line in own_lines(markers, text, terms))
    shown = {digest(word) for remark in remarks if not any(numbers_in(remark)) for word in words_in(remark)}
    return bool(markers.no_results) and shown.issuperset((markers.no_results or "").split())


def _digest_of(line: Line, terms: Sequence[str]) -> str:
    return digest("".join(words_in(without(line.text, terms))))
