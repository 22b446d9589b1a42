"""Each page's own text."""

from collections.abc import Iterable

from pagelet.discovery.content import ContentReader, Method
from pagelet.errors import UsageError
from pagelet.page import Page


def content(
    pages: Iterable[Page], *, markdown: bool = False, method: Method = "blocks", threshold: float | None = None
) -> list[str]:
    """Each page's text without its template. Several pages of a site give a better answer than one.

    `method="paper"` is Hedley et al.'s, by text segments alone. Segments whose cosine similarity to another
    page's exceeds `threshold` count as template.
    """
    if isinstance(pages, Page | str | bytes):
        raise UsageError("content() takes several pages. For one, pass [pagelet.Page(body)].")
    return [one.markdown() if markdown else one.text for one in ContentReader(method, threshold).read(pages)]
