"""The stored form of templates."""

from collections import Counter
from typing import Annotated

from msgspec import Meta

from pagelet.content_extraction.extractor import ContentExtractor, Method
from pagelet.content_extraction.templates import Template, Templates
from pagelet.wrapper.stored_struct import Stored

FORMAT = 1


class _StoredTemplate(Stored, frozen=True, kw_only=True):
    size: Annotated[int, Meta(ge=2)]
    documents: list[str]
    contexts: dict[str, int]
    segments: list[tuple[str, str, int]]  # Context, text, and the number of documents that have it.


class TemplatesFile(Stored, frozen=True, kw_only=True):
    format: int
    method: Method
    threshold: float
    templates: list[_StoredTemplate]


def to_stored(reader: ContentExtractor) -> TemplatesFile:
    templates = [
        _StoredTemplate(
            size=template.size,
            documents=template.documents,
            contexts=dict(sorted(template.contexts.items())),
            segments=sorted((*key, count) for key, count in template.segments.items()),
        )
        for template in reader.templates.detected
    ]
    return TemplatesFile(format=FORMAT, method=reader.method, threshold=reader.threshold, templates=templates)


def templates_in(stored: TemplatesFile) -> Templates:
    found = []
    for number, template in enumerate(stored.templates, 1):
        segments = Counter({(context, text): count for context, text, count in template.segments})
        found.append(Template(number, template.documents, segments, Counter(template.contexts), template.size))
    return Templates(found)
