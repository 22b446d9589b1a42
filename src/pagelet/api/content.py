"""Each page's own text."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Self

from pagelet.content_extraction import Method, extractor, templates_file
from pagelet.formats.files import replacing
from pagelet.formats.versioned_json import encode_versioned, read_versioned
from pagelet.page import Page


class ContentReader(extractor.ContentExtractor):
    """Gives each page's template and own text as a stream. Its templates can be saved, and applied to new pages."""

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as stream:
            stream.write(encode_versioned(templates_file.to_stored(self)))

    @classmethod
    def load(cls, path: str | PathLike[str], threshold: float | None = None) -> Self:
        """A reader that applies the saved templates, one page at a time, and learns no more."""
        advice = "Save them with: pagelet content SOURCE --save-templates FILE"
        stored = read_versioned(Path(path), templates_file.TemplatesFile, templates_file.FORMAT, "templates", advice)
        return cls(
            stored.method, stored.threshold if threshold is None else threshold, templates_file.templates_in(stored)
        )


def content(
    pages: Iterable[Page], *, markdown: bool = False, method: Method = "blocks", threshold: float | None = None
) -> list[str]:
    """Each page's text without its template. Several pages of a site give a better answer than one.

    `method="paper"` is Hedley et al.'s, by text segments alone. Segments whose cosine similarity to another
    page's exceeds `threshold` count as template.
    """
    return [one.markdown() if markdown else one.text for one in ContentReader(method, threshold).read(pages)]
