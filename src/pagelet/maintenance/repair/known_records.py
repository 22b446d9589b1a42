"""Recognises known records on new pages."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pagelet.learning.occurrences import normalised_url
from pagelet.learning.parent_spans import Parent
from pagelet.maintenance.verification.nesting import Nesting
from pagelet.maintenance.verification.value_context import ContextReader
from pagelet.maintenance.verification.value_display import ValueDisplay
from pagelet.page.text import squeeze, tidy
from pagelet.rules import Hit, Span
from pagelet.wrapper.catalog import Element, Record
from pagelet.wrapper.output_schema import as_list, text_of
from pagelet.wrapper.trace_spans import CompiledNode

RECOGNISED = 0.5  # The share of a record, by weight and by count, that a page or an item must show.
CERTAIN = 0.8
LONGEST_WEIGHTED = 20  # Characters. A longer value gets no more weight.


@dataclass(eq=False)
class Sample:
    """A page or an item of the new site, and the known record that it seems to be."""

    parent: Parent
    known: Record | None = None
    is_certain: bool = False  # It shows too much of that record for a coincidence.
    hits: dict[str, list[Hit]] = field(default_factory=dict)  # Of the fields that are repaired so far, by path.

    @cached_property
    def context_reader(self) -> ContextReader:
        return ContextReader(self.parent.page)

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self.parent.page, self.parent.span.opening, self.parent.span.end)

    @cached_property
    def _known_texts(self) -> list[str]:
        values = (value for name, value in (self.known or {}).items() if not name.startswith("_"))
        return [text_of(item) for value in values for item in as_list(value) if not isinstance(item, Mapping | None)]

    @property
    def texts(self) -> list[str]:
        """The values of its fields, as they were known and as they are read now."""
        return [*self._known_texts, *(hit.value for hits in self.hits.values() for hit in hits)]

    def is_taken(self, hit: Hit, path: str) -> bool:
        """Whether a field other than the one at this path reads the value, or an element within it."""
        others = (other for own_path, hits in self.hits.items() if own_path != path for other in hits)
        return any(
            other.value == hit.value or (hit.span.start <= other.span.tag < hit.span.end and other.value in hit.value)
            for other in others
        )

    def display_of(self, span: Span, value: str) -> ValueDisplay:
        return self.context_reader.display_of(self.parent.span, span, value, self.texts)

    @cached_property
    def content(self) -> str:
        """All the text that a value could be read from, in the form that `search_form` gives."""
        parent = self.parent
        texts = [squeeze("".join(run.text for run in parent.runs))]
        for node in parent.nodes:
            if node.name == "script":
                texts.append(squeeze(parent.page.data[node.start : node.end].decode(errors="replace")))
            elif node.name in ("a", "img", "meta", "time", "link", "input") or parent.span.start:
                texts += [normalised_url(node.get(name)) for name in node.attributes if name not in ("class", "style")]
        return "\n".join(texts)


def known_values(node: CompiledNode, record: Record | None) -> list[str] | None:
    """None if the record does not say, and empty if it had no value."""
    if record is None:
        return None
    if not isinstance(node.definition, Element):
        return [record["_url"]] if node.is_url and isinstance(record.get("_url"), str) else None
    if node.name not in record:
        return None
    values = [tidy(text_of(value)) for value in as_list(record[node.name]) if not isinstance(value, Mapping | None)]
    return list(filter(None, values))


def search_form(value: str) -> str:
    """A URL may be relative on the page, so only its last segment is searched for."""
    return normalised_url(value.rstrip("/").rpartition("/")[2] or value) if "://" in value[:8] else squeeze(value)


class KnownRecords:
    """Known records, reduced to the fields that are read inside one parent."""

    def __init__(self, nodes: Sequence[CompiledNode], records: Sequence[Mapping[str, Any]]) -> None:
        # A typed value is not spelled as on the page.
        plain = [node for node in nodes if not node.children and not getattr(node.definition, "conversion", None)]
        by_values: dict[tuple[tuple[str, str], ...], Record] = {}
        for record in map(dict, records):
            values = ((node.path, known_values(node, record)) for node in plain)
            by_values.setdefault(tuple((path, search_form(texts[0])) for path, texts in values if texts), record)
        counts = Counter(pair for pairs in by_values for pair in pairs)
        # A value that many records have says little about any of them.
        self._records = [
            (record, [(text, min(len(text), LONGEST_WEIGHTED) / counts[path, text]) for path, text in pairs])
            for pairs, record in by_values.items()
            if pairs
        ]

    def shown_on(self, sample: Sample) -> list[Record]:
        """The known records that the sample seems to show, the best match first."""
        return [record for _, record in sorted(self._shares(sample), key=lambda pair: -pair[0])]

    def recognise(self, samples: Sequence[Sample]) -> None:
        """Assign each sample its record. A page may mention other records, so the closest pairs go first."""
        pairs = [
            (share, sample, record) for sample in samples if not sample.known for share, record in self._shares(sample)
        ]
        taken = set()
        for share, sample, record in sorted(pairs, key=lambda pair: -pair[0]):
            if sample.known is None and id(record) not in taken:
                sample.known, sample.is_certain = record, share >= CERTAIN
                taken.add(id(record))

    def _shares(self, sample: Sample) -> list[tuple[float, Record]]:
        content, found = sample.content, []
        for record, weighted in self._records:
            weights = [weight for text, weight in weighted if text in content]
            share = (weight := sum(weights)) / sum(weight for _, weight in weighted)
            if share >= RECOGNISED and len(weights) >= RECOGNISED * len(weighted):
                is_its_page = not sample.parent.span.start and record.get("_url", "") == sample.parent.page.url
                found.append((share + weight / 1000 + is_its_page, record))
        return found
