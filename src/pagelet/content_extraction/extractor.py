"""Query-related data extraction (Hedley et al., section 2): removes the template from each of a site's pages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pagelet.content_extraction import render
from pagelet.content_extraction.classify_blocks import TEMPLATE_SHARE
from pagelet.content_extraction.segments import SegmentedPage, SegmentKey, blocks, text_segments
from pagelet.content_extraction.select_blocks import select
from pagelet.content_extraction.templates import Template, Templates
from pagelet.content_extraction.text_similarity import SimilarSegments
from pagelet.errors import UsageError
from pagelet.page import Page

Method = Literal["blocks", "paper"]
BATCH = 100  # Pages that are held, and compared with one another, at a time.
_SEGMENTERS = {"blocks": blocks, "paper": text_segments}
_THRESHOLDS = {"blocks": 1.0, "paper": 0.7}  # No cosine exceeds 1, so a threshold of 1 skips the step.


@dataclass(frozen=True)
class Content:
    """One page's own text."""

    page: Page
    template: int | None  # Counted from 1. None if no other page has the same template.
    text: str
    # Its segments, except the headings and table cells that most of the site's pages have too.
    data: Sequence[SegmentKey]
    method: Method
    kept: Sequence[int]

    def markdown(self) -> str:
        return render.markdown(_SEGMENTERS[self.method](self.page), self.kept)

    def html(self) -> str:
        """The whole page with the template greyed out, and no scripts."""
        return render.greyed_out(_SEGMENTERS[self.method](self.page), self.kept)


def whole_text(page: Page) -> str:
    """All the visible text, including the template's."""
    return "\n".join([segment.text for segment in blocks(page).segments])


class ContentExtractor:
    """Detects templates as it reads. Given `templates`, it applies those and learns no more."""

    def __init__(
        self, method: Method = "blocks", threshold: float | None = None, templates: Templates | None = None
    ) -> None:
        if method not in _SEGMENTERS:
            raise UsageError(f"There is no method {method!r}. Use one of: {', '.join(_SEGMENTERS)}.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"The threshold is a cosine, so it lies from 0 to 1, and {threshold} does not.")
        self.method = method
        self.threshold = _THRESHOLDS[method] if threshold is None else threshold
        self.is_learning = templates is None
        self.templates = templates or Templates()

    def read(self, pages: Iterable[Page]) -> Iterator[Content]:
        """Yields each page's content, in order. At most one batch of pages is held in memory."""
        if isinstance(pages, Page | str | bytes):
            raise UsageError("Give several pages. For one, pass [pagelet.Page(body)].")
        remaining = iter(pages)
        while batch := list(islice(remaining, self.batch_size)):
            yield from self._read_batch([self._segment(page) for page in batch])

    @property
    def batch_size(self) -> int:
        return BATCH if self.is_learning else 1

    def _segment(self, page: Page) -> SegmentedPage:
        if not isinstance(page, Page):
            raise UsageError(f"A page cannot be a {type(page).__name__}. Pass pagelet.Page(body, url).")
        if page.data.strip():
            page.require_text()
        return _SEGMENTERS[self.method](page)

    def _read_batch(self, documents: list[SegmentedPage]) -> Iterator[Content]:
        found = self.templates.detect(documents) if self.is_learning else list(map(self.templates.match, documents))
        similar = self._similar_segments(documents, found)
        for number, (document, template) in enumerate(zip(documents, found, strict=True)):
            shares = self.templates.shares(document, template)
            if template in similar:
                has_similar = similar[template].has_similar
                shares = [
                    share or float(has_similar(number, key)) for share, key in zip(shares, document.keys, strict=True)
                ]
            kept = self._content_indexes(document, shares)
            text, data = render.plain(document, kept), [document.keys[at] for at in kept if shares[at] < TEMPLATE_SHARE]
            yield Content(document.page, template.number if template else None, text, data, self.method, kept)

    def _content_indexes(self, document: SegmentedPage, shares: list[float]) -> list[int]:
        if self.method == "paper":
            return [at for at, share in enumerate(shares) if not share]
        # A page with no content of its own is a copy of the others, so it is read as if it were alone.
        return select(document, shares) or select(document, [0.0] * len(shares))

    def _similar_segments(
        self, documents: list[SegmentedPage], found: list[Template | None]
    ) -> dict[Template | None, SimilarSegments]:
        """For each template, an index of its own segments and of its documents' other segments."""
        similar: dict[Template | None, SimilarSegments] = defaultdict(lambda: SimilarSegments(self.threshold))
        for number, (document, template) in enumerate(zip(documents, found, strict=True)):
            if template and self.threshold < 1:
                if template not in similar:
                    similar[template].add(-1, template.segments)
                similar[template].add(number, (key for key in document.keys if key not in template.segments))
        return similar
