"""Finds the notice of an empty category among the pages that learning has fetched."""

from collections.abc import Callable, Sequence

from pagelet.maintenance.verification import known_text
from pagelet.maintenance.verification.fingerprint import has_template
from pagelet.maintenance.verification.soft_errors import soft_error_in
from pagelet.page import Page
from pagelet.page.text_lines import TextAround, text_lines, without, words_in
from pagelet.pagination.totals import numbers_in
from pagelet.wrapper.extraction import Extractor
from pagelet.wrapper.storage import WrapperFile
from pagelet.wrapper.trace_spans import LINK

NOTICE = 20  # Words, at most.
NEW_LINKS = 2  # At most. A page with more may list subcategories, or records in other markup.


def empty_category(
    outer: WrapperFile, inner: WrapperFile, pages: Sequence[Page], seen: Callable[[str], Page | None]
) -> tuple[Page, list[str]] | None:
    """A category's page that has only its name and a short notice where others have records, with that name.

    `pages` list the categories. An error page seldom names the category.
    """
    lister, extractor = Extractor(outer.catalog), Extractor(inner.catalog)
    found = [
        (page, [line.text for line in text_lines(listing.data[span.start : span.end])])
        for listing in pages
        for result in [lister.read(listing)]
        for category in lister.records(result.values)
        if (span := result.spans.get(id(category))) and category[LINK] and (page := seen(category[LINK]))
    ]
    full = [page for page, _ in found if extractor.extract(page)]
    links = {line for page in full for line in text_lines(page.data) if line.is_control}
    for page, texts in found if 2 * len(full) > len(found) else ():
        if page in full or any(number for text in texts for number in numbers_in(text)):
            continue
        names, text, markers = [text.strip("0()[] ") for text in texts], TextAround.of(page), inner.entry.signs
        terms = known_text.search_terms(page, names)
        notice = [word for line in known_text.own_lines(markers, text, terms) for word in words_in(line.text)]
        if (
            0 < len(notice) <= NOTICE
            and any("\n" in without(line.text, names[:1]) for line in text.lines if not line.is_control)
            and sum(line.is_control and line not in links for line in text.lines) <= NEW_LINKS
            and has_template(inner.profile[0], page)
            and not (soft_error_in(page, text, markers) or known_text.says_no_results(markers, text, terms))
        ):
            return page, terms
    return None
