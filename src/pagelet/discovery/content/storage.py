"""Templates as JSON."""

from collections import Counter

import msgspec

from pagelet.discovery.content.reader import ContentReader, Method
from pagelet.discovery.content.templates import Template, Templates
from pagelet.errors import PageletError
from pagelet.wrapper.part import Part

FORMAT = 1


class TemplatesError(PageletError):
    """A file does not hold templates."""


class _StoredTemplate(Part, frozen=True, kw_only=True):
    size: int
    documents: list[str]
    contexts: dict[str, int]
    segments: list[tuple[str, str, int]]  # Context, text, and the number of documents that have it.


class _Stored(Part, frozen=True, kw_only=True):
    format: int
    method: Method
    threshold: float
    templates: list[_StoredTemplate]


def encode(reader: ContentReader) -> bytes:
    templates = [
        _StoredTemplate(
            size=template.size,
            documents=template.documents,
            contexts=dict(sorted(template.contexts.items())),
            segments=sorted((*key, count) for key, count in template.segments.items()),
        )
        for template in reader.templates.detected
    ]
    stored = _Stored(format=FORMAT, method=reader.method, threshold=reader.threshold, templates=templates)
    return msgspec.json.format(msgspec.json.encode(stored)) + b"\n"


def decode(source: bytes, name: str, threshold: float | None = None) -> ContentReader:
    """A reader that applies the stored templates."""
    try:
        stored = msgspec.json.decode(source.removeprefix(b"\xef\xbb\xbf"), type=_Stored)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TemplatesError(f"{name} does not hold templates ({error}). Save them again.") from error
    if stored.format != FORMAT:
        raise TemplatesError(f"{name} has format {stored.format}, and this pagelet reads {FORMAT}. Save them again.")
    templates = [
        Template(
            number,
            one.documents,
            Counter({(a, b): count for a, b, count in one.segments}),
            Counter(one.contexts),
            one.size,
        )
        for number, one in enumerate(stored.templates, 1)
    ]
    return ContentReader(stored.method, stored.threshold if threshold is None else threshold, Templates(templates))
