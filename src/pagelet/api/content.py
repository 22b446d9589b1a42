"""Extracts the main text of pages."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from pagelet.api.arguments import PagesOrSources, pages_or_sources
from pagelet.content_extraction import Method, extractor, templates_file
from pagelet.formats.versioned_json import encode_versioned, read_versioned
from pagelet.formats.writer_base import replacing

if TYPE_CHECKING:
    from pagelet.api.site import SiteOptions


class ContentReader(extractor.ContentExtractor):
    """Gives each page's template and own text as a stream. Its templates can be saved, and applied to new pages."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the detected templates as JSON."""
        with replacing(Path(path)) as stream:
            stream.write(encode_versioned(templates_file.to_stored(self)))

    @classmethod
    def load(cls, path: str | PathLike[str], threshold: float | None = None) -> Self:
        """A reader that applies the saved templates, one page at a time, and learns no more."""
        advice = "Save them with `pagelet content SOURCE --save-templates FILE` or `ContentReader.save`"
        stored = read_versioned(Path(path), templates_file.TemplatesFile, templates_file.FORMAT, "templates", advice)
        return cls(
            stored.method, stored.threshold if threshold is None else threshold, templates_file.templates_in(stored)
        )


def content(
    pages: PagesOrSources,
    *,
    markdown: bool = False,
    method: Method = "blocks",
    threshold: float | None = None,
    **options: "Unpack[SiteOptions]",
) -> list[str]:
    """The text of each page or source, without its template. Several pages of a site give a better answer than one.

    `method="paper"` is Hedley et al.'s, by text segments alone. Segments whose cosine similarity to another
    page's exceeds `threshold` count as template. A source that cannot be fetched is left out, with a warning.
    """
    reader, given = ContentReader(method, threshold), pages_or_sources(pages, options)
    if isinstance(given, list):
        from pagelet.api.output import warn_if_partial
        from pagelet.api.pages import fetch

        fetched = fetch(given, **options)
        contents = list(reader.read(fetched))
        warn_if_partial(fetched.report.reasons, stacklevel=3)
    else:
        contents = list(reader.read(given))
    return [found.markdown() if markdown else found.text for found in contents]
